//! The methods of `operator.sock`.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::rpc::{Done, methods};
use super::views::{Case, Replayed, Row, SessionDetail, SessionSummary, Stats, Status};
use super::{BlockId, Control, DecisionId, Entry, LearnedRule, Verdict};

methods! {
    "status": GetStatus => Status,
    "pending": GetPending => Vec<Row>,
    "watch": Watch => Snapshot,
    "case": GetCase => Case,
    "approve": Approve => Receipt,
    "deny": Deny => Receipt,
    "sessions": GetSessions => Vec<SessionSummary>,
    "session": GetSession => SessionDetail,
    "control": ControlSession => Receipt,
    "history": GetHistory => HistoryPage,
    "stats": GetStats => Stats,
    "replay": Replay => Replayed,
    "learned": GetLearned => Vec<LearnedRule>,
    "forget": Forget => Receipt,
    "checkpoint": GetCheckpoint => Value,
    "prune": Prune => Pruned,
    "stop": Stop => Done,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetStatus {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetPending {}

/// Attaches a console. After the reply, the connection also carries `news` notifications, each a [`News`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watch {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The user that the daemon takes this connection for.
    pub operator: String,
    pub status: Status,
    /// Oldest first.
    pub pending: Vec<Row>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum News {
    /// A row entered the queue, changed, or left it (then it is no longer `Row::is_waiting`).
    Queue(Box<Row>),
    /// Sent after any new entry, a few times a second at most, and never while nothing happens.
    Status(Box<Status>),
    /// This connection fell behind and missed news; start again from here.
    Snapshot(Box<Snapshot>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GetCase {
    pub decision: DecisionId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approve {
    pub decision: DecisionId,
    /// Of the case that was shown.
    pub digest: String,
    /// Edited arguments. They are ruled on afresh, and a deny or a new finding refuses the edit.
    #[serde(default)]
    pub arguments: Option<Map<String, Value>>,
    /// Also allow what `Case::grant` spells out, for this long.
    #[serde(default)]
    pub grant_seconds: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Deny {
    pub decision: DecisionId,
    /// Reaches the model.
    #[serde(default)]
    pub note: Option<String>,
}

/// The ledger entry, already synced, that records what an operator did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    pub entry: Entry,
}

/// The most recently active first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GetSessions {
    pub limit: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GetSession {
    pub session: String,
    /// Give the last `limit` blocks before this one, or before the end.
    #[serde(default)]
    pub before: Option<BlockId>,
    pub limit: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ControlSession {
    pub session: String,
    pub control: Control,
    /// Of the marks that were shown. With it, the request is refused if they have changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

/// Every condition that is set must hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    pub session: Option<String>,
    pub tool: Option<String>,
    pub verdict: Option<Verdict>,
    pub check: Option<String>,
    pub operator: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// Looked for, in any case, in the session, tool, arguments and reasons.
    pub text: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GetHistory {
    pub filter: Filter,
    pub before: Option<DecisionId>,
    pub limit: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HistoryPage {
    /// Newest first. A long search may return few or none, and go on from `next`.
    pub rows: Vec<Row>,
    /// Pass as `before` for the next page; `None` at the end.
    pub next: Option<DecisionId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GetStats {
    pub since: Timestamp,
    /// Included. Without it, the present.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
    /// How many equal periods to cut that time into.
    pub periods: usize,
}

/// Rules on a past call again, from the ledger alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Replay {
    pub decision: DecisionId,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetLearned {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Forget {
    pub rule: String,
}

/// Signs the head of the chain now.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GetCheckpoint {}

/// Erases the bodies of some sessions' entries.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prune {
    Session(String),
    IdleSince(Timestamp),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pruned {
    pub sessions: usize,
    pub entries: usize,
}

/// Stops the daemon cleanly.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stop {}
