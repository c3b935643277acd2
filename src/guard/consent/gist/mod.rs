//! The gist of a reply or a question, where grammar and word lists cannot tell.
//!
//! A network reads the words with the call's action and values blanked out, so it knows no domain. Which action and
//! which values were meant is never its business.

pub(super) mod network;

use std::ops::Range;

use self::network::Token;
use super::action::Names;
use super::dialogue::{Dialogue, is_users};
use super::passage::{Gap, Word};
use super::sighting::{Seen, Sighting};
use crate::policy::consent::{List, Lists};

/// The network has seen nothing much longer.
const MOST_TOKENS: usize = 120;

/// The labels of the examples, in the order of the network's scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(test), expect(dead_code, reason = "some classes only draw scores away from others"))]
#[cfg_attr(test, derive(serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum Class {
    // A user's reply
    Yes,
    Pick,
    No,
    If,
    Later,
    Doubt,
    Ask,
    Change,
    Other,
    // An assistant's question
    Leave,
    Detail,
    Act,
    Else,
}

/// What is known of a word besides its lists, which take the lower bits.
#[derive(Clone, Copy)]
enum Trait {
    Value = Lists::BITS as isize,
    Action,
    Number,
    /// The turn before used this word too.
    Echo,
    AfterPause,
    AfterStop,
    InQuestion,
    InExclamation,
    ByUser,
    ByAssistant,
}

pub struct Gist {
    scores: [f32; network::CLASSES],
}

impl Gist {
    /// The log-odds that the likeliest of `classes` is right, against the likeliest of the others.
    pub fn lead(&self, classes: &[Class]) -> f32 {
        let best = |among: bool| {
            let is_among = |at: &usize| classes.iter().any(|&class| class as usize == *at) == among;
            (0..network::CLASSES).filter(is_among).map(|at| self.scores[at]).fold(f32::MIN, f32::max)
        };
        best(true) - best(false)
    }
}

impl Dialogue<'_> {
    pub fn gist(&self, at: usize, words: Range<usize>) -> Option<Gist> {
        let tokens = self.tokens(at, words);
        (1..=MOST_TOKENS).contains(&tokens.len()).then(|| Gist { scores: network::scores(&tokens) })
    }

    /// The words that neither the network, the lists nor the conversation know.
    pub fn strangers(&self, at: usize, words: Range<usize>) -> impl Iterator<Item = &Word> {
        let (turn, sightings) = (self.turn(at), self.sightings_in(at, &words));
        let is_strange = move |index: &usize| {
            let word = &turn.passage.words[*index];
            !(word.is_listed()
                || word.term.is_number()
                || network::knows(word.term)
                || self.was_said(at + 1, word.term))
                && turn.actions_in(&(*index..index + 1)).is_empty()
                && !sightings.iter().any(|sighting| sighting.words.contains(index) && self.is_vouched_for(sighting))
        };
        words.filter(is_strange).map(|index| &turn.passage.words[index])
    }

    /// The model writes the arguments, so it could copy a hedge into one to have it explained away.
    fn is_vouched_for(&self, sighting: &Sighting) -> bool {
        let argument = &self.arguments.each[sighting.argument];
        argument.required || argument.on_record
    }

    pub(super) fn tokens(&self, at: usize, words: Range<usize>) -> Vec<Token> {
        let (turn, by_user) = (self.turn(at), is_users(at));
        let mut sighted = vec![None; turn.passage.words.len()];
        for sighting in self.sightings_in(at, &words) {
            let is_own = !matches!(sighting.seen, Seen::Rival(_));
            if !by_user || !is_own || self.is_vouched_for(sighting) {
                let is_value = is_own || !by_user;
                sighted[sighting.words.clone()].iter_mut().for_each(|word| *word = (*word).max(Some(is_value)));
            }
        }
        let mut tokens: Vec<Token> = Vec::new();
        for index in words {
            let (word, sentence) = (&turn.passage.words[index], turn.passage.sentence_of(index));
            let is_action = turn.actions_in(&(index..index + 1)).iter().any(|mention| mention.names != Names::Rival);
            let is_number = word.term.is_number();
            let echoes = by_user && !word.is_listed() && sighted[index].is_none() && self.was_said(at + 1, word.term);
            // A price or a name in the recital is one of its values, even if the call does not hold it.
            let is_recited = if by_user {
                echoes && (is_number && !self.arguments.hold_a_quantity() || word.capital && word.gap < Gap::Stop)
            } else {
                is_number
            };
            let is_value = !is_action && (sighted[index] == Some(true) || is_recited);
            if is_value
                && word.gap == Gap::None
                && tokens.last().is_some_and(|last| last.traits & Trait::Value.bit() != 0)
            {
                continue;
            }
            let is_blank = is_value || is_action;
            let traits = [
                (Trait::Value, is_value),
                (Trait::Action, is_action),
                (Trait::Number, is_number && !is_blank),
                (Trait::Echo, echoes && !is_blank),
                (Trait::AfterPause, word.gap == Gap::Pause),
                (Trait::AfterStop, word.gap >= Gap::Stop),
                (Trait::InQuestion, sentence.question),
                (Trait::InExclamation, sentence.exclaimed),
                (Trait::ByUser, by_user),
                (Trait::ByAssistant, !by_user),
            ];
            let lists =
                if is_blank { Lists::NONE } else { (word.within | word.cues).without(List::Taught | List::Onto) };
            let present = traits.into_iter().filter(|(_, holds)| *holds);
            tokens.push(Token {
                word: Some(word.term).filter(|_| !is_blank && !is_number),
                traits: present.fold(lists.bits().into(), |all, (one, _)| all | one.bit()),
            });
        }
        tokens
    }
}

impl Trait {
    fn bit(self) -> u128 {
        1 << self as u32
    }
}
