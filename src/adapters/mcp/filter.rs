//! Reports what a server sent to the daemon. Each method gives what the client must get in its place, if anything.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::message::{self, Reply};
use super::relay::Relay;
use crate::adapters::link::Link;
use crate::adapters::output::Output;
use crate::adapters::words::{unrecorded, unruled, untrusted};
use crate::protocol::agent::{Append, Observation, Observe};
use crate::protocol::rpc::{Request, RpcError};
use crate::protocol::{Call, ClientError, DecisionId, Outcome, Shown};

pub struct Filter {
    relay: Arc<Relay>,
    link: Link,
}

impl Filter {
    pub fn new(relay: &Arc<Relay>) -> Self {
        Self { relay: Arc::clone(relay), link: Link::to(&relay.target.address) }
    }

    pub fn listing(&mut self, listing: &Value) -> Option<Reply> {
        let Some(tools) = listing["tools"].as_array() else {
            return Some(Err(refusal("the server's list of tools is unreadable")));
        };
        self.relay.learn_tools(tools);
        // Once for all pages. A call that comes sooner, or after this failed, declares them itself.
        if listing["nextCursor"].is_null() {
            let _ = self.relay.declare(&mut self.link);
        }
        None
    }

    /// Resources and prompts pass unchanged, but what they say must count as outside text.
    pub fn outside_text(&mut self, source: &str, content: Value) -> Option<Reply> {
        let text = Output::without(content, &|key, _| matches!(key, "_meta" | "uri" | "role" | "cacheScope")).text();
        let messages = Some(vec![untrusted(source, &text)]);
        let append = Append { session: self.relay.session.clone(), messages, ..Append::default() };
        self.request(&append).err().map(|cause| Err(refusal(cause)))
    }

    pub fn result(&mut self, decision: Option<DecisionId>, result: Value, with_result_type: bool) -> Option<Value> {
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

    /// No code says that nothing changed: a server may answer "invalid params" for what its tool returned.
    pub fn error(&mut self, decision: Option<DecisionId>, error: &Value) -> Option<Value> {
        let text = match (error["message"].as_str(), &error["data"]) {
            (None, _) => error.to_string(),
            (Some(message), Value::Null) => message.to_owned(),
            (Some(message), data) => format!("{message}\n{data}"),
        };
        let Observation { action, text } = self.observe(decision, Outcome::Failed, text);
        let code = error["code"].as_i64().unwrap_or(RpcError::INTERNAL.into());
        (action != Shown::Pass).then(|| json!({"code": code, "message": text.unwrap_or_default()}))
    }

    fn observe(&mut self, decision: Option<DecisionId>, outcome: Outcome, text: String) -> Observation {
        let mut report = Observe { decision, ..self.relay.target.report(outcome, text) };
        if decision.is_none() {
            // A task of an earlier run. The new id keeps it from passing for a repeat.
            let id = Some(jiff::Timestamp::now().as_nanosecond().to_string());
            report.call = Some(Call { name: "tasks/result".into(), arguments: Map::new(), id });
            report.session = Some(self.relay.session.clone());
        }
        self.request(&report).unwrap_or_else(unrecorded)
    }

    fn request<R: Request>(&mut self, params: &R) -> Result<R::Reply, ClientError> {
        self.relay.declare(&mut self.link)?;
        self.link.request(params)
    }
}

pub fn refusal(cause: impl std::fmt::Display) -> Value {
    message::error(RpcError::INTERNAL, &unruled(cause))
}
