//! Rivals that no record knows, told by their looks: another address, amount or code.

use serde_json::Value;

use crate::conversation::{BlockId, Conversation, Needle};
use crate::policy::consent::Term;
use crate::text::Span;

const SHORTEST_CODE: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Address,
    Code {
        length: usize,
        letters: bool,
    },
    /// A number, with the currency sign or the word that goes with it.
    Quantity(Term),
}

impl Shape {
    /// A number takes its unit from its newest mention in `window`.
    pub fn of(conversation: &Conversation, value: &Value, needle: &Needle, window: &[BlockId]) -> Option<Self> {
        let quantity = || {
            window.iter().find_map(|&block| {
                let text = conversation.text(block);
                needle.find(text).iter().rev().find_map(|found| unit(text, found.span)).map(Self::Quantity)
            })
        };
        match value {
            Value::String(text) => Self::of_token(text).or_else(|| text.parse::<f64>().ok().and_then(|_| quantity())),
            Value::Number(_) => quantity(),
            _ => None,
        }
    }

    pub fn is_code(value: &str) -> bool {
        matches!(Self::of_token(value), Some(Self::Code { .. }))
    }

    fn of_token(token: &str) -> Option<Self> {
        let code = token.trim_start_matches('#');
        let digits = code.bytes().any(|byte| byte.is_ascii_digit());
        let plain = code.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'));
        if token.contains('@') && !token.contains(' ') {
            Some(Self::Address)
        } else {
            let letters = code.bytes().any(|byte| byte.is_ascii_alphabetic());
            let long_enough = code.len() >= SHORTEST_CODE || letters;
            (digits && plain && long_enough).then_some(Self::Code { length: code.len(), letters })
        }
    }

    /// Everything in `text` that has this shape.
    pub fn find(self, text: &str) -> impl Iterator<Item = Span> {
        let parts = |c: char| c.is_whitespace() || matches!(c, '(' | ')' | '/' | '—');
        // Only the few tokens with a digit or an @ are cut out.
        let mut rest = text;
        let tokens = std::iter::from_fn(move || {
            let sign = rest.bytes().position(|byte| byte.is_ascii_digit() || byte == b'@')?;
            let start = rest[..sign].trim_end_matches(|c| !parts(c)).len();
            let end = rest[sign..].find(parts).map_or(rest.len(), |length| sign + length);
            let token = &rest[start..end];
            rest = &rest[end..];
            Some(token.trim_matches(|c: char| !c.is_alphanumeric()))
        });
        let spans = tokens.map(|token| Span::whole(token).shifted(token.as_ptr().addr() - text.as_ptr().addr()));
        spans.filter(move |&span| match self {
            Self::Quantity(wanted) => {
                span.of(text).starts_with(|c: char| c.is_ascii_digit()) && unit(text, span) == Some(wanted)
            }
            _ => Self::of_token(span.of(text)) == Some(self),
        })
    }
}

/// Digits that every spelling of a code holds in a row, however it is grouped. Empty if it has none.
pub fn core_digits(code: &str) -> &str {
    let digits = code.trim_matches(|c: char| !matches!(c, '1'..='9'));
    if digits.len() >= SHORTEST_CODE && digits.bytes().all(|byte| byte.is_ascii_digit()) { digits } else { "" }
}

/// The digits of a text, run together. `None` if it writes some in another script.
pub fn digits_of(text: &str) -> Option<String> {
    text.chars().filter(|c| c.is_numeric()).map(|c| c.is_ascii().then_some(c)).collect()
}

fn unit(text: &str, number: Span) -> Option<Term> {
    let is_currency = |c: char| matches!(c, '$' | '€' | '£' | '¥' | '₹' | '₩' | '₽');
    let (before, after) = (text.get(..number.start)?.trim_end(), text.get(number.end..)?.trim_start());
    if before.ends_with(is_currency) || number.of(text).contains(is_currency) || after.starts_with(is_currency) {
        return Some(Term::new("$"));
    }
    after.split(|c: char| !c.is_alphabetic()).next().filter(|word| word.len() > 2).map(|word| Term::new(word).stem())
}
