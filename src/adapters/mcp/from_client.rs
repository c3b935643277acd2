//! The client's messages on their way to the server. A tool call goes on only once the daemon allows it.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::message::{self, Message, ToolCall};
use super::pending::Pending;
use super::relay::{Relay, Released, Request};
use crate::adapters::json::{mend, string};
use crate::adapters::link::Link;
use crate::adapters::words::unruled;
use crate::protocol::Verdict;
use crate::protocol::agent::Decision;
use crate::protocol::rpc::{self, RpcError};

/// `propose`, with the arguments unparsed, so that the daemon sees a repeated key and refuses it.
#[derive(Serialize)]
struct Propose<'a> {
    session: &'a str,
    call: RawCall<'a>,
    editable: bool,
}

#[derive(Serialize)]
struct RawCall<'a> {
    name: &'a str,
    arguments: &'a RawValue,
}

impl rpc::Request for Propose<'_> {
    const METHOD: &'static str = "propose";
    type Reply = Decision;
}

pub struct FromClient {
    relay: Arc<Relay>,
    link: Link,
}

impl FromClient {
    pub fn new(relay: &Arc<Relay>) -> Self {
        Self { relay: Arc::clone(relay), link: Link::to(&relay.target.address) }
    }

    pub fn hang_up(&self) {
        self.relay.withdraw_all();
        self.relay.close_server_input();
    }

    pub fn take(&mut self, line: &[u8]) {
        let text = mend(line);
        let message = match Message::read(&text) {
            Ok(message) => message,
            Err(_) if text.trim().is_empty() => return,
            // The server might find a call in what we cannot read.
            Err(cause) => return self.refuse(&Value::Null, RpcError::NOT_JSON, cause),
        };
        match (message.method.as_deref(), &message.id) {
            (Some(_), Some(id)) if self.relay.state.lock().requests.contains_key(id) => {
                self.refuse(id, RpcError::BAD_REQUEST, "its id is that of an unanswered request");
            }
            (Some("tools/call"), Some(id)) => match message.tool_call() {
                Ok(call) => self.call(id, &call, line),
                Err(cause) => self.refuse(id, RpcError::BAD_PARAMS, cause),
            },
            (Some("tools/call"), None) => self.refuse(&Value::Null, RpcError::BAD_REQUEST, "a tool call needs an id"),
            (Some("notifications/cancelled"), None) if self.cancel(&message.params()["requestId"]) => {}
            (method, id) => {
                if let Some((method, id)) = method.zip(id.clone()) {
                    self.relay.state.lock().requests.insert(id, classify(method, &message));
                }
                self.relay.server_input.lock().send(line);
            }
        }
    }

    fn refuse(&self, id: &Value, code: i32, cause: impl std::fmt::Display) {
        let error = message::error(code, &format!("secondkey did not pass this message on: {cause}"));
        self.relay.to_client(&message::response(id, Err(error)));
    }

    /// True if the request was held, so that the server need not hear of it.
    fn cancel(&self, id: &Value) -> bool {
        let mut state = self.relay.state.lock();
        let Some(request) = state.requests.get(id) else { return false };
        let Some(decision) = request.held() else {
            state.cancelled.take(|cancelled| cancelled == id);
            if let Some(oldest) = state.cancelled.push(id.clone()) {
                state.finish(&oldest);
            }
            return false;
        };
        state.finish(id);
        drop(state);
        self.relay.target.address.withdraw(decision);
        true
    }

    fn call(&mut self, id: &Value, call: &ToolCall, line: &[u8]) {
        let pending = |decision| Pending::new(&self.relay, id, line, call, decision);
        if let Some(first) = resumed(&self.relay, call) {
            return pending(first.decision).send(first.edit);
        }
        let denial = match propose(&self.relay, &mut self.link, call) {
            Ok(decision) if decision.verdict == Verdict::Allow => return pending(decision.decision).send(None),
            Ok(decision) if decision.verdict == Verdict::Deny => decision.message,
            Ok(decision) => return pending(decision.decision).hold(decision),
            Err(cause) => unruled(cause),
        };
        self.relay.to_client(&message::response(id, Ok(message::tool_error(&denial, call.wants_result_type()))));
    }
}

fn classify(method: &str, message: &Message) -> Request {
    match method {
        "tools/list" => Request::ListTools,
        "tasks/get" | "tasks/result" => Request::Task(string(&message.params()["taskId"]).to_owned()),
        "resources/read" => Request::Read("MCP resource"),
        "prompts/get" => Request::Read("MCP prompt"),
        _ => Request::Other,
    }
}

fn propose(relay: &Relay, link: &mut Link, call: &ToolCall) -> Result<Decision> {
    relay.declare(link)?;
    let arguments = call.arguments.map_or_else(|| serde_json::from_str("{}"), Ok)?;
    Ok(link.request(&Propose {
        session: &relay.session,
        call: RawCall { name: &call.name, arguments },
        editable: true,
    })?)
}

/// A call that the server answered with a request for input comes again under a new id. It is still the same call.
fn resumed(relay: &Relay, call: &ToolCall) -> Option<Released> {
    call.request_state.as_ref().or(call.input_responses.as_ref())?;
    let arguments = call.arguments()?;
    let first = relay.state.lock().interrupted.take(|(first, state)| {
        first.call.name == call.name && first.call.arguments == arguments && *state == call.request_state
    });
    first.map(|(first, _)| first)
}
