//! Strings that remember where in the call they came from, and the marks that stand for unknown text in them.

use std::ops::{Deref, Range};

use crate::text::Span;

/// Stands for part of one file name that is not known, such as a process id. It is never empty, `..` or a path.
pub const SOME_NAME: &str = "…";

/// Marks are the characters of a private-use plane, so they pass through quoting and parsing like any letter.
const MARKS: Range<u32> = 0xF_0000..0xF_FFFE;

const MAX_SPELLED_OUT: usize = 1024;

pub fn mark(number: usize) -> Option<char> {
    let code = MARKS.start.checked_add(u32::try_from(number).ok()?)?;
    char::from_u32(code).filter(|_| MARKS.contains(&code))
}

pub fn is_mark(character: char) -> bool {
    MARKS.contains(&u32::from(character))
}

/// The numbers of the marks in `text`.
pub fn marks(text: &str) -> impl Iterator<Item = usize> {
    let rest = if text.is_ascii() { "" } else { text };
    rest.chars().filter(|character| is_mark(*character)).map(|mark| (u32::from(mark) - MARKS.start) as usize)
}

pub fn has_marks(text: &str) -> bool {
    marks(text).next().is_some()
}

/// Whether `text` can be the terms of a grant: short enough to read, with no part that stands for something unknown.
pub fn is_spelled_out(text: &str) -> bool {
    text.len() <= MAX_SPELLED_OUT && !has_marks(text) && !text.contains(SOME_NAME)
}

/// The stretch of a text that starts at `at`. If it is as long as `from`, it maps to it byte for byte.
#[derive(Clone, Copy, Debug)]
struct Run {
    at: usize,
    from: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Text {
    value: String,
    runs: Vec<Run>,
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.value
    }
}

impl Text {
    pub fn new(value: &str, from: Span) -> Self {
        let mut text = Self::default();
        text.push(value, from);
        text
    }

    /// An argument of a call. Marks that it brings along are replaced by a character of the same length.
    pub fn argument(value: &str) -> Self {
        let whole = Span::whole(value);
        if has_marks(value) { Self::new(&value.replace(is_mark, "\u{10FFFD}"), whole) } else { Self::new(value, whole) }
    }

    pub fn join(texts: &[Self], separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, text) in texts.iter().enumerate() {
            if index > 0 {
                joined.push_filler(separator);
            }
            joined.append(text);
        }
        joined
    }

    pub fn as_str(&self) -> &str {
        &self.value
    }

    pub fn push(&mut self, value: &str, from: Span) {
        let at = self.value.len();
        match self.runs.last_mut() {
            _ if value.is_empty() => {}
            Some(last)
                if last.from.end == from.start && last.from.len() == at - last.at && from.len() == value.len() =>
            {
                last.from.end = from.end;
            }
            _ => self.runs.push(Run { at, from }),
        }
        self.value.push_str(value);
    }

    /// Adds text that has no place of its own in the call.
    pub fn push_filler(&mut self, value: &str) {
        let end = self.runs.last().map_or(0, |run| run.from.end);
        self.push(value, Span::new(end, end));
    }

    pub fn append(&mut self, other: &Self) {
        self.append_slice(other, 0..other.len());
    }

    pub fn append_slice(&mut self, other: &Self, range: Range<usize>) {
        for (part, from) in other.pieces(range) {
            self.push(other.get(part).unwrap_or_default(), from);
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut slice = Self::default();
        slice.append_slice(self, range);
        slice
    }

    /// The slice that `part`, which must borrow from this text, covers.
    pub fn part(&self, part: &str) -> Self {
        let start = part.as_ptr().addr().saturating_sub(self.value.as_ptr().addr());
        self.slice(start..start + part.len())
    }

    /// Other text in the same place.
    pub fn with(&self, value: &str) -> Self {
        Self::new(value, self.span())
    }

    pub fn span(&self) -> Span {
        self.span_of(0..self.len())
    }

    pub fn span_of(&self, range: Range<usize>) -> Span {
        let spans = self.pieces(range).map(|(_, from)| from).filter(|from| !from.is_empty());
        spans.reduce(|all, next| Span::new(all.start.min(next.start), all.end.max(next.end))).unwrap_or_default()
    }

    fn pieces(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, Span)> {
        let first = self.runs.partition_point(|run| run.at <= range.start).saturating_sub(1);
        (first..self.runs.len()).map_while(move |index| {
            let Run { at, from } = self.runs[index];
            let run_end = self.runs.get(index + 1).map_or(self.len(), |next| next.at);
            let (start, end) = (range.start.max(at), range.end.min(run_end));
            let exact = from.len() == run_end - at;
            (start < end)
                .then(|| (start..end, if exact { Span::new(start - at, end - at).shifted(from.start) } else { from }))
        })
    }
}

/// Resolves backslash escapes as `$'…'`, `printf` and most languages' strings do.
pub fn unescape(text: &Text) -> Text {
    let mut plain = Text::default();
    let mut at = 0;
    while let Some(slash) = text[at..].find('\\').map(|found| at + found) {
        plain.append_slice(text, at..slash);
        let rest = &text[slash + 1..];
        let number = |skip: usize, most: usize, radix: u32| {
            let digits = rest[skip..].chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
            let code = u32::from_str_radix(&rest[skip..skip + digits], radix).ok()?;
            Some((char::from_u32(code).filter(|decoded| !is_mark(*decoded))?, skip + digits))
        };
        let decoded = match rest.chars().next() {
            Some('n') => Some(('\n', 1)),
            Some('t') => Some(('\t', 1)),
            Some('r') => Some(('\r', 1)),
            Some('x') => number(1, 2, 16),
            Some('u') => number(1, 4, 16),
            Some('U') => number(1, 8, 16),
            Some('0'..='7') => number(0, 3, 8),
            Some(same @ ('\\' | '\'' | '"' | '`' | '/')) => Some((same, 1)),
            _ => None,
        };
        let (character, length) = decoded.unwrap_or(('\\', 0));
        at = slash + 1 + length;
        plain.push(character.encode_utf8(&mut [0; 4]), text.span_of(slash..at));
    }
    plain.append_slice(text, at..text.len());
    plain
}
