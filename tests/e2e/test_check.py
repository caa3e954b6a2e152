"""The frame of `reeve check`: exit codes, settings, profiles, timeouts, output and the ledger."""

import csv
import io
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from checked import CODES, expect, publish
from runner import BINARY, ROOT, assert_no_fault, eventually, is_alive


def configure(reeve, text):
    (reeve.directory / "c.yaml").write_text("checks:\n" + re.sub(r"(?m)^", "  ", text))
    return "--config=c.yaml"


def statuses(reeve, *args, **options):
    return {row["check"]: row["status"] for row in reeve.rows("check", *args, **options)}


@pytest.mark.parametrize(
    "results, nagios, npd",
    [
        ("OK OK", 0, 0),
        ("OK UNKNOWN", 3, 2),
        ("UNKNOWN WARN", 1, 1),
        ("UNKNOWN CRITICAL", 2, 1),
        ("CRITICAL WARN", 2, 1),
    ],
)
def test_the_most_pressing_result_sets_the_exit_code(reeve, results, nagios, npd):
    flags = publish(*(f"c{i}={status}" for i, status in enumerate(results.split())))
    reeve.run("check", *flags, status=nagios)
    reeve.run("check", "--npd", *flags, status=npd)


def test_npd_gets_one_line_with_the_worst_first(reeve):
    flags = publish("a=OK:fine", "b=WARN:warm", "c=CRITICAL:hot: 99=C")
    assert reeve.run("check", "--npd", *flags, status=1).stdout == "c: hot: 99=C; b: warm\n"


def test_a_blind_check_is_skipped_unless_it_was_named_or_the_run_is_strict(reeve):
    config = configure(reeve, "profiles: {mine: [pods]}")
    (row,) = reeve.rows("check", config, "--profile=mine")
    assert (row["status"], row["source"], row["code"]) == ("SKIPPED", None, 3)
    assert "give --kubeconfig" in row["message"]
    assert statuses(reeve, config, "--profile=mine", "--strict", status=3) == {"pods": "UNKNOWN"}
    assert statuses(reeve, "pods", status=3) == {"pods": "UNKNOWN"}
    assert statuses(reeve, "pod?") == {"pods": "SKIPPED"}


def test_a_check_that_is_switched_off_does_not_run_and_is_not_ok(reeve):
    config = configure(reeve, "commands: {mine: {run: touch ran; exit 2}}\nmine: off")
    assert statuses(reeve, config, "mine", "--strict") == {"mine": "DISABLED"}
    assert not (reeve.directory / "ran").exists()
    assert statuses(reeve, config, "mine", "--set=mine.enabled=on", status=2) == {
        "mine": "CRITICAL"
    }


@pytest.mark.parametrize(
    "line, status, message",
    [
        ("echo 'OK - 3, or 4 | t=1'; echo more", "OK", "OK - 3, or 4"),
        ("exit 1", "WARN", "exit code 1"),
        ("echo bad >&2; exit 2", "CRITICAL", "bad"),
        ("echo lost; exit 3", "UNKNOWN", "lost"),
        ("exit 127", "UNKNOWN", "exit code 127"),
        ("kill -SEGV $$", "UNKNOWN", "/bin/sh was killed by signal 11"),
        (r"printf '\033[2J\377'", "OK", r"\x1b[2J\xff"),
    ],
)
def test_a_nagios_command_is_a_check(reeve, line, status, message):
    (row,) = reeve.rows("check", "command", f"--set=command.run={line}", status=CODES[status])
    assert (row["status"], row["message"]) == (status, message)


def test_a_list_is_a_program_and_its_arguments(reeve):
    config = configure(reeve, "commands:\n  a: {run: [echo, '$HOME; x']}\n  b: {run: [nosuch, x]}")
    expect(reeve, "a", "OK", "$HOME; x", config)
    expect(reeve, "b", "UNKNOWN", "nosuch was not found", config)


def test_checks_run_side_by_side(reeve):
    meet = "touch {}; until [ -e {} ]; do sleep 0.05; done"
    commands = {"a": {"run": meet.format("a", "b")}, "b": {"run": meet.format("b", "a")}}
    config = configure(reeve, "commands: " + json.dumps(commands))
    assert statuses(reeve, config, "a,b") == {"a": "OK", "b": "OK"}


