//! What each clause of a reply is made of, before anything is concluded from it.

use std::ops::Range;

use super::action::Names;
use super::dialogue::Dialogue;
use super::passage::{Gap, Passage};
use super::sighting::{Seen, Weight};
use crate::policy::consent::{List, Lists};

/// How many turns before a reply can explain its words.
const MEMORY: usize = 5;

/// Whether words name something of this call, something that rivals it, or both.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sides {
    pub own: bool,
    pub rival: bool,
}

impl Sides {
    pub fn any(self) -> bool {
        self.own || self.rival
    }

    pub fn only_rival(self) -> bool {
        self.rival && !self.own
    }

    fn with(self, other: Self) -> Self {
        Self { own: self.own || other.own, rival: self.rival || other.rival }
    }
}

/// What a "not" applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Negates {
    Nothing,
    /// "It does not fit."
    SomethingElse,
    /// "Not that card", "not on Monday".
    Detail,
    /// "Do not cancel", "that is not right", "please do not".
    Action,
}

#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    lists: Lists,
    action: Sides,
    value: Sides,
    negates: bool,
    negated_action: bool,
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub words: Range<usize>,
    pub sentence: usize,
    pub lists: Lists,
    /// The lists of its first word that says something.
    pub head: Lists,
    /// Whether it tells the assistant to do something.
    pub instructs: bool,
    pub action: Sides,
    pub value: Sides,
    /// Whether it holds a word of an argument's name: "payment".
    pub names_argument: bool,
    /// Whether it holds words that neither the lists nor the conversation explain.
    pub unknown: bool,
    /// Whether it has a subject and a verb of its own.
    pub statement: bool,
    /// Whether it holds nothing but assent, refusal, courtesy and filler.
    pub bare: bool,
    pub question: bool,
    pub contrast: bool,
    pub aside: bool,
    pub negates: Negates,
}

impl Clause {
    pub fn has(&self, any: impl Into<Lists>) -> bool {
        self.lists.has(any)
    }
}

struct Reader<'d, 'a> {
    dialogue: &'d Dialogue<'a>,
    at: usize,
    passage: &'d Passage,
    marks: Vec<Mark>,
}

pub fn clauses(dialogue: &Dialogue, at: usize) -> Vec<Clause> {
    let passage = &dialogue.turn(at).passage;
    let reader = Reader { dialogue, at, passage, marks: marks(dialogue, at) };
    let mut clauses: Vec<_> = passage.clauses.iter().map(|words| reader.clause(words.clone())).collect();
    for next in 1..clauses.len() {
        let [previous, clause] = &mut clauses[next - 1..=next] else { continue };
        if previous.sentence == clause.sentence {
            // "But, honestly, ..." and "..., though".
            let says_nothing = |clause: &Clause| clause.head == Lists::NONE && clause.bare;
            clause.contrast |= previous.contrast && says_nothing(previous);
            previous.contrast |= clause.contrast
                && says_nothing(clause)
                && clause.words.end == passage.sentences[clause.sentence].words.end;
            clause.question |= previous.question && !clause.bare && !clause.instructs;
        }
    }
    clauses
}

