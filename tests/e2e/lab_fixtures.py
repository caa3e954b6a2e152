"""Labs for tests: import `module_lab`. Each is a control plane, so start few."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

import kube_rig
from kube_api import Api
from runner import FAULT, Reeve, eventually


def lab_runner(directory):
    """A Reeve that finds the control plane's programs on PATH, and so installs nothing."""
    if missing := kube_rig.missing_programs():
        pytest.skip(f"no {', '.join(missing)}; install micromamba and run scripts/install-kube.sh")
    runner = Reeve(directory)
    runner.env["PATH"] = kube_rig.search_path()
    return runner


def processes_in(folder):
    """The ids of the processes that work in `folder` or below it, as all of a lab's do."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with contextlib.suppress(OSError):
            if os.readlink(link).startswith(f"{folder}/"):
                found.append(int(link.parent.name))
    return found


class Lab:
    """`reeve` runs other commands on its ledger; `api` is there once it is up."""

    def __init__(self, directory):
        self.reeve = lab_runner(directory)
        self.folder = directory / "lab"
        self.kubeconfig = self.folder / "kubeconfig"
        self.reeve.ledger = self.folder / "reeve-lab/ledger.db"
        self.api = None

    def run(self, verb, *args, **options):
        return self.reeve.run("lab", verb, "--dir", self.folder, *args, timeout=300, **options)

    def up(self, *args):
        """Also to resume, or with other flags: then only Reeve's own process starts again."""
        done = self.run("up", *args)
        if self.api:
            self.api.close()
        self.api = Api(self.kubeconfig)
        return done

    def status(self):
        """The rows of `lab status`, by name."""
        rows = json.loads(self.run("status", "-o", "json", status=None).stdout)
        return {row["name"]: row for row in rows}

    def log(self):
        return self.run("logs").stdout

    def kill(self, process="reeve"):
        os.kill(self.status()[process]["pid"], signal.SIGKILL)
        eventually(lambda: self.status()[process]["state"] == "stopped", f"the end of {process}")

    def kubectl(self, *args, stdin=None):
        """What the real kubectl prints."""
        command = [kube_rig.program("kubectl"), "--kubeconfig", self.kubeconfig, *args]
        env = self.reeve.environment()
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, env=env)
        assert not done.returncode, done.stderr
        return done.stdout

    def items(self, path):
        """The objects of a collection, by name."""
        return {item["metadata"]["name"]: item for item in self.api.get(path)["items"]}

    def wait(self, probe, what, timeout=90):
        return eventually(probe, what, timeout)

    def close(self):
        """Ends Reeve's process gently first, so that a sanitizer has its say."""
        log = self.folder / "reeve-lab/log/reeve.log"
        try:
            if self.api:
                self.api.close()
            if log.exists() and (pid := self.status()["reeve"]["pid"]):
                os.kill(pid, signal.SIGTERM)
                eventually(lambda: not self.status()["reeve"]["pid"], "the end of the parts")
            text = log.read_text() if log.exists() else ""
            print(text)  # pytest shows it if a test fails
        finally:
            self.run("down")
        assert not FAULT.search(text), text


@pytest.fixture(scope="module")
def module_lab(tmp_path_factory):
    """One lab for the tests of a file. It is not up yet: call `up(FLAGS...)`."""
    with contextlib.closing(Lab(tmp_path_factory.mktemp("lab"))) as lab:
        yield lab
