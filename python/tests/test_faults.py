"""Whatever goes wrong, the function runs only on an allow, and never twice."""

import asyncio
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import eventually
from test_decorator import payer

from secondkey import Guard, ResultUnchecked, ToolBlocked, _channel, _link, guard_tool


def test_with_no_daemon_nothing_runs(stopped):
    paid, guard = [], Guard(stopped.home / "agent.sock")
    assert "no daemon" in payer(guard, paid)(1)
    with pytest.raises(ToolBlocked):
        payer(guard, paid, on_block="raise")(1)
    (stopped.home / "policy.toml").write_text("mdoe = 1")
    assert "mdoe" in payer(Guard(), paid)(1)
    assert paid == []


def test_a_restart_between_calls_or_in_mid_wait_loses_nothing(guard, daemon, later):
    paid = []
    pay = payer(guard, paid)
    pay(1)
    daemon.kill()
    daemon.start()
    waiting = later(pay, 200)
    eventually(lambda: daemon.json("pending"))
    daemon.kill()
    daemon.start()
    daemon.answer("approve")
    assert waiting.result(timeout=60) == "paid"
    assert paid == [(1, ""), (200, "")]


def test_the_caller_is_told_that_it_ran_if_the_daemon_is_lost_afterwards(guard, daemon, monkeypatch):
    monkeypatch.setattr(_channel, "RESTART_PATIENCE", 0.2)

    def ship():
        daemon.kill()
        return "shipped"

    assert "This call ran" in guard_tool(guard, session="s")(ship)()
    daemon.start()
    with pytest.raises(ResultUnchecked) as unchecked:
        guard_tool(guard, session="s", on_block="raise")(ship)()
    assert unchecked.value.result == "shipped"


@pytest.mark.parametrize("text", ["unscanned", "call", ""])
def test_the_text_of_an_exception_is_withheld_if_the_daemon_is_lost(guard, daemon, monkeypatch, text):
    monkeypatch.setattr(_channel, "RESTART_PATIENCE", 0.2)

    def ship():
        daemon.kill()
        raise ValueError(text)

    with pytest.raises(ValueError) as raised:
        guard_tool(guard, session="s")(ship)()
    assert str(raised.value) == str(ResultUnchecked(text))


def test_waiting_blocks_no_event_loop_and_a_cancelled_task_withdraws_its_call(guard, daemon):
    paid = []

    @guard_tool(guard, session="s")
    async def pay(amount: int):
        paid.append(amount)

    async def scene():
        waiting = asyncio.create_task(pay(200))
        await asyncio.to_thread(eventually, lambda: daemon.json("pending"))
        await asyncio.gather(*map(pay, range(20)))
        waiting.cancel()
        with pytest.raises(asyncio.CancelledError):
            await waiting
        await pay(20)

    asyncio.run(scene())
    eventually(lambda: daemon.json("history", "--verdict", "escalate")[0]["resolution"] == "withdrawn")
    assert sorted(paid) == list(range(21))


def test_arguments_changed_during_the_wait_are_not_run(guard, daemon, later):
    payees, ran = ["shop"], []
    pay = guard_tool(guard, session="s", name="pay")(lambda amount, payees: ran.append(payees))
    waiting = later(pay, 200, payees)
    eventually(lambda: daemon.json("pending"))
    payees.append("stranger")
    daemon.answer("approve")
    assert "changed" in waiting.result(timeout=60)
    assert ran == []


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_and_forked_children_never_get_each_others_rulings(guard):
    pay = payer(guard, [])

    def only_its_own(amount):
        return all((pay(amount) == "paid") == (amount == 1) for _ in range(40))

    pay(1)
    if (child := os.fork()) == 0:
        os._exit(0 if only_its_own(5000) else 1)
    with ThreadPoolExecutor(8) as threads:
        assert all(threads.map(only_its_own, [1, 5000] * 4))
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("awaited", [False, True])
def test_a_daemon_that_hangs_allows_nothing(guard, daemon, monkeypatch, awaited):
    monkeypatch.setattr(_link, "PATIENCE", 0.2)
    monkeypatch.setattr(_channel, "RESTART_PATIENCE", 0.2)
    session, call = guard.session(), {"name": "get_time"}
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        assert not (asyncio.run(session.acheck(call)) if awaited else session.check(call))
    finally:
        daemon.process.send_signal(signal.SIGCONT)
