//! Duplicates: a call whose once-key, or whose yes, an earlier call has already used.

use serde_json::Value;

use crate::conversation::{Call, canonical};
use crate::guard::event::Claim;
use crate::guard::{Context, Finding, Outcome, digest};
use crate::policy::path::select;
use crate::policy::{Selection, ToolPolicy};

pub const NAME: &str = "once";

/// What this call takes if it runs.
pub fn claims(cx: &Context) -> Vec<Claim> {
    let call = &cx.session.as_first_spelled(cx.proposal);
    let yes = cx.consent().yes.map(|yes| {
        let named = selected(call, &cx.tool_policy.confirm).unwrap_or_default();
        Claim { key: digest(["yes", &yes.block.to_string(), &cx.call.name, &named]), shared_for: None }
    });
    key_claim(&cx.tool_policy, call).into_iter().chain(yes).collect()
}

pub fn key_claim(tool: &ToolPolicy, call: &Call) -> Option<Claim> {
    let key = digest([NAME, &call.name, &selected(call, &tool.once)?]);
    Some(Claim { key, shared_for: tool.once_within.map(|window| window.as_secs().max(1)) })
}

pub fn check(cx: &Context, claims: &[Claim]) -> Option<Finding> {
    let in_session = claims.iter().filter_map(|claim| cx.session.holder(&claim.key)).max_by_key(|held| held.decision);
    let holder = in_session.map(|record| record.decision).or(cx.shared.once_holder)?;
    if in_session.is_none() && cx.shared.holder_is_gap {
        let finding = Finding::escalate(NAME, "This may repeat a call whose record was lost with an earlier ledger.");
        return Some(finding.remedy("Check that it has not been done before."));
    }
    // The outcome stays out of the message: it may come in while this call waits, and would then be a new finding.
    let remedy = match in_session.and_then(|record| record.outcome) {
        Some(Outcome::Ok) => "That call succeeded, so do not repeat it unless the user wants it done twice.",
        _ => "That call may have run; check what it did before you repeat it.",
    };
    let whose = if in_session.is_some() { "an earlier call" } else { "a call of another session" };
    Some(Finding::escalate(NAME, format!("This repeats {whose}, {holder}.")).remedy(remedy).decision(holder))
}

/// The chosen arguments, spelled so that equal meanings are equal.
fn selected(call: &Call, selection: &Selection) -> Option<String> {
    let chosen = match selection {
        Selection::None => return None,
        Selection::All => call.arguments.clone(),
        Selection::Named(paths) => paths.iter().map(|path| (path.clone(), select(&call.arguments, path))).collect(),
    };
    Some(canonical(&Value::Object(chosen)))
}
