//! Whether the assistant had put this action to the user, so that the reply is about it.

use std::cmp::Ordering;

use super::action::{Mention, Names};
use super::ask::Ask;
use super::dialogue::{Dialogue, RECITAL, REPLY, Turn, is_users};
use super::passage::Word;
use super::reply::Stance;
use super::role::{Limit, Strength};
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

/// What one of the user's earlier turns does to the search for the action behind the last question.
enum Step {
    Passes,
    Accepts,
    /// Goes on to something else, so that no yes before it stands.
    Strays,
    /// Leaves it to a person.
    Doubts,
    Ends,
    Lapses,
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
        let new_value = self.sightings(RECITAL).iter().find(|sighting| self.is_new_value(sighting));
        let fresh = ask >= Ask::Verify && new_value.is_some();
        let unnamed = new_value.filter(|_| fresh).map(|value| Offer {
            turn: RECITAL,
            word: value.words.start,
            accepted: REPLY,
            ambiguous: !reading.names_action,
            asked: true,
        });
        let unsure = unnamed.map(|offer| Offer { ambiguous: true, ..offer });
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
                // "I may pay some day" is no request for "is it $500?" to be about.
                Topic::Own(_) if by_user && !asks_leave(ask) && self.only_mused(at) => return unsure,
                Topic::Own(word) => return Some(offer(word, false)),
                Topic::Either(word) => return Some(offer(word, !reading.names_action)),
                Topic::RuledOut if ask == Ask::Detail && !by_user => {}
                Topic::Rival if reading.names_action || fresh && self.is_settled(at) => {}
                Topic::Rival => return None,
                Topic::RuledOut => return unsure,
                Topic::None => {}
            }
            if ask == Ask::Nothing && !reading.names_action {
                return None;
            }
            if !by_user {
                continue;
            }
            match self.step(at, fresh, strayed) {
                Step::Passes => {}
                Step::Accepts => accepted = at,
                Step::Strays => strayed = true,
                Step::Doubts => return unsure,
                Step::Ends => return unnamed,
                Step::Lapses => return None,
            }
        }
        unnamed
    }

    /// A yes lapses when the user goes on to something else, and a bare yes does not revive it.
    fn step(&self, at: usize, fresh: bool, strayed: bool) -> Step {
        let (ask, renewed) = (self.ask(RECITAL), self.reading(REPLY).names_action);
        let answered = || self.ask(at + 1);
        match self.reading(at).stance {
            _ if renewed && !self.is_yes(at) => Step::Passes,
            // Asking for a detail or checking a fact does not ask again what the user has not accepted.
            Stance::Unclear(Limit::Condition | Limit::Delay | Limit::Doubt)
                if !asks_leave(ask) && asks_leave(answered()) =>
            {
                Step::Doubts
            }
            Stance::Unclear(_) | Stance::Other if self.only_checks(RECITAL) && asks_leave(answered()) => Step::Doubts,
            // That yes has been acted on, and a fact that is checked afterwards adds nothing to it.
            Stance::Yes(_) if self.is_settled(at) && self.only_checks(RECITAL) && !renewed => Step::Doubts,
            Stance::Unclear(_) | Stance::Other if fresh => Step::Passes,
            Stance::Yes(_) if fresh && answered() == Ask::SomethingElse => Step::Passes,
            Stance::Yes(_) if strayed && !renewed => Step::Lapses,
            Stance::Yes(_) if answered() == Ask::SomethingElse => Step::Strays,
            Stance::Yes(_) => Step::Accepts,
            Stance::Other | Stance::Unclear(Limit::Unexplained | Limit::Change)
                if ask >= Ask::Proceed && answered() == Ask::Detail =>
            {
                Step::Passes
            }
            // The user's first choice did not work out, and the assistant asked for another.
            Stance::Other if ask == Ask::Detail => Step::Passes,
            Stance::Unclear(_) if ask >= Ask::Proceed => Step::Strays,
            Stance::No { bare: true }
                if ask >= Ask::Proceed && matches!(answered(), Ask::SomethingElse | Ask::Detail) =>
            {
                Step::Passes
            }
            Stance::Unclear(_) | Stance::No { .. } | Stance::Other => Step::Ends,
        }
    }

    /// Whether the assistant's last question was about something other than the call.
    pub fn asks_something_else(&self) -> bool {
        self.ask(RECITAL) == Ask::SomethingElse
    }

    fn is_own(&self, at: usize, mention: &Mention) -> bool {
        mention.is_own() || self.describes_call(at, mention)
    }

    /// "Shall I do both?" and "I will change all three" are about all that was proposed.
    pub fn asks_about_all(&self, at: usize) -> bool {
        let Turn { passage, actions } = self.turn(at);
        let is_all = |word: &&Word| word.lists.has(List::All) && !word.within.has(List::Courtesy);
        passage.words.iter().filter(is_all).any(|word| {
            let clause = &passage.clauses[word.clause];
            let is_choice =
                passage.words[clause.clone()].iter().any(|word| (word.lists | word.cues).has(List::Or | List::Choice));
            let is_proposed =
                |mention: &Mention| clause.contains(&mention.word) && mention.proposed && mention.is_live();
            !is_choice && (passage.sentences[word.sentence].asks() || actions.iter().any(is_proposed))
        })
    }

    /// Whether the user's turn is no request, and they have since only said yes to a question of fact.
    fn only_mused(&self, at: usize) -> bool {
        let asks_to_confirm = self.turn(RECITAL).passage.sentences.iter().any(|sentence| sentence.cues.has(List::Asks));
        let only_agrees = self.turn(REPLY).passage.clauses.len() == 1 && self.sightings(REPLY).is_empty();
        only_agrees && !asks_to_confirm && !self.proposes(at) && matches!(self.reading(at).stance, Stance::Unclear(_))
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
        // "Did I pay it?" asks for nothing.
        let wonders =
            |mention: &Mention| is_users(at) && !mention.proposed && passage.sentence_of(mention.word).question;
        let live = || actions.iter().filter(|mention| mention.is_live() && !wonders(mention));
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

fn asks_leave(ask: Ask) -> bool {
    matches!(ask, Ask::Proceed | Ask::Action)
}
