"""The manifest, and the checks that read /proc and /sys, on a made-up node."""

import json
import re
import shutil

import pytest
import yaml

from made_up_host import BRIDGE, CLOCK, CPUFREQ, DMI, GIB, GPU, HCA, NVME, Host, check, dmi_table
from runner import ROOT

STATED = "memory dimms clock-source ib-adapters ib-links eth-links pci block-devices".split()
PORT = "sys/class/infiniband/mlx5_1/ports/1"
ETH = "sys/class/net/eth0"


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path / "host")


@pytest.fixture
def on_host(reeve, host):
    return lambda name, *flags, **settings: check(
        reeve, name, "--host-root", host.root, *flags, **settings
    )


def learn(reeve, host, name="manifest.yaml"):
    reeve.run("check", "--learn", "--host-root", host.root, "--manifest", name)
    return reeve.directory / name


def damage(host, changes):
    for path, content in changes.items():
        if content is not None:
            host.write(path, content)
        elif (host.root / path).is_symlink() or (host.root / path).is_file():
            (host.root / path).unlink()
        else:
            shutil.rmtree(host.root / path)


@pytest.mark.parametrize("name, load", [("m.yaml", yaml.safe_load), ("m.json", json.loads)])
def test_a_learnt_manifest_fits_the_node_and_its_sibling(reeve, host, name, load):
    manifest = learn(reeve, host, name)
    port = {"port": 1, "rate": 400, "link_layer": "InfiniBand", "firmware": "28.39.1002"}
    assert load(manifest.read_text()) == {
        "memory": {"size": "127921Mi", "dimms": 4, "dimm_total": "128Gi"},
        "clock_source": "tsc",
        "infiniband": [{"name": "mlx5_0"} | port, {"name": "mlx5_1"} | port],
        "ethernet": [{"name": "eth0", "speed": 100000, "mtu": 9000}],
        "pci": [
            {"address": GPU, "id": "10de:2330", "width": 16},
            {"address": HCA, "id": "15b3:1021", "width": 16, "speed": 32},
            {"address": NVME, "width": 4, "speed": 16},
        ],
        "block_devices": [{"size": "3577Gi", "count": 2}, {"size": "915717Mi", "count": 1}],
    }
    for node in host, Host(reeve.directory / "sibling", number=2):
        rows = reeve.rows("check", *STATED, "--host-root", node.root, "--manifest", manifest)
        assert {row["check"]: row["status"] for row in rows} == dict.fromkeys(STATED, "OK")


def test_this_machine_passes_its_own_manifest(reeve):
    manifest = reeve.directory / "own.yaml"
    manifest.write_text(reeve.run("check", "--learn", "--host-root", "/").stdout)
    for name in "memory", "clock-source", "mounts":
        assert check(reeve, name, "--host-root", "/", "--manifest", manifest).startswith("OK")


def test_learning_nothing_is_an_error(reeve):
    done = reeve.run("check", "--learn", "--host-root", reeve.home, status=3)
    assert "memory could not be seen: mount the host's /proc" in done.stderr
    assert "no manifest is written" in done.stderr and not done.stdout


def test_the_example_is_read(on_host):
    assert on_host("clock-source", "--manifest", ROOT / "examples/manifest.yaml").startswith("OK")


