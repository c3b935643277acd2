//! What the proxy's threads share: both outputs, and the requests in flight.

use std::io::{self, Write};
use std::process::ChildStdin;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use serde_json::Value;

use super::recent::Recent;
use crate::adapters::Target;
use crate::adapters::link::Link;
use crate::protocol::agent::Open;
use crate::protocol::{Call, ClientError, DecisionId};

pub struct Relay {
    pub target: Target,
    pub session: String,
    pub state: Mutex<State>,
    /// Lock it before `state`. Never hold `state` while writing here: the server may be waiting for us to read.
    pub server_input: Mutex<ServerInput>,
    declaration: Mutex<Declaration>,
}

#[derive(Default)]
pub struct State {
    /// The client's requests that have no response yet, by id.
    pub requests: HashMap<Value, Request>,
    /// How many notifications we sent under a progress token. The server's own must count on from there.
    pub progress_sent: HashMap<Value, u32>,
    /// The ids of requests that were cancelled after the server got them. It need not answer those.
    pub cancelled: Recent<Value>,
    /// Calls whose server asked the client for input, with the state that the repeated call will carry.
    pub interrupted: Recent<(Released, Option<Value>)>,
    /// Calls that go on as tasks, with the task's id.
    pub tasks: Recent<(String, DecisionId)>,
}

impl State {
    /// Forgets a request, and all that was kept for it.
    pub fn finish(&mut self, id: &Value) -> Option<Request> {
        let request = self.requests.remove(id)?;
        self.cancelled.take(|cancelled| cancelled == id);
        if let Request::Call(call) = &request {
            self.progress_sent.remove(&call.progress_token);
        }
        Some(request)
    }

    /// The call behind a task. It stays known, since a result may be both pushed and fetched.
    pub fn decision_on(&self, task: &str) -> Option<DecisionId> {
        self.tasks.iter().find(|(id, _)| id == task).map(|(_, decision)| *decision)
    }
}

pub enum Request {
    /// It waits for an operator, and the server has not seen it.
    Held(DecisionId),
    Call(Box<Released>),
    ListTools,
    /// It fetches the state or the result of this task.
    Task(String),
    /// It fetches text that the model will read, from this source.
    Read(&'static str),
    Other,
}

#[derive(Clone)]
pub struct Released {
    pub decision: DecisionId,
    /// As the client made it.
    pub call: Call,
    pub edit: Option<Edit>,
    pub progress_token: Value,
    pub wants_result_type: bool,
}

/// An operator's change of a call.
#[derive(Clone)]
pub struct Edit {
    pub arguments: Value,
    /// Tells the model of it.
    pub note: String,
}

pub struct ServerInput(Option<ChildStdin>);

impl ServerInput {
    /// A server that stops reading has exited, which ends the proxy by another path.
    pub fn send(&mut self, line: &[u8]) {
        if let Some(input) = &mut self.0 {
            let _ = input.write_all(line);
        }
    }
}

struct Declaration {
    open: Open,
    tools: Option<Vec<Value>>,
    is_sent: bool,
}

impl Relay {
    pub fn new(open: Open, target: &Target, server_input: Option<ChildStdin>) -> Self {
        Self {
            target: target.clone(),
            session: open.session.clone(),
            state: Mutex::default(),
            server_input: Mutex::new(ServerInput(server_input)),
            declaration: Mutex::new(Declaration { open, tools: None, is_sent: false }),
        }
    }

    /// A client that stops reading also closes our input, which ends the proxy by another path.
    pub fn to_client(&self, line: &[u8]) {
        let _ = io::stdout().write_all(line);
    }

    pub fn close_server_input(&self) {
        self.server_input.lock().0 = None;
    }

    /// Takes in one page of the server's tools.
    pub fn learn_tools(&self, page: &[Value]) {
        let mut declaration = self.declaration.lock();
        let relisted: HashSet<_> = page.iter().map(|tool| &tool["name"]).collect();
        let tools = declaration.tools.get_or_insert_default();
        tools.retain(|tool| !relisted.contains(&tool["name"]));
        tools.extend_from_slice(page);
        declaration.is_sent = false;
    }

    /// Makes sure that the daemon knows the session and the tools that the client knows.
    pub fn declare(&self, link: &mut Link) -> Result<(), ClientError> {
        let mut declaration = self.declaration.lock();
        if !declaration.is_sent {
            let tools = declaration.tools.as_ref().map(serde_json::value::to_raw_value).transpose()?;
            link.request(&Open { tools, ..declaration.open.clone() })?;
            declaration.is_sent = true;
        }
        Ok(())
    }

    pub fn withdraw_all(&self) {
        let held: Vec<_> = self.state.lock().requests.extract_if(|_, request| request.held().is_some()).collect();
        held.iter()
            .filter_map(|(_, request)| request.held())
            .for_each(|decision| self.target.address.withdraw(decision));
    }
}

impl Request {
    pub fn held(&self) -> Option<DecisionId> {
        match self {
            Self::Held(decision) => Some(*decision),
            _ => None,
        }
    }
}
