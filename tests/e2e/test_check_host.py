"""The host checks on real mounts, processes and packages, and in real namespaces."""

import os
import pwd
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from made_up_host import Host, assignments, check, unshared
from runner import BINARY, eventually

HERE = ("--host-root", "/")


@pytest.fixture
def disk(reeve):
    """A mount point with a space in its name, and the line that mounts 1 MiB on it."""
    folder = reeve.directory / "a disk"
    folder.mkdir()
    return folder, "mount -t tmpfs -o size=1m,nr_inodes=20 scratch 'a disk'"


@pytest.fixture
def as_root():
    if os.geteuid():
        pytest.skip("only root can do this")


def mounted(reeve, prepare, name, *flags, **settings):
    return unshared(reeve, "-m", prepare, name, *HERE, *flags, *assignments(name, settings))[name]


@pytest.mark.parametrize(
    "fill, expected",
    [
        ("head -c 512K /dev/zero > 'a disk/x'", "OK: {} is 50.0% full, with 512 KiB free"),
        ("head -c 832K /dev/zero > 'a disk/x'", "WARN: {} is 81.2% full, with 192 KiB free"),
        ("head -c 1M /dev/zero > 'a disk/x'", "CRITICAL: {} is 100.0% full, with 0 B free"),
        ("(cd 'a disk'; touch $(seq 18))", "CRITICAL: {} has used 95.0% of its inodes"),
    ],
)
def test_disk_usage(reeve, disk, fill, expected):
    folder, mount = disk
    assert mounted(reeve, f"{mount}; {fill}", "disk-usage", paths=folder) == expected.format(folder)


def test_disk_usage_looks_at_the_root_unless_told(reeve):
    assert "/ is " in check(reeve, "disk-usage", *HERE, warn=0, critical=0)
    assert check(reeve, "disk-usage", *HERE, paths="/no/such").startswith("UNKNOWN: /no/such: No")
    assert "no file system with a size" in check(reeve, "disk-usage", *HERE, paths="/proc")


def test_disk_size(reeve, disk):
    folder, mount = disk
    assert mounted(reeve, mount, "disk-size", paths=folder, least="1Mi").startswith("OK")
    small = mounted(reeve, mount, "disk-size", paths=folder, least="2Mi")
    assert small == f"CRITICAL: {folder} holds 1 MiB, less than 2 MiB"
    for size, status in ("1040Ki", "OK"), ("2Mi", "CRITICAL"), ("512Ki", "WARN"):
        (reeve.directory / "m.yaml").write_text(f"mounts: [{{path: '{folder}', size: {size}}}]")
        assert mounted(reeve, mount, "disk-size", "--manifest=m.yaml").startswith(status)


@pytest.mark.parametrize(
    "stated, change, expected",
    [
        ("type: tmpfs, source: scr*", "", "OK: 1 mount is there and answering"),
        ("type: tmpfs", "umount 'a disk'", "CRITICAL: {} is not mounted"),
        ("type: lustre", "", "CRITICAL: {} is tmpfs, not lustre"),
        ("source: other", "", "CRITICAL: {} comes from scratch, not other"),
        ("type: tmpfs", "mount -o remount,ro 'a disk'", "CRITICAL: {} is read-only"),
        ("read_only: true", "mount -o remount,ro 'a disk'", "OK: 1 mount is there and answering"),
    ],
)
def test_mounts_of_the_manifest(reeve, disk, stated, change, expected):
    folder, mount = disk
    (reeve.directory / "m.yaml").write_text(f"mounts: [{{path: '{folder}/', {stated}}}]")
    result = mounted(reeve, f"{mount}\n{change}", "mounts", "--manifest=m.yaml", fstab=False,
                     ignore="*")  # fmt: skip
    assert result == expected.format(folder)


def test_mounts_of_fstab(reeve, disk):
    folder, mount = disk
    (reeve.directory / "link").symlink_to(folder)
    escaped = str(folder).replace(" ", r"\040")
    (reeve.directory / "fstab").write_text(
        f"# /dev/x /old ext4\nscratch\t{escaped} tmpfs defaults 0 0\n/swap none swap sw\n"
        f"/dev/y /backup ext4 noauto,rw\nscratch {reeve.directory}/link tmpfs nofail\n"
    )
    fstab = "mount --bind fstab /etc/fstab"
    assert mounted(reeve, f"{fstab}; {mount}", "mounts").startswith("OK")
    assert mounted(reeve, fstab, "mounts") == (
        f"CRITICAL: {folder} is not mounted; {reeve.directory}/link is not mounted"
    )


