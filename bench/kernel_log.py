"""Measures the checks of a 1 GB kernel log, beside `grep -c Xid`."""

import random
import subprocess
from pathlib import Path

from measure import Command, Cost, measure, median
from scale import scaled

SIZE = scaled(10**9)
CHECKS = "xid link-flaps io-errors fs-errors machine-checks pcie-errors oom-kills kernel-bugs"
HEADER = "Feb 23 16:24:18 gpu-17 kernel:"
XID = "NVRM: Xid (PCI:0000:9b:00): 43, pid={n}, name=python, Ch 00000008"
CHATTER = [
    "IPv6: ADDRCONF(NETDEV_CHANGE): cali{n:011x}: link becomes ready",
    "nvidia-nvswitch2: open (major=510)",
    'audit: type=1400 audit(1740327858.{n}): apparmor="DENIED" operation="ptrace" comm="ps"',
    "cni0: port 3(veth{n:08x}) entered forwarding state",
    "device veth{n:08x} left promiscuous mode",
    "python[{n}]: segfault at 0 ip 00007f3a1c2b4d10 sp 00007ffd error 4 in libc.so.6",
    "perf: interrupt took too long ({n} > 2500), lowering kernel.perf_event_max_sample_rate",
    "[UFW BLOCK] IN=eth0 OUT= SRC=10.0.3.7 DST=10.0.0.17 LEN=60 TTL=63 ID={n} DF PROTO=TCP",
]


def write_log(path: Path) -> None:
    """One line in a thousand is an Xid of a harmless kind, so that the check exits with 0."""
    rng = random.Random(1)
    lines = (XID if rng.random() < 0.001 else rng.choice(CHATTER) for _ in range(100_000))
    block = "".join(
        f"{HEADER} [{900 + i / 7:12.6f}] {line.format(n=rng.getrandbits(22))}\n"
        for i, line in enumerate(lines)
    ).encode()
    with path.open("wb") as log:
        for _ in range(SIZE // len(block) + 1):
            log.write(block)


def compare(reeve: Path, directory: Path, runs: int) -> dict[str, Cost]:
    """The costs of `check xid`, of all the checks, and of grep. They take turns."""
    write_log(log := directory / "kern.log")
    commands: dict[str, Command] = {
        "check xid": [reeve, "check", "xid", f"--kernel-log={log}"],
        "all eight checks": [reeve, "check", *CHECKS.split(), f"--kernel-log={log}"],
        # grep stops at the first match if its output is /dev/null.
        "grep -c Xid": ["sh", "-c", 'grep -c Xid "$0" > "$0.count"', log],
    }
    strict: Command = [*commands["check xid"], "--set=xid.critical=43"]
    if subprocess.run(strict, stdout=subprocess.DEVNULL).returncode != 2:
        raise SystemExit("check xid did not find the log's Xids")
    rounds = [[measure(command) for command in commands.values()] for _ in range(runs)]
    log.unlink()
    return {name: median(costs) for name, costs in zip(commands, zip(*rounds))}
