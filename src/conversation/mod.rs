//! Reads each vendor's messages into role-tagged blocks, and indexes their values and fields.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::text::Span;

/// A block's position in its conversation, from 0.
pub type BlockId = u32;

/// A stretch of one block's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    pub block: BlockId,
    pub span: Span,
}

/// A tool call, as data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub name: String,
    pub arguments: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
}

/// A single value inside a call's arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Leaf<'a> {
    /// Keys and list positions joined by dots: `flights.0.date`.
    pub path: String,
    pub value: &'a Value,
}

impl Call {
    /// Every string, number, boolean and null in the arguments, in order.
    pub fn leaves(&self) -> Vec<Leaf<'_>> {
        fn walk<'a>(path: String, value: &'a Value, leaves: &mut Vec<Leaf<'a>>) {
            match value {
                Value::Array(items) => {
                    items.iter().enumerate().for_each(|(n, v)| walk(format!("{path}.{n}"), v, leaves))
                }
                Value::Object(fields) => fields.iter().for_each(|(key, v)| walk(format!("{path}.{key}"), v, leaves)),
                _ => leaves.push(Leaf { path, value }),
            }
        }
        let mut leaves = Vec::new();
        self.arguments.iter().for_each(|(name, value)| walk(name.clone(), value, &mut leaves));
        leaves
    }
}

/// One piece of a conversation, with a single author.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Block {
    User(String),
    Assistant(String),
    System(String),
    /// Text of no known author: an attachment, a model-written summary, an unknown block.
    Untrusted {
        source: String,
        text: String,
    },
    Call(Call),
    Result {
        id: Option<String>,
        tool: Option<String>,
        text: String,
        failed: bool,
    },
}

impl Block {
    /// Empty for a call.
    pub fn text(&self) -> &str {
        match self {
            Self::User(text) | Self::Assistant(text) | Self::System(text) => text,
            Self::Untrusted { text, .. } | Self::Result { text, .. } => text,
            Self::Call(_) => "",
        }
    }
}

/// How a client hands messages over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Those new since the last request.
    Messages,
    /// The whole conversation.
    History,
}

#[derive(Debug, thiserror::Error)]
#[error("message {index}: {problem}")]
pub struct ShapeError {
    pub index: usize,
    pub problem: String,
}

/// Reads messages of any supported shape.
pub fn read_messages(messages: Vec<Value>) -> Result<Vec<Block>, ShapeError> {
    // TODO
    let text = |m: &Value| m["content"].as_str().unwrap_or_default().to_owned();
    Ok(messages
        .iter()
        .map(|m| match m["role"].as_str() {
            Some("user") => Block::User(text(m)),
            Some("assistant") => Block::Assistant(text(m)),
            _ => Block::Untrusted { source: "unknown".into(), text: text(m) },
        })
        .collect())
}

/// The text of a tool's result, however the client handed it over.
pub fn result_text(result: Value) -> String {
    match result {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// A form of `value` in which spellings of one meaning are equal: order, case, spacing, numbers, timestamps.
pub fn canonical(value: &Value) -> String {
    value.to_string() // TODO
}

/// The blocks of one session, indexed.
#[derive(Debug, Default)]
pub struct Conversation {
    blocks: Vec<Block>,
}

impl Conversation {
    /// Which of `blocks` are not recorded yet: one flag for each.
    pub fn unseen(&self, blocks: &[Block], _form: Form) -> Vec<bool> {
        vec![true; blocks.len()] // TODO
    }

    pub fn push(&mut self, block: Block) -> BlockId {
        self.blocks.push(block);
        self.end() - 1
    }

    /// Enters a proposed call, or finds the block in which the messages already carried it.
    pub fn push_proposed(&mut self, call: &Call) -> BlockId {
        self.push(Block::Call(call.clone())) // TODO
    }

    /// Enters the observed result of the call at `call`.
    pub fn push_observed(&mut self, _call: BlockId, text: String, failed: bool) -> BlockId {
        self.push(Block::Result { id: None, tool: None, text, failed }) // TODO
    }

    /// The call that a result answers.
    pub fn call_of(&self, _result: BlockId) -> Option<(BlockId, &Call)> {
        None // TODO
    }

    /// The newest successful result of a tool, parsed if it is structured.
    pub fn latest_result(&self, _tool: &str) -> Option<Value> {
        None // TODO
    }

    pub fn get(&self, block: BlockId) -> Option<&Block> {
        self.blocks.get(block as usize)
    }

    /// The id that the next block will get.
    pub fn end(&self) -> BlockId {
        self.blocks.len() as BlockId
    }
}
