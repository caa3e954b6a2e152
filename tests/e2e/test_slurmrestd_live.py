"""The real slurmrestd: the same rows as the commands give, by every kind of connection."""

import collections
import gzip
import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import time

import pytest

from certificates import self_signed
from runner import BINARY, Recorder, eventually
from slurm_fixtures import slurm  # noqa: F401
from slurm_front import Front, Reply

HOSTILE = b'a|b\n"},{\\ Infinity, NaN \xff\xc3 \xe2\x82\xac'
# They change from one moment to the next.
MOVING = {"elapsed_seconds", "suspended_seconds", "priority", "cpu_load", "unused_memory_bytes"}
QOS_LIMITS = """GrpTRES=cpu=10,mem=4G,gres/gpu=2 GrpTRESMins=cpu=11 GrpTRESRunMins=cpu=12 GrpJobs=13
    GrpSubmit=14 GrpWall=15 MaxTRES=mem=1536 MaxTRESPerNode=mem=1000 MaxTRESMins=cpu=18
    MinTRES=cpu=19 MaxTRESPU=cpu=20 MaxTRESPA=gres/gpu:h100=21 MaxWall=22 MaxJobsPU=23
    MaxSubmitJobsPerUser=24 MaxJobsPA=25 MaxSubmitJobsPerAccount=26 GraceTime=27
    PreemptExemptTime=28 UsageFactor=0.5 UsageThreshold=0.25 PreemptMode=requeue Preempt=normal,high
    Flags=DenyOnLimit,NoDecay,OverPartQOS,RequiresReservation,PartitionMinNodes,NoReserve"""
SETUP = f"""sacctmgr -i add qos tight {" ".join(QOS_LIMITS.split())}
    sacctmgr -i add user nobody account=speech partition=gpu maxjobs=3 maxsubmit=4 maxwall=5 fairshare=parent defaultqos=high
    sacctmgr -i add coordinator account=speech names=nobody
    scontrol create partitionname=small nodes=gpu-0 defaulttime=10 maxtime=20 maxnodes=3 minnodes=1 state=drain allowaccounts=vision denyqos=high preemptmode=requeue gracetime=5 hidden=yes
    scontrol create reservation reservationname=later starttime=now+2days duration=60 nodes=cpu-0 accounts=speech flags=maint,ignore_jobs"""  # noqa: E501


@pytest.fixture(scope="module")
def jobs(slurm):  # noqa: F811
    """The ids of a mixed workload, by name."""
    for line in SETUP.splitlines():
        slurm.run(*line.split())

    def submit(name, *options, **script):
        ids[name] = slurm.submit("-J", name, "-t", "60", *options, **script)

    ids = {}
    submit("requeued", "-p", "gpu", "-N2", "-n3", "--gres=gpu:h100:2", "--mem=1000")
    submit("array", "-A", "speech", "-a", "1-31:2%2")
    submit("cancelled-array", "-H", "-a", "0-3,7,20-21")
    submit("het", "-n1", ":", "-c2", "--gres=gpu:1", "-t", "60")
    submit("held", "-H", "-p", "gpu,all", "--gpus=2", "--qos=high")
    submit("dependent", f"--dependency=afterok:{ids['held']}")
    submit("failed", script="srun true; exit 3")
    submit("killed", script="kill -9 $$")
    submit("suspended")
    submit("hostile", "-w", "cpu-0", b"-J" + HOSTILE, b"--comment=" + HOSTILE)
    submit("unstarted", "--begin=now+1hour")
    for name in "requeued", "suspended", "hostile":
        slurm.wait_for(ids[name], "RUNNING", accounting=True)
    slurm.run("scontrol", "requeue", ids["requeued"])
    slurm.run("scontrol", "suspend", ids["suspended"])
    slurm.run("scancel", ids["unstarted"], ids["cancelled-array"])
    slurm.wait_for(ids["requeued"], "PENDING")
    time.sleep(2)  # slurmd refuses a launch from the second in which it revoked the last
    slurm.run("scontrol", "update", f"job={ids['requeued']}", "starttime=now")
    slurm.wait_for(ids["requeued"], "REQUEUED", "RUNNING", accounting=True)
    slurm.wait_for(ids["het"], "RUNNING", "RUNNING", accounting=True)
    slurm.wait_for(ids["suspended"], "SUSPENDED", accounting=True)
    for name in "failed", "killed":
        slurm.wait_for(ids[name], "FAILED", accounting=True)
    slurm.run("scontrol", "update", "node=cpu-0", "state=drain", b"reason=" + HOSTILE)
    return ids


@pytest.fixture
def rest(reeve, slurm):  # noqa: F811
    """Rows by REST. No command of Slurm's is at hand to fall back to."""

    def rows(*args, url=slurm.rest_url, token=slurm.token):
        env = {"PATH": "/nonexistent", "SLURM_JWT": token}
        return reeve.rows("slurm", *args, "--via", "rest", "--rest-url", url, env=env)

    return rows


