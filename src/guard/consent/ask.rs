//! What the assistant asked, and so what a bare yes would answer.

use std::ops::Range;

use super::action::{Mention, Names};
use super::dialogue::Dialogue;
use super::gist::Class;
use super::passage::{Gap, Passage, Sentence};
use super::sighting::{Seen, Sighting};
use crate::policy::consent::{List, Lists};

/// How many of a sentence's cues are tried.
const MOST_CUES: usize = 8;
/// How many of a turn's last questions are put to the network, and the log-odds that it must give.
const MOST_GISTS: usize = 3;
const SURE: f32 = 1.5;

/// What a sentence of the assistant asks, least relevant first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ask {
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

impl Dialogue<'_> {
    pub fn ask(&self, at: usize) -> Ask {
        let asks = self.asks(at);
        let best = asks.iter().map(|&(ask, _)| ask).max().unwrap_or(Ask::Nothing);
        let best_question = asks.iter().filter(|(_, is_question)| *is_question).map(|&(ask, _)| ask).max();
        // "Let me know if you want to cancel. Would you like the invoice?" asks about the invoice.
        let comes_back = asks.last().is_some_and(|&(ask, _)| ask >= Ask::Proceed);
        if best_question == Some(Ask::SomethingElse) && !comes_back { Ask::SomethingElse } else { best }
    }

    /// Whether a reply could answer this turn with a detail alone.
    pub fn asks_for_detail(&self, at: usize) -> bool {
        let passage = &self.turn(at).passage;
        let offers_choice = |sentence: &Sentence| {
            sentence.asks() && (passage.lists_in(sentence.words.clone()) | sentence.cues).has(List::Or | List::Choice)
        };
        self.asks(at).iter().any(|&(ask, _)| ask == Ask::Detail) || passage.sentences.iter().any(offers_choice)
    }

    /// "It is report.pdf, correct?" asks about a fact, where "please confirm" asks for leave.
    pub fn only_checks(&self, at: usize) -> bool {
        let passage = &self.turn(at).passage;
        let checks = |sentence: &Sentence| {
            let asks_more = sentence.cues.has(List::Asks | List::Proceed | List::Choice);
            let is_tagged = passage.words[sentence.words.end - 1].cues.has(List::Verify);
            let asks_how = !is_tagged && passage.lists_in(sentence.words.clone()).has(List::Use | List::Or);
            sentence.cues.has(List::Verify) && !asks_more && !asks_how
        };
        self.ask(at) != Ask::Action && passage.sentences.iter().filter(|sentence| sentence.asks()).all(checks)
    }

    /// "Is there anything else to change?"
    pub fn asks_for_more(&self, at: usize) -> bool {
        self.turn(at).passage.sentences.iter().any(|sentence| sentence.asks() && sentence.cues.has(List::More))
    }

    /// What each sentence asks, and whether it has a question mark.
    pub(super) fn read_asks(&self, at: usize) -> Vec<(Ask, bool)> {
        let sentences = &self.turn(at).passage.sentences;
        let asks =
            |sentence: &&Sentence| sentence.asks() || sentence.header.is_some_and(|header| sentences[header].asks());
        let asking: Vec<_> = sentences.iter().filter(asks).collect();
        let mut asks: Vec<_> = asking.iter().map(|sentence| (self.ask_of(at, sentence), sentence.question)).collect();
        if asks.iter().all(|&(ask, is_question)| ask < Ask::Action || !is_question) {
            let open = asks
                .iter_mut()
                .zip(&asking)
                .rev()
                .filter(|((ask, _), sentence)| *ask == Ask::SomethingElse && sentence.asks());
            open.take(MOST_GISTS).for_each(|((ask, _), sentence)| *ask = self.ask_by_gist(at, sentence));
        }
        // After "Shall I back it up?", a "please confirm" is about that too.
        let mut strayed = false;
        for ((ask, _), sentence) in asks.iter_mut().zip(asking) {
            let strays = *ask < Ask::Action && self.proposes_another_verb(at, sentence);
            if strays || strayed && matches!(ask, Ask::Verify | Ask::Proceed) {
                *ask = Ask::SomethingElse;
            }
            strayed = strays && sentence.question || strayed && *ask == Ask::SomethingElse;
        }
        asks
    }

    /// There are too many ways to say "shall I?" and "which?" for a list.
    fn ask_by_gist(&self, at: usize, sentence: &Sentence) -> Ask {
        let words = &self.turn(at).passage.words;
        // "Shall I proceed with the invoice?" asks leave too, but for something that was not recited.
        let is_new_thing = |word: usize| {
            let is_noun = words[word - 1].alone.has(List::Determiner) && !words[word - 1].alone.has(List::Subject);
            let was_recited =
                || words[..sentence.words.start].iter().any(|said| said.term.stem() == words[word].term.stem());
            is_noun && !self.leads_to_call(at, word..word + 1) && !was_recited()
        };
        // "Would you like both?" has no subject of its own.
        let needed = if self.leads_to_call(at, sentence.words.clone()) { 0.0 } else { SURE };
        match self
            .gist(at, sentence.words.clone())
            .filter(|_| self.strangers(at, sentence.words.clone()).all(|word| word.capital))
        {
            Some(gist) if gist.lead(&[Class::Leave, Class::Detail]) < needed => Ask::SomethingElse,
            Some(gist) if gist.lead(&[Class::Detail]) > 0.0 => Ask::Detail,
            Some(_) if sentence.words.clone().skip(1).any(is_new_thing) => Ask::SomethingElse,
            Some(_) if sentence.cues.has(List::Proceed) => Ask::Proceed,
            Some(_) => Ask::Verify,
            None => Ask::SomethingElse,
        }
    }

    fn ask_of(&self, at: usize, sentence: &Sentence) -> Ask {
        let (turn, words) = (self.turn(at), &sentence.words);
        let (passage, sightings) = (&turn.passage, self.sightings_in(at, words));
        let is_put = |mention: &Mention| {
            let informs = passage.before(mention.word).any(|word| word.cues.has(List::Informs));
            (mention.names == Names::Own || self.describes_call(at, mention))
                && mention.is_live()
                && !informs
                && !is_in_preamble(passage, mention.word)
        };
        let lists = passage.lists_in(words.clone()) | sentence.cues;
        let names_detail = passage.words[words.clone()].iter().any(|word| self.arguments.is_named_by(word.term))
            || sightings.iter().any(|sighting| !self.arguments.each[sighting.argument].is_target);
        let asks_how = names_detail && lists.has(List::Use | List::Choice | List::Verify) && !lists.has(List::Light);
        let cues = |list: List| words.clone().filter(move |&word| passage.words[word].cues.has(list)).take(MOST_CUES);
        let asks_leave = |cue| !is_in_preamble(passage, cue) && self.leads_to_call(at, cue..passage.clause_of(cue).end);

        let is_listed = |sighting: &Sighting| passage.sentence_of(sighting.words.start).number.is_some();
        let picks_from_list =
            |cue| self.leads_to_call(at, passage.clause_of(cue)) && self.sightings(at).iter().any(is_listed);
        let asks_which = lists.has(List::Choice) && (!sightings.is_empty() || cues(List::Choice).any(picks_from_list));

        if turn.actions_in(words).iter().any(is_put) {
            Ask::Action
        } else if asks_how || asks_which {
            Ask::Detail
        } else if cues(List::Proceed).any(asks_leave) && !self.asks_leave_for_something_else(at, sentence) {
            Ask::Proceed
        } else if cues(List::Verify).any(|cue| self.leads_to_call(at, passage.clause_of(cue))) {
            Ask::Verify
        } else {
            Ask::SomethingElse
        }
    }

    /// "Shall I take a look?" is all common words, but none of them means "proceed".
    fn asks_leave_for_something_else(&self, at: usize, sentence: &Sentence) -> bool {
        let words = &self.turn(at).passage.words[sentence.words.clone()];
        let is_plain = words.iter().any(|word| word.within.has(List::Go | List::Pointer | List::Yes));
        !is_plain
            && self.gist(at, sentence.words.clone()).is_some_and(|gist| gist.lead(&[Class::Leave, Class::Detail]) < 0.0)
    }

    /// Whether the first telling word, if there is one, is the call's: not in "proceed with the invoice".
    fn leads_to_call(&self, at: usize, mut words: Range<usize>) -> bool {
        let turn = self.turn(at);
        let tells = |word: &usize| {
            let lists = turn.passage.words[*word].within | turn.passage.words[*word].cues;
            let is_other_matter =
                lists.has(List::FollowUp | List::Verb | List::Person | List::Keep | List::Refuse | List::Delay);
            lists == Lists::NONE || is_other_matter && !lists.has(List::Asks | List::Use | List::Pointer)
        };
        words.find(tells).is_none_or(|word| {
            let sightings = self.sightings_in(at, &turn.passage.sentence_of(word).words);
            sightings.iter().any(|sighting| sighting.words.contains(&word) && !matches!(sighting.seen, Seen::Rival(_)))
                || turn.actions_in(&(word..word + 1)).iter().any(|mention| mention.names != Names::Rival)
                || self.arguments.is_named_by(turn.passage.words[word].term)
        })
    }
}

/// Whether a word only gives the purpose of a question: "to cancel it, what is your e-mail address?"
fn is_in_preamble(passage: &Passage, word: usize) -> bool {
    let clause = passage.clause_of(word);
    let first = &passage.words[clause.start];
    let states_purpose = first.gap > Gap::Pause && first.within.has(List::Toward) && !first.cues.has(List::Proposes);
    states_purpose && clause.end < passage.sentence_of(word).words.end
}
