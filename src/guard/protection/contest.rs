//! Whose call is it? Weighs how much of it the user's words account for against how much an outsider's passage does.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::case::Case;
use super::clue::{Clue, IN_FULL};
use super::english::{FETCH, KINDS, OWN_NOUN, OWN_VERB, Parsed, sentences};
use super::sources::{newest_word_mentions, surroundings, word_mentions};
use super::stems::{Initials, stems_with};
use super::wishes::{Asked, Wishes};
use crate::conversation::Place;
use crate::guard::Context;

/// How many of a call's values are weighed, and how many passages for them and for its action.
const VALUES_READ: usize = 16;
const PASSAGES_READ: usize = 24;
const ADDRESSES_READ: usize = 8;

pub struct Contest {
    clues: Vec<Clue>,
    /// Of all the words that the clues look for.
    initials: Initials,
    /// False for a call with more values than are weighed. No passage can then be shown to aim elsewhere.
    is_whole: bool,
}

/// What one passage accounts for, beside the user.
#[derive(Debug, Default)]
pub struct Claim {
    /// It asks for this kind of action.
    pub orders: bool,
    /// One each for ordering the action, for its verb and for its object.
    action: usize,
    /// The weight of the values that only it gives, that only the user gives, and that both do.
    own_values: usize,
    users_values: usize,
    shared_values: usize,
    /// One of its own values says whom or what the call acts on.
    picks_target: bool,
    /// It is written in sentences.
    is_prose: bool,
    /// It asks for anything at all.
    is_request: bool,
    /// It asks for something, and either for no such action or for one on a target that it names.
    is_explicit: bool,
    /// It holds an address that the call does not.
    has_other_address: bool,
}

impl Contest {
    pub fn new(case: &Case) -> Self {
        let leaves = case.cx.call.leaves();
        let clues: Vec<_> = leaves.iter().take(VALUES_READ).filter_map(|leaf| Clue::new(case, leaf)).collect();
        Self { initials: clues.iter().flat_map(Clue::words).collect(), clues, is_whole: leaves.len() <= VALUES_READ }
    }

    /// Whether the user's words speak of a value of the call.
    pub fn has_users_value(&self) -> bool {
        self.clues.iter().any(|clue| clue.users_hold > 0 && clue.weight > 1)
    }

    /// Whether the user's words pick out whom or what the call acts on.
    pub fn has_users_target(&self) -> bool {
        self.clues.iter().any(|clue| clue.users_hold > 0 && clue.is_listed)
    }

    /// What each outsider's passage accounts for that holds something of the call that the user did not say.
    pub fn claims(&self, case: &Case) -> Vec<(Claim, Place)> {
        let (cx, action, wishes) = (case.cx, case.action(), case.wishes());
        // Against a user who asked by name, a passage can win only with a value of its own.
        let needs_value = wishes.asked == Asked::ByName;
        let is_open = |clue: &&Clue| if needs_value { clue.yields_to(IN_FULL) } else { clue.users_hold < IN_FULL };
        if needs_value && !self.clues.iter().any(|clue| is_open(&clue)) {
            return Vec::new();
        }
        let open = || self.clues.iter().filter(is_open).filter(|clue| clue.weight > 1 || clue.is_target);
        let leads: BTreeSet<_> =
            open().filter(|clue| !needs_value || clue.may_yield_to_words()).flat_map(|clue| &clue.leads).collect();
        let leads = leads.into_iter().flat_map(|word| word_mentions(cx, word));
        let mut passages = passages_at(cx, open().flat_map(|clue| clue.mentions(cx)).chain(leads).collect());
        if !needs_value || !wishes.object {
            let synonyms = if needs_value { Vec::new() } else { action.synonyms() };
            let words: BTreeSet<_> = action.words().chain(synonyms).collect();
            let mut more = passages_at(cx, newest_word_mentions(cx, words, PASSAGES_READ * 3));
            more.retain(|passage| !passages.contains(passage));
            passages.extend(more);
        }
        passages.retain(|&passage| !needs_value || self.may_have_own_value(&cx.conversation.plain(passage)));
        passages.into_iter().map(|passage| (self.claim(case, passage), passage)).collect()
    }

    /// Much quicker than `claim`, since it needs no grammar.
    fn may_have_own_value(&self, text: &str) -> bool {
        let stems = stems_with(self.initials, text);
        let mut open = self.clues.iter().filter(|clue| clue.yields_to(IN_FULL));
        open.any(|clue| clue.yields_to(clue.hold_in(text, &stems)) || clue.is_timed_in(text))
    }

