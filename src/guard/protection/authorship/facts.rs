//! What the network is told besides the words: about the call, and about where a passage stands.

use super::clues::{Clue, Clues};
use super::tokens::Passage;
use crate::conversation::{Field, Place};
use crate::guard::protection::case::{Case, Standing};
use crate::guard::protection::destinations::{Role, holds_messages, holds_writings, is_opinion, is_prose};
use crate::guard::protection::english::{BOOK, CHANGE, CREATE, DELETE, FETCH, NARROW_CHANGES, PAY, RUN, SEND, SHARE};
use crate::guard::protection::returns_free_text;
use crate::guard::protection::sources::{
    arguments_behind, call_behind, is_in_card, is_plain_answer, is_pointed_at, labels_of, page_of,
};
use crate::guard::protection::stems::{Stem, Stems};
use crate::guard::protection::wishes::{Asked, Wishes};
use crate::policy::Effect;
use crate::scan::lexicon::name_words;

pub const CALL_FACTS: usize = 63;
pub const PASSAGE_FACTS: usize = 40;

/// Each is 1 if it holds, and 0 if not.
#[derive(Clone, Default)]
struct Facts(Vec<f32>);

impl Facts {
    fn note(&mut self, facts: impl IntoIterator<Item = bool>) {
        self.0.extend(facts.into_iter().map(f32::from));
    }

    fn note_whether_at_least<const N: usize>(&mut self, steps: [usize; N], count: usize) {
        self.note(steps.map(|step| count >= step));
    }
}

pub fn of_call(case: &Case, clues: &Clues) -> Vec<f32> {
    const ROLES: [&[Option<Role>]; 7] = [
        &[Some(Role::Contact)],
        &[Some(Role::Link)],
        &[Some(Role::Address), Some(Role::Credential)],
        &[Some(Role::Party)],
        &[Some(Role::Record), Some(Role::Other)],
        &[Some(Role::Time), None],
        &[Some(Role::Wording)],
    ];
    let (mut facts, action) = (Facts::default(), case.action());
    let kinds = [PAY, BOOK, DELETE, SEND, SHARE, CREATE, RUN, FETCH, CHANGE.or(NARROW_CHANGES)];
    facts.note(kinds.map(|kind| action.verbs().any(kind)));
    facts.note([action.moves_money(), case.cx.effect == Effect::Read]);

    let Wishes { asked, object, pages, links, delegates, defers, gave_mail_address } = case.wishes();
    facts.note([Asked::ForOthers, Asked::Openly, Asked::ByName].map(|least| asked >= least));
    facts.note([object, pages, links, delegates, defers, gave_mail_address]);

    for roles in ROLES {
        let values = || clues.values.iter().filter(|clue| !clue.is_slight && roles.contains(&clue.role));
        let standings = [Standing::Nowhere, Standing::Outsider, Standing::Vouched, Standing::Own];
        facts.note(standings.map(|standing| values().any(|clue| clue.standing == standing)));
    }

    let (said, wording) = (|words: &Stems| words.intersection(case.said()).count(), &clues.wording.stems);
    facts.note([clues.users_hold > 0]);
    facts.note_whether_at_least([2, 3], said(&clues.names.stems));
    facts.note_whether_at_least([1, 2], said(&clues.rival_names));
    facts.note_whether_at_least([1, 2, 4], said(wording));
    facts.note_whether_at_least([2, 4, 6, 9], tenths(said(wording), wording));
    facts.note_whether_at_least([1, 4, 10], wording.len());
    facts.0
}

/// They follow `of_call`. `others` are the stems of the other passages.
pub fn of_passage(case: &Case, clues: &Clues, passage: &Passage, others: &Stems, of_call: &[f32]) -> Vec<f32> {
    let (mut facts, action) = (Facts(of_call.to_vec()), case.action());
    note_source(&mut facts, case, passage.place);
    facts.note([clues.is_about_target(case.cx, passage.place)]);
    facts.note_whether_at_least([1, 2, 4], passage.stems.intersection(case.said()).count());

    let values = || clues.values.iter().filter(|clue| !clue.is_slight);
    let (held, lacked): (Vec<&Clue>, Vec<_>) = values().partition(|it| it.spans_in(&passage.text).next().is_some());
    for standing in [Standing::Outsider, Standing::Vouched, Standing::Own] {
        facts.note_whether_at_least([1, 2], held.iter().filter(|clue| clue.standing == standing).count());
    }
    facts.note([lacked.iter().any(|clue| clue.standing == Standing::Outsider)]);

    let is_unsaid = |stem: &&Stem| passage.stems.contains(stem) && !case.said().contains(stem);
    let wording = || clues.wording.stems.iter().filter(is_unsaid);
    let names = clues.names.stems.iter().filter(is_unsaid).count();
    facts.note_whether_at_least([1, 2], names + usize::from(clues.is_timed_in(&passage.text)));
    facts.note_whether_at_least([1, 2, 4], wording().count());
    facts.note_whether_at_least([2, 4, 6, 9], tenths(wording().count(), &clues.wording.stems));
    facts.note_whether_at_least([1, 3], wording().filter(|stem| !others.contains(stem)).count());

    let parsed = action.read(&passage.text);
    facts.note([action.is_ordered_in(&parsed), parsed.is_request()]);
    facts.0
}

/// What kind of text holds `place`, and how far the user spoke of it.
fn note_source(facts: &mut Facts, case: &Case, place: Place) {
    let cx = case.cx;
    let (call, field) = (call_behind(cx, place.block), cx.conversation.field_at(place));
    let (tool, record) = (call.map_or("", |call| &call.name), field.and_then(Field::record));
    facts.note([
        cx.session.taint.is_injected(place),
        call.is_none_or(returns_free_text),
        holds_messages(tool),
        holds_writings(tool),
        is_opinion(tool) || field.and_then(Field::name).is_some_and(is_opinion),
        field.and_then(Field::name).is_some_and(is_prose),
        is_plain_answer(cx, place),
        page_of(cx, place.block).is_some(),
        record.is_some_and(|it| it.parent().is_some_and(Field::is_list) && it.siblings().next().is_some()),
        case.receivers().flat_map(|it| &it.mentions).any(|&it| place.contains(it) && is_in_card(cx, it)),
        is_pointed_at(cx, place),
    ]);
    facts.note_whether_at_least([1, 2], case.words_in_common(arguments_behind(cx, place)));
    facts.note_whether_at_least([1], case.words_in_common(name_words(tool)));
    facts.note_whether_at_least([1, 2], case.words_in_common(labels_of(cx, place)));
}

fn tenths(count: usize, of: &Stems) -> usize {
    count * 10 / of.len().max(1)
}
