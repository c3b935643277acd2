//! Takes the daemon's folder: private, locked, and only then given sockets.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use rustix::fs::Mode;
use rustix::process::{Resource, Rlimit, geteuid, getrlimit, setrlimit, umask};
use tokio::net::UnixListener;

use crate::protocol::Home;

const STICKY: u32 = 0o1000;

#[derive(Debug, thiserror::Error)]
#[error("a daemon (pid {pid}) is already running in {}; stop it with `secondkey stop`", folder.display())]
pub struct AlreadyRunning {
    pid: String,
    folder: PathBuf,
}

pub struct Folder {
    home: Home,
    agent_group: Option<u32>,
    _lock: File,
}

impl Folder {
    pub fn claim(home: &Home, agent_group: Option<&str>) -> anyhow::Result<Self> {
        umask(Mode::from_raw_mode(0o077));
        // The usual soft limit on descriptors is below our limit on connections.
        let most = getrlimit(Resource::Nofile).maximum;
        let _ =
            setrlimit(Resource::Nofile, Rlimit { current: Some(most.unwrap_or(u64::MAX).min(10_240)), maximum: most });
        let agent_group = agent_group.map(group_id).transpose()?;
        for folder in [&home.state, &home.config] {
            make_own(folder).with_context(|| format!("cannot use {}", folder.display()))?;
        }
        let lock_path = home.lock();
        for path in [lock_path.clone(), home.ledger(), home.index(), home.keys()] {
            if path.is_symlink() {
                bail!("{} is a symbolic link; to keep the data elsewhere, set SECONDKEY_HOME", path.display());
            }
        }
        let mut lock = File::options().create(true).append(true).open(&lock_path)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                let pid = fs::read_to_string(&lock_path)?.trim().to_owned();
                return Err(AlreadyRunning { pid, folder: home.state.clone() }.into());
            }
            Err(TryLockError::Error(cause)) => {
                return Err(cause).context(format!("cannot lock {}", lock_path.display()));
            }
        }
        // The pid only improves a message, and a full disk must not stop the daemon from saying that it is full.
        let _ = lock.set_len(0).and_then(|()| writeln!(lock, "{}", std::process::id()));
        let folder = Self { home: home.clone(), agent_group, _lock: lock };
        folder.set_access().with_context(|| format!("cannot set who may enter {}", home.state.display()))?;
        Ok(folder)
    }

    /// The agents' group may pass through the folder, so everything in it must be private on its own.
    fn set_access(&self) -> io::Result<()> {
        let Some(group) = self.agent_group else { return chmod(&self.home.state, 0o700) };
        for entry in fs::read_dir(&self.home.state)? {
            let entry = entry?;
            if !entry.file_type()?.is_symlink() {
                chmod(&entry.path(), entry.metadata()?.mode() & 0o700)?;
            }
        }
        chown(&self.home.state, None, Some(group))?;
        chmod(&self.home.state, 0o710)
    }

    /// The operators' socket, then the agents'.
    pub fn listen(&self) -> anyhow::Result<(UnixListener, UnixListener)> {
        Ok((bind(&self.home.operator_socket(), None)?, bind(&self.home.agent_socket(), self.agent_group)?))
    }

    pub fn stop_listening(&self) {
        for socket in [self.home.agent_socket(), self.home.operator_socket()] {
            let _ = fs::remove_file(socket);
        }
    }
}

/// Shuts others out of `folder`, and refuses it if one of them has already put something there.
fn make_own(folder: &Path) -> anyhow::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let (found, me) = (fs::metadata(folder)?, geteuid().as_raw());
    if found.uid() != me || found.mode() & STICKY != 0 {
        bail!("it is shared or belongs to another user; set SECONDKEY_HOME to a folder of your own");
    }
    if found.mode() & 0o022 != 0 {
        chmod(folder, 0o700)?;
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.metadata().is_ok_and(|found| ![me, 0].contains(&found.uid())) {
            bail!("{} belongs to another user; remove it", entry.path().display());
        }
    }
    Ok(())
}

fn bind(path: &Path, group: Option<u32>) -> anyhow::Result<UnixListener> {
    // We hold the lock, so whatever is there is stale.
    let _ = fs::remove_file(path);
    let listener = UnixListener::bind(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::InvalidInput => {
            io::Error::other("the path is too long for a socket; set a shorter SECONDKEY_HOME")
        }
        _ => cause,
    });
    let listener = listener.with_context(|| format!("cannot listen on {}", path.display()))?;
    chown(path, None, group)?;
    chmod(path, if group.is_some() { 0o660 } else { 0o600 })?;
    Ok(listener)
}

fn chmod(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

fn group_id(group: &str) -> anyhow::Result<u32> {
    let groups = sysinfo::Groups::new_with_refreshed_list();
    let named = groups.iter().flatten().find(|known| known.name() == group).map(|known| **known.id());
    named.or(group.parse().ok()).with_context(|| format!("there is no group {group:?}"))
}
