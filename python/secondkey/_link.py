"""Connections to the daemon: one request at a time on each, from any thread, event loop or forked child."""

from __future__ import annotations

import asyncio
import contextlib
import os
import shutil
import socket
import subprocess
import sysconfig
import time
import weakref

from ._errors import DaemonUnavailable

PATIENCE = 60.0
"""Seconds without a reply after which the daemon counts as lost. Every `wait` is shorter."""
_CHUNK = 1 << 16


class ConnectionLost(DaemonUnavailable):
    def __init__(self, cause: object, *, sent: bool) -> None:
        super().__init__(f"the connection to the guard's daemon was lost ({cause})")
        self.sent = sent
        """Whether the daemon may have had the request."""


class Link:
    def __init__(self, path: str | None) -> None:
        self._may_start = path is None
        self._path = path
        self._idle: list[socket.socket] = []
        self._idle_for_loops: list[socket.socket] = []
        self._open: weakref.WeakSet[socket.socket] = weakref.WeakSet()
        self._awaited: dict[socket.socket, float] = {}
        self._watching: weakref.WeakSet[asyncio.AbstractEventLoop] = weakref.WeakSet()
        _LINKS.add(self)

    def __del__(self) -> None:
        self.drop_idle()

    def drop_idle(self) -> None:
        for pool in (self._idle, self._idle_for_loops):
            with contextlib.suppress(IndexError):
                while True:
                    pool.pop().close()

    def exchange(self, line: bytes) -> bytes:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
        chunks: list[bytes] | None = None
        try:
            connection.sendall(line)
            chunks = []
            while not _ends(chunks, connection.recv(_CHUNK)):
                pass
        except BaseException as error:
            raise self._lost(connection, error, sent=chunks is not None) from None
        self._idle.append(connection)
        return b"".join(chunks)

    async def exchange_async(self, line: bytes) -> bytes:
        loop = asyncio.get_running_loop()
        try:
            connection = self._idle_for_loops.pop()
        except IndexError:
            connection = await asyncio.to_thread(self._connect)
            connection.setblocking(False)
        chunks: list[bytes] | None = None
        self._awaited[connection] = time.monotonic()
        if loop not in self._watching:
            self._watch(loop)
        try:
            await loop.sock_sendall(connection, line)
            chunks = []
            while not _ends(chunks, await loop.sock_recv(connection, _CHUNK)):
                pass
        except BaseException as error:
            # The loop unregisters a cancelled read only later, by a number that may be another socket's by then.
            with contextlib.suppress(NotImplementedError):
                loop.remove_reader(connection.fileno())
                loop.remove_writer(connection.fileno())
            raise self._lost(connection, error, sent=chunks is not None) from None
        finally:
            del self._awaited[connection]
        self._idle_for_loops.append(connection)
        return b"".join(chunks)

    def _watch(self, loop: asyncio.AbstractEventLoop) -> None:
        """Ends requests that get no reply. A timer for each would cost more than all the rest of a call."""
        self._watching.discard(loop)
        for connection, since in self._awaited.copy().items():
            if time.monotonic() - since > PATIENCE:
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
        if self._awaited:
            self._watching.add(loop)
            loop.call_later(PATIENCE / 10, self._watch, loop)

    def post(self, line: bytes) -> None:
        """Sends a short request without waiting for anything, as a task that is being cancelled must."""
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
            connection.setblocking(False)
            connection.connect(self._path or "")
            connection.sendall(line)

    def _lost(self, connection: socket.socket, error: BaseException, *, sent: bool) -> BaseException:
        # Its reply may still come, and must never be taken for the answer to another call.
        connection.close()
        if not isinstance(error, OSError):
            return error
        self.drop_idle()
        return ConnectionLost(error, sent=sent)

    def _connect(self) -> socket.socket:
        if self._may_start:
            with contextlib.suppress(DaemonUnavailable):
                return self._connect_to(self._path or "")
            self._path = _start_daemon()
        return self._connect_to(self._path or "")

    def _connect_to(self, path: str) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.connect(path)
        except OSError as error:
            connection.close()
            raise DaemonUnavailable(f"no daemon of the guard answers at {path} ({error.strerror})") from error
        connection.settimeout(PATIENCE)
        self._open.add(connection)
        return connection

    def leave_to_parent(self) -> None:
        self.drop_idle()
        for connection in list(self._open):
            connection.close()


def _ends(chunks: list[bytes], chunk: bytes) -> bool:
    if not chunk:
        raise ConnectionResetError("it hung up")
    chunks.append(chunk)
    return chunk.endswith(b"\n")


def _start_daemon() -> str:
    """Has the `secondkey` program start a daemon if none runs, and returns the path of its agent socket."""
    installed = [sysconfig.get_path("scripts", sysconfig.get_preferred_scheme(key)) for key in ("prefix", "user")]
    program = shutil.which("secondkey", path=os.pathsep.join([*installed, *os.get_exec_path()]))
    if program is None:
        raise DaemonUnavailable("the secondkey program is not installed, or not on the PATH")
    try:
        started = subprocess.run([program, "start"], stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise DaemonUnavailable(f"the guard's daemon could not be started ({error})") from error
    if started.returncode != 0:
        raise DaemonUnavailable(os.fsdecode(started.stderr).strip())
    return os.fsdecode(started.stdout).removesuffix("\n")


_LINKS: weakref.WeakSet[Link] = weakref.WeakSet()


def _after_fork() -> None:
    # Two processes on one connection would read each other's rulings.
    for link in list(_LINKS):
        link.leave_to_parent()


os.register_at_fork(after_in_child=_after_fork)
