//! All that the console can do, as commands.

mod case;
mod history;
mod lists;
mod sessions;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use jiff::Timestamp;
use serde::Serialize;

use self::history::History;
use self::sessions::SessionAction;
use super::{service, when};
use crate::policy::parse_duration;
use crate::protocol::arguments::read_arguments;
use crate::protocol::operator::*;
use crate::protocol::{Client, DecisionId, Home};

const PAGE: usize = 500;

/// Which daemon to ask, and how to print its answer.
#[derive(clap::Args)]
pub struct Line {
    /// Print one JSON object a line
    #[arg(long, global = true)]
    json: bool,
    /// An operator socket other than this machine's, such as one forwarded over SSH
    #[arg(long, global = true, value_name = "PATH")]
    socket: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the calls that wait for an operator
    Pending(Line),
    /// Show a decision: the call, why it was stopped, and where each value came from
    #[command(after_help = "Example:\n  secondkey show d-41")]
    Show {
        /// Its id, such as d-41
        decision: DecisionId,
        /// Also rule on it again from the ledger, and say whether the ruling is the same
        #[arg(long)]
        replay: bool,
        #[command(flatten)]
        line: Line,
    },
    /// Approve a waiting call. Exits 0 only if this command settled it
    #[command(after_help = "Examples:\n  secondkey approve d-41\n  secondkey approve d-41 --grant 15m\n  \
                            secondkey approve d-41 --arguments '{\"amount\": 40}'")]
    Approve {
        /// Its id, such as d-41
        decision: DecisionId,
        /// Refuse unless the case still has this digest, as `show` printed it
        #[arg(long)]
        digest: Option<String>,
        /// Run it with these arguments instead. They are ruled on afresh
        #[arg(long, value_name = "JSON", conflicts_with = "grant")]
        arguments: Option<String>,
        /// Also allow, for this long, what `show` says that a grant would cover
        #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
        grant: Option<Duration>,
        #[command(flatten)]
        line: Line,
    },
    /// Deny a waiting call. Exits 0 only if this command settled it
    #[command(after_help = "Example:\n  secondkey deny d-41 --note 'Use the account on file.'")]
    Deny {
        /// Its id, such as d-41
        decision: DecisionId,
        /// Passed on to the model
        #[arg(long)]
        note: Option<String>,
        #[command(flatten)]
        line: Line,
    },
    /// List past decisions, newest first
    #[command(
        after_help = "Examples:\n  secondkey history --since 7d --verdict deny\n  secondkey history --search acme --json"
    )]
    History(History),
    /// Show which checks ask most, and how often they are approved
    Stats {
        /// A date, a time, or an age such as 7d
        #[arg(long, value_name = "WHEN", value_parser = when::since, default_value = "7d")]
        since: Timestamp,
        #[command(flatten)]
        line: Line,
    },
    /// List sessions, the most recently active first; or show, pause, stop or resume one
    #[command(after_help = "Examples:\n  secondkey sessions\n  secondkey sessions pause billing-7")]
    Sessions {
        #[command(subcommand)]
        action: Option<SessionAction>,
        #[command(flatten)]
        line: Line,
    },
    /// Show the daemon's state and counters. Exits 1 if none runs
    Status(Line),
}

impl Line {
    fn connect(&self) -> anyhow::Result<Client> {
        let own = || Home::locate().map(|home| home.operator_socket());
        Ok(Client::connect(self.socket.clone().map_or_else(own, Ok)?)?)
    }

    /// For a look at the past, which should not depend on whether a daemon happens to run.
    fn connect_or_start(&self) -> anyhow::Result<Client> {
        if self.socket.is_some() { self.connect() } else { service::operator() }
    }

    /// Prints each item as JSON, or all of them as `for_people` words it.
    fn print<T: Serialize>(&self, items: &[T], for_people: impl FnOnce() -> String) -> anyhow::Result<()> {
        let text = match self.json {
            true => {
                items.iter().map(|item| Ok(crate::text::escape::json_line(item)?)).collect::<anyhow::Result<_>>()?
            }
            false => for_people(),
        };
        Ok(io::stdout().write_all(text.as_bytes())?)
    }
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Pending(line) => {
                let rows = line.connect()?.request(&GetPending {})?;
                line.print(&rows, || lists::pending(&rows))
            }
            Self::Show { decision, replay, line } => show(decision, replay, &line),
            Self::Approve { decision, digest, arguments, grant, line } => {
                let arguments = arguments.map(|json| read_arguments(&json).map_err(anyhow::Error::msg)).transpose()?;
                let mut client = line.connect()?;
                let case = client.request(&GetCase { decision })?;
                let digest = digest.or(case.row.digest.clone()).unwrap_or_default();
                let grant_seconds = grant.map(|grant| grant.as_secs());
                let receipt = client.request(&Approve { decision, digest, arguments, grant_seconds })?;
                let granted = case.grant.filter(|_| grant.is_some()).map(|covers| format!("Granted: {covers}."));
                let said = [
                    Some(format!("Approved {decision}, {}; recorded as entry {}.", case.row.tool, receipt.entry)),
                    granted,
                ];
                line.print(&[receipt], || {
                    said.iter().flatten().map(|said| format!("{}\n", crate::text::escape(said))).collect()
                })
            }
            Self::Deny { decision, note, line } => {
                let receipt = line.connect()?.request(&Deny { decision, note })?;
                line.print(&[receipt], || format!("Denied {decision}; recorded as entry {}.\n", receipt.entry))
            }
            Self::History(history) => history.run(),
            Self::Stats { since, line } => {
                let stats = line.connect_or_start()?.request(&GetStats { since, periods: 28 })?;
                line.print(&[&stats], || lists::stats(&stats))
            }
            Self::Sessions { action: None, line } => {
                let sessions = line.connect_or_start()?.request(&GetSessions { limit: usize::MAX })?;
                line.print(&sessions, || lists::sessions(&sessions))
            }
            Self::Sessions { action: Some(action), line } => action.run(&line),
            Self::Status(line) => {
                let status = line.connect()?.request(&GetStatus {})?;
                line.print(&[&status], || lists::status(&status))
            }
        }
    }
}

fn show(decision: DecisionId, replay: bool, line: &Line) -> anyhow::Result<()> {
    let mut client = line.connect_or_start()?;
    let case = client.request(&GetCase { decision })?;
    line.print(&[&case], || case::describe(&case))?;
    if replay {
        let replayed = client.request(&Replay { decision })?;
        line.print(&[&replayed], || {
            format!(
                "\nReplayed: {}, {}.\n",
                replayed.now,
                if replayed.same { "as recorded" } else { "NOT as recorded" }
            )
        })?;
        let why = if replayed.other_engine { "; another version of the engine made it" } else { "" };
        replayed
            .same
            .then_some(())
            .with_context(|| format!("the ruling on {decision} does not replay the same{why}"))?;
    }
    Ok(())
}
