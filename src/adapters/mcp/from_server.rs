//! The server's messages on their way to the client. A tool's result goes on only once the daemon has recorded it.

use std::io::Write;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::message::{self, Message};
use super::relay::{Relay, Released, Request};
use crate::adapters::json::{items, mend, string, value_or_text};
use crate::adapters::link::{Link, unrecorded, unruled, untrusted};
use crate::adapters::output::Output;
use crate::protocol::agent::{Append, Observation, Observe};
use crate::protocol::rpc::RpcError;
use crate::protocol::{Call, DecisionId, Outcome, Shown};

/// Calls that wait for the client's input. Past this the oldest is forgotten, and ruled on afresh if it returns.
const MAX_INTERRUPTED: usize = 128;

pub struct FromServer {
    relay: Arc<Relay>,
    link: Link,
}

impl FromServer {
    pub fn new(relay: &Arc<Relay>) -> Self {
        Self { relay: Arc::clone(relay), link: Link::to(&relay.target.address) }
    }

    pub fn take(&mut self, line: &[u8]) {
        let text = mend(line);
        let changed = match Message::read(&text) {
            Ok(message) if message.result.is_some() || message.error.is_some() => match self.request_of(&message) {
                Some((id, request)) => self.response(id, request, &message),
                None => return drop_line("answers no request"),
            },
            Ok(message) if message.method.as_deref() == Some("notifications/progress") => self.progress(&text),
            Ok(_) => None,
            // A more lenient client might find a result in it.
            Err(_) if text.contains('{') => return drop_line("is not one JSON-RPC message"),
            Err(_) => None,
        };
        self.relay.to_client(changed.as_deref().unwrap_or(line));
    }

