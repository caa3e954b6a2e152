"""The collectors against stand-ins for Slurm's commands: faults, and other releases' recordings."""

import json
import os
import re
import shlex
import sys
import time

import pytest

import capped
from accounted import slurmd
from printed import load
from runner import BINARY, Recorder, eventually, is_alive

COLLECTORS = "squeue sinfo sacct summary sshare sprio sdiag partitions config qos users".split()
PROGRAMS = "squeue sinfo sacct sshare sprio sdiag scontrol sacctmgr".split()
# Prints rows of named cells in the format that squeue, sinfo or sacct is asked for.
FORMATTER = """
import json, os, sys
flags = dict(word.split("=", 1) for word in sys.argv if "=" in word)
if "--delimiter" in flags:
    fields = [(name, flags["--delimiter"]) for name in flags["--format"].split(",")]
else:
    layout = os.environ.get("SQUEUE_FORMAT2") or sys.argv[sys.argv.index("-O") + 1]
    fields = [field.split(":") for field in layout.split(",")]
for row in [{name: name for name, _ in fields}, *json.load(open(sys.argv[1]))]:
    print("".join(row.get(name, "") + end for name, end in fields))
"""
JOB = {"JobID": "7", "State": "RUNNING", "tres-alloc": "cpu=4,node=2", "NodeList": "n[1-2]"}


@pytest.fixture
def stand_in(reeve):
    """stand_in(NAME, SCRIPT), or with rows=[...], puts a program first on reeve's PATH."""
    folder = reeve.directory / "bin"
    folder.mkdir()
    reeve.env["PATH"] = f"{folder}:{reeve.env['PATH']}"

    def write(name, script="", rows=None):
        if rows is not None:
            (folder / f"{name}.json").write_text(json.dumps(rows))
            printer = [sys.executable, "-Sc", FORMATTER, str(folder / f"{name}.json")]
            script = f'{shlex.join(printer)} "$@" {script}'
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return write


@pytest.mark.parametrize(
    "script, said",
    [
        ("echo 'error: Unable to contact slurm controller' >&2; exit 1", "Unable to contact"),
        ("echo 'error: Protocol authentication error' >&2", "Protocol authentication"),
        ("true", "print"),
        ("echo something else", "print"),
    ],
)
def test_a_failure_is_never_an_empty_view(reeve, stand_in, script, said):
    for program in PROGRAMS:
        stand_in(program, script)
    for name in COLLECTORS:
        done = reeve.run("slurm", name, "-o", "csv", status=1)
        assert said in done.stderr and not done.stdout, name


def test_a_missing_command_is_named(reeve):
    done = reeve.run("slurm", "squeue", status=1, env={"PATH": reeve.home})
    assert "squeue was not found" in done.stderr


@pytest.mark.stress
def test_output_that_is_cut_off_changes_no_metric(reeve, stand_in):
    stand_in("squeue", rows=[JOB, JOB])
    reeve.run("slurm", "squeue", "--sink=prometheus:queue.prom")
    before = (reeve.directory / "queue.prom").read_text()
    stand_in("squeue", "| head -c -20", rows=[JOB, JOB])
    done = reeve.run("slurm", "squeue", "--sink=prometheus:queue.prom", status=1)
    assert re.search("squeue, row 2: .* is missing or cut off", done.stderr)
    assert (reeve.directory / "queue.prom").read_text() == before


def test_a_long_queue_is_read_as_it_comes(reeve, stand_in):
    names = [f"\n{'é€' * (n % 90)}|\n{n}" if n != 700 else "x\n" * 10**5 for n in range(1, 1500)]
    jobs = [
        JOB | {"JobID": str(n), "Comment": name, "Name": name} for n, name in enumerate(names, 1)
    ]
    stand_in("squeue", "| dd obs=4099 status=none", rows=jobs)
    rows = reeve.rows("slurm", "squeue", "--columns=comment,name")
    assert rows == [{"comment": name, "name": name} for name in names]

    stand_in("squeue", "; echo 'error: gone' >&2; exit 1", rows=jobs)
    done = reeve.run("slurm", "squeue", "--sink=prometheus:queue.prom", status=1)
    assert "error: gone" in done.stderr and not (reeve.directory / "queue.prom").exists()
    stand_in("squeue", "; sleep 600", rows=[JOB | {"JobID": "x"}, *jobs])
    assert 'row 1: JobID: "x" is not' in reeve.run("slurm", "squeue", status=1).stderr


