"""Measures the peak memory of `reeve serve` as it records live pods, is scraped, and is read."""

import json
import random
import re
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kube_rig
import workload
from contest import SEED, Bench, judge, show
from kube_api import Api, rfc3339
from measure import Cost
from scale import scaled
from workload import CONNECTIONS

PODS = scaled(10_000)
MEMORY_LIMIT = 50  # MiB
SCRAPES = 10
PODS_WITH_SERIES = 10_000  # the default of metrics.max_pods
RATES = Path(__file__).parents[1] / "examples/rates.yaml"


def create_running_pods(kubeconfig: Path, numbers: range) -> None:
    api, rng = Api(kubeconfig), random.Random(SEED + numbers.start)
    for number in numbers:
        pod, now = workload.new_pod(rng, number), rfc3339(time.time())
        pod["spec"]["nodeName"] = workload.random_node(rng)
        pods = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods"
        api.post(pods, pod)
        status = workload.kubelet_status(pod, "Running", {"running": {"startedAt": now}}, now, now)
        api.patch(f"{pods}/{pod['metadata']['name']}/status", {"status": status})
    api.close()


def fill(cluster: kube_rig.Cluster, pods: int) -> None:
    for name in workload.NAMESPACES:
        cluster.api.post("/api/v1/namespaces", {"metadata": {"name": name}})
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        shares = [range(first, pods, CONNECTIONS) for first in range(CONNECTIONS)]
        list(pool.map(create_running_pods, [cluster.kubeconfig] * CONNECTIONS, shares))


def get(url: str) -> str:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
        return str(answer.read().decode())


def use(url: str, pods: int) -> float:
    """Two scrapers and a reader at once. Returns the daemon's CPU time."""
    paths = ["/metrics", "/metrics", "/api/v1/pods?limit=0", "/api/v1/usage"] * (SCRAPES // 2)
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(get, [url + path for path in paths]))
    scraped = answers[-3].count("\nreeve_pod_start_timestamp_seconds{")
    listed = len(json.loads(answers[-2]))
    if (scraped, listed) != (min(pods, PODS_WITH_SERIES), pods):
        raise SystemExit(f"of {pods} pods, a scrape has {scraped} and the API {listed}")
    return float(re.findall(r"\nprocess_cpu_seconds_total (.*)", get(url + "/metrics"))[0])


def serve(reeve: Path, ledger: Path, kubeconfig: Path, pods: int) -> Cost:
    flags = [f"--kubeconfig={kubeconfig}", f"--ledger={ledger}", f"--rates={RATES}"]
    command = [str(reeve), "serve", "--listen=127.0.0.1:0", *flags]
    start, log = time.perf_counter(), ""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            while "watching" not in log:
                if not process.stderr or not (line := process.stderr.readline()):
                    raise SystemExit(f"reeve serve ended:\n{log}")
                log += line
            cpu = use(re.findall(r" at (http\S+)", log)[0], pods)
            status = Path(f"/proc/{process.pid}/status").read_text()
        finally:
            process.terminate()
            process.communicate()
    peak = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024
    return Cost(time.perf_counter() - start, cpu, peak)


def run(bench: Bench) -> None:
    print(
        f"\nServe: {PODS} live pods on a real API server, listed and then scraped {SCRAPES} times"
    )
    with kube_rig.Cluster(bench.directory / "serve") as cluster:
        fill(cluster, PODS)
        costs = [
            serve(bench.reeve, bench.directory / f"serve-{number}.db", cluster.kubeconfig, PODS)
            for number in range(bench.runs)
        ]
    worst = max(costs, key=lambda cost: cost.memory)
    show("reeve serve, the largest run", worst)
    share = worst.memory / MEMORY_LIMIT
    judge(f"memory / {MEMORY_LIMIT} MiB", share, "under 1", share < 1)
