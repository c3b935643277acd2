//! What an agent is told about its call. The message is for the model, and holds no text of any tool.

use super::desk::Desk;
use crate::guard::checks::{retry, standing};
use crate::guard::intake::unknown_placeholders;
use crate::guard::{CallRecord, Finding};
use crate::protocol::agent::{Decision, Reason};
use crate::protocol::{Actor, Call, Resolution, Verdict};

const NOT_RUN: &str = "This call was not run.";

impl Desk<'_> {
    /// How the call stands. `releasing` is true only for the one request that collects its approval.
    pub fn decision(&self, record: &CallRecord, releasing: bool) -> Decision {
        let findings: Vec<_> = record.ruling.enforced().filter(|_| record.ruling.grant.is_none()).collect();
        // Nothing else that the model could do would help in a session that is stopped or erased.
        let is_final = |it: &&Finding| it.check == standing::NAME && it.verdict == Verdict::Deny;
        let told: Vec<_> = findings.iter().copied().find(is_final).map_or_else(|| findings.clone(), |it| vec![it]);
        let mut reply = Decision {
            decision: record.decision,
            verdict: Verdict::Deny,
            reasons: findings
                .iter()
                .map(|it| Reason { check: it.check.clone(), message: it.message.clone() })
                .collect(),
            message: String::new(),
            resolution: record.resolution(),
            arguments: None,
            masked_arguments: None,
            result: None,
            token: None,
            attended: None,
        };
        match (record.resolution(), record.ruling.verdict) {
            (Some(Resolution::Approved), _) if releasing => release(record, &mut reply),
            (Some(Resolution::Approved | Resolution::Spent), _) => self.spent(record, &mut reply),
            (Some(resolution), _) => reply.message = format!("{NOT_RUN} {}", ending(record, resolution, &findings)),
            (None, Verdict::Allow) if record.has_side_effect() && record.outcome.is_some() => {
                self.spent(record, &mut reply)
            }
            (None, Verdict::Allow) => (reply.verdict, reply.result) = (Verdict::Allow, self.recorded_result(record)),
            (None, Verdict::Escalate) => {
                reply.verdict = Verdict::Escalate;
                reply.attended = Some(self.daemon.counters.consoles.load(std::sync::atomic::Ordering::Relaxed) > 0);
                reply.message = format!("This call is held until a person approves it. {}", explain(&findings));
            }
            (None, Verdict::Deny) => match retry::spent_on(&record.ruling).and_then(|ran| self.session().call(ran)) {
                Some(ran) => self.spent(ran, &mut reply),
                None => reply.message = format!("{NOT_RUN} {}", explain(&told)),
            },
        }
        reply
    }

    fn spent(&self, ran: &CallRecord, reply: &mut Decision) {
        reply.resolution = Some(Resolution::Spent);
        reply.result = self.recorded_result(ran);
        reply.message = match reply.result {
            Some(_) => "This call has already run, and was not run again.".into(),
            None => "This call was already released once, and was not run again.".into(),
        };
    }

    /// A call's result, as the model was allowed to see it.
    pub fn recorded_result(&self, record: &CallRecord) -> Option<String> {
        let (block, notes, shown) = record.result.as_ref()?;
        Some(self.daemon.books.intake.show_again(self.session().conversation.get(*block)?.text(), notes, *shown))
    }
}

fn release(record: &CallRecord, reply: &mut Decision) {
    reply.verdict = Verdict::Allow;
    let Some(unedited) = record.escalation.as_ref().and_then(|escalation| escalation.unedited.as_ref()) else { return };
    let edited = &record.proposal.call;
    let arguments = serde_json::Value::Object(edited.arguments.clone());
    reply.message = format!("An operator changed this call before approving it. It ran with: {arguments}");
    reply.arguments = Some(edited.arguments.clone());
    let has_secrets = !unknown_placeholders(&Call::default(), edited).is_empty();
    reply.masked_arguments = has_secrets.then(|| unedited.call.arguments.clone());
}

fn ending(record: &CallRecord, resolution: Resolution, findings: &[&Finding]) -> String {
    if let Some(because) = record.escalation.as_ref().and_then(|escalation| escalation.because.clone()) {
        return because;
    }
    match (resolution, record.answer()) {
        (Resolution::Denied, Some(answer)) => {
            let who = if answer.by == Actor::Application { "The application's approver" } else { "An operator" };
            match &answer.note {
                Some(note) => format!("{who} denied it, saying: {note}"),
                None => format!("{who} denied it; do not try it again unless the user asks. {}", explain(findings)),
            }
        }
        (Resolution::Expired, Some(_)) => "It was approved, but not collected in time.".into(),
        (Resolution::Expired, None) => {
            format!("It needed approval, and nobody answered in time. {}", explain(findings))
        }
        (Resolution::HandedOver, _) => "It was left to the host's own prompt.".into(),
        _ => "It was withdrawn.".into(),
    }
}

/// Every reason, then every remedy, each once.
fn explain(findings: &[&Finding]) -> String {
    let reasons = findings.iter().map(|finding| finding.message.as_str());
    let mut seen = foldhash::HashSet::default();
    let sentences = reasons.chain(findings.iter().filter_map(|finding| finding.remedy.as_deref()));
    sentences.filter(|sentence| seen.insert(*sentence)).collect::<Vec<_>>().join(" ")
}
