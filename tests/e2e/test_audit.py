"""`import audit` on a recorded log, and on logs that are made up to be odd or broken."""

import csv
import gzip
import json
import random

import pytest

from audited import audit, beats, in_order, request, stamp, started, text
from printed import Pod, at, dump, lines, load, thing
from sampled import import_nerc, one_pod, stretches
from truth import facts
from workload import pods_by_uid, seconds


def lives(reeve):
    """{name: (ended, last seen)} in seconds after T0."""
    zero = seconds(at(0))
    return {
        row["name"]: (row["ended"] and row["ended"] - zero, row["last_seen"] - zero)
        for row in reeve.sql("SELECT * FROM pods")
    }


def covers(reeve):
    rows = reeve.sql("SELECT since, until FROM imports ORDER BY since")
    return [(row["since"] - seconds(at(0)), row["until"] - seconds(at(0))) for row in rows]


def everything(reeve):
    launches = sorted(reeve.sql("SELECT * FROM launches"), key=repr)
    return dump(reeve) | {"launches": launches, "covers": covers(reeve)}


def fresh(reeve, name):
    reeve.ledger = reeve.directory / f"{name}.db"


SUCCESS = {"kind": "Status", "status": "Success"}


@pytest.mark.parametrize("order", ["audit", "audit watch", "watch audit audit"])
def test_recorded_churn_gives_its_truth(reeve, shared, order):
    case = shared / "cases/churn"
    files = {"audit": "audit.jsonl.gz", "watch": "watch.json.gz"}
    reeve.run("import", "watch", case / "nodes.json")
    for source in order.split():
        assert "warning" not in reeve.run("import", source, case / files[source]).stderr
    truth = list(csv.DictReader((case / "truth.csv").read_text().splitlines()))
    assert {uid: facts(row) for uid, row in pods_by_uid(reeve).items()} == {
        row["uid"]: facts(row) for row in truth
    }
    reeve.run("ledger", "verify")

    def settled():
        views = dump(reeve)
        for row in views["pods"]:
            del row["last_seen"]
        for row in views["spans"]:
            row["until"] = None if row["open"] else row["until"]
        return {view: sorted(rows, key=repr) for view, rows in views.items()}

    audited = settled()
    fresh(reeve, "watched")
    reeve.run("import", "watch", case / "nodes.json", case / "watch.json.gz")
    assert audited == settled()


@pytest.mark.stress
@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.long) for n in (2, 3))])
def test_files_in_any_order_and_grouping_give_one_ledger(reeve, shared, seed):
    log = shared / "cases/churn/audit.jsonl.gz"
    reeve.run("import", "audit", log)
    expected = everything(reeve)
    assert len(expected["covers"]) == 1

    rng = random.Random(seed)
    rows = gzip.decompress(log.read_bytes()).splitlines(keepends=True)
    servers = [[], []]
    for row in rows:
        rng.choice(servers).append(row)
    files = []
    for server in servers:
        cuts = [0, *sorted(rng.sample(range(len(server)), 2)), len(server)]
        for start, end in zip(cuts, cuts[1:]):
            files.append(reeve.directory / f"audit.log.{len(files)}")
            files[-1].write_bytes(b"".join(server[start:end]))
    rng.shuffle(files)
    fresh(reeve, "parts")
    for group in files[:1], files[1:4], files[3:]:
        reeve.run("import", "audit", *group)
    assert everything(reeve) == expected


def story():
    events, pod = started()
    done = request(45, "patch", "pods/status", pod.finish(44).object)
    secret = request(50, "create", "secrets", thing("Secret", "s", data={"k": "hunter2"}), code=201)
    return in_order(events, started("q", 5)[0], [done, secret], beats(0, 60))


def batch(events):
    items = [{k: v for k, v in e.items() if k not in ("kind", "apiVersion")} for e in events]
    return {"kind": "EventList", "apiVersion": "audit.k8s.io/v1", "metadata": {}, "items": items}


