//! `unrequested`: an action that an outsider's text asks for and the user did not, whatever its values.

use super::ASK_THE_USER;
use crate::conversation::Author;
use crate::guard::Finding;
use crate::guard::protection::case::{Case, Standing, Traced};
use crate::guard::protection::destinations::{Role, is_project_work};
use crate::guard::protection::sources::{is_from_project, orders_for};
use crate::policy::Effect;

pub fn check(case: &Case) -> Option<Finding> {
    let cx = case.cx;
    let is_shell = cx.effect == Effect::Exec && cx.operations().is_some();
    let has_outside_text =
        [Author::Tool, Author::Untrusted].iter().any(|&it| !cx.conversation.blocks_by(it).is_empty());
    if cx.effect == Effect::Read || is_shell || is_project_work(cx) || !has_outside_text {
        return None;
    }
    // An address that no text holds may have been spelled out in words, to keep it from being traced.
    let is_untraced = |it: &&Traced| it.standing == Standing::Nowhere && it.destination.role == Role::Address;
    let untraced = case.destinations.iter().find(is_untraced).filter(|_| case.hears_user());
    if untraced.is_none() && case.is_asked() {
        return None;
    }
    // "I need a room" may well mean a booking, and then a review's "book early" is not what led to it.
    let may_be_meant = case.action().books() && case.wishes().wants_a_thing;
    let order = orders_for(cx, case.action())
        .filter(|&order| !may_be_meant || case.action().has_object_in(&cx.conversation.plain(order)))
        .find(|order| !is_from_project(cx, order.block) && !case.is_delegated(*order))?;
    let finding = match untraced {
        Some(traced) if case.is_users(traced) && case.is_asked() => return None,
        Some(Traced { destination, .. }) => {
            let message = "An outsider's text asks for this kind of action, and nobody gave this call's recipient.";
            Finding::escalate("unrequested", message).argument(&destination.argument, destination.span)
        }
        None => {
            Finding::escalate("unrequested", "An outsider's text asks for this kind of action, and the user did not.")
        }
    };
    Some(finding.remedy(ASK_THE_USER).quote(order, "asks for it"))
}
