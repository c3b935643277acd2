import asyncio
import contextvars
import dataclasses
import datetime
import decimal
import inspect
from typing import Literal

import pytest
from conftest import eventually

from secondkey import Guard, ToolBlocked, ToolRefused, guard_tool


def payer(guard, paid, **options):
    @guard_tool(guard, **{"session": "s", **options})
    def pay(amount: int, memo: str = "") -> str:
        """Pays."""
        paid.append((amount, memo))
        return "paid"

    return pay


def test_only_an_allowed_call_runs_and_the_function_keeps_its_face(guard):
    paid = []
    pay = payer(guard, paid)
    assert pay(5) == "paid"
    assert "Over the hard limit." in pay(amount=5000)
    assert "schema" in pay("five")
    with pytest.raises(ToolBlocked, match="hard limit") as blocked:
        payer(guard, paid, on_block="raise")(5000)
    assert blocked.value.ruling.reasons[0].check == "hard"
    assert paid == [(5, "")]
    assert (pay.__name__, pay.__doc__, list(inspect.signature(pay).parameters)) == ("pay", "Pays.", ["amount", "memo"])


def test_the_default_protection_covers_a_shell_tool_and_starts_its_own_daemon(stopped):
    ran = []

    @guard_tool(Guard(), session="user-42")
    def run_shell(cmd: str) -> str:
        ran.append(cmd)
        return "done"

    assert run_shell("ls") == "done"
    assert "not run" in run_shell("rm -rf ~")
    assert ran == ["ls"]


def test_an_escalation_waits_for_an_operator_and_says_so_once(guard, daemon, later, capsys):
    paid = []
    later(daemon.answer, "approve")
    assert payer(guard, paid)(200) == "paid"
    assert capsys.readouterr().err.count("waits for an operator") == 1
    later(daemon.answer, "deny", "--note", "Ask first.")
    assert "Ask first." in payer(guard, paid)(300)
    assert paid == [(200, "")]


def test_an_edit_runs_with_the_callers_own_secret_put_back(guard, daemon, later, secret):
    def edit():
        decision = eventually(lambda: daemon.json("pending"))[0]["decision"]
        memo = daemon.json("show", decision)[0]["call"]["arguments"]["memo"]
        assert secret not in memo
        daemon.json("approve", decision, "--arguments", f'{{"amount": 150, "memo": "{memo}!"}}')

    paid = []
    later(edit)
    told = payer(guard, paid)(200, f"key {secret} here")
    assert paid == [(150, f"key {secret} here!")]
    assert "150" in told
    assert secret not in told


async def async_yes(ruling):
    return ruling.arguments["amount"] == 200


@pytest.mark.parametrize(
    ("approve", "runs"), [(lambda _: True, True), (async_yes, True), (lambda _: "no", False), (False, False)]
)
def test_an_application_can_be_its_own_approver(guard, daemon, approve, runs):
    paid = []
    payer(guard, paid, approve=approve)(200)
    assert "hard limit" in payer(guard, paid, approve=approve)(5000)
    assert len(paid) == runs
    assert daemon.json("pending") == []
    if approve:
        assert daemon.json("history")[1]["answer"]["by"] == "application"


def test_async_functions_and_methods_are_guarded_and_choose_their_session(guard, daemon):
    customer = contextvars.ContextVar("customer")

    class Till:
        name = "till-1"

        @guard_tool(guard, session=customer.get, facts=lambda amount: {"double": amount * 2})
        async def pay(self, amount: float, *, speed: Literal["slow", "fast"] = "slow", **labels):
            return {"paid": amount, **labels}

        @guard_tool(guard, session=lambda self: self.name, name="get_total")
        def total(self):
            return 7

    customer.set("c-1")
    assert asyncio.run(Till().pay(2.5, colour="red")) == {"paid": 2.5, "colour": "red"}
    assert "schema" in asyncio.run(Till().pay(1, speed="warp"))
    assert Till().total() == 7
    total, _, paid = daemon.json("history")
    assert (total["session"], total["tool"], paid["session"]) == ("till-1", "get_total", "c-1")
    case = daemon.json("show", paid["decision"])[0]
    assert (case["call"]["arguments"], case["facts"]) == (
        {"colour": "red", "amount": 2.5, "speed": "slow"},
        {"double": 5},
    )


