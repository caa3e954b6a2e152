"""Owners and volumes as a recorder finds them, with the real controllers at work."""

import json
import time

import pytest
import yaml

import kube_controllers
from runner import ROOT, eventually
from test_scope import RBAC
from workload import Pod, container, new_namespace, next_second, seconds

CONTROLLERS = "job,cronjob,deployment,replicaset,statefulset,daemonset,garbagecollector"
CONTROLLERS += ",persistentvolume-binder,pvc-protection"
GROUP = "example.com"


@pytest.fixture(scope="module")
def cluster(module_cluster):
    """With controllers, the example role for the token's user, and two custom kinds."""
    api = module_cluster.api
    role = yaml.safe_load((ROOT / "examples/rbac.yaml").read_text())
    role["rules"].append({"apiGroups": [GROUP], "resources": ["trainings"], "verbs": ["get"]})
    api.post(f"/apis/{RBAC}/v1/clusterroles", role)
    binding = {
        "metadata": {"name": "reeve"},
        "subjects": [{"apiGroup": RBAC, "kind": "User", "name": "rig-user"}],
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": role["metadata"]["name"]},
    }
    api.post(f"/apis/{RBAC}/v1/clusterrolebindings", binding)
    define(api, "Training", "Namespaced")
    define(api, "Campaign", "Cluster")
    with kube_controllers.running(module_cluster, CONTROLLERS):
        yield module_cluster


@pytest.fixture
def namespace(cluster):
    return new_namespace(cluster.api)


def define(api, kind, scope):
    plural = kind.lower() + "s"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    spec = {"group": GROUP, "scope": scope, "names": {"kind": kind, "plural": plural}}
    spec["versions"] = [version | {"schema": {"openAPIV3Schema": schema}}]
    definition = {"metadata": {"name": f"{plural}.{GROUP}"}, "spec": spec}
    api.post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
    eventually(lambda: f'"{plural}"' in api.text("GET", f"/apis/{GROUP}/v1", allow=404), kind)


def create(api, namespace, api_version, kind, name, spec, **metadata):
    """The object's path, and a reference to it."""
    path = f"/apis/{api_version}" + (f"/namespaces/{namespace}" if namespace else "")
    path += f"/{kind.lower()}s"
    head = {"apiVersion": api_version, "kind": kind}
    made = api.post(path, head | {"metadata": {"name": name, **metadata}, "spec": spec})
    return f"{path}/{name}", head | {"name": name, "uid": made["metadata"]["uid"]}


def template(name="app", policy="Never"):
    spec = {"containers": [container(cpu="1")], "restartPolicy": policy}
    return {"metadata": {"labels": {"app": name}}, "spec": spec}


def owned_pod(api, namespace, name, *owners):
    body = template() | {"metadata": {"name": name, "ownerReferences": owners}}
    api.post(f"/api/v1/namespaces/{namespace}/pods", body)


def trace(reeve, name, ready, what):
    """The rows of a trace, once they are `ready`."""

    def probe():
        done = reeve.run("trace", name, "-o", "json", status=None)
        rows = json.loads(done.stdout or "[]")
        return ready(rows) and rows

    return eventually(probe, what)


def recorded_kinds(rows):
    return [row["kind"] for row in rows if row["step"] == "life" and row["from"]]


def holds(rows, step="suspended"):
    return [(r["from"], None if r["open"] else r["to"]) for r in rows if r["step"] == step]


def record(reeve, cluster, namespace):
    return reeve.record("--kubeconfig", cluster.token_kubeconfig, "-n", namespace)


