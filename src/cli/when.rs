//! Times as people give them: a date, a time, or an age.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

use crate::policy::parse_duration;

const FORMS: &str = "give a date such as 2027-01-31, a time such as 2027-01-31T14:30, or an age such as 7d";

/// A date stands for its start.
pub fn since(text: &str) -> Result<Timestamp, &'static str> {
    let ago = || Timestamp::now().checked_sub(parse_duration(text).ok()?).ok();
    text.parse().ok().or_else(|| local(text.parse().ok()?)).or_else(ago).ok_or(FORMS)
}

/// A date stands for its end, so that the day itself is included.
pub fn until(text: &str) -> Result<Timestamp, &'static str> {
    match text.parse::<Date>().ok().filter(|_| !text.contains(['T', 't', ' '])) {
        Some(day) => local(day.at(23, 59, 59, 999_999_000)).ok_or(FORMS),
        None => since(text),
    }
}

/// Swapped ends would otherwise look like a time in which nothing happened.
pub fn check_order(since: Option<Timestamp>, until: Option<Timestamp>) -> anyhow::Result<()> {
    match since.zip(until).filter(|(since, until)| since > until) {
        Some((since, until)) => anyhow::bail!("--since ({}) is later than --until ({})", show(since), show(until)),
        None => Ok(()),
    }
}

fn local(time: DateTime) -> Option<Timestamp> {
    TimeZone::system().to_timestamp(time).ok()
}

/// In this machine's time zone.
pub fn show(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_of_dates_holds_both_of_its_days() {
        assert_eq!(show(since("2027-01-02").unwrap()), "2027-01-02 00:00:00");
        assert_eq!(show(until("2027-01-02").unwrap()), "2027-01-02 23:59:59");
        assert_eq!(show(until("2027-01-02 09:30").unwrap()), "2027-01-02 09:30:00");
        assert_eq!(show(until("2027-01-02 09").unwrap()), "2027-01-02 09:00:00");
        assert_eq!(until("last week"), Err(FORMS));
    }
}
