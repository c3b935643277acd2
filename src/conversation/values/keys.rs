//! What a text is indexed under. Whatever can match a value yields that value's keys.

use rust_decimal::Decimal;

use super::edges::digits_end;
use super::phrase::split_point;
use super::{amount, date, grouped};
use crate::text::Span;
use crate::text::normalise::word_spans;

/// A long text is looked up by its first words alone.
const MOST_KEYS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key<'a> {
    Word(&'a str),
    /// The last digits of a number, without its sign and point.
    Number(u64),
    /// A month and a day.
    Day(i8, i8),
    Iban([u8; grouped::IBAN_OPENING]),
    /// Every page of a tool's results has this key.
    Tool(&'a str),
    /// Every page has this key, for the sake of values that hold no word.
    Any,
}

impl std::hash::Hash for Key<'_> {
    /// Keys of different kinds may collide, like any two keys. Leaving out the kind makes hashing a word cheaper.
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        match self {
            Self::Word(word) => state.write(word.as_bytes()),
            Self::Number(digits) => state.write_u64(*digits),
            Self::Day(month, day) => state.write(&[0, *month as u8, *day as u8]),
            Self::Iban(opening) => state.write(opening),
            Self::Tool(name) => (0_u8, name).hash(state),
            Self::Any => state.write(&[0]),
        }
    }
}

impl<'a> Key<'a> {
    pub(super) fn amount(amount: Decimal) -> Self {
        let amount = amount.normalize();
        Self::Number((amount.mantissa().unsigned_abs() as u64).wrapping_add(u64::from(amount.scale()) << 58))
    }

    /// A word of digits gets the key of the amount that it spells.
    #[inline]
    fn word(word: &'a str) -> Self {
        let add = |sum: u64, byte: u8| {
            byte.is_ascii_digit().then(|| sum.wrapping_mul(10).wrapping_add(u64::from(byte - b'0')))
        };
        word.bytes().try_fold(0, add).map_or(Self::Word(word), Self::Number)
    }
}

/// Calls `note` with each key of a folded text and its offset, in order of offset.
#[inline]
pub fn for_each_key(text: &str, mut note: impl FnMut(Key, usize)) {
    for span in word_spans(text) {
        let word = &text[span.start..span.end];
        let Some(first_digit) = word.bytes().position(|byte| byte.is_ascii_digit()) else {
            note(Key::Word(word), span.start);
            continue;
        };
        pieces(word).for_each(|piece| note(Key::word(piece), span.start));
        if is_bare_integer(text, span) {
            continue;
        }
        let at = span.start + first_digit;
        if first_digit == 2 {
            grouped::iban_opening(text, span.start)
                .into_iter()
                .for_each(|opening| note(Key::Iban(opening), span.start));
        }
        // Only the last digits of a word can open a list such as `a1b2,2.5`.
        let last_digits = span.start + word.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        amount::read(text, if last_digits < span.end { last_digits } else { at }, &mut |_, amount, _| {
            note(Key::amount(amount), span.start)
        });
        if first_digit == 0 {
            date::read(text, at, &mut |_, moment, _| note(moment.key(), span.start));
            if let Some((_, digits)) = grouped::digits_at(text, at) {
                note(Key::word(&digits), span.start);
            }
        }
    }
}

/// Whether a word is digits that nothing beside them could make more of. Most numbers in a result are.
#[inline]
fn is_bare_integer(text: &str, word: Span) -> bool {
    let (before, after) = (&text.as_bytes()[..word.start], &text.as_bytes()[word.end..]);
    matches!(after, [] | [b'"' | b'}' | b']' | b'\n', ..] | [b',', b' ' | b'"' | b'\n', ..])
        && matches!(before, [.., b'"' | b'[' | b':' | b'\n'] | [.., b':' | b',' | b' ', b' '])
        && digits_end(text, word.start) == word.end
}

/// The keys that a text must have to hold `folded`.
pub fn of_words(folded: &str) -> Vec<Key<'_>> {
    let words = word_spans(folded).flat_map(|span| pieces(span.of(folded)));
    let keys: Vec<_> = words.take(MOST_KEYS).map(Key::word).collect();
    if keys.is_empty() { vec![Key::Any] } else { keys }
}

#[inline]
fn pieces(word: &str) -> impl Iterator<Item = &str> {
    let (first, second) = word.split_at(split_point(word));
    [first, second].into_iter().filter(|piece| !piece.is_empty())
}
