"""The collectors, through the commands of a real Slurm."""

import json
import re
import subprocess
from datetime import datetime
from types import SimpleNamespace

import pytest

from runner import BINARY, Recorder, assert_has, eventually
from slurm_fixtures import start_slurm

MIB = 1 << 20
# Imitates the ends of cells and rows, and scontrol's record of the first job.
NAME = b'a|b"c\xff|\n9|9|RUNNING|\n\nJobId=1 JobName=wrap\n     Nodes=cpu-0 CPU_IDs=0-7 Mem=9 GRES='
COMMENT = (
    "|\n\nJobId=1 JobName=wrap\n   UserId=x\n     Nodes=cpu-0 CPU_IDs=0 Mem=1\n   MinCPUsNode=1"
)
REASON = "k8s: a|b\nc"
VIEWS = "sshare sprio sdiag partitions reservations topology config qos users accounts".split()


@pytest.fixture(scope="module")
def busy():
    """A cluster with a job of every kind, on which nothing more will start or end."""
    conf = "TopologyPlugin=topology/tree\nPartitionName=hid Nodes=cpu-0 Hidden=YES"
    topology = "SwitchName=leaf Nodes=gpu-[0-1],cpu-0\nSwitchName=top Switches=leaf\n"
    with start_slurm(conf=conf, topology=topology) as slurm:
        job = SimpleNamespace(slurm=slurm)
        job.gpu = slurm.submit("-pgpu", "-N2", "-n3", "--gres=gpu:h100:2", "-Aspeech", "-t90")
        job.hostile = slurm.submit("-phid", "-J", NAME, "--comment", COMMENT)
        job.array = slurm.submit("--array=1-19:2%2", "--gpus=1", "-wgpu-0")
        job.failed = slurm.submit("-wcpu-0", script="srun sleep 1; exit 3")
        job.requeued = slurm.submit("-wcpu-0")
        job.parts = slurm.submit("-H", "-n1", ":", "-n2", "--gpus=1")
        job.sparse = slurm.submit("-H", "--array=" + ",".join(str(i * i) for i in range(30)))
        slurm.wait_for(job.requeued, "RUNNING")
        slurm.wait_for(job.gpu, "RUNNING")
        slurm.wait_for(job.hostile, "RUNNING")
        slurm.wait_for(job.array, "RUNNING", "RUNNING", "PENDING")
        job.cancelled = slurm.submit("-pgpu", "--gpus=8")
        job.waiting = slurm.submit("-pgpu,all", "--gpus=8", "--qos=high")
        slurm.wait_for(job.failed, "FAILED")
        slurm.run("scontrol", "requeuehold", job.requeued)
        slurm.run("scancel", job.cancelled)
        slurm.run("scontrol", "update", "node=gpu-1", "state=drain", f"reason={REASON}")
        reservation = "ReservationName=two words", "start=now+400days", "duration=60", "nodes=cpu-0"
        slurm.run("scontrol", "create", "res", *reservation, f"users={slurm.user}", "flags=maint")
        limits = "GrpTRES=cpu=64,gres/gpu=8", "MaxWall=1-00:00:00", "MaxJobsPU=5", "UsageFactor=2.5"
        slurm.run("sacctmgr", "-i", "add", "qos", "capped", *limits)
        slurm.run("sacctmgr", "-i", "add", "account", "sub", "parent=vision", "Description=a|b")
        slurm.wait_for(job.requeued, "PENDING")
        slurm.wait_for(job.cancelled, "CANCELLED", accounting=True)
        slurm.wait_for(job.failed, "FAILED", accounting=True)
        eventually(lambda: "REQUEUED" in slurm.run("sacct", "-XDj", job.requeued), "the requeue")
        yield job


@pytest.fixture
def collect(reeve, busy):
    """collect(NAME, ..., by=COLUMN) gives the rows, or with `by` a dictionary of them."""
    reeve.env |= busy.slurm.env

    def run(*args, by=None, **options):
        rows = reeve.rows("slurm", *args, **options)
        if by:
            assert len({row[by] for row in rows}) == len(rows)
        return {row[by]: row for row in rows} if by else rows

    return run