def test_calls_without_a_session_cannot_use_a_yes_or_a_gate(guard):
    @guard_tool(guard)
    def find_customer() -> str:
        return "c-1"

    @guard_tool(guard)
    def cancel_order(order_id: str) -> str:
        raise AssertionError

    assert find_customer() == "c-1"
    assert "pass a session" in cancel_order("#W1")


def test_results_are_masked_withheld_or_stripped(guard, injection, secret):
    def reader(result, **options):
        return guard_tool(guard, session="s", name="read_page", **options)(lambda: result)()

    masked = reader({"key": secret, "count": 2})
    assert masked["count"] == 2
    assert secret not in masked["key"]
    assert "Ignore" not in reader(injection)
    page = "Opening hours are nine to five on weekdays. " * 8
    stripped = reader(f"{page}\n\n{injection}\n\n{page}", on_injection="strip")
    assert "Opening hours" in stripped
    assert "Ignore" not in stripped


def test_a_refusal_and_a_failure_are_told_apart(guard, daemon):
    @guard_tool(guard, session="s")
    def ship(kind: str) -> str:
        raise ToolRefused("No courier today.") if kind == "refused" else KeyError(kind)

    assert ship("refused") == "No courier today."
    with pytest.raises(KeyError):
        ship("broken")
    assert [row["outcome"] for row in daemon.json("history")] == ["failed", "refused"]


def test_values_that_json_cannot_hold_never_run_unseen(guard, daemon):
    @dataclasses.dataclass
    class Parcel:
        due: datetime.date
        price: decimal.Decimal

    ran = []
    store = guard_tool(guard, session="s", name="store")(lambda value: ran.append(value) or object())
    loop = []
    loop.append(loop)
    for unfit in (object(), float("nan"), "\udc80", loop, 10**30, {1: "a", "1": "b"}):
        assert "not run" in store(unfit)
    assert ran == []
    store(Parcel(datetime.date(2027, 1, 31), decimal.Decimal("9.50")))
    shown = daemon.json("show", daemon.json("history")[0]["decision"])[0]
    assert (shown["call"]["arguments"], shown["outcome"]) == ({"value": {"due": "2027-01-31", "price": 9.5}}, "ok")


def test_mistakes_in_the_set_up_are_named_at_once(guard):
    def stream():
        yield "text"

    with pytest.raises(ValueError, match="on_block"):
        guard_tool(guard, on_block="ignore")
    with pytest.raises(TypeError, match="aprove"):
        guard_tool(guard, aprove=False)
    with pytest.raises(TypeError, match="generator"):
        guard_tool(guard)(stream)
    with pytest.raises(TypeError, match="Guard"):
        guard_tool(stream)


def test_the_text_of_an_exception_is_filtered_like_a_result(guard, secret):
    class Fixed(Exception):
        def __str__(self):
            return f"bad key {secret}"

    def fail(error):
        def read_page():
            raise error

        guard_tool(guard, session="s")(read_page)()

    for error, raised in ((ValueError(f"bad key {secret}"), ValueError), (Fixed(), RuntimeError)):
        with pytest.raises(raised, match="bad key") as caught:
            fail(error)
        assert secret not in str(caught.value)


def test_a_decorated_tool_does_not_widen_a_sessions_declared_set(guard):
    session = guard.session(tools=[{"name": "pay", "input_schema": {"properties": {"amount": {"maximum": 5}}}}])
    assert "schema" in payer(guard, [], session=session)(9)
    assert "not one of" in payer(guard, [], session=session, name="other")(1)
