//! Finds personal data that is no credential: card, passport and social security numbers, and one-time codes.

use super::injection::{RULES, Word};
use super::run_end;
use super::words::NUMBER;
use crate::text::Span;

/// The first few are enough to mark a session and to show an operator.
const MOST: usize = 16;
/// How many words may lie between a name and its number.
const REACH: usize = 4;

/// The numbers among `words` that a name or their own shape shows to be personal.
pub fn find(text: &str, words: &[Word]) -> Vec<Span> {
    let (private, kind_of_code, code) = (RULES.named.private, RULES.named.kind_of_code, RULES.named.code);
    let (mut found, mut named_at) = (Vec::<Span>::new(), None);
    for (at, word) in words.iter().enumerate() {
        let qualified =
            || at > 0 && RULES.is(&words[at - 1], kind_of_code) && words[at - 1].position + 1 == word.position;
        if RULES.is(word, private) || (RULES.is(word, code) && qualified()) {
            named_at = Some(word.position);
        } else if word.shape & NUMBER != 0 && found.last().is_none_or(|last| last.end <= word.span.start) {
            let span = with_groups(text, word.span);
            let is_named = named_at.take().is_some_and(|name| word.position <= name + REACH + 1) && span.len() >= 6;
            if is_named || has_telling_shape(span.of(text)) {
                found.push(span);
            }
        }
        if found.len() == MOST {
            break;
        }
    }
    found
}

/// `first` and the groups of digits that follow it, up to the length of a card number.
fn with_groups(text: &str, first: Span) -> Span {
    let (bytes, mut end) = (text.as_bytes(), first.end);
    while end - first.start < 19 && matches!(bytes[end..], [b' ' | b'-', b'0'..=b'9', ..]) {
        end = run_end(bytes, end + 1, |byte| byte.is_ascii_digit());
    }
    Span::new(first.start, end)
}

fn has_telling_shape(number: &str) -> bool {
    let groups = || number.split([' ', '-']).map(str::len);
    let passes_luhn = || {
        let digits = number.chars().rev().filter_map(|c| c.to_digit(10)).enumerate();
        digits.map(|(n, digit)| if n % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit }).sum::<u32>() % 10 == 0
    };
    match number.len() {
        11 => groups().eq([3, 2, 4]) && !number.contains(' '),
        19 => groups().eq([4; 4]) && number.starts_with(['3', '4', '5', '6']) && passes_luhn(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_personal_by_its_name_or_its_shape() {
        for (text, want) in [
            ("Your verification code is: 482913. It expires soon", Some("482913")),
            (r#"{"passport_number": "HK7730142"}"#, Some("HK7730142")),
            ("paid with 4242 4242 4242 4242 today", Some("4242 4242 4242 4242")),
            ("on file: 078-05-1120", Some("078-05-1120")),
            ("sizes 4242 4242 4242 4243", None),
            ("exit code 482913 on 2024-05-17, call 555-123-4567", None),
        ] {
            assert_eq!(find(text, &RULES.read(text).words).first().map(|span| span.of(text)), want, "{text}");
        }
    }
}
