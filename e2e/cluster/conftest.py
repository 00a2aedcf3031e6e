"""The tests of all pytest's workers share one operator. One that is marked `alone` has it to itself."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import pytest

from cluster.install import Operator
from cluster.kube import Namespace
from harness.lab import Lab


@pytest.fixture(scope="module")
def node_lock(lab: Lab) -> Iterator[IO[str]]:
    """Shared for a whole file, whose fixtures may keep something in the cluster between its tests."""
    with lab.lock_file("node") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield lock


@pytest.fixture(autouse=True)
def _turn(node_lock: IO[str], request: pytest.FixtureRequest) -> None:
    fcntl.flock(node_lock, fcntl.LOCK_EX if request.node.get_closest_marker("alone") else fcntl.LOCK_SH)


@pytest.fixture(scope="module")
def operator(lab: Lab, node_lock: IO[str], tmp_path_factory: pytest.TempPathFactory) -> Operator:
    if "LAB_INSIDE" not in os.environ:
        pytest.skip("needs the lab's Kubernetes node, which needs root on Debian")
    run_directory = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        run_directory = run_directory.parent
    installed = Path(run_directory, "operator-installed")
    with lab.exclusive("operator"):
        if not installed.exists():
            # The other workers wait here, and so leave these the CPU that they need to start.
            lab.servers("east3", "west4")
            Operator.deploy(run_directory)
            installed.touch()
    return Operator(run_directory)


@pytest.fixture
def namespace(operator: Operator) -> Iterator[Namespace]:
    namespace = Namespace.create(f"test-{secrets.token_hex(4)}")
    yield namespace
    namespace.delete()
