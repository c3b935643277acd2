//! One speaker's turn as words, clauses and sentences, with the listed phrases marked.

use std::ops::Range;

use super::scanner::Scanner;
use crate::conversation::{BlockId, Place};
use crate::policy::consent::{Lexicon, List, Lists, Term};
use crate::text::Span;

/// How many words back or forth a negation reaches.
pub const REACH: usize = 12;

/// The strongest punctuation before a word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    #[default]
    None,
    Pause,
    Stop,
    Line,
}

#[derive(Clone, Debug, Default)]
pub struct Word {
    pub term: Term,
    pub block: BlockId,
    pub span: Span,
    pub gap: Gap,
    /// The lists of the phrase that starts here.
    pub lists: Lists,
    /// The lists of every phrase that this word is part of.
    pub within: Lists,
    /// The same for the lists of the assistant's side.
    pub cues: Lists,
    /// The same for `Lists::FRAMES`.
    pub frames: Lists,
    /// The lists that hold this word by itself.
    pub alone: Lists,
    /// Whether it continues a phrase.
    pub inside: bool,
    pub negates: bool,
    pub capital: bool,
    pub clause: usize,
    pub sentence: usize,
}

impl Word {
    pub fn is_listed(&self) -> bool {
        self.within != Lists::NONE
    }
}

#[derive(Clone, Debug, Default)]
pub struct Sentence {
    pub words: Range<usize>,
    pub question: bool,
    pub exclaimed: bool,
    pub cues: Lists,
    /// For an item of a list: the sentence that introduces it.
    pub header: Option<usize>,
    /// The number of the list item that it is part of.
    pub number: Option<u8>,
}

impl Sentence {
    pub fn asks(&self) -> bool {
        self.question || self.cues.has(List::Asks)
    }
}

#[derive(Debug, Default)]
pub struct Passage {
    pub words: Vec<Word>,
    pub clauses: Vec<Range<usize>>,
    pub sentences: Vec<Sentence>,
}