def test_a_deployment_is_traced_after_it_was_deleted(reeve, cluster, namespace):
    recorder = record(reeve, cluster, namespace)
    Pod(cluster.api, namespace, "dev").start()
    cluster.api.post("/api/v1/nodes", {"metadata": {"name": "node-0"}})
    paths = {}
    for kind, name in ("Deployment", "web"), ("StatefulSet", "db"), ("DaemonSet", "agent"):
        spec = {"selector": {"matchLabels": {"app": name}}, "template": template(name, "Always")}
        launcher = {"reeve.dev/launched-by": "dev"}
        paths[name], _ = create(
            cluster.api, namespace, "apps/v1", kind, name, spec, annotations=launcher
        )
    trace(reeve, "db-0", lambda r: recorded_kinds(r) == ["Pod", "StatefulSet", "Pod"], "the set")
    trace(reeve, "ds/agent", lambda r: recorded_kinds(r) == ["DaemonSet", "Pod", "Pod"], "its pod")
    chain = ["Deployment", "Pod", "ReplicaSet", "Pod"]
    rows = trace(reeve, "deploy/web", lambda rows: recorded_kinds(rows) == chain, "its pod")
    cluster.api.delete(paths["web"])

    rows = trace(reeve, rows[-1]["uid"], lambda rows: not rows[0]["open"], "the pod's end")
    assert recorded_kinds(rows) == ["Pod", "ReplicaSet", "Deployment", "Pod"]
    assert (rows[-1]["relation"], rows[-1]["name"]) == ("launcher", "dev")
    launched = [row["name"] for row in reeve.rows("trace", "dev") if row["relation"] == "launched"]
    assert sorted(launched) == ["agent", "db", "web"]
    recorder.stop()
    assert "warning" not in recorder.log


def test_one_pass_finds_the_cronjob_above_a_pod(reeve, cluster, namespace):
    spec = {"schedule": "* * * * *", "jobTemplate": {"spec": {"template": template()}}}
    path, _ = create(cluster.api, namespace, "batch/v1", "CronJob", "tick", spec)
    # A run that it has missed is started at once.
    cluster.api.patch(path + "/status", {"status": {"lastScheduleTime": "2020-01-01T00:00:00Z"}})
    pods = f"/api/v1/namespaces/{namespace}/pods"
    pod = eventually(lambda: cluster.api.get(pods)["items"], "the CronJob's pod", 90)[0]
    reeve.run("record", "--once", "--kubeconfig", cluster.token_kubeconfig, "-n", namespace)
    cluster.api.delete(path)
    assert recorded_kinds(reeve.rows("trace", pod["metadata"]["name"])) == ["Pod", "Job", "CronJob"]


def test_a_job_is_suspended_and_resumed(reeve, cluster, namespace):
    record(reeve, cluster, namespace)
    api, spec = cluster.api, {"suspend": True, "template": template()}
    path, _ = create(api, namespace, "batch/v1", "Job", "train", spec)
    times = []
    for held in True, False, True:
        api.patch(path, {"spec": {"suspend": held}})

        def answer():
            conditions = api.get(path)["status"].get("conditions", [])
            return [c["lastTransitionTime"] for c in conditions if c["status"] == str(held)]

        times += eventually(answer, "the Job controller")
        next_second()

    expected = [(api.get(path)["metadata"]["creationTimestamp"], times[1]), (times[2], None)]
    rows = trace(reeve, "job/train", lambda rows: holds(rows) == expected, "both suspensions")
    assert recorded_kinds(rows) == ["Job", "Pod"]
    api.delete(path)
    trace(reeve, "job/train", lambda rows: rows[0]["outcome"] == "deleted", "the deletion")


def test_a_gate_is_dated_by_its_removal(reeve, cluster, namespace):
    record(reeve, cluster, namespace)
    pod = Pod(cluster.api, namespace, "p", None, schedulingGates=[{"name": "example.com/quota"}])
    rows = trace(reeve, "p", lambda rows: len(rows) == 2, "the pod")
    assert (rows[1]["step"], rows[1]["open"], rows[1]["detail"]) == (
        "gated",
        1,
        "example.com/quota",
    )
    next_second()
    cluster.api.patch(pod.path, {"spec": {"schedulingGates": None}})

    _, gated, queued = trace(reeve, "p", lambda rows: len(rows) == 3, "the release")
    assert seconds(gated["from"]) < seconds(gated["to"]) and not gated["estimated"]
    assert (queued["step"], queued["from"], queued["open"]) == ("queued", gated["to"], 1)


