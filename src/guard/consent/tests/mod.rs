//! Whole conversations, written as scripts, and ruled on by this check alone.

mod examples;
mod offers;
mod recitals;
mod replies;

use jiff::Timestamp;
use serde_json::Value;

use crate::conversation::{Block, Call};
use crate::guard::shared::SharedView;
use crate::guard::{Context, Inputs, Proposal, Session};
use crate::policy::{Policy, Verdict};

struct Scene {
    policy: Policy,
    session: Session,
}

impl Scene {
    fn new(policy: &str) -> Self {
        Self { policy: Policy::parse(policy).unwrap(), session: Session::default() }
    }

    fn looked_up(mut self, tool: &str, arguments: Value, result: Value) -> Self {
        let call = self.session.conversation.push_proposed(&call(tool, arguments));
        self.session.conversation.push_observed(call, result.to_string(), false);
        self
    }

    /// Each line begins `A: ` for the assistant, `U: ` for the user or `T: ` for text of nobody's.
    fn said(mut self, script: &[&str]) -> Self {
        for line in script {
            let (speaker, text) = line.split_once(": ").unwrap();
            self.session.conversation.push(match speaker {
                "A" => Block::Assistant(text.into()),
                "U" => Block::User(text.into()),
                _ => Block::Untrusted { source: "attachment".into(), text: text.into() },
            });
        }
        self
    }

    fn with<T>(&self, proposal: &Proposal, read: impl FnOnce(&Context) -> T) -> T {
        let (policy, session, shared) = (&self.policy, &self.session, &SharedView::default());
        let now = Timestamp::UNIX_EPOCH;
        read(&Context::new(Inputs { policy, session, proposal, declared: None, shared, now, waiting: None }))
    }

    /// The verdict, and the message that goes with it.
    fn rule(&self, tool: &str, arguments: Value) -> (Verdict, String) {
        self.with(&proposal(tool, arguments), |cx| match cx.consent().findings.first() {
            Some(finding) => (finding.verdict, finding.message.clone()),
            None => (Verdict::Allow, format!("{:?}", cx.consent().yes.unwrap())),
        })
    }
}

fn call(tool: &str, arguments: Value) -> Call {
    Call { name: tool.into(), arguments: arguments.as_object().unwrap().clone(), id: None }
}

fn proposal(tool: &str, arguments: Value) -> Proposal {
    Proposal { call: call(tool, arguments), ..Proposal::default() }
}
