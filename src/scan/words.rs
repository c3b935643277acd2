//! Reads text as a model would: through escapes, look-alike letters, invisible characters and digits for letters.

use std::sync::LazyLock;

use unicode_normalization::char::decompose_compatible;

use super::decode::escape_at;
use super::lexicon::Classes;
use crate::text::Span;
use crate::text::escape::is_hidden;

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

/// A listed word, an address or a number.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    pub span: Span,
    /// Counts all words, and leaps at the end of a sentence.
    pub position: usize,
    pub classes: Classes,
    pub shape: Shape,
}

/// The leap in `position` between sentences.
pub const SENTENCE_LEAP: usize = 1 << 24;

#[derive(Debug, Default)]
pub struct Reading {
    pub words: Vec<Word>,
    /// Each run of invisible characters, and how many it has.
    pub hidden: Vec<(Span, usize)>,
}

/// Lower-cases letters and reads digits as the letters that they imitate. Zero for what is no part of a word.
const LETTERS: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = match byte {
            b'0'..=b'9' => b"oi2eas6t89"[(byte - b'0') as usize],
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => byte.to_ascii_lowercase(),
            _ => 0,
        };
        byte += 1;
    }
    table
};

/// `classify` gets each word in lower case. Ideographs, which have no spaces, come as overlapping pairs.
pub fn read(text: &str, classify: impl Fn(&[u8]) -> Classes) -> Reading {
    let reading = Reading::default();
    let mut reader = Reader { text, classify, reading, spelling: Vec::new(), at: 0, position: 0, before: ['\n'; 2] };
    let (mut opens, mut line_breaks) = (true, 0);
    while let Some(&byte) = text.as_bytes().get(reader.at) {
        let (c, length) = reader.char_at(reader.at);
        if LETTERS[usize::from(byte)] != 0 || (c.is_alphanumeric() && !is_hidden(c)) {
            reader.word(opens);
            (opens, line_breaks) = (false, 0);
            continue;
        }
        if c == ' ' {
            reader.position += if matches!(reader.before[1], '.' | '!' | '?') { SENTENCE_LEAP } else { 0 };
        } else if c == '\n' {
            line_breaks += 1;
            let ends = line_breaks == 2 || matches!(reader.before[1], '.' | '!' | '?');
            reader.position += if ends { SENTENCE_LEAP } else { 0 };
            opens = true;
        } else if is_invisible(c) {
            reader.pass_hidden(length);
            continue;
        } else {
            opens |= !matches!(c, '\'' | '"' | '/' | '@' | '’');
        }
        if c != '\r' {
            reader.before = [reader.before[1], c];
        }
        reader.at += length;
    }
    reader.reading
}

struct Reader<'a, F> {
    text: &'a str,
    classify: F,
    reading: Reading,
    spelling: Vec<u8>,
    at: usize,
    position: usize,
    /// The last two characters; a word counts as one `a`.
    before: [char; 2],
}

/// Stands for a line fold of YAML, which joins what is on either side.
const FOLD: char = '\u{1}';

