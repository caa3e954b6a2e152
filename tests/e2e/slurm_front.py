"""A small server in slurmrestd's place: it answers from a function, over TCP or TLS."""

import base64
import json
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Reply(NamedTuple):
    body: bytes
    status: int = 200
    headers: dict = {}
    sent: int | None = None  # bytes of the body before the connection is closed
    stall: bool = False  # or is held open


NOT_FOUND = Reply(b"Unable find requested URL. Please view /openapi/v3 for API reference.", 404)


def make_token(user="ada", expires=None, signature="c2lnbmF0dXJlLW9uZQ"):
    claims = {"exp": expires or int(time.time()) + 3600, "sun": user}
    parts = [json.dumps(part).encode() for part in ({"alg": "HS256"}, claims)]
    return ".".join([*(base64.urlsafe_b64encode(p).decode().rstrip("=") for p in parts), signature])


class Front(ThreadingHTTPServer):
    """`answer(path, headers)` gives a Reply; `requests` lists the paths, with their queries."""

    def __init__(self, answer, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.requests, self.closing = answer, [], threading.Event()
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        reply = self.server.answer(self.path, self.headers)
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": len(reply.body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body[: reply.sent])
        if reply.stall:
            self.server.closing.wait()

    def log_message(self, *_):
        pass
