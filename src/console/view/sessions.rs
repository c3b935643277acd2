//! The table of sessions, above the selected one.

use super::canvas::Canvas;
use super::table::{self, Columns, emphasis};
use super::{not_loaded, panes};
use crate::console::layout::{Ink, Text, shorten};
use crate::console::state::{Areas, State, inside};
use crate::protocol::views::{SessionState, SessionSummary};

pub fn draw(canvas: &mut Canvas, state: &State, areas: &Areas) {
    let list = &state.sessions.list;
    canvas.titled(areas.list, Ink::Border, &Text::of("Sessions, most recently active first", Ink::Strong));
    if list.items().is_empty() {
        let said = if list.loaded { Text::of("No session yet.", Ink::Muted) } else { not_loaded(state) };
        canvas.centred(inside(areas.list), &[said]);
    } else {
        rows(canvas, state, areas);
    }
    let summary = state.sessions.sheet.as_ref().map(|sheet| &sheet.detail.summary);
    let title = summary.map(|it| {
        let name = Text::of(shorten(&it.session, 48), Ink::Strong);
        it.agent.iter().fold(name, |name, agent| name.dot(shorten(agent, 24), Ink::Muted))
    });
    canvas.titled(areas.detail, Ink::Border, &title.unwrap_or_default());
    panes(canvas, state, areas);
}

fn rows(canvas: &mut Canvas, state: &State, areas: &Areas) {
    let wide = usize::from(Areas::is_wide(state.size));
    let columns = Columns([
        ("SESSION", 14 + wide * 4),
        ("AGENT", wide * 18),
        ("STATE", 17),
        ("ALLOWED", 7),
        ("HELD", 4),
        ("DENIED", 6),
        ("LAST ACTIVE", 1),
    ]);
    columns.titles(canvas, areas);
    table::items(canvas, state, areas, &state.sessions.list, |it, selected| {
        let (standing, ink) = standing(it);
        let last = format!(
            "{}  {}",
            state.clock.tell(it.last_active),
            shorten(it.last_tool.as_deref().unwrap_or_default(), 40)
        );
        columns.row([
            (&it.session, emphasis(selected)),
            (it.agent.as_deref().unwrap_or_default(), Ink::Muted),
            (&standing, ink),
            (&format!("{:>7}", it.rulings.allow), Ink::Text),
            (&format!("{:>4}", it.rulings.escalate), Ink::Text),
            (&format!("{:>6}", it.rulings.deny), Ink::Text),
            (&last, Ink::Muted),
        ])
    });
}

/// The thing about it that an operator most needs to know.
fn standing(session: &SessionSummary) -> (String, Ink) {
    match session.state {
        SessionState::Stopped => ("stopped".into(), Ink::Bad),
        SessionState::Paused => ("paused".into(), Ink::Warning),
        SessionState::Running if session.injected => ("!! read injection".into(), Ink::Untrusted),
        SessionState::Running if session.waiting > 0 => (format!("{} waiting", session.waiting), Ink::Warning),
        SessionState::Running => ("running".into(), Ink::Good),
    }
}
