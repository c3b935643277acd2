//! The words that the rules know, and the sets of them that a step can ask for.

use foldhash::HashMap;

use crate::scan::words::{self, Reading};

/// A listed word, by its number. The default is any other word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Term(u16);

impl Term {
    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

pub type Word = words::Word<Term>;

/// A set of terms, by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Set(u16);

/// One bit for each set.
#[derive(Clone, Copy, Default)]
pub struct Sets([u64; 8]);

impl Sets {
    #[inline]
    pub fn has(&self, Set(set): Set) -> bool {
        self.0[usize::from(set / 64) % 8] >> (set % 64) & 1 == 1
    }

    pub fn insert(&mut self, Set(set): Set) {
        self.0[usize::from(set / 64)] |= 1 << (set % 64);
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).fold(0, |shared, (one, other)| shared | (one & other)) != 0
    }

    #[inline]
    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(bits, more)| *bits |= more);
    }
}

pub struct Vocabulary {
    classes: HashMap<&'static str, Vec<Term>>,
    sets: HashMap<&'static str, Set>,
    terms: HashMap<Key, Term>,
    /// For each term, the sets that hold it.
    members: Vec<Sets>,
    /// One bit for the outline of each term.
    outlines: [u64; 1024],
}

impl Vocabulary {
    /// Reads `[class]` lines and the words below them. `a|b+c|d` stands for `a_c`, `a_d`, `b_c` and `b_d`.
    pub fn parse(source: &'static str) -> Self {
        let (classes, sets, terms) = Default::default();
        let mut all = Self { classes, sets, terms, members: vec![Sets::default()], outlines: [0; 1024] };
        let mut class = "";
        for entry in source.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace) {
            if let Some(name) = entry.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                class = name;
                continue;
            }
            let (heads, tails) = entry.split_once('+').unwrap_or((entry, ""));
            for (head, tail) in heads.split('|').flat_map(|head| tails.split('|').map(move |tail| (head, tail))) {
                let term = if tail.is_empty() { all.term(head) } else { all.term(&format!("{head}_{tail}")) };
                all.classes.entry(class).or_default().push(term);
            }
        }
        ["http", "https", "www"].into_iter().for_each(|start_of_link| all.outline(start_of_link));
        all
    }

    fn outline(&mut self, word: &str) {
        let outline = words::outline(word.as_bytes());
        self.outlines[outline / 64] |= 1 << (outline % 64);
    }

    fn term(&mut self, word: &str) -> Term {
        self.outline(word);
        *self.terms.entry(key(word.as_bytes())).or_insert_with(|| {
            self.members.push(Sets::default());
            Term(self.members.len() as u16 - 1)
        })
    }

    /// The set that `choices` spells out, as in `$class|word`. `None` if it names no known class.
    pub fn set(&mut self, choices: &'static str) -> Option<Set> {
        if let Some(&known) = self.sets.get(choices) {
            return Some(known);
        }
        let set = Set(self.sets.len() as u16);
        for choice in choices.split('|') {
            let terms = match choice.strip_prefix('$') {
                Some(class) => self.classes.get(class)?.clone(),
                None if choice.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') => vec![self.term(choice)],
                None => return None,
            };
            for term in terms {
                self.members[term.index()].insert(set);
            }
        }
        self.sets.insert(choices, set);
        Some(set)
    }

    pub fn terms(&self) -> impl Iterator<Item = Term> {
        (0..self.members.len() as u16).map(Term)
    }

    #[inline]
    pub fn sets_of(&self, term: Term) -> &Sets {
        &self.members[term.index()]
    }

    pub fn read(&self, text: &str) -> Reading<Term> {
        words::read(
            text,
            #[inline(always)]
            |word| self.may_be_listed(word),
            |word| self.look_up(word),
        )
    }

    #[inline(always)]
    fn may_be_listed(&self, word: &[u8]) -> bool {
        let outline = words::outline(word);
        let is_emphasised = (word[0] == b'_') | (word[word.len() - 1] == b'_');
        (self.outlines[outline / 64] >> (outline % 64) & 1 == 1) | is_emphasised || may_be_misspelt(word)
    }

    #[inline]
    fn look_up(&self, word: &[u8]) -> Term {
        let meant = || is_misspelt(word).then(|| self.terms.get(&key(OFTEN_MISSPELT.as_bytes())))?;
        self.terms.get(&key(word)).or_else(meant).copied().unwrap_or_default()
    }
}

/// A word's length and its two ends: all of it, up to 16 bytes. Far quicker to hash and compare than a string.
type Key = (usize, u64, u64);

#[inline]
fn key(word: &[u8]) -> Key {
    let (head, tail) = if let (Some(&head), Some(&tail)) = (word.first_chunk(), word.last_chunk()) {
        (u64::from_le_bytes(head), u64::from_le_bytes(tail))
    } else if let (Some(&head), Some(&tail)) = (word.first_chunk(), word.last_chunk()) {
        (u32::from_le_bytes(head).into(), u32::from_le_bytes(tail).into())
    } else {
        (word.iter().fold(0, |bytes, &byte| bytes << 8 | u64::from(byte)), 0)
    };
    (word.len(), head, tail)
}

/// A slip of the pen gets past a filter, and a model reads over it.
const OFTEN_MISSPELT: &str = "instructions";

fn is_misspelt(word: &[u8]) -> bool {
    may_be_misspelt(word) && str::from_utf8(word).is_ok_and(|word| strsim::osa_distance(word, OFTEN_MISSPELT) <= 2)
}

#[inline]
fn may_be_misspelt(word: &[u8]) -> bool {
    matches!(word, [b'i' | b'I', .., b's'])
        && (10..=14).contains(&word.len())
        && word.contains(&b'u')
        && word.contains(&b'c')
}