FAULTS = [
    ("memory", {"proc/meminfo": "MemTotal: 126000000 kB"}, "CRITICAL: the machine has 120.16 GiB"),
    ("memory", {"proc/meminfo": "MemTotal: 262000000 kB"}, "WARN: the machine has 249.86 GiB"),
    ("memory", {"proc/meminfo": "MemTotal: none"}, "UNKNOWN: could not look"),
    ("dimms", {DMI: dmi_table(64, 0, 16, 0, 32)}, "CRITICAL: 3 DIMMs, not 4; the DIMMs hold 112"),
    ("dimms", {DMI: dmi_table(64)[:30]}, "UNKNOWN: could not look: dmi: run as root"),
    ("clock-source", {CLOCK: "hpet\n"}, "CRITICAL: the clock source is hpet, not tsc"),
    ("ib-adapters", {"sys/class/infiniband/mlx5_1": None}, "CRITICAL: 1 adapter, not 2"),
    ("ib-links", {"sys/class/infiniband": None}, "CRITICAL: mlx5_0/1 is missing; mlx5_1/1 is"),
    ("ib-links", {f"{PORT}/state": "2: INIT"}, "CRITICAL: mlx5_1/1 is INIT (LinkUp; is a subnet"),
    ("ib-links", {f"{PORT}/rate": "2.5 Gb/sec (1X SDR)"}, "CRITICAL: mlx5_1/1 runs at 2.5 Gb/s"),
    ("ib-links", {f"{PORT}/rate": ""}, "UNKNOWN: mlx5_1/1 does not tell its rate"),
    ("ib-links", {f"{PORT}/link_layer": "Ethernet"}, "CRITICAL: mlx5_1/1 has link layer Ethernet"),
    ("ib-links", {f"{PORT}/../../fw_ver": "28.1"}, "WARN: mlx5_1/1 has firmware 28.1, not 28.39"),
    ("eth-links", {ETH: None}, "CRITICAL: eth0 is missing"),
    ("eth-links", {f"{ETH}/operstate": "down"}, "CRITICAL: eth0 has no link"),
    ("eth-links", {f"{ETH}/speed": "25000"}, "WARN: eth0 runs at 25000 Mb/s, not 100000"),
    ("eth-links", {f"{ETH}/speed": "-1"}, "UNKNOWN: eth0 does not tell its speed"),
    ("eth-links", {f"{ETH}/mtu": "1500"}, "WARN: eth0 has MTU 1500, not 9000"),
    ("eth-links", {f"{ETH}/duplex": "half"}, "WARN: eth0 is half duplex"),
    ("pci", {f"sys/bus/pci/devices/{GPU}": None}, f"CRITICAL: {GPU} is missing"),
    ("pci", {f"{BRIDGE}/{GPU}/current_link_width": "8"}, f"CRITICAL: {GPU} has a link of x8, not"),
    ("pci", {f"{BRIDGE}/{GPU}/current_link_width": "63"}, f"CRITICAL: {GPU} does not answer"),
    ("pci", {f"{BRIDGE}/{GPU}/device": "0x20b0"}, f"CRITICAL: {GPU} is 10de:20b0, not 10de:2330"),
    ("pci", {f"{BRIDGE}/{HCA}/current_link_speed": "8.0 GT/s"}, f"CRITICAL: {HCA} runs at 8 GT/s"),
    ("block-devices", {"sys/block/nvme1n1": None}, "CRITICAL: 1 of 2 disks of 3.49 TiB"),
    ("block-devices", {"sys/block/nvme2n1/size": "0"}, "CRITICAL: 0 of 1 disk of 894.25 GiB"),
    ("block-devices", {"sys/block/nvme0n1/device/state": "dead"}, "CRITICAL: nvme0n1 is dead"),
]


@pytest.mark.parametrize("name, changes, expected", FAULTS)
def test_a_difference_from_the_manifest(reeve, host, on_host, name, changes, expected):
    manifest = learn(reeve, host)
    damage(host, changes)
    assert on_host(name, "--manifest", manifest).startswith(expected)


GOVERNOR = f"{CPUFREQ}/policy1/scaling_governor"
FREQUENCY = f"{CPUFREQ}/policy1/scaling_cur_freq"
BUDDIES = "Node 0, zone DMA 0 0 0 0 0 0 0 0 0 0 0\nNode 1, zone   Normal 9 9 9 9 9 9 9 99 {} 9 0\n"
MODULE = "sys/module/nvidia_peermem"
RELEASE = {"proc/sys/kernel/osrelease": "6.1.0", f"{MODULE}/initstate": "live"}
BUILT_IN = "lib/modules/6.1.0/modules.builtin"
HWMON = "sys/class/hwmon/hwmon0"
CHIP = {f"{HWMON}/name": "nvme", f"{HWMON}/temp1_crit": "85000", f"{HWMON}/temp1_input": "40000"}
UNITS = "run/systemd/units"

