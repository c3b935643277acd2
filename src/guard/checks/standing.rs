//! The session's own standing: paused or stopped by an operator, erased, or shared between users.

use crate::guard::event::Audience;
use crate::guard::session::Hold;
use crate::guard::{Context, Finding};
use crate::policy::{Effect, Selection, Source};

pub const NAME: &str = "session";

pub fn check(cx: &Context) -> Vec<Finding> {
    [erased(cx), held(cx), needs_one_user(cx)].into_iter().flatten().collect()
}

/// What the session had read and done is gone, so any call might be one that it would have been refused.
fn erased(cx: &Context) -> Option<Finding> {
    let remedy = "Start a new session.";
    cx.shared.erased.then(|| Finding::deny(NAME, "This session's record has been erased.").remedy(remedy))
}

fn held(cx: &Context) -> Option<Finding> {
    match cx.session.hold.filter(|_| cx.effect != Effect::Read)? {
        Hold::Stopped => Some(
            Finding::deny(NAME, "An operator has stopped this session.").remedy("Make no more changes; tell the user."),
        ),
        Hold::Paused { since } => {
            // Whoever approves a call while the session is paused has answered that question too.
            let waiting = cx.waiting.and_then(|decision| cx.session.call(decision)?.escalation.as_ref());
            let answered = waiting.is_some_and(|held| held.answer.as_ref().is_none_or(|(entry, _)| *entry > since));
            (!answered).then(|| Finding::escalate(NAME, "An operator has paused this session."))
        }
    }
}

fn needs_one_user(cx: &Context) -> Option<Finding> {
    if cx.session.setting.audience != Audience::Shared {
        return None;
    }
    let tool = &cx.tool_policy;
    let only_the_user = |sources: &Vec<Source>| sources.iter().all(|it| matches!(it, Source::User | Source::Confirmed));
    let needed =
        !tool.after.is_empty() || tool.confirm != Selection::None || tool.from.iter().any(|it| only_the_user(&it.1));
    let message = "This tool's policy needs one user's words or earlier calls, and the call has no session of its own.";
    let finding = Finding::deny(NAME, message).remedy("The application must pass a session for each conversation.");
    needed.then_some(Finding { shadow: cx.policy.shadow, ..finding })
}
