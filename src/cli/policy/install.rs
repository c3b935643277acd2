//! `policy install` and `policy remove`.

use std::fs::{self, DirBuilder};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};

use super::read_policy;
use crate::daemon::policies::{DEFAULT, installed_path, is_present, is_valid_name, removed_path, retire_removed};
use crate::protocol::operator::GetStatus;
use crate::protocol::views::{PolicyStatus, Status};
use crate::protocol::{Client, Home};
use crate::text::escape;

/// How long a running daemon gets to notice a change.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  secondkey policy install shop.toml --name default
  secondkey policy install strict.toml")]
pub struct Options {
    file: PathBuf,
    /// "default" is the policy of sessions that have no other [default: the file's name; "default" for policy.toml]
    #[arg(long)]
    name: Option<String>,
}

impl Options {
    pub fn run(self, out: &mut impl Write) -> anyhow::Result<()> {
        let stem = self.file.file_stem().unwrap_or_default().to_string_lossy();
        let name = self.name.as_deref().unwrap_or(if stem == "policy" { DEFAULT } else { &stem });
        let (home, file) = (Home::locate()?, read_policy(&self.file)?);
        let (path, before) = (path_of(&home, name)?, status(&home));
        let old = fs::read(&path).ok();
        let is_same = old.as_deref() == Some(file.source.as_bytes());
        if let Some(old) = old.filter(|_| !is_same) {
            let kept = path.with_added_extension("old");
            write_whole(&kept, &old)?;
            writeln!(out, "The policy that it replaces is kept as {}.", kept.display())?;
        }
        write_whole(&path, file.source.as_bytes())?;
        retire_removed(&path);
        if let Some(before) = before {
            let loaded = |policy: &PolicyStatus| policy.path.is_some() && policy.problem.is_none();
            await_daemon(&home, name, |now, policy| policy.is_some_and(loaded) && (is_same || now.head > before.head))?;
        }
        let users = match (name, file.policy.folders.as_slice()) {
            (DEFAULT, _) => "sessions that have no other policy".to_owned(),
            (_, []) => format!(
                "sessions that ask for the policy \"{name}\", and NO OTHERS.\n\
                 Ask with Guard(policy=\"{name}\") or --policy {name}, or install it with --name default"
            ),
            (_, folders) => format!("sessions that start in {}", escape(&folders.join(" or "))),
        };
        Ok(writeln!(out, "Installed as {}. It rules on {users}.", path.display())?)
    }
}

pub fn remove(name: &str, out: &mut impl Write) -> anyhow::Result<()> {
    let home = Home::locate()?;
    let (path, running) = (path_of(&home, name)?, status(&home));
    let removed = removed_path(&path);
    if is_present(&path) {
        fs::rename(&path, &removed).with_context(|| format!("cannot move {}", path.display()))?;
        writeln!(out, "Its file is kept as {}.", removed.display())?;
    } else {
        let in_force = running.iter().flat_map(|it| &it.policies).any(|it| it.name == name && it.path.is_some());
        ensure!(in_force, "no policy is installed as {name}; `secondkey policy list` shows those that are");
        write_whole(&removed, b"")?;
    }
    if running.is_some() {
        await_daemon(&home, name, |_, policy| policy.is_none_or(|policy| policy.path.is_none()))?;
    }
    Ok(writeln!(out, "Removed the policy {name}.")?)
}

fn path_of(home: &Home, name: &str) -> anyhow::Result<PathBuf> {
    ensure!(is_valid_name(name), "\"{}\" cannot name a policy; use letters, digits, - _ and .", escape(name));
    let path = installed_path(home, name);
    let in_use = status(home).and_then(|status| status.policies.into_iter().find(|it| it.name == name)?.path);
    if let Some(other) = in_use
        .filter(|other| Path::new(other).canonicalize().ok() != path.canonicalize().ok() && Path::new(other) != path)
    {
        bail!("the daemon takes this policy from {other}; edit that file, or start the daemon without --policy");
    }
    Ok(path)
}

/// So that the daemon never sees half of it.
fn write_whole(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|failed| failed.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// `None` if no daemon answers.
pub(super) fn status(home: &Home) -> Option<Status> {
    let mut daemon = Client::connect(home.operator_socket()).ok()?;
    daemon.set_timeout(Some(PATIENCE)).ok()?;
    daemon.request(&GetStatus {}).ok()
}

fn await_daemon(
    home: &Home,
    name: &str,
    is_done: impl Fn(&Status, Option<&PolicyStatus>) -> bool,
) -> anyhow::Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while let Some(status) = status(home) {
        let policy = status.policies.iter().find(|policy| policy.name == name);
        if is_done(&status, policy) {
            break;
        }
        let why = policy.and_then(|policy| policy.problem.as_deref()).unwrap_or("it has not noticed the change");
        ensure!(Instant::now() < deadline, "the file is in place, but the daemon has not taken it up: {why}");
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}
