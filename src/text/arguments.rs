//! A call's arguments as a flat list, with names that cannot pass for others.

use std::borrow::Cow;

use serde_json::{Map, Value};

/// A value with nothing inside it. Unlike a leaf of the guard's, it may be an empty list or object.
#[derive(Debug)]
pub struct Argument<'a> {
    /// As findings and traces have it. `{"a.b": 1}` and `{"a": {"b": 1}}` share one.
    pub path: String,
    /// The path with its odd keys quoted, so that no other argument has the same.
    pub name: String,
    /// As in RFC 6901.
    pub pointer: String,
    pub value: &'a Value,
}

impl<'a> Argument<'a> {
    fn new(parent: Option<&Self>, key: &str, shown: &str, value: &'a Value) -> Self {
        let step = key.replace('~', "~0").replace('/', "~1");
        match parent {
            None => Self { path: key.into(), name: shown.into(), pointer: format!("/{step}"), value },
            Some(Self { path, name, pointer, .. }) => Self {
                path: format!("{path}.{key}"),
                name: format!("{name}.{shown}"),
                pointer: format!("{pointer}/{step}"),
                value,
            },
        }
    }

    /// Whether the guard traces it.
    pub fn is_leaf(&self) -> bool {
        !self.value.is_array() && !self.value.is_object()
    }

    fn fields(parent: Option<&Self>, fields: &'a Map<String, Value>) -> impl DoubleEndedIterator<Item = Self> {
        fields.iter().map(move |(key, value)| Self::new(parent, key, &key_text(key), value))
    }
}

pub fn arguments(all: &Map<String, Value>) -> Vec<Argument<'_>> {
    let mut found = Vec::new();
    let mut stack: Vec<_> = Argument::fields(None, all).rev().collect();
    while let Some(next) = stack.pop() {
        match next.value {
            Value::Array(items) if !items.is_empty() => {
                stack.extend(items.iter().enumerate().rev().map(|(n, item)| {
                    let index = n.to_string();
                    Argument::new(Some(&next), &index, &index, item)
                }))
            }
            Value::Object(fields) if !fields.is_empty() => stack.extend(Argument::fields(Some(&next), fields).rev()),
            _ => found.push(next),
        }
    }
    found
}

/// A key gets quotes where it could pass for a list's index, for two keys, or for a shorter one.
pub fn key_text(key: &str) -> Cow<'_, str> {
    if key.bytes().all(|byte| byte.is_ascii_digit()) || key.contains(['.', '"', ' ', '\t', '\n']) {
        return format!("\"{}\"", key.replace('\\', r"\\").replace('"', "\\\"")).into();
    }
    key.into()
}
