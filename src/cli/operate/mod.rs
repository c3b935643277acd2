//! All that the console can do, as commands.

mod case;
mod lists;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use jiff::Timestamp;
use serde::Serialize;

use crate::policy::parse_duration;
use crate::protocol::arguments::read_arguments;
use crate::protocol::operator::*;
use crate::protocol::{Client, Control, DecisionId, Home, Verdict};

const PAGE: usize = 500;
const HISTORY_ON_SCREEN: usize = 40;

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
        #[arg(long, value_name = "WHEN", value_parser = parse_time, default_value = "7d")]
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

#[derive(clap::Subcommand)]
pub enum SessionAction {
    /// Show its conversation, what it has read, and its grants
    Show { session: String },
    /// Its side effects escalate
    Pause { session: String },
    /// Its side effects are denied
    Stop { session: String },
    /// End a pause or a stop
    Resume { session: String },
    /// Clear the marks of what it has read
    Clear { session: String },
    /// End the grant that was given on a decision
    Revoke { session: String, decision: DecisionId },
}

#[derive(clap::Args)]
pub struct History {
    #[arg(long)]
    session: Option<String>,
    #[arg(long)]
    tool: Option<String>,
    /// allow, escalate or deny
    #[arg(long, value_parser = parse_verdict)]
    verdict: Option<Verdict>,
    /// A check or rule that found something
    #[arg(long)]
    check: Option<String>,
    /// Who answered
    #[arg(long)]
    operator: Option<String>,
    /// A date, a time, or an age such as 7d
    #[arg(long, value_name = "WHEN", value_parser = parse_time)]
    since: Option<Timestamp>,
    #[arg(long, value_name = "WHEN", value_parser = parse_time)]
    until: Option<Timestamp>,
    /// Text in the session, tool, arguments or reasons
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// How many to list [default: 40 on a terminal, else all]
    #[arg(long)]
    limit: Option<usize>,
    #[command(flatten)]
    line: Line,
}

fn parse_verdict(text: &str) -> Result<Verdict, serde_json::Error> {
    serde_json::from_value(text.into())
}

fn parse_time(text: &str) -> Result<Timestamp, &'static str> {
    let ago = || Timestamp::now().checked_sub(parse_duration(text).ok()?).ok();
    let local = || jiff::tz::TimeZone::system().to_timestamp(text.parse().ok()?).ok();
    text.parse().ok().or_else(local).or_else(ago).ok_or("give a date such as 2027-01-31, a time, or an age such as 7d")
}

impl Line {
    fn connect(&self) -> anyhow::Result<Client> {
        let own = || Home::locate().map(|home| home.operator_socket());
        Ok(Client::connect(self.socket.clone().map_or_else(own, Ok)?)?)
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
                let stats = line.connect()?.request(&GetStats { since, periods: 28 })?;
                line.print(&[&stats], || lists::stats(&stats))
            }
            Self::Sessions { action: None, line } => {
                let sessions = line.connect()?.request(&GetSessions { limit: usize::MAX })?;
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
    let mut client = line.connect()?;
    let case = client.request(&GetCase { decision })?;
    line.print(&[&case], || case::describe(&case))?;
    if replay {
        let replayed = client.request(&Replay { decision })?;
        line.print(&[&replayed], || format!("\nReplayed: {}.\n", replayed.now))?;
        let why = if replayed.other_engine { "; another version of the engine made it" } else { "" };
        replayed
            .same
            .then_some(())
            .with_context(|| format!("the ruling on {decision} does not replay the same{why}"))?;
    }
    Ok(())
}

impl History {
    fn run(self) -> anyhow::Result<()> {
        let Self { session, tool, verdict, check, operator, since, until, search, limit, line } = self;
        let filter = Filter { session, tool, verdict, check, operator, since, until, text: search };
        let on_screen = !line.json && io::IsTerminal::is_terminal(&io::stdout());
        let wanted = limit.unwrap_or(if on_screen { HISTORY_ON_SCREEN } else { usize::MAX });
        let (mut client, mut request, mut listed) = (line.connect()?, GetHistory { filter, before: None, limit: 0 }, 0);
        while listed < wanted {
            request.limit = PAGE.min(wanted - listed);
            let page = client.request(&request)?;
            line.print(&page.rows, || lists::history(&page.rows))?;
            listed += page.rows.len();
            request.before = page.next;
            if page.next.is_none() {
                break;
            }
        }
        match (listed, request.before) {
            _ if line.json => {}
            (0, _) => eprintln!("No decision matches."),
            (_, Some(_)) if limit.is_none() => eprintln!("There may be more; raise --limit to see them."),
            _ => {}
        }
        Ok(())
    }
}

impl SessionAction {
    fn run(self, line: &Line) -> anyhow::Result<()> {
        let mut client = line.connect()?;
        let (session, control, done) = match self {
            Self::Pause { session } => (session, Control::Pause, "Paused"),
            Self::Stop { session } => (session, Control::Stop, "Stopped"),
            Self::Resume { session } => (session, Control::Resume, "Resumed"),
            Self::Clear { session } => (session, Control::Clear, "Cleared"),
            Self::Revoke { session, decision } => (session, Control::Revoke(decision), "Revoked"),
            Self::Show { session } => {
                let mut request = GetSession { session, before: None, limit: PAGE };
                let mut detail = client.request(&request)?;
                let (mut earlier, mut first) = (Vec::new(), detail.blocks.first().map(|quote| quote.block));
                while first > Some(0) {
                    request.before = first;
                    let page = client.request(&request)?.blocks;
                    first = page.first().map(|quote| quote.block);
                    earlier.push(page);
                }
                detail.blocks.splice(0..0, earlier.into_iter().rev().flatten());
                return line.print(&[&detail], || case::session(&detail));
            }
        };
        let receipt = client.request(&ControlSession { session, control })?;
        line.print(&[receipt], || format!("{done}; recorded as entry {}.\n", receipt.entry))
    }
}
