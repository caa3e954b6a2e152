"""Live churn against the truth that the churn script writes down."""

import contextlib
import random
import time
from types import SimpleNamespace

import pytest

import churn as script
from runner import Reeve, eventually
from truth import Churn, assert_equals_truth, catch_up, churned_pods, facts
from workload import pods_by_uid

pytestmark = pytest.mark.stress

OUTCOMES = {
    "plain": ("succeeded", "finished"),
    "subsecond": ("succeeded", "finished"),
    "failed": ("failed", "finished"),
    "oom_killed": ("failed", "finished"),
    "init_failed": ("failed", "finished"),
    "start_error": ("failed", "finished"),
    "rejected": ("failed", "status"),
    "evicted": ("evicted", "finished"),
    "evicted_unknown": ("evicted", "status"),
    "deleted_running": ("deleted", "finished"),
    "force_deleted": ("deleted", "deleted"),
    "never_scheduled": ("never_scheduled", "deleted"),
    "still_running": ("running", None),
}


@pytest.fixture(scope="module")
def live(module_cluster, tmp_path_factory, sized):
    """One run in real time, recorded into three ledgers, each under its own hardship."""
    config = f"--kubeconfig={module_cluster.kubeconfig}"
    rng = random.Random(1)
    with contextlib.ExitStack() as stack:
        steady, killed, doubled = ledgers = [
            stack.enter_context(contextlib.closing(Reeve(tmp_path_factory.mktemp(name))))
            for name in ("steady", "killed", "doubled")
        ]
        lasting = [reeve.record(config) for reeve in (steady, doubled, doubled)]
        victim = killed.record(config)
        readings = []
        size, pace = sized(((70, "--spread=4", "--longest=1"), 0.2), ((200,), 1))
        with Churn(module_cluster, 2, *size) as churn:
            while churn.running() or len(killed.recorders) <= 3:
                time.sleep(pace * rng.uniform(0, 3))
                victim.kill()
                readings.append(pods_by_uid(steady))
                time.sleep(pace * rng.uniform(0, 2))
                victim = killed.record(config)
        catch_up(module_cluster, *ledgers)
        for recorder in *lasting, victim:
            recorder.stop()
    return SimpleNamespace(
        churn=churn, steady=steady, killed=killed, doubled=doubled, readings=readings
    )


def test_every_pod_time_request_and_sum_is_exact(live):
    assert_equals_truth(live.steady, live.churn)


def test_a_recorder_killed_again_and_again_loses_nothing(live):
    assert_equals_truth(live.killed, live.churn)


def test_two_recorders_on_one_ledger_double_nothing(live):
    assert_equals_truth(live.doubled, live.churn)


def test_readers_see_a_growing_ledger_while_it_is_written(live):
    assert len({len(reading) for reading in live.readings}) > 2
    for earlier, later in zip(live.readings, live.readings[1:]):
        assert earlier.keys() <= later.keys()


@pytest.mark.parametrize("case", OUTCOMES)
def test_outcome_and_source_of_the_end(live, case):
    rows = churned_pods(live.steady)
    found = [rows[uid] for uid, pod in live.churn.pods.items() if pod["kind_of_case"] == case]
    assert {(row["outcome"], row["end_source"]) for row in found} == {OUTCOMES[case]}


def test_gpu_model_is_the_nodes(live):
    rows = [row for row in churned_pods(live.steady).values() if row["gpus"] and row["node"]]
    assert {(row["node"], row["gpu_model"]) for row in rows} == {
        (node, model) for node, model in script.NODES.items() if model
    }


@pytest.mark.parametrize("seed", [3, pytest.param(4, marks=pytest.mark.long)])
def test_backdated_churn_at_full_speed_is_exact(reeve, new_cluster, seed, sized):
    cluster = new_cluster()
    recorder = reeve.record("--kubeconfig", cluster.kubeconfig)
    with Churn(cluster, seed, sized(80, 300), "--backdate") as churn:
        pass
    catch_up(cluster, reeve)
    recorder.stop()
    assert_equals_truth(reeve, churn)


def test_nothing_is_lost_outside_a_gap_when_the_server_restarts(reeve, new_cluster, sized):
    cluster = new_cluster()
    recorder = reeve.record("--kubeconfig", cluster.kubeconfig)
    step, unseen = sized(12, 60), set()

    def await_pods(count):
        eventually(lambda: len(pods_by_uid(reeve)) >= count, f"{count} pods", 120)

    def has_missed_a_life(known):
        present = {pod["metadata"]["uid"] for pod in cluster.api.get("/api/v1/pods")["items"]}
        unseen.update(present - known.keys())
        return unseen - present

    with Churn.endless(cluster, 5, rate=8, longest=sized(1, 10)) as churn:
        await_pods(step)
        cluster.restart_apiserver()
        await_pods(len(pods_by_uid(reeve)) + step)
        # The second time the recorder is away too, and the history it missed is gone.
        recorder.kill()
        known = pods_by_uid(reeve)
        eventually(lambda: has_missed_a_life(known), "a pod to come and go unseen")
        cluster.compact()
        cluster.restart_apiserver()
        recorder = reeve.record("--kubeconfig", cluster.kubeconfig)
        await_pods(len(pods_by_uid(reeve)) + 4 * step)
    catch_up(cluster, reeve)
    recorder.stop()

    rows, gaps = churned_pods(reeve), reeve.rows("ledger", "gaps")
    expected = churn.facts()
    inexact = [uid for uid in expected if uid not in rows or facts(rows[uid]) != expected[uid]]
    assert rows.keys() <= expected.keys()
    assert 0 < len(inexact) < len(expected) / 2
    for uid in inexact:
        pod, row = expected[uid], rows.get(uid)
        # A pod can be missed whole only if it was also born in the gap.
        times = [pod["ended"]] if row else [pod["ended"], pod["scheduled"] or pod["ended"]]
        assert any(gap["from"] <= min(times) and max(times) <= gap["to"] for gap in gaps), (
            pod,
            row,
            gaps,
        )
        assert not row or row["end_source"] == "last_seen"
    reeve.run("ledger", "verify")
