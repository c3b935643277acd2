//! Gemini CLI's dialect.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::dialect::{Answer, Dialect};
use super::input::{Event, Payload, Prompt, Ran};
use super::transcript::Reading;
use crate::adapters::Host;
use crate::adapters::json::{items, string};
use crate::adapters::output::Output;
use crate::adapters::words::{said, untrusted};
use crate::protocol::Call;
use crate::protocol::agent::Observation;

const FILES_FOLLOW: &str = "--- Content from referenced files ---";
/// With model steering on, the host sends a background command's output under this line, as it does a typed hint.
const STEERING: &str = "User steering update:";
const ECHO_FOLLOWS: &str = " Here is the updated code:";

pub struct Gemini;

impl Dialect for Gemini {
    fn name(&self) -> &'static str {
        Host::Gemini.name()
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        Ok(match payload.hook_event_name.as_str() {
            "SessionStart" => Event::Start,
            "BeforeAgent" => {
                let text = payload.prompt()?;
                Event::Prompt(Prompt { length: text.len(), messages: split_prompt(text), precedes_transcript: false })
            }
            "BeforeTool" => Event::Call(call(payload)?),
            "AfterTool" => {
                let (call, response) = (call(payload)?, payload.response());
                let error = response["error"]["message"].as_str();
                let text = result_text(&call, &response["llmContent"], error);
                let exited_badly = call.name == "run_shell_command" && text.contains("\nExit Code: ");
                Ran::event(call, error.is_some() || exited_badly, Output::of(text))
            }
            "AfterAgent" => payload.stop(),
            _ => payload.other()?,
        })
    }

    fn read_row(&self, row: &Value, reading: &mut Reading) {
        match string(&row["type"]) {
            "gemini" if row["id"].as_str() != reading.mark.last_row.as_deref() => {
                let text: String = parts(&row["content"]).collect();
                if !text.is_empty() {
                    reading.mark.last_row = row["id"].as_str().map(str::to_owned);
                    reading.said("assistant", &text);
                }
            }
            "user" => read_user_row(row, reading),
            _ => {}
        }
    }

    fn approve(&self, call: &Call, edited: Option<&Map<String, Value>>) -> Answer {
        // No answer of a hook skips this host's own confirmation.
        let Some(arguments) = edited else { return Answer::Silence };
        // By its documentation an edit is merged over the old arguments, so a removed one would still run.
        match call.arguments.keys().find(|name| !arguments.contains_key(*name)) {
            Some(removed) => Answer::Deny(format!("An operator wants this call made again without {removed:?}.")),
            None => Answer::specific("BeforeTool", json!({"tool_input": arguments})),
        }
    }

    fn replace(&self, _ran: &Ran, observation: &Observation) -> Answer {
        // The replacement reaches the model as an error, which would invite it to repeat the call.
        let text = observation.text.as_deref().unwrap_or_default();
        Answer::Json(json!({"decision": "deny", "reason": format!("The call ran. Its result, filtered:\n{text}")}))
    }
}

/// An MCP tool gets the name that the other hosts give it, so that one policy serves all three.
fn call(payload: &Payload) -> Result<Call> {
    let mut call = payload.call()?;
    if let Some(mcp) = &payload.mcp_context
        && let (Some(server), Some(tool)) = (mcp["server_name"].as_str(), mcp["tool_name"].as_str())
    {
        call.name = format!("mcp__{server}__{tool}");
    }
    Ok(call)
}

/// Content is a string, a part or a list of either.
fn parts(content: &Value) -> impl Iterator<Item = &str> {
    let each = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    each.iter().filter_map(|part| part.as_str().or(part["text"].as_str()))
}

fn result_text(call: &Call, content: &Value, error: Option<&str>) -> String {
    let mut texts: Vec<_> = parts(content).map(unwrap_untrusted).collect();
    texts.extend(error.map(unwrap_untrusted).filter(|error| !texts.iter().any(|text| text.contains(error))));
    let text = texts.join("\n");
    // The model's own words would come back as a tool's.
    match text.split_once(ECHO_FOLLOWS) {
        Some((outcome, _)) if call.name == "write_file" => outcome.to_owned(),
        _ => text,
    }
}

/// The host puts results in tags, which would hide that one is JSON.
fn unwrap_untrusted(text: &str) -> &str {
    let inside =
        || text.strip_prefix("<untrusted_context")?.split_once(">\n")?.1.strip_suffix("\n</untrusted_context>");
    inside().unwrap_or(text)
}

fn split_prompt(text: &str) -> Vec<Value> {
    match text.split_once(FILES_FOLLOW) {
        _ if text.starts_with(STEERING) => vec![untrusted("steering update", text)],
        Some((words, files)) => vec![said("user", words.trim_end()), untrusted("referenced files", files)],
        None => vec![said("user", text)],
    }
}

/// The host writes summaries and its own feedback as the user too. Only the row that a prompt event announced counts.
fn read_user_row(row: &Value, reading: &mut Reading) {
    let sent: String = parts(&row["content"]).collect();
    let mut lengths = parts(&row["content"]).scan(0, |length, part| {
        *length += part.len();
        Some(*length)
    });
    if let Some(context) = sent.strip_prefix("<session_context>") {
        let project =
            context.split_once("<project_context>").and_then(|(_, rest)| rest.rsplit_once("</project_context>"));
        reading.untrusted("GEMINI.md", project.map_or("", |(text, _)| text));
    } else if let Some(due) = reading.mark.due.take_if(|due| lengths.any(|length| length == due.length)) {
        // Other hooks' context follows the prompt.
        read_prompt(&sent[..due.length], &parts(&row["displayContent"]).collect::<String>(), reading);
    } else if sent.starts_with("I ran the following shell command") {
        reading.untrusted("shell output", &sent);
    } else if sent.starts_with(STEERING) {
        reading.messages.extend(split_prompt(&sent));
    } else if reading.is_history {
        for part in items(&row["content"]) {
            let result = Output::of(part["functionResponse"]["response"].clone()).text();
            reading.untrusted("earlier tool result", unwrap_untrusted(&result));
        }
    }
}

/// `typed` is empty if it is what was sent. A custom command expands to files and shell output with no marker.
fn read_prompt(sent: &str, typed: &str, reading: &mut Reading) {
    let (typed, has_files) = (typed.trim(), typed.contains('@') && sent.contains(FILES_FOLLOW));
    if typed.starts_with('/') && typed != sent.trim() {
        reading.said("user", typed);
        reading.untrusted("expanded command", sent);
    } else if typed.is_empty() || typed == sent.trim() || has_files {
        reading.messages.extend(split_prompt(sent));
    } else {
        // A retry that another hook asked for. It repeats what was typed, and an old yes must not count twice.
        reading.untrusted("added to the prompt", sent);
    }
}