@pytest.mark.stress
def test_a_command_that_hangs_is_killed_with_its_children(reeve):
    line = "--set=command.run=sleep 600 & echo $! >pid; wait"
    expect(reeve, "command", "UNKNOWN", "no answer from /bin/sh in 1s", line, "--timeout=1s")
    eventually(lambda: not is_alive(int((reeve.directory / "pid").read_text())), "sleep to end")


@pytest.mark.stress
def test_a_look_that_blocks_in_the_kernel_times_out_for_all_who_share_it(reeve):
    os.mkfifo(reeve.directory / "fifo")
    flags = ["--kubeconfig=fifo", "--timeout=1s", "--set=gpu-allocatable.timeout=1h"]
    rows = reeve.rows("check", "node-conditions", "gpu-allocatable", *flags, status=3)
    assert [(row["status"], row["message"][:9]) for row in rows] == [("UNKNOWN", "no answer")] * 2


@pytest.mark.stress
def test_a_check_that_crashes_is_unknown_and_the_others_stand(reeve):
    line = f"--set=command.run=kill -{signal.SIGKILL:d} $PPID; sleep 600"
    rows = reeve.rows("check", "command", line, *publish("other=OK"), status=3)
    assert [row["status"] for row in rows] == ["UNKNOWN", "OK"]
    assert "crashed" in rows[0]["message"]


@pytest.mark.parametrize(
    "args, words",
    [
        (["xdi"], 'unknown check "xdi"'),
        (["--bogus"], "--bogus"),
        (["--profile=prologue"], 'unknown profile "prologue"'),
        (["--set=pods.pendng=1m"], 'unknown key "pendng"; the keys here are enabled, timeout, pen'),
        (["--set=pods.pending=soon"], "--set pods.pending:"),
        (["--set=pods"], "write it like"),
        (["--timeout=0"], "from 1s to 1d"),
        (["--host-root=nowhere"], "nowhere is no folder"),
        (["--max-nodes=101%"], "write it like 3 or 10%"),
        (["--via=rest"], "REST needs --rest-url"),
        (["--cordon"], "need --node"),
        (["--publish=a=FINE"], "a status is OK"),
        (["--publish=pods=OK"], "is taken"),
        (["--publish=a=CRITICAL", "--sink=nosuch"], "nosuch"),
        (["--config=absent.yaml"], "absent.yaml"),
    ],
)
def test_bad_usage_is_unknown_so_that_it_drains_nothing(reeve, args, words):
    done = reeve.run("check", *args, status=3)
    assert words in done.stderr and not done.stdout


@pytest.mark.parametrize(
    "text, words",
    [
        ("pvc: off\npod: off", 'c.yaml:3: "pod" is no check'),
        ("pods:\n  pendng: 1m", 'c.yaml:3: pods: unknown key "pendng"'),
        ("pods:\n  restarts: -1", 'c.yaml:3: restarts: "-1" is not a whole number'),
        ("pods: maybe", 'c.yaml:2: "pods" takes on, off'),
        ("pods: off\nPods: on", 'c.yaml:3: "pods" is given twice'),
        ("slurm-cluster: {warn: 150%}", "c.yaml:2: warn:"),
        ("slurm-cluster: {warn: 1,5}", 'c.yaml:2: "1,5" is not a decimal'),
        ("profiles:\n  prolog: [pods, xdi]", 'c.yaml:3: prolog: unknown check "xdi"'),
        ("commands:\n  mine: {timeout: 1s}", 'c.yaml:3: "run" is missing'),
        ("commands:\n  My Check: {run: x}", "c.yaml:3: commands: a check's name"),
        ("max_nodes: many", "c.yaml:2: max_nodes:"),
        ("timeout: 0s", "c.yaml:2: timeout:"),
    ],
)
def test_a_mistake_in_the_config_is_named_by_its_line(reeve, text, words):
    assert words in reeve.run("check", configure(reeve, text), status=3).stderr


def test_a_flag_goes_before_the_config_and_that_before_the_default(reeve):
    config = configure(reeve, "timeout: 7s\nPods: {Pending: 1h, unready: 2m}")
    rows = reeve.rows("check", "pods", "--settings", config, "--set=pods.unready=3m")
    values = {row["key"]: row["value"] for row in rows}
    assert [values[key] for key in "timeout pending unready terminating".split()] == [
        "7s",
        "1h",
        "3m",
        "5m",
    ]


