"""`reeve trace` over imported objects."""

import csv
import io
import random

import pytest

from audited import audit, request
from printed import T0, Pod, at, event, lines, load, ran, running, terminated, thing
from sampled import STEP, import_nerc, one_pod
from workload import seconds

LAUNCHED_BY = "reeve.dev/launched-by"


def reference(owner):
    metadata = owner["metadata"]
    return {key: owner[key] for key in ("apiVersion", "kind")} | {
        key: metadata[key] for key in ("name", "uid")
    }


def workload(kind, name, created=0, owner=None, launcher=None, uid=None, **fields):
    made = thing(kind, name, created, uid, "a", **{"spec": {}} | fields)
    made["apiVersion"], made["metadata"]["generation"] = "example.com/v1", 1
    return related(made, owner, launcher)


def related(made, owner=None, launcher=None):
    if owner:
        made["metadata"]["ownerReferences"] = [reference(owner)]
    if launcher:
        made["metadata"]["annotations"] = {LAUNCHED_BY: launcher}
    return made


def pod(name, start=0, end=10, owner=None, launcher=None, uid=None, namespace="a"):
    made = ran(name, start, end, namespace=namespace)[-1]["object"]
    made["metadata"]["uid"] = uid or f"uid-{name}"
    return related(made, owner, launcher)


def add(reeve, *objects):
    load(reeve, [event("MODIFIED", one) for one in objects])


def steps(reeve, *args):
    """(step, from, to), in seconds after T0; an estimate has "~" before its name."""
    return [
        ("~" * row["estimated"] + row["step"], seconds(row["from"]) - T0, seconds(row["to"]) - T0)
        for row in reeve.rows("trace", *args)
        if row["step"] != "life"
    ]


def family(reeve, *args):
    rows = reeve.rows("trace", *args)
    return [(row["relation"], row["uid"] or row["name"]) for row in rows if row["step"] == "life"]


def told(reason, time, message):
    about = {"kind": "Pod", "uid": "uid-p"}
    fields = {"reason": reason, "message": message, "involvedObject": about}
    return event("ADDED", thing("Event", f"{reason}{time}", time, None, "a", **fields))


def eventful_life():
    life = Pod(schedulingGates=[{"name": "kueue"}], initContainers=[{"name": "init"}])
    life.condition("PodScheduled", 0, "False", reason="SchedulingGated").emit()
    del life.spec["schedulingGates"]
    life.written(100, "").emit().bind(160)
    life.report("Running", running(230), init=terminated(200, 220))
    crash = {"restartCount": 1, "lastState": terminated(230, 300, 1, "Error")}
    life.report("Running", running(310), app=crash)
    life.written(400, "resize").resize(cpu="2", memory="1Gi")
    life.report("Failed", terminated(310, 600, 137, "OOMKilled"), app=crash)
    return life.events + [
        told("FailedScheduling", 110, "0/3 nodes are available"),
        told("Pulling", 165, 'Pulling image "x:1"'),
        told("Pulled", 195, 'Successfully pulled image "x:1" in 30s'),
    ]


def test_every_step_of_a_life_in_any_order(reeve):
    for seed in range(3):
        reeve.ledger, events = reeve.directory / f"{seed}.db", eventful_life()
        for one in random.Random(seed).sample(events, len(events)):
            load(reeve, [one])
        assert steps(reeve, "p") == [
            ("~gated", 0, 100),
            ("~queued", 100, 160),
            ("event", 110, 110),
            ("starting", 160, 200),
            ("pulling", 165, 195),
            ("init", 200, 220),
            ("starting", 220, 230),
            ("run", 230, 300),
            ("back-off", 300, 310),
            ("run", 310, 600),
            ("resize", 400, 400),
            ("end", 600, 600),
        ]
    end = reeve.rows("trace", "p")[-1]
    assert (end["outcome"], end["reason"], end["exit_code"]) == ("failed", "OOMKilled", 137)


def test_the_bars_share_one_axis_and_the_csv_has_their_rows(reeve):
    load(reeve, eventful_life())
    drawn = reeve.run("trace", "p").stdout
    print(drawn)
    bars = [line.split("|") for line in drawn.splitlines() if "|" in line][1:]
    by_label = {label.strip(): bar for label, bar, _ in bars}
    assert by_label["Pod p"] == "-" * 40
    assert by_label["gated"] == "z" * 7 + " " * 33
    assert by_label["run app"] == " " * 21 + "#" * 18 + "X"
    assert bars[-1][2].endswith("failed, OOMKilled, exit code 137")
    rows = list(csv.DictReader(io.StringIO(reeve.run("trace", "p", "-o", "csv").stdout)))
    assert len(rows) == len(bars)


