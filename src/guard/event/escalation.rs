//! The answer to an escalation, and its end.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{DecisionId, Judgement, Proposal, is_default};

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