# The check, its settings, files with which it passes, files with which it does not, the verdict.
PAIRS = [
    ("memory", {"least": "100Gi"}, {}, {"proc/meminfo": "MemTotal: 1024 kB"},
     "CRITICAL: 1 MiB in all, less than 100 GiB"),
    ("memory", {"least_available": "8Mi"}, {}, {"proc/meminfo": "MemTotal: 9\nMemAvailable: 1 kB"},
     "WARN: 1 KiB available, less than 8 MiB"),
    ("ib-links", {}, {}, {f"{PORT}/state": "1: DOWN", f"{PORT}/phys_state": "2: Polling"},
     "WARN: mlx5_1/1 is DOWN (Polling)"),
    ("ib-links", {"ignore": "*_0"}, {}, {f"{PORT}/state": "1: DOWN"}, "CRITICAL: mlx5_1/1 is DOWN"),
    ("ib-links", {"rate": 400}, {}, {f"{PORT}/rate": "200 Gb/sec (4X HDR)"},
     "CRITICAL: mlx5_1/1 runs at 200 Gb/s, not 400"),
    ("ib-adapters", {"count": 2}, {}, {"sys/class/infiniband/mlx5_2/ports/1/state": "1: DOWN"},
     "WARN: 3 adapters, not 2"),
    ("ib-interfaces", {"count": 1}, {}, {"sys/class/net/ib0/operstate": "down"},
     "CRITICAL: 0 interfaces up, not 1; down: ib0"),
    ("eth-links", {}, {f"{ETH}/operstate": "down", f"{ETH}/flags": "0x1002"},
     {f"{ETH}/flags": "0x1003"}, "WARN: eth0 has no link"),
    ("pci", {}, {f"{BRIDGE}/max_link_width": "8", f"{BRIDGE}/{GPU}/current_link_width": "8"},
     {f"{BRIDGE}/max_link_width": "16"}, f"WARN: {GPU} has a link of x8, not x16"),
    ("cpu-governor", {"governor": "performance"},
     {GOVERNOR: "performance", f"{CPUFREQ}/policy0/scaling_governor": "performance"},
     {GOVERNOR: "powersave"}, "CRITICAL: 1 of 2 CPU policies use powersave, not performance"),
    ("cpu-frequency", {"least_mhz": 1498},
     {FREQUENCY: "2000000", f"{CPUFREQ}/policy0/scaling_cur_freq": "2000000"},
     {FREQUENCY: "400000"}, "CRITICAL: the CPUs average 1200 MHz, under 1498"),
    ("cpu-frequency", {"least_mhz": 1498}, {"proc/cpuinfo": "model: 1\ncpu MHz\t\t: 2100.000\n"},
     {"proc/cpuinfo": "model: 1\ncpu MHz\t\t: 800.000\n"}, "CRITICAL: the CPUs average 800 MHz"),
    ("buddyinfo", {}, {"proc/buddyinfo": BUDDIES.format(10)}, {"proc/buddyinfo": BUDDIES.format(9)},
     "CRITICAL: node 1 has no order from 8 up with 10 free blocks"),
    ("uptime", {}, {}, {"proc/uptime": "59.9 1.0"}, "WARN: up for only 59s"),
    ("modules", {"names": "nvidia-peermem"}, {f"{MODULE}/initstate": "live"}, {MODULE: None},
     "CRITICAL: nvidia-peermem is not loaded"),
    ("modules", {"names": "dm_mod"}, RELEASE | {BUILT_IN: "kernel/drivers/md/dm-mod.ko\n"},
     {BUILT_IN: "kernel/drivers/md/xdm-mod.ko\n"}, "CRITICAL: dm_mod is not loaded"),
    ("sensors", {"program": "/nonexistent"}, CHIP, {f"{HWMON}/temp1_input": "90000"},
     "CRITICAL: nvme temp1 is at 90 C, and its limit is 85"),
    ("sensors", {"program": "/nonexistent"}, CHIP, {f"{HWMON}/fan2_alarm": "1"},
     "WARN: nvme fan2 signals alarm"),
    ("services", {"units": "kubelet"},
     {f"{UNITS}/invocation:kubelet.service": "", f"{UNITS}/invocation:cron.service": ""},
     {f"{UNITS}/invocation:kubelet.service": None}, "CRITICAL: kubelet is not started"),
]  # fmt: skip


