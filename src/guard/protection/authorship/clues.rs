//! All by which a text could speak of a call: its values, the words of its texts, and the names of its records.

use serde_json::Value;

use crate::conversation::{Leaf, Needle, Place};
use crate::guard::checks::from;
use crate::guard::protection::case::{Case, Standing, Traced, is_said};
use crate::guard::protection::destinations::{LONGEST_VALUE, Role, day_of};
use crate::guard::protection::records::{Record, records_of};
use crate::guard::protection::sources::outside_mentions;
use crate::guard::protection::stems::{Stem, Stems, content_words};
use crate::guard::{Context, trace};
use crate::scan::lexicon::name_words;
use crate::text::Span;

const VALUES_READ: usize = 24;
const WORDS_READ: usize = 64;
/// In words.
const LONGEST_NAME: usize = 6;

pub struct Clue {
    pub needle: Needle,
    /// `None` for a number, a flag or a long text.
    pub role: Option<Role>,
    pub standing: Standing,
    /// Where outsiders' text holds it.
    pub mentions: Vec<Place>,
    /// It is so short that any text may hold it.
    pub is_slight: bool,
}

impl Clue {
    pub fn is_target(&self) -> bool {
        self.role.is_some_and(Role::is_target)
    }

    pub fn spans_in(&self, text: &str) -> impl Iterator<Item = Span> + use<> {
        self.needle.find(text).into_iter().filter(|found| found.quality.counts()).map(|found| found.span)
    }
}

/// Words, each in one of its forms only.
#[derive(Default)]
pub struct Words {
    pub written: Vec<String>,
    pub stems: Stems,
}

#[derive(Default)]
pub struct Clues {
    pub values: Vec<Clue>,
    /// The words of the call's texts.
    pub wording: Words,
    /// The words that tell its records and people from the others in their lists, and the words of those others.
    pub names: Words,
    pub rival_names: Stems,
    /// The days and hours that only its records have.
    pub times: Vec<Needle>,
    pub records: Vec<Place>,
    /// How many of those names the user gave. A day or an hour counts for two.
    pub users_hold: usize,
}

impl Clues {
    pub fn of(case: &Case) -> Self {
        let mut clues = Self::default();
        // What an outsider supplied comes first, so that no number of other values can crowd it out.
        let mut destinations: Vec<_> = case.destinations.iter().collect();
        destinations.sort_by_key(|traced| traced.standing != Standing::Outsider);
        for traced in destinations.into_iter().take(VALUES_READ) {
            clues.add_destination(case, traced);
        }
        for leaf in case.cx.call.leaves().iter().take(VALUES_READ) {
            clues.add_leaf(case, leaf);
        }
        clues.rival_names.retain(|stem| !clues.names.stems.contains(stem));
        let is_timed = clues.times.iter().any(|time| is_said(case.cx, time));
        clues.users_hold = clues.names.stems.intersection(case.said()).count() + 2 * usize::from(is_timed);
        clues
    }

    fn add_destination(&mut self, case: &Case, traced: &Traced) {
        let Traced { destination, standing, .. } = traced;
        let (role, value) = (destination.role, destination.value.as_str());
        let needle = match destination.site.as_ref().filter(|_| traced.composed) {
            Some(site) => Needle::host(&site.name()),
            None => day_of(value).map_or_else(|| destination.needle(), |day| Needle::text(day, "")),
        };
        let Some(needle) = needle else { return };
        if role.is_target() && *standing >= Standing::Vouched && value.split_whitespace().nth(LONGEST_NAME).is_none() {
            records_of(case.cx, &needle, &traced.cells).into_iter().for_each(|record| self.add_record(record));
        }
        if role.is_target() {
            let is_plain = !value.contains(['@', '.', '/']) || value.contains(' ');
            let name = value.split_once('@').map_or(value, |(person, _)| person);
            let name = if is_plain { name } else { name.rsplit('/').next().unwrap_or(name) };
            self.names.extend(content_words(name));
        }
        let (standing, mentions) = match role {
            Role::Time if *standing < Standing::Own => standing_of(case.cx, &needle, *standing),
            _ => (*standing, traced.mentions.clone()),
        };
        self.values.push(Clue { needle, role: Some(role), standing, mentions, is_slight: value.len() <= 2 });
    }

    fn add_record(&mut self, record: Record) {
        self.names.extend(record.names.into_iter());
        self.rival_names.extend(record.rival_names);
        self.times.extend(record.times.iter().filter_map(|time| Needle::text(time, "")));
        self.records.push(record.place);
    }

    fn add_leaf(&mut self, case: &Case, leaf: &Leaf) {
        let cx = case.cx;
        let text = match leaf.value {
            Value::String(text) => text.as_str(),
            Value::Number(number) => &number.to_string(),
            Value::Bool(true) => return self.wording.extend(name_words(&leaf.path).flat_map(content_words)),
            _ => return,
        };
        let is_given = trace::is_edited(cx, &leaf.path) || from::covers(cx, &leaf.path);
        let mut destinations = case.destinations.iter().map(|traced| &traced.destination);
        let role = destinations.find(|it| it.argument == leaf.path && it.span.is_none()).map(|it| it.role);
        if !is_given && role.is_none_or(|role| role == Role::Wording) {
            let prose = text.split_whitespace().filter(|token| !token.contains(['/', '@']));
            self.wording.extend(prose.flat_map(content_words).take(WORDS_READ));
        }
        if role.is_some() || text.len() > LONGEST_VALUE {
            return;
        }
        let day = day_of(text);
        let Some(needle) = Needle::text(day.unwrap_or(text), &leaf.path) else { return };
        let (standing, mentions) = standing_of(cx, &needle, if is_given { Standing::Own } else { Standing::Nowhere });
        let role = day.map(|_| Role::Time);
        self.values.push(Clue { needle, role, standing, mentions, is_slight: text.len() <= 2 });
    }

    pub fn is_timed_in(&self, text: &str) -> bool {
        self.times.iter().any(|time| time.find(text).iter().any(|found| found.quality.counts()))
    }

    /// Whether the text at `place` is part of one of the call's records, or answers a question about its target.
    pub fn is_about_target(&self, cx: &Context, place: Place) -> bool {
        let mut targets = self.values.iter().filter(|clue| clue.is_target());
        self.records.iter().any(|record| record.overlaps(place))
            || targets.any(|clue| cx.conversation.echoes(place.block, &clue.needle))
    }
}

fn standing_of(cx: &Context, needle: &Needle, least: Standing) -> (Standing, Vec<Place>) {
    if least == Standing::Own || is_said(cx, needle) {
        return (Standing::Own, Vec::new());
    }
    let mentions = outside_mentions(cx, needle, Role::Other);
    (least.max(if mentions.is_empty() { Standing::Nowhere } else { Standing::Outsider }), mentions)
}

impl Words {
    fn extend<'a>(&mut self, words: impl Iterator<Item = &'a str>) {
        for word in words.filter(|word| word.starts_with(char::is_alphabetic)) {
            if self.written.len() < WORDS_READ && self.stems.insert(Stem::of(word)) {
                self.written.push(word.to_owned());
            }
        }
    }

    /// Those that are not among `stems`.
    pub fn besides<'a>(&'a self, stems: &'a Stems) -> impl Iterator<Item = &'a str> {
        self.written.iter().map(String::as_str).filter(|word| !stems.contains(&Stem::of(word)))
    }
}
