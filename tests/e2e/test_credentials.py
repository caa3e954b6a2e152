"""Each way of reaching a real API server, and of proving who we are to it."""

import base64
import json
import socket
import subprocess
import sys
import time

import pytest
import yaml

import kube_rig
from certificates import self_signed
from conftest import cluster_factory
from kube_api import rfc3339
from runner import eventually
from workload import Pod, assert_exact, await_right, recorded

GROUP = "client.authentication.k8s.io"
SECRET = "s3cr3t-that-no-log-may-hold"

# Prints the next of the statuses in the file that it is given, and notes each run.
PLUGIN = f"""#!{sys.executable}
import json, os, pathlib, sys
info = json.loads(os.environ["KUBERNETES_EXEC_INFO"])
statuses = json.loads(pathlib.Path(sys.argv[1]).read_text())
with open(os.environ["RUNS"], "a+") as runs:
    runs.seek(0)
    status = statuses[min(len(runs.readlines()), len(statuses) - 1)]
    print(json.dumps(info), file=runs)
print(json.dumps(dict(kind="ExecCredential", apiVersion=info["apiVersion"], status=status)))
"""


class Login:
    """Writes kubeconfigs in a folder that is not the working directory, and tries them."""

    def __init__(self, reeve, cluster):
        self.reeve, self.cluster = reeve, cluster
        self.folder = reeve.directory / "config"
        self.folder.mkdir()
        (self.folder / "pki").symlink_to(cluster.pki)
        self.token = (cluster.pki / "token").read_text()
        self.admin = {"client-certificate": "pki/admin.crt", "client-key": "pki/admin.key"}

    def write(self, user, cluster=None):
        """A value of None in `cluster` removes the field."""
        server = {"server": self.cluster.url, "certificate-authority": "pki/ca.crt"}
        config = {
            "clusters": [{"name": "c", "cluster": server | (cluster or {})}],
            "users": [{"name": "u", "user": user}],
            "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
            "current-context": "x",
        }
        (self.folder / "kubeconfig").write_text(yaml.safe_dump(config))
        return self.folder / "kubeconfig"

    def record(self, *args, status=0, env=None):
        """Records once, asserts the exit status and that no secret shows, and returns stderr."""
        done = self.reeve.run("record", "--once", *args, status=status, env=env)
        key = (self.cluster.pki / "admin.key").read_text().splitlines()[1]
        for secret in (SECRET, self.token, key):
            assert secret not in done.stdout + done.stderr
        return done.stderr

    def attempt(self, user, cluster=None, **options):
        return self.record("--kubeconfig", self.write(user, cluster), **options)

    def plugin(self, *statuses, version="v1", **fields):
        """A user whose plugin answers with each status in turn, and then stays at the last."""
        (self.folder / "plugin").write_text(PLUGIN)
        (self.folder / "plugin").chmod(0o700)
        (self.folder / "statuses").write_text(json.dumps(statuses))
        settings = {
            "apiVersion": f"{GROUP}/{version}",
            "command": "./plugin",
            "args": [str(self.folder / "statuses")],
            "env": [{"name": "RUNS", "value": str(self.folder / "runs")}],
            "interactiveMode": "IfAvailable",
        }
        return {"exec": settings | fields}

    def plugin_runs(self):
        """The KUBERNETES_EXEC_INFO of each run."""
        return [json.loads(line) for line in (self.folder / "runs").read_text().splitlines()]

    def pod(self, token):
        """The environment of a pod whose service account has this token."""
        (self.folder / "ca.crt").write_bytes((self.cluster.pki / "ca.crt").read_bytes())
        (self.folder / "token").write_text(token)
        return {
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": self.cluster.port,
            "REEVE_SERVICE_ACCOUNT_DIR": self.folder,
        }


def grant(cluster, subject):
    """Gives all rights, and waits until the server knows it."""
    binding = {
        "metadata": {"generateName": "credentials-"},
        "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [subject],
    }
    cluster.api.post("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", binding)
    await_right(cluster.api, subject["name"], [subject["name"]], verb="list", resource="pods")


