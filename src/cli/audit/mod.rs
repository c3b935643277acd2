//! The commands that work on the ledger.

mod export;
mod kept;
mod new_chain;
mod verify;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use jiff::Timestamp;

use crate::policy::parse_duration;
use crate::protocol::launch::connect_or_start;
use crate::protocol::operator::{GetCheckpoint, Prune};
use crate::protocol::{Client, Home};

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
  secondkey prune --idle 90d")]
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

fn operator() -> anyhow::Result<Client> {
    let home = Home::locate()?;
    Ok(connect_or_start(&home, &home.operator_socket(), &std::env::current_exe()?)?)
}

fn prune(options: PruneOptions, out: &mut impl Write) -> anyhow::Result<()> {
    let request = match (options.session, options.idle) {
        (Some(session), _) => Prune::Session(session),
        (None, Some(age)) => Prune::IdleSince(Timestamp::now().checked_sub(age)?),
        (None, None) => anyhow::bail!("name what to erase, with --session or --idle"),
    };
    let pruned = operator()?.request(&request)?;
    if options.json {
        return Ok(writeln!(out, "{}", serde_json::to_string(&pruned)?)?);
    }
    let (entries, sessions) = (count(pruned.entries as u64, "entry", "entries"), pruned.sessions as u64);
    Ok(writeln!(out, "Erased {entries} of {}.", count(sessions, "session", "sessions"))?)
}

fn count(number: u64, one: &str, many: &str) -> String {
    format!("{} {}", indicatif::HumanCount(number), if number == 1 { one } else { many })
}
