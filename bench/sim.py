"""The simulator beside the real kube-scheduler and its API server, in pods for each CPU second.

The load is Jobs of many sizes and run times in 40 queues, on nodes that Karpenter buys and
consolidates. Each Job runs a few pods at a time, so they start and end at different moments."""

import json
import random
import re
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import kube_rig
from contest import SEED, Bench, judge, show
from kube_api import Api, Json
from measure import Command, Cost, cpu_seconds, measure, median
from scale import SCALE
from workload import create

PODS, NODES = 1_000_000 * max(1, round(SCALE)), 5_000  # fewer pods would not fill the nodes
PEER_PODS = 10_000
MEMORY_LIMIT = 2048
CORES = 16  # of a node
JOBS_PER_NODE = 0.4
PARALLELISM = 24
DEPARTMENTS, TEAMS = 5, 8
SIZES = [(500, 1), (500, 2), (1000, 2), (1000, 4), (1000, 8), (2000, 4), (2000, 8), (4000, 16)]


class Load(NamedTuple):
    pods: int
    nodes: int  # that it needs at its height
    backlog: bool = False  # all the pods are there from the start

    def __str__(self) -> str:
        return f"{self.pods} pods{' at once' if self.backlog else ''}, {self.nodes} nodes"


def manifest(version: str, kind: str, name: str, **fields: Json) -> Json:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}} | fields


def container(size: tuple[int, int]) -> Json:
    requests = {"cpu": f"{size[0]}m", "memory": f"{size[1]}Gi"}
    return {"name": "main", "image": "pause", "resources": {"requests": requests}}


def node(name: str, cores: int) -> Json:
    size = {"cpu": str(cores), "memory": f"{cores * 4}Gi", "pods": "110"}
    return manifest("v1", "Node", name, status={"capacity": size, "allocatable": size})


