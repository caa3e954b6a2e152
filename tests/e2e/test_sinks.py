"""Sinks, fed by a check (one row a run) and by the recorder (finished pods)."""

import csv
import fcntl
import itertools
import json
import os
import re
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

import printed
from certificates import self_signed
from receiver import CUT, HANG, Receiver
from runner import eventually
from workload import Pod, hours_ago, pods_by_uid, recorded

AWKWARD = 'a "b", \\c\n=d é\x01'
SECRET = "s3cr3t-value"


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture(scope="module")
def otlp_tool():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    python = cache / "reeve/otlp/bin/python"
    if not python.exists():
        pytest.skip("no opentelemetry-proto; install micromamba and run scripts/install-otlp.sh")
    command = [python, Path(__file__).with_name("otlp_decode.py")]
    return lambda *args, stdin="": subprocess.check_output(
        [*command, *args], input=stdin, text=True
    )


def configure(reeve, **sinks):
    """The flags that name these sinks."""
    (reeve.directory / "reeve.yaml").write_text(yaml.safe_dump({"sinks": sinks}))
    return ["--config", "reeve.yaml", *(f"--sink={name}" for name in sinks)]


def webhook(reeve, receiver, **more):
    return configure(reeve, hook={"type": "webhook", "url": receiver.url, **more})


def check(reeve, flags, node="n1", run="true", **options):
    return reeve.run(
        "check", "command", f"--set=command.run={run}", "--node", node, *flags, **options
    )


def nodes(records):
    return [record["node"] for record in records]


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def parcels(reeve):
    return sorted((reeve.home / "state/reeve/spool").glob("*/0*"))


@pytest.fixture
def send_pods(reeve, cluster, namespace):
    """send_pods(flags, count) ends that many pods, and has a recorder send them."""
    numbers = itertools.count()

    def send(flags, count, status=0):
        record = ["record", "--once", "--kubeconfig", cluster.kubeconfig, "-n", namespace, *flags]
        if not reeve.ledger.exists():
            reeve.run(*record)
        requests = {"cpu": "1500m", "memory": "1Gi"}
        pods = [
            printed.Pod(f"p{next(numbers):04}", namespace=namespace, requests=requests)
            .start(0)
            .report("Failed", printed.terminated(0, 60, 1), reason=AWKWARD)
            for _ in range(count)
        ]
        if pods:
            printed.load(reeve, *(pod.events for pod in pods))
        return reeve.run(*record, status=status)

    return send


def test_all_sinks_at_once_get_the_rows_that_pods_shows(reeve, receiver, send_pods):
    flags = ["stdout", "file:out/a.jsonl", "file:b.csv", f"webhook:{receiver.url}/in?k=1"]
    done = send_pods([f"--sink={flag}" for flag in flags], 3)

    records = [json.loads(line) for line in done.stdout.splitlines()]
    expected = pods_by_uid(reeve)
    assert [record["name"] for record in records] == ["p0000", "p0001", "p0002"]
    for record in records:
        row = expected[record["uid"]]
        assert {key for key in row if record.get(key, ...) != row[key]} == {"requests", "jobs"}
        assert (record["record_kind"], record["reason"]) == ("pod", AWKWARD)
        assert record["cpu_cores"] == 1.5 and record["record_cluster"]

    def timeless(rows):
        return [row | {"record_time": None} for row in rows]

    assert timeless(lines(reeve.directory / "out/a.jsonl")) == timeless(records)
    assert timeless(receiver.records()) == timeless(records)
    assert receiver.requests[0].path == "/in?k=1"
    with open(reeve.directory / "b.csv", newline="") as file:
        texts = [{k: "" if v is None else str(v) for k, v in row.items()} for row in records]
        assert timeless(csv.DictReader(file)) == timeless(texts)
    assert parcels(reeve) == []


def test_without_a_sink_nothing_is_read_or_made(reeve):
    flags = configure(reeve, broken={"type": "nonsense"})
    check(reeve, flags[:2])
    assert not (reeve.home / "state/reeve/spool").exists()


def test_a_sink_takes_only_its_kinds(reeve):
    mine = {"type": "file", "path": "mine", "kinds": ["pod", "che*"]}
    check(reeve, configure(reeve, a=mine, b={"type": "file", "path": "other", "kinds": "pod"}))
    assert nodes(lines(reeve.directory / "mine")) == ["n1"]
    assert not (reeve.directory / "other").exists()


URL = "http://127.0.0.1:1"


