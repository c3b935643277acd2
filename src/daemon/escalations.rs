//! The life of an escalation: answered, collected, expired or withdrawn.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Map, Value};

use super::desk::Desk;
use super::limits;
use crate::conversation::{Author, BlockId, Call};
use crate::guard::event::{Actor, Answered, Closed, Resolution};
use crate::guard::intake::unknown_placeholders;
use crate::guard::shared::SharedView;
use crate::guard::{CallRecord, Context, DecisionId, Event, Finding, Inputs, Proposal, Session, Stamp};
use crate::guard::{consent, digest, grant};
use crate::protocol::Verdict;
use crate::protocol::operator::Approve;
use crate::protocol::rpc::RpcError;
use crate::text::arguments::arguments;

pub fn conflict(message: impl ToString) -> RpcError {
    RpcError::new(RpcError::CONFLICT, message)
}

/// Changes with anything that an operator's answer rests on.
pub fn case_digest(session: &Session, record: &CallRecord) -> Option<String> {
    let likeness = &record.escalation.as_ref()?.likeness;
    Some(digest([likeness, &format!("{} {:?}", record.decision, user_blocks(session, 0).last())]))
}

/// The messages of the user from `start` on.
pub fn user_blocks(session: &Session, start: BlockId) -> &[BlockId] {
    let all = session.conversation.blocks_by(Author::User);
    &all[all.partition_point(|block| *block < start)..]
}

/// The paths at which an edit has new values. Where a key with dots gives several values one path, all must be new.
fn typed_paths(proposed: &Call, edited: &Call) -> BTreeSet<String> {
    let before: foldhash::HashMap<_, _> =
        arguments(&proposed.arguments).into_iter().map(|it| (it.pointer, it.value)).collect();
    let leaves = arguments(&edited.arguments).into_iter().filter(|it| it.is_leaf());
    let (kept, typed): (Vec<_>, Vec<_>) = leaves.partition(|it| before.get(&it.pointer) == Some(&it.value));
    let kept: foldhash::HashSet<_> = kept.into_iter().map(|it| it.path).collect();
    typed.into_iter().map(|it| it.path).filter(|path| !kept.contains(path)).collect()
}

