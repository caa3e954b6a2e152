"""The daemon with no cluster: its config, reloads, parts, logs, tokens and TLS."""

import json
import os
import re
import signal
import ssl
from pathlib import Path

import pytest

from certificates import self_signed
from printed import load, ran
from receiver import Receiver
from runner import eventually
from served import Server

NO_LEDGER = {"REEVE_LEDGER": None}
RATES = "currency: USD\nrates: [{from: 2026-01, cpu_core_hour: 1, memory_gib_hour: 0, gpu_hour: 1}]"
RELOADED = "reeve_config_last_reload_successful"


def certify(directory):
    """A client's context that trusts only the new tls.crt."""
    return ssl.create_default_context(cafile=self_signed(directory / "tls.crt"))


def children(server):
    """Their process ids, by their arguments."""
    pids = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children").read_text()
    found = {}
    for pid in pids.split():
        try:
            found[Path(f"/proc/{pid}/cmdline").read_text().replace("\0", " ")] = int(pid)
        except OSError:
            pass
    return found


def child(server, words):
    return next((pid for line, pid in children(server).items() if words in line), None)


@pytest.mark.parametrize(
    "text, message",
    [
        ("serve:\n  listn: x", ':2: unknown key "listn"'),
        ("serve:\n  listen: ':9464'", ":2: listen: :9464 is not loopback"),
        ("serve:\n  auth: {proxy: {user_header: X-User}}", ':2: "proxy" needs "from"'),
        ("serve:\n  tls: {cert_file: c.yaml, key_file: c.yaml}", ": holds no certificate"),
        ("serve:\n  record: {sinks: [archive]}", ':2: record: "archive" is no sink'),
        ("serve:\n  collect: {sqeue: true}", ':2: unknown collector "sqeue"'),
        ("serve:\n  collect:\n    sinfo: {args: [--columns=x]}", ":3: collect/sinfo: "),
        ("serve:\n  check:\n    node: {checks: [xyd]}", ":3: check/node: "),
        ("serve:\n  jobs: {interval: 0}", ":2: interval: the least is 1s"),
        ("serve: {guard: true}\nguard:\n  taint: a b", ":3: taint: "),
        ("slurm:\n  via: pigeon", ":2: via: "),
    ],
)
def test_a_bad_config_is_refused_with_its_line(reeve, text, message):
    (reeve.directory / "c.yaml").write_text(text)
    assert f"c.yaml{message}" in reeve.run("config", "check", "c.yaml", status=2).stderr


def test_config_check_lists_the_parts_and_touches_nothing(reeve):
    (reeve.directory / "c.yaml").write_text(
        "ledger: postgresql://ada:hunter2@/reeve?host=/nonexistent\n"
        "serve: {record: true, guard: true, lease: true,"
        " check: {n: {condition: true, local: true}}}"
    )
    done = reeve.run("config", "check", "--config", "c.yaml", "-o", "json", env=NO_LEDGER)
    assert {row["part"]: row["runs_on"] for row in json.loads(done.stdout)} == {
        "web": "every replica",
        "record": "every replica",
        "check/n": "every replica",
        "guard": "leader",
    }
    assert "postgresql://" in done.stdout and "hunter2" not in done.stdout + done.stderr
    assert not list(reeve.home.iterdir())


def test_by_itself_it_shows_a_ledger_and_makes_none(reeve):
    reeve.run("serve", "--ledger", "missing.db", "--listen", "127.0.0.1:0", status=2)
    assert "--no-auth" in reeve.run("serve", "--listen", "0.0.0.0:0", status=2).stderr
    load(reeve, ran("p", 0, 60))
    server = Server(reeve).ready()
    assert [row["name"] for row in server.rows("pods")] == ["p"]
    assert server.get("/readyz").text == server.get("/healthz").text == "ok\n"
    taken = reeve.run("serve", "--listen", f"127.0.0.1:{server.port}", status=1)
    assert "cannot listen" in taken.stderr
    server.stop()
    assert not (reeve.directory / "missing.db").exists()