@pytest.mark.parametrize(
    "sink, message",
    [
        ("{ type: kafka }", 'a sink needs a "type"'),
        ("{ type: file }", '"path" is missing'),
        ("{ type: file, path: a, max_sise: 1Mi }", 'unknown key "max_sise"'),
        ("{ type: file, path: a, max_size: lots }", '"max_size" takes a size'),
        ("{ type: file, path: a, keep: 0 }", '"keep" takes a number'),
        ("{ type: file, path: a, format: xml }", '"format" takes jsonl or csv'),
        ("file:.", "not a regular file"),
        ("somewhere", "a sink has keys like"),
        (f"webhook:http://me:{SECRET}@127.0.0.1:1", "no user or password"),
        (f"otlp:127.0.0.1/{SECRET}", "write the URL like"),
        (f"{{ type: otlp, url: '{URL}', token_file: {SECRET} }}", "token_file: the file cannot"),
        (f"{{ type: otlp, url: '{URL}', headers: {{ A: \"{SECRET}\\n\" }} }}", "a header is one"),
        (f"{{ type: otlp, url: '{URL}', signals: traces }}", '"signals" takes logs'),
    ],
)
def test_a_bad_sink_names_its_line_and_no_secret(reeve, sink, message):
    (reeve.directory / "c.yaml").write_text(f"sinks:\n  x: {sink}\n")
    error = reeve.run("record", "--config", "c.yaml", "--sink", "x", status=2).stderr
    assert "c.yaml:2: " in error and message in error and SECRET not in error


def test_an_unknown_sink_lists_the_known_ones(reeve):
    flags = configure(reeve, archive="file:a")[:2]
    error = reeve.run("record", *flags, "--sink", f"{URL}/{SECRET}", status=2).stderr
    assert "archive, stdout, file:PATH" in error and SECRET not in error


def test_a_file_is_rotated_and_only_some_are_kept(reeve, send_pods):
    sink = {"type": "file", "path": "pods.csv", "max_size": "4 KiB", "keep": 2}
    send_pods(configure(reeve, out=sink), 100)

    files = sorted(reeve.directory.glob("pods.csv*"), reverse=True)
    assert [file.name for file in files] == ["pods.csv.2", "pods.csv.1", "pods.csv"]
    assert all(file.stat().st_size <= 4096 for file in files)
    texts = [file.read_text().splitlines(keepends=True) for file in files]
    names = [row["name"] for text in texts for row in csv.DictReader(text)]
    assert len(names) > 20 and names == [f"p{n:04}" for n in range(100 - len(names), 100)]


def test_kinds_do_not_share_a_csv(reeve, send_pods):
    flags = ["--sink=file:rows.csv", "--sink=file:by/{kind}.csv"]
    send_pods(flags, 1)
    check(reeve, flags)
    for pods, checks in ("rows.csv", "rows.check.csv"), ("by/pod.csv", "by/check.csv"):
        for name, kind in (pods, "pod"), (checks, "check"):
            with open(reeve.directory / name, newline="") as file:
                assert [row["record_kind"] for row in csv.DictReader(file)] == [kind]


@pytest.mark.stress
@pytest.mark.parametrize(
    "name, half", [("a.jsonl", '{"record_id":"1","x":"}'), ("a.csv", '1,check,"two\nli')]
)
def test_half_a_row_from_a_crash_is_removed(reeve, name, half):
    path = reeve.directory / name
    check(reeve, [f"--sink=file:{name}"], "n1")
    path.write_text(path.read_text() + half)
    check(reeve, [f"--sink=file:{name}"], "n2")
    rows = csv.DictReader(path.read_text().splitlines()) if name.endswith("csv") else lines(path)
    assert nodes(rows) == ["n1", "n2"]


def test_what_others_wrote_is_kept(reeve):
    path = reeve.directory / "notes"
    path.write_text("my own")
    check(reeve, ["--sink=file:notes"])
    before = path.read_text()
    assert before.startswith('my own\n{"record_id"')
    assert "will not replace" in check(reeve, ["--sink=prometheus:notes"], status=3).stderr
    assert path.read_text() == before


@pytest.mark.stress
def test_rows_wait_while_a_file_cannot_be_written(reeve):
    flags = configure(reeve, out={"type": "file", "path": "mount/a.jsonl", "wait": "0s"})
    (reeve.directory / "mount").write_text("in the way")
    assert "1 record left for the next run" in check(reeve, flags, "n1").stderr
    (reeve.directory / "mount").unlink()
    check(reeve, configure(reeve, out="file:mount/a.jsonl"), "n2")
    assert nodes(lines(reeve.directory / "mount/a.jsonl")) == ["n1", "n2"]


