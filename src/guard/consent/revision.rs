//! Weighs the reading of a reply's clauses against its gist.
//!
//! Word lists stop a yes for a "tomorrow" in a joke, and miss a doubt that uses none of their words. The network reads
//! the whole reply, but cannot compare values and knows no policy, so on those the clauses have the last word.

use super::clause::Clause;
use super::dialogue::{Dialogue, REPLY};
use super::gist::{Class, Gist};
use super::passage::{Gap, Word};
use super::reply::Stance;
use super::role::{Limit, Role, Strength};
use crate::policy::consent::List;

const CONSENT: &[Class] = &[Class::Yes, Class::Pick];

/// The log-odds of consent that the network must give to let a yes stand, and to make one.
const TO_KEEP: f32 = -2.5;
const TO_GRANT: f32 = 1.75;
/// How much more it takes where the lists understand a limit, and where they see no assent.
const OVER_A_LIMIT: f32 = 1.75;
const WITHOUT_ASSENT: f32 = 0.75;
const SHORT_CLAUSE: usize = 4;

pub struct Reply<'r, 'a> {
    pub dialogue: &'r Dialogue<'a>,
    pub at: usize,
    pub clauses: &'r [Clause],
    pub roles: &'r [Role],
}

impl Reply<'_, '_> {
    /// The stance that the gist calls for in place of this one.
    pub fn revise(&self, stance: Stance) -> Option<Stance> {
        match stance {
            Stance::Yes(_) => self.doubt_a_yes(),
            Stance::No { .. } => self.grant().or_else(|| self.soften_a_no()),
            Stance::Other | Stance::Unclear(_) => self.grant(),
        }
    }

    fn gist(&self) -> Option<Gist> {
        self.dialogue.gist(self.at, 0..self.dialogue.turn(self.at).passage.words.len())
    }

    fn doubt_a_yes(&self) -> Option<Stance> {
        let is_plain = |clause: &Clause| {
            let says_more = clause.unknown || clause.question || clause.has(List::Not | List::Hedge | List::Remark);
            !says_more || clause.bare || clause.has(List::FollowUp | List::Courtesy)
        };
        if self.clauses.iter().all(is_plain) {
            return None;
        }
        self.gist().filter(|gist| gist.lead(CONSENT) < TO_KEEP).map(|gist| Stance::Unclear(limit_of(&gist)))
    }

    /// A person should read a "no" that seems to be about something else.
    fn soften_a_no(&self) -> Option<Stance> {
        let says_more = self.at == REPLY && self.clauses.len() > 1 && self.clauses.iter().any(|clause| !clause.bare);
        (says_more && self.gist()?.lead(CONSENT) > TO_GRANT).then_some(Stance::Unclear(Limit::Doubt))
    }

    fn grant(&self) -> Option<Stance> {
        let is_beyond_it = |(clause, role)| self.binds(clause, role) || self.is_foreign(clause);
        if self.refuses() || self.each().any(is_beyond_it) || self.opens_with_another_request() {
            return None;
        }
        let gist = self.gist().filter(|gist| gist.lead(CONSENT) >= self.needed())?;
        if gist.lead(&[Class::Yes]) > 0.0 {
            return Some(Stance::Yes(Strength::Plain));
        }
        let answers = self.clauses.iter().any(|clause| clause.value.own) || self.answers_a_detail();
        answers.then_some(Stance::Yes(Strength::Answer))
    }

    /// One strange word in a long remark is a typo or a rare word. Anywhere else it could be a "not yet".
    fn is_foreign(&self, clause: &Clause) -> bool {
        let mut strangers = self.dialogue.strangers(self.at, clause.words.clone());
        let is_remark = clause.statement && !clause.has(List::Go) && clause.words.len() > SHORT_CLAUSE;
        strangers.next().is_some_and(|word| !is_remark || !word.term.bytes().is_ascii() || strangers.next().is_some())
    }

    fn each(&self) -> impl Iterator<Item = (&Clause, Role)> {
        self.clauses.iter().zip(self.roles.iter().copied())
    }

    pub fn answers_a_detail(&self) -> bool {
        self.dialogue.asks_for_detail(self.at + 1)
    }

    fn needed(&self) -> f32 {
        let is_understood = |(clause, role): (&Clause, Role)| {
            matches!(role, Role::Limits(limit) if limit != Limit::Unexplained)
                && (!clause.unknown || clause.has(List::Person))
        };
        let limited = self.each().any(is_understood)
            || self.roles.contains(&Role::Refuses)
            || self.clauses.iter().all(|clause| !clause.unknown);
        let assents = self.roles.iter().any(|role| matches!(role, Role::Accepts(_)));
        TO_GRANT + if limited { OVER_A_LIMIT } else { 0.0 } + if assents { 0.0 } else { WITHOUT_ASSENT }
    }

    /// An opening "no" may answer "anything else?", and "I would not use it anyway" may lead up to a yes.
    fn refuses(&self) -> bool {
        let may_close = self.clauses.len() > 1 && self.dialogue.asks_for_more(self.at + 1);
        let go = self.roles.iter().rposition(|role| *role == Role::Accepts(Strength::Explicit));
        self.each().enumerate().skip(may_close.into()).any(|(at, (clause, role))| {
            role == Role::Refuses && !(Some(at) < go && clause.statement && !clause.action.own)
        })
    }

