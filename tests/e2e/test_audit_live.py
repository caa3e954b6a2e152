"""`import audit` on what a real API server logs under examples/audit-policy.yaml."""

import json
import time

import pytest
import yaml

from conftest import cluster_factory
from kube_api import Api
from runner import ROOT, eventually
from truth import Churn, facts, reported_usage
from workload import (
    Pod,
    assert_exact,
    container,
    new_namespace,
    next_second,
    pods_by_uid,
    recorded,
    seconds,
)

POLICY = ROOT / "examples/audit-policy.yaml"


def audited(start, folder, *flags, policy=POLICY):
    cluster = start(
        apiserver_args=[f"--audit-policy-file={policy}", f"--audit-log-path={folder}/audit.log"]
        + list(flags)
    )
    cluster.logs = folder
    return cluster


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with cluster_factory(tmp_path_factory) as start:
        yield audited(start, tmp_path_factory.mktemp("logs"), "--audit-log-truncate-enabled")


@pytest.fixture
def home(server):
    return new_namespace(server.api)


def settle(cluster):
    """An event is logged after its answer is sent. Returns a time that the log has reached."""
    next_second()
    now, name = int(time.time()), new_namespace(cluster.api)
    eventually(
        lambda: any(name.encode() in log.read_bytes() for log in cluster.logs.iterdir()), "the log"
    )
    return now


def import_logs(reeve, cluster, *args):
    now = settle(cluster)
    reeve.run("import", "audit", cluster.logs, *args)
    reeve.run("ledger", "verify")
    return now


