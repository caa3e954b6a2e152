"""What the tests of `reeve guard` share."""

import contextlib
import json
import os
import pty
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import yaml

from gke import TAINT, TOLERATION
from kube_api import Api
from runner import BINARY, ROOT, Recorder, assert_no_fault
from workload import await_right

RBAC = "/apis/rbac.authorization.k8s.io/v1"
TIMED = TOLERATION | {"tolerationSeconds": 1}


class Guard:
    """guard(COMMAND, ...) gives the rows by name; `log` is the last command's stderr."""

    def __init__(self, reeve, cluster):
        self.reeve, self.cluster, self.log = reeve, cluster, ""
        reeve.env["KUBECONFIG"] = cluster.kubeconfig

    def __call__(self, *args, **options):
        done = self.reeve.run("guard", *args, "-o", "json", **options)
        self.log, self.rows = done.stderr, json.loads(done.stdout or "[]")
        return {row["name"]: row for row in self.rows}

    def having(self, **wanted):
        """The names in those of the last rows that have these values."""
        return sorted(row["name"] for row in self.rows if wanted.items() <= row.items())

    def watch(self, *args):
        watcher = Recorder([BINARY, "guard", "watch", *map(str, args)], self.reeve, None)
        self.reeve.recorders.append(watcher)
        watcher.wait_for(r"\bwatching\b")
        return watcher

    def on_terminal(self, *args, answer, meanwhile=lambda: None):
        """The exit status, and all that the terminal showed."""
        master, terminal = pty.openpty()
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
        command, shown = [BINARY, "guard", *map(str, args)], b""
        with subprocess.Popen(command, env=self.reeve.environment(), **streams) as process:
            os.close(terminal)
            with contextlib.suppress(OSError):  # the program has closed its end
                while True:
                    shown += os.read(master, 4096)
                    if shown.endswith(b"[y/N] "):
                        meanwhile()
                        os.write(master, answer.encode())
        os.close(master)
        assert_no_fault(process.returncode, shown.decode())
        return process.returncode, shown.decode()

    def kubeconfig(self, name, **changes):
        """The flag for a copy of the cluster's kubeconfig, with another user or server."""
        config = yaml.safe_load(self.cluster.kubeconfig.read_text())
        for section, body in changes.items():
            config[section + "s"][0][section] = body
        (self.reeve.directory / name).write_text(yaml.safe_dump(config))
        return f"--kubeconfig={self.reeve.directory / name}"

    def account(self, *roles):
        """The flag for a new ServiceAccount with these of the example's roles."""
        api, accounts = self.cluster.api, "/api/v1/namespaces/default/serviceaccounts"
        for role in yaml.safe_load_all((ROOT / "examples/guard-rbac.yaml").read_text()):
            api.call("POST", f"{RBAC}/clusterroles", role, allow=409)
        name = api.post(accounts, {"metadata": {"generateName": "guard-"}})["metadata"]["name"]
        for role in roles:
            binding = {
                "metadata": {"generateName": "guard-"},
                "subjects": [{"kind": "ServiceAccount", "namespace": "default", "name": name}],
                "roleRef": {"kind": "ClusterRole", "name": f"reeve-guard-{role}"},
            }
            api.post(f"{RBAC}/clusterrolebindings", binding)
            await_role(api, f"system:serviceaccount:default:{name}", f"reeve-guard-{role}")
        token = api.post(f"{accounts}/{name}/token", {"spec": {}})["status"]["token"]
        return self.kubeconfig(name, user={"token": token})


def await_role(api, user, role):
    rule = api.get(f"{RBAC}/clusterroles/{role}")["rules"][0]
    group, resource, verb = (rule[key][0] for key in ("apiGroups", "resources", "verbs"))
    await_right(api, user, group=group, resource=resource, verb=verb)


def pods_path(namespace):
    return f"/api/v1/namespaces/{namespace}/pods"


def add_pod(api, namespace, name, metadata=None, **spec):
    spec = {"containers": [{"name": "main", "image": "pause"}]} | spec
    api.post(pods_path(namespace), {"metadata": {"name": name} | (metadata or {}), "spec": spec})
    return f"{pods_path(namespace)}/{name}"


def own_tolerations(pod):
    """Without the two that admission gives every pod."""
    return [t for t in pod["spec"]["tolerations"] if "node.kubernetes.io" not in t.get("key", "")]


def set_taint(api, node, tainted=True):
    api.patch(f"/api/v1/nodes/{node}", {"spec": {"taints": [TAINT] if tainted else None}})


@contextlib.contextmanager
def front(guard, on_patch):
    """The flag for a proxy on loopback. on_patch(send, headers) must return what to answer, as
    send() does when it passes the patch on: a status and a body. None hangs up.

    Lists come in pages of two, and watches are not served."""
    api = Api(guard.cluster.kubeconfig)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if "watch=true" in self.path:
                return self.send_error(503)
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))

            def send():
                kind = {"Content-Type": self.headers["Content-Type"] or "application/json"}
                path = self.path.replace("limit=500", "limit=2")
                api.connection.request(self.command, path, body, kind)
                reply = api.connection.getresponse()
                return reply.status, reply.read()

            if answer := on_patch(send, self.headers) if self.command == "PATCH" else send():
                self.send_response(answer[0])
                self.end_headers()
                self.wfile.write(answer[1])

        do_PATCH = do_POST = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server, contextlib.closing(api):
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}"
            yield guard.kubeconfig("front", cluster={"server": url}, user={})
        finally:
            server.shutdown()
