//! Cursor runs the hooks that it finds in Claude Code's settings, with events of its own.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::dialect::{Answer, Dialect};
use super::input::{Event, Payload, Ran};
use super::transcript::Reading;
use crate::adapters::output::Output;
use crate::protocol::Call;
use crate::protocol::agent::Observation;

/// Calls and results only: nothing in its prompt events says who wrote them.
pub struct Cursor;

impl Dialect for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        Ok(match payload.hook_event_name.as_str() {
            "preToolUse" => Event::Call(payload.call()?),
            name @ ("postToolUse" | "postToolUseFailure") => {
                let output = Output::of(payload.tool_output.as_deref().unwrap_or_default());
                Ran::event(payload.call()?, name == "postToolUseFailure", output)
            }
            _ => Event::Other,
        })
    }

    fn read_row(&self, _row: &Value, _reading: &mut Reading) {}

    fn approve(&self, _call: &Call, _edited: Option<&Map<String, Value>>) -> Answer {
        Answer::Json(json!({"permission": "allow"}))
    }

    fn replace(&self, _ran: &Ran, _observation: &Observation) -> Answer {
        Answer::Silence
    }

    fn runs_edits(&self) -> bool {
        false
    }
}
