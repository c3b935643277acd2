//! A proposal, and the ruling on it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{DecisionId, Entry, is_default};
use crate::conversation::Call;
use crate::guard::Finding;
use crate::guard::intake::CallNotes;
use crate::guard::shared::SharedView;
use crate::policy::{Effect, Verdict};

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
    pub edited: BTreeSet<String>,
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
