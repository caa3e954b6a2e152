"""`reconcile` against a real Prometheus: one that scrapes a real scheduler, and made-up pasts."""

import heapq
import time
from collections import Counter
from decimal import Decimal

import pytest

import churn
from kube_api import rfc3339
from printed import GPU, T0, Pod, at, load, node, ran
from prom_rig import History, Prometheus, scheduler_job
from runner import eventually
from workload import HOUR, recorded
from workload import Pod as LivePod

METRIC = "kube_pod_resource_request"
BOUND = METRIC + '{node!=""}'
SCRAPE = 30


def run_churn(cluster, pods, speed):
    """The lives of churn.py, but faster."""
    world, origin = churn.World(cluster.api, backdate=False), time.time()
    churn.prepare(world.api)
    queue = [(start, i, life) for i, (start, life) in enumerate(churn.plan(world, pods, seed=3))]
    heapq.heapify(queue)
    while queue:
        due, i, life = heapq.heappop(queue)
        time.sleep(max(0, origin + due / speed - time.time()))
        if (delay := next(life, None)) is not None:
            heapq.heappush(queue, (due + delay, i, life))
    return [pod for pod in world.pods if pod.scheduled]


def scraped(prometheus, pod):
    eventually(lambda: prometheus.query(f'{METRIC}{{pod="{pod.name}"}}'), "a scrape", 90)


