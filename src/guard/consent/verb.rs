//! Whether a question proposes an action of its own: "Shall I back it up?"
//!
//! No list can hold every other action, so it is the few verbs that fit any action that are listed.

use super::action::Names;
use super::dialogue::Dialogue;
use super::passage::{Sentence, Word};
use super::sighting::Seen;
use crate::policy::consent::List;

/// "Back it up?" needs no "shall I".
const SHORT_QUESTION: usize = 4;

impl Dialogue<'_> {
    /// Whether the sentence offers to do something to the call's object, and nowhere offers the call.
    pub fn proposes_another_verb(&self, at: usize, sentence: &Sentence) -> bool {
        let turn = self.turn(at);
        let words = &turn.passage.words;
        let stands_for_call = |index: usize| {
            words[index].lists.has(List::Go)
                || words[index].frames.has(List::StandIn)
                || turn.actions_in(&(index..index + 1)).iter().any(|mention| mention.names != Names::Rival)
        };
        let (mut follows_frame, mut found) = (sentence.question && sentence.words.len() <= SHORT_QUESTION, false);
        for index in sentence.words.clone() {
            let word = &words[index];
            if word.frames.has(List::Leave) {
                follows_frame = true;
            } else if follows_frame && word.alone.has(List::Filler | List::Please | List::Aside) {
                continue;
            } else if std::mem::take(&mut follows_frame) && may_be_verb(word) {
                if stands_for_call(index) {
                    return false;
                }
                found |= self.acts_on_it(at, index);
            } else if found && word.lists.has(List::Go) && words[index - 1].within.has(List::And) {
                // "Shall I note that and proceed?"
                return false;
            }
        }
        found
    }

    /// "Zip it", "go over it", "back up report.pdf". A verb that says how ("charge the Visa") may take a value.
    fn acts_on_it(&self, at: usize, verb: usize) -> bool {
        let passage = &self.turn(at).passage;
        let (words, end) = (&passage.words, passage.clause_of(verb).end);
        let is_object = |index: usize| {
            let is_value = || {
                let mut sightings = self.sightings_in(at, &(index..index + 1)).iter();
                !words[verb].within.has(List::Use) && sightings.any(|sighting| sighting.seen == Seen::Own)
            };
            index < end
                && !words[index].frames.has(List::Leave)
                && (words[index].alone.has(List::Subject | List::All) || is_value())
        };
        is_object(verb + 1) || is_object(verb + 2) && words[verb + 1].alone.has(List::Common)
    }
}

fn may_be_verb(word: &Word) -> bool {
    let grammar = List::Auxiliary | List::Subject | List::Determiner | List::Interrogative | List::All | List::And;
    word.frames.has(List::StandIn) || !word.alone.has(grammar | List::Okay | List::Yes | List::Remark)
}
