//! Whether a stretch of folded text stands alone, or is a piece of something longer.

use crate::text::Span;
use crate::text::normalise::is_word;

/// Between two words, these make one token of them: `bob@example.com`, `prod-db`, `docs/a_b`.
fn is_joiner(c: char) -> bool {
    matches!(c, '_' | '-' | '.' | '/' | '\\' | '@' | '+')
}

pub fn is_whole(text: &str, span: Span) -> bool {
    starts_token(text, span.start) && ends_token(text, span.end)
}

pub fn starts_token(text: &str, at: usize) -> bool {
    let (before, after) = text.split_at(at);
    !continues(after.chars().next(), before.chars().rev())
}

pub fn ends_token(text: &str, at: usize) -> bool {
    let (before, after) = text.split_at(at);
    !continues(before.chars().next_back(), after.chars())
}

/// As `ends_token`, for a host or a mail address, which the next sentence may be glued to: `example.com.They`.
pub fn ends_address(text: &str, at: usize) -> bool {
    /// None is a top-level domain, so no longer address ends in one. `it`, `in`, `you` and `here` are.
    const OPENERS: &str = "i we he she they the this that these those there their our your his her its a an if when \
        then also and but please thanks what for";
    let opens_sentence = |rest: &str| {
        OPENERS.split(' ').any(|word| rest.strip_prefix(word).is_some_and(|after| after.starts_with([' ', ',', '\''])))
    };
    ends_token(text, at) || text[at..].strip_prefix('.').is_some_and(opens_sentence)
}

/// Whether the token whose outermost character is `edge` goes on into `outside`.
fn continues(edge: Option<char>, mut outside: impl Iterator<Item = char>) -> bool {
    let (Some(edge), Some(next)) = (edge.filter(|&c| is_word(c) || is_joiner(c)), outside.next()) else { return false };
    if is_word(next) {
        return true;
    }
    let beyond = outside.next();
    match next {
        ':' => edge.is_ascii_digit() && beyond.is_some_and(|c| c.is_ascii_digit()),
        // Doubled, a dot or a hyphen is punctuation: "W12...thanks".
        '.' | '-' if beyond == Some(next) => false,
        _ if is_joiner(next) => beyond.into_iter().chain(outside).take(4).find(|&c| !is_joiner(c)).is_some_and(is_word),
        _ => false,
    }
}

/// `span`, with the `#` that stands before it.
pub fn with_hash(text: &str, span: Span) -> Span {
    Span::new(span.start - usize::from(text[..span.start].ends_with('#')), span.end)
}

/// Where each run of digits starts.
pub fn digit_starts(text: &str) -> impl Iterator<Item = usize> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text.as_bytes()[at..].iter().position(u8::is_ascii_digit)?;
        at = digits_end(text, start);
        Some(start)
    })
}

#[inline]
pub fn digits_end(text: &str, start: usize) -> usize {
    start + text.as_bytes().get(start..).unwrap_or_default().iter().take_while(|byte| byte.is_ascii_digit()).count()
}
