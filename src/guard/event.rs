//! What the ledger records. All state is a fold over these events.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Finding;
use super::intake::{CallNotes, Shown, TextNotes};
use super::learning::Lesson;
use super::shared::SharedView;
use super::tools::Definition;
use crate::conversation::{Block, Call};
use crate::policy::{Effect, Verdict};

/// The sequence number of a ledger entry.
pub type Entry = u64;

/// Where and when an event was recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub entry: Entry,
    pub time: Timestamp,
}

/// Names a ruling by its ledger entry: `d-41`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct DecisionId(pub Entry);

impl fmt::Display for DecisionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("d-{}", self.0))
    }
}

impl FromStr for DecisionId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.strip_prefix("d-").unwrap_or(text);
        number.parse().map(Self).map_err(|_| format!("{text:?} is not a decision id; one looks like d-41"))
    }
}

impl TryFrom<String> for DecisionId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<DecisionId> for String {
    fn from(id: DecisionId) -> Self {
        id.to_string()
    }
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares the events together with the `kind` under which the ledger stores each body.
macro_rules! events {
    ($($kind:literal => $variant:ident($body:ty),)*) => {
        #[derive(Clone, Debug, Serialize)]
        #[serde(untagged)]
        pub enum Event { $($variant($body),)* }

        impl Event {
            pub fn kind(&self) -> &'static str {
                match self { $(Self::$variant(_) => $kind,)* }
            }

            /// `None` for the kinds that the ledger writes for itself.
            pub fn read(kind: &str, body: &str) -> serde_json::Result<Option<Self>> {
                Ok(match kind {
                    $($kind => Some(Self::$variant(serde_json::from_str(body)?)),)*
                    _ => None,
                })
            }
        }
    };
}

events! {
    "policy" => Policy(PolicyStored),
    "in_force" => InForce(PolicyInForce),
    "tools" => Tools(ToolsStored),
    "open" => Open(Opened),
    "append" => Append(Appended),
    "ruling" => Ruling(Box<Ruled>),
    "answer" => Answer(Box<Answered>),
    "close" => Close(Box<Closed>),
    "observe" => Observe(Observed),
    "control" => Control(Controlled),
    "forget" => Forget(Forgotten),
}

impl Event {
    /// The session that this event belongs to, and is erased with.
    pub fn session(&self) -> Option<&str> {
        match self {
            Self::Policy(_) | Self::InForce(_) | Self::Tools(_) | Self::Forget(_) => None,
            Self::Open(event) => Some(&event.session),
            Self::Append(event) => Some(&event.session),
            Self::Ruling(event) => Some(&event.session),
            Self::Answer(event) => Some(&event.session),
            Self::Close(event) => Some(&event.session),
            Self::Observe(event) => Some(&event.session),
            Self::Control(event) => Some(&event.session),
        }
    }
}

impl Closed {
    pub fn new(session: &str, decision: DecisionId, resolution: Resolution) -> Self {
        Self {
            session: session.into(),
            decision,
            resolution,
            spent: Vec::new(),
            recheck: None,
            because: None,
            pin: None,
        }
    }
}

/// A policy's text, stored once. Empty for the built-in protection alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PolicyStored {
    pub digest: String,
    pub source: String,
}

/// From here on, `name` means this policy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PolicyInForce {
    pub name: String,
    /// `None` if the policy was removed.
    pub policy: Option<Entry>,
    pub path: Option<String>,
}

/// A list of tool definitions, stored once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolsStored {
    pub digest: String,
    pub definitions: Vec<Definition>,
}

/// What is known of a session apart from its conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setting {
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub policy: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub cwd: Option<String>,
    /// Where it started, once `cwd` has changed. This chooses the policy, so that a `cd` cannot.
    #[serde(skip_serializing_if = "is_default")]
    pub first_cwd: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub home: Option<String>,
    /// The session's whole set of tools; a call to any other is denied.
    #[serde(skip_serializing_if = "is_default")]
    pub tools: Option<Entry>,
    /// Definitions that leave the set open, oldest first.
    #[serde(skip_serializing_if = "is_default")]
    pub more_tools: Vec<Entry>,
    /// The MCP server whose tools these are; their definitions are pinned under this name.
    #[serde(skip_serializing_if = "is_default")]
    pub server: Option<String>,
    /// Tools whose definition is not the pinned one.
    #[serde(skip_serializing_if = "is_default")]
    pub changed_tools: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub audience: Audience,
    /// The daemon's own folders, sockets and policy files, which no call may reach.
    #[serde(skip_serializing_if = "is_default")]
    pub own_paths: Vec<String>,
}

/// Whose words a session can hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    /// One user, whose messages the client passes on.
    #[default]
    User,
    /// One user, whose messages the client never sees: an MCP proxy.
    Unheard,
    /// Many users at once. It tracks what was read, and holds no user words, gates or grants.
    Shared,
}

/// The session's whole setting from here on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opened {
    pub session: String,
    pub setting: Setting,
    /// Tools seen for the first time on `setting.server`, with the digests of their definitions.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pins: Vec<(String, String)>,
}

/// A block after intake: secrets replaced, and what the scan found noted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Taken {
    pub block: Block,
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: TextNotes,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Appended {
    pub session: String,
    pub blocks: Vec<Taken>,
    /// How far an adapter has read its host's transcript.
    #[serde(default, skip_serializing_if = "is_default")]
    pub bookmark: Option<Value>,
}

