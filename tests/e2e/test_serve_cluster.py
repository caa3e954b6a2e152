"""The daemon on a real API server: recording, TokenReview, the Lease and guard."""

import contextlib
import itertools
import json
import signal
import sqlite3

import pytest
import yaml

import printed
import scene
from accounted import account, job, marked, slurmd
from jumping_clock import JumpingClock
from runner import eventually
from served import Server
from workload import Pod, assert_exact, await_right, new_namespace, pods_by_uid

RBAC = "/apis/rbac.authorization.k8s.io/v1"
LIST_PODS = {"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}
RATES = "currency: USD\nrates: [{from: 2026-01, cpu_core_hour: 1, memory_gib_hour: 0, gpu_hour: 1}]"


def grant(api, subject, rules, namespace=None):
    kind = "Role" if namespace else "ClusterRole"
    path = RBAC + (f"/namespaces/{namespace}/" if namespace else "/") + kind.lower()
    metadata = {"generateName": "serve-"}
    role = api.post(path + "s", {"metadata": metadata, "rules": rules})["metadata"]["name"]
    binding = {"metadata": metadata, "subjects": [subject], "roleRef": {"kind": kind, "name": role}}
    api.post(path + "bindings", binding)


def await_listing(api, user, namespace):
    await_right(api, user, verb="list", resource="pods", namespace=namespace)


def token_for(api, rules=None, namespace=None, **spec):
    """That of a new ServiceAccount with these rights."""
    accounts = "/api/v1/namespaces/default/serviceaccounts"
    name = api.post(accounts, {"metadata": {"generateName": "serve-"}})["metadata"]["name"]
    if rules:
        subject = {"kind": "ServiceAccount", "namespace": "default", "name": name}
        grant(api, subject, rules, namespace)
    if LIST_PODS in (rules or []):  # a server would remember a denial for 30 s
        user = f"system:serviceaccount:default:{name}"
        await_listing(api, user, namespace or "")
    return api.post(f"{accounts}/{name}/token", {"spec": spec})["status"]["token"]


def kubeconfig_for(reeve, cluster, user):
    config = yaml.safe_load(cluster.kubeconfig.read_text())
    config["users"][0]["user"] = user
    path = reeve.directory / "kubeconfig"
    path.write_text(yaml.safe_dump(config))
    return path


def listed(server, pod):
    def ended():
        return [row for row in server.rows("pods") if row["uid"] == pod.uid and row["ended"]]

    return eventually(ended, f"the end of {pod.name}")[0]


@pytest.mark.stress
def test_it_records_through_a_locked_ledger_and_flushes_when_it_stops(reeve, cluster, namespace):
    server = Server(reeve, "--kubeconfig", cluster.kubeconfig, "-n", namespace).ready()
    first = Pod(cluster.api, namespace, "first").live()
    assert_exact(listed(server, first), first)
    metrics = server.metrics()
    assert metrics['reeve_part_up{part="record"}'] == metrics["reeve_recorder_current"] == 1
    assert metrics["reeve_recorder_lag_seconds"] < 60

    with contextlib.ExitStack() as stack:
        if not reeve.postgres:
            lock = stack.enter_context(contextlib.closing(sqlite3.connect(reeve.ledger, 60)))
            lock.execute("BEGIN IMMEDIATE")
        waiting = Pod(cluster.api, namespace, "waiting").live()
        server.get("/healthz")
        assert first.uid in {row["uid"] for row in server.rows("pods")}
    last = Pod(cluster.api, namespace, "last").live()
    server.stop()
    rows = pods_by_uid(reeve)
    assert_exact(rows[waiting.uid], waiting)
    assert_exact(rows[last.uid], last)


@pytest.mark.stress
@pytest.mark.long
@pytest.mark.parametrize("store", ["sqlite"])
def test_it_reloads_and_ends_while_the_ledger_stays_locked(reeve, cluster, namespace, store):
    printed.load(reeve)
    flags = "--record", "--kubeconfig", cluster.kubeconfig, "-n", namespace
    running = Server(reeve, *flags).ready()
    with contextlib.closing(sqlite3.connect(reeve.ledger, 60)) as lock:
        lock.execute("BEGIN IMMEDIATE")
        pod = Pod(cluster.api, namespace, "p").start().finish()
        running.wait_for("records wait in memory", timeout=40)
        running.until("reeve_recorder_current", 0)
        for server in running, Server(reeve, *flags):
            server.process.send_signal(signal.SIGHUP)
            server.wait_for("reloaded the config", timeout=40)
            server.process.terminate()
            assert server.wait(50) == 0
    assert_exact(listed(Server(reeve, *flags), pod), pod)


@pytest.mark.stress
def test_a_clock_that_is_ahead_is_no_lag(reeve, cluster, namespace):
    clock = JumpingClock(reeve)
    clock.set(3600)
    server = Server(reeve, "--kubeconfig", cluster.kubeconfig, "-n", namespace, env=clock.env)
    listed(server.ready(), Pod(cluster.api, namespace, "p").start().finish())
    metrics = server.metrics()
    assert metrics["reeve_recorder_current"] == 1 and metrics["reeve_recorder_lag_seconds"] < 60


@pytest.mark.stress
def test_a_recorder_that_fails_starts_again_and_the_rest_goes_on(reeve, cluster, namespace):
    (blocker := reeve.directory / "folder").write_text("")
    flags = ("--ledger", "folder/ledger.db", "--kubeconfig", cluster.kubeconfig, "-n", namespace)
    server = Server(reeve, *flags)
    server.wait_for("error: record: .*starting again")
    assert server.get("/readyz", 503).text == "starting\nrecord: down\n"
    assert server.metrics()["reeve_ledger_up"] == 0
    server.get("/api/v1/pods", 503)
    pod = Pod(cluster.api, namespace, "p").start().finish()
    blocker.unlink()
    assert_exact(listed(server.ready(), pod), pod)


@pytest.fixture
def reviewed(reeve, cluster):
    """A server, and two namespaces whose pods and jobs are entwined."""
    mine, theirs = (new_namespace(cluster.api, name) for name in ("mine-", "theirs-"))
    launcher = marked("theirs-launcher", 0, "n1", theirs, {"cpu": "1"}).finish(7200)
    launched = {"reeve.dev/launched-by": f"{theirs}/theirs-launcher"}
    child = marked("my-pod", 60, "n1", mine, {"cpu": "2"}, annotations=launched).finish(3660)
    streams = [launcher, child, slurmd("s0", namespace=mine), slurmd("s1", 0, "n2", theirs)]
    printed.load(reeve, *(pod.events for pod in streams), args=("--cluster", "here"))
    jobs = job(1, 0, 60), job(2, 0, 60, "s1", Account="theirs-account"), job(3, 60, 99, "s[0-1]", 2)
    account(reeve, *jobs)
    (reeve.directory / "rates.yaml").write_text(RATES)
    reviews = {"apiGroups": ["authentication.k8s.io", "authorization.k8s.io"], "verbs": ["create"]}
    reviews["resources"] = ["tokenreviews", "subjectaccessreviews"]
    # By an exec plugin, which the server's threads then have to run.
    version = "client.authentication.k8s.io/v1"
    answer = {"apiVersion": version, "kind": "ExecCredential"}
    answer["status"] = {"token": token_for(cluster.api, [reviews])}
    plugin = {"apiVersion": version, "command": "echo", "args": [json.dumps(answer)]}
    kubeconfig = kubeconfig_for(reeve, cluster, {"exec": plugin | {"interactiveMode": "Never"}})
    auth = {"token_review": True, "proxy": {"from": "127.0.0.1", "groups_header": "X-Groups"}}
    config = {"cluster": "here", "rates": "rates.yaml", "serve": {"auth": auth}}
    flags = "--kubeconfig", kubeconfig, "--compare", reeve.ledger
    return Server(reeve, *flags, config=config), mine, theirs


def test_people_see_only_the_namespaces_in_which_they_may_list_pods(reeve, cluster, reviewed):
    (server, mine, theirs), api = reviewed, cluster.api
    token, admin = token_for(api, [LIST_PODS], mine), token_for(api, [LIST_PODS])
    scraper = token_for(api, [{"nonResourceURLs": ["/metrics"], "verbs": ["get"]}])
    grant(api, {"kind": "Group", "name": theirs}, [LIST_PODS], theirs)
    nobody, foreign = token_for(api), token_for(api, [LIST_PODS], audiences=["elsewhere"])
    grant(api, {"kind": "User", "name": mine}, [LIST_PODS])
    grant(api, {"kind": "User", "name": theirs}, [LIST_PODS], theirs)
    # The server keeps its first answers, so the authorizer must have the last grants.
    await_listing(api, mine, "")
    await_listing(api, theirs, theirs)

    routes = "pods jobs usage?by=namespace,account usage?timing bill bill?format=focus-pods"
    routes += " bill?format=html trace?what=my-pod trace?what=3 trace?what=my-pod&output=table"
    for path in [f"/api/v1/{route}" for route in routes.split()] + ["/metrics"]:
        assert theirs in server.get(path, token=admin).text, path
        answer = server.get(path, token=token)
        assert mine in answer.text and "theirs-" not in answer.text + str(answer.headers), path
        server.get(path, 403, token=nobody)
    assert server.rows("bill", token=token) == reeve.rows(
        "bill", "--rates", "rates.yaml", "-n", mine
    )
    assert [row["job_id"] for row in server.rows("jobs", token=token)] == ["1", "3"]
    refused = "info usage?idle bill?history overview?ledger=other"
    for route in f"pods?namespace={mine},{theirs}", *refused.split():
        server.get(f"/api/v1/{route}", 403, token=token)
    server.get("/api/v1/bill", 403, token=token, method="POST", body="{}")
    for what in "theirs-launcher", f"{theirs}/theirs-launcher", "2":
        server.get(f"/api/v1/trace?what={what}", 404, token=token)
    assert server.get("/api/v1/whoami", token=token).json()["namespaces"] == [mine]

    assert "reeve_leader" in server.metrics(token=scraper).keys() - server.metrics(token=token)
    server.get("/api/v1/pods", 403, token=scraper)
    for wrong in foreign, token[:-8], None:
        server.get("/api/v1/pods", 401, token=wrong)
    proxied = server.rows("pods", X_Forwarded_User="ada", X_Groups=f"staff, {theirs}")
    assert {row["namespace"] for row in proxied} == {theirs}

    printed.load(reeve, printed.ran("namesake", 0, 60, namespace=mine), args=("--cluster", "there"))
    for caller in token, admin:
        assert "namesake" not in server.get("/api/v1/pods", token=caller).text
        server.get("/api/v1/pods?cluster=there", 403, token=caller)
    assert token not in server.log and "record" not in server.get("/readyz").text


@pytest.mark.stress
@pytest.mark.long
def test_a_flood_of_wrong_tokens_is_rationed_and_keeps_no_good_one_out(cluster, reviewed):
    server, token = reviewed[0], token_for(cluster.api, [LIST_PODS])
    eventually(lambda: server.get("/api/v1/whoami", None, token).status == 200, "the token", 60)
    guesses = (server.get("/api/v1/whoami", None, f"guess-{i}") for i in itertools.count())
    assert [next(guesses).status for _ in range(100)] == [401] * 100
    refusal = next(one for one in itertools.islice(guesses, 5000) if one.status != 401)
    assert refusal.status == 503 and "too many wrong tokens" in refusal.text
    server.get("/api/v1/whoami", token=token)


@pytest.mark.parametrize("store", ["sqlite"])
def test_a_token_sees_nothing_of_a_ledger_that_only_another_cluster_has_written(
    reeve, cluster, namespace, store
):
    theirs = printed.ran("namesake", 0, 60, namespace=namespace)
    printed.load(reeve, theirs, args=("--cluster", "there"))
    reeve.execute("UPDATE cluster SET uid = 'another', server = 'https://127.0.0.1:1'")
    token = token_for(cluster.api, [LIST_PODS])
    flags = "--record", "--token-review", "--kubeconfig", cluster.kubeconfig, "-n", namespace
    with contextlib.closing(sqlite3.connect(reeve.ledger)) as lock:
        lock.execute("BEGIN IMMEDIATE")
        server = Server(reeve, *flags)
        assert "nothing of this cluster" in server.get("/api/v1/pods", 503, token).text
    eventually(lambda: server.get("/api/v1/pods", None, token).status == 200, "this cluster", 60)
    assert "namesake" not in server.ready().get("/api/v1/pods", token=token).text


@pytest.mark.stress
def test_one_replica_acts_and_another_takes_over(reeve, cluster, namespace):
    api, labels = cluster.api, {"app": "dns"}
    template = {
        "metadata": {"labels": labels},
        "spec": {"containers": [{"name": "c", "image": "i"}]},
    }
    spec = {"selector": {"matchLabels": labels}, "template": template}
    path = f"/apis/apps/v1/namespaces/{namespace}/deployments"
    api.post(path, {"metadata": {"name": "dns"}, "spec": spec})
    profile = reeve.directory / "profile.yaml"
    profile.write_text(f"targets: [{{namespace: {namespace}, name: dns}}]")
    config = {
        "kubeconfig": str(cluster.kubeconfig),
        "guard": {"profile": "profile.yaml"},
        "serve": {"guard": True, "lease": {"namespace": namespace, "duration": "5s"}},
    }
    repairs = f'reeve_guard_repairs_total{{namespace="{namespace}",kind="Deployment",name="dns"}}'

    def replica(name):
        env = {"POD_NAME": name, "REEVE_LEDGER": None}
        return Server(reeve, config=config, name=f"{name}.yaml", env=env)

    def holder():
        lease = api.get(f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/reeve")
        return lease["spec"]["holderIdentity"].partition("_")[0]

    first = replica("first")
    first.until(repairs, 1)
    assert [(row["name"], row["state"]) for row in first.rows("guard")] == [("dns", "protected")]
    second = replica("second").ready()
    assert (holder(), first.metrics()["reeve_leader"]) == ("first", 1)
    assert second.metrics()["reeve_leader"] == 0 and "guard: standby" in second.get("/readyz").text

    first.kill()
    second.until(repairs, 0)
    api.patch(path + "/dns", {"spec": {"template": {"spec": {"tolerations": None}}}})
    second.until(repairs, 1)
    assert holder() == "second"

    api.post(path, {"metadata": {"name": "added"}, "spec": spec})
    profile.write_text(f"targets: [{{namespace: {namespace}}}]")
    second.until(repairs.replace('"dns"', '"added"'), 1)
    second.stop()
    assert holder() == ""


def test_the_pages_views_are_cut_to_the_callers_namespaces(reeve, cluster):
    api = cluster.api
    mine, theirs = (new_namespace(api, name) for name in ("mine-", "theirs-"))
    token, maps = token_for(api, [LIST_PODS], mine), f"/api/v1/namespaces/{theirs}/configmaps"
    for name in "unrelated", "yunikorn-configs":
        api.post(maps, {"metadata": {"name": name}, "data": {"queues.yaml": scene.QUEUES % 4}})
    for namespace, cores in (mine, 1), (theirs, 2):
        pod = scene.pod(f"of-{namespace}", 0, namespace, cores, "astro").object
        pod["metadata"] = {key: pod["metadata"][key] for key in ("name", "labels")}
        pod["spec"]["containers"][0]["image"] = "none"
        api.post(f"/api/v1/namespaces/{namespace}/pods", pod)
    flags = ("--record", "--token-review", "--kubeconfig", cluster.kubeconfig)
    server = Server(reeve, *flags, "-n", f"{mine},{theirs}").ready()
    eventually(lambda: server.get("/api/v1/site", None, token).status == 200, "the token's rights")

    recorded = reeve.sql("SELECT name FROM object_history WHERE kind = 'ConfigMap'")
    assert recorded == [{"name": "yunikorn-configs"}]
    routes = "site", "queues", "overview", "projects"
    seen = {route: server.get(f"/api/v1/{route}", token=token).json() for route in routes}
    api.delete(f"{maps}/yunikorn-configs")
    assert seen["site"]["live"] and not seen["site"]["sees_all"]
    assert theirs not in json.dumps(seen) and seen["overview"]["capacity"] is None
    root, astro = seen["queues"]["queues"]
    assert (root["pending"]["cpu"], root["max"]) == (1, {})
    assert (astro["pending"]["cpu"], astro["max"]) == (1, {"cpu": 4})
    for route in "nodes", "runs", f"queues?namespace={theirs}":
        server.get(f"/api/v1/{route}", 403, token)


def test_an_error_about_late_records_names_no_other_tenant(reeve, cluster, reviewed):
    server, _, theirs = reviewed
    api, third = cluster.api, new_namespace(cluster.api, "third-")
    rates = reeve.directory / "rates.yaml"
    rates.write_text(RATES.replace("gpu_hour: 1", "gpu_hour: {T4: 1}"))
    reeve.run("bill", "--rates", rates, "--month=2026-03", "--close", "--force")
    late = printed.ran("late", 0, 60, namespace=theirs, requests={printed.GPU: "1"})
    printed.load(reeve, late, args=("--cluster", "here"))
    route = f"/api/v1/bill?month=2026-04&namespace={third}"

    def refusal(token):
        text = server.get(route, None, token=token).text
        return "price" in text and text

    admin, tenant = token_for(api, [LIST_PODS]), token_for(api, [LIST_PODS], third)
    eventually(lambda: theirs in (refusal(admin) or ""), "the cause")
    assert theirs not in eventually(lambda: refusal(tenant), "a refusal")
