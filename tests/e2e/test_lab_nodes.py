"""One lab with the real kube-scheduler, from `up` to `down`: its nodes, --sunk and `attach`."""

import json
import os
import pty
import re
import stat
import subprocess
from datetime import datetime
from pathlib import Path

import pytest

import gke
from charted import OPENER
from lab_fixtures import module_lab, processes_in  # noqa: F401
from runner import BINARY, FAULT, Recorder

PODS = "/api/v1/namespaces/default/pods"
NODES = "/api/v1/nodes"
LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
SPEED = 60


@pytest.fixture(scope="module")
def lab(module_lab, require):  # noqa: F811
    require("prometheus")
    module_lab.reeve.env["KUBECONFIG"] = str(module_lab.reeve.home / "own-kubeconfig")
    flags = f"--speed {SPEED} --scheduler kube --autoscaler none --sunk --prometheus"
    module_lab.greeting = module_lab.up(*flags.split()).stdout
    return module_lab


def add_pod(lab, name, script=None, **spec):
    annotations = {f"reeve.dev/{key}": value for key, value in (script or {}).items()}
    main = {"name": "main", "image": "pause", "resources": {"requests": {"cpu": "100m"}}}
    metadata = {"name": name, "annotations": annotations}
    lab.api.post(PODS, {"metadata": metadata, "spec": {"containers": [main]} | spec})


def status_in(lab, name, phase):
    def probe():
        status = lab.api.get(f"{PODS}/{name}")["status"]
        return status["phase"] == phase and status

    return lab.wait(probe, f"{name} to be {phase}")


def condition(thing, kind):
    return next(
        (c["status"] for c in thing["status"].get("conditions", []) if c["type"] == kind), ""
    )


def seconds(start, end):
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()


def fetch(url):
    with OPENER.open(url) as answer:
        return answer.read().decode()


def listening(pids):
    """The local addresses of their TCP listeners, as the kernel prints them."""
    sockets = set()
    for link in (link for pid in pids for link in Path(f"/proc/{pid}/fd").iterdir()):
        sockets.add(os.path.realpath(link).rpartition("socket:")[2].strip("[]"))
    tables = [path for path in map(Path, ("/proc/net/tcp", "/proc/net/tcp6")) if path.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()]
    return [row[1] for row in rows if row[3] == "0A" and row[9] in sockets]