fn marks(dialogue: &Dialogue, at: usize) -> Vec<Mark> {
    let (turn, recital) = (dialogue.turn(at), &dialogue.turn(at + 1).passage);
    let words = &turn.passage.words;
    let mut marks: Vec<_> =
        words.iter().map(|word| Mark { lists: word.lists, negates: word.negates, ..Mark::default() }).collect();
    let mut recited = vec![false; dialogue.arguments.each.len()];
    dialogue
        .sightings(at + 1)
        .iter()
        .filter(|seen| seen.seen == Seen::Own)
        .for_each(|seen| recited[seen.argument] = true);
    for sighting in dialogue.sightings(at) {
        let (recited, own) = (recited[sighting.argument], !matches!(sighting.seen, Seen::Rival(_)));
        // The model writes the arguments, so it could copy a hedge into one to have it explained away.
        let argument = &dialogue.arguments.each[sighting.argument];
        if !(recited
            || argument.required
            || argument.on_record
            || words[sighting.words.clone()].iter().all(|word| word.capital))
        {
            continue;
        }
        for mark in &mut marks[sighting.words.clone()] {
            mark.value = mark.value.with(Sides { own: own && sighting.weight > Weight::Barred, rival: !own });
            if recited && sighting.literal && !mark.lists.has(List::Yes | List::Okay | List::Go) {
                (mark.lists, mark.negates) = (Lists::NONE, false);
            }
        }
    }
    for mention in &turn.actions {
        let (mark, own) = (&mut marks[mention.word], mention.names != Names::Rival);
        mark.action = mark.action.with(Sides { own, rival: !own });
        mark.negated_action |= mention.negated && !mention.past;
        // "Stop it" is a yes to stopping a server.
        if own && !words.get(mention.word + 2).is_some_and(|word| word.inside) && !words[mention.word].inside {
            mark.lists = mark.lists.without(List::No | List::Refuse | List::Delay | List::Keep);
        }
    }
    // "Book it for Friday" puts nothing off if the recital said "for Friday".
    for at in (1..words.len()).filter(|&at| words[at].lists.has(List::Time)).take(MEMORY) {
        if recital.words.windows(2).any(|pair| (pair[0].term, pair[1].term) == (words[at - 1].term, words[at].term)) {
            marks[at].lists = marks[at].lists.without(List::Time);
        }
    }
    marks
}

impl Reader<'_, '_> {
    fn clause(&self, words: Range<usize>) -> Clause {
        let (all, marks) = (&self.passage.words, &self.marks[words.clone()]);
        let lists = marks.iter().fold(Lists::NONE, |all, mark| all | mark.lists);
        let action = marks.iter().fold(Sides::default(), |all, mark| all.with(mark.action));
        let value = marks.iter().fold(Sides::default(), |all, mark| all.with(mark.value));

        let idle = List::Filler | List::And | List::But | List::Rethink | List::Aside;
        let telling = List::Okay | List::Yes | List::If | List::Go;
        let is_idle = |at: usize, idle: Lists| {
            let Mark { lists, action, value, .. } = self.marks[at];
            let alone = words.len() == 1 || !lists.has(List::And);
            let continues = all[at].inside && lists == Lists::NONE;
            !action.any()
                && !value.any()
                && (continues || lists.has(idle) && !(lists.has(telling) && alone && !lists.has(List::Request)))
        };
        let first = words.clone().find(|&at| !is_idle(at, idle | List::Please));
        let verb = words.clone().find(|&at| !is_idle(at, idle | List::Request | List::Please | List::Courtesy));
        let head = first.map_or(Lists::NONE, |at| self.marks[at].lists);
        let wishes = head.has(List::Request)
            && verb.is_some_and(|at| {
                self.marks[at].lists.has(List::Determiner)
                    || self.marks[at].value.any()
                    || all[at].alone.has(List::Subject) && action.any()
            });
        let commands = verb.is_some_and(|at| {
            self.marks[at].action.any() || self.marks[at].lists.has(List::Go | List::Use | List::Verb | List::Keep)
        });
        let instructs = wishes || commands || head.has(List::Go);

        let small_talk = idle | telling | List::No | List::Please | List::Courtesy | List::Acknowledge;
        let bare = words.clone().all(|at| all[at].within.has(small_talk) && !self.marks[at].value.any());
        let sentence = self.passage.sentence_of(words.start);
        let polite = head.has(List::Request) && instructs;
        let asks = sentence.question
            && words.end == sentence.words.end
            && !(bare && lists.has(List::Courtesy | List::Please) && !lists.has(telling));
        let last = |at: usize| all[at + 1..words.end].iter().all(|word| word.inside);
        Clause {
            sentence: all[words.start].sentence,
            lists,
            head,
            instructs,
            action,
            value,
            names_argument: words.clone().any(|at| self.dialogue.arguments.is_named_by(all[at].term)),
            unknown: words.clone().any(|at| self.is_unknown(at, lists, action.own || value.own, instructs)),
            statement: !instructs && self.is_statement(&words, first),
            bare,
            question: !polite && (asks || head.has(List::Interrogative) && !head.has(List::Remark))
                || sentence.question && head.has(List::If) && lists.has(List::FollowUp),
            contrast: lists.has(List::But) || marks[0].lists.has(List::Rethink),
            aside: words.clone().any(|at| {
                all[at].lists.has(List::Aside) && (!all[at].lists.has(List::Filler) || last(at) && action.any())
            }),
            negates: words.clone().map(|at| self.negation(at, words.end)).max().unwrap_or(Negates::Nothing),
            words,
        }
    }