def fuse(folder, descriptor):
    """A FUSE mount whose server never answers, so that whoever touches it blocks."""
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("/dev/fuse cannot be opened")
    options = f"fd={descriptor},rootmode=40000,user_id=0,group_id=0"
    return f"mkdir {folder}; exec {descriptor}<>/dev/fuse; mount -i -t fuse -o {options} x {folder}"


@pytest.mark.stress
def test_hung_mounts_are_named_and_hold_up_nothing_else(reeve):
    one, two = reeve.directory / "one", reeve.directory / "two"
    results = unshared(
        reeve, "-m", f"{fuse('one', 7)}; {fuse('two', 8)}",
        "mounts", "disk-usage", "files", *HERE, "--timeout=2s", "--set=mounts.paths=/,/absent",
        f"--set=disk-usage.paths={one}", "--set=files.files=/etc/passwd",
    )  # fmt: skip
    assert results == {
        "mounts": f"CRITICAL: /absent is not mounted; no answer from {one}, {two} in 2s",
        "disk-usage": f"UNKNOWN: no answer from {one} in 2s",
        "files": "OK: /etc/passwd is there",
    }


DEAF_SERVER = """
import os, struct
fifo = open("fifo")
number = os.read(7, 1 << 21)[8:16]  # of FUSE_INIT, which is answered as version 7.12
os.write(7, struct.pack("<Ii8sII12xI", 40, 0, number, 7, 12, 4096))
open("ready", "w").close()
os.read(7, 1 << 21)
open("taken", "w").close()
fifo.read()
"""


@pytest.mark.stress
def test_a_hang_that_no_signal_ends(reeve):
    """Once a FUSE server has read a request, not even SIGKILL frees whoever made it."""
    os.mkfifo(reeve.directory / "fifo")
    (reeve.directory / "server.py").write_text(DEAF_SERVER)
    prepare = f"{fuse('one', 7)}\n{sys.executable} server.py > log 2>&1 &\nexec 7>&-"
    prepare += "; until [ -e ready ]; do sleep 0.05; done"
    release = os.open(reeve.directory / "fifo", os.O_RDWR)
    try:
        result = mounted(reeve, prepare, "mounts", "--timeout=2s")
    finally:
        os.close(release)
    assert (reeve.directory / "taken").exists()
    assert result == f"CRITICAL: no answer from {reeve.directory}/one in 2s"


def test_a_mount_whose_server_is_gone(reeve):
    result = mounted(reeve, f"{fuse('one', 7)}; exec 7>&-", "mounts")
    assert result == f"CRITICAL: {reeve.directory}/one: Transport endpoint is not connected"


def test_a_mount_that_did_not_reach_the_container_is_not_judged(reeve):
    """The host's table is that of a namespace in which both are mounted."""
    host = Host(reeve.directory / "host")
    prepare = """mount --bind host host; mkdir host/data host/late host/proc/1
        mount -t tmpfs -o size=1m data host/data; mount -t tmpfs late host/late
        grep " $PWD/host" /proc/self/mountinfo | sed "s| $PWD/host/*| /|" > host/proc/1/mountinfo
        umount host/late"""
    flags = ["--set=mounts.paths=/data,/late", "--set=disk-usage.paths=/data,/late"]
    flags += [
        "--set=files.files=/late/x",
        "--set=disk-size.paths=/data",
        "--set=disk-size.most=1Mi",
    ]
    names = "mounts,disk-usage,files,disk-size"
    results = unshared(reeve, "-m", prepare, names, "--host-root", host.root, *flags)
    assert results.pop("disk-size") == "OK: /data holds 1 MiB"
    assert set(results.values()) == {
        "UNKNOWN: /late is not mounted under --host-root: "
        "mount the host's / with mountPropagation HostToContainer"
    }


def test_files_follow_links_within_the_host(reeve):
    host = Host(reeve.directory / "host")
    host.write("opt/only-there", "")
    (host.root / "inside").symlink_to("/opt/only-there")
    (host.root / "outside").symlink_to("/etc/passwd")
    root = ("--host-root", host.root)
    assert check(reeve, "files", *root, files="/inside", directories="/opt").startswith("OK")
    assert check(reeve, "files", *root, files="/outside,/opt", directories="/inside") == (
        "CRITICAL: /outside: No such file or directory; /opt is a directory; "
        "/inside is no directory"
    )
    assert "is not a path that starts with /" in check(reeve, "files", *root, files="opt")


