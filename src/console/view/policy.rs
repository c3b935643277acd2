//! The policies in force, above the refusals learned from backends.

use super::canvas::Canvas;
use super::not_loaded;
use super::table::{self, emphasis};
use crate::console::layout::{Ink, Text, words};
use crate::console::state::{Areas, State, inside};

pub fn draw(canvas: &mut Canvas, state: &State, areas: &Areas) {
    canvas.titled(areas.summary, Ink::Border, &Text::of("Policies", Ink::Strong));
    canvas.page(inside(areas.summary), &state.policies_page(inside(areas.summary).width.into()), 0);
    canvas.titled(areas.list, Ink::Border, &Text::of("Refusals learned from backends", Ink::Strong));
    if state.learned.items().is_empty() {
        let none = [
            Text::of("Nothing has been learned.", Ink::Strong),
            Text::of("A policy turns this on for a tool with `learn`.", Ink::Muted),
        ];
        let lines = if state.learned.loaded { none.to_vec() } else { vec![not_loaded(state)] };
        return canvas.centred(inside(areas.list), &lines);
    }
    table::items(canvas, state, areas, &state.learned, |rule, selected| {
        let taught: Vec<_> = rule.taught_by.iter().map(ToString::to_string).collect();
        let record = format!("{} ({})", words::count(rule.refusals as usize, "refusal"), taught.join(", "));
        vec![
            Text::of(format!("{} ", rule.id), Ink::Muted)
                .then(&rule.tool, emphasis(selected))
                .then(" is denied when ", Ink::Muted)
                .then(&rule.condition, Ink::Literal),
            Text::of("  the backend said: ", Ink::Muted).then(&rule.error, Ink::Text),
            Text::of(format!("  learned {}", state.clock.tell(rule.learned_at)), Ink::Muted)
                .dot(format!("policy {}", rule.policy), Ink::Muted)
                .dot(record, Ink::Muted),
        ]
    });
}
