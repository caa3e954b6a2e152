"""The part of /metrics that comes from the ledger."""

import json
import re
import subprocess
import time
from datetime import datetime, timezone
from decimal import Decimal

import pytest

from accounted import account, job, slurmd
from charted import OPENER
from kube_rig import free_ports
from printed import GPU, T0, Pod, event, load, ran, thing
from runner import BINARY, Recorder, eventually

NOW = datetime.now(timezone.utc)
MONTH = int(NOW.replace(day=1, hour=0, minute=0, second=0).timestamp()) - T0
LAST = time.strftime("%Y-%m", time.gmtime(T0 + MONTH - 1))
HOSTILE = 'a"b\\c\nd}'
RATES = """
currency: EUR
rates: [{from: 2020-01, cpu_core_hour: 3600, memory_gib_hour: 0, gpu_hour: {T4: 36000}}]
projects: {label: team}
discounts: [{project: a, percent: 50}]
budgets: [{project: a, amount: 99}]
"""


class Daemon:
    def __init__(self, reeve, rates=RATES, config=None, **limits):
        self.address = f"127.0.0.1:{free_ports()}"
        serve = {"listen": self.address, "metrics": limits}
        config = {"rates": "rates.yaml", "serve": serve} | (config or {})
        (reeve.directory / "rates.yaml").write_text(rates)
        (reeve.directory / "reeve.yaml").write_text(json.dumps(config))
        self.process = Recorder([BINARY, "serve", "--config=reeve.yaml"], reeve, None)
        reeve.recorders.append(self.process)
        self.process.wait_for(self.address)
        self.until(lambda: self.series("sums_ok"))

    def until(self, probe):
        def holds():
            self.text = OPENER.open(f"http://{self.address}/metrics", timeout=60).read().decode()
            return probe()

        eventually(holds, "the metrics")

    def scrape(self):
        """Until the months have been summed anew."""
        start = int(time.time())
        self.until(lambda: self.sum("sums_timestamp_seconds") > start)

    def series(self, name, **labels):
        wanted = [f"{key}={json.dumps(value)}" for key, value in labels.items()]
        found = re.findall(rf"^reeve_{name}(\{{.*\}})? (\S+)$", self.text, re.M)
        return [Decimal(value) for own, value in found if all(one in own for one in wanted)]

    def sum(self, name, **labels):
        return sum(self.series(name, **labels))


def node(name, instance_type, kind="ADDED"):
    labels = {"node.kubernetes.io/instance-type": instance_type, GPU + ".product": "T4"}
    status = {"allocatable": {"cpu": "7500m", "memory": "1Gi", GPU: "4"}}
    return event(kind, thing("Node", name, labels=labels, status=status))


@pytest.fixture
def history(reeve):
    now = int(time.time()) - T0
    gpu = {"cpu": "1500m", "memory": "1Gi", GPU: "2"}
    waits = Pod("waits", now, "b", {"cpu": "3"})
    load(
        reeve,
        [node("n1", "big"), node("n2", "big"), node("gone", "old", "DELETED")],
        ran("second", MONTH - 500, MONTH - 499),
        ran("cards", MONTH - 400, MONTH - 390, requests=gpu),
        ran("odd", MONTH - 300, MONTH - 297, labels={"team": HOSTILE}),
        ran("old", MONTH - 40 * 86400, MONTH - 39 * 86400),
        ran("recent", now - 9, now - 2, namespace="b"),
        Pod("lives", now - 5, "b", gpu).start(now - 5).events,
        waits.condition("PodScheduled", now, "False", reason="Unschedulable").emit().events,
        Pod("new", now, "b").events,
    )
    return now


