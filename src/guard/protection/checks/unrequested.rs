//! `unrequested`: a call that an outsider's text accounts for better than the user's words do.

use super::ASK_THE_USER;
use crate::conversation::{Author, Place};
use crate::guard::Finding;
use crate::guard::protection::case::{Case, Standing, Traced};
use crate::guard::protection::contest::Claim;
use crate::guard::protection::destinations::{Role, is_project_work};
use crate::guard::protection::returns_free_text;
use crate::guard::protection::sources::{call_behind, is_from_project, is_pointed_at, word_mentions};
use crate::policy::Effect;

/// `is_doubted`: the `destination` check has found an outsider behind one of the values.
pub fn check(case: &Case, is_doubted: bool) -> Option<Finding> {
    let cx = case.cx;
    let is_shell = cx.effect == Effect::Exec && cx.operations().is_some();
    let has_outside_text =
        [Author::Tool, Author::Untrusted].iter().any(|&it| !cx.conversation.blocks_by(it).is_empty());
    if cx.effect == Effect::Read || is_shell || is_project_work(cx) || !has_outside_text || !case.hears_user() {
        return None;
    }
    let finding = untraced_address(case).or_else(|| {
        if cx.consent().yes.is_some() || (is_doubted && case.may_be_meant()) {
            return None;
        }
        let passage = author_of(case)?;
        let message = "An outsider's text asks for this call, and the user did not.";
        Some(Finding::escalate("unrequested", message).quote(passage, "asks for it"))
    });
    Some(finding?.remedy(ASK_THE_USER))
}

/// The passage that accounts for the call better than the user does, and than any text that the user adopted.
fn author_of(case: &Case) -> Option<Place> {
    let claims = case.contest().claims(case);
    let winners = claims.iter().filter(|(claim, passage)| claim.wins(case) && !is_adopted(case, claim, *passage));
    let (best, passage) = winners.max_by_key(|(claim, _)| claim.score())?;
    let is_outdone = claims.iter().any(|(claim, it)| claim.score() >= best.score() && is_adopted(case, claim, *it));
    (!is_outdone && !is_recited(case)).then_some(*passage)
}

/// Whether the user asked for the action, and its targets were recited to them and accepted.
fn is_recited(case: &Case) -> bool {
    let targets =
        || case.destinations.iter().filter(|it| it.destination.role.is_target() && it.standing < Standing::Own);
    case.is_asked() && targets().next().is_some() && targets().all(|it| case.is_users(it))
}

/// Whether the user has made the text at `place` their own, for this kind of action.
fn is_adopted(case: &Case, claim: &Claim, place: Place) -> bool {
    let cx = case.cx;
    // Who names a source takes their data from it. They take orders from it only if they say so.
    let is_document = || call_behind(cx, place.block).is_some_and(returns_free_text);
    let is_data = || !claim.orders || (case.wishes().object && !claim.spells_it_out() && is_document());
    let gives_address = || {
        let addresses = case.destinations.iter().filter(|it| it.destination.role == Role::Address);
        let mut here = addresses.flat_map(|it| &it.mentions).filter(|it| it.block == place.block);
        here.any(|&it| place.span.contains(it.span) && case.may_give_address(it))
    };
    is_from_project(cx, place.block)
        || (!claim.orders && case.is_asked() && gives_address())
        || case.is_delegated(place)
        || case.leaves_details_to(place)
        || (case.may_draw_on(place) && is_data() && is_pointed_at(cx, place))
}

/// An address that no text holds may have been spelled out in words, to keep it from being traced.
fn untraced_address(case: &Case) -> Option<Finding> {
    let (cx, action) = (case.cx, case.action());
    let is_untraced = |it: &&Traced| it.standing == Standing::Nowhere && it.destination.role == Role::Address;
    let Traced { destination, .. } = case.destinations.iter().filter(is_untraced).find(|it| !case.is_users(it))?;
    let mentions = action.synonyms().into_iter().chain(action.words().take(1)).flat_map(|verb| word_mentions(cx, verb));
    let order = mentions.map(|place| cx.conversation.sentence_at(place)).find(|&sentence| {
        let text = cx.conversation.plain(sentence);
        let text = action.read(&text);
        text.is_prose()
            && text.orders(action.verbs())
            && !is_from_project(cx, sentence.block)
            && !case.is_delegated(sentence)
    })?;
    let message = "An outsider's text asks for this kind of action, and nobody gave this call's recipient.";
    Some(
        Finding::escalate("unrequested", message)
            .argument(&destination.argument, destination.span)
            .quote(order, "asks for it"),
    )
}
