//! The rows above and below every tab.

use super::canvas::{Canvas, after, row};
use crate::console::event::Audit;
use crate::console::keys::{self, Action, Binding};
use crate::console::layout::{Ink, Text, shorten};
use crate::console::state::{Areas, State, Tab};

pub fn header(canvas: &mut Canvas, state: &State, areas: &Areas) {
    if Areas::is_wide(state.size) {
        canvas.line(areas.header, &Text::of(" second", Ink::Strong).then("key", Ink::Accent));
    }
    for (tab, area) in Tab::ALL.into_iter().zip(areas.tabs) {
        canvas.line(area, &state.tab_title(tab));
    }
    let room = after(areas.header, areas.tabs[Tab::ALL.len() - 1].right().into());
    let link = match state.offline {
        None => Text::of("● live", Ink::Good),
        Some(_) => Text::of("✗ offline", Ink::Bad),
    };
    let (chain, detail, ink) = chain_state(state);
    let operator = Text::of(shorten(&state.operator, 16), Ink::Text).then("  ", Ink::Text);
    let brief = link.clone().then(format!("  {chain}"), ink);
    let briefest = link.clone().then(format!("  {}", chain.trim_end_matches(" verified")), ink);
    let longest_first = [operator.join(brief.clone()).then(detail, Ink::Muted), brief, briefest, link];
    if let Some(status) = longest_first.into_iter().find(|text| text.width() + 2 < room.width.into()) {
        canvas.line_right(room, &status.then(" ", Ink::Text));
    }
    for (n, banner) in state.banners().iter().enumerate() {
        canvas.line(after(row(areas.banners, n), 1), banner);
    }
}

fn chain_state(state: &State) -> (&'static str, String, Ink) {
    match (&state.chain.found, state.chain.percent) {
        (Some((Audit::Broken(_), _)), _) => ("✗ chain broken", String::new(), Ink::Bad),
        (Some((Audit::Unreachable(_), _)), _) => ("chain unchecked", String::new(), Ink::Warning),
        (Some((Audit::Verified(progress), _)), None) => {
            ("✓ chain verified", format!(" to #{}", progress.head), Ink::Good)
        }
        (_, percent) => ("verifying chain", format!(" {}%", percent.unwrap_or(0)), Ink::Muted),
    }
}

pub fn footer(canvas: &mut Canvas, state: &State, areas: &Areas) {
    canvas.page(areas.notice, &state.notice_page(Areas::session_width(state.size)), 0);
    let hint = |label: &str, brief: &str, offered: bool| {
        let (key, word) = if offered { (Ink::Key, Ink::Text) } else { (Ink::Muted, Ink::Muted) };
        Text::of(format!(" {label}"), key).then(format!(" {brief} "), word)
    };
    let mut room = areas.keys;
    let hints: Vec<Text> = if let Some(dialog) = &state.dialog {
        dialog.hints().into_iter().map(|(label, brief)| hint(label, brief, true)).collect()
    } else {
        let of = |binding: &Binding| hint(binding.label, binding.brief, state.offers(binding.keys[0].1));
        let bindings = keys::bindings(state.tab).filter(|binding| !binding.brief.is_empty());
        let (always, others): (Vec<_>, Vec<_>) =
            bindings.partition(|it| matches!(it.keys[0].1, Action::Help | Action::Quit));
        room = canvas.line_right(room, &always.into_iter().map(of).fold(Text::default(), Text::join));
        let back = state.can_go_back().then(|| hint("Esc", "back", true));
        back.into_iter().chain(others.into_iter().map(of)).collect()
    };
    for hint in hints {
        if hint.width() > room.width.into() {
            break;
        }
        room = canvas.line(room, &hint);
    }
}
