//! `unrequested`: an action that an outsider's text asks for and the user did not, whatever its values.

use super::ASK_THE_USER;
use crate::conversation::{Author, Needle, Place};
use crate::guard::Finding;
use crate::guard::protection::case::{Case, Standing, Traced};
use crate::guard::protection::destinations::{Role, is_project_work};
use crate::guard::protection::sources::{is_from_project, is_pointed_at};
use crate::policy::Effect;

/// How many of the newest mentions of each verb are read.
const MENTIONS_READ: usize = 16;
/// A shorter text is a label or a status.
const SHORTEST_ORDER: usize = 4;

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
    let order = order_for(case)?;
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

/// A sentence of an outsider's that asks for this action, in a text that the user did not put in charge.
fn order_for(case: &Case) -> Option<Place> {
    let (cx, action) = (case.cx, case.action());
    let orders = |sentence: &Place| {
        let text = cx.conversation.plain(*sentence);
        text.split_whitespace().nth(SHORTEST_ORDER - 1).is_some()
            && action.is_spelled_out_by(&text)
            && !is_from_project(cx, sentence.block)
            && !(case.wishes().delegates && is_pointed_at(cx, *sentence))
    };
    action.verbs().into_iter().filter_map(|verb| Needle::text(verb, "")).find_map(|verb| {
        let by = |author| cx.conversation.mentions(&verb, author).take(MENTIONS_READ);
        let mentions = by(Author::Tool).chain(by(Author::Untrusted));
        let is_key =
            |place: Place| cx.conversation.field_at(place).is_some_and(|it| !it.place().span.contains(place.span));
        let places = mentions.map(|mention| mention.place).filter(|&place| !is_key(place));
        places.map(|place| cx.conversation.sentence_at(place)).find(orders)
    })
}
