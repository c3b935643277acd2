//! The table of a call's arguments. Every name and value is laid out whole.

use serde_json::{Map, Value};
use unicode_security::{MixedScript, is_potential_mixed_script_confusable_char};

use super::glyph::{Flow, Form, glyphs, width_within};
use super::{Highlight, Ink, Page, Text, words};
use crate::protocol::views::Case;
use crate::protocol::{Evidence, Origin, Trace};
use crate::text::Span;

const WIDEST_NAME: usize = 24;
const ORIGIN_WIDTH: usize = 12;
const NARROWEST_SOURCE: usize = 16;

/// A value with nothing inside it. Unlike a leaf of the guard's, it may be an empty list or object.
#[derive(Debug)]
pub struct Argument<'a> {
    pub path: String,
    /// As in RFC 6901, which a dot in a key cannot confuse.
    pub pointer: String,
    pub value: &'a Value,
}

pub fn arguments(all: &Map<String, Value>) -> Vec<Argument<'_>> {
    fn child<'a>(parent: Option<&Argument>, key: &str, value: &'a Value) -> Argument<'a> {
        let step = key.replace('~', "~0").replace('/', "~1");
        let path = parent.map_or_else(|| key.to_owned(), |parent| format!("{}.{key}", parent.path));
        Argument { path, pointer: format!("{}/{step}", parent.map_or("", |parent| &parent.pointer)), value }
    }
    let mut found = Vec::new();
    let mut stack: Vec<_> = all.iter().rev().map(|(key, value)| child(None, key, value)).collect();
    while let Some(next) = stack.pop() {
        match next.value {
            Value::Array(items) if !items.is_empty() => {
                stack.extend(items.iter().enumerate().rev().map(|(n, item)| child(Some(&next), &n.to_string(), item)));
            }
            Value::Object(fields) if !fields.is_empty() => {
                stack.extend(fields.iter().rev().map(|(key, value)| child(Some(&next), key, value)));
            }
            _ => found.push(next),
        }
    }
    found
}

/// A string gets quotes where it could pass for another type, or where its ends would not show.
pub fn value_text(value: &Value, highlights: Vec<Highlight>) -> Text {
    let Value::String(string) = value else {
        return Text::of(value.to_string(), Ink::Literal);
    };
    let text = Text::of(string, Ink::Value).highlight(highlights);
    let ambiguous = string.is_empty()
        || string.starts_with([' ', '"'])
        || string.ends_with(' ')
        || matches!(string.as_str(), "true" | "false" | "null" | "[]" | "{}")
        || string.parse::<serde_json::Number>().is_ok();
    if ambiguous { Text::of("\"", Ink::Muted).join(text).then("\"", Ink::Muted) } else { text }
}

/// What in a call could deceive the eye.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disguises {
    pub invisible: usize,
    pub look_alikes: usize,
}

impl Disguises {
    pub fn of(case: &Case) -> Self {
        let all = arguments(&case.call.arguments);
        let texts = all.iter().flat_map(|it| [it.path.as_str(), it.value.as_str().unwrap_or_default()]);
        texts.chain([case.call.name.as_str()]).fold(Self::default(), |sum, text| Self {
            invisible: sum.invisible + invisible(text),
            look_alikes: sum.look_alikes + look_alikes(text).count(),
        })
    }
}

fn invisible(text: &str) -> usize {
    let spelled_out = glyphs(text, 0, Flow::Lines).filter(|glyph| matches!(glyph.form, Form::StandIn(_)));
    spelled_out.filter(|glyph| glyph.span.of(text) != "<").count()
}

