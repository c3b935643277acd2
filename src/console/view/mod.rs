//! Draws the state, and changes nothing.

mod canvas;
mod case;
mod chain;
mod chrome;
mod history;
mod policy;
mod queue;
mod sessions;
mod table;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use self::canvas::{Canvas, row};
use super::layout::{Ink, Text};
use super::state::{Areas, Dialog, Focus, SMALLEST, State, Tab, inside};
use super::theme::Theme;

pub fn view(state: &State, theme: &Theme, buffer: &mut Buffer) {
    let screen = buffer.area;
    let canvas = &mut Canvas::new(buffer, theme);
    if Areas::too_small(state.size) {
        let plea = format!("Enlarge to {}x{} to go on.", SMALLEST.width, SMALLEST.height);
        let waiting = format!("{} waiting", state.queue.waiting());
        return canvas.centred(screen, &[Text::of(waiting, Ink::Strong), Text::of(plea, Ink::Warning)]);
    }
    let areas = &Areas::of(state);
    chrome::header(canvas, state, areas);
    chrome::footer(canvas, state, areas);
    if let Some(Dialog::Help { top }) = state.dialog {
        return help(canvas, state, areas.body, top);
    }
    match state.tab {
        _ if state.shows_case() => case::draw(canvas, state, areas),
        Tab::Queue => queue::empty(canvas, state, areas),
        Tab::Sessions => sessions::draw(canvas, state, areas),
        Tab::History => history::draw(canvas, state, areas),
        Tab::Chain => chain::draw(canvas, state, areas),
        Tab::Policy => policy::draw(canvas, state, areas),
    }
    if let Some(dialog) = &state.dialog {
        let cut = if dialog.fits(areas.dialog) { "" } else { "This does not fit; enlarge the window" };
        let none = Text::default();
        canvas.frame(areas.dialog, Ink::Accent, [&dialog.title(), &none], [&Text::of(cut, Ink::Bad), &none]);
        canvas.page(inside(areas.dialog), &dialog.page(inside(areas.dialog).width.into()), 0);
    }
}

fn help(canvas: &mut Canvas, state: &State, frame: Rect, top: usize) {
    let area = inside(frame);
    let page = state.help(area.width.into());
    canvas.titled(frame, Ink::Border, &Text::of("Keys", Ink::Strong));
    canvas.page(area, &page, top);
    canvas.scrollbar(frame.right() - 1, area, (top, area.height.into(), page.height()), Ink::Accent);
}

/// The two pages of a case or a session, inside their frame.
fn panes(canvas: &mut Canvas, state: &State, areas: &Areas) {
    let Some(panes) = state.panes() else {
        return canvas.centred(inside(areas.detail), &[not_loaded(state)]);
    };
    canvas.page(areas.upper, panes.upper, panes.scroll.upper);
    // The first row keeps the title of what is under it, however far that has scrolled.
    let (top, lower) = (panes.scroll.lower, areas.lower);
    if let Some(title) = panes.lower.heading_over(top) {
        canvas.page_row(row(lower, 0), title);
    }
    let lower = Rect { y: lower.y + 1, height: lower.height.saturating_sub(1), ..lower };
    canvas.page(lower, panes.lower, top + 1);

    let sides = [
        (Focus::Upper, areas.upper, panes.scroll.upper, panes.upper.height()),
        (Focus::Lower, lower, top, panes.lower.height().saturating_sub(1)),
    ];
    for (pane, area, top, total) in sides {
        let ink = if state.focus == pane { Ink::Accent } else { Ink::Muted };
        canvas.scrollbar(areas.detail.right().saturating_sub(1), area, (top, area.height.into(), total), ink);
        for n in (0..area.height.into()).filter(|_| state.focus == pane) {
            canvas.line(Rect { x: areas.detail.x, width: 1, ..row(area, n) }, &Text::of("┃", Ink::Accent));
        }
    }
}

/// In place of something that has not arrived, so that it never looks empty.
fn not_loaded(state: &State) -> Text {
    match (&state.offline, &state.load_problem) {
        (Some(_), _) => Text::of("This cannot be loaded while offline.", Ink::Warning),
        (None, Some(problem)) => Text::of(problem, Ink::Bad),
        (None, None) => Text::of("Loading…", Ink::Muted),
    }
}
