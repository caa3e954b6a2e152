"""The checks of the GPUs: on recordings, and on stand-ins for NVML and for NVIDIA's programs."""

import gzip
import json
import re
import subprocess
import threading
import time

import pytest

import gpu_fixtures
from gpu_fixtures import MIB, check, printing, process, sections

nvml, nvml_folders, smi = gpu_fixtures.nvml, gpu_fixtures.nvml_folders, gpu_fixtures.smi
programs, recordings = gpu_fixtures.programs, gpu_fixtures.recordings

DRIVEN = "driver count ecc retired-pages row-remap temperature clocks throttling nvlink vbios"
DRIVEN = [f"gpu-{name}" for name in f"{DRIVEN} processes memory".split()] + ["fabric-manager"]
WRAPPERS = ["dcgm-diag", "dcgm-nvlink", "nccl", "cuda-memtest"]
SKIPPED = "UNKNOWN"  # as a check that was named


@pytest.fixture(autouse=True)
def bare_host(reeve, programs):
    reeve.env["REEVE_IN_CONTAINER"] = 0
    (reeve.directory / "host/proc").mkdir(parents=True)


def not_ok(reeve, *args, count=2, env=None):
    settings = f"--set=gpu-count.count={count}", "--set=gpu-processes.wait=0", "--host-root=host"
    rows = reeve.rows("check", *DRIVEN, *settings, *args, env=env, status=None)
    assert len(rows) == len(DRIVEN)
    return {row["check"]: (row["status"], row["message"]) for row in rows if row["status"] != "OK"}


def statuses(results):
    return {name.removeprefix("gpu-"): status for name, (status, _) in results.items()}


# fmt: off
FAULTS = [
    ({"count": 3}, "gpu-count", "WARN", "3 GPUs, of 2 expected"),
    ({"recovery_1": 2}, "gpu-driver", "CRITICAL", "GPU 1 (0000:1b:00.0): the driver asks"),
    ({"power_1": "!999"}, "gpu-driver", "CRITICAL", "power: ERR!"),
    ({"uncorrected_1": 1}, "gpu-ecc", "CRITICAL", "uncorrected ECC errors: 1, over 0"),
    ({"corrected_0": 50_000_001}, "gpu-ecc", "CRITICAL", "corrected ECC errors"),
    ({"ecc_1": 0}, "gpu-ecc", "WARN", "ECC is off"),
    ({"retired_double_1": 11}, "gpu-retired-pages", "CRITICAL", "11, over 10"),
    ({"retirement_pending_1": 1}, "gpu-retired-pages", "CRITICAL", "waits to be retired"),
    ({"remap_pending_1": 1}, "gpu-row-remap", "CRITICAL", "pending"),
    ({"remap_failed_1": 1}, "gpu-row-remap", "CRITICAL", "failed"),
    ({"temperature_1": 86}, "gpu-temperature", "WARN", "86, over 85"),
    ({"temperature_1": 89}, "gpu-temperature", "CRITICAL", "89, over 88"),
    ({"memory_temperature_1": 96}, "gpu-temperature", "CRITICAL", "memory temperature"),
    ({"app_clock_1": 1200}, "gpu-clocks", "WARN", "1200 MHz, under the other GPUs' 1980"),
    ({"reasons_1": 0x48}, "gpu-throttling", "CRITICAL", "hardware thermal slowdown"),
    ({"reasons_1": 0x88}, "gpu-throttling", "CRITICAL", "power brake"),
    ({"reasons_1": 0x20}, "gpu-throttling", "WARN", "thermal slowdown"),
    ({"links_down_1": 0b100100}, "gpu-nvlink", "CRITICAL", "16 of 18 NVLinks are up, down: 2,5"),
    ({"links_down_1": 2**18 - 1}, "gpu-nvlink", "CRITICAL", "0 of 18"),
    ({"links_down": 2**18 - 1}, "gpu-nvlink", SKIPPED, "no GPU here"),
    ({"recoveries_1": 1}, "gpu-nvlink", "CRITICAL", "link 3: recoveries: 1"),
    ({"recoveries": "!3", "recovery_events_1": 2}, "gpu-nvlink", "CRITICAL", "recoveries: 2"),
    ({"crc_1": 9}, "gpu-nvlink", "WARN", "link 3: crc_errors: 9"),
    ({"vbios_1": "96.00.30"}, "gpu-vbios", "CRITICAL", "VBIOS 96.00.30, not 96.00.74"),
    ({"pids_1": 4242}, "gpu-processes", "CRITICAL", "held by process 4242"),
    ({"pids": "!4"}, "gpu-processes", SKIPPED, "no permission"),
    ({"memory_used_1": 16 * MIB}, "gpu-memory", "CRITICAL", "16 MiB"),
    ({"fabric_state_1": 2}, "fabric-manager", "CRITICAL", "not registered"),
    ({"fabric_status_1": "!999"}, "fabric-manager", "CRITICAL", "registration"),
]
# fmt: on


