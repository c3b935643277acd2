//! Identifiers, names and other text, matched piece by piece.

use memchr::memmem;

use super::edges::{ends_address, is_whole, starts_token, with_hash};
use crate::text::Span;
use crate::text::normalise::{is_word, word_end};

/// A longer phrase must be spaced as it is given, which keeps the search linear.
const LONGEST_RESPACED: usize = 512;

/// The most white space that is read as one gap.
const WIDEST_GAP: usize = 64;

#[derive(Clone, Debug)]
pub struct Phrase {
    text: String,
    spacing: Spacing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Spacing {
    /// A path or a password: as given, and with no punctuation stuck to its front.
    Literal,
    /// One token, such as an e-mail address, in which a space would change the meaning.
    Fixed,
    /// Spaces may come and go between its pieces: `HAT 123`, `500ml`, `Springfield,IL`.
    Free,
    /// The name of a choice, whose underscores people write as spaces: `basic_economy`.
    Snake,
}

impl Phrase {
    pub fn new(folded: &str) -> Option<Self> {
        let text = folded.trim();
        let spacing = if text.len() > LONGEST_RESPACED {
            Spacing::Fixed
        } else if text.contains('_')
            && text.split('_').all(|word| !word.is_empty() && word.chars().all(char::is_alphabetic))
        {
            Spacing::Snake
        } else if text.contains(char::is_whitespace) || (text.len() >= 4 && text.chars().all(char::is_alphanumeric)) {
            Spacing::Free
        } else {
            Spacing::Fixed
        };
        (!text.is_empty()).then(|| Self { text: text.to_owned(), spacing })
    }

    pub fn literal(folded: &str) -> Option<Self> {
        (!folded.is_empty()).then(|| Self { text: folded.to_owned(), spacing: Spacing::Literal })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn find(&self, text: &str, mut found: impl FnMut(Span)) {
        let by_piece = matches!(self.spacing, Spacing::Free | Spacing::Snake);
        let opening = if by_piece { first_piece(&self.text) } else { &self.text };
        let mut done = 0;
        for start in memmem::find_iter(text.as_bytes(), opening) {
            // Inside a word nothing can start, and reading that word again for each hit would be quadratic.
            if start < done || (opening.starts_with(is_word) && text[..start].ends_with(is_word)) {
                continue;
            }
            let end = if by_piece { self.end_from(text, start) } else { Some(start + opening.len()) };
            if let Some(span) = end.and_then(|end| self.standing_alone(text, Span::new(start, end))) {
                done = span.end;
                found(span);
            }
        }
    }

    fn end_from(&self, text: &str, start: usize) -> Option<usize> {
        let (mut wanted, mut rest) = (self.text.as_str(), &text[start..]);
        loop {
            let piece = first_piece(wanted);
            rest = match (self.spacing, piece) {
                (Spacing::Snake, "_") => rest.strip_prefix(['_', ' '])?,
                _ => rest.strip_prefix(piece).filter(|_| first_piece(rest).len() == piece.len())?,
            };
            wanted = wanted[piece.len()..].trim_start();
            if wanted.is_empty() {
                return Some(text.len() - rest.len());
            }
            if self.spacing == Spacing::Free {
                rest = &rest[rest.bytes().take(WIDEST_GAP).take_while(u8::is_ascii_whitespace).count()..];
            }
        }
    }

    fn standing_alone(&self, text: &str, span: Span) -> Option<Span> {
        let before = &text[..span.start];
        if self.spacing == Spacing::Literal {
            let start = before.strip_suffix("./").unwrap_or(before).len();
            let span = Span::new(start, span.end + usize::from(text[span.end..].starts_with('/')));
            let (before, after) = (&text[..start], &text[span.end..]);
            let is_emphasised = before.ends_with('*') && after.starts_with('*');
            let is_longer = before.ends_with(['/', '\\', '.', '~', '-', '_', '$'])
                || (after.starts_with(['*', '~', '_', '-', '$', '#', '%', '&', '=', '@', '+']) && !is_emphasised);
            return (!is_longer && is_whole(text, span)).then_some(span);
        }
        let stands_alone = if self.text.contains('@') {
            let in_longer_mailbox = before.strip_suffix('\'').is_some_and(|name| name.ends_with(is_word));
            !in_longer_mailbox && starts_token(text, span.start) && ends_address(text, span.end)
        } else {
            is_whole(text, span)
        };
        stands_alone.then(|| with_hash(text, span))
    }
}

/// A word, half of one that `split_point` divides, or any other single character.
fn first_piece(text: &str) -> &str {
    match word_end(text, 0) {
        0 => &text[..text.ceil_char_boundary(1)],
        end => &text[..split_point(&text[..end])],
    }
}

/// Where a word that is letters then digits, or digits then letters, changes over; for any other word, its end.
#[inline]
pub fn split_point(word: &str) -> usize {
    let mut changes =
        word.as_bytes().windows(2).enumerate().filter(|(_, pair)| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
    match (changes.next(), changes.next()) {
        (Some((at, _)), None) => at + 1,
        _ => word.len(),
    }
}