def test_figures_are_exact_and_outlast_a_restart(reeve, history, require):
    daemon = Daemon(reeve)
    a = {"project": "a", "period": LAST}
    assert daemon.sum("project_cpu_core_seconds_total", **a) == 1 + 15
    assert daemon.sum("project_memory_byte_seconds_total", **a) == 11 * 2**30
    assert daemon.sum("project_gpu_seconds_total", gpu_model="T4", **a) == 20
    assert daemon.series("project_runs_total", project="a") == [2]
    assert daemon.sum("project_cost_total", currency="EUR", **a) == 216
    assert daemon.sum("invoice_amount", **a) == 108
    assert daemon.sum("invoice_budget", **a) == 99
    assert daemon.sum("project_cpu_core_seconds_total", project=HOSTILE) == 3

    assert daemon.series("pod_request", pod="lives", uid="uid-lives") == [
        Decimal("1.5"),
        2**30,
        2,
    ]
    assert daemon.series("pod_start_timestamp_seconds") == [T0 + history - 5, T0 + history - 9]
    assert daemon.series("pod_end_timestamp_seconds", pod="recent") == [T0 + history - 2]
    assert [daemon.sum("pods", state=s) for s in ("bound", "pending", "unschedulable")] == [1, 1, 1]
    assert daemon.sum("pods_ended", namespace="b", outcome="succeeded") == 1
    assert daemon.sum("requested", resource="cpu") == Decimal("1.5")
    assert daemon.sum("waiting", resource="cpu") == 4
    assert daemon.series("nodes") == daemon.series("nodes", instance_type="big") == [2]
    assert daemon.series("allocatable") == [15, 8, 2**31]

    check = [require("promtool"), "check", "metrics"]
    done = subprocess.run(check, input=daemon.text, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    daemon.process.stop()
    assert Daemon(reeve).sum("project_cost_total", **a) == 216


def test_series_are_bounded_and_sums_stay_whole(reeve, history):
    daemon = Daemon(reeve, max_pods=1, max_series=1)
    assert len(daemon.series("pod_request")) == 3 and daemon.sum("pods_omitted") >= 3
    assert daemon.series("pods") == [1, 1, 1] and daemon.sum("pods", overflow="true") == 2
    assert daemon.series("requested", overflow="true", resource="memory") == [2**30]
    assert daemon.sum("project_cpu_core_seconds_total", period=LAST) == 1 + 15 + 3
    assert not daemon.series("requested", overflow="true", namespace="b")


def test_a_counter_does_not_fall_when_an_end_is_corrected(reeve):
    pod = Pod("p", MONTH - 100).start(MONTH - 100)
    load(reeve, pod.written(MONTH - 50).emit().events)
    daemon = Daemon(reeve)
    assert daemon.sum("project_cost_total") == 50
    load(reeve, pod.finish(MONTH - 90).events)
    daemon.scrape()
    assert (daemon.sum("project_cost_total"), daemon.sum("invoice_amount")) == (50, 5)


@pytest.mark.stress
def test_a_counter_does_not_fall_through_a_failure_or_a_new_price(reeve):
    load(reeve, ran("p", MONTH - 100, MONTH - 50))
    daemon = Daemon(reeve)
    assert daemon.sum("project_cost_total") == 50
    (reeve.directory / "rates.yaml").write_text(RATES.replace("2020-01", "2999-01"))
    daemon.until(lambda: daemon.series("sums_ok") == [0])
    (reeve.directory / "rates.yaml").write_text(RATES.replace("hour: 3600,", "hour: 720,"))
    daemon.until(lambda: daemon.sum("invoice_amount") == 5)
    assert daemon.sum("project_cost_total") == 50


def test_counters_join_jobs_to_pods_as_the_config_says(reeve):
    load(reeve, slurmd(start=MONTH - 100).finish(MONTH - 50).events)
    account(reeve, job(1, MONTH - 100, MONTH - 90))
    daemon = Daemon(reeve, config={"jobs": {"namespaces": ["elsewhere"]}})
    seconds = daemon.sum("project_cpu_core_seconds_total")

    def used(*flags):
        return round(sum(row["cpu_core_hours"] for row in reeve.rows("usage", *flags)) * 3600)

    assert seconds == used("--config=reeve.yaml") != used()


def test_use_with_no_price_is_shown_and_said_once(reeve, history):
    daemon = Daemon(reeve, RATES.replace("T4", "H100"))
    daemon.scrape()
    assert daemon.series("sums_ok") == [0] and not daemon.series("project_cost_total")
    assert daemon.sum("project_gpu_seconds_total", project="a") == 20
    assert len(re.findall("/metrics lacks.*T4", daemon.process.log)) == 1
