"""Runs the reeve binary as a user would, in a home of its own."""

import contextlib
import itertools
import json
import os
import re
import signal
import sqlite3
import subprocess
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("REEVE") or ROOT / "build/reeve").resolve()
SANITIZER_EXIT = 99
FAULT = re.compile(r"(Address|Leak|Thread|UndefinedBehavior)Sanitizer|runtime error:|-CRITICAL \*")


def is_alive(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


@contextlib.contextmanager
def locked(reeve):
    with contextlib.closing(sqlite3.connect(reeve.ledger, timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def assert_has(row, **expected):
    assert {key: row[key] for key in expected} == expected


def eventually(probe, what, timeout=30):
    """Calls `probe` until it returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(0.1)
    return value


def assert_no_fault(status, stderr):
    assert status != SANITIZER_EXIT and not FAULT.search(stderr), stderr


def literal(value):
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


class Reeve:
    """Commands run in `directory`, on `ledger`, and see only `env`; tests may change all three.

    Given `postgres`, each path that has been `ledger` stands for a schema on that server.
    """

    def __init__(self, directory, postgres=None):
        self.postgres = postgres
        self.urls, self.lock = {}, threading.Lock()
        self.directory = directory
        self.home = directory / "home"
        self.home.mkdir()
        self.ledger = directory / "ledger.db"
        self.recorders = []
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "XDG_STATE_HOME": str(self.home / "state"),
            "LANG": "C.UTF-8",
            "G_DEBUG": "fatal-criticals",
            "G_SLICE": "always-malloc",
            "ASAN_OPTIONS": f"exitcode={SANITIZER_EXIT}",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}:halt_on_error=1:print_stacktrace=1",
        }

    def place(self, value):
        """What the binary is given for `value`, which may be the path of a ledger."""
        with self.lock:
            if self.postgres and isinstance(self.ledger, Path) and self.ledger not in self.urls:
                self.urls[self.ledger] = self.postgres.new_ledger()
        return self.urls.get(self.directory / str(value), str(value))

    def environment(self, changes=None):
        """A value of None in `changes` unsets the variable."""
        merged = {"REEVE_LEDGER": self.ledger} | self.env | (changes or {})
        return {name: self.place(value) for name, value in merged.items() if value is not None}

    def run(self, *args, status=0, stdin=b"", env=None, timeout=120):
        """Asserts the exit `status` (None takes any), and returns stdout and stderr as text."""
        done = subprocess.run(
            [BINARY, *map(self.place, args)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=self.directory,
            env=self.environment(env),
            timeout=timeout,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert_no_fault(done.returncode, done.stderr)
        assert done.returncode >= 0, f"killed by signal {-done.returncode}\n{done.stderr}"
        said = done.stdout[-4000:] + done.stderr
        assert status in (None, done.returncode), f"exit {done.returncode}\n{said}"
        return done

    def rows(self, *args, parse_float=float, **options):
        """What the command prints with `-o json`."""
        return json.loads(self.run(*args, "-o", "json", **options).stdout, parse_float=parse_float)

    def sql(self, query, *parameters):
        """The rows of a query on the ledger's views."""
        if self.postgres:
            places = itertools.count(1)
            query = re.sub(
                r"\?(\d*)", lambda m: literal(parameters[int(m[1] or next(places)) - 1]), query
            )
            query = re.sub(r"\buser\b", '"user"', query)
            return self.postgres.rows(self.place(self.ledger), query)
        uri = f"{self.ledger.as_uri()}?mode=ro"
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as ledger:
            ledger.row_factory = sqlite3.Row
            return [dict(row) for row in ledger.execute(query, parameters)]

    def execute(self, script):
        """Changes the ledger behind Reeve's back."""
        if self.postgres:
            self.postgres.sql(self.place(self.ledger), script)
            return
        with contextlib.closing(sqlite3.connect(self.ledger)) as ledger:
            ledger.executescript(script)

    def record(self, *args, wait=True, env=None):
        """Starts `reeve record ARGS` in the background; it ends with the test at the latest."""
        recorder = Recorder([BINARY, "record", *map(self.place, args)], self, env)
        self.recorders.append(recorder)
        if wait:
            recorder.wait_for(r"\bwatching\b")
        return recorder

    def close(self):
        running = [recorder for recorder in self.recorders if not recorder.finished]
        for recorder in running:
            recorder.process.terminate()
        for recorder in running:
            recorder.wait()


class Recorder:
    def __init__(self, command, reeve, env):
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            cwd=reeve.directory,
            env=reeve.environment(env),
            text=True,
        )
        self.log = ""  # stderr so far
        self.finished = False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.process.stderr as lines:
            for line in lines:
                self.log += line

    def wait_for(self, pattern, count=1, timeout=60):
        """Until the log has `count` matches of the regular expression."""
        deadline = time.monotonic() + timeout
        while True:
            alive = self._reader.is_alive()
            if len(re.findall(pattern, self.log)) >= count:
                return
            assert alive, f"the recorder ended before it logged {pattern!r}:\n{self.log}"
            assert time.monotonic() < deadline, f"no {pattern!r} in {timeout} s:\n{self.log}"
            time.sleep(0.02)

    def wait(self, timeout=30):
        """The exit status."""
        self.finished = True
        try:
            status = self.process.wait(timeout)
        finally:
            self.process.kill()
            self._reader.join()
            print(self.log)  # pytest shows it if the test fails
        assert_no_fault(status, self.log)
        return status

    def stop(self):
        """SIGTERM, which must end it cleanly."""
        assert self.process.poll() is None, f"the recorder had already ended:\n{self.log}"
        self.process.terminate()
        assert self.wait() == 0, self.log

    def kill(self):
        self.process.kill()
        assert self.wait() == -signal.SIGKILL, self.log
