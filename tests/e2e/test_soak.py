"""Floods of events, and a ledger that takes none. The server is a stand-in, for its speed."""

import contextlib
import os
import re
from pathlib import Path

import pytest

from flood import EVENTS_PER_POD, Flood
from printed import load
from runner import eventually, locked
from served import Server

pytestmark = pytest.mark.stress
ROUNDS = 10


def footprint(pid):
    """MiB of the process's own memory, and its open files."""
    kib = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    return int(kib) / 1024, len(os.listdir(f"/proc/{pid}/fd"))


def await_all(reeve, flood):
    def has_last():
        last = f"uid-p{flood.pods - 1}"
        ended = reeve.sql("SELECT 1 FROM pods WHERE uid = ? AND ended IS NOT NULL", last)
        return ended and reeve.sql("SELECT 1 FROM event WHERE pod_uid = ?", last)

    eventually(has_last, "the events", timeout=300)


def assert_has_all(reeve, pods):
    usage = reeve.rows("usage", "--by", "cluster")
    assert [(row["pods"], row["cpu_core_hours"]) for row in usage] == [(pods, round(pods / 60, 6))]
    assert reeve.sql("SELECT count(*) AS count FROM events") == [{"count": pods}]
    assert reeve.rows("ledger", "gaps") == []


@pytest.mark.long
def test_serves_memory_and_open_files_stay_flat_over_a_million_events(reeve):
    pods = 10**6 // EVENTS_PER_POD
    with contextlib.closing(Flood(reeve.directory / "kubeconfig")) as flood:
        server = Server(reeve, "--kubeconfig", flood.kubeconfig).ready()
        readings = []
        for _ in range(ROUNDS):
            flood.pods += pods // ROUNDS
            await_all(reeve, flood)
            for path in "/metrics", "/api/v1/usage", "/api/v1/pods?namespace=team-1":
                server.get(path)
            readings.append(footprint(server.process.pid))
        server.stop()

    memory, files = zip(*readings)
    print("MiB:", *(f"{mib:.1f}" for mib in memory), "\nopen files:", *files)
    # Caches fill in the first half. A leak of 16 bytes an event would show in the second.
    half = ROUNDS // 2
    assert max(memory[half:]) < max(memory[:half]) + 7
    assert max(files[half:]) <= max(files[:half]) + 4

    assert_has_all(reeve, pods)
    assert "warning" not in server.log


def test_a_recorder_waits_for_a_ledger_that_is_locked_at_its_start(reeve):
    load(reeve, [])
    with contextlib.closing(Flood(reeve.directory / "kubeconfig")) as flood:
        with locked(reeve):
            stopped, waiting = (
                reeve.record("--kubeconfig", flood.kubeconfig, wait=False) for _ in range(2)
            )
            for recorder in stopped, waiting:
                recorder.wait_for("warning: .*ledger.db.*; trying again")
            stopped.stop()
        waiting.wait_for(r"\bwatching\b")
        flood.pods = 3
        eventually(lambda: len(reeve.rows("pods")) == 3, "the pods")
        waiting.stop()


@pytest.mark.long
def test_reading_pauses_when_no_more_records_can_wait_and_loses_none(reeve):
    pods = 110000  # with their Events, more than the queue takes
    with contextlib.closing(Flood(reeve.directory / "kubeconfig")) as flood:
        recorder = reeve.record("--kubeconfig", flood.kubeconfig)
        with locked(reeve):
            flood.pods = pods
            recorder.wait_for("reading pauses until it can be written", timeout=300)
        await_all(reeve, flood)
        recorder.stop()
    assert_has_all(reeve, pods)
