//! The list of waiting calls, and what stands in its place when there are none.

use super::canvas::Canvas;
use super::case::headline;
use super::table;
use crate::console::layout::{Ink, Text, shorten, words};
use crate::console::state::{Areas, Item, Phase, State, inside};

const HURRY_SECONDS: i64 = 30;

pub fn list(canvas: &mut Canvas, state: &State, areas: &Areas) {
    let queue = &state.queue;
    let filtered = match queue.filter.as_str() {
        "" => Text::default(),
        filter => Text::of(format!("/{}", shorten(filter, 12)), Ink::Accent)
            .dot(format!("{} hidden", queue.hidden()), Ink::Warning),
    };
    if !Areas::is_wide(state.size) {
        let cursor = queue.list.cursor;
        let place = Text::of(format!(" {} of {}", cursor.index + 1, cursor.len), Ink::Strong);
        let next = queue.list.items().iter().skip(cursor.index + 1).take(8).filter_map(|&decision| queue.get(decision));
        let place = next.enumerate().fold(place, |text, (n, item)| {
            text.then(if n == 0 { "  next: " } else { ", " }, Ink::Muted).then(shorten(&item.row.tool, 24), Ink::Muted)
        });
        let room = canvas.line_right(areas.list, &Text::of(" ", Ink::Text).join(filtered).then(" ", Ink::Text));
        canvas.line(room, &place);
        return;
    }
    let none = Text::default();
    canvas.frame(areas.list, Ink::Border, [&Text::of("Waiting, oldest first", Ink::Strong), &none], [&filtered, &none]);
    let width = inside(areas.list).width.into();
    table::items(canvas, state, areas, &queue.list, |&decision, selected| {
        let Some(item) = queue.get(decision) else { return Vec::new() };
        let left = time_left(state, item).map(|(left, ink)| Text::of(left, ink)).unwrap_or_default();
        vec![headline(&item.row, selected, left, width), subline(item)]
    });
}

fn subline(item: &Item) -> Text {
    if let Some(settled) = settled(item) {
        return settled;
    }
    let row = &item.row;
    let mut text = if item.new { Text::of("● ", Ink::Accent) } else { Text::default() };
    if row.waiters > 1 {
        text = text.then(format!("×{} ", row.waiters), Ink::Warning);
    }
    let text = text.then(shorten(&row.session, 12), Ink::Muted);
    row.checks.first().into_iter().fold(text, |text, check| text.dot(check, Ink::Muted))
}

fn settled(item: &Item) -> Option<Text> {
    let (said, ink) = match item.phase {
        _ if !item.row.is_waiting() => words::ending(&item.row),
        Phase::Idle => return None,
        Phase::Sending => ("sending…".into(), Ink::Accent),
        Phase::Unknown => ("outcome unknown".into(), Ink::Warning),
        Phase::Gone => ("no longer waiting".into(), Ink::Muted),
    };
    Some(Text::of(said, ink))
}

/// Offline, the countdown stands still with the rest of the frame.
fn time_left(state: &State, item: &Item) -> Option<(String, Ink)> {
    let deadline = item.row.deadline.filter(|_| item.waits())?;
    let now = state.offline.as_ref().map_or(state.clock.now, |offline| offline.since);
    let ink = if deadline.duration_since(now).as_secs() < HURRY_SECONDS { Ink::Bad } else { Ink::Text };
    Some((words::countdown(deadline, now), ink))
}

/// For the corner of the case.
pub fn fate(state: &State, item: &Item) -> Text {
    let countdown = || {
        let (left, ink) = time_left(state, item)?;
        Some(Text::of("denied in ", Ink::Muted).then(left, ink).then(" unless you act", Ink::Muted))
    };
    settled(item).or_else(countdown).unwrap_or_default()
}

pub fn empty(canvas: &mut Canvas, state: &State, areas: &Areas) {
    let status = &state.status;
    let ruled = status.rulings.allow + status.rulings.escalate + status.rulings.deny;
    let muted = |said: &str| Text::of(said, Ink::Muted);
    let lines = match (&state.offline, status.last_ruling) {
        (Some(_), _) => vec![Text::of("The daemon cannot be reached, so what waits is not known.", Ink::Warning)],
        _ if !state.queue.filter.is_empty() => {
            let said = format!("No match for \"{}\"; {} hidden.", state.queue.filter, state.queue.hidden());
            vec![Text::of(said, Ink::Strong), muted("Esc clears the filter.")]
        }
        (None, Some(last)) => vec![
            Text::of("✓ ", Ink::Good).then("Nothing waiting.", Ink::Strong),
            Text::default(),
            muted(&format!(
                "{} ruled on since {}",
                words::count(ruled as usize, "call"),
                state.clock.tell(status.started)
            )),
            muted(&format!(
                "{} allowed, {} held, {} denied",
                status.rulings.allow, status.rulings.escalate, status.rulings.deny
            )),
            muted(&format!("the last at {}", state.clock.tell(last))),
        ],
        (None, None) if status.agents_connected > 0 => {
            vec![
                Text::of("Nothing waiting.", Ink::Strong),
                muted("An agent is connected, and has proposed no call yet."),
            ]
        }
        (None, None) => {
            let mut lines =
                vec![Text::of("No agent has connected since the daemon started.", Ink::Strong), Text::default()];
            lines.extend(
                FIRST_STEPS.map(|(command, does)| Text::of(command, Ink::Key).pad(31).then(does, Ink::Muted).pad(54)),
            );
            lines
        }
    };
    canvas.titled(areas.list, Ink::Border, &Text::default());
    canvas.centred(inside(areas.list), &lines);
}

const FIRST_STEPS: [(&str, &str); 3] = [
    ("secondkey install claude-code", "guard a coding agent"),
    ("secondkey mcp -- COMMAND", "guard an MCP server"),
    ("secondkey demo", "watch scripted agents"),
];
