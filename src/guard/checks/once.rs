//! Duplicates: a call whose once-key, or whose yes, an earlier call has already used.

use serde_json::Value;

use crate::conversation::{Call, canonical};
use crate::guard::event::Claim;
use crate::guard::{Context, Finding, Outcome, digest};
use crate::policy::{Selection, ToolPolicy};

pub const NAME: &str = "once";

/// What this call takes if it runs.
pub fn claims(cx: &Context) -> Vec<Claim> {
    let yes = cx.consent().yes.map(|yes| {
        let named = selected(cx.call, &cx.tool_policy.confirm).unwrap_or_default();
        Claim { key: digest(["yes", &yes.block.to_string(), &cx.call.name, &named]), shared_for: None }
    });
    key_claim(&cx.tool_policy, cx.call).into_iter().chain(yes).collect()
}

pub fn key_claim(tool: &ToolPolicy, call: &Call) -> Option<Claim> {
    let key = digest([NAME, &call.name, &selected(call, &tool.once)?]);
    Some(Claim { key, shared_for: tool.once_within.map(|window| window.as_secs().max(1)) })
}

pub fn check(cx: &Context, claims: &[Claim]) -> Option<Finding> {
    let in_session = claims.iter().filter_map(|claim| cx.session.holder(&claim.key)).max_by_key(|held| held.decision);
    let (holder, history) = match in_session {
        Some(record) if record.outcome == Some(Outcome::Ok) => (record.decision, "which succeeded"),
        Some(record) => (record.decision, "which may have run"),
        None => (cx.shared.once_holder?, "which another session made"),
    };
    let finding = Finding::escalate(NAME, format!("This repeats {holder}, {history}."));
    Some(finding.remedy("Check what the earlier call did before you repeat it.").decision(holder))
}

/// The chosen arguments, spelled so that equal meanings are equal.
fn selected(call: &Call, selection: &Selection) -> Option<String> {
    let chosen = match selection {
        Selection::None => return None,
        // An optional argument that is null has not been given.
        Selection::All => {
            call.arguments.iter().filter(|(_, v)| !v.is_null()).map(|(k, v)| (k.clone(), v.clone())).collect()
        }
        Selection::Named(paths) => paths.iter().map(|path| (path.clone(), argument_at(call, path))).collect(),
    };
    Some(canonical(&Value::Object(chosen)))
}

fn argument_at(call: &Call, path: &str) -> Value {
    if let Some(value) = call.arguments.get(path) {
        return value.clone();
    }
    let steps: Vec<_> = path.split('.').filter(|step| *step != "*").collect();
    steps.split_first().and_then(|(name, rest)| Some(descend(call.arguments.get(*name)?, rest))).unwrap_or_default()
}

/// Follows keys, through every item of each list on the way.
fn descend(value: &Value, steps: &[&str]) -> Value {
    match (value, steps) {
        (_, []) => value.clone(),
        (Value::Array(items), _) => items.iter().map(|item| descend(item, steps)).collect(),
        (_, [key, rest @ ..]) => descend(&value[key], rest),
    }
}
