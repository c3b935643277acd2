//! What hooks of all hosts have in common, and what each host's dialect must supply.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::claude_code::ClaudeCode;
use super::codex::Codex;
use super::cursor::Cursor;
use super::gemini::Gemini;
use super::transcript::Reading;
use crate::adapters::json::value_or_text;
use crate::adapters::output::Output;
use crate::adapters::{Host, Target};
use crate::protocol::agent::{Observation, Observe};
use crate::protocol::{Call, Outcome};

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

/// A hook's standard input. Hosts add fields weekly, so unknown ones are ignored.
#[derive(Deserialize)]
pub struct Payload<'a> {
    pub hook_event_name: String,
    pub session_id: Option<String>,
    pub transcript_path: Option<PathBuf>,
    pub tool_name: Option<String>,
    pub tool_input: Option<Value>,
    pub tool_use_id: Option<String>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    pub cwd: Option<String>,
    pub permission_mode: Option<String>,
    pub turn_id: Option<String>,
    /// Set inside a subagent.
    pub agent_id: Option<String>,
    pub prompt: Option<String>,
    #[serde(alias = "prompt_response")]
    pub last_assistant_message: Option<String>,
    pub error: Option<Value>,
    pub mcp_context: Option<Value>,
    pub tool_output: Option<String>,
    cursor_version: Option<String>,
    conversation_id: Option<String>,
}

impl Payload<'_> {
    pub fn call(&self) -> Result<Call> {
        let name = self.tool_name.clone().context("it has no tool_name")?;
        let Some(Value::Object(arguments)) = self.tool_input.clone() else { bail!("its tool_input is not an object") };
        Ok(Call { name, arguments, id: self.tool_use_id.clone() })
    }

    pub fn response(&self) -> Value {
        self.tool_response.map(value_or_text).unwrap_or_default()
    }

    pub fn prompt(&self) -> Result<&str> {
        self.prompt.as_deref().context("it has no prompt")
    }

    pub fn stop(&self) -> Event {
        Event::Stop(self.last_assistant_message.clone().unwrap_or_default())
    }

    /// An event that the dialect has no use for. Another host's call must not pass for one.
    pub fn other(&self) -> Result<Event> {
        let name = &self.hook_event_name;
        ensure!(self.tool_name.is_none() || name.starts_with("Permission"), "{name:?} is not one of its tool events");
        Ok(Event::Other)
    }
}

pub enum Event {
    Start,
    Prompt(Prompt),
    /// A call is about to run.
    Call(Call),
    /// The host is about to ask its user about a call.
    Permission(Call),
    Ran(Box<Ran>),
    /// The turn ended with this text.
    Stop(String),
    Other,
}

/// A prompt event does not prove that the user spoke. Its row in the transcript, written later, does.
pub struct Prompt {
    pub length: usize,
    /// What to record if the host keeps no transcript.
    pub messages: Vec<Value>,
    /// Whether the host may yet create a transcript that is missing now.
    pub precedes_transcript: bool,
}

pub struct Ran {
    pub call: Call,
    pub failed: bool,
    pub output: Output,
}

impl Ran {
    pub fn event(call: Call, failed: bool, output: Output) -> Event {
        Event::Ran(Box::new(Self { call, failed, output }))
    }

    pub fn report(&self, target: &Target, session: &str) -> Observe {
        // No host says whether a call that failed changed anything, so none counts as refused.
        let outcome = if self.failed { Outcome::Failed } else { Outcome::Ok };
        Observe {
            session: Some(session.to_owned()),
            call: Some(self.call.clone()),
            ..target.report(outcome, self.output.text())
        }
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

pub struct Input {
    pub dialect: &'static dyn Dialect,
    pub event: Event,
    pub session: String,
    pub cwd: Option<String>,
    pub transcript: Option<PathBuf>,
    /// The transcript is a subagent's, in which no user speaks.
    pub side_transcript: bool,
    pub turn: Option<String>,
    pub has_prompt: bool,
}

impl Input {
    pub fn read(host: Host, text: &str) -> Result<Self> {
        let payload: Payload = serde_json::from_str(text)?;
        let is_cursor = payload.cursor_version.is_some();
        let dialect: &dyn Dialect = match host {
            _ if is_cursor => &Cursor,
            Host::ClaudeCode => &ClaudeCode,
            Host::Codex => &Codex,
            Host::Gemini => &Gemini,
        };
        let event = dialect.event(&payload)?;
        // A resumed Gemini CLI starts by naming a file that it then abandons.
        let has_transcript = !(is_cursor || (host == Host::Gemini && matches!(event, Event::Start)));
        Ok(Self {
            dialect,
            event,
            has_prompt: dialect.has_prompt(&payload),
            session: payload.session_id.or(payload.conversation_id).context("it has no session_id")?,
            cwd: payload.cwd,
            transcript: payload.transcript_path.filter(|_| has_transcript),
            side_transcript: host == Host::Codex && payload.agent_id.is_some(),
            turn: payload.turn_id,
        })
    }
}

pub fn said(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}