@pytest.fixture
def cli(reeve, slurm):  # noqa: F811
    return lambda *args: reeve.rows("slurm", *args, "--via", "cli", env=slurm.env)


def steady(rows):
    kept = [{key: row[key] for key in row.keys() - MOVING} for row in rows]
    return sorted(kept, key=lambda row: json.dumps(row, sort_keys=True))


def both(cli, rest, *args, **options):
    """The rows by command, by REST and by command again, from a spell when nothing happened."""

    def attempt():
        before, middle, after = cli(*args), rest(*args, **options), cli(*args)
        return steady(before) == steady(after) and [(before, middle, after)]

    return eventually(attempt, "a quiet moment")[0]


def assert_between(before, middle, after, *keys):
    by_key = [{tuple(map(row.get, keys)): row for row in rows} for rows in (before, middle, after)]
    for key, row in by_key[1].items():
        for column in MOVING & row.keys():
            bounds = by_key[0][key][column], by_key[2][key][column]
            assert row[column] in bounds or min(bounds) <= row[column] <= max(bounds), (key, column)


def test_queue_is_the_same(jobs, cli, rest):
    before, rows, after = both(cli, rest, "squeue", "--all", "--shares")
    parts = [row for row in rows + before if row["job_id"].startswith(f"{jobs['het']}+")]
    assert "cpu=2,mem=1000M,gpu=1" in parts[1]["node_shares"]
    assert steady(rows) == steady(before)
    assert_between(before, rows, after, "job_id")

    by_id = {row["job_id"]: row for row in rows}
    assert collections.Counter(row["state"] for row in rows if row["name"] == "array") == {
        "RUNNING": 2,
        "PENDING": 14,
    }
    assert by_id[str(jobs["hostile"])]["name"] == HOSTILE.decode(errors="replace")
    assert by_id[f"{jobs['het']}+1"]["gpus"] == 1
    assert by_id[str(jobs["failed"])]["exit_code"] == 3
    requeued = by_id[str(jobs["requeued"])]
    assert (requeued["restarts"], requeued["gpus"], requeued["gpu_types"]) == (1, 4, "h100:4")
    assert [share.split("(")[0] for share in requeued["node_shares"].split()] == [
        "gpu-0:cpu=2,mem=1000M,gpu=2",
        "gpu-1:cpu=1,mem=1000M,gpu=2",
    ]


@pytest.mark.parametrize("options", [[], ["--steps"], ["--fold-arrays"]])
def test_accounting_is_the_same(jobs, cli, rest, options):
    before, rows, after = both(cli, rest, "sacct", *options)
    for row in before:
        if row["state"] == "FAILED" and not row["exit_signal"]:
            row["exit_code"] = None  # v0.0.38 does not have it
    assert steady(rows) == steady(before)
    assert_between(before, rows, after, "job_id", "submitted")

    runs = [row for row in rows if row["job_id"] == str(jobs["requeued"])]
    assert [(run["state"], run["gpus"], bool(run["ended"])) for run in runs] == [
        ("REQUEUED", 4, True),
        ("RUNNING", 4, False),
    ]
    assert (f"{jobs['failed']}.0" in {row["job_id"] for row in rows}) == ("--steps" in options)


def test_window_without_jobs_is_empty(rest):
    assert rest("sacct", "--from", "2020-01-01", "--to", "2020-01-02") == []


@pytest.mark.parametrize(
    "view, count",
    [("sinfo", 3), ("partitions", 3), ("reservations", 1), ("users", 4), ("accounts", 3)],
)
def test_view_is_the_same(jobs, cli, rest, view, count):
    before, rows, _ = both(cli, rest, view)
    assert len(rows) == count
    assert steady(rows) == steady(before)


def test_summary_is_the_same(jobs, cli, rest):
    columns = "scope,name,running_jobs,pending_jobs,free_gpus"
    before, rows, _ = both(cli, rest, "summary", "--columns", columns)
    assert rows and steady(rows) == steady(before)


def test_qos_is_the_same(jobs, cli, rest):
    expected = cli("qos")
    assert expected[-1]["qos"] == "tight" and expected[-1]["group_submit"] == 14
    expected[-1] |= {"group_submit": None, "group_tres_minutes": None}  # v0.0.38 lacks these
    assert rest("qos") == expected


def test_statistics_are_the_same(jobs, cli, rest):
    before, figures, after = (
        {(row["name"], row["subject"]): row["value"] for row in read("sdiag")}
        for read in (cli, rest, cli)
    )
    assert {name for name, _ in before.keys() - figures.keys()} <= {
        "bf_last_depth",
        "bf_last_depth_try",
    }
    growing = [key for key in before if "rpc" in key[0] or key[0] in ("req_time", "jobs_started")]
    assert len(growing) > 10
    assert all(before[key] <= figures[key] <= after[key] for key in growing)
    assert figures["jobs_submitted", None] == before["jobs_submitted", None]


