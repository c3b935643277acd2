//! The commands that work on the ledger.

mod export;
mod kept;
mod new_chain;
mod prune;
mod verify;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use super::counted;
use super::service::operator;
use crate::ledger::holds_chain;
use crate::protocol::Home;
use crate::protocol::operator::GetCheckpoint;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check the ledger's hashes, links and signatures, and name the first break
    #[command(after_help = verify::EXAMPLES)]
    Verify(verify::Options),
    /// Sign the head of the ledger, and print the checkpoint to keep elsewhere
    #[command(after_help = "Examples:
  secondkey checkpoint >> /mnt/backup/checkpoints.jsonl
  secondkey verify --checkpoint /mnt/backup/checkpoints.jsonl")]
    Checkpoint,
    /// Erase the text of sessions for good; the chain still verifies
    #[command(after_help = prune::EXAMPLES)]
    Prune(prune::Options),
    /// Write the ledger's events as JSON Lines or CSV
    #[command(after_help = export::EXAMPLES)]
    Export(export::Options),
    /// Set a damaged ledger aside, and start a chain that points to its break
    #[command(after_help = new_chain::EXAMPLES)]
    NewChain(new_chain::Options),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let out = &mut std::io::stdout().lock();
        match self {
            Self::Verify(options) => return verify::run(options, out),
            Self::Checkpoint => writeln!(out, "{}", operator()?.request(&GetCheckpoint {})?)?,
            Self::Prune(options) => prune::run(options, out)?,
            Self::Export(options) => export::run(options, out)?,
            Self::NewChain(options) => new_chain::run(options, out)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The folder given, or this user's. People also give the folder above a ledger, which must not look like a break.
pub(super) fn ledger_folder(given: Option<PathBuf>) -> anyhow::Result<PathBuf> {
    let folder = given.map_or_else(|| Home::locate().map(|home| home.ledger()), Ok)?;
    anyhow::ensure!(folder.is_dir(), "there is no ledger folder at {}", folder.display());
    // A sound copy in a subfolder must not be checked in place of the files that were named.
    let inner = folder.join("ledger");
    Ok(if inner.is_dir() && !holds_chain(&folder)? { inner } else { folder })
}