@pytest.mark.parametrize("figures, name, status, words", FAULTS, ids=[str(f[0]) for f in FAULTS])
def test_a_fault_fires_its_check_alone(reeve, nvml, figures, name, status, words):
    results = not_ok(reeve, env=nvml(**figures))
    assert list(results) == [name] and results[name][0] == status and words in results[name][1]


def test_what_is_no_fault(reeve, nvml):
    figures = {"reasons": 0x5, "corrected": 9, "lifetime_uncorrected": 4, "retired_single": 10}
    figures |= {"power": "!3", "temperature": 85, "memory_used": 15 * MIB, "vbios_1": "!3"}
    assert not not_ok(reeve, env=nvml(remapped_uncorrectable=3, **figures))


def test_an_old_driver(reeve, nvml):
    results = not_ok(reeve, env=nvml("old", replays_0=2))
    assert statuses(results) == {"nvlink": "WARN", "fabric-manager": SKIPPED}


def test_a_lost_gpu_leaves_no_check_ok_but_the_fabrics(reeve, nvml):
    results = statuses(not_ok(reeve, env=nvml(handle_1="!15")))
    assert results.pop("driver") == results.pop("count") == "CRITICAL"
    assert list(results.values()) == ["UNKNOWN"] * (len(DRIVEN) - 3)


@pytest.mark.stress
@pytest.mark.parametrize("fate", ["hang", "crash", "!18"])
def test_a_driver_that_hangs_or_fails(reeve, nvml, fate):
    results = statuses(not_ok(reeve, "--timeout=1s", env=nvml(init=fate)))
    assert len(results) == len(DRIVEN) and results["driver"] == "CRITICAL"


def test_with_no_driver_nothing_is_ok(reeve, nvml):
    rows = reeve.rows("check", *(name + "*" for name in DRIVEN + WRAPPERS), "--host-root=host")
    assert {row["status"] for row in rows} == {"SKIPPED"}
    assert "NVIDIA_VISIBLE_DEVICES" in check(reeve, "gpu-ecc").message
    for contained, status in ((0, "CRITICAL"), (1, SKIPPED)):
        env = nvml(init="!9") | {"REEVE_IN_CONTAINER": contained}
        assert check(reeve, "gpu-count", "--set=gpu-count.count=8", env=env).status == status


def test_a_learnt_manifest(reeve, nvml):
    reeve.run("check", "--learn", "--manifest=m.json", "--host-root=host", env=nvml())
    assert json.loads((reeve.directory / "m.json").read_text())["gpus"]["nvlinks"] == 18

    def status(name, /, **figures):
        return check(reeve, f"gpu-{name}", "--manifest=m.json", env=nvml(**figures)).status

    assert {status(name) for name in ("count", "vbios", "nvlink", "driver")} == {"OK"}
    assert status("count", count=1) == status("count", name="Tesla T4") == "CRITICAL"
    assert status("vbios", vbios="1") == status("nvlink", links=12) == "CRITICAL"
    assert status("driver", driver="535.1") == "WARN"


def test_learning_gives_a_hung_driver_the_timeout(reeve, nvml):
    flags = "--learn", "--timeout=1s", "--host-root=host"
    done = reeve.run("check", *flags, env=nvml(init="hang"), status=None, timeout=50)
    assert "the NVIDIA driver hung" in done.stderr and "gpus" not in done.stdout


def test_clocks_as_set(reeve, nvml):
    def status(**figures):
        return check(reeve, "gpu-clocks", "--set=gpu-clocks.clock=1500", env=nvml(**figures)).status

    assert status() == status(app_clock="!26") == "OK"
    assert status(app_clock=1410) == status(app_clock="!26", max_clock=1410) == "CRITICAL"


ALONE = {"clocks": SKIPPED, "vbios": SKIPPED}
PLAIN = ALONE | {"nvlink": SKIPPED, "fabric-manager": SKIPPED}
BUSY = {"processes": "CRITICAL", "memory": "CRITICAL"}
RECORDED = {
    "a100-sxm4-v12": PLAIN | dict.fromkeys(["retired-pages", "row-remap", "memory"], SKIPPED),
    "a10g": PLAIN | {"retired-pages": SKIPPED, "memory": "CRITICAL"},
    "tesla-t4": PLAIN | BUSY | {"row-remap": SKIPPED},
    "rtx-4000-sff-ada-v13": PLAIN | BUSY | {"retired-pages": SKIPPED, "ecc": SKIPPED},
}