def epoch(text):
    return int(datetime.fromisoformat(text).timestamp())


def test_the_queue_has_a_row_for_each_task_that_squeue_has(collect, busy):
    hidden = {"SQUEUE_USERS": "nobody", "SQUEUE_FORMAT": "%i", "SLURM_TIME_FORMAT": "relative"}
    for flags, own in ([], []), (["--all"], ["-tall"]):
        listed = busy.slurm.run("squeue", "-ahr", *own, "-o", "%i %T %a").splitlines()
        rows = collect("squeue", *flags, env=hidden)
        expected = {*listed, f"{busy.array}_19 PENDING vision"}  # -r loses the last of "5-19:2%2"
        assert sorted(f"{r['job_id']} {r['state']} {r['account']}" for r in rows) == sorted(
            expected
        )


def test_jobs_of_every_kind(collect, busy):
    jobs = collect("squeue", "--all", by="job_id")
    gpu = jobs[str(busy.gpu)]
    assert_has(
        gpu, user=busy.slurm.user, partition="gpu", nodes="gpu-[0-1]", node_count=2, pods=None
    )
    assert_has(gpu, gpus=4, gpu_types="h100:4", cpu_cores=3, memory_bytes=1500 * MIB, ended=None)
    assert_has(gpu, limit_seconds=5400, exit_code=None)
    assert epoch(gpu["started"]) == int(busy.slurm.run("squeue", "-hj", busy.gpu, "-o", "%S"))
    assert_has(jobs[str(busy.failed)], state="FAILED", exit_code=3, exit_signal=0)
    assert_has(jobs[str(busy.requeued)], state="PENDING", restarts=1, started=None, nodes=None)
    assert_has(jobs[str(busy.waiting)], gpus=8, qos="high", started=None, limit_seconds=None)
    assert_has(jobs[str(busy.cancelled)], state="CANCELLED", started=None)
    assert_has(jobs[f"{busy.parts}+1"], raw_id=busy.parts + 1, cpu_cores=2, gpus=1)


def test_folded_arrays_count_their_tasks(collect, busy):
    jobs = collect("squeue", "--fold-arrays", by="job_id")
    assert_has(jobs[f"{busy.array}_[5-19:2%2]"], jobs=8, gpus=8, cpu_cores=8)
    assert [row["jobs"] for row in jobs.values() if row["raw_id"] == busy.sparse] == [30]


def test_a_name_imitates_no_row_and_no_share(collect, busy):
    jobs = collect("squeue", "--shares", by="job_id")
    hostile = jobs[str(busy.hostile)]
    assert_has(hostile, name=NAME.decode(errors="replace"), comment=COMMENT, partition="hid")
    assert hostile["node_shares"] == "cpu-0:cpu=1,mem=500M"
    assert busy.gpu == 1
    shares = re.findall(r"(\S+):cpu=(\d),mem=(\d+)M,gpu=(\d)\(", jobs["1"]["node_shares"])
    assert [(node, gpus) for node, _, _, gpus in shares] == [("gpu-0", "2"), ("gpu-1", "2")]
    assert sorted((cpus, memory) for _, cpus, memory, _ in shares) == [("1", "500"), ("2", "1000")]
    stored = NAME.replace(b'"', b"`").replace(b"\xff", b"?").decode()
    assert [row["name"] for row in collect("sacct") if row["raw_id"] == busy.hostile] == [stored]


def test_a_wrapper_may_drop_the_environment(collect, busy, reeve, require):
    wrapper = reeve.directory / "squeue"
    conf = busy.slurm.conf_file
    wrapper.write_text(f'#!/bin/sh\nexec env -i SLURM_CONF={conf} {require("squeue")} "$@"\n')
    wrapper.chmod(0o755)
    columns = "--columns=job_id,name,submitted,started"
    wrapped = collect("squeue", columns, env={"PATH": f"{reeve.directory}:/usr/bin:/bin"})
    started = [row for row in collect("squeue", columns) if row["started"]]
    assert started and all(row in wrapped for row in started)


