"""The Kubernetes checks and actions, on a real API server."""

import json
import socket
import time

import pytest
import yaml

from checked import CODES, add_node, ago, condition, expect, publish, run_at_once
from runner import ROOT, eventually
from workload import GPU, Pod, await_right, new_namespace

RBAC = "rbac.authorization.k8s.io"
LEASES = "/apis/coordination.k8s.io/v1/namespaces/{}/leases"


@pytest.fixture
def api(module_cluster, reeve):
    """A server with no nodes. Reeve has only the rights of examples/rbac-checks.yaml."""
    reeve.env["KUBECONFIG"] = module_cluster.token_kubeconfig
    module_cluster.api.call("DELETE", "/api/v1/nodes")
    return module_cluster.api


@pytest.fixture(scope="module", autouse=True)
def rights(module_cluster):
    user = {"apiGroup": RBAC, "kind": "User", "name": "rig-user"}
    api = module_cluster.api
    for role in yaml.safe_load_all((ROOT / "examples/rbac-checks.yaml").read_text()):
        kind, metadata = role["kind"], role["metadata"]
        where = "namespaces/kube-system/" if kind == "Role" else ""
        path = f"/apis/{RBAC}/v1/{where}{kind.lower()}"
        api.post(path + "s", role)
        reference = {"apiGroup": RBAC, "kind": kind, "name": metadata["name"]}
        api.post(
            path + "bindings", {"metadata": metadata, "subjects": [user], "roleRef": reference}
        )
    await_right(api, "rig-user", verb="create", resource="events", namespace="kube-system")


@pytest.fixture
def space(api):
    return new_namespace(api)


def app(state, restarts=0, **more):
    status = {"name": "app", "image": "app", "imageID": "", "ready": False, "state": state}
    return [status | {"restartCount": restarts} | more]


def crashed(seconds):
    return {"terminated": {"exitCode": 1, "finishedAt": ago(seconds)}}


def pod_condition(kind, since, reason=""):
    return [{"type": kind, "status": "False", "lastTransitionTime": ago(since), "reason": reason}]


def waiting(reason):
    return {"waiting": {"reason": reason}}


POD_CASES = {
    "backs off": (
        lambda: {"containerStatuses": app(waiting("CrashLoopBackOff"), 3)},
        ("CRITICAL", "/p: app is in CrashLoopBackOff (3 restarts)"),
    ),
    "between crashes": (
        lambda: {"containerStatuses": app({"running": {}}, 7, lastState=crashed(30))},
        ("CRITICAL", "keeps crashing"),
    ),
    "crashed long ago": (
        lambda: {"containerStatuses": app({"running": {}}, 7, lastState=crashed(3600))},
        ("OK", "1 pod"),
    ),
    "no image": (
        lambda: {"phase": "Pending", "containerStatuses": app(waiting("ImagePullBackOff"))},
        ("WARN", "cannot start (ImagePullBackOff)"),
    ),
    "unready": (lambda: {"conditions": pod_condition("Ready", 900)}, ("WARN", "not ready for 15m")),
    "just unready": (lambda: {"conditions": pod_condition("Ready", 5)}, ("OK", "not for long")),
    "stuck pending": (
        lambda: {"phase": "Pending", "conditions": pod_condition("PodScheduled", 7200, "Unsch")},
        ("WARN", "Pending for 2h (Unsch)"),
    ),
    "just pending": (lambda: {"phase": "Pending"}, ("OK", "not for long")),
    "lost": (lambda: {"phase": "Unknown"}, ("WARN", "Unknown")),
    "finished": (
        lambda: {"phase": "Failed", "conditions": pod_condition("Ready", 900)},
        ("OK", "0 pods"),
    ),
}


@pytest.mark.parametrize("case", POD_CASES)
def test_pods(reeve, api, space, case):
    status, verdict = POD_CASES[case]
    Pod(api, space, "p", restartPolicy="Always").write_status(**{"phase": "Running"} | status())
    expect(reeve, "pods", *verdict, "-n", space)


def test_a_pod_past_its_grace_period_is_stuck_and_a_gated_one_is_not(reeve, api, space):
    Pod(api, space, "gated", node=None, schedulingGates=[{"name": "example.org/queue"}])
    expect(reeve, "pods", "OK", "0 pods", "-n", space, "--set=pods.pending=0s")
    api.delete(Pod(api, space, "patient").start().path, grace=3600)
    api.delete(Pod(api, space, "p").start().path, grace=1)
    expect(reeve, "pods", "OK", "2 pods", "-n", space)
    time.sleep(3)
    flags = "-n", space, "--set=pods.terminating=1s"
    assert "patient" not in expect(reeve, "pods", "WARN", "/p: terminating", *flags)["message"]


