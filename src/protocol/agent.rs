//! The methods of `agent.sock`.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::rpc::{Done, methods};
use super::{Audience, Call, DecisionId, OnInjection, Outcome, Resolution, Severity, Shown, Verdict, arguments};
use crate::guard::event::is_default;

methods! {
    "open": Open => Done,
    "append": Append => Done,
    "propose": Propose => Decision,
    "wait": Wait => Decision,
    "withdraw": Withdraw => Done,
    "observe": Observe => Observation,
    "answer": Answer => Done,
    "bookmark": GetBookmark => Bookmark,
}

/// Describes a session. What is left out keeps its value, and repeating it records nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Open {
    pub session: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    /// The name of an installed policy.
    #[serde(default, skip_serializing_if = "is_default")]
    pub policy: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cwd: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub home: Option<String>,
    /// The session's whole set of tools; a call to any other is denied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Box<RawValue>>,
    /// Definitions to add without closing the set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub more_tools: Option<Box<RawValue>>,
    /// A lasting name for the MCP server behind `tools`. A call to a tool that has changed since escalates.
    #[serde(default, skip_serializing_if = "is_default")]
    pub server: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub audience: Option<Audience>,
    /// The agent's process, an ancestor of the caller. Its descendants cannot act as operators.
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent_pid: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Append {
    pub session: String,
    /// Those new since the last request.
    #[serde(default, skip_serializing_if = "is_default")]
    pub messages: Option<Vec<Value>>,
    /// The whole conversation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub history: Option<Vec<Value>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub bookmark: Option<MoveBookmark>,
}

/// Stores `to` with the messages. If the session's bookmark is no longer `from`, the append fails with `CONFLICT`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MoveBookmark {
    pub from: Value,
    pub to: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GetBookmark {
    pub session: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bookmark {
    /// Null until one is stored.
    pub bookmark: Value,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Propose {
    pub session: String,
    #[serde(deserialize_with = "arguments::call")]
    pub call: Call,
    #[serde(default, skip_serializing_if = "is_default")]
    pub messages: Option<Vec<Value>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub history: Option<Vec<Value>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub facts: Option<Map<String, Value>>,
    /// The client's retry key.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Option<String>,
    /// Whether the client will run arguments that an operator has edited.
    #[serde(default, skip_serializing_if = "is_default")]
    pub editable: bool,
    /// Asks for a token with which the application can answer an escalation itself.
    #[serde(default, skip_serializing_if = "is_default")]
    pub approver: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reason {
    pub check: String,
    pub message: String,
}

/// The answer to `propose` and `wait`. Run the call only on [`Verdict::Allow`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Decision {
    pub decision: DecisionId,
    pub verdict: Verdict,
    pub reasons: Vec<Reason>,
    /// For the model: why, and what would make the call acceptable.
    pub message: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub resolution: Option<Resolution>,
    /// Only after an edit: the arguments to run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub arguments: Option<Map<String, Value>>,
    /// Only after an edit of a call that held secrets: its arguments as the operator first saw them.
    /// Beside the client's own, they show which secret each placeholder stands for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub masked_arguments: Option<Map<String, Value>>,
    /// For a call that has already been observed: the recorded result, as the model may see it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub result: Option<String>,
    /// With an escalation, if `approver` asked for one and the policy permits it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub token: Option<String>,
    /// With an escalation: whether a console is attached.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attended: Option<bool>,
}

impl Decision {
    /// The arguments to run after an allow: `own`, or the operator's edit with the secrets of `own` put back.
    pub fn arguments_to_run(&self, own: &Map<String, Value>) -> Result<Map<String, Value>, UnknownPlaceholder> {
        match (&self.arguments, &self.masked_arguments) {
            (None, _) => Ok(own.clone()),
            (Some(edited), None) => Ok(edited.clone()),
            (Some(edited), Some(masked)) => super::unmask::restore(edited, masked, own),
        }
    }
}

/// An edit holds a placeholder whose secret cannot be found in the client's own arguments. Do not run the call.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the edited call holds a placeholder for a secret that could not be put back")]
pub struct UnknownPlaceholder;

/// Waits for an escalation to end, and collects its approval.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    pub decision: DecisionId,
    pub timeout_ms: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Withdraw {
    pub decision: DecisionId,
}

/// Says that a call ran. Name it by `decision`, or by `session` and `call`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Observe {
    #[serde(default, skip_serializing_if = "is_default")]
    pub decision: Option<DecisionId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub session: Option<String>,
    /// Paired with a proposal by its id, else by name and arguments. One never proposed is ruled on first.
    #[serde(default, skip_serializing_if = "is_default", deserialize_with = "arguments::optional_call")]
    pub call: Option<Call>,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "is_default")]
    pub result: Option<Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_injection: Option<OnInjection>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub withhold_at: Option<Severity>,
}

impl Observe {
    pub fn new(decision: DecisionId, outcome: Outcome, result: impl Into<Value>) -> Self {
        let (decision, result) = (Some(decision), Some(result.into()));
        Self { decision, session: None, call: None, outcome, result, on_injection: None, withhold_at: None }
    }
}

/// What to give the model in place of a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Observation {
    pub action: Shown,
    /// Left out on `pass`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: Option<String>,
}

/// The application's own answer to an escalation. After an approval, collect it with `wait`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub decision: DecisionId,
    pub token: String,
    pub answer: ApplicationAnswer,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApplicationAnswer {
    Approve,
    Deny,
    /// The host's own prompt will ask. The call leaves the queue, and `observe` tells whether it ran.
    HandOver,
}
