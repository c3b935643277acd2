//! The client for Rust programs.

use std::path::Path;

use serde_json::{Map, Value};

use super::agent::{Append, Decision, Observe, Open, Propose, Wait};
use super::{Call, Client, ClientError, Home, Outcome, Verdict, launch};

/// How long one `wait` lasts. The policy's own time-out ends the escalation.
const WAIT_MS: u64 = 60_000;

/// One agent's session with the daemon. It blocks, so call it off an async runtime's threads.
///
/// ```no_run
/// use secondkey::{Call, Guard, Guarded, Outcome};
/// use serde_json::json;
///
/// let mut guard = Guard::start("customer-42")?;
/// guard.add(vec![json!({"role": "user", "content": "Where is order #W1001?"})])?;
///
/// let call: Call = serde_json::from_value(json!({"name": "get_order", "arguments": {"order_id": "#W1001"}}))?;
/// let for_the_model = match guard.call(call, None, |arguments| (Outcome::Ok, format!("{arguments:?}: shipped")))? {
///     Guarded::Ran(result) => result,
///     Guarded::Refused(decision) => decision.message,
/// };
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Guard {
    client: Client,
    session: String,
}

/// What became of a guarded call.
#[derive(Debug)]
#[must_use]
pub enum Guarded {
    /// It ran. This is its result as the model may see it: secrets masked, or a notice in place of an injection.
    Ran(String),
    /// It did not run. Give the model the decision's `message`.
    Refused(Box<Decision>),
}

impl Guard {
    /// Connects to this user's daemon, starting `secondkey` from the `PATH` if none runs.
    pub fn start(session: impl Into<String>) -> Result<Self, ClientError> {
        let home = Home::locate().map_err(|error| ClientError::NotStarted(error.to_string()))?;
        let client = launch::connect_or_start(&home, &home.agent_socket(), Path::new("secondkey"))?;
        Ok(Self { client, session: session.into() })
    }

    /// Connects to the daemon at this agent socket, and never starts one.
    pub fn connect(socket: impl AsRef<Path>, session: impl Into<String>) -> Result<Self, ClientError> {
        Ok(Self { client: Client::connect(socket)?, session: session.into() })
    }

    /// Declares all of the session's tools, as OpenAI, Anthropic, Gemini or MCP definitions.
    pub fn declare(&mut self, tools: &[Value]) -> Result<(), ClientError> {
        let tools = Some(serde_json::value::to_raw_value(tools)?);
        self.client.request(&Open { session: self.session.clone(), tools, ..Open::default() }).map(drop)
    }

    /// Enters new messages, in any vendor's shape.
    pub fn add(&mut self, messages: Vec<Value>) -> Result<(), ClientError> {
        self.client
            .request(&Append { session: self.session.clone(), messages: Some(messages), ..Append::default() })
            .map(drop)
    }

    /// Runs `tool` only if the call is allowed, waiting for an operator if it is escalated.
    ///
    /// `tool` gets the arguments to use, which an operator may have edited. It has not run if this returns an error,
    /// unless that is [`ClientError::Unreported`].
    pub fn call(
        &mut self,
        call: Call,
        facts: Option<Map<String, Value>>,
        tool: impl FnOnce(Map<String, Value>) -> (Outcome, String),
    ) -> Result<Guarded, ClientError> {
        let propose = Propose { session: self.session.clone(), call, facts, editable: true, ..Propose::default() };
        let mut decision = self.client.request(&propose)?;
        while decision.verdict == Verdict::Escalate {
            decision = self.client.request(&Wait { decision: decision.decision, timeout_ms: WAIT_MS })?;
        }
        if decision.verdict != Verdict::Allow {
            return Ok(Guarded::Refused(decision.into()));
        }
        let (outcome, result) = tool(decision.arguments_to_run(&propose.call.arguments)?);
        let seen = self.client.request(&Observe::new(decision.decision, outcome, result.as_str()));
        let shown = seen.map_err(|cause| ClientError::Unreported(cause.into()))?.text.unwrap_or(result);
        Ok(Guarded::Ran(if decision.arguments.is_some() { format!("{}\n{shown}", decision.message) } else { shown }))
    }
}
