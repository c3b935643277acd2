//! Finds a value in text: whole, and by meaning.

mod address;
mod amount;
mod date;
mod edges;
mod grouped;
mod keys;
mod phrase;

use rust_decimal::Decimal;
use serde_json::Value;

use crate::text::Span;
use crate::text::normalise::{Folded, fold, is_disguise, unescape};
use address::Address;
pub(super) use amount::{decimal, sole_amount};
use date::Moment;
pub(super) use date::sole_moment;
pub(super) use keys::{Key, for_each_key};
use phrase::Phrase;

/// Words in an argument's name which say that its value is taken letter for letter.
const SECRET_NAMES: &[&str] =
    &["password", "passwd", "passphrase", "passcode", "pwd", "secret", "token", "key", "apikey"];
const PATH_NAMES: &[&str] = &["path", "filepath", "file", "filename", "dir", "directory", "folder", "cwd"];
const CODE_NAMES: &[&str] = &["command", "cmd", "branch", "version", "regex", "pattern", "glob", "wallet"];

/// How surely a stretch of text means a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quality {
    /// It can be read as this value or as another: `1.500`, `03/04/2024`.
    Ambiguous,
    /// It leaves something out, and what it gives agrees: a date without its year.
    Partial,
    Sure,
}

impl Quality {
    pub fn counts(self) -> bool {
        self != Self::Ambiguous
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match {
    pub span: Span,
    pub quality: Quality,
}

/// A value, prepared to be looked for.
#[derive(Clone, Debug)]
pub struct Needle {
    written: String,
    forms: Vec<Form>,
    /// From this offset of `written` on, the text must agree letter for letter.
    exact_from: Option<usize>,
}

/// One way in which a value can be written.
#[derive(Clone, Debug)]
enum Form {
    Phrase(Phrase),
    Amount(Decimal),
    Moment(Moment),
    Address(Address),
    /// Without its spaces.
    Iban(String),
    /// The digits of a telephone, card or account number.
    Digits(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Plain,
    /// As it stands, and also with the escapes of a quoted string undone.
    Escaped,
    /// As `Escaped`, and case never matters.
    AnyCase,
}

impl Needle {
    /// `argument` is the value's name or dotted path. `None` for null, a blank string, a list or an object.
    pub fn new(value: &Value, argument: &str) -> Option<Self> {
        match value {
            Value::String(text) => Self::text(text, argument),
            Value::Bool(flag) => Self::phrase(&flag.to_string()),
            Value::Number(number) => {
                let text = number.to_string();
                let amount =
                    |amount| Self { written: String::new(), forms: vec![Form::Amount(amount)], exact_from: None };
                decimal(&text).map(amount).or_else(|| Self::phrase(&text))
            }
            _ => None,
        }
    }

    pub fn text(value: &str, argument: &str) -> Option<Self> {
        let written = Some(value.trim()).filter(|text| !text.is_empty())?;
        let folded = fold(written);
        let name = last_word(argument);
        let named = |names: &[&str]| names.contains(&name.as_str()) || names.contains(&name.trim_end_matches('s'));
        let is_url = folded.starts_with("http://") || folded.starts_with("https://");
        let is_path = !is_url && (named(PATH_NAMES) || looks_like_path(written));
        if is_path || named(SECRET_NAMES) || named(CODE_NAMES) || written.chars().any(is_disguise) {
            let written = if is_path { bare_path(value) } else { value };
            let phrase = Phrase::literal(&fold(written))?;
            return Some(Self { written: written.to_owned(), forms: vec![Form::Phrase(phrase)], exact_from: Some(0) });
        }
        if let Some(address) = Address::parse(&folded) {
            let exact_from = address.exact_part(written);
            let written = written.trim_end_matches('/').to_owned();
            return Some(Self { written, forms: vec![Form::Address(address)], exact_from });
        }
        Some(Self { written: written.to_owned(), forms: forms_of(&folded)?, exact_from: None })
    }

    /// A host, standing alone or in any URL.
    pub fn host(host: &str) -> Option<Self> {
        let address = Address::host(&fold(host.trim()))?;
        Some(Self { written: host.to_owned(), forms: vec![Form::Address(address)], exact_from: None })
    }

    /// These words and no other spelling of them.
    pub(super) fn phrase(text: &str) -> Option<Self> {
        Some(Self { written: text.to_owned(), forms: vec![Form::Phrase(Phrase::new(&fold(text))?)], exact_from: None })
    }

    /// The whole matches in `text`, in order.
    pub fn find(&self, text: &str) -> Vec<Match> {
        self.search(text, Reading::Plain)
    }

    /// Whether all of `text` is this value.
    pub fn equals(&self, text: &str) -> bool {
        let text = text.trim();
        let is_all = |found: &Match| found.quality == Quality::Sure && found.span == Span::whole(text);
        text.len() <= self.reach() && self.find(text).iter().any(is_all)
    }

    /// Whether a string or a number is this value.
    pub fn equals_value(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.equals(text),
            Value::Number(number) => self.equals_number(&number.to_string()),
            _ => false,
        }
    }

    /// Whether a number that a program wrote, whose point is always a decimal point, is this value.
    pub(super) fn equals_number(&self, text: &str) -> bool {
        self.forms.iter().any(|form| matches!(form, Form::Amount(amount) if decimal(text) == Some(*amount)))
    }

    pub(super) fn search(&self, text: &str, reading: Reading) -> Vec<Match> {
        let mut matches = Vec::new();
        let unescaped = if reading == Reading::Plain { None } else { Folded::unescaped(text) };
        for (folded, is_unescaped) in [(unescaped, true), (Some(Folded::new(text)), false)] {
            let Some(folded) = folded else { continue };
            let mut found = |span: Span, quality: Quality| {
                let span = folded.source_span(span);
                let source = if is_unescaped { unescape(span.of(text)) } else { span.of(text).into() };
                if reading == Reading::AnyCase || self.agrees_in_case(&source) {
                    matches.push(Match { span, quality: if source == self.written { Quality::Sure } else { quality } });
                }
            };
            self.forms.iter().for_each(|form| form.find(&folded.text, &mut found));
        }
        // Forms and readings can find the same stretch.
        matches.sort_by_key(|found| (found.span.start, std::cmp::Reverse((found.quality, found.span.end))));
        matches.dedup_by(|later, earlier| later.span.overlaps(earlier.span));
        matches
    }

    fn agrees_in_case(&self, source: &str) -> bool {
        self.exact_from.is_none_or(|from| {
            let exact = self.written.get(from..).unwrap_or(&self.written);
            source.ends_with(exact) || source.trim_end_matches('/').ends_with(exact)
        })
    }

    /// For each form, the keys that text must hold for that form to be in it.
    pub(super) fn keys(&self) -> Vec<Vec<Key<'_>>> {
        self.forms.iter().map(Form::keys).collect()
    }

    /// A bound on the length of a match, with room for escapes and for what stands beside it.
    pub(super) fn reach(&self) -> usize {
        self.written.len() * 6 + 256
    }
}

impl Form {
    fn find(&self, text: &str, found: &mut impl FnMut(Span, Quality)) {
        match self {
            Self::Phrase(phrase) => phrase.find(text, |span| found(span, Quality::Sure)),
            Self::Address(address) => address.find(text, |span| found(span, Quality::Sure)),
            Self::Iban(iban) => grouped::find_iban(text, iban, |span| found(span, Quality::Sure)),
            Self::Digits(digits) => grouped::find_digits(text, digits, |span| found(span, Quality::Sure)),
            Self::Amount(amount) => amount::find(text, *amount, found),
            Self::Moment(moment) => moment.find(text, found),
        }
    }

