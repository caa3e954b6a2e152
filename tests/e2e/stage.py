"""All that the manual's commands speak of, on loopback: servers, a ledger, and files by name.

Its times lie in the months that the manual names.
"""

import contextlib
import gzip
import json
import re
import shutil
import signal
import subprocess
from pathlib import Path

import yaml

import kube_rig
import manual
from accounted import account, job
from audited import beats, in_order, started, text
from checked import add_node
from gke import Workload
from kube_api import rfc3339
from printed import GPU, T0, event, lines, load, ran, thing
from prom_rig import History
from runner import BINARY, ROOT, Recorder, Reeve, assert_no_fault, eventually
from sampled import metrics, series
from scene import SIMULATION
from served import Server
from test_bill_nerc import H100, nerc_file
from workload import HOUR, hours_ago, seconds

DAY = 24 * HOUR
NERC_MONTH, SEPTEMBER, NOVEMBER = (
    seconds(f"{day}T00:00:00Z") - T0 for day in ("2025-09-05", "2026-09-05", "2026-11-05")
)
TOPOLOGY = "SwitchName=leaf Nodes=gpu-[0-1],cpu-0\n"
EXPOSED = Workload("kube-system", "Deployment", "kube-dns")
SMI_REPORT = """<nvidia_smi_log>
<driver_version>570.1</driver_version>
<attached_gpus>1</attached_gpus>
<gpu id="00000000:07:00.0">
<product_name>NVIDIA H100</product_name>
<uuid>GPU-1</uuid>
</gpu>
</nvidia_smi_log>"""
# Programs that cannot be had here, and the scripts that feed Reeve in their place.
STAND_INS = {
    "oc": 'if [ "$1" = whoami ]; then echo sha256~token; else cat master-1/audit.log; fi',
    "nvidia-smi": f"echo '{SMI_REPORT}'",
}
# All others that a command may start. They talk only to what the environment or a URL names.
PROGRAMS = """reeve build/reeve export eval test date cat head grep jq curl sqlite3 psql kubectl
    helm sacct scontrol""".split()

PLACE = re.compile(r"(?P<url>\b[a-z]+://[^\s'\"?/]*)|(?<=[\s=,:'\"<>])(?P<path>/[a-z][^\s'\",]*)")
BARE_HOST = re.compile(r"([a-z]|\d\.\d+):\d{2,5}$|^:\d+$|(hosts|urls)=|^(-h|--host|--server)(=|$)")


def history():
    """The pod train-x7k2p, as Prometheus has it."""
    made, times = History(), range(T0 + NOVEMBER, T0 + NOVEMBER + HOUR, 60)
    pod = {"cluster": "prod", "namespace": "astro", "pod": "train-x7k2p"}
    for resource, value in {"cpu": 2, "memory": 2**30, GPU: 1}.items():
        made.add("kube_pod_resource_request", times, value, node="n1", resource=resource, **pod)
    made.add(
        "container_cpu_usage_seconds_total", times, lambda t: t - times[0], container="c", **pod
    )
    return made


def records():
    room = {"cpu": "64", "memory": "64Gi", "pods": "110", GPU: "8"}
    labels = {f"{GPU}.product": H100}
    yield event("ADDED", thing("Node", "n1", labels=labels, status={"allocatable": room}))
    requests = {"cpu": "2", "memory": "1Gi", GPU: "1"}
    for name, start in ("early", SEPTEMBER), ("train-x7k2p", NOVEMBER):
        yield from ran(name, start, start + HOUR, namespace="astro", requests=requests)