def test_a_window_leaves_out_steps(reeve):
    load(reeve, eventful_life())
    found = steps(reeve, "p", "--from", at(305), "--to", at(350))
    assert found == [("back-off", 300, 310), ("run", 310, 600)]


def test_a_long_crash_loop_is_cut_short(reeve):
    life = Pod(restartPolicy="Always").bind(0)
    for n in range(100):
        last = terminated(10 * n, 10 * n + 4, 1, "Error")
        waiting = {"waiting": {"reason": "CrashLoopBackOff"}}
        life.report("Running", waiting, app={"restartCount": n, "lastState": last})
    load(reeve, life.events, args=["--seen-at", at(1000)])
    assert steps(reeve, "p", "--limit", "2")[2:] == [
        ("run", 0, 4),
        ("more-runs", 4, 990),
        ("run", 990, 994),
        ("back-off", 994, 1000),
    ]
    assert [step for step, *_ in steps(reeve, "p", "--limit", "0")].count("run") == 100


def test_suspensions_in_any_order(reeve):
    job, events = workload("Job", "j"), []
    for generation, time in enumerate([2, 50, 70, 90], 1):
        held = generation % 2 == 1
        job["metadata"]["generation"], job["spec"]["suspend"] = generation, held
        events.append(event("MODIFIED", job))  # before the controller has answered
        condition = {"type": "Suspended", "status": str(held), "lastTransitionTime": at(time)}
        job["status"] = {"conditions": [condition]}
        events.append(event("MODIFIED", job))
    load(reeve, events[-1:])
    assert steps(reeve, "j") == [("~suspended", 0, 90)]
    load(reeve, random.Random(1).sample(events, len(events)))
    assert steps(reeve, "j") == [("suspended", 0, 50), ("suspended", 70, 90)]


@pytest.fixture
def nightly(reeve):
    cron = workload("CronJob", "nightly", launcher="tools/dev")
    job = workload("Job", "nightly-1", 5, cron)
    notebook = workload("Notebook", "book", -50, launcher="a/gone")
    dev = pod("dev", -40, 99, notebook, namespace="tools")
    add(reeve, cron, job, notebook, dev, pod("work", 6, 9, job))


def test_owners_and_launchers_are_followed_up_and_down(reeve, nightly):
    assert family(reeve, "work") == [
        ("self", "uid-work"),
        ("owner", "uid-nightly-1"),
        ("owner", "uid-nightly"),
        ("launcher", "uid-dev"),
        ("owner", "uid-book"),
        ("launcher", "gone"),
    ]
    assert family(reeve, "nightly")[-2:] == [("owned", "uid-nightly-1"), ("owned", "uid-work")]
    lives = [(row["to"], row["open"], row["estimated"]) for row in reeve.rows("trace", "nightly-1")]
    assert lives[0] == (at(9), 0, 1), "an owner with no known end lasts as long as its pods"
    assert family(reeve, "dev")[-1] == ("launched", "uid-nightly")
    assert "\n      launched by Pod tools/dev (annotation)" in reeve.run("trace", "work").stdout


def test_the_ways_to_name_a_workload(reeve, nightly):
    for word in "uid-nightly", "a/nightly", "cj/nightly", "CronJobs.batch/nightly", "a/cj/nightly":
        assert family(reeve, word)[0] == ("self", "uid-nightly")
    for args in ["job/nightly"], ["nightly", "-n", "b"], ["work", "--from", at(50)], ["' OR 1 --"]:
        assert "has no pod or workload" in reeve.run("trace", *args, status=1).stderr
    for args in ["a//b"], ["a/b/c/d"], [""], ["a", "b"], ["a", "--limit", "-1"], []:
        assert not reeve.run("trace", *args, status=2).stdout


def test_a_name_that_fits_several_is_never_guessed(reeve):
    add(reeve, *(pod("p", 100 * n, 100 * n + 10, uid=f"u{n}") for n in range(7)))
    refused = reeve.run("trace", "p", status=2)
    assert not refused.stdout and all(f" u{n} " in refused.stderr for n in range(7))
    rows = reeve.rows("trace", "p", "--from", at(450))
    assert {(row["trace"], row["uid"]) for row in rows} == {(1, "u5"), (2, "u6")}


