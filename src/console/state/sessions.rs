//! The sessions, a window on the selected one's conversation, and what an operator can do to it.

use super::dialog::{Choice, Confirm};
use super::{Areas, Dialog, Focus, List, Scroll, State, Tab};
use crate::console::event::{Order, Query};
use crate::console::keys::Action;
use crate::console::layout::{Ink, SessionSheet, Text, shorten};
use crate::protocol::operator::{ControlSession, GetSession};
use crate::protocol::views::{SessionState, SessionSummary};
use crate::protocol::{BlockId, Control};

/// Blocks held at a time. Scrolling past either end moves the window by half.
const WINDOW: BlockId = 200;

#[derive(Debug, Default)]
pub struct Sessions {
    pub list: List<SessionSummary>,
    /// Always of `request`'s session.
    pub sheet: Option<Box<SessionSheet>>,
    pub scroll: Scroll,
    request: Option<GetSession>,
    /// What to show first when the window that was asked for arrives.
    sought: Option<Sought>,
    /// Where Esc goes back to.
    pub came_from: Option<Tab>,
}

#[derive(Clone, Copy, Debug)]
enum Sought {
    Block(BlockId),
    End,
}

impl Sessions {
    pub(super) fn on_list(&mut self, mut sessions: Vec<SessionSummary>) {
        // One that a case led to may be too old for the list.
        let selected = self.list.selected().filter(|_| self.came_from.is_some());
        sessions.extend(selected.filter(|it| sessions.iter().all(|listed| listed.session != it.session)).cloned());
        self.list.replace(sessions, |a, b| a.session == b.session);
    }

    pub(super) fn stop_seeking(&mut self) {
        self.sought = None;
    }
}

impl State {
    pub(super) fn follow_session(&mut self) {
        let Some(selected) = self.sessions.list.selected().filter(|_| self.sessions.sought.is_none()) else { return };
        if self.sessions.request.as_ref().is_none_or(|request| request.session != selected.session) {
            self.open_session(selected.session.clone(), None);
        }
    }

    fn open_session(&mut self, session: String, before: Option<BlockId>) {
        self.sessions.request = Some(GetSession { session, before, limit: WINDOW as usize });
        (self.sessions.sheet, self.sessions.scroll, self.load_problem) = (None, Scroll::default(), None);
        self.fetch_session();
    }

    pub(super) fn fetch_session(&mut self) {
        if let Some(request) = self.sessions.request.clone() {
            self.ask(Query::Session { request, width: Areas::session_width(self.size), clock: self.clock.clone() });
        }
    }

    pub(super) fn open_conversation(&mut self) {
        let Some(open) = &self.case.open else { return };
        let (session, block, from) = (open.sheet.case.row.session.clone(), open.sheet.first_quoted(), self.tab);
        self.show(Tab::Sessions);
        (self.sessions.sought, self.sessions.came_from, self.focus) =
            (Some(block.map_or(Sought::End, Sought::Block)), Some(from), Focus::Lower);
        self.open_session(session, block.map(|block| (block + WINDOW / 2).max(WINDOW)));
    }

    pub(super) fn on_session(&mut self, request: &GetSession, sheet: Box<SessionSheet>) {
        if self.sessions.request.as_ref() != Some(request) {
            return;
        }
        if self.sessions.sheet.as_ref().is_some_and(|shown| shown.detail.marks != sheet.detail.marks) {
            self.withdraw_clearing();
        }
        let height = usize::from(Areas::of(self).lower.height);
        let sessions = &mut self.sessions;
        let sought = sessions.sought.take();
        let summary = &sheet.detail.summary;
        if sought.is_some() && !sessions.list.select(|it| it.session == summary.session) {
            sessions.list.extend(vec![summary.clone()]);
            sessions.list.cursor.step(isize::MAX);
        }
        let top = sessions.scroll.lower;
        let old =
            sessions.sheet.take().filter(|old| request.before.is_some() || top + height < old.conversation.height());
        sessions.scroll.lower = match (sought, old.and_then(|old| old.position(top + 1))) {
            (Some(Sought::Block(block)), _) => {
                let start = sheet.row_of(block);
                let first_match =
                    sheet.conversation.matches().iter().find(|&&row| row >= start && row < sheet.row_of(block + 1));
                first_match.map_or(start, |row| start.max(row.saturating_sub(3))).saturating_sub(1)
            }
            (None, Some((block, into))) => (sheet.row_of(block) + into).saturating_sub(1),
            // Whoever was reading the end goes on reading the end.
            (Some(Sought::End), _) | (None, None) => sheet.conversation.height(),
        };
        let end = sheet.detail.blocks.last().map_or(0, |quote| quote.block + 1);
        if let Some(request) = sessions.request.as_mut().filter(|request| request.before > Some(end)) {
            request.before = None;
        }
        sessions.sheet = Some(sheet);
    }

