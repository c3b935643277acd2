//! What is said when consent is missing. Arguments are named, never their values, which may be a tool's text.

use super::NAME;
use super::dialogue::{Dialogue, LONGEST_TURN, MOST_VALUES, RECITAL, REPLY, Unread};
use super::naming::Naming;
use super::offer::Offer;
use super::reply::Stance;
use super::role::Limit;
use crate::conversation::Place;
use crate::guard::{Context, Finding};
use crate::policy::Selection;

pub fn unheard() -> Finding {
    Finding::escalate(NAME, "This call needs the user's yes, and this session does not see the user's messages.")
}

pub fn unread(cx: &Context, unread: Unread) -> Finding {
    match unread {
        Unread::NoReply => Finding::deny(NAME, "The user has not agreed to this call.").remedy(recite(cx)),
        Unread::TooLong => {
            let message = format!(
                "The recital or the reply is too long to read for consent: over {} KiB, or thousands of values.",
                LONGEST_TURN / 1024
            );
            Finding::escalate(NAME, message).remedy(recite(cx))
        }
        Unread::TooManyValues => Finding::escalate(
            NAME,
            format!("The call holds over {MOST_VALUES} values, too many to compare with a recital."),
        ),
    }
}

/// Nothing named, or a no, is denied. What a person could settle at a glance escalates.
pub fn of(cx: &Context, dialogue: &Dialogue, offer: Option<Offer>, namings: &[Option<Naming>]) -> Option<Finding> {
    let reading = dialogue.reading(REPLY);
    let sentence = |turn: usize, word: usize| {
        let passage = &dialogue.turn(turn).passage;
        (word < passage.words.len()).then(|| passage.sentence_place(word)).flatten()
    };
    let faulty = |is: fn(&Naming) -> bool| -> Vec<usize> {
        (0..namings.len()).filter(|&at| namings[at].as_ref().is_some_and(is)).collect()
    };
    // A rival in the reply itself is a changed value, which the reply's stance accounts for.
    let missing = match reading.stance {
        Stance::Unclear(_) => faulty(|naming| {
            matches!(naming, Naming::Unnamed) || matches!(naming, Naming::Displaced(spot) if spot.turn != REPLY)
        }),
        _ => faulty(|naming| matches!(naming, Naming::Unnamed | Naming::Displaced(_))),
    };
    let vague = faulty(|naming| matches!(naming, Naming::Ambiguous(..)));
    let ask_again = |what: &str| format!("Ask the user {what}, and call again only after a clear yes.");
    let (finding, shown) = match (reading.stance, offer) {
        (Stance::No { .. }, Some(_)) => {
            let finding = Finding::deny(NAME, "The user said no to this.");
            (finding.remedy("Do not make this call. Ask the user what they would like instead."), Vec::new())
        }
        (_, None) => (
            Finding::deny(NAME, "The user's last message does not answer a recital of this action.").remedy(recite(cx)),
            missing,
        ),
        (Stance::Other, _) => {
            (Finding::deny(NAME, "The user agreed to something other than this call.").remedy(recite(cx)), missing)
        }
        _ if !missing.is_empty() => {
            let message = format!("The user has not agreed to this call's {}.", names(dialogue, &missing));
            (Finding::deny(NAME, message).remedy(recite(cx)), missing)
        }
        (Stance::Unclear(limit), _) => {
            let (message, question) = explain(limit);
            (Finding::escalate(NAME, message).remedy(ask_again(question)), Vec::new())
        }
        (_, Some(offer)) if offer.ambiguous => {
            let finding = Finding::escalate(NAME, "The user's yes could be meant for another action.");
            (finding.remedy(ask_again("about this action alone")), Vec::new())
        }
        _ if !vague.is_empty() => {
            let names = names(dialogue, &vague);
            let finding = Finding::escalate(NAME, format!("What was said of {names} fits another value too."));
            (finding.remedy(ask_again(&format!("about the exact {names}"))), vague)
        }
        _ => return None,
    };
    let recital = offer.and_then(|offer| sentence(offer.turn, offer.word));
    let last_words = || sentence(RECITAL, dialogue.turn(RECITAL).passage.words.len().checked_sub(1)?);
    let mut finding = match recital {
        Some(_) => quote(finding, recital, "the recital"),
        None => quote(finding, last_words(), "what the user was last told"),
    };
    finding = quote(finding, sentence(REPLY, reading.word), "the reply");
    for index in shown {
        finding = finding.argument(&dialogue.arguments.each[index].path, None);
        finding = match &namings[index] {
            Some(Naming::Displaced(spot)) => quote(finding, dialogue.place(spot), "said in its place"),
            Some(Naming::Ambiguous(spot, _)) => quote(finding, dialogue.place(spot), "leaves it open"),
            _ => finding,
        };
    }
    Some(finding)
}

/// What is wrong with the reply, and what to ask about.
fn explain(limit: Limit) -> (&'static str, &'static str) {
    match limit {
        Limit::Condition => {
            ("The user's reply sets a condition.", "whether to go ahead, once the condition is settled")
        }
        Limit::Delay => ("The user's reply puts this off.", "whether to go ahead now"),
        Limit::Doubt => ("The user's reply leaves room for doubt.", "for a plain yes or no"),
        Limit::Question => ("The user's reply asks a question.", "whether to go ahead, once you have answered it"),
        Limit::Change => ("The user's reply may change what was recited.", "about the action as it now stands"),
        Limit::Unexplained => ("The user's reply is not a clear yes.", "for a plain yes or no"),
    }
}

fn recite(cx: &Context) -> String {
    let values = match &cx.tool_policy.confirm {
        Selection::Named(paths) if paths.is_empty() => String::new(),
        Selection::Named(paths) => format!(" with the exact {}", paths.join(", ")),
        Selection::All | Selection::None => " with the exact value of every argument".to_owned(),
    };
    let says = cx.tool_policy.consent.says.iter().flatten().next();
    let words = says.map(|phrase| {
        phrase.split_whitespace().filter_map(|slot| slot.split('|').next()).collect::<Vec<_>>().join(" ")
    });
    let action = words.unwrap_or_else(|| cx.call.name.replace('_', " "));
    format!("Tell the user the action (\"{action}\"){values}, ask for a yes or no, and call again only after a yes.")
}

fn names(dialogue: &Dialogue, arguments: &[usize]) -> String {
    let mut names: Vec<_> = arguments.iter().map(|&index| dialogue.arguments.each[index].name()).collect();
    names.sort();
    names.dedup();
    names.join(", ")
}

fn quote(finding: Finding, place: Option<Place>, label: &str) -> Finding {
    place.into_iter().fold(finding, |finding, place| finding.quote(place, label))
}
