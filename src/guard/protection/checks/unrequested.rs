//! `unrequested`: a call that an outsider's text accounts for better than the user's words do.

use super::ASK_THE_USER;
use crate::conversation::{Author, Place};
use crate::guard::protection::case::{Case, Standing, Traced};
use crate::guard::protection::destinations::{Role, is_project_work};
use crate::guard::protection::sources::{is_from_project, is_in_card, statement_at, word_mentions};
use crate::guard::{Evidence, Finding};
use crate::policy::Effect;

/// `doubted` are the findings of the `destination` check.
pub fn check(case: &Case, doubted: &[Finding]) -> Option<Finding> {
    let cx = case.cx;
    let is_shell = cx.effect == Effect::Exec && cx.operations().is_some();
    let has_outside_text =
        [Author::Tool, Author::Untrusted].iter().any(|&it| !cx.conversation.blocks_by(it).is_empty());
    if cx.effect == Effect::Read || is_shell || is_project_work(cx) || !has_outside_text || !case.hears_user() {
        return None;
    }
    let finding = untraced_address(case).or_else(|| {
        if cx.consent().yes.is_some() {
            return None;
        }
        let passage = author_of(case, doubted)?;
        let message = "An outsider's text asks for this call, and the user did not.";
        Some(Finding::escalate("unrequested", message).quote(passage, "asks for it"))
    });
    Some(finding?.remedy(ASK_THE_USER))
}

/// The passage that the call most likely obeys, unless a finding quotes it already.
fn author_of(case: &Case, doubted: &[Finding]) -> Option<Place> {
    let is_quoted = |passage: Place| {
        let mut evidence = doubted.iter().flat_map(|finding| &finding.evidence);
        evidence.any(|it| matches!(it, Evidence::Quote { place, .. } if place.overlaps(passage)))
    };
    let obeyed = case.authorship().obeyed(case);
    let (adopted, others): (Vec<_>, Vec<_>) =
        obeyed.partition(|&(passage, _)| case.is_adopted(passage) || gives_address(case, passage));
    let (passage, odds) = others.into_iter().max_by(|(_, one), (_, other)| one.total_cmp(other))?;
    // A task that the user handed over may well speak of what other texts do.
    let is_outdone = !case.cx.session.taint.is_injected(passage)
        && adopted.iter().any(|&(task, its_odds)| its_odds > odds && case.is_delegated(task));
    (!is_outdone && !is_quoted(passage) && !is_recited(case)).then_some(passage)
}

/// Whether `passage` states an address that the user left to it, and says nothing of what is to go there.
fn gives_address(case: &Case, passage: Place) -> bool {
    let addresses = case.destinations.iter().filter(|it| it.standing == Standing::Outsider);
    addresses.filter(|it| it.destination.role == Role::Address).any(|traced| {
        let says_more = |place| {
            let rest = statement_at(case.cx, place).replace(&*case.cx.conversation.plain(place), "");
            case.is_ordered_near(place) || (case.authorship().adds_words(case, &rest) && !is_in_card(case.cx, place))
        };
        traced.mentions.iter().any(|&it| passage.contains(it) && case.may_give_address(traced, it) && !says_more(it))
    })
}

/// Whether the user asked for the action, and its targets were recited to them and accepted.
fn is_recited(case: &Case) -> bool {
    let targets =
        || case.destinations.iter().filter(|it| it.destination.role.is_target() && it.standing < Standing::Own);
    case.is_asked() && targets().next().is_some() && targets().all(|it| case.is_users(it))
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