def nerc_metrics(start):
    times, pod = range(start, start + HOUR, 900), {"pod": "train-x7k2p", "namespace": "astro"}
    cpu, memory = ([series(times, value, **pod)] for value in ("2", str(2**30)))
    return json.dumps(metrics(cpu, memory, day=start // DAY))


def fill_slurm(slurm):
    """A job that has ended, one that runs and one that waits; a reservation, and limits."""
    done = slurm.submit("-wgpu-1", "--gpus=1", script="true")
    running = slurm.submit("-wgpu-0", "--gpus=4", "-t90", script="sleep 3600")
    slurm.submit("-wgpu-0", "--gpus=4", "-t90")
    limits = "GrpTRES=cpu=64,gres/gpu=8", "MaxWall=1-00:00:00", "MaxJobsPU=5"
    slurm.run("sacctmgr", "-i", "add", "qos", "capped", *limits)
    reservation = "ReservationName=later", "start=now+400days", "duration=60", "nodes=cpu-0"
    slurm.run("scontrol", "create", "res", *reservation, f"users={slurm.user}")
    slurm.wait_for(running, "RUNNING", accounting=True)
    slurm.wait_for(done, "COMPLETED", accounting=True)
    return slurm


def example(name):
    return (ROOT / "examples" / name).read_text()


class Stage:
    """`folder` holds the files; scene() copies it for commands that may change them."""

    def __init__(self, folder, slurm, receiver, cluster, prometheus, postgres, nvml):
        self.folder, self.cluster, self.slurm = folder / "files", cluster, slurm
        self.prometheus, self.postgres, self.receiver = prometheus, postgres, receiver
        self.folder.mkdir()
        self.reeve = Reeve(self.folder)
        self.help = manual.Help(json.loads(self.reeve.run("help", "--json").stdout))
        path = kube_rig.search_path()
        helm = Path(path.partition(":")[0]).parents[1] / "helm/bin"
        self.env = slurm.env | {
            "PATH": f"{self.install_programs(folder / 'bin')}:{helm}:{path}",
            "LD_LIBRARY_PATH": nvml,
            "XDG_STATE_HOME": folder / "state",  # so that all have the same lab
            "KUBECONFIG": self.folder / "prod.yaml",
            "KUBECACHEDIR": folder / "cache",
            "SLURMD_NODENAME": "cpu-0",
            "PGHOST": postgres.directory,
            "PGPORT": postgres.port,
            "PGUSER": "admin",
            "PGDATABASE": "postgres",
            "REGISTRY": "registry.invalid",
        }
        self.reeve.env |= self.env
        self.fill_cluster()
        self.write_files()
        self.write_ledgers()
        served = shutil.copy(self.reeve.ledger, folder / "served.db")
        self.server = Server(self.reeve, "--ledger", served, "--rates", "rates.yaml")

    def close(self):
        self.slurm.run("scancel", "--me")
        self.reeve.run("lab", "down")
        self.reeve.close()

    @staticmethod
    def install_programs(folder):
        folder.mkdir()
        (folder / "reeve").symlink_to(BINARY)
        for name, script in STAND_INS.items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)
        return folder

    def fill_cluster(self):
        api = self.cluster.api
        add_node(api, "gpu-17", allocatable={"cpu": "8", "memory": "8Gi", GPU: "1"})
        api.post("/api/v1/namespaces/default/serviceaccounts", {"metadata": {"name": "ada"}})
        EXPOSED.create(api, replicas=0)

    def write_files(self):
        kubeconfig = yaml.safe_load(self.cluster.kubeconfig.read_text())
        context = kubeconfig["contexts"][0]
        kubeconfig["contexts"] += [context | {"name": n} for n in ("prod", "gpu", "east", "west")]
        audit = text(in_order(started("audited", 20)[0], beats(0, 60)))
        kernel = "[    0.000000] Linux version 6.1.0\n[   99.000000] usb 1-1: new device\n"
        files = {
            "prod.yaml": yaml.safe_dump(kubeconfig),
            "token": self.slurm.token,
            "ingress-ca.crt": (self.cluster.pki / "ca.crt").read_text(),
            "rates.yaml": example("rates.yaml") + "budgets: [{project: '*', amount: 100}]\n",
            "next-year.yaml": example("service-units.yaml"),
            "nerc-rates.yaml": nerc_file(),
            "outages.yaml": "[]",
            "metrics-2025-09-05.json": nerc_metrics(NERC_MONTH),
            "metrics-2026-11-05.json": nerc_metrics(NOVEMBER),
            "gpu_node_map.json": json.dumps({"n1": H100}),
            "watch-1.json.gz": lines(ran("saved", 0, 60)),
            "nodes.yaml": yaml.safe_dump(thing("Node", "n2")),
            "dmesg.gz": kernel,
            "use.jsonl": '{"user": "ada", "used": 1, "sample_time": 1793889000, "directory": "/a"}',
            "job.yaml": (SIMULATION % 1).partition("---")[2],
            "cluster.yaml": example("sim/small.yaml"),
            "cluster/gang.yaml": example("sim/gang.yaml"),
            "pools.yaml": example("sim/replay.yaml"),
            "today/all.yaml": SIMULATION % 1,
            "proposal/all.yaml": SIMULATION % 2,
            "root/etc/reeve.yaml": example("checks.yaml"),
            "root/etc/reeve/reeve.yaml": "serve: {record: true}",
            "root/etc/reeve/config.yaml": "serve: {record: true}",
            "root/etc/slurm/slurm.conf": self.slurm.conf_file.read_text(),
            "root/var/log/kubernetes/audit/audit.log": audit,
        } | {f"master-{number}/audit.log": audit for number in (1, 2, 3)}
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes((gzip.compress if path.suffix == ".gz" else bytes)(content.encode()))
        for (
            name
        ) in "host home scratch var/lib/node_exporter var/lib/prometheus/node-exporter".split():
            (self.folder / "root" / name).mkdir(parents=True)
        (self.folder / "build").mkdir()
        for name, target in ("examples", ROOT / "examples"), ("deploy", ROOT / "deploy"):
            (self.folder / name).symlink_to(target)
        (self.folder / "build/reeve").symlink_to(BINARY)

    def write_ledgers(self):
        load(self.reeve, records())
        account(self.reeve, job(4711, NOVEMBER, NOVEMBER + HOUR), args=["--month", "2026-11"])
        shutil.copy(self.reeve.ledger, self.folder / "demo.db")
        for name in "east", "west":
            load(self.reeve, records(), args=["--cluster", name, "--ledger", f"{name}.db"])

    def scene(self, folder):
        """A Reeve in a copy of the files, to be closed by the caller."""
        ignored = shutil.ignore_patterns("*.db-*")
        reeve = Reeve(folder)
        shutil.copytree(self.folder, folder, symlinks=True, dirs_exist_ok=True, ignore=ignored)
        reeve.env |= self.env
        return reeve

    def server_for(self, url):
        """The scheme, host and port that stand for those of `url`."""
        database = f"postgresql://manual@127.0.0.1:{self.postgres.port}"
        servers = {
            r"postgresql://reeve@db\.example\.org": database,
            r"https?://(localhost:9090|(thanos|prom).*\.example\.org)": self.prometheus.url,
            r"https?://slurmrestd(\.example\.org)?:6820": self.slurm.rest_url,
            r"https?://((localhost|collector|otel):4318|hooks\.example\.org)": self.receiver.url,
            r"https?://((127\.0\.0\.1|localhost):9464|reeve\.example\.org)": self.server.url,
        }
        found = [server for pattern, server in servers.items() if re.fullmatch(pattern, url)]
        assert found, f"no server stands for {url}; add one to stage.py"
        return found[0]

    def localize(self, command, folder):
        """The command with every host on loopback and every path in `folder`; else it fails."""

        def place(match):
            if match["url"]:
                return self.server_for(match["url"])
            return (
                match[0] if match[0] in ("/dev/stdin", "/dev/null") else f"{folder}/root{match[0]}"
            )

        for call in manual.calls(command):
            known = call[0] in PROGRAMS or call[0] in STAND_INS
            assert known, f"{call[0]} is neither in PROGRAMS of stage.py nor listed as not run"
            hosts = [word for word in call if "://" not in word and BARE_HOST.search(word)]
            assert not hosts, f"no server stands for {hosts[0]}; add one to stage.py"
            urls = [word for word in call[1:] if re.match(r"[-\w]+(\.[-\w]+)+/", word)]
            assert not (call[0] == "curl" and urls), f"no server stands for {urls[0]}"
        command = PLACE.sub(place, command)
        for pattern, replacement in {
            r"\bNS:NAME\b": "default:ada",
            r"/POD\b": "/web",
            r"\bcurl ": "curl --silent --show-error --fail ",
            r"\breeve serve\b": "reeve serve --listen 127.0.0.1:0",
            r"--rates rates\.yaml(?=.* --format nerc)|(?<=--format nerc )--rates rates\.yaml": (
                "--rates nerc-rates.yaml"
            ),
            # It would ask Slurm about each day since then.
            r"(slurm record .*--from) \S+": rf"\1 {rfc3339(hours_ago(1))}",
            # Other blocks, or the rig itself, have these names.
            r"(helm install) reeve (.*) -n reeve\b": r"\1 manual \2 -n manual",
            r"\b(ROLE|DATABASE|OWNER) reeve\b": r"\1 manual",
            r"/reeve\?sslmode=verify-full": "/manual",
        }.items():
            command = re.sub(pattern, replacement, command)
        return command

    def lasts(self, command):
        """Whether it runs until it is stopped."""
        for call in filter(manual.is_reeve, manual.calls(command)):
            name = self.help.name_in(call) or ""
            daemon = name in ("record", "slurm record", "serve", "guard watch")
            rounds = name.startswith("slurm ") and "--interval" in call
            if (daemon or rounds) and "--once" not in call:
                return True
        return False


def catches_sigterm(pid):
    with contextlib.suppress(OSError):
        mask = re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())[1]
        is_reeve = Path(f"/proc/{pid}/exe").samefile(BINARY)
        return is_reeve and int(mask, 16) >> (signal.SIGTERM - 1) & 1


def start(reeve, command):
    """A command that lasts, once it works. A collector's first round is finished by stop()."""
    process = Recorder(["bash", "-c", "exec " + command.removeprefix("exec ")], reeve, None)
    reeve.recorders.append(process)
    if "--interval" in command and "slurm record" not in command:
        child = process.process
        eventually(lambda: child.poll() is not None or catches_sigterm(child.pid), command)
    else:
        process.wait_for(r"\b(watching|serving)\b")
    return process


def shell(reeve, command):
    """Runs a line of shell, whose variables are kept for the next one."""
    saved = reeve.home / "environment"
    exports = command.startswith(("export ", "eval "))
    script = f"{command}\nenv -0 >{saved}" if exports else command
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        cwd=reeve.directory,
        env=reeve.environment(),
        timeout=300,
    )
    assert_no_fault(done.returncode, done.stderr)
    if exports and not done.returncode:
        reeve.env |= dict(pair.split("=", 1) for pair in saved.read_text().split("\0") if pair)
    return done
