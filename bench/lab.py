"""Measures `reeve lab`: its start beside a bare control plane's, and a large backlog bound by Reeve
and by the real kube-scheduler."""

import contextlib
import json
import os
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import kube_rig
from contest import Bench, judge
from kube_api import Api, Json
from measure import cpu_seconds
from scale import SCALE, scaled
from workload import create

NODES = scaled(1_000)
PODS_PER_NODE = 10
PATIENCE = 1800
PODS = "/api/v1/namespaces/default/pods"


class Outcome(NamedTuple):
    binding: float  # wall seconds, from the scheduler's start to the last binding
    reeve: float  # CPU seconds, from the first node until every pod runs
    apiserver: float


class Lab:
    def __init__(self, reeve: Path, folder: Path) -> None:
        self.reeve, self.folder = reeve, folder

    def run(self, verb: str, *flags: str) -> str:
        command = [str(self.reeve), "lab", verb, f"--dir={self.folder}", *flags]
        env = os.environ | {"PATH": kube_rig.search_path()}
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr)
        return done.stdout

    def cpu(self, process: str) -> float:
        rows = json.loads(self.run("status", "--output=json"))
        pid = next(row["pid"] for row in rows if row["name"] == process)
        return cpu_seconds(pid)

    def await_pods(self, column: str, count: int) -> None:
        """Asks the lab's ledger, since asking the API server would add to its CPU time."""
        uri = f"{(self.folder / 'reeve-lab/ledger.db').as_uri()}?mode=ro"
        deadline = time.monotonic() + PATIENCE
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as ledger:
            while ledger.execute(f"SELECT count({column}) FROM pods").fetchone()[0] < count:
                if time.monotonic() > deadline:
                    raise SystemExit(f"not all pods were {column} in {PATIENCE} s")
                time.sleep(0.25 * max(1, SCALE))  # each count reads every pod


@contextlib.contextmanager
def new_lab(bench: Bench) -> Iterator[Lab]:
    lab = Lab(bench.reeve, bench.directory / "lab")
    try:
        yield lab
    finally:
        lab.run("down")


def start_lab(bench: Bench) -> float:
    with new_lab(bench) as lab:
        began = time.perf_counter()
        lab.run("up")
        return time.perf_counter() - began


def start_bare(bench: Bench) -> float:
    """etcd, kube-apiserver and kube-controller-manager, with nothing in them."""
    with tempfile.TemporaryDirectory(dir=bench.directory) as folder:
        cluster = kube_rig.Cluster(Path(folder))
        cluster.options.append("--controllers")
        began = time.perf_counter()
        with cluster:
            return time.perf_counter() - began


def node(number: int) -> Json:
    name = f"node-{number}"
    return {
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
        "status": {"capacity": {"cpu": "16", "memory": "64Gi", "pods": "110"}},
    }


def pod(number: int) -> Json:
    requests = {"cpu": "1", "memory": "2Gi"}
    return {
        "metadata": {"name": f"pod-{number}", "labels": {"applicationId": f"app-{number // 100}"}},
        "spec": {
            "schedulerName": "yunikorn",
            "containers": [{"name": "main", "image": "pause", "resources": {"requests": requests}}],
        },
    }


def bind_backlog(bench: Bench, scheduler: str, nodes: int) -> Outcome:
    pods = nodes * PODS_PER_NODE
    with new_lab(bench) as lab:
        lab.run("up", "--scheduler=none", "--autoscaler=none")
        kubeconfig, idle = lab.folder / "kubeconfig", lab.cpu("apiserver")
        create(kubeconfig, "/api/v1/nodes", [node(number) for number in range(nodes)])
        create(kubeconfig, PODS, [pod(number) for number in range(pods)])
        lab.await_pods("created", pods)
        filling = lab.cpu("reeve")  # a change of switches starts that process again

        began = time.perf_counter()
        autoscaler = "reeve" if scheduler == "reeve" else "none"
        lab.run("up", f"--scheduler={scheduler}", f"--autoscaler={autoscaler}")
        lab.await_pods("scheduled", pods)
        binding = time.perf_counter() - began
        lab.await_pods("started", pods)
        outcome = Outcome(binding, filling + lab.cpu("reeve"), lab.cpu("apiserver") - idle)
        with contextlib.closing(Api(kubeconfig)) as api:
            for odd in api.get(f"{PODS}?fieldSelector=status.phase!%3DRunning&limit=1")["items"]:
                raise SystemExit(f"with --scheduler {scheduler}, a pod does not run: {odd}")
        return outcome


def run(bench: Bench, nodes: int = NODES) -> None:
    print("\nLab: from nothing to ready")
    pairs = [(start_lab(bench), start_bare(bench)) for _ in range(bench.runs)]
    lab = statistics.median(first for first, _ in pairs)
    bare = statistics.median(second for _, second in pairs)
    print(
        f"  {'reeve lab up':32}{lab:8.3f} s wall\n  {'the bare control plane':32}{bare:8.3f} s wall"
    )
    judge("lab / bare, wall", lab / bare, "1.5 or less", lab <= 1.5 * bare)

    print(f"\nLab: {nodes * PODS_PER_NODE} waiting pods on {nodes} nodes, one run each")
    ours = bind_backlog(bench, "reeve", nodes)
    print(f"  {'reeve, with its recorder':32}{ours.reeve:8.3f} s CPU")
    print(f"  {'kube-apiserver':32}{ours.apiserver:8.3f} s CPU")
    share = ours.reeve / ours.apiserver
    judge("reeve / kube-apiserver, cpu", share, "under 0.1", share < 0.1)
    print(f"  {'bound by reeve':32}{ours.binding:8.3f} s wall")
    theirs = bind_backlog(bench, "kube", nodes)
    print(f"  {'bound by kube-scheduler':32}{theirs.binding:8.3f} s wall")
    lead = theirs.binding / ours.binding
    judge("kube-scheduler / reeve, wall", lead, "over 1", lead > 1)