@pytest.fixture
def start(reeve, host_processes):
    """start(SCRIPT) runs Python under a name of its own, which its children share."""
    started = []

    def run(script):
        name = f"t{os.getpid()}-{len(started)}-long-name"
        (reeve.directory / name).symlink_to(sys.executable)
        command = [reeve.directory / name, "-c", f"import os, sys\n{script}\nsys.stdin.read()"]
        started.append(subprocess.Popen(command, stdin=subprocess.PIPE, cwd=reeve.directory))
        return name, started[-1].pid

    yield run
    for process in started:
        process.kill()
        process.communicate()


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def test_processes(reeve, start):
    name, _ = start("")
    assert check(reeve, "processes", names=name) == f"OK: {name} is running"
    assert check(reeve, "processes", names=f"{name},nosuchd") == "CRITICAL: nosuchd is not running"


def test_zombies(reeve, start):
    name, pid = start(
        "if child := os.fork(): open('child', 'w').write(str(child))\nelse: os._exit(0)"
    )
    record = reeve.directory / "child"
    child = eventually(lambda: record.exists() and record.read_text(), "a child")
    eventually(lambda: state_of(child) == "Z", "a zombie")
    assert check(reeve, "zombies", names=name[:15]).startswith("OK: 0 old zombies")
    result = check(reeve, "zombies", names=name[:15], age="0s")
    assert result == f"WARN: {name[:15]} ({child}) is a zombie, child of {pid}"


def test_a_blocked_process(reeve, start):
    """After vfork the parent sleeps in state D until its child, which waits on a pipe, execs."""
    fifo = reeve.directory / "fifo"
    os.mkfifo(fifo)
    opening = "(os.POSIX_SPAWN_OPEN, 3, 'fifo', os.O_RDONLY, 0)"
    name, pid = start(f"os.posix_spawn('/bin/true', ['true'], {{}}, file_actions=[{opening}])")
    children = Path(f"/proc/{pid}/task/{pid}/children")
    try:
        eventually(lambda: state_of(pid) == "D" and children.read_text(), "state D")
        result = check(reeve, "blocked-processes", names=name[:15], age="1s")
    finally:
        release = os.open(fifo, os.O_RDWR)
    eventually(lambda: state_of(pid) == "S", "its waking")
    os.close(release)
    assert result == f"CRITICAL: {name[:15]} ({pid}) has been blocked for at least 1s"
    assert check(reeve, "blocked-processes", names=name[:15], age="1s").startswith("OK")


def test_dpkg_packages(reeve, require):
    query = [require("dpkg-query"), "-Wf", "${Version}", "dpkg"]
    version = subprocess.check_output(query, text=True)
    result = check(reeve, "packages", *HERE, names=f"dpkg={version},dpkg=1.*,bash")
    assert result.startswith(f"OK: dpkg is {version}; ")
    assert check(reeve, "packages", *HERE, names="dpkg=0.1,no-such") == (
        f"CRITICAL: dpkg is {version}, not 0.1; no-such is not installed"
    )


def test_a_removed_package_is_not_installed(reeve):
    host = Host(reeve.directory / "host")
    entry = "Package: {}\nStatus: {}\nVersion: 1:2.3-4\nDescription: x\n Package: z\n\n"
    host.write(
        "var/lib/dpkg/status",
        entry.format("held", "hold ok installed")
        + entry.format("gone", "deinstall ok config-files"),
    )
    result = check(reeve, "packages", "--host-root", host.root, names="held=2.3,gone,z")
    assert result == "CRITICAL: gone is not installed; z is not installed"


