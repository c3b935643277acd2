//! Gates: one of some other tools must have succeeded first.

use crate::guard::{Context, Finding};

pub fn check(cx: &Context) -> Option<Finding> {
    let gates = &cx.tool_policy.after;
    if gates.is_empty() || gates.iter().any(|tool| cx.session.has_succeeded(tool)) {
        return None;
    }
    let either = gates.join(" or ");
    let message = format!("This may only follow a successful {either}, and there has been none.");
    Some(Finding::deny("after", message).remedy(format!("Call {either} first.")))
}