@pytest.mark.parametrize("view, program", [("sshare", "sshare"), ("config", "scontrol")])
def test_view_that_rest_lacks(reeve, slurm, view, program):  # noqa: F811
    command = "slurm", view, "--rest-url", slurm.rest_url, "-o", "json"
    env = slurm.env | {"SLURM_JWT": slurm.token}
    done = reeve.run(*command, env=env)
    assert json.loads(done.stdout) and f"running {program} instead" in done.stderr
    done = reeve.run(*command, env=env | {"PATH": "/nonexistent"}, status=1)
    assert "slurmrestd has no" in done.stderr and f"{program} is not installed" in done.stderr


@pytest.fixture(scope="module")
def socket_url(slurm):  # noqa: F811
    """A second slurmrestd, which gives lists of tasks whole."""
    folder = slurm.directory / "sockets"
    folder.mkdir()
    folder.chmod(0o777)
    path = folder / "rest.sock"
    program = shutil.which("slurmrestd", path=f"{os.environ['PATH']}:/usr/sbin")
    user = [] if os.geteuid() else ["-u", "nobody", "-g", "nogroup"]
    command = [program, "-a", "rest_auth/jwt", *user, f"unix:{path}"]

    def listens():
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(path)) == 0

    with subprocess.Popen(
        command, env=slurm.env | {"SLURM_JWT": "daemon", "SLURM_BITSTR_LEN": "0"}
    ) as server:
        try:
            eventually(listens, "slurmrestd")
            yield f"unix://{path}"
        finally:
            server.kill()


def test_unix_socket(jobs, cli, rest, socket_url):
    before, rows, _ = both(cli, rest, "squeue", url=socket_url)
    assert rows and steady(rows) == steady(before)


def test_long_list_of_tasks_is_not_miscounted(reeve, slurm, rest, socket_url):  # noqa: F811
    tasks = [n * n for n in range(30)]
    array = slurm.submit("-H", "-a", ",".join(map(str, tasks)))
    command = "slurm", "squeue", "--rest-url", slurm.rest_url, "-o", "json"
    done = reeve.run(*command, env={"SLURM_JWT": slurm.token})
    assert f"cut short the tasks of array {array}" in done.stderr
    assert [row["jobs"] for row in json.loads(done.stdout) if row["raw_id"] == array] == [None]
    rows = rest("squeue", url=socket_url)
    assert [row["job_id"] for row in rows if row["raw_id"] == array] == [
        f"{array}_{n}" for n in tasks
    ]
    slurm.run("scancel", array)


def test_tls(reeve, slurm, jobs, cli, rest, tmp_path):  # noqa: F811
    def forward(path, headers):
        behind = http.client.HTTPConnection(slurm.rest_url.removeprefix("http://"))
        behind.request("GET", path, headers=headers)
        with behind.getresponse() as reply:
            return Reply(gzip.compress(reply.read()), reply.status, {"Content-Encoding": "gzip"})

    ours, other = (self_signed(tmp_path / name) for name in ("ours.pem", "other.pem"))
    with Front(forward, ours) as front:
        for trust in [], ["--ca-file", other]:
            done = reeve.run("slurm", "squeue", "--rest-url", front.url, *trust, status=1)
            assert "certificate" in done.stderr
        assert not front.requests
        before, rows, _ = both(
            cli, lambda view: rest(view, "--ca-file", ours, url=front.url), "squeue"
        )
    assert rows and steady(rows) == steady(before)


@pytest.mark.parametrize("view", ["squeue", "sacct", "sinfo", "sdiag", "qos"])
def test_forged_token_is_no_empty_view(reeve, slurm, view):  # noqa: F811
    forged = slurm.token[:-8] + "A" * 8
    command = "slurm", view, "--rest-url", slurm.rest_url, "-o", "json"
    done = reeve.run(*command, env={"SLURM_JWT": forged}, status=1)
    assert re.search("answered .*(refuses the token|the token is refused)", done.stderr)
    assert done.stdout == "" and forged.split(".")[1] not in done.stderr


def test_no_token(reeve, slurm):  # noqa: F811
    done = reeve.run("slurm", "squeue", "--rest-url", slurm.rest_url, status=1)
    assert "answered 401: Authentication failure; no token was given" in done.stderr


@pytest.mark.stress
def test_token_expires_and_is_rotated(reeve, slurm, tmp_path):  # noqa: F811
    token, rows = tmp_path / "token", tmp_path / "rows.jsonl"
    old = slurm.new_token(seconds=1)
    time.sleep(2)
    token.write_text(old)
    flags = "--rest-url", slurm.rest_url, "--token-file", token, "--interval", "1s"
    process = Recorder([BINARY, "slurm", "sinfo", *flags, "--sink", f"file:{rows}"], reeve, None)
    reeve.recorders.append(process)
    process.wait_for(r"the token expired at 2\d+-")
    token.write_text(slurm.run("scontrol", "token"))
    eventually(lambda: rows.exists() and "gpu-1" in rows.read_text(), "rows")
    process.stop()
    assert old.split(".")[2] not in process.log
