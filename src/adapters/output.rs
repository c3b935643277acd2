//! A tool's result as one text for the daemon, and the daemon's filtered text back in the result's own shape.

use serde_json::{Map, Value, json};

use super::json::string;

const STRUCTURED: &str = "structuredContent";
/// Keys for what has no place among the fields of a structured result.
const TEXT_KEY: &str = "(text)";
const VALUE_KEY: &str = "(value)";

/// Picks, by its key, a part of a result that the model does not read.
type Skip<'a> = &'a dyn Fn(&str, &Value) -> bool;

pub struct Output {
    value: Value,
    /// The strings that the model reads, apart from structured content, each with its rank among all in `value`.
    texts: Vec<(usize, String)>,
    structured: Option<Structured>,
}

/// How an MCP result's structured form relates to its text.
enum Structured {
    /// The text is its JSON.
    Same,
    /// It is an object with one key, which holds the text.
    Wraps(String),
    /// They differ, and the daemon must see both.
    Differs,
}

impl Output {
    /// Every string in `value`, except labels and binary data.
    pub fn of(value: impl Into<Value>) -> Self {
        Self::without(value.into(), &|_, _| false)
    }

    /// The same, less what `skip` picks.
    pub fn without(mut value: Value, skip: Skip) -> Self {
        let mut texts = Vec::new();
        let mut rank = 0;
        each_string(&mut value, "", false, skip, &mut |text, is_read| {
            texts.extend(is_read.then(|| (rank, text.clone())));
            rank += 1;
        });
        Self { value, texts, structured: None }
    }

    /// The result of `tools/call`. Some clients show the model its text and some its structured form.
    pub fn of_mcp(result: Value) -> Self {
        let mut output = Self::without(result, &|key, _| matches!(key, STRUCTURED | "_meta" | "annotations"));
        output.structured = output.value.get(STRUCTURED).filter(|data| !data.is_null()).map(|data| {
            let text = output.joined();
            let only_field =
                data.as_object().filter(|fields| fields.len() == 1).and_then(|fields| fields.iter().next());
            match only_field {
                Some((key, field)) if is_label(key) && *field == text => Structured::Wraps(key.clone()),
                _ if serde_json::from_str::<Value>(&text).is_ok_and(|parsed| parsed == *data) => Structured::Same,
                _ => Structured::Differs,
            }
        });
        output
    }

    /// What the daemon records and filters. Structured fields stay at the top, where policies name them.
    pub fn text(&self) -> String {
        let text = self.joined();
        let Some(Structured::Differs) = self.structured else { return text };
        let mut fields = match &self.value[STRUCTURED] {
            Value::Object(fields) if !fields.contains_key(TEXT_KEY) && !fields.contains_key(VALUE_KEY) => {
                fields.clone()
            }
            other => Map::from_iter([(VALUE_KEY.to_owned(), other.clone())]),
        };
        if !text.is_empty() {
            fields.insert(TEXT_KEY.to_owned(), text.into());
        }
        Value::Object(fields).to_string()
    }

    /// The result with `filtered` for its text. Hosts ignore a replacement that lacks the tool's own shape.
    pub fn with_text(&self, filtered: &str) -> Value {
        let mut value = self.value.clone();
        let lines_kept = self.has_lines_of(filtered);
        let longest = self.texts.iter().max_by_key(|(_, text)| text.len()).map(|(rank, _)| *rank);
        let mut lines = filtered.split('\n');
        let mut ranks = self.texts.iter().map(|(rank, _)| *rank).peekable();
        let mut rank = 0;
        each_string(&mut value, "", false, &|_, _| false, &mut |text, _| {
            match ranks.next_if_eq(&rank) {
                None => {}
                Some(_) if lines_kept => *text = lines.by_ref().take(count_lines(text)).collect::<Vec<_>>().join("\n"),
                taken if taken == longest => *text = filtered.to_owned(),
                // It may be one of a fixed set of words, which the host checks.
                Some(_) if is_label(text) => {}
                Some(_) => text.clear(),
            }
            rank += 1;
        });
        value
    }