def test_node_picks_the_pods_and_many_findings_are_counted(reeve, api, space):
    for i in range(40):
        Pod(api, space, f"p{i}", node="sick").write_status(phase="Unknown")
    expect(reeve, "pods", "OK", "0 pods", "--node", add_node(api, "well"))
    message = expect(reeve, "pods", "WARN", " more", env={"NODE_NAME": "sick"})["message"]
    assert message.count("Unknown") + int(message.split()[-2]) == 40


@pytest.mark.parametrize(
    "args", ["pods -n typo", "pvc -n typo", "pods --node typo", "node-conditions --node typo"]
)
def test_a_misspelt_name_is_not_ok(reeve, api, args):
    name, *flags = args.split()
    expect(reeve, name, "UNKNOWN", "typo", *flags)


def test_a_refusal_is_blindness_and_a_dead_server_is_unknown(reeve, api, module_cluster):
    config = yaml.safe_load(module_cluster.token_kubeconfig.read_text())
    config["users"][0]["user"] = {"token": (module_cluster.pki / "token").read_text().strip()}
    config["users"][0]["user"]["as"] = "nobody"
    (reeve.directory / "refused").write_text(json.dumps(config))
    (row,) = reeve.rows("check", "pv?", "--kubeconfig=refused")
    assert row["status"] == "SKIPPED" and "rbac-checks.yaml" in row["message"]
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        config["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{deaf.getsockname()[1]}"
        (reeve.directory / "dead").write_text(json.dumps(config))
        (row,) = reeve.rows("check", "pv?", "--kubeconfig=dead", "--timeout=1s", status=3)
    assert row["status"] == "UNKNOWN" and "127.0.0.1" in row["message"]


@pytest.mark.parametrize(
    "kind, state, status, words",
    [
        ("Ready", "True", "OK", "1 node Ready"),
        ("Ready", "False", "CRITICAL", "n: not Ready (Why)"),
        ("Ready", "Unknown", "CRITICAL", "not Ready"),
        ("MemoryPressure", "True", "WARN", "n: MemoryPressure"),
        ("MemoryPressure", "False", "OK", ""),
        ("KernelDeadlock", "True", "CRITICAL", "KernelDeadlock"),
        ("GcmXidErrorsProblem", "True", "WARN", "GcmXidErrorsProblem"),
        ("StorageReady", "False", "WARN", "not StorageReady"),
        ("StorageReady", "True", "OK", ""),
        ("SlurmRunning", "True", "OK", ""),
        ("KubeletUnhealthy", "False", "OK", "1 node"),
        ("KubeletUnhealthy", "True", "WARN", "n: KubeletUnhealthy"),
        ("GpuNotReady", "False", "OK", "1 node"),
    ],
)
def test_node_conditions(reeve, api, kind, state, status, words):
    ready = [] if kind == "Ready" else [condition("Ready", "True")]
    add_node(api, "n", *ready, condition(kind, state, reason="Why"))
    expect(reeve, "node-conditions", status, words)


def test_a_cordon_warns_and_node_picks_the_node(reeve, api):
    add_node(api, "closed", spec={"unschedulable": True})
    expect(reeve, "node-conditions", "OK", "1 node", "--node", add_node(api, "open"))
    expect(reeve, "node-conditions", "WARN", "closed: cordoned")


def test_a_heartbeat_goes_by_the_lease_or_else_by_the_condition(reeve, api):
    add_node(api, "quiet", condition("Ready", "True", lastHeartbeatTime=ago(3600)))
    expect(reeve, "node-conditions", "WARN", "its status was posted 1h")
    path = LEASES.format("kube-node-lease")
    api.post(path, {"metadata": {"name": "quiet"}, "spec": {"renewTime": ago(0)[:-1] + ".000000Z"}})
    assert expect(reeve, "node-conditions", "OK", "", "--node=quiet")["source"] == "api,lease"
    api.patch(path + "/quiet", {"spec": {"renewTime": ago(300)[:-1] + ".000000Z"}})
    expect(reeve, "node-conditions", "WARN", "its Lease was renewed 5m")


def add_claim(api, space, storage_class="none", **status):
    path = f"/api/v1/namespaces/{space}/persistentvolumeclaims"
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    spec["storageClassName"] = storage_class
    api.post(path, {"metadata": {"name": "data"}, "spec": spec})
    api.patch(path + "/data/status", {"status": status})
    return path + "/data"


@pytest.mark.parametrize(
    "phase, resizing, status, words",
    [
        ("Bound", None, "OK", "1 claim"),
        ("Pending", None, "WARN", "/data: Pending"),
        ("Lost", None, "CRITICAL", "/data: Lost"),
        ("Bound", 60, "OK", "1 claim"),
        ("Bound", 3600, "WARN", "resize is stuck for 1h"),
    ],
)
def test_pvc(reeve, api, space, phase, resizing, status, words):
    resize = [{"type": "Resizing", "status": "True", "lastTransitionTime": ago(resizing or 0)}]
    add_claim(api, space, phase=phase, conditions=resize if resizing else [])
    expect(reeve, "pvc", status, words, "-n", space)


def test_a_claim_may_wait_for_its_first_pod(reeve, api, space):
    late = {"provisioner": "example.org/disk", "volumeBindingMode": "WaitForFirstConsumer"}
    api.post("/apis/storage.k8s.io/v1/storageclasses", {"metadata": {"name": "late"}} | late)
    path = add_claim(api, space, "late")
    expect(reeve, "pvc", "OK", "waiting for a first pod", "-n", space)
    api.patch(path, {"metadata": {"annotations": {"volume.kubernetes.io/selected-node": "n"}}})
    expect(reeve, "pvc", "WARN", "Pending", "-n", space)


@pytest.mark.parametrize(
    "label, capacity, allocatable, flags, status, words",
    [
        ("8", {GPU: "8"}, {GPU: "8"}, [], "OK", "8 GPUs on 1 node"),
        (None, {GPU: "8"}, {GPU: "7"}, [], "CRITICAL", "g: 7 of 8"),
        ("8", {GPU: "7"}, {GPU: "7"}, [], "CRITICAL", "g: 7 of 8"),
        ("8", {GPU: "7", "nvidia.com/mig-1g.10gb": "7"}, {GPU: "7"}, [], "OK", "7 GPUs"),
        (None, {GPU: "4"}, {GPU: "4"}, ["--set=gpu-allocatable.expected=8"], "CRITICAL", "4 of 8"),
        (None, {}, {}, ["--node=g", "--manifest=m.yaml"], "CRITICAL", "0 of 4"),
        ("8", {}, {}, [], "UNKNOWN", "no node has GPUs"),
    ],
)
def test_gpu_allocatable(reeve, api, label, capacity, allocatable, flags, status, words):
    (reeve.directory / "m.yaml").write_text("gpus: {count: 4}\n")
    labels = {"nvidia.com/gpu.count": label} if label else {}
    add_node(api, "plain")
    add_node(api, "g", labels=labels, capacity=capacity, allocatable=allocatable)
    expect(reeve, "gpu-allocatable", status, words, *flags)


def act(reeve, node, *results, flags=("--cordon",)):
    return reeve.run("check", "--node", node, *flags, *publish(*results), status=None).stderr


def cordoned(api):
    nodes = api.get("/api/v1/nodes")["items"]
    return [node["metadata"]["name"] for node in nodes if node["spec"].get("unschedulable")]


def events(api, node):
    path = f"/api/v1/namespaces/kube-system/events?fieldSelector=involvedObject.name={node}"
    return sorted(api.get(path)["items"], key=lambda event: event["eventTime"])


def test_nothing_is_written_unasked_in_a_dry_run_or_for_what_is_unknown(reeve, api):
    everything = ["--cordon", "--condition", "--event"]
    before = api.get("/api/v1/nodes/" + add_node(api, "idle"))
    assert not act(reeve, "idle", "a=CRITICAL", flags=[])
    assert not act(reeve, "idle", "a=UNKNOWN", "b=OK", flags=[*everything, "slurm*"])
    log = act(reeve, "idle", "a=CRITICAL", flags=[*everything, "--dry-run"])
    assert [line.split()[1:3] for line in log.splitlines()] == [
        ["would", "cordon"],
        ["would", "set"],
        ["would", "emit"],
    ]
    assert api.get("/api/v1/nodes/idle") == before and not events(api, "idle")


def test_a_users_crashing_pod_cordons_no_node(reeve, api, space):
    pod = Pod(api, space, "p", node=add_node(api, "host"), restartPolicy="Always")
    pod.write_status(containerStatuses=app(waiting("CrashLoopBackOff")))
    reeve.run("check", "pods", "--node=host", "--cordon", status=2)
    assert not cordoned(api)


def test_a_cordon_is_lifted_once_each_check_that_failed_is_ok(reeve, api):
    before = api.get("/api/v1/nodes/" + add_node(api, "n"))
    for results, closed in [
        (["a=WARN"], False),
        (["a=CRITICAL"], True),
        (["b=OK"], True),
        (["a=UNKNOWN", "b=OK"], True),
        (["b=CRITICAL"], True),
        (["a=OK"], True),
        (["a=OK", "b=WARN"], True),
        (["a=OK", "b=OK", "c=WARN"], False),
    ]:
        act(reeve, "n", *results)
        assert bool(cordoned(api)) == closed, results
    after = api.get("/api/v1/nodes/n")
    for key in "labels", "annotations":
        assert after["metadata"].get(key) == before["metadata"].get(key)


def test_reeves_own_marks_do_not_keep_a_node_sick(reeve, api):
    add_node(api, "n", condition("Ready", "False"))
    command = ["check", "node-conditions", "--node=n", "--cordon", "--condition"]
    reeve.run(*command, status=2)
    expect(reeve, "node-conditions", "CRITICAL", "n: reeve.dev/node-conditions")
    conditions = api.get("/api/v1/nodes/n")["status"]["conditions"]
    mended = [c | {"status": "True"} for c in conditions]
    api.patch("/api/v1/nodes/n/status", {"status": {"conditions": mended}})
    assert "uncordoned n" in reeve.run(*command).stderr


@pytest.mark.parametrize("how", ["first", "anew", "edited"])
def test_an_administrators_cordon_stays(reeve, api, how):
    path = "/api/v1/nodes/" + add_node(api, "n", labels={"kubernetes.io/os": "linux"})
    if how != "first":
        act(reeve, "n", "a=CRITICAL")
    if how == "edited":
        ((key, reason),) = api.get(path)["metadata"]["annotations"].items()
        api.patch(path, {"metadata": {"annotations": {key: reason.replace("no ", "RMA ")}}})
    else:
        for value in False, True:
            api.patch(path, {"spec": {"unschedulable": value}})
    before = api.get(path)
    assert "someone else" in act(reeve, "n", "a=CRITICAL")
    act(reeve, "n", "a=OK")
    assert api.get(path) == before


def test_the_cap_holds_when_the_whole_fleet_fails_at_once(reeve, api):
    names = [add_node(api, f"n{i}") for i in range(30)]
    logs = run_at_once(reeve, [["--node", n, "--cordon", *publish("a=CRITICAL")] for n in names])
    closed = cordoned(api)
    assert len(closed) == 3
    assert sum("3 of 30 nodes already are" in log for log in logs) == 27
    act(reeve, closed[0], "a=OK")
    act(reeve, next(name for name in names if name not in closed), "a=CRITICAL")
    assert len(cordoned(api)) == 3
    assert not api.get(LEASES.format("kube-system") + "?fieldSelector=metadata.name=reeve-cordon")[
        "items"
    ]


def test_a_cap_of_none_cordons_none(reeve, api):
    log = act(reeve, add_node(api, "n"), "a=CRITICAL", flags=["--cordon", "--max-nodes=0"])
    assert "the cap" in log and not cordoned(api)


@pytest.mark.parametrize("ways", ["condition", "event", "condition event"])
def test_changes_reach_the_recorder(reeve, api, module_cluster, ways):
    node = add_node(api, ways.replace(" ", "-"))
    recorder = reeve.record("--kubeconfig", module_cluster.kubeconfig)
    started = time.time()
    for status in "OK WARN CRITICAL CRITICAL UNKNOWN OK".split():
        flags = [f"--{way}" for way in ways.split()] + publish(f"a={status}:is {status}", "b=OK")
        reeve.run("check", "--node", node, *flags, status=CODES[status])
    query = "SELECT * FROM health_changes WHERE node = ? ORDER BY time"
    eventually(lambda: len(reeve.sql(query, node)) >= 3, "three changes")
    recorder.stop()
    changes = reeve.sql(query, node)
    assert [(row["check_name"], row["status"], row["message"]) for row in changes] == [
        ("a", status, f"is {status}") for status in ("WARN", "CRITICAL", "OK")
    ]
    assert started - 1 <= changes[0]["time"] <= time.time()
    types = [event["type"] for event in events(api, node)]
    assert types == ["Warning", "Warning", "Normal"] * ("event" in ways)
    states = api.get("/api/v1/nodes/" + node)["status"]["conditions"]
    ours = {"reeve.dev/a": "False"} if "condition" in ways else {}
    assert {c["type"]: c["status"] for c in states} == {"Ready": "True"} | ours


def test_an_event_counts_only_where_users_cannot_write_one(reeve, api):
    act(reeve, add_node(api, "blamed"), "a=CRITICAL", flags=["--event"])
    (event,) = events(api, "blamed")
    for namespace, count in ("default", 0), ("kube-system", 1):
        event["metadata"]["namespace"] = namespace
        reeve.run("import", "watch", "-", stdin=json.dumps(event | {"kind": "Event"}))
        assert len(reeve.sql("SELECT * FROM health_changes")) == count
