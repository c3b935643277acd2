//! Numbers as people write them, with a decimal point or a decimal comma.

use rust_decimal::Decimal;

use super::Quality;
use super::edges::{digit_starts, digits_end, ends_token, starts_token, with_hash};
use crate::text::Span;
use crate::text::normalise::{is_word, word_end};

/// Codes that people write onto an amount. Any other letters make it an identifier or a measure.
const CURRENCIES: &[&str] = &["usd", "eur", "gbp", "chf", "jpy", "cny", "inr", "cad", "aud", "mxn", "brl", "sek", "rs"];
const SIGNS: [char; 5] = ['$', '€', '£', '¥', '₹'];
const SCALES: &[(&str, i64)] =
    &[("k", 1_000), (" thousand", 1_000), (" million", 1_000_000), (" billion", 1_000_000_000)];

/// A number as a program writes it.
pub fn decimal(text: &str) -> Option<Decimal> {
    if text.contains(['e', 'E']) { Decimal::from_scientific(text) } else { Decimal::from_str_exact(text) }.ok()
}

/// The amount that all of an argument's string spells. Its point is a decimal point wherever it can be.
pub fn sole_amount(text: &str) -> Option<Decimal> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let is_numeral = unsigned.bytes().all(|byte| byte.is_ascii_digit() || matches!(byte, b'.' | b','));
    let amount =
        (is_numeral && !has_leading_zero(unsigned)).then(|| value(unsigned, b'.').or(value(unsigned, b',')))??;
    Some(if unsigned.len() < text.len() { -amount } else { amount })
}

pub fn find(text: &str, wanted: Decimal, found: &mut impl FnMut(Span, Quality)) {
    let mut compare = |span, amount, quality| {
        if amount == wanted {
            found(with_hash(text, span), quality);
        }
    };
    digit_starts(text).for_each(|start| read(text, start, &mut compare));
}

/// Gives each reading of the number whose first digit is at `start`.
#[inline]
pub fn read(text: &str, start: usize, reading: &mut impl FnMut(Span, Decimal, Quality)) {
    if matches!(text.as_bytes()[..start], [.., b'0'..=b'9', b'.' | b',' | b'\'']) {
        return;
    }
    let numeral = Span::new(start, numeral_end(text, start));
    let follows_group = is_spaced_group(text, start);
    let spaced_end = if follows_group { numeral.end } else { spaced_end(text, numeral) };
    if spaced_end > numeral.end {
        interpret(text, Span::new(start, spaced_end), Quality::Sure, reading);
    }
    // `1 250` is one number, or two.
    let at_best = if follows_group || spaced_end > numeral.end { Quality::Ambiguous } else { Quality::Sure };
    if text[..start].ends_with('[') || !interpret(text, numeral, at_best, reading) {
        let mut at = start;
        for item in numeral.of(text).split(',') {
            interpret(text, Span::new(at, at + item.len()), at_best, reading);
            at += item.len() + 1;
        }
    }
}

/// The end of a run of digits with points, commas and apostrophes between them.
fn numeral_end(text: &str, start: usize) -> usize {
    let mut end = digits_end(text, start);
    while matches!(text.as_bytes()[end..], [b'.' | b',' | b'\'', b'0'..=b'9', ..]) {
        end = digits_end(text, end + 1);
    }
    end
}

/// Whether three digits at `start` follow a space and a short number.
fn is_spaced_group(text: &str, start: usize) -> bool {
    let Some(before) = text[..start].strip_suffix(' ') else { return false };
    let digits = before.bytes().rev().take(4).take_while(u8::is_ascii_digit).count();
    (1..=3).contains(&digits) && digits_end(text, start) == start + 3 && starts_token(text, before.len() - digits)
}

fn spaced_end(text: &str, numeral: Span) -> usize {
    let mut end = numeral.end;
    while text[end..].starts_with(' ') && is_spaced_group(text, end + 1) {
        end = numeral_end(text, end + 1);
    }
    end
}

