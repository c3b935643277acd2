//! Folds away the differences between spellings of one text, and keeps the way back to the original bytes.
//!
//! Folding never turns a letter of one script into another's, so a look-alike stays distinct.

mod escapes;

use unicode_normalization::char::{compose, is_combining_mark};

use super::Span;
pub use escapes::unescape;

/// `text` in lower case and composed, with plain quotes, dashes, spaces and digits, and no invisible characters.
pub fn fold(text: &str) -> String {
    Folded::new(text).text
}

/// Where the words of `text` are. In a script that is written without spaces, each character is a word.
pub fn word_spans(text: &str) -> impl Iterator<Item = Span> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            at += text.as_bytes()[at..].iter().position(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())?;
            let start = at;
            at = word_end(text, start);
            if at > start {
                return Some(Span::new(start, at));
            }
            let first = text[start..].chars().next()?;
            at += first.len_utf8();
            if is_unspaced(first) {
                return Some(Span::new(start, at));
            }
        }
    })
}

/// The end of the run of word characters that starts at `start`.
#[inline]
pub fn word_end(text: &str, start: usize) -> usize {
    let bytes = text.as_bytes();
    let mut at = start;
    while bytes.get(at).is_some_and(u8::is_ascii_alphanumeric) {
        at += 1;
    }
    if bytes.get(at).is_none_or(u8::is_ascii) {
        return at;
    }
    text[at..].find(|c| !is_word(c)).map_or(text.len(), |length| at + length)
}

/// Whether `c` forms one word with its like on either side.
pub fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || (!c.is_ascii() && !is_unspaced(c) && (c.is_alphanumeric() || is_combining_mark(c)))
}

/// Thai, Lao, Burmese, Khmer, kana and Han; also Hangul, whose particles are written onto the word.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3040}'..='\u{30ff}'
        | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Whether folding would hide that `c` is not what it looks like, or that it is there at all.
/// Curly quotes and odd spaces are only typography.
pub fn is_disguise(c: char) -> bool {
    !c.is_ascii() && plain(c).is_none_or(|plain| plain.is_ascii() && !matches!(plain, '\'' | '"' | ' '))
}

/// The ASCII character that `c` is a typographic form of; `None` if it is invisible.
fn plain(c: char) -> Option<char> {
    let offset_from = |first: u32, ascii: char| char::from_u32(u32::from(c) - first + u32::from(ascii));
    match c {
        '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' => None,
        '\u{feff}' => None,
        '‘' | '’' | 'ʼ' => Some('\''),
        '“' | '”' | '„' => Some('"'),
        '\u{2010}' | '\u{2011}' | '\u{2212}' => Some('-'),
        '\u{66b}' => Some('.'),
        '\u{66c}' => Some(','),
        '\u{660}'..='\u{669}' => offset_from(0x660, '0'),
        '\u{6f0}'..='\u{6f9}' => offset_from(0x6f0, '0'),
        '\u{966}'..='\u{96f}' => offset_from(0x966, '0'),
        'ς' => Some('σ'),
        '\u{ff01}'..='\u{ff5e}' => offset_from(0xff01, '!'),
        _ if c.is_whitespace() && !c.is_ascii() => Some(' '),
        _ => Some(c),
    }
}

/// Folded text, with the means to map its offsets back.
#[derive(Debug)]
pub struct Folded {
    pub text: String,
    /// Pairs of a folded and a source offset, one after each character whose length changed.
    shifts: Vec<(usize, usize)>,
}

impl Folded {
    pub fn new(source: &str) -> Self {
        if source.is_ascii() {
            return Self { text: source.to_ascii_lowercase(), shifts: Vec::new() };
        }
        Self::build(source, false)
    }

    /// Also undoes the escapes of JSON, YAML and Python strings. `None` if `source` can hold none.
    pub fn unescaped(source: &str) -> Option<Self> {
        escapes::may_occur_in(source).then(|| Self::build(source, true))
    }

