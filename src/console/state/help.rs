//! The help: this tab's keys, and what the marks mean.

use super::{Areas, Dialog, State, inside};
use crate::console::keys;
use crate::console::layout::{Ink, Page, Text, words};
use crate::protocol::Origin;

const ORIGINS: [(Origin, &str); 5] = [
    (Origin::User, "In the user's own words"),
    (Origin::Confirmed, "Proposed by the agent, and agreed to by the user"),
    (Origin::Fact, "A field of a tool's record, the system prompt or a fact"),
    (Origin::Untrusted, "Found only in text that anyone could have written"),
    (Origin::Nowhere, "No source found: the agent composed it"),
];

impl State {
    pub fn help(&self, width: usize) -> Page {
        let mut page = Page::new(width);
        let mut entry = |term: Text, meaning: &str| page.labelled(term.pad(14), Text::of(meaning, Ink::Text));
        keys::bindings(self.tab).for_each(|binding| entry(Text::of(binding.label, Ink::Key), binding.help));
        page.heading(Text::of("Where a value came from, which is not whether it is right", Ink::Strong));
        let mut entry = |term: Text, meaning: &str| page.labelled(term.pad(14), Text::of(meaning, Ink::Text));
        for (origin, meaning) in &ORIGINS {
            let (word, ink) = words::origin(origin);
            entry(Text::of(word, ink), meaning);
        }
        entry(Text::of("▸", Ink::Bad), "An argument that a check objects to");
        entry(Text::of("\u{202E}", Ink::Value), "A character that would be invisible");
        entry(Text::of("↵  →  ␣", Ink::Muted), "In a value: a line break, a tab, a space that ends a row");
        entry(Text::of("A  S  R", Ink::Muted), "Beside a quote: the agent, the system prompt, a tool's result");
        page
    }

    pub(super) fn scroll_help(&mut self, top: usize, by: isize) {
        let room = inside(Areas::of(self).body);
        let last = self.help(room.width.into()).height().saturating_sub(room.height.into());
        self.dialog = Some(Dialog::Help { top: top.saturating_add_signed(by).min(last) });
    }
}