/// Gives the readings of one numeral. False if it is well formed under neither convention.
fn interpret(text: &str, numeral: Span, at_best: Quality, reading: &mut impl FnMut(Span, Decimal, Quality)) -> bool {
    let digits = numeral.of(text);
    let with_point = value(digits, b'.');
    let with_comma = if digits_end(digits, 0) == digits.len() { None } else { value(digits, b',') };
    let readings = match (with_point, with_comma) {
        (None, None) => return false,
        (Some(one), Some(other)) if one != other => {
            // Three decimals after a comma are rare enough in any country for `1,500` to be a thousand and a half.
            let usual = if digits.contains(',') { Quality::Sure } else { Quality::Ambiguous };
            [Some((one, usual)), Some((other, Quality::Ambiguous)).filter(|_| !digits.ends_with(",000"))]
        }
        (one, other) => [one.or(other).map(|amount| (amount, Quality::Sure)), None],
    };
    if let Some((span, factor)) = surroundings(text, numeral).filter(|_| !has_leading_zero(digits)) {
        for (amount, quality) in readings.into_iter().flatten() {
            let scaled = if factor == 1 { Some(amount) } else { amount.checked_mul(factor.into()) };
            scaled.into_iter().for_each(|amount| reading(span, amount, quality.min(at_best)));
        }
    }
    true
}

/// `007` is a code, and not seven.
fn has_leading_zero(digits: &str) -> bool {
    matches!(digits.as_bytes(), [b'0', b'0'..=b'9', ..])
}

/// The numeral with its sign and scale, and the factor that they give; `None` if it is a piece of something else.
fn surroundings(text: &str, numeral: Span) -> Option<(Span, i64)> {
    let before = &text[..numeral.start];
    let code =
        if before.ends_with(is_word) { CURRENCIES.iter().find_map(|code| before.strip_suffix(code)) } else { None };
    let unit_start = code.map_or(numeral.start, str::len);
    let outside = text[..unit_start].strip_suffix(SIGNS).unwrap_or(&text[..unit_start]);
    let minus = outside.strip_suffix('-').filter(|rest| !rest.ends_with(is_word) && !rest.ends_with('-'));
    let is_fraction = before.strip_suffix('.').is_some_and(|rest| !rest.ends_with('.'));
    if is_fraction || !starts_token(text, unit_start) {
        return None;
    }
    let after = &text[numeral.end..];
    let word = &after[..word_end(after, 0)];
    let scale = SCALES.iter().find(|(name, _)| after.strip_prefix(name).is_some_and(|rest| !rest.starts_with(is_word)));
    let end = numeral.end + scale.map_or(0, |(name, _)| name.len());
    // `40/month` is a rate, where `40/2` is a fraction or a date.
    let is_rate = after.strip_prefix('/').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    let factor = scale.map_or(1, |&(_, factor)| factor) * if minus.is_some() { -1 } else { 1 };
    let span = Span::new(minus.map_or(numeral.start, str::len), end);
    (ends_token(text, end) || is_rate || CURRENCIES.contains(&word)).then_some((span, factor))
}

/// The value of a numeral whose decimal mark is `mark`, if its groups are in order.
fn value(digits: &str, mark: u8) -> Option<Decimal> {
    const MOST_DIGITS: usize = 28;
    let bytes = digits.as_bytes();
    let point = bytes.iter().position(|&byte| byte == mark);
    let (whole, fraction) = point.map_or((bytes, &[][..]), |at| (&bytes[..at], &bytes[at + 1..]));
    let is_fraction = !fraction.is_empty() && fraction.iter().all(u8::is_ascii_digit);
    // Two long numbers with a comma between them are a list.
    let is_list = mark == b',' && fraction.len() > 3 && whole != b"0";
    if bytes.len() > MOST_DIGITS || (point.is_some() && !is_fraction) || is_list || !is_grouped(whole) {
        return None;
    }
    let numerals = bytes.iter().filter(|byte| byte.is_ascii_digit());
    let mantissa = numerals.fold(0, |sum, byte| sum * 10 + i128::from(byte - b'0'));
    Decimal::try_from_i128_with_scale(mantissa, fraction.len() as u32).ok()
}

/// Plain digits, groups of three, or the Indian `12,34,567`.
fn is_grouped(whole: &[u8]) -> bool {
    let Some(first) = whole.iter().position(|byte| !byte.is_ascii_digit()) else { return !whole.is_empty() };
    let separator = whole[first];
    let groups = || whole[first + 1..].rsplit(|&byte| byte == separator);
    let all_of = |width| groups().skip(1).all(|group| group.len() == width);
    (1..=3).contains(&first)
        && whole[0] != b'0'
        && groups().flatten().all(u8::is_ascii_digit)
        && groups().next().is_some_and(|last| last.len() == 3)
        && (all_of(3) || (separator == b',' && first <= 2 && all_of(2)))
}
