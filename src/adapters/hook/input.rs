//! A hook's standard input, and the event that it reports.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::claude_code::ClaudeCode;
use super::codex::Codex;
use super::cursor::Cursor;
use super::dialect::Dialect;
use super::gemini::Gemini;
use crate::adapters::json::value_or_text;
use crate::adapters::output::Output;
use crate::adapters::{Host, Target};
use crate::protocol::agent::Observe;
use crate::protocol::{Call, Outcome};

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

/// Hosts add fields weekly, so unknown ones are ignored.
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
