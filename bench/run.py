"""Measures Reeve beside its peers; docs/performance.md gives the method."""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import bill
import checks
import guard
import kernel_log
import kube_rig
import lab
import nerc
import overview
import postgresql
import serve
import sim
import slurmrestd
import squeue
import workload
from contest import Bench, contest, judge, show
from measure import Command, median
from scale import scaled

STREAM_PODS = scaled(10_000)
LONGER_HISTORY = 4
LISTED_PODS = scaled(5_000)


def import_speed(bench: Bench) -> None:
    stream = bench.stream(STREAM_PODS)
    events, size = STREAM_PODS * workload.EVENTS_PER_POD, stream.stat().st_size
    print(f"\nImport: {STREAM_PODS} pods, {events} events of {size / events / 1e3:.1f} kB")
    jq: Command = ["jq", "-c", ".object.metadata.uid", stream]
    costs = bench.compare(["import", "watch", stream], STREAM_PODS, jq)
    contest(("reeve import watch", "jq -c .object.metadata.uid"), costs, wall=10, cpu=10)


def import_memory(bench: Bench) -> None:
    print(f"\nMemory and history: {workload.LIVE_PODS} pods alive at once")
    costs = []
    for pods in STREAM_PODS, STREAM_PODS * LONGER_HISTORY:
        command: Command = ["import", "watch", bench.stream(pods)]
        costs.append(median([bench.fill_ledger(command, pods) for _ in range(bench.runs)]))
        show(f"reeve import watch, {pods} pods", costs[-1])
    growth = costs[1].memory / costs[0].memory
    judge(f"memory at {LONGER_HISTORY} x the history", growth, "1.25 or less", growth <= 1.25)


def list_cost(bench: Bench) -> None:
    print(f"\nOne list: {LISTED_PODS} running pods on a real API server")
    with kube_rig.Cluster(bench.directory / "cluster") as cluster:
        serve.fill(cluster, LISTED_PODS)
        config = f"--kubeconfig={cluster.kubeconfig}"
        kubectl = [kube_rig.program("kubectl"), config, f"--cache-dir={bench.directory}/kubectl"]
        costs = bench.compare(
            ["record", "--once", config], LISTED_PODS, [*kubectl, "get", "pods", "-A", "-o", "json"]
        )
    contest(("reeve record --once", "kubectl get pods -A -o json"), costs, cpu=10, memory=10)


def nerc_month(bench: Bench) -> None:
    print(f"\nNERC: a month of {nerc.MONTH.pods} pods, imported and invoiced")
    costs = nerc.compare(bench.reeve, bench.directory, bench.runs)
    contest(("reeve import nerc, then bill", "json.load"), costs, cpu=3)
    share = costs[0].memory / nerc.MEMORY_LIMIT
    judge(f"memory / {nerc.MEMORY_LIMIT} MiB", share, "under 1", share < 1)


def large_bill(bench: Bench) -> None:
    print(f"\nBill: a month of {bill.PODS} pods")
    costs = bill.compare(bench.reeve, bench.directory, bench.runs)
    contest(("reeve bill", "sqlite3, GROUP BY"), costs, wall=1, cpu=1)


def queue_text(bench: Bench) -> None:
    print(f"\nsqueue: {squeue.ROWS} rows, from text to JSON lines")
    costs = squeue.compare(bench.reeve, bench.directory, bench.runs)
    contest(("reeve slurm squeue", "plain Python"), costs, wall=10, cpu=10)


def queue_reply(bench: Bench) -> None:
    print(f"\nslurmrestd: a reply of {slurmrestd.JOBS} jobs")
    costs = slurmrestd.compare(bench.reeve, bench.directory, bench.runs)
    contest(("reeve slurm squeue", "json.load"), costs, wall=5, cpu=5, memory=1)


def prolog(bench: Bench) -> None:
    print(f"\nProlog: every check of that profile, {checks.RUNS} runs")
    costs = checks.compare(bench.reeve, bench.directory)
    contest(("reeve check --profile prolog", "starting Python"), costs, wall=1, cpu=1)


def kernel(bench: Bench) -> None:
    print(f"\nKernel log: {kernel_log.SIZE / 1e9:g} GB")
    costs = kernel_log.compare(bench.reeve, bench.directory, bench.runs)
    for name, cost in costs.items():
        show(name, cost)
    ratio = costs["check xid"].wall / costs["grep -c Xid"].wall
    judge("check xid / grep, wall", ratio, "2 or less", ratio <= 2)


def guard_apply(bench: Bench) -> None:
    print("\nGuard: the gke profile on a real API server")
    costs = guard.compare(bench.reeve, bench.directory, bench.runs)
    contest(("reeve guard apply --no-wait", "kubectl get, patch, get"), costs, wall=10)


BENCHMARKS: dict[str, Callable[[Bench], None]] = {
    "import": import_speed,
    "memory": import_memory,
    "list": list_cost,
    "nerc": nerc_month,
    "bill": large_bill,
    "squeue": queue_text,
    "slurmrestd": queue_reply,
    "prolog": prolog,
    "kernel": kernel,
    "guard": guard_apply,
    "sim": sim.run,
    "serve": serve.run,
    "overview": overview.run,
    "postgresql": postgresql.run,
    "lab": lab.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reeve", type=Path, help="the binary to measure")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", choices=BENCHMARKS, action="append")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    reeve = args.reeve.resolve()
    print(
        f"Medians of {args.runs} runs on {os.cpu_count()} cores, at load {os.getloadavg()[0]:.1f}"
    )
    for name in args.only or BENCHMARKS:
        # Beside the binary, because /tmp may be in memory, where fsync costs nothing.
        with tempfile.TemporaryDirectory(prefix="bench-", dir=reeve.parent) as directory:
            BENCHMARKS[name](Bench(reeve, Path(directory), args.runs))


if __name__ == "__main__":
    main()
