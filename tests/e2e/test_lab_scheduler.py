"""The lab's scheduler, on a real API server: one lab, with no autoscaler, and a node of its own."""

import json
import urllib.error

import pytest

from charted import OPENER
from lab_fixtures import module_lab  # noqa: F401

Y = "yunikorn.apache.org/"
CONFIG_MAP = "/api/v1/namespaces/yunikorn/configmaps/yunikorn-configs"
QUEUES = """
partitions:
- name: default
  queues:
  - name: root
    submitacl: '*'
    queues:
    - {name: capped, resources: {max: {vcore: CAP}}}
    - {name: open}
    - {name: sure, resources: {guaranteed: {vcore: 2}}, properties: {preemption.delay: 20s}}
"""


def configure(lab, cap):
    lab.api.patch(CONFIG_MAP, {"data": {"queues.yaml": QUEUES.replace("CAP", str(cap))}})


def rest(lab, path, data=None):
    url = lab.status()["yunikorn-rest"]["detail"] + path
    try:
        with OPENER.open(url, data, timeout=60) as answer:
            return json.load(answer)
    except urllib.error.HTTPError as refusal:
        with refusal:
            body = json.load(refusal)
        assert body["status_code"] == refusal.code
        return body


def cap_in_force(lab):
    return rest(lab, "/partition/default/queue/root.capped").get("maxResource", {}).get("vcore")


@pytest.fixture(scope="module")
def lab(module_lab):  # noqa: F811
    module_lab.up("--speed", "20", "--autoscaler", "none")
    configure(module_lab, 2)
    module_lab.wait(lambda: cap_in_force(module_lab) == 2000, "the queues")
    return module_lab


class Stage:
    """A namespace, and a node of four cores that only its pods select."""

    def __init__(self, lab, name):
        self.lab, self.name = lab, name
        self.path = f"/api/v1/namespaces/{name}"
        lab.api.post("/api/v1/namespaces", {"metadata": {"name": name}})
        lab.api.call("POST", f"{self.path}/serviceaccounts", {"metadata": {"name": "default"}}, 409)
        self.add_node(name)

    def add_node(self, name):
        size = {"cpu": "4", "memory": "16Gi", "pods": "110"}
        metadata = {
            "name": name,
            "labels": {"stage": self.name, "kubernetes.io/hostname": name},
            "annotations": {"kwok.x-k8s.io/node": "fake"},
        }
        status = {"capacity": size, "allocatable": size}
        self.lab.api.post("/api/v1/nodes", {"metadata": metadata, "status": status})

    def add(self, app, count, queue, cpu="1", annotations=None):
        container = {"name": "c", "image": "pause", "resources": {"requests": {"cpu": cpu}}}
        spec = {"containers": [container], "nodeSelector": {"stage": self.name}}
        for number in range(count):
            metadata = {
                "name": f"{app}-{number}",
                "labels": {"applicationId": app, "queue": queue},
                "annotations": annotations or {},
            }
            self.lab.api.post(f"{self.path}/pods", {"metadata": metadata, "spec": spec})

    def gang(self, app, members, parameters):
        group = {"name": "w", "minMember": members, "minResource": {"cpu": "1"}}
        annotations = {
            Y + "task-groups": json.dumps([group | {"nodeSelector": {"stage": self.name}}]),
            Y + "task-group-name": "w",
            Y + "schedulingPolicyParameters": parameters,
        }
        self.add(app, members, "open", annotations=annotations)

    def pods(self, prefix):
        pods = self.lab.items(f"{self.path}/pods")
        return [pod for name, pod in pods.items() if name.startswith(prefix)]

    def counts(self, prefix):
        """Bound, and not."""
        bound = ["nodeName" in pod["spec"] for pod in self.pods(prefix)]
        return bound.count(True), bound.count(False)

    def until(self, prefix, bound, unbound):
        what = f"{bound} bound and {unbound} other pods of {prefix}"
        self.lab.wait(lambda: self.counts(prefix) == (bound, unbound), what)

    def event(self, name, reason):
        return event(self.lab, self.name, name, reason)


