//! `propose`: the ruling on one call.

use serde_json::Map;

use super::{Agent, given_messages};
use crate::conversation::Form;
use crate::daemon::desk::Desk;
use crate::daemon::limits;
use crate::daemon::peers::Process;
use crate::guard::{DecisionId, Event, Proposal, digest, steps};
use crate::protocol::Verdict;
use crate::protocol::agent::{Decision, Propose};
use crate::protocol::rpc::RpcError;

impl Agent {
    pub(super) async fn propose(&self, propose: Propose, heavy: bool) -> Result<Decision, RpcError> {
        let Propose { session, call, messages, history, facts, key, editable, approver } = propose;
        let (given, facts) = (given_messages(messages, history)?, facts.unwrap_or_default());
        limits::check_name("the tool's name", &call.name)?;
        call.id.iter().filter(|id| !id.is_empty()).try_for_each(|id| limits::check_name("the call's id", id))?;
        key.iter().try_for_each(|key| limits::check_name("key", key))?;
        limits::check_fields("arguments", &call.arguments)?;
        limits::check_fields("facts", &facts)?;
        self.proposes.call_once(|| self.note_process(self.pid));
        let processes = self.processes.lock().clone();

        let session = self.own(&session)?;
        let work = self.daemon.at_desk(&session, heavy, move |desk| {
            let key = key.map(|key| desk.daemon.books.intake.mask(key));
            let read = |desk: &Desk, call, facts| {
                let proposal = steps::proposal(&desk.daemon.books.intake, desk.session(), call, facts);
                Proposal { key: key.clone(), editable, ..proposal }
            };
            if let Some((messages, form)) = given {
                let mut appended = desk.take_in(messages, form)?;
                if key.is_some() && form == Form::Messages && !appended.blocks.is_empty() {
                    steps::drop_resent(desk.session(), &read(desk, call.clone(), Map::new()), &mut appended);
                }
                desk.enter(appended)?;
            }
            let proposal = read(desk, call, facts);
            match steps::same_decision(desk.session(), &proposal) {
                Some(earlier) => Ok(desk.decision(earlier, false)),
                None => desk.rule(proposal, approver, processes),
            }
        });
        work.await
    }
}

impl Desk<'_> {
    pub(super) fn rule(
        &mut self,
        proposal: Proposal,
        approver: bool,
        processes: Vec<Process>,
    ) -> Result<Decision, RpcError> {
        let in_force = self.in_force()?;
        let mut token = None;
        let stamp = self.judge(&in_force, proposal, |session, bench, proposal| {
            let mut ruled = bench.rule(session, proposal);
            if ruled.deadline.is_some() {
                if session.unsettled().len() >= limits::UNSETTLED_PER_SESSION {
                    return Err(limits::exceeded(format!(
                        "this session already has {} calls waiting",
                        limits::UNSETTLED_PER_SESSION
                    )));
                }
                token = (approver && in_force.policy.escalation.application_approver).then(new_token).transpose()?;
                ruled.token = token.as_ref().map(|token| digest([token]));
                ruled.processes = processes;
            }
            Ok(Event::Ruling(ruled.into()))
        })?;
        let record = self.call(DecisionId(stamp.entry))?;
        let reply = Decision { token, ..self.decision(record, false) };
        // An escalation is synced too: if a power cut lost it, its id would be given to another call.
        if reply.verdict == Verdict::Escalate || (reply.verdict == Verdict::Allow && record.has_side_effect()) {
            self.sync(stamp.entry);
        }
        Ok(reply)
    }
}

fn new_token() -> Result<String, RpcError> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| RpcError::new(RpcError::INTERNAL, format!("no random numbers: {error}")))?;
    Ok(hex::encode(bytes))
}
