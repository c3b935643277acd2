//! What `sessions` can do to one session.

use super::{Common, PAGE, case};
use crate::protocol::operator::{ControlSession, GetSession};
use crate::protocol::views::SessionDetail;
use crate::protocol::{Client, Control, DecisionId};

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
    Clear {
        session: String,
        /// Refuse unless its marks still have this digest, as `sessions show` printed it
        #[arg(long)]
        digest: Option<String>,
    },
    /// End the grant that was given on a decision
    Revoke { session: String, decision: DecisionId },
}

impl SessionAction {
    pub fn run(self, common: &Common) -> anyhow::Result<()> {
        let mut client = common.connect_or_start()?;
        let (session, control, done) = match self {
            Self::Pause { session } => (session, Control::Pause, "Paused"),
            Self::Stop { session } => (session, Control::Stop, "Stopped"),
            Self::Resume { session } => (session, Control::Resume, "Resumed"),
            Self::Clear { session, digest } => return clear(common, &mut client, session, digest),
            Self::Revoke { session, decision } => (session, Control::Revoke(decision), "Revoked"),
            Self::Show { session } => {
                let detail = whole_session(&mut client, session)?;
                return common.print(&[&detail], || case::session(&detail));
            }
        };
        let receipt = client.request(&ControlSession { session, control, digest: None })?;
        common.print(&[receipt], || format!("{done}; recorded as entry {}.\n", receipt.entry))
    }
}

/// Prints the marks that it cleared, and clears no others.
fn clear(common: &Common, client: &mut Client, session: String, digest: Option<String>) -> anyhow::Result<()> {
    let mut detail = client.request(&GetSession { session: session.clone(), before: None, limit: 0 })?;
    let digest = digest.or(detail.digest.take());
    let receipt = client.request(&ControlSession { session, control: Control::Clear, digest })?;
    common.print(&[receipt], || format!("{}Cleared; recorded as entry {}.\n", case::marks(&detail), receipt.entry))
}

/// The daemon gives a conversation in pages, from its end.
fn whole_session(client: &mut Client, session: String) -> anyhow::Result<SessionDetail> {
    let mut request = GetSession { session, before: None, limit: PAGE };
    let (mut page, mut later) = (client.request(&request)?, Vec::new());
    while let Some(first) = page.blocks.first().map(|quote| quote.block).filter(|first| *first > 0) {
        request.before = Some(first);
        later.push(std::mem::replace(&mut page, client.request(&request)?));
    }
    for SessionDetail { blocks, traces, .. } in later.into_iter().rev() {
        page.blocks.extend(blocks);
        page.traces.extend(traces);
    }
    Ok(page)
}
