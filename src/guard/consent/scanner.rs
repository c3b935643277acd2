//! Cuts text into words and sentences, and follows the lists that assistants like to write.

use super::passage::{Gap, Sentence, Word};
use crate::conversation::BlockId;
use crate::policy::consent::{Lexicon, List, Lists, Term};
use crate::text::Span;

pub struct Scanner<'a> {
    lexicon: &'a Lexicon,
    words: Vec<Word>,
    sentences: Vec<Sentence>,
    gap: Gap,
    /// The header and number of the line being read.
    line: Sentence,
    /// The newest sentence outside any list.
    plain: Option<usize>,
    /// The first sentence of the numbered item being read.
    numbered: Option<usize>,
    /// Whether a colon has announced lines that have no bullets, such as those of an address.
    announced: bool,
}

impl<'a> Scanner<'a> {
    pub fn new(lexicon: &'a Lexicon) -> Self {
        let (words, sentences, line) = Default::default();
        Self { lexicon, words, sentences, gap: Gap::Line, line, plain: None, numbered: None, announced: false }
    }

    pub fn finish(self) -> (Vec<Word>, Vec<Sentence>) {
        (self.words, self.sentences)
    }

    pub fn scan(&mut self, block: BlockId, text: &str) {
        self.words.reserve(text.len() / 5);
        let mut offset = 0;
        for line in text.split_inclusive('\n') {
            if !line.trim().is_empty() {
                self.scan_line(block, line, offset);
            }
            offset += line.len();
        }
    }

    fn scan_line(&mut self, block: BlockId, line: &str, offset: usize) {
        let (number, rest) = self.item_number(line);
        let bullet = ["- ", "* ", "• ", "+ "].iter().any(|bullet| line.trim_start().starts_with(bullet));
        let last = line.trim_end().trim_end_matches(['*', '_']).chars().next_back();
        let listed = number.is_some() || bullet || self.announced && last != Some('?');
        if number.is_some() || !listed {
            self.numbered = None;
        }
        let number_above = self.numbered.and_then(|item| self.sentences.get(item)?.number);
        self.line.header = self.numbered.or(self.plain).filter(|_| listed);
        self.line.number = number.or(number_above);
        let first = self.sentences.len();

        self.gap = Gap::Line;
        self.scan_words(block, rest, offset + line.len() - rest.len());

        let newest = self.sentences.len().checked_sub(1).filter(|newest| *newest >= first);
        if number.is_some() {
            self.numbered = newest.map(|_| first);
        } else if !listed {
            self.plain = newest.or(self.plain);
        }
        let goes_on = self.announced && number.is_none() && !bullet && !matches!(last, Some('.' | '?' | '!'));
        self.announced = last == Some(':') || goes_on;
    }