def promtool(require, text):
    """The samples of a text that passes."""
    command = [require("promtool"), "check", "metrics"]
    done = subprocess.run(command, input=text, text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, ""), text
    return dict(line.rsplit(" ", 1) for line in text.split("\n") if line.startswith("reeve"))


def test_processes_share_a_file_a_spool_and_a_prometheus_file(reeve, receiver, require):
    out = {"type": "file", "path": "a.jsonl", "max_size": "1Ki", "keep": 50}
    flags = configure(reeve, out=out, text="prometheus:a.prom", hook=f"webhook:{receiver.url}")
    names = [f"n{n:02}" for n in range(16)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: check(reeve, flags, name), names))
    check(reeve, flags[:2] + ["--sink=hook"], "z")

    files = reeve.directory.glob("a.jsonl*")
    assert sorted(nodes(row for file in files for row in lines(file))) == names
    assert sorted(nodes({r["record_id"]: r for r in receiver.records()}.values())) == names + ["z"]
    samples = promtool(require, (reeve.directory / "a.prom").read_text())
    assert [re.search('node="(.*?)"', s)[1] for s in samples if "check_code" in s] == names


def test_prometheus_text_replaces_only_what_a_run_reports(reeve, send_pods, namespace, require):
    flags = ["--sink=prometheus:textfile/"]
    send_pods(flags, 3)
    check(reeve, flags, "n1")
    check(reeve, flags, AWKWARD)
    check(reeve, flags, "n1", run="false", status=1)

    (path,) = (reeve.directory / "textfile").iterdir()
    samples = promtool(require, path.read_text())
    escaped = 'a \\"b\\", \\\\c\\n=d é\x01'
    assert {key: value for key, value in samples.items() if "check_code" in key} == {
        'reeve_check_code{check="command",node="n1",status="WARN"}': "1",
        f'reeve_check_code{{check="command",node="{escaped}",status="OK"}}': "0",
    }
    pods = f'reeve_pod_rows_total{{namespace="{namespace}",outcome="failed",cluster='
    assert [value for key, value in samples.items() if key.startswith(pods)] == ["3"]


def attributes(item):
    return {pair["key"]: pair["value"] for pair in item.get("attributes", [])}


def decode(otlp_tool, receiver, signal):
    """The log records or metrics that have arrived."""
    requests = [r for r in receiver.requests if r.path.endswith(f"/v1/{signal}")]
    assert {r.headers["Content-Type"] for r in requests} == {"application/x-protobuf"}
    items, title = [], signal.title()
    for request in json.loads(
        otlp_tool(stdin=json.dumps([[r.path, r.body.hex()] for r in requests]))
    ):
        (resource,) = request[f"resource{title}"]
        assert attributes(resource["resource"])["service.name"] == {"stringValue": "reeve"}
        items += resource[f"scope{title}"][0]["logRecords" if signal == "logs" else "metrics"]
    return items


def test_otlp_is_read_by_opentelemetrys_decoder(reeve, receiver, send_pods, otlp_tool):
    sink = {"type": "otlp", "url": receiver.url + "/base/", "chunk_size": "4Ki", "gzip": True}
    flags = configure(reeve, otel=sink)
    send_pods(flags, 30)
    check(reeve, flags, run="false", status=1)

    assert {request.path for request in receiver.requests} == {"/base/v1/logs", "/base/v1/metrics"}
    assert max(len(request.body) for request in receiver.requests) <= 4096
    *pods, result = decode(otlp_tool, receiver, "logs")
    assert [attributes(pod)["name"]["stringValue"] for pod in pods] == [
        f"p{n:04}" for n in range(30)
    ]
    first = attributes(pods[0])
    assert first["reason"] == {"stringValue": AWKWARD} and "gpu_model" not in first
    assert first["cpu_cores"] == {"doubleValue": 1.5}
    assert first["memory_bytes"] == {"intValue": str(2**30)}
    assert first["restarts"] == {"intValue": "0"}
    assert first["ended"] == {"stringValue": printed.at(60)}
    assert len({attributes(pod)["log.record.uid"]["stringValue"] for pod in pods}) == 30
    assert hours_ago(1) < int(result["timeUnixNano"]) / 1e9 < hours_ago(-1)

    metrics = {metric["name"]: metric for metric in decode(otlp_tool, receiver, "metrics")}
    total = metrics["reeve.pod.rows"]["sum"]
    assert total["isMonotonic"] and total["aggregationTemporality"].endswith("CUMULATIVE")
    assert [point["asDouble"] for point in total["dataPoints"]] == [30]
    (code,) = metrics["reeve.check.code"]["gauge"]["dataPoints"]
    assert code["asDouble"] == 1 and attributes(code)["status"] == {"stringValue": "WARN"}
    assert metrics["reeve.check.seconds"]["unit"] == "s"