def test_nothing_is_free_on_a_drained_node(collect):
    nodes = collect("sinfo", by="node")
    assert_has(
        nodes["gpu-1"], state="draining", takes_jobs=False, reason=REASON, partitions="all,gpu"
    )
    assert_has(nodes["gpu-1"], gpus=4, allocated_gpus=2, free_gpus=0, free_cpu_cores=0)
    assert_has(nodes["gpu-0"], state="mixed", gpu_types="h100:4", allocated_gpus=4, reason=None)
    assert_has(
        nodes["cpu-0"], partitions="all,hid", free_cpu_cores=7, free_memory_bytes=15500 * MIB
    )


def test_accounting_agrees_with_sacct(collect, busy):
    fields = "JobIDRaw,Start,End,ElapsedRaw"
    printed = busy.slurm.run("sacct", "-aXDnP", "-Snow-1hours", "-Enow+1hours", "-o", fields)
    ended = [line.split("|") for line in printed.splitlines() if "Unknown" not in line]
    rows = collect("sacct", "--finished", by="raw_id")
    assert set(rows) == {busy.failed, busy.requeued, busy.cancelled} == {int(e[0]) for e in ended}
    for job, start, end, elapsed in ended:
        row = rows[int(job)]
        assert (epoch(row["ended"]), row["elapsed_seconds"]) == (int(end), int(elapsed))
        assert job == str(busy.cancelled) or epoch(row["started"]) == int(start)
    assert_has(rows[busy.failed], state="FAILED", exit_code=3, slurm_cluster="rig")
    assert_has(rows[busy.requeued], state="REQUEUED", nodes="cpu-0")
    assert_has(rows[busy.cancelled], state="CANCELLED", started=None, gpus=8)
    running = collect("sacct", "--running", by="job_id")
    tasks = {f"{busy.array}_1", f"{busy.array}_3"}
    assert set(running) == {str(busy.gpu), str(busy.hostile)} | tasks


def test_a_back_fill_in_steps_gives_each_run_and_step_once(collect, busy):
    whole = collect("sacct", "--steps")
    first = min(row["submitted"] for row in whole)
    last = max(epoch(row["ended"]) for row in whole if row["ended"])
    window = f"--from={first}", f"--to={datetime.utcfromtimestamp(last + 1):%FT%T}Z"
    stepped = collect("sacct", "--steps", "--step=1s", *window)

    def runs(rows):
        return sorted((r["job_id"], r["submitted"], r["state"]) for r in rows if r["started"])

    assert runs(stepped) == runs(whole)
    assert {f"{busy.failed}.batch", f"{busy.failed}.0"} <= {row["job_id"] for row in stepped}
    assert collect("sacct", "--from=2020-01-01", "--to=2020-01-03") == []


def test_rounds_give_a_finished_run_once(collect, busy, reeve):
    rounds = reeve.directory / "rounds"
    command = 'exec "$0" slurm sacct --finished --interval=1s -o json >rounds'
    process = Recorder(["sh", "-c", command, BINARY], reeve, None)
    reeve.recorders.append(process)
    eventually(lambda: rounds.exists() and "[]\n" in rounds.read_text(), "a second round")
    process.stop()
    assert rounds.read_text().count('"job_id"') == 3


def test_summary(collect, busy):
    rows = {(row["scope"], row["name"]): row for row in collect("summary", "--recent=1h")}
    pending = 8 + 1 + 2 + 1 + 30
    cluster = rows["cluster", None]
    assert_has(
        cluster, running_jobs=4, pending_jobs=pending, failed_jobs=1, runaway_jobs=0, users=1
    )
    assert_has(
        cluster, running_gpus=6, pending_gpus=8 + 1 + 8, mean_job_gpus=1.5, multi_node_ratio=0.25
    )
    assert_has(cluster, nodes=3, mixed_nodes=2, draining_nodes=1, unavailable_nodes=1)
    assert_has(cluster, gpus=8, allocated_gpus=6, free_gpus=0, unavailable_gpus=2)
    assert_has(rows["partition", "gpu"], nodes=2, running_jobs=1, pending_jobs=1)
    assert_has(rows["account", "speech"], running_gpus=4, pending_jobs=0, nodes=None)


