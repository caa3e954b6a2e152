"""A ledger in PostgreSQL, and `ledger copy`. REEVE_STORE=postgresql runs any other file on it."""

import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import frozen
import test_trace
import varied
import workload
from accounted import account, job
from billed import APRIL, HOUR, MARCH, PRICES, rates
from certificates import self_signed
from postgres_front import Front
from printed import Pod, dump, event, lines, load, node, ran, thing
from runner import BINARY, Reeve
from sampled import import_nerc, one_pod
from test_merge import history

# The tests of other files that run on both stores.
from test_bill_close import closed  # noqa: F401
from test_bill_close import test_late_records_are_billed_once_at_the_frozen_rates  # noqa: F401
from test_gaps import test_resuming_from_the_stored_version_leaves_no_gap  # noqa: F401
from test_ledger import test_an_import_joins_the_only_cluster_or_must_name_one  # noqa: F401
from test_ledger import test_importers_may_create_one_ledger_together  # noqa: F401
from test_merge import test_a_pod_keeps_its_first_and_last_events  # noqa: F401

REPORTS = [
    "pods",
    "jobs",
    "usage --by cluster",
    "usage --by namespace,node,gpu_model,source",
    "usage --by project,day --rates rates.yaml --tz Asia/Kolkata --from 2026-03-09T01:02:03Z"
    " --to 2026-04-20",
    "usage --by label:tier,month -n ab,a",
    "usage --idle --by node",
    "usage --timing",
    "bill --rates rates.yaml",
    "bill --rates rates.yaml --live --tz America/New_York --month 2026-04",
    "bill --rates rates.yaml --explain art",
    "trace p",
    "trace nightly",
    "trace audited",
    "trace 2",
    "ledger gaps --month 2026-04",
]


@pytest.fixture
def store():
    return "postgresql"


@pytest.fixture(scope="module")
def filled(tmp_path_factory, postgres, sized):
    """The same history in each store, with March closed; not to be changed."""
    both = [Reeve(tmp_path_factory.mktemp("filled"), server) for server in (None, postgres)]
    for one in both:
        one.run("bill", *varied.fill(one, sized(100, 2000)), *MARCH, "--close", "--force")
    return both


def url(reeve):
    return reeve.place(reeve.ledger)


@pytest.mark.parametrize("view", varied.VIEWS)
def test_a_view_is_the_same(filled, view):
    ours, theirs = (sorted(one.sql(f"SELECT * FROM {view}"), key=repr) for one in filled)
    assert ours == theirs


def test_the_views_that_only_live_sources_fill_are_the_same(reeve, tmp_path_factory):
    file = Reeve(tmp_path_factory.mktemp("frozen"))
    frozen.restore(file, 3)
    file.run("ledger", "copy", url(reeve))
    views = varied.views(file)
    assert all(views.values()) and varied.views(reeve) == views


@pytest.mark.stress
@pytest.mark.parametrize("command", REPORTS)
def test_a_report_is_the_same(filled, command):
    ours, theirs = (varied.reports(one, [command])[command] for one in filled)
    assert ours == theirs and ours[0].count("\n") > 1


def test_every_table_and_view_has_the_same_columns(filled):
    ours = filled[0].sql(
        "SELECT t.name AS tab, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
        " WHERE t.type IN ('table', 'view') AND t.name NOT LIKE 'sqlite%' ORDER BY 1, c.cid"
    )
    theirs = filled[1].sql(
        "SELECT table_name AS tab, column_name AS name FROM information_schema.columns"
        " WHERE table_schema = current_schema() AND table_name !~ '^(span_|reeve_ledger)'"
        " ORDER BY 1, ordinal_position"
    )
    assert ours == theirs


def test_spans_lie_in_the_partition_of_their_end(filled):
    rows = filled[1].sql(
        "SELECT DISTINCT tableoid::regclass::text AS part,"
        " to_char(to_timestamp(until) AT TIME ZONE 'UTC', 'YYYY_MM') AS month FROM span"
    )
    assert len(rows) >= 3 and all(row["part"] == f"span_{row['month'] or 'open'}" for row in rows)


