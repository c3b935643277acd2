//! A proposed call and what has become of it.

use jiff::Timestamp;

use super::event::{Answered, Claim, Entry, Resolution};
use super::intake::{Shown, TextNotes};
use super::{DecisionId, Outcome, Proposal, Ruling, digest};
use crate::conversation::BlockId;
use crate::policy::{Effect, Verdict};

#[derive(Debug)]
pub struct CallRecord {
    pub decision: DecisionId,
    pub time: Timestamp,
    /// As edited, once an operator has edited it.
    pub proposal: Proposal,
    /// The ruling on `proposal`.
    pub ruling: Ruling,
    /// Those of every ruling on it: an edit uses up the yes that the call had before.
    pub claims: Vec<Claim>,
    /// The call's own block.
    pub block: BlockId,
    /// Blocks from this one on came after the proposal.
    pub proposed_at: BlockId,
    pub escalation: Option<Box<Escalation>>,
    /// When it was released, or seen to have run.
    pub ran_at: Option<Timestamp>,
    pub outcome: Option<Outcome>,
    pub result: Option<(BlockId, TextNotes, Shown)>,
}

#[derive(Debug)]
pub struct Escalation {
    pub deadline: Timestamp,
    /// The digest of the application's token.
    pub token: Option<String>,
    /// Equal for identical calls held for the same reasons, which share a row.
    pub likeness: String,
    pub answer: Option<(Entry, std::sync::Arc<Answered>)>,
    /// The proposal as it was before an operator's edit.
    pub unedited: Option<Proposal>,
    pub resolution: Option<Resolution>,
    pub because: Option<String>,
}

impl Escalation {
    pub(super) fn new(proposal: &Proposal, ruling: &Ruling, deadline: Timestamp, token: Option<String>) -> Self {
        let reasons: Vec<_> = ruling.enforced().map(|finding| (&finding.check, &finding.message)).collect();
        let Proposal { call, facts, editable, .. } = proposal;
        let mut parts = serde_json::json!([call.name, call.arguments, facts, editable, reasons]);
        parts.sort_all_objects();
        let likeness = digest([parts.to_string()]);
        Self { deadline, token, likeness, answer: None, unedited: None, resolution: None, because: None }
    }
}

impl CallRecord {
    pub(super) fn rule_again(&mut self, ruling: Ruling) {
        let new: Vec<_> = ruling.claims.iter().filter(|claim| !self.claims.contains(claim)).cloned().collect();
        self.claims.extend(new);
        self.ruling = ruling;
    }

    pub fn resolution(&self) -> Option<Resolution> {
        self.escalation.as_ref()?.resolution
    }

    pub fn answer(&self) -> Option<&Answered> {
        self.escalation.as_ref()?.answer.as_ref().map(|(_, answer)| &**answer)
    }

    /// Escalated, and not yet collected, denied, expired or withdrawn.
    pub fn is_unsettled(&self) -> bool {
        self.escalation.as_ref().is_some_and(|escalation| escalation.resolution.is_none())
    }

    /// Unsettled, and no person has answered.
    pub fn is_waiting(&self) -> bool {
        self.is_unsettled() && self.answer().is_none()
    }

    /// A time before the proposal means that the clock was set back, which must not extend the wait.
    pub fn is_overdue(&self, now: Timestamp) -> bool {
        self.is_unsettled() && self.escalation.as_ref().is_some_and(|held| now >= held.deadline || now < self.time)
    }

    /// Whether its agent was told that it may run, or was left to ask its own user.
    pub fn was_released(&self) -> bool {
        match &self.escalation {
            Some(escalation) => matches!(escalation.resolution, Some(Resolution::Approved | Resolution::HandedOver)),
            None => self.ruling.verdict == Verdict::Allow,
        }
    }

    pub fn has_side_effect(&self) -> bool {
        self.ruling.effect != Effect::Read
    }
}