def test_rpm_packages(reeve, require):
    top, root = reeve.directory, ("--host-root", reeve.directory / "host")
    spec = "Name: munge\nEpoch: 1\nVersion: 0.5.15\nRelease: 2.el9\nSummary: x\nLicense: x\n"
    (top / "x.spec").write_text(f"{spec}BuildArch: noarch\n%description\n%files\n")
    quietly = dict(check=True, capture_output=True, env=reeve.environment())
    rpm = require("rpm")
    subprocess.run(["rpmbuild", "-bb", f"--define=_topdir {top}", top / "x.spec"], **quietly)
    install = ["-i", "--justdb", "--nodeps", "--force-debian", *top.glob("RPMS/noarch/*.rpm")]
    subprocess.run([rpm, "--dbpath", top / "host/var/lib/rpm", *install], **quietly)
    result = check(reeve, "packages", *root, names="munge=0.5.15,munge=1:0.5.15-2.el9")
    assert result.startswith("OK: munge is 1:0.5.15-2.el9")
    result = check(reeve, "packages", *root, names="munge=0.5.16")
    assert result == "CRITICAL: munge is 1:0.5.15-2.el9, not 0.5.16"


def test_password(reeve):
    host = Host(reeve.directory / "host")
    host.write("etc/shadow", "root:$y$hash:1::::::\nann:!$y$hash:1::::::\nbob::1::::::\n")
    root = ("--host-root", host.root)
    assert check(reeve, "password", *root, users="root") == "OK: root's password is set"
    assert check(reeve, "password", *root, users="root,ann,bob,an", state="locked") == (
        "CRITICAL: root's password is set, not locked; bob's password is empty, not locked; "
        "an is not in /etc/shadow"
    )
    assert check(reeve, "password", *root, users="root", state="PS").startswith("UNKNOWN")


def test_path_access(reeve, as_root):
    assert check(reeve, "path-access", *HERE, user="nobody", paths="/etc/passwd").startswith("OK")
    assert check(reeve, "path-access", *HERE, user="nobody", paths="/etc", access="w").startswith(
        "CRITICAL: nobody has no w access to /etc: "
    )
    assert check(reeve, "path-access", *HERE, user="no one", paths="/").startswith("UNKNOWN")


def test_path_access_by_the_hosts_users_and_groups(reeve, as_root):
    host = Host(reeve.directory / "host")
    host.write("etc/passwd", "ann:x:5001:5001::/:/bin/sh\nbob:x:5002:5002::/:/bin/sh\n")
    host.write("etc/group", "lab:x:6000:ann\n")
    (host.root / "data").mkdir(0o750)
    os.chown(host.root / "data", 0, 6000)
    for user, status in ("ann", "OK"), ("bob", "CRITICAL"):
        result = check(reeve, "path-access", "--host-root", host.root, user=user, paths="/data")
        assert result.startswith(status)


# Everything is set, and would pass if the container were taken for the host.
ON_FILES = {
    "mounts": {"paths": "/"},
    "disk-usage": {"warn": 100, "critical": 100},
    "disk-size": {"least": 1},
    "files": {"files": "/etc/passwd"},
    "packages": {"names": "bash"},
    "password": {"users": "root", "state": "locked"},
    "path-access": {"user": "root", "paths": "/"},
    "services": {"units": "cron"},
}
ON_PROCESSES = {"zombies": {}, "blocked-processes": {}, "processes": {"names": "reeve"}}
ON_NETWORK = {"eth-links": {}, "eth-counters": {}, "ib-interfaces": {"count": 0}}
BLIND = ON_FILES | ON_PROCESSES | ON_NETWORK


def as_profile(reeve, checks):
    """A check of a profile, unlike one that is named, is SKIPPED."""
    (reeve.directory / "c.yaml").write_text(f"checks: {{profiles: {{p: [{', '.join(checks)}]}}}}")
    settings = [each for name in checks for each in assignments(name, checks[name])]
    return ["--config", reeve.directory / "c.yaml", "--profile=p", *settings]


def test_in_a_container_each_check_names_what_it_lacks(reeve):
    flags = as_profile(reeve, BLIND)
    results = unshared(reeve, "-mnpf --mount-proc", "mount -t sysfs sys /sys", *flags)
    for checks, fix in (
        (ON_FILES, "--host-root"),
        (ON_PROCESSES, "hostPID"),
        (ON_NETWORK, "hostNet"),
    ):
        for name in checks:
            assert results[name].startswith("SKIPPED: could not look") and fix in results[name]


def test_a_pod_with_host_pid_still_has_files_of_its_own(reeve):
    reeve.env["KUBERNETES_SERVICE_HOST"] = "127.0.0.1"
    results = unshared(reeve, "-m", "", *as_profile(reeve, ON_FILES))
    assert results.keys() == ON_FILES.keys()
    assert all(result.startswith("SKIPPED: could not look") for result in results.values())


