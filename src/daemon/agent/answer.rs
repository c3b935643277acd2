//! `answer`: an application settles its own escalation with the token that it asked for.

use super::Agent;
use crate::guard::{Event, digest};
use crate::protocol::agent::{Answer, ApplicationAnswer};
use crate::protocol::rpc::{Done, RpcError};
use crate::protocol::{Actor, Resolution};

impl Agent {
    pub(super) async fn answer(&self, Answer { decision, token, answer, note }: Answer) -> Result<Done, RpcError> {
        let session = self.session_of(decision)?;
        let work = self.daemon.at_desk(&session, false, move |desk| {
            let issued = desk.call(decision)?.escalation.as_ref().and_then(|escalation| escalation.token.as_ref());
            if issued != Some(&digest([token])) {
                return Err(RpcError::new(RpcError::FORBIDDEN, format!("this is not the token of {decision}")));
            }
            if !desk.in_force()?.policy.escalation.application_approver {
                return Err(RpcError::new(RpcError::FORBIDDEN, "the policy leaves escalations to operators"));
            }
            let answered = desk.answer(decision, Actor::Application, answer == ApplicationAnswer::Approve, note)?;
            let stamp = match answer {
                ApplicationAnswer::HandOver => desk.close(decision, Resolution::HandedOver, None)?,
                ApplicationAnswer::Approve | ApplicationAnswer::Deny => desk.record(Event::Answer(answered.into()))?,
            };
            desk.sync(stamp.entry);
            Ok(Done {})
        });
        work.await
    }
}
