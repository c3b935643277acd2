//! `history`.

use std::io::{self, IsTerminal};

use jiff::Timestamp;

use super::{Common, PAGE, lists, when};
use crate::protocol::Verdict;
use crate::protocol::operator::{Filter, GetHistory};

const HISTORY_ON_SCREEN: usize = 40;

#[derive(clap::Args)]
pub struct History {
    /// Only this session's
    #[arg(long)]
    session: Option<String>,
    /// Only this tool's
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
    #[arg(long, value_name = "WHEN", value_parser = when::since)]
    since: Option<Timestamp>,
    /// The same; a date includes that day
    #[arg(long, value_name = "WHEN", value_parser = when::until)]
    until: Option<Timestamp>,
    /// Text in the session, tool, arguments or reasons
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// How many to list [default: 40 on a terminal, else all]
    #[arg(long)]
    limit: Option<usize>,
    #[command(flatten)]
    common: Common,
}

fn parse_verdict(text: &str) -> Result<Verdict, &'static str> {
    serde_json::from_value(text.into()).map_err(|_| "give allow, escalate or deny")
}

impl History {
    pub fn run(self) -> anyhow::Result<()> {
        let Self { session, tool, verdict, check, operator, since, until, search, limit, common } = self;
        when::check_order(since, until)?;
        let filter = Filter { session, tool, verdict, check, operator, since, until, text: search };
        let on_screen = !common.json && io::stdout().is_terminal();
        let wanted = limit.unwrap_or(if on_screen { HISTORY_ON_SCREEN } else { usize::MAX });
        let (mut client, mut request, mut listed) =
            (common.connect_or_start()?, GetHistory { filter, before: None, limit: 0 }, 0);
        while listed < wanted {
            request.limit = PAGE.min(wanted - listed);
            let page = client.request(&request)?;
            common.print(&page.rows, || lists::history(&page.rows))?;
            listed += page.rows.len();
            request.before = page.next;
            if page.next.is_none() {
                break;
            }
        }
        match (listed, request.before) {
            _ if common.json => {}
            (0, _) => eprintln!("No decision matches."),
            (_, Some(_)) if limit.is_none() => eprintln!("There may be more; raise --limit to see them."),
            _ => {}
        }
        Ok(())
    }
}
