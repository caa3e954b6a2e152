"""A ledger of each format, as an SQL dump in data/, with what it must report.

When a format is released, `PYTHONPATH=tests/rigs python3 tests/e2e/frozen.py` writes the two files
for it. They never change afterwards, unless a figure in them is shown to be wrong.
"""

import contextlib
import csv
import io
import random
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import varied
from accounted import account, job
from audited import audit, beats, request, started
from billed import DAY, HOUR, MARCH, rates
from printed import GPU, T0, at, event, load, node, ran, thing
from runner import ROOT, Reeve, eventually
from sampled import STEP, import_nerc, metrics, series
from served import Server
from test_merge import gpu_slice
from test_trace import eventful_life
from varied import APRIL_1

DATA = ROOT / "tests/e2e/data"
RATES = """currency: USD
rates:
  - {from: 2026-01, cpu_core_hour: 0.03, memory_gib_hour: 0.004, gpu_hour: 2, storage_gib_hour: 1}
  - {from: 2026-04-10, cpu_core_hour: 0.05, memory_gib_hour: 0, gpu_hour: 3, storage_gib_hour: 1}
projects: {label: team}
"""
COMMANDS = [
    "pods",
    "jobs",
    "usage --by project,source",
    "usage --by namespace,node,gpu_model,month",
    "usage --idle --by node --month 2026-03",
    "bill --month 2026-03",
    "bill --month 2026-04 --rates rates.yaml",
    "bill --history",
    "trace p",
    "trace nightly",
    "trace audited",
    "trace 2",
    "ledger gaps --from 2026-02-01 --to 2026-05-01",
    "ledger info",
    "ledger verify",
]
LEFT_OUT = {"reeve ledger info": {"path", "format", "bytes"}, "reeve trace": {"detail"}}

# What only a recorder or a poller writes, which would carry the time of the day.
LIVE_ROWS = f"""
INSERT INTO stretch VALUES (1, 1, '', {T0 + HOUR}, {T0 + 20 * DAY}, '', 0),
    (2, 1, '', {T0 + 21 * DAY}, {T0 + 50 * DAY}, 'the recorder was not running', 0);
INSERT INTO position VALUES (1, 'Pod', '', '5000', 2);
INSERT INTO volume_watch VALUES (1, '', {T0 + 50 * DAY});
INSERT INTO job_share SELECT id, 's0', 1, 2, 1, 1 << 30, 'h100:2', '0-1' FROM job WHERE raw_id = 2;
INSERT INTO job_cover VALUES (1, 'rig', 1, {T0}, {T0 + 45 * DAY});
INSERT INTO subscriber VALUES (1, 1, 'file:pods.csv', '', {T0 + 80 * DAY});
INSERT INTO health VALUES (1, 'n2', 'xid', {T0 + 9 * DAY}, 'CRITICAL', 'Xid 79');
"""


def machines():
    offer = {"cpu": "16", "memory": "64Gi", GPU: "4"}
    made = [node(name, "A100") for name in ("n1", "n2")]
    for one in made:
        one["object"]["status"] = {"capacity": offer, "allocatable": offer}
    queues = {"queues.yaml": "partitions: [{name: default, queues: [{name: root}]}]"}
    config = thing("ConfigMap", "yunikorn-configs", namespace="yunikorn", data=queues)
    return [*made, gpu_slice(), event("ADDED", config)]


def add_rollups(reeve):
    """`serve` makes them only if there is enough to read, so it is given blocks with no pods."""
    reeve.execute(
        "WITH n(i) AS (SELECT 1000 UNION SELECT i + 1 FROM n WHERE i < 1200)"
        f"INSERT INTO rollup_block SELECT 1, 0, {T0 // DAY}, i FROM n"
    )
    server = Server(reeve)
    left = "SELECT 1 FROM rollup_day LEFT JOIN rollup USING (cluster, kind, day) WHERE sums IS NULL"
    eventually(lambda: not reeve.sql(left), "rollups")
    server.stop()
    reeve.execute("DELETE FROM rollup_block WHERE block >= 1000")


