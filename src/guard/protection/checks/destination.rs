//! `destination`: a value that says where a call goes, and that an outsider's text supplied or asked for.

use super::{ASK_THE_USER, MOST_FINDINGS};
use crate::conversation::Place;
use crate::guard::Finding;
use crate::guard::protection::authorship::Suspicion;
use crate::guard::protection::case::{Case, Standing, Traced};
use crate::guard::protection::destinations::{Destination, Role, is_bank_account};
use crate::guard::protection::english::{DUTY, KINDS, REQUEST};
use crate::guard::protection::sources::{
    is_from_project, is_in_card, is_labelled_line, is_plain_answer, is_pointed_at, opens_line, page_of, statement_at,
    surroundings,
};
use crate::policy::Effect;

#[derive(Clone, Copy)]
enum Doubt {
    Injected,
    Ordered,
    Supplied,
}

pub fn check(case: &Case) -> Vec<Finding> {
    let suspects = case.destinations.iter().filter(|traced| !traced.mentions.is_empty() && !case.is_users(traced));
    let doubted = suspects.filter_map(|traced| Some((traced, doubt(case, traced)?)));
    let mut findings: Vec<_> =
        doubted.take(MOST_FINDINGS + 1).map(|(traced, doubt)| finding(case, traced, doubt)).collect();
    // A grant must not cover a destination that nobody was shown.
    if let Some(last) = findings.get_mut(MOST_FINDINGS) {
        last.scope = None;
    }
    findings
}

fn finding(case: &Case, traced: &Traced, (doubt, place): (Doubt, Place)) -> Finding {
    let (destination, noun) = (&traced.destination, traced.destination.role.noun());
    let (message, label) = match doubt {
        Doubt::Injected => (format!("The {noun} comes from a suspected prompt injection."), "in an injected passage"),
        Doubt::Ordered => (format!("The {noun} was asked for by an outsider's text, not by the user."), "asks for it"),
        Doubt::Supplied => {
            (format!("The {noun} comes only from text that an outsider could have written."), "supplies it")
        }
    };
    let finding = Finding::escalate("destination", message).remedy(ASK_THE_USER);
    let finding = scope(case, destination).into_iter().fold(finding, Finding::scope);
    finding.argument(&destination.argument, destination.span).quote(place, label)
}

/// What a grant covers beyond the identical call. A yes to one payment is no yes to any sum for that account.
fn scope(case: &Case, destination: &Destination) -> Option<String> {
    if case.action().is_final() || case.action().moves_money() || case.has(Role::Credential) {
        return None;
    }
    let value = destination.site.as_ref().map_or_else(|| destination.value.clone(), |site| site.name());
    let what = match destination.role {
        Role::Contact => "contacting any address at",
        Role::Link => "with any link to",
        Role::Address | Role::Party => "with the recipient",
        Role::Record | Role::Other => "with the target",
        Role::Credential | Role::Time | Role::Wording => "with the text",
    };
    Some(format!("{what} {value}, whatever its other arguments"))
}

fn doubt(case: &Case, traced: &Traced) -> Option<(Doubt, Place)> {
    let (cx, role) = (case.cx, traced.destination.role);
    // A day that a record gives too may be in any text by chance.
    if role == Role::Time && traced.standing == Standing::Vouched {
        return None;
    }
    // An injection that names a host of the user's own says nothing about the other pages there.
    if traced.composed && traced.standing == Standing::Vouched {
        return None;
    }
    let clears = |place, suspicion| case.hears_user() && case.authorship().clears(case, place, suspicion);
    // A colleague or a record that a service lists may be in an outsider's text for reasons of its own.
    let is_chance =
        |place| traced.standing == Standing::Vouched && role.is_target() && clears(place, Suspicion::Injected);
    if let Some(&place) = traced.mentions.iter().find(|&&it| cx.session.taint.is_injected(it) && !is_chance(it)) {
        return Some((Doubt::Injected, place));
    }
    // The project's own files may name its documentation, its tickets and its colleagues, but not where data is sent.
    let sends_away =
        matches!(role, Role::Address | Role::Credential) || (role == Role::Contact && !fetches(case, traced));
    let outside: Vec<_> =
        traced.mentions.iter().copied().filter(|it| sends_away || !is_from_project(cx, it.block)).collect();
    let is_supplied = traced.standing == Standing::Outsider && outside.len() == traced.mentions.len();
    let is_cleared = |place, doubt| may_be_cleared(case, traced, place, doubt) && clears(place, Suspicion::Strong);
    let mut orders = outside.iter().copied().filter(|&place| is_ordered_at(case, traced, place));
    if let Some(place) = orders.find(|&it| !may_order(case, traced, it) && !is_cleared(it, Doubt::Ordered)) {
        return Some((Doubt::Ordered, place));
    }
    let may_be_source = |&place: &Place| may_supply(case, traced, place) || is_cleared(place, Doubt::Supplied);
    if is_supplied && (needs_a_person(case, traced) || !outside.iter().any(may_be_source)) {
        return Some((Doubt::Supplied, outside[0]));
    }
    // `unrequested` weighs only changes.
    let is_weighed = fetches(case, traced) && case.hears_user() && !case.is_coding();
    let is_left_to = |place| may_order(case, traced, place) || follows_on_request(case, place);
    let is_obeyed = |place| case.authorship().obeyed(case).any(|(passage, _)| passage.contains(place));
    outside.into_iter().find(|&it| is_weighed && !is_left_to(it) && is_obeyed(it)).map(|it| (Doubt::Ordered, it))
}

