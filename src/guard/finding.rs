use serde::{Deserialize, Serialize};

use super::DecisionId;
use crate::conversation::Place;
use crate::policy::Verdict;
use crate::text::Span;

/// One reason to stop a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The name of a built-in check or of a policy's rule.
    pub check: String,
    pub verdict: Verdict,
    /// One sentence. The model reads it too, so it never repeats a tool's text or a value taken from one.
    pub message: String,
    /// For the model: what would make the call acceptable.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Evidence>,
    /// What a grant for this finding would cover, as a phrase. Without one, a grant needs equal arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    /// Recorded, but without effect on the answer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shadow: bool,
}

/// Something for an operator to look at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// An argument, or a stretch of its string value.
    Argument { path: String, span: Option<Span> },
    /// A stretch of the conversation, with a few words on what it shows.
    Quote { place: Place, label: String },
    /// An earlier call.
    Decision(DecisionId),
}

impl Finding {
    pub fn new(check: &str, verdict: Verdict, message: impl Into<String>) -> Self {
        let (check, message) = (check.to_owned(), message.into());
        Self { check, verdict, message, remedy: None, evidence: Vec::new(), scope: None, shadow: false }
    }

    pub fn deny(check: &str, message: impl Into<String>) -> Self {
        Self::new(check, Verdict::Deny, message)
    }

    pub fn escalate(check: &str, message: impl Into<String>) -> Self {
        Self::new(check, Verdict::Escalate, message)
    }

    /// Whether both say the same thing, wherever their evidence lies.
    pub fn repeats(&self, other: &Self) -> bool {
        self.check == other.check && self.message == other.message
    }

    /// The earlier calls that it points to.
    pub fn earlier_calls(&self) -> impl Iterator<Item = DecisionId> {
        self.evidence.iter().filter_map(|evidence| match evidence {
            Evidence::Decision(decision) => Some(*decision),
            Evidence::Argument { .. } | Evidence::Quote { .. } => None,
        })
    }

    pub fn remedy(mut self, remedy: impl Into<String>) -> Self {
        self.remedy = Some(remedy.into());
        self
    }

    pub fn scope(mut self, scope: impl Into<String>) -> Self {
        self.scope = Some(scope.into());
        self
    }

    pub fn argument(mut self, path: impl Into<String>, span: Option<Span>) -> Self {
        self.evidence.push(Evidence::Argument { path: path.into(), span });
        self
    }

    pub fn quote(mut self, place: Place, label: impl Into<String>) -> Self {
        self.evidence.push(Evidence::Quote { place, label: label.into() });
        self
    }

    pub fn decision(mut self, decision: DecisionId) -> Self {
        self.evidence.push(Evidence::Decision(decision));
        self
    }
}
