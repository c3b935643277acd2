//! Our hook entries in a host's settings: what they should be, and how to recognise them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::layout::{is_this_program, on_path};
use super::settings::Settings;
use crate::adapters::Host;
use crate::adapters::json::{items, string};
use crate::protocol::Home;

/// Long enough that the policy's time-out, and never the host's, ends an escalation.
const TIMEOUT_SECONDS: u64 = 86_400;
/// Gemini CLI has no fail-closed switch. This turns a crash or a missing program into its denial.
const OR_DENY: &str = " || exit 2";
pub const SHARED: &str = "shares its command with other programs; take `secondkey hook` out of that command by hand";

#[derive(Clone, Copy)]
pub struct HookEvent {
    pub name: &'static str,
    /// Whether the host must stop if this hook fails. At the end of a turn that would make it go on.
    pub fails_closed: bool,
}

pub fn events(host: Host) -> Vec<HookEvent> {
    let (gates, others): (&[_], &[_]) = match host {
        Host::ClaudeCode => {
            (&["UserPromptSubmit", "PreToolUse", "PostToolUse"], &["PostToolUseFailure", "SessionStart", "Stop"])
        }
        Host::Codex => {
            (&["UserPromptSubmit", "PreToolUse", "PostToolUse"], &["PermissionRequest", "SessionStart", "Stop"])
        }
        Host::Gemini => (&["BeforeAgent", "BeforeTool", "AfterTool"], &["SessionStart", "AfterAgent"]),
    };
    gates.iter().chain(others).map(|name| HookEvent { name, fails_closed: gates.contains(name) }).collect()
}

pub fn call_event(host: Host) -> &'static str {
    if host == Host::Gemini { "BeforeTool" } else { "PreToolUse" }
}

/// The shell command of our hook, with `options` for `secondkey hook`.
pub fn command(host: Host, options: &[String]) -> Result<String> {
    // A link on the PATH outlives an upgrade; the file behind it often does not.
    let link = on_path("secondkey").find(|path| is_this_program(path));
    let program = link.map_or_else(std::env::current_exe, Ok)?;
    let program = program.to_str().context("the path of this program is not UTF-8")?;
    let timeout = TIMEOUT_SECONDS.to_string();
    let words = [program, "hook", host.name(), "--timeout", &timeout];
    Ok(shlex::try_join(words.into_iter().chain(options.iter().map(String::as_str)))?)
}

pub fn handler(host: Host, event: HookEvent, command: &str) -> Value {
    let mut handler = json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS});
    if host == Host::Gemini {
        handler["timeout"] = (TIMEOUT_SECONDS * 1000).into();
        handler["name"] = "secondkey".into();
    }
    match host {
        _ if !event.fails_closed => {}
        Host::Gemini => handler["command"] = format!("{command}{OR_DENY}").into(),
        Host::ClaudeCode | Host::Codex => handler["onFailure"] = "block".into(),
    }
    handler
}

/// The words of a hook's or an MCP server's command from our program on, if it runs `secondkey SUBCOMMAND`.
pub fn invocation(entry: &Value, subcommand: &str) -> Option<Vec<String>> {
    let command = entry["command"].as_str()?;
    let mut words = match entry["args"].as_array() {
        Some(arguments) => [command].into_iter().chain(arguments.iter().map(string)).map(str::to_owned).collect(),
        None => shlex::split(command.trim_end_matches(OR_DENY))?,
    };
    let is_ours = |program: &Path| program.ends_with("secondkey") || is_this_program(program);
    let at = words.windows(2).position(|pair| pair[1] == subcommand && is_ours(Path::new(&pair[0])))?;
    Some(words.split_off(at))
}

/// Whether a hook's shell command runs other programs beside ours.
pub fn is_shared(handler: &Value) -> bool {
    let command = string(&handler["command"]).trim_end_matches(OR_DENY);
    let requoted = shlex::split(command).and_then(|words| shlex::try_join(words.iter().map(String::as_str)).ok());
    // Requoting changes an operator, and leaves such a character alone in a path that we quoted.
    handler["args"].is_null() && command.contains([';', '&', '|', '\n']) && requoted.as_deref() != Some(command)
}

/// One of our hooks, as found in a settings file.
pub struct Entry<'a> {
    pub settings: &'a Settings,
    pub event: HookEvent,
    pub group: &'a Value,
    pub handler: &'a Value,
    /// Of the group under the event, and of the handler in the group.
    pub position: (usize, usize),
    pub words: Vec<String>,
}

pub fn find(settings: &Settings, event: HookEvent) -> Vec<Entry<'_>> {
    let mut found = Vec::new();
    for (n, group) in items(&settings.value["hooks"][event.name]).iter().enumerate() {
        for (m, handler) in items(&group["hooks"]).iter().enumerate() {
            let entry = |words| Entry { settings, event, group, handler, position: (n, m), words };
            found.extend(invocation(handler, "hook").map(entry));
        }
    }
    found
}

impl Entry<'_> {
    pub fn program(&self) -> PathBuf {
        let program = &self.words[0];
        if program.contains('/') { program.into() } else { on_path(program).next().unwrap_or_else(|| program.into()) }
    }

    /// The last value given, as for the hook itself.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.words.iter().enumerate().rev().find_map(|(at, word)| match word.strip_prefix(name)? {
            "" => self.words.get(at + 1).map(String::as_str),
            attached => attached.strip_prefix('='),
        })
    }

    /// The home of its daemon, unless it names a socket.
    pub fn home(&self) -> Option<Home> {
        let home = self.option("--home").map(Home::at).or_else(|| Home::locate().ok());
        home.filter(|_| self.option("--socket").is_none())
    }

    pub fn fails_closed(&self, host: Host) -> bool {
        match host {
            Host::Gemini => string(&self.handler["command"]).ends_with(OR_DENY),
            Host::ClaudeCode | Host::Codex => self.handler["onFailure"] == "block",
        }
    }

    /// Whether the host stops waiting, and runs the tool, before the hook gives up.
    pub fn outwaits_host(&self, host: Host) -> bool {
        let unit = if host == Host::Gemini { Duration::from_millis } else { Duration::from_secs };
        let hosts = self.handler["timeout"].as_u64().map_or(host.default_timeout(), unit);
        let ours = self.option("--timeout").and_then(|seconds| seconds.parse().ok());
        ours.map_or(host.default_timeout(), Duration::from_secs) > hosts
    }
}

/// Whether a group's hooks run for everything.
pub fn matches_all(group: &Value) -> bool {
    matches!(string(&group["matcher"]), "" | "*" | ".*")
}
