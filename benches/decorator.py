"""What the decorator adds to the two bare round trips of a call: `python benches/decorator.py`.

It needs the `secondkey` package, and a release build of the program on the PATH.
"""

import asyncio
import json
import os
import socket
import statistics
import subprocess
import tempfile
import time
from typing import Any

from secondkey import Guard, guard_tool

ROUNDS, CALLS = 40, 200
MOST_ADDED = 30e-6


def main(path: str) -> None:
    guard, plain, awaited = Guard(path), socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    plain.connect(path)
    awaited.connect(path)
    awaited.setblocking(False)

    @guard_tool(guard, session="decorated")
    def get_order(order_id: str, verbose: bool = False) -> str:
        return "shipped"

    @guard_tool(guard, session="awaited", name="get_order")
    async def get_order_async(order_id: str, verbose: bool = False) -> str:
        return "shipped"

    def line(method: str, params: dict[str, Any]) -> bytes:
        return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n"

    def proposal(order_id: str) -> bytes:
        call = {"name": "get_order", "arguments": {"order_id": order_id, "verbose": False}}
        return line("propose", {"session": "bare", "call": call})

    def report(ruling: bytes) -> bytes:
        return line(
            "observe", {"decision": json.loads(ruling)["result"]["decision"], "outcome": "ok", "result": "shipped"}
        )

    def bare(order_id: str) -> None:
        plain.sendall(proposal(order_id))
        plain.sendall(report(plain.recv(4096)))
        json.loads(plain.recv(4096))

    async def bare_async(order_id: str) -> None:
        loop = asyncio.get_running_loop()
        await loop.sock_sendall(awaited, proposal(order_id))
        await loop.sock_sendall(awaited, report(await loop.sock_recv(awaited, 4096)))
        json.loads(await loop.sock_recv(awaited, 4096))

    async def measure() -> list[float]:
        ways = [bare, get_order, bare_async, get_order_async]
        times: list[list[float]] = [[] for _ in ways]
        # In turns, so that a drift in the machine's speed touches all alike.
        for _ in range(ROUNDS):
            for way, taken in zip(ways, times, strict=True):
                for number in range(CALLS):
                    start = time.perf_counter()
                    if asyncio.iscoroutine(result := way(f"#W{number}")):
                        await result
                    taken.append(time.perf_counter() - start)
        return [statistics.median(taken) for taken in times]

    medians = asyncio.run(measure())
    for kind, (without, decorated) in (("sync", medians[:2]), ("async", medians[2:])):
        figure = f"{(decorated - without) * 1e6:.0f} µs, on {without * 1e6:.0f} µs"
        met = "met" if decorated - without <= MOST_ADDED else "MISSED"
        print(f"| What the {kind} decorator adds to two bare round trips | {figure} | at most 30 µs | {met} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(SECONDKEY_HOME=home, DBUS_SESSION_BUS_ADDRESS="disabled:")
        with subprocess.Popen(["secondkey", "daemon"], stderr=subprocess.DEVNULL) as daemon:
            try:
                while daemon.poll() is None and not os.path.exists(f"{home}/agent.sock"):
                    time.sleep(0.01)
                main(f"{home}/agent.sock")
            finally:
                daemon.terminate()
