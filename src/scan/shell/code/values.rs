//! Works out the simple expressions that name paths and commands in a program.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashMap;
use serde::Deserialize;

use super::tokens::{Token, string_value};
use crate::scan::shell::text::{SOME_NAME, Text};
use crate::scan::shell::{Shell, tables};

/// No expression is followed for longer than this.
const MAX_TOKENS: usize = 96;

/// How each language names the home folder inside a string's braces.
const HOMES: &[&str] = &["HOME", "Dir.home", "ENV['HOME']", "Path.home()", "os.homedir()", "process.env.HOME"];

/// The keys of `calls.toml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Does {
    DeleteTree,
    Delete,
    Move,
    Permit,
    Open,
    Read,
    Write,
    Append,
    Shell,
    Evaluate,
    Fetch,
    Send,
    Print,
    Query,
    Drop,
    Enter,
    List,
    Home,
    Here,
    Temporary,
    TemporaryRoot,
    Variable,
    Argument,
    SamePath,
}

static TABLE: LazyLock<BTreeMap<Does, String>> = LazyLock::new(|| tables::load(include_str!("calls.toml")));
/// The modules that have a function of each name.
static CALLS: LazyLock<HashMap<&str, Vec<(&str, Does)>>> = LazyLock::new(|| {
    let mut calls = HashMap::<_, Vec<_>>::default();
    for (name, does) in TABLE.iter().flat_map(|(does, names)| names.split_whitespace().map(move |name| (name, *does))) {
        let (module, function) = name.rsplit_once('.').unwrap_or(("", name));
        calls.entry(function).or_default().push((module, does));
    }
    calls.values_mut().for_each(|modules| modules.sort_by_key(|(module, _)| module.is_empty()));
    calls
});

/// A program's code, and what has been learned of it so far.
pub struct Listing<'a> {
    pub code: &'a Text,
    pub tokens: &'a [Token<'a>],
    pub variables: HashMap<&'a str, Text>,
    /// The module that each name stands for, or was imported from.
    pub imports: HashMap<&'a str, &'a str>,
}

impl<'a> Listing<'a> {
    pub fn does(&self, at: usize) -> Option<Does> {
        let Token::Name(name) = self.tokens[at] else { return None };
        if name.starts_with("process.env.") {
            return Some(Does::Variable);
        }
        let mut parts = name.rsplit('.');
        let function = parts.next()?;
        let module = match (parts.next(), &self.tokens[..at]) {
            // `require('fs').rm`
            (Some(""), [.., Token::String(module), Token::Sign(")")]) => module.trim_start_matches("node:"),
            (module, _) => module.unwrap_or(function),
        };
        let modules = CALLS.get(function)?;
        let names = ["", module, self.imports.get(module).unwrap_or(&"")];
        modules.iter().find(|(wanted, _)| names.contains(wanted)).map(|(_, does)| *does)
    }

    /// Where the expression that starts at `start` ends.
    pub fn end(&self, start: usize) -> usize {
        let mut depth = 0;
        let inside = self.tokens.iter().skip(start).take(MAX_TOKENS).take_while(|token| {
            depth += token.nesting();
            depth > 0
                || (depth == 0
                    && !matches!(token, Token::Sign("," | ";" | "\n" | ":") | Token::Name("as" | "for" | "if" | "or")))
        });
        start + inside.count()
    }

    /// Where each argument of the call at `at` starts. The items of a list count one by one.
    pub fn arguments(&self, at: usize) -> Vec<usize> {
        let skip = |at: usize, signs: &[&str]| {
            let skipped = self.tokens.iter().skip(at).take(MAX_TOKENS);
            at + skipped.take_while(|token| matches!(token, Token::Sign(sign) if signs.contains(sign))).count()
        };
        let (mut starts, mut next) = (Vec::new(), at + 1);
        next += usize::from(self.tokens.get(next) == Some(&Token::Sign("(")));
        while starts.len() < MAX_TOKENS {
            let start = skip(next, &["[", "\n"]);
            let is_option = matches!(
                self.tokens.get(start..),
                Some([Token::Sign("{"), ..] | [Token::Name(_), Token::Sign("="), ..])
            );
            if self.end(start) == start || is_option {
                break;
            }
            starts.push(start);
            next = skip(self.end(start), &["]"]) + 1;
            if self.tokens.get(next - 1) != Some(&Token::Sign(",")) {
                break;
            }
        }
        starts
    }

