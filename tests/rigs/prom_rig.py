"""A real Prometheus on a free loopback port, which scrapes targets or serves a made-up past."""

from __future__ import annotations

import json
import shutil
import ssl
import subprocess
import time
import urllib.parse
import urllib.request
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from certificates import self_signed
from kube_rig import Cluster, RigError, free_ports

PROGRAMS = ("prometheus", "promtool")
READY_SECONDS = 90

Job = dict[str, Any]


class History:
    """Series to back-fill. There are no staleness marks, so each lingers for the lookback."""

    def __init__(self) -> None:
        self.series: dict[str, dict[str, dict[int, object]]] = defaultdict(dict)

    def add(self, metric: str, times: Iterable[int], value: object = 1, /, **labels: str) -> None:
        """`value` may be a function of the time."""
        pairs = (f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in sorted(labels.items()))
        points = self.series[metric].setdefault(",".join(pairs), {})
        points.update({when: value(when) if callable(value) else value for when in times})

    def write(self, path: Path) -> None:
        with path.open("w") as out:
            for metric, family in self.series.items():
                for labels, points in family.items():
                    name = f"{metric}{{{labels}}}"
                    out.writelines(f"{name} {points[when]} {when}\n" for when in sorted(points))
            out.write("# EOF\n")


def job(name: str, address: str, path: str = "/metrics", **settings: object) -> Job:
    """A scrape config; `settings` are further keys of it, such as `authorization`."""
    targets = [{"targets": [address]}]
    own = {"job_name": name, "metrics_path": path, "honor_labels": True, "static_configs": targets}
    return own | settings


def scheduler_job(cluster: Cluster, name: str = "scheduler") -> Job:
    """Scrapes the scheduler's /metrics/resources by TLS, with a token that this gives the right."""
    rbac = "/apis/rbac.authorization.k8s.io/v1"
    rule = {"nonResourceURLs": ["/metrics/resources"], "verbs": ["get"]}
    metadata = {"generateName": "scrape-"}
    role = cluster.api.post(f"{rbac}/clusterroles", {"metadata": metadata, "rules": [rule]})
    binding = {
        "metadata": metadata,
        "roleRef": {"kind": "ClusterRole", "name": role["metadata"]["name"]},
        "subjects": [{"kind": "User", "name": "rig-user"}],
    }
    cluster.api.post(f"{rbac}/clusterrolebindings", binding)
    return job(
        name,
        f"127.0.0.1:{cluster.port + 3}",
        "/metrics/resources",
        scheme="https",
        tls_config={"ca_file": str(cluster.pki / "ca.crt")},
        authorization={"credentials_file": str(cluster.pki / "token")},
    )


class Prometheus:
    """Wholly under `directory`; a `with` block runs it.

    `interval` is the seconds between scrapes of `jobs`. `lookback` is how many seconds a sample
    stays current; make it less than the step to have back-filled series end sharply. With `tls`,
    `ca_file` verifies the server. `args` are further flags, such as --query.max-samples=100.
    """

    def __init__(
        self,
        directory: Path,
        history: History | None = None,
        jobs: Sequence[Job] = (),
        interval: int = 1,
        lookback: int = 300,
        tls: bool = False,
        prefix: str = "",
        args: Sequence[str] = (),
    ) -> None:
        self.directory = directory
        self.data = directory / "data"
        self.ca_file = directory / "server.crt"
        self.port = free_ports()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}{prefix}"
        config = {"global": {"scrape_interval": f"{interval}s"}, "scrape_configs": list(jobs)}
        self.command = [
            "prometheus",
            f"--config.file={self._write('prometheus.yml', config)}",
            f"--web.listen-address=127.0.0.1:{self.port}",
            f"--web.external-url={self.url}",
            f"--storage.tsdb.path={self.data}",
            "--storage.tsdb.retention.time=50y",
            f"--query.lookback-delta={lookback}s",
            *args,
        ]
        context = self._serve_tls() if tls else None
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
        )
        if history:
            self._backfill(history)

    def _write(self, name: str, config: Mapping[str, object]) -> Path:
        path = self.directory / name
        path.write_text(json.dumps(config))  # JSON is YAML
        return path

    def _run(self, *command: object) -> None:
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        if done.returncode:
            raise RigError(done.stderr)

    def _serve_tls(self) -> ssl.SSLContext:
        key = self.directory / "server.key"
        self_signed(self.ca_file, key)
        config = {"tls_server_config": {"cert_file": str(self.ca_file), "key_file": str(key)}}
        self.command.append(f"--web.config.file={self._write('web.yml', config)}")
        return ssl.create_default_context(cafile=self.ca_file)

    def _backfill(self, history: History) -> None:
        text = self.directory / "history.txt"
        history.write(text)
        # promtool reads the whole text once for each block.
        options = "tsdb create-blocks-from --quiet --max-block-duration=1000h openmetrics"
        self._run("promtool", *options.split(), text, self.data)
        text.unlink()

    def __enter__(self) -> Prometheus:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.data, ignore_errors=True)

    def start(self) -> None:
        """Returns when it answers queries. The first scrape comes some five seconds later."""
        log = self.directory / "prometheus.log"
        with log.open("a") as out:
            self.process = subprocess.Popen(self.command, stdout=out, stderr=out)
        deadline = time.monotonic() + READY_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self._opener.open(f"{self.url}/-/ready", timeout=10).close()
                return
            except OSError:
                time.sleep(0.05)
        self.stop()
        raise RigError(f"Prometheus did not become ready:\n{log.read_text()[-2000:]}")

    def stop(self) -> None:
        """The data stays, and start() goes on with it."""
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()

    def _result(self, path: str, **parameters: object) -> Any:
        url = f"{self.url}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        with self._opener.open(url, timeout=120) as reply:
            return json.load(reply)["data"]["result"]

    def query(self, query: str, at: float | None = None) -> Any:
        """The `result` of an instant query."""
        return self._result("query", query=query, time=at or time.time())

    def query_range(self, query: str, start: int, end: int, step: int) -> Any:
        """The `result` of a range query, which includes `end`."""
        return self._result("query_range", query=query, start=start, end=end, step=step)