    /// Whether this clause limits the yes, whatever the gist.
    fn binds(&self, clause: &Clause, role: Role) -> bool {
        match role {
            Role::Limits(Limit::Unexplained) => self.orders_something_else(clause),
            Role::Limits(limit) => {
                // "Yes?"
                let echoes = clause.bare && clause.question && clause.has(List::Go | List::Yes | List::Okay);
                let retimes =
                    limit == Limit::Delay && (clause.instructs && !clause.unknown || clause.head.has(List::Time));
                clause.is_taught
                    || echoes
                    || retimes
                    || self.limits_in_so_many_words(clause)
                    || self.orders_something_else(clause)
            }
            Role::Refuses => clause.is_taught,
            Role::Accepts(_) | Role::AsksOther | Role::Beside(_) | Role::Subordinate => false,
        }
    }

    /// "Wait", "let me ask", "if it is free", "my wife has to agree". A lone "first" or "wait" in a story is less sure.
    fn limits_in_so_many_words(&self, clause: &Clause) -> bool {
        let is_phrase = |word: &Word| word.inside && word.within.has(List::Delay | List::Proviso);
        let is_whole_clause = clause.has(List::Proviso)
            || clause.has(List::Delay | List::Doubt) && clause.words.len() <= SHORT_CLAUSE
            || clause.has(List::Stakes) && clause.head.has(List::If);
        self.words(clause).any(is_phrase)
            || is_whole_clause && !clause.unknown
            || clause.has(List::Person) && clause.has(List::Must)
    }

    /// "Ship it", "make it four", "use my other card", "the blue one", "from savings".
    fn orders_something_else(&self, clause: &Clause) -> bool {
        if clause.question || clause.statement {
            return self.does_something_else_to_it(clause);
        }
        let is_answer = self.answers_a_detail();
        let is_new_verb = |word: &Word| word.within.has(List::Verb) && (is_answer || !self.was_recited(word));
        let acts =
            clause.instructs && clause.sentence == 0 && !clause.action.own && self.words(clause).any(is_new_verb);
        let describes = clause.head.has(List::Use | List::Toward)
            || !clause.instructs && clause.sentence == 0 && clause.has(List::Determiner);
        let redirects = clause.has(List::Change) || describes && clause.unknown && !is_answer;
        acts && clause.unknown
            || redirects && !clause.value.own
            || self.does_something_else_to_it(clause)
            || self.slips_in_a_value(clause)
    }

    /// "Expedite it" and "save it as a draft" open with a verb that was not recited.
    fn does_something_else_to_it(&self, clause: &Clause) -> bool {
        let mut words =
            self.words(clause).skip_while(|word| word.within.has(List::Filler | List::Please | List::And | List::But));
        let (Some(verb), Some(object)) = (words.next(), words.next()) else { return false };
        let may_be_verb = !verb.is_listed() || verb.within.has(List::Verb | List::Use);
        let is_it = object.alone.has(List::Subject) && !object.alone.has(List::Speaker | List::Determiner);
        may_be_verb
            && is_it
            && !(clause.action.own || clause.value.own || clause.has(List::Go) || self.was_recited(verb))
    }

    /// "Yes, to the Amex" and "go ahead, size 10" name a value that nobody recited, which the network cannot know.
    fn slips_in_a_value(&self, clause: &Clause) -> bool {
        let sightings = self.dialogue.sightings_in(self.at, &clause.words);
        clause.words.clone().zip(self.words(clause)).any(|(index, word)| {
            let is_name = word.capital
                && !word.is_listed()
                && (word.gap < Gap::Stop || clause.words.len() == 1 && clause.sentence > 0);
            let picks = || clause.action.own && self.dialogue.lexicon.ordinal(word.term).is_some();
            let is_restated =
                || self.was_recited(word) && !(word.term.is_number() && self.dialogue.arguments.hold_a_quantity());
            let is_sighted = || sightings.iter().any(|sighting| sighting.words.contains(&index));
            (clause.unknown && (is_name || picks()) || word.term.is_number() && !clause.has(List::All))
                && !is_sighted()
                && !is_restated()
        })
    }

    /// "Yes, return it" is no yes to cancelling, however warmly it is said.
    fn opens_with_another_request(&self) -> bool {
        let is_other = |(clause, role): (&Clause, Role)| {
            role == Role::AsksOther || clause.action.only_rival() && !clause.statement
        };
        let Some(other) = self.each().position(is_other) else { return false };
        let (before, request) = (&self.clauses[..other], &self.clauses[other]);
        let leads = request.sentence == 0 && !before.iter().any(|clause| clause.value.own);
        let is_next = request.sentence > 0
            && before
                .iter()
                .chain([request])
                .any(|clause| clause.aside || clause.unknown || clause.has(List::And) && !clause.refers_back);
        !is_next && !self.clauses.iter().any(|clause| clause.action.own || clause.value.own && !leads)
    }

    pub fn words(&self, clause: &Clause) -> impl Iterator<Item = &Word> {
        self.dialogue.turn(self.at).passage.words[clause.words.clone()].iter()
    }

    fn was_recited(&self, word: &Word) -> bool {
        self.dialogue.was_said(self.at + 1, word.term)
    }
}

fn limit_of(gist: &Gist) -> Limit {
    let limits = [
        (Class::If, Limit::Condition),
        (Class::Later, Limit::Delay),
        (Class::Ask, Limit::Question),
        (Class::Change, Limit::Change),
    ];
    limits.into_iter().find(|&(class, _)| gist.lead(&[class]) > 0.0).map_or(Limit::Doubt, |(_, limit)| limit)
}