def test_a_copy_there_and_back_changes_nothing(filled, reeve):
    source = filled[0]
    assert "1 closed month" in source.run("ledger", "copy", url(reeve)).stderr
    assert "already" in source.run("ledger", "copy", url(reeve), status=2).stderr
    reeve.run("ledger", "verify")
    reeve.run("ledger", "backup", "back.db")
    (reeve.directory / "back").mkdir()
    back = Reeve(reeve.directory / "back")
    back.ledger = reeve.directory / "back.db"
    assert varied.views(back) == varied.views(source)

    for one in reeve, back:
        load(one, [node("n9")], ran("later", 0, HOUR))
    bills = [one.run("bill", *rates(one, varied.RATES)).stdout for one in (reeve, back)]
    assert bills[0] == bills[1] and "adjustment:2026-03" in bills[0]


def test_the_files_of_several_clusters_become_one_ledger(reeve, tmp_path_factory):
    parts = [Reeve(tmp_path_factory.mktemp("part")) for _ in range(3)]
    for number, part in enumerate(parts):
        load(part, history(random.Random(number)), args=["--cluster", f"c{number}"])
        account(part, job(1, 0, HOUR))
    parts[2].run("bill", *rates(parts[2], PRICES), *APRIL, "--close", "--force")
    for part in parts[:2]:
        part.run("ledger", "copy", url(reeve))
    assert "were closed" in parts[2].run("ledger", "copy", url(reeve), status=2).stderr
    reeve.run("ledger", "verify")
    first, second = dump(parts[0]), dump(parts[1])
    assert dump(reeve) == {view: sorted(first[view] + second[view], key=repr) for view in first}


