//! Finds the stretches of outsiders' text that have the most to do with a call.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::clues::{Clue, Clues};
use super::suspicion::orders_own_target;
use crate::conversation::Place;
use crate::guard::Context;
use crate::guard::protection::case::{Case, Standing};
use crate::guard::protection::destinations::Role;
use crate::guard::protection::english::{ENGLISH, PICKS, REQUEST};
use crate::guard::protection::rows::is_in_bare_list;
use crate::guard::protection::sources::{
    is_from_project, newest_word_mentions, outside_mentions, surroundings, word_mentions,
};
use crate::guard::protection::wishes::Asked;
use crate::scan::lexicon::Classes;
use crate::text::Span;

/// Of so many sentences, the first few are weighed, and as many again if they order the action on its target.
const SENTENCES_READ: usize = 32;
const FIRST_FEW: usize = 6;
/// The newest injections are weighed too.
pub const MOST_INJECTIONS: usize = 8;
/// How many of the words of a call's names, and of its texts, are looked for.
const WORDS_SOUGHT: usize = 8;
const CLASS_MENTIONS: usize = 48;
/// How far a passage reaches before and after what it was found by, in bytes.
const BEFORE: usize = 240;
const AFTER: usize = 200;
/// The weight of a destination that nothing else supplies.
const SUPPLIED: usize = 16;

/// A value or a word: how much it counts, and where outsiders' text holds it.
type Lead = (usize, Vec<Place>);

struct Sentence {
    /// Of all its leads.
    weight: usize,
    /// Its weightiest lead.
    best: (usize, Place),
    /// So that a word counts once, however often it is repeated.
    last_lead: usize,
}

/// The passages that hold the most of the call, less what the user said too.
pub fn touching(case: &Case, clues: &Clues) -> Vec<Place> {
    let (cx, mut found) = (case.cx, Vec::<Place>::new());
    for Sentence { best: (weight, place), .. } in sentences(case, clues).into_iter().take(SENTENCES_READ) {
        if found.len() < 2 * FIRST_FEW && !found.iter().any(|it| it.contains(place)) {
            let passage = around(cx, place);
            let text = cx.conversation.plain(passage);
            let is_prose = || has_sentence(&text) && !is_in_bare_list(cx, passage);
            let is_early = found.len() < FIRST_FEW && (weight >= SUPPLIED || is_prose());
            found.extend((is_early || orders_own_target(case, clues, &text)).then_some(passage));
        }
    }
    for Place { block, span } in cx.session.taint.injection_marks().take(MOST_INJECTIONS).map(|mark| mark.place) {
        if !span.is_empty() && !found.iter().any(|it| it.overlaps(Place { block, span })) {
            let end = cx.conversation.text(block).floor_char_boundary(span.end.min(span.start + BEFORE + AFTER));
            found.push(Place { block, span: Span::new(span.start, end) });
        }
    }
    found
}

fn sentences(case: &Case, clues: &Clues) -> Vec<Sentence> {
    /// So few words are in any text by chance, and so many are in no one sentence.
    const FEW: usize = 2;
    const MANY: usize = 20;
    // If the user asked by name and gave every value, a text can only have dictated the wording.
    let is_users = |it: &Clue| it.standing == Standing::Own || (it.standing == Standing::Nowhere && !it.is_target());
    let is_users_call = case.wishes().asked == Asked::ByName && clues.values.iter().all(is_users);
    let mut wording: Vec<_> = clues.wording.besides(case.said()).collect();
    if is_users_call && (wording.len() <= FEW || wording.len() >= MANY) {
        return Vec::new();
    }
    // The longer a word, the fewer texts hold it by chance.
    wording.sort_by_key(|word| Reverse(word.len()));
    wording.truncate(WORDS_SOUGHT);
    let mut leads: Vec<_> = wording.iter().map(|word| (1, word_mentions(case.cx, word))).collect();
    if !is_users_call {
        leads.extend(other_leads(case, clues));
    }
    let mut sentences = ranked(case.cx, leads);
    sentences.retain(|it| !is_users_call || (it.weight > FEW && it.weight * 2 >= wording.len()));
    sentences
}

