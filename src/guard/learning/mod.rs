//! Refusals learned from the backend.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Context, DecisionId, Finding, Outcome, Proposal};
use crate::policy::Selection;

/// What one observed call teaches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {}

impl Lesson {
    /// `None` if there is nothing to learn from this call.
    pub fn from_call(
        _policy_name: &str,
        _learn: &Selection,
        _proposal: &Proposal,
        _outcome: Outcome,
        _result: &str,
    ) -> Option<Self> {
        None // TODO
    }
}

/// A learned rule, as operators see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LearnedRule {
    pub id: String,
    pub tool: String,
    /// `order_status = delivered`
    pub condition: String,
    /// What the backend said.
    pub error: String,
    pub refusals: u64,
    /// Some of the decisions that taught it.
    pub taught_by: Vec<DecisionId>,
    pub learned_at: Timestamp,
}

/// What the learner expects of a call. A ruling records it, so that it replays without the learner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Learner {}

impl Learner {
    pub fn learn(&mut self, _decision: DecisionId, _at: Timestamp, _lesson: &Lesson) {}

    pub fn predict(
        &self,
        _policy_name: &str,
        _learn: &Selection,
        _proposal: &Proposal,
        _now: Timestamp,
    ) -> Option<Prediction> {
        None // TODO
    }

    /// A call was let through to retest `rule`.
    pub fn note_retest(&mut self, _rule: &str, _at: Timestamp) {}

    pub fn forget(&mut self, _rule: &str) {}

    pub fn rules(&self) -> Vec<LearnedRule> {
        Vec::new() // TODO
    }
}

pub fn check(_cx: &Context) -> Vec<Finding> {
    Vec::new() // TODO
}

/// The rule that this call would retest, if nothing else stops it.
pub fn retest(_cx: &Context) -> Option<String> {
    None // TODO
}
