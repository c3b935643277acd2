//! Splits a program into names, strings and punctuation: enough to find calls, in any of the usual languages.

use super::Language;
use crate::scan::shell::text::{Text, unescape};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    /// With its dots: `os.path.join`, or `.unlink` after a call.
    Name(&'a str),
    /// What is between the quotes.
    String(&'a str),
    /// What is between backticks, where those run a command.
    Command(&'a str),
    Sign(&'a str),
}

impl<'a> Token<'a> {
    pub fn text(self) -> &'a str {
        let (Self::Name(text) | Self::String(text) | Self::Command(text) | Self::Sign(text)) = self;
        text
    }

    /// 1 for an opening bracket, -1 for a closing one.
    pub fn nesting(self) -> isize {
        match self {
            Self::Sign("(" | "[" | "{") => 1,
            Self::Sign(")" | "]" | "}") => -1,
            _ => 0,
        }
    }
}

pub fn string_value(code: &Text, inside: &str) -> Text {
    unescape(&code.part(inside))
}

pub fn tokens(code: &str, language: Language) -> Vec<Token<'_>> {
    let in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '$');
    let comment = if language == Language::Javascript { "//" } else { "#" };
    let (mut tokens, mut rest) = (Vec::new(), code);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        match first {
            _ if rest.starts_with(comment) => length = rest.find('\n').unwrap_or(rest.len()),
            // A notebook's way to run a command.
            '!' if language == Language::Python && matches!(tokens.last(), None | Some(Token::Sign("\n"))) => {
                length = rest.find('\n').unwrap_or(rest.len());
                tokens.push(Token::Command(&rest[1..length]));
            }
            'q' | '%' if language == Language::Perl && matches!(rest.get(1..3), Some("x(" | "x{")) => {
                let inside = string(&rest[3..], if rest[2..].starts_with('(') { ")" } else { "}" }, false);
                length = (inside.len() + 4).min(rest.len());
                tokens.push(Token::Command(inside));
            }
            '"' | '\'' | '`' => {
                let triple = language == Language::Python && rest.as_bytes().starts_with(&[first as u8; 3]);
                let quote = &rest[..if triple { 3 } else { 1 }];
                let inside = string(&rest[quote.len()..], quote, language == Language::Python && !triple);
                length = (inside.len() + 2 * quote.len()).min(rest.len());
                // A prefix such as Python's `f` or `rb`.
                if matches!(tokens.last(), Some(Token::Name("f" | "r" | "b" | "rb" | "fr" | "u"))) {
                    tokens.pop();
                }
                let runs = first == '`' && (language == Language::Perl || tokens.last() == Some(&Token::Name("$")));
                tokens.push(if runs { Token::Command(inside) } else { Token::String(inside) });
            }
            _ if in_name(first) => {
                length = rest.find(|c| !in_name(c)).unwrap_or(rest.len());
                tokens.push(if &rest[..length] == "." {
                    Token::Sign(&rest[..1])
                } else {
                    Token::Name(&rest[..length])
                });
            }
            ' ' | '\t' | '\r' => {}
            _ => tokens.push(Token::Sign(&rest[..length])),
        }
        rest = &rest[length..];
    }
    tokens
}

/// The start of `text`, up to the closing quote.
fn string<'a>(text: &'a str, quote: &str, one_line: bool) -> &'a str {
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at < bytes.len() && !bytes[at..].starts_with(quote.as_bytes()) && !(one_line && bytes[at] == b'\n') {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    text.get(..at).unwrap_or(text)
}
