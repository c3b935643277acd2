//! A tool call between its ruling and the server.

use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::message::{self, ToolCall};
use super::relay::{Edit, Relay, Released, Request};
use crate::adapters::json::mend;
use crate::adapters::link::Link;
use crate::adapters::words::unruled;
use crate::protocol::agent::{Decision, Observe};
use crate::protocol::{Call, DecisionId, Outcome, Verdict};

/// Each takes a thread and a connection.
const MAX_HELD: usize = 128;

pub struct Pending {
    relay: Arc<Relay>,
    id: Value,
    line: Vec<u8>,
    released: Released,
}

impl Pending {
    pub fn new(relay: &Arc<Relay>, id: &Value, line: &[u8], call: &ToolCall, decision: DecisionId) -> Self {
        let released = Released {
            decision,
            call: Call { name: call.name.clone(), arguments: call.arguments().unwrap_or_default(), id: None },
            edit: None,
            progress_token: call.meta["progressToken"].clone(),
            wants_result_type: call.wants_result_type(),
        };
        Self { relay: Arc::clone(relay), id: id.clone(), line: line.to_vec(), released }
    }

    pub fn send(mut self, edit: Option<Edit>) {
        match self.apply(edit) {
            Ok(()) => drop(self.forward(false)),
            Err(cause) => self.answer_with_error(&unruled(cause)),
        }
    }

    fn apply(&mut self, edit: Option<Edit>) -> Result<()> {
        if let Some(Edit { arguments, .. }) = &edit {
            let mut request: Value = serde_json::from_str(&mend(&self.line))?;
            let params = request["params"].as_object_mut().context("the call's params are not an object")?;
            params.insert("arguments".into(), arguments.clone());
            self.line = message::line(&request);
        }
        self.released.edit = edit;
        Ok(())
    }

    /// False if it `was_held` and has been cancelled since.
    fn forward(&self, was_held: bool) -> bool {
        // Taken first, so that a cancellation cannot reach the server ahead of its call.
        let mut server = self.relay.server_input.lock();
        let mut state = self.relay.state.lock();
        if was_held && !self.is_held(&state.requests) {
            return false;
        }
        state.requests.insert(self.id.clone(), Request::Call(self.released.clone().into()));
        drop(state);
        server.send(&self.line);
        true
    }

    fn is_held(&self, requests: &foldhash::HashMap<Value, Request>) -> bool {
        requests.get(&self.id).and_then(Request::held) == Some(self.released.decision)
    }

    pub fn hold(self, decision: Decision) {
        let mut state = self.relay.state.lock();
        let held = state.requests.values().filter_map(Request::held).count();
        state.requests.insert(self.id.clone(), Request::Held(decision.decision));
        drop(state);
        if held >= MAX_HELD {
            return self.give_up(format!("{MAX_HELD} calls are already waiting"));
        }
        std::thread::spawn(move || self.wait(decision));
    }

    fn wait(mut self, decision: Decision) {
        let mut link = Link::to(&self.relay.target.address);
        let decision = match link.settle(decision, |_| self.report_progress()) {
            Ok(decision) if decision.verdict == Verdict::Allow => decision,
            Ok(decision) => return self.deny(&decision.message),
            Err(cause) => return self.give_up(cause),
        };
        match self.take_edit(&decision) {
            Ok(()) if self.forward(true) => return,
            Ok(()) => {}
            Err(cause) => self.deny(&unruled(cause)),
        }
        // It was released and never sent, so what it claimed is free again.
        let unsent = self.relay.target.report(Outcome::Refused, "The call was not sent to the server.".into());
        let _ = link.request(&Observe { decision: Some(decision.decision), ..unsent });
    }

    fn take_edit(&mut self, decision: &Decision) -> Result<()> {
        let arguments = decision.arguments_to_run(&self.released.call.arguments)?;
        let edit = || Edit { arguments: arguments.into(), note: decision.message.clone() };
        self.apply(decision.arguments.is_some().then(edit))
    }

    /// False once the client has cancelled the call.
    fn report_progress(&self) -> bool {
        let mut state = self.relay.state.lock();
        let (is_held, token) = (self.is_held(&state.requests), &self.released.progress_token);
        if is_held && !token.is_null() {
            let sent = state.progress_sent.entry(token.clone()).or_default();
            let note = format!("Waiting for an operator to answer {} in secondkey", self.released.decision);
            let params = json!({"progressToken": token, "progress": sent, "message": note});
            self.relay.to_client(&message::notification("notifications/progress", params));
            *sent += 1;
        }
        is_held
    }

    fn give_up(&self, cause: impl std::fmt::Display) {
        self.relay.target.address.withdraw(self.released.decision);
        self.deny(&unruled(cause));
    }

    fn deny(&self, reason: &str) {
        let mut state = self.relay.state.lock();
        state.progress_sent.remove(&self.released.progress_token);
        if self.is_held(&state.requests) {
            state.requests.remove(&self.id);
            self.answer_with_error(reason);
        }
    }

    fn answer_with_error(&self, text: &str) {
        let result = message::tool_error(text, self.released.wants_result_type);
        self.relay.to_client(&message::response(&self.id, Ok(result)));
    }
}
