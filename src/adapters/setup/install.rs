//! Edits a host's settings file in place. All that is not ours stays as it was written, comments included.

use anyhow::{Context, Result, ensure};
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject};
use serde_json::{Value, json};

use super::{Change, Layout, Scope, entries, settings};

/// `options` are for `secondkey hook`.
pub fn install(layout: &Layout, scope: Scope, options: &[String]) -> Result<Change> {
    let command = entries::command(layout.host, options)?;
    edit(layout, scope, |root, change| {
        // Saving would put a file in the link's place.
        ensure!(change.path.exists() || !change.path.is_symlink(), "it is a link to a file that does not exist");
        let hooks = root.object_value_or_create("hooks").context("\"hooks\" is not an object")?;
        ensure_named_once(&hooks)?;
        for event in entries::events(layout.host) {
            let groups = hooks.array_value_or_create(event.name);
            let groups = groups.with_context(|| format!("\"hooks.{}\" is not a list", event.name))?;
            put(event.name, &groups, entries::handler(layout.host, event, &command), change)?;
        }
        Ok(())
    })
}

pub fn uninstall(layout: &Layout, scope: Scope) -> Result<Change> {
    edit(layout, scope, |root, change| {
        let Some(hooks) = root.object_value("hooks") else { return Ok(()) };
        for event in hooks.properties() {
            let Some((name, groups)) = event.decoded_name().zip(event.array_value()) else { continue };
            let ours = our_handlers(&name, &groups)?;
            let had_ours = !ours.is_empty();
            change.removed.extend(ours.into_iter().map(|handler| (name.clone(), handler.remove())));
            if had_ours && groups.elements().is_empty() {
                event.remove();
            }
        }
        if let Some(emptied) = root.get("hooks").filter(|_| hooks.properties().is_empty()) {
            emptied.remove();
        }
        Ok(())
    })
}

fn edit(layout: &Layout, scope: Scope, apply: impl FnOnce(&CstObject, &mut Change) -> Result<()>) -> Result<Change> {
    let path = layout.hooks_file(scope);
    let document = settings::parse(layout.host, &path, &settings::read_text(&path)?)?;
    let root = document.object_value_or_set();
    let mut change = Change { path, removed: Vec::new(), added: Vec::new(), scope, text: String::new() };
    let edited = ensure_named_once(&root).and_then(|()| apply(&root, &mut change));
    edited.with_context(|| format!("cannot edit {}", change.path.display()))?;
    Ok(Change { text: document.to_string(), ..change })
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
fn put(event: &str, groups: &CstArray, wanted: Value, change: &mut Change) -> Result<()> {
    let mut ours = our_handlers(event, groups)?;
    let usable = ours.iter().position(|ours| ours.group.to_serde_value().is_some_and(|it| entries::matches_all(&it)));
    let kept = usable.map(|at| ours.remove(at));
    change.removed.extend(ours.into_iter().map(|handler| (event.to_owned(), handler.remove())));
    match kept {
        Some(old) if old.value == wanted => return Ok(()),
        Some(old) => {
            old.node.replace_with(input(wanted.clone()));
            change.removed.push((event.to_owned(), old.value));
        }
        None => drop(groups.append(input(json!({"hooks": [wanted]})))),
    }
    change.added.push((event.to_owned(), wanted));
    Ok(())
}

struct Handler {
    group: CstObject,
    node: CstObject,
    value: Value,
}

impl Handler {
    /// Its group goes too if that is then empty.
    fn remove(self) -> Value {
        self.node.remove();
        if handlers(&self.group).is_empty() {
            self.group.remove();
        }
        self.value
    }
}

fn our_handlers(event: &str, groups: &CstArray) -> Result<Vec<Handler>> {
    let mut ours = Vec::new();
    for group in groups.elements().iter().filter_map(CstNode::as_object) {
        for node in handlers(&group).iter().filter_map(CstNode::as_object) {
            let Some(value) = node.to_serde_value().filter(|it| entries::invocation(it, "hook").is_some()) else {
                continue;
            };
            ensure!(!entries::is_shared(&value), "the {event} hook {}", entries::SHARED);
            ours.push(Handler { group: group.clone(), node, value });
        }
    }
    Ok(ours)
}

fn handlers(group: &CstObject) -> Vec<CstNode> {
    group.array_value("hooks").map(|handlers| handlers.elements()).unwrap_or_default()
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
