"""The ledger file: who may open it, clusters in it, and `ledger info|verify|backup`."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import billed
from accounted import account, job
from audited import audit, beats, started
from printed import T0, Pod, at, dump, lines, load, node, ran
from runner import BINARY, ROOT
from sampled import import_nerc, one_pod

COMMANDS = [["pods"], ["usage"], ["ledger", "verify"], ["import", "watch", "-"]]


@pytest.fixture
def store():
    """These are about a file; test_postgresql.py takes those that are not."""
    return "sqlite"


def execute(path, script):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def files(reeve):
    return {path.name: path.read_bytes() for path in reeve.directory.glob("ledger.db*")}


def assert_refused_untouched(reeve, message):
    before = files(reeve)
    for command in COMMANDS:
        assert message in reeve.run(*command, status=2).stderr
    assert files(reeve) == before


def test_a_reader_never_creates_a_ledger(reeve):
    assert "there is no ledger here" in reeve.run("usage", status=2).stderr
    assert files(reeve) == {}


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_another_programs_database_is_refused(reeve, journal):
    execute(reeve.ledger, f"PRAGMA journal_mode = {journal}; CREATE TABLE pod (x)")
    assert_refused_untouched(reeve, "is not a Reeve ledger")


def test_a_text_file_is_refused(reeve):
    reeve.ledger.write_text("x")
    assert_refused_untouched(reeve, "is not a Reeve ledger")


def test_a_newer_format_is_refused(reeve):
    load(reeve, ran("p", 0, 1))
    execute(reeve.ledger, "PRAGMA user_version = 999")
    assert_refused_untouched(reeve, "format 999, written by a newer Reeve")


@pytest.mark.stress
@pytest.mark.parametrize("format, journal", [(1, "delete"), (2, "wal")])
def test_an_old_ledger_is_read_by_one_who_may_not_write_it(reeve, format, journal):
    script = (ROOT / f"tests/e2e/data/format-{format}.sql").read_text()
    nobody = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    execute(reeve.ledger, f"{script}; PRAGMA journal_mode = {journal}")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        program, old = shutil.copy(BINARY, folder), Path(shutil.copy(reeve.ledger, folder))
        old.chmod(0o444)
        before = old.read_bytes()
        for command in ["usage", "--by", "pod"], ["ledger", "verify"]:
            done = subprocess.run(
                [program, *command, "--ledger", old],
                cwd=folder,
                env=reeve.environment(),
                capture_output=True,
                text=True,
                **nobody,
            )
            assert (done.returncode, done.stdout) == (0, reeve.run(*command).stdout), done.stderr
        assert old.read_bytes() == before


def test_the_default_place_and_odd_paths(reeve):
    reeve.run("import", "watch", "-", env={"REEVE_LEDGER": None})
    assert (reeve.home / "state/reeve/ledger.db").is_file()
    for name in [":memory:", "file:a?mode=ro#b %41.db"]:
        reeve.run("import", "watch", "-", "--ledger", name, stdin=lines(ran("p", 0, 1)))
        assert (reeve.directory / name).is_file() and len(reeve.rows("pods", "--ledger", name)) == 1


def test_a_password_in_a_url_is_not_repeated(reeve):
    for args in [
        ["--ledger", "mysql://u:hunter2@db/x"],
        ["--ledger", "host=db password = hunter2"],
        ["postgresql://u:hunter2@db/x"],
    ]:
        assert "hunter2" not in reeve.run("pods", *args, status=2).stderr


def test_importers_may_create_one_ledger_together(reeve):
    streams = [ran(f"p{number}", 0, 3600) + ran("common", 0, 3600) for number in range(6)]
    with ThreadPoolExecutor(len(streams)) as pool:
        list(pool.map(lambda stream: load(reeve, stream), streams))
    assert [(row["pods"], row["cpu_core_hours"]) for row in reeve.rows("usage")] == [(7, 7)]


def test_an_import_joins_the_only_cluster_or_must_name_one(reeve):
    load(reeve, ran("p", 0, 1), args=["--cluster", "east"])
    load(reeve, ran("q", 0, 1))
    load(reeve, ran("p", 0, 1), args=["--cluster", "west"])
    assert "its clusters are: east, west" in reeve.run("import", "watch", "-", status=2).stderr
    by_cluster = reeve.rows("usage", "--by", "cluster")
    assert [(row["cluster"], row["pods"]) for row in by_cluster] == [("east", 2), ("west", 1)]
    assert len(reeve.rows("pods", "--cluster", "west")) == 1
    assert 'no cluster "north"' in reeve.run("pods", "--cluster", "north", status=2).stderr


def test_info(reeve):
    load(reeve, [node()], ran("p", 5, 60), Pod("q", 10).events)
    [info] = reeve.rows("ledger", "info")
    expected = {"format": 3, "pods": 2, "open_pods": 1, "spans": 1, "nodes": 1, "first_pod": at(5)}
    assert expected.items() <= info.items() and info["watched_from"] is None
    assert reeve.rows("ledger", "gaps") == []


def test_a_backup_is_a_ledger_and_replaces_nothing(reeve):
    load(reeve, [node()], ran("p", 0, 60))
    expected = dump(reeve)
    reeve.run("ledger", "backup", "copy.db")
    assert "exists already" in reeve.run("ledger", "backup", "ledger.db", status=2).stderr
    assert [path.name for path in reeve.directory.glob("copy*")] == ["copy.db"]
    reeve.ledger = reeve.directory / "copy.db"
    reeve.run("ledger", "verify")
    assert dump(reeve) == expected


def test_a_restored_backup_can_close_a_month(reeve):
    load(reeve, ran("p", 0, 3600))
    reeve.run("ledger", "backup", "copy.db")
    close = *billed.rates(reeve, billed.PRICES), *billed.MARCH, "--close", "--force"
    assert "closed 2026-03" in reeve.run("bill", *close, "--ledger", "copy.db", timeout=50).stderr


def test_a_backup_does_not_land_beside_the_log_of_another_ledger(reeve):
    load(reeve, ran("p", 0, 60))
    (reeve.directory / "copy.db-wal").write_text("left over")
    assert "move it away" in reeve.run("ledger", "backup", "copy.db", status=2).stderr
    assert not (reeve.directory / "copy.db").exists()


def test_ledgers_that_join_jobs_to_pods_otherwise_stay_apart(reeve):
    (reeve.directory / "jobs.yaml").write_text("jobs: {namespaces: slurm}")
    account(reeve, job(1, 0, 60), args=["--cluster", "east"])
    keyed = "--ledger", "west.db"
    account(reeve, job(1, 0, 60), args=["--cluster", "west", "--config", "jobs.yaml", *keyed])
    for args in ["west.db"], ["ledger.db", *keyed]:
        assert 'a section "jobs"' in reeve.run("ledger", "copy", *args, status=2).stderr


def test_what_is_no_file_is_refused(reeve):
    os.mkfifo(reeve.ledger)
    for command in COMMANDS:
        assert "is not a regular file" in reeve.run(*command, status=2).stderr


def test_samples_that_give_way_to_an_audit_log_leave_the_overview(reeve):
    """Their span then starts on a day on which nothing did."""
    import_nerc(reeve, one_pod(range(billed.DAY - 900, 2 * billed.DAY, 900), days=2))
    start = billed.DAY - 900
    audit(reeve, started("p", start)[0], beats(start, start + 20))
    changes = "SELECT changes FROM rollup_day WHERE kind = 0 AND day = ?"
    day = T0 // billed.DAY + 1
    audit(reeve, beats(start + 30, billed.DAY + 100))
    assert reeve.sql(changes, day) and reeve.rows("ledger", "verify") == []
