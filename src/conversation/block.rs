//! The pieces that a conversation is made of.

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

impl Place {
    pub fn contains(self, other: Self) -> bool {
        self.block == other.block && self.span.contains(other.span)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.block == other.block && self.span.overlaps(other.span)
    }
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
    pub(crate) fn leaves(&self) -> Vec<Leaf<'_>> {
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
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        tool: Option<String>,
        text: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        failed: bool,
    },
}

/// Who wrote a block's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    User,
    Assistant,
    System,
    Tool,
    Untrusted,
}

impl Author {
    /// Whether its text may hold the escapes of JSON, YAML or Python.
    pub(super) fn escapes(self) -> bool {
        matches!(self, Self::Tool | Self::Untrusted)
    }
}

impl Block {
    /// `None` for a call.
    pub fn author(&self) -> Option<Author> {
        match self {
            Self::User(_) => Some(Author::User),
            Self::Assistant(_) => Some(Author::Assistant),
            Self::System(_) => Some(Author::System),
            Self::Untrusted { .. } => Some(Author::Untrusted),
            Self::Result { .. } => Some(Author::Tool),
            Self::Call(_) => None,
        }
    }

    pub fn call(&self) -> Option<&Call> {
        match self {
            Self::Call(call) => Some(call),
            _ => None,
        }
    }

    /// Empty for a call.
    pub fn text(&self) -> &str {
        match self {
            Self::User(text) | Self::Assistant(text) | Self::System(text) => text,
            Self::Untrusted { text, .. } | Self::Result { text, .. } => text,
            Self::Call(_) => "",
        }
    }
}
