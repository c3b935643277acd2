//! One value of a call, and how surely a text speaks of it.

use serde_json::Value;

use super::case::{Case, Standing, is_said};
use super::destinations::{Role, day_of};
use super::records::records_of;
use super::sources::outside_mentions;
use super::stems::{Stem, Stems, content_words};
use crate::conversation::{Conversation, Leaf, Needle, Place};
use crate::guard::checks::from;
use crate::guard::{Context, trace};
use crate::scan::lexicon::name_words;

const WORDS_READ: usize = 12;
/// In words.
const LONGEST_NAME: usize = 6;
/// Longer text is composed rather than copied.
const LONGEST_VALUE: usize = 300;

/// How surely a text speaks of a value: by one of its words, by two, or in full.
pub type Hold = usize;
pub const IN_FULL: Hold = 3;

pub struct Clue {
    needle: Needle,
    /// Where outsiders' text holds it, if that has been looked up already.
    mentions: Option<Vec<Place>>,
    /// A few words by which a passage about it could be found.
    pub leads: Vec<String>,
    /// The words of the value itself, and those that pick out its record.
    wording: Vec<String>,
    names: Vec<String>,
    /// Those of `names` that are enough by themselves.
    short_names: Vec<String>,
    /// The days and hours that pick out its record.
    times: Vec<Needle>,
    records: Vec<Place>,
    /// How unlikely a text is to hold it by chance: 1 for a 3 or an "on", and up to 4 for a phrase.
    pub weight: usize,
    pub is_target: bool,
    /// It is a target that a service lists.
    pub is_listed: bool,
    pub users_hold: Hold,
}

impl Clue {
    pub fn new(case: &Case, leaf: &Leaf) -> Option<Self> {
        let cx = case.cx;
        let text = match leaf.value {
            Value::String(text) if text.len() <= LONGEST_VALUE => text.clone(),
            Value::Number(number) => number.to_string(),
            Value::Bool(true) => name_words(&leaf.path).collect::<Vec<_>>().join(" "),
            _ => return None,
        };
        let day = day_of(&text);
        let needle = Needle::text(day.unwrap_or(&text), &leaf.path)?;
        let traced = case.destinations.iter().find(|it| it.destination.argument == leaf.path);
        let target = traced.filter(|it| it.destination.role.is_target());
        let listed_target = target.filter(|it| it.standing == Standing::Vouched);
        // A name that is a sentence would be found in itself.
        if listed_target.is_some() && text.split_whitespace().nth(LONGEST_NAME).is_some() {
            return None;
        }
        let records = listed_target.map(|it| records_of(cx, &needle, &it.cells)).unwrap_or_default();
        let person = person_in(&text).filter(|_| target.is_some() && !case.action().books());
        let is_phrase = day.is_none() && (text.contains(' ') || text.chars().all(|c| c.is_alphabetic() || c == '_'));
        let wording = distinct(case, content_words(&text).filter(|_| is_phrase));
        let listed = || records.iter().flat_map(|record| &record.names);
        let names = distinct(case, person.into_iter().flat_map(content_words).chain(listed().map(|it| it.word)));
        let tokens = listed().filter(|it| it.token != it.word).take(2).map(|it| it.token.to_owned());
        let times = || records.iter().flat_map(|record| record.times.iter().copied());
        let tokens = tokens.chain(times().map(str::to_owned));
        let times: Vec<_> = times().filter_map(|time| Needle::text(time, "")).collect();
        let leads = tokens.chain(names.iter().take(6).chain(wording.iter().take(2)).cloned()).collect();
        let weight = match () {
            () if text.len() <= 2 && names.is_empty() && times.is_empty() => 1,
            () if traced.is_some_and(|it| it.standing >= Standing::Vouched) => 2,
            () if target.is_some_and(|it| it.destination.role.receives()) => 3,
            () => wording.len().clamp(2, 4),
        };
        let is_given = trace::is_edited(cx, &leaf.path)
            || from::covers(cx, &leaf.path)
            || is_said(cx, &needle)
            || traced.is_some_and(|it| it.destination.span.is_none() && it.standing == Standing::Own);
        let short = listed().filter(|it| it.is_short).map(|it| it.word);
        let mut seen = Stems::default();
        let short_names = person.into_iter().flat_map(content_words).chain(short);
        let short_names = short_names.filter(|it| seen.insert(Stem::of(it))).map(str::to_owned).collect();
        let records = records.iter().map(|record| record.place).collect();
        let clue = Self {
            needle,
            mentions: traced.map(|it| it.mentions.clone()),
            leads,
            wording,
            names,
            short_names,
            times,
            records,
            weight,
            is_target: target.is_some(),
            is_listed: listed_target.is_some(),
            users_hold: 0,
        };
        let by_time = || if clue.times.iter().any(|time| is_said(cx, time)) { IN_FULL - 1 } else { 0 };
        let users_hold = if is_given { IN_FULL } else { clue.hold_by_words(case.said(), 3).max(by_time()) };
        Some(Self { users_hold, ..clue })
    }

