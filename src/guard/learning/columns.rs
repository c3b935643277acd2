//! Numbers the facts of a tool and their values, so that a call is a short row of bytes.

use serde::{Deserialize, Serialize};

use super::facts::{Facts, digest, is_category};
use crate::guard::event::is_default;

/// A set of columns, or of one column's values, fits a `u64`.
const MOST_COLUMNS: usize = 64;
const MOST_VALUES: usize = 62;

/// The fact was not given, or has too many values to learn from.
pub const ABSENT: u8 = 0;
/// A value that no lesson had.
const NEW: u8 = 63;

/// For each column, the number of the call's value.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row(#[serde(with = "hex")] Vec<u8>);

impl Row {
    pub fn at(&self, column: usize) -> u8 {
        self.0.get(column).copied().unwrap_or(ABSENT)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Known {
    digest: u64,
    successes: u64,
    /// Kept only once a refusal had it, and only if it reads like a category.
    #[serde(default, skip_serializing_if = "is_default")]
    text: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    /// Value number 1 comes first. `None` once there were too many: an identifier, an amount or a time.
    values: Option<Vec<Known>>,
    /// Whether any value has come twice.
    repeats: bool,
}

impl Column {
    pub fn is_open_ended(&self) -> bool {
        self.values.is_none()
    }

    /// Whether it tells calls apart, as an identifier or a time does.
    pub fn is_unique(&self) -> bool {
        self.is_open_ended() || !self.repeats
    }

    fn known(&self, value: u8) -> Option<&Known> {
        self.values.as_ref()?.get(usize::from(value).checked_sub(1)?)
    }

    /// How many calls with this value have ever succeeded.
    pub fn successes(&self, value: u8) -> u64 {
        self.known(value).map_or(0, |known| known.successes)
    }

    pub fn text(&self, value: u8) -> Option<&str> {
        self.known(value)?.text.as_deref()
    }

    fn number_of(&self, facts: &Facts) -> u8 {
        let (Some(values), Some(value)) = (&self.values, facts.get(&self.name)) else { return ABSENT };
        let digest = digest([value]);
        (1..).zip(values).find(|(_, known)| known.digest == digest).map_or(NEW, |(number, _)| number)
    }

    fn enter(&mut self, facts: &Facts, succeeded: bool) -> u8 {
        let mut number = self.number_of(facts);
        self.values.take_if(|values| number == NEW && values.len() == MOST_VALUES);
        let (Some(values), Some(value)) = (&mut self.values, facts.get(&self.name)) else { return ABSENT };
        self.repeats |= number != NEW;
        if number == NEW {
            values.push(Known { digest: digest([value]), ..Known::default() });
            number = values.len() as u8;
        }
        let known = &mut values[usize::from(number) - 1];
        if succeeded {
            known.successes += 1;
        } else if known.text.is_none() && is_category(value) {
            known.text = Some(value.to_owned());
        }
        number
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Columns(Vec<Column>);

impl std::ops::Deref for Columns {
    type Target = [Column];

    fn deref(&self) -> &[Column] {
        &self.0
    }
}

impl Columns {
    pub fn row(&self, facts: &Facts) -> Row {
        Row(self.iter().map(|column| column.number_of(facts)).collect())
    }

    /// Like `row`, and takes note of new facts and values.
    pub fn enter(&mut self, facts: &Facts, succeeded: bool) -> Row {
        for (name, _) in facts.iter() {
            if self.len() < MOST_COLUMNS && self.iter().all(|column| column.name != name) {
                self.0.push(Column { name: name.to_owned(), values: Some(Vec::new()), repeats: false });
            }
        }
        Row(self.0.iter_mut().map(|column| column.enter(facts, succeeded)).collect())
    }
}