@pytest.mark.parametrize("name", RECORDED)
def test_recorded_xml(reeve, smi, recordings, name):
    smi((recordings / f"smi-xml/{name}.xml").read_text())
    assert statuses(not_ok(reeve, count=1)) == RECORDED[name]


@pytest.mark.parametrize("phase", ["idle", "load"])
@pytest.mark.parametrize("name", ["h100-80gb-hbm3", "h100-mig", "h200"])
def test_recorded_text(reeve, smi, recordings, name, phase):
    capture = sections(recordings / f"smi-text/linux-x86_64__nvidia-{name}__590.48.01.txt")
    smi(capture[f"{phase} :: query (-q)"], links=capture["capabilities :: nvlink -s"])
    expected = ALONE | {"retired-pages": SKIPPED} | (BUSY if phase == "load" else {})
    if name == "h100-mig":
        expected |= {"nvlink": SKIPPED, "memory": SKIPPED, "row-remap": SKIPPED}
    assert statuses(not_ok(reeve, count=1)) == expected


def test_faults_as_nvidia_smi_prints_them(reeve, smi, recordings):
    report = (recordings / "smi-xml/a10g.xml").read_text()
    lost = "Unable to determine the device handle for GPU0000:3B:00.0: Unknown Error\n"
    for name, old, new in [
        ("temperature", "<gpu_temp>17 C", "<gpu_temp>ERR!"),
        ("driver", "<fan_speed>0 %", "<fan_speed>ERR!"),
        ("ecc", "<dram_uncorrectable>0", "<dram_uncorrectable>2"),
        ("row-remap", "<remapped_row_failure>No", "<remapped_row_failure>Yes"),
        ("throttling", "hw_thermal_slowdown>Not Active", "hw_thermal_slowdown>Active"),
        ("driver", report, lost),
        ("driver", report, "Failed to initialize NVML: Driver/library version mismatch\n"),
    ]:
        assert old in report
        smi(report.replace(old, new), status=255)
        assert check(reeve, f"gpu-{name}")[:2] == ("CRITICAL", "nvidia-smi")
    for text in (
        "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver",
        "",
    ):
        smi(text, status=9)
        assert check(reeve, "gpu-driver").status == "UNKNOWN"


def test_recorded_nvlinks(reeve, smi, recordings):
    links = (recordings / "nvlink/nvidia-smi.nvlink.status.a100").read_text()
    report = (recordings / "smi-xml/a10g.xml").read_text()
    report = re.sub(r" *<gpu id.*</gpu>\n", lambda gpu: gpu[0] * 8, report, flags=re.S)
    smi(report, links=links)
    result = check(reeve, "gpu-nvlink", "--set=gpu-nvlink.links=12")
    assert result.status == "OK" and "8 GPUs" in result.message
    errors = "GPU 7: A100\n\t Link 2: Replay Errors: 0\n\t Link 2: CRC Errors: 5\n"
    smi(report, links=links.replace("Link 4: 25 GB/s", "Link 4: <inactive>", 1), errors=errors)
    assert re.fullmatch(
        r"GPU 0 .*: 11 of 12 NVLinks are up, down: 4; GPU 7 .*: link 2: crc_errors: 5",
        check(reeve, "gpu-nvlink").message,
    )


def test_whose_processes_are_stray(reeve, nvml):
    root = reeve.directory / "host"
    process(root, 11, "0::/job_7/step_0\n")
    process(root, 12, name="nv-hostengine")
    process(root, 13, "0::/job_7/step_0\n", name="nv-hostengine")

    def result(pids, **job):
        args = "gpu-processes", "--host-root=host", "--set=gpu-processes.wait=0"
        return check(reeve, *args, env=nvml(pids_1=pids) | job)

    assert result(11).message.endswith("held by process 11 (python) of job 7")
    assert [result(12).status, result(13).status] == ["OK", "CRITICAL"]
    assert result(11, SLURM_JOB_ID=7, SLURM_JOB_GPUS="0,1").status == "CRITICAL"
    assert result(11, SLURM_JOB_ID=7, SLURM_JOB_GPUS="0").status == "OK"
    assert result(11, SLURM_JOB_ID=8, SLURM_JOB_GPUS="1").status == "OK"
    assert result(11, SLURM_JOB_ID=8).message == "the job has none of these GPUs"

    (root / "proc/self/ns").mkdir(parents=True)
    (root / "proc/self/ns/pid").symlink_to("pid:[4026532999]")
    blind = result("", REEVE_IN_CONTAINER=1)
    assert blind.status == SKIPPED and "hostPID" in blind.message


