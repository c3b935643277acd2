//! What the catalogue keeps of one session.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::note::Change;
use super::page::count_of;
use crate::guard::Stamp;
use crate::guard::event::{Control, Entry, is_default};
use crate::policy::Verdict;
use crate::protocol::views::{Counts, SessionState, SessionSummary};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Tally {
    pub session: String,
    #[serde(skip_serializing_if = "is_default")]
    agent: Option<String>,
    pub last_active: Timestamp,
    pub last_entry: Entry,
    last_tool: Option<String>,
    rulings: Counts,
    /// Its escalations that need an answer.
    #[serde(skip_serializing_if = "is_default")]
    waiting: Vec<Entry>,
    #[serde(skip_serializing_if = "is_default")]
    state: SessionState,
    #[serde(skip_serializing_if = "is_default")]
    injected: bool,
    /// Its entries are those in this many full lists, stored apart, and then `recent`.
    pub lists: u64,
    pub recent: Vec<Entry>,
}

impl Tally {
    pub fn apply(&mut self, stamp: Stamp, change: &Change) {
        (self.last_entry, self.last_active) = (stamp.entry, stamp.time);
        self.recent.push(stamp.entry);
        match change {
            Change::Opened { agent } => self.agent.clone_from(agent),
            Change::Appended { injected } | Change::Observed { injected, .. } => self.injected |= injected,
            Change::Ruled { tool, findings } => {
                let verdict = findings.as_ref().map_or(Verdict::Allow, |findings| findings.verdict);
                *count_of(&mut self.rulings, verdict) += 1;
                self.last_tool = Some(tool.clone());
                self.waiting.extend((verdict == Verdict::Escalate).then_some(stamp.entry));
            }
            Change::Answered { .. } | Change::Closed { .. } => {
                self.waiting.retain(|waiting| change.decisions().all(|settled| settled != *waiting));
            }
            Change::Controlled(Control::Pause) => self.state = SessionState::Paused,
            Change::Controlled(Control::Stop) => self.state = SessionState::Stopped,
            Change::Controlled(Control::Resume) => self.state = SessionState::Running,
            Change::Controlled(Control::Clear) => self.injected = false,
            Change::Controlled(Control::Revoke(_)) => {}
        }
    }

    pub fn into_summary(self) -> SessionSummary {
        let Self { session, agent, last_active, last_tool, rulings, waiting, state, injected, .. } = self;
        SessionSummary { session, agent, last_active, last_tool, rulings, waiting: waiting.len(), state, injected }
    }
}
