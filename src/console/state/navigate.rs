//! Moving about: tabs, panes, lists and pages.

use super::case::CaseSlot;
use super::list::Cursor;
use super::{Areas, Focus, Scroll, State, Tab};
use crate::protocol::operator::Filter;

/// Rows kept above a highlight that is jumped to.
const LEAD_IN: usize = 2;

impl State {
    pub(super) fn show(&mut self, tab: Tab) {
        (self.tab, self.focus, self.zoomed, self.load_problem) = (tab, Focus::List, false, None);
        self.sessions.came_from = None;
        // One that failed to load, or to load again after a change, gets another try.
        let outdated = self.queue.selected().is_some_and(|item| {
            self.case.wanted == Some(item.row.decision) && item.waits() && !self.case.is_of(&item.row)
        });
        match &mut self.case.open {
            Some(open) if !outdated => open.shown_since = None,
            _ => self.case = CaseSlot::default(),
        }
        // Whoever comes to look at the chain wants to know of the files as they are now.
        if tab == Tab::Chain && self.chain.percent.is_none() {
            self.verify(true);
        }
        self.refresh();
    }

    pub(super) fn back(&mut self) {
        match (self.tab, self.sessions.came_from) {
            _ if self.zoomed => self.zoomed = false,
            (Tab::Sessions, Some(tab)) => self.show(tab),
            _ if self.focus != Focus::List => self.focus = Focus::List,
            (Tab::History, _) if self.history.opened => self.history.opened = false,
            (Tab::History, _) if !self.history.typed.is_empty() => self.filter_history("", Filter::default()),
            (Tab::Queue, _) => match self.queue.selected().filter(|item| !item.waits()) {
                Some(settled) => self.queue.remove(settled.row.decision),
                None => self.queue.set_filter(""),
            },
            _ => {}
        }
    }

    pub(super) fn move_focus(&mut self, by: isize) {
        self.focus = match (self.focus, by > 0) {
            (Focus::List, true) | (Focus::Lower, false) => Focus::Upper,
            (Focus::Upper, true) | (Focus::List, false) => Focus::Lower,
            (Focus::Lower, true) | (Focus::Upper, false) => Focus::List,
        };
    }

    /// Of this tab's list.
    pub(super) fn cursor(&mut self) -> &mut Cursor {
        match self.tab {
            Tab::Queue => &mut self.queue.list.cursor,
            Tab::Sessions => &mut self.sessions.list.cursor,
            Tab::History => &mut self.history.list.cursor,
            Tab::Chain => &mut self.chain.links.cursor,
            Tab::Policy => &mut self.learned.cursor,
        }
    }

    fn scroll(&mut self) -> Option<&mut Scroll> {
        match self.tab {
            Tab::Sessions => Some(&mut self.sessions.scroll),
            _ => self.case.open.as_mut().map(|open| &mut open.scroll),
        }
    }

    pub(super) fn step(&mut self, pane: Focus, by: isize) {
        if pane == Focus::List {
            self.cursor().step(by);
            return self.queue.relist();
        }
        let moved = self.scroll_by(&Areas::of(self), pane, by);
        if self.tab == Tab::Sessions && pane == Focus::Lower && (!moved || matches!(by, isize::MIN | isize::MAX)) {
            self.slide_conversation(by);
        }
    }

    /// Scrolls no further than the page goes, and says whether it moved.
    pub(super) fn scroll_by(&mut self, areas: &Areas, pane: Focus, by: isize) -> bool {
        let Some(panes) = self.panes() else { return false };
        let (page, area) = if pane == Focus::Upper { (panes.upper, areas.upper) } else { (panes.lower, areas.lower) };
        let last = page.height().saturating_sub(area.height.into());
        let Some(scroll) = self.scroll().filter(|_| area.height > 0) else { return false };
        let top = if pane == Focus::Upper { &mut scroll.upper } else { &mut scroll.lower };
        let before = std::mem::replace(top, top.saturating_add_signed(by).min(last));
        before != *top
    }

    /// From the list, a case reads as one document: the call, then its evidence.
    pub(super) fn turn_page(&mut self, by: isize) {
        let areas = Areas::of(self);
        let rows = |height: u16| by * height.saturating_sub(2).max(1).cast_signed() as isize;
        let (upper, lower) = (rows(areas.upper.height), rows(areas.lower.height));
        if by > 0 && self.go_to_unseen(&areas) {
            return;
        }
        match self.focus {
            _ if self.panes().is_none() => self.step(Focus::List, by * areas.capacity().cast_signed()),
            Focus::Upper => self.step(Focus::Upper, upper),
            Focus::List if self.tab != Tab::Sessions => {
                let mut order = [(Focus::Upper, upper), (Focus::Lower, lower)];
                order.rotate_left(usize::from(by < 0));
                order.into_iter().find(|&(pane, rows)| self.scroll_by(&areas, pane, rows));
            }
            Focus::List | Focus::Lower => self.step(Focus::Lower, lower),
        }
    }

    /// Reading on never skips a row that an approval needs, however fast the keys come.
    fn go_to_unseen(&mut self, areas: &Areas) -> bool {
        let reading = self.tab == Tab::Queue && self.focus != Focus::Lower && areas.upper.height > 0;
        let Some(open) = self.case.open.as_mut().filter(|_| reading) else { return false };
        open.first_unseen().map(|row| open.scroll.upper = row).is_some()
    }

    pub(super) fn go_to_match(&mut self, by: isize) {
        let Some(panes) = self.panes() else { return };
        let (pane, page, top) = match self.focus {
            Focus::Upper => (Focus::Upper, panes.upper, panes.scroll.upper),
            Focus::List | Focus::Lower => (Focus::Lower, panes.lower, panes.scroll.lower),
        };
        let mut tops = page.matches().iter().map(|row| row.saturating_sub(LEAD_IN));
        if let Some(next) = if by > 0 { tops.find(|&it| it > top) } else { tops.rfind(|&it| it < top) } {
            self.scroll_by(&Areas::of(self), pane, next.cast_signed() - top.cast_signed());
        }
    }

    /// Whether this view was opened from another.
    pub fn can_go_back(&self) -> bool {
        self.sessions.came_from.is_some() || (self.tab == Tab::History && self.history.opened)
    }
}
