//! Dates and timestamps in their common spellings.

use std::sync::LazyLock;

use foldhash::HashMap;
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};

use super::edges::{digit_starts, digits_end, ends_token, starts_token};
use super::{Key, Quality};
use crate::text::Span;
use crate::text::normalise::{is_word, word_end};

/// Each line of the file names one month.
static MONTHS: LazyLock<HashMap<&str, i16>> = LazyLock::new(|| {
    let lines = include_str!("months.txt").lines().zip(1..);
    lines.flat_map(|(names, month)| names.split(' ').map(move |name| (name, month))).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    year: Option<i16>,
    month: i8,
    day: i8,
    time: Option<Time>,
    /// Minutes east of UTC.
    offset: Option<i16>,
}

/// The date, with its year, that all of `folded` spells beyond doubt.
pub fn sole_moment(folded: &str) -> Option<Moment> {
    const LONGEST: usize = 64;
    let mut sole = None;
    let start = digit_starts(folded).next().filter(|_| folded.len() <= LONGEST)?;
    read(folded, start, &mut |span, moment, quality| {
        if span == Span::whole(folded) && quality.counts() && moment.year.is_some() {
            sole = Some(moment);
        }
    });
    sole
}

impl Moment {
    pub(super) fn key(&self) -> Key<'static> {
        Key::Day(self.month, self.day)
    }

    /// Without a time it is midnight, and without an offset it is UTC.
    pub fn in_utc(&self) -> Option<DateTime> {
        let local = Date::new(self.year?, self.month, self.day).ok()?.to_datetime(self.time.unwrap_or_default());
        local.checked_sub(SignedDuration::from_mins(self.offset.unwrap_or_default().into())).ok()
    }

    pub(super) fn find(&self, text: &str, found: &mut impl FnMut(Span, Quality)) {
        let mut compare = |span, written: Moment, quality: Quality| {
            self.agreement(&written).into_iter().for_each(|agreement| found(span, agreement.min(quality)));
        };
        digit_starts(text).for_each(|start| read(text, start, &mut compare));
    }

    fn agreement(&self, written: &Self) -> Option<Quality> {
        fn part<T: PartialEq>(wanted: Option<T>, written: Option<T>) -> Option<Quality> {
            match (wanted, written) {
                (Some(_), None) => Some(Quality::Partial),
                (Some(wanted), Some(written)) if wanted != written => None,
                _ => Some(Quality::Sure),
            }
        }
        // A date alone does not give a time of day, unless that is only the padding of a timestamp.
        let invents_time = written.time.is_none() && self.time.is_some_and(|time| time != Time::midnight());
        if (self.month, self.day) != (written.month, written.day) || invents_time {
            return None;
        }
        let offset = part(self.offset, written.offset)?;
        Some(part(self.year, written.year)?.min(part(self.time, written.time)?).min(offset))
    }
}

/// Gives each reading of the date whose first digit is at `start`.
#[inline]
pub fn read(text: &str, start: usize, reading: &mut impl FnMut(Span, Moment, Quality)) {
    if !matches!(digits_end(text, start) - start, 1 | 2 | 4) {
        return;
    }
    let cursor = Cursor { text, at: start };
    let Some(date) = in_numbers(cursor).or_else(|| day_first(cursor)).or_else(|| month_first(cursor)) else { return };
    let after = Cursor { text, at: date.span.end }.attempt_time();
    let (span, clock) = match (after, time_before(text, date.span.start)) {
        (Some((end, clock)), _) => (Span::new(date.span.start, end), Some(clock)),
        (None, Some((start, clock))) => (Span::new(start, date.span.end), Some(clock)),
        (None, None) => (date.span, None),
    };
    // In "May 20-22" the day is whole, where in "2024-05-20-final" it is part of a name.
    let opens_range = date.year.is_none() && text[span.end..].starts_with('-');
    if !starts_token(text, span.start) || !(ends_token(text, span.end) || opens_range) {
        return;
    }
    let moment = |month: i16, day: i16| {
        const LEAP_YEAR: i16 = 2000;
        let valid = Date::new(date.year.unwrap_or(LEAP_YEAR), month.try_into().ok()?, day.try_into().ok()?).ok()?;
        let (time, offset) = clock.map_or((None, None), |(time, offset)| (Some(time), offset));
        Some(Moment { year: date.year, month: valid.month(), day: valid.day(), time, offset })
    };
    let swapped = if date.either_order && date.month != date.day { moment(date.day, date.month) } else { None };
    let readings = [moment(date.month, date.day), swapped];
    let quality = if readings.iter().all(Option::is_some) { Quality::Ambiguous } else { Quality::Sure };
    readings.into_iter().flatten().for_each(|moment| reading(span, moment, quality));
}

struct Written {
    span: Span,
    year: Option<i16>,
    month: i16,
    day: i16,
    either_order: bool,
}

/// `2024-05-20`, `2024年5月20日`, `20.05.2024`, `5/20/24`.
fn in_numbers(mut cursor: Cursor) -> Option<Written> {
    let start = cursor.at;
    if let Some(year) = cursor.number(4, 4) {
        let separator = cursor.eat(&["-", "/", ".", "年"])?;
        let month = cursor.number(1, 2)?;
        cursor.eat(&[if separator == "年" { "月" } else { separator }])?;
        let day = cursor.number(1, 2)?;
        cursor.eat(&["日"]);
        return Some(Written { span: Span::new(start, cursor.at), year: Some(year), month, day, either_order: false });
    }
    let day = cursor.number(1, 2)?;
    let separator = cursor.eat(&["/", ".", "-"])?;
    let month = cursor.number(1, 2)?;
    cursor.eat(&[separator])?;
    let year =
        cursor.number(4, 4).or_else(|| cursor.number(2, 2).filter(|_| separator == "/").map(|year| 2000 + year))?;
    Some(Written { span: Span::new(start, cursor.at), year: Some(year), month, day, either_order: separator != "." })
}

