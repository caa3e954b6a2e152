"""Which clusters and namespaces a recorder covers, and the rights it needs for them."""

import yaml

from runner import ROOT
from workload import Pod, assert_exact, hours_ago, new_namespace, pods_by_uid, recorded

RBAC = "rbac.authorization.k8s.io"


def allow_pods(api, namespace, *verbs):
    """Gives the user of the token kubeconfig these rights, in this namespace only."""
    path, name = f"/apis/{RBAC}/v1/namespaces/{namespace}", {"name": "pods"}
    rule = {"apiGroups": [""], "resources": ["pods"], "verbs": verbs}
    api.post(path + "/roles", {"metadata": name, "rules": [rule]})
    user = {"apiGroup": RBAC, "kind": "User", "name": "rig-user"}
    role = {"apiGroup": RBAC, "kind": "Role"} | name
    api.post(path + "/rolebindings", {"metadata": name, "subjects": [user], "roleRef": role})


def test_a_403_names_the_missing_rule(reeve, cluster, namespace):
    config = f"--kubeconfig={cluster.token_kubeconfig}"
    error = reeve.run("record", "--once", config, "-n", namespace, status=1).stderr.splitlines()[-1]
    for word in "list", "pods", namespace, "verbs", "resources":
        assert word in error


def test_the_right_to_list_without_the_right_to_watch_is_named(reeve, cluster, namespace):
    allow_pods(cluster.api, namespace, "list")
    recorder = reeve.record("--kubeconfig", cluster.token_kubeconfig, "-n", namespace, wait=False)
    recorder.wait_for(r"cannot watch resource .?\"pods|may not watch pods")
    assert "verbs" in recorder.log


def test_rights_to_the_pods_of_one_namespace_are_enough(reeve, cluster, namespace):
    allow_pods(cluster.api, namespace, "list", "watch")
    recorder = reeve.record("--kubeconfig", cluster.token_kubeconfig, "-n", namespace)
    Pod(cluster.api, new_namespace(cluster.api), "elsewhere").start()
    pod = Pod(cluster.api, namespace, "mine").live()

    assert_exact(recorded(reeve, pod), pod)
    recorder.stop()
    assert list(pods_by_uid(reeve)) == [pod.uid]


def test_the_example_role_is_enough(reeve, new_cluster):
    cluster, role = new_cluster(), yaml.safe_load((ROOT / "examples/rbac.yaml").read_text())
    cluster.api.post(f"/apis/{RBAC}/v1/clusterroles", role)
    binding = {
        "metadata": {"name": "reeve"},
        "subjects": [{"apiGroup": RBAC, "kind": "User", "name": "rig-user"}],
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": role["metadata"]["name"]},
    }
    cluster.api.post(f"/apis/{RBAC}/v1/clusterrolebindings", binding)
    recorder = reeve.record("--kubeconfig", cluster.token_kubeconfig)
    recorder.stop()
    assert "warning" not in recorder.log and reeve.rows("ledger", "info")[0]["cluster_uid"]


def test_one_recorder_watches_several_namespaces(reeve, cluster):
    first, second, third = (new_namespace(cluster.api) for _ in range(3))
    recorder = reeve.record("--kubeconfig", cluster.kubeconfig, "-n", first, "-n", second)
    _, *watched = (Pod(cluster.api, where, "job").live() for where in (third, first, second))

    for pod in watched:
        assert_exact(recorded(reeve, pod), pod)
    recorder.stop()
    assert len(pods_by_uid(reeve)) == 2


def test_a_list_of_one_namespace_ends_no_pod_of_another(reeve, cluster):
    pods = [Pod(cluster.api, new_namespace(cluster.api), "job").start() for _ in range(2)]
    for pod in pods:
        reeve.run("record", "--once", "--kubeconfig", cluster.kubeconfig, "-n", pod.namespace)

    assert {uid: row["outcome"] for uid, row in pods_by_uid(reeve).items()} == {
        pod.uid: "running" for pod in pods
    }


def test_two_clusters_share_a_ledger(reeve, new_cluster):
    clusters, start = [new_cluster(), new_cluster()], hours_ago(3)
    twins = [Pod(cluster.api, "default", "twin").start(start) for cluster in clusters]
    recorders = [reeve.record("--kubeconfig", cluster.kubeconfig) for cluster in clusters]
    for twin in twins:
        assert_exact(recorded(reeve, twin), twin)
    for hours, twin in enumerate(twins, 1):
        assert_exact(recorded(reeve, twin.finish(start + hours * 3600).delete()), twin)
    for recorder in recorders:
        recorder.stop()

    uids = [c.api.get("/api/v1/namespaces/kube-system")["metadata"]["uid"] for c in clusters]
    usage = reeve.rows("usage", "--by", "cluster")
    assert {row["cluster"]: row["cpu_core_hours"] for row in usage} == {uids[0]: 1, uids[1]: 2}
    assert reeve.rows("ledger", "gaps") == []
