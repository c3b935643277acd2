//! Keys and the mouse. No click or wheel ever decides anything.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Size};

use super::dialog::Confirm;
use super::{Areas, Dialog, Focus, State, Tab};
use crate::console::event::{Effect, Order, Query};
use crate::console::keys::{self, Action, Key};
use crate::console::layout::{Ink, shorten};
use crate::protocol::operator::Forget;

const WHEEL_ROWS: isize = 3;

impl State {
    pub(super) fn on_terminal(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => {
                self.notice = None;
                self.note_key();
                if let Err(why) = self.on_key(key) {
                    self.tell(Ink::Warning, why);
                }
            }
            Event::Key(_) => {}
            Event::Paste(text) => self.on_paste(&text),
            Event::Mouse(mouse) => self.on_mouse(mouse),
            Event::Resize(width, height) => {
                self.size = Size::new(width, height);
                self.refresh();
            }
            // A window that has just come to the front may catch keys that were meant for the last one.
            Event::FocusGained | Event::FocusLost => {
                self.dialog.take_if(|dialog| matches!(dialog, Dialog::Confirm(_)));
                if let Some(open) = &mut self.case.open {
                    open.shown_since = None;
                }
            }
        }
    }

    fn on_key(&mut self, event: KeyEvent) -> Result<(), String> {
        let key = Key::of(event);
        let action = key.and_then(|key| keys::action(self.tab, key));
        if key == Some(Key::Control('c')) || (Areas::too_small(self.size) && action == Some(Action::Quit)) {
            return self.act(Action::Quit);
        }
        if Areas::too_small(self.size) {
            return Ok(());
        }
        if event.code == KeyCode::Char('y') && self.dialog_overflows() {
            return Err("All of this must be on screen first. Enlarge the window, or go back.".into());
        }
        match (self.dialog.take(), action) {
            (Some(dialog), _) => self.on_dialog_key(dialog, event),
            (None, Some(action)) => self.act(action),
            (None, None) => {
                self.note_stray_input();
                Ok(())
            }
        }
    }

    fn dialog_overflows(&self) -> bool {
        matches!(&self.dialog, Some(dialog @ Dialog::Confirm(_)) if !dialog.fits(Areas::of(self).dialog))
    }

    /// Whether the footer shows `action` as one that would do something now.
    pub fn offers(&self, action: Action) -> bool {
        // The footer is part of the frame that shows the last rows.
        let read = self.case.open.as_ref().filter(|open| open.unseen_after(Areas::of(self).upper.height) == 0);
        match action {
            Action::Approve => self.answerable().is_ok() && read.is_some(),
            Action::Edit => self.answerable().is_ok() && read.is_some_and(|open| open.sheet.case.editable),
            Action::Deny => self.answerable().is_ok(),
            Action::Pause | Action::Stop | Action::Clear | Action::Revoke => {
                self.offline.is_none() && self.session_question(action).is_ok()
            }
            Action::Forget => self.offline.is_none() && self.learned.selected().is_some(),
            Action::Replay | Action::Open => self.offline.is_none() && self.selected_row().is_some(),
            Action::Match(_) | Action::Focus(_) => self.panes().is_some(),
            _ => true,
        }
    }

    fn act(&mut self, action: Action) -> Result<(), String> {
        match action {
            Action::Approve => self.begin_approval()?,
            Action::Deny => self.begin_denial()?,
            Action::Edit => self.begin_edit()?,
            Action::Pause | Action::Stop | Action::Clear | Action::Revoke => {
                self.ask_first(self.session_question(action))?
            }
            Action::Forget => self.ask_first(self.forget_question())?,
            Action::Replay => {
                self.ask(Query::Replay(self.selected_row().ok_or("There is nothing to replay.")?.decision))
            }
            Action::Period => self.next_period(),
            Action::Verify => self.verify(true),
            Action::Step(by) => self.step(self.focus, by),
            Action::Page(by) => self.turn_page(by),
            Action::Match(by) => self.go_to_match(by),
            Action::Focus(by) => self.move_focus(by),
            Action::Open if self.shows_case() => self.open_conversation(),
            Action::Open => (self.history.opened, self.zoomed) = (self.selected_row().is_some(), false),
            Action::Back => self.back(),
            Action::Zoom => self.zoomed = !self.zoomed,
            Action::Filter => self.begin_filter(),
            Action::Show(tab) => self.show(tab),
            Action::Help => self.dialog = Some(Dialog::Help { top: 0 }),
            Action::Quit => self.effects.push(Effect::Quit),
        }
        Ok(())
    }

    fn forget_question(&self) -> Result<Confirm, String> {
        let rule = self.learned.selected().ok_or("Nothing has been learned.")?;
        let consequence = format!("{} will reach the backend again when {}.", rule.tool, shorten(&rule.condition, 200));
        let order = Order::Forget(Forget { rule: rule.id.clone() });
        Ok(Confirm::single(format!("Forget {}?", rule.id), "forget", &consequence, order))
    }

    fn on_mouse(&mut self, mouse: MouseEvent) {
        let by = match mouse.kind {
            MouseEventKind::ScrollDown => 1,
            MouseEventKind::ScrollUp => -1,
            MouseEventKind::Down(MouseButton::Left) => 0,
            _ => return,
        };
        match self.dialog {
            Some(Dialog::Help { top }) => return self.scroll_help(top, by * WHEEL_ROWS),
            Some(_) => return,
            None => {}
        }
        let (areas, at) = (Areas::of(self), Position::new(mouse.column, mouse.row));
        if let Some((tab, _)) = Tab::ALL.into_iter().zip(areas.tabs).find(|(_, area)| by == 0 && area.contains(at)) {
            return self.show(tab);
        }
        let panes = [(Focus::List, areas.items), (Focus::Upper, areas.upper), (Focus::Lower, areas.lower)];
        match panes.into_iter().find(|(_, area)| area.contains(at)) {
            Some((Focus::List, area)) if by == 0 => self.click_item(usize::from((at.y - area.y) / areas.item_height)),
            Some((Focus::List, _)) => self.step(Focus::List, by),
            Some((pane, _)) if by == 0 => self.focus = pane,
            Some((pane, _)) => self.step(pane, by * WHEEL_ROWS),
            None => {}
        }
    }

    fn click_item(&mut self, nth_visible: usize) {
        self.focus = Focus::List;
        let cursor = *self.cursor();
        match cursor.top + nth_visible {
            index if index >= cursor.len => {}
            index if index == cursor.index && self.tab == Tab::History => self.history.opened = true,
            index => self.step(Focus::List, index.cast_signed() - cursor.index.cast_signed()),
        }
    }
}