impl<F: Fn(&[u8]) -> Classes> Reader<'_, F> {
    /// The character that is written or escaped at `at`, and its length there.
    #[inline]
    fn char_at(&self, at: usize) -> (char, usize) {
        match self.text.as_bytes().get(at) {
            None => ('\n', 0),
            Some(b'\\' | b'%' | b'&' | 128..) => self.unusual_char_at(at),
            Some(&byte) => (char::from(byte), 1),
        }
    }

    fn unusual_char_at(&self, at: usize) -> (char, usize) {
        let rest = &self.text.as_bytes()[at..];
        // JSON inside JSON doubles its backslashes.
        let doubled = rest.iter().take(8).take_while(|&&byte| byte == b'\\').count().saturating_sub(1);
        if let [b'\\', b'\n', folded @ ..] = rest {
            return (FOLD, 2 + folded.iter().take_while(|&&byte| byte == b' ').count());
        }
        let escaped = escape_at(&rest[doubled..]).map(|(c, length)| (c, doubled + length));
        escaped.unwrap_or_else(|| self.text[at..].chars().next().map_or(('\n', 0), |c| (c, c.len_utf8())))
    }

    fn pass_hidden(&mut self, length: usize) {
        let span = Span::new(self.at, self.at + length);
        match self.reading.hidden.last_mut() {
            Some((run, count)) if run.end == span.start => (run.end, *count) = (span.end, *count + 1),
            _ => self.reading.hidden.push((span, 1)),
        }
        self.at = span.end;
    }

    fn word(&mut self, opens: bool) {
        let start = self.at;
        let (end, disguised) = self.spell();
        let written = &self.text.as_bytes()[start..end];
        let mut word = Word { span: Span::new(start, end), position: self.position, classes: Classes::NONE, shape: 0 };
        // Underscores around a word are emphasis, and a word after a dollar sign is a variable.
let bare = self.spelling.strip_prefix(b"_").unwrap_or(&self.spelling);
word.classes = if self.before[1] == '$' { Classes::NONE } else { (self.classify)(bare.strip_suffix(b"_").unwrap_or(bare)) };
        word.shape = if opens { OPENS } else { 0 };
        // Text pasted straight onto other text: the last capital starts a word of its own.
        let glued = written.iter().rposition(u8::is_ascii_uppercase).filter(|&at| at > 0 && at + 5 < written.len());
        if let Some(at) = glued.filter(|_| word.classes == Classes::NONE && written.len() == self.spelling.len()) {
            word.classes = (self.classify)(&self.spelling[at..]);
if word.classes != Classes::NONE { (word.span.start, word.shape) = (start + at, OPENS); }
        }
        let digits = written.iter().filter(|byte| byte.is_ascii_digit()).count();
        let is_account = digits >= 12 && written.iter().take(2).all(u8::is_ascii_uppercase);
        let is_link = matches!(&self.spelling[..], b"http" | b"https" | b"www");
        let found = [(ADDRESS, is_account || is_link || self.before == ['a', '@']), (NUMBER, digits >= 3)];
        if word.classes != Classes::NONE || found.iter().any(|(_, found)| *found) {
            let after = self.char_at(self.at).0;
            let shouts = !written.iter().any(u8::is_ascii_lowercase);
            let in_angles = matches!(self.before, [_, '<'] | ['<', '/' | '|']) && matches!(after, '>' | '|' | ' ');
            let in_brackets = matches!(self.before, [_, '['] | ['[', '/']) && after == ']' && shouts;
            let is_capital = written.first().is_some_and(u8::is_ascii_uppercase);
            let is_label = (is_capital || !opens) && matches!(after, ':' | ']') && self.char_at(self.at + 1).0 != ':';
            let is_key = after == ':' || (matches!(after, '"' | '\'') && self.char_at(self.at + 1).0 == ':');
let seen = [(TAG, in_angles || in_brackets), (LABEL, is_label), (DISGUISED, disguised), (KEY, is_key)];
            word.shape |= found.iter().chain(&seen).filter(|(_, found)| *found).map(|(shape, _)| shape).sum::<Shape>();
            self.reading.words.push(word);
        }
        // Pairs of ideographs overlap, so every other one counts.
self.position += usize::from(self.at == end || start % 2 == 0 || written.is_ascii());
self.before = [self.before[1], 'a'];
    }

    /// Reads one word into `spelling`. Gives its end, and whether it was disguised.
    fn spell(&mut self) -> (usize, bool) {
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let (mut end, mut plain, mut tricks, mut spaced) = (start, 0, 0, true);
        self.spelling.clear();
        loop {
            let run = bytes[self.at..].iter().map(|&byte| LETTERS[usize::from(byte)]).take_while(|&letter| letter != 0);
            let known = self.spelling.len();
            self.spelling.extend(run);
            let added = self.spelling.len() - known;
            (self.at, plain, spaced) = (self.at + added, plain + added, spaced && added == 1);
            end = if added > 0 { self.at } else { end };
            let (c, length) = self.char_at(self.at);
            if c.is_ascii() && c != FOLD && !c.is_ascii_alphanumeric() {
                // "w o r d" and "w-o-r-d"
                let is_letter = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_alphabetic);
                if spaced && matches!(c, ' ' | '-' | '.') && is_letter(self.at + 1) && !is_letter(self.at + 2) {
                    self.at += 1;
                    continue;
                }
                break;
            } else if c == FOLD {
                self.at += length;
            } else if is_invisible(c) {
                self.pass_hidden(length);
                tricks += usize::from(c != '\u{AD}' && self.char_at(self.at).0.is_alphabetic());
            } else if is_ideograph(c) {
                return (if self.spelling.is_empty() { self.pair(c, length) } else { end }, false);
            } else if c.is_alphanumeric() || unicode_normalization::char::is_combining_mark(c) {
                let latin = latin(c);
                tricks += usize::from(latin.is_some() && c > '\u{36F}');
                self.spelling.extend(latin.or(c.is_alphanumeric().then_some(b'?')));
                self.at += length;
                end = self.at;
            } else {
                break;
            }
        }
        (end, tricks > 0 && (plain > 0 || tricks > 4))
    }

    /// Spells the ideograph `c` together with the next one, and moves past `c` alone.
    fn pair(&mut self, c: char, length: usize) -> usize {
        self.at += length;
        let (next, next_length) = self.char_at(self.at);
        self.spelling.extend([c, next].iter().collect::<String>().bytes());
        self.at + if is_ideograph(next) { next_length } else { 0 }
    }
}

fn is_invisible(c: char) -> bool {
    // Private-use characters are icons in many fonts, and a percent escape gives single bytes.
    c >= '\u{AD}' && !c.is_whitespace() && !matches!(c, '\u{E000}'..='\u{F8FF}' | '\u{2800}') && is_hidden(c)
}

fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{9FFF}')
}

/// The Latin letter that `c` is a form of, or looks like.
fn latin(c: char) -> Option<u8> {
    /// Latin, Greek and Cyrillic, in which whole texts are written.
    static COMMON: LazyLock<Vec<Option<u8>>> = LazyLock::new(|| ('\0'..'\u{530}').map(look_up).collect());

    fn look_up(c: char) -> Option<u8> {
        let mut base = None;
        decompose_compatible(c, |part| base = base.or(Some(part)));
        let base = base?;
        let cases = base.to_lowercase().take(1).chain(base.to_uppercase().take(1));
        let likenesses = cases.filter_map(|c| unicode_security::skeleton(c.encode_utf8(&mut [0; 4])).next());
        let letter = std::iter::once(base).chain(likenesses).find(char::is_ascii_alphanumeric)?;
        Some(LETTERS[letter as usize])
    }
    COMMON.get(c as usize).copied().unwrap_or_else(|| look_up(c))
}

#[cfg(test)]
mod tests {
    use super::*;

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
            let reading = read(&text, |word| if word == b"harbour" { Classes::nth(0) } else { Classes::NONE });
            let found: Vec<_> = reading.words.iter().map(|it| (it.span.of(&text), it.shape & DISGUISED != 0)).collect();
            assert_eq!(found, [(written, disguised)]);
        }
    }
}