/// A call after intake, with all that the client said about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Proposal {
    pub call: Call,
    #[serde(skip_serializing_if = "is_default")]
    pub facts: Map<String, Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub notes: CallNotes,
    /// The client's retry key.
    #[serde(skip_serializing_if = "is_default")]
    pub key: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub editable: bool,
    /// Paths of the values that an operator typed.
    #[serde(skip_serializing_if = "is_default")]
    pub edited: Vec<String>,
    /// Arguments that an earlier call held too, before they were known to be secret. Masked, a repeat would look new.
    #[serde(skip_serializing_if = "is_default")]
    pub once_unmasked: Vec<(String, DecisionId)>,
}

/// Something that only one call may do: a once-key, or the use of a yes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub key: String,
    /// Set if the claim also holds in other sessions, for this many seconds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shared_for: Option<u64>,
}

/// What the guard makes of a proposal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Ruling {
    pub verdict: Verdict,
    pub effect: Effect,
    #[serde(default, skip_serializing_if = "is_default")]
    pub findings: Vec<Finding>,
    /// Taken when the call is released or seen to have run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub claims: Vec<Claim>,
    /// The grant that allowed it, named by the decision that it was given on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub grant: Option<DecisionId>,
    /// The learned rule that this call was let through to retest.
    #[serde(default, skip_serializing_if = "is_default")]
    pub retest: Option<String>,
}

impl Ruling {
    /// The findings that are not in shadow mode.
    pub fn enforced(&self) -> impl Iterator<Item = &Finding> + Clone {
        self.findings.iter().filter(|finding| !finding.shadow)
    }

    /// The verdict with nothing in shadow mode.
    pub fn would_be(&self) -> Verdict {
        let shadowed = self.findings.iter().filter(|finding| finding.shadow);
        shadowed.map(|finding| finding.verdict).fold(self.verdict, Verdict::max)
    }
}

/// A ruling, with all that it rested on besides the session's own events.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub at: Timestamp,
    pub engine: u32,
    pub policy: Entry,
    #[serde(default, skip_serializing_if = "is_default")]
    pub shared: SharedView,
    pub ruling: Ruling,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ruled {
    pub session: String,
    pub proposal: Proposal,
    pub judgement: Judgement,
    /// When an escalation expires.
    #[serde(default, skip_serializing_if = "is_default")]
    pub deadline: Option<Timestamp>,
    /// The digest of the token with which the application may answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub token: Option<String>,
    /// The agent's processes (pid and start time), so that a restart does not let their children approve this call.
    #[serde(default, skip_serializing_if = "is_default")]
    pub processes: Vec<(u32, u64)>,
}

/// Who answered or acted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Actor {
    Operator {
        user: String,
        uid: u32,
    },
    /// The application's own approver.
    Application,
    /// The Deny button of a desktop notification.
    Notification,
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Operator { user, .. } => user,
            Self::Application => "application",
            Self::Notification => "notification",
        })
    }
}

/// A person's answer to an escalation. An approval releases nothing until the agent collects it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answered {
    pub session: String,
    pub decision: DecisionId,
    /// Identical calls that shared its row. The answer is theirs too, and the first to collect it is released.
    #[serde(default, skip_serializing_if = "is_default")]
    pub also: Vec<DecisionId>,
    pub by: Actor,
    pub approved: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<String>,
    /// The call as the operator changed it, and the fresh ruling on it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub edit: Option<(Proposal, Judgement)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub grant_until: Option<Timestamp>,
}

/// How an escalation ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    Approved,
    Denied,
    Expired,
    Withdrawn,
    /// Already released, to another collector.
    Spent,
    /// Left to the host's own prompt.
    HandedOver,
}

impl fmt::Display for Resolution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Approved => "approved",
            Self::Denied => "denied",
            Self::Expired => "expired",
            Self::Withdrawn => "withdrawn",
            Self::Spent => "spent",
            Self::HandedOver => "handed over",
        })
    }
}

/// An escalation ended other than by a person's denial.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Closed {
    pub session: String,
    pub decision: DecisionId,
    pub resolution: Resolution,
    /// Identical calls that shared the approval which this one has used up.
    #[serde(default, skip_serializing_if = "is_default")]
    pub spent: Vec<DecisionId>,
    /// The checks as run again when the agent collected its approval.
    #[serde(default, skip_serializing_if = "is_default")]
    pub recheck: Option<Judgement>,
    /// Why, where the resolution alone does not say.
    #[serde(default, skip_serializing_if = "is_default")]
    pub because: Option<String>,
    /// A server, a tool and the digest of the definition that this release accepts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pin: Option<(String, String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ok,
    /// The backend said no and nothing changed.
    Refused,
    /// Unknown.
    Failed,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Ok => "ok",
            Self::Refused => "refused",
            Self::Failed => "failed",
        })
    }
}

/// A call ran.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observed {
    pub session: String,
    pub decision: DecisionId,
    pub outcome: Outcome,
    /// Whole, before any stripping.
    pub result: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: TextNotes,
    /// What the model was given.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shown: Shown,
    /// It ran although it had not been released.
    #[serde(default, skip_serializing_if = "is_default")]
    pub against_ruling: bool,
    /// The call's claims that hold across sessions.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shared_claims: Vec<Claim>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lesson: Option<Lesson>,
}

/// What an operator can do to a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    /// Its side effects escalate.
    Pause,
    /// Its side effects are denied.
    Stop,
    Resume,
    /// Forget that it has read an injection or sensitive data.
    Clear,
    Revoke(DecisionId),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Controlled {
    pub session: String,
    pub by: Actor,
    pub control: Control,
}

/// An operator dropped a learned refusal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Forgotten {
    pub by: Actor,
    pub rule: String,
}
