//! The commands that work on the ledger.

mod export;
mod kept;
mod new_chain;
mod verify;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use jiff::Timestamp;

use super::service::operator;
use super::{counted, when};
use crate::policy::parse_duration;
use crate::protocol::Home;
use crate::protocol::operator::{GetCheckpoint, Prune};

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
    #[command(after_help = "Calls in an erased session are denied from then on.

Examples:
  secondkey prune --session support-4711
  secondkey prune --idle 90d --yes")]
    Prune(PruneOptions),
    /// Write the ledger's events as JSON Lines or CSV
    #[command(after_help = export::EXAMPLES)]
    Export(export::Options),
    /// Set a damaged ledger aside, and start a chain that points to its break
    #[command(after_help = new_chain::EXAMPLES)]
    NewChain(new_chain::Options),
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub struct PruneOptions {
    /// This session
    #[arg(long, group = "which", value_name = "ID")]
    session: Option<String>,
    /// Every session with no event for this long, such as 90d or 12h
    #[arg(long, group = "which", value_name = "AGE", value_parser = parse_duration)]
    idle: Option<Duration>,
    /// With --idle: do not ask first
    #[arg(long)]
    yes: bool,
    /// Print the counts as JSON
    #[arg(long)]
    json: bool,
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let out = &mut std::io::stdout().lock();
        match self {
            Self::Verify(options) => return verify::run(options, out),
            Self::Checkpoint => writeln!(out, "{}", operator()?.request(&GetCheckpoint {})?)?,
            Self::Prune(options) => prune(options, out)?,
            Self::Export(options) => export::run(options, out)?,
            Self::NewChain(options) => new_chain::run(options, out)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn prune(options: PruneOptions, out: &mut impl Write) -> anyhow::Result<()> {
    let request = match (options.session, options.idle) {
        (Some(session), _) => Prune::Session(session),
        (None, Some(age)) => Prune::IdleSince(Timestamp::now().checked_sub(age)?),
        (None, None) => anyhow::bail!("name what to erase, with --session or --idle"),
    };
    if let (Prune::IdleSince(cut_off), false) = (&request, options.yes) {
        confirm(*cut_off)?;
    }
    let pruned = operator()?.request(&request)?;
    if options.json {
        return Ok(writeln!(out, "{}", serde_json::to_string(&pruned)?)?);
    }
    let (entries, sessions) = (counted(pruned.entries as u64, "entry"), pruned.sessions as u64);
    Ok(writeln!(out, "Erased {entries} of {}.", counted(sessions, "session"))?)
}

/// The folder given, or this user's. People also give the folder above a ledger, which must not look like a break.
pub(super) fn ledger_folder(given: Option<PathBuf>) -> anyhow::Result<PathBuf> {
    let folder = given.map_or_else(|| Home::locate().map(|home| home.ledger()), Ok)?;
    anyhow::ensure!(folder.is_dir(), "there is no ledger folder at {}", folder.display());
    Ok(Some(folder.join("ledger")).filter(|inner| inner.is_dir()).unwrap_or(folder))
}

/// `6m` is six minutes, and an erasure cannot be undone, so a person is shown what an age means first.
fn confirm(cut_off: Timestamp) -> anyhow::Result<()> {
    let question = format!("erase, for good, every session with no event since {}", when::show(cut_off));
    anyhow::ensure!(std::io::stdin().is_terminal(), "this would {question}; add --yes to do that");
    eprint!("Really {question}? [y/N] ");
    let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
    anyhow::ensure!(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()), "nothing was erased");
    Ok(())
}
