"""A real PostgreSQL, on a socket of its own and a free loopback port."""

from __future__ import annotations

import itertools
import json
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from certificates import self_signed
from kube_rig import RigError, free_ports

READY_SECONDS = 90
SETTINGS = "fsync=off shared_buffers=32MB dynamic_shared_memory_type=mmap wal_level=minimal"
SETTINGS += " deadlock_timeout=50ms"


def programs() -> Path | None:
    """The folder of the newest server that Debian's packages have installed."""
    found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = sorted(found, key=lambda path: float(path.parents[1].name))[-1:]
    return newest[0].parent if newest else None


def fast_folder() -> str | None:
    """A ledger is over a hundred files, which take long to make and remove on a disk."""
    roomy = os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 2 << 30
    return "/dev/shm" if roomy else None


class Postgres:
    """A `with` block runs it. The role `reeve` owns the database `reeve`, and is no superuser.

    The socket asks for no password, and the port does. The database sorts as English does, so that
    whatever leans on its collation shows.
    """

    def __init__(self) -> None:
        self.bin = programs() or Path()
        # Not under pytest's folder, which the server's own user could not enter.
        self.directory = Path(tempfile.mkdtemp(prefix="reeve-postgres-", dir=fast_folder()))
        self.data = self.directory / "data"
        self.port = free_ports()
        self.process: subprocess.Popen[Any] | None = None
        self.numbers = itertools.count(1)
        self.as_user: dict[str, Any] = {"cwd": self.directory}
        if os.geteuid() == 0:  # as which it refuses to run
            user = pwd.getpwnam("nobody")
            os.chown(self.directory, user.pw_uid, user.pw_gid)
            self.as_user |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}

    def __enter__(self) -> Postgres:
        flags = "-U admin -E UTF8 --no-sync --locale=C --locale-provider=icu --icu-locale=en"
        auth = ["--auth-local=trust", "--auth-host=scram-sha-256"]
        try:
            self._run([self.bin / "initdb", *flags.split(), *auth, self.data], **self.as_user)
            self.start()
            self.admin("CREATE ROLE reeve LOGIN", "postgres")
            self.admin("CREATE DATABASE reeve OWNER reeve STRATEGY file_copy", "postgres")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        shutil.rmtree(self.directory)

    @staticmethod
    def _run(command: list[Any], **options: Any) -> str:
        done = subprocess.run(command, capture_output=True, text=True, **options)
        if done.returncode:
            raise RigError(done.stderr)
        return str(done.stdout)

    def start(self) -> None:
        command = [f"{self.bin}/postgres", f"-D{self.data}", f"-k{self.directory}", "-h127.0.0.1"]
        settings = f"{SETTINGS} max_wal_senders=0 port={self.port}".split()
        log = self.directory / "log"
        with log.open("a") as out:
            self.process = subprocess.Popen(
                command + [f"--{one}" for one in settings], stdout=out, stderr=out, **self.as_user
            )
        deadline = time.monotonic() + READY_SECONDS
        while subprocess.run([self.bin / "pg_isready", "-qd", self.url("admin")]).returncode:
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RigError(f"PostgreSQL did not start:\n{log.read_text()}")
            time.sleep(0.05)

    def stop(self, how: signal.Signals = signal.SIGINT) -> None:
        if self.process:
            self.process.send_signal(how)
            self.process.wait()
            self.process = None

    def crash(self) -> None:
        """Ends it with no checkpoint; start() recovers from the log."""
        self.stop(signal.SIGQUIT)

    def serve_tls(self) -> Path:
        """Offers TLS on the port from now on, and gives the certificate to trust."""
        pem = self.directory / "server.pem"
        self_signed(pem, key=pem)
        os.chown(pem, self.directory.stat().st_uid, -1)
        pem.chmod(0o600)
        for name, value in ("ssl_cert_file", pem), ("ssl_key_file", pem), ("ssl", "on"):
            self.admin(f"ALTER SYSTEM SET {name} = '{value}'; SELECT pg_reload_conf()")
        while self.admin("SHOW ssl").strip() != "on":
            time.sleep(0.05)
        return pem

    def url(self, role: str = "reeve", database: str = "reeve") -> str:
        return f"postgresql://{role}@/{database}?host={self.directory}&port={self.port}"

    def new_ledger(self) -> str:
        """The URL of an empty schema."""
        schema = f"ledger_{next(self.numbers)}"
        self.sql(self.url(), f"CREATE SCHEMA {schema}")
        return f"{self.url()}&options=-csearch_path%3D{schema}"

    def sql(self, url: str, script: str) -> str:
        return self._run([self.bin / "psql", "-XqAt", "-vON_ERROR_STOP=1", url], input=script)

    def admin(self, script: str, database: str = "reeve") -> str:
        return self.sql(self.url("admin", database), script)

    def rows(self, url: str, query: str) -> list[dict[str, Any]]:
        """Columns with no name of their own go by their places."""

        def row(cells: list[tuple[str, Any]]) -> dict[str, Any]:
            return {str(i) if k == "?column?" else k: v for i, (k, v) in enumerate(cells)}

        text = self.sql(url, f"SELECT coalesce(json_agg(q), '[]') FROM ({query}) q")
        return list(json.loads(text, object_pairs_hook=row))
