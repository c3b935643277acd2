//! Turns requests into events. The daemon and `dry-run` both go through here, so their rulings are equal.

use std::ops::Range;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::checks::retry;
use super::event::{Appended, Audience, Entry, Judgement, Observed, Ruled, Taken};
use super::intake::{Intake, OnInjection, Severity, Shown, TextNotes};
use super::learning::Lesson;
use super::shared::SharedView;
use super::tools::Tool;
use super::{CallRecord, DecisionId, ENGINE, Inputs, Outcome, Proposal, Session, decide};
use crate::conversation::{Block, BlockId, Call, Form};
use crate::policy::{Policy, Verdict};

/// The calls and results that may have stood among a proposal's messages.
const RESENT_SLACK: u32 = 16;

/// The policy that rules on a session, with the ledger entry of its text.
#[derive(Clone, Debug)]
pub struct InForce {
    pub name: Arc<str>,
    pub entry: Entry,
    pub policy: Arc<Policy>,
}

/// The event for those of `blocks` that are new; its list may be empty.
pub fn appended(intake: &Intake, session: &Session, mut blocks: Vec<Block>, form: Form) -> Appended {
    // One customer's words must never serve another.
    let kept = |block: &Block| session.setting.audience != Audience::Shared || !matches!(block, Block::User(_));
    blocks.retain(kept);
    for block in &mut blocks {
        match block {
            Block::Call(call) => mask_names(intake, call),
            Block::Result { id, tool, .. } => {
                id.iter_mut().chain(tool).for_each(|it| *it = intake.mask(std::mem::take(it)))
            }
            Block::Untrusted { source, .. } => *source = intake.mask(std::mem::take(source)),
            Block::User(_) | Block::Assistant(_) | Block::System(_) => {}
        }
    }
    let blocks = intake.blocks(session, blocks, form);
    Appended { session: session.id.clone(), blocks, bookmark: None }
}

/// A call and its facts after intake.
pub fn proposal(intake: &Intake, session: &Session, call: Call, facts: Map<String, Value>) -> Proposal {
    let unmasked = (!session.taint.secrets().is_empty()).then(|| call.arguments.clone());
    let (mut call, notes) = intake.call(session, call);
    mask_names(intake, &mut call);
    let masked = unmasked.into_iter().flatten().filter(|(name, value)| call.arguments.get(name) != Some(value));
    let held_by = |(name, value): (String, Value)| {
        let mut earlier = session.recent(&call.name);
        let holder = earlier.find(|record| record.proposal.call.arguments.get(&name) == Some(&value))?;
        Some((name, holder.decision))
    };
    let once_unmasked = masked.filter_map(held_by).collect();
    Proposal { call, facts: intake.facts(session, facts), notes, once_unmasked, ..Proposal::default() }
}

fn mask_names(intake: &Intake, call: &mut Call) {
    [&mut call.name].into_iter().chain(&mut call.id).for_each(|name| *name = intake.mask(std::mem::take(name)));
}

/// The earlier decision that a retried proposal gets again, if it needs no ruling of its own.
pub fn same_decision<'a>(session: &'a Session, proposal: &Proposal) -> Option<&'a CallRecord> {
    let mut tries = session.tries(proposal);
    let latest = tries.clone().next_back()?;
    let unchanged = match tries.rfind(|record| record.has_side_effect() && record.ran_at.is_some()) {
        None => true,
        Some(ran) if ran.outcome.is_some() => retry::spent_on(&latest.ruling).is_some(),
        Some(ran) => ran.decision != latest.decision,
    };
    unchanged.then_some(latest)
}

/// A retry brings its messages again, and a yes entered twice could release two calls.
pub fn drop_resent(session: &Session, proposal: &Proposal, appended: &mut Appended) {
    let Some(first) = session.tries(proposal).next() else { return };
    let conversation = &session.conversation;
    let is_speech = |block: &&Block| matches!(block, Block::User(_) | Block::Assistant(_));
    let recorded = |ids: Range<BlockId>| ids.filter_map(|id| conversation.get(id));
    let since = first.proposed_at.saturating_sub(appended.blocks.len() as u32 + RESENT_SLACK);

    // People repeat themselves, so speech is resent only if it retraces what led up to the first try.
    let said: Vec<_> = recorded(since..conversation.end()).filter(is_speech).collect();
    let before_try = recorded(since..first.proposed_at).filter(is_speech).count();
    let retraced = |start: usize| {
        let given = appended.blocks.iter().map(|taken| &taken.block).filter(is_speech);
        let length = given.zip(&said[start..]).take_while(|(given, said)| given == *said).count();
        (start + length >= before_try).then_some(length)
    };
    let resent = (0..=before_try).find_map(retraced).unwrap_or(0);

    let mut spoken = 0;
    appended.blocks.retain(|Taken { block, .. }| {
        spoken += usize::from(is_speech(&block));
        if is_speech(&block) { spoken > resent } else { recorded(since..conversation.end()).all(|old| old != block) }
    });
}

/// What a proposal is judged against, besides its session.
pub struct Bench<'a> {
    pub in_force: &'a InForce,
    pub declared: Option<&'a Tool>,
    pub shared: SharedView,
    pub now: Timestamp,
}

impl Bench<'_> {
    /// `waiting` is set when that waiting call is ruled on again.
    pub fn judge(self, session: &Session, proposal: &Proposal, waiting: Option<DecisionId>) -> Judgement {
        let Self { in_force, declared, shared, now } = self;
        let ruling =
            decide(Inputs { policy: &in_force.policy, session, proposal, declared, shared: &shared, now, waiting });
        Judgement { at: now, engine: ENGINE, policy: in_force.entry, shared, ruling }
    }

    pub fn rule(self, session: &Session, proposal: Proposal) -> Ruled {
        let deadline = self.now.checked_add(self.in_force.policy.escalation.timeout).unwrap_or(Timestamp::MAX);
        let judgement = self.judge(session, &proposal, None);
        let deadline = (judgement.ruling.verdict == Verdict::Escalate).then_some(deadline);
        Ruled { session: session.id.clone(), proposal, judgement, deadline, token: None, processes: Vec::new() }
    }
}

/// What a client reports of a call that ran.
pub struct Report {
    pub outcome: Outcome,
    pub result: String,
    pub on_injection: OnInjection,
    pub withhold_at: Severity,
}

/// The event for a result, and the text that the model gets in its place, if any.
pub fn observed(
    intake: &Intake,
    in_force: &InForce,
    session: &Session,
    record: &CallRecord,
    Report { outcome, result, on_injection, withhold_at }: Report,
) -> (Observed, Option<String>) {
    let proposal = &record.proposal;
    let taken = intake.result(session, &proposal.call, result, on_injection, withhold_at);
    let learn = &in_force.policy.tool(&proposal.call.name).learn;
    let lesson = Lesson::from_call(&in_force.name, learn, proposal, outcome, &taken.stored);
    let bare = unrecorded(session, record, outcome);
    (Observed { result: taken.stored, notes: taken.notes, shown: taken.shown, lesson, ..bare }, taken.text)
}

/// The event for a result that could not be recorded. It counts as an injection.
pub fn unrecorded(session: &Session, record: &CallRecord, outcome: Outcome) -> Observed {
    Observed {
        session: session.id.clone(),
        decision: record.decision,
        outcome,
        result: String::new(),
        notes: TextNotes::unrecorded(),
        shown: Shown::Withhold,
        against_ruling: !record.was_released(),
        shared_claims: record.claims.iter().filter(|claim| claim.shared_for.is_some()).cloned().collect(),
        lesson: None,
    }
}