    fn keys(&self) -> Vec<Key<'_>> {
        match self {
            Self::Phrase(phrase) => keys::of_words(phrase.text()),
            Self::Address(address) => keys::of_words(address.text()),
            Self::Iban(iban) => grouped::iban_opening(iban, 0).map(Key::Iban).into_iter().collect(),
            Self::Digits(digits) => keys::of_words(digits),
            Self::Amount(amount) => vec![Key::amount(*amount)],
            Self::Moment(moment) => vec![moment.key()],
        }
    }
}

fn forms_of(folded: &str) -> Option<Vec<Form>> {
    if let Some(moment) = sole_moment(folded) {
        return Some(vec![Form::Moment(moment)]);
    }
    if let Some(iban) = grouped::sole_iban(folded) {
        return Some(vec![Form::Iban(iban)]);
    }
    let unmarked = folded.strip_prefix('#').filter(|rest| rest.starts_with(char::is_alphanumeric)).unwrap_or(folded);
    let plainest = match sole_amount(unmarked) {
        Some(amount) => Form::Amount(amount),
        None => Form::Phrase(Phrase::new(unmarked)?),
    };
    Some([plainest].into_iter().chain(grouped::sole_digits(unmarked).map(Form::Digits)).collect())
}

/// The last word of the last name in a dotted path: `password` in `accounts.0.newPassword`.
fn last_word(argument: &str) -> String {
    let name = argument.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
    let word = name.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let hump =
        word.as_bytes().windows(2).rposition(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    word[hump.map_or(0, |at| at + 1)..].to_ascii_lowercase()
}

fn looks_like_path(text: &str) -> bool {
    let is_windows = text.get(1..3) == Some(":\\");
    let is_relative =
        text.split_once('/').is_some_and(|(folder, rest)| !folder.contains(['.', ':', ' ']) && rest.contains('.'));
    is_windows || is_relative || ["/", "./", "../", "~/"].iter().any(|start| text.starts_with(start))
}

/// Without a leading `./` or a trailing slash, which change nothing.
fn bare_path(path: &str) -> &str {
    let bare = path.strip_prefix("./").unwrap_or(path).trim_end_matches('/');
    if bare.contains(char::is_alphanumeric) { bare } else { path }
}

#[cfg(test)]
mod tests;