def test_an_empty_queue_is_no_failure(reeve, stand_in):
    stand_in("squeue", rows=[])
    assert reeve.rows("slurm", "squeue") == []


@pytest.mark.stress
def test_a_hung_command_is_ended_with_its_children(reeve, stand_in):
    stand_in("squeue", "sleep 600 & echo $! >pid; wait")
    done = reeve.run("slurm", "squeue", "--timeout=1s", status=1)
    assert "squeue did not finish in 1 s" in done.stderr
    eventually(lambda: not is_alive(int((reeve.directory / "pid").read_text())), "its end")


def start_rounds(reeve, *args):
    rounds = Recorder([BINARY, "slurm", *args, "--interval=1s"], reeve, None)
    reeve.recorders.append(rounds)
    return rounds


@pytest.mark.stress
def test_rounds_back_off_from_a_failing_controller_and_recover(reeve, stand_in):
    stand_in("squeue", "exit 1")
    rounds = start_rounds(reeve, "squeue", "--sink=file:rows")
    rounds.wait_for("squeue exited with status 1; trying again in 2s")
    stand_in("squeue", rows=[JOB])
    rows = reeve.directory / "rows"
    eventually(lambda: rows.exists() and '"job_id":"7"' in rows.read_text(), "a row")
    rounds.stop()


def test_rounds_back_off_from_a_slow_controller(reeve, stand_in):
    stand_in("squeue", "; sleep 0.6", rows=[])
    rounds = start_rounds(reeve, "squeue")
    rounds.wait_for("Slurm is slow; asking again in")
    rounds.stop()


@pytest.mark.stress
def test_rounds_wait_for_runs_that_slurmdbd_has_yet_to_get(reeve, stand_in):
    asked, rows = reeve.directory / "asked", reeve.directory / "rows"
    asked.touch()
    stand_in("sdiag", "echo DBD Agent queue size: 9")
    stand_in("sacct", '; echo "$@" >>asked', rows=[])
    rounds = start_rounds(reeve, "sacct", "--finished", "--sink=file:rows")

    def starts():
        return re.findall(r"--starttime=uts(\d+)", asked.read_text())

    eventually(lambda: len(starts()) >= 3, "three rounds")
    ended = int(starts()[1]) + 1  # the earliest that the second round took
    late = {"JobID": "7", "State": "COMPLETED", "Start": "5", "End": str(ended), "NodeList": "n1"}
    (reeve.directory / "late").write_text(json.dumps([late]))
    (reeve.directory / "late").replace(reeve.directory / "bin/sacct.json")
    eventually(rows.exists, "the late run")
    rounds.stop()
    assert rows.read_text().count('"job_id":"7"') == 1


HUGE = "n[0-99999999999]"


def test_a_huge_host_list_is_never_spelled_out(reeve, stand_in):
    load(reeve, slurmd().events)
    running = JOB | {"NodeList": HUGE, "SubmitTime": "5", "StartTime": "5"}
    stand_in("squeue", rows=[running])
    stand_in("sacct", rows=[])
    stand_in("sdiag", "echo DBD Agent queue size: 0")
    stand_in("scontrol", f"echo 'PartitionName=all Nodes={HUGE}'")
    assert HUGE in capped.run(reeve, "slurm", "squeue", "--shares").stdout
    assert HUGE in capped.run(reeve, "slurm", "partitions").stdout
    too_many = "the host list .* has more than 262144 names"
    capped.refused(reeve, "slurm", "record", "--once", says="left out: " + too_many, status=0)
    stand_in("sacct", rows=[running])
    capped.refused(reeve, "slurm", "sacct", says="sacct, row 1: " + too_many, status=1)


def test_shares_of_more_nodes_than_the_job_has_are_left_out(reeve, stand_in):
    stand_in("squeue", rows=[JOB | {"SubmitTime": "5", "StartTime": "5", "Name": "x"}])

    def shares(*lists):
        lines = ["JobId=7 JobName=x", "   UserId=a", "   SubmitTime=5 "]
        lines += [f"     Nodes={nodes} CPU_IDs=0-1 Mem=1" for nodes in lists]
        stand_in("scontrol", shlex.join(["printf", "%s\n", *lines, "   MinCPUsNode=1"]))
        done = capped.run(reeve, "slurm", "squeue", "--shares", "-o", "json")
        return json.loads(done.stdout)[0]["node_shares"]

    assert shares("n[1-2]") == "n1:cpu=2,mem=1M n2:cpu=2,mem=1M"
    assert shares(HUGE) is shares(*["n[1-262144]"] * 20) is None