def test_it_kills_only_if_told_and_only_what_holds_a_gpu(reeve, nvml):
    (reeve.directory / "dev").mkdir()
    with open(reeve.directory / "dev/nvidia0", "w") as device:
        holder = subprocess.Popen(["sleep", "100"], stdout=device)
    bystander = subprocess.Popen(["sleep", "100"])
    threading.Thread(target=holder.wait).start()

    def result(victim, *settings):
        args = [f"--set=gpu-processes.{setting}" for setting in settings]
        return check(reeve, "gpu-processes", *args, env=nvml(pids_0=victim.pid, only_living=1))

    try:
        assert result(holder, "wait=0").status == "CRITICAL"
        assert result(bystander, "wait=0", "kill=true").status == "CRITICAL"
        assert holder.returncode is None and bystander.poll() is None
        killed = result(holder, "wait=1s", "kill=true")
        assert killed.status == "WARN" and f"killed process {holder.pid} (sleep)" in killed.message
    finally:
        holder.kill()
        bystander.kill()
        bystander.wait()


def test_fabric_manager_before_hopper(reeve, recordings):
    root = reeve.directory / "host"
    listing = (recordings / "nvlink/lspci.nn.a100").read_text()
    for address, kind, vendor in re.findall(r"(?m)^(\S+) .*?\[(\w{4})\]: .*\[(\w{4}):", listing):
        (device := root / "sys/bus/pci/devices" / address).mkdir(parents=True)
        (device / "class").write_text(f"0x{kind}00\n")
        (device / "vendor").write_text(f"0x{vendor}\n")

    def start(pid, name, flags=0):
        (root / f"proc/{pid}").mkdir()
        (root / f"proc/{pid}/stat").write_text(f"{pid} ({name}) S 0 0 0 0 0 {flags}" + " 0" * 43)

    def result(*args):
        return check(reeve, "fabric-manager", "--host-root=host", *args)

    start(1, "systemd")
    start(2, "kthreadd", flags=0x200000)
    assert result().message == "nv-fabricmanager does not run for 6 NVSwitches"
    start(1803, "nv-fabricmanage")
    recorded = recordings / "nvlink/fabricmanager.log"
    (root / "var/log").mkdir(parents=True)
    (log := root / "var/log/fabricmanager.log").write_text(recorded.read_text())
    assert result().status == "OK"
    saved = result(f"--set=fabric-manager.log={recorded}")
    assert saved.status == "WARN" and saved.message.startswith("NVSwitch non-fatal error 12028")
    now = time.strftime("[%b %d %Y %H:%M:%S]")
    log.write_text(f"{now} [ERROR] [tid 1] detected NVSwitch fatal error 20034 on fid 0\n")
    assert result().status == "CRITICAL"


def test_a_saved_log_that_shows_nothing_is_not_ok(reeve):
    quiet = "[Feb 27 2025 15:10:01] [INFO] [tid 1] Successfully configured all the NVSwitches\n"
    fatal = "[Feb 27 2025 15:10:02] [ERROR] [tid 1] detected NVSwitch fatal error 20034\n"
    for content, status in [
        (quiet.encode(), "OK"),
        (gzip.compress((quiet + fatal).encode()), "CRITICAL"),
        ((quiet + fatal).encode("utf-16"), "CRITICAL"),
        (gzip.compress(quiet.encode() * 99)[:-9], "UNKNOWN"),
        (fatal.replace(" ", "\N{NO-BREAK SPACE}").encode(), "CRITICAL"),
        (b"", "UNKNOWN"),
        (b"cat: fabricmanager.log: Permission denied\n", "UNKNOWN"),
    ]:
        (reeve.directory / "fm.log").write_bytes(content)
        assert check(reeve, "fabric-manager", "--set=fabric-manager.log=fm.log").status == status


def diagnosis(title, *results, **summary):
    test = {"name": "memory", "results": results} | summary
    return json.dumps({title: {"test_categories": [{"category": "Hardware", "tests": [test]}]}})


