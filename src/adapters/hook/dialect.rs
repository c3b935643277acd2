//! What each host's dialect must supply, and the answers that it can give.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::input::{Event, Payload, Ran};
use super::transcript::Reading;
use crate::protocol::Call;
use crate::protocol::agent::Observation;

pub trait Dialect: Sync {
    /// The session's `agent`.
    fn name(&self) -> &'static str;

    fn event(&self, payload: &Payload) -> Result<Event>;

    /// Takes from one row of the transcript what no hook delivers.
    fn read_row(&self, row: &Value, reading: &mut Reading);

    /// Lets a call run that an operator approved, with `edited` for its arguments.
    fn approve(&self, call: &Call, edited: Option<&Map<String, Value>>) -> Answer;

    /// Gives the model the observation's text in place of a result.
    fn replace(&self, ran: &Ran, observation: &Observation) -> Answer;

    /// Whether the host runs the arguments that `approve` gives it.
    fn runs_edits(&self) -> bool {
        true
    }

    /// Whether the host raises [`Event::Permission`] before it asks about a call that `approve` let through.
    fn asks_again(&self) -> bool {
        false
    }

    /// Whether a person is at a prompt of the host's own, which a hook can force.
    fn has_prompt(&self, _payload: &Payload) -> bool {
        false
    }
}

pub enum Answer {
    /// No objection; the host's own permissions apply.
    Silence,
    Json(Value),
    Deny(String),
}

impl Answer {
    /// `fields`, as the output that is specific to `event`.
    pub fn specific(event: &str, mut fields: Value) -> Self {
        fields["hookEventName"] = event.into();
        Self::Json(json!({"hookSpecificOutput": fields}))
    }

    /// Claude Code's and Codex's way to run other arguments.
    pub fn edited(arguments: &Map<String, Value>) -> Self {
        let note = format!("An operator changed this call's arguments. It ran with: {}", json!(arguments));
        let fields = json!({"permissionDecision": "allow", "updatedInput": arguments, "additionalContext": note});
        Self::specific("PreToolUse", fields)
    }
}