def queues(load: Load) -> Json:
    """A team may take a little more than its share, so the busier ones meet their limit."""
    share = load.nodes * CORES // (DEPARTMENTS * TEAMS)
    resources = {"guaranteed": {"vcore": share // 2}, "max": {"vcore": share * 11 // 10}}
    teams = [{"name": f"t{team}", "resources": resources} for team in range(TEAMS)]
    departments = [{"name": f"d{number}", "queues": teams} for number in range(DEPARTMENTS)]
    partition = {
        "name": "default",
        "nodesortpolicy": {"type": "binpacking"},
        "placementrules": [{"name": "provided"}],
        "queues": [{"name": "root", "submitacl": "*", "queues": departments}],
    }
    text = json.dumps({"partitions": [partition]})
    config = manifest("v1", "ConfigMap", "yunikorn-configs", data={"queues.yaml": text})
    config["metadata"]["namespace"] = "yunikorn"
    return config


def pool(load: Load) -> list[Json]:
    def one_of(key: str, *values: str) -> Json:
        return {"key": key, "operator": "In", "values": values}

    node_class = {"group": "karpenter.kwok.sh", "kind": "KWOKNodeClass", "name": "default"}
    requirements = [
        one_of("karpenter.sh/capacity-type", "on-demand"),
        one_of("karpenter.kwok.sh/instance-size", "xlarge", "2xlarge", "4xlarge"),
    ]
    spec = {
        "template": {"spec": {"nodeClassRef": node_class, "requirements": requirements}},
        "limits": {"cpu": load.nodes * CORES * 11 // 10},
        "disruption": {"consolidationPolicy": "WhenEmptyOrUnderutilized", "consolidateAfter": "1m"},
    }
    boot = {"nodeRegistrationDelay": "45s"}
    return [
        manifest("karpenter.kwok.sh/v1alpha1", "KWOKNodeClass", "default", spec=boot),
        manifest("karpenter.sh/v1", "NodePool", "default", spec=spec),
    ]


def job(rng: random.Random, number: int, pods: int, at_once: bool) -> Json:
    queue = f"root.d{rng.randrange(DEPARTMENTS)}.t{rng.randrange(TEAMS)}"
    template = {
        "metadata": {
            "labels": {"applicationId": f"job-{number}", "queue": queue},
            "annotations": {"reeve.dev/duration": f"{rng.randint(600, 1800)}s"},
        },
        "spec": {"restartPolicy": "Never", "containers": [container(rng.choice(SIZES))]},
    }
    spec = {"completions": pods, "parallelism": pods if at_once else PARALLELISM}
    made = manifest("batch/v1", "Job", f"job-{number}", spec=spec | {"template": template})
    made["spec"]["backoffLimit"] = 100 * pods  # consolidation's evictions count as failures
    made["metadata"]["annotations"] = {"reeve.dev/submit-at": f"{rng.randrange(600)}s"}
    return made


def write(load: Load, folder: Path) -> Path:
    rng, jobs = random.Random(SEED), round(load.nodes * JOBS_PER_NODE)
    objects = [queues(load), node("first", 2), *pool(load)]
    objects += [job(rng, number, load.pods // jobs, load.backlog) for number in range(jobs)]
    path = folder / f"sim-{load.pods}-{load.nodes}-{load.backlog}.yaml"
    path.write_text("\n---\n".join(map(json.dumps, objects)))
    return path


def simulate(bench: Bench, load: Load) -> Cost:
    command: Command = [bench.reeve, "sim", "-f", write(load, bench.directory), "-o", "json"]
    summary = json.loads(subprocess.check_output(command))
    if summary["finished"] != load.pods or summary["peak_nodes"] < load.nodes * 0.9:
        raise SystemExit(f"the simulation of {load} did something else: {summary}")
    cost = median([measure(command) for _ in range(bench.runs)])
    show(str(load), cost)
    print(f"    {summary['peak_nodes']} nodes at most; removed: {summary['nodes_removed']}")
    return cost


def pods_bound(metrics: Api) -> int:
    pattern = r'^scheduler_schedule_attempts_total\{.*result="scheduled"\} (\d+)'
    found = re.search(pattern, metrics.text("GET", "/metrics"), re.M)
    return int(found[1]) if found else 0


def real_rate(folder: Path, nodes: int, pods: int) -> float:
    """Only binding counts: not making the pods, the scheduler's start, or what etcd uses."""
    rng = random.Random(SEED)
    specs = [{"containers": [container(rng.choice(SIZES))]} for _ in range(pods)]
    with kube_rig.Cluster(folder) as cluster:
        create(
            cluster.kubeconfig,
            "/api/v1/nodes",
            [node(f"n{number}", CORES) for number in range(nodes)],
        )
        waiting = [manifest("v1", "Pod", f"p{i}", spec=spec) for i, spec in enumerate(specs)]
        create(cluster.kubeconfig, "/api/v1/namespaces/default/pods", waiting)
        command = [
            kube_rig.program("kube-scheduler"),
            f"--kubeconfig={cluster.kubeconfig}",
            "--kube-api-qps=100000",
            "--kube-api-burst=100000",
            "--leader-elect=false",
            "--bind-address=127.0.0.1",
            f"--secure-port={cluster.port + 3}",
            f"--tls-cert-file={cluster.pki}/server.crt",
            f"--tls-private-key-file={cluster.pki}/server.key",
            "--authorization-always-allow-paths=/metrics",
        ]
        scheduler = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        pids = scheduler.pid, int((folder / "run/apiserver.pid").read_text())
        metrics, readings = Api(cluster.kubeconfig, port=cluster.port + 3), []
        try:
            while (bound := pods_bound(metrics)) < pods:
                if bound:
                    readings.append((bound, sum(map(cpu_seconds, pids))))
                time.sleep(1 if bound else 0.2)
        finally:
            metrics.close()
            scheduler.kill()
            scheduler.wait()
    if len(readings) < 2:
        raise SystemExit("the scheduler was done too soon to be measured")
    return (readings[-1][0] - readings[0][0]) / (readings[-1][1] - readings[0][1])


def run(bench: Bench) -> None:
    print("\nSimulator: queues, provisioning and consolidation")
    full = simulate(bench, Load(PODS, NODES))
    share = full.memory / MEMORY_LIMIT
    judge(f"memory / {MEMORY_LIMIT} MiB", share, "under 1", share < 1)
    for tenth in Load(PODS // 10, NODES), Load(PODS // 10, NODES // 10):
        growth = full.cpu / simulate(bench, tenth).cpu
        judge("ten times these pods, CPU", growth, "12 or less", growth <= 12)
    backlogs = [simulate(bench, Load(pods, NODES // 10, True)) for pods in (PODS // 10, PODS)]
    growth = backlogs[1].cpu / backlogs[0].cpu
    judge("ten times the backlog, CPU", growth, "12 or less", growth <= 12)

    ours, theirs = PODS / full.cpu, real_rate(bench.directory / "sim-peer", NODES, PEER_PODS)
    print(f"  {'reeve sim':32}{ours:8.0f} pods a CPU second")
    print(f"  {'kube-scheduler and API server':32}{theirs:8.0f} pods a CPU second")
    judge("reeve / peer", ours / theirs, "1000 or more", ours >= 1000 * theirs)
