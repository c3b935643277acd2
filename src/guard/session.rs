//! One session's state: a fold over its events.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::event::Setting;
use super::protection::Taint;
use super::{DecisionId, Outcome, Proposal, Ruling};
use crate::conversation::{BlockId, Conversation};

/// A proposed call and what has become of it.
#[derive(Debug)]
pub struct CallRecord {
    pub decision: DecisionId,
    /// As edited, once an operator has edited it.
    pub proposal: Proposal,
    pub ruling: Ruling,
    /// Blocks from this one on came after the proposal.
    pub proposed_at: BlockId,
    /// When it was released, or seen to have run.
    pub ran_at: Option<Timestamp>,
    pub outcome: Option<Outcome>,
}

#[derive(Debug, Default)]
pub struct Session {
    pub id: String,
    pub setting: Setting,
    pub conversation: Conversation,
    pub taint: Taint,
    calls: BTreeMap<DecisionId, CallRecord>,
}

impl Session {
    pub fn call(&self, decision: DecisionId) -> Option<&CallRecord> {
        self.calls.get(&decision)
    }

    /// The calls of `tool` that were released or seen to run, and that the backend did not refuse; newest first.
    pub fn ran(&self, tool: &str) -> impl Iterator<Item = &CallRecord> {
        self.calls.values().rev().filter(move |record| record.proposal.call.name == tool)
    }
}
