//! Whether a reply's good words are for a thing, and not for the recital: "it just arrived and it is perfect".

use super::clause::Clause;
use super::passage::Word;
use super::revision::Reply;
use super::sighting::Sighting;
use crate::policy::consent::List;

impl Reply<'_, '_> {
    /// The first clause of praise, if the reply holds no other assent.
    pub fn only_praise(&self) -> Option<usize> {
        let decides = |clause: &Clause| {
            let says_yes = self.words(clause).any(|word| word.alone.has(List::Yes) && !word.inside);
            says_yes
                || clause.has(List::Go)
                || clause.instructs && (clause.action.own || clause.value.own)
                || self.chooses(clause)
        };
        if self.clauses.iter().any(decides) {
            return None;
        }
        let first_news = self.clauses.iter().position(|clause| self.is_news(clause));
        // What an "it" could stand for, other than the recital.
        let is_story = |clause: &Clause| !clause.bare && !approves(clause) && !self.weighs(clause);
        let first_story = self.clauses.iter().position(is_story);
        let is_of_a_thing = |(at, clause): (usize, &Clause)| match clause.bare {
            _ if self.opens_with_it(clause) => first_news.is_some() || first_story.is_some_and(|story| story < at),
            true => !clause.has(List::Yes) && first_news.is_some_and(|news| news < at),
            false => self.names_a_thing(clause),
        };
        let mut approvals = self.clauses.iter().enumerate().filter(|(_, clause)| approves(clause)).peekable();
        let &(first, _) = approvals.peek()?;
        approvals.all(is_of_a_thing).then_some(first)
    }

    /// "The Visa is fine" answers "which card?", and "the white one is perfect" accepts a new value.
    fn chooses(&self, clause: &Clause) -> bool {
        let arguments = &self.dialogue.arguments.each;
        // Where no record was looked up, even the id of what is acted on passes for new.
        let has_record = arguments.iter().any(|argument| argument.is_key);
        let is_new =
            |it: &Sighting| self.dialogue.is_new_value(it) && (has_record || !arguments[it.argument].is_target);
        clause.value.own
            && (self.answers_a_detail() || self.dialogue.sightings_in(self.at, &clause.words).iter().any(is_new))
    }

    /// "It just arrived", but not the reason in "it arrived broken".
    fn is_news(&self, clause: &Clause) -> bool {
        let is_explained = clause.bare || clause.action.any() || clause.has(List::Remark | List::FollowUp);
        self.opens_with_it(clause) && clause.unknown && !approves(clause) && !is_explained
    }

    fn weighs(&self, clause: &Clause) -> bool {
        clause.has(List::Acknowledge | List::Courtesy) || self.words(clause).any(|word| word.frames.has(List::Weighed))
    }

    /// "That" and "this" point at what was just said, while "it" may be anything. Spanish leaves its "it" out.
    fn opens_with_it(&self, clause: &Clause) -> bool {
        self.opening(clause).is_some_and(|word| match word.alone.has(List::Auxiliary) {
            true => approves(clause) && !clause.bare && !clause.question,
            false => word.alone.has(List::Subject) && !word.alone.has(List::Speaker | List::Determiner),
        })
    }

    fn opening(&self, clause: &Clause) -> Option<&Word> {
        self.words(clause).find(|word| !word.alone.has(List::And | List::But | List::Filler))
    }

    /// "The lamp is perfect", but not "the plan is perfect" or "the refund is fine".
    fn names_a_thing(&self, clause: &Clause) -> bool {
        let dialogue = self.dialogue;
        let is_thing =
            |word: &Word| !(word.is_listed() || word.term.is_number() || dialogue.arguments.is_named_by(word.term));
        let mut subject = self.words(clause).take_while(|word| !word.within.has(List::Yes | List::Okay));
        let is_of_terms = clause.action.own || self.words(clause).any(|word| word.within.has(List::Use | List::Stakes));
        let is_article = |word: &Word| word.alone.has(List::Determiner) && !word.alone.has(List::Subject);
        !is_of_terms && (clause.value.own || self.opening(clause).is_some_and(is_article)) && subject.any(is_thing)
    }
}

fn approves(clause: &Clause) -> bool {
    clause.has(List::Yes | List::Okay)
}
