//! Changes the values of a call's arguments. A string stays a string; anything else is typed as JSON.

use crossterm::event::{KeyCode, KeyEvent};
use serde_json::{Map, Value};
use tui_input::Input;

use super::dialog::{Choice, Confirm};
use super::field::{LONGEST_INPUT, around_cursor, paste_into, type_into};
use crate::console::event::Order;
use crate::console::keys::Key;
use crate::console::layout::{Ink, Page, Text, changed_part, shorten};
use crate::protocol::DecisionId;
use crate::protocol::operator::Approve;
use crate::text::Span;
use crate::text::arguments::arguments;

const VISIBLE_FIELDS: usize = 6;
/// Bytes shown on each side of a change. The rest of the value was read before the edit began.
const CONTEXT: usize = 30;

#[derive(Debug)]
struct Field {
    name: String,
    pointer: String,
    is_string: bool,
    before: String,
    input: Input,
}

#[derive(Debug)]
pub struct Editor {
    approval: Approve,
    arguments: Value,
    /// Never empty.
    fields: Vec<Field>,
    current: usize,
}

impl Editor {
    pub fn new(approval: Approve, all: &Map<String, Value>) -> Result<Self, String> {
        let fields = arguments(all).into_iter().filter_map(|it| {
            let before = it.value.as_str().map_or_else(|| it.value.to_string(), str::to_owned);
            let input = (before.len() <= LONGEST_INPUT).then(|| Input::new(before.clone()))?;
            Some(Field { name: it.name, pointer: it.pointer, is_string: it.value.is_string(), before, input })
        });
        let fields: Vec<_> = fields.collect();
        if fields.is_empty() {
            return Err(format!("This call has no value of {} KB or less to edit.", LONGEST_INPUT >> 10));
        }
        Ok(Self { approval, arguments: Value::Object(all.clone()), fields, current: 0 })
    }

    pub fn decision(&self) -> DecisionId {
        self.approval.decision
    }

    pub fn input(&mut self) -> &mut Input {
        &mut self.fields[self.current].input
    }

    pub fn on_key(&mut self, event: KeyEvent) {
        let count = self.fields.len();
        match Key::of(event) {
            Some(Key::Plain(KeyCode::Tab | KeyCode::Down)) => self.current = (self.current + 1) % count,
            Some(Key::Plain(KeyCode::BackTab | KeyCode::Up)) => self.current = (self.current + count - 1) % count,
            Some(Key::Control('j')) => paste_into(self.input(), "\n"),
            _ => type_into(self.input(), event),
        }
    }

    pub fn lay_out(&self, page: &mut Page) {
        let top = self.current.saturating_sub(VISIBLE_FIELDS / 2).min(self.fields.len().saturating_sub(VISIBLE_FIELDS));
        let visible = || self.fields.iter().enumerate().skip(top).take(VISIBLE_FIELDS);
        let names = visible().map(|(_, it)| Text::of(shorten(&it.name, 24), Ink::Text).width()).fold(0, usize::max);
        for (n, it) in visible() {
            let sign = if it.input.value() == it.before { "  " } else { "~ " };
            let start = Text::of(sign, Ink::Warning).cell(
                &it.name,
                names,
                if n == self.current { Ink::Accent } else { Ink::Muted },
            );
            page.line(if n == self.current {
                start.join(around_cursor(&it.input, page.width().saturating_sub(names + 4)))
            } else {
                start.then(it.input.value(), Ink::Value)
            });
        }
    }

    /// The question that shows every change.
    pub fn review(&self) -> Result<Confirm, String> {
        let (mut edited, mut lines) = (self.arguments.clone(), Vec::new());
        for it in self.fields.iter().filter(|it| it.input.value() != it.before) {
            let typed = it.input.value();
            let value = if it.is_string { Ok(typed.into()) } else { serde_json::from_str(typed) };
            let value = value.map_err(|_| format!("{} needs JSON, such as 12.5, true or \"text\".", it.name))?;
            // What is sent, which is not what was typed if a number had to be rounded.
            let after = &if it.is_string { typed.to_owned() } else { Value::to_string(&value) };
            if let Some(slot) = edited.pointer_mut(&it.pointer) {
                *slot = value;
            }
            let from = Text::of(format!("{}  ", it.name), Ink::Strong).join(change(&it.before, after, Ink::Minus));
            lines.push(from.then("  becomes  ", Ink::Muted).join(change(after, &it.before, Ink::Plus)));
        }
        if lines.is_empty() {
            return Err("Nothing has been changed yet.".into());
        }
        lines.push(Text::of("The edited call is ruled on afresh, and the agent is told what ran.", Ink::Muted));
        let order = Order::Approve(Approve { arguments: edited.as_object().cloned(), ..self.approval.clone() });
        Ok(Confirm::new(format!("Approve {} as edited?", self.decision()), "approve", vec![Choice { lines, order }]))
    }
}

fn change(text: &str, other: &str, ink: Ink) -> Text {
    let changed = changed_part(text, other);
    let start = text.floor_char_boundary(changed.start.saturating_sub(CONTEXT));
    let end = text.ceil_char_boundary(changed.end + CONTEXT);
    let cut = |is_cut: bool| Text::of(if is_cut { "…" } else { "" }, Ink::Muted);
    let body =
        Text::of(&text[start..end], ink).restyle(Span::new(changed.start - start, changed.end - start), ink.reversed());
    cut(start > 0).join(body).join(cut(end < text.len()))
}
