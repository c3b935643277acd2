//! Grants: an operator's approval of spelled-out values, in one session, for a limited time.

use jiff::Timestamp;

use super::checks::{declared, once, retry, standing};
use super::event::{Actor, Audience};
use super::{CallRecord, Context, DecisionId, Finding, Session};
use crate::conversation::Call;
use crate::policy::{Policy, Verdict};

/// Duplicates, an operator's own hold and a changed tool need an answer each time.
const NEVER_GRANTED: [&str; 4] = [once::NAME, retry::NAME, standing::NAME, declared::CHANGED];

#[derive(Debug)]
pub struct Grant {
    pub decision: DecisionId,
    pub by: Actor,
    since: Timestamp,
    pub until: Timestamp,
    call: Call,
    findings: Vec<Finding>,
}

impl Grant {
    pub(super) fn new(record: &CallRecord, by: Actor, since: Timestamp, until: Timestamp) -> Self {
        let (call, findings) = (record.proposal.call.clone(), record.ruling.enforced().cloned().collect());
        Self { decision: record.decision, by, since, until, call, findings }
    }

    pub fn is_live(&self, now: Timestamp) -> bool {
        (self.since..self.until).contains(&now)
    }

    pub fn sentence(&self) -> String {
        sentence(&self.call, self.findings.iter())
    }

    fn covers(&self, call: &Call, finding: &Finding) -> bool {
        call.name == self.call.name
            && finding.verdict == Verdict::Escalate
            && self.findings.iter().any(|granted| match granted.scope {
                Some(_) => granted.check == finding.check && granted.scope == finding.scope,
                None => granted.repeats(finding) && call.arguments == self.call.arguments,
            })
    }
}

/// The grant that covers every one of `findings`.
pub(super) fn covering(cx: &Context, findings: &[Finding]) -> Option<DecisionId> {
    if cx.waiting.is_some() || !cx.policy.escalation.grants {
        return None;
    }
    let enforced = findings.iter().filter(|finding| !finding.shadow);
    let mut live = cx.session.grants.iter().filter(|grant| grant.is_live(cx.now));
    live.find(|grant| enforced.clone().all(|finding| grant.covers(cx.call, finding))).map(|grant| grant.decision)
}

/// What a grant on this waiting call would allow; `None` if none can be given.
pub fn on_offer(policy: &Policy, session: &Session, record: &CallRecord) -> Option<String> {
    let possible = policy.escalation.grants
        && session.setting.audience != Audience::Shared
        && record.is_waiting()
        && record.ruling.enforced().all(|finding| !NEVER_GRANTED.contains(&finding.check.as_str()));
    possible.then(|| sentence(&record.proposal.call, record.ruling.enforced()))
}

fn sentence<'a>(call: &Call, findings: impl Iterator<Item = &'a Finding>) -> String {
    match findings.map(|finding| finding.scope.as_deref()).collect::<Option<Vec<_>>>() {
        Some(mut scopes) => {
            scopes.dedup();
            format!("{} {}, in this session", call.name, scopes.join(" and "))
        }
        None => format!("{} with exactly these arguments, in this session", call.name),
    }
}
