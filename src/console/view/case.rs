//! A case beside, or below, the list that it was chosen from. The queue and the history share it.

use super::canvas::Canvas;
use super::table::{self, emphasis};
use super::{panes, queue};
use crate::console::layout::{Ink, Text, shorten, words};
use crate::console::state::{Areas, State, Tab, inside};
use crate::protocol::views::Row;

pub fn draw(canvas: &mut Canvas, state: &State, areas: &Areas) {
    let Some(row) = state.selected_row() else { return };
    match state.tab {
        Tab::Queue => queue::list(canvas, state, areas),
        _ => past_list(canvas, state, areas),
    }
    let open = state.case.open.as_ref();
    let title = Text::of(row.decision.to_string(), Ink::Strong).dot(shorten(&row.session, 40), Ink::Text);
    let agent = open.and_then(|open| open.sheet.case.agent.as_deref());
    let title = agent.into_iter().fold(title, |title, agent| title.dot(shorten(agent, 24), Ink::Muted));
    let fate = match state.queue.selected().filter(|_| state.tab == Tab::Queue) {
        Some(item) => queue::fate(state, item),
        None => Text::of(state.clock.tell(row.time), Ink::Muted),
    };
    let read = match open.filter(|_| state.answerable().is_ok()).map(|open| open.unseen_after(areas.upper.height)) {
        Some(0) => Text::of("The whole call has been shown", Ink::Muted),
        Some(unseen) => Text::badge(&format!("{} unseen", words::count(unseen, "line")), Ink::Warning)
            .then(" Space reads on", Ink::Warning),
        None => Text::default(),
    };
    let below = open.map_or(0, |open| {
        open.sheet.evidence.height().saturating_sub(open.scroll.lower + usize::from(areas.lower.height))
    });
    let more = Text::of(if below > 0 { format!("↓ {below} more") } else { String::new() }, Ink::Muted);
    canvas.frame(areas.detail, Ink::Border, [&title, &fate], [&read, &more]);
    panes(canvas, state, areas);
}

fn past_list(canvas: &mut Canvas, state: &State, areas: &Areas) {
    let list = &state.history.list;
    if !Areas::is_wide(state.size) {
        let place = format!(" {} of {} loaded, newest first", list.cursor.index + 1, list.cursor.len);
        canvas.line(areas.list, &Text::of(place, Ink::Muted));
        return;
    }
    canvas.titled(areas.list, Ink::Border, &Text::of("Newest first", Ink::Strong));
    let width = inside(areas.list).width.into();
    table::items(canvas, state, areas, list, |row, selected| {
        let (ending, ink) = words::ending(row);
        vec![headline(row, selected, Text::default(), width), Text::of(ending, ink)]
    });
}

/// A call's id and tool, with `end` against the right edge.
pub fn headline(row: &Row, selected: bool, end: Text, width: usize) -> Text {
    let (id, left) = (format!("{} ", row.decision), width.saturating_sub(end.width()));
    let tool = shorten(&row.tool, left.saturating_sub(id.len() + 1));
    Text::of(id, Ink::Muted).then(tool, emphasis(selected)).pad(left).join(end)
}