def test_a_custom_workload_is_read_again_when_its_pods_change(reeve, cluster, namespace):
    api = cluster.api
    record(reeve, cluster, namespace)
    path, owner = create(api, namespace, f"{GROUP}/v1", "Training", "t", {"suspend": False})
    owned_pod(api, namespace, "worker", owner)
    trace(reeve, "training/t", lambda rows: recorded_kinds(rows) == ["Training", "Pod"], "the kind")

    written = api.patch(path, {"spec": {"suspend": True}})["metadata"]["managedFields"][0]["time"]
    api.delete(f"/api/v1/namespaces/{namespace}/pods/worker")
    assert holds(trace(reeve, "worker", holds, "the suspension")) == [(written, None)]


def test_a_refusal_costs_one_warning_and_a_later_run_makes_up_for_it(reeve, cluster, namespace):
    api = cluster.api
    for n in range(6):
        _, owner = create(api, None, f"{GROUP}/v1", "Campaign", f"c{n}", {})
        owned_pod(api, namespace, f"p{n}", owner)

    def once(kubeconfig):
        return reeve.run("record", "--once", "--kubeconfig", kubeconfig, "-n", namespace).stderr

    log = once(cluster.token_kubeconfig)
    assert log.count("warning") == 1 and "resources: [campaigns], verbs: [get]" in log
    last = reeve.rows("trace", "p0")[-1]
    assert (last["kind"], last["name"], last["detail"]) == ("Campaign", "c0", "not recorded")
    once(cluster.kubeconfig)
    assert recorded_kinds(reeve.rows("trace", "campaign/c0")) == ["Campaign", "Pod"]
    assert "warning" not in once(cluster.token_kubeconfig), "a known owner was asked for again"


def test_secrets_and_odd_references_are_not_read(reeve, cluster, namespace):
    api, owners = cluster.api, []
    for kind in "Secret", "ConfigMap":
        body = {"metadata": {"name": "s"}}
        made = api.post(f"/api/v1/namespaces/{namespace}/{kind.lower()}s", body)["metadata"]
        owners.append({"apiVersion": "v1", "kind": kind, "name": "s", "uid": made["uid"]})
    _, real = create(api, namespace, f"{GROUP}/v1", "Training", "t", {})
    unknown = {"apiVersion": "nowhere.example/v1", "kind": "Lost", "name": "x", "uid": "1"}
    owned_pod(api, namespace, "p", *owners, unknown, real | {"name": "../trainings/t"})

    log = reeve.run("record", "--once", "--kubeconfig", cluster.kubeconfig, "-n", namespace).stderr
    assert reeve.sql("SELECT * FROM owners") == []
    assert log.count("warning") == 1 and "kind Lost" in log


def test_a_claim_counts_from_when_the_controller_bound_it(reeve, cluster, namespace):
    api, modes = cluster.api, {"accessModes": ["ReadWriteOnce"], "storageClassName": "slow"}
    path = f"/api/v1/namespaces/{namespace}/persistentvolumeclaims"
    wish = modes | {"resources": {"requests": {"storage": "1Gi"}}}
    created = api.post(path, {"metadata": {"name": "data"}, "spec": wish})["metadata"]
    next_second()
    volume = modes | {"capacity": {"storage": "5Gi"}, "hostPath": {"path": "/nowhere"}}
    volume["claimRef"] = {"namespace": namespace, "name": "data", "uid": created["uid"]}
    offered = api.post("/api/v1/persistentvolumes", {"metadata": {"name": "pv"}, "spec": volume})
    eventually(lambda: api.get(path + "/data")["status"]["phase"] == "Bound", "the binding")
    bound = time.time()
    next_second()
    record(reeve, cluster, namespace)
    deleted = seconds(api.delete(path + "/data")["metadata"]["deletionTimestamp"])

    (row,) = eventually(lambda: reeve.sql("SELECT * FROM volumes WHERE open = 0"), "the removal")
    assert seconds(offered["metadata"]["creationTimestamp"]) <= row["since"] <= bound
    assert deleted <= row["until"] <= time.time()
    assert (row["storage_class"], row["bytes"], row["estimated"]) == ("slow", 5 << 30, 0)