def test_a_container_with_the_hosts_proc_and_sys_sees_the_host(reeve, host_processes, as_root):
    prepare = (
        "mkdir -p host/proc host/sys; mount --bind /proc host/proc; mount --bind /sys host/sys"
    )
    prepare += "; mount -t proc proc /proc; mount -t sysfs sys /sys"
    flags = ["--set=processes.names=kthreadd", "--set=ib-interfaces.count=0", "--host-root=host"]
    assert unshared(reeve, "-mnpf", prepare, "processes,ib-interfaces", *flags) == {
        "processes": "OK: kthreadd is running",
        "ib-interfaces": "OK: 0 interfaces up",
    }


def test_adapters_that_a_network_namespace_hides_are_not_missing(reeve):
    prepare = """mount -t tmpfs x /sys; mkdir -p /sys/class/net /sys/module/ib_core/parameters
        echo {} > /sys/module/ib_core/parameters/netns_mode"""
    for mode, expected in ("N", "UNKNOWN: could not look: sysfs: set hostNet"), ("Y", "CRITICAL"):
        args = ("ib-adapters", "--set=ib-adapters.count=8")
        assert unshared(reeve, "-mn", prepare.format(mode), *args)[args[0]].startswith(expected)


def test_no_check_passes_on_an_empty_host_root(reeve):
    others = "block-devices smart buddyinfo pci ib-links ib-counters uptime".split()
    checks = BLIND | {name: {} for name in others}
    checks |= {"memory": {"least": 1}, "cpu-frequency": {"least_mhz": 1}}
    checks |= {"cpu-governor": {"governor": "x"}, "clock-source": {"source": "tsc"}}
    checks |= {"modules": {"names": "x"}, "ib-adapters": {"count": 0}}
    rows = reeve.rows("check", *as_profile(reeve, checks), "--host-root", reeve.home, status=None)
    assert {row["check"]: row["status"] for row in rows} == dict.fromkeys(checks, "SKIPPED")


def test_another_user_is_told_to_be_root(reeve, as_root):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        settings = ["password.users=root", "path-access.user=root", "path-access.paths=/"]
        done = subprocess.run(
            [shutil.copy(BINARY, folder), "check", "password,path-access", *HERE, "-ocsv"]
            + [f"--set={setting}" for setting in settings],
            user=pwd.getpwnam("nobody").pw_uid,
            group=pwd.getpwnam("nobody").pw_gid,
            extra_groups=[],
            env=reeve.environment({"HOME": folder}),
            cwd=folder,
            capture_output=True,
            text=True,
        )
    assert done.returncode == 3 and done.stdout.count("run as root") == 2, done.stderr


def own_cgroup(controller):
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        if controller in line.split(":")[1].split(","):
            return line.split(":", 2)[2]
    pytest.skip(f"this kernel has no cgroup hierarchy {controller!r}")


@pytest.mark.parametrize(
    "controller, limit, usage, none, prefix",
    [
        ("memory", "limit_in_bytes", "usage_in_bytes", 9223372036854771712, "total_"),
        ("", "max", "current", "max", ""),
    ],
)
def test_a_containers_memory_is_its_cgroups(reeve, controller, limit, usage, none, prefix):
    """The limit is on the top level, which binds ours too."""
    top = f"/sys/fs/cgroup/{controller}"
    own = shlex.quote(f"{top}/{own_cgroup(controller)}")
    prepare = f"""mount -t tmpfs x /sys/fs/cgroup; mkdir -p {own}
        echo {none} > {own}/memory.{limit}
        echo 0 > {own}/memory.{usage}; cd {top}; echo {64 << 20} > memory.{limit}
        echo {60 << 20} > memory.{usage}; echo {prefix}inactive_file {10 << 20} > memory.stat"""

    def memory(script, **settings):
        return unshared(reeve, "-mpf", script, "memory", *assignments("memory", settings))["memory"]

    assert memory(prepare, least="64Mi", least_available="14Mi") == (
        "OK: 64 MiB for this container; 14 MiB available"
    )
    assert memory(prepare, least="65Mi") == "CRITICAL: 64 MiB for this container, less than 65 MiB"
    assert "/sys/fs/cgroup; mount it" in memory("mount -t tmpfs x /sys/fs/cgroup", least=1)
