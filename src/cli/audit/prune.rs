//! `prune`.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use jiff::Timestamp;

use crate::cli::service::operator;
use crate::cli::{counted, when};
use crate::policy::parse_duration;
use crate::protocol::operator::Prune;

pub const EXAMPLES: &str = "Calls in an erased session are denied from then on.

Examples:
  secondkey prune --session support-4711
  secondkey prune --idle 90d --yes";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub struct Options {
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

pub fn run(options: Options, out: &mut impl Write) -> anyhow::Result<()> {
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
    Ok(writeln!(out, "Erased {} of {}.", counted(pruned.entries, "entry"), counted(pruned.sessions, "session"))?)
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
