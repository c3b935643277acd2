//! Reads the messages of OpenAI, Anthropic, Gemini, LangChain, Pydantic AI and Vercel.
//!
//! Authorship is decided for each part, never for a whole message: vendors put tool text under the user's role.

mod object;
mod parts;
mod results;
mod wrappers;

use foldhash::HashSet;
use serde_json::Value;

use super::{Block, Call};
use object::Object;
pub use results::result_text;

#[derive(Debug, thiserror::Error)]
#[error("message {index}: {problem}")]
pub struct ShapeError {
    pub index: usize,
    pub problem: String,
}

/// Reads messages of any supported shape.
pub fn read_messages(messages: Vec<Value>) -> Result<Vec<Block>, ShapeError> {
    let mut reader = Reader { blocks: Vec::with_capacity(messages.len()), message_start: 0 };
    for (index, message) in messages.into_iter().enumerate() {
        reader.message_start = reader.blocks.len();
        reader.message(message).map_err(|problem| ShapeError { index, problem })?;
    }
    Ok(reader.blocks)
}

/// The role of a message whose calls `read_messages` passes over, because it does not know that role.
pub fn unknown_caller(message: &Value) -> Option<&str> {
    let name = message["role"].as_str().filter(|name| !matches!(*name, "tool" | "function" | "untrusted"))?;
    if Role::named(name) != Role::Untrusted(name) {
        return None;
    }
    let mut as_assistant = message.clone();
    as_assistant["role"] = "assistant".into();
    let has_call = |message| read_messages(vec![message]).is_ok_and(|read| read.iter().any(|it| it.call().is_some()));
    (has_call(as_assistant) && !has_call(message.clone())).then_some(name)
}

/// Whose words the plain text of a message is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role<'a> {
    User,
    Assistant,
    System,
    Untrusted(&'a str),
}

impl<'a> Role<'a> {
    fn named(name: &'a str) -> Self {
        match name {
            "user" | "human" => Self::User,
            "assistant" | "ai" | "model" => Self::Assistant,
            "system" | "developer" => Self::System,
            _ => Self::Untrusted(name),
        }
    }
}

struct Reader {
    blocks: Vec<Block>,
    message_start: usize,
}

impl Reader {
    fn message(&mut self, message: Value) -> Result<(), String> {
        let Value::Object(fields) = message else {
            return Err("it is not an object; write it as {\"role\": \"user\", \"content\": \"...\"}".to_owned());
        };
        let mut message = Object(fields).unwrap_langchain();
        let role = message.string(&["role"]);
        let kind = message.string(&["type", "kind"]);
        let is_chat_message = matches!(kind.as_deref(), None | Some("message" | "chat" | "ChatMessage"))
            || role.as_deref() == Some("untrusted");
        match (role.filter(|_| is_chat_message), kind) {
            (Some(name), _) => self.chat_message(&name, message),
            (None, Some(kind)) => self.typed_message(&kind, message),
            // Gemini lets a single turn go without a role, so nobody is known to have said it.
            (None, None) if message.has("parts") => self.content(Role::Untrusted("no role"), &mut message),
            (None, None) => Err("it has no role or type, so it fits none of the supported shapes: OpenAI, Anthropic, \
                 Gemini, LangChain, Pydantic AI and Vercel"
                .to_owned()),
        }
    }

    fn typed_message(&mut self, kind: &str, mut message: Object) -> Result<(), String> {
        let class = kind.trim_end_matches("Chunk").trim_end_matches("Message").to_ascii_lowercase();
        match class.as_str() {
            "human" | "ai" | "system" | "tool" | "function" => self.chat_message(&class, message)?,
            "request" => self.pydantic_request(message),
            "response" => self.content(Role::Assistant, &mut message)?,
            // LangGraph's order to delete a message.
            "remove" => {}
            _ => self.typed_part(Role::Untrusted(kind), kind, message),
        }
        Ok(())
    }

    fn chat_message(&mut self, name: &str, mut message: Object) -> Result<(), String> {
        if matches!(name, "tool" | "function") {
            self.tool_message(message);
            return Ok(());
        }
        let mut extras = message.object(&["additional_kwargs"]);
        // LangChain marks the messages that its middleware writes, such as a summary.
        let written_by = extras.string(&["lc_source"]);
        let source = if name == "untrusted" { message.string(&["name"]) } else { None };
        let role = written_by.as_deref().or(source.as_deref()).map_or(Role::named(name), Role::Untrusted);
        if role != Role::Assistant && !message.has("content") && !message.has("parts") {
            return Err("it has a role, but no content or parts".to_owned());
        }
        self.content(role, &mut message)?;
        if role == Role::Assistant {
            self.listed_calls(&mut message, &mut extras);
        }
        Ok(())
    }

