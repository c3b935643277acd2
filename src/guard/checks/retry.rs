//! A retry of a side effect that has already been released.

use crate::guard::{Context, DecisionId, Finding, Ruling};
use crate::policy::Verdict;

pub const NAME: &str = "retry";

pub fn check(cx: &Context) -> Option<Finding> {
    // An edited call is no longer the one that its key was bound to.
    let unedited = cx.waiting.and_then(|decision| cx.session.call(decision)?.escalation.as_ref()?.unedited.as_ref());
    let mut tries = cx.session.tries(unedited.unwrap_or(cx.proposal));
    let ran = tries.rfind(|record| record.has_side_effect() && record.ran_at.is_some())?;
    let earlier = ran.decision;
    let finding = match ran.outcome {
        Some(_) => Finding::deny(NAME, format!("This call has already run, as {earlier}.")).remedy("Use its result."),
        None => Finding::escalate(NAME, format!("This call was released as {earlier} and may have run.")),
    };
    Some(finding.decision(earlier))
}

/// The call that has already run, if that is why this one was denied.
pub fn spent_on(ruling: &Ruling) -> Option<DecisionId> {
    ruling.findings.iter().find(|found| found.check == NAME && found.verdict == Verdict::Deny)?.earlier_calls().next()
}
