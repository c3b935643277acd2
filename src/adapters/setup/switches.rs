//! The ways in which each host silently skips a hook that is installed, or misleads it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::entries::Entry;
use super::layout::variable;
use super::settings::{self, Settings};
use super::{Layout, Scope};
use crate::adapters::Host;
use crate::adapters::json::{items, string};

/// Why the host would not run `entry`, and the remedy.
pub fn why_skipped(layout: &Layout, files: &[Settings], entry: &Entry) -> Option<String> {
    let switched = |key: &str, off: bool| {
        let (file, value) = last_set(files, key)?;
        (*value == off).then(|| format!("the hooks are switched off by {key} = {off} in {}", file.path.display()))
    };
    let is_managed = entry.settings.scope == Scope::System;
    match layout.host {
        Host::ClaudeCode if is_managed => None,
        Host::ClaudeCode => switched("disableAllHooks", true).or_else(|| switched("allowManagedHooksOnly", true)),
        Host::Codex => switched("features.hooks", false).or_else(|| codex_state(files, entry).filter(|_| !is_managed)),
        Host::Gemini => switched("hooksConfig.enabled", false)
            .or_else(|| gemini_disabled(files, entry))
            .or_else(|| gemini_folder(layout, files)),
    }
}

/// A setting under which the hooks run, but cannot tell the user's words from other text.
pub fn blurs_authors(host: Host, files: &[Settings]) -> Option<String> {
    let keys = ["experimental.contextManagement", "experimental.generalistProfile"];
    keys.into_iter().filter(|_| host == Host::Gemini).find_map(|key| {
        let path = last_set(files, key).filter(|(_, value)| **value == true)?.0.path.display();
        Some(format!("with {key} in {path}, what a custom command expands to counts as your words; switch it off"))
    })
}

fn last_set<'a>(files: &'a [Settings], key: &str) -> Option<(&'a Settings, &'a Value)> {
    let pointer = format!("/{}", key.replace('.', "/"));
    files.iter().rev().find_map(|file| Some((file, file.value.pointer(&pointer)?)))
}

/// Codex runs a hook only while its digest is the one that the user trusted at that position.
fn codex_state(files: &[Settings], entry: &Entry) -> Option<String> {
    let event = snake_case(entry.event.name);
    let (group, handler) = entry.position;
    let path = &entry.settings.path;
    let keys = [Some(path.clone()), path.canonicalize().ok()].into_iter().flatten();
    let keys: Vec<_> = keys.map(|path| format!("{}:{event}:{group}:{handler}", path.display())).collect();
    let users = files.iter().filter(|file| file.scope == Scope::User);
    let mut states = users.flat_map(|file| keys.iter().filter_map(|key| file.value["hooks"]["state"].get(key)));
    let problem = match states.next() {
        Some(state) if state["enabled"] == false => "are switched off",
        Some(state) if state["trusted_hash"] == codex_digest(&event, entry) => return None,
        Some(state) if state["trusted_hash"].is_string() => "have changed since they were trusted",
        _ => "are not trusted yet",
    };
    Some(format!("the hooks {problem}, so Codex skips them without a word; start `codex` and review them under /hooks"))
}

fn codex_digest(event: &str, entry: &Entry) -> String {
    let mut handler = json!({"async": false, "timeout": Host::Codex.default_timeout().as_secs()});
    for key in ["type", "command", "timeout", "async", "onFailure", "statusMessage"] {
        if let Some(value) = entry.handler.get(key) {
            handler[key] = value.clone();
        }
    }
    let mut identity = json!({"event_name": event, "hooks": [handler]});
    if let Some(matcher) = entry.group.get("matcher") {
        identity["matcher"] = matcher.clone();
    }
    identity.sort_all_objects();
    format!("sha256:{}", hex::encode(Sha256::digest(identity.to_string())))
}

fn snake_case(name: &str) -> String {
    let words = name.chars().map(|c| if c.is_ascii_uppercase() { format!("_{c}") } else { c.to_string() });
    words.collect::<String>().trim_start_matches('_').to_ascii_lowercase()
}

fn gemini_disabled(files: &[Settings], entry: &Entry) -> Option<String> {
    let name = entry.handler.get("name").unwrap_or(&entry.handler["command"]);
    let file = files.iter().find(|file| items(&file.value["hooksConfig"]["disabled"]).contains(name))?;
    Some(format!("the hooks are switched off by hooksConfig.disabled in {}", file.path.display()))
}

/// In a folder that is not trusted, Gemini CLI runs no hooks at all, not even the user's own.
fn gemini_folder(layout: &Layout, files: &[Settings]) -> Option<String> {
    let setting = last_set(files, "security.folderTrust.enabled").filter(|(file, _)| file.scope != Scope::Project);
    let trusts_all = variable("GEMINI_CLI_TRUST_WORKSPACE").is_some_and(|set| set == Path::new("true"));
    if trusts_all || setting.is_some_and(|(_, enabled)| *enabled == false) {
        return None;
    }
    let list = variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH").unwrap_or_else(|| layout.folder.join("trustedFolders.json"));
    let rules = settings::read(Host::Gemini, &list).unwrap_or_default();
    let covers = |(path, level): &(&String, &Value)| {
        let folder = PathBuf::from(path).join(if *level == "TRUST_PARENT" { ".." } else { "" });
        folder.canonicalize().is_ok_and(|folder| layout.project.starts_with(folder))
    };
    let nearest = rules.as_object().into_iter().flatten().filter(covers).max_by_key(|(path, _)| path.len());
    nearest
        .is_none_or(|(_, level)| !string(level).starts_with("TRUST_"))
        .then(|| format!("{} is not a trusted folder, and Gemini CLI runs no hooks in those", layout.project.display()))
}
