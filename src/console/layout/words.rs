//! How origins, endings, counts and times are put wherever they appear.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::Ink;
use crate::protocol::views::Row;
use crate::protocol::{Origin, Resolution, Verdict};

/// A mark and a word, so that colour only repeats them.
pub fn origin(origin: &Origin) -> (&'static str, Ink) {
    match origin {
        Origin::Operator => ("O  operator", Ink::User),
        Origin::User => ("U  user", Ink::User),
        Origin::Confirmed => ("C  confirmed", Ink::Confirmed),
        Origin::System | Origin::Fact | Origin::Field { .. } => ("T  trusted", Ink::Trusted),
        Origin::Untrusted => ("!! UNTRUSTED", Ink::Untrusted),
        Origin::Nowhere => ("?? NOWHERE", Ink::Nowhere),
    }
}

pub fn verdict(verdict: Verdict) -> (&'static str, Ink) {
    match verdict {
        Verdict::Allow => ("allowed", Ink::Good),
        Verdict::Escalate => ("held", Ink::Warning),
        Verdict::Deny => ("denied", Ink::Bad),
    }
}

/// What became of a call. Only a person's answer is put down to a person.
pub fn ending(row: &Row) -> (String, Ink) {
    match (row.verdict, &row.answer, row.resolution) {
        _ if row.against_ruling => ("ran against its ruling".into(), Ink::Bad),
        (Verdict::Allow, ..) if row.would_be != Verdict::Allow => {
            (format!("shadow: would {}", row.would_be), Ink::Shadow)
        }
        (Verdict::Allow, ..) => ("allowed".into(), Ink::Good),
        (Verdict::Deny, ..) => ("denied by policy".into(), Ink::Bad),
        (_, None, None) => ("waiting".into(), Ink::Warning),
        (_, None, Some(Resolution::Expired)) => ("expired unanswered".into(), Ink::Muted),
        (_, None, Some(resolution)) => (resolution.to_string(), Ink::Muted),
        (_, Some(answer), _) if !answer.approved => (format!("denied by {}", answer.by), Ink::Bad),
        (_, Some(answer), None | Some(Resolution::Approved | Resolution::Spent)) => {
            (format!("{} by {}", if answer.edited { "edited" } else { "approved" }, answer.by), Ink::Good)
        }
        (_, Some(_), Some(Resolution::Denied)) => ("approved, then stopped".into(), Ink::Bad),
        (_, Some(_), Some(resolution)) => (format!("approved, then {resolution}"), Ink::Muted),
    }
}

/// `1 line`, `2 lines`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

pub fn duration(duration: SignedDuration) -> String {
    match duration.as_secs().max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        seconds @ ..86_400 => format!("{}h {}m", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{}d {}h", seconds / 86_400, seconds / 3600 % 24),
    }
}

pub fn countdown(deadline: Timestamp, now: Timestamp) -> String {
    match (deadline.as_second() - now.as_second()).max(0) {
        seconds @ ..3600 => format!("{}:{:02}", seconds / 60, seconds % 60),
        _ => duration(deadline.duration_since(now)),
    }
}

/// Tells times by the clock: "3s ago" would go stale on a console that sleeps while nothing happens.
#[derive(Clone, Debug)]
pub struct Clock {
    pub now: Timestamp,
    pub zone: TimeZone,
}

impl Clock {
    pub fn tell(&self, time: Timestamp) -> String {
        let (then, now) = (self.zone.to_datetime(time), self.zone.to_datetime(self.now));
        then.strftime(if then.date() == now.date() { "%H:%M:%S" } else { "%b %d %H:%M" }).to_string()
    }
}
