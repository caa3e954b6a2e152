"""GPUs that pods claim through dynamic resource allocation, and so never request."""

import pytest

from runner import eventually
from workload import HOUR, Pod, hours_ago, pods_by_uid, recorded

DRA = "/apis/resource.k8s.io/v1"
DRIVER = "gpu.nvidia.com"
MODEL = "NVIDIA H100 80GB HBM3"


class Devices:
    """Plays driver, claim controller and scheduler for a node named after the namespace."""

    def __init__(self, api, namespace):
        self.api, self.name = api, namespace
        self.claims = f"{DRA}/namespaces/{namespace}/resourceclaims"
        attributes = {"productName": {"string": MODEL}, "type": {"string": "gpu"}}
        spec = {
            "driver": DRIVER,
            "nodeName": namespace,
            "pool": {"name": namespace, "generation": 1, "resourceSliceCount": 1},
            "devices": [{"name": f"gpu-{n}", "attributes": attributes} for n in range(4)],
        }
        api.post(DRA + "/resourceslices", {"metadata": {"name": namespace}, "spec": spec})

    def pod(self, name, **source):
        claims = [{"name": "gpus"} | source]
        return Pod(self.api, self.name, name, node=self.name, resourceClaims=claims)

    def allocate(self, claim, count, pods, driver=DRIVER, **access):
        request = {"name": "gpus", "exactly": {"deviceClassName": driver, "count": count} | access}
        spec = {"devices": {"requests": [request]}}
        self.api.post(self.claims, {"metadata": {"name": claim}, "spec": spec})
        result = {"request": "gpus", "driver": driver, "pool": self.name} | access
        status = {
            "allocation": {
                "devices": {"results": [result | {"device": f"gpu-{n}"} for n in range(count)]}
            },
            "reservedFor": [{"resource": "pods", "name": p.name, "uid": p.uid} for p in pods],
        }
        self.api.patch(f"{self.claims}/{claim}/status", {"status": status})


@pytest.fixture
def devices(cluster, namespace):
    return Devices(cluster.api, namespace)


@pytest.fixture(params=["watched", "listed"])
def an_hour_of(request, reeve, cluster, namespace):
    """Runs pods for the same hour and gives their rows, by a recorder there before or after."""
    options = "--kubeconfig", cluster.kubeconfig, "-n", namespace
    recorder = request.param == "watched" and reeve.record(*options)

    def run(*pods):
        start = hours_ago(2)
        for pod in pods:
            pod.start(start)
        if recorder:
            # Claims and slices have watches of their own.
            eventually(lambda: pods_by_uid(reeve).get(pods[-1].uid, {}).get("gpu_model"), "GPUs")
        else:
            reeve.run("record", "--once", *options)
        for pod in pods:
            pod.finish(start + HOUR)
        if recorder:
            recorded(reeve, pods[-1])
            recorder.stop()
        else:
            reeve.run("record", "--once", *options)
        rows = pods_by_uid(reeve)
        return [rows[pod.uid] for pod in pods]

    return run


def gpu_hours(reeve):
    return sum(row["gpu_hours"] for row in reeve.rows("usage"))


def test_claimed_gpus_are_counted_under_their_model(reeve, devices, an_hour_of):
    pod = devices.pod("train", resourceClaimName="two")
    devices.allocate("two", 2, [pod])
    (row,) = an_hour_of(pod)
    assert (row["gpus"], row["gpu_model"]) == (2, MODEL.replace(" ", "-"))
    assert gpu_hours(reeve) == 2


def test_a_shared_claim_is_split_equally(reeve, devices, an_hour_of):
    pods = [devices.pod(f"share-{n}", resourceClaimName="shared") for n in range(4)]
    devices.allocate("shared", 1, pods)
    assert [row["gpus"] for row in an_hour_of(*pods)] == [0.25] * 4
    assert gpu_hours(reeve) == 1


def test_a_templates_claim_is_found_and_outlasts_its_deletion(reeve, cluster, devices, an_hour_of):
    pod = devices.pod("train", resourceClaimTemplateName="template")
    devices.allocate("train-gpus-x7", 3, [pod])
    pod.write_status(resourceClaimStatuses=[{"name": "gpus", "resourceClaimName": "train-gpus-x7"}])
    assert an_hour_of(pod)[0]["gpus"] == 3

    pod.delete()
    cluster.api.delete(devices.claims + "/train-gpus-x7")
    reeve.run("record", "--once", "--kubeconfig", cluster.kubeconfig, "-n", pod.namespace)
    assert gpu_hours(reeve) == 3


def test_admin_access_and_other_devices_are_not_gpus(cluster, namespace, devices, an_hour_of):
    labels = {"resource.kubernetes.io/admin-access": "true"}
    cluster.api.patch(f"/api/v1/namespaces/{namespace}", {"metadata": {"labels": labels}})
    monitor, nic, user = (devices.pod(n, resourceClaimName=n) for n in ("monitor", "nic", "user"))
    devices.allocate("monitor", 4, [monitor], adminAccess=True)
    devices.allocate("nic", 1, [nic], driver="net.example.com")
    devices.allocate("user", 1, [user])
    assert [row["gpus"] for row in an_hour_of(monitor, nic, user)] == [0, 0, 1]