def test_up_is_private_and_says_where_it_is(lab):
    rows = lab.status()
    assert lab.greeting.startswith(f"export KUBECONFIG={lab.kubeconfig}\n")
    assert f"# page: {rows['page']['detail']}\n" in lab.greeting
    assert not (lab.reeve.home / "own-kubeconfig").exists()
    assert not (lab.reeve.home / ".kube/config").exists()
    for path in lab.kubeconfig, lab.folder / "reeve-lab", *lab.folder.glob("reeve-lab/pki/*"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    assert listening([rows["etcd"]["pid"]]) == []
    assert {address[:9] for address in listening(processes_in(lab.folder))} == {"0100007F:"}
    assert [rows[part]["state"] for part in ("nodes", "scheduler")] == ["running", "off"]


def test_pods_follow_their_annotations(lab):
    init = [{"name": "setup", "image": "pause"}]
    add_pod(lab, "job", {"startup-delay": "2m", "duration": "3m"}, initContainers=init)
    add_pod(lab, "fails", {"duration": "1m", "exit-code": "3"}, restartPolicy="Never")
    add_pod(lab, "flaky", {"crashes": "2"}, schedulerName="yunikorn")
    add_pod(lab, "loops", {"crashes": "always"})
    add_pod(lab, "typo", {"duration": "soon"})

    job = status_in(lab, "job", "Succeeded")
    setup = job["initContainerStatuses"][0]["state"]["terminated"]
    main = job["containerStatuses"][0]["state"]["terminated"]
    assert seconds(job["startTime"], setup["finishedAt"]) == 120 / SPEED
    assert setup["finishedAt"] == main["startedAt"]
    assert seconds(main["startedAt"], main["finishedAt"]) == 180 / SPEED
    failed = status_in(lab, "fails", "Failed")["containerStatuses"][0]
    assert failed["state"]["terminated"]["exitCode"] == 3
    lab.wait(lambda: re.search(r"flaky +1/1 +Running +2 ", lab.kubectl("get", "pods")), "flaky")
    lab.wait(lambda: "CrashLoopBackOff" in lab.kubectl("get", "pod", "loops"), "a back-off")
    assert 'duration is "soon", not a duration' in lab.kubectl("describe", "pod", "typo")

    lab.kubectl("delete", "pod", "loops", "flaky", "--timeout=25s")  # within the grace period

    def recorded():
        pods = {row["name"]: row for row in lab.reeve.rows("pods", "-n", "default")}
        return all(pods.get(name, {}).get("ended") for name in ("job", "flaky")) and pods

    pods = lab.wait(recorded, "the ledger")
    assert pods["job"]["ended"] == main["finishedAt"] and pods["flaky"]["restarts"] == 2


def test_guard_can_be_rehearsed(lab):
    def guard(*args, status):
        rows = lab.reeve.rows("guard", *args, "--kubeconfig", lab.kubeconfig, status=status)
        return {(row["namespace"], row["kind"], row["name"]): row["state"] for row in rows}

    def exporters():
        pods = lab.items("/api/v1/namespaces/monitoring/pods").values()
        ours = [p for p in pods if p["metadata"]["labels"]["app"] == "dcgm-exporter"]
        return sorted(p["spec"]["nodeName"] for p in ours if condition(p, "Ready") == "True")

    lab.wait(lambda: exporters() == ["lab-worker"], "an exporter off the locked node")
    states = guard("plan", status=1)
    assert {states[workload] for workload in gke.PROFILE} == {"exposed"}
    guard("apply", "--yes", status=0)
    lab.wait(lambda: exporters() == ["lab-slurm", "lab-worker"], "an exporter on the locked node")
    states = guard("plan", status=None)
    assert {states[workload] for workload in gke.PROFILE} == {"protected"}


def test_prometheus_scrapes_it(lab):
    query = lab.status()["prometheus-url"]["detail"] + "/api/v1/query?query=up"
    lab.wait(lambda: '"1"]' in fetch(query), "a scrape")


def test_a_failed_node_freezes_and_recovers(lab):
    def node():
        return lab.api.get(f"{NODES}/spare")

    def taints():
        return {taint["key"] for taint in node()["spec"].get("taints", [])}

    lab.api.post(NODES, {"metadata": {"name": "spare"}})
    add_pod(lab, "stays", nodeName="spare", tolerations=[{"operator": "Exists"}])
    status_in(lab, "stays", "Running")
    assert lab.items(LEASES)["spare"]["spec"]["holderIdentity"] == "spare"
    assert node()["status"]["allocatable"]["cpu"] == "32"
    assert 'there is no node "other"' in lab.run("fail", "other", status=2).stderr

    lab.run("fail", "spare")
    lab.wait(lambda: "node.kubernetes.io/unreachable" in taints(), "the node controller's taint")
    add_pod(lab, "waits", nodeName="spare", tolerations=[{"operator": "Exists"}])
    add_pod(lab, "elsewhere", nodeName="lab-worker")
    status_in(lab, "elsewhere", "Running")
    assert lab.api.get(f"{PODS}/waits")["status"]["phase"] == "Pending"

    lab.run("fail", "spare", "--recover")
    status_in(lab, "waits", "Running")
    lab.wait(lambda: condition(lab.api.get(f"{PODS}/stays"), "Ready") == "True", "readiness")
    assert condition(node(), "Ready") == "True"

    lab.run("interrupt", "spare")
    lab.wait(lambda: "spare" not in lab.items(NODES), "the node to be reclaimed")
    lab.wait(lambda: not {"stays", "waits"} & set(lab.items(PODS)), "its pods to go")


def test_a_refused_file_is_named_and_the_lab_goes_on(lab):
    path = lab.reeve.directory / "bad.yaml"
    path.write_text("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndate: {a: b}\n")
    assert re.search(r"bad.yaml:2: ConfigMap c: .*date", lab.run("up", "-f", path, status=2).stderr)
    lab.run("status")


@pytest.mark.stress
def test_the_parts_catch_up_after_the_api_server_dies(lab):
    parts = lab.status()["reeve"]["pid"]
    lab.kill("apiserver")
    lab.run("status", status=1)
    assert "starting etcd" not in lab.up().stderr
    add_pod(lab, "after", nodeName="lab-worker")
    status_in(lab, "after", "Running")
    assert lab.status()["reeve"]["pid"] == parts


def test_attach_asks_and_keeps_to_its_own(lab):
    lab.up("--nodes", "none", "--scheduler", "none")
    attach = ["lab", "attach", "--kubeconfig", str(lab.kubeconfig), "--speed", str(SPEED)]
    said = lab.reeve.run(*attach, status=2).stderr
    assert "real nodes: lab-control-plane" in said and "add --yes" in said
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n")
    env = lab.reeve.environment()
    asked = subprocess.run([BINARY, *attach], stdin=terminal, env=env, capture_output=True)
    assert b"[y/N]" in asked.stderr and asked.returncode == 1
    os.close(keyboard), os.close(terminal)

    spot = {"karpenter.sh/capacity-type": "spot"}
    add_pod(lab, "real", nodeName="lab-worker")
    add_pod(lab, "others", nodeSelector=spot)
    add_pod(lab, "ours", nodeSelector=spot, schedulerName="yunikorn")
    renewed = lab.items(LEASES)["lab-worker"]["spec"]["renewTime"]
    attached = Recorder([BINARY, *attach, "--yes"], lab.reeve, None)
    try:
        status_in(lab, "ours", "Running")
        refusal = lab.reeve.run("lab", "fail", "lab-worker", *attach[2:4], status=2)
        assert "no lab made node lab-worker" in refusal.stderr
    finally:
        attached.stop()
    pods = lab.items(PODS)
    for untouched in pods["real"], pods["others"]:
        assert "reeve" not in [field["manager"] for field in untouched["metadata"]["managedFields"]]
        assert untouched["status"]["phase"] == "Pending"
    assert "nodeName" not in pods["others"]["spec"]
    assert lab.items(LEASES)["lab-worker"]["spec"]["renewTime"] == renewed


def test_stop_resume_and_down(lab):
    lab.kubectl("config", "set-context", "--current", "--namespace", "yunikorn")
    lab.kubectl("delete", "nodepool", "default")
    lab.run("stop")
    assert processes_in(lab.folder) == []
    assert "the lab is stopped" in lab.run("fail", "lab-worker", status=1).stderr
    assert "has Kubernetes v1." in lab.run("up", "--kubernetes-version", "1.28", status=2).stderr
    lab.up("--nodes", "reeve")
    assert "yunikorn-configs" in lab.kubectl("get", "configmaps")
    assert json.loads(lab.kubectl("get", "nodepools", "-o", "json"))["items"] == []
    assert f"speed {SPEED}" in lab.status()["reeve"]["detail"]
    add_pod(lab, "resumed", nodeName="lab-worker")
    status_in(lab, "resumed", "Running")

    assert not FAULT.search(lab.log())
    lab.kill("etcd")
    lab.run("down")
    assert not lab.folder.exists()
    lab.wait(lambda: not processes_in(lab.folder), "the processes to end")
