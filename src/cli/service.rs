//! Running the daemon: in the foreground, detached, and stopping it.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};

use crate::daemon;
use crate::protocol::operator::{GetStatus, Stop};
use crate::protocol::views::Status;
use crate::protocol::{Client, ClientError, Home, launch};

pub const PATIENCE: Duration = Duration::from_secs(30);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the daemon in the foreground; SIGTERM stops it cleanly
    #[command(after_help = "Examples:\n  secondkey daemon --policy shop.toml\n  secondkey daemon --agent-group agents")]
    Daemon(daemon::Options),
    /// Start a detached daemon if none runs, and print the path of its agent socket
    Start,
    /// Stop the daemon. Waiting calls are kept for the next one
    Stop,
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        let home = Home::locate()?;
        match self {
            Self::Daemon(options) => daemon::run(home, options),
            Self::Start => {
                start(&home)?;
                Ok(writeln!(io::stdout(), "{}", home.agent_socket().display())?)
            }
            Self::Stop => stop(&home),
        }
    }
}

pub fn start(home: &Home) -> anyhow::Result<()> {
    launch::connect_or_start(home, &home.agent_socket(), &std::env::current_exe()?)?;
    Ok(())
}

/// The operator socket, for a command that needs the ledger: a daemon is started if none runs.
pub fn operator() -> anyhow::Result<Client> {
    let home = Home::locate()?;
    ensure!(home.ledger().is_dir(), "nothing has been recorded in {} yet", home.state.display());
    Ok(launch::connect_or_start(&home, &home.operator_socket(), &std::env::current_exe()?)?)
}

/// A daemon that is suspended, or stuck on a dead disk, still takes connections.
pub fn status(client: &mut Client, patience: Duration) -> anyhow::Result<Status> {
    client.set_timeout(Some(patience))?;
    match client.request(&GetStatus {}) {
        Err(ClientError::Lost(cause)) if cause.kind() == io::ErrorKind::WouldBlock => {
            bail!("the daemon has not answered in {patience:?}; if it is stuck, kill the process named in daemon.lock")
        }
        answer => Ok(answer?),
    }
}

/// Returns once the daemon has let go of its folder, so that another can start at once.
fn stop(home: &Home) -> anyhow::Result<()> {
    let mut client = Client::connect(home.operator_socket()).ok().context("no daemon is running")?;
    let pid = status(&mut client, PATIENCE)?.pid.to_string();
    client.request(&Stop {})?;
    let (lock, deadline) = (std::fs::File::open(home.lock())?, Instant::now() + PATIENCE);
    // A hook may start the next daemon before we see the lock free.
    while lock.try_lock().is_err() && std::fs::read_to_string(home.lock())?.trim() == pid {
        ensure!(Instant::now() < deadline, "the daemon is still running; see {}", home.log().display());
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_daemon_that_never_answers_is_given_up_on() {
        let folder = tempfile::tempdir().unwrap();
        let socket = folder.path().join("operator.sock");
        let _silent = std::os::unix::net::UnixListener::bind(&socket).unwrap();
        let error = status(&mut Client::connect(&socket).unwrap(), Duration::from_millis(10)).unwrap_err();
        assert!(error.to_string().contains("has not answered"), "{error}");
    }
}
