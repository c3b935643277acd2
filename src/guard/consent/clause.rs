//! What each clause of a reply is made of, before anything is concluded from it.

use std::ops::Range;

use super::action::Names;
use super::dialogue::Dialogue;
use super::passage::{Gap, Passage, REACH};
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
    /// Whether it holds an "it" or a "that".
    pub refers_back: bool,
    /// Whether it has a subject and a verb of its own.
    pub statement: bool,
    /// Whether it holds nothing but assent, refusal, courtesy and filler.
    pub bare: bool,
    /// Whether it only repeats what the user has taken in: "I understand that it cannot be undone".
    pub takes_note: bool,
    pub question: bool,
    pub exclaimed: bool,
    pub contrast: bool,
    pub aside: bool,
    /// Whether it holds a phrase that the policy added to a list of limits.
    pub is_taught: bool,
    pub negates: Negates,
}

impl Clause {
    pub fn has(&self, any: impl Into<Lists>) -> bool {
        self.lists.has(any)
    }

    /// Whether it asks for the call's action or values and for nothing else, so that the call meets it.
    pub fn is_met(&self) -> bool {
        let asks = self.instructs || self.has(List::Use | List::Prefer | List::Must);
        let plain = !self.unknown && self.negates == Negates::Nothing && !self.has(List::Keep | List::Person);
        let is_own = self.value.own || self.instructs && self.action.own;
        asks && plain && is_own && !self.value.rival && !self.action.rival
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
            // In "it is nice but I found a cheaper one", the "but" answers the remark, not the yes.
            let answers_remark =
                previous.statement && !previous.bare && !previous.has(List::Yes | List::Okay | List::Go);
            clause.contrast &= !(answers_remark && clause.statement);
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
            // "The 20-hour battery" puts nothing off.
            if own && !sighting.literal {
                mark.lists = mark.lists.without(List::Time);
            }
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
        let opens_long_phrase = words[mention.word + 1..].iter().take_while(|word| word.inside).nth(1).is_some();
        if own && !opens_long_phrase && !words[mention.word].inside {
            mark.lists = mark.lists.without(List::No | List::Refuse | List::Delay | List::Keep);
        }
    }
    let turn_before = at + 1;
    let is_echo = |at: usize| {
        let terms = words.get(at..at + 2).map(|pair| (pair[0].term, pair[1].term));
        recital.words.windows(2).any(|pair| Some((pair[0].term, pair[1].term)) == terms)
    };
    // "My new address" changes nothing if the recital said "new address", nor "the other card".
    for at in (0..words.len()).filter(|&at| words[at].lists.has(List::Prefer | List::Change)).take(MEMORY) {
        if words[at].alone.has(List::Determiner) && is_echo(at + 1) {
            marks[at].lists = List::Determiner.into();
        }
    }
    // "Book it for Friday" puts nothing off if the recital said "for Friday", nor does "the 6 pm flight".
    for at in (1..words.len()).filter(|&at| words[at].lists.has(List::Time)).take(MEMORY) {
        if is_echo(at - 1)
            || words[at - 1].term.is_number()
                && words.get(at + 1).is_some_and(|next| {
                    next.gap == Gap::None && !next.is_listed() && dialogue.was_said(turn_before, next.term)
                })
        {
            marks[at].lists = marks[at].lists.without(List::Time);
        }
    }
    marks
}

