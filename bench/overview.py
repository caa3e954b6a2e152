"""Measures the overview of a year of ten million pods, beside a scan in the sqlite3 shell."""

import contextlib
import json
import re
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from contest import Bench, contest, show
from measure import Command, Cost, measure, median
from scale import scaled
from serve import get

PODS = scaled(10_000_000)
DAY = 86400
SHIFT, SHIFTS = 28 * DAY, 13  # the demo's month, and the twelve before it
NAMESPACE_COPIES = 32
SCAN = (
    "SELECT namespace, total(cpu_milli * (until - since)), total(memory_bytes * (until - since)),"
    " total(gpu_milli * (until - since)) FROM span GROUP BY 1"
)


def fill(reeve: Path, ledger: Path) -> None:
    """Copies the spans of the demo's ended pods, oldest first. The scan reads no other table."""
    subprocess.run([reeve, "demo", "--ledger", ledger], check=True, capture_output=True)
    with contextlib.closing(sqlite3.connect(ledger)) as db, db:
        db.execute("DELETE FROM span WHERE pod IN (SELECT pod FROM span WHERE until IS NULL)")
        db.execute(
            "CREATE TEMP TABLE seed AS SELECT *, dense_rank() OVER (ORDER BY began, pod) AS place"
            " FROM (SELECT *, min(since) OVER (PARTITION BY pod) AS began FROM span)"
        )
        [(pods,)] = db.execute("SELECT max(place) FROM seed")
        [(first,)] = db.execute("SELECT max(id) + 1 FROM pod")
        copies = -(-PODS // (pods * SHIFTS))
        changed = {
            "pod": ":first + place * :copies + copy",
            "namespace": f"namespace || '-' || ((copy + place) % {NAMESPACE_COPIES})",
            "since": "since - :back",
            "until": "until - :back",
        }
        names = [row[1] for row in db.execute("PRAGMA table_info(span)")]
        db.execute("CREATE TEMP TABLE copies (copy)")
        db.executemany("INSERT INTO copies VALUES (?)", [(copy,) for copy in range(copies)])
        for shift in reversed(range(SHIFTS)):
            db.execute(
                f"INSERT INTO span SELECT {', '.join(changed.get(name, name) for name in names)}"
                " FROM seed CROSS JOIN copies",
                {"first": first, "copies": copies, "back": shift * SHIFT},
            )
            first += (pods + 1) * copies
        # What each commit does for the spans that it writes.
        db.execute("INSERT OR IGNORE INTO rollup_block SELECT * FROM rollup_needs")
        db.execute(
            "INSERT OR IGNORE INTO rollup_day SELECT cluster, kind, day, 1 FROM rollup_block"
        )


@contextlib.contextmanager
def serving(reeve: Path, ledger: Path) -> Iterator[tuple[str, int]]:
    command: Command = [reeve, "serve", "--ledger", ledger, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"http://[\d.:]+", line) for line in server.stderr or [])
            yield next(match for match in found if match)[0], server.pid
        finally:
            server.terminate()


def exact_cpu_seconds(pid: int) -> float:
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def ask(url: str, pid: int) -> tuple[Cost, Any]:
    cpu, start = exact_cpu_seconds(pid), time.perf_counter()
    body = get(f"{url}/api/v1/overview")
    return Cost(time.perf_counter() - start, exact_cpu_seconds(pid) - cpu, 0), json.loads(body)


def wait_for_rollups(ledger: Path, pid: int) -> Cost:
    start = time.perf_counter()
    lacking = "SELECT 2 * count(*) - (SELECT count(*) FROM rollup) FROM rollup_day"
    with contextlib.closing(sqlite3.connect(ledger)) as db:
        while db.execute(lacking).fetchone()[0]:
            if time.perf_counter() - start > 600:
                raise SystemExit("the server did not make its rollups")
            time.sleep(0.2)
    return Cost(time.perf_counter() - start, exact_cpu_seconds(pid), 0)


def check(overview: Any, scan: Command) -> None:
    lines = subprocess.check_output(scan, text=True).splitlines()
    theirs = sum(float(line.split("|")[1]) for line in lines) / 1000
    ours = sum(overview["requested"]["cpu_cores"]) * overview["step"]
    if overview["count"] < 360 or abs(ours / theirs - 1) > 0.005:  # the last day is partial
        raise SystemExit(f"the overview has {ours} core-seconds, and the scan {theirs}")


def run(bench: Bench) -> None:
    print(f"\nThe overview: a year of {PODS} pods")
    ledger = bench.directory / "year.db"
    scan: Command = ["sqlite3", "-readonly", ledger, SCAN]
    fill(bench.reeve, ledger)
    with serving(bench.reeve, ledger) as (url, pid):
        show("making the rollups, once", wait_for_rollups(ledger, pid))
        check(ask(url, pid)[1], scan)
        pairs = [(ask(url, pid)[0], measure(scan)) for _ in range(bench.runs)]
    costs = median([ours for ours, _ in pairs]), median([theirs for _, theirs in pairs])
    contest(("GET /api/v1/overview", "sqlite3, sums by namespace"), costs, wall=100)