def event(lab, namespace, name, reason):
    query = f"fieldSelector=involvedObject.name={name},reason={reason}"
    path = f"/api/v1/namespaces/{namespace}/events?{query}"
    return lab.wait(lambda: lab.api.get(path)["items"], f"{reason} on {name}")[-1]["message"]


def unschedulable(pod):
    return any(c.get("reason") == "Unschedulable" for c in pod["status"].get("conditions", []))


def test_a_max_holds_pods_back_until_an_edit_raises_it(lab):
    stage = Stage(lab, "quota")
    stage.add("web", 6, "capped")
    stage.until("web", 2, 4)
    assert "holds 2 vcore of its max of 2 vcore" in stage.event("web-5", "FailedScheduling")
    assert stage.event("web-0", "Scheduled").endswith("to node quota, in queue root.capped")
    assert "application web of queue root.capped" in lab.kubectl(
        "describe", "pod", "-n", "quota", "web-5"
    )

    configure(lab, "1.5")
    refusal = event(lab, "yunikorn", "yunikorn-configs", "ConfigurationRefused")
    assert refusal.startswith('queues.yaml:8: vcore: "1.5"') and "stays in force" in refusal
    assert cap_in_force(lab) == 2000

    configure(lab, 5)
    stage.until("web", 4, 2)
    stage.event("web-4", "PodUnschedulable")
    lab.wait(lambda: any(map(unschedulable, stage.pods("web"))), "the condition")
    assert [pod["metadata"]["name"] for pod in stage.pods("web") if unschedulable(pod)] == ["web-4"]

    queue = rest(lab, "/partition/default/queue/root.capped")
    assert queue["allocatedResource"] == {"vcore": 4000, "pods": 4}
    assert (queue["pendingResource"]["vcore"], queue["headroom"]["vcore"]) == (2000, 1000)
    assert (queue["absUsedCapacity"], queue["runningApps"]) == ({"vcore": 80}, 1)
    (app,) = rest(lab, "/partition/default/queue/root.capped/applications")
    assert app == rest(lab, "/partition/default/application/web")
    assert (app["applicationState"], app["user"]) == ("Running", "nobody")
    assert [request["triggeredScaleUp"] for request in app["requests"]] == [True, False]
    uids = {pod["metadata"]["uid"] for pod in stage.pods("web") if "nodeName" in pod["spec"]}
    node = rest(lab, "/partition/default/node/quota")
    for allocations in app["allocations"], node["allocations"]:
        assert {allocation["allocationKey"] for allocation in allocations} == uids
    assert node["utilized"]["vcore"] == 100


def test_a_pod_with_no_queue_fails(lab):
    stage = Stage(lab, "lost")
    stage.add("lost", 1, "nowhere")
    assert "root.nowhere does not exist" in stage.event("lost-0", "ApplicationRejected")
    lab.wait(lambda: stage.pods("lost")[0]["status"]["phase"] == "Failed", "the pod's end")
    assert stage.pods("lost")[0]["status"]["reason"] == "ApplicationRejected"
    (app,) = rest(lab, "/partition/default/applications/rejected")
    assert app["applicationID"] == "lost" and "root.nowhere" in app["rejectedMessage"]


def test_kube_system_runs_outside_the_queues(lab):
    stage = Stage(lab, "system")
    stage.path = "/api/v1/namespaces/kube-system"
    stage.add("addon", 1, "nowhere")
    stage.until("addon", 1, 0)
    node = rest(lab, "/partition/default/node/system")
    assert node["occupied"]["vcore"] == 1000 and "allocations" not in node
    assert event(lab, "kube-system", "addon-0", "Scheduled").endswith("to system")

    taint = {"key": "locked", "effect": "NoSchedule"}
    lab.api.patch("/api/v1/nodes/system", {"spec": {"taints": [taint]}})
    stage.add("marker", 1, "nowhere", cpu="99")
    event(lab, "kube-system", "marker-0", "FailedScheduling")
    stage.add("held", 2, "nowhere")
    assert "taint" in event(lab, "kube-system", "held-1", "FailedScheduling")
    spec = lab.api.get(f"{stage.path}/pods/held-1")["spec"]
    tolerations = spec["tolerations"] + [{"key": "locked", "operator": "Exists"}]
    lab.api.patch(f"{stage.path}/pods/held-1", {"spec": {"tolerations": tolerations}})
    stage.until("held-1", 1, 0)
    assert unschedulable(stage.pods("held-0")[0])


