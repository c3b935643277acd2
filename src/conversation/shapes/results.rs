//! The text of a tool's result, and whether it reports a failure.

use serde_json::{Map, Value};

use super::object::Object;
use crate::conversation::fields::Tree;

/// The types of content block that MCP, Anthropic, OpenAI and Vercel list in a result.
const TEXT_BLOCKS: &[&str] = &["text", "input_text", "output_text"];
const OTHER_BLOCKS: &[&str] =
    &["image", "image_url", "input_image", "input_file", "audio", "media", "document", "resource", "resource_link"];
const BLOCK_METADATA: &[&str] = &["type", "id", "annotations", "cache_control", "citations", "_meta", "meta"];
const MCP_RESULT_FIELDS: &[&str] = &["content", "structuredContent", "isError", "_meta", "resultType"];

/// The text of a tool's result, however the client handed it over.
pub fn result_text(result: Value) -> String {
    match result {
        Value::String(text) => text,
        Value::Array(blocks) if are_content_blocks(&blocks) => {
            blocks.into_iter().map(block_text).collect::<Vec<_>>().join("\n")
        }
        Value::Object(fields) if is_mcp_result(&fields) => mcp_text(Object(fields)),
        other => other.to_string(),
    }
}

fn are_content_blocks(items: &[Value]) -> bool {
    let is_block = |item: &Value| match item["type"].as_str() {
        Some(kind) if TEXT_BLOCKS.contains(&kind) => item["text"].is_string(),
        kind => kind.is_some_and(|kind| OTHER_BLOCKS.contains(&kind)),
    };
    // A tool's own list of, say, documents has such types too, but no plain text block among them.
    items.iter().all(is_block) && items.iter().any(is_plain_text)
}

/// Whether nothing that a model could read is lost by keeping only the block's text.
fn is_plain_text(block: &Value) -> bool {
    let is_spare = |(key, value): (&String, &Value)| {
        key == "text" || value.is_null() || (BLOCK_METADATA.contains(&key.as_str()) && is_terse(value))
    };
    block["text"].is_string() && block.as_object().is_some_and(|fields| fields.iter().all(is_spare))
}

fn is_terse(metadata: &Value) -> bool {
    const LONGEST: usize = 120;
    let text = metadata.to_string();
    text.len() <= LONGEST && !text.contains([' ', '\\', '@'])
}

fn block_text(mut block: Value) -> String {
    if is_plain_text(&block) { result_text(block["text"].take()) } else { readable(block) }
}

fn is_mcp_result(fields: &Map<String, Value>) -> bool {
    let blocks = fields.get("content").and_then(Value::as_array);
    let has_content = |blocks: &Vec<Value>| {
        are_content_blocks(blocks) || (blocks.is_empty() && fields.contains_key("structuredContent"))
    };
    blocks.is_some_and(has_content) && fields.keys().all(|key| MCP_RESULT_FIELDS.contains(&key.as_str()))
}

/// A server should repeat its structured content as text. Where it has not, both are kept.
fn mcp_text(mut result: Object) -> String {
    let mut texts: Vec<_> = result.list(&["content"]).into_iter().map(block_text).collect();
    let repeats = |structured: &Value| {
        // The SDKs wrap anything but an object in an object of one field.
        let sole = structured.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.values().next());
        let is_text_of = |value: &Value, text: &String| {
            value == text || serde_json::from_str::<Value>(text).is_ok_and(|parsed| parsed == *value)
        };
        let is_repeated = |value: &Value| match (value, texts.as_slice()) {
            (_, [text]) if is_text_of(value, text) => true,
            (Value::Array(items), _) => {
                items.len() == texts.len() && items.iter().zip(&texts).all(|(item, text)| is_text_of(item, text))
            }
            _ => false,
        };
        is_repeated(structured) || sole.is_some_and(is_repeated)
    };
    let structured = result.take(&["structuredContent"]).filter(|structured| !repeats(structured));
    let metadata = result.take(&["_meta"]).filter(|metadata| !is_terse(metadata));
    texts.extend(structured.into_iter().chain(metadata).map(|value| value.to_string()));
    texts.join("\n")
}