impl Reader<'_, '_> {
    fn clause(&self, words: Range<usize>) -> Clause {
        let (all, marks) = (&self.passage.words, &self.marks[words.clone()]);
        // "For now" hedges by itself, but not in "that is all for now".
        let stands_alone = all[words.start + 1..words.end].iter().all(|word| word.inside);
        let counting =
            |lists: Lists| if lists.has(List::Filler) && !stands_alone { lists.without(List::Hedge) } else { lists };
        let lists = marks.iter().fold(Lists::NONE, |all, mark| all | counting(mark.lists));
        let action = marks.iter().fold(Sides::default(), |all, mark| all.with(mark.action));
        let value = marks.iter().fold(Sides::default(), |all, mark| all.with(mark.value));

        let idle = List::Filler | List::And | List::But | List::Rethink | List::Aside;
        let telling = List::Okay | List::Yes | List::If | List::Go;
        let is_idle = |at: usize, idle: Lists| {
            let Mark { lists, action, value, .. } = self.marks[at];
            let alone = words.len() == 1 || !lists.has(List::And);
            // "I would also like" turns aside, but is a request still.
            let lists = if lists.has(List::Request) { lists.without(List::Aside) } else { lists };
            let continues = all[at].inside && lists == Lists::NONE;
            !action.any()
                && !value.any()
                && (continues || lists.has(idle) && !(lists.has(telling) && alone && !lists.has(List::Request)))
        };
        let first = words.clone().find(|&at| !is_idle(at, idle | List::Please));
        let verb = words.clone().find(|&at| !is_idle(at, idle | List::Request | List::Please | List::Courtesy));
        let head = first.map_or(Lists::NONE, |at| self.marks[at].lists);
        let instructs = head.has(List::Go) || verb.is_some_and(|verb| self.instructs(head, verb, action));

        let small_talk = idle | telling | List::No | List::Please | List::Courtesy | List::Acknowledge | List::All;
        let bare = words.clone().all(|at| all[at].within.has(small_talk) && !self.marks[at].value.any());
        let sentence = self.passage.sentence_of(words.start);
        let polite = head.has(List::Request) && instructs;
        let asks = sentence.question
            && words.end == sentence.words.end
            && !(bare && lists.has(List::Courtesy | List::Please) && !lists.has(telling));
        let last = |at: usize| all[at + 1..words.end].iter().all(|word| word.inside);
        let clause = Clause {
            sentence: all[words.start].sentence,
            lists,
            head,
            instructs,
            action,
            value,
            names_argument: words.clone().any(|at| self.dialogue.arguments.is_named_by(all[at].term)),
            unknown: false,
            refers_back: all[words.clone()]
                .iter()
                .any(|word| word.alone.has(List::Subject) && !word.alone.has(List::Speaker)),
            statement: !instructs && self.is_statement(&words, first),
            bare,
            takes_note: false,
            question: !polite && (asks || head.has(List::Interrogative) && !head.has(List::Remark))
                || sentence.question && head.has(List::If) && lists.has(List::FollowUp),
            exclaimed: sentence.exclaimed,
            contrast: lists.has(List::But) || marks[0].lists.has(List::Rethink),
            aside: words.clone().any(|at| {
                all[at].lists.has(List::Aside) && (!all[at].lists.has(List::Filler) || last(at) && action.any())
            }),
            is_taught: marks.iter().any(|mark| mark.lists.has(List::Taught) && mark.lists.has(Lists::LIMITS)),
            negates: words.clone().map(|at| self.negation(at, words.end)).max().unwrap_or(Negates::Nothing),
            words,
        };
        let mut clause = Clause { unknown: clause.words.clone().any(|at| self.is_unknown(at, &clause)), ..clause };
        clause.takes_note = first.is_some_and(|first| self.takes_note(&clause, first));
        // A preference is a change, unless the call already follows it.
        if clause.has(List::Prefer) && !clause.is_met() {
            clause.lists |= List::Change;
        }
        clause
    }

    /// `verb`: the first word after any "please" or "I would like to".
    fn instructs(&self, head: Lists, verb: usize, action: Sides) -> bool {
        let (word, mark) = (&self.passage.words[verb], self.marks[verb]);
        let is_thing = mark.lists.has(List::Determiner) || mark.value.any() || word.alone.has(List::Subject);
        // "Do the exchange."
        let has_object = self.passage.after(verb).next().is_some_and(|word| word.alone.has(List::Determiner));
        let leaves_it_to_its_noun = mark.lists.has(List::Light) && has_object && action.own;
        head.has(List::Request) && is_thing
            || mark.action.any()
            || mark.lists.has(List::Go | List::Use | List::Verb | List::Keep)
            || leaves_it_to_its_noun
    }

    fn takes_note(&self, clause: &Clause, first: usize) -> bool {
        let all = &self.passage.words;
        let states_a_rule = || all[clause.words.clone()].iter().any(|word| word.cues.has(List::Cannot));
        let says_more = List::Go | List::Refuse | List::Change | List::Prefer | List::Person | List::Must;
        clause.head.has(List::Acknowledge)
            && all[first].alone.has(List::Speaker)
            && !(clause.contrast || clause.question || clause.value.rival || clause.has(says_more))
            && (clause.negates < Negates::Detail || states_a_rule())
    }