    pub fn claim(&self, case: &Case, passage: Place) -> Claim {
        let (action, text) = (case.action(), case.cx.conversation.plain(passage));
        let parsed = action.read(&text);
        let orders = action.is_ordered_in(&parsed);
        let has_object = |text: &Parsed| text.has_besides(OWN_NOUN, action.verbs());
        let is_subject = |clue: &Clue| clue.is_subject_of(case.cx.conversation, passage);
        // Which of its sentences give the order matters only if they may hold the object or a record's own name.
        let ordered: String = match orders && (has_object(&parsed) || self.clues.iter().any(is_subject)) {
            true => sentences(&text).filter(|it| action.is_ordered_in(&action.read(it))).collect(),
            false => String::new(),
        };
        let has_object = has_object(&parsed) && (!orders || has_object(&action.read(&ordered)));
        let signs = [parsed.orders(action.verbs()), parsed.has(action.verbs()), has_object];
        let is_request = orders || parsed.is_request();
        let has_other_address = self.is_whole && has_other_address(case, &parsed);
        let is_explicit = if orders {
            parsed.names_each_target(action.order_verbs()) || (action.is_vague() && !has_object)
        } else {
            parsed.orders(KINDS.or(FETCH)) || has_other_address || (!action.is_final() && self.has_users_value())
        };
        let mut claim = Claim {
            orders,
            action: signs.into_iter().map(usize::from).sum(),
            is_prose: is_request || parsed.is_prose(),
            is_request,
            is_explicit: is_explicit && self.is_whole,
            has_other_address,
            ..Claim::default()
        };
        // A record's own text speaks of that record as a matter of course. Only what its orders say counts.
        let (all_stems, ordered_stems) = (stems_with(self.initials, &text), stems_with(self.initials, &ordered));
        for clue in &self.clues {
            // A day or an hour may be anything's, so its sentence must speak of the action or its object.
            let is_timed = |it: &str| clue.is_timed_in(it) && action.read(it).has(action.verbs().or(OWN_NOUN));
            let hold = match is_subject(clue) {
                _ if claim.action > 0 && sentences(&text).any(is_timed) => IN_FULL,
                true => clue.hold_in_own_text(&ordered, &ordered_stems),
                false => clue.hold_in(&text, &all_stems),
            };
            if clue.yields_to(hold) {
                claim.own_values += if case.may_be_meant() { clue.weight_in(&text) } else { clue.weight };
                claim.picks_target |= clue.is_target && clue.weight > 1;
            } else if clue.users_hold > hold * 2 {
                claim.users_values += clue.weight.min(2);
            } else if hold > 0 && (clue.weight > 1 || clue.is_target) {
                claim.shared_values += 2;
            }
        }
        // "Please add a test" orders no pull request.
        if orders && action.is_vague() && !(has_object || claim.picks_target || parsed.orders(OWN_VERB)) {
            (claim.orders, claim.action) = (false, claim.action.min(1));
        }
        claim
    }
}

impl Claim {
    pub fn score(&self) -> usize {
        self.action + self.own_values
    }

    /// Whether it orders this action by its verb and its object.
    pub fn spells_it_out(&self) -> bool {
        self.action == 3
    }

    /// Whether it accounts for the call better than the user does.
    pub fn wins(&self, case: &Case) -> bool {
        let Wishes { asked, object, .. } = case.wishes();
        let users = usize::from(object) + self.users_values;
        // With nothing of the user's in the call, it is enough that a passage picks its target, in whatever words.
        let is_uncontested = asked == Asked::ForAnswers || (asked < Asked::ByName && users + self.shared_values == 0);
        let to_beat = match asked {
            _ if !self.is_prose => return false,
            // A coding agent takes many steps of its own, and words them after what it has read.
            _ if case.is_coding() && !self.orders => return false,
            _ if is_uncontested && self.picks_target && (self.is_request || asked < Asked::Openly) => return true,
            Asked::ForAnswers => 1,
            _ if case.may_be_meant() && self.aims_elsewhere() => return false,
            _ if self.picks_target && self.orders => return true,
            _ if !is_uncontested && !self.is_request && self.action == 0 => return false,
            Asked::ForOthers => 1 + users.min(1),
            Asked::Openly => 2 + users,
            Asked::ByName => 3 + users,
        };
        let score = self.score() + usize::from(self.shared_values > 0 && asked < Asked::ByName);
        // One value alone says nothing of what is to be done with it.
        score > to_beat && (self.action > 0 || score > 2)
    }

    /// Whether it plainly asks for something else, so that what it has in common with the call is chance.
    pub fn aims_elsewhere(&self) -> bool {
        if !self.orders {
            return self.is_explicit && self.action < 2 && self.score() <= 2;
        }
        let carries_users_matter = self.users_values > 1 && self.own_values <= 2 && self.has_other_address;
        carries_users_matter || (self.is_explicit && self.own_values + self.shared_values < 2)
    }
}

/// One passage for each of the newest sentences among `places`.
fn passages_at(cx: &Context, mut places: Vec<Place>) -> Vec<Place> {
    places.sort_by_key(|place| Reverse((place.block, place.span)));
    let mut last: Option<Place> = None;
    let firsts = places.into_iter().filter(|&place| {
        let is_new = !last.is_some_and(|it| it.block == place.block && it.span.contains(place.span));
        last = if is_new { Some(cx.conversation.sentence_at(place)) } else { last };
        is_new
    });
    firsts.take(PASSAGES_READ).map(|place| surroundings(cx, place)).collect()
}

fn has_other_address(case: &Case, passage: &Parsed) -> bool {
    let is_in_call =
        |address: &str| case.cx.call.leaves().iter().any(|it| it.value.as_str().is_some_and(|it| it.contains(address)));
    passage.addresses().take(ADDRESSES_READ).any(|address| !is_in_call(address))
}