def test_a_partial_success_is_counted_and_not_repeated(reeve, receiver, otlp_tool):
    receiver.usual = (200, {}, bytes.fromhex(otlp_tool("1", f"too old for {SECRET}")))
    sink = {"type": "otlp", "url": receiver.url + "/v1/logs", "headers": {"X-Key": SECRET}}
    log = check(reeve, configure(reeve, otel=sink)).stderr
    assert "dropped 1 record (1 in all): the server rejected them: too old for ..." in log
    assert len(receiver.requests) == 1 and parcels(reeve) == []


@pytest.mark.stress
@pytest.mark.parametrize("status", [429, 502, 503, 504, 307, CUT])
def test_a_passing_failure_is_retried_with_the_same_id(reeve, receiver, status):
    receiver.script = [status]
    check(reeve, webhook(reeve, receiver, wait="1m"))
    first, second = receiver.requests
    assert first.body == second.body and parcels(reeve) == []


@pytest.mark.parametrize("status", [400, 401, 413, 500])
def test_a_refusal_is_dropped_counted_and_logged(reeve, receiver, status):
    receiver.usual = status
    flags = webhook(reeve, receiver)
    check(reeve, flags)
    log = check(reeve, flags).stderr
    assert f"dropped 1 record (2 in all): {receiver.url} answered {status}" in log
    assert len(receiver.requests) == 2 and parcels(reeve) == []


def test_further_statuses_may_be_retried(reeve, receiver):
    receiver.script = [500]
    check(reeve, webhook(reeve, receiver, retry=[401, 500], wait="1m"))
    assert nodes(receiver.records()) == ["n1"]


def test_retry_after_is_obeyed_also_by_the_next_run(reeve, receiver):
    receiver.script = [(429, {"Retry-After": "1"}, b""), (503, {"Retry-After": "600"}, b"")]
    flags = webhook(reeve, receiver, wait="1m")
    check(reeve, flags)
    assert "2 records left for the next run" in check(reeve, flags).stderr
    first, second = receiver.requests
    assert second.time - first.time >= 1


@pytest.mark.stress
def test_a_hung_sink_holds_up_nothing_and_keeps_no_secret(reeve, receiver):
    token = reeve.directory / "token"
    token.write_text(f"old-{SECRET}\n")
    sink = {"url": f"{receiver.url}/{SECRET}", "token_file": "token", "headers": {"X-Key": SECRET}}
    receiver.usual = HANG
    log = check(reeve, webhook(reeve, receiver, **sink, wait="1s", timeout="1h"), "n1").stderr
    log += check(reeve, webhook(reeve, receiver, **sink, wait="0s"), "n2").stderr
    assert "2 records left" in log and SECRET not in log
    assert not any(SECRET in f"{path}{path.read_text()}" for path in parcels(reeve))
    assert parcels(reeve)[0].parent.stat().st_mode & 0o077 == 0

    receiver.usual = 200
    token.write_text("new")
    check(reeve, webhook(reeve, receiver, **sink), "n3")
    assert nodes(receiver.records()) == ["n1", "n2", "n3"]
    headers = receiver.requests[-1].headers
    assert (headers["Authorization"], headers["X-Key"]) == ("Bearer new", SECRET)


@pytest.mark.stress
def test_a_full_spool_drops_the_oldest_and_a_damaged_file_is_passed_over(reeve, receiver):
    receiver.usual = 503
    flags = webhook(reeve, receiver, spool_size="16Ki", wait="0s")
    logs = [check(reeve, flags, f"n{n}").stderr for n in range(6)]
    assert "dropped" not in logs[3] and "(2 in all): the spool is full" in logs[5]

    parcels(reeve)[1].write_text("[{")
    receiver.usual = 200
    assert "(3 in all): their file" in check(reeve, webhook(reeve, receiver), "n6").stderr
    assert nodes(receiver.records()) == ["n2", "n4", "n5", "n6"]


def test_a_webhook_is_chunked_and_in_order(reeve, receiver, send_pods):
    receiver.script = [200, 503, 200, CUT]
    send_pods(webhook(reeve, receiver, chunk_size="2Ki", wait="1m"), 40)
    assert [record["name"] for record in receiver.records()] == [f"p{n:04}" for n in range(40)]
    assert max(len(request.body) for request in receiver.requests) <= 2048