    /// Where the expression starts on which the method at `at` is called, as in `Path("x").unlink()`.
    pub fn receiver(&self, at: usize) -> usize {
        let mut depth = 0;
        let before = self.tokens[..at].iter().rev().take(MAX_TOKENS).take_while(|token| {
            let inside = depth < 0 || matches!(token, Token::Sign(")") | Token::Name(_));
            depth += token.nesting();
            inside && !matches!(token, Token::Name("in" | "return" | "await" | "with"))
        });
        at - before.count()
    }
}

impl Shell<'_> {
    /// The value of the tokens in `range`, if they only put together strings and well-known folders.
    pub(super) fn value(&mut self, listing: &Listing, range: std::ops::Range<usize>) -> Option<Text> {
        let (mut value, mut at) = (Text::default(), range.start);
        self.spend(range.len());
        while at < range.end {
            let token = listing.tokens[at];
            let known = |name: &str| listing.variables.get(name.split('.').next()?);
            let mut push = |text: &str| value.push(text, listing.code.part(token.text()).span());
            match (token, listing.does(at)) {
                (Token::String(inside), _) => value.append(&self.interpolated(listing, inside)),
                (Token::Sign("," | "/"), _) => push("/"),
                (Token::Sign("+" | "." | "(" | ")" | "]" | "}" | "\n"), _) => {}
                (Token::Name("require" | "__import__"), _) => at += 2,
                (Token::Name(name), None | Some(Does::SamePath | Does::List)) if known(name).is_some() => {
                    value.append(known(name)?);
                    value.push_filler(if listing.does(at) == Some(Does::List) || name.ends_with("joinpath") {
                        "/"
                    } else {
                        ""
                    });
                }
                (Token::Name(name), Some(Does::List)) if name.starts_with('.') => push("/"),
                (_, Some(Does::SamePath | Does::List)) => {}
                (_, Some(Does::Home)) => push(&self.scope.home),
                (_, Some(Does::Here)) => push("."),
                (_, Some(Does::TemporaryRoot)) => push("/tmp"),
                (_, Some(Does::Temporary)) => return Some(listing.code.with(&format!("/tmp/{SOME_NAME}"))),
                (Token::Name(name), Some(Does::Variable)) => {
                    let inline = name.strip_prefix("process.env.");
                    at += if inline.is_some() { 0 } else { 2 };
                    let name = inline.or(listing.tokens.get(at).map(|key| key.text()))?;
                    value.append(&Text::join(&self.variable(name, self.at), " "));
                }
                (_, Some(Does::Argument)) => return self.scope.variables.get("ARGV")?.first().cloned(),
                _ => return None,
            }
            at += 1;
        }
        (!value.is_empty() && self.spend(value.len())).then_some(value)
    }

    /// A string, with `{name}`, `${name}` and `#{name}` filled in where the name's value is known.
    fn interpolated(&mut self, listing: &Listing, inside: &str) -> Text {
        let string = string_value(listing.code, inside);
        let (mut filled, mut rest) = (Text::default(), string.as_str());
        while let Some((before, (name, after))) =
            rest.split_once('{').and_then(|(before, after)| Some((before, after.split_once('}')?)))
        {
            let home = HOMES.contains(&name).then(|| Text::new(&self.scope.home, self.at));
            match home.as_ref().or(listing.variables.get(name)).filter(|value| self.spend(value.len())) {
                Some(value) => {
                    filled.append(&string.part(before.trim_end_matches("ENV").trim_end_matches(['$', '#'])));
                    filled.append(value);
                }
                None => filled.append(&string.part(&rest[..rest.len() - after.len()])),
            }
            rest = after;
        }
        filled.append(&string.part(rest));
        filled
    }
}
