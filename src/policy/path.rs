//! The dotted paths by which a policy names arguments and fields.
//!
//! `*` is one key or list position, list positions may be left out, and a key may itself hold dots.

use std::fmt;

use serde_json::{Map, Value};

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Key(&'a str),
    Position(usize),
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => key.fmt(f),
            Self::Position(position) => position.fmt(f),
        }
    }
}

/// What is left of `path` after one step; `None` if the step leads elsewhere.
pub fn follow<'p>(path: &'p str, step: Step) -> Option<&'p str> {
    let (first, rest) = path.split_once('.').unwrap_or((path, ""));
    match step {
        _ if first == "*" => Some(rest),
        Step::Position(position) => Some(if first.parse() == Ok(position) { rest } else { path }),
        Step::Key(_) if path.is_empty() => None,
        Step::Key(key) => {
            path.strip_prefix(key).and_then(|rest| rest.strip_prefix('.').or(rest.is_empty().then_some("")))
        }
    }
}

/// What is left of `path` after `steps`. It is empty if they lead to what it names, or inside that.
pub fn left_after<'p>(path: &'p str, steps: &[Step]) -> Option<&'p str> {
    steps.iter().try_fold(path, |path, &step| match step {
        _ if path.is_empty() => Some(path),
        // A backend may well read the key `address.city` as a part of `address`.
        Step::Key(key) if follow(key, Step::Key(path)).is_some_and(|_| !key.starts_with('*')) => Some(""),
        _ => follow(path, step),
    })
}

/// Whether a value is a list or an object written as text, which some tool servers parse before they use it.
pub fn hides_structure(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim_start().starts_with(['{', '[']))
}

/// What `path` names among `fields`: null for nothing, and a list for each list on the way.
///
/// Stored once-keys are made of this, so a change here lets old duplicates through.
pub fn select(fields: &Map<String, Value>, path: &str) -> Value {
    let inner = |(key, value): (&String, _)| Some(select_in(value, follow(path, Step::Key(key))?));
    let mut found: Vec<_> = fields.iter().filter_map(inner).collect();
    if found.len() > 1 { found.into() } else { found.pop().unwrap_or_default() }
}

fn select_in(value: &Value, path: &str) -> Value {
    match value {
        _ if path.is_empty() || path.split('.').all(|step| step == "*") || hides_structure(value) => value.clone(),
        Value::Object(fields) => select(fields, path),
        Value::Array(items) => {
            let item = |at: usize| select_in(&items[at], follow(path, Step::Position(at)).unwrap_or(path));
            let named = path.split('.').next().and_then(|first| first.parse().ok()).filter(|at| *at < items.len());
            named.map_or_else(|| (0..items.len()).map(item).collect(), item)
        }
        _ => Value::Null,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_selects_through_lists_maps_and_dotted_keys() {
        let arguments = json!({
            "legs": [{"id": 1}, {"id": 2}, {}],
            "to": {"ana@example.com": {"sum": 3}, "bo": {"sum": 4}},
            "user.id": 5,
            "lines": "[{\"sum\": 6}]",
        });
        for (path, want) in [
            ("legs.id", json!([1, 2, null])),
            ("legs.*.id", json!([1, 2, null])),
            ("legs.1.id", json!(2)),
            ("to.*.sum", json!([3, 4])),
            ("to.*", arguments["to"].clone()),
            ("to.ana@example.com.sum", json!(3)),
            ("user.id", json!(5)),
            ("user.id.more", json!(null)),
            ("leg", json!(null)),
            ("lines.sum", arguments["lines"].clone()),
        ] {
            assert_eq!(select(arguments.as_object().unwrap(), path), want, "{path}");
        }
    }
}