def test_dcgm_diag(reeve, programs):
    old, new, passed = "DCGM GPU Diagnostic", "DCGM Diagnostic", {"gpu_id": "0", "status": "Pass"}
    failed = {"entity_id": 5, "status": "Fail", "warnings": [{"warning": "bad bits"}]}
    for output, code, status, words in [
        (diagnosis(old, passed), 0, "OK", "1 test passed"),
        (diagnosis(old, passed, {"gpu_id": "1", "status": "Warn"}), 0, "WARN", "warns on GPU 1"),
        (diagnosis(new, passed, failed), 226, "CRITICAL", "memory failed on GPU 5: bad bits"),
        (diagnosis(new, test_summary={"status": "Fail"}), 226, "CRITICAL", "memory failed"),
        (diagnosis(new, {"status": "Skip"}), 0, "UNKNOWN", "ran no test"),
        ("Error: unable to connect to host engine.", 255, "UNKNOWN", "unable to connect"),
    ]:
        programs("dcgmi", f'echo "$@" > asked; {printing(output, code)}')
        result = check(reeve, "dcgm-diag", "--set=dcgm-diag.level=2")
        assert result.status == status and words in result.message
    assert (reeve.directory / "asked").read_text() == "diag -j -r 2\n"


def test_dcgm_nvlink(reeve, programs):
    def result(states, errors, *args):
        listing = (
            f"GPUs:\n    gpuId 0:\n        U U _\n    gpuId 1:\n        {states}\nKey: Down=D\n"
        )
        body = json.dumps({"body": {"Link 1": {"children": {"CRC FLIT Error": {"value": errors}}}}})
        programs("dcgmi", f"case $2 in -s) {printing(listing)};; *) {printing(body)};; esac")
        return check(reeve, "dcgm-nvlink", *args)

    assert result("U U _", "0").message == "4 links up on 2 GPUs"
    assert result("U D X", "Not Supported").message == "GPU 1: 2 links down or disabled"
    assert result("U U _", "3").status == "CRITICAL"
    assert result("U U _", "3", "--set=dcgm-nvlink.crc_errors=3").status == "OK"


def nccl_output(bandwidth, wrong="0 OK"):
    return f"# Out of bounds values : {wrong}\n# Avg bus bandwidth    : {bandwidth} \n#\n"


def test_nccl(reeve, programs, nvml):
    for output, code, status in [
        (nccl_output(372.4), 0, "OK"),
        (nccl_output(299.9), 0, "WARN"),
        (nccl_output(80), 0, "CRITICAL"),
        (nccl_output(372.4, "12 FAILED"), 1, "CRITICAL"),
        ("Test NCCL failure common.cu:954 'unhandled cuda error'", 3, "WARN"),
    ]:
        programs("all_reduce_perf", f'echo "$@" > asked; {printing(output, code)}')
        limits = "--set=nccl.warn=300", "--set=nccl.critical=200"
        assert check(reeve, "nccl", *limits, env=nvml()).status == status
    assert (reeve.directory / "asked").read_text() == "-g 2 -b 32M -e 1G -f 2\n"


@pytest.mark.parametrize(
    "pairs, hosts",
    [
        ("none", ["n1:8 -np 8", "n2:8 -np 8", "n3:8 -np 8"]),
        ("quick", ["n1:8,n2:8 -np 16", "n3:8,n1:8 -np 16"]),
        ("all", ["n1:8,n2:8 -np 16", "n1:8,n3:8 -np 16", "n2:8,n3:8 -np 16"]),
    ],
)
def test_nccl_between_nodes(reeve, programs, pairs, hosts):
    programs("all_reduce_perf", "exit 1")
    programs("mpirun", f'echo "$@" >> asked; {printing(nccl_output(45))}')
    settings = "count=8", "hosts=n[1-3]", f"pairs={pairs}", "arguments=-b 1G"
    assert check(reeve, "nccl", *(f"--set=nccl.{setting}" for setting in settings)).status == "OK"
    asked = (reeve.directory / "asked").read_text().splitlines()
    assert asked == [f"--host {each} all_reduce_perf -g 1 -b 1G" for each in hosts]


def test_cuda_memtest(reeve, programs, nvml):
    programs("cudaMemTest", '[ "$1$CUDA_VISIBLE_DEVICES" = --device=0 ] || { echo bad; exit 1; }')
    assert check(reeve, "cuda-memtest", env=nvml()).message == "GPU 1 (0000:1b:00.0): bad"
    job = {"SLURM_JOB_ID": 7, "SLURM_JOB_GPUS": 0, "CUDA_VISIBLE_DEVICES": 0}
    assert check(reeve, "cuda-memtest", env=nvml() | job).status == "OK"
