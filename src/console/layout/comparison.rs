//! A call beside an earlier one, or beside its edit.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::arguments::value_text;
use super::glyph::width_within;
use super::{Ink, Page, Text, shorten, words};
use crate::protocol::views::{Case, EarlierCall};
use crate::text::arguments::arguments;

pub fn earlier_call(page: &mut Page, case: &Case, earlier: &EarlierCall) {
    let row = &earlier.row;
    let age = words::duration(case.row.time.duration_since(row.time));
    let (ending, ink) = words::ending(row);
    let outcome = row.outcome.map_or_else(|| "outcome unknown".into(), |outcome| format!("outcome {outcome}"));
    let title = Text::of(format!("Earlier call to {}", row.tool), Ink::Strong).dot(format!("{age} before"), Ink::Text);
    page.heading(title.dot(ending, ink).dot(outcome, Ink::Text));
    let titles = [format!("EARLIER {}", row.decision), format!("THIS {}", case.row.decision)];
    side_by_side(page, (&titles[0], &earlier.call.arguments), (&titles[1], &case.call.arguments));
}

/// Two sets of arguments, with `=` where they agree and `~` where they do not.
pub fn side_by_side(page: &mut Page, left: (&str, &Map<String, Value>), right: (&str, &Map<String, Value>)) {
    let sides = [arguments(left.1), arguments(right.1)];
    let values = sides.each_ref().map(|side| side.iter().map(|it| (&it.name, it.value)).collect::<HashMap<_, _>>());
    let all = || sides.iter().rev().flatten();
    let names = all().map(|it| width_within(&it.name, 20).unwrap_or(20)).fold(8, usize::max);
    let room = page.width().saturating_sub(names + 6) / 2;
    page.line(Text::default().pad(names + 4).cell(left.0, room, Ink::Muted).then(right.0, Ink::Muted));
    let mut listed = HashSet::new();
    for argument in all().filter(|it| listed.insert(&it.name)) {
        let pair = values.each_ref().map(|side| side.get(&argument.name));
        let (sign, ink) = if pair[0] == pair[1] { ("= ", Ink::Muted) } else { ("~ ", Ink::Warning) };
        let [old, new] = pair.map(|it| it.map_or_else(|| Text::of("absent", Ink::Muted), |it| value_text(it, [])));
        let start = Text::of(sign, ink).cell(&argument.name, names, Ink::Text);
        if pair[0] == pair[1] || [&old, &new].iter().all(|side| width_within(side.as_str(), room).is_some()) {
            page.line(start.cell(old.as_str(), room, Ink::Value).then(shorten(new.as_str(), room), Ink::Value));
        } else {
            page.line(start);
            for (sign, ink, side) in [("  -│ ", Ink::Minus, old), ("  +│ ", Ink::Plus, new)] {
                page.guttered(Text::of(sign, ink), Text::of(sign, ink), side);
            }
        }
    }
}
