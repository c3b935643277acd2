//! One session's state: a fold over its events.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;
use serde_json::Value;

use super::event::{Answered, Audience, Closed, Control, Entry, Observed, Resolution, Ruled, Setting, Taken};
use super::grant::Grant;
use super::intake::{Shown, TextNotes};
use super::protection::Taint;
use super::{CallRecord, DecisionId, Escalation, Event, Outcome, Proposal, Stamp, digest};
use crate::conversation::{Author, BlockId, Call, Conversation};
use crate::policy::Verdict;

const LOOK_BACK: usize = 4096;

/// An operator's hold on a session's side effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    Paused { since: Entry },
    Stopped,
}

#[derive(Debug, Default)]
pub struct Session {
    pub id: String,
    pub setting: Setting,
    pub conversation: Conversation,
    pub taint: Taint,
    pub hold: Option<Hold>,
    pub grants: Vec<Grant>,
    pub bookmark: Value,
    /// Whether its system messages are not all one text. Among many users, one may then be about a single user.
    pub prompts_differ: bool,
    calls: BTreeMap<DecisionId, CallRecord>,
    by_block: HashMap<BlockId, DecisionId>,
    by_retry_key: HashMap<String, Vec<DecisionId>>,
    ran_by_tool: HashMap<String, Vec<DecisionId>>,
    claims: HashMap<String, Vec<DecisionId>>,
    unsettled: BTreeSet<DecisionId>,
}

impl Session {
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    pub fn call(&self, decision: DecisionId) -> Option<&CallRecord> {
        self.calls.get(&decision)
    }

    pub fn call_at(&self, block: BlockId) -> Option<&CallRecord> {
        self.call(*self.by_block.get(&block)?)
    }

    /// The calls of `tool` that were released or seen to run, and that the backend did not refuse; newest first.
    pub fn ran(&self, tool: &str) -> impl Iterator<Item = &CallRecord> {
        let released = self.records(self.ran_by_tool.get(tool));
        released.rev().filter(|record| record.outcome != Some(Outcome::Refused))
    }

    /// The tools of which some call has run, in no fixed order.
    pub fn tools_run(&self) -> impl Iterator<Item = &str> {
        self.ran_by_tool.keys().map(String::as_str)
    }

    /// Escalations that have not ended, oldest first.
    pub fn unsettled(&self) -> impl ExactSizeIterator<Item = &CallRecord> {
        self.unsettled.iter().map(|decision| &self.calls[decision])
    }

    /// The newest call that holds a claim.
    pub fn holder(&self, key: &str) -> Option<&CallRecord> {
        self.records(self.claims.get(key)).next_back()
    }

    pub fn has_succeeded(&self, tool: &str) -> bool {
        self.setting.audience != Audience::Shared && !self.conversation.results_of(tool).is_empty()
    }

    /// Earlier proposals of this call under this retry key, oldest first.
    pub fn tries(&self, proposal: &Proposal) -> impl DoubleEndedIterator<Item = &CallRecord> + Clone {
        self.records(self.retry_key(proposal).and_then(|key| self.by_retry_key.get(&key)))
    }

    /// The proposal that a result reported without a decision belongs to.
    pub fn proposal_of(&self, call: &Call) -> Option<&CallRecord> {
        // Models reuse ids, so equal arguments count for more than being the nearest.
        let rank = |record: &CallRecord| {
            let (differs, is_observed) = (record.proposal.call.arguments != call.arguments, record.outcome.is_some());
            let fits = match call.id {
                Some(_) => record.proposal.call.id == call.id && !(differs && is_observed),
                None => !differs && !is_observed,
            };
            fits.then_some((differs, is_observed, !record.was_released()))
        };
        let mut best: Option<(_, &CallRecord)> = None;
        for (rank, record) in self.recent(&call.name).filter_map(|record| Some((rank(record)?, record))) {
            best = best.filter(|(better, _)| *better <= rank).or(Some((rank, record)));
            if rank == (false, false, false) {
                break;
            }
        }
        best.map(|(_, record)| record)
    }

