"""Fixtures of the end-to-end tests; docs/development.md lists them."""

import contextlib
import os
import random
import shutil
import signal
from pathlib import Path

import pytest

import kube_rig
import postgres_rig

pytest.register_assert_rewrite("runner", "truth", "workload")

from runner import BINARY, ROOT, Reeve  # noqa: E402
from workload import new_namespace  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the stress tests at their full size")
    parser.addoption("--seed", type=int, default=1, help="the seed of the stress tests")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full", False):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]


@pytest.fixture(scope="session")
def sized(pytestconfig):
    """sized(quick, full) gives `full` under `make stress`, and otherwise `quick`."""
    return lambda quick, full: full if pytestconfig.getoption("--full", False) else quick


@pytest.fixture
def seeded(pytestconfig, request):
    """A random.Random that depends on --seed and the test's name alone."""
    return random.Random(f"{pytestconfig.getoption('--seed', 1)} {request.node.name}")


def pytest_configure():
    # Fixtures are torn down after an interrupt, so no server outlives a terminated run.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.fixture(scope="session")
def postgres():
    """One PostgreSQL for the whole run: keep to schemas from new_ledger(), and never stop it."""
    if not postgres_rig.programs():
        pytest.skip("PostgreSQL is missing; apt-get install postgresql")
    with postgres_rig.Postgres() as server:
        yield server


@pytest.fixture
def store():
    """Where `reeve` keeps its ledgers: "sqlite" or "postgresql". A test may parametrize it."""
    return os.environ.get("REEVE_STORE", "sqlite")


@pytest.fixture
def reeve(tmp_path, store, request):
    assert BINARY.is_file(), f"{BINARY} is not built; run make, or set REEVE"
    runner = Reeve(tmp_path, request.getfixturevalue("postgres") if store != "sqlite" else None)
    yield runner
    runner.close()


@pytest.fixture(scope="session")
def shared():
    """The folder of recorded cases, which is not part of the repository."""
    folder = Path(os.environ.get("REEVE_SHARED") or ROOT.parent / "shared")
    if not (folder / "cases").is_dir():
        pytest.skip(f"no recorded cases in {folder}; set REEVE_SHARED to their folder")
    return folder


@pytest.fixture(scope="session")
def require():
    """require(NAME) gives the path of a program from the Debian package NAME, or skips."""

    def find(name):
        return shutil.which(name) or pytest.skip(f"{name} is missing; apt-get install {name}")

    return find


@pytest.fixture
def host_processes():
    if os.stat("/proc/self/ns/pid").st_ino != 0xEFFFFFFC:
        pytest.skip("the tests are in a PID namespace")


@contextlib.contextmanager
def cluster_factory(tmp_path_factory):
    if missing := kube_rig.missing_programs():
        pytest.skip(f"no {', '.join(missing)}; install micromamba and run scripts/install-kube.sh")
    with contextlib.ExitStack() as running:
        yield lambda **options: running.enter_context(
            kube_rig.Cluster(tmp_path_factory.mktemp("cluster"), **options)
        )


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """One server for the whole run: keep to your own namespaces, and never restart it."""
    with cluster_factory(tmp_path_factory) as start:
        yield start()


@pytest.fixture(scope="module")
def module_cluster(tmp_path_factory):
    """An empty server for the tests of one file."""
    with cluster_factory(tmp_path_factory) as start:
        yield start()


@pytest.fixture
def new_cluster(tmp_path_factory):
    """new_cluster(scheduler=False, apiserver_args=()) starts a server for this test alone."""
    with cluster_factory(tmp_path_factory) as start:
        yield start


@pytest.fixture
def namespace(cluster):
    """The name of a new namespace on the shared server."""
    return new_namespace(cluster.api)