def test_gpus_that_accounting_does_not_track(reeve, stand_in):
    requests = [{"tres-per-node": "gres/gpu:8"}, {"tres-per-job": "gres:gpu:a100:3"}]
    requests.append({"tres-per-task": "cpu=2,gres/gpu=1", "NumTasks": "5"})
    stand_in("squeue", rows=[JOB | request for request in requests])
    rows = reeve.rows("slurm", "squeue")
    assert [(row["gpus"], row["gpu_types"]) for row in rows] == [
        (16, None),
        (3, "a100:3"),
        (5, None),
    ]


def test_pods_come_from_the_ledger(reeve, stand_in):
    now = int(time.time())
    load(reeve, slurmd().events)
    running = JOB | {"NodeList": "s0", "SubmitTime": str(now), "StartTime": str(now)}
    stand_in("squeue", rows=[running, JOB | {"JobID": "8", "State": "PENDING"}])
    [pod] = [f"{row['namespace']}/{row['name']}" for row in reeve.rows("pods")]
    assert [row["pods"] for row in reeve.rows("slurm", "squeue")] == [pod, None]
    reeve.ledger.write_text("not a ledger")
    assert "the column pods is empty" in reeve.run("slurm", "squeue").stderr


def test_a_job_that_only_accounting_knows_is_a_runaway(reeve, stand_in):
    lost = {"JobID": "6", "State": "RUNNING", "Start": "5", "NodeList": "n1"}
    stand_in("sacct", rows=[lost, lost | {"JobID": "7"}])
    stand_in("squeue", rows=[JOB | {"StartTime": "5"}])
    stand_in("sinfo", rows=[])
    [row] = reeve.rows("slurm", "summary")
    assert (row["running_jobs"], row["runaway_jobs"]) == (1, 1)


def test_a_summary_without_accounting_says_what_it_lacks(reeve, stand_in):
    stand_in("squeue", rows=[JOB | {"StartTime": "5"}])
    stand_in("sinfo", rows=[])
    stand_in("sacct", "echo 'Slurm accounting storage is disabled' >&2; exit 1")
    done = reeve.run("slurm", "summary", "-o", "json")
    [row] = json.loads(done.stdout)
    assert (row["running_jobs"], row["failed_jobs"], row["runaway_jobs"]) == (1, None, None)
    assert "accounting storage is disabled" in done.stderr


def test_passwords_in_the_configuration_are_masked(reeve, stand_in):
    stand_in("scontrol", r"printf 'JobCompLoc = https://u:hush@es/x\nJobCompPass = hush\n'")
    values = [row["value"] for row in reeve.rows("slurm", "config")]
    assert values == ["https://***@es/x", "***"]


@pytest.mark.parametrize(
    "args, said",
    [
        ("squeue --via=ssh", '--via: expected cli or rest, not "ssh"'),
        ("squeue --via=rest", "REST needs --rest-url"),
        ("squeue --timeout=0", "--timeout: it must be from 1s to 1d"),
        ("squeue --interval=often", '--interval: "often" is not a duration'),
        ("squeue --columns=nmae", 'squeue has no column "nmae"; it has job_id, name'),
        ("squeue --field=a:b", '"a:b" is not the name of a field'),
        ("sacct --from=2020-01 --step=1s", "more than 10000 queries"),
        ("sacct --month=2020-01 --interval=1m", "--interval has no end"),
        ("scontrol nodes", "name one of these views: partitions"),
        ("squeue --config=reeve.yaml", 'reeve.yaml:2: unknown key "rest-uri"'),
    ],
)
def test_bad_usage(reeve, stand_in, args, said):
    (reeve.directory / "reeve.yaml").write_text("slurm:\n  rest-uri: x\n")
    for program in PROGRAMS:
        stand_in(program, "exit 9")
    assert said in reeve.run("slurm", *args.split(), status=2).stderr


