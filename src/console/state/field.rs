//! One line of text that the operator types.

use crossterm::event::{Event, KeyEvent};
use tui_input::backend::crossterm::to_input_request;
use tui_input::{Input, InputRequest};

use crate::console::layout::{Flow, Ink, Text, glyphs};
use crate::text::Span;

/// The longest text that a field takes, in bytes.
pub const LONGEST_INPUT: usize = 64 << 10;

/// The part of a field that is around its cursor.
pub fn around_cursor(input: &Input, width: usize) -> Text {
    let text = format!("{} ", input.value());
    let cursor = text.char_indices().nth(input.cursor()).map_or(0, |(at, _)| at);
    let near = text.floor_char_boundary(cursor.saturating_sub(width * 4));
    let before: Vec<_> = glyphs(&text, near, Flow::OneLine).take_while(|glyph| glyph.span.start < cursor).collect();
    let mut used = 0;
    let fitting = before.iter().rev().take_while(|glyph| {
        used += glyph.width;
        used + 12 <= width
    });
    let start = fitting.last().map_or(cursor, |glyph| glyph.span.start);
    let body =
        Text::of(&text[start..], Ink::Value).restyle(Span::new(0, 1).shifted(cursor - start), Ink::Value.reversed());
    Text::of(if start > 0 { "…" } else { "" }, Ink::Muted).join(body)
}

pub fn type_into(input: &mut Input, key: KeyEvent) {
    match to_input_request(&Event::Key(key)) {
        Some(InputRequest::InsertChar(c)) => paste_into(input, c.encode_utf8(&mut [0; 4])),
        Some(request) => drop(input.handle(request)),
        None => {}
    }
}

pub fn paste_into(input: &mut Input, pasted: &str) {
    let mut value = input.value().to_owned();
    if value.len() + pasted.len() <= LONGEST_INPUT {
        // Terminals send the line breaks of a paste as carriage returns.
        let pasted = pasted.replace("\r\n", "\n").replace('\r', "\n");
        value.insert_str(value.char_indices().nth(input.cursor()).map_or(value.len(), |(at, _)| at), &pasted);
        *input = Input::new(value).with_cursor(input.cursor() + pasted.chars().count());
    }
}
