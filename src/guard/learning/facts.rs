//! The facts of a call and the backend's error, in the forms that the learner compares.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::conversation::Call;
use crate::policy::Selection;

const LONGEST_VALUE: usize = 64;
const LONGEST_ERROR: usize = 200;
/// Stands for what was taken out of an error's text.
const BLANK: &str = "…";

/// A stable hash of some texts.
pub fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> u64 {
    let hasher = parts.into_iter().fold(Sha256::new(), |hasher, part| hasher.chain_update(part).chain_update([0xff]));
    // Six bytes, which any reader of JSON keeps exact.
    hasher.finalize().iter().take(6).fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

/// Dotted names, and their values as text. Never empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Facts(BTreeMap<String, String>);

impl Facts {
    pub fn select(learn: &Selection, given: &Map<String, Value>) -> Option<Self> {
        let mut pending: Vec<(String, &Value)> = match learn {
            Selection::None => return None,
            Selection::All => given.iter().map(|(name, value)| (name.clone(), value)).collect(),
            Selection::Named(names) => names.iter().filter_map(|name| Some((name.clone(), at(given, name)?))).collect(),
        };
        let mut facts = BTreeMap::new();
        while let Some((name, value)) = pending.pop() {
            // An object that is keyed by identifiers is one value: its keys are data, not names.
            match value.as_object().filter(|fields| !fields.is_empty() && fields.keys().all(|key| is_category(key))) {
                Some(fields) => pending.extend(fields.iter().map(|(key, value)| (format!("{name}.{key}"), value))),
                None => drop(facts.insert(name, spell(value))),
            }
        }
        (!facts.is_empty()).then_some(Self(facts))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Equal for calls whose facts are all equal.
    pub fn fingerprint(&self) -> u64 {
        digest(self.iter().flat_map(|(name, value)| [name, value]))
    }
}

fn at<'a>(facts: &'a Map<String, Value>, path: &str) -> Option<&'a Value> {
    let mut keys = path.split('.');
    facts.get(path).or_else(|| facts.get(keys.next()?).and_then(|top| keys.try_fold(top, |value, key| value.get(key))))
}

fn spell(value: &Value) -> String {
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        Value::Array(_) | Value::Object(_) => {
            let mut sorted = value.clone();
            sorted.sort_all_objects();
            sorted.to_string()
        }
        other => other.to_string(),
    };
    if text.len() > LONGEST_VALUE { format!("{BLANK}{:x}", digest([text.as_str()])) } else { text }
}

/// Whether a value reads like a state or a kind, and not like a name, an address, an identifier or a sentence.
pub fn is_category(value: &str) -> bool {
    let words = || value.split([' ', '_', '-']);
    value.len() <= 40
        && words().count() <= 5
        && value.chars().all(|letter| letter.is_alphanumeric() || " _-()".contains(letter))
        && value.chars().filter(|letter| letter.is_numeric()).count() <= 3
        && words().filter(|word| word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase)).count() < 2
}

/// `a = 1 and b = 2`, with the values that `may_show` permits.
pub fn condition<'a>(facts: impl Iterator<Item = (&'a str, &'a str)>, may_show: fn(&str) -> bool) -> String {
    let phrase = |(name, value): (&str, &str)| match may_show(value) && !value.is_empty() {
        true => format!("{name} = {value}"),
        false => format!("{name} is the same"),
    };
    facts.map(phrase).collect::<Vec<_>>().join(" and ")
}

/// A fact may have been copied from a tool's result, and the model must not be told a sentence from there.
pub fn is_fit_for_the_model(value: &str) -> bool {
    !value.starts_with(BLANK) && value.split([' ', '_', '-']).count() <= 5 && !value.contains(['/', '@', '\n'])
}

/// An error's text without the values of the call, so that one cause has one wording.
pub fn wording(error: &str, call: &Call, facts: &Facts) -> String {
    let mut text = error[..error.floor_char_boundary(4 * LONGEST_ERROR)].to_owned();
    let arguments = call.leaves().into_iter().map(|leaf| spell(leaf.value));
    let personal = facts.iter().map(|(_, value)| value.to_owned()).filter(|value| !is_category(value));
    for value in arguments.chain(personal).filter(|value| value.len() >= 3) {
        let inside_word = |at: usize| {
            text[..at].ends_with(char::is_alphanumeric) || text[at + value.len()..].starts_with(char::is_alphanumeric)
        };
        let places: Vec<_> = text.match_indices(&value).map(|(at, _)| at).filter(|at| !inside_word(*at)).collect();
        places.iter().rev().for_each(|&at| text.replace_range(at..at + value.len(), BLANK));
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST_ERROR).collect()
}

/// A wording without any number, identifier or address.
pub fn outline(wording: &str) -> String {
    const SEPARATORS: [char; 12] = [' ', '"', '\'', ',', ':', ';', '(', ')', '[', ']', '{', '}'];
    let blank = |piece: &str| {
        let word = piece.trim_end_matches(SEPARATORS);
        let varies = word.contains(|letter: char| letter.is_numeric() || letter == '@');
        format!("{}{}", if varies { BLANK } else { word }, &piece[word.len()..])
    };
    wording.split_inclusive(SEPARATORS).map(blank).collect()
}
