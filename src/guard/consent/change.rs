//! Whether the assistant names a change by describing it: "#W1001 → 20095", "the new address would be ...".

use std::ops::Range;

use super::action::{Mention, Names};
use super::dialogue::Dialogue;
use super::passage::{REACH, Word};
use super::sighting::{Seen, Sighting, Weight};
use crate::policy::consent::List;

/// How many words of a list a heading such as "New passengers:" covers.
const LIST_REACH: usize = 60;

impl Dialogue<'_> {
    /// Whether a word of change, which is not enough to name the action, is said of one of the call's new values.
    pub fn describes_call(&self, at: usize, mention: &Mention) -> bool {
        // Unless the call's record was looked up and must be named too, the change could be to anything.
        let mut arguments = self.arguments.each.iter();
        if mention.names != Names::Partly || !arguments.any(|it| it.required && it.is_key) {
            return false;
        }
        let near = mention.word.saturating_sub(REACH)..mention.word + LIST_REACH;
        let mut values = self.sightings_in(at, &near).iter().filter(|sighting| self.is_new_value(sighting));
        values.any(|value| {
            self.leads_to(at, mention.word, &value.words) || self.heads(at, mention.word, value.words.start)
        })
    }

    /// Whether this names a value that the call would bring about, as part of no other action.
    pub fn is_new_value(&self, sighting: &Sighting) -> bool {
        let is_named = !matches!(sighting.seen, Seen::Rival(_)) && sighting.weight >= Weight::Passing;
        is_named && self.arguments.each[sighting.argument].is_new()
    }

    /// "Move #W1001 to PayPal" and "PayPal instead", but not "move $40 to savings" or "set an alert to $40".
    fn leads_to(&self, at: usize, change: usize, value: &Range<usize>) -> bool {
        let passage = &self.turn(at).passage;
        let words = &passage.words;
        if value.start <= change {
            let is_other_verb = |word: &Word| word.within.has(List::Verb) && !word.within.has(List::Use);
            return value.end == change
                && !words[change].alone.has(List::Verb)
                && !passage.before(change).any(is_other_verb);
        }
        // The value may be in a list under "I will send it to:".
        let own_sentence = &passage.sentence_of(change).words;
        let is_below = passage.sentence_of(value.start).header == Some(words[change].sentence)
            && words[own_sentence.end - 1].cues.has(List::Onto);
        let between = change..if is_below { own_sentence.end } else { value.start };
        let sightings = self.sightings_in(at, &between);
        let is_explained = |index: usize| {
            let word = &words[index];
            let is_sighted = || sightings.iter().any(|sighting| sighting.words.contains(&index));
            word.sentence == words[change].sentence
                && !word.within.has(List::Use | List::And)
                && (word.is_listed() || word.term.is_number() || self.actions.is_own_word(word.term) || is_sighted())
        };
        between.len() <= REACH
            && words[between.clone()].iter().any(|word| word.cues.has(List::Onto))
            && between.skip(1).all(is_explained)
    }

    /// "The bags go from 1 to 4", or "New passengers:" above them.
    fn heads(&self, at: usize, change: usize, value: usize) -> bool {
        let passage = &self.turn(at).passage;
        let sentence = passage.words[change].sentence;
        let mut around =
            std::iter::successors(Some(passage.words[value].sentence), |&inner| passage.sentences[inner].header);
        // In "the changes: ... - Bags: 4" the label says what changes, unless the heading could be a rival's.
        let label = passage.words[passage.sentence_of(value).words.start..value].iter().take(3);
        let label = label.filter(|_| !self.actions.names_a_rival(passage.words[change].term));
        let mut near = passage.before(change).take(3).chain(passage.after(change).take(3)).chain(label);
        let only_checks = passage.sentences[sentence].question && !passage.words[change].alone.has(List::Verb);
        !only_checks && near.any(|word| self.actions.is_own_object(word.term)) && around.any(|outer| outer == sentence)
    }
}
