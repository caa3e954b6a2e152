"""Seeded pods of the size and shape that a Job's pods have on a real cluster."""

import contextlib
import json
import random
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from kube_api import Api, Json, rfc3339

NAMESPACES = [f"project-{number}" for number in range(20)]
CONNECTIONS = 4
LIVE_PODS = 500
EVENTS_PER_POD = 7
EVENTS_PER_SECOND = 5
START = 1_735_689_600  # 2025-01-01
LIST_KEYS = ("name", "type", "mountPath", "uid", "ip")


def owned_fields(value: Any) -> Json:
    """`value` as managedFields spells it."""
    if isinstance(value, dict):
        return {f"f:{key}": owned_fields(item) for key, item in value.items()}
    fields: Json = {}
    for item in value if isinstance(value, list) else []:
        if isinstance(item, dict) and "restartCount" not in item:  # statuses are atomic
            if key := next((key for key in LIST_KEYS if key in item), None):
                fields[f'k:{{"{key}":"{item[key]}"}}'] = {".": {}} | owned_fields(item)
    return fields


def manager(name: str, time: str, owns: Json) -> Json:
    entry = {"apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": owned_fields(owns)}
    return entry | {"manager": name, "operation": "Update", "time": time}


def random_uid(rng: random.Random) -> str:
    return str(uuid.UUID(int=rng.getrandbits(128), version=4))


def random_node(rng: random.Random) -> str:
    return f"node-{rng.randrange(100)}"


def new_pod(rng: random.Random, number: int) -> Json:
    """What a Job controller would post."""
    job, job_uid = f"train-{number}", random_uid(rng)
    requests = {
        "cpu": rng.choice(["100m", "500m", "1", "4"]),
        "memory": rng.choice(["256Mi", "1536Mi", "4Gi", "500M"]),
    }
    if rng.random() < 0.2:
        requests["nvidia.com/gpu"] = rng.choice(["1", "2", "8"])
    container = {
        "name": "app",
        "image": "images.example/train:1.0",
        "imagePullPolicy": "IfNotPresent",
        "command": ["python3", "train.py", f"--seed={rng.getrandbits(32)}"],
        "env": [{"name": "RUN", "value": job}, {"name": "THREADS", "value": "4"}],
        "resources": {"limits": requests, "requests": requests},
        "terminationMessagePath": "/dev/termination-log",
        "volumeMounts": [
            {"name": "work", "mountPath": "/scratch"},
            {"name": "data", "mountPath": "/data", "readOnly": True},
        ],
    }
    metadata = {
        "name": f"{job}-{rng.getrandbits(20):05x}",
        "namespace": rng.choice(NAMESPACES),
        "labels": {"batch.kubernetes.io/job-name": job, "team": rng.choice("abcdef")},
        "ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": job, "uid": job_uid}],
    }
    wait = {"effect": "NoExecute", "operator": "Exists", "tolerationSeconds": 300}
    spec = {
        "containers": [container],
        "dnsPolicy": "ClusterFirst",
        "enableServiceLinks": True,
        "preemptionPolicy": "PreemptLowerPriority",
        "restartPolicy": "Never",
        "serviceAccountName": "default",
        "schedulerName": "default-scheduler",
        "terminationGracePeriodSeconds": 30,
        "tolerations": [
            wait | {"key": "node.kubernetes.io/not-ready"},
            wait | {"key": "node.kubernetes.io/unreachable"},
        ],
        "volumes": [
            {"name": "work", "emptyDir": {}},
            {"name": "data", "persistentVolumeClaim": {"claimName": "training-data"}},
        ],
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def condition(kind: str, true: bool, time: str) -> Json:
    return {"lastProbeTime": None, "lastTransitionTime": time, "status": str(true), "type": kind}


def kubelet_status(pod: Json, phase: str, state: Json, scheduled: str, now: str) -> Json:
    app, running = pod["spec"]["containers"][0], "running" in state
    digest = pod["metadata"]["ownerReferences"][0]["uid"].replace("-", "") * 2
    container = {
        "containerID": f"containerd://{digest}",
        "image": app["image"],
        "imageID": f"images.example/train@sha256:{digest}",
        "name": app["name"],
        "ready": running,
        "resources": app["resources"],
        "restartCount": 0,
        "state": state,
    }
    conditions = [condition(kind, True, scheduled) for kind in ("Initialized", "PodScheduled")]
    conditions += [condition(kind, running, now) for kind in ("Ready", "ContainersReady")]
    return {
        "conditions": conditions,
        "containerStatuses": [container],
        "hostIP": "192.0.2.10",
        "phase": phase,
        "startTime": scheduled,
    }


def create(kubeconfig: Path, path: str, objects: list[Json]) -> None:
    def share(first: int) -> None:
        with contextlib.closing(Api(kubeconfig)) as api:
            for each in objects[first::CONNECTIONS]:
                api.post(path, each)

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(share, range(CONNECTIONS)))


class Stream:
    """A watch stream in which LIVE_PODS are alive at once, however long it is."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.version = 0

    def now(self) -> str:
        return rfc3339(START + self.version // EVENTS_PER_SECOND)

    def life(self, number: int) -> Iterator[tuple[str, Json]]:
        pod = new_pod(self.rng, number)
        metadata = pod["metadata"]
        creator = manager("kube-controller-manager", self.now(), pod)
        metadata.update(
            creationTimestamp=self.now(), managedFields=[creator], uid=random_uid(self.rng)
        )
        metadata["generation"] = 1
        pod["status"] = {"phase": "Pending"}
        yield "ADDED", pod

        scheduled = self.now()
        pod["spec"]["nodeName"] = random_node(self.rng)
        pod["status"]["conditions"] = [condition("PodScheduled", True, scheduled)]
        yield "MODIFIED", pod

        def report(phase: str, state: Json) -> tuple[str, Json]:
            pod["status"] = kubelet_status(pod, phase, state, scheduled, self.now())
            kubelet = manager("kubelet", self.now(), {"status": pod["status"]})
            metadata["managedFields"] = [creator, kubelet | {"subresource": "status"}]
            return "MODIFIED", pod

        yield report("Pending", {"waiting": {"reason": "ContainerCreating"}})
        run = {"startedAt": self.now()}
        yield report("Running", {"running": run})
        ending = {"exitCode": 0, "finishedAt": self.now(), "reason": "Completed"}
        yield report("Succeeded", {"terminated": ending | run})
        metadata.update(deletionGracePeriodSeconds=0, deletionTimestamp=self.now(), generation=2)
        yield "MODIFIED", pod
        yield "DELETED", pod

    def write(self, path: Path, pods: int) -> None:
        live: list[Iterator[tuple[str, Json]]] = []
        born = 0
        with path.open("w") as file:
            while live or born < pods:
                while len(live) < LIVE_PODS and born < pods:
                    live.append(self.life(born))
                    born += 1
                life = self.rng.choice(live)
                kind, pod = next(life)
                if kind == "DELETED":
                    live.remove(life)
                self.version += 1
                pod["metadata"]["resourceVersion"] = str(self.version)
                print(json.dumps({"type": kind, "object": pod}, separators=(",", ":")), file=file)