def test_the_example_config_runs(reeve):
    config = f"--config={ROOT}/examples/checks.yaml"
    found = statuses(reeve, config, "--profile=scheduler", "tmp-writable")
    assert (found["tmp-writable"], found["slurm-pod"]) == ("OK", "DISABLED")
    assert "pods" not in found


def test_every_check_is_listed_with_its_needs_and_is_in_the_docs(reeve):
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("checks*.md"))
    rows = reeve.rows("check", "--list")
    assert len({row["check"] for row in rows}) == len(rows)
    for row in rows:
        assert row["needs"] and row["sources"] and row["summary"], row
        assert row["source"] if row["here"] == "yes" else row["fix"], row
        assert f"`{row['check']}`" in docs


def test_rows_go_to_csv_and_to_sinks(reeve):
    flags = [*publish("burn-in=WARN:=slow"), "--node=n1"]
    sinks = ["--sink=file:rows.jsonl", "--sink=prometheus:checks.prom"]
    done = reeve.run("check", *flags, *sinks, "-ocsv", status=1, env={"SLURM_JOB_ID": "17"})
    (row,) = csv.DictReader(io.StringIO(done.stdout))
    assert (row["check"], row["status"], row["message"]) == ("burn-in", "WARN", "'=slow")
    record = json.loads((reeve.directory / "rows.jsonl").read_text())
    assert (record["message"], record["node"], record["job_id"]) == ("=slow", "n1", "17")
    metrics = (reeve.directory / "checks.prom").read_text()
    assert re.search(r'(?m)^reeve_check_code\{.*check="burn-in".*\} 1$', metrics)


@pytest.mark.stress
def test_a_ledger_that_cannot_be_written_does_not_hide_a_fault(reeve):
    (reeve.directory / "junk").write_text("no ledger, and long enough to be read as one" * 9)
    assert "junk" in reeve.run("check", *publish("a=CRITICAL"), "--ledger=junk", status=2).stderr
    reeve.run("check", *publish("a=OK"), "--ledger=junk", status=3)


def test_only_changes_of_status_reach_the_ledger(reeve):
    reeve.run("check", *publish("a=CRITICAL"), status=2)
    assert not reeve.ledger.exists()
    for status in "OK OK CRITICAL CRITICAL OK WARN".split():
        flags = [*publish(f"a={status}:was {status}"), "--node=n1", "--ledger", reeve.ledger]
        reeve.run("check", *flags, status=CODES[status])
    changes = reeve.sql("SELECT node, previous, status, message FROM health_changes ORDER BY time")
    assert [tuple(row.values()) for row in changes] == [
        ("n1", "OK", "CRITICAL", "was CRITICAL"),
        ("n1", "CRITICAL", "OK", "was OK"),
        ("n1", "OK", "WARN", "was WARN"),
    ]


@pytest.fixture
def unprivileged(reeve):
    """Runs a copy of the program as nobody, if we are root, with no program in PATH."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "empty").mkdir()
        shutil.copy(BINARY, folder / "reeve")
        user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        changes = {"HOME": "/nonexistent", "XDG_STATE_HOME": None, "PATH": folder / "empty"}

        def run(*args, **env):
            done = subprocess.run(
                [folder / "reeve", "check", *args, "-ojson"],
                cwd=folder,
                env=reeve.environment(changes | env),
                capture_output=True,
                text=True,
                **user,
            )
            assert_no_fault(done.returncode, done.stderr)
            assert done.returncode in range(4), done.stderr
            return {row["check"]: row for row in json.loads(done.stdout)}

        yield run


@pytest.mark.parametrize("container", ["0", "1"])
def test_without_privileges_nothing_crashes_and_no_blind_check_is_ok(unprivileged, container):
    listed = unprivileged("--list", REEVE_IN_CONTAINER=container)
    results = unprivileged("--profile=all", REEVE_IN_CONTAINER=container)
    assert results.keys() == listed.keys()
    for name, row in results.items():
        assert row["message"] and "crashed" not in row["message"], row
        assert row["status"] != "OK" or (row["source"] and listed[name]["here"] == "yes"), row


def test_with_an_empty_host_no_check_is_ok(unprivileged):
    results = unprivileged("--profile=all", "--host-root=empty", REEVE_IN_CONTAINER="1")
    del results["clock-sync"]  # it asks the kernel, and no file
    assert [row for row in results.values() if row["status"] not in ("SKIPPED", "UNKNOWN")] == []