impl Desk<'_> {
    pub fn close(
        &mut self,
        decision: DecisionId,
        resolution: Resolution,
        because: Option<&str>,
    ) -> Result<Stamp, RpcError> {
        let closed =
            Closed { because: because.map(Into::into), ..Closed::new(&self.session().id, decision, resolution) };
        self.record(Event::Close(closed.into()))
    }

    pub fn expire_overdue(&mut self) -> Result<(), RpcError> {
        let overdue: Vec<_> =
            self.session().unsettled().filter(|it| it.is_overdue(self.now)).map(|it| it.decision).collect();
        overdue.into_iter().try_for_each(|decision| self.close(decision, Resolution::Expired, None).map(drop))
    }

    /// Withdraws each unsettled call that a message of the user, from `start` on, says no to.
    pub fn withdraw_what_the_user_declined(&mut self, start: BlockId) -> Result<(), RpcError> {
        let session = self.session();
        if session.unsettled().len() == 0 || user_blocks(session, start).is_empty() {
            return Ok(());
        }
        let (policy, shared, now) = (&*self.in_force()?.policy, &SharedView::default(), self.now);
        let is_declined = |record: &&CallRecord| {
            let (proposal, waiting) = (&record.proposal, Some(record.decision));
            let cx = Context::new(Inputs { policy, session, proposal, declared: None, shared, now, waiting });
            user_blocks(session, start.max(record.proposed_at)).iter().any(|block| consent::withdraws(&cx, *block))
        };
        let declined: Vec<_> = session.unsettled().filter(is_declined).map(|record| record.decision).collect();
        let because = Some("The user said no while it waited.");
        declined.into_iter().try_for_each(|decision| self.close(decision, Resolution::Withdrawn, because).map(drop))
    }

    /// A call that can be answered now, or why this one cannot.
    pub fn waiting(&self, decision: DecisionId) -> Result<&CallRecord, RpcError> {
        let record = self.call(decision)?;
        Err(conflict(match (record.answer(), record.resolution()) {
            _ if record.is_overdue(self.now) => format!("{decision} has expired"),
            _ if record.is_waiting() => return Ok(record),
            (Some(answer), _) if answer.approved => format!("{decision} was already approved by {}", answer.by),
            (Some(answer), _) => format!("{decision} was already denied by {}", answer.by),
            (None, Some(resolution)) => format!("{decision} is no longer waiting: {resolution}"),
            (None, None) if record.ruling.verdict == Verdict::Allow => {
                format!("{decision} was allowed, and needs no answer")
            }
            (None, None) => format!("{decision} was denied by the guard, and no operator can change that"),
        }))
    }

    /// An answer for a waiting call. A person's also covers the identical calls in its row.
    pub fn answer(
        &self,
        decision: DecisionId,
        by: Actor,
        approved: bool,
        note: Option<String>,
    ) -> Result<Answered, RpcError> {
        if note.as_ref().is_some_and(|note| note.len() > limits::NOTE_BYTES) {
            return Err(limits::exceeded(format!("the note is longer than {} bytes", limits::NOTE_BYTES)));
        }
        let likeness = |record: &CallRecord| record.escalation.as_ref().map(|escalation| escalation.likeness.clone());
        let row = likeness(self.waiting(decision)?).filter(|_| by != Actor::Application);
        let alike =
            self.session().unsettled().filter(|it| it.is_waiting() && it.decision != decision && likeness(it) == row);
        let also = alike.map(|record| record.decision).collect();
        let note = note
            .filter(|note| !note.trim().is_empty())
            .map(|note| self.daemon.books.intake.mask_in(self.session(), note));
        Ok(Answered {
            session: self.session().id.clone(),
            decision,
            also,
            by,
            approved,
            note,
            edit: None,
            grant_until: None,
        })
    }

    pub fn deny(&mut self, decision: DecisionId, by: Actor, note: Option<String>) -> Result<Stamp, RpcError> {
        let answered = self.answer(decision, by, false, note)?;
        self.record_synced(Event::Answer(answered.into()))
    }

    pub fn approve(&mut self, by: Actor, approve: Approve) -> Result<Stamp, RpcError> {
        let mut answered = self.answer(approve.decision, by, true, None)?;
        let record = self.call(approve.decision)?;
        if case_digest(self.session(), record) != Some(approve.digest) {
            return Err(conflict(format!("{} has changed since it was shown; look at it again", approve.decision)));
        }
        let edit = approve.arguments.filter(|edited| *edited != record.proposal.call.arguments);
        match (edit, approve.grant_seconds.map(Duration::from_secs)) {
            (Some(_), Some(_)) => return Err(conflict("an edited call cannot be granted; do one or the other")),
            (Some(arguments), None) => return self.approve_edit(answered, arguments),
            (None, Some(span)) if span.is_zero() || span > limits::LONGEST_GRANT => {
                return Err(limits::exceeded("a grant lasts from one second to 24 hours"));
            }
            (None, Some(_)) if grant::on_offer(&self.in_force()?.policy, self.session(), record).is_none() => {
                return Err(conflict(format!("{} can be approved only once, not granted", approve.decision)));
            }
            (None, span) => answered.grant_until = span.and_then(|span| self.now.checked_add(span).ok()),
        }
        self.record_synced(Event::Answer(answered.into()))
    }

    fn approve_edit(&mut self, answered: Answered, arguments: Map<String, Value>) -> Result<Stamp, RpcError> {
        let (decision, proposal) = (answered.decision, self.edited_proposal(answered.decision, arguments)?);
        let stamp = self.judge(&self.in_force()?, proposal, |session, bench, proposal| {
            let judgement = bench.judge(session, &proposal, Some(decision));
            // The operator has weighed the checks that held the call, and no others.
            let was_shown = |found: &Finding| {
                session.call(decision).is_some_and(|record| record.ruling.enforced().any(|it| it.check == found.check))
            };
            if let Some(stop) =
                judgement.ruling.enforced().find(|found| found.verdict == Verdict::Deny || !was_shown(found))
            {
                return Err(conflict(format!("the edited call is stopped by {}: {}", stop.check, stop.message)));
            }
            Ok(Event::Answer(Answered { edit: Some((proposal, judgement)), ..answered }.into()))
        })?;
        self.sync(stamp.entry);
        Ok(stamp)
    }

    fn edited_proposal(&self, decision: DecisionId, arguments: Map<String, Value>) -> Result<Proposal, RpcError> {
        let proposed = &self.call(decision)?.proposal;
        if !proposed.editable {
            return Err(conflict(format!("the agent behind {decision} cannot run edited arguments")));
        }
        limits::check_fields("arguments", &arguments)?;
        let call = Call { arguments, ..proposed.call.clone() };
        let (call, notes) = self.daemon.books.intake.edited_call(self.session(), proposed, call);
        // The client can put back only the secrets that it sent.
        if !unknown_placeholders(&proposed.call, &call).is_empty() {
            return Err(conflict("the edit holds a secret, or a placeholder, that the call did not"));
        }
        let edited = typed_paths(&proposed.call, &call);
        Ok(Proposal { call, notes, edited, ..proposed.clone() })
    }

    /// Runs the checks again on an approved call, and releases it if they find nothing new. True if it did.
    pub fn collect(&mut self, decision: DecisionId) -> Result<bool, RpcError> {
        let record = self.call(decision)?;
        if !record.is_unsettled() || record.is_waiting() {
            return Ok(false);
        }
        let (proposal, proposed_at) = (record.proposal.clone(), record.proposed_at);
        self.expire_overdue()?;
        self.withdraw_what_the_user_declined(proposed_at)?;
        if !self.call(decision)?.is_unsettled() {
            return Ok(false);
        }
        let stamp = self.judge(&self.in_force()?, proposal, |session, bench, proposal| {
            let definition = bench.declared.map(|tool| &tool.definition);
            let recheck = bench.judge(session, &proposal, Some(decision));
            let record = session.call(decision).ok_or_else(super::connection::internal)?;
            let is_new = |found: &&Finding| !record.ruling.enforced().any(|shown| shown.repeats(found));
            let mut closed = Closed::new(&session.id, decision, Resolution::Approved);
            if let Some(stop) = recheck.ruling.enforced().find(|found| found.verdict == Verdict::Deny || is_new(found))
            {
                closed.resolution = Resolution::Denied;
                closed.because =
                    Some(format!("It was approved, but something changed before it ran. {}", stop.message));
            } else {
                let shares_approval =
                    |other: &&CallRecord| other.answer().map(|it| it.decision) == record.answer().map(|it| it.decision);
                let others = session.unsettled().filter(shares_approval).map(|other| other.decision);
                closed.spent = others.filter(|other| *other != decision).collect();
                let changed = definition.filter(|it| session.setting.changed_tools.contains(&it.name));
                closed.pin = session
                    .setting
                    .server
                    .clone()
                    .zip(changed)
                    .map(|(server, it)| (server, it.name.clone(), it.digest()));
            }
            Ok(Event::Close(Closed { recheck: Some(recheck), ..closed }.into()))
        })?;
        self.sync(stamp.entry);
        Ok(self.call(decision)?.resolution() == Some(Resolution::Approved))
    }
}