    /// The daemon would refuse a `y`, since there are marks that the operator has not seen.
    fn withdraw_clearing(&mut self) {
        if let Some(Dialog::Confirm(confirm)) = &self.dialog
            && matches!(confirm.choice().order, Order::Control(ControlSession { control: Control::Clear, .. }))
        {
            self.dialog = None;
            self.tell(Ink::Warning, "This session's marks have changed; read them again.");
        }
    }

    /// The conversation was scrolled past its first or last row.
    pub(super) fn slide_conversation(&mut self, by: isize) {
        let (Some(sheet), Some(request)) = (&self.sessions.sheet, &mut self.sessions.request) else { return };
        let (Some(first), Some(last)) = (sheet.detail.blocks.first(), sheet.detail.blocks.last()) else { return };
        request.before = match by {
            isize::MIN if first.block > 0 => Some(WINDOW),
            ..=-1 if first.block > 0 => Some((first.block + WINDOW / 2).max(WINDOW)),
            isize::MAX if request.before.is_some() => None,
            1.. if request.before.is_some() => Some(last.block + WINDOW / 2),
            _ => return,
        };
        if let isize::MIN | isize::MAX = by {
            self.sessions.sought = Some(if by < 0 { Sought::Block(0) } else { Sought::End });
        }
        self.fetch_session();
    }

    /// The question to ask before `action` is done to the selected session, or why it cannot be.
    pub fn session_question(&self, action: Action) -> Result<Confirm, String> {
        let detail = &self.sessions.sheet.as_ref().ok_or("No session is open.")?.detail;
        let name = shorten(&detail.summary.session, 32);
        let order = |control| {
            let digest = detail.digest.clone().filter(|_| control == Control::Clear);
            Order::Control(ControlSession { session: detail.summary.session.clone(), control, digest })
        };
        let ask =
            |question, verb, consequence, control| Ok(Confirm::single(question, verb, consequence, order(control)));
        match (action, detail.summary.state) {
            (Action::Pause, SessionState::Running) => ask(
                format!("Pause {name}?"),
                "pause",
                "Each of its side effects will wait for an operator.",
                Control::Pause,
            ),
            (Action::Pause, _) => {
                ask(format!("Resume {name}?"), "resume", "Its calls will be ruled on as usual.", Control::Resume)
            }
            (Action::Stop, SessionState::Stopped) => Err(format!("{name} is stopped already; p resumes it.")),
            (Action::Stop, _) => ask(
                format!("Stop {name}?"),
                "stop",
                "Its side effects will be denied until it is resumed.",
                Control::Stop,
            ),
            (Action::Clear, _) if detail.marks.is_empty() => Err(format!("{name} has no marks to clear.")),
            (Action::Clear, _) => {
                let consequence =
                    "Its calls will no longer be held for what it has read so far. This goes on the record.";
                ask(format!("Clear the marks of {name}?"), "clear", consequence, Control::Clear)
            }
            _ if detail.grants.is_empty() => Err(format!("{name} has no grant to revoke.")),
            _ => {
                let choices = detail.grants.iter().map(|grant| Choice {
                    lines: vec![
                        Text::of(format!("{}  ", grant.decision), Ink::Muted)
                            .then(shorten(&grant.covers, 200), Ink::Text),
                    ],
                    order: order(Control::Revoke(grant.decision)),
                });
                Ok(Confirm::new(format!("Revoke this grant of {name}?"), "revoke", choices.collect()))
            }
        }
    }

    pub(super) fn ask_first(&mut self, question: Result<Confirm, String>) -> Result<(), String> {
        self.deliberate()?;
        self.dialog = Some(Dialog::Confirm(question?));
        Ok(())
    }
}
