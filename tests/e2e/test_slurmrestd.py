"""Recorded replies of later releases, and faults, served by a small server."""

import collections
import datetime
import itertools
import json
import re
import urllib.parse

import pytest

from runner import BINARY, Recorder, assert_has, eventually
from slurm_front import NOT_FOUND, Front, Reply, make_token

RECORDINGS = ["23.11-v0.0.40", "24.05-v0.0.41", "24.11-v0.0.42", "25.11-v0.0.44"]
TOKEN = make_token(expires=2**31 - 1)
MIB = 1 << 20
JOB = {"job_id": 7, "job_state": ["RUNNING"], "start_time": 1000, "nodes": "a"}


def serving(replies, version="v0.0.44"):
    """`replies` has a Reply, a file or a document for paths like slurm/jobs."""

    def answer(path, _):
        _, api, asked, name = urllib.parse.urlsplit(path).path.split("/")
        reply = ({"slurm/ping": {"pings": []}} | replies).get(f"{api}/{name}")
        if asked != version or reply is None:
            return NOT_FOUND
        if isinstance(reply, dict):
            return Reply(json.dumps(reply).encode())
        return reply if isinstance(reply, Reply) else Reply(reply.read_bytes())

    return Front(answer)


@pytest.fixture(autouse=True)
def without_slurm(reeve):
    reeve.env |= {"PATH": "/nonexistent", "SLURM_JWT": TOKEN}


@pytest.fixture(params=RECORDINGS)
def recording(request, shared):
    return shared / "data/slurm" / f"rest-{request.param}"


def read(reeve, path, reply, *args, version="v0.0.44"):
    with serving({path: reply}, version) as front:
        return reeve.rows("slurm", *args, "--via", "rest", "--rest-url", front.url)


def replay(reeve, file, path, *args):
    """Reeve's rows, and the items of the file."""
    rows = read(reeve, path, file, *args, version=file.parent.name.split("-")[-1])
    return rows, json.loads(file.read_text())[path.split("/")[1]]


def refusal(reeve, front, *args, status=1, **options):
    with front:
        command = "slurm", *(args or ["squeue"]), "--rest-url", front.url, "-o", "json"
        done = reeve.run(*command, status=status, **options)
    assert not done.stdout.rstrip().endswith("]")
    assert not any(part in done.stderr for part in TOKEN.split("."))
    return done.stderr


def number(value):
    if not isinstance(value, dict):
        return value
    return value["number"] if value["set"] and not value["infinite"] else None


def stamp(value):
    moment = datetime.datetime.fromtimestamp(number(value), datetime.timezone.utc)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ") if number(value) else None


def count_gpus(gres):
    return sum(map(int, re.findall(r"gpu(?::[a-z]\w+)?:(\d+)", gres)))


def test_recorded_queue(reeve, recording):
    files = set(recording.glob("slurm-job*.json")) - {recording / "slurm-job-unfound.json"}
    assert len(files) == 5
    for file in files:
        rows, jobs = replay(reeve, file, "slurm/jobs", "squeue", "--all", "--shares")
        for row, job in zip(rows, jobs, strict=True):
            state = job["job_state"][0]
            tres = dict(
                x.split("=") for x in (job["tres_alloc_str"] or job["tres_req_str"]).split(",")
            )
            over = state not in ("PENDING", "RUNNING")
            assert_has(
                row,
                job_id=str(job["job_id"]),
                user=job["user_name"],
                account=job["account"],
                partition=job["partition"],
                state=state,
                nodes=job["nodes"] or None,
                cpu_cores=int(tres["cpu"]),
                memory_bytes=float(tres["mem"][:-1]) * {"M": MIB, "G": MIB << 10}[tres["mem"][-1]],
                submitted=stamp(job["submit_time"]),
                started=stamp(job["start_time"]) if job["nodes"] else None,
                ended=stamp(job["end_time"]) if over else None,
                limit_seconds=number(job["time_limit"]) * 60,
                exit_code=number(job["exit_code"]["return_code"]) or 0 if over else None,
            )
            if state == "RUNNING":
                shares = re.findall(r"\S+:cpu=(\d+),mem=(\d+)M", row["node_shares"])
                assert len(shares) == number(job["node_count"])
                assert sum(int(cpus) for cpus, _ in shares) == row["cpu_cores"]
                assert sum(int(size) for _, size in shares) * MIB == row["memory_bytes"]
                assert row["gpus"] == count_gpus(",".join(job["gres_detail"]))