def account_token(cluster, name):
    """Makes a service account in "default", and returns a token that the server signed."""
    accounts = "/api/v1/namespaces/default/serviceaccounts"
    cluster.api.post(accounts, {"metadata": {"name": name}})
    return cluster.api.post(f"{accounts}/{name}/token", {"spec": {}})["status"]["token"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server of this module's own, where rig-user and "readers" have rights."""
    with cluster_factory(tmp_path_factory) as start:
        own = start()
        grant(own, {"kind": "User", "name": "rig-user"})
        grant(own, {"kind": "Group", "name": "readers"})
        grant(own, {"kind": "Group", "name": "system:serviceaccounts"})
        yield own


@pytest.fixture
def login(reeve, server):
    return Login(reeve, server)


@pytest.fixture
def stranger(tmp_path):
    """A certificate and key that the server's authority did not sign."""
    return [str(self_signed(tmp_path / "stranger.crt")), str(tmp_path / "stranger.key")]


@pytest.fixture
def proxy(tmp_path, require):
    """The port and the log of a tinyproxy that lets in "me" with SECRET."""
    port, log, config = kube_rig.free_ports(), tmp_path / "proxy.log", tmp_path / "proxy.conf"
    config.write_text(f'Listen 127.0.0.1\nPort {port}\nLogFile "{log}"\nBasicAuth me {SECRET}\n')
    with subprocess.Popen([require("tinyproxy"), "-d", "-c", config]) as process:
        try:
            eventually(lambda: log.exists() and "Accepting" in log.read_text(), "tinyproxy")
            yield port, log
        finally:
            process.kill()


def test_inline_certificate(login, server):
    login.record("--kubeconfig", server.kubeconfig)


def test_certificate_files_are_relative_to_the_kubeconfig(login):
    login.attempt(login.admin)


def test_token(login):
    login.attempt({"token": login.token})


def test_oidc_provider_with_a_token(login):
    login.attempt(with_provider(login.token))


def test_wrong_token(login):
    assert "401" in login.attempt({"token": SECRET}, status=1)


def test_token_with_a_newline(login):
    token = f"{login.token}\r\nImpersonate-User: {SECRET}"
    assert "line break" in login.attempt({"token": token}, status=2)


def test_key_of_another_certificate(login, stranger):
    log = login.attempt(login.admin | {"client-key": stranger[1]}, status=1)
    assert "the client certificate and key cannot be used" in log


def test_impersonation(login):
    assert "visitor" in login.attempt(login.admin | {"as": "visitor"}, status=1)
    login.attempt(login.admin | {"as": "visitor", "as-groups": ["others", "readers"]})


def test_kubeconfig_list_and_context(login, tmp_path):
    first = {
        "users": [{"name": "u", "user": {"token": SECRET}}],
        "contexts": [{"name": "admin", "context": {"cluster": "c", "user": "rig"}}],
    }
    (tmp_path / "first").write_text(yaml.safe_dump(first))
    files = ["missing", "first", login.write(login.admin), login.cluster.kubeconfig]
    env = {"KUBECONFIG": ":".join(map(str, files))}
    assert "401" in login.record(env=env, status=1)
    login.record("--context", "admin", env=env)


def test_wrong_authority_hides_the_systems(login, stranger):
    env = {"SSL_CERT_FILE": login.cluster.pki / "ca.crt"}
    login.attempt(login.admin, {"certificate-authority": None}, env=env)
    log = login.attempt(login.admin, {"certificate-authority": stranger[0]}, status=1, env=env)
    assert f"{login.cluster.url}: its certificate is not trusted" in log


def test_no_authority(login):
    assert "not trusted" in login.attempt(login.admin, {"certificate-authority": None}, status=1)


def test_insecure_warns(login):
    cluster = {"certificate-authority": None, "insecure-skip-tls-verify": True}
    assert "insecure-skip-tls-verify is set" in login.attempt(login.admin, cluster)


def test_tls_server_name(login):
    login.attempt(login.admin, {"tls-server-name": "localhost"})
    assert "other.test" in login.attempt(login.admin, {"tls-server-name": "other.test"}, status=1)


@pytest.mark.parametrize("name", [None, "localhost"])
def test_proxy_url(login, proxy, name):
    port, log = proxy
    cluster = {"proxy-url": f"http://me:{SECRET}@127.0.0.1:{port}", "tls-server-name": name}
    login.attempt(login.admin, cluster, env={"NO_PROXY": "*"})
    assert f"CONNECT 127.0.0.1:{login.cluster.port}" in log.read_text()


def test_proxy_refuses(login, proxy):
    cluster = {"proxy-url": f"http://you:{SECRET}@127.0.0.1:{proxy[0]}"}
    assert "(through a proxy)" in login.attempt(login.admin, cluster, status=1)


def test_proxy_variable_spares_loopback(login, proxy):
    port, log = proxy
    url = f"http://me:{SECRET}@127.0.0.1:{port}"
    login.attempt(login.admin, env={"HTTPS_PROXY": url, "https_proxy": url, "ALL_PROXY": url})
    assert "CONNECT 127" not in log.read_text()


def test_closed_port(login):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        url = f"https://127.0.0.1:{held.getsockname()[1]}"
        assert url in login.attempt(login.admin, {"server": url}, status=1)


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_plugin_token_is_kept(login, version):
    login.attempt(login.plugin({"token": login.token}, version=version))
    assert login.plugin_runs() == [
        {
            "kind": "ExecCredential",
            "apiVersion": f"{GROUP}/{version}",
            "spec": {"interactive": False},
        }
    ]


def test_plugin_certificate_and_cluster_info(login, server):
    status = {
        "clientCertificateData": (server.pki / "admin.crt").read_text(),
        "clientKeyData": (server.pki / "admin.key").read_text(),
    }
    extensions = [{"name": f"{GROUP}/exec", "extension": {"audience": "us"}}]
    login.attempt(login.plugin(status, provideClusterInfo=True), {"extensions": extensions})
    assert login.plugin_runs()[0]["spec"]["cluster"] == {
        "server": server.url,
        "certificate-authority-data": base64.b64encode(
            (server.pki / "ca.crt").read_bytes()
        ).decode(),
        "config": {"audience": "us"},
    }


def test_plugin_reruns_after_401(login):
    login.attempt(login.plugin({"token": SECRET}, {"token": login.token}))
    assert len(login.plugin_runs()) == 2


def test_plugin_certificate_replaces_a_refused_one(login, server, stranger):
    def status(certificate, key):
        with open(certificate) as first, open(key) as second:
            return {"clientCertificateData": first.read(), "clientKeyData": second.read()}

    right = status(server.pki / "admin.crt", server.pki / "admin.key")
    login.attempt(login.plugin(status(*stranger), right))
    assert len(login.plugin_runs()) == 2


def test_plugin_reruns_after_expiry(login):
    expired = {"token": login.token, "expirationTimestamp": rfc3339(time.time() - 1)}
    lasting = {"token": login.token, "expirationTimestamp": rfc3339(time.time() + 3600)}
    login.attempt(login.plugin(expired, lasting))
    assert len(login.plugin_runs()) == 2


def test_missing_plugin_shows_its_hint(login):
    user = login.plugin(command="no-such-plugin", installHint="Ask your administrator.")
    assert "no-such-plugin was not found. Ask your administrator." in login.attempt(user, status=1)


def test_failing_plugin_shows_stderr_but_not_stdout(login):
    user = login.plugin(command="sh", args=["-c", f"echo {SECRET}; echo log in first >&2; exit 3"])
    log = login.attempt(user, status=1)
    assert "log in first" in log and "the exec plugin sh exited with status 3" in log


def test_pod_with_no_token_mounted(login):
    env = login.pod("")
    (login.folder / "token").unlink()
    assert "cannot use the pod's service account" in login.record(env=env, status=2)


def with_provider(token):
    return {"auth-provider": {"name": "oidc", "config": {"id-token": token}}}


@pytest.mark.stress
def test_tokens_rotate_under_running_recorders(reeve, login, server):
    old, new = account_token(server, "old"), account_token(server, "new")

    def write_all(token):
        """A token in the kubeconfig is replaced by a new login, or by kubectl's refresh."""
        users = {"file": {"tokenFile": "token"}, "inline": {"token": token}}
        users["oidc"] = with_provider(token)
        return [login.write(user).replace(login.folder / name) for name, user in users.items()]

    ledgers = [reeve.directory / f"{number}.db" for number in range(4)]
    recorders = [reeve.record("--ledger", ledgers[0], env=login.pod(old))]
    for ledger, kubeconfig in zip(ledgers[1:], write_all(old)):
        recorders.append(reeve.record("--ledger", ledger, "--kubeconfig", kubeconfig))
    (login.folder / "token").write_text(new + "\n")
    write_all(new)
    server.api.delete("/api/v1/namespaces/default/serviceaccounts/old")
    server.restart_apiserver()
    pod = {"metadata": {"name": "after"}, "spec": {"containers": [{"name": "c", "image": "i"}]}}
    server.api.post("/api/v1/namespaces/default/pods", pod)
    for ledger in ledgers:
        eventually(lambda: reeve.rows("pods", "--ledger", ledger), "the new pod", timeout=60)
    for recorder in recorders:
        recorder.process.terminate()
    for recorder in recorders:
        assert recorder.wait() == 0
        assert old not in recorder.log and new not in recorder.log


def expiring(cluster, token, seconds):
    """Signs it anew, since the server issues none for under ten minutes."""

    def encode(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    head, claims, _ = token.encode().split(b".")
    claims = json.loads(base64.urlsafe_b64decode(claims + b"=="))
    claims["exp"] = int(time.time()) + seconds - 60  # the server's leeway
    text = head + b"." + encode(json.dumps(claims).encode())
    sign = ["openssl", "dgst", "-sha256", "-sign", cluster.pki / "sa.key"]
    der = subprocess.run(sign, input=text, capture_output=True, check=True).stdout
    halves = der[4 : 4 + der[3]], der[6 + der[3] :]
    return (text + b"." + encode(b"".join(half.rjust(32, b"\0")[-32:] for half in halves))).decode()


@pytest.mark.long
def test_a_token_that_expires_is_named_and_a_new_login_loses_nothing(reeve, login, server):
    token = account_token(server, "expiring")
    kubeconfig = login.write({"token": expiring(server, token, 10)})
    recorder = reeve.record("--kubeconfig", kubeconfig)
    recorder.wait_for(r"cannot watch pods: .*401.*wrong or expired.*; trying again")
    missed = Pod(server.api, "default", "missed").live()
    login.write({"token": token})
    assert_exact(recorded(reeve, missed), missed)
    recorder.wait_for("watching pods again")
    assert reeve.rows("ledger", "gaps") == []