@pytest.mark.stress
def test_churn_in_rotated_files_is_exact_without_managed_fields(
    reeve, new_cluster, tmp_path, sized
):
    policy = tmp_path / "policy.yaml"
    policy.write_text(POLICY.read_text() + "omitManagedFields: true\n")
    flags = ["--audit-log-maxsize=1", "--audit-log-maxbackup=0"]
    cluster = audited(new_cluster, tmp_path / "logs", *flags, policy=policy)
    with Churn(cluster, 3, sized(160, 1000), "--backdate") as churn:
        pass
    import_logs(reeve, cluster)
    rows = pods_by_uid(reeve)
    assert {uid: facts(row) for uid, row in rows.items()} == churn.facts()
    assert all(row["gpu_model"] for row in rows.values() if row["gpus"] and row["node"])
    assert churn.resizes
    assert reported_usage(reeve, "node", *churn.window()) == churn.usage("node", *churn.window())
    (whole,) = reeve.sql("SELECT * FROM imports")

    files = sorted(cluster.logs.iterdir())
    assert len(files) > 3
    missing = [json.loads(line) for line in files.pop(1).read_text().splitlines()]
    middle = seconds(missing[len(missing) // 2]["stageTimestamp"])
    reeve.ledger = tmp_path / "partial.db"
    reeve.run("import", "audit", *files)
    assert whole["since"] <= middle + 1 and middle <= whole["until"]
    assert reeve.sql("SELECT * FROM imports WHERE since <= ?1 AND ?1 < until", middle) == []


@pytest.mark.stress
def test_the_log_fills_a_gap_in_the_recording(reeve, server):
    cluster, api = server, server.api
    recorder = reeve.record("--kubeconfig", cluster.kubeconfig)
    next_second()
    deleted, lasting = (Pod(api, "default", name).start() for name in ("deleted", "lasting"))
    recorded(reeve, lasting)
    recorder.stop()
    missed = Pod(api, "default", "missed").live()
    next_second()
    reached = settle(cluster)
    early = (cluster.logs / "audit.log").read_bytes()
    next_second()
    deleted.delete()
    cluster.compact()
    cluster.restart_apiserver()
    reeve.record("--kubeconfig", cluster.kubeconfig).stop()
    rows = pods_by_uid(reeve)
    assert missed.uid not in rows and rows[deleted.uid]["end_source"] == "last_seen"
    assert [gap["filled_by"] for gap in reeve.rows("ledger", "gaps")] == [None]

    reeve.run("import", "audit", "-", stdin=early)
    assert seconds(rows[deleted.uid]["ended"]) < reached
    assert seconds(pods_by_uid(reeve)[deleted.uid]["ended"]) >= reached

    now = import_logs(reeve, cluster, "--max-silence=10")
    rows = pods_by_uid(reeve)
    assert_exact(rows[missed.uid], missed)
    assert_exact(rows[deleted.uid], deleted)
    assert reeve.sql("SELECT last_seen FROM pods WHERE name = 'lasting'")[0]["last_seen"] >= now
    assert {gap["filled_by"] for gap in reeve.rows("ledger", "gaps")} == {"audit"}


def test_what_the_log_answers_with_a_status_ends_as_the_watch_says(reeve, server, home):
    api, pods = server.api, f"/api/v1/namespaces/{home}/pods"
    recorder = reeve.record("--kubeconfig", server.kubeconfig, "-n", home)

    def evict(pod, **options):
        order = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod.name}}
        api.post(pod.path + "/eviction", order | {"deleteOptions": options})

    def sweep(pod, query=""):
        api.call("DELETE", f"{pods}?fieldSelector=metadata.name={pod.name}{query}")

    next_second()
    evict(Pod(api, home, "evicted-at-once").start(), gracePeriodSeconds=0)
    evict(Pod(api, home, "evicted-graceless", terminationGracePeriodSeconds=0).start())
    evict(Pod(api, home, "evicted-unbound", node=""))
    evict(Pod(api, home, "alive-in-grace").start())
    evict(Pod(api, home, "alive-dry-eviction").start(), gracePeriodSeconds=0, dryRun=["All"])
    sweep(Pod(api, home, "swept-at-once").start(), "&gracePeriodSeconds=0")
    sweep(Pod(api, home, "swept-unbound", node=""))
    sweep(Pod(api, home, "alive-swept").start())
    sweep(Pod(api, home, "alive-dry-sweep").start(), "&gracePeriodSeconds=0&dryRun=All")
    dry = Pod(api, home, "alive-dry-delete").start()
    api.call("DELETE", dry.path, {"gracePeriodSeconds": 0, "dryRun": ["All"]})
    api.post(
        pods + "?dryRun=All", {"metadata": {"name": "x"}, "spec": {"containers": [container()]}}
    )
    bound = Pod(api, home, "alive-bound", node="")
    api.post(bound.path + "/binding", {"metadata": {"name": bound.name}, "target": {"name": "n"}})
    for name in "released", "alive-held":
        held = Pod(api, home, name).start()
        api.patch(held.path, {"metadata": {"finalizers": ["example.com/hold"]}})
        held.delete()
    api.patch(f"{pods}/released", {"metadata": {"finalizers": None}})
    recorded(reeve, Pod(api, home, "last").live())
    recorder.stop()
    watched = pods_by_uid(reeve)

    import_logs(reeve, server, "-n", home)
    assert pods_by_uid(reeve) == watched
    reeve.ledger = reeve.directory / "alone.db"
    import_logs(reeve, server, "-n", home)
    alone = pods_by_uid(reeve)
    assert alone.keys() == watched.keys()
    for uid, row in watched.items():
        assert (row["ended"] is None) == row["name"].startswith("alive")
        for key in "node", "outcome", "end_source":
            assert alone[uid][key] == row[key], row
        # The log has when the request came in, which may be the second before it took effect.
        for key in "scheduled", "ended":
            ours, theirs = alone[uid][key], row[key]
            assert ours == theirs or 0 < seconds(theirs) - seconds(ours) <= 1, row