    /// The calls that an assistant's message lists beside its content. LangChain repeats some of them there.
    fn listed_calls(&mut self, message: &mut Object, extras: &mut Object) {
        let mut calls = message.list(&["tool_calls"]);
        calls.append(&mut message.list(&["invalid_tool_calls"]));
        calls.extend(message.take(&["function_call"]));
        if calls.is_empty() {
            calls = extras.list(&["tool_calls"]);
        }
        if !calls.is_empty() {
            let in_content = self.blocks.split_off(self.message_start);
            let listed: HashSet<_> = calls.iter().map(|call| call["id"].as_str()).collect();
            let is_listed = |call: &Call| listed.contains(&call.id.as_deref());
            self.blocks.extend(in_content.into_iter().filter(|block| !block.call().is_some_and(is_listed)));
        }
        calls.into_iter().for_each(|call| self.call(None, Object::from(call)));
    }

    fn tool_message(&mut self, mut message: Object) {
        const RESULT_KEYS: &[&str] =
            &["toolCallId", "approvalId", "tool_use_id", "functionResponse", "function_response"];
        // Vercel and Gemini name the call in each part, where the others name it in the message.
        let names_call = |part: &Value| RESULT_KEYS.iter().any(|key| part.get(key).is_some());
        let parts = ["parts", "content"].iter().find_map(|key| message.0.get(*key)?.as_array());
        let names_itself = !message.has("parts") && (message.has("tool_call_id") || message.has("name"));
        if !names_itself && parts.is_some_and(|parts| parts.iter().any(names_call)) {
            self.parts(Role::Untrusted("tool"), message.take(&["parts", "content"]).unwrap_or_default());
        } else {
            self.result(message, false);
        }
    }

    fn pydantic_request(&mut self, mut message: Object) {
        let parts: Vec<Object> = message.list(&["parts"]).into_iter().map(Object::from).collect();
        // What a tool adds to its return value arrives as a prompt that nothing marks.
        let from_tool = parts.iter().any(|part| part.is("part_kind", &["tool-return", "retry-prompt"]));
        let prompter = if from_tool { Role::Untrusted("tool") } else { Role::User };
        self.text(Role::System, message.string(&["instructions"]).unwrap_or_default());
        for mut part in parts {
            match part.string(&["part_kind"]).as_deref().unwrap_or("unknown") {
                "user-prompt" => self.body(prompter, part.take(&["content"]).unwrap_or_default()),
                "system-prompt" => self.body(Role::System, part.take(&["content"]).unwrap_or_default()),
                kind => self.typed_part(Role::Untrusted(kind), kind, part),
            }
        }
    }

    fn content(&mut self, role: Role, message: &mut Object) -> Result<(), String> {
        let content = message.take(&["parts", "content"]).unwrap_or_default();
        if content.is_number() || content.is_boolean() {
            return Err("its content is neither text nor a list of parts".to_owned());
        }
        self.body(role, content);
        Ok(())
    }

    fn body(&mut self, role: Role, content: Value) {
        match role {
            // Parts that an outsider wrote could pose as calls and results.
            Role::Untrusted(_) => self.text(role, results::readable(content)),
            _ => self.parts(role, content),
        }
    }

    fn text(&mut self, role: Role, text: String) {
        if text.trim().is_empty() {
            return;
        }
        let last = self.blocks[self.message_start..].last_mut();
        match (role, last) {
            // One message is one turn, however many parts it comes in.
            (Role::User, Some(Block::User(turn))) | (Role::Assistant, Some(Block::Assistant(turn))) => {
                turn.push('\n');
                turn.push_str(&text);
            }
            (Role::User, _) => self.blocks.push(Block::User(text)),
            (Role::Assistant, _) => self.blocks.push(Block::Assistant(text)),
            (Role::System, _) => self.blocks.push(Block::System(text)),
            (Role::Untrusted(source), _) => self.blocks.push(Block::Untrusted { source: source.to_owned(), text }),
        }
    }
}

#[cfg(test)]
mod tests;
