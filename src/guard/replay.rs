//! Rules again on what the ledger recorded.

use super::event::Judgement;
use super::shared::SharedView;
use super::tools::Tool;
use super::{DecisionId, Event, Inputs, Proposal, Ruling, Session, Stamp, decide};
use crate::policy::Policy;

/// A recorded ruling: on a proposal, on an operator's edit, or at the release of an approval.
pub struct Judged<'a> {
    pub decision: DecisionId,
    pub proposal: &'a Proposal,
    pub judgement: &'a Judgement,
    /// False for the first ruling on a call.
    pub was_waiting: bool,
}

impl<'a> Judged<'a> {
    /// The ruling in `event`, if it holds one. `session` must stand as it did just before that event.
    pub fn in_event(session: &'a Session, stamp: Stamp, event: &'a Event) -> Option<Self> {
        let (decision, proposal, judgement) = match event {
            Event::Ruling(ruled) => (DecisionId(stamp.entry), &ruled.proposal, &ruled.judgement),
            Event::Answer(answered) => answered.edit.as_ref().map(|(edit, fresh)| (answered.decision, edit, fresh))?,
            Event::Close(closed) => {
                (closed.decision, &session.call(closed.decision)?.proposal, closed.recheck.as_ref()?)
            }
            _ => return None,
        };
        Some(Self { decision, proposal, judgement, was_waiting: decision.0 != stamp.entry })
    }

    /// With the recorded policy and `judgement.shared`, this equals `judgement.ruling`.
    pub fn again(&self, policy: &Policy, session: &Session, declared: Option<&Tool>, shared: &SharedView) -> Ruling {
        let (now, waiting) = (self.judgement.at, self.was_waiting.then_some(self.decision));
        decide(Inputs { policy, session, proposal: self.proposal, declared, shared, now, waiting })
    }
}