def test_rows_wait_until_the_servers_authority_is_trusted(reeve):
    ca = self_signed(reeve.directory / "ca.pem")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(ca, ca.with_suffix(".key"))
    with Receiver(tls) as server:
        assert "not trusted" in check(reeve, webhook(reeve, server, wait="2s"), "n1").stderr
        check(reeve, webhook(reeve, server, ca_file="ca.pem"), "n2")
        assert nodes(server.records()) == ["n1", "n2"]


@pytest.mark.stress
def test_no_finished_pod_is_lost_to_kill_9(reeve, cluster, namespace, receiver):
    flags = ["--kubeconfig", cluster.kubeconfig, "-n", namespace, *webhook(reeve, receiver)]
    receiver.usual = HANG
    recorder = reeve.record(*flags)
    running = Pod(cluster.api, namespace, "running").start()
    recorded(reeve, running)  # a reader that comes and goes must not disturb the recorder
    in_flight = Pod(cluster.api, namespace, "in-flight").live()
    eventually(lambda: receiver.requests, "a request")
    with open(parcels(reeve)[0].with_name("write.lock")) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        unspooled = Pod(cluster.api, namespace, "unspooled").live()
        recorded(reeve, unspooled)
        recorder.kill()
    unseen = Pod(cluster.api, namespace, "unseen").live()

    receiver.usual = 200
    recorder = reeve.record(*flags)
    eventually(lambda: unseen.uid in [r["uid"] for r in receiver.records()], "the last pod")
    recorder.stop()
    distinct = {record["record_id"]: record for record in receiver.records()}.values()
    ends = {record["uid"]: record["ended"] for record in distinct}
    assert list(ends.items()) == [(pod.uid, pod.ended) for pod in (in_flight, unspooled, unseen)]
    assert running.uid not in ends


@pytest.mark.stress
def test_no_finished_pod_is_lost_to_a_sink_that_restarts(reeve, cluster, namespace, sized, seeded):
    pods, received = [], []

    def end_pods():
        for _ in range(seeded.randint(1, 3)):
            pods.append(Pod(cluster.api, namespace, f"p{len(pods)}").live())

    with socket.socket() as holder:  # keeps the port, and refuses connections
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        flags = ["--kubeconfig", cluster.kubeconfig, "-n", namespace]
        recorder = reeve.record(*flags, f"--sink=webhook:http://127.0.0.1:{port}")
        for outages in range(1, sized(3, 31)):
            end_pods()
            recorder.wait_for("sink webhook: .*; trying again", outages)
            with Receiver(port=port) as server:
                server.script = seeded.choice([[], [CUT], [503]])
                recorder.wait_for("it answers again", outages)
                end_pods()
                eventually(lambda: pods[-1].uid in [r["uid"] for r in server.records()], "a pod")
                eventually(lambda: not parcels(reeve), "an empty spool")
            received += server.records()
        recorder.stop()
    assert sorted(record["uid"] for record in received) == sorted(pod.uid for pod in pods)


def test_a_better_end_is_sent_again_under_the_same_uid(reeve, namespace, send_pods):
    flags = ["--sink=file:pods.jsonl"]
    send_pods(flags, 0)
    pod = printed.Pod("p", namespace=namespace).start(0).finish(50).remove(90)
    elsewhere = printed.ran("q", 0, 10, namespace="other")
    removed = printed.Pod("p", namespace=namespace).start(0).remove(90).events
    for events in removed + elsewhere, removed, [printed.event("MODIFIED", pod.object)]:
        printed.load(reeve, events)
        send_pods(flags, 0)

    first, second = lines(reeve.directory / "pods.jsonl")
    assert (first["end_source"], first["ended"]) == ("deleted", printed.at(90))
    assert (second["end_source"], second["ended"]) == ("finished", printed.at(50))
    assert first["uid"] == second["uid"] and first["record_id"] != second["record_id"]


@pytest.mark.stress
def test_pods_wait_in_the_ledger_if_they_cannot_be_spooled(reeve, receiver, send_pods):
    (reeve.directory / "disk").write_text("in the way")
    sinks = {"hook": {"type": "webhook", "url": receiver.url, "spool": "disk/s"}, "out": "file:a"}
    assert "sink hook: " in send_pods(configure(reeve, **sinks), 2, status=1).stderr
    (reeve.directory / "disk").unlink()
    send_pods(configure(reeve, **sinks), 0)
    assert len(receiver.records()) == len(lines(reeve.directory / "a")) == 2
