//! What the ledger records. All state is a fold over these events.

mod escalation;
mod ids;
mod ruling;
mod setting;

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::escalation::{Actor, Answered, Closed, Resolution};
pub use self::ids::{DecisionId, Entry, Stamp};
pub use self::ruling::{Claim, Judgement, Proposal, Ruled, Ruling};
pub use self::setting::{Audience, Opened, Setting};
use super::intake::{Shown, TextNotes};
use super::learning::Lesson;
use super::tools::Definition;
use crate::conversation::Block;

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