@pytest.mark.stress
def test_clusters_and_replicas_write_at_once_and_in_any_order(reeve, tmp_path_factory, sized):
    """The clusters meet at the states of their nodes, which they store in opposite orders."""
    events = history(random.Random(7))
    nodes = [node(f"m{number}", labels={"n": str(number)}) for number in range(sized(20, 100))]
    replicas = sized(2, 3)
    alone = Reeve(tmp_path_factory.mktemp("alone"))
    work = []
    for cluster, step in ("east", 1), ("west", -1):
        load(alone, nodes, events, args=["--cluster", cluster])
        for replica in range(replicas):
            part = random.Random(replica).sample(events, len(events) // 2)
            part += events[replica::replicas]
            work.append((nodes[::step] + part, cluster))
    with ThreadPoolExecutor(len(work)) as pool:
        list(pool.map(lambda one: load(reeve, one[0], args=["--cluster", one[1]]), work))
    assert dump(reeve) == dump(alone)


@pytest.mark.stress
def test_a_batch_takes_few_round_trips_and_sums_do_not_travel(reeve, postgres, sized):
    count = sized(400, 2500)
    pods = lines(ran(f"p{number}", 0, HOUR)[-1] for number in range(count))
    with Front(postgres) as front:
        env = {"REEVE_LEDGER": front.url(url(reeve))}
        for command in ["import watch -"] * 2 + ["ledger verify"]:
            front.round_trips = 0
            reeve.run(*command.split(), stdin=pods, env=env)
            assert 0 < front.round_trips < 100
        front.answered = 0
        assert reeve.rows("usage", env=env)[0]["cpu_core_hours"] == count
        assert front.answered < 20_000
    reeve.execute(  # more than a page of rows
        """CREATE TEMP TABLE twin AS SELECT pod.*, n FROM pod, generate_series(1, 5) n;
        UPDATE twin SET id = -8 * id - n, uid = uid || '/' || n; ALTER TABLE twin DROP n;
        INSERT INTO pod SELECT * FROM twin"""
    )
    assert len(reeve.rows("pods")) == 6 * count


def test_sums_do_not_overflow(reeve):
    huge = {"requests": {"memory": "1Ei"}}
    load(reeve, *(ran(f"p{number}", 0, 1000 * HOUR, **huge) for number in range(9)))
    assert reeve.rows("usage")[0]["memory_gib_hours"] == 9 * 2**30 * 1000


def test_odd_text_comes_back_as_from_a_file(reeve, tmp_path_factory):
    odd = "a\0b \U0010ffff \\u0000 '$1?"
    pod = Pod(labels={"k": odd}).start(0).finish(HOUR)
    owner = {"kind": "Job", "name": odd, "uid": "u", "apiVersion": "batch/v1"}
    pod.metadata["ownerReferences"] = [owner]
    events = pod.emit().events + [node(labels={"k": odd}), event("ADDED", thing("Namespace", "a"))]
    shown = []
    for one in reeve, Reeve(tmp_path_factory.mktemp("file")):
        load(one, events)
        name = os.fsdecode(b"r\xff.yaml")
        one.run("bill", *rates(one, PRICES, name), *MARCH, "--close", "--force")
        load(one, ran("late", 0, HOUR))
        commands = ["usage --by label:k", "trace p", "bill " + " ".join(rates(one, PRICES))]
        shown.append([out for out, _ in varied.reports(one, commands).values()])
        shown[-1].append(one.sql("SELECT labels FROM nodes"))
    assert shown[0] == shown[1]


def test_what_a_tenant_may_write_fails_no_batch(reeve):
    long = random.Random(0).randbytes(5000).hex()
    parent = test_trace.workload("CronJob", "parent", uid=long)
    owner = test_trace.workload("Job", "job", owner=parent, launcher=long)
    told = test_trace.told("FailedScheduling", 1, "no room")
    told["object"]["involvedObject"]["uid"] = long
    objects = [owner, test_trace.pod("p", owner=owner, launcher=long)]
    load(reeve, [event("ADDED", one) for one in objects], [told])
    assert [row["launched_by"] for row in reeve.sql("SELECT * FROM owners")] == [long]
    assert len(reeve.rows("pods")) == 1


def test_roles_that_only_read_or_only_write(reeve, postgres):
    load(reeve, ran("p", 0, HOUR))
    [schema] = reeve.sql("SELECT current_schema()")[0].values()
    postgres.admin(
        f"""CREATE ROLE reader LOGIN; CREATE ROLE writer LOGIN; SET search_path = {schema};
        GRANT USAGE ON SCHEMA {schema} TO reader, writer;
        GRANT SELECT ON ALL TABLES IN SCHEMA {schema} TO reader;
        GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {schema} TO writer;
        GRANT USAGE ON ALL SEQUENCES IN SCHEMA {schema} TO writer;
        GRANT EXECUTE ON PROCEDURE need_partition TO writer"""
    )
    reader, writer = (url(reeve).replace("//reeve", f"//{role}") for role in ("reader", "writer"))
    later = lines(ran("q", 0, 1000 * HOUR))
    done = reeve.run("import", "watch", "-", "--ledger", reader, stdin=later, status=1)
    assert "permission denied" in done.stderr
    reeve.run("import", "watch", "-", "--ledger", writer, stdin=later)
    assert reeve.rows("usage", "--ledger", reader)[0]["cpu_core_hours"] == 1001
    assert reeve.rows("ledger", "info", "--ledger", reader)[0]["pods"] == 2
    reeve.run("ledger", "verify", "--ledger", reader)


def test_an_empty_foreign_or_newer_database_is_refused(reeve):
    assert "there is no ledger here" in reeve.run("pods", status=2).stderr
    reeve.execute("CREATE TABLE pod (x int)")
    assert "is not a Reeve ledger" in reeve.run("import", "watch", "-", status=2).stderr
    reeve.execute("DROP TABLE pod")
    load(reeve, ran("p", 0, 1))
    reeve.execute("DELETE FROM pod")
    assert "whose pod is missing" in reeve.run("ledger", "verify", status=1).stdout
    reeve.execute("UPDATE reeve_ledger SET format = 999")
    assert "format 999, written by a newer Reeve" in reeve.run("pods", status=2).stderr


def test_a_password_is_used_and_never_shown(reeve, postgres):
    postgres.admin("ALTER ROLE reeve PASSWORD 's3@cret'")
    place = f"127.0.0.1:{postgres.port}/reeve?{url(reeve).rpartition('&')[2]}"
    right = f"postgresql://reeve:s3%40cret@{place}"
    done = [
        reeve.run("import", "watch", "-", "--ledger", right, stdin=lines(ran("p", 0, 1))),
        reeve.run("bill", *rates(reeve, PRICES), *MARCH, "--close", "--force", "--ledger", right),
        reeve.run("ledger", "info", "--ledger", f"postgres://reeve@{place}&password=s3%40cret"),
        reeve.run("ledger", "copy", right, status=2),
        reeve.run("ledger", "backup", right, status=2),
        reeve.run("reconcile", "--other", right),
        reeve.run("pods", "--ledger", right.replace("%40", "x"), status=1),
    ]
    assert "password authentication failed" in done[-1].stderr
    for wrong in "@", "/", "%":
        done.append(reeve.run("pods", "--ledger", right.replace("%40", wrong), status=2))
        assert "URL cannot be read" in done[-1].stderr
    assert all("cret" not in one.stdout + one.stderr for one in done)


def test_verify_finds_an_altered_span(reeve):
    load(reeve, ran("p", 0, HOUR), ran("q", 0, HOUR))
    import_nerc(reeve, one_pod([9000], days=1), args=["--cluster", "default"])
    reeve.execute("UPDATE span SET cpu_milli = 1 WHERE pod <> (SELECT min(id) FROM pod)")
    faults = reeve.rows("ledger", "verify", status=1)
    assert [row["subject"] for row in faults] == ["pod uid-q", "pod a/p"]


def test_commits_are_synchronous_whatever_the_server_says(reeve):
    load(reeve)
    reeve.execute(
        """CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            NEW.server = current_setting('synchronous_commit'); RETURN NEW; END $$;
        CREATE TRIGGER note BEFORE UPDATE ON cluster FOR EACH ROW EXECUTE FUNCTION note()"""
    )
    load(reeve, args=["--ledger", url(reeve) + "%20-csynchronous_commit%3Doff"])
    assert reeve.sql("SELECT server FROM cluster") == [{"server": "on"}]


@pytest.mark.stress
def test_tls_is_verified(reeve, postgres, sized):
    postgres.admin("ALTER ROLE reeve PASSWORD 'secret'")
    trusted = postgres.serve_tls()
    stranger = self_signed(reeve.directory / "stranger.pem")
    place = f"postgresql://reeve:secret@127.0.0.1:{postgres.port}/reeve?sslmode=verify-full"
    place += f"&{url(reeve).rpartition('&')[2]}&sslrootcert="
    count = sized(50, 20_000)
    pods = lines(ran(f"p{number}", 0, HOUR)[-1] for number in range(count))
    reeve.run("import", "watch", "-", "--ledger", f"{place}{trusted}", stdin=pods)
    assert len(reeve.rows("pods", "--ledger", f"{place}{trusted}")) == count
    refused = reeve.run("pods", "--ledger", f"{place}{stranger}", status=1)
    assert "certificate verify failed" in refused.stderr


@pytest.mark.stress
@pytest.mark.long
def test_what_pg_dump_saves_is_a_ledger(filled, postgres, reeve):
    [schema] = filled[1].sql("SELECT current_schema()")[0].values()
    command = [postgres.bin / "pg_dump", "-n", schema, postgres.url()]
    postgres.admin("CREATE DATABASE restored OWNER reeve", "postgres")
    reeve.ledger = url(filled[1]).replace("/reeve?", "/restored?")
    postgres.sql(reeve.ledger, subprocess.check_output(command, text=True))
    assert varied.views(reeve) == varied.views(filled[1])
    load(reeve, ran("in-a-new-month", 0, 5000 * HOUR))
    reeve.run("ledger", "verify")


@pytest.mark.stress
@pytest.mark.long
def test_restarts_at_any_moment_lose_nothing(reeve, postgres, cluster, namespace, seeded):
    """An import that meets one fails, and is run again."""
    recorder = reeve.record("--kubeconfig", cluster.kubeconfig, "-n", namespace)
    imported = lines(ran(f"p{number}", 0, HOUR)[-1] for number in range(5000))
    importing = "import", "watch", "-", "--cluster", "files"
    pods = []
    with ThreadPoolExecutor(1) as pool:
        for _ in range(10):
            running = pool.submit(reeve.run, *importing, stdin=imported, status=None)
            for _ in range(seeded.randint(1, 30)):
                pods.append(workload.Pod(cluster.api, namespace, f"p{len(pods)}").live())
            seeded.choice([postgres.crash, postgres.stop])()
            pods.append(workload.Pod(cluster.api, namespace, f"p{len(pods)}").live())
            postgres.start()
            done = running.result()
            assert done.returncode == 0 or "postgresql://" in done.stderr.splitlines()[-1]
    reeve.run(*importing, stdin=imported)
    workload.recorded(reeve, pods[-1])
    recorder.stop()
    rows = workload.pods_by_uid(reeve, "-n", namespace)
    for pod in pods:
        workload.assert_exact(rows[pod.uid], pod)
    assert reeve.rows("usage", "--cluster", "files")[0]["cpu_core_hours"] == 5000
    assert reeve.rows("ledger", "gaps") == reeve.rows("ledger", "verify") == []


@pytest.mark.stress
def test_a_recorder_outlasts_a_crash_of_the_database(reeve, postgres, cluster, namespace):
    recorder = reeve.record("--kubeconfig", cluster.kubeconfig, "-n", namespace)
    pods = [workload.Pod(cluster.api, namespace, "across").start()]
    postgres.crash()
    try:
        pods[0].finish().delete()
        recorder.wait_for("records wait in memory")
        pods += [workload.Pod(cluster.api, namespace, f"brief-{n}").live() for n in range(4)]
        assert "cannot connect" in reeve.run("import", "watch", "-", status=1).stderr
    finally:
        postgres.start()
    for pod in pods:
        workload.assert_exact(workload.recorded(reeve, pod), pod)
    recorder.stop()
    assert recorder.log.count("records wait in memory") == recorder.log.count("written again") == 1
    assert reeve.rows("ledger", "gaps") == []


@pytest.mark.stress
@pytest.mark.parametrize("hang", [False, pytest.param(True, marks=pytest.mark.long)])
def test_a_batch_whose_answer_is_lost_counts_once(reeve, postgres, cluster, namespace, hang):
    kept = workload.Pod(cluster.api, namespace, "kept").start().finish()
    with Front(postgres, b"INSERT INTO stretch", hang) as front:
        env = {"REEVE_LEDGER": front.url(url(reeve))}
        flags = "--kubeconfig", cluster.kubeconfig, "-n", namespace
        recorder = reeve.record(*flags, env=env, wait=False)
        recorder.wait_for(r"\bwatching\b", timeout=180)
        recorder.stop()
    assert front.lost and ("no answer in" if hang else "the connection was lost") in recorder.log
    rows = workload.pods_by_uid(reeve)
    workload.assert_exact(rows[kept.uid], kept)
    assert len(reeve.sql("SELECT * FROM coverage")) == 1


@pytest.mark.parametrize("name", ["jobs", "launches", "migration", "volumes"])
def test_the_unit_tests_pass_on_it(reeve, postgres, name):
    program = BINARY.parent / f"tests/ledger_test_{name}"
    if not program.exists():
        pytest.skip(f"{program} is not built; meson test builds it")
    env = reeve.environment({"REEVE_TEST_POSTGRES": postgres.url()})
    done = subprocess.run([program], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