    /// Clients match ids loosely, so `"4"` for `4`, or an answer to a held call, would carry a result past us.
    fn request_of<'a>(&self, response: &'a Message) -> Option<(&'a Value, Request)> {
        let Some(id) = &response.id else {
            return response.result.is_none().then_some((&Value::Null, Request::Other));
        };
        let requests = &mut self.relay.state.lock().requests;
        requests.get(id).filter(|request| request.held().is_none())?;
        Some((id, requests.remove(id)?))
    }

    /// The line to send in its place, if any.
    fn response(&mut self, id: &Value, request: Request, response: &Message) -> Option<Vec<u8>> {
        let read = |part: Option<_>| part.map(value_or_text).unwrap_or_default();
        match request {
            Request::Held(_) | Request::Other => None,
            Request::ListTools => self.list(id, &read(Some(response.result?))),
            Request::Read(source) => self.record(id, source, read(Some(response.result?))),
            Request::Call(call) => {
                self.relay.state.lock().progress_sent.remove(&call.progress_token);
                match response.result {
                    Some(_) => self.call_result(*call, read(response.result)).map(|new| message::response(id, new)),
                    None => self.filter_error(Some(call.decision), &read(response.error)).map(|new| failure(id, new)),
                }
            }
            Request::Task(task) => match response.result {
                Some(_) => self.task_result(&task, read(response.result)).map(|new| message::response(id, new)),
                None => {
                    let decision = self.relay.state.lock().tasks.remove(&task)?;
                    self.filter_error(Some(decision), &read(response.error)).map(|new| failure(id, new))
                }
            },
        }
    }

    fn list(&mut self, id: &Value, listing: &Value) -> Option<Vec<u8>> {
        if !listing["tools"].is_array() {
            return Some(message::error(id, RpcError::INTERNAL, &unruled("the server's list of tools is unreadable")));
        }
        self.relay.learn_tools(items(&listing["tools"]));
        // If this fails, each call tries again and is denied with the cause.
        let _ = self.relay.declare(&mut self.link);
        None
    }

    /// Resources and prompts pass unchanged, but what they say must count as outside text.
    fn record(&mut self, id: &Value, source: &str, content: Value) -> Option<Vec<u8>> {
        let text = Output::of(content, &|key, _| matches!(key, "_meta" | "uri" | "role" | "cacheScope")).text();
        let messages = Some(vec![untrusted(source, &text)]);
        let append = Append { session: self.relay.session.clone(), messages, ..Append::default() };
        let cause = self.relay.declare(&mut self.link).and_then(|()| self.link.request(&append)).err()?;
        Some(message::error(id, RpcError::INTERNAL, &unruled(cause)))
    }

    fn call_result(&mut self, call: Released, result: Value) -> Option<Value> {
        let task = result["task"]["taskId"].as_str().or(result["taskId"].as_str());
        if has_content(&result) || (task.is_none() && result["resultType"] != "input_required") {
            return self.filter(Some(call.decision), result, call.wants_result_type);
        }
        let mut state = self.relay.state.lock();
        if let Some(task) = task {
            state.tasks.insert(task.to_owned(), call.decision);
        } else {
            state.interrupted.insert(0, (call, result.get("requestState").filter(|state| !state.is_null()).cloned()));
            state.interrupted.truncate(MAX_INTERRUPTED);
        }
        None
    }

    /// `tasks/result` gives the call's result itself, and `tasks/get` a state that may hold it.
    fn task_result(&mut self, task: &str, mut state: Value) -> Option<Value> {
        let is_result = has_content(&state) || !state.is_object();
        let part = ["result", "error"].into_iter().find(|part| !state[part].is_null());
        if !is_result && part.is_none() {
            return None;
        }
        let decision = self.relay.state.lock().tasks.remove(task);
        let is_typed = !state["resultType"].is_null();
        match part.filter(|_| !is_result) {
            None => return self.filter(decision, state, is_typed),
            Some("error") => state["error"] = self.filter_error(decision, &state["error"])?,
            Some(_) => state["result"] = self.filter(decision, state["result"].take(), is_typed)?,
        }
        Some(state)
    }

    /// `None` if the result may pass as it is.
    fn filter(&mut self, decision: Option<DecisionId>, result: Value, with_result_type: bool) -> Option<Value> {
        // `isError` does not say that nothing changed.
        let outcome = if result["isError"] == true { Outcome::Failed } else { Outcome::Ok };
        let output = Output::of_mcp(result);
        let Observation { action, text } = self.observe(decision, outcome, output.text());
        let text = text.unwrap_or_default();
        // Only an error may lack the structured form that the tool's output schema promises.
        let as_error = || message::tool_error(&text, with_result_type);
        match action {
            Shown::Pass => None,
            Shown::Mask | Shown::Strip => Some(output.with_mcp_text(&text).unwrap_or_else(as_error)),
            Shown::Withhold => Some(as_error()),
        }
    }

    fn filter_error(&mut self, decision: Option<DecisionId>, error: &Value) -> Option<Value> {
        let never_ran = [RpcError::UNKNOWN_METHOD, RpcError::BAD_PARAMS].iter().any(|code| error["code"] == *code);
        let outcome = if never_ran { Outcome::Refused } else { Outcome::Failed };
        let text = match &error["data"] {
            _ if !error.is_object() => error.to_string(),
            Value::Null => string(&error["message"]).to_owned(),
            data => format!("{}\n{data}", string(&error["message"])),
        };
        let Observation { action, text } = self.observe(decision, outcome, text);
        let code = error["code"].as_i64().unwrap_or(RpcError::INTERNAL.into());
        (action != Shown::Pass).then(|| json!({"code": code, "message": text.unwrap_or_default()}))
    }

    fn observe(&mut self, decision: Option<DecisionId>, outcome: Outcome, text: String) -> Observation {
        let mut report = Observe { decision, ..self.relay.target.report(outcome, text) };
        if decision.is_none() {
            // A task of an earlier run, or one fetched twice. The new id keeps it from passing for a repeat.
            let id = Some(jiff::Timestamp::now().as_nanosecond().to_string());
            report.call = Some(Call { name: "tasks/result".into(), arguments: Map::new(), id });
            report.session = Some(self.relay.session.clone());
        }
        let observed = self.relay.declare(&mut self.link).and_then(|()| self.link.request(&report));
        observed.unwrap_or_else(unrecorded)
    }

    /// Progress must rise, also from our last notification to the server's first.
    fn progress(&self, text: &str) -> Option<Vec<u8>> {
        let mut notification: Value = serde_json::from_str(text).ok()?;
        let sent = *self.relay.state.lock().progress_sent.get(&notification["params"]["progressToken"])?;
        for counter in ["progress", "total"] {
            if let Some(count) = notification["params"][counter].as_f64() {
                notification["params"][counter] = (count + f64::from(sent)).into();
            }
        }
        Some(message::line(&notification))
    }
}

/// A client of the older revision shows content to the model whatever the result calls itself.
fn has_content(result: &Value) -> bool {
    !items(&result["content"]).is_empty() || !result["structuredContent"].is_null()
}

fn failure(id: &Value, error: Value) -> Vec<u8> {
    message::line(&json!({"jsonrpc": "2.0", "id": id, "error": error}))
}

fn drop_line(why: &str) {
    let _ = writeln!(std::io::stderr(), "secondkey: dropped a line from the server that {why}");
}