    /// The number of a line that begins `2.`, `2)` or `Option 2`, and the line without a bare number.
    fn item_number<'t>(&self, line: &'t str) -> (Option<u8>, &'t str) {
        let mut parts = line.trim_start_matches([' ', '\t', '#', '*', '-']).splitn(2, ' ');
        let (first, rest) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let bare = first.trim_end_matches('*').strip_suffix(['.', ')']).filter(|digits| digits.len() <= 2);
        if let Some(number) = bare.and_then(|digits| digits.parse().ok()) {
            return (Some(number), rest);
        }
        let number = rest.split(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse().ok());
        (number.filter(|_| self.lexicon.lists_of(Term::new(first)).has(List::Numbered)), line)
    }

    fn scan_words(&mut self, block: BlockId, text: &str, offset: usize) {
        let mut at = 0;
        while let Some(first) = text[at..].chars().next() {
            let rest = &text[at..];
            let arrow = ["→", "->", "=>", "➔", "➡"].into_iter().find(|arrow| rest.starts_with(arrow));
            let length = arrow.map_or_else(|| word_length(rest), str::len);
            if length == 0 {
                self.punctuate(first, &text[..at], &rest[first.len_utf8()..]);
                at += first.len_utf8();
                continue;
            }
            let span = Span::new(at, at + length).shifted(offset);
            let word = Word { block, span, capital: first.is_uppercase(), ..Word::default() };
            let lexicon = self.lexicon;
            if arrow.is_some() {
                self.push(Term::new("→"), &word);
            } else if first.is_ascii_digit() {
                self.push(Term::number(&rest[..length]), &word);
            } else if first.is_alphanumeric() {
                lexicon.spell(&rest[..length], |term| self.push(term, &word));
            } else if lexicon.lists_of(Term::new(&rest[..length])) != Lists::NONE {
                // An emoji is a clause of its own. One that no list holds is decoration.
                self.gap = self.gap.max(Gap::Pause);
                self.push(Term::new(&rest[..length]), &word);
                self.gap = Gap::Pause;
            }
            at += length;
        }
    }

    fn punctuate(&mut self, mark: char, before: &str, after: &str) {
        // Inside an address or a file name, a dot ends nothing.
        let ends = || !after.starts_with(char::is_alphanumeric);
        let gap = match mark {
            '?' | '？' | '!' | '！' => {
                if let Some(sentence) = self.sentences.last_mut() {
                    *(if matches!(mark, '?' | '？') { &mut sentence.question } else { &mut sentence.exclaimed }) = true;
                }
                Gap::Stop
            }
            '.' if after.starts_with('.') || before.ends_with('.') => Gap::Pause,
            '.' if ends() => Gap::Stop,
            ';' | '。' => Gap::Stop,
            '¿' | '¡' | ',' | '，' | '(' | ')' | '—' | '…' => Gap::Pause,
            ':' | '-' | '–' if ends() => Gap::Pause,
            _ => Gap::None,
        };
        self.gap = self.gap.max(gap);
    }

    fn push(&mut self, term: Term, word: &Word) {
        let (at, gap) = (self.words.len(), std::mem::take(&mut self.gap));
        match self.sentences.last_mut() {
            Some(sentence) if gap < Gap::Stop => sentence.words.end = at + 1,
            _ => self.sentences.push(Sentence { words: at..at + 1, ..self.line }),
        }
        self.words.push(Word { term, gap, sentence: self.sentences.len() - 1, ..*word });
    }
}

/// The terms of a name or a value, as they would be read in a sentence.
pub fn terms(lexicon: &Lexicon, text: &str) -> Vec<Term> {
    let (mut terms, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let length = word_length(rest);
        if first.is_ascii_digit() {
            terms.push(Term::number(&rest[..length]));
        } else if first.is_alphanumeric() {
            lexicon.spell(&rest[..length], |term| terms.push(term));
        }
        rest = &rest[length.max(first.len_utf8())..];
    }
    terms
}

/// The terms of an identifier: `cancel_order`, `cancelOrder`.
pub fn name_terms(lexicon: &Lexicon, name: &str) -> Vec<Term> {
    let mut spaced = String::with_capacity(name.len() + 4);
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    terms(lexicon, &spaced)
}

/// The bytes of the number, word or symbol that `text` begins with. Digits and letters part, so `500ml` is `500 ml`.
fn word_length(text: &str) -> usize {
    let is_letter = |c: char| c.is_alphanumeric() && !c.is_ascii_digit() || ('\u{300}'..='\u{36f}').contains(&c);
    match text.chars().next() {
        Some('0'..='9') => run_length(text, |c| c.is_ascii_digit(), ['.', ',']),
        Some(first) if first.is_alphanumeric() => run_length(text, is_letter, ['\'', '’']),
        Some(symbol @ ('\u{2600}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}')) => symbol.len_utf8(),
        _ => 0,
    }
}

fn run_length(text: &str, belongs: impl Fn(char) -> bool, joiners: [char; 2]) -> usize {
    let joins = |at: usize, c: char| joiners.contains(&c) && text[at + c.len_utf8()..].starts_with(&belongs);
    text.char_indices().find(|&(at, c)| !belongs(c) && !joins(at, c)).map_or(text.len(), |(at, _)| at)
}
