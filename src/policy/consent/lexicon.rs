//! The word lists of every language, compiled into one tree of phrases.
//!
//! No language is detected: people mix them, and a "pero" limits a "yes" as well as a "but" does.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::{List, Lists, Term};

const LANGUAGES: [&str; 2] = [include_str!("en.txt"), include_str!("es.txt")];
/// How many wordings the alternatives of one phrase may spell.
const MOST_WORDINGS: usize = 4096;
const SHORTEST_ROOT: usize = 3;

type Node = u32;

#[derive(Clone, Debug, Default)]
pub struct Lexicon {
    branches: HashMap<(Node, Term), Node>,
    /// For each node but the root, the lists that hold the phrase that ends there.
    lists: Vec<Lists>,
    spellings: HashMap<Term, Vec<Term>>,
    numbers: HashMap<Term, Term>,
    ordinals: HashMap<Term, Term>,
    endings: HashSet<Term>,
}

impl Lexicon {
    pub fn built_in() -> &'static Self {
        #[expect(clippy::expect_used, reason = "the lists are embedded, and every test of them loads them")]
        static BUILT_IN: LazyLock<Lexicon> = LazyLock::new(|| Lexicon::read(&LANGUAGES).expect("valid word lists"));
        &BUILT_IN
    }

    fn read(languages: &[&str]) -> Result<Self, String> {
        let mut lexicon = Self::default();
        for section in languages.iter().flat_map(|language| language.split("\n[").skip(1)) {
            let (name, body) = section.split_once(']').ok_or("a heading is not closed")?;
            let lines = body.lines().map(|line| line.split_once('#').map_or(line, |(entries, _)| entries));
            let mut entries = lines.flat_map(|line| line.split(',')).map(str::trim).filter(|entry| !entry.is_empty());
            match List::deserialize(StrDeserializer::<Error>::new(name)) {
                Ok(list) => entries.try_for_each(|phrase| lexicon.add(list.into(), phrase))?,
                Err(_) => entries.try_for_each(|entry| lexicon.define(name, entry))?,
            }
        }
        Ok(lexicon)
    }

    /// Enters `word|word = meaning` in one of the tables that are not lists.
    fn define(&mut self, table: &str, entry: &str) -> Result<(), String> {
        let (words, meaning) = entry.split_once(" = ").ok_or_else(|| format!("[{table}]: {entry:?} lacks a ="))?;
        for word in words.split('|') {
            match table {
                "spellings" => {
                    _ = self.spellings.insert(Term::accented(word), meaning.split(' ').map(Term::new).collect())
                }
                "numbers" => _ = self.numbers.insert(Term::new(word), Term::new(meaning)),
                "ordinals" => _ = self.ordinals.insert(Term::new(word), Term::new(meaning)),
                _ => return Err(format!("there is no list called {table}")),
            }
        }
        Ok(())
    }

    /// Adds a phrase. `a|b` offers alternatives, `a?` may be left out, and `a_b` is two words as one alternative.
    pub(super) fn add(&mut self, lists: Lists, phrase: &str) -> Result<(), String> {
        if lists.has(List::Endings) {
            self.endings.insert(Term::new(phrase));
            return Ok(());
        }
        if let Some(mark) = phrase.chars().find(|c| c.is_ascii_punctuation() && !"|?_'-".contains(*c)) {
            return Err(format!("the phrase {phrase:?} would never match; write its words without the {mark:?}"));
        }
        let mut ends = vec![0];
        for slot in phrase.split_whitespace() {
            let choices = slot.trim_end_matches('?').split('|');
            if ends.len() * choices.clone().count() > MOST_WORDINGS {
                return Err(format!("the phrase {phrase:?} has over {MOST_WORDINGS} wordings; split it up"));
            }
            let mut next = if slot.ends_with('?') { ends.clone() } else { Vec::new() };
            for choice in choices {
                let mut terms = Vec::new();
                for word in choice.split(['_', '-']).filter(|word| !word.is_empty()) {
                    self.spell(word, |term| terms.push(term));
                }
                next.extend(ends.iter().map(|&end| terms.iter().fold(end, |node, &term| self.grow(node, term))));
            }
            ends = next;
        }
        for end in ends {
            let index = end.checked_sub(1).ok_or_else(|| format!("the phrase {phrase:?} needs at least one word"))?;
            self.lists[index as usize] |= lists;
        }
        Ok(())
    }

    fn grow(&mut self, node: Node, term: Term) -> Node {
        *self.branches.entry((node, term)).or_insert_with(|| {
            self.lists.push(Lists::NONE);
            self.lists.len() as Node
        })
    }

    /// Hands over the terms that a written word stands for: `don't` is `do not`.
    pub fn spell(&self, word: &str, mut each: impl FnMut(Term)) {
        let word = without_drawl(word);
        let bare = Term::new(word);
        let written = if word.is_ascii() { bare } else { Term::accented(word) };
        match (self.spellings.get(&written), word.split_once(['\'', '’'])) {
            (Some(terms), _) => terms.iter().copied().for_each(each),
            (None, Some((owner, "s" | "S"))) => each(Term::new(owner)),
            (None, _) => each(bare),
        }
    }

    /// The length and the lists of each phrase that `terms` begin with, shortest first.
    pub fn phrases(&self, terms: impl Iterator<Item = Term>) -> impl Iterator<Item = (usize, Lists)> {
        let lists = terms.scan(0, |node, term| {
            *node = *self.branches.get(&(*node, term))?;
            Some(self.lists[*node as usize - 1])
        });
        (1..).zip(lists).filter(|(_, lists)| *lists != Lists::NONE)
    }

    pub fn lists_of(&self, term: Term) -> Lists {
        self.phrases([term].into_iter()).next().map_or(Lists::NONE, |(_, lists)| lists)
    }

    /// The digits of a number that is spelled out.
    pub fn number(&self, term: Term) -> Option<Term> {
        self.numbers.get(&term).copied()
    }

    pub fn ordinal(&self, term: Term) -> Option<u8> {
        self.ordinals.get(&term)?.small_number()
    }

    /// The word itself, and what is left of it without each ending that it has.
    pub fn roots(&self, word: Term) -> impl Iterator<Item = Term> {
        let cuts = (SHORTEST_ROOT..word.size()).filter(move |&at| self.endings.contains(&word.tail(at)));
        cuts.map(move |at| word.head(at)).chain([word])
    }

    /// Whether `word` is `root` with an ending: `cancelled` and `cancellation` are forms of `cancel`.
    pub fn is_form_of(&self, word: Term, root: Term) -> bool {
        word.after(root).is_some_and(|rest| {
            let doubled = rest.byte(0) == root.byte(root.size().saturating_sub(1));
            rest.size() == 0 || self.endings.contains(&rest) || doubled && self.endings.contains(&rest.tail(1))
        })
    }
}

/// "Yesss" is "yes".
fn without_drawl(word: &str) -> &str {
    let Some(last) = word.chars().next_back().filter(char::is_ascii_lowercase) else { return word };
    let kept = word.trim_end_matches(last).len();
    if kept > 0 && word.len() - kept >= 3 { &word[..=kept] } else { word }
}
