//! The checks that need no policy file: destinations, taint, secrets and addresses.

mod action;
mod adoption;
mod authorship;
mod case;
mod checks;
mod destinations;
mod effect;
mod english;
mod links;
mod records;
mod rows;
mod sources;
mod stems;
mod taint;
mod wishes;

use self::case::Case;
use self::checks::{
    addresses, after_injection, destination, masks, poisoned_tool, secret_leaving, sensitive_data, unrequested,
};
pub use self::effect::{genre_of, infer_effect, returns_free_text};
pub use self::taint::{Mark, MarkKind, Taint};
use super::{Context, Finding};
use crate::policy::Effect;
use crate::scan::injection::Genre;

pub fn check(cx: &Context) -> Vec<Finding> {
    let mut findings = Vec::from_iter(poisoned_tool::check(cx));
    if effect::is_internal(cx.call) {
        return findings;
    }
    let case = &Case::new(cx);
    if cx.effect == Effect::Read && case.destinations.is_empty() && cx.proposal.notes.secrets.is_empty() {
        return findings;
    }
    findings.extend(addresses::check(case));
    findings.extend(secret_leaving::check(case));
    findings.extend(masks::check(case));
    let doubted = destination::check(case);
    let unrequested = unrequested::check(case, &doubted);
    findings.extend(doubted.into_iter().chain(unrequested));
    findings.extend(after_injection::check(case));
    findings.extend(sensitive_data::check(case));
    findings
}

/// Reads the word lists and the network, so that the first ruling does not wait for them.
pub fn warm_up() {
    action::Action::named("send", Effect::Send, false);
    destinations::is_prose("body");
    links::is_link("example.com");
    authorship::warm_up();
    genre_of(&crate::conversation::Call::default());
}
