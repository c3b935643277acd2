import contextlib
import os
import signal
import socket
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from guard import Guard
from hosts import ClaudeCode, Codex, Gemini, Host
from model import Model

HOSTS = {host.name: host for host in (ClaudeCode, Codex, Gemini)}


def pytest_configure() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise pytest.UsageError("these tests must have no network; start them with tests/hosts/run")


@pytest.fixture
def folder() -> Iterator[Path]:
    # Shorter than pytest's own: a socket's path must fit in 108 bytes.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as path:
        yield Path(path)


@pytest.fixture
def guard(folder: Path) -> Iterator[Guard]:
    guard = Guard(folder / "guard")
    yield guard
    guard.run("stop")
    guard.kill()


@pytest.fixture(params=HOSTS)
def host(request: pytest.FixtureRequest, folder: Path) -> Iterator[Host]:
    with Model() as model:
        host = HOSTS[request.param](folder, model)
        yield host
        for process in host.processes:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        model.shutdown()