def test_finds_exactly_the_pods_that_prometheus_missed(reeve, new_cluster, require, tmp_path):
    require("prometheus")
    cluster = new_cluster(scheduler=True)
    recorder = reeve.record("--kubeconfig", cluster.kubeconfig)
    with Prometheus(tmp_path, jobs=[scheduler_job(cluster)], interval=2) as prometheus:
        scraped(prometheus, LivePod(cluster.api, "default", "first").start())
        start = int(time.time()) // 60 * 60
        pods = run_churn(cluster, pods=100, speed=4)
        end = (int(time.time()) // 5 + 1) * 5
        eventually(lambda: time.time() > end + 1, "the last sample")
        last = LivePod(cluster.api, "default", "last").start()
        scraped(prometheus, last)
        recorded(reeve, last)
        recorder.stop()

        command = ["reconcile", "--prometheus", prometheus.url]
        window = ["--from", rfc3339(start), "--to", rfc3339(end), "-n", ",".join(churn.NAMESPACES)]
        uses = Counter(pod.name for pod in pods)
        # At a step shorter than the scrape interval, every sample that was stored is seen.
        stored = prometheus.query(BOUND + "[1h]")
        for step, series in (1, stored), (5, prometheus.query_range(BOUND, start, end, 5)):
            seen = {one["metric"]["pod"] for one in series}
            missed = {pod.uid for pod in pods if pod.name not in seen}
            # Samples do not say which pod of a reused name they show.
            unsure = {pod.uid for pod in pods if pod.name in seen and uses[pod.name] > 1}
            rows = reeve.rows(*command, "--step", step)
            found = {row["uid"] for row in rows if row["finding"] == "missed_by_sampling"}
            assert found - unsure - {last.uid} == missed
            assert {"subsecond", "no_requests"} <= {pod.case for pod in pods if pod.uid in missed}
            assert len(seen) > 20
            assert {row["uid"] for row in rows if row["finding"] == "name_reused"} <= unsure

        sums = reeve.rows(*command, *window, "--step", 5, "--summary")
        cores = METRIC + '{node!="",resource="cpu",namespace!="default"}'
        series = prometheus.query_range(cores, start, end - 1, 5)
        hours = sum(float(value) for one in series for _, value in one["values"]) * 5 / HOUR
        assert sums[-1]["finding"] == "other_total"
        assert sums[-1]["cpu_core_hours"] == pytest.approx(hours, abs=1e-6)


def scrapes(start, end):
    """The times of the scrapes that fall into a life, at 10 s and 40 s past each minute."""
    return [T0 + time for time in range(10, 3 * HOUR, SCRAPE) if start <= time < end]


def add_series(history, namespace, pod, times, cpu=1):
    for resource, value in ("cpu", cpu), ("memory", 2**30):
        history.add(
            METRIC, times, value, namespace=namespace, pod=pod, node="n1", resource=resource
        )


def namesake(uid, start, end):
    pod = Pod("p", start, namespace="reused")
    pod.metadata["uid"] = uid
    return pod.start(start).finish(end).events[1:]


def resized(namespace, start, sizes, end):
    """It starts with one core. `sizes` are pairs of a time and a number of cores."""
    pod = Pod("p", start, namespace).start(start)
    for when, cores in sizes:
        pod.written(when, "resize").resize(cpu=str(cores), memory="1Gi")
    return pod.finish(end).events


# The namespace: the ledger's events, Prometheus's series, the findings, the exit code.
CASES = {
    "agrees": (ran("p", 5, 1000, namespace="agrees"), [(5, 1000)], [], 0),
    "short": (ran("p", 65, 95, namespace="short"), [(65, 95)], ["missed_by_sampling"], 0),
    "unscraped": (ran("p", 105, 125, namespace="unscraped"), [], ["missed_by_sampling"], 0),
    "free": (
        ran("p", 0, 1000, namespace="free", requests={"cpu": "0"}),
        [],
        ["missed_by_sampling"],
        0,
    ),
    "reused": (
        namesake("one", 0, 500) + namesake("two", 505, 1000),
        [(0, 1000)],
        ["name_reused"] * 2,
        0,
    ),
    "resized": (
        resized("resized", 0, [(650, 8), (660, 1)], 1200),
        [(0, 1200)],
        ["request_differs"],
        0,
    ),
    # A scrape catches a request that was held for under a second.
    "first-second": (
        resized("first-second", 100, [(100, 8)], 1000),
        [(100, 101), (101, 1000, 8)],
        [],
        0,
    ),
    "one-second": (
        resized("one-second", 5, [(640, 8), (640, 1)], 1000),
        [(5, 640), (640, 641, 8), (641, 1000)],
        [],
        0,
    ),
    "last-second": (
        resized("last-second", 5, [(1000, 8)], 1000),
        [(5, 1000), (1000, 1001, 8)],
        [],
        0,
    ),
    "another-second": (
        resized("another-second", 5, [(340, 8), (340, 1)], 1000),
        [(5, 640), (640, 641, 8), (641, 1000)],
        ["request_differs"],
        1,
    ),
    "another-size": (
        resized("another-size", 5, [(640, 4), (640, 1)], 1000),
        [(5, 640), (640, 641, 8), (641, 1000)],
        ["request_differs"],
        1,
    ),
    "running": (Pod("p", 0, "running").start(0).events, [(0, 1000)], ["duration_differs"], 0),
    "outage": (ran("p", 4000, 5000, namespace="outage"), [], ["missed_by_sampling"], 0),
    "absent": (ran("p", 0, 1000, namespace="absent"), [], ["missed_by_other"], 1),
    "unknown": ([], [(100, 110)], ["missed_by_ledger"], 1),
    "larger": (ran("p", 0, 1000, namespace="larger"), [(0, 1000, 1.5)], ["request_differs"], 1),
    "longer": (ran("p", 0, 1000, namespace="longer"), [(0, 1500)], ["duration_differs"], 1),
    "shorter": (ran("p", 0, 1000, namespace="shorter"), [(0, 500)], ["duration_differs"], 1),
}


def made_up_past():
    """With no data at all in the second hour."""
    history = History()
    add_series(history, "kube-system", "dns", scrapes(0, HOUR) + scrapes(2 * HOUR, 3 * HOUR))
    for namespace, (_, series, _, _) in CASES.items():
        for start, end, *cpu in series:
            add_series(history, namespace, "p", scrapes(start, end), *cpu)
    add_series(history, "gpu", "p", scrapes(50, 125))
    labels = {"namespace": "gpu", "pod": "p", "node": "n1", "resource": GPU}
    history.add(METRIC, scrapes(50, 125), 1, **labels)
    state = {"namespace": "state", "pod": "p", "uid": "uid-p"}
    for resource, value in ("cpu", 1), ("memory", 2**30):
        labels = state | {"container": "app", "node": "n1", "resource": resource}
        history.add("kube_pod_container_resource_requests", scrapes(50, 590), value, **labels)
    history.add("kube_pod_status_phase", scrapes(50, 590), phase="Running", **state)
    return history


@pytest.fixture(scope="module")
def past(require, tmp_path_factory):
    require("prometheus")
    with Prometheus(tmp_path_factory.mktemp("past"), made_up_past(), lookback=SCRAPE) as server:
        yield server


def reconcile(prometheus, namespace, window=(0, 3 * HOUR)):
    times = ["--from", at(window[0]), "--to", at(window[1])]
    return ["reconcile", "--prometheus", prometheus.url, "-n", namespace, *times]


@pytest.mark.parametrize("namespace", CASES)
def test_each_finding_and_its_exit_code(reeve, past, namespace):
    events, _, expected, status = CASES[namespace]
    load(reeve, [node()], events)

    rows = reeve.rows(*reconcile(past, namespace), status=status)
    assert [row["finding"] for row in rows] == expected
    assert all(row["explained"] == ("no" if status else "yes") for row in rows)


@pytest.mark.parametrize("store", ["postgresql"])
def test_a_request_of_under_a_second_in_postgresql(reeve, past):
    load(reeve, [node()], CASES["last-second"][0])
    assert reeve.rows(*reconcile(past, "last-second")) == []


def test_kube_state_metrics_as_the_source(reeve, past):
    load(reeve, ran("p", 50, 590, namespace="state"))
    assert reeve.rows(*reconcile(past, "state"), "--source", "kube-state-metrics") == []
    reeve.run(*reconcile(past, "state"), "--source", "scheduler", status=1)


def test_window_edges_make_no_difference(reeve, past):
    load(reeve, CASES["agrees"][0])
    for window in (1, 30), (61, 62), (990, 1100), (1005, 2000):
        assert reeve.rows(*reconcile(past, "agrees", window)) == []


def test_time_with_no_data_is_pointed_out(reeve, past):
    load(reeve, CASES["outage"][0])
    assert "1 pod could not be checked" in reeve.run(*reconcile(past, "outage")).stderr

    done = reeve.run("reconcile", "--prometheus", past.url, status=1)
    assert f"from {at(4000)} to {at(5001)}" in done.stderr
    assert "Prometheus has no data in the window" in done.stderr


def test_a_gpu_is_priced_by_the_model_that_the_ledger_knows(reeve, past):
    requests = {"cpu": "1", "memory": "1Gi", GPU: "1"}
    load(reeve, [node(model="H100")], ran("p", 50, 125, namespace="gpu", requests=requests))
    rates = "{from: 2026-01, cpu_core_hour: 0, memory_gib_hour: 0, gpu_hour: {H100: 36}}"
    (reeve.directory / "rates.yaml").write_text(f"currency: USD\nrates: [{rates}]\n")

    options = "--rates", "rates.yaml", "--summary"
    sums = reeve.rows(*reconcile(past, "gpu"), *options, parse_float=Decimal)
    assert [row["cost"] for row in sums[-2:]] == [Decimal("0.75"), Decimal("0.6")]


def test_samples_that_linger_are_explained_by_their_age(reeve, require, tmp_path):
    require("prometheus")
    load(reeve, CASES["agrees"][0])
    with Prometheus(tmp_path, made_up_past()) as prometheus:
        (row,) = reeve.rows(*reconcile(prometheus, "agrees"))
        reeve.run(*reconcile(prometheus, "agrees"), "--delay", SCRAPE, status=1)
    assert (row["finding"], row["other_seconds"]) == ("duration_differs", 1260)


def test_a_pod_in_a_gap_of_the_ledger_is_said_to_be(reeve, past, cluster):
    reeve.run("record", "--once", "--kubeconfig", cluster.kubeconfig, "-n", "unknown")
    (row,) = reeve.rows(*reconcile(past, "unknown"), status=1)
    assert row["note"] == "in a gap of the ledger: recording had not begun"


def test_what_was_imported_from_prometheus_is_no_check_of_it(reeve, past):
    load(reeve, CASES["running"][0])
    reeve.run("import", "prometheus", past.url, "--from", at(0), "--to", at(3 * HOUR))

    done = reeve.run("reconcile", "--prometheus", past.url, "-o", "csv")
    assert len(done.stdout.splitlines()) == 1
    assert "agreement proves nothing" in done.stderr
