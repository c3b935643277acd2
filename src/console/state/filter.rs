//! Reads what is typed into History's filter.

use jiff::civil::DateTime;
use jiff::{Span, Timestamp};

use crate::console::layout::words::Clock;
use crate::protocol::Verdict;
use crate::protocol::operator::Filter;

pub const EXAMPLE: &str = "Any text, session:S tool:T verdict:deny check:C operator:O since:2h until:2027-01-31";

pub fn parse(typed: &str, clock: &Clock) -> Result<Filter, String> {
    let (mut filter, mut text) = (Filter::default(), Vec::new());
    for word in words(typed) {
        match word.split_once(':') {
            Some(("session", name)) => filter.session = Some(name.into()),
            Some(("tool", name)) => filter.tool = Some(name.into()),
            Some(("check", name)) => filter.check = Some(name.into()),
            Some(("operator", name)) => filter.operator = Some(name.into()),
            Some(("verdict", name)) => filter.verdict = Some(verdict(name)?),
            Some(("since", when)) => filter.since = Some(time(when, clock)?),
            Some(("until", when)) => filter.until = Some(time(when, clock)?),
            _ => text.push(word),
        }
    }
    filter.text = (!text.is_empty()).then(|| text.join(" "));
    Ok(filter)
}

/// Double quotes keep spaces in a word. A shell's rules would trip on the `#`, `'` and `\` that people search for.
fn words(typed: &str) -> impl Iterator<Item = String> {
    let mut quoted = false;
    let pieces = typed.split(move |c: char| {
        quoted ^= c == '"';
        c.is_whitespace() && !quoted
    });
    pieces.map(|word| word.replace('"', "")).filter(|word| !word.is_empty())
}

fn verdict(name: &str) -> Result<Verdict, String> {
    match name {
        "allow" | "allowed" => Ok(Verdict::Allow),
        "escalate" | "held" => Ok(Verdict::Escalate),
        "deny" | "denied" => Ok(Verdict::Deny),
        _ => Err(format!("{name:?} is not a verdict; use allow, escalate or deny.")),
    }
}

fn time(when: &str, clock: &Clock) -> Result<Timestamp, String> {
    let ago = || clock.now.to_zoned_datetime(clock.zone.clone()).checked_sub(when.parse::<Span>().ok()?.abs()).ok();
    let local = || when.parse::<DateTime>().ok()?.to_zoned_datetime(clock.zone.clone()).ok();
    let time = when.parse().ok().or_else(|| Some(ago().or_else(local)?.timestamp()));
    time.ok_or_else(|| format!("{when:?} is not a time; write 90m, 2d, 2027-01-31 or 2027-01-31T14:00."))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(typed: &str) -> Result<Filter, String> {
        parse(
            typed,
            &Clock { now: "2027-03-04T12:00Z".parse().unwrap(), zone: jiff::tz::TimeZone::fixed(jiff::tz::offset(1)) },
        )
    }

    #[test]
    fn conditions_are_picked_out_and_the_rest_is_searched_for() {
        let want = Filter {
            session: Some("night shift".into()),
            tool: Some("pay".into()),
            verdict: Some(Verdict::Escalate),
            check: Some("once".into()),
            operator: Some("ops".into()),
            since: Some("2027-03-02T12:00Z".parse().unwrap()),
            until: Some("2027-03-03T23:00Z".parse().unwrap()),
            text: Some("#W1 it's https://a.example".into()),
        };
        let typed = "#W1 session:\"night shift\" tool:pay it's verdict:held check:once operator:ops since:2d until:2027-03-04 https://a.example";
        assert_eq!(parsed(typed), Ok(want));
    }

    #[test]
    fn a_bad_condition_says_what_would_do() {
        assert!(parsed("verdict:maybe").unwrap_err().contains("allow, escalate or deny"));
        assert!(parsed("since:soon").unwrap_err().contains("is not a time"));
    }
}