impl Passage {
    pub fn read<'t>(lexicon: &Lexicon, texts: impl IntoIterator<Item = (BlockId, &'t str)>) -> Self {
        let mut scanner = Scanner::new(lexicon);
        texts.into_iter().for_each(|(block, text)| scanner.scan(block, text));
        let (words, sentences) = scanner.finish();
        let mut passage = Self { words, clauses: Vec::new(), sentences };
        passage.mark_phrases(lexicon);
        passage.write_numbers(lexicon);
        passage.split_clauses();
        passage.words.iter().for_each(|word| passage.sentences[word.sentence].cues |= word.cues);
        passage
    }

    /// Phrases may overlap, so that "i need" cannot hide "need to ask"; only one wholly inside another is dropped.
    fn mark_phrases(&mut self, lexicon: &Lexicon) {
        let (mut covered, mut found) = (0, Vec::new());
        for at in 0..self.words.len() {
            let following = self.words[at + 1..].iter().take_while(|word| word.gap == Gap::None);
            found.clear();
            found.extend(lexicon.phrases([self.words[at].term].into_iter().chain(following.map(|word| word.term))));
            for &(length, lists) in &found {
                for word in &mut self.words[at..at + length] {
                    word.cues |= lists.among(Lists::CUES);
                    word.frames |= lists.among(Lists::FRAMES);
                }
            }
            let mut plain = found.iter().map(|&(length, lists)| (length, lists.without(Lists::CUES | Lists::FRAMES)));
            let longest = plain.rfind(|&(_, lists)| lists.without(List::Taught) != Lists::NONE);
            if let Some((length, lists)) = longest.filter(|(length, _)| at + length > covered) {
                covered = at + length;
                self.words[at].lists = lists;
                for (offset, word) in self.words[at..covered].iter_mut().enumerate() {
                    word.within |= lists;
                    word.inside |= offset > 0;
                }
            }
            let word = &mut self.words[at];
            word.alone = found.first().filter(|(length, _)| *length == 1).map_or(Lists::NONE, |&(_, lists)| lists);
            let disarmed = word.within.has(List::Courtesy | List::Yes | List::Okay | List::Idiom);
            word.negates = !disarmed && (word.lists | word.alone).has(List::Not);
        }
    }

    /// "Three" is 3, but "one" is 1 only where it counts something.
    fn write_numbers(&mut self, lexicon: &Lexicon) {
        for at in 0..self.words.len() {
            let counts = self.words.get(at + 1).is_some_and(|next| next.gap == Gap::None && !next.is_listed());
            let word = &mut self.words[at];
            if let Some(digits) = lexicon.number(word.term).filter(|_| !word.inside && (counts || !word.is_listed())) {
                (word.term, word.lists, word.within) = (digits, Lists::NONE, Lists::NONE);
            }
        }
    }

    fn split_clauses(&mut self) {
        let (mut start, mut phrase) = (0, 0);
        for at in 0..self.words.len() {
            let word = &self.words[at];
            if !word.inside {
                let before = self.words[phrase].lists;
                let after_assent = phrase == start
                    && before.has(List::Yes | List::Okay)
                    && !before.has(List::If)
                    && word.lists != List::Auxiliary.into();
                // People run sentences together: "cancel it i do not need it".
                let complete = before.has(List::Go | List::Courtesy) || phrase > start && before.has(List::Subject);
                let runs_on =
                    complete && !before.has(List::Request) && word.lists.has(List::Speaker | List::Interrogative);
                let joins = word.lists.has(List::And | List::But | List::If);
                if at > start && (word.gap > Gap::None || joins || after_assent || runs_on) {
                    self.clauses.push(start..at);
                    start = at;
                }
                phrase = at;
            }
            self.words[at].clause = self.clauses.len();
        }
        if start < self.words.len() {
            self.clauses.push(start..self.words.len());
        }
    }

    pub fn clause_of(&self, word: usize) -> Range<usize> {
        self.clauses[self.words[word].clause].clone()
    }

    pub fn sentence_of(&self, word: usize) -> &Sentence {
        &self.sentences[self.words[word].sentence]
    }

    pub fn lists_in(&self, words: Range<usize>) -> Lists {
        self.words[words].iter().fold(Lists::NONE, |all, word| all | word.lists)
    }

    /// The words before this one in its clause, nearest first.
    pub fn before(&self, word: usize) -> impl Iterator<Item = &Word> {
        self.words[self.clause_of(word).start..word].iter().rev().take(REACH)
    }

    /// The words after this one in its clause.
    pub fn after(&self, word: usize) -> impl Iterator<Item = &Word> {
        self.words[word + 1..self.clause_of(word).end].iter().take(REACH)
    }

    /// Whether two words stand in the alternatives of a choice: "this or that?", or a list to pick from.
    pub fn offers_either(&self, one: usize, other: usize) -> bool {
        if self.words[one].sentence == self.words[other].sentence {
            return self.lists_in(one.min(other)..one.max(other)).has(List::Or);
        }
        self.asks_to_pick()
    }

    pub fn asks_to_pick(&self) -> bool {
        self.sentences.iter().any(|sentence| sentence.asks() && sentence.cues.has(List::Choice))
    }

    /// The words that a stretch of a block touches.
    pub fn words_at(&self, Place { block, span }: Place) -> Range<usize> {
        let start = self.words.partition_point(|word| (word.block, word.span.end) <= (block, span.start));
        start..self.words.partition_point(|word| (word.block, word.span.start) < (block, span.end)).max(start)
    }

    /// Where these words stand; they must be of one block.
    pub fn place(&self, words: Range<usize>) -> Option<Place> {
        let words = self.words.get(words)?;
        let (first, last) = (words.first()?, words.last()?);
        Some(Place { block: first.block, span: Span::new(first.span.start, last.span.end) })
    }

    pub fn sentence_place(&self, word: usize) -> Option<Place> {
        self.place(self.sentence_of(word).words.clone())
    }
}
