//! What operators are shown. All text in here is outside text: escape it before printing.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    Actor, BlockId, Call, DecisionId, Effect, Entry, FileEdit, Finding, Mark, Outcome, Resolution, Trace, Verdict,
};

/// One decision, in brief.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub decision: DecisionId,
    pub session: String,
    pub tool: String,
    /// As first answered.
    pub verdict: Verdict,
    /// The verdict with nothing in shadow mode.
    pub would_be: Verdict,
    pub time: Timestamp,
    /// The arguments on one line, cut short with `…`.
    pub summary: String,
    /// The checks that found something, strictest first.
    pub checks: Vec<String>,
    /// The first finding's message.
    pub reason: Option<String>,
    pub deadline: Option<Timestamp>,
    /// Identical waiting calls that share this row, itself included; 0 outside the queue.
    pub waiters: usize,
    /// Changes whenever a waiting case does; fetch the case again then.
    pub digest: Option<String>,
    pub answer: Option<AnswerView>,
    /// An approval has none until the agent collects it.
    pub resolution: Option<Resolution>,
    pub outcome: Option<Outcome>,
    /// It ran although it had not been released.
    pub against_ruling: bool,
}

impl Row {
    /// Whether it needs an operator's answer.
    pub fn is_waiting(&self) -> bool {
        self.verdict == Verdict::Escalate && self.answer.is_none() && self.resolution.is_none()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnswerView {
    pub by: Actor,
    pub approved: bool,
    pub edited: bool,
    pub note: Option<String>,
    pub time: Timestamp,
    pub entry: Entry,
}

/// All that an operator needs to judge one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    #[serde(flatten)]
    pub row: Row,
    pub agent: Option<String>,
    pub cwd: Option<String>,
    pub policy: String,
    pub effect: Effect,
    /// Whole, as proposed, with secrets masked.
    pub call: Call,
    /// The arguments as an operator changed them.
    pub edited: Option<Map<String, Value>>,
    pub facts: Map<String, Value>,
    /// Strictest first.
    pub findings: Vec<Finding>,
    /// One for each of `call.leaves()`, in that order.
    pub traces: Vec<Trace>,
    /// Excerpts that cover every place in `findings` and `traces`, and the blocks in `asked` and `said_since`.
    pub quotes: Vec<Quote>,
    /// The user's first message and the last few before the call.
    pub asked: Vec<BlockId>,
    /// What the user has said while the call waited.
    pub said_since: Vec<BlockId>,
    /// The calls that findings point to.
    pub earlier: Vec<EarlierCall>,
    pub file_edits: Vec<FileEdit>,
    pub editable: bool,
    /// What a grant would allow, as a sentence; `None` if none can be given.
    pub grant: Option<String>,
    /// Why it ended as it did, where the resolution alone does not say.
    pub because: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    User,
    Assistant,
    System,
    Untrusted,
    Call,
    Result,
}

/// A block of the conversation, or part of a long one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    pub block: BlockId,
    pub speaker: Speaker,
    /// The tool of a call or result, or where untrusted text came from.
    pub source: Option<String>,
    /// For a call, its arguments as JSON.
    pub text: String,
    /// Where `text` starts in the block. Spans count from the block's start.
    pub offset: usize,
    /// Of the whole block.
    pub length: usize,
    /// For a call that was ruled on.
    pub ruled: Option<(DecisionId, Verdict)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EarlierCall {
    pub row: Row,
    pub call: Call,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub allow: u64,
    pub escalate: u64,
    pub deny: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionState {
    #[default]
    Running,
    Paused,
    Stopped,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionSummary {
    pub session: String,
    pub agent: Option<String>,
    pub last_active: Timestamp,
    pub last_tool: Option<String>,
    pub rulings: Counts,
    pub waiting: usize,
    pub state: SessionState,
    /// It has read an injection that no operator has cleared.
    pub injected: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionDetail {
    #[serde(flatten)]
    pub summary: SessionSummary,
    pub cwd: Option<String>,
    pub policy: String,
    pub grants: Vec<GrantView>,
    /// What it has read.
    pub marks: Vec<Mark>,
    /// Names exactly these marks, for clearing them.
    #[serde(default)]
    pub digest: Option<String>,
    /// Oldest first. A very long block is cut; `Quote::length` tells.
    pub blocks: Vec<Quote>,
    /// The origins of the arguments of the calls among `blocks` that were stopped.
    pub traces: Vec<Trace>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GrantView {
    /// The decision that it was given on.
    pub decision: DecisionId,
    pub covers: String,
    pub by: Actor,
    pub until: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    /// Oldest first.
    pub periods: Vec<Period>,
    /// Those that ask most come first.
    pub checks: Vec<CheckStats>,
}

/// The rulings from `since` up to `until`, which is where the next period starts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    pub since: Timestamp,
    pub until: Timestamp,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckStats {
    pub check: String,
    /// Escalations in which it found something.
    pub asked: u64,
    pub approved: u64,
    /// By a person.
    pub refused: u64,
    /// Outright.
    pub denied: u64,
    pub shadowed: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replayed {
    pub decision: DecisionId,
    pub recorded: Verdict,
    pub now: Verdict,
    /// Whether the verdict, every finding and every effect are equal.
    pub same: bool,
    /// The ruling was made by another version of the engine.
    pub other_engine: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PolicyStatus {
    pub name: String,
    pub path: Option<String>,
    pub shadow: bool,
    /// Why the file as it now stands is not in force.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub version: String,
    pub pid: u32,
    pub started: Timestamp,
    /// The ledger's folder, on the daemon's machine.
    pub ledger: String,
    /// The newest entry and its hash.
    pub head: Entry,
    pub head_hash: String,
    /// Why nothing can be recorded, and so nothing is allowed.
    pub storage_problem: Option<String>,
    pub policies: Vec<PolicyStatus>,
    pub waiting: usize,
    /// Since the daemon started.
    pub rulings: Counts,
    /// Since then too.
    pub last_ruling: Option<Timestamp>,
    pub sessions_in_memory: usize,
    pub agents_connected: usize,
    pub consoles: usize,
    /// Requests answered with an error.
    pub errors: u64,
    /// Whether desktop notifications reach a desktop. Without one, the console rings the bell.
    pub desktop: bool,
}
