//! Reads recorded conversations: a JSON array or JSON Lines, of the messages of one or of many whole ones.

use std::io::Read;

use anyhow::Context;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::adapters::Host;
use crate::adapters::hook::{host_of_row, messages_of_rows};
use crate::text::json::mend;

/// What can be read, to finish a sentence.
pub const READABLE: &str = "messages in the shape of OpenAI, Anthropic, Gemini, LangChain, Pydantic AI or Vercel, \
    or a transcript of Claude Code";

/// Where requests and logs keep their messages.
const MESSAGE_KEYS: [&str; 5] = ["messages", "contents", "input", "history", "conversation"];
/// Where they keep a system prompt that is not a message.
const SYSTEM_KEYS: [&str; 4] = ["system", "instructions", "systemInstruction", "system_instruction"];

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
    if loose.messages.iter().any(|row| host_of_row(row).is_some()) {
        loose = of_transcript(&loose.messages)?;
    }
    if loose.messages.is_empty() { Ok(()) } else { each(loose) }
}

fn of_transcript(rows: &[Value]) -> anyhow::Result<Recording> {
    let first = |key| rows.iter().find_map(|row| row.get(key)).cloned().unwrap_or_default();
    // A transcript does not say whose it is, and people try their own.
    let home = std::env::home_dir().map(|home| home.to_string_lossy().into_owned());
    let details = [("id", first("sessionId")), ("cwd", first("cwd")), ("home", home.into())];
    let details = details.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
    Ok(Recording { messages: messages_of_rows(rows)?, details })
}

/// Hands `value` over if it is a whole conversation, and else takes it for one more message of `around`.
fn sort(
    value: &RawValue,
    around: &mut Recording,
    each: &mut impl FnMut(Recording) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let value = serde_json::from_str(&mend(value.get().as_bytes()))?;
    // Codex records its calls under other names than its hooks report, and Gemini CLI does not mark the user's words.
    if let Some(host) = host_of_row(&value).filter(|host| *host != Host::ClaudeCode) {
        anyhow::bail!(
            "this is a transcript of {host}, and dry-run reads only {READABLE}. To try a policy on {host}, \
             use `secondkey replay --policy FILE` on the sessions that its hooks have recorded"
        );
    }
    let mut details = match value {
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
    let message = |prompt: Value| json!({"role": "system", "content": prompt.get("parts").unwrap_or(&prompt)});
    let messages = system.map(message).chain(messages).collect();
    each(Recording { messages, details })
}
