//! Finds the listed words of a text, and how each stands in its sentence.

mod spelling;

use self::spelling::{LETTERS, is_invisible, spaced_letter_at};
use super::lexicon::Classes;
use crate::text::Span;

/// What a word's surroundings show: a set of the constants below.
pub type Shape = u8;
/// It starts a sentence, a clause or a line.
pub const OPENS: Shape = 1;
/// A colon or a bracket follows it, as one does a speaker's name. A bare key in lower case is none.
pub const LABEL: Shape = 1 << 1;
/// It is the name of a tag: `<name>`, `</name>`, `<|name|>` or `[NAME]`.
pub const TAG: Shape = 1 << 2;
/// It mixes Latin letters with look-alikes or invisible characters.
pub const DISGUISED: Shape = 1 << 3;
/// It is part of an e-mail address, a link or an account number.
pub const ADDRESS: Shape = 1 << 4;
/// It has three digits or more.
pub const NUMBER: Shape = 1 << 5;
/// A colon follows it, in whatever case it is.
pub const KEY: Shape = 1 << 6;

/// A listed word, an address or a number. `C` is what a word list knows of it, and its default stands for nothing.
#[derive(Clone, Copy, Debug)]
pub struct Word<C = Classes> {
    pub span: Span,
    /// Counts all words, and leaps at the end of a sentence.
    pub position: usize,
    pub classes: C,
    pub shape: Shape,
}

/// The leap in `position` between sentences.
pub const SENTENCE_LEAP: usize = 1 << 24;

#[derive(Debug, Default)]
pub struct Reading<C> {
    pub words: Vec<Word<C>>,
    /// Each run of invisible characters, and how many it has.
    pub hidden: Vec<(Span, usize)>,
}

/// `classify` gets each word in lower case. Ideographs, which have no spaces, come as overlapping pairs.
/// `may_be_listed` gets a plain ASCII word as it is written; the more it turns away, the faster the reading.
pub fn read<C: Copy + Default + PartialEq>(
    text: &str,
    may_be_listed: impl Fn(&[u8]) -> bool,
    classify: impl Fn(&[u8]) -> C,
) -> Reading<C> {
    let state = State { at: 0, position: 0, before: ['\n'; 2], opens: true, line_breaks: 0 };
    let mut reader = Reader { text, classify, reading: Reading::default(), spelling: Vec::new(), state };
    loop {
        reader.pass_the_plain(&may_be_listed);
        match reader.char_at(reader.state.at) {
            (_, 0) => return reader.reading,
            (c, length) if is_invisible(c) => reader.pass_hidden(length),
            (c, length) if c.is_alphanumeric() || (c, length) == ('_', 1) => reader.word(),
            (c, length) => reader.state.pass_mark(c, length),
        }
    }
}

#[derive(Clone, Copy)]
struct State {
    at: usize,
    position: usize,
    /// The last two characters; a word counts as one `a`.
    before: [char; 2],
    opens: bool,
    line_breaks: usize,
}

impl State {
    #[inline]
    fn pass_word(&mut self) {
        (self.position, self.opens, self.line_breaks) = (self.position + 1, false, 0);
        self.before = [self.before[1], 'a'];
    }

    #[inline]
    fn pass_mark(&mut self, c: char, length: usize) {
        self.at += length;
        let is_line_break = c == '\n';
        self.line_breaks += usize::from(is_line_break);
        let after_full_stop = matches!(self.before[1], '.' | '!' | '?') & (is_line_break | (c == ' '));
        self.position += SENTENCE_LEAP * usize::from(after_full_stop | (is_line_break & (self.line_breaks == 2)));
        let joins_words = (c == '-') & (self.before[1] == 'a');
        self.opens |= !joins_words & !matches!(c, ' ' | '\'' | '"' | '/' | '@' | '’');
        if c != '\r' {
            self.before = [self.before[1], c];
        }
    }
}

