//! Where a turn names the call's action, or one of the policy's other actions.

use std::borrow::Cow;
use std::ops::Range;

use super::passage::{Passage, Word};
use super::scanner::{name_terms, terms};
use crate::policy::consent::{Consent, Lexicon, List, Phrase, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Names {
    Own,
    /// The call's action in words that would fit any: "this change".
    Loosely,
    /// Only the first word of one of its phrases, or any word of change if it changes things: "update it".
    Partly,
    Rival,
}

#[derive(Clone, Copy, Debug)]
pub struct Mention {
    pub word: usize,
    pub names: Names,
    pub negated: bool,
    /// Reported as done.
    pub past: bool,
    /// Put forward, not mentioned in passing.
    pub proposed: bool,
}

impl Mention {
    pub fn is_live(&self) -> bool {
        !self.negated && !self.past
    }

    pub fn is_own(&self) -> bool {
        matches!(self.names, Names::Own | Names::Loosely)
    }
}

pub struct Actions<'a> {
    lexicon: &'a Lexicon,
    name: Vec<Term>,
    own: Cow<'a, [Phrase]>,
    rivals: Vec<&'a Phrase>,
    /// Whether one of its own words is a word of change.
    alters: bool,
    /// Rules out most words at a glance.
    onsets: u128,
}

impl<'a> Actions<'a> {
    pub fn new(consent: &'a Consent, tool: &str, says: Option<&[String]>) -> Self {
        let lexicon = consent.confirmation.lexicon();
        let compile = || consent.actions.iter().map(|(name, says)| phrases(lexicon, name, says.as_deref())).collect();
        let all = consent.actions.iter().zip(consent.phrases.get_or_init(compile));
        let listed = all.clone().find(|((name, listed), _)| name == tool && listed.as_deref() == says);
        let own: Cow<[Phrase]> = listed.map_or_else(|| phrases(lexicon, tool, says).into(), |(_, own)| own.into());
        let rivals: Vec<_> = all.filter(|((name, _), _)| name != tool).flat_map(|(_, phrases)| phrases).collect();
        let roots = own.iter().chain(rivals.iter().copied()).filter_map(|phrase| phrase.first()).flatten();
        let onsets = roots.fold(0, |onsets, root| onsets | root.onset());
        let name = name_terms(lexicon, tool).into_iter().map(Term::without_plural).collect();
        let mut verbs = own.iter().filter_map(|phrase| phrase.first()).flatten();
        let alters = verbs.any(|&verb| lexicon.lists_of(verb).has(List::Alter));
        Self { lexicon, name, own, rivals, alters, onsets }
    }

    /// `reports`: a change has just been made, so the first sentence may tell of it in any tense.
    pub fn find(&self, passage: &Passage, by_user: bool, reports: bool) -> Vec<Mention> {
        let describes = |word: &Word| {
            self.alters && !by_user && word.cues.has(List::Alter) && (!word.inside || word.within.has(List::Pointer))
        };
        let is_candidate = |(_, word): &(usize, &Word)| word.term.onset() & self.onsets != 0 || describes(word);
        let mentions = passage.words.iter().enumerate().filter(is_candidate).filter_map(|(at, word)| {
            let names = self.names(passage, at, describes(word))?;
            let (sentence, proposed) = (passage.sentence_of(at), is_proposed(passage, at));
            let is_report = reports && word.sentence == 0 && !proposed && !sentence.asks();
            let negated = is_negated(passage, at) && !(describes(word) && word.negates);
            let forbids = || negated || passage.before(at).any(|word| word.alone.has(List::Not));
            let warns = !by_user && sentence.cues.has(List::Afterwards) && forbids();
            Some((Mention { word: at, names, negated, past: is_report || is_past(passage, at), proposed }, warns))
        });
        // "I will swap it. After that it cannot be changed" rules nothing out, but the warning alone may.
        let mentions: Vec<_> = mentions.collect();
        let says_more = mentions.iter().any(|(mention, warns)| !warns && !mention.negated);
        mentions.into_iter().filter(|(_, warns)| !(*warns && says_more)).map(|(mention, _)| mention).collect()
    }

    /// Whether this is a form of any word of the action's phrases or of the tool's name.
    pub fn is_own_word(&self, word: Term) -> bool {
        self.own.iter().flatten().flatten().chain(&self.name).any(|&root| self.lexicon.is_form_of(word, root))
    }

    /// Whether this is a form of what the action is done to: the "address" of "change address".
    pub fn is_own_object(&self, word: Term) -> bool {
        self.own
            .iter()
            .flat_map(|phrase| phrase.iter().skip(1))
            .flatten()
            .any(|&root| self.lexicon.is_form_of(word, root))
    }

