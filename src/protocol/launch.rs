//! Starts a detached daemon when none runs.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Seek};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::{Client, ClientError, Home};

/// The exit code of a daemon that found another one holding the lock.
pub const ALREADY_RUNNING: u8 = 3;
/// Long enough for a lost index to be rebuilt.
const PATIENCE: Duration = Duration::from_secs(25);
const LONGEST_LOG: u64 = 8 << 20;

/// Connects to `socket`, one of `home`'s two, first starting `program` as a daemon if none answers.
pub fn connect_or_start(home: &Home, socket: &Path, program: &Path) -> Result<Client, ClientError> {
    if let Ok(client) = Client::connect(socket) {
        return Ok(client);
    }
    let not_started = |cause: io::Error| ClientError::NotStarted(format!("{}: {cause}", home.state.display()));
    let mut log = open_log(home).map_err(not_started)?;
    let log_start = log.seek(io::SeekFrom::End(0)).map_err(not_started)?;
    let mut daemon = spawn(home, program, &log).map_err(not_started)?;
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(5));
        if let Ok(client) = Client::connect(socket) {
            std::thread::spawn(move || daemon.wait());
            return Ok(client);
        }
        match daemon.try_wait().map_err(not_started)? {
            None => {}
            // The other daemon is still starting, or is stopping and will leave the lock to us.
            Some(exit) if exit.code() == Some(ALREADY_RUNNING.into()) => {
                std::thread::sleep(Duration::from_millis(100));
                daemon = spawn(home, program, &log).map_err(not_started)?;
            }
            Some(exit) => {
                let mut said = String::new();
                log.seek(io::SeekFrom::Start(log_start))
                    .and_then(|_| log.read_to_string(&mut said))
                    .map_err(not_started)?;
                let cause = said.rsplit_once("secondkey: ").map_or(exit.to_string(), |(_, cause)| cause.trim().into());
                return Err(ClientError::NotStarted(cause));
            }
        }
    }
    Err(ClientError::NotStarted(format!("it did not listen in time; see {}", home.log().display())))
}

fn open_log(home: &Home) -> io::Result<File> {
    DirBuilder::new().recursive(true).mode(0o700).create(&home.state)?;
    if fs::metadata(home.log()).is_ok_and(|log| log.len() > LONGEST_LOG) {
        fs::rename(home.log(), home.log().with_extension("log.old"))?;
    }
    let no_follow = rustix::fs::OFlags::NOFOLLOW.bits() as i32;
    File::options().read(true).append(true).create(true).mode(0o600).custom_flags(no_follow).open(home.log())
}

fn spawn(home: &Home, program: &Path, log: &File) -> io::Result<Child> {
    let mut command = Command::new(program);
    if home.state == home.config {
        command.env("SECONDKEY_HOME", &home.state);
    }
    // A host waits until its hook's pipes close, so the daemon must hold none of them.
    command.args(["daemon", "--detached"]).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log.try_clone()?).spawn()
}