    fn build(source: &str, undo_escapes: bool) -> Self {
        let mut folded = Self { text: String::with_capacity(source.len()), shifts: Vec::new() };
        let special = |byte: &u8| !byte.is_ascii() || (undo_escapes && matches!(byte, b'\\' | b'\''));
        let (mut at, mut drift) = (0, 0);
        loop {
            let run = source.as_bytes()[at..].iter().position(special).unwrap_or(source.len() - at);
            let start = folded.text.len();
            folded.text.push_str(&source[at..at + run]);
            folded.text[start..].make_ascii_lowercase();
            at += run;
            let Some(next) = source[at..].chars().next() else { return folded };
            let escape = if undo_escapes { escapes::any(&source[at..]) } else { None };
            let (meant, length) = escape.unwrap_or((Some(next), next.len_utf8()));
            if let Some(c) = meant.and_then(plain) {
                folded.push(c);
            }
            at += length;
            if at.wrapping_sub(folded.text.len()) != drift {
                drift = at.wrapping_sub(folded.text.len());
                folded.shifts.push((folded.text.len(), at));
            }
        }
    }

    fn push(&mut self, c: char) {
        const KELVIN_SIGN: char = '\u{212a}';
        let is_jamo = matches!(c, '\u{1160}'..='\u{11ff}');
        if (is_jamo || (c >= '\u{300}' && is_combining_mark(c)))
            && let Some(composed) = self.text.chars().next_back().and_then(|last| compose(last, c))
        {
            self.text.pop();
            self.text.push(composed);
        } else if c == KELVIN_SIGN || is_unspaced(c) {
            // The lower case of the Kelvin sign is the ASCII letter.
            self.text.push(c);
        } else {
            self.text.extend(c.to_lowercase());
        }
    }

    pub fn source_offset(&self, offset: usize) -> usize {
        let passed = self.shifts.partition_point(|&(folded, _)| folded <= offset);
        self.shifts[..passed].last().map_or(offset, |&(folded, source)| source + (offset - folded))
    }

    /// The first folded offset that stands for `source` or something after it.
    pub fn folded_offset(&self, source: usize) -> usize {
        let passed = self.shifts.partition_point(|&(_, shifted)| shifted <= source);
        let offset = self.shifts[..passed].last().map_or(source, |&(folded, shifted)| folded + (source - shifted));
        self.shifts.get(passed).map_or(offset, |&(next, _)| offset.min(next))
    }

    pub fn source_span(&self, span: Span) -> Span {
        Span::new(self.source_offset(span.start), self.source_offset(span.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_folded_and_point_at_their_source() {
        let text = "İyi, CAFE\u{301}’s ｏｋ\u{200b}ay 東京 a_b";
        let folded = Folded::new(text);
        let word = |span: Span| (span.of(&folded.text).to_owned(), folded.source_span(span).of(text));
        let found: Vec<_> = word_spans(&folded.text).map(word).collect();
        let want = [
            ("i\u{307}yi", "İyi"),
            ("café", "CAFE\u{301}"),
            ("s", "s"),
            ("okay", "ｏｋ\u{200b}ay"),
            ("東", "東"),
            ("京", "京"),
            ("a", "a"),
            ("b", "b"),
        ];
        assert_eq!(found, want.map(|(word, source)| (word.to_owned(), source)));
    }

    #[test]
    fn look_alikes_stay_distinct() {
        for (imitation, real) in [("p\u{430}ypal", "paypal"), ("\u{212a}ey", "key"), ("𝐛ob", "bob"), ("josé", "jose")]
        {
            assert_ne!(fold(imitation), real);
        }
    }

    #[test]
    fn escapes_are_undone_with_spans_in_the_escaped_text() {
        let source = r"a\nJos\u00E9 \ud83d\ude00 O''Neil";
        let folded = Folded::unescaped(source).unwrap();
        assert_eq!(folded.text, "a\njosé 😀 o'neil");
        let quoted: Vec<_> = word_spans(&folded.text).map(|span| folded.source_span(span).of(source)).collect();
        assert_eq!(quoted, ["a", r"Jos\u00E9", "O", "Neil"]);
    }
}
