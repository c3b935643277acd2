//! `observe`: a call ran; its result enters the session, and the model gets what is safe of it.

use super::Agent;
use crate::conversation::{Block, result_text};
use crate::daemon::desk::Desk;
use crate::daemon::limits;
use crate::guard::event::{Appended, Observed, Taken};
use crate::guard::steps::{self, Report};
use crate::guard::{DecisionId, Event};
use crate::protocol::agent::{Observation, Observe};
use crate::protocol::rpc::RpcError;
use crate::protocol::{Call, Resolution, Shown};

const UNRECORDED: &str = "The call ran, but its result is withheld, because the guard could not record it.";

enum Named {
    Decision(DecisionId),
    Call(Call),
}

impl Agent {
    pub(super) async fn observe(&self, observe: Observe, heavy: bool) -> Result<Observation, RpcError> {
        let (session, named) = match (observe.decision, observe.session, observe.call) {
            (Some(decision), _, None) => (self.session_of(decision)?, Named::Decision(decision)),
            (None, Some(session), Some(call)) => (self.own(&session)?, Named::Call(call)),
            _ => return Err(RpcError::new(RpcError::BAD_PARAMS, "observe needs a decision, or a session and a call")),
        };
        let work = self.daemon.at_desk(&session, heavy, move |desk| {
            let decision = match named {
                Named::Decision(decision) => decision,
                Named::Call(call) => desk.decision_on(call)?,
            };
            let report = Report {
                outcome: observe.outcome,
                result: observe.result.map(result_text).unwrap_or_default(),
                on_injection: observe.on_injection.unwrap_or_default(),
                withhold_at: observe.withhold_at.unwrap_or_default(),
            };
            desk.observe(decision, report)
        });
        work.await
    }
}

impl Desk<'_> {
    /// The decision on a call that has run. One that was never proposed is ruled on now, for the record.
    fn decision_on(&mut self, call: Call) -> Result<DecisionId, RpcError> {
        limits::check_fields("arguments", &call.arguments)?;
        let proposal = steps::proposal(&self.daemon.books.intake, self.session(), call, Default::default());
        match self.session().proposal_of(&proposal.call) {
            Some(record) => Ok(record.decision),
            None => Ok(self.rule(proposal, false, Vec::new())?.decision),
        }
    }

    fn observe(&mut self, decision: DecisionId, report: Report) -> Result<Observation, RpcError> {
        let (record, outcome) = (self.call(decision)?, report.outcome);
        let is_repeat = record.outcome.is_some() || self.live.owed.iter().any(|owed| owed.decision == decision);
        let recorded = self.in_force().and_then(|in_force| {
            let (observed, text) =
                steps::observed(&self.daemon.books.intake, &in_force, self.session(), self.call(decision)?, report);
            let observation = Observation { action: observed.shown, text };
            if is_repeat {
                return self.note_another_result(observed).map(|()| observation);
            }
            if self.call(decision)?.is_unsettled() {
                self.close(decision, Resolution::Withdrawn, Some("It ran without waiting for its answer."))?;
            }
            self.record(Event::Observe(observed)).map(|_| observation)
        });
        recorded.or_else(|error| {
            tracing::error!(%decision, %error, "a result could not be recorded");
            if !is_repeat {
                let owed = steps::unrecorded(self.session(), self.call(decision)?, outcome);
                self.live.owed.push(owed);
            }
            Ok(Observation { action: Shown::Withhold, text: Some(UNRECORDED.into()) })
        })
    }

    /// A second report changes nothing about its call. If its text is new, the model reads it, so the session must too.
    fn note_another_result(&mut self, observed: Observed) -> Result<(), RpcError> {
        let record = self.call(observed.decision)?;
        let first = record.result.as_ref().and_then(|(block, ..)| self.session().conversation.get(*block));
        if observed.result.is_empty() || first.is_some_and(|first| first.text() == observed.result) {
            return Ok(());
        }
        let block = Block::Untrusted { source: record.proposal.call.name.clone(), text: observed.result };
        let blocks = vec![Taken { block, notes: observed.notes }];
        self.record(Event::Append(Appended { session: observed.session, blocks, bookmark: None })).map(drop)
    }
}
