//! What `sessions` can do to one session.

use super::{Line, PAGE, case};
use crate::protocol::operator::{ControlSession, GetSession};
use crate::protocol::{Control, DecisionId};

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

impl SessionAction {
    pub fn run(self, line: &Line) -> anyhow::Result<()> {
        let mut client = line.connect_or_start()?;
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
