//! Values that cannot pass for others.

use serde_json::Value;

use super::{Highlight, Ink, Text};

/// A string gets quotes where it could pass for another type, or where its ends would not show.
pub fn value_text(value: &Value, highlights: impl IntoIterator<Item = Highlight>) -> Text {
    let Value::String(string) = value else {
        return Text::of(value.to_string(), Ink::Literal);
    };
    let text = Text::of(string, Ink::Value).highlight(highlights);
    let ambiguous = string.is_empty()
        || string.starts_with([' ', '"'])
        || string.ends_with(' ')
        || matches!(string.as_str(), "true" | "false" | "null" | "[]" | "{}")
        || string.parse::<serde_json::Number>().is_ok();
    if ambiguous { Text::of("\"", Ink::Muted).join(text).then("\"", Ink::Muted) } else { text }
}
