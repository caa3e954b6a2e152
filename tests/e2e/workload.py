"""Pods and nodes on a real API server, with the test playing kubelet."""

import time
from datetime import datetime

from kube_api import rfc3339
from runner import eventually

GPU = "nvidia.com/gpu"
HOUR = 3600


def seconds(text):
    return int(datetime.fromisoformat(text).timestamp())


def hours_ago(hours):
    return int(time.time()) - hours * HOUR


def new_namespace(api, prefix="test-"):
    created = api.post("/api/v1/namespaces", {"metadata": {"generateName": prefix}})
    return created["metadata"]["name"]


def await_right(api, user, groups=(), **wish):
    """A binding takes effect a moment after it is made. `wish` has a verb, a resource and so on."""
    review = {"spec": {"user": user, "groups": groups, "resourceAttributes": wish}}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    eventually(lambda: api.post(path, review)["status"]["allowed"], f"{user} to be allowed {wish}")


def next_second():
    """Waits until the clock has moved on, so that what follows has a later timestamp."""
    time.sleep(1.05 - time.time() % 1)


def container(name="app", **requests):
    limits = {key: value for key, value in requests.items() if "/" in key or "hugepages" in key}
    resources = {"requests": requests, "limits": limits}
    return {"name": name, "image": "images.example/app:1", "resources": resources}


class Pod:
    """Times are seconds since 1970, and now if left out."""

    def __init__(self, api, namespace, name, node="node-0", requests=None, **spec):
        self.api, self.namespace, self.name = api, namespace, name
        self.path = f"/api/v1/namespaces/{namespace}/pods/{name}"
        app = container(**(requests or {"cpu": "1", "memory": "1Gi"}))
        spec = {"containers": [app], "nodeName": node, "restartPolicy": "Never"} | spec
        created = api.post(self.path.rpartition("/")[0], {"metadata": {"name": name}, "spec": spec})
        self.uid, self.spec = created["metadata"]["uid"], created["spec"]
        self.scheduled = self.ended = None  # as `reeve pods` should print them

    def write_status(self, **status):
        self.api.patch(self.path + "/status", {"status": status})

    def _report(self, phase, state, **status):
        app = {"name": "app", "image": "app", "imageID": "", "restartCount": 0, "state": state}
        app["ready"] = phase == "Running"
        self.write_status(phase=phase, containerStatuses=[app], **status)

    def start(self, at=None):
        self.scheduled = rfc3339(at or time.time())
        bound = {"type": "PodScheduled", "status": "True", "lastTransitionTime": self.scheduled}
        running = {"running": {"startedAt": self.scheduled}}
        self._report("Running", running, conditions=[bound], startTime=self.scheduled)
        return self

    def finish(self, at=None):
        self.ended = rfc3339(at or time.time())
        run = {"exitCode": 0, "startedAt": self.scheduled, "finishedAt": self.ended}
        self._report("Succeeded", {"terminated": run | {"reason": "Completed"}})
        return self

    def delete(self):
        deleted = self.api.delete(self.path)["metadata"]["deletionTimestamp"]
        self.ended = self.ended or deleted
        return self

    def live(self):
        """A whole life of an hour, which leaves nothing in the cluster."""
        start = hours_ago(2)
        return self.start(start).finish(start + HOUR).delete()


def pods_by_uid(reeve, *args):
    rows = reeve.rows("pods", *args)
    by_uid = {row["uid"]: row for row in rows}
    assert len(by_uid) == len(rows), "a pod is in the ledger twice"
    return by_uid


def recorded(reeve, pod, timeout=30):
    """The pod's row, once a running recorder has written all that `pod` has done."""

    def current_row():
        row = pods_by_uid(reeve).get(pod.uid)
        done = {"scheduled": pod.scheduled, "ended": pod.ended}
        return row and all(row[key] for key in done if done[key]) and row

    return eventually(current_row, f"pod {pod.name} to be in the ledger", timeout)


def assert_exact(row, pod):
    assert (row["name"], row["scheduled"], row["ended"]) == (pod.name, pod.scheduled, pod.ended)
