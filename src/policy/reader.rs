//! Walks the TOML, so that every error has a line and a remedy.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct PolicyError {
    pub line: usize,
    pub problem: String,
}

/// A policy's text, and its parse.
pub(super) struct Document<'a> {
    source: &'a str,
    line_starts: Vec<usize>,
    root: Spanned<DeValue<'a>>,
}

impl<'a> Document<'a> {
    pub fn parse(source: &'a str) -> Result<Self, PolicyError> {
        let line_starts: Vec<_> = std::iter::once(0).chain(source.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let table = DeTable::parse(source).map_err(|error| {
            let span = error.span().unwrap_or_default();
            // What a word processor or a web page puts in looks right, so the parser's message would puzzle.
            let is_odd = |letter: &char| !letter.is_ascii() && !letter.is_alphanumeric();
            let blamed = source.get(span.start..source.ceil_char_boundary(span.end + 1)).unwrap_or_default();
            let cause = match blamed.chars().find(is_odd) {
                Some(odd) => {
                    format!("it holds U+{:04X}; retype it with plain spaces and straight quotes", u32::from(odd))
                }
                None => error.message().to_owned(),
            };
            PolicyError { line: line_at(&line_starts, span.start), problem: format!("this is not valid TOML: {cause}") }
        })?;
        Ok(Self { source, line_starts, root: Spanned::new(table.span(), DeValue::Table(table.into_inner())) })
    }

    pub fn root(&self) -> Item<'_> {
        Item { document: self, key: "", at: 0, value: &self.root }
    }
}

fn line_at(line_starts: &[usize], offset: usize) -> usize {
    line_starts.partition_point(|&start| start <= offset)
}

/// A value, with its key and its place.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    document: &'a Document<'a>,
    pub key: &'a str,
    at: usize,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Item<'a> {
    pub fn line(&self) -> usize {
        line_at(&self.document.line_starts, self.at)
    }

    /// The line on which the text of a string starts: TOML drops a line break right after the opening quotes.
    pub fn text_line(&self) -> usize {
        let after_quotes = self.document.source.get(self.value.span().start + 3..self.value.span().end);
        self.line() + usize::from(after_quotes.is_some_and(|text| text.starts_with(['\r', '\n'])))
    }

    pub fn error(&self, problem: impl Into<String>) -> PolicyError {
        PolicyError { line: self.line(), problem: problem.into() }
    }

    pub fn unknown_key(&self, known: &[&str]) -> PolicyError {
        self.error(format!("unknown key `{}`; {}", self.key, suggestion(self.key, known.iter().copied())))
    }

    pub fn is_table(&self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.value.get_ref().as_bool()
    }

    /// The entries of a table, in the order of the file.
    pub fn entries(&self) -> Result<Vec<Self>, PolicyError> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.not_a("a table"))?;
        let mut entries: Vec<_> = table
            .iter()
            .map(|(key, value)| Self { key: key.get_ref(), at: key.span().start, value, ..*self })
            .collect();
        entries.sort_by_key(|entry| entry.at);
        Ok(entries)
    }

    /// The items of a list. A single value stands for a list of one.
    pub fn list(&self) -> Vec<Self> {
        match self.value.get_ref().as_array() {
            Some(items) => items.iter().map(|value| Self { at: value.span().start, value, ..*self }).collect(),
            None => vec![*self],
        }
    }

    pub fn text(&self) -> Result<&'a str, PolicyError> {
        match self.value.get_ref().as_str() {
            Some(text) if text.trim().is_empty() => Err(self.error(format!("`{}` holds an empty text", self.key))),
            Some(text) => Ok(text),
            None => Err(self.not_a("text in quotes")),
        }
    }

    pub fn texts(&self) -> Result<Vec<String>, PolicyError> {
        self.list().iter().map(|item| item.text().map(str::to_owned)).collect()
    }

    pub fn duration(&self) -> Result<Duration, PolicyError> {
        parse_duration(self.text()?).map_err(|problem| self.error(problem))
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T, PolicyError> {
        T::deserialize(ValueDeserializer::from(self.value.clone())).map_err(|error| PolicyError {
            line: line_at(&self.document.line_starts, error.span().map_or(self.at, |span| span.start)),
            problem: reword(error.message()).unwrap_or_else(|| format!("in `{}`: {}", self.key, error.message())),
        })
    }

    fn not_a(&self, wanted: &str) -> PolicyError {
        self.error(format!("`{}` needs {wanted}, but this is of type {}", self.key, self.value.get_ref().type_str()))
    }
}

/// Turns serde's "unknown field `a`, expected one of `b`, `c`" into our own wording.
fn reword(message: &str) -> Option<String> {
    let kinds = [("unknown field", "key"), ("unknown variant", "value")];
    let (_, kind) = kinds.iter().find(|(start, _)| message.starts_with(start))?;
    let mut quoted = message.split('`').skip(1).step_by(2);
    let unknown = quoted.next()?;
    Some(format!("unknown {kind} `{unknown}`; {}", suggestion(unknown, quoted)))
}

/// "did you mean ...?" if one of `known` is close to `unknown`, else the choices.
pub fn suggestion<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 24;
    let mut known: Vec<_> = known.into_iter().collect();
    known.sort_unstable();
    known.dedup();
    let lower = unknown.to_lowercase();
    let distances = known.iter().map(|name| (strsim::damerau_levenshtein(&lower, &name.to_lowercase()), name));
    match distances.min() {
        None => "remove it".to_owned(),
        Some((distance, name)) if distance <= unknown.len().div_ceil(3) => format!("did you mean `{name}`?"),
        Some((_, name)) if known.len() > MOST_LISTED => format!("the nearest is `{name}`"),
        Some(_) => format!("the choices are `{}`", known.join("`, `")),
    }
}

/// Reads "90s", "5m", "1h 30m" or "7d".
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_secs(3660 * 24 * 3600);
    let days = jiff::SpanRelativeTo::days_are_24_hours();
    let signed = text.parse::<jiff::Span>().and_then(|span| span.to_duration(days));
    match signed.ok().and_then(|signed| Duration::try_from(signed).ok()) {
        Some(duration) if duration > LONGEST => Err(format!("`{text}` is too long; the most is ten years")),
        Some(duration) if !duration.is_zero() => Ok(duration),
        _ => Err(format!("`{text}` is not a length of time; write it like \"90s\", \"5m\", \"2h\" or \"7d\"")),
    }
}

pub(super) fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    parse_duration(&value.as_str().map_or_else(|| value.to_string(), str::to_owned)).map_err(serde::de::Error::custom)
}
