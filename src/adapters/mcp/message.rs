//! As much of MCP's messages as the proxy reads or writes, in the revisions 2025-11-25 and 2026-07-28.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::adapters::json::value_or_text;

/// A result, or an error object.
pub type Reply = Result<Value, Value>;

/// Reading one fails on a batch and on a repeated key, which the other side might read differently.
#[derive(Deserialize)]
pub struct Message<'a> {
    pub id: Option<Value>,
    pub method: Option<String>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl<'a> Message<'a> {
    pub fn read(text: &'a str) -> serde_json::Result<Self> {
        // serde would also read a struct from an array.
        if !text.trim_start().starts_with('{') {
            return Err(serde::de::Error::custom("it is not a JSON object"));
        }
        // Many line readers end a line there, and would find other messages in this one.
        if text.trim_end().contains('\r') {
            return Err(serde::de::Error::custom("it holds a carriage return"));
        }
        serde_json::from_str(text)
    }

    pub fn is_response(&self) -> bool {
        self.result.is_some() || self.error.is_some() || (self.method.is_none() && self.id.is_some())
    }

    pub fn has_result(&self) -> bool {
        self.result.is_some()
    }

    /// A response's result or its error. `None` if it has both or neither, which clients read in different ways.
    pub fn reply(&self) -> Option<Reply> {
        match (self.result, self.error) {
            (Some(result), None) => Some(Ok(value_or_text(result))),
            (None, Some(error)) => Some(Err(value_or_text(error))),
            _ => None,
        }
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
    /// `None` unless they are an object.
    pub fn arguments(&self) -> Option<Map<String, Value>> {
        serde_json::from_str(self.arguments.map_or("{}", RawValue::get)).ok()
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

pub fn error(code: i32, message: &str) -> Value {
    json!({"code": code, "message": message})
}

pub fn response(id: &Value, reply: Reply) -> Vec<u8> {
    line(&match reply {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
    })
}

pub fn notification(method: &str, params: Value) -> Vec<u8> {
    line(&json!({"jsonrpc": "2.0", "method": method, "params": params}))
}

pub fn line(message: &Value) -> Vec<u8> {
    format!("{message}\n").into_bytes()
}
