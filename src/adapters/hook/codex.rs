//! Codex's dialect. It reads answers strictly: one unknown key voids the answer, and the tool runs.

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

/// Those of the host's own notes that carry outside text. The others are boilerplate.
const OUTSIDE_TEXT: [&str; 3] = ["<user_shell_command>", "<subagent_notification>", "<skill>"];

pub struct Codex;

impl Dialect for Codex {
    fn name(&self) -> &'static str {
        Host::Codex.name()
    }

    fn event(&self, payload: &Payload) -> Result<Event> {
        Ok(match payload.hook_event_name.as_str() {
            "SessionStart" => Event::Start,
            "UserPromptSubmit" => {
                let text = payload.prompt()?;
                let message = match payload.agent_id {
                    Some(_) => untrusted("subagent brief", text),
                    None => said("user", text),
                };
                Event::Prompt(Prompt { length: text.len(), messages: vec![message], precedes_transcript: false })
            }
            "PreToolUse" => Event::Call(payload.call()?),
            "PermissionRequest" => payload.call().map_or(Event::Other, Event::Permission),
            "PostToolUse" => {
                let response = payload.response();
                Ran::event(payload.call()?, response["isError"] == true, Output::of_mcp(response))
            }
            "Stop" => payload.stop(),
            _ => payload.other()?,
        })
    }

    fn read_row(&self, row: &Value, reading: &mut Reading) {
        let payload = &row["payload"];
        match (string(&row["type"]), string(&payload["type"])) {
            ("response_item", "message") if !reading.is_side => read_message(payload, reading),
            ("response_item", "function_call_output" | "custom_tool_call_output") => {
                let text = Output::of(payload["output"].clone()).text();
                let (header, output) = text.split_once("\nOutput:\n").unwrap_or(("", &text));
                // No hook fires for what a command prints before it ends.
                if header.contains("Process running with session ID") {
                    reading.untrusted("running command", output);
                } else if reading.is_history && !reading.is_side {
                    reading.untrusted("earlier tool result", output);
                }
            }
            ("event_msg", "item_completed") if !reading.is_history => read_failed_call(&payload["item"], reading),
            _ => {}
        }
    }

    fn approve(&self, _call: &Call, edited: Option<&Map<String, Value>>) -> Answer {
        // An "allow" that changes nothing counts as a failed hook.
        edited.map_or(Answer::Silence, Answer::edited)
    }

    fn replace(&self, _ran: &Ran, observation: &Observation) -> Answer {
        let text = observation.text.as_deref().filter(|text| !text.trim().is_empty());
        Answer::Json(json!({"decision": "block", "reason": text.unwrap_or("(nothing is left of this result)")}))
    }

    fn asks_again(&self) -> bool {
        true
    }
}

/// Project instructions and the host's own notes also travel under the role `user`; each part names its author.
fn read_message(message: &Value, reading: &mut Reading) {
    let marks = &message["internal_chat_message_metadata_passthrough"]["content_item_metadata"];
    for (n, part) in items(&message["content"]).iter().enumerate() {
        let text = string(&part["text"]);
        match (string(&message["role"]), marks[n]["provenance"]["type"].as_str()) {
            ("assistant", _) => reading.said("assistant", text),
            ("user", Some("user")) => {
                reading.mark.due = None;
                reading.said("user", text);
            }
            ("user", Some("harness")) if !OUTSIDE_TEXT.iter().any(|tag| text.starts_with(tag)) => {}
            ("user", Some("agents_md")) => reading.untrusted("AGENTS.md", text),
            // Versions that mark nothing: the row that the prompt event announced.
            ("user", None) if reading.mark.due.take_if(|due| due.length == text.len()).is_some() => {
                reading.said("user", text);
            }
            ("user", author) => reading.untrusted(author.unwrap_or("added to the prompt"), text),
            _ => {}
        }
    }
}

/// An MCP result with `isError` raises no hook.
fn read_failed_call(item: &Value, reading: &mut Reading) {
    if item["type"] == "McpToolCall" && item["result"]["isError"] == true {
        let call = Call {
            name: format!("mcp__{}__{}", string(&item["server"]), string(&item["tool"])),
            arguments: item["arguments"].as_object().cloned().unwrap_or_default(),
            id: item["id"].as_str().map(str::to_owned),
        };
        reading.unhooked.push(Ran { call, failed: true, output: Output::of_mcp(item["result"].clone()) });
    }
}