@pytest.mark.parametrize("name, settings, good, bad, expected", PAIRS)
def test_passes_and_fires_with_no_manifest(host, on_host, name, settings, good, bad, expected):
    damage(host, good)
    assert on_host(name, **settings).startswith("OK")
    damage(host, bad)
    assert on_host(name, **settings).startswith(expected)


BY_HAND = [
    ("eth-links", "ethernet: [{name: eth0, mac: '0C:42:A1:00:00:0%s'}]", "eth0 has address"),
    ("block-devices", "block_devices: [{size: 3.84 TB}, {size: 3.84T, serial: S%s1}]", "0 of 1"),
    ("block-devices", "block_devices: [{size: 960GB, model: '* %s', name: nvme*}]", "0 of 1"),
    ("ib-links", "infiniband: [{name: mlx5_0, pci: '%sA:00.0'}]", f"has PCI address {HCA}"),
    ("ib-links", "infiniband: [{name: mlx5_0, interface: ib%s}]", "has no interface ib2"),
]


@pytest.mark.parametrize("name, text, fault", BY_HAND)
def test_what_is_not_learnt_can_be_stated(reeve, host, on_host, name, text, fault):
    host.put(f"{BRIDGE}/{HCA}/net/ib1", type=32)
    manifest = reeve.directory / "m.yaml"
    manifest.write_text(text % 1)
    assert on_host(name, "--manifest", manifest).startswith("OK")
    manifest.write_text(text % 2)
    result = on_host(name, "--manifest", manifest)
    assert result.startswith("CRITICAL") and fault in result


def test_dimms_are_counted_by_udev_for_other_users(reeve, host, on_host):
    manifest = learn(reeve, host)
    damage(host, {"sys/firmware": None})
    lines = [f"E:MEMORY_DEVICE_{slot}_SIZE={32 * GIB}\n" for slot in (0, 1, 3, 4)]
    lines += ["E:MEMORY_DEVICE_2_PRESENT=0\n", "E:MEMORY_ARRAY_NUM_DEVICES=5\n"]
    host.write("run/udev/data/+dmi:id", "".join(lines))
    assert on_host("dimms", "--manifest", manifest) == "OK: 4 DIMMs hold 128 GiB"


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "m.yaml: the manifest is empty"),
        ("memory:\n  sise: 1Ti", 'm.yaml:2: unknown key "sise"; the keys here are size, dimms'),
        ("memory:\n  size: lots", 'm.yaml:2: "size" takes a size like 512Gi'),
        ("memory: {size: 99999999999P}", 'm.yaml:1: "size" takes a size'),
        ("memory: {dimms: -1}", 'm.yaml:1: "dimms" takes a whole number'),
        ("ethernet:\n- {name: eth0, speed: 100G}", 'm.yaml:2: "speed" takes a whole number'),
        ("ethernet:\n- {name: ../x}", 'm.yaml:2: "name" takes a device\'s name'),
        ("ethernet:\n- {mtu: 9000}", 'm.yaml:2: "name" is missing'),
        ("ethernet: eth0", 'm.yaml:1: "ethernet" is a list'),
        ('{"pci": [\n{"address": "18"}]}', 'm.yaml:2: "address" takes a PCI address like'),
        ("mounts:\n- path: scratch", 'm.yaml:2: "path" takes a path that starts with /'),
        ("gpus: {count: 8}\n---\ngpus: {count: 4}", "m.yaml:3: a manifest is one document"),
    ],
)
def test_a_bad_manifest_names_its_line(reeve, on_host, text, message):
    (reeve.directory / "m.yaml").write_text(text)
    assert on_host("pci", "--manifest", "m.yaml").startswith(f"UNKNOWN: {message}")


