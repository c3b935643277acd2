//! Edits a host's settings file in place. All that is not ours stays as it was written, comments included.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject};
use serde_json::{Value, json};

use super::{Layout, Scope, entries, settings};

/// A file's text before and after. Nothing is written until `save`.
pub struct Change {
    pub path: PathBuf,
    pub before: String,
    pub after: String,
}

/// `options` are for `secondkey hook`.
pub fn install(layout: &Layout, scope: Scope, options: &[String]) -> Result<Change> {
    let command = entries::command(layout.host, options)?;
    edit(layout, scope, |root| {
        let hooks = root.object_value_or_create("hooks").context("\"hooks\" is not an object")?;
        ensure_named_once(&hooks)?;
        for event in entries::events(layout.host) {
            let groups = hooks.array_value_or_create(event.name);
            let groups = groups.with_context(|| format!("\"hooks.{}\" is not a list", event.name))?;
            put(&groups, entries::handler(layout.host, event, &command));
        }
        Ok(())
    })
}

pub fn uninstall(layout: &Layout, scope: Scope) -> Result<Change> {
    let mut found = false;
    let mut change = edit(layout, scope, |root| {
        let Some(hooks) = root.object_value("hooks") else { return Ok(()) };
        for event in hooks.properties() {
            let Some(groups) = event.array_value() else { continue };
            let ours = our_handlers(&groups);
            let had_ours = !ours.is_empty();
            found |= had_ours;
            ours.into_iter().for_each(remove);
            if had_ours && groups.elements().is_empty() {
                event.remove();
            }
        }
        if let Some(emptied) = root.get("hooks").filter(|_| found && hooks.properties().is_empty()) {
            emptied.remove();
        }
        Ok(())
    })?;
    if !found {
        change.after.clone_from(&change.before);
    }
    Ok(change)
}

fn edit(layout: &Layout, scope: Scope, change: impl FnOnce(&CstObject) -> Result<()>) -> Result<Change> {
    let path = layout.hooks_file(scope);
    let before = settings::read_text(&path)?;
    let document = settings::parse(layout.host, &path, &before)?;
    let root = document.object_value_or_set();
    ensure_named_once(&root).and_then(|()| change(&root)).with_context(|| format!("cannot edit {}", path.display()))?;
    Ok(Change { path, before, after: document.to_string() })
}

/// We would edit the first of two equal keys, and the host reads the last.
fn ensure_named_once(object: &CstObject) -> Result<()> {
    let mut seen = foldhash::HashSet::default();
    for name in object.properties().iter().filter_map(|property| property.decoded_name()) {
        ensure!(seen.insert(name.clone()), "{name:?} is set twice");
    }
    Ok(())
}

/// Leaves `wanted` as our only handler, in the place of an old one if it can: Codex trusts hooks by position.
fn put(groups: &CstArray, wanted: Value) {
    let mut ours = our_handlers(groups);
    let usable = ours.iter().position(|(group, _)| group.to_serde_value().is_some_and(|it| entries::matches_all(&it)));
    let kept = usable.map(|at| ours.remove(at).1);
    ours.into_iter().for_each(remove);
    match kept.and_then(|handler| handler.as_object()) {
        Some(handler) if handler.to_serde_value().as_ref() == Some(&wanted) => {}
        Some(handler) => drop(handler.replace_with(input(wanted))),
        None => drop(groups.append(input(json!({"hooks": [wanted]})))),
    }
}

/// Each with its group.
fn our_handlers(groups: &CstArray) -> Vec<(CstObject, CstNode)> {
    let is_ours =
        |handler: &CstNode| handler.to_serde_value().and_then(|it| entries::invocation(&it, "hook")).is_some();
    let groups = groups.elements().into_iter().filter_map(|group| group.as_object());
    groups.flat_map(|group| handlers(&group).into_iter().filter(is_ours).map(move |it| (group.clone(), it))).collect()
}

fn handlers(group: &CstObject) -> Vec<CstNode> {
    group.array_value("hooks").map(|handlers| handlers.elements()).unwrap_or_default()
}

fn remove((group, handler): (CstObject, CstNode)) {
    handler.remove();
    if handlers(&group).is_empty() {
        group.remove();
    }
}

fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(fields.into_iter().map(|(key, it)| (key, input(it))).collect()),
    }
}

impl Change {
    pub fn is_empty(&self) -> bool {
        self.before == self.after
    }

    /// Replaces the file at once, so that a running host never reads half of it.
    pub fn save(&self) -> Result<()> {
        // Settings are often a link into a repository of dotfiles.
        let path = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        replace(&path, &self.after).with_context(|| format!("cannot write {}", path.display()))
    }
}

fn replace(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