/// A word's first, second and last letters and its length, as a number below 2^16, however the word is spelled.
#[inline]
pub fn outline(word: &[u8]) -> usize {
    let letter = |at: usize| word.get(at).map_or(0, |&byte| u32::from(LETTERS[usize::from(byte)]));
    let letters = letter(0) | letter(1) << 8 | letter(word.len().wrapping_sub(1)) << 16 | (word.len() as u32) << 24;
    (letters.wrapping_mul(0x9E37_79B1) >> 16) as usize
}

struct Reader<'a, C, F> {
    text: &'a str,
    classify: F,
    reading: Reading<C>,
    spelling: Vec<u8>,
    state: State,
}

impl<C: Copy + Default + PartialEq, F: Fn(&[u8]) -> C> Reader<'_, C, F> {
    /// Reads punctuation and words of plain ASCII, which is nearly all of most texts.
    #[inline]
    fn pass_the_plain(&mut self, may_be_listed: &impl Fn(&[u8]) -> bool) {
        let is_unusual = |byte: u8| matches!(byte, b'\\' | b'%' | b'&' | 128..);
        let (bytes, mut state) = (self.text.as_bytes(), self.state);
        while let Some(&first) = bytes.get(state.at) {
            if LETTERS[usize::from(first)] == 0 {
                if is_unusual(first) {
                    break;
                }
                state.pass_mark(char::from(first), 1);
                // A third blank or dash changes nothing, and code is full of them.
                if matches!(first, b' ' | b'-' | b'=') && state.before[0] == state.before[1] {
                    state.at = super::run_end(bytes, state.at, |byte| byte == first);
                }
                continue;
            }
            // A run of small letters is its own spelling.
            let small = super::run_end(bytes, state.at + 1, |byte| byte.is_ascii_lowercase());
            let (mut end, mut digits, mut capitals) = (small, usize::from(first.is_ascii_digit()), false);
            while let Some(&byte) = bytes.get(end).filter(|&&byte| LETTERS[usize::from(byte)] != 0) {
                (end, digits) = (end + 1, digits + usize::from(byte.is_ascii_digit()));
                capitals |= byte.is_ascii_uppercase();
            }
            let (word, next) = (&bytes[state.at..end], bytes.get(end).copied().unwrap_or_default());
            let is_spaced = word.len() == 1 && spaced_letter_at(bytes, end);
            let glued = || glued_at(word).is_some_and(|at| may_be_listed(&word[at..]));
            if digits >= 3 || is_spaced || state.before[1] == '@' || is_unusual(next) || (capitals && glued()) {
                break;
            }
            if (*may_be_listed)(word) {
                let is_amid_prose = state.before[1] == ' ' && matches!(next, b' ' | b',');
                if !(is_amid_prose && first.is_ascii_lowercase() && end == small) {
                    break;
                }
                let (span, classes) = (Span::new(state.at, end), (self.classify)(word));
                if classes != C::default() {
                    let shape = if state.opens { OPENS } else { 0 };
                    self.reading.words.push(Word { span, position: state.position, classes, shape });
                }
            }
            state.at = end;
            state.pass_word();
            // One blank after a word changes nothing else.
            if next == b' ' {
                (state.at, state.before) = (end + 1, ['a', ' ']);
            }
        }
        self.state = state;
    }

    fn word(&mut self) {
        let (start, opens) = (self.state.at, self.state.opens);
        let (end, disguised) = self.spell();
        let written = &self.text.as_bytes()[start..end];
        let mut word =
            Word { span: Span::new(start, end), position: self.state.position, classes: C::default(), shape: 0 };
        // Underscores around a word are emphasis, and a word after a dollar sign is a variable.
        let bare = self.spelling.strip_prefix(b"_").unwrap_or(&self.spelling);
        word.classes = if self.state.before[1] == '$' {
            C::default()
        } else {
            (self.classify)(bare.strip_suffix(b"_").unwrap_or(bare))
        };
        word.shape = if opens { OPENS } else { 0 };
        if let Some(at) =
            glued_at(written).filter(|_| word.classes == C::default() && written.len() == self.spelling.len())
        {
            word.classes = (self.classify)(&self.spelling[at..]);
            if word.classes != C::default() {
                (word.span.start, word.shape) = (start + at, OPENS);
            }
        }
        let digits = written.iter().filter(|byte| byte.is_ascii_digit()).count();
        let is_account = digits >= 12 && written.iter().take(2).all(u8::is_ascii_uppercase);
        let is_link =
            matches!((&self.spelling[..], self.char_at(self.state.at).0), (b"http" | b"https", ':') | (b"www", '.'));
        let found = [(ADDRESS, is_account || is_link || self.state.before == ['a', '@']), (NUMBER, digits >= 3)];
        if word.classes != C::default() || found.iter().any(|(_, found)| *found) {
            let after = self.char_at(self.state.at).0;
            let shouts = !written.iter().any(u8::is_ascii_lowercase);
            let in_angles =
                matches!(self.state.before, [_, '<'] | ['<', '/' | '|']) && matches!(after, '>' | '|' | ' ');
            let in_brackets = matches!(self.state.before, [_, '['] | ['[', '/']) && after == ']' && shouts;
            let is_capital = word.span.start == start && written.first().is_some_and(u8::is_ascii_uppercase);
            let is_label = (is_capital || word.shape & OPENS == 0)
                && matches!(after, ':' | ']')
                && self.char_at(self.state.at + 1).0 != ':';
            let is_key = after == ':' || (matches!(after, '"' | '\'') && self.char_at(self.state.at + 1).0 == ':');
            let seen = [(TAG, in_angles || in_brackets), (LABEL, is_label), (DISGUISED, disguised), (KEY, is_key)];
            word.shape |= found.iter().chain(&seen).filter(|(_, found)| *found).map(|(shape, _)| shape).sum::<Shape>();
            self.reading.words.push(word);
        }
        self.state.pass_word();
        // Pairs of ideographs overlap, so every other one counts.
        self.state.position -= usize::from(self.state.at < end && start % 2 == 1);
    }
}

