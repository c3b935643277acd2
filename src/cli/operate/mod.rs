//! All that the console can do, as commands.

mod approve;
mod case;
mod history;
mod lists;
mod sessions;

use std::io::{self, Write};
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use self::history::History;
use self::sessions::SessionAction;
use super::{service, when};
use crate::protocol::operator::{Deny, GetCase, GetPending, GetSessions, GetStats, Replay};
use crate::protocol::{Client, DecisionId, Home};
use crate::text::escape::json_line;

const PAGE: usize = 500;
const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);
const STATS_PERIODS: usize = 28;

/// Which daemon to ask, and how to print its answer.
#[derive(clap::Args)]
pub struct Common {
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
    Pending(Common),
    /// Show a decision: the call, why it was stopped, and where each value came from
    #[command(after_help = "Example:\n  secondkey show d-41")]
    Show {
        /// Its id, such as d-41
        decision: DecisionId,
        /// Also rule on it again from the ledger, and say whether the ruling is the same
        #[arg(long)]
        replay: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Approve a waiting call. Exits 0 only if this command settled it
    #[command(after_help = "Examples:\n  secondkey approve d-41\n  secondkey approve d-41 --grant 15m\n  \
                            secondkey approve d-41 --arguments '{\"amount\": 40}'")]
    Approve(approve::Options),
    /// Deny a waiting call. Exits 0 only if this command settled it
    #[command(after_help = "Example:\n  secondkey deny d-41 --note 'Use the account on file.'")]
    Deny {
        /// Its id, such as d-41
        decision: DecisionId,
        /// Passed on to the model
        #[arg(long)]
        note: Option<String>,
        #[command(flatten)]
        common: Common,
    },
    /// List past decisions, newest first
    #[command(
        after_help = "Examples:\n  secondkey history --since 7d --verdict deny\n  secondkey history --search acme --json"
    )]
    History(History),
    /// Show which checks ask most, and how often they are approved
    #[command(
        after_help = "Examples:\n  secondkey stats\n  secondkey stats --since 2027-01-01 --until 2027-01-31 --json"
    )]
    Stats {
        /// A date, a time, or an age such as 7d [default: a week before the end]
        #[arg(long, value_name = "WHEN", value_parser = when::since)]
        since: Option<Timestamp>,
        /// The same; a date includes that day [default: now]
        #[arg(long, value_name = "WHEN", value_parser = when::until)]
        until: Option<Timestamp>,
        #[command(flatten)]
        common: Common,
    },
    /// List sessions, the most recently active first; or show, pause, stop or resume one
    #[command(after_help = "Examples:\n  secondkey sessions\n  secondkey sessions pause billing-7")]
    Sessions {
        #[command(subcommand)]
        action: Option<SessionAction>,
        #[command(flatten)]
        common: Common,
    },
    /// Show the daemon's state and counters. Exits 1 if none runs
    Status(Common),
}

impl Common {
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
            true => items.iter().map(json_line).collect::<Result<_, _>>()?,
            false => for_people(),
        };
        Ok(io::stdout().write_all(text.as_bytes())?)
    }
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Pending(common) => {
                let rows = common.connect()?.request(&GetPending {})?;
                common.print(&rows, || lists::pending(&rows))
            }
            Self::Show { decision, replay, common } => show(decision, replay, &common),
            Self::Approve(options) => approve::run(options),
            Self::Deny { decision, note, common } => {
                let receipt = common.connect()?.request(&Deny { decision, note })?;
                common.print(&[receipt], || format!("Denied {decision}; recorded as entry {}.\n", receipt.entry))
            }
            Self::History(history) => history.run(),
            Self::Stats { since, until, common } => {
                let since = since.map_or_else(|| until.unwrap_or_else(Timestamp::now).checked_sub(WEEK), Ok)?;
                when::check_order(Some(since), until)?;
                let stats = common.connect_or_start()?.request(&GetStats { since, until, periods: STATS_PERIODS })?;
                common.print(&[&stats], || lists::stats(&stats))
            }
            Self::Sessions { action: None, common } => {
                let sessions = common.connect_or_start()?.request(&GetSessions { limit: usize::MAX })?;
                common.print(&sessions, || lists::sessions(&sessions))
            }
            Self::Sessions { action: Some(action), common } => action.run(&common),
            Self::Status(common) => {
                let status = service::status(&mut common.connect()?, service::PATIENCE)?;
                common.print(&[&status], || lists::status(&status))
            }
        }
    }
}

fn show(decision: DecisionId, replay: bool, common: &Common) -> anyhow::Result<()> {
    let mut client = common.connect_or_start()?;
    let case = client.request(&GetCase { decision })?;
    common.print(&[&case], || case::describe(&case))?;
    if !replay {
        return Ok(());
    }
    let replayed = client.request(&Replay { decision })?;
    let how = if replayed.same { "as recorded" } else { "NOT as recorded" };
    common.print(&[&replayed], || format!("\nReplayed: {}, {how}.\n", replayed.now))?;
    let why = if replayed.other_engine { "; another version of the engine made it" } else { "" };
    anyhow::ensure!(replayed.same, "the ruling on {decision} does not replay the same{why}");
    Ok(())
}