def test_a_guarantee_preempts(lab):
    stage = Stage(lab, "contest")
    stage.add("early", 4, "open")
    stage.until("early", 4, 0)
    stage.add("late", 3, "sure")
    stage.until("late", 2, 1)
    stage.until("early", 2, 0)
    assert "root.sure, which is under its guarantee" in stage.event("early-3", "Preempted")


def test_a_hard_gang_times_out(lab):
    stage = Stage(lab, "hard")
    stage.gang("hard", 5, "placeholderTimeoutInSeconds=60 gangSchedulingStyle=Hard")
    stage.event("hard-0", "ApplicationFailed")
    lab.wait(lambda: stage.pods("hard-0")[0]["status"]["phase"] == "Failed", "the pod's end")
    assert stage.pods("hard-0")[0]["status"]["reason"] == "ResourceReservationTimeout"
    assert stage.counts("hard")[0] == 0


def test_routes(lab):
    (partition,) = rest(lab, "/partitions")
    nodes = rest(lab, "/partition/default/nodes")
    assert [node["nodeID"] for node in nodes] == sorted(lab.items("/api/v1/nodes"))
    assert partition["capacity"]["capacity"]["vcore"] == sum(n["capacity"]["vcore"] for n in nodes)
    root = rest(lab, "/partition/default/queues")
    assert root["childNames"] == ["root.capped", "root.open", "root.sure"]
    assert root["children"][2]["properties"] == {"preemption.delay": "20s"}
    assert rest(lab, "/clusters")[0]["partition"] == "default"
    for path in "other/queues", "default/queue/root.x", "default/node/x", "default/application/x":
        assert rest(lab, f"/partition/{path}")["status_code"] == 404
    assert rest(lab, "/partition/default/applications/odd")["status_code"] == 400
    assert rest(lab, "/validate-conf", QUEUES.replace("CAP", "1").encode()) == {"allowed": True}
    assert not rest(lab, "/validate-conf", QUEUES.encode())["allowed"]


@pytest.mark.stress
def test_a_gang_outlives_a_crash_and_a_bad_configuration(lab):
    stage = Stage(lab, "gang")
    stage.gang("train", 6, "placeholderTimeoutInSeconds=100000")
    stage.until("tg-train", 4, 2)
    placeholders = {pod["metadata"]["uid"] for pod in stage.pods("tg-train")}
    owners = {pod["metadata"]["ownerReferences"][0]["name"] for pod in stage.pods("tg-train")}
    assert owners == {"train-0"} and stage.counts("train") == (0, 6)

    lab.kill()
    configure(lab, "many")
    lab.up("--keep-ended", "10")
    assert rest(lab, "/partitions")["status_code"] == 503
    assert "no pod is scheduled until this is mended" in lab.log()
    configure(lab, 7)
    lab.wait(lambda: cap_in_force(lab) == 7000, "the mended queues")
    app = rest(lab, "/partition/default/application/train")
    held = app["allocations"] + app["requests"]
    assert {pod["allocationKey"] for pod in held if pod.get("placeholder")} == placeholders

    stage.add_node("gang-2")
    stage.until("train", 6, 0)
    stage.until("tg-train", 0, 0)
    assert rest(lab, "/partition/default/application/train")["placeholderData"][0]["replaced"] == 6


def test_ended_pods_are_forgotten_and_the_rest_goes_on(lab):
    lab.up("--keep-ended", "10")
    stage, pid = Stage(lab, "worn"), lab.status()["reeve"]["pid"]
    stage.add("kept", 5, "open")
    stage.until("kept", 4, 1)
    stage.add("lost", 60, "nowhere")
    lab.wait(lambda: "start afresh" in lab.log(), "a new world")
    stage.add_node("worn-2")
    stage.until("kept", 5, 0)
    lab.wait(lambda: {pod["status"]["phase"] for pod in stage.pods("lost")} == {"Failed"}, "ends")
    application = "/partition/default/application/kept"
    lab.wait(lambda: len(rest(lab, application).get("allocations", [])) == 5, "the same routes")
    assert lab.status()["reeve"]["pid"] == pid