@pytest.mark.stress
def test_parts_run_fail_and_come_back_on_their_own_with_no_ledger(reeve):
    verdict = reeve.directory / "verdict"
    verdict.write_text("0")
    with Receiver() as receiver:
        config = {
            "checks": {"commands": {"mine": {"run": f"echo said; exit $(cat {verdict})"}}},
            "sinks": {"hook": f"webhook:{receiver.url}"},
            "slurm": {"rest_url": f"unix://{reeve.directory}/no-slurmrestd"},
            "serve": {
                "log": "json",
                "check": {"node": {"checks": ["mine"], "interval": "1s", "sinks": ["hook"]}},
                "collect": {"storage": {"args": [str(reeve.directory)]}, "sinfo": True},
                "guard": True,
            },
        }
        server = Server(reeve, config=config, env=NO_LEDGER | {"NODE_NAME": "n1"}).ready()
        server.until('reeve_check_code{check="mine",node="n1",status="OK"}', 0)
        server.until('reeve_part_up{part="collect/storage"}', 1)
        server.wait_for(r'"part":"guard".*starting again in 2s')
        assert eventually(receiver.records, "a record")[0]["check"] == "mine"

        server.configure("serve: [")
        server.until(RELOADED, 0)
        killed = child(server, "slurm storage")
        os.kill(killed, signal.SIGKILL)
        verdict.write_text("2")
        server.until('reeve_check_code{check="mine",node="n1",status="CRITICAL"}', 2)
        server.wait_for("collect/storage.*killed by signal 9")
        server.until('reeve_part_up{part="collect/storage"}', 1)
        metrics = server.metrics()
        assert metrics['reeve_part_up{part="collect/sinfo"}'] == 0
        assert metrics['reeve_part_failures_total{part="collect/storage"}'] == 1
        assert any(name.startswith('reeve_sink_waiting_records{sink="hook-') for name in metrics)
        server.get("/api/v1/pods", 404)

        kept = child(server, "slurm storage")
        server.configure(config | {"serve": config["serve"] | {"check": {}, "guard": False}})
        server.until('reeve_part_up{part="check/node"}', None)
        assert not any(name.startswith("reeve_check_") for name in server.metrics())
        assert child(server, "slurm storage") == kept != killed
        folder = Path(re.search(r"--as-part (\S+)", " ".join(children(server)))[1]).parent
        server.stop()
    lines = [json.loads(line) for line in server.log.splitlines()]
    assert {"level": "warning", "part": "check/node", "message": "mine is CRITICAL: said"} in [
        {key: value for key, value in line.items() if key != "time"} for line in lines
    ]
    assert not folder.exists() and not Path(f"/proc/{kept}").exists()
    assert not list(reeve.home.rglob("*.db"))


def test_tokens_and_certificates_are_taken_anew_and_a_bad_edit_keeps_the_old(reeve):
    load(reeve, ran("p", 0, 60))
    tokens = reeve.directory / "tokens"
    tokens.write_bytes(b"\xef\xbb\xbfToken\r\n#old\rfirst-secret\r\n\r\n  second-secret\r\n")
    serve = {"listen": "0.0.0.0:0", "auth": {"token_file": "tokens"}}
    serve["tls"] = {"cert_file": "tls.crt", "key_file": "tls.key"}
    server = Server(reeve, config={"serve": serve}, tls=certify(reeve.directory))
    for path in "/api/v1/pods", "/metrics":
        assert server.get(path, 401).headers["WWW-Authenticate"].startswith("Bearer")
        for wrong in "first-secre", "Token", "#old":
            server.get(path, 401, token=wrong)
        server.get(path, token="first-secret")
    server.get("/healthz")
    remote = ("pods", "--ledger", server.url, "--ca-file", "tls.crt")
    assert reeve.rows(*remote, "--token-file", "tokens") == reeve.rows("pods")
    assert "$REEVE_TOKEN" in reeve.run(*remote, status=1).stderr
    untrusted = reeve.run(*remote[:3], status=1, env={"REEVE_TOKEN": "first-secret"})
    assert "certificate" in untrusted.stderr

    for count, text in enumerate(["serve: {listen: '0.0.0.0:0'}", ""], 1):
        server.configure(text)
        server.wait_for("keeping the old config", count)
    server.get("/api/v1/pods", 401)
    server.until(RELOADED, 0, token="second-secret")

    tokens.write_text("third-secret\n")
    server.tls = certify(reeve.directory)
    server.configure({"serve": serve})
    server.wait_for("reloaded the config")
    server.process.send_signal(signal.SIGHUP)
    server.wait_for("reloaded the config", 2)
    server.get("/api/v1/pods", 401, token="first-secret")
    assert server.metrics(token="third-secret")[RELOADED] == 1
    server.stop()
    assert "secret" not in server.log