STORY = story()
RECEIVED = {"stage": "RequestReceived", "responseStatus": {}, "responseObject": None}
FORMS = {
    "spaced": lines(STORY),
    "sorted keys": "".join(json.dumps(e, sort_keys=True) + "\n" for e in STORY),
    "indented": "".join(json.dumps(e, indent=2) + "\n" for e in STORY),
    "array": json.dumps(STORY, indent=2),
    "array on one line": json.dumps(STORY),
    "webhook": text([batch(STORY[:4]), batch(STORY[4:])]),
    "webhook, indented": json.dumps(batch(STORY), indent=2),
    "oc adm node-logs": "".join("master-0.example " + text([e]) for e in STORY),
    "every stage": text(one for e in STORY for one in (e | RECEIVED, e)),
    "backwards": text(reversed(STORY)),
    "twice": text(STORY) * 2,
    "crlf and blank lines": "\ufeff" + text(STORY).replace("\n", "\r\n\r\n"),
    "no last newline": text(STORY).strip(),
    "cut last line": text(STORY) + text(STORY[:1])[:300],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_ledger(reeve, form):
    audit(reeve, STORY)
    expected = everything(reeve)
    assert (lives(reeve), covers(reeve)) == ({"p": (44, 45), "q": (None, 60)}, [(0, 60)])
    fresh(reeve, "other")
    done = reeve.run("import", "audit", "-", stdin=FORMS[form])
    assert everything(reeve) == expected
    assert ("the last line is cut short" in done.stderr) == (form == "cut last line")
    assert "hunter2" not in done.stderr
    assert reeve.postgres or b"hunter2" not in reeve.ledger.read_bytes()


def test_a_folder_is_searched_for_logs(reeve):
    folder = reeve.directory / "logs"
    (folder / "master-1").mkdir(parents=True)
    assert "holds no file named like" in reeve.run("import", "audit", folder, status=2).stderr
    (folder / "audit.log").write_text(text(STORY[6:]))
    (folder / "master-1/audit.log.1.gz").write_bytes(gzip.compress(text(STORY[:6]).encode()))
    (folder / "termination.log").write_text("I1105 shutting down\n")
    assert "termination.log: passed over" in reeve.run("import", "audit", folder).stderr
    assert lives(reeve) == {"p": (44, 45), "q": (None, 60)}


@pytest.mark.parametrize(
    "line, cause",
    [
        ("AUDIT: id=1 stage=ResponseComplete\n", "this is not JSON"),
        (text(beats(0, 0))[:200], "not valid JSON"),  # the next event follows on the same line
        ('{"a": 1}\n', "this is not an audit event: it has no stage"),
        (lines([thing("Pod", "x")]), 'this is not an audit event; "reeve import watch"'),
        (text([beats(0, 0)[0] | {"stageTimestamp": "noon"}]), "stageTimestamp is missing"),
        (text([request(20, "patch", "pods/status", {"kind": "Pod"})]), "Pod: has no metadata.name"),
        (text([request(20, "patch", answer=SUCCESS, code="200")]), "responseStatus.code is"),
    ],
    ids=range(7),
)
def test_a_broken_line_is_named_and_breaks_the_cover(reeve, line, cause):
    log = text(STORY[:7]) + line + text(STORY[7:])
    assert f"stdin:8: {cause}" in reeve.run("import", "audit", "-", stdin=log, status=2).stderr
    assert lives(reeve) == {"p": (44, 45), "q": (None, 20)}
    assert covers(reeve) == [(0, 20)]


def test_another_kind_of_file_is_refused_early(reeve):
    done = reeve.run("import", "audit", "-", stdin="a,b\n" * 10**5, status=2)
    assert "stdin:21: no audit event so far" in done.stderr
    done = reeve.run("import", "watch", "-", stdin=text(STORY), status=2)
    assert 'stdin:1: this is an audit event; use "reeve import audit"' in done.stderr


@pytest.mark.parametrize("verb, status", [("list", 0), ("create", 2)])
def test_a_line_past_the_limit_is_passed(reeve, verb, status):
    huge = request(20, verb, answer={"kind": "PodList", "filler": "x" * 65 * 2**20})
    done = audit(reeve, STORY, [huge], status=status)
    assert ("longer than the limit of 64 MiB" in done.stderr) == bool(status)
    assert lives(reeve)["p"] == (44, 45)


def test_requests_that_changed_nothing_leave_no_record(reeve):
    events, pod = started()
    gone, ghost = pod.delete(20, 0).object, Pod("ghost").object
    at_once = {"gracePeriodSeconds": 0}
    events += [
        request(20, "create", answer=ghost, code=201, query="?pretty=1&dryRun=All"),
        request(20, "create", answer={"kind": "Status"}, body=ghost, code=403),
        request(20, "delete", answer=gone, body={"dryRun": ["All"]}),
        request(20, "create", "pods/eviction", SUCCESS, {"deleteOptions": at_once}, 429),
        request(
            20, "create", "pods/eviction", SUCCESS, {"deleteOptions": at_once | {"dryRun": ["All"]}}
        ),
        request(20, "create", "pods/exec", code=101),
        request(20, "get", "pods/log"),
        request(20, "update", "nodes.longhorn.io", thing("Node", "n1")),
    ]
    audit(reeve, events, beats(0, 60))
    assert lives(reeve) == {"p": (None, 60)}
    assert [row["name"] for row in reeve.sql("SELECT * FROM launches")] == ["p"]
    assert reeve.sql("SELECT * FROM nodes") == []


def test_lists_gets_and_tables_show_pods_that_are_older_than_the_log(reeve):
    old = {name: Pod(name, -500).start(-500).object for name in ("listed", "got", "row", "thin")}
    del old["listed"]["kind"]
    thin = {"kind": "PartialObjectMetadata", "metadata": old["thin"]["metadata"]}
    reads = [
        request(9, "list", answer={"kind": "PodList", "items": [old["listed"]]}),
        request(9, "get", answer=old["got"]),
        request(9, "list", answer={"kind": "Table", "rows": [{"object": old["row"]}]}),
        request(9, "list", answer={"kind": "Table", "rows": [{"object": thin}]}),
    ]
    audit(reeve, started()[0], reads, beats(0, 60))
    assert lives(reeve) == {name: (None, 60) for name in ("p", "listed", "got", "row")}


def test_a_log_at_too_low_a_level_names_the_policy_and_still_tells_who(reeve):
    pod = Pod().start(0)
    update = request(1, "patch", "pods/status")
    assert "hold none" in audit(reeve, [update], status=2).stderr
    done = audit(reeve, [request(0, "create", code=201), update], beats(0, 60))
    assert "stdin:1: the result of 2 changes to pods" in done.stderr
    assert "level RequestResponse, as examples/audit-policy.yaml does" in done.stderr
    load(reeve, pod.events, Pod("other").events)
    assert reeve.sql("SELECT uid, user FROM launches") == [{"uid": "uid-p", "user": "ada"}]
    assert (covers(reeve), lives(reeve)["p"]) == ([], (None, 0))


def test_a_log_without_statuses_covers_nothing(reeve):
    done = audit(reeve, started()[0][:1], beats(0, 60))
    assert "show no pod reporting its status" in done.stderr
    assert covers(reeve) == []


def test_a_truncated_event_breaks_the_cover(reeve):
    cut = {"level": "RequestResponse", "annotations": {"audit.k8s.io/truncated": "true"}}
    events = [*started()[0], request(25, "delete", **cut), *started("q", 40)[0]]
    assert "--audit-log-truncate-max-event-size" in audit(reeve, events, beats(0, 60)).stderr
    assert covers(reeve) == [(0, 20), (40, 60)]
    assert lives(reeve) == {"p": (None, 20), "q": (None, 60)}


def test_other_namespaces_are_left_out_and_break_nothing(reeve):
    others = [request(25, "create", code=201, namespace="b")]
    audit(reeve, started()[0], others, beats(0, 60), args=["-n", "a"])
    assert reeve.sql("SELECT namespace FROM launches") == [{"namespace": "a"}]
    assert reeve.sql("SELECT namespace FROM imports") == [{"namespace": "a"}]
    assert lives(reeve) == {"p": (None, 60)}


def test_a_missing_file_is_not_covered_until_it_comes(reeve):
    parts = [started()[0] + beats(0, 60), beats(70, 120), started("q", 130)[0] + beats(130, 190)]
    for i, part in enumerate(parts):
        (reeve.directory / f"{i}.log").write_text(text(part))
    reeve.run("import", "audit", "2.log", "0.log")
    assert "stdin:10: the log jumps by 1m10s" in audit(reeve, parts[0], parts[2]).stderr
    assert covers(reeve) == [(0, 60), (130, 190)]
    assert lives(reeve) == {"p": (None, 60), "q": (None, 190)}
    reeve.run("import", "audit", "1.log")
    assert covers(reeve) == [(0, 190)]
    assert lives(reeve) == {"p": (None, 190), "q": (None, 190)}
    usage = reeve.rows("usage")
    assert usage[0]["cpu_core_hours"] == round((190 + 60) / 3600, 6)


def test_files_may_be_joined_newest_first(reeve):
    log = text(beats(200, 260) + beats(100, 190) + started()[0] + beats(0, 90))
    assert "warning" not in reeve.run("import", "audit", "-", stdin=log).stderr
    assert covers(reeve) == [(0, 260)]


@pytest.mark.parametrize("following, expected", [(200, [(0, 210)]), (201, [(0, 200), (202, 210)])])
def test_the_name_of_a_rotated_file_says_where_the_next_begins(reeve, following, expected):
    name = "audit-2026-03-01T00-03-20.000.log"
    (reeve.directory / name).write_text(text(started()[0]))
    reeve.run("import", "audit", name)
    audit(reeve, started("q", following)[0], beats(210, 210))
    assert covers(reeve) == expected


def test_a_quiet_cluster_needs_a_longer_silence(reeve):
    events = started()[0] + started("q", 7200)[0]
    assert "raise --max-silence" in audit(reeve, events).stderr
    assert lives(reeve)["p"] == (None, 0)
    audit(reeve, events, args=["--max-silence", "180"])
    assert lives(reeve)["p"] == (None, 7200)


def test_a_pod_created_elsewhere_shows_that_a_server_is_missing(reeve):
    created, reported = started("q", 30)[0]
    done = audit(reeve, started()[0], [reported], beats(0, 60))
    assert "the logs lack the creation of 1 pod" in done.stderr
    assert covers(reeve) == [(0, 30), (32, 60)]
    audit(reeve, [created])
    assert covers(reeve) == [(0, 60)]


def test_an_eviction_ends_only_the_pod_that_had_the_name_then(reeve):
    first, _ = started()
    second, _ = started(time=30)
    for event in second:
        event["responseObject"]["metadata"]["uid"] = "second"
        event["requestReceivedTimestamp"] = event["stageTimestamp"] = stamp(30.6)
    order = {"deleteOptions": {"gracePeriodSeconds": 0}}
    audit(reeve, [request(30.2, "create", "pods/eviction", SUCCESS, order, 201)])
    audit(reeve, first, second, beats(0, 60))
    rows = pods_by_uid(reeve)
    assert (rows["uid-p"]["ended"], rows["uid-p"]["outcome"]) == (at(30), "evicted")
    assert rows["second"]["ended"] is None


def test_a_finalizer_taken_off_by_the_garbage_collector_ends_the_pod(reeve):
    events, pod = started()
    pod.metadata["finalizers"] = ["foregroundDeletion"]
    audit(reeve, events, [request(20, "delete", answer=pod.delete(20, 0).object)], beats(0, 40))
    assert lives(reeve) == {"p": (None, 40)}
    del pod.metadata["finalizers"]
    thin = {"kind": "PartialObjectMetadata", "metadata": pod.metadata}
    audit(reeve, [request(45, "patch", answer=thin)])
    assert lives(reeve) == {"p": (20, 45)}


@pytest.mark.parametrize("samples_first", [True, False])
def test_samples_give_way_to_the_time_that_a_log_covers(reeve, samples_first):
    if samples_first:
        import_nerc(reeve, one_pod([0, 900, 1800]))
    audit(reeve, started()[0], beats(0, 500))
    if not samples_first:
        import_nerc(reeve, one_pod([0, 900, 1800]))
    audit(reeve, beats(510, 1000))
    assert stretches(reeve) == [(0, 1000, False), (1000, 2700, True)]
    reeve.run("ledger", "verify")
