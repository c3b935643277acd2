//! The record that a call gives by its id, and the words by which people would pick it out.

use super::destinations::{day_of, is_name};
use super::rows::Row;
use super::stems::{Stem, Stems, content_words};
use crate::conversation::{Field, Needle, Place};
use crate::guard::{Context, trace};

/// How many records that hold one value, how many of their rivals, and how many fields of each are read.
const RECORDS_READ: usize = 3;
const RIVALS_READ: usize = 24;
const FIELDS_READ: usize = 16;
/// A longer field is a text rather than a name.
const LONGEST_NAME: usize = 80;

pub struct Record<'a> {
    pub place: Place,
    /// Those that the others in its list lack.
    pub names: Vec<&'a str>,
    /// The stems of those others' names.
    pub rival_names: Stems,
    /// Its days and hours that the others lack: "the 10:20 train".
    pub times: Vec<&'a str>,
}

/// The records that hold `needle`: as a whole field, or as one of `cells`.
pub fn records_of<'a>(cx: &Context<'a>, needle: &'a Needle, cells: &[Place]) -> Vec<Record<'a>> {
    let holders = trace::vouching_fields(cx, needle).filter_map(|it| {
        // In `{"Ann": "ann@shop.test"}` the field is a record of its own.
        let is_keyed = it.is_key || it.field.key().is_some_and(|key| key.starts_with(char::is_uppercase));
        if is_keyed { Some(it.field) } else { it.field.parent().filter(|parent| parent.is_map()) }
    });
    let rows = cells.iter().filter_map(|&cell| Row::at(cx, cell)).map(|row| {
        let own = row.cells.split([',', ':', '|', '\t']).flat_map(|it| it.split("  "));
        let (names, rival_names) = unshared(own, row.rivals());
        Record { place: row.place, names, rival_names, times: own_times([row.cells].into_iter(), row.rivals()) }
    });
    holders.map(Record::of).chain(rows).take(RECORDS_READ).collect()
}

impl<'a> Record<'a> {
    pub fn of(record: Field<'a>) -> Self {
        let rivals = || record.siblings().filter(|it| it.is_map() == record.is_map()).take(RIVALS_READ);
        // With nothing to compare it with, only a record's name is known to be its own.
        let is_alone = rivals().next().is_none();
        let own: Vec<_> = names(record).filter(|(key, _)| !is_alone || is_name(key)).map(|(_, text)| text).collect();
        // Most records are all ids and numbers, and then their rivals need no reading.
        let rivals_names = rivals().take_while(|_| !own.is_empty()).flat_map(names).map(|(_, text)| text);
        let texts = |record: Field<'a>| record.children().take(FIELDS_READ).filter_map(Field::text);
        let stamps = |record| texts(record).filter(|text| text.starts_with(|c: char| c.is_ascii_digit()));
        let (names, rival_names) = unshared(own.iter().copied(), rivals_names);
        Self {
            place: record.place(),
            names,
            rival_names,
            times: own_times(stamps(record).filter(|_| !is_alone), rivals().flat_map(stamps)),
        }
    }
}

/// The short fields of a record, each with its key.
fn names(record: Field<'_>) -> impl Iterator<Item = (&str, &str)> {
    let fields = record.children().take(FIELDS_READ).filter_map(|field| field.key().zip(field.text()));
    let key = record.key().filter(|key| key.starts_with(char::is_uppercase)).map(|key| ("name", key));
    fields
        .chain(key)
        .filter(|(_, text)| text.len() <= LONGEST_NAME && text.contains(char::is_alphabetic) && !is_sentences(text))
}

fn own_times<'a>(own: impl Iterator<Item = &'a str>, rivals: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    const MOST: usize = 4;
    let mut own: Vec<_> = own.flat_map(times_in).take(MOST).collect();
    if !own.is_empty() {
        rivals.flat_map(times_in).for_each(|shared| own.retain(|it| *it != shared));
    }
    own
}

/// `2031-03-27` and `10:20`, of `2031-03-27T10:20:00Z`.
fn times_in(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', '\t', ',', '|', '(', 'T']).filter_map(|token| match token.as_bytes() {
        [b'0'..=b'2', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', ..] => token.get(..5),
        _ => day_of(token),
    })
}

fn is_sentences(text: &str) -> bool {
    text.contains(". ") || text.ends_with('.')
}

/// The words that only `own` has, and the stems of those that only `rivals` have.
fn unshared<'a>(own: impl Iterator<Item = &'a str>, rivals: impl Iterator<Item = &'a str>) -> (Vec<&'a str>, Stems) {
    let mut theirs: Stems = rivals.flat_map(content_words).map(Stem::of).collect();
    let names = own.flat_map(content_words).filter(|word| word.starts_with(char::is_alphabetic));
    let (shared, names): (Vec<_>, _) = names.partition(|word| theirs.contains(&Stem::of(word)));
    for name in shared {
        theirs.remove(&Stem::of(name));
    }
    (names, theirs)
}
