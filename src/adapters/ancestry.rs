//! Finds the coding agent that started this process, so that the daemon can refuse its descendants as operators.

use std::ffi::OsString;
use std::path::Path;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::Host;

/// A hook is started by its host, or by a shell or two that the host started.
const MAX_DEPTH: usize = 3;

/// `None` unless it is known to be an agent: naming a terminal or an editor would lock its user out.
pub fn agent_pid() -> Option<u32> {
    let mut system = System::new().ok()?;
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
    let mut pid = Pid::from_u32(std::os::unix::process::parent_id());
    for _ in 0..MAX_DEPTH {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        let process = system.process(pid)?;
        if !is_wrapping_shell(process.cmd()) {
            return is_agent(process.cmd()).then_some(pid.as_u32());
        }
        pid = process.parent()?;
    }
    None
}

fn is_wrapping_shell(command: &[OsString]) -> bool {
    matches!(command, [shell, flag, ..] if stem(shell).ends_with("sh") && (flag == "-c" || flag == "-lc"))
}

fn is_agent(command: &[OsString]) -> bool {
    let is_launcher =
        |word: &&OsString| matches!(stem(word), "node" | "bun") || word.as_encoded_bytes().starts_with(b"-");
    let program = command.iter().find(|word| !is_launcher(word));
    program.is_some_and(|program| Host::ALL.iter().any(|host| stem(program) == host.program()))
}

fn stem(word: &OsString) -> &str {
    Path::new(word).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_coding_agent_is_named() {
        for (command, shell, agent) in [
            ("claude --continue", false, true),
            ("/opt/vendor/bin/codex exec", false, true),
            ("/usr/bin/node --max-old-space-size=4096 /opt/bundle/gemini.js", false, true),
            ("/bin/sh -c secondkey", true, false),
            ("-zsh", false, false),
            ("bash ./claude", false, false),
            ("tmux new claude", false, false),
            ("node /opt/editor/server.js", false, false),
        ] {
            let words: Vec<OsString> = command.split(' ').map(OsString::from).collect();
            assert_eq!((is_wrapping_shell(&words), is_agent(&words)), (shell, agent), "{command}");
        }
    }
}