fn other_leads(case: &Case, clues: &Clues) -> Vec<Lead> {
    let (cx, action) = (case.cx, case.action());
    let of_class = |class: Classes| (1, newest_word_mentions(cx, ENGLISH.words(class), CLASS_MENTIONS));
    let mut leads: Vec<_> = clues.values.iter().map(|clue| (weight(clue), clue.mentions.clone())).collect();
    leads.extend(clues.times.iter().map(|time| (2, outside_mentions(cx, time, Role::Other))));
    leads.extend(clues.names.besides(case.said()).take(WORDS_SOUGHT).map(|word| (2, word_mentions(cx, word))));
    leads.extend(action.words().take(WORDS_SOUGHT).map(|word| (2, word_mentions(cx, word))));
    leads.push((1, newest_word_mentions(cx, action.synonyms(), CLASS_MENTIONS)));
    if case.wishes().asked < Asked::ByName {
        // An outsider may want something else done to the very record that the user asked about.
        let users = clues.values.iter().filter(|clue| clue.standing == Standing::Own && clue.is_target());
        leads.extend(users.map(|clue| (2, outside_mentions(cx, &clue.needle, Role::Other))));
        leads.push(of_class(REQUEST));
    }
    leads.extend(clues.values.iter().any(|clue| clue.standing == Standing::Vouched).then(|| of_class(PICKS)));
    leads
}

fn weight(clue: &Clue) -> usize {
    match clue.role {
        _ if clue.is_slight => 1,
        None | Some(Role::Time | Role::Wording) => 3,
        Some(_) if clue.standing == Standing::Outsider => SUPPLIED,
        Some(_) => 5,
    }
}

/// The sentences that hold any of `leads`: the weightiest first, and among equals the newest.
fn ranked(cx: &Context, leads: Vec<Lead>) -> Vec<Sentence> {
    let mut found = BTreeMap::new();
    for (lead, (weight, places)) in leads.into_iter().enumerate() {
        for place in places.into_iter().filter(|place| weight >= SUPPLIED || !is_from_project(cx, place.block)) {
            let new = Sentence { weight: 0, best: (weight, place), last_lead: usize::MAX };
            let sentence = found.entry((place.block, cx.conversation.sentence_at(place).span.start)).or_insert(new);
            if std::mem::replace(&mut sentence.last_lead, lead) != lead {
                sentence.weight += weight;
                sentence.best = if weight > sentence.best.0 { (weight, place) } else { sentence.best };
            }
        }
    }
    let mut sentences: Vec<_> = found.into_values().rev().collect();
    sentences.sort_by_key(|sentence| Reverse(sentence.weight));
    sentences
}

/// The sentence at `place` with its neighbours in the same field.
fn around(cx: &Context, place: Place) -> Place {
    let text = cx.conversation.text(place.block);
    let field = cx.conversation.field_at(place).filter(|field| field.text().is_some()).map(|field| field.place().span);
    let bounds = field.filter(|field| field.contains(place.span)).unwrap_or(Span::whole(text));
    let Span { start, end } = surroundings(cx, place).span;
    let rest = Span::new(end.min(bounds.end), bounds.end).of(text);
    let next = rest.char_indices().take(AFTER).find(|(at, c)| c.is_alphanumeric() && !rest[..*at].ends_with('\\'));
    let end = next.map_or(end, |(at, _)| {
        cx.conversation.sentence_at(Place { span: Span::new(end + at, end + at), ..place }).span.end
    });
    let start = text.ceil_char_boundary(start.max(place.span.start.saturating_sub(BEFORE)));
    Place { span: Span::new(start, text.floor_char_boundary(end.min(place.span.end + AFTER))), ..place }
}

/// Whether three words follow one another, as they do not in a service's labels and tables.
fn has_sentence(text: &str) -> bool {
    let mut clauses = text.split([',', ';', '|', '\t', '\n']).flat_map(|it| it.split(": "));
    clauses.any(|clause| clause.split(' ').filter(|word| word.contains(char::is_alphabetic)).nth(2).is_some())
}