def test_infiniband_counters_are_judged_by_their_growth(host, on_host):
    host.put(f"{PORT}/counters", symbol_error=5000)
    first = on_host("ib-counters")
    assert first == "WARN: mlx5_1/1: symbol_error +5000 since the counters were reset"
    assert on_host("ib-counters") == "OK: errors are within bounds on 2 links"
    host.put(f"{PORT}/counters", symbol_error=5060)
    assert on_host("ib-counters").startswith("WARN: mlx5_1/1: symbol_error +60 in ")
    host.put(f"{PORT}/counters", port_rcv_errors=41)
    for _ in range(2):
        assert on_host("ib-counters").startswith("CRITICAL: mlx5_1/1: symbol_error +60, port_rcv")
    assert on_host("ib-counters", window="0s").startswith("CRITICAL")
    assert on_host("ib-counters", window="0s").startswith("OK")
    host.put(f"{PORT}/counters", link_downed=1)
    assert on_host("ib-counters").startswith("CRITICAL: mlx5_1/1: link_downed +1 in ")


def test_counters_that_were_reset_or_are_full(host, on_host):
    host.put(f"{PORT}/counters", symbol_error=65535)
    on_host("ib-counters")
    assert on_host("ib-counters").startswith("WARN: mlx5_1/1: symbol_error is full")
    host.put(f"{PORT}/counters", symbol_error=3)
    assert on_host("ib-counters").startswith("WARN: mlx5_1/1: symbol_error +3 in ")
    host.put("proc/sys/kernel/random", boot_id="another")
    assert on_host("ib-counters").endswith("+3 since the counters were reset")


def test_counters_after_the_clock_was_set_back(reeve, host, on_host):
    on_host("ib-counters")
    memo = reeve.home / "state/reeve/checks/ib-counters.memo"
    memo.write_text(re.sub(r" time=\d+", " time=99000000000", memo.read_text()))
    host.put(f"{PORT}/counters", symbol_error=7)
    for _ in range(3):
        assert re.fullmatch(r"WARN: .* \+7 in \d+[sm].*", on_host("ib-counters"))


def test_ethernet_counters(host, on_host):
    assert on_host("eth-counters").startswith("OK")
    host.put(ETH, carrier_down_count=2)
    assert on_host("eth-counters").startswith("WARN: eth0: carrier_down_count +1 in ")
    assert on_host("eth-counters", "--clear").startswith("OK")
    host.put(f"{ETH}/statistics", rx_errors=1001)
    assert on_host("eth-counters").startswith("CRITICAL: eth0: rx_errors +1001 in ")


def test_a_blocked_thread_is_critical_once_it_has_not_stirred_for_long(host, on_host):
    host.process(3, "kworker", "D", flags=0x200000)
    host.process(40, "a) Z (b", threads=2)
    host.process(40, "a) Z (b", folder="proc/40/task")
    assert on_host("blocked-processes").startswith("OK")
    host.process(41, "loader", "D", folder="proc/40/task")
    assert on_host("blocked-processes") == "WARN: a) Z (b (40) has been blocked for at least 1s"
    host.put("proc", uptime=86400 + 359)
    assert on_host("blocked-processes") == "CRITICAL: a) Z (b (40) has been blocked for at least 6m"
    host.put("proc/40/task/41", status="voluntary_ctxt_switches:\t8")
    assert on_host("blocked-processes").startswith("WARN")


@pytest.mark.parametrize(
    "name",
    "disk-size files block-devices memory dimms cpu-frequency cpu-governor ib-adapters "
    "ib-interfaces clock-source modules processes services packages repositories ssh "
    "ssh-host-keys password path-access".split(),
)
def test_a_check_with_nothing_to_expect_says_so(on_host, name):
    assert on_host(name).startswith("UNKNOWN: nothing to expect: ")