def test_sdiag_of_26_05_has_the_names_of_rest(reeve, stand_in, shared):
    stand_in("sdiag", f"cat {shared}/data/slurm/cli-26.05/scheduler.txt")
    rows = reeve.rows("slurm", "sdiag")
    figures = {row["name"]: row["value"] for row in rows if not row["subject"]}
    rest = json.loads((shared / "data/slurm/sdiag/sdiag_2405.json").read_text())["statistics"]
    nested = {f"{key}_{inner}" for key in ("schedule_exit", "bf_exit") for inner in rest[key]}
    assert nested <= set(figures) <= set(rest) | nested
    assert (figures["schedule_cycle_last"], figures["bf_cycle_last"]) == (3634, 0)
    assert (figures["req_time"], figures["schedule_exit_end_job_queue"]) == (1785469999, 5)
    assert {"name": "user_rpc_count", "subject": "user6", "value": 193} in rows


def test_jobs_and_nodes_of_26_05(reeve, stand_in, shared):
    def recorded(name, delimiter, names):
        lines = (shared / "data/slurm/cli-26.05" / name).read_text().splitlines()
        return [dict(zip(names.split(), line.split(delimiter))) for line in lines]

    jobs = "JobID Account UserName Partition State NumNodes NumCPUs tres-alloc"
    nodes = "NodeList AllocMem Memory CPUsState StateComplete PartitionName Gres GresUsed"
    stand_in("squeue", rows=recorded("squeue_jobs.txt", "|", jobs))
    stand_in("sinfo", rows=recorded("node_detail.txt", None, nodes))
    queue, rows = reeve.rows("slurm", "squeue"), reeve.rows("slurm", "sinfo")
    running = sum(job["cpu_cores"] for job in queue if job["state"] == "RUNNING")
    assert running == sum(node["allocated_cpu_cores"] for node in rows) == 26
    assert (len(rows), sum(node["free_gpus"] for node in rows)) == (20, 40)


def test_partitions_and_qos_of_a_large_cluster(reeve, stand_in, shared):
    stand_in("scontrol", f"cat {shared}/data/slurm/gcm/sample-scontrol-output.txt")
    stand_in("sacctmgr", f"sed 's/$/|/' {shared}/data/slurm/gcm/sample-sacctmgr-qos.txt")
    rows = reeve.rows("slurm", "partitions", "--columns=cpu_cores,gpus,max_nodes,default_seconds")
    assert [list(row.values()) for row in rows[:2]] == [
        [251200, 22384, None, 300],
        [141024, 0, 64, None],
    ]
    last = reeve.rows("slurm", "qos")[-1]
    assert (last["preempt"], last["group_tres"]) == ("lowest", "cpu=16384,gres/gpu=512,mem=112.50T")


def test_storage(reeve):
    (reeve.directory / "link").symlink_to("/proc")
    here, link, missing = reeve.rows("slurm", "storage", ".", "link", "missing")
    truth = os.statvfs(reeve.directory)
    assert (here["answers"], here["size_bytes"]) == (True, truth.f_blocks * truth.f_frsize)
    assert (link["directory"], link["type"]) == ("link", "proc")
    assert (missing["answers"], missing["error"]) == (False, "No such file or directory")
    assert "proc" not in {row["type"] for row in reeve.rows("slurm", "storage")}
    assert {row["type"] for row in reeve.rows("slurm", "storage", "--type=proc")} == {"proc"}


def test_a_hung_mount_does_not_hold_up_the_others(reeve, stand_in):
    stand_in("stat", 'case "$*" in */proc) sleep 600;; *) echo 512 10 4 3 9 8;; esac')
    hung, sound = reeve.rows("slurm", "storage", "/proc", ".", "--timeout=2s")
    assert (hung["answers"], hung["error"]) == (False, "stat did not finish in 2 s")
    assert (sound["used_bytes"], sound["available_bytes"]) == (3072, 1536)


def test_storage_by_user(reeve):
    line = '{"user": 1001, "used": 123, "sample_time": 1793889000, "directory": "/home"}\n'
    assert reeve.rows("slurm", "storage", "--usage-file=-", stdin=line) == [
        {"directory": "/home", "user": "1001", "used_bytes": 123, "sampled": "2026-11-05T14:30:00Z"}
    ]
    done = reeve.run("slurm", "storage", "--usage-file=-", stdin=line + "{}", status=2)
    assert ":2: expected a line like" in done.stderr
    command = "slurm", "storage", "--usage-file=-"
    blank = "\n" * 5 * 10**6
    capped.refused(reeve, *command, stdin=blank + "{}", says=":5000001: expected", megabytes=192)
    capped.refused(reeve, *command, stdin="[" * 10**6, says=":1: the line is longer than 64 KiB")
