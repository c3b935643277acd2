//! The changes that a file tool spells out.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::tools::{CONTENT_KEYS, Kind, Request, text};
use crate::scan::shell::{Change, patch};

const OLD_KEYS: &str = "old_string old_str oldText old_text oldString";
const NEW_KEYS: &str = "new_string new_str newText new_text newString insert_text";

/// One file's change, for a diff.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileEdit {
    pub path: String,
    /// `None` if the call does not say what it replaces.
    pub before: Option<String>,
    pub after: String,
    /// The arguments that the diff shows in full.
    pub arguments: Vec<String>,
}

/// The change that `fields` describe. `prefix` is their path among the call's arguments.
fn replacement(path: &str, fields: &Map<String, Value>, prefix: &str) -> Option<FileEdit> {
    let (old, new) = (text(fields, OLD_KEYS), text(fields, NEW_KEYS).or(text(fields, CONTENT_KEYS))?);
    Some(FileEdit {
        path: path.to_owned(),
        before: old.map(|(_, before)| before.to_owned()),
        after: new.1.to_owned(),
        arguments: old.into_iter().chain([new]).map(|(key, _)| format!("{prefix}{key}")).collect(),
    })
}

/// The patch itself stays on show, since a diff leaves out its deletions and moves.
fn patched(file: patch::File) -> Option<FileEdit> {
    let before = (file.change? == Change::Edit).then_some(file.before);
    Some(FileEdit { path: file.path.to_owned(), before, after: file.after, arguments: Vec::new() })
}

impl Request<'_> {
    pub fn edits(&self) -> Vec<FileEdit> {
        let Some((_, value)) = text(self.arguments, self.key) else { return Vec::new() };
        match (self.kind, self.arguments.get("edits").and_then(Value::as_array)) {
            (Kind::Edit, Some(edits)) => {
                let numbered = edits.iter().enumerate();
                numbered
                    .filter_map(|(n, fields)| replacement(value, fields.as_object()?, &format!("edits.{n}.")))
                    .collect()
            }
            (Kind::Write | Kind::Edit, _) => replacement(value, self.arguments, "").into_iter().collect(),
            (Kind::Patch, _) => patch::files(value).into_iter().filter_map(patched).collect(),
            _ => Vec::new(),
        }
    }
}
