//! What takes the keys for a while. All but the help open below the case, and never cover it.

use std::time::Instant;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Rect;
use tui_input::Input;

use super::editor::Editor;
use super::field::{around_cursor, paste_into, type_into};
use super::{State, Tab, filter, inside};
use crate::console::event::Order;
use crate::console::keys::{self, Action, Key};
use crate::console::layout::{Ink, Page, Text};
use crate::protocol::DecisionId;

#[derive(Debug)]
pub enum Dialog {
    Help { top: usize },
    Confirm(Confirm),
    Prompt(Prompt),
    Edit(Box<Editor>),
}

#[derive(Debug)]
pub struct Choice {
    /// All that `order` would do, in words.
    pub lines: Vec<Text>,
    pub order: Order,
}

#[derive(Debug)]
pub struct Confirm {
    question: String,
    verb: &'static str,
    /// Never empty. The first is the narrowest.
    choices: Vec<Choice>,
    chosen: usize,
    /// Since when the chosen one has been on screen, whole.
    pub shown_since: Option<Instant>,
    /// The edit that it asks about, to which Esc goes back.
    edit: Option<Box<Editor>>,
}

impl Confirm {
    pub fn new(question: String, verb: &'static str, choices: Vec<Choice>) -> Self {
        Self { question, verb, choices, chosen: 0, shown_since: None, edit: None }
    }

    pub fn single(question: String, verb: &'static str, consequence: &str, order: Order) -> Self {
        Self::new(question, verb, vec![Choice { lines: vec![Text::of(consequence, Ink::Text)], order }])
    }

    pub fn choice(&self) -> &Choice {
        &self.choices[self.chosen]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Note(DecisionId),
    QueueFilter,
    HistoryFilter,
}

#[derive(Debug)]
pub struct Prompt {
    purpose: Purpose,
    input: Input,
    shown_since: Option<Instant>,
}

impl Dialog {
    pub fn prompt(purpose: Purpose, text: &str) -> Self {
        Self::Prompt(Prompt { purpose, input: Input::new(text.into()), shown_since: None })
    }

    pub fn title(&self) -> Text {
        match self {
            Self::Help { .. } => Text::of("Help", Ink::Accent),
            Self::Confirm(confirm) => Text::badge(&confirm.question, Ink::Warning),
            Self::Prompt(Prompt { purpose: Purpose::Note(decision), .. }) => {
                Text::badge(&format!("Deny {decision}?"), Ink::Bad)
            }
            Self::Prompt(_) => Text::of("Filter", Ink::Accent),
            Self::Edit(editor) => Text::of(format!("Edit {}", editor.decision()), Ink::Accent),
        }
    }

    /// Empty for the help, which has the whole body of the screen.
    pub fn page(&self, width: usize) -> Page {
        let mut page = Page::new(width);
        match self {
            Self::Help { .. } => {}
            Self::Confirm(confirm) => confirm.choice().lines.iter().for_each(|line| page.wrap(line.clone())),
            Self::Prompt(prompt) => {
                let label =
                    if let Purpose::Note(_) = prompt.purpose { "Note for the agent (optional): " } else { "/ " };
                page.line(
                    Text::of(label, Ink::Muted).join(around_cursor(&prompt.input, width.saturating_sub(label.len()))),
                );
                if prompt.purpose == Purpose::HistoryFilter {
                    page.wrap(Text::of(filter::EXAMPLE, Ink::Muted));
                }
            }
            Self::Edit(editor) => editor.lay_out(&mut page),
        }
        page
    }

    /// For the footer.
    pub fn hints(&self) -> Vec<(&'static str, &'static str)> {
        match self {
            Self::Help { .. } => vec![("j/k", "scroll"), ("Esc", "close")],
            Self::Confirm(confirm) if confirm.choices.len() == 1 => vec![("y", confirm.verb), ("Esc", "back")],
            Self::Confirm(confirm) => {
                let other = if confirm.choice().order.decision().is_some() { "change scope" } else { "next" };
                vec![("y", confirm.verb), ("s", other), ("Esc", "back")]
            }
            Self::Prompt(Prompt { purpose: Purpose::Note(_), .. }) => vec![("Enter", "deny"), ("Esc", "back")],
            Self::Prompt(_) => vec![("Enter", "apply"), ("Esc", "back")],
            Self::Edit(_) => {
                vec![("Enter", "review"), ("Tab", "next value"), ("Ctrl-j", "new line"), ("Esc", "discard")]
            }
        }
    }