/// Every string and number in a block, a line each, without its type and its binary data.
pub fn readable(block: Value) -> String {
    const LONGEST_NAME: usize = 32;
    let mut lines = Vec::new();
    let mut pending = vec![block];
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => lines.push(text),
            Value::Number(number) => lines.push(number.to_string()),
            Value::Array(items) => pending.extend(items.into_iter().rev()),
            Value::Object(fields) => {
                for (key, value) in fields.into_iter().rev().filter(|(key, value)| !is_packaging(key, value)) {
                    // A key that is no plain name is data, such as an address or a sentence.
                    let is_name = key.len() <= LONGEST_NAME && key.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
                    pending.push(value);
                    pending.extend((!is_name && key != "base64").then(|| key.into()));
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }
    lines.join("\n")
}

fn is_packaging(key: &str, value: &Value) -> bool {
    const SHORTEST_BINARY: usize = 256;
    let Some(text) = value.as_str() else { return false };
    let payload = text.strip_prefix("data:").and_then(|url| url.split_once(";base64,")).map(|(_, payload)| payload);
    let holds_data = payload.is_some() || matches!(key, "data" | "blob" | "base64" | "image" | "encrypted_content");
    let is_base64 = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=-_".contains(&byte));
    let is_label = matches!(key, "type" | "media_type" | "mediaType" | "mime_type" | "mimeType") && !text.contains(' ');
    is_label || (holds_data && text.len() >= SHORTEST_BINARY && is_base64(payload.unwrap_or(text)))
}

/// A result's output without the vendor's envelope, and whether that envelope flags a failure.
pub fn unwrap_output(part: &mut Object) -> (Value, bool) {
    if let Some(response) = part.take(&["response"]) {
        // Gemini's response must be an object, so its SDKs wrap a tool's return value in one.
        let mut response = Object::from(response);
        let sole = if response.0.len() == 1 { response.take(&["output", "result"]) } else { None };
        return (sole.unwrap_or(Value::Object(response.0)), false);
    }
    let is_vercel = part.has("toolCallId") || part.has("callId");
    let mut output = part.take(&["content", "output", "result", "parts", "text"]).unwrap_or_default();
    if let Some(error) = part.take(&["error"]).filter(is_set) {
        return (if is_set(&output) { output } else { error }, true);
    }
    let (key, failed) = match output["type"].as_str().filter(|_| is_vercel) {
        Some("text") if output.get("text").is_some() => ("text", false),
        Some("text" | "json" | "content") => ("value", false),
        Some("error-text" | "error-json") => ("value", true),
        Some("execution-denied") => return (output["reason"].take(), true),
        _ => return (output, false),
    };
    (output.get_mut(key).map(Value::take).unwrap_or(output), failed)
}

/// Whether a result that no flag marks as failed plainly says that it did.
pub fn reports_failure(text: &str) -> bool {
    const OPENINGS: &[&str] = &["traceback (most", "<tool_use_error>", "fatal:", "an error occurred", "mcp error"];
    let text = text.trim_start();
    let opening = text[..text.floor_char_boundary(64)].to_ascii_lowercase();
    let opening = opening.trim_start_matches(['"', '[']);
    let (name, rest) = opening
        .split_at(opening.find(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c)).unwrap_or(opening.len()));
    let is_exception = (name.ends_with("error") || name.ends_with("exception")) && rest.starts_with([':', '(']);
    let is_in_list = text.starts_with('[') && rest.starts_with('"');
    let is_error = matches!(name.trim_end_matches('.'), "error" | "failed") && !is_in_list;
    is_exception || is_error || OPENINGS.iter().any(|start| opening.starts_with(start)) || is_error_object(text)
}

fn is_error_object(text: &str) -> bool {
    let may_be = text.starts_with('{') && ["rror", "success", "ok\"", "ok'"].iter().any(|sign| text.contains(sign));
    let Some(tree) = may_be.then(|| Tree::parse(text)).flatten() else { return false };
    ["error", "errors", "isError", "is_error"].iter().any(|key| tree.top_field(key).as_ref().is_some_and(is_set))
        || ["success", "ok"].iter().any(|key| tree.top_field(key) == Some(Value::Bool(false)))
        || tree.top_field("status").is_some_and(|status| status == "error")
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        other => other != 0,
    }
}
