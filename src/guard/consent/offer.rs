//! Whether the assistant had put this action to the user, so that the reply is about it.

use std::cmp::Ordering;

use super::action::{Mention, Names};
use super::ask::Ask;
use super::dialogue::{Dialogue, RECITAL, REPLY, Turn, is_users};
use super::reply::Stance;
use super::role::{Limit, Strength};
use super::sighting::{Seen, Sighting, Weight};
use crate::policy::consent::List;

/// How many turns back a follow-up question can reach for its action.
const LONGEST_THREAD: usize = 9;

/// Which action a turn puts forward most plainly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Topic {
    None,
    /// At this word.
    Own(usize),
    /// Ours or another: "cancel it or change it?"
    Either(usize),
    Rival,
    /// Ours, but only to say that it cannot be done.
    RuledOut,
}

#[derive(Clone, Copy, Debug)]
pub struct Offer {
    /// The turn that named the action, and the word.
    pub turn: usize,
    pub word: usize,
    /// The user's turn that first accepted it. A later yes to a follow-up is the same consent, not a second one.
    pub accepted: usize,
    /// Whether a bare yes could as well mean another action.
    pub ambiguous: bool,
    /// Whether the reply answers a question about the action, and does not merely follow talk of it.
    pub asked: bool,
}

impl Dialogue<'_> {
    pub fn offer(&self) -> Option<Offer> {
        let reading = self.reading(REPLY);
        let ask = self.ask(RECITAL);
        let answers = reading.stance == Stance::Yes(Strength::Answer);
        if answers && ask < Ask::Verify {
            return None;
        }
        if ask == Ask::SomethingElse && !reading.names_action {
            // "I can cancel it. Would you like the invoice?" A person can tell which of the two a yes is for.
            let Topic::Own(word) = self.topic(RECITAL, false) else { return None };
            let offer = Offer { turn: RECITAL, word, accepted: REPLY, ambiguous: true, asked: false };
            return (self.is_yes(REPLY) && self.proposes(RECITAL)).then_some(offer);
        }
        // A question that comes with the values stands by itself. The turns before it only say what they are for.
        let fresh = ask >= Ask::Verify && self.new_values(RECITAL).next().is_some();
        let unnamed = || {
            let word = self.new_values(RECITAL).next().filter(|_| fresh)?.words.start;
            Some(Offer { turn: RECITAL, word, accepted: REPLY, ambiguous: !reading.names_action, asked: true })
        };
        let (mut accepted, mut strayed) = (REPLY, false);
        for at in RECITAL..self.len().min(LONGEST_THREAD + 1) {
            let by_user = is_users(at);
            let offer =
                |word, ambiguous| Offer { turn: at, word, accepted, ambiguous, asked: ask >= Ask::Verify && !answers };
            match self.topic(at, reading.names_action) {
                // The user's own request can be what "shall I proceed?" is about, but an answer needs a recital.
                Topic::Own(_) | Topic::Either(_) if by_user && (answers && !fresh || ask < Ask::Verify) => {}
                Topic::Own(_) if ask == Ask::Nothing && !reading.names_action && !self.proposes(at) => return None,
                Topic::Own(word) if by_user && self.is_yes(at) => {
                    return Some(Offer { accepted: at, ..offer(word, false) });
                }
                Topic::Own(word) => return Some(offer(word, false)),
                Topic::Either(word) => return Some(offer(word, !reading.names_action)),
                Topic::RuledOut if ask == Ask::Detail && !by_user => {}
                Topic::Rival if reading.names_action || fresh && self.is_settled(at) => {}
                Topic::Rival | Topic::RuledOut => return None,
                Topic::None => {}
            }
            if ask == Ask::Nothing && !reading.names_action {
                return None;
            }
            if !by_user {
                continue;
            }
            // A yes lapses when the user goes on to something else, and a bare yes does not revive it.
            match self.reading(at).stance {
                _ if reading.names_action && !self.is_yes(at) => {}
                Stance::Unclear(_) | Stance::Other if fresh => {}
                Stance::Yes(_)
                    if fresh && (strayed || self.is_settled(at) || self.ask(at + 1) == Ask::SomethingElse) => {}
                Stance::Yes(_) if strayed && !reading.names_action => return None,
                Stance::Yes(_) if self.ask(at + 1) == Ask::SomethingElse => strayed = true,
                Stance::Yes(_) => accepted = at,
                Stance::Other | Stance::Unclear(Limit::Unexplained | Limit::Change)
                    if ask >= Ask::Proceed && self.ask(at + 1) == Ask::Detail => {}
                // The user's first choice did not work out, and the assistant asked for another.
                Stance::Other if ask == Ask::Detail => {}
                Stance::Unclear(_) if ask >= Ask::Proceed => strayed = true,
                Stance::No { bare: true }
                    if ask >= Ask::Proceed && matches!(self.ask(at + 1), Ask::SomethingElse | Ask::Detail) => {}
                Stance::Unclear(_) | Stance::No { .. } | Stance::Other => return unnamed(),
            }
        }
        unnamed()
    }

    /// Whether the assistant's last question was about something other than the call.
    pub fn asks_something_else(&self) -> bool {
        self.ask(RECITAL) == Ask::SomethingElse
    }

    /// Whether a word of change, which is not enough to name the action, leads to one of the call's new values.
    pub fn describes_call(&self, at: usize, mention: &Mention) -> bool {
        /// How many words may stand between a word that names a rival too, and the value.
        const NEAR: usize = 8;
        let (Names::Partly { contested }, passage) = (mention.names, &self.turn(at).passage) else { return false };
        let (word, sentence) = (mention.word, passage.words[mention.word].sentence);
        // Unless the call's record must be named too, the change could be to another record.
        let is_anchored =
            self.arguments.each.iter().any(|argument| argument.required && (argument.is_key || argument.is_target));
        is_anchored
            && self.new_values(at).any(|value| {
                let start = value.words.start;
                let mut around = std::iter::successors(Some(passage.words[start].sentence), |&inner| {
                    passage.sentences[inner].header
                });
                if contested {
                    // In "change the lamp and pay by Visa", the change is not to the card.
                    let between = passage.words.get(word + 1..start).filter(|between| between.len() <= NEAR);
                    between.is_some_and(|between| {
                        between.iter().all(|word| word.sentence == sentence && !word.within.has(List::Use | List::And))
                    })
                } else {
                    passage.sentences[sentence].asks() || around.any(|outer| outer == sentence)
                }
            })
    }

    /// Where a turn names a value that the call would bring about, as part of no other action.
    fn new_values(&self, at: usize) -> impl Iterator<Item = &Sighting> {
        self.sightings(at).iter().filter(|sighting| {
            let is_named = !matches!(sighting.seen, Seen::Rival(_)) && sighting.weight >= Weight::Passing;
            is_named && self.arguments.each[sighting.argument].is_new()
        })
    }

    fn is_own(&self, at: usize, mention: &Mention) -> bool {
        mention.is_own() || self.describes_call(at, mention)
    }

    /// "Shall I do both?" and "shall I make these changes?" ask about all that was proposed.
    pub fn asks_about_all(&self, at: usize) -> bool {
        let passage = &self.turn(at).passage;
        let mut plurals =
            passage.words.iter().filter(|word| word.lists.has(List::All) && !word.within.has(List::Courtesy));
        plurals.any(|word| {
            let sentence = &passage.sentences[word.sentence];
            sentence.asks()
                && !sentence.cues.has(List::Choice)
                && !passage.lists_in(sentence.words.clone()).has(List::Or)
        })
    }

    fn is_yes(&self, at: usize) -> bool {
        matches!(self.reading(at).stance, Stance::Yes(_))
    }

    fn proposes(&self, at: usize) -> bool {
        self.turn(at).actions.iter().any(|mention| mention.is_live() && mention.proposed && self.is_own(at, mention))
    }

    fn topic(&self, at: usize, named_in_reply: bool) -> Topic {
        const PASSING: u8 = 0;
        let Turn { passage, actions } = self.turn(at);
        let rank = |mention: &Mention| match mention.names {
            Names::Loosely => PASSING,
            _ if passage.sentence_of(mention.word).asks() => 2,
            _ => u8::from(mention.proposed),
        };
        let live = || actions.iter().filter(|mention| mention.is_live());
        let own = live().filter(|mention| self.is_own(at, mention)).max_by_key(|mention| rank(mention));
        let rival = live().filter(|mention| mention.names == Names::Rival).max_by_key(|mention| rank(mention));
        let is_ruled_out = || actions.iter().any(|mention| mention.names == Names::Own && mention.negated);
        match (own, rival) {
            (Some(own), Some(rival)) if !named_in_reply => match rank(own).cmp(&rank(rival)) {
                Ordering::Equal if passage.offers_either(own.word, rival.word) => Topic::Either(own.word),
                Ordering::Less if !self.asks_about_all(at) => Topic::Rival,
                _ => Topic::Own(own.word),
            },
            (Some(own), _) => Topic::Own(own.word),
            (None, Some(rival)) if rank(rival) > PASSING || actions.iter().any(Mention::is_own) => Topic::Rival,
            (None, _) if is_ruled_out() => Topic::RuledOut,
            (None, _) => Topic::None,
        }
    }
}
