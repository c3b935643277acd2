//! Long codes that people write in groups: IBANs, and telephone and card numbers.

use std::ops::RangeInclusive;

use memchr::memmem;

use super::edges::{digit_starts, digits_end, ends_token, is_whole, starts_token};
use crate::text::Span;
use crate::text::normalise::word_end;

/// An IBAN is indexed under this many of its first characters, since only its match tells where it ends.
pub const IBAN_OPENING: usize = 12;
const IBAN_LENGTHS: RangeInclusive<usize> = 15..=34;
const DIGIT_COUNTS: RangeInclusive<usize> = 9..=19;

/// The letters and digits from `start` on, with their offsets, for as long as single separators divide them.
fn characters(text: &str, start: usize) -> impl Iterator<Item = (usize, u8)> {
    let mut at = start;
    std::iter::from_fn(move || {
        at += usize::from(matches!(text.as_bytes().get(at)?, b' ' | b'-'));
        let byte = text.as_bytes().get(at).copied().filter(u8::is_ascii_alphanumeric)?;
        at += 1;
        Some((at - 1, byte))
    })
}

pub fn iban_opening(text: &str, start: usize) -> Option<[u8; IBAN_OPENING]> {
    if !matches!(text.as_bytes()[start..], [b'a'..=b'z', b'a'..=b'z', b'0'..=b'9', b'0'..=b'9', ..]) {
        return None;
    }
    let mut characters = characters(text, start);
    let mut opening = [0; IBAN_OPENING];
    opening.iter_mut().try_for_each(|slot| characters.next().map(|(_, byte)| *slot = byte))?;
    Some(opening)
}

/// The IBAN that all of `folded` spells, without its spaces.
pub fn sole_iban(folded: &str) -> Option<String> {
    iban_opening(folded, 0)?;
    let compact = folded.replace(' ', "");
    let is_code = compact.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let mostly_digits = compact.bytes().filter(u8::is_ascii_digit).count() * 2 > compact.len();
    (is_code && mostly_digits && IBAN_LENGTHS.contains(&compact.len())).then_some(compact)
}

pub fn find_iban(text: &str, iban: &str, found: impl FnMut(Span)) {
    let at_start = |start: usize| {
        let mut characters = characters(text, start);
        let last = iban
            .bytes()
            .try_fold(start, |_, wanted| characters.next().filter(|&(_, byte)| byte == wanted).map(|(at, _)| at))?;
        let span = Span::new(start, last + 1);
        // After a full group of four, one more group with a digit in it belongs to a longer account number.
        let next = text[span.end..].strip_prefix(' ').map_or("", |rest| &rest[..word_end(rest, 0)]);
        let ends_on_full_group = span.of(text).rsplit(' ').next().is_some_and(|group| group.len() == 4);
        let goes_on = ends_on_full_group && next.len() <= 4 && next.contains(|c: char| c.is_ascii_digit());
        (!goes_on && is_whole(text, span)).then_some(span)
    };
    memmem::find_iter(text.as_bytes(), &iban[..4]).filter_map(at_start).for_each(found);
}

/// The digits of the long number that all of `folded` spells.
pub fn sole_digits(folded: &str) -> Option<String> {
    let number = folded.strip_prefix('+').unwrap_or(folded);
    let digits = number.bytes().all(|byte| byte.is_ascii_digit() || is_separator(byte)).then(|| only_digits(number))?;
    (!number.starts_with('-') && DIGIT_COUNTS.contains(&digits.len())).then_some(digits)
}

pub fn find_digits(text: &str, wanted: &str, mut found: impl FnMut(Span)) {
    for start in digit_starts(text) {
        let run = Span::new(start, digits_end(text, start));
        let plain = (run.of(text) == wanted && is_whole(text, run) && !text[..start].ends_with('-')).then_some(run);
        let grouped = || digits_at(text, start).filter(|(_, digits)| digits == wanted).map(|(span, _)| span);
        if let Some(span) = plain.or_else(grouped) {
            let marked = text[..start].ends_with('+') || (text[..start].ends_with('(') && span.of(text).contains(')'));
            found(Span::new(start - usize::from(marked), span.end));
        }
    }
}

/// The number in two or more short groups that starts at `start`.
#[inline]
pub fn digits_at(text: &str, start: usize) -> Option<(Span, String)> {
    const LONGEST_GROUP: usize = 8;
    let bytes = text.as_bytes();
    if bytes[..start].iter().rev().take(3).find(|&&byte| !is_separator(byte)).is_some_and(u8::is_ascii_digit) {
        return None;
    }
    let (mut end, mut count) = (digits_end(text, start), 0);
    let mut group = start;
    loop {
        count += end - group;
        if end - group > LONGEST_GROUP || count > *DIGIT_COUNTS.end() {
            return None;
        }
        let next = end + bytes[end..].iter().take(2).take_while(|&&byte| is_separator(byte)).count();
        if !bytes.get(next).is_some_and(u8::is_ascii_digit) {
            break;
        }
        (group, end) = (next, digits_end(text, next));
    }
    let is_number = DIGIT_COUNTS.contains(&count) && starts_token(text, start) && ends_token(text, end);
    is_number.then(|| (Span::new(start, end), only_digits(&text[start..end])))
}

fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'-' | b'(' | b')')
}

fn only_digits(text: &str) -> String {
    text.chars().filter(char::is_ascii_digit).collect()
}
