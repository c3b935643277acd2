//! Lists and tables for people. Every cell is escaped here.

use jiff::Timestamp;
use unicode_width::UnicodeWidthStr;

use crate::cli::{counted, when};
use crate::protocol::views::{Counts, Row, SessionState, SessionSummary, Stats, Status};
use crate::protocol::{Resolution, VERSION};
use crate::text::escape;

/// A longer cell pushes the rest of its own line along, instead of widening its column.
const WIDEST_COLUMN: usize = 38;

pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| escape(&cell).into_owned())).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].width().min(WIDEST_COLUMN)).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let padded =
            |(cell, width): (&String, usize)| format!("{cell}{}", " ".repeat(width.saturating_sub(cell.width()) + 2));
        format!("{}\n", row.iter().zip(widths).map(padded).collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}

fn titled<const N: usize>(titles: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    table(std::iter::once(titles.map(String::from)).chain(rows))
}

/// The verdict, and what became of an escalation.
pub fn standing(row: &Row) -> String {
    let verdict = match (&row.answer, row.resolution) {
        (Some(answer), None) => format!("approved by {}, not yet collected", answer.by),
        (Some(answer), Some(resolution)) if answer.approved && resolution != Resolution::Approved => {
            format!("approved by {}, then {resolution}", answer.by)
        }
        (Some(answer), Some(resolution)) => format!("{resolution} by {}", answer.by),
        (None, Some(resolution)) => resolution.to_string(),
        (None, None) if row.is_waiting() => "waiting".into(),
        (None, None) if row.would_be != row.verdict => format!("{} (shadow: {})", row.verdict, row.would_be),
        (None, None) => row.verdict.to_string(),
    };
    if row.against_ruling { format!("{verdict}, but it ran") } else { verdict }
}

pub fn pending(rows: &[Row]) -> String {
    if rows.is_empty() {
        return "Nothing is waiting.\n".into();
    }
    let line = |row: &Row| {
        let left = row.deadline.map_or(0, |deadline| deadline.duration_since(Timestamp::now()).as_secs().max(0));
        let tool = if row.waiters > 1 { format!("{} (x{})", row.tool, row.waiters) } else { row.tool.clone() };
        let expires = format!("{}:{:02}", left / 60, left % 60);
        [row.decision.to_string(), expires, row.session.clone(), tool, row.reason.clone().unwrap_or_default()]
    };
    titled(["ID", "EXPIRES", "SESSION", "TOOL", "WHY"], rows.iter().map(line))
}

pub fn history(rows: &[Row]) -> String {
    table(rows.iter().map(|row| {
        let call = format!("{} {}", row.tool, row.summary);
        [row.decision.to_string(), when::show(row.time), row.session.clone(), standing(row), row.checks.join(","), call]
    }))
}

pub fn state(session: &SessionSummary) -> String {
    let state = match session.state {
        SessionState::Running => "running",
        SessionState::Paused => "paused",
        SessionState::Stopped => "stopped",
    };
    if session.injected { format!("{state}, has read an injection") } else { state.into() }
}

pub fn sessions(sessions: &[SessionSummary]) -> String {
    if sessions.is_empty() {
        return "No agent has connected yet.\n".into();
    }
    let line = |it: &SessionSummary| {
        let (agent, active) = (it.agent.clone().unwrap_or_default(), when::show(it.last_active));
        [it.session.clone(), agent, active, counts(it.rulings), it.waiting.to_string(), state(it)]
    };
    titled(["SESSION", "AGENT", "LAST ACTIVE", "RULINGS", "WAITING", "STATE"], sessions.iter().map(line))
}

fn counts(Counts { allow, escalate, deny }: Counts) -> String {
    format!("{allow} allowed, {escalate} held, {deny} denied")
}

pub fn stats(stats: &Stats) -> String {
    let sum = |of: fn(&Counts) -> u64| stats.periods.iter().map(|period| of(&period.counts)).sum();
    let total = counts(Counts { allow: sum(|it| it.allow), escalate: sum(|it| it.escalate), deny: sum(|it| it.deny) });
    let lines = stats.checks.iter().map(|it| {
        let [asked, approved, refused, denied, shadowed] =
            [it.asked, it.approved, it.refused, it.denied, it.shadowed].map(|n| n.to_string());
        [it.check.clone(), asked, approved, refused, denied, shadowed]
    });
    let checks = match stats.checks.is_empty() {
        true => "No check found anything.\n".into(),
        false => titled(["CHECK", "ASKED", "APPROVED", "REFUSED", "DENIED OUTRIGHT", "IN SHADOW"], lines),
    };
    let ends = stats.periods.first().zip(stats.periods.last());
    let time = ends.map(|(first, last)| format!(", from {} to {}", when::show(first.since), when::show(last.until)));
    format!("{total}{}\n\n{checks}", time.unwrap_or_default())
}

pub fn status(status: &Status) -> String {
    let mut lines = vec![
        ("daemon", format!("secondkey {}, pid {}, since {}", status.version, status.pid, when::show(status.started))),
        ("ledger", format!("{} in {}", counted(status.head, "entry"), status.ledger)),
    ];
    if status.version != VERSION {
        lines.push(("PROBLEM", format!("this program is {VERSION}; restart the daemon with `secondkey stop`")));
    }
    lines.extend(status.storage_problem.iter().map(|problem| ("PROBLEM", format!("nothing is allowed: {problem}"))));
    for policy in &status.policies {
        let (source, mode) = (
            policy.path.as_deref().unwrap_or("built-in protection only"),
            if policy.shadow { ", in shadow mode" } else { "" },
        );
        lines.push(("policy", format!("{}: {source}{mode}", policy.name)));
        lines.extend(policy.problem.iter().flat_map(|problem| problem.lines()).map(|line| ("PROBLEM", line.into())));
    }
    lines.extend([
        ("waiting", status.waiting.to_string()),
        ("rulings", format!("{} since it started", counts(status.rulings))),
        (
            "connected",
            format!("{}, {}", counted(status.agents_connected, "agent"), counted(status.consoles, "console")),
        ),
        ("desktop", if status.desktop { "notifications are shown" } else { "none found" }.into()),
    ]);
    table(lines.into_iter().map(|(name, value)| [name.into(), value]))
}