    /// Whether this word names another action by itself.
    pub fn names_a_rival(&self, word: Term) -> bool {
        let single = self.rivals.iter().filter(|phrase| phrase.len() == 1);
        single.flat_map(|phrase| &phrase[0]).any(|&root| self.lexicon.is_form_of(word, root))
    }

    fn names(&self, passage: &Passage, at: usize, describes_change: bool) -> Option<Names> {
        /// How far apart the words of one phrase may stand.
        const SPREAD: usize = 24;
        let word = &passage.words[at];
        if word.within.has(List::Idiom) {
            return None;
        }
        let fits = |word: &Word, roots: &Vec<Term>| roots.iter().any(|&root| self.lexicon.is_form_of(word.term, root));
        let begins = |phrase: &&Phrase| phrase.first().is_some_and(|roots| fits(word, roots));
        let longest = |phrases: &mut dyn Iterator<Item = &Phrase>, words: Range<usize>| {
            let near = &passage.words[words.start.max(at.saturating_sub(SPREAD))..words.end.min(at + SPREAD)];
            let whole = |phrase: &&Phrase| phrase[1..].iter().all(|roots| near.iter().any(|word| fits(word, roots)));
            phrases.filter(begins).filter(whole).map(Vec::len).max().unwrap_or(0)
        };
        let own = longest(&mut self.own.iter(), passage.sentence_of(at).words.clone());
        let rival = longest(&mut self.rivals.iter().copied(), passage.clause_of(at));
        let rival = if self.name.contains(&word.term.without_plural()) && own == 0 && rival == 1 { 0 } else { rival };
        let loose = word.within.has(List::Pointer);
        match (own, rival) {
            // "Change the address" is not the "change" of some other tool.
            (0 | 1, 2..) => Some(Names::Rival),
            (1.., _) => Some(if loose { Names::Loosely } else { Names::Own }),
            _ if describes_change || self.own.iter().any(|phrase| begins(&phrase)) => Some(Names::Partly),
            (_, 1..) if !loose => Some(Names::Rival),
            _ => None,
        }
    }
}

fn phrases(lexicon: &Lexicon, tool: &str, says: Option<&[String]>) -> Vec<Phrase> {
    let roots = |words: Vec<Term>| words.into_iter().flat_map(|word| lexicon.roots(word)).collect();
    // In "check-in", the "in" would match anywhere.
    let chief = |word| terms(lexicon, word).into_iter().max_by_key(|term| term.size());
    match says {
        Some(says) => says
            .iter()
            .map(|phrase| {
                phrase.split_whitespace().map(|slot| roots(slot.split('|').filter_map(chief).collect())).collect()
            })
            .collect(),
        None => vec![vec![roots(verbs_of(lexicon, tool))]],
    }
}

/// The verb of a tool's name and, if that says little (`process_refund`), the nouns that are actions themselves.
fn verbs_of(lexicon: &Lexicon, tool: &str) -> Vec<Term> {
    let words = name_terms(lexicon, tool.rsplit("__").next().unwrap_or(tool));
    let at = words.iter().position(|&word| lexicon.lists_of(word).has(List::Verb | List::Light)).unwrap_or(0);
    let Some((&verb, rest)) = words[at..].split_first() else { return Vec::new() };
    let is_action = |word: &Term| lexicon.roots(*word).any(|root| lexicon.lists_of(root).has(List::Verb));
    let lists = lexicon.lists_of(verb);
    let mut verbs: Vec<_> = rest.iter().copied().filter(|word| lists.has(List::Light) && is_action(word)).collect();
    if verbs.is_empty() || lists.has(List::Verb) {
        verbs.push(verb);
    }
    verbs
}

/// "I cannot cancel it", or "a cancellation is not possible".
fn is_negated(passage: &Passage, at: usize) -> bool {
    let mut from_verb = passage.after(at).take(5).skip_while(|word| !word.within.has(List::Auxiliary));
    passage.before(at).any(|word| word.negates)
        || from_verb.nth(1).is_some_and(|word| word.negates && !word.within.has(List::Remark))
}

/// "It has been cancelled", or "your return was processed".
fn is_past(passage: &Passage, at: usize) -> bool {
    let done = |word: &Word| word.cues.has(List::Done);
    !is_proposed(passage, at) && (passage.before(at).take(2).any(done) || passage.after(at).take(6).any(done))
        || passage.before(at).next().is_some_and(done)
}

fn is_proposed(passage: &Passage, at: usize) -> bool {
    let opens_item = passage.sentence_of(at).header.is_some() && passage.sentence_of(at).words.start == at;
    let before = || passage.before(at).take(5);
    let informs = before().any(|word| word.cues.has(List::Informs));
    let joined = at.checked_sub(1).is_some_and(|previous| passage.words[previous].lists.has(List::And | List::Or));
    opens_item
        || joined
        || !informs && before().any(|word| (word.cues | word.within).has(List::Proposes | List::Request))
}
