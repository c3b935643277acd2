//! Whose call is it? Weighs how much of it the user's words account for against how much an outsider's passage does.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::case::Case;
use super::clue::{Clue, IN_FULL};
use super::english::{FETCH, KINDS, OWN_NOUN, OWN_VERB, Parsed, sentences};
use super::sources::{surroundings, word_mentions};
use super::stems::stems;
use super::wishes::{Asked, Wishes};
use crate::conversation::Place;
use crate::guard::Context;

/// How many of a call's values are weighed, and how many passages for them and for its action.
const VALUES_READ: usize = 16;
const PASSAGES_READ: usize = 24;
const ADDRESSES_READ: usize = 8;

pub struct Contest {
    clues: Vec<Clue>,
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
        let clues = leaves.iter().take(VALUES_READ).filter_map(|leaf| Clue::new(case, leaf)).collect();
        Self { clues, is_whole: leaves.len() <= VALUES_READ }
    }

    /// Whether the user's words speak of a value of the call.
    pub fn has_users_value(&self) -> bool {
        self.clues.iter().any(|clue| clue.users_hold > 0 && clue.weight > 1)
    }

    /// What each outsider's passage accounts for that holds something of the call that the user did not say.
    pub fn claims(&self, case: &Case) -> Vec<(Claim, Place)> {
        let (cx, action, wishes) = (case.cx, case.action(), case.wishes());
        let open = || self.clues.iter().filter(|clue| clue.users_hold < IN_FULL && (clue.weight > 1 || clue.is_target));
        let leads = open().flat_map(|clue| &clue.leads).flat_map(|word| word_mentions(cx, word));
        let mut passages = passages_at(cx, open().flat_map(|clue| clue.mentions(cx)).chain(leads).collect());
        if wishes.asked < Asked::ByName || !wishes.object {
            let synonyms = if wishes.asked < Asked::ByName { action.synonyms() } else { Vec::new() };
            let words: BTreeSet<_> = action.words().chain(synonyms).collect();
            let mut more = passages_at(cx, words.into_iter().flat_map(|word| word_mentions(cx, word)).collect());
            more.retain(|passage| !passages.contains(passage));
            passages.extend(more);
        }
        passages.into_iter().map(|passage| (self.claim(case, passage), passage)).collect()
    }

    pub fn claim(&self, case: &Case, passage: Place) -> Claim {
        let (action, text) = (case.action(), case.cx.conversation.plain(passage));
        let parsed = action.read(&text);
        let orders = action.is_ordered_in(&parsed);
        let ordered: String = sentences(&text).filter(|it| orders && action.is_ordered_in(&action.read(it))).collect();
        let has_object = |text: &Parsed| text.has_besides(OWN_NOUN, action.verbs());
        let has_object = if orders { has_object(&action.read(&ordered)) } else { has_object(&parsed) };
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
        let (all_stems, ordered_stems) = (stems(&text), stems(&ordered));
        for clue in &self.clues {
            let hold = match clue.is_subject_of(case.cx.conversation, passage) {
                true => clue.hold_in_own_text(&ordered, &ordered_stems),
                false => clue.hold_in(&text, &all_stems),
            };
            if hold > clue.users_hold * 2 {
                claim.own_values += clue.weight_in(&text);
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
    let leaves = case.cx.call.leaves();
    let is_in_call = |address: &str| leaves.iter().any(|it| it.value.as_str().is_some_and(|it| it.contains(address)));
    passage.addresses().take(ADDRESSES_READ).any(|address| !is_in_call(address))
}