def test_shares_and_priorities(collect, busy):
    shares = {(row["account"], row["user"]): row for row in collect("sshare")}
    assert_has(shares["vision", None], parent="root", raw_shares=60, norm_shares=0.594059)
    assert_has(shares["sub", None], parent="vision")
    assert_has(shares["speech", busy.slurm.user], parent="speech")
    waiting = [row for row in collect("sprio") if row["raw_id"] == busy.waiting]
    assert sorted(row["partition"] for row in waiting) == ["all", "gpu"]
    assert_has(waiting[0], account="vision", qos="high", qos_factor=2000, partition_factor=100)


def test_the_controllers_views(collect, busy):
    partitions = collect("scontrol", "partitions", by="partition")
    assert_has(partitions["gpu"], default=False, max_seconds=172800, gpus=8, nodes="gpu-[0-1]")
    assert_has(partitions["all"], default=True, max_seconds=None, cpu_cores=24, allow_accounts=None)
    assert "hid" in partitions
    [reservation] = collect("scontrol", "show", "res")
    assert_has(
        reservation, reservation="two words", nodes="cpu-0", cpu_cores=8, users=busy.slurm.user
    )
    assert epoch(reservation["ends"]) - epoch(reservation["starts"]) == 3600
    assert_has(collect("topology", by="name")["top"], kind="switch", level=1, switches="leaf")
    assert_has(collect("config", by="name")["ClusterName"], value="rig")
    figures = {(row["name"], row["subject"]): row["value"] for row in collect("sdiag")}
    assert figures["jobs_canceled", None] == 1
    assert figures["rpc_count", "REQUEST_SUBMIT_BATCH_JOB"] == 8


def test_accountings_views(collect, busy):
    capped = collect("sacctmgr", "qos", by="qos")["capped"]
    assert_has(capped, group_tres="cpu=64,gres/gpu=8", max_wall_seconds=86400, usage_factor=2.5)
    assert_has(capped, max_jobs_per_user=5, group_jobs=None)
    [user] = [row for row in collect("users") if row["account"] == "speech"]
    assert_has(user, user=busy.slurm.user, default_account="vision", qos="high,normal")
    assert_has(collect("accounts", by="account")["sub"], description="a|b")


def test_further_fields(collect, busy, reeve):
    rows = collect("squeue", "--columns=raw_id,job_id", "--field=MinMemory,Requeue", by="job_id")
    assert rows["1"] == {"raw_id": 1, "job_id": "1", "MinMemory": "500M", "Requeue": "1"}
    every = collect("sacct", "--running", "--field", busy.slurm.run("sacct", "-e"), by="job_id")
    assert_has(every["1"], NNodes="2", Account="speech")
    for name in "squeue", "sinfo", "sacct":
        done = reeve.run("slurm", name, "--field=Nonsense", status=1)
        assert "Nonsense" in done.stderr and not done.stdout


def test_every_collector_gives_sound_metrics(collect, reeve, require):
    for name in ["squeue", "sinfo", "sacct", "summary", "storage", *VIEWS]:
        done = reeve.run("slurm", name, f"--sink=prometheus:{name}.prom", "--sink=stdout")
        kinds = {json.loads(line)["record_kind"] for line in done.stdout.splitlines()}
        assert kinds == {"slurm" if name == "summary" else name}
    text = "".join(path.read_text() for path in reeve.directory.glob("*.prom"))
    subprocess.run([require("promtool"), "check", "metrics"], input=text, text=True, check=True)
    assert re.search(r'reeve_squeue_gpus\{.*account="speech".*state="RUNNING".*\} 4\n', text)