@pytest.mark.stress
@pytest.mark.parametrize("store", ["sqlite"])
def test_a_token_is_revoked_during_a_reload_and_while_the_ledger_is_lost(reeve, store):
    load(reeve, ran("p", 0, 60))
    tokens, rates = reeve.directory / "tokens", reeve.directory / "rates.yaml"
    tokens.write_text("first-secret")
    rates.write_text(RATES)
    server = Server(reeve, "--token-file", tokens, "--rates", rates)
    reeve.ledger.write_text("lost")
    for _ in range(2):
        answer = server.get("/metrics", token="first-secret")
        assert "reeve_ledger_up 0" in answer.text and not answer.remarks()

    # The rates are read after the tokens, and a pipe holds the reload up there.
    os.mkfifo(reeve.directory / "pipe")
    (reeve.directory / "pipe").replace(rates)
    with rates.open("w") as pipe:
        tokens.write_text("second-secret")
        rates.unlink()
        rates.write_text(RATES)
        pipe.write(RATES)
    server.wait_for("reloaded the config", 2)
    server.get("/api/v1/whoami", 401, token="first-secret")
    server.get("/api/v1/whoami", token="second-secret")
    assert server.log.count("is not a Reeve ledger") == 1


def test_why_kubernetes_cannot_be_asked_is_for_the_log_alone(reeve):
    load(reeve, ran("p", 0, 60))
    env = {"KUBECONFIG": str(reeve.directory / "hidden.yaml")}
    (reeve.directory / "hidden.yaml").write_text("clusters: [")
    server = Server(reeve, "--token-review", env=env)
    answer = server.get("/api/v1/pods", 503, token="anything")
    assert "hidden" not in answer.text + str(answer.headers)
    server.wait_for("error: auth: .*hidden.yaml")


def test_a_browser_gives_its_token_once_and_a_proxy_its_user(reeve):
    load(reeve, ran("p", 0, 60))
    (reeve.home / "tokens").write_text("a;b=c\n")
    auth = {"token_file": "~/tokens", "open_metrics": True, "proxy": {"from": ["127.0.0.2"]}}
    server = Server(reeve, config={"serve": {"auth": auth}})

    def log_in(place, body, status, **headers):
        return server.get(f"/login?next={place}", status, method="POST", body=body, **headers)

    assert 'name="token"' in server.get("/login").text
    assert "Set-Cookie" not in log_in("", "token=wrong", 401).headers
    log_in("", "token=a%3Bb%3Dc", 403, Sec_Fetch_Site="cross-site")
    for place in "//other.test", "https://other.test", "/%5Cother.test":
        assert log_in(place, "token=a%3Bb%3Dc", 303).headers["Location"] == "./"
    answer = log_in("%23projects", "token=a%3Bb%3Dc", 303)
    assert answer.headers["Location"] == "./#projects"
    assert "HttpOnly" in answer.headers["Set-Cookie"]
    server.get("/api/v1/pods", Cookie=answer.headers["Set-Cookie"].partition(";")[0])
    assert "Max-Age=0" in server.get("/logout", 303).headers["Set-Cookie"]
    server.get("/metrics")

    server.get("/api/v1/whoami", 401, X_Forwarded_User="ada")
    server.configure({"serve": {"auth": {"proxy": {"from": "127.0.0.0/8"}}}})
    server.wait_for("reloaded the config")
    assert server.get("/api/v1/whoami", X_Forwarded_User="ada").json()["user"] == "ada"
    server.get("/api/v1/whoami", 403)


def test_help_as_json_has_every_command_with_its_flags(reeve):
    commands = {one["name"]: one for one in json.loads(reeve.run("help", "--json").stdout)}
    listed = re.findall(r"^  (?!reeve)(\S+(?: [a-z]+)?) +[A-Z]", reeve.run("--help").stdout, re.M)
    assert list(commands) == listed
    shown = re.findall(r"^  (?:-\w, )?--([-\w]+)", reeve.run("serve", "--help").stdout, re.M)
    assert ["help"] + [flag["name"] for flag in commands["serve"]["flags"]] == shown
