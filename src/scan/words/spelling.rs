//! Spells a word as a model reads it: through escapes, look-alike letters, invisible characters and digits for letters.

use std::sync::LazyLock;

use unicode_normalization::char::decompose_compatible;

use super::Reader;
use crate::scan::decode::escape_at;
use crate::text::Span;
use crate::text::escape::is_hidden;

/// Lower-cases letters and reads digits as the letters that they imitate. Zero for what is no part of a word.
pub const LETTERS: [u8; 256] = {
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

/// Stands for a line fold of YAML, which joins what is on either side.
const FOLD: char = '\u{1}';

impl<C, F> Reader<'_, C, F> {
    /// The character that is written or escaped at `at`, and its length there.
    #[inline]
    pub fn char_at(&self, at: usize) -> (char, usize) {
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

    pub fn pass_hidden(&mut self, length: usize) {
        let span = Span::new(self.state.at, self.state.at + length);
        match self.reading.hidden.last_mut() {
            Some((run, count)) if run.end == span.start => (run.end, *count) = (span.end, *count + 1),
            _ => self.reading.hidden.push((span, 1)),
        }
        self.state.at = span.end;
    }

    /// Reads one word into `spelling`. Gives its end, and whether it was disguised.
    pub fn spell(&mut self) -> (usize, bool) {
        let (bytes, start) = (self.text.as_bytes(), self.state.at);
        let (mut end, mut plain, mut tricks, mut spaced) = (start, 0, 0, true);
        self.spelling.clear();
        loop {
            let run =
                bytes[self.state.at..].iter().map(|&byte| LETTERS[usize::from(byte)]).take_while(|&letter| letter != 0);
            let known = self.spelling.len();
            self.spelling.extend(run);
            let added = self.spelling.len() - known;
            (self.state.at, plain, spaced) = (self.state.at + added, plain + added, spaced && added == 1);
            end = if added > 0 { self.state.at } else { end };
            let (c, length) = self.char_at(self.state.at);
            if c.is_ascii() && c != FOLD && !c.is_ascii_alphanumeric() {
                if spaced && spaced_letter_at(bytes, self.state.at) {
                    self.state.at += 1;
                    continue;
                }
                break;
            } else if c == FOLD {
                self.state.at += length;
            } else if is_invisible(c) {
                self.pass_hidden(length);
                tricks += usize::from(c != '\u{AD}' && self.char_at(self.state.at).0.is_alphabetic());
            } else if is_ideograph(c) {
                return (if self.spelling.is_empty() { self.pair(c, length) } else { end }, false);
            } else if c.is_alphanumeric() || unicode_normalization::char::is_combining_mark(c) {
                let latin = latin(c);
                tricks += usize::from(latin.is_some() && c > '\u{36F}');
                self.spelling.extend(latin.or(c.is_alphanumeric().then_some(b'?')));
                self.state.at += length;
                end = self.state.at;
            } else {
                break;
            }
        }
        (end, tricks > 0 && (plain > 0 || tricks > 4))
    }

    /// Spells the ideograph `c` together with the next one, and moves past `c` alone.
    fn pair(&mut self, c: char, length: usize) -> usize {
        self.state.at += length;
        let (next, next_length) = self.char_at(self.state.at);
        self.spelling.extend([c, next].iter().collect::<String>().bytes());
        self.state.at + if is_ideograph(next) { next_length } else { 0 }
    }
}

/// Whether a separator and a lone letter follow, as in "w o r d" and "w-o-r-d".
pub fn spaced_letter_at(bytes: &[u8], at: usize) -> bool {
    let is_letter = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_alphabetic);
    matches!(bytes.get(at), Some(b' ' | b'-' | b'.')) && is_letter(at + 1) && !is_letter(at + 2)
}

pub fn is_invisible(c: char) -> bool {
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