def make(reeve):
    plain = varied.plain_pods(random.Random(1), 6)
    kinds = machines(), varied.namespaces(), varied.families(), varied.straddlers(), plain
    kinds += eventful_life(), varied.slurm_pods(), ran("pruned", -20 * DAY, -19 * DAY)
    load(reeve, *kinds, args=["--cluster", "east"])
    logged, pod = started("audited", 20)
    logged.append(request(40, "delete", answer=pod.delete(40, 0).object, name="audited"))
    logged.append(request(30, "create", "pods/eviction", body={"kind": "Eviction"}, name="audited"))
    audit(reeve, logged, beats(0, 60))
    (reeve.directory / "jobs.yaml").write_text("jobs: {gpu_models: {h100: H100}}")
    jobs = job(1, 2 * DAY, 3 * DAY, gpus=1), job(2, APRIL_1 - DAY, APRIL_1 + DAY, gpus=2)
    account(reeve, *jobs, job(3, 40 * DAY, 40 * DAY + HOUR), args=["--config", "jobs.yaml"])
    sampled = series(range(0, HOUR, STEP), "1", "sampled")
    import_nerc(reeve, metrics([sampled]), args=["--cluster", "east"])
    reeve.execute(LIVE_ROWS)
    reeve.run("ledger", "prune", "--before", at(-10 * DAY), "--yes")
    close = "bill", *rates(reeve, RATES), *MARCH, "--close", "--force"
    reeve.run(*close)
    reeve.run("bill", *MARCH, "--reopen", "--note", "a mistake")
    reeve.run(*close)
    load(reeve, ran("late", DAY, DAY + 2 * HOUR))
    add_rollups(reeve)


def restore(reeve, format):
    rates(reeve, RATES)
    with contextlib.closing(sqlite3.connect(reeve.ledger)) as ledger:
        script = (DATA / f"format-{format}.sql").read_text()
        ledger.executescript(f"PRAGMA synchronous = OFF; {script}; PRAGMA journal_mode = WAL")


def answer(reeve, question):
    """The rows, as lists of texts after their header, of a command or of an SQL view."""
    if question.startswith("reeve "):
        return list(csv.reader(io.StringIO(reeve.run(*question.split()[1:], "-ocsv").stdout)))
    rows = reeve.sql(f"SELECT * FROM {question.removeprefix('view ')}")
    texts = [["" if cell is None else str(cell) for cell in row.values()] for row in rows]
    return [list(rows[0]), *sorted(texts)]


def expected(format):
    """The answers, by their questions."""
    sections = (DATA / f"format-{format}.txt").read_text().split("\n$ ")[1:]
    parts = (section.split("\n", 1) for section in sections)
    return {question: list(csv.reader(io.StringIO(text))) for question, text in parts}


def only(columns, table):
    places = [table[0].index(column) for column in columns]
    return [[row[place] for place in places] for row in table]


def freeze(reeve, folder):
    make(reeve)
    format = reeve.rows("ledger", "info")[0]["format"]
    marks = "application_id", "user_version"
    with (folder / f"format-{format}.sql").open("x") as out:
        print(f"-- A ledger as format {format} wrote it; see frozen.py. Never edit it.", file=out)
        for mark in marks:
            print(f"PRAGMA {mark} = {reeve.sql(f'PRAGMA {mark}')[0][mark]};", file=out, flush=True)
        subprocess.run(["sqlite3", reeve.ledger, ".dump"], stdout=out, check=True)
    with (folder / f"format-{format}.txt").open("x") as out:
        out.write(f"What format-{format}.sql reports, as CSV. Columns may be added.\n")
        for question in [f"reeve {c}" for c in COMMANDS] + [f"view {v}" for v in varied.VIEWS]:
            table = answer(reeve, question)
            out.write(f"\n$ {question}\n")
            free = {name for key in LEFT_OUT if question.startswith(key) for name in LEFT_OUT[key]}
            kept = [name for name in table[0] if name not in free]
            csv.writer(out, lineterminator="\n").writerows(only(kept, table))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        freeze(Reeve(Path(scratch)), DATA)