/// Letters of another script that pass for Latin ones, in a word, address or path that also has Latin letters.
fn look_alikes(text: &str) -> impl Iterator<Item = Highlight> {
    let words = text.split(|c: char| c.is_ascii_whitespace()).scan(0, |at, word| {
        *at += word.len() + 1;
        Some((*at - word.len() - 1, word))
    });
    let mixed =
        |word: &str| !word.is_ascii() && word.contains(|c: char| c.is_ascii_alphabetic()) && !word.is_single_script();
    let passes = |c: char| {
        !c.is_ascii()
            && is_potential_mixed_script_confusable_char(c)
            && unicode_security::skeleton(c.encode_utf8(&mut [0; 4])).all(|c| c.is_ascii_alphanumeric())
    };
    words.filter(move |(_, word)| mixed(word)).flat_map(move |(start, word)| {
        word.char_indices().filter(move |&(_, c)| passes(c)).map(move |(at, c)| Highlight {
            span: Span::new(at, at + c.len_utf8()).shifted(start),
            ink: Ink::Hidden,
            label: format!("look-alike U+{:04X}", u32::from(c)),
        })
    })
}

struct Entry<'a> {
    path: String,
    value: Text,
    trace: Option<&'a Trace>,
    /// The colour of the strictest finding that names it.
    flag: Option<Ink>,
}

impl<'a> Entry<'a> {
    fn new(case: &Case, argument: Argument, trace: Option<&'a Trace>) -> Self {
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
        highlights.extend(look_alikes(string).take(16));
        let in_diff = case.file_edits.iter().any(|edit| edit.arguments.contains(&argument.path));
        let value = if in_diff && highlights.is_empty() && flag.is_none() {
            Text::of("in the diff below", Ink::Muted)
        } else {
            value_text(argument.value, highlights)
        };
        Self { path: argument.path, value, trace, flag }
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

    /// The columns that its value takes, if it can stay on the table's row.
    fn inline_width(&self, room: usize) -> Option<usize> {
        let value = self.value.as_str();
        width_within(value, room)
            .filter(|_| !value.contains(['\n', '\t']) && !self.value.reverses_in(Span::whole(value)))
    }

    fn provenance(&self) -> Text {
        let Some(trace) = self.trace else { return Text::default() };
        let (word, ink) = words::origin(&trace.origin);
        Text::default().cell(word, ORIGIN_WIDTH, ink)
    }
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
    let mut entries = Vec::new();
    for argument in arguments(&case.call.arguments) {
        let is_leaf = !argument.value.is_array() && !argument.value.is_object();
        let trace = traces.next_if(|trace| is_leaf && trace.path == argument.path);
        entries.push(Entry::new(case, argument, trace));
    }
    if entries.is_empty() {
        return page.line(Text::of("No arguments.", Ink::Muted));
    }
    entries.sort_by_key(Entry::rank);

    let name_room = WIDEST_NAME.min(page.width() / 3);
    let names = entries.iter().filter_map(|entry| width_within(&entry.path, name_room)).fold(8, usize::max);
    let value_room = page.width().saturating_sub(names + ORIGIN_WIDTH + NARROWEST_SOURCE + 8).max(5);
    let values = entries.iter().filter_map(|entry| entry.inline_width(value_room)).fold(5, usize::max);
    let titles = Text::of("  ", Ink::Text).cell("ARGUMENT", names, Ink::Muted).cell("VALUE", values, Ink::Muted);
    page.line(titles.cell("ORIGIN", ORIGIN_WIDTH, Ink::Muted).then("SOURCE", Ink::Muted));

    for entry in entries {
        let flag = entry.flag.map_or_else(|| Text::of("  ", Ink::Text), |ink| Text::of("▸ ", ink));
        let name = Text::of(&entry.path, if entry.flag.is_some() { Ink::Strong } else { Ink::Text });
        let start = if width_within(&entry.path, names).is_some() {
            flag.join(name)
        } else {
            page.labelled(flag, name);
            Text::default()
        };
        let start = start.pad(names + 4);
        let from =
            entry.provenance().then(entry.trace.map(|trace| source(case, trace)).unwrap_or_default(), Ink::Muted);
        if entry.inline_width(values).is_some() {
            page.line(start.join(entry.value).pad(names + values + 6).join(from));
        } else {
            page.line(start.then("↓", Ink::Muted).pad(names + values + 6).join(from));
            let gutter = Text::of("  │ ", Ink::Border);
            page.guttered(gutter.clone(), gutter, entry.value);
        }
    }
}