def test_a_launcher_is_the_pod_that_had_the_name_when_the_workload_was_made(reeve):
    job = workload("Job", "j", 150)
    add(reeve, *(pod("dev", 100 * n, 100 * n + 90, uid=f"dev{n}") for n in range(4)))
    add(reeve, job, pod("retry", 250, 260, job, "dev"), pod("bare", 250, 260, launcher="dev"))
    launchers = {name: reeve.rows("trace", name)[-1] for name in ("retry", "bare")}
    assert {name: (row["uid"], row["estimated"]) for name, row in launchers.items()} == {
        "retry": ("dev1", 1),
        "bare": ("dev2", 0),
    }
    assert family(reeve, "dev2") == [("self", "dev2"), ("launched", "uid-bare")]


def test_the_audit_log_names_the_launcher_by_its_uid(reeve):
    job = workload("Job", "j", 150)
    add(reeve, job, pod("work", 151, 160, job), *(pod("dev", 0, 200, uid=u) for u in ("x", "y")))
    prefix = "authentication.kubernetes.io/pod-"
    user = {
        "username": "system:serviceaccount:a:default",
        "extra": {prefix + "name": ["dev"], prefix + "uid": ["x"]},
    }
    created = request(150, "create", "jobs.batch", code=201, name="j", user=user)
    unseen = request(170, "create", "rayjobs.ray.io", code=201, name="r", user=user)
    audit(reeve, [created, unseen])

    owner, launcher = [row for row in reeve.rows("trace", "work") if row["via"]]
    assert (owner["uid"], owner["created_by"]) == ("uid-j", user["username"])
    assert (launcher["uid"], launcher["via"], launcher["source"]) == ("x", "uid-j", "audit")
    assert [name for _, name in family(reeve, "x")] == ["x", "uid-j", "r"]
    assert family(reeve, "y") == [("self", "y")]


def test_a_sampled_pod_shows_its_samples(reeve):
    import_nerc(reeve, one_pod([0, STEP]))
    assert steps(reeve, "a/p") == [("~sampled", 0, 2 * STEP)]
    assert "known only from samples" in reeve.run("trace", "p").stdout


def test_cycles_end(reeve):
    first = workload("Loop", "first", launcher="p")
    second = workload("Loop", "second", owner=first)
    add(reeve, related(first, second), second, pod("p", owner=first, launcher="p"))
    for name in "first", "second", "p":
        uids = [uid for _, uid in family(reeve, name) if uid != "p"]
        assert sorted(uids) == ["uid-first", "uid-p", "uid-second"]


def test_a_huge_job_that_was_never_recorded_shows_its_failures_first(reeve):
    job = workload("Job", "big")
    pods = [pod(f"p{n}", n, n + 5, job) for n in range(300)]
    pods[7]["status"]["phase"] = "Failed"
    add(reeve, *pods)
    shown = [uid for _, uid in family(reeve, "job/big", "--limit", "3")]
    assert shown == ["uid-big", "uid-p7", "uid-p298", "uid-p299"]
    done = reeve.run("trace", "big")
    assert "not recorded; 300 pods: 1 failed, 299 succeeded" in done.stdout
    assert "50 of 300 pods are shown" in done.stderr


def test_secrets_and_templates_are_not_stored(reeve):
    secret = thing("Secret", "s", namespace="a", data={"key": "hunter2"})
    job = workload("Job", "j", owner=secret, spec={"template": {"env": "hunter2"}})
    job["metadata"]["annotations"] = {"last-applied": "hunter2"}
    add(reeve, secret, job)
    assert [row["kind"] for row in reeve.sql("SELECT kind FROM owners")] == ["Job"]
    assert family(reeve, "j") == [("self", "uid-j"), ("owner", "uid-s")]
    assert not any(b"hunter2" in path.read_bytes() for path in reeve.directory.glob("ledger.db*"))


def test_a_broken_workload_is_named(reeve):
    nameless = workload("Job", "j") | {"apiVersion": "batch/v1"}
    del nameless["metadata"]["uid"]
    text = lines([nameless, thing("Pood", "p")])
    error = reeve.run("import", "watch", "-", stdin=text, status=2).stderr
    assert "stdin:1: Job a/j: has no metadata.uid" in error
    assert 'stdin:2: workload p: apiVersion v1 has no kind "Pood"' in error


def test_text_from_a_cluster_cannot_reach_the_terminal(reeve):
    add(reeve, pod("p", launcher="\x1b[2J\nx"))
    load(reeve, [told("Evicted", 5, "\x1b]0;title\x07")])
    drawn = reeve.run("trace", "p").stdout
    assert "\x1b" not in drawn and drawn.count("\\x1b") == 2