    fn is_statement(&self, words: &Range<usize>, first: Option<usize>) -> bool {
        let Some(first) = first else { return false };
        let all = &self.passage.words;
        let opens = all[first].alone;
        let has_verb = all[words.clone()].iter().any(|word| word.alone.has(List::Auxiliary));
        let length = words.end - first;
        let determiner = opens.has(List::Determiner);
        // Too long for a mere description, and in a language that the lists know.
        let listed = all[first..words.end].iter().filter(|word| word.is_listed()).count();
        let is_long =
            length >= if determiner { 8 } else { 5 } && listed * 3 >= length && !opens.has(List::Toward | List::Common);
        // "$14 to my gift card" sets out terms, however long it is.
        has_verb
            || is_long && !all[first].term.is_number()
            || first > words.start && all[first - 1].alone.has(List::Subject)
            || opens.has(List::Subject) && !determiner && length > 1
            || opens.has(List::Speaker) && length > 3
    }

    /// Whether neither the lists nor the conversation explain a word of this clause.
    fn is_unknown(&self, at: usize, clause: &Clause) -> bool {
        let (word, mark, dialogue) = (&self.passage.words[at], self.marks[at], self.dialogue);
        if mark.action.any() || mark.value.any() || dialogue.actions.is_own_word(word.term) {
            return false;
        }
        // To decline something else ("I do not want to add insurance") asks for no other action.
        let declines = clause.negates != Negates::Nothing && clause.names_argument;
        let anchored = clause.action.own || clause.value.own || declines;
        let previous = self.passage.before(at).next().map_or(Lists::NONE, |word| word.within);
        let next = self.passage.after(at).next();
        // "Delete it" is another action, and "the first one" a choice that the recital did not offer.
        let is_verb = word.within.has(List::Verb) && !word.within.has(List::Pointer);
        let is_ordinal = previous.has(List::Determiner | List::Common) && dialogue.lexicon.ordinal(word.term).is_some();
        let picks = is_ordinal && next.is_none_or(|next| next.is_listed() && !next.inside);
        if is_verb && !anchored && !word.within.has(List::Use | List::Light)
            || picks && !word.within.has(List::Courtesy)
        {
            return true;
        }
        let says_how = is_verb && word.within.has(List::Use) && (anchored || !previous.has(List::Determiner));
        // "Use the Visa for any fees" accepts them.
        let pays = clause.has(List::Use)
            && clause.value.own
            && self.passage.before(at).any(|word| word.lists.has(List::Toward));
        let weighs = word.within.has(List::Person) || word.within.has(List::Stakes) && !pays;
        let needs_context = is_verb && !says_how || weighs && !word.within.has(List::Filler);
        let is_name = word.term.is_number() || word.capital && word.gap < Gap::Stop;
        // The values are compared elsewhere, so "charge the card with the lower limit" may describe its own freely.
        // So may a request, which has no recital to differ from: "add one checked bag".
        let describes =
            clause.has(List::Use) && clause.value.own && !clause.action.any() && !word.within.has(List::Person)
                || dialogue.on_request && next.is_some_and(|next| dialogue.actions.is_own_word(next.term));
        if word.is_listed() && !needs_context
            || describes && !is_name
            || word.term.is_number() && previous.has(List::All)
        {
            return false;
        }
        // A number or a name from an earlier turn may be just the value that the recital replaced.
        let memory = match (is_name || word.is_listed(), clause.instructs) {
            (true, _) => 1,
            (false, true) => dialogue.len(),
            (false, false) => MEMORY,
        };
        let is_inflected = || {
            dialogue.lexicon.roots(word.term).any(|root| dialogue.lexicon.lists_of(root).has(List::Common | List::Use))
        };
        !((1..=memory).any(|back| dialogue.was_said(self.at + back, word.term))
            || dialogue.arguments.is_named_by(word.term)
            || !word.is_listed() && is_inflected())
    }

    fn negation(&self, at: usize, end: usize) -> Negates {
        let (all, mark) = (&self.passage.words, self.marks[at]);
        let near = || self.passage.clause_of(at).start.max(at.saturating_sub(REACH))..end.min(at + REACH);
        // "Do not change anything else" leaves this action alone.
        let of_the_rest = || {
            let words = near().start..end.min(at + 2);
            all[words.clone()].iter().any(|word| word.cues.has(List::More))
                && !self.passage.lists_in(words).has(List::Go)
        };
        if mark.negated_action && near().any(|near| self.marks[near].negates) && !of_the_rest() {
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
        for next in (at + 1..end).take(REACH) {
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
        // "Please do not" refuses; "not that one" and "I will not be here" say less.
        if self.passage.lists_in(at..end).has(List::Common) { Negates::Detail } else { Negates::Action }
    }
}
