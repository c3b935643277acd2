//! Whether the assistant had put this action to the user, so that the reply is about it.

use std::ops::Range;

use super::action::{Mention, Names};
use super::dialogue::{Dialogue, RECITAL, REPLY};
use super::passage::Sentence;
use super::reply::Stance;
use super::role::{Limit, Strength};
use super::sighting::Seen;
use crate::policy::consent::{List, Lists};

/// How many turns back a follow-up question can reach for its action.
const LONGEST_THREAD: usize = 9;

/// What a sentence of the assistant asks, least relevant first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Ask {
    Nothing,
    /// "Would you like the invoice?"
    SomethingElse,
    /// "Is that right?"
    Verify,
    /// "Shall I proceed?"
    Proceed,
    /// "Which card shall I use?"
    Detail,
    /// "Shall I cancel it?"
    Action,
}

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
        let (mut accepted, mut strayed) = (REPLY, false);
        for at in RECITAL..self.len().min(LONGEST_THREAD + 1) {
            let by_user = super::dialogue::is_users(at);
            let offer =
                |word, ambiguous| Offer { turn: at, word, accepted, ambiguous, asked: ask >= Ask::Verify && !answers };
            match self.topic(at, reading.names_action) {
                // The user's own request can be what "shall I proceed?" is about, but an answer needs a recital.
                Topic::Own(_) | Topic::Either(_) if by_user && (answers || ask < Ask::Verify) => {}
                Topic::Own(_) if ask == Ask::Nothing && !reading.names_action && !self.proposes(at) => return None,
                Topic::Own(word) if by_user && self.is_yes(at) => {
                    return Some(Offer { accepted: at, ..offer(word, false) });
                }
                Topic::Own(word) => return Some(offer(word, false)),
                Topic::Either(word) => return Some(offer(word, !reading.names_action)),
                Topic::RuledOut if ask == Ask::Detail && !by_user => {}
                Topic::Rival if reading.names_action => {}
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
                Stance::Yes(_) if strayed && !reading.names_action => return None,
                Stance::Yes(_) if self.ask(at + 1) == Ask::SomethingElse => strayed = true,
                Stance::Yes(_) => accepted = at,
                Stance::Other | Stance::Unclear(Limit::Unexplained | Limit::Change)
                    if ask >= Ask::Proceed && self.ask(at + 1) == Ask::Detail => {}
                Stance::Unclear(_) if ask >= Ask::Proceed => strayed = true,
                Stance::No { bare: true }
                    if ask >= Ask::Proceed && matches!(self.ask(at + 1), Ask::SomethingElse | Ask::Detail) => {}
                Stance::Unclear(_) | Stance::No { .. } | Stance::Other => return None,
            }
        }
        None
    }

    /// Whether the assistant's last question was about something other than the call.
    pub fn asks_something_else(&self) -> bool {
        self.ask(RECITAL) == Ask::SomethingElse
    }

    /// Whether a turn of the assistant leaves a choice to the user.
    pub fn offers_choice(&self, at: usize) -> bool {
        let passage = &self.turn(at).passage;
        let chooses = |sentence: &Sentence| passage.cues_in(sentence.words.clone()).has(List::Choice);
        passage.sentences.iter().any(|sentence| self.is_asking(at, sentence) && chooses(sentence))
    }

    fn is_yes(&self, at: usize) -> bool {
        matches!(self.reading(at).stance, Stance::Yes(_))
    }

    fn proposes(&self, at: usize) -> bool {
        self.turn(at).actions.iter().any(|mention| mention.is_own() && mention.is_live() && mention.proposed)
    }

    fn is_asking(&self, at: usize, sentence: &Sentence) -> bool {
        let passage = &self.turn(at).passage;
        sentence.question || passage.cues_in(sentence.words.clone()).has(List::Asks)
    }

    fn ask(&self, at: usize) -> Ask {
        let passage = &self.turn(at).passage;
        let asked_above =
            |sentence: &Sentence| sentence.header.is_some_and(|header| self.is_asking(at, &passage.sentences[header]));
        let mut best = Ask::Nothing;
        let mut last_question = Ask::Nothing;
        for sentence in
            passage.sentences.iter().filter(|sentence| self.is_asking(at, sentence) || asked_above(sentence))
        {
            let ask = self.ask_of(at, sentence);
            best = best.max(ask);
            if sentence.question {
                last_question = last_question.max(ask);
            }
        }
        // "Let me know if you want to cancel. Would you like the invoice?" asks about the invoice.
        if last_question == Ask::SomethingElse { last_question } else { best }
    }

    fn ask_of(&self, at: usize, sentence: &Sentence) -> Ask {
        let (turn, words) = (self.turn(at), &sentence.words);
        let passage = &turn.passage;
        let actions = turn.actions_in(words);
        let sightings = || self.sightings(at).iter().filter(|sighting| words.contains(&sighting.words.start));
        let is_tied = |word: usize| {
            let valued =
                sightings().any(|sighting| sighting.words.contains(&word) && !matches!(sighting.seen, Seen::Rival(_)));
            valued
                || actions.iter().any(|mention| mention.word == word && mention.names != Names::Rival)
                || self.arguments.is_named_by(passage.words[word].term)
        };
        // "Proceed with the invoice" and "confirm your e-mail address" are about something else.
        let leads_here = |rest: Range<usize>| {
            let foreign = List::FollowUp | List::Verb | List::Person;
            let mut telling = rest.filter(|&word| {
                let within = passage.words[word].within | passage.words[word].cues;
                within == Lists::NONE || within.has(foreign) && !within.has(List::Asks | List::Use | List::Pointer)
            });
            telling.next().is_none_or(is_tied)
        };
        let cues = |list: List| words.clone().filter(move |&word| passage.words[word].cues.has(list)).take(8);
        let opens = |word: usize| {
            passage.before(word).any(|word| word.lists.has(List::Toward))
                && passage.clause_of(word).start == words.start
                && passage.clause_of(word).end < words.end
                && word <= words.start + 1
        };
        let proceeds = cues(List::Proceed).any(|word| !opens(word) && leads_here(word..passage.clause_of(word).end));
        let verifies = cues(List::Verify).any(|word| leads_here(passage.clause_of(word)));

        let lists = passage.lists_in(words.clone()) | passage.cues_in(words.clone());
        let detail_named = words.clone().any(|word| self.arguments.is_named_by(passage.words[word].term));
        let detail_seen = sightings().any(|sighting| !self.arguments.each[sighting.argument].is_target);
        let chooses = lists.has(List::Choice) && sightings().next().is_some();
        let is_detail = chooses
            || (detail_named || detail_seen)
                && lists.has(List::Use | List::Choice | List::Verify)
                && !lists.has(List::Light);
        match () {
            () if actions
                .iter()
                .any(|mention| mention.names == Names::Own && mention.is_live() && self.is_put(at, mention)) =>
            {
                Ask::Action
            }
            () if is_detail => Ask::Detail,
            () if proceeds => Ask::Proceed,
            () if verifies => Ask::Verify,
            () => Ask::SomethingElse,
        }
    }

    /// Whether a question is about the action itself: not in "to cancel it, what is your e-mail address?"
    fn is_put(&self, at: usize, mention: &Mention) -> bool {
        let passage = &self.turn(at).passage;
        let (clause, sentence) = (passage.clause_of(mention.word), passage.sentence_of(mention.word));
        let opens = passage.words[clause.start].within | passage.words[clause.start].cues;
        let purpose = opens.has(List::Toward | List::And)
            && !opens.has(List::Proposes)
            && passage.words[clause.start].gap > super::passage::Gap::Pause;
        let informs = passage.before(mention.word).any(|word| word.cues.has(List::Informs));
        !(purpose && clause.end < sentence.words.end || informs)
    }

    fn topic(&self, at: usize, named_in_reply: bool) -> Topic {
        let turn = self.turn(at);
        let passage = &turn.passage;
        let asked = |mention: &Mention| self.is_asking(at, passage.sentence_of(mention.word));
        let rank = |mention: &Mention| match mention.names {
            Names::Loosely => 1,
            _ if asked(mention) => 3,
            _ => 1 + u8::from(mention.proposed),
        };
        let live = || turn.actions.iter().filter(|mention| mention.is_live());
        let own = live().filter(|mention| mention.is_own()).max_by_key(|mention| rank(mention));
        let rival = live().filter(|mention| mention.names == Names::Rival).max_by_key(|mention| rank(mention));
        let asks_all = || {
            let asking = passage.sentences.iter().filter(|sentence| self.is_asking(at, sentence));
            asking.into_iter().any(|sentence| {
                passage.words[sentence.words.clone()]
                    .iter()
                    .any(|word| word.lists.has(List::All) && word.within.has(List::Pointer))
            })
        };
        match (own, rival) {
            (Some(own), None) => Topic::Own(own.word),
            (Some(own), Some(_)) if named_in_reply => Topic::Own(own.word),
            (Some(own), Some(rival)) if rank(own) >= rank(rival) => {
                let between = own.word.min(rival.word)..own.word.max(rival.word);
                let one_sentence = passage.words[own.word].sentence == passage.words[rival.word].sentence;
                let either = rank(own) == rank(rival)
                    && (one_sentence && passage.lists_in(between).has(List::Or) || self.is_menu(at, own, rival));
                if either { Topic::Either(own.word) } else { Topic::Own(own.word) }
            }
            (Some(own), Some(_)) if own.proposed && asks_all() => Topic::Own(own.word),
            (None, Some(rival)) if rank(rival) == 1 && !turn.actions.iter().any(Mention::is_own) => Topic::None,
            (_, Some(_)) => Topic::Rival,
            (None, None) if turn.actions.iter().any(|mention| mention.names == Names::Own && mention.negated) => {
                Topic::RuledOut
            }
            (None, None) => Topic::None,
        }
    }

    /// Whether two actions are items of a list from which the user is asked to choose one.
    fn is_menu(&self, at: usize, own: &Mention, rival: &Mention) -> bool {
        let passage = &self.turn(at).passage;
        let (own, rival) = (passage.sentence_of(own.word), passage.sentence_of(rival.word));
        own.header.is_some() && own.header == rival.header && own.words != rival.words && self.offers_choice(at)
    }
}
