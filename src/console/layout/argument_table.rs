//! The table of a call's arguments. Every name and value is laid out whole.

use std::collections::HashSet;

use super::arguments::value_text;
use super::disguise::look_alikes;
use super::glyph::width_within;
use super::{Highlight, Ink, Page, Text, words};
use crate::protocol::views::Case;
use crate::protocol::{Evidence, Origin, Trace};
use crate::text::Span;
use crate::text::arguments::{Argument, arguments};

const WIDEST_NAME: usize = 24;
const ORIGIN_WIDTH: usize = 12;
const NARROWEST_SOURCE: usize = 16;

struct Entry<'a> {
    name: Text,
    value: Text,
    trace: Option<&'a Trace>,
    /// The colour of the strictest finding that names it.
    flag: Option<Ink>,
}

impl<'a> Entry<'a> {
    fn new(case: &Case, argument: Argument, trace: Option<&'a Trace>, in_diff: bool) -> Self {
        let (mut flag, mut highlights) = (None, Vec::new());
        for finding in &case.findings {
            let ink = if finding.shadow { Ink::Shadow } else { Ink::Bad };
            for evidence in &finding.evidence {
                if let Evidence::Argument { path, span } = evidence
                    && covers(path, &argument.path)
                {
                    flag = flag.or(Some(ink));
                    highlights.extend(span.map(|span| Highlight { span, ink, label: finding.check.clone() }));
                }
            }
        }
        let string = argument.value.as_str().unwrap_or_default();
        // The flag beside the name says as much, and leaves the value on the table's row.
        highlights.retain(|highlight| highlight.span != Span::whole(string) || string.contains(' '));
        let mut highlights = highlights.into_iter().chain(look_alikes(string)).peekable();
        let value = if in_diff && highlights.peek().is_none() && flag.is_none() {
            Text::of("in the diff below", Ink::Muted)
        } else {
            value_text(argument.value, highlights)
        };
        let name = Text::of(&argument.name, if flag.is_some() { Ink::Strong } else { Ink::Text });
        Self { name: name.highlight(look_alikes(&argument.name)), value, trace, flag }
    }

    /// Worst first.
    fn rank(&self) -> (bool, u8) {
        let origin = match self.trace.map(|trace| &trace.origin) {
            Some(Origin::Untrusted) => 0,
            Some(Origin::Nowhere) => 1,
            _ => 2,
        };
        (self.flag.is_none(), origin)
    }

    fn provenance(&self) -> Text {
        let Some(trace) = self.trace else { return Text::default() };
        let (word, ink) = words::origin(&trace.origin);
        Text::default().cell(word, ORIGIN_WIDTH, ink)
    }
}

/// The columns that a name or value takes, if it can stay on the table's row. With a gap in it, it could pose as two cells.
fn inline_width(cell: &Text, room: usize) -> Option<usize> {
    let text = cell.as_str();
    width_within(text, room)
        .filter(|_| !text.contains(['\n', '\t']) && !text.contains("  ") && !cell.reverses_in(Span::whole(text)))
}

/// Whether `path` is `argument` or a list or object around it.
fn covers(path: &str, argument: &str) -> bool {
    argument.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn source(case: &Case, trace: &Trace) -> String {
    let block = trace.places.first().map(|place| place.block);
    let number = block.map(|block| format!("#{block} ")).unwrap_or_default();
    match (&trace.origin, trace.places.as_slice()) {
        (Origin::Operator, _) => "typed in an edit".into(),
        (Origin::User, _) => format!("{number}their own words"),
        (Origin::Confirmed, [_, yes, ..]) => format!("{number}proposed, #{} agreed", yes.block),
        (Origin::Confirmed, _) => number,
        (Origin::System, _) => format!("{number}system prompt"),
        (Origin::Fact, _) => "the application".into(),
        (Origin::Field { tool, field }, _) if field.is_empty() => format!("{number}{tool}"),
        (Origin::Field { tool, field }, _) => format!("{number}{tool}.{field}"),
        (Origin::Untrusted, _) => {
            let quote = case.quotes.iter().find(|quote| Some(quote.block) == block);
            format!("{number}{}", quote.and_then(|quote| quote.source.as_deref()).unwrap_or("outside text"))
        }
        (Origin::Nowhere, _) => "no source found".into(),
    }
}

pub fn table(page: &mut Page, case: &Case) {
    let mut traces = case.traces.iter().peekable();
    let in_diffs: HashSet<_> = case.file_edits.iter().flat_map(|edit| &edit.arguments).collect();
    let mut entries = Vec::new();
    for argument in arguments(&case.call.arguments) {
        let trace = traces.next_if(|trace| argument.is_leaf() && trace.path == argument.path);
        // By name, since a key with dots in it can have the path of an argument that a diff shows.
        let in_diff = in_diffs.contains(&argument.name);
        entries.push(Entry::new(case, argument, trace, in_diff));
    }
    if entries.is_empty() {
        return page.line(Text::of("No arguments.", Ink::Muted));
    }
    entries.sort_by_key(Entry::rank);

    let name_room = WIDEST_NAME.min(page.width() / 3);
    let names = entries.iter().filter_map(|entry| inline_width(&entry.name, name_room)).fold(8, usize::max);
    let value_room = page.width().saturating_sub(names + ORIGIN_WIDTH + NARROWEST_SOURCE + 8).max(5);
    let values = entries.iter().filter_map(|entry| inline_width(&entry.value, value_room)).fold(5, usize::max);
    let titles = Text::of("  ", Ink::Text).cell("ARGUMENT", names, Ink::Muted).cell("VALUE", values, Ink::Muted);
    page.line(titles.cell("ORIGIN", ORIGIN_WIDTH, Ink::Muted).then("SOURCE", Ink::Muted));

    let gutter = Text::of("  │ ", Ink::Border);
    for entry in entries {
        let from =
            entry.provenance().then(entry.trace.map(|trace| source(case, trace)).unwrap_or_default(), Ink::Muted);
        let flag = entry.flag.map_or_else(|| Text::of("  ", Ink::Text), |ink| Text::of("▸ ", ink));
        let start = if inline_width(&entry.name, names).is_some() {
            flag.join(entry.name)
        } else {
            page.guttered(flag.then("╭ ", Ink::Border), gutter.clone(), entry.name);
            Text::default()
        };
        let start = start.pad(names + 4);
        if inline_width(&entry.value, values).is_some() {
            page.line(start.join(entry.value).pad(names + values + 6).join(from));
        } else {
            page.line(start.then("↓", Ink::Muted).pad(names + values + 6).join(from));
            page.guttered(gutter.clone(), gutter.clone(), entry.value);
        }
    }
}
