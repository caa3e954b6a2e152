"""`kill -9` again and again under churn, with one recorder on a ledger and with two."""

import contextlib
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from runner import Reeve, eventually
from truth import Churn, assert_equals_truth, catch_up, churned_pods, facts, reported_usage
from workload import Pod

pytestmark = pytest.mark.stress


class Victims:
    """The recorders of one ledger."""

    def __init__(self, reeve, cluster, count, seed):
        self.reeve, self.rng = reeve, random.Random(seed)
        self.flag = f"--kubeconfig={cluster.kubeconfig}"
        self.running = [reeve.record(self.flag) for _ in range(count)]

    def last_write(self):
        with contextlib.suppress(FileNotFoundError):
            return self.reeve.ledger.with_name("ledger.db-wal").stat().st_mtime_ns

    def await_moment(self, victim):
        """Any moment of its start; one in or just after a commit; or, rarely, a quiet one."""
        kind = self.rng.random()
        if kind < 0.35:
            time.sleep(self.rng.uniform(0, 0.25))
        elif kind < 0.96:
            time.sleep(0.1)
            before, deadline = self.last_write(), time.monotonic() + 0.5
            while self.last_write() == before and time.monotonic() < deadline:
                time.sleep(0.001)
            time.sleep(self.rng.uniform(0, 0.002))
        else:
            victim.wait_for(r"\bwatching\b")

    def kill(self):
        victim = self.running.pop(self.rng.randrange(len(self.running)))
        self.await_moment(victim)
        victim.kill()
        self.reeve.recorders.remove(victim)
        assert "error" not in victim.log
        self.reeve.run("ledger", "verify")

    def revive(self):
        self.running.append(self.reeve.record(self.flag, wait=False))

    def kill_often(self, count):
        """The last one stays dead."""
        for _ in range(count - 1):
            self.kill()
            self.revive()
        self.kill()

    def position(self):
        (row,) = self.reeve.sql("SELECT version FROM position WHERE kind = 'Pod'")
        return int(row["version"])


def drop_history(cluster, survivors):
    """Leaves nothing to go on from for a recorder that is dead, but for those that have lived."""
    time.sleep(1.5)
    marker = Pod(cluster.api, "default", f"marker-{time.monotonic_ns()}", node="")
    version = int(cluster.api.get(marker.path)["metadata"]["resourceVersion"])
    eventually(lambda: survivors.position() >= version, "the other recorder")
    cluster.compact(version)


def assert_exact_outside_gaps(reeve, churn):
    gaps, rows = reeve.rows("ledger", "gaps"), churned_pods(reeve)
    assert gaps and rows.keys() <= churn.pods.keys()
    for uid, pod in churn.facts().items():
        if not any(pod["ended"] and gap["from"] <= pod["ended"] <= gap["to"] for gap in gaps):
            assert facts(rows[uid]) == pod

    first, last = churn.window()
    edges = [first, *(gap[edge] for gap in gaps for edge in ("from", "to")), last]
    windows = [(start, end) for start, end in zip(edges[::2], edges[1::2]) if start < end]
    assert any(churn.usage("namespace", *window) for window in windows)
    for window in windows:
        assert reported_usage(reeve, "namespace", *window) == churn.usage("namespace", *window)
    inexact = sum(uid not in rows or facts(rows[uid]) != pod for uid, pod in churn.facts().items())
    print(f"one recorder: {len(gaps)} gaps, with {inexact} of {len(churn.pods)} pods inexact")


def test_killed_recorders_lose_nothing_outside_gaps(new_cluster, tmp_path_factory, sized, seeded):
    rounds, kills = sized((1, 8), (10, 100))
    # The watch cache would go on serving what etcd has dropped.
    cluster = new_cluster(apiserver_args=["--watch-cache=false"])
    with contextlib.ExitStack() as stack:
        one, two = both = [
            Victims(
                stack.enter_context(contextlib.closing(Reeve(tmp_path_factory.mktemp("killed")))),
                cluster,
                count,
                seeded.random(),
            )
            for count in (1, 2)
        ]
        with Churn.endless(cluster, seeded.randrange(10**6), sized(8, 3), sized(1, 10)) as churn:
            for _ in range(rounds):
                with ThreadPoolExecutor() as pool:
                    list(pool.map(lambda victims: victims.kill_often(kills), both))
                drop_history(cluster, two)
                one.revive()
                two.revive()
            one.running[0].wait_for(r"\bwatching\b")
            eventually(lambda: len(churned_pods(two.reeve)) > 40, "pods of every case", 120)
        catch_up(cluster, one.reeve, two.reeve)
        for recorder in one.running + two.running:
            recorder.stop()

    assert_equals_truth(two.reeve, churn)
    assert_exact_outside_gaps(one.reeve, churn)
    one.reeve.run("ledger", "verify")