def test_nodes_namespaces_and_volumes_come_and_go(reeve, server, home):
    api, claims = server.api, f"/api/v1/namespaces/{home}/persistentvolumeclaims"
    api.post("/api/v1/nodes", {"metadata": {"name": home}})
    api.call("DELETE", f"/api/v1/nodes/{home}")
    size = {"storage": "1Gi"}
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": size}}
    api.post(claims, {"metadata": {"name": "data"}, "spec": spec})
    api.patch(claims + "/data/status", {"status": {"phase": "Bound", "capacity": size}})
    api.call("DELETE", claims + "/data")
    namespace = api.call("DELETE", f"/api/v1/namespaces/{home}")
    time.sleep(3)  # a volume that goes sooner ends when it was deleted
    released = import_logs(reeve, server)
    assert reeve.sql("SELECT DISTINCT removed FROM namespaces WHERE name = ?", home) == [
        {"removed": None}
    ]

    api.patch(claims + "/data", {"metadata": {"finalizers": None}})
    api.call("PUT", f"/api/v1/namespaces/{home}/finalize", namespace | {"spec": {}})
    import_logs(reeve, server)
    for view in "nodes", "namespaces":
        assert reeve.sql(f"SELECT removed FROM {view} WHERE name = ?", home)[0]["removed"]
    (volume,) = reeve.sql("SELECT * FROM volumes WHERE namespace = ?", home)
    assert (volume["bytes"], volume["open"]) == (2**30, 0) and volume["until"] >= released


def test_a_bound_token_names_the_pod_that_launched(reeve, server, home, tmp_path):
    api, base = server.api, f"/api/v1/namespaces/{home}"
    account = f"system:serviceaccount:{home}:dev"
    dev = Pod(api, home, "dev", serviceAccountName="dev")
    api.post(base + "/serviceaccounts", {"metadata": {"name": "dev"}})
    api.post(
        "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
        {
            "metadata": {"name": home},
            "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "namespace": home, "name": "dev"}],
        },
    )
    bound = {"boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": "dev"}}
    token = api.post(base + "/serviceaccounts/dev/token", {"spec": bound})["status"]["token"]
    config = yaml.safe_load(server.token_kubeconfig.read_text())
    config["users"][0]["user"]["token"] = token
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    inside = Api(tmp_path / "kubeconfig")
    eventually(lambda: "items" in inside.call("GET", base + "/pods", allow=403), "the role")

    work = Pod(inside, home, "work")
    template = {"spec": {"containers": [container()], "restartPolicy": "Never"}}
    job = inside.post(
        f"/apis/batch/v1/namespaces/{home}/jobs",
        {"metadata": {"generateName": "train-"}, "spec": {"template": template}},
    )
    inside.headers |= {"Impersonate-User": "bob", "Impersonate-Group": "system:masters"}
    inside.headers |= {"Impersonate-Extra-authentication.kubernetes.io%2Fpod-name": "other"}
    posed = Pod(inside, home, "posed")
    inside.close()

    import_logs(reeve, server, "-n", home)
    columns = "uid, kind, user, impersonator, launcher_namespace, launcher_name, launcher_uid"
    assert {tuple(row.values()) for row in reeve.sql(f"SELECT {columns} FROM launches")} == {
        (dev.uid, "Pod", "rig-admin", None, None, None, None),
        (work.uid, "Pod", account, None, home, "dev", dev.uid),
        (job["metadata"]["uid"], "Job", account, None, home, "dev", dev.uid),
        (posed.uid, "Pod", "bob", account, home, "dev", dev.uid),
    }


def test_a_truncated_event_is_pointed_out(reeve, server, home):
    big = container() | {"env": [{"name": "BIG", "value": "x" * 2**17}]}
    Pod(server.api, home, "big", containers=[big])
    settle(server)
    done = reeve.run("import", "audit", server.logs, "-n", home)
    assert "1 change to pods, from here on, is not in the log: truncated" in done.stderr
    assert reeve.sql("SELECT name, uid FROM launches") == [{"name": "big", "uid": None}]


def test_the_policy_gives_a_heartbeat(server):
    def renewals():
        return (server.logs / "audit.log").read_text().count('"resource":"leases"')

    assert eventually(renewals, "the server to renew its lease")