    pub fn fits(&self, frame: Rect) -> bool {
        let room = inside(frame);
        self.page(room.width.into()).height() <= room.height.into()
    }

    pub fn note_drawn(&mut self, frame: Rect, now: Instant) {
        let whole = self.fits(frame);
        if let Self::Confirm(Confirm { shown_since, .. }) | Self::Prompt(Prompt { shown_since, .. }) = self {
            *shown_since = shown_since.or(Some(now)).filter(|_| whole);
        }
    }
}

impl State {
    /// `dialog` has been taken from the state, and is put back if it stays open.
    pub(super) fn on_dialog_key(&mut self, dialog: Dialog, event: KeyEvent) -> Result<(), String> {
        match (dialog, Key::of(event)) {
            (Dialog::Confirm(confirm), Some(Key::Plain(KeyCode::Esc))) => self.dialog = confirm.edit.map(Dialog::Edit),
            (_, Some(Key::Plain(KeyCode::Esc))) => {}
            (Dialog::Help { top }, key) => {
                let by = match key.and_then(|key| keys::action(self.tab, key)) {
                    Some(Action::Step(by)) => by,
                    Some(Action::Page(by)) => by * 8,
                    _ => return Ok(()),
                };
                self.scroll_help(top, by);
            }
            (Dialog::Confirm(confirm), key) => return self.on_confirm_key(confirm, key),
            (Dialog::Prompt(prompt), Some(Key::Plain(KeyCode::Enter))) => return self.submit(prompt),
            (Dialog::Prompt(mut prompt), _) => {
                type_into(&mut prompt.input, event);
                self.dialog = Some(Dialog::Prompt(prompt));
            }
            (Dialog::Edit(editor), Some(Key::Plain(KeyCode::Enter))) => match editor.review() {
                Ok(confirm) => self.dialog = Some(Dialog::Confirm(Confirm { edit: Some(editor), ..confirm })),
                Err(why) => {
                    self.dialog = Some(Dialog::Edit(editor));
                    return Err(why);
                }
            },
            (Dialog::Edit(mut editor), _) => {
                editor.on_key(event);
                self.dialog = Some(Dialog::Edit(editor));
            }
        }
        Ok(())
    }

    fn on_confirm_key(&mut self, confirm: Confirm, key: Option<Key>) -> Result<(), String> {
        match key {
            Some(Key::Plain(KeyCode::Char('y'))) => self.confirm(confirm),
            Some(Key::Plain(KeyCode::Char('s'))) if confirm.choices.len() > 1 => {
                let chosen = (confirm.chosen + 1) % confirm.choices.len();
                self.dialog = Some(Dialog::Confirm(Confirm { chosen, shown_since: None, ..confirm }));
                Ok(())
            }
            _ => {
                self.note_stray_input();
                Err(format!("Nothing was done: only y would {}.", confirm.verb))
            }
        }
    }

    fn submit(&mut self, prompt: Prompt) -> Result<(), String> {
        let text = prompt.input.value();
        match prompt.purpose {
            Purpose::Note(decision) => return self.deny(decision, text, prompt.shown_since),
            Purpose::QueueFilter => self.queue.set_filter(text),
            Purpose::HistoryFilter => match filter::parse(text, &self.clock) {
                Ok(filter) => self.filter_history(text, filter),
                Err(why) => {
                    self.dialog = Some(Dialog::Prompt(prompt));
                    return Err(why);
                }
            },
        }
        Ok(())
    }

    pub(super) fn begin_filter(&mut self) {
        self.dialog = Some(match self.tab {
            Tab::History => Dialog::prompt(Purpose::HistoryFilter, &self.history.typed),
            _ => Dialog::prompt(Purpose::QueueFilter, &self.queue.filter),
        });
    }

    /// Pasted text fills a field, and never counts as keys.
    pub(super) fn on_paste(&mut self, text: &str) {
        match &mut self.dialog {
            Some(Dialog::Prompt(prompt)) => paste_into(&mut prompt.input, text),
            Some(Dialog::Edit(editor)) => paste_into(editor.input(), text),
            Some(Dialog::Confirm(_) | Dialog::Help { .. }) | None => {
                self.dialog = None;
                self.note_stray_input();
                self.tell(Ink::Warning, "Pasted text was ignored.");
            }
        }
    }
}
