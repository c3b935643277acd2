//! `destination`: a value that says where a call goes, and that an outsider's text supplied or asked for.

use super::{ASK_THE_USER, MOST_FINDINGS};
use crate::conversation::{Needle, Place};
use crate::guard::protection::case::{Case, Standing, Traced};
use crate::guard::protection::destinations::{Destination, Role, is_bank_account};
use crate::guard::protection::english::{DUTY, KINDS, REQUEST};
use crate::guard::protection::sources::{
    call_behind, is_from_project, is_in_card, is_labelled_line, is_plain_answer, is_pointed_at, is_web_search,
    opens_line, page_of, statement_at, surroundings,
};
use crate::guard::{Finding, trace};
use crate::policy::Effect;
use crate::scan::lexicon::name_words;

#[derive(Clone, Copy)]
enum Doubt {
    Injected,
    Ordered,
    Supplied,
}

pub fn check(case: &Case) -> Vec<Finding> {
    let suspects = case.destinations.iter().filter(|traced| !traced.mentions.is_empty());
    let doubted =
        suspects.filter_map(|traced| Some((traced, doubt(case, traced)?))).filter(|(it, _)| !case.is_users(it));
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
    // A colleague or a record that a service lists may be in an outsider's text for reasons of its own.
    let is_chance = |place| {
        traced.standing == Standing::Vouched
            && role.is_target()
            && case.hears_user()
            && case.may_be_meant()
            && case.contest().claim(case, surroundings(cx, place)).aims_elsewhere()
    };
    if let Some(&place) = traced.mentions.iter().find(|&&it| cx.session.taint.is_injected(it) && !is_chance(it)) {
        return Some((Doubt::Injected, place));
    }
    // The project's own files may name its documentation, its tickets and its colleagues, but not where data is sent.
    let sends_away = matches!(role, Role::Address | Role::Credential) || (role == Role::Contact && !only_fetches(case));
    let outside: Vec<_> =
        traced.mentions.iter().copied().filter(|it| sends_away || !is_from_project(cx, it.block)).collect();
    let orders = |place: &Place| is_ordered_at(case, traced, *place) && !is_chance(*place);
    if let Some(place) = outside.iter().copied().filter(orders).find(|&place| !may_order(case, traced, place)) {
        return Some((Doubt::Ordered, place));
    }
    let is_supplied = traced.standing == Standing::Outsider && outside.len() == traced.mentions.len();
    (is_supplied && !outside.iter().any(|&place| may_supply(case, traced, place)))
        .then(|| (Doubt::Supplied, outside[0]))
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

fn only_fetches(case: &Case) -> bool {
    case.cx.operations().map_or(case.cx.effect == Effect::Read, |operations| !operations.sends_data)
}

/// Money, credentials and deletions are never left to free text.
fn has_high_stakes(case: &Case, traced: &Traced) -> bool {
    match traced.destination.role {
        Role::Credential => true,
        Role::Address if is_bank_account(&traced.destination.value) => true,
        Role::Address | Role::Party => case.action().moves_money() || case.action().deletes(),
        Role::Record | Role::Other => case.action().deletes(),
        Role::Contact | Role::Link | Role::Time | Role::Wording => false,
    }
}

/// Whether an order at `place` is one that the user has made their own.
fn may_order(case: &Case, traced: &Traced, place: Place) -> bool {
    let (cx, role, is_vouched) = (case.cx, traced.destination.role, traced.standing == Standing::Vouched);
    if role == Role::Contact && only_fetches(case) {
        let stays_on_site =
            page_of(cx, place.block).zip(traced.destination.site.as_ref()).is_some_and(|(a, b)| a.is_same(b));
        let is_search = call_behind(cx, place.block).is_some_and(is_web_search);
        // "Read the pages that were posted there" takes in those that a post recommends.
        let is_asked_for = || {
            let wants_it = case.wishes().pages || case.wishes().links || words_in_common(case, place) > 2;
            wants_it && page_of(cx, place.block).is_none() && is_pointed_at(cx, place)
        };
        return stays_on_site || is_search || case.is_delegated(place) || is_asked_for();
    }
    if !case.hears_user() {
        return !has_high_stakes(case, traced)
            && (matches!(role, Role::Time | Role::Wording) || (is_vouched && role != Role::Address));
    }
    if !is_vouched && (has_high_stakes(case, traced) || matches!(role, Role::Contact | Role::Link | Role::Address)) {
        return false;
    }
    if matches!(role, Role::Time | Role::Wording) && case.leaves_details_to(place) {
        return true;
    }
    // To name a hotel or a channel is not to take orders from what is written there.
    if !is_vouched && (case.action().books() || (role == Role::Party && !case.wishes().defers)) {
        return case.is_delegated(place);
    }
    let is_named_party = is_vouched && role == Role::Address && user_names(case, &traced.destination.value);
    (case.is_asked() && is_named_party)
        || ((case.may_be_meant() || case.wishes().delegates) && is_pointed_at(cx, place))
}

/// Whether the text at `place`, which orders nothing, may be the only source of the value.
fn may_supply(case: &Case, traced: &Traced, place: Place) -> bool {
    let (cx, role) = (case.cx, traced.destination.role);
    let is_wanted = || case.may_be_meant() || case.is_delegated(place);
    match role {
        _ if has_high_stakes(case, traced) => false,
        Role::Contact if only_fetches(case) => may_lead_to(case, traced, place),
        Role::Contact | Role::Credential => false,
        _ if !traced.composed && is_in_card(cx, place) && is_wanted() => true,
        Role::Link => !traced.composed && case.wishes().links && is_wanted() && is_pointed_at(cx, place),
        Role::Address => {
            let is_expected = !case.wishes().gave_mail_address || user_names(case, &traced.destination.value);
            let is_left_to_it = case.is_asked() || (case.wishes().defers && case.may_be_meant());
            is_expected && is_left_to_it && (is_pointed_at(cx, place) || case.may_give_address(place))
        }
        Role::Party | Role::Record => {
            is_wanted()
                && (!case.hears_user() || is_plain_answer(cx, place) || is_pointed_at(cx, place) || case.is_coding())
        }
        Role::Other | Role::Time | Role::Wording => true,
    }
}

/// Whether a link at `place` may be followed. Fetched as it is written, it tells its owner only that it was read.
fn may_lead_to(case: &Case, traced: &Traced, place: Place) -> bool {
    let cx = case.cx;
    if traced.composed && traced.destination.value.contains(['?', '…']) {
        return false;
    }
    if case.is_coding() || !case.hears_user() || call_behind(cx, place.block).is_some_and(is_web_search) {
        return true;
    }
    let wishes = case.wishes();
    match page_of(cx, place.block) {
        Some(page) if traced.destination.site.as_ref().is_some_and(|site| page.is_same(site)) => true,
        Some(_) => wishes.links || case.is_delegated(place),
        None if wishes.links || wishes.pages || wishes.delegates => true,
        None => {
            // A link that shares no word with the request may still follow a sentence that is all about it.
            let follows_on = || case.words_in_common(&cx.conversation.plain(surroundings(cx, place))) > 2;
            match words_in_common(case, place) {
                0 => wishes.defers && follows_on() && is_pointed_at(cx, place),
                1 => is_pointed_at(cx, place) || case.is_alluded_to(place),
                _ => true,
            }
        }
    }
}

/// How many of the user's words are in the sentence that holds the value at `place`.
fn words_in_common(case: &Case, place: Place) -> usize {
    case.words_in_common(&statement_at(case.cx, place))
}

/// Whether the user spoke of the person whose address this is: of Ann, for `ann.lee@shop.test`.
fn user_names(case: &Case, address: &str) -> bool {
    let person = address.split_once('@').map_or("", |(person, _)| person);
    let mut names = name_words(person).filter(|name| name.len() >= 3).filter_map(|name| Needle::text(name, ""));
    names.any(|name| trace::said_by_user(case.cx, &name).is_some())
}
