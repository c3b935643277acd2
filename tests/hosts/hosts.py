"""The real coding agents, each with an empty environment and home folder, talking to the scripted model."""

import json
import shutil
import subprocess
from pathlib import Path

from model import Call, Model, Step

TARGET = Path(__file__).resolve().parents[2] / "target"
MODULES = TARGET / "hosts/node/node_modules"
PATIENCE = 300  # seconds; a loaded machine takes a minute to start some of these
KEY = "made-up-key"


class Host:
    name: str
    settings_file: str

    def __init__(self, folder: Path, model: Model) -> None:
        self.model = model
        self.home, self.project, self.tmp, tools = (folder / name for name in ("home", "project", "tmp", "bin"))
        self.settings = self.home / self.settings_file
        for made in (self.settings.parent, self.project, self.tmp, tools):
            made.mkdir(parents=True)
        (tools / "node").symlink_to(shutil.which("node"))
        self.env = {"PATH": f"{tools}:/usr/bin:/bin", "HOME": str(self.home), "TMPDIR": str(self.tmp)}
        self.log = folder / "host.log"
        self.processes: list[subprocess.Popen] = []
        self.configure()

    def configure(self) -> None:
        """Points the host at the model, and lets it run tools: a missing permission would pass for a guard."""
        raise NotImplementedError

    def command(self, prompt: str, resume: bool) -> list:
        raise NotImplementedError

    def shell(self, command: str) -> Call:
        raise NotImplementedError

    def add_server(self, name: str, command: list[str]) -> None:
        raise NotImplementedError

    def merge_settings(self, **settings: object) -> None:
        before = json.loads(self.settings.read_text()) if self.settings.exists() else {}
        self.settings.write_text(json.dumps(before | settings))

    def start(self, prompt: str, *steps: Step, resume: bool = False) -> subprocess.Popen:
        self.model.steps = list(steps)
        with self.log.open("a") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.processes.append(
                subprocess.Popen(
                    self.command(prompt, resume), cwd=self.project, env=self.env, start_new_session=True, **streams
                )
            )
        return self.processes[-1]

    def finish(self) -> None:
        assert self.processes[-1].wait(PATIENCE) == 0, self.log.read_text()
        assert not self.model.steps, f"the script did not finish: {self.log.read_text()}"

    def run(self, prompt: str, *steps: Step, resume: bool = False) -> None:
        self.start(prompt, *steps, resume=resume)
        self.finish()


class ClaudeCode(Host):
    name = "claude-code"
    settings_file = ".claude/settings.json"

    def configure(self) -> None:
        self.program = next(MODULES.glob("@anthropic-ai/claude-code-*/claude"))
        self.options = ["--permission-mode", "default"]
        self.merge_settings(permissions={"allow": ["Bash", "Read", "mcp__shop"]})
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_TMPDIR": str(self.tmp),
        }

    def command(self, prompt: str, resume: bool) -> list:
        return [self.program, *self.options, *["--continue"] * resume, "-p", prompt]

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})

    def add_server(self, name: str, command: list[str]) -> None:
        self.options += ["--mcp-config", json.dumps({"mcpServers": {name: server_entry(command)}})]

    def skip_onboarding(self) -> None:
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        (self.home / ".claude.json").write_text(json.dumps(state))


class Codex(Host):
    name = "codex"
    settings_file = ".codex/hooks.json"
    program = MODULES / ".bin/codex"

    def configure(self) -> None:
        self.options = ["--dangerously-bypass-hook-trust"]
        self.sandbox = "workspace-write"
        self.config = self.home / ".codex/config.toml"
        self.config.write_text(
            'model = "mock"\nmodel_provider = "mock"\n[model_providers.mock]\nname = "mock"\n'
            f'base_url = "{self.model.url}/v1"\nenv_key = "MOCK_KEY"\nwire_api = "responses"\n'
        )
        self.env["MOCK_KEY"] = KEY

    def command(self, prompt: str, resume: bool) -> list:
        options = ["--skip-git-repo-check", "-s", self.sandbox, *self.options]
        return [self.program, "exec", *options, *["resume", "--last"] * resume, prompt]

    def shell(self, command: str) -> Call:
        return Call("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def add_server(self, name: str, command: list[str], approval: str = "approve") -> None:
        fields = server_entry(command) | {"default_tools_approval_mode": approval, "startup_timeout_sec": PATIENCE}
        self.add_config(f"mcp_servers.{name}", required=True, **fields)

    def trust_hooks(self) -> None:
        """Records what /hooks would, with the keys and digests that Codex itself reports."""
        requests = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project)]}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([self.program, "app-server"], cwd=self.project, env=self.env, **pipes) as server:
            print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
            listing = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)
        for hook in listing["result"]["data"][0]["hooks"]:
            self.add_config(f"hooks.state.{json.dumps(hook['key'])}", trusted_hash=hook["currentHash"])

    def add_config(self, table: str, **fields: object) -> None:
        with self.config.open("a") as config:
            config.write(f"[{table}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items()))


class Gemini(Host):
    name = "gemini"
    settings_file = ".gemini/settings.json"

    def configure(self) -> None:
        self.merge_settings(
            security={"auth": {"selectedType": "gemini-api-key"}},
            privacy={"usageStatisticsEnabled": False},
            general={"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        )
        self.env |= {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def command(self, prompt: str, resume: bool) -> list:
        options = ["-m", "gemini-2.5-flash", "--yolo", *["--resume", "latest"] * resume]
        return [MODULES / ".bin/gemini", *options, "-p", prompt]

    def shell(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})

    def add_server(self, name: str, command: list[str]) -> None:
        self.merge_settings(mcpServers={name: server_entry(command)})


def server_entry(command: list[str]) -> dict:
    return {"command": command[0], "args": command[1:]}