/// `20 May 2024`, `20th of May`, `20 de mayo de 2024`, `20-May-2024`.
fn day_first(mut cursor: Cursor) -> Option<Written> {
    let start = cursor.at;
    let day = cursor.day()?;
    cursor.eat(&[" of ", " de ", ". ", " ", "-"])?;
    let end = word_end(cursor.text, cursor.at);
    let month = *MONTHS.get(&cursor.text[cursor.at..end])?;
    cursor.at = end;
    let year = cursor.year();
    // In "2 May 20" the month belongs to the day after it.
    let day_follows = year.is_none()
        && cursor
            .attempt(|next| next.eat(&[" "]).and_then(|_| next.day()).filter(|_| ends_token(next.text, next.at)))
            .is_some();
    (!day_follows).then(|| Written { span: Span::new(start, cursor.at), year, month, day, either_order: false })
}

/// `May 20, 2024`, `Sept. 3rd`.
fn month_first(mut cursor: Cursor) -> Option<Written> {
    let before = cursor.text[..cursor.at].strip_suffix(' ')?;
    let before = before.strip_suffix(" the").or(before.strip_suffix('.')).unwrap_or(before);
    let start = before.trim_end_matches(is_word).len();
    let month = *MONTHS.get(&before[start..])?;
    let day = cursor.day()?;
    let year = cursor.year();
    Some(Written { span: Span::new(start, cursor.at), year, month, day, either_order: false })
}

/// A time of day, and its offset from UTC if one is given.
type Clock = (Time, Option<i16>);

/// The time in "3 pm on May 20", and where it starts.
fn time_before(text: &str, date: usize) -> Option<(usize, Clock)> {
    const LONGEST: usize = "12:00:00 p.m.".len();
    let end = text[..date].strip_suffix(" on ")?.len();
    (end.saturating_sub(LONGEST)..end).filter(|&at| text.as_bytes()[at].is_ascii_digit()).find_map(|start| {
        let mut cursor = Cursor { text, at: start };
        cursor.clock().filter(|_| cursor.at == end).map(|clock| (start, clock))
    })
}

#[derive(Clone, Copy)]
struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl Cursor<'_> {
    #[inline]
    fn eat<'o>(&mut self, options: &[&'o str]) -> Option<&'o str> {
        let option = options.iter().find(|option| self.text[self.at..].starts_with(**option))?;
        self.at += option.len();
        Some(option)
    }

    /// Moves on only if `step` succeeds.
    fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut trial = *self;
        step(&mut trial).inspect(|_| *self = trial)
    }

    fn number(&mut self, fewest: usize, most: usize) -> Option<i16> {
        let end = digits_end(self.text, self.at);
        let number = (fewest..=most).contains(&(end - self.at)).then(|| self.text[self.at..end].parse().ok())??;
        self.at = end;
        Some(number)
    }

    fn day(&mut self) -> Option<i16> {
        let day = self.number(1, 2)?;
        self.eat(&["st", "nd", "rd", "th", "er", "º"]);
        Some(day)
    }

    fn year(&mut self) -> Option<i16> {
        self.attempt(|cursor| {
            cursor.eat(&[", ", " del ", " de ", " of ", ". ", " ", ",", "-"])?;
            cursor.number(4, 4).filter(|year| (1800..2200).contains(year))
        })
    }

    /// The time that follows a date, and where it ends.
    fn attempt_time(mut self) -> Option<(usize, Clock)> {
        self.eat(&[", at ", " at ", " a las ", " um ", " à ", " from ", ", ", "t", " "])?;
        self.clock().map(|clock| (self.at, clock))
    }

    fn clock(&mut self) -> Option<Clock> {
        let hour = self.number(1, 2)?;
        let mut sixtieths = || self.attempt(|cursor| cursor.eat(&[":"]).and_then(|_| cursor.number(2, 2)));
        let (minute, second) = (sixtieths(), sixtieths());
        let nanosecond = second.and_then(|_| self.attempt(Self::fraction));
        let half = self.attempt(|cursor| {
            cursor.eat(&[" "]);
            cursor.eat(&["am", "pm", "a.m.", "p.m."]).filter(|_| !cursor.text[cursor.at..].starts_with(is_word))
        });
        let hour = match half {
            Some(half) => hour % 12 + if half.starts_with('p') { 12 } else { 0 },
            None => minute.map(|_| hour)?,
        };
        let [hour, minute, second] = [Some(hour), minute, second].map(|part| part.unwrap_or_default() as i8);
        Some((Time::new(hour, minute, second, nanosecond.unwrap_or_default()).ok()?, self.attempt(Self::offset)))
    }

    fn fraction(&mut self) -> Option<i32> {
        self.eat(&["."])?;
        let digits = &self.text[self.at..digits_end(self.text, self.at)];
        self.at += digits.len();
        Some(digits.parse::<i32>().ok()? * 10_i32.pow(9_u32.checked_sub(digits.len() as u32)?))
    }

    fn offset(&mut self) -> Option<i16> {
        let sign = match self.eat(&["z", " utc", " gmt", "+", "-"])? {
            "+" => 1,
            "-" => -1,
            _ => return Some(0),
        };
        let (hours, minutes) = match self.number(4, 4) {
            Some(both) => (both / 100, both % 100),
            None => (self.number(2, 2)?, self.eat(&[":"]).map_or(Some(0), |_| self.number(2, 2))?),
        };
        Some(sign * (hours * 60 + minutes))
    }
}
