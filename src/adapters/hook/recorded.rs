//! A finished transcript of Claude Code, as its hooks would have reported it.

use anyhow::Result;
use foldhash::HashMap;
use serde_json::{Value, json};

use super::claude_code::ClaudeCode;
use super::dialect::Dialect;
use super::input::{Event, Input};
use super::transcript::Reading;
use crate::adapters::Host;
use crate::adapters::json::{items, string};

/// The host whose transcripts hold a row like this one.
pub fn host_of_row(row: &Value) -> Option<Host> {
    match string(&row["type"]) {
        "user" | "assistant" if row["sessionId"].is_string() && row["message"].is_object() => Some(Host::ClaudeCode),
        "session_meta" | "response_item" if row["payload"].is_object() => Some(Host::Codex),
        _ => (row["sessionId"].is_string() && row["projectHash"].is_string()).then_some(Host::Gemini),
    }
}

/// The messages, calls and results in the rows of a transcript of Claude Code.
pub fn messages_of_rows(rows: &[Value]) -> Result<Vec<Value>> {
    let (mut reading, mut calls) = (Reading::default(), HashMap::default());
    let mut messages = Vec::new();
    for row in rows {
        ClaudeCode.read_row(row, &mut reading);
        // The dialect passes on only the results that failed. Here all are needed, and are added below.
        messages.extend(reading.messages.drain(..).filter(|message| message["role"] != "tool"));
        for block in items(&row["message"]["content"]) {
            if block["type"] == "tool_use" {
                calls.insert(string(&block["id"]), block);
                messages.push(json!({"role": "assistant", "content": [block]}));
            } else if block["type"] == "tool_result" {
                let (id, failed) = (string(&block["tool_use_id"]), block["is_error"] == true);
                let content = match calls.remove(id).zip(row.get("toolUseResult")) {
                    Some((call, response)) if !failed => reported(call, response)?,
                    _ => block["content"].clone(),
                };
                messages.push(json!({"role": "tool", "tool_call_id": id, "content": content, "is_error": failed}));
            }
        }
    }
    Ok(messages)
}

/// What the hook would have made of a call's response.
fn reported(call: &Value, response: &Value) -> Result<Value> {
    let payload = json!({
        "hook_event_name": "PostToolUse",
        "session_id": "",
        "tool_name": call["name"],
        "tool_input": call["input"].as_object().cloned().unwrap_or_default(),
        "tool_response": response,
    });
    Ok(match Input::read(Host::ClaudeCode, &payload.to_string())?.event {
        Event::Ran(ran) => ran.output.text().into(),
        _ => response.clone(),
    })
}
