//! As much of MCP's messages as the proxy reads or writes, in the revisions 2025-11-25 and 2026-07-28.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::adapters::json::value_or_text;

/// Reading one fails on a batch and on a repeated key, which the other side might read differently.
#[derive(Deserialize)]
pub struct Message<'a> {
    pub id: Option<Value>,
    pub method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
    #[serde(borrow)]
    pub error: Option<&'a RawValue>,
}

impl<'a> Message<'a> {
    pub fn read(text: &'a str) -> serde_json::Result<Self> {
        // serde would also read a struct from an array.
        if !text.trim_start().starts_with('{') {
            return Err(serde::de::Error::custom("it is not a JSON object"));
        }
        serde_json::from_str(text)
    }

    pub fn params(&self) -> Value {
        self.params.map(value_or_text).unwrap_or_default()
    }

    pub fn tool_call(&self) -> serde_json::Result<ToolCall<'a>> {
        serde_json::from_str(self.params.map_or("{}", RawValue::get))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall<'a> {
    pub name: String,
    /// As sent, so that the daemon rules on the very text that the server gets.
    #[serde(borrow)]
    pub arguments: Option<&'a RawValue>,
    #[serde(default, rename = "_meta")]
    pub meta: Value,
    pub request_state: Option<Value>,
    pub input_responses: Option<Value>,
}

impl ToolCall<'_> {
    pub fn arguments(&self) -> Map<String, Value> {
        self.arguments.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }

    /// Whether the client speaks a revision in which every result must say its type.
    pub fn wants_result_type(&self) -> bool {
        !self.meta["io.modelcontextprotocol/protocolVersion"].is_null()
    }
}

/// The model reads a tool's error. A JSON-RPC error may never reach it.
pub fn tool_error(text: &str, with_result_type: bool) -> Value {
    let mut result = json!({"content": [{"type": "text", "text": text}], "isError": true});
    if with_result_type {
        result["resultType"] = "complete".into();
    }
    result
}

pub fn response(id: &Value, result: Value) -> Vec<u8> {
    line(&json!({"jsonrpc": "2.0", "id": id, "result": result}))
}

pub fn error(id: &Value, code: i32, message: &str) -> Vec<u8> {
    line(&json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}))
}

pub fn progress(token: &Value, progress: u32, message: &str) -> Vec<u8> {
    let params = json!({"progressToken": token, "progress": progress, "message": message});
    line(&json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params}))
}

pub fn line(message: &Value) -> Vec<u8> {
    format!("{message}\n").into_bytes()
}
