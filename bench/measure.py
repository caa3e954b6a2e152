"""What a command costs: wall time, CPU time and peak memory."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]


class Cost(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds, user and system, of all threads
    memory: float  # peak resident MiB


def warm(command: Command) -> None:
    """Reads the files that the command names, or whichever side ran first would wait for a disk."""
    room = bytearray(1 << 20)
    for path in (str(word).rpartition("=")[2] for word in command):
        if os.path.isfile(path):
            with open(path, "rb", buffering=0) as file:
                while file.readinto(room):
                    pass


def measure(command: Command) -> Cost:
    """Runs the command with its output thrown away; it must succeed."""
    warm(command)
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as log:
        # A child's peak starts from its parent's size, so the parent has to be small: GNU time.
        timed: Command = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *command]
        start = time.perf_counter()
        process = subprocess.Popen(timed, stdout=subprocess.DEVNULL, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{command[0]} failed:\n{log.read()}")
        return Cost(wall, usage.ru_utime + usage.ru_stime, int(peak.read()) / 1024)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def median(costs: Sequence[Cost]) -> Cost:
    return Cost._make(map(statistics.median, zip(*costs)))
