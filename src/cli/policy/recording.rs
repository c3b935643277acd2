//! Reads recorded conversations: a JSON array or JSON Lines, of the messages of one or of many whole ones.

use std::io::Read;

use anyhow::Context;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

/// Where requests and logs keep their messages.
const MESSAGE_KEYS: [&str; 5] = ["messages", "contents", "input", "history", "conversation"];
/// Where they keep a system prompt that is not a message.
const SYSTEM_KEYS: [&str; 2] = ["system", "instructions"];

#[derive(Default)]
pub struct Recording {
    pub messages: Vec<Value>,
    /// What stood beside the messages: `id`, `tools`, `facts`, `cwd` and `home` count.
    pub details: Map<String, Value>,
}

/// Hands over each conversation as soon as it is read, so that a long file need not fit in memory.
pub fn read(input: impl Read, mut each: impl FnMut(Recording) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let mut loose = Recording::default();
    for value in serde_json::Deserializer::from_reader(input).into_iter::<Box<RawValue>>() {
        let value = value.context("this is not JSON or JSON Lines in UTF-8")?;
        let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(value.get()) else {
            sort(&value, &mut loose, &mut each)?;
            continue;
        };
        let mut listed = Recording::default();
        items.into_iter().try_for_each(|item| sort(item, &mut listed, &mut each))?;
        if !listed.messages.is_empty() {
            each(listed)?;
        }
    }
    if loose.messages.is_empty() { Ok(()) } else { each(loose) }
}

/// Hands `value` over if it is a whole conversation, and else takes it for one more message of `around`.
fn sort(
    value: &RawValue,
    around: &mut Recording,
    each: &mut impl FnMut(Recording) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut details = match serde_json::from_str(value.get())? {
        Value::Array(messages) => return each(Recording { messages, details: Map::new() }),
        Value::Object(fields) => fields,
        _ => anyhow::bail!("this holds a bare value where a message or a conversation should be"),
    };
    let is_message = !details.contains_key("messages") && ["role", "type"].iter().any(|key| details.contains_key(*key));
    let key = MESSAGE_KEYS.into_iter().find(|key| !is_message && details.get(*key).is_some_and(Value::is_array));
    let Some(Value::Array(messages)) = key.and_then(|key| details.remove(key)) else {
        around.messages.push(details.into());
        return Ok(());
    };
    let system = SYSTEM_KEYS.iter().filter_map(|key| details.remove(*key)).filter(|prompt| !prompt.is_null());
    let messages = system.map(|prompt| json!({"role": "system", "content": prompt})).chain(messages).collect();
    each(Recording { messages, details })
}