    /// Both forms of an MCP result, filtered. `None` if `filtered` no longer fits the structured one.
    pub fn with_mcp_text(&self, filtered: &str) -> Option<Value> {
        let (text, data) = match &self.structured {
            None => (filtered.to_owned(), None),
            Some(Structured::Same) => (filtered.to_owned(), Some(serde_json::from_str(filtered).ok()?)),
            Some(Structured::Wraps(key)) => (filtered.to_owned(), Some(json!({key: filtered}))),
            Some(Structured::Differs) => {
                let mut fields: Map<String, Value> = serde_json::from_str(filtered).ok()?;
                let text = string(&fields.shift_remove(TEXT_KEY).unwrap_or_default()).to_owned();
                (text, Some(fields.shift_remove(VALUE_KEY).unwrap_or(fields.into())))
            }
        };
        let mut result = self.with_text(&text);
        let fields = result.as_object_mut()?;
        if self.texts.len() > 1 && !self.has_lines_of(&text) {
            fields.insert("content".into(), json!([{"type": "text", "text": text}]));
        }
        fields.extend(data.map(|data| (STRUCTURED.to_owned(), data)));
        Some(result)
    }

    fn joined(&self) -> String {
        self.texts.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n")
    }

    /// Whether each string can take back its own lines of `filtered`.
    fn has_lines_of(&self, filtered: &str) -> bool {
        self.texts.iter().map(|(_, text)| count_lines(text)).sum::<usize>() == count_lines(filtered)
    }
}

fn count_lines(text: &str) -> usize {
    text.split('\n').count()
}

/// Visits each string with whether the model reads it. The parser limits the depth.
fn each_string(value: &mut Value, key: &str, skipped: bool, skip: Skip, visit: &mut dyn FnMut(&mut String, bool)) {
    let skipped = skipped || skip(key, value);
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, key, skipped, skip, visit)),
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(key, field)| each_string(field, key, skipped, skip, visit))
        }
        Value::String(text) => {
            let is_read = !skipped && is_for_the_model(key, text);
            visit(text, is_read);
        }
        _ => {}
    }
}

fn is_for_the_model(key: &str, text: &str) -> bool {
    match key {
        _ if text.is_empty() => false,
        "type" | "mode" | "status" | "resultType" | "mimeType" | "media_type" => !is_label(text),
        "data" | "blob" | "base64" => !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)),
        _ => true,
    }
}

/// Too short and plain to hold an instruction or a secret: `text`, `image/png`.
fn is_label(text: &str) -> bool {
    text.len() <= 24 && text.bytes().all(|byte| byte.is_ascii_lowercase() || b"_-/+".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(text: &str) -> Value {
        json!({"type": "text", "text": text})
    }

    #[test]
    fn a_secret_is_masked_in_every_form_and_nothing_else_changes() {
        let image = json!({"type": "image", "data": "AAAA", "mimeType": "image/png"});
        let resource = json!({"type": "resource", "resource": {"uri": "file:///a", "text": "x\nSECRET"}});
        for (result, sent) in [
            (json!({"content": [text("a SECRET"), image], "_meta": {"k": "v"}}), "a SECRET"),
            (json!({"content": [text("one"), resource]}), "one\nfile:///a\nx\nSECRET"),
            (json!({"content": [text(r#"{"k": "SECRET"}"#)], STRUCTURED: {"k": "SECRET"}}), r#"{"k": "SECRET"}"#),
            (json!({"content": [text("SECRET")], STRUCTURED: {"result": "SECRET"}}), "SECRET"),
            (json!({"content": [text("fine")], STRUCTURED: {"k": "SECRET"}}), r#"{"k":"SECRET","(text)":"fine"}"#),
            (json!({"content": [text("SECRET")], STRUCTURED: [1]}), r#"{"(value)":[1],"(text)":"SECRET"}"#),
            (json!({"content": [], STRUCTURED: {"(text)": "SECRET"}}), r#"{"(value)":{"(text)":"SECRET"}}"#),
        ] {
            let output = Output::of_mcp(result.clone());
            assert_eq!(output.text(), sent);
            let masked = output.with_mcp_text(&sent.replace("SECRET", "***")).unwrap();
            assert_eq!(masked.to_string(), result.to_string().replace("SECRET", "***"));
        }
    }

    #[test]
    fn a_text_that_lost_lines_replaces_every_string_and_keeps_the_shape() {
        let output = Output::of(json!({"kind": "shell", "out": "long\noutput", "err": "Also this", "n": 1}));
        assert_eq!(output.with_text("withheld"), json!({"kind": "shell", "out": "withheld", "err": "", "n": 1}));
    }
}