@pytest.mark.parametrize(
    "recording, types, shares",
    [
        (
            RECORDINGS[0],
            "h100:4,h200:8",
            "ia1:cpu=1,mem=512M,gpu=6(0-1,2-5) ia2:cpu=1,mem=512M,gpu=6(0-1,2-5)",
        ),
        (RECORDINGS[3], "h100:8", "gpu1:cpu=1,mem=512M,gpu=4(0-3) gpu2:cpu=1,mem=512M,gpu=4(0-3)"),
    ],
    indirect=["recording"],
)
def test_gpus_that_accounting_does_not_track(reeve, recording, types, shares):
    file = recording / "slurm-job-gpus-multi-nodes.json"
    [row], [job] = replay(reeve, file, "slurm/jobs", "squeue", "--shares")
    assert "gpu" not in job["tres_alloc_str"]
    assert_has(row, gpu_types=types, node_shares=shares)
    [plain], _ = replay(reeve, file, "slurm/jobs", "squeue")
    assert plain["gpus"] == row["gpus"]


def test_recorded_accounting(reeve, recording):
    files = list(recording.glob("slurmdb-job-*.json"))
    assert len(files) == 6
    for file in files:
        window = "--from", "2025-01-01", "--to", "2026-01-01", "--step", "366d"
        rows, [job] = replay(reeve, file, "slurmdb/jobs", "sacct", "--steps", *window)
        times = job["time"]
        waits = job["state"]["current"] == ["PENDING"]
        tres = job["tres"]["requested" if waits else "allocated"]
        counts = collections.Counter({entry["type"]: entry["count"] for entry in tres})
        assert [row["job_id"] for row in rows] == [
            str(job["job_id"]),
            *(step["step"]["id"] for step in job["steps"]),
        ]
        assert_has(
            rows[0],
            user=job["user"],
            account=job["account"],
            state=job["state"]["current"][0],
            slurm_cluster=job["cluster"],
            submitted=stamp(times["submission"]),
            started=None if waits else stamp(times["start"]),
            ended=stamp(times["end"]),
            elapsed_seconds=0 if waits else times["elapsed"],
            cpu_cores=counts["cpu"],
            memory_bytes=counts["mem"] * MIB,
            node_count=counts["node"],
            exit_code=number(job["exit_code"]["return_code"]) or 0 if times["end"] else None,
        )


def test_recorded_nodes(reeve, recording):
    for file in recording.glob("slurm-node*.json"):
        rows, nodes = replay(reeve, file, "slurm/nodes", "sinfo")
        assert rows
        for row, node in zip(rows, nodes, strict=True):
            closed = {"DOWN", "DRAIN"} & set(node["state"])
            assert_has(
                row,
                node=node["name"],
                cpu_cores=node["cpus"],
                free_cpu_cores=0 if closed else node["cpus"] - node["alloc_cpus"],
                memory_bytes=node["real_memory"] * MIB,
                gpus=count_gpus(node["gres"]),
                allocated_gpus=count_gpus(node["gres_used"]),
                reason=node["reason"] or None,
                version=node["version"] or None,
            )
            assert row["state"].startswith("drain") == ("DRAIN" in node["state"])


def test_recorded_partitions_and_qos(reeve, recording):
    rows, items = replay(
        reeve, recording / "slurm-partitions.json", "slurm/partitions", "partitions"
    )
    for row, item in zip(rows, items, strict=True):
        minutes = number(item["maximums"]["time"])
        assert_has(
            row,
            partition=item["name"],
            state="UP",
            nodes=item["nodes"]["configured"],
            node_count=item["nodes"]["total"],
            cpu_cores=item["cpus"]["total"],
            max_seconds=minutes and minutes * 60,
            default=None,
        )
    rows, items = replay(reeve, recording / "slurm-qos.json", "slurmdb/qos", "qos")
    for row, item in zip(rows, items, strict=True):
        limits = item["limits"]["max"]
        minutes = number(limits["wall_clock"]["per"]["job"])
        assert_has(
            row,
            qos=item["name"],
            priority=number(item["priority"]),
            usage_factor=number(item["usage_factor"]),
            max_wall_seconds=minutes and minutes * 60,
            max_submit_per_user=number(limits["jobs"]["per"]["user"]),
        )


def test_recorded_refusals(reeve, recording):
    statuses = json.loads((recording / "status.json").read_text())
    version = recording.name.split("-")[-1]
    for name, words in ("invalid-token.json", "Unable to|failed"), (
        "missing-headers.txt",
        "Authent",
    ):
        file = recording / f"slurm-jwt-{name}"
        reply = Reply(file.read_bytes(), statuses[file.stem]["status"])
        said = refusal(reeve, serving({"slurm/jobs": reply}, version))
        assert re.search(f"{version}/jobs: answered {reply.status}: .*({words}).*token", said)
    unmarked = recording / "slurm-jwt-invalid-token.json"
    assert "200 with an error" in refusal(reeve, serving({"slurm/jobs": unmarked}, version))


