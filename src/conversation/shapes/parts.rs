//! The parts of a message: text, calls, results, and all the rest, which is untrusted.

use serde_json::{Map, Value};

use super::object::Object;
use super::results::{readable, reports_failure, unwrap_output};
use super::{Reader, Role, result_text, wrappers};
use crate::conversation::{Block, Call};

const CALL_IDS: &[&str] = &["call_id", "callId", "tool_call_id", "toolCallId", "tool_use_id", "id"];
const TOOL_NAMES: &[&str] = &["name", "tool_name", "toolName"];

/// Parts that the user never sees and that hold nothing from outside.
const UNSPOKEN: &[&str] =
    &["thinking", "redacted_thinking", "reasoning", "step-start", "item_reference", "cache-point"];

impl Reader {
    pub(super) fn parts(&mut self, role: Role, content: Value) {
        let parts = match content {
            Value::Array(parts) => parts,
            single => vec![single],
        };
        let texts = parts.iter().map(|part| part.as_str().or(part["text"].as_str()).unwrap_or_default());
        let enclosed = if role == Role::User { wrappers::enclosed_parts(&texts.collect::<Vec<_>>()) } else { None };
        for (at, part) in parts.into_iter().enumerate() {
            let source = enclosed.as_ref().filter(|(_, parts)| parts.contains(&at)).map(|(source, _)| *source);
            self.part(source.map_or(role, Role::Untrusted), part);
        }
    }

    fn part(&mut self, role: Role, part: Value) {
        let mut part = match part {
            Value::Object(fields) => Object(fields),
            Value::String(text) => return self.spoken(role, text),
            other => return self.text(Role::Untrusted("unknown"), readable(other)),
        };
        if let Some(kind) = part.string(&["type", "part_kind", "kind"]) {
            self.typed_part(role, &kind, part);
        } else if let Some(call) = part.take(&["functionCall", "function_call"]) {
            self.call(None, call.into());
        } else if let Some(response) = part.take(&["functionResponse", "function_response"]) {
            self.result(response.into(), false);
        } else if !part.flag("thought") {
            if let Some(text) = part.string(&["text"]) {
                return self.spoken(role, text);
            }
            self.text(Role::Untrusted("attachment"), readable(part.0.into()));
        }
    }

    pub(super) fn typed_part(&mut self, role: Role, kind: &str, mut part: Object) {
        match kind {
            "text" | "input_text" | "output_text" | "refusal" => match part.string(&["text", "content", "refusal"]) {
                Some(text) => self.spoken(role, text),
                None => self.text(Role::Untrusted(kind), readable(part.0.into())),
            },
            "tool-call" | "builtin-tool-call" | "tool_call_chunk" => self.call(None, part),
            "tool-result" | "tool-return" | "builtin-tool-return" | "function_call_result" => self.result(part, false),
            "tool-error" => self.result(part, true),
            "retry-prompt" if part.0.get("tool_name").is_some_and(Value::is_string) => self.result(part, true),
            "tool-invocation" if part.has("toolInvocation") => {
                self.call_with_result(None, part.object(&["toolInvocation"]))
            }
            "dynamic-tool" | "mcp_call" => self.call_with_result(None, part),
            "tool-approval-request" | "tool-approval-response" => {}
            _ if UNSPOKEN.contains(&kind) => {}
            _ if kind.ends_with("tool_use") => self.call(None, part),
            _ if kind.ends_with("tool_result") || kind.ends_with("_call_output") => self.result(part, false),
            _ => match (kind.strip_prefix("tool-"), kind.strip_suffix("_call")) {
                (Some(tool), _) if part.has("toolCallId") => self.call_with_result(Some(tool), part),
                (_, Some(tool)) => self.call_with_result(Some(tool), part),
                _ => self.text(Role::Untrusted(kind), readable(part.0.into())),
            },
        }
    }

    /// Text under a role, less whatever a host or a framework has put there in the user's name.
    fn spoken(&mut self, role: Role, text: String) {
        match (role == Role::User).then(|| wrappers::foreign_part(&text)).flatten() {
            Some((source, span)) => {
                self.text(role, text[..span.start].to_owned());
                self.text(Role::Untrusted(source), span.of(&text).to_owned());
                self.text(role, text[span.end..].to_owned());
            }
            None => self.text(role, text),
        }
    }

    /// `tool` names a vendor's built-in tool, whose calls carry no name.
    pub(super) fn call(&mut self, tool: Option<&str>, mut part: Object) {
        let call = read_call(tool, &mut part);
        self.blocks.push(Block::Call(call));
    }

    /// A part that holds a call and, once that has run, its result too.
    fn call_with_result(&mut self, tool: Option<&str>, mut part: Object) {
        if part.is("state", &["input-streaming", "partial-call"]) {
            return;
        }
        let call = read_call(tool, &mut part);
        let (id, tool) = (call.id.clone(), Some(call.name.clone()));
        self.blocks.push(Block::Call(call));
        let error = part.take(&["errorText", "error"]);
        let failed = error.is_some() || part.is("state", &["output-error", "output-denied"]) || is_flagged(&part);
        let output = error.or_else(|| part.take(&["output", "result", "results", "outputs"]));
        let has_ended = failed || output.is_some() || part.is("state", &["output-available"]);
        if has_ended && !part.flag("preliminary") {
            self.push_result(id, tool, output.unwrap_or_default(), failed);
        }
    }

    pub(super) fn result(&mut self, mut part: Object, failed: bool) {
        let (id, tool) = (part.id(CALL_IDS), part.string(TOOL_NAMES));
        let (output, wrapped_failure) = unwrap_output(&mut part);
        self.push_result(id, tool, output, failed || wrapped_failure || is_flagged(&part));
    }

    fn push_result(&mut self, id: Option<String>, tool: Option<String>, output: Value, failed: bool) {
        // MCP flags a failure beside the content, and Anthropic's own tools in the type of it.
        let flagged = output["isError"] == true || output["type"].as_str().is_some_and(|kind| kind.ends_with("_error"));
        let text = if output.is_null() { String::new() } else { result_text(output) };
        let failed = failed || flagged || reports_failure(&text);
        self.blocks.push(Block::Result { id, tool, text, failed });
    }
}

fn is_flagged(part: &Object) -> bool {
    let outcome = part.0.get("outcome").and_then(Value::as_str);
    part.flag("is_error")
        || part.flag("isError")
        || part.is("status", &["error", "failed", "incomplete"])
        || outcome.is_some_and(|outcome| outcome != "success")
}

fn read_call(tool: Option<&str>, part: &mut Object) -> Call {
    let id = part.id(CALL_IDS);
    let mut nested = part.object(&["function", "custom"]);
    let holder = if nested.0.is_empty() { part } else { &mut nested };
    let name = holder.string(TOOL_NAMES).unwrap_or_else(|| tool.unwrap_or_default().to_owned());
    let arguments = match holder.take(&["arguments", "args", "input", "action", "operation"]) {
        None => Map::new(),
        Some(Value::Object(fields)) => fields,
        Some(Value::String(text)) if text.trim().is_empty() => Map::new(),
        // Free-form or broken arguments are kept whole, so that an echo of them can still be told.
        Some(Value::String(text)) => serde_json::from_str(&text).unwrap_or_else(|_| whole_input(text.into())),
        Some(other) => whole_input(other),
    };
    Call { name, arguments, id }
}

fn whole_input(input: Value) -> Map<String, Value> {
    Map::from_iter([("input".to_owned(), input)])
}