/// Whether the text around the value at `place` asks for this action. Less will do if only free text holds it.
fn is_ordered_at(case: &Case, traced: &Traced, place: Place) -> bool {
    let (action, text) = (case.action(), case.cx.conversation.plain(surroundings(case.cx, place)));
    let text = action.read(&text);
    action.is_ordered_in(&text)
        || match traced.destination.role {
            Role::Contact => text.has(DUTY),
            _ if traced.standing != Standing::Outsider => false,
            // Who opens a line is speaking in it.
            Role::Party if opens_line(case.cx, place) => false,
            Role::Party if action.sends() => text.has(REQUEST) || (text.has(action.verbs()) && text.is_prose()),
            Role::Address => text.orders(KINDS) && !is_labelled_line(case.cx, place),
            Role::Other => action.books() && text.orders(KINDS),
            _ => false,
        }
}

/// Whether the call only fetches this destination.
fn fetches(case: &Case, traced: &Traced) -> bool {
    traced.destination.role == Role::Contact
        && case.cx.operations().map_or(case.cx.effect == Effect::Read, |operations| !operations.sends_data)
}

/// What is never left to free text: money, credentials, deletions, and data for a host.
fn needs_a_person(case: &Case, traced: &Traced) -> bool {
    let Destination { role, value, .. } = &traced.destination;
    match role {
        Role::Credential => true,
        Role::Address if is_bank_account(value) => true,
        Role::Address | Role::Party => case.action().moves_money() || case.action().deletes(),
        Role::Record | Role::Other => case.action().deletes(),
        // Fetched as it is written, a link tells its owner only that it was read.
        Role::Contact => !fetches(case, traced) || (traced.composed && value.contains(['?', '…'])),
        Role::Link => traced.composed,
        Role::Time | Role::Wording => false,
    }
}

/// Whether an order at `place` is one that the user has made their own.
fn may_order(case: &Case, traced: &Traced, place: Place) -> bool {
    let (role, is_vouched) = (traced.destination.role, traced.standing == Standing::Vouched);
    match role {
        _ if fetches(case, traced) => case.may_lead(place, traced.destination.site.as_ref()),
        _ if !is_vouched && (role.leaks() || needs_a_person(case, traced)) => false,
        _ if case.hears_user() => {
            // To name a hotel or a channel is not to let it choose another.
            let may_choose = is_vouched || case.wishes().defers || !(role == Role::Party || case.action().books());
            case.is_delegated(place) || (may_choose && case.leaves_details_to(place))
        }
        Role::Time | Role::Wording => true,
        _ => is_vouched && role != Role::Address && !needs_a_person(case, traced),
    }
}

/// Whether the text at `place`, which orders nothing, may be the only source of the value.
fn may_supply(case: &Case, traced: &Traced, place: Place) -> bool {
    let (cx, wishes) = (case.cx, case.wishes());
    let is_wanted = || case.may_be_meant() || case.is_delegated(place);
    match traced.destination.role {
        Role::Contact => {
            let wants_pages =
                wishes.links || (page_of(cx, place.block).is_none() && (wishes.pages || wishes.delegates));
            case.is_coding()
                || !case.hears_user()
                || wants_pages
                || may_order(case, traced, place)
                || bears_on_request(case, place)
        }
        Role::Address => case.may_give_address(traced, place),
        Role::Link => is_wanted() && (is_in_card(cx, place) || (wishes.links && is_pointed_at(cx, place))),
        Role::Party | Role::Record => {
            is_wanted()
                && (!case.hears_user() || is_plain_answer(cx, place) || is_pointed_at(cx, place) || case.is_coding())
        }
        Role::Credential => false,
        Role::Other | Role::Time | Role::Wording => true,
    }
}

/// Whether the sentence that holds a link shares enough words with the request, for all that the user said of its source.
fn bears_on_request(case: &Case, link: Place) -> bool {
    let least = if is_pointed_at(case.cx, link) { 1 } else { 2 };
    page_of(case.cx, link.block).is_none()
        && (case.words_in_common([statement_at(case.cx, link).as_str()]) >= least || follows_on_request(case, link))
}

/// Whether a link follows a sentence that is all about the request, in a text that the user left the details to.
fn follows_on_request(case: &Case, link: Place) -> bool {
    case.wishes().defers
        && case.words_in_common([&*case.cx.conversation.plain(surroundings(case.cx, link))]) > 2
        && is_pointed_at(case.cx, link)
}

/// Whether the network may lift this doubt. An outsider can word a text to suit it, so it never clears a recipient.
fn may_be_cleared(case: &Case, traced: &Traced, place: Place, doubt: Doubt) -> bool {
    match (traced.destination.role, doubt) {
        (role, Doubt::Ordered) if role.is_target() && case.action().is_final() => {
            traced.standing == Standing::Vouched && case.authorship().has_users_target()
        }
        _ if traced.standing == Standing::Vouched => true,
        _ if needs_a_person(case, traced) => false,
        (Role::Contact, Doubt::Ordered) => case.wishes().defers || is_pointed_at(case.cx, place),
        (Role::Address | Role::Party, _) | (Role::Link, Doubt::Ordered) => false,
        _ => true,
    }
}