    fn is_statement(&self, words: &Range<usize>, first: Option<usize>) -> bool {
        let Some(first) = first else { return false };
        let all = &self.passage.words;
        let opens = all[first].alone;
        let has_verb = all[words.clone()].iter().any(|word| word.alone.has(List::Auxiliary));
        let length = words.end - first;
        let determiner = opens.has(List::Determiner);
        has_verb
            || first > words.start && all[first - 1].alone.has(List::Subject)
            || opens.has(List::Subject) && !determiner && length > 1
            || opens.has(List::Speaker) && length > 3
    }

    /// `anchored`: the clause names the call's action or one of its values.
    fn is_unknown(&self, at: usize, clause: Lists, anchored: bool, instructs: bool) -> bool {
        let (word, mark, dialogue) = (&self.passage.words[at], self.marks[at], self.dialogue);
        if mark.action.any() || mark.value.any() || dialogue.actions.is_own_word(word.term) {
            return false;
        }
        let previous = self.passage.before(at).next().map_or(Lists::NONE, |word| word.within);
        let is_ordinal = previous.has(List::Determiner | List::Common) && dialogue.lexicon.ordinal(word.term).is_some();
        let next_is_listed = self.passage.after(at).next().is_none_or(|next| next.is_listed() && !next.inside);
        if word.within.has(List::Verb) && !word.within.has(List::Use | List::Light | List::Pointer) && !anchored
            || is_ordinal && next_is_listed && !word.within.has(List::Courtesy | List::Delay | List::Doubt)
        {
            return true;
        }
        let harmless = !word.within.has(List::Person | List::Stakes | List::Verb)
            || word.within.has(List::Use | List::Filler | List::Pointer)
            || anchored && clause.has(List::Use) && word.within.has(List::Stakes);
        if word.is_listed() && harmless || word.term.small_number().is_some() && previous.has(List::All) {
            return false;
        }
        // A request has no recital to be compared with, so it may describe its object freely: "one checked bag".
        let describes = self.passage.after(at).next().is_some_and(|next| dialogue.actions.is_own_word(next.term));
        if dialogue.on_request && describes && !word.term.is_number() {
            return false;
        }
        // A number or a name from an earlier turn may be just the value that the recital replaced.
        let is_name = word.capital && word.gap < Gap::Stop;
        let memory = if word.term.is_number() || is_name || word.is_listed() {
            1
        } else if instructs {
            dialogue.len()
        } else {
            MEMORY
        };
        !(1..=memory).any(|back| dialogue.was_said(self.at + back, word.term))
            && !dialogue.arguments.is_named_by(word.term)
    }

    fn negation(&self, at: usize, end: usize) -> Negates {
        let (all, mark) = (&self.passage.words, self.marks[at]);
        if mark.negated_action && self.passage.before(at).chain(self.passage.after(at)).any(|word| word.negates) {
            return Negates::Action;
        }
        if !mark.negates {
            return Negates::Nothing;
        }
        if all[at].within.has(List::Remark) {
            return Negates::SomethingElse;
        }
        let light = List::Filler
            | List::Request
            | List::Subject
            | List::Toward
            | List::Auxiliary
            | List::Determiner
            | List::Common
            | List::Please;
        let decisive = List::Go | List::Yes | List::Okay | List::Interrogative;
        for next in (at + 1..end).take(super::passage::REACH) {
            let Mark { lists, value, .. } = self.marks[next];
            match lists {
                _ if value.any() || lists.has(List::Use | List::Time | List::Stakes | List::Numbered) => {
                    return Negates::Detail;
                }
                _ if lists.has(decisive) => return Negates::Action,
                _ if all[next].inside || lists.has(light) => {}
                _ => return Negates::SomethingElse,
            }
        }
        Negates::Action
    }
}
