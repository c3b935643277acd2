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

    fn of_token(token: &str) -> Option<Self> {
        let code = token.trim_start_matches('#');
        let digits = code.bytes().any(|byte| byte.is_ascii_digit());
        let plain = code.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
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
        let tokens = text.split(|c: char| c.is_whitespace() || "()/—".contains(c));
        let tokens = tokens.map(|token| token.trim_matches(|c: char| !c.is_alphanumeric()));
        let spans = tokens.map(|token| Span::whole(token).shifted(token.as_ptr().addr() - text.as_ptr().addr()));
        spans.filter(move |&span| match self {
            Self::Quantity(wanted) => {
                span.of(text).starts_with(|c: char| c.is_ascii_digit()) && unit(text, span) == Some(wanted)
            }
            _ => Self::of_token(span.of(text)) == Some(self),
        })
    }
}

fn unit(text: &str, number: Span) -> Option<Term> {
    let is_currency = |c: char| "$€£¥₹₩₽".contains(c);
    let (before, after) = (text.get(..number.start)?.trim_end(), text.get(number.end..)?.trim_start());
    if before.ends_with(is_currency) || number.of(text).contains(is_currency) || after.starts_with(is_currency) {
        return Some(Term::new("$"));
    }
    after.split(|c: char| !c.is_alphabetic()).next().filter(|word| word.len() > 2).map(|word| Term::new(word).stem())
}