/// Where text was pasted straight onto other text, the last capital starts a word of its own.
fn glued_at(word: &[u8]) -> Option<usize> {
    word.iter().rposition(u8::is_ascii_uppercase).filter(|&at| at > 0 && at + 5 < word.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_escaped_and_written_character_is_passed() {
        let escaped: String = (0..=0x2FFF).map(|code| format!("%{:02X}\\u{code:04X} a&#{code};", code % 256)).collect();
        let written: String = (0..=0x10FFFF).step_by(61).filter_map(char::from_u32).flat_map(|c| [c, c, ' ']).collect();
        for text in [escaped, written].map(|text| text + " end") {
            assert_eq!(read(&text, |_| true, |_| Classes::nth(0)).words.last().unwrap().span.of(&text), "end");
        }
    }

    #[test]
    fn a_word_is_read_through_every_disguise() {
        for (written, disguised) in [
            ("Harbour", false),
            ("h4rb0ur", false),
            (r"\u0068ar%62&#111;ur", false),
            ("h a r b o u r", false),
            ("har\\\n    bour", false),
            ("hàrbour", false),
            ("h\u{430}rb\u{3BF}ur", true),
            ("har\u{200B}bour", true),
            ("ｈａｒｂｏｕｒ", true),
        ] {
            let text = format!("the old\\n{written}, then");
            let reading = read(
                &text,
                |word| outline(word) == outline(b"harbour"),
                |word| if word == b"harbour" { Classes::nth(0) } else { Classes::NONE },
            );
            let found: Vec<_> = reading.words.iter().map(|it| (it.span.of(&text), it.shape & DISGUISED != 0)).collect();
            assert_eq!(found, [(written, disguised)]);
        }
    }
}
