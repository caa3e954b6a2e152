"""A ledger in a file whose disk is full, or that is read-only, locked, replaced or damaged."""

import contextlib
import os
import shutil
import sqlite3
import subprocess

import pytest

import frozen
import workload
from billed import HOUR, MARCH, PRICES, rates
from mounted import Disk, read_only
from printed import lines, load, ran
from runner import BINARY, Reeve, assert_no_fault, locked
from workload import assert_exact, recorded

pytestmark = pytest.mark.stress

FULL = "the disk is full"
PAGE = 4096
IMPORT = "import", "watch", "-"
USAGE = "usage", "-ocsv"


@pytest.fixture
def store():
    return "sqlite"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A ledger with rows in every table; not to be changed."""
    reeve = Reeve(tmp_path_factory.mktemp("whole"))
    frozen.restore(reeve, 3)
    reeve.run("ledger", "verify")
    return reeve


def hours(count):
    return lines(ran(f"p{number}", 0, HOUR)[-1] for number in range(count))


def query(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def squeeze(disk, seeded, tries, *command, stdin=""):
    """Runs a command on a full disk, then with more and more room, until it succeeds. Yields after
    each failure. It takes about `tries` to get to 1 MiB."""
    room = 0
    while True:
        disk.fill(but=room)
        done = disk.run(*command, stdin=stdin, status=None if room else 1)
        if not done.returncode:
            return
        assert done.returncode == 1 and "disk is full" in done.stderr, done.stderr
        yield
        room += PAGE * seeded.randint(1, 512 // tries)


def test_an_import_on_a_full_disk_can_be_run_again(reeve, seeded, sized):
    count = sized(300, 3000)
    with Disk(reeve) as disk:
        disk.run(*IMPORT)
        for _ in squeeze(disk, seeded, sized(2, 10), *IMPORT, stdin=hours(count)):
            disk.run("ledger", "verify")
        assert f"a,{count},{count}.000000" in disk.run(*USAGE).stdout


def test_a_month_is_closed_whole_or_not_at_all(reeve, seeded, sized):
    reeve.run(*IMPORT, stdin=hours(3))
    bill = "bill", *rates(reeve, PRICES), *MARCH, "-ocsv"
    invoice = reeve.run(*bill).stdout
    with Disk(reeve) as disk:
        for _ in squeeze(disk, seeded, sized(20, 256), *bill, "--close", "--force"):
            assert "closed" not in disk.run("bill", "--history", "-ocsv").stdout
        assert disk.run("bill", *MARCH, "-ocsv").stdout == invoice


@pytest.mark.parametrize("format", [1, 2])
def test_a_migration_on_a_full_disk_changes_nothing(reeve, seeded, sized, format):
    frozen.restore(reeve, format)
    usage = reeve.run(*USAGE, "--ledger", shutil.copy(reeve.ledger, reeve.home)).stdout
    with Disk(reeve) as disk:
        disk.fill()
        assert disk.run(*USAGE).stdout == usage
        list(squeeze(disk, seeded, sized(4, 100), *IMPORT, stdin=lines(ran("p", 0, 0))))
        disk.free()
        disk.run("ledger", "verify")
        assert [row.split(",")[2:] for row in disk.run(*USAGE).stdout.splitlines()] == [
            row.split(",")[2:] for row in usage.splitlines()
        ]


def test_a_ledger_on_a_full_disk_can_be_read_and_moved_away(reeve):
    reeve.run(*IMPORT, stdin=hours(3))
    usage = reeve.run(*USAGE).stdout
    with Disk(reeve) as disk:
        disk.fill()
        assert disk.run(*USAGE).stdout == usage
        disk.run("ledger", "backup", "away.db")
        disk.fill(but=20 * PAGE)
        backup = reeve.ledger.with_name("backup.db")
        assert "disk is full" in disk.run("ledger", "backup", backup, status=1).stderr
        assert not list(disk.folder.glob("backup*"))
    assert reeve.run(*USAGE, "--ledger", "away.db").stdout == usage


def test_a_recorder_outlasts_a_full_disk(reeve, cluster, namespace, sized):
    pods, rounds = [], sized(1, 5)
    with Disk(reeve) as disk:
        recorder = disk.record("--kubeconfig", cluster.kubeconfig, "-n", namespace)
        for number in range(1, rounds + 1):
            disk.fill()
            while recorder.log.count(FULL) < number:
                assert len(pods) < 5000, recorder.log
                pods.append(workload.Pod(cluster.api, namespace, f"p{len(pods)}").live())
            pods.append(workload.Pod(cluster.api, namespace, f"p{len(pods)}").live())
            disk.free()
            recorder.wait_for("can be written again", number)
        recorder.stop()
        disk.run("ledger", "backup", "away.db")
    reeve.ledger = reeve.directory / "away.db"
    rows = workload.pods_by_uid(reeve)
    for pod in pods:
        assert_exact(rows[pod.uid], pod)
    assert reeve.rows("ledger", "gaps") == reeve.rows("ledger", "verify") == []


@pytest.mark.long
def test_a_recorder_outlasts_a_lock(reeve, cluster, namespace):
    recorder = reeve.record("--kubeconfig", cluster.kubeconfig, "-n", namespace)
    with locked(reeve):
        pods = [workload.Pod(cluster.api, namespace, "first").live()]
        recorder.wait_for("keeps it locked; records wait in memory", timeout=40)
        pods.append(workload.Pod(cluster.api, namespace, "second").live())
        assert reeve.rows("pods") == []
        assert "another program keeps it locked" in reeve.run(*IMPORT, status=1).stderr
    for pod in pods:
        assert_exact(recorded(reeve, pod), pod)
    recorder.stop()
    assert reeve.rows("ledger", "gaps") == []


@pytest.mark.parametrize("fault", ["replaced", "format"])
def test_a_recorder_stops_writing_to_what_is_no_longer_its_ledger(reeve, cluster, namespace, fault):
    recorder = reeve.record("--kubeconfig", cluster.kubeconfig, "-n", namespace)
    if fault == "replaced":
        reeve.run("ledger", "backup", "copy.db")
        os.replace(reeve.directory / "copy.db", reeve.ledger)
    else:
        reeve.execute("PRAGMA user_version = 999")
    workload.Pod(cluster.api, namespace, "p")
    assert recorder.wait() == 1 and fault in recorder.log.splitlines()[-1]


def test_a_read_only_ledger_is_read_and_writers_say_why_they_fail(reeve):
    reeve.run(*IMPORT, stdin=hours(3))
    close = "bill", *rates(reeve, PRICES), *MARCH, "--close", "--force"
    with read_only(reeve, reeve.directory) as place:
        assert place.run(*USAGE).stdout == reeve.run(*USAGE).stdout
        for command in IMPORT, close, ("ledger", "prune", "--before", "2026-04"):
            assert "ledger.db: is read-only" in place.run(*command, status=1).stderr


def test_a_reader_with_no_right_to_write_sees_the_log_behind_a_link(reeve):
    load(reeve)
    (reeve.directory / "link.db").symlink_to("ledger.db")
    with contextlib.closing(sqlite3.connect(reeve.ledger)) as keeps_the_log:
        keeps_the_log.execute("SELECT * FROM pods").fetchall()
        reeve.run(*IMPORT, stdin=hours(3))
        with read_only(reeve, reeve.directory) as place:
            link = reeve.directory / "link.db"
            assert "a,3,3.000000" in place.run(*USAGE, "--ledger", link).stdout


def test_a_reader_with_no_locks_notices_a_writer(reeve):
    reeve.run(*IMPORT, stdin=hours(1500))
    with read_only(reeve, reeve.directory) as place:
        reader = place.start("pods", "-ojson")
        reader.stdout.read(1)  # the rest is more than a pipe holds
        load(reeve, ran("later", 0, HOUR))
        error = reader.communicate()[1]
    assert reader.returncode == 1 and "wrote to it while it was being read; try again" in error


@pytest.mark.parametrize(
    "damage, found",
    [
        ("UPDATE span SET cpu_milli = 1", "spans differ"),
        ("UPDATE span SET until = until - 1", "spans differ"),
        ("DELETE FROM span", "spans differ"),
        ("UPDATE pod SET ended = ended + 1", "spans differ"),
        ("UPDATE pod SET facts = '[]'", "the facts of pod"),
        ("UPDATE pod SET labels = '{'", "not JSON"),
        ("DELETE FROM pod", "whose pod is missing"),
        ("UPDATE state SET json = replace(json, 'art', 'arc')", "not as recorded"),
        ("UPDATE volume_size SET bytes = -bytes", "a size or a time that cannot be"),
        ("UPDATE closing_line SET cost = '0.01' WHERE seq = 1", "not as it was closed"),
        ("DELETE FROM closing_line WHERE seq = 1", "not as it was closed"),
        ("UPDATE closing_file SET text = replace(text, '0.03', '0.02')", "not as it was closed"),
        ("DELETE FROM rollup_block", "lacks rows"),
        ("UPDATE rollup SET sums = '' WHERE step = 3600", "sums that differ"),
        ("DROP INDEX pod_by_end", "index pod_by_end"),
    ],
)
def test_verify_finds_altered_rows(reeve, whole, damage, found):
    shutil.copy(whole.ledger, reeve.ledger)
    reeve.execute(damage)
    done = reeve.run("ledger", "verify", status=1)
    assert found in done.stdout + done.stderr
    if "closing" in damage:
        assert found in reeve.run("bill", *MARCH, status=1).stderr


def test_a_copy_has_sound_rollups(reeve, whole):
    shutil.copy(whole.ledger, reeve.ledger)
    reeve.execute("DELETE FROM rollup_block; UPDATE rollup SET sums = ''")
    reeve.run("ledger", "copy", "mended.db")
    reeve.run("ledger", "verify", "--ledger", "mended.db")


def outcomes(reeve, commands):
    """What each prints, or None if it fails with a message. Damaged text need not be UTF-8."""
    found = {}
    for command in commands:
        done = subprocess.run(
            [BINARY, *command.split(), "-ocsv"],
            capture_output=True,
            errors="surrogateescape",
            cwd=reeve.directory,
            env=reeve.environment(),
            timeout=60,
        )
        assert_no_fault(done.returncode, done.stderr)
        assert done.returncode in (0, 1, 2) and (done.stderr or not done.returncode), done
        found[command] = None if done.returncode else done.stdout
    return found


def test_a_truncated_ledger_is_never_read(reeve, whole, seeded, sized):
    data = whole.ledger.read_bytes()
    lengths = [len(data) - 1, len(data) - PAGE, len(data) // 2]
    for length in lengths + [seeded.randrange(100, len(data)) for _ in range(sized(1, 100))]:
        reeve.ledger.write_bytes(data[:length])
        for command in USAGE, ("ledger", "verify"), IMPORT:
            assert "the ledger is damaged" in reeve.run(*command, status=1).stderr, length
        assert reeve.ledger.read_bytes() == data[:length]


# Whatever changes in these, verify finds it. The others have texts and figures that only a checksum
# of the whole disk could vouch for.
GUARDED = {"sqlite_schema", "span", "rollup", "closing_file"}


def test_a_flipped_byte_gives_a_message_or_an_answer(reeve, whole, seeded, sized):
    commands = sized(["usage", "bill --month 2026-03"], frozen.COMMANDS[:-2])
    rates(reeve, frozen.RATES)
    right, data = outcomes(whole, commands), whole.ledger.read_bytes()
    tables = dict(query(whole.ledger, "SELECT pageno - 1, name FROM dbstat"))
    used = [place for place, byte in enumerate(data) if byte]
    for place in seeded.sample(used, sized(6, 200)):
        for old in reeve.directory.glob("ledger.db*"):
            old.unlink()
        flipped = data[place] ^ 1 << seeded.randrange(8)
        reeve.ledger.write_bytes(data[:place] + bytes([flipped]) + data[place + 1 :])
        table = tables.get(place // PAGE)
        print(f"byte {place} of {table} becomes {flipped}")
        found = outcomes(reeve, [*commands, "ledger verify"])
        if found.pop("ledger verify") is not None and table in GUARDED:
            assert found == right
        if table == "closing_line":
            assert found["bill --month 2026-03"] in (None, right["bill --month 2026-03"])
