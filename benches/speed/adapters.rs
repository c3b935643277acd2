//! A hook's whole process, and what the MCP proxy adds to a call.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{BINARY, Daemon};
use crate::inputs::{result, words};
use crate::table::{judged, median, show, timed, within};

/// The argument that makes this program a minimal MCP server.
pub const SERVER: &str = "mcp-server";

pub fn run() {
    let daemon = Daemon::start();
    for (size, bytes) in [("a short", 20_000), ("a 50 MB", 50_000_000)] {
        let (before, after, peers) = hooks(&daemon, bytes);
        within(&format!("A hook before a shell call, with {size} transcript"), before, Duration::from_millis(4));
        within(&format!("A hook after it, with {size} transcript"), after, Duration::from_millis(4));
        if let Some(peers) = peers {
            judged("The peer's hook before that call", show(peers), "10 times ours", peers >= before * 10);
        }
    }
    let this = std::env::current_exe().unwrap();
    for (what, tool) in [("read", "get_note"), ("side effect", "update_note")] {
        let direct = mcp_call(Command::new(&this).arg(SERVER), tool);
        let proxied = mcp_call(daemon.command(&["mcp", "--"]).arg(&this).arg(SERVER), tool);
        within(
            &format!("What the MCP proxy adds to a {what}"),
            proxied.saturating_sub(direct),
            Duration::from_micros(300),
        );
    }
}

/// The script prints its own rows.
pub fn python() {
    let (root, program) = (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(BINARY).parent().unwrap().to_owned());
    let path =
        std::env::join_paths([program].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())));
    let mut script = Command::new("python3");
    script.arg(root.join("benches/decorator.py")).env("PYTHONPATH", root.join("python")).env("PATH", path.unwrap());
    assert!(script.status().unwrap().success());
}

/// Ours before and after a call; and before it, the Claude Code hook whose command line is in `PEER_HOOK`.
fn hooks(daemon: &Daemon, transcript_bytes: usize) -> (Duration, Duration, Option<Duration>) {
    let project = tempfile::tempdir().unwrap();
    let mut transcript = tempfile::NamedTempFile::new().unwrap();
    let mut speak = |length: usize| {
        let content = json!([{"type": "text", "text": words(length)}]);
        let row = json!({"type": "assistant", "uuid": fastrand::u64(..).to_string(), "message": {"role": "assistant", "content": content}});
        transcript.write_all(format!("{row}\n").as_bytes()).unwrap();
        transcript.as_file().metadata().unwrap().len() as usize
    };
    while speak(400) < transcript_bytes {}
    let path = transcript.path().to_owned();
    let hook = |mut command: Command, event: &str, call: usize| {
        let payload = json!({
            "session_id": format!("{transcript_bytes}"), "transcript_path": path, "cwd": project.path(),
            "hook_event_name": event, "tool_name": "Bash", "tool_use_id": format!("call_{call}"),
            "tool_input": {"command": format!("git log -n {call} | head")},
            "tool_response": {"stdout": result("prose", 1000), "stderr": "", "interrupted": false},
        });
        let line = payload.to_string();
        let (took, output) = timed(|| {
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            child.stdin.take().unwrap().write_all(line.as_bytes()).unwrap();
            child.wait_with_output().unwrap()
        });
        assert!(output.status.success() && output.stdout.is_empty(), "{output:?}");
        took
    };
    let ours = |event| median(200, |call| hook(daemon.command(&["hook", "claude-code"]), event, call));
    let peers = std::env::var("PEER_HOOK").ok().map(|line| {
        let words = shlex::split(&line).unwrap();
        median(30, |call| {
            let mut command = Command::new(&words[0]);
            command.args(&words[1..]).env("HOME", project.path());
            hook(command, "PreToolUse", call)
        })
    });
    (ours("PreToolUse"), ours("PostToolUse"), peers)
}

fn mcp_call(server: &mut Command, tool: &str) -> Duration {
    let mut child = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut ask = |id: usize, method: &str, params: Value| {
        let line = format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        let (took, reply) = timed(|| input.write_all(line.as_bytes()).and_then(|()| output.next().unwrap()).unwrap());
        assert!(!reply.contains("\"isError\":true"), "{reply}");
        took
    };
    ask(0, "tools/list", json!({}));
    let took = median(2000, |id| ask(id + 1, "tools/call", json!({"name": tool, "arguments": {"text": words(5)}})));
    drop(input);
    child.wait().unwrap();
    took
}

pub fn serve_mcp() {
    let tools = json!({"tools": (["get_note", "update_note"].map(|name| json!({"name": name, "inputSchema": {"type": "object"}})))});
    let answer = json!({"content": [{"type": "text", "text": result("prose", 500)}]});
    for line in std::io::stdin().lines() {
        let request: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let result = if request["method"] == "tools/list" { &tools } else { &answer };
        println!("{}", json!({"jsonrpc": "2.0", "id": request["id"], "result": result}));
    }
}
