//! Who is on the other end of a socket, and whether an agent started it.

use foldhash::HashSet;
use parking_lot::Mutex;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, Users};

/// A pid and its start time, since pids are reused.
pub type Process = (u32, u64);

/// Programs whose other children are people's own shells. One may carry an agent's connection, or be its parent.
const SHARED_PARENTS: &[&str] = &[
    "alacritty",
    "code",
    "cursor",
    "emacs",
    "foot",
    "ghostty",
    "gnome-terminal-",
    "init",
    "iterm2",
    "kitty",
    "konsole",
    "launchd",
    "login",
    "mosh-server",
    "nvim",
    "screen",
    "sshd",
    "sshd-session",
    "systemd",
    "terminal",
    "tmux",
    "tmux: server",
    "vim",
    "wezterm-gui",
    "xterm",
    "zed",
    "zellij",
];
const DEEPEST_ANCESTRY: usize = 256;
const SWEEP_ABOVE: usize = 1024;

pub struct Ancestor {
    pub process: Process,
    is_shared: bool,
}

/// The process `pid`, then its parent, and so on up. Empty if it has ended.
pub fn lineage(pid: u32) -> impl Iterator<Item = Ancestor> {
    let (mut system, mut next) = (System::new().ok(), Some(Pid::from_u32(pid)));
    let step = move || {
        let (system, pid) = (system.as_mut()?, next.take()?);
        let bare = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, bare);
        let found = system.process(pid)?;
        next = found.parent();
        let is_shared = SHARED_PARENTS.iter().any(|name| found.name().eq_ignore_ascii_case(name));
        Some(Ancestor { process: (pid.as_u32(), found.start_time()), is_shared })
    };
    std::iter::from_fn(step).take(DEEPEST_ANCESTRY)
}

pub fn user_name(uid: u32) -> String {
    let users = Users::new_with_refreshed_list();
    users
        .iter()
        .flatten()
        .find(|user| **user.id() == uid)
        .map_or_else(|| format!("uid {uid}"), |user| user.name().to_owned())
}

/// The processes that propose calls, or that an adapter has named as its agent.
#[derive(Default)]
pub struct Agents(Mutex<(HashSet<Process>, usize)>);

impl Agents {
    /// Notes `pid`, which must be the process `peer` or one of its ancestors.
    pub fn note(&self, peer: u32, pid: u32) -> Option<Process> {
        let agent = lineage(peer).find(|ancestor| ancestor.process.0 == pid).filter(|agent| !agent.is_shared)?;
        self.restore(agent.process);
        Some(agent.process)
    }

    pub fn restore(&self, process: Process) {
        self.0.lock().0.insert(process);
    }

    pub fn first_of(&self, processes: &[Process]) -> Option<Process> {
        let known = self.0.lock();
        processes.iter().copied().find(|process| known.0.contains(process))
    }

    /// Forgets those that have ended: every hook is a process of its own.
    pub fn sweep(&self) {
        let (known, left_last_time) = &mut *self.0.lock();
        if known.len() > SWEEP_ABOVE + *left_last_time {
            let pid_of = |process: &Process| rustix::process::Pid::from_raw(process.0.try_into().ok()?);
            let has_ended = |pid| rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH);
            known.retain(|process| !pid_of(process).is_none_or(has_ended));
            *left_last_time = known.len();
        }
    }
}