def test_recorded_shares_hold_a_bare_infinity(reeve, shared):
    file = shared / "data/slurm/shares/V0040OpenapiSharesResp.json"
    rows = read(reeve, "slurm/shares", file, "sshare", version="v0.0.40")
    items = json.loads(file.read_text())["shares"]["shares"]
    assert float("inf") in [item.get("fairshare", {}).get("level") for item in items]
    assert [row["user"] or row["account"] for row in rows] == [item["name"] for item in items]
    assert [row["raw_usage"] for row in rows] == [item.get("usage") for item in items]
    assert rows[0]["fair_share"] == pytest.approx(items[0]["fairshare"]["factor"], abs=1e-6)


def test_complaint_beside_shares_is_a_warning(reeve):
    errors = {"errors": [{"error": "late"}]}
    with serving({"slurm/shares": {"shares": {"shares": [{"name": "a"}]}} | errors}) as front:
        done = reeve.run("slurm", "sshare", "--rest-url", front.url)
    assert "late; rows may be missing" in done.stderr
    front = serving({"slurm/shares": {"shares": {"shares": []}} | errors})
    assert "200 with an error: late" in refusal(reeve, front, "sshare")


def test_recorded_statistics(reeve, shared):
    rows = read(reeve, "slurm/diag", shared / "data/slurm/sdiag/sdiag_2405.json", "sdiag")
    figures = {(row["name"], row["subject"]): row["value"] for row in rows}
    assert figures["req_time", None] == 1739832148
    assert figures["schedule_exit_end_job_queue", None] == 162
    assert figures["rpc_total_time", "REQUEST_JOB_INFO"] == 2975
    assert figures["user_rpc_count", "root"] == 29


def test_state_flags_and_spread_threads(reeve):
    def node(name, cores):
        sockets = {"0": {"cores": {str(core): "allocated" for core in range(cores)}}}
        return {"nodename": name, "memory_allocated": 10, "sockets": sockets}

    resources = {"allocated_nodes": [node("a1", 3), node("a2", 1)]}
    job = JOB | {"nodes": "a[1-2]", "job_resources": resources}
    jobs = [
        job | {"tres_alloc_str": "cpu=8,mem=20M,node=2", "job_state": ["CANCELLED", "COMPLETING"]},
        job | {"tres_alloc_str": "cpu=6,mem=10M,node=1", "job_id": 8, "nodes": "a1"},
    ]
    whole, shrunk = read(reeve, "slurm/jobs", {"jobs": jobs}, "squeue", "--shares")
    assert_has(whole, state="COMPLETING", node_shares="a1:cpu=6,mem=10M a2:cpu=2,mem=10M")
    assert_has(shrunk, cpu_cores=6, node_shares=None)


@pytest.mark.parametrize("version", [38, 39, 43, 45, 46])
def test_accounting_is_asked_for_every_run_unclipped(reeve, version):
    window = "--from", "2026-01-01", "--to", "2026-01-02"
    with serving({"slurmdb/jobs": {"jobs": []}}, f"v0.0.{version}") as front:
        assert reeve.rows("slurm", "sacct", *window, "--rest-url", front.url) == []
    query = dict(urllib.parse.parse_qsl(front.requests[-1].partition("?")[2]))
    new = version >= 40
    assert query["start_time"] == ("" if new else "uts") + "1767225599"
    assert {"show_duplicates", "disable_truncate_usage_time"} <= query.keys() or not new
    assert len(query) == (6 if new else 3)


def test_version_is_kept_until_an_upgrade(reeve, tmp_path):
    served = ["v0.0.40"]
    reply = Reply(json.dumps({"jobs": [JOB]}).encode())
    with Front(lambda path, _: reply if served[0] in path else NOT_FOUND) as front:
        command = [BINARY, "slurm", "squeue", "--rest-url", front.url, "--interval", "1s"]
        process = Recorder([*command, "--sink", f"file:{tmp_path}/rows.jsonl"], reeve, None)
        reeve.recorders.append(process)
        eventually(lambda: front.requests.count("/slurm/v0.0.40/jobs") >= 2, "two rounds")
        assert front.requests.count("/slurm/v0.0.44/jobs") == 1
        served[0] = "v0.0.44"
        eventually(lambda: front.requests.count("/slurm/v0.0.44/jobs") >= 2, "the new version")
        process.stop()
    assert "error" not in process.log and "warning" not in process.log


