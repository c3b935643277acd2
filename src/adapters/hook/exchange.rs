//! What a hook and the daemon say to each other about one event.

use anyhow::{Result, bail};
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::dialect::Answer;
use super::input::{Event, Input, Ran};
use super::transcript::{self, Mark};
use crate::adapters::Target;
use crate::adapters::link::Link;
use crate::protocol::agent::{self, ApplicationAnswer, Decision, Open, Propose};
use crate::protocol::{Call, DecisionId, Shown, Verdict};
use crate::text::escape;

/// Approvals remembered for the host's own question; one for each call that can wait at once.
const MAX_APPROVALS: usize = 16;

pub fn answer(input: &Input, target: &Target, escalated: &Mutex<Option<DecisionId>>) -> Result<Answer> {
    if matches!(input.event, Event::Other) {
        return Ok(Answer::Silence);
    }
    let mut link = Link::to(&target.address);
    let open = Open { cwd: input.cwd.clone(), ..target.open(&input.session, input.dialect.name()) };
    link.request(&open)?;
    let mark = transcript::catch_up(&mut link, target, input, open.agent_pid.is_some())?;
    let mut exchange = Exchange { link, input };
    match &input.event {
        Event::Call(call) => {
            // An approval that the host never asked about must not answer for a later call.
            exchange.take_approval(&mark, call)?;
            exchange.propose(call, escalated)
        }
        Event::Permission(call) if exchange.take_approval(&mark, call)? => {
            Ok(Answer::specific("PermissionRequest", json!({"decision": {"behavior": "allow"}})))
        }
        Event::Ran(ran) => exchange.observe(target, ran),
        _ => Ok(Answer::Silence),
    }
}

struct Exchange<'a> {
    link: Link,
    input: &'a Input,
}

impl Exchange<'_> {
    fn propose(&mut self, call: &Call, escalated: &Mutex<Option<DecisionId>>) -> Result<Answer> {
        let mut in_flight = escalated.lock();
        let mut decision = self.link.request(&Propose {
            session: self.input.session.clone(),
            call: call.clone(),
            editable: self.input.dialect.runs_edits(),
            approver: self.input.has_prompt,
            ..Propose::default()
        })?;
        match decision.verdict {
            Verdict::Allow => return Ok(Answer::Silence),
            Verdict::Deny => return Ok(Answer::Deny(decision.message)),
            Verdict::Escalate => *in_flight = Some(decision.decision),
        }
        drop(in_flight);
        let token = decision.token.take();
        let can_hand_over = |decision: &Decision| token.is_some() && decision.attended == Some(false);
        let decision = self.link.settle(decision, |decision| !can_hand_over(decision) && host_listens())?;
        match (decision.verdict, token) {
            (Verdict::Allow, _) => self.release(call, &decision),
            (Verdict::Deny, _) => Ok(Answer::Deny(decision.message)),
            (Verdict::Escalate, Some(token)) if host_listens() => self.hand_over(&decision, token),
            (Verdict::Escalate, _) => bail!("the host stopped waiting"),
        }
    }

    fn release(&mut self, call: &Call, decision: &Decision) -> Result<Answer> {
        let arguments = decision.arguments_to_run(&call.arguments)?;
        if self.input.dialect.asks_again() {
            let approval = self.fingerprint(&call.name, &arguments);
            transcript::amend(&mut self.link, &self.input.session, |mark| {
                mark.approved.insert(0, approval.clone());
                mark.approved.truncate(MAX_APPROVALS);
            })?;
        }
        Ok(self.input.dialect.approve(call, decision.arguments.is_some().then_some(&arguments)))
    }

    /// Whether an operator approved this very call; true only once.
    fn take_approval(&mut self, mark: &Mark, call: &Call) -> Result<bool> {
        if mark.approved.is_empty() {
            return Ok(false);
        }
        let approval = self.fingerprint(&call.name, &call.arguments);
        transcript::amend(&mut self.link, &self.input.session, |mark| {
            mark.approved.iter().position(|known| *known == approval).map(|at| mark.approved.remove(at)).is_some()
        })
    }

    /// The ledger never holds the turn's id, so secrets in the arguments cannot be guessed from this.
    fn fingerprint(&self, tool: &str, arguments: &Map<String, Value>) -> String {
        let mut call = json!([self.input.turn, tool, arguments]);
        call.sort_all_objects();
        hex::encode(&Sha256::digest(call.to_string())[..16])
    }

    fn hand_over(&mut self, decision: &Decision, token: String) -> Result<Answer> {
        let answer = ApplicationAnswer::HandOver;
        self.link.request(&agent::Answer { decision: decision.decision, token, answer, note: None })?;
        let reasons: Vec<_> = decision.reasons.iter().map(|reason| escape(&reason.message)).collect();
        let question = format!("secondkey: {}", reasons.join("\n"));
        Ok(Answer::specific("PreToolUse", json!({"permissionDecision": "ask", "permissionDecisionReason": question})))
    }

    fn observe(&mut self, target: &Target, ran: &Ran) -> Result<Answer> {
        let observation = self.link.request(&ran.report(target, &self.input.session))?;
        Ok(match observation.action {
            Shown::Pass => Answer::Silence,
            _ => self.input.dialect.replace(ran, &observation),
        })
    }
}

/// A host that is killed sends no signal; its end of our standard output closes.
fn host_listens() -> bool {
    let stdout = std::io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::OUT)];
    let polled = poll(&mut watched, Some(&Timespec::default()));
    polled.is_err() || !watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}
