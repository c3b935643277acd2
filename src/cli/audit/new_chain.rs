//! `new-chain`.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use anyhow::{Context, bail};
use jiff::Timestamp;

use super::{counted, kept};
use crate::daemon::store::{Carried, start_new_chain};
use crate::protocol::Home;
use crate::text::escape;

pub const EXAMPLES: &str =
    "The old files are kept, unchanged, in a subfolder. Nobody knows what a lost entry said, so \
every session of the old chain is closed: its calls are denied. Restoring a verified copy loses less.

Examples:
  secondkey stop; secondkey new-chain
  secondkey new-chain --checkpoint checkpoints.jsonl";

#[derive(clap::Args)]
pub struct Options {
    /// Checkpoints that were kept elsewhere, for a break that only they expose
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
}

pub fn run(options: Options, out: &mut impl Write) -> anyhow::Result<()> {
    let home = Home::locate()?;
    anyhow::ensure!(home.ledger().is_dir(), "there is no ledger folder at {}", home.ledger().display());
    let kept = kept::read(options.checkpoint.as_deref(), None)?;
    let _lock = lock(&home)?;
    let Some(chain) = start_new_chain(&home, &kept, Timestamp::now())? else {
        bail!("the chain is whole, so nothing was changed");
    };
    match &chain.broken {
        Some(found) => writeln!(out, "The old chain is broken: {found}.")?,
        None => writeln!(out, "The old chain is whole, but its key is lost.")?,
    }
    writeln!(out, "A new chain starts at entry {}.", chain.first)?;
    writeln!(out, "  old files  {} (`prune` does not reach them)", chain.old_files.display())?;
    writeln!(out, "  closed     {}", counted(chain.closed_sessions as u64, "session"))?;
    for Carried { named, lost } in &chain.policies {
        let source = match (&named.path, lost) {
            (None, _) => "the built-in protection alone".into(),
            (Some(path), false) => path.clone(),
            (Some(path), true) => format!("LOST, so its calls are denied until the daemon reads {path}"),
        };
        writeln!(out, "  policy     {}", escape(&format!("{}: {source}", named.name)))?;
    }
    Ok(())
}

fn lock(home: &Home) -> anyhow::Result<File> {
    let path = home.lock();
    let cannot = || format!("cannot lock {}", path.display());
    let file = File::options().create(true).append(true).mode(0o600).open(&path).with_context(cannot)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => bail!("a daemon is writing this ledger; stop it first with `secondkey stop`"),
        Err(TryLockError::Error(cause)) => Err(cause).with_context(cannot),
    }
}