def test_version_and_user_from_the_config(reeve, tmp_path):
    seen = []
    config = tmp_path / "reeve.yaml"
    config.write_text("slurm: {rest_version: v0.0.41, rest_user: grace}")
    front = Front(lambda _, headers: seen.append(headers["X-SLURM-USER-NAME"]) or NOT_FOUND)
    assert "does not serve v0.0.41" in refusal(reeve, front, "squeue", "--config", config)
    assert front.requests == ["/slurm/v0.0.41/jobs", "/slurm/v0.0.41/ping"]
    assert set(seen) == {"grace"}


def test_missing_view_is_told_from_a_wrong_server(reeve):
    said = refusal(reeve, serving({}, "v0.0.39"), "sshare")
    assert "slurmrestd has no fair-share data in v0.0.39, and sshare is not installed" in said
    assert "is it slurmrestd" in refusal(reeve, Front(lambda *_: NOT_FOUND), "sshare")


@pytest.mark.stress
def test_token_rotated_during_a_request(reeve, tmp_path):
    file, new = tmp_path / "token", make_token("grace?>~")
    file.write_text(f"SLURM_JWT={TOKEN}\n")
    seen = []

    def answer(_, headers):
        seen.append((headers["X-SLURM-USER-NAME"], headers["X-SLURM-USER-TOKEN"]))
        file.write_text(new)
        return Reply(json.dumps({"jobs": [JOB]}).encode(), 200 if seen[-1][1] == new else 511)

    with Front(answer) as front:
        rows = reeve.rows("slurm", "squeue", "--rest-url", front.url, "--token-file", file)
    assert len(rows) == 1 and seen == [("ada", TOKEN), ("grace?>~", new)]


@pytest.mark.stress
def test_busy_server_is_tried_again(reeve):
    replies = itertools.chain([Reply(b"", 503)], itertools.repeat(Reply(b'{"jobs":[]}')))
    with Front(lambda *_: next(replies)) as front:
        assert reeve.rows("slurm", "squeue", "--rest-url", front.url) == []
    front = Front(lambda *_: Reply(b"slow down", 429, {"Retry-After": 3600}))
    assert "answered 429: slow down" in refusal(reeve, front)
    assert len(front.requests) == 1


WHOLE = json.dumps({"jobs": [JOB] * 50}).encode()


@pytest.mark.stress
@pytest.mark.parametrize(
    "reply, words",
    [
        (Reply(WHOLE, sent=900), "http://127.0.0.1"),
        (Reply(WHOLE[:900]), "the JSON is cut short"),
        (Reply(b""), "not the JSON that Slurm writes"),
        (Reply(b"<html>Sign in</html>"), "not the JSON that Slurm writes"),
        (
            Reply(json.dumps({"jobs": [JOB], "errors": [{"error": "x"}]}).encode()),
            "with an error: x",
        ),
        (Reply(b'{"meta":{}}'), "lacks the list"),
        (Reply(b'{"jobs":[{"name":"x"}]}'), "no job_id"),
        (Reply(b"", 302, {"Location": "/elsewhere"}), "answered 302"),
        (Reply(f"{'x' * 150} {TOKEN}".encode(), 403), "[the token]; the token is refused"),
        (Reply(json.dumps({"errors": [{"error": TOKEN}]}).encode()), "error: [the token]"),
        (Reply(json.dumps({"jobs": [JOB | {"tres_req_str": "cpu=x"}]}).encode()), "job 7: "),
    ],
    ids=itertools.count(),
)
def test_faulty_reply(reeve, reply, words):
    front = serving({"slurm/jobs": reply})
    assert words in refusal(reeve, front)
    assert len(front.requests) == 1


@pytest.mark.stress
def test_stalled_reply_times_out(reeve):
    front = serving({"slurm/jobs": Reply(WHOLE, sent=900, stall=True)})
    assert "timed out" in refusal(reeve, front, "squeue", "--timeout", "1s")


@pytest.mark.parametrize(
    "url, flags, words",
    [
        ("SERVER", [], "not a URL of slurmrestd"),
        (f"http://ada:{TOKEN}@SERVER", [], "no user, password or query"),
        ("unix://rest.sock", [], "absolute path"),
        ("http://SERVER", ["--token-file", TOKEN], "the token file does not exist"),
        ("http://SERVER", ["--token-file", "two"], "two: holds a blank, a quote or a line"),
        ("http://SERVER", ["--ca-file", "two"], "needs an https:// URL"),
        ("https://SERVER", ["--ca-file", "two"], "two: holds no certificate"),
    ],
    ids=itertools.count(),
)
def test_bad_options(reeve, url, flags, words):
    (reeve.directory / "two").write_text(f"{TOKEN}\n{TOKEN}\n")
    with serving({}) as front:
        url = url.replace("SERVER", front.url.removeprefix("http://"))
        said = reeve.run("slurm", "squeue", "--rest-url", url, *flags, status=2).stderr
    assert words in said and TOKEN not in said and not front.requests
