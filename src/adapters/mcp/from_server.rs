//! The server's messages on their way to the client. A tool's result goes on only once the daemon has recorded it.

use std::io::Write;
use std::sync::Arc;

use serde_json::{Value, json};

use super::filter::{Filter, refusal};
use super::message::{self, Message, Reply};
use super::relay::{Relay, Released, Request};
use crate::adapters::json::{mend, string};

pub struct FromServer {
    relay: Arc<Relay>,
    filter: Filter,
}

impl FromServer {
    pub fn new(relay: &Arc<Relay>) -> Self {
        Self { relay: Arc::clone(relay), filter: Filter::new(relay) }
    }

    pub fn take(&mut self, line: &[u8]) {
        let text = mend(line);
        let changed = match Message::read(&text) {
            Ok(message) if message.is_response() => match self.request_of(&message) {
                Some((id, request)) => self.response(request, &message).map(|reply| message::response(id, reply)),
                None => return drop_line("answers no request"),
            },
            Ok(message) => self.notification(&message),
            // A more lenient client might find a result in it.
            Err(_) if text.contains('{') => return drop_line("is not one JSON-RPC message"),
            Err(_) => None,
        };
        self.relay.to_client(changed.as_deref().unwrap_or(line));
    }

    /// Clients match ids loosely, so `"4"` for `4`, or an answer to a held call, would carry a result past us.
    fn request_of<'a>(&self, response: &'a Message) -> Option<(&'a Value, Request)> {
        let Some(id) = &response.id else {
            return (!response.has_result()).then_some((&Value::Null, Request::Other));
        };
        let mut state = self.relay.state.lock();
        state.requests.get(id).filter(|request| request.held().is_none())?;
        Some((id, state.finish(id)?))
    }

    /// Like the methods below, gives what to send in its place, if anything.
    fn response(&mut self, request: Request, response: &Message) -> Option<Reply> {
        if matches!(request, Request::Held(_) | Request::Other) {
            return None;
        }
        let Some(reply) = response.reply() else {
            let error = refusal("the server's response holds both a result and an error, or neither");
            return self.reply(request, Err(error.clone())).or(Some(Err(error)));
        };
        self.reply(request, reply)
    }

    fn reply(&mut self, request: Request, reply: Reply) -> Option<Reply> {
        match (request, reply) {
            (Request::Held(_) | Request::Other, _) | (Request::ListTools, Err(_)) => None,
            (Request::ListTools, Ok(listing)) => self.filter.listing(&listing),
            (Request::Read(source), Ok(content) | Err(content)) => self.filter.outside_text(source, content),
            (Request::Call(call), Ok(result)) => self.call_result(*call, result).map(Ok),
            (Request::Call(call), Err(error)) => self.filter.error(Some(call.decision), &error).map(Err),
            (Request::Task(task), Ok(state)) => self.task_state(&task, state).map(Ok),
            (Request::Task(task), Err(error)) => {
                let decision = self.relay.state.lock().decision_on(&task);
                self.filter.error(decision, &error).map(Err)
            }
        }
    }

    fn call_result(&mut self, call: Released, result: Value) -> Option<Value> {
        let task = result["task"]["taskId"].as_str().or(result["taskId"].as_str());
        if has_content(&result) || (task.is_none() && result["resultType"] != "input_required") {
            return self.final_result(&call, result);
        }
        if let Some(task) = task.map(str::to_owned) {
            self.relay.state.lock().tasks.push((task.clone(), call.decision));
            // It may be over already.
            return self.task_state(&task, result);
        }
        let request_state = result.get("requestState").filter(|state| !state.is_null()).cloned();
        self.relay.state.lock().interrupted.push((call, request_state));
        None
    }

    fn final_result(&mut self, call: &Released, result: Value) -> Option<Value> {
        let mut filtered = |result| self.filter.result(Some(call.decision), result, call.wants_result_type);
        let Some(edit) = &call.edit else { return filtered(result) };
        // Else the model would take it for the result of its own arguments.
        let mut result = filtered(result.clone()).unwrap_or(result);
        if let Some(Value::Array(content)) = result.get_mut("content") {
            content.push(json!({"type": "text", "text": edit.note}));
        }
        Some(result)
    }

    /// `tasks/result` gives the call's result itself; `tasks/get` and `notifications/tasks` a state that may hold it.
    fn task_state(&mut self, task: &str, mut state: Value) -> Option<Value> {
        let is_result = has_content(&state) || !state.is_object();
        if !is_result && state["result"].is_null() && state["error"].is_null() {
            return None;
        }
        let decision = self.relay.state.lock().decision_on(task);
        let is_typed = !state["resultType"].is_null() || !state["result"]["resultType"].is_null();
        if is_result {
            return self.filter.result(decision, state, is_typed);
        }
        let part = |name| Some(&state[name]).filter(|part| !part.is_null());
        let result = part("result").and_then(|result| self.filter.result(decision, result.clone(), is_typed));
        let error = part("error").and_then(|error| self.filter.error(decision, error));
        let mut is_changed = false;
        for (name, filtered) in [("result", result), ("error", error)] {
            if let Some(filtered) = filtered {
                (state[name], is_changed) = (filtered, true);
            }
        }
        is_changed.then_some(state)
    }

    fn notification(&mut self, notification: &Message) -> Option<Vec<u8>> {
        let method = notification.method.as_deref()?;
        let params = match method {
            "notifications/progress" => self.progress(notification.params()),
            "notifications/tasks" => {
                let state = notification.params();
                let task = string(&state["taskId"]).to_owned();
                self.task_state(&task, state)
            }
            _ => None,
        };
        Some(message::notification(method, params?))
    }

    /// Progress must rise, also from our last notification to the server's first.
    fn progress(&self, mut params: Value) -> Option<Value> {
        let sent = *self.relay.state.lock().progress_sent.get(params.get("progressToken")?)?;
        for counter in ["progress", "total"] {
            if let Some(count) = params[counter].as_f64() {
                params[counter] = (count + f64::from(sent)).into();
            }
        }
        Some(params)
    }
}

/// A client of the older revision shows content to the model whatever the result calls itself.
fn has_content(result: &Value) -> bool {
    let content = &result["content"];
    !content.as_array().map_or(content.is_null(), Vec::is_empty) || !result["structuredContent"].is_null()
}

fn drop_line(why: &str) {
    let _ = writeln!(std::io::stderr(), "secondkey: dropped a line from the server that {why}");
}