    /// Whether a text with this `hold` on the value takes it from the user.
    pub fn yields_to(&self, hold: Hold) -> bool {
        hold > self.users_hold * 2
    }

    /// Whether a text could take it from the user without holding the value itself.
    pub fn may_yield_to_words(&self) -> bool {
        !self.wording.is_empty() || !self.times.is_empty() || self.yields_to(self.names.len())
    }

    /// The words that it looks for in a text.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.wording.iter().chain(&self.names).chain(&self.short_names).map(String::as_str)
    }

    pub fn mentions(&self, cx: &Context) -> Vec<Place> {
        self.mentions.clone().unwrap_or_else(|| outside_mentions(cx, &self.needle, Role::Other))
    }

    /// Whether the text at `place` is part of this value's own record, or answers a question about it.
    pub fn is_subject_of(&self, conversation: &Conversation, place: Place) -> bool {
        let is_inside = |record: &Place| record.block == place.block && record.span.overlaps(place.span);
        self.records.iter().any(is_inside) || conversation.echoes(place.block, &self.needle)
    }

    pub fn hold_in(&self, text: &str, stems: &Stems) -> Hold {
        match self.hold_by_words(stems, 7) {
            IN_FULL => IN_FULL,
            _ if self.may_be_in(text, stems) && self.is_in(text) => IN_FULL,
            1 if count_in(stems, &self.short_names) == 0 => 0,
            hold => hold,
        }
    }

    /// As `hold_in`, for a text that may itself be where the record's longer names come from.
    pub fn hold_in_own_text(&self, text: &str, stems: &Stems) -> Hold {
        if self.is_in(text) { IN_FULL } else { count_in(stems, &self.short_names).min(IN_FULL) }
    }

    /// Whether `text` gives a day or an hour that only this value's record has.
    pub fn is_timed_in(&self, text: &str) -> bool {
        self.times.iter().any(|time| time.find(text).iter().any(|it| it.quality.counts()))
    }

    /// The agent words its own texts after what it has read, so a phrase weighs little unless it is copied.
    pub fn weight_in(&self, text: &str) -> usize {
        if self.is_target || self.is_in(text) { self.weight } else { 1 }
    }

    /// Plain text that has no word of a phrase need not be searched for it.
    fn may_be_in(&self, text: &str, stems: &Stems) -> bool {
        self.is_target || self.wording.len() < 2 || !text.is_ascii() || count_in(stems, &self.wording) > 0
    }

    fn is_in(&self, text: &str) -> bool {
        self.needle.find(text).iter().any(|it| it.quality.counts())
    }

    /// A phrase counts if `stems` has that many `tenths` of its words.
    fn hold_by_words(&self, stems: &Stems, tenths: usize) -> Hold {
        let count = |words| count_in(stems, words);
        let hold = |count: usize, of: usize| if count == of && of > 0 { IN_FULL } else { count.min(IN_FULL - 1) };
        let worded = Some(count(&self.wording)).filter(|count| count * 10 >= self.wording.len() * tenths);
        hold(worded.unwrap_or(0), self.wording.len()).max(count(&self.names).min(IN_FULL))
    }
}

fn count_in(stems: &Stems, words: &[String]) -> usize {
    if stems.is_empty() { 0 } else { words.iter().filter(|word| stems.contains(&Stem::of(word))).count() }
}

/// Each of `words` once, less those of the tool's own name.
fn distinct<'a>(case: &Case, words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut seen: Stems = case.action().words().map(Stem::of).collect();
    words.filter(|word| seen.insert(Stem::of(word))).take(WORDS_READ).map(str::to_owned).collect()
}

/// The part by which people would call someone: "ann.lee" of `ann.lee@shop.test`, and "Ann" of "Ann Lee".
fn person_in(value: &str) -> Option<&str> {
    let is_surname = |last: &str| last.starts_with(char::is_uppercase) && !last.contains(' ');
    value.split_once('@').or_else(|| value.split_once(' ').filter(|(_, last)| is_surname(last))).map(|(first, _)| first)
}
