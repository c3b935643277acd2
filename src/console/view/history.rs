//! The table of past decisions, under a chart of rulings and the checks that ask most.

use ratatui::layout::Rect;

use super::canvas::{Canvas, after, row};
use super::not_loaded;
use super::table::{self, Columns, emphasis};
use crate::console::layout::{Ink, Text, words};
use crate::console::state::{Areas, CHART_LABEL_WIDTH, State, inside};
use crate::protocol::Verdict;
use crate::protocol::views::{CheckStats, Counts, Row, Stats};

const BARS: [&str; 7] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇"];
/// A check that was answered this often, and approved nine times in ten, probably asks for nothing.
const OFTEN: u64 = 5;

pub fn draw(canvas: &mut Canvas, state: &State, areas: &Areas) {
    summary(canvas, state, areas.summary);
    let history = &state.history;
    let title = match history.typed.as_str() {
        "" => Text::of("Decisions, newest first", Ink::Strong),
        typed => Text::of("Decisions matching ", Ink::Strong).then(typed, Ink::Accent),
    };
    let count = match history.list.items().len() {
        0 => String::new(),
        n => format!("{} of {n}{}", history.list.cursor.index + 1, if history.next.is_some() { "+" } else { "" }),
    };
    let searching = history.awaited.is_some() && !history.typed.is_empty();
    let searching = Text::of(if searching { "searching…" } else { "" }, Ink::Accent);
    canvas.frame(areas.list, Ink::Border, [&title, &searching], [&Text::default(), &Text::of(count, Ink::Muted)]);
    if history.list.items().is_empty() {
        let said = match history.typed.as_str() {
            _ if !history.list.loaded || history.next.is_some() => not_loaded(state),
            "" => Text::of("No call has been ruled on yet.", Ink::Muted),
            _ => Text::of("No decision matches. Esc clears the filter.", Ink::Muted),
        };
        return canvas.centred(inside(areas.list), &[said]);
    }
    rows(canvas, state, areas);
}

fn rows(canvas: &mut Canvas, state: &State, areas: &Areas) {
    let (list, wide) = (&state.history.list, usize::from(Areas::is_wide(state.size)));
    // Measured on more than is in view, so that the columns keep still while the table scrolls.
    let sample = || list.items().iter().take(200).chain(list.visible(areas.capacity()).map(|(row, _)| row));
    let fitted = |title: &'static str, most: usize, length: &dyn Fn(&Row) -> usize| {
        (title, sample().map(length).fold(title.len(), usize::max).min(most))
    };
    let columns = Columns([
        fitted("TIME", 12, &|row| state.clock.tell(row.time).len()),
        fitted("ID", 22, &|row| row.decision.to_string().len()),
        fitted("SESSION", 11 + wide * 5, &|row| row.session.len()),
        fitted("TOOL", 16 + wide * 8, &|row| row.tool.len()),
        fitted("OUTCOME", 24, &|row| words::ending(row).0.len()),
        fitted("CHECK", wide * 18, &|row| row.checks.first().map_or(0, String::len)),
        ("ARGUMENTS", 1),
    ]);
    columns.titles(canvas, areas);
    table::items(canvas, state, areas, list, |row, selected| {
        let (ending, ink) = words::ending(row);
        columns.row([
            (&state.clock.tell(row.time), Ink::Muted),
            (&row.decision.to_string(), Ink::Muted),
            (&row.session, Ink::Text),
            (&row.tool, emphasis(selected)),
            (&ending, ink),
            (row.checks.first().map_or("", String::as_str), Ink::Text),
            (&row.summary, Ink::Muted),
        ])
    });
}

fn summary(canvas: &mut Canvas, state: &State, area: Rect) {
    let left = Areas::chart_width(state.size) + CHART_LABEL_WIDTH + 4;
    let right = after(area, left);
    let left = Rect { width: area.width - right.width, ..area };
    canvas.titled(left, Ink::Border, &Text::of(format!("Rulings, last {}", state.history.period()), Ink::Strong));
    canvas.titled(right, Ink::Border, &Text::of("Checks that ask most", Ink::Strong));
    match &state.history.stats {
        Some(stats) => {
            chart(canvas, stats, inside(left));
            checks(canvas, &stats.checks, inside(right));
        }
        None => canvas.centred(inside(left), &[not_loaded(state)]),
    }
}

/// A row of bars for each verdict, each to its own scale, since allowed calls outnumber the rest by far.
fn chart(canvas: &mut Canvas, stats: &Stats, area: Rect) {
    let of = |counts: &Counts, verdict| match verdict {
        Verdict::Allow => counts.allow,
        Verdict::Escalate => counts.escalate,
        Verdict::Deny => counts.deny,
    };
    for (n, verdict) in [Verdict::Allow, Verdict::Escalate, Verdict::Deny].into_iter().enumerate() {
        let (word, ink) = words::verdict(verdict);
        let counts = || stats.periods.iter().map(|period| of(&period.counts, verdict));
        let most = counts().fold(1, u64::max);
        let label = Text::of(format!("{word:<7}"), ink).then(format!("{:>7} ", counts().sum::<u64>()), Ink::Text);
        let bars = counts().fold(label, |text, count| match count {
            0 => text.then("·", Ink::Border),
            _ => text.then(BARS[(count * 7).div_ceil(most) as usize - 1], ink),
        });
        canvas.line(row(area, n), &bars);
    }
    let axis = canvas.line_right(after(row(area, 3), CHART_LABEL_WIDTH), &Text::of("now", Ink::Muted));
    canvas.line(axis, &Text::of("← earlier", Ink::Muted));
}

fn checks(canvas: &mut Canvas, checks: &[CheckStats], area: Rect) {
    if checks.is_empty() {
        return canvas.centred(area, &[Text::of("No check has stopped a call.", Ink::Muted)]);
    }
    let roomy = usize::from(area.width >= 60);
    let name = usize::from(area.width).saturating_sub(17 + roomy * 25).min(32);
    let columns =
        Columns([("CHECK", name), ("ASKED", 5), ("DENIED", roomy * 6), ("SHADOW", roomy * 6), ("APPROVED", 1)]);
    let titles = columns.row(columns.0.map(|(title, _)| (title, Ink::Muted)));
    let lines = checks.iter().flat_map(|it| {
        let answered = it.approved + it.refused;
        let share = (it.approved * 100).checked_div(answered);
        let needless = answered >= OFTEN && share >= Some(90);
        let share =
            share.map(|share| format!("{share:>3}%{}", if needless { [" !", "  needless?"][roomy] } else { "" }));
        columns.row([
            (&it.check, Ink::Text),
            (&format!("{:>5}", it.asked), Ink::Text),
            (&format!("{:>6}", it.denied), Ink::Muted),
            (&format!("{:>6}", it.shadowed), Ink::Muted),
            (&share.unwrap_or_default(), if needless { Ink::Warning } else { Ink::Text }),
        ])
    });
    for (n, line) in titles.into_iter().chain(lines).take(area.height.into()).enumerate() {
        canvas.line(row(area, n), &line);
    }
}
