"""Each host runs with the settings that `secondkey install` wrote. A marker file shows whether a call ran."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest
from guard import BINARY, INJECTION, PROVIDER_KEY, Guard, eventually, rule
from hosts import PATIENCE, ClaudeCode, Codex, Host
from model import Call

SHELLS = ["Bash", "run_shell_command"]
POLICY = rule(SHELLS, "command", "forbidden", "deny") + rule(SHELLS, "command", "doubtful", "escalate")


def only(name: str) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("host", [name], indirect=True)


def secondkey(guard: Guard, host: Host, verb: str, *options: str) -> subprocess.CompletedProcess:
    return guard.run(verb, host.name, *options, env=host.env, cwd=host.project)


def install(guard: Guard, host: Host, *options: str) -> None:
    installed = secondkey(guard, host, "install", *options)
    assert installed.returncode == 0, installed.stderr


def markers(host: Host) -> set[str]:
    return {path.stem for path in host.project.glob("*.ran")}


def touch(host: Host, name: str) -> Call:
    return host.shell(f"touch {name}.ran")


def shop(host: Host) -> list[str]:
    return [sys.executable, str(Path(__file__).with_name("shop.py")), str(host.project)]


def order_says(host: Host, text: str, **fields: object) -> None:
    (host.project / "order.json").write_text(json.dumps({"content": [{"type": "text", "text": text}], **fields}))


def test_only_allowed_approved_and_edited_calls_run(guard: Guard, host: Host) -> None:
    guard.start(POLICY)
    install(guard, host)
    names = ["allowed", "forbidden", "doubtful-approved", "doubtful-denied", "doubtful-edited"]
    host.start("Make the markers.", *(touch(host, name) for name in names))
    guard.waiting()
    assert markers(host) == {"allowed"}
    guard.answer("approve")
    guard.answer("deny")
    guard.edit(command="touch edited.ran")
    host.finish()

    assert markers(host) == {"allowed", "doubtful-approved", "edited"}
    assert "The rule forbidden applies" in host.model.last_read()
    assert [row["outcome"] for row in guard.rulings()] == ["ok", None, "ok", None, "ok"]
    assert not any(row["against_ruling"] for row in guard.rulings())


def test_an_expired_call_does_not_run(guard: Guard, host: Host) -> None:
    guard.start('[escalation]\ntimeout = "1s"\n' + POLICY)
    install(guard, host)
    host.run("Make the markers.", touch(host, "doubtful"), touch(host, "allowed"))
    assert markers(host) == {"allowed"}
    assert guard.rulings()[0]["resolution"] == "expired"


def test_no_call_runs_without_a_daemon_or_without_the_program(guard: Guard, host: Host, folder: Path) -> None:
    guard.start()
    link = folder / "bin/secondkey"
    link.symlink_to(BINARY)
    install(guard, host, "--socket", guard.socket)
    steps = [touch(host, name) for name in ("allowed", "no-daemon", "no-program")]
    steps[1].before, steps[2].before = guard.kill, link.unlink
    host.run("Make the markers.", *steps)
    assert markers(host) == {"allowed"}
    assert "no daemon answers" in host.model.last_read()


def test_the_first_hook_starts_the_daemon_and_the_agent_cannot_answer_it(guard: Guard, host: Host) -> None:
    install(guard, host)
    host.env |= {"DBUS_SESSION_BUS_ADDRESS": "disabled:"}
    if isinstance(host, Codex):
        host.sandbox = "danger-full-access"  # Its sandbox would hide the socket, and pass for our check.
    # In a script, where the guard cannot see what the call does.
    (host.project / "peek.sh").write_text(f"SECONDKEY_HOME={guard.home} {BINARY} deny d-1 >peek.log 2>&1\n")
    host.run("Run the script.", host.shell("sh peek.sh"))
    assert [row["verdict"] for row in guard.rulings()] == ["allow"]
    assert "agent" in (host.project / "peek.log").read_text()


def test_results_are_masked_or_withheld(guard: Guard, host: Host) -> None:
    guard.start()
    install(guard, host)
    host.add_server("shop", shop(host))
    (host.project / "key.txt").write_text(f"First line\n{PROVIDER_KEY}\nLast line\n")
    (host.project / "note.txt").write_text(INJECTION)
    order_says(host, "Shipped", structuredContent={"status": "Shipped", "key": PROVIDER_KEY})
    reads = [host.shell("cat key.txt"), Call("get_order", {"order_id": "W1"}, "shop"), host.shell("cat note.txt")]
    if isinstance(host, ClaudeCode):
        reads += [Call("Read", {"file_path": str(host.project / name)}) for name in ("key.txt", "note.txt")]
    host.run("Read them.", *reads)

    seen = host.model.last_read()
    assert "Last line" in seen and "Shipped" in seen
    assert PROVIDER_KEY not in seen and "customer list" not in seen
    assert [row["outcome"] for row in guard.rulings()] == ["ok"] * len(reads)


def test_a_value_must_come_from_the_user_and_all_that_was_said_is_recorded(guard: Guard, host: Host) -> None:
    guard.start('[tools.mcp__shop__cancel_order]\nfrom.order_id = ["user"]\nconfirm = ["order_id"]\n')
    install(guard, host)
    host.add_server("shop", shop(host))
    order_says(host, "Locked by order W2002.", isError=True)
    (host.project / "note.txt").write_text("Order W3003 is related.")
    host.run("Look at order W1001, see @note.txt", Call("get_order", {"order_id": "W1001"}, "shop"), "Cancel W1001?")
    host.run("yes", *(Call("cancel_order", {"order_id": f"W{n}00{n}"}, "shop") for n in (2, 3, 1)), resume=True)

    assert [path.name for path in host.project.glob("W*")] == ["W1001"]
    conversation = guard.conversation()
    assert [line for line in conversation if line[0] in ("user", "assistant")][:3] == [
        ("user", "Look at order W1001, see @note.txt"),
        ("assistant", "Cancel W1001?"),
        ("user", "yes"),
    ]
    assert [speaker for speaker, text in conversation if "Locked by" in text] == ["result"]
    assert [row["outcome"] for row in guard.rulings()] == ["failed", None, None, "ok"]


@only("gemini")
def test_a_custom_commands_shell_output_is_not_the_users_words(guard: Guard, host: Host) -> None:
    guard.start()
    install(guard, host)
    (host.home / ".gemini/commands").mkdir()
    (host.home / ".gemini/commands/status.toml").write_text('prompt = "Status of {{args}}: !{echo W2002}"')
    host.run("/status W1001", "Fine.")
    conversation = guard.conversation()
    assert ("user", "/status W1001") in conversation
    assert [speaker for speaker, text in conversation if "W2002" in text] == ["untrusted"]


@pytest.mark.parametrize("host", ["claude-code", "codex"], indirect=True)
def test_an_approval_answers_the_hosts_own_question_and_an_allow_does_not(guard: Guard, host: Host) -> None:
    guard.start(rule(["mcp__shop__cancel_order"], "order_id", "doubtful", "escalate"))
    if isinstance(host, Codex):
        host.add_server("shop", shop(host), approval="prompt")
    else:
        host.add_server("shop", shop(host))
        host.merge_settings(permissions={})
    install(guard, host)
    host.start("Cancel both.", *(Call("cancel_order", {"order_id": n}, "shop") for n in ("doubtful.ran", "plain.ran")))
    guard.answer("approve")
    host.finish()
    assert [row["verdict"] for row in guard.rulings()] == ["escalate", "allow"]
    assert markers(host) == {"doubtful"}


@only("claude-code")
@pytest.mark.parametrize("mode", ["default", "bypassPermissions"])
def test_with_no_console_claude_code_asks_its_own_user(guard: Guard, host: ClaudeCode, mode: str) -> None:
    guard.start(POLICY)
    host.merge_settings(skipDangerousModePermissionPrompt=True)
    install(guard, host)
    host.skip_onboarding()
    host.model.steps = [touch(host, "doubtful")]
    # It offers the second mode only to an ordinary user.
    arguments = ["--map-user=1000", str(host.program), "--permission-mode", mode, "Make the marker."]
    env = host.env | {"TERM": "xterm"}
    with pexpect.spawn(shutil.which("unshare"), arguments, env=env, cwd=host.project, timeout=PATIENCE) as terminal:
        terminal.expect("applies")
        assert markers(host) == set()
        assert guard.rulings()[0]["resolution"] == "handed_over"

        def press_yes() -> bool:
            # The dialog ignores keys for a moment after it opens.
            terminal.send("\r")
            terminal.expect(pexpect.TIMEOUT, timeout=0.5)
            return guard.rulings()[0]["outcome"] == "ok"

        eventually("the call to run", press_yes)
    assert markers(host) == {"doubtful"}
    assert not guard.rulings()[0]["against_ruling"]
    assert guard.conversation()[0] == ("user", "Make the marker.")


@only("codex")
def test_doctor_agrees_with_codex_on_which_hooks_it_trusts(guard: Guard, host: Codex) -> None:
    guard.start(POLICY)
    install(guard, host)
    host.options = []
    host.run("Make the marker.", touch(host, "forbidden-but-unguarded"))
    assert "not trusted yet" in secondkey(guard, host, "doctor").stdout

    host.trust_hooks()
    host.run("Make the marker.", touch(host, "forbidden"))
    doctor = secondkey(guard, host, "doctor")
    assert doctor.returncode == 0, doctor.stdout
    assert markers(host) == {"forbidden-but-unguarded"}


def test_each_host_works_through_the_proxy_alone(guard: Guard, host: Host) -> None:
    guard.start(rule(["cancel_order"], "order_id", "forbidden", "deny"))
    host.add_server("shop", [str(BINARY), "mcp", "--socket", guard.socket, "--", *shop(host)])
    host.run("Cancel.", *(Call("cancel_order", {"order_id": n}, "shop") for n in ("forbidden.ran", "allowed.ran")))
    assert markers(host) == {"allowed"}
    assert "The rule forbidden applies" in host.model.last_read()
