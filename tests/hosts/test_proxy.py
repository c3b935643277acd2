"""The official Python client, through the proxy, with the reference filesystem and git servers."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

from guard import BINARY, INJECTION, PROVIDER_KEY, Guard, eventually, rule
from hosts import MODULES, PATIENCE
from mcp import Client, StdioServerParameters

POLICY = "".join(
    rule([tool], argument, word, verdict).replace(f'name = "{word}"', f'name = "{tool}_{word}"')
    for tool, argument in (("write_file", "path"), ("git_create_branch", "branch_name"))
    for word, verdict in (("forbidden", "deny"), ("doubtful", "escalate"))
)


def connect(guard: Guard, project: Path, *server: object) -> Client:
    arguments = ["mcp", "--socket", guard.socket, "--", *map(str, server)]
    env = {"PATH": os.environ["PATH"], "HOME": str(project.parent)}
    parameters = StdioServerParameters(command=str(BINARY), args=arguments, env=env, cwd=project)
    return Client(parameters, read_timeout_seconds=PATIENCE)


def test_the_filesystem_server_in_the_older_revision(guard: Guard, folder: Path) -> None:
    project = folder / "project"
    project.mkdir()
    (project / "key.txt").write_text(f"First line\n{PROVIDER_KEY}\n")
    (project / "note.txt").write_text(INJECTION)
    guard.start(POLICY)

    async def use() -> None:
        async with connect(guard, project, MODULES / ".bin/mcp-server-filesystem", project) as client:
            assert client.protocol_version == "2025-11-25"
            await client.list_tools()
            progress = asyncio.Event()

            async def on_progress(*_: object) -> None:
                progress.set()

            def write(name: str) -> asyncio.Task:
                arguments = {"path": str(project / f"{name}.ran"), "content": name}
                return asyncio.create_task(client.call_tool("write_file", arguments, progress_callback=on_progress))

            held = write("doubtful-approved")
            await asyncio.wait_for(progress.wait(), PATIENCE)
            assert not (await write("allowed")).is_error
            assert "The rule forbidden applies" in (await write("forbidden")).content[0].text
            await asyncio.to_thread(guard.answer, "approve")
            assert not (await held).is_error

            held = write("doubtful-denied")
            await asyncio.to_thread(guard.answer, "deny")
            assert (await held).is_error

            held = write("doubtful-cancelled")
            await asyncio.to_thread(guard.waiting)
            held.cancel()
            await asyncio.to_thread(eventually, "the withdrawal", lambda: not guard.request("pending"))

            masked = await client.call_tool("read_text_file", {"path": str(project / "key.txt")})
            assert "First line" in masked.structured_content["content"] and "First line" in masked.content[0].text
            assert PROVIDER_KEY not in masked.model_dump_json()
            withheld = await client.call_tool("read_text_file", {"path": str(project / "note.txt")})
            assert "customer list" not in withheld.model_dump_json()

            guard.kill()
            assert (await write("no-daemon")).is_error

    asyncio.run(use())
    assert {path.stem for path in project.glob("*.ran")} == {"allowed", "doubtful-approved"}


def test_the_git_server_in_the_newer_revision(guard: Guard, folder: Path) -> None:
    project = folder / "project"
    project.mkdir()

    def git(*arguments: str) -> str:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        return subprocess.check_output(["git", *identity, *arguments], cwd=project, env=env, text=True)

    git("init", "--initial-branch=main")
    git("commit", "--allow-empty", "--message=First")
    guard.start(POLICY)

    async def use() -> None:
        server = Path(sys.executable).with_name("mcp-server-git")
        async with connect(guard, project, server, "--repository", project) as client:
            assert client.protocol_version == "2026-07-28"
            await client.list_tools()

            def branch(name: str) -> asyncio.Task:
                arguments = {"repo_path": str(project), "branch_name": name}
                return asyncio.create_task(client.call_tool("git_create_branch", arguments))

            assert "First" in (await client.call_tool("git_log", {"repo_path": str(project)})).content[0].text
            assert not (await branch("allowed")).is_error
            assert "The rule forbidden applies" in (await branch("forbidden")).content[0].text
            held = branch("doubtful")
            await asyncio.to_thread(guard.answer, "approve")
            assert not (await held).is_error

    asyncio.run(use())
    assert git("branch", "--format=%(refname:short)").split() == ["allowed", "doubtful", "main"]