    /// The proposals of one tool among the newest few thousand, newest first.
    pub fn recent(&self, tool: &str) -> impl Iterator<Item = &CallRecord> {
        self.calls.values().rev().take(LOOK_BACK).filter(move |record| record.proposal.call.name == tool)
    }

    /// The call, with each argument spelled as it was before the session knew of a secret in it.
    pub fn as_first_spelled<'a>(&self, proposal: &'a Proposal) -> Cow<'a, Call> {
        let mut call = Cow::Borrowed(&proposal.call);
        for (name, earlier) in &proposal.once_unmasked {
            if let Some(value) = self.call(*earlier).and_then(|record| record.proposal.call.arguments.get(name)) {
                call.to_mut().arguments.insert(name.clone(), value.clone());
            }
        }
        call
    }

    /// The client's key, bound to the call: models reuse their ids, and clients make keys of them.
    fn retry_key(&self, proposal: &Proposal) -> Option<String> {
        let key = proposal.key.as_ref()?;
        let mut parts = serde_json::json!([key, proposal.call.name, self.as_first_spelled(proposal).arguments]);
        parts.sort_all_objects();
        Some(digest([parts.to_string()]))
    }

    fn records<'a>(
        &'a self,
        decisions: Option<&'a Vec<DecisionId>>,
    ) -> impl DoubleEndedIterator<Item = &'a CallRecord> + Clone + use<'a> {
        decisions.into_iter().flatten().filter_map(|decision| self.calls.get(decision))
    }

    /// Takes an event's effects as recorded. It never decides, so no later policy or engine can undo one.
    pub fn apply(&mut self, stamp: Stamp, event: Event) {
        match event {
            Event::Open(opened) => self.setting = opened.setting,
            Event::Append(appended) => {
                appended.blocks.into_iter().for_each(|taken| self.append(taken));
                if let Some(bookmark) = appended.bookmark {
                    self.bookmark = bookmark;
                }
            }
            Event::Ruling(ruled) => self.rule(stamp, *ruled),
            Event::Answer(answered) => self.answer(stamp, answered.into()),
            Event::Close(closed) => self.close(stamp, *closed),
            Event::Observe(observed) => self.observe(stamp, observed),
            Event::Control(controlled) => self.control(stamp, controlled.control),
            Event::Policy(_) | Event::InForce(_) | Event::Tools(_) | Event::Forget(_) => {}
        }
    }

    fn append(&mut self, Taken { block, notes }: Taken) {
        let id = self.conversation.push(block);
        if let [first, .., last] = *self.conversation.blocks_by(Author::System) {
            self.prompts_differ |= last == id && self.conversation.text(first) != self.conversation.text(last);
        }
        self.note_read(id, &notes, Shown::Pass);
    }

    fn note_read(&mut self, block: BlockId, notes: &TextNotes, shown: Shown) {
        self.taint.note_block(&self.setting, &self.conversation, block, notes, shown);
        if !self.grants.is_empty() && self.taint.last_injection() == Some(block) {
            self.grants.clear();
        }
    }

    fn rule(&mut self, stamp: Stamp, Ruled { proposal, judgement, deadline, token, .. }: Ruled) {
        let (decision, ruling) = (DecisionId(stamp.entry), judgement.ruling);
        let proposed_at = self.conversation.end();
        let block = self.conversation.push_proposed(&proposal.call);
        self.by_block.insert(block, decision);
        self.taint.note_call(&proposal.notes);
        if let Some(key) = self.retry_key(&proposal) {
            self.by_retry_key.entry(key).or_default().push(decision);
        }
        let escalation = deadline.map(|deadline| Box::new(Escalation::new(&proposal, &ruling, deadline, token)));
        if escalation.is_some() {
            self.unsettled.insert(decision);
        }
        let allowed = ruling.verdict == Verdict::Allow;
        self.conversation.set_stopped(block, !allowed);
        let (time, claims, ran_at, outcome, result) = (stamp.time, ruling.claims.clone(), None, None, None);
        let record = CallRecord {
            decision,
            time,
            proposal,
            ruling,
            claims,
            block,
            proposed_at,
            escalation,
            ran_at,
            outcome,
            result,
        };
        self.calls.insert(decision, record);
        if allowed {
            self.release(decision, time);
        }
    }

    /// Counts a call as having run, and gives it its claims.
    fn release(&mut self, decision: DecisionId, time: Timestamp) {
        let Some(record) = self.calls.get_mut(&decision).filter(|record| record.ran_at.is_none()) else { return };
        record.ran_at = Some(time);
        self.conversation.set_stopped(record.block, false);
        self.ran_by_tool.entry(record.proposal.call.name.clone()).or_default().push(decision);
        for claim in &record.claims {
            self.claims.entry(claim.key.clone()).or_default().push(decision);
        }
    }

    fn answer(&mut self, stamp: Stamp, answered: Arc<Answered>) {
        if let (Some(until), Some(record)) = (answered.grant_until, self.calls.get(&answered.decision)) {
            self.grants.retain(|grant| grant.until > stamp.time);
            self.grants.push(Grant::new(record, answered.by.clone(), stamp.time, until));
        }
        for &decision in [answered.decision].iter().chain(&answered.also) {
            let Some(record) = self.calls.get_mut(&decision) else { continue };
            let Some(escalation) = &mut record.escalation else { continue };
            escalation.answer = Some((stamp.entry, answered.clone()));
            if let Some((edited, judgement)) = &answered.edit {
                self.taint.note_call(&edited.notes);
                let call = Call { id: record.proposal.call.id.clone(), ..edited.call.clone() };
                let edited = Proposal { call, ..edited.clone() };
                escalation.unedited = Some(std::mem::replace(&mut record.proposal, edited));
                record.rule_again(judgement.ruling.clone());
            }
            if !answered.approved {
                self.settle(decision, Resolution::Denied, None);
            }
        }
    }

    fn close(&mut self, stamp: Stamp, closed: Closed) {
        self.settle(closed.decision, closed.resolution, closed.because);
        closed.spent.into_iter().for_each(|other| self.settle(other, Resolution::Spent, None));
        if let (Some(recheck), Some(record)) = (closed.recheck, self.calls.get_mut(&closed.decision)) {
            record.rule_again(recheck.ruling);
        }
        if let Some((_, tool, _)) = closed.pin {
            self.setting.changed_tools.retain(|changed| *changed != tool);
        }
        // The host's prompt may be answered at any moment, so a call handed over to it takes its claims now.
        if matches!(closed.resolution, Resolution::Approved | Resolution::HandedOver) {
            self.release(closed.decision, stamp.time);
        }
    }

    fn settle(&mut self, decision: DecisionId, resolution: Resolution, because: Option<String>) {
        self.unsettled.remove(&decision);
        if let Some(escalation) = self.calls.get_mut(&decision).and_then(|record| record.escalation.as_mut()) {
            escalation.resolution = Some(resolution);
            escalation.because = because;
        }
    }

    fn observe(&mut self, stamp: Stamp, Observed { decision, outcome, result, notes, shown, .. }: Observed) {
        self.release(decision, stamp.time);
        let Some(record) = self.calls.get_mut(&decision) else { return };
        let block = self.conversation.push_observed(record.block, result, outcome != Outcome::Ok);
        record.outcome = Some(outcome);
        record.result = Some((block, notes.clone(), shown));
        if outcome == Outcome::Refused {
            for claim in &record.claims {
                self.claims.entry(claim.key.clone()).or_default().retain(|holder| *holder != decision);
            }
        }
        self.note_read(block, &notes, shown);
    }

    fn control(&mut self, stamp: Stamp, control: Control) {
        match control {
            Control::Pause => self.hold = Some(Hold::Paused { since: stamp.entry }),
            Control::Stop => self.hold = Some(Hold::Stopped),
            Control::Resume => self.hold = None,
            Control::Clear => self.taint.clear(),
            Control::Revoke(decision) => self.grants.retain(|grant| grant.decision != decision),
        }
    }
}
