//! The case on screen, and how much of it has really been drawn.

use std::ops::Range;
use std::time::Instant;

use super::{Areas, Dialog, Phase, Scroll, State, Tab};
use crate::console::event::Query;
use crate::console::layout::{CaseSheet, Ink};
use crate::protocol::DecisionId;
use crate::protocol::views::Row;

#[derive(Debug, Default)]
pub struct CaseSlot {
    pub wanted: Option<DecisionId>,
    /// Always of `wanted`.
    pub open: Option<OpenCase>,
}

impl CaseSlot {
    /// Whether the open case is the one that `row` describes, as it now stands.
    pub fn is_of(&self, row: &Row) -> bool {
        let shown = self.open.as_ref().map(|open| &open.sheet.case.row);
        shown.is_some_and(|shown| shown.decision == row.decision && shown.digest == row.digest)
    }
}

#[derive(Debug)]
pub struct OpenCase {
    pub sheet: Box<CaseSheet>,
    pub scroll: Scroll,
    /// Since when it has been on screen without a break.
    pub shown_since: Option<Instant>,
    /// One flag for each row of the call.
    drawn: Vec<bool>,
    pub unseen: usize,
}

impl OpenCase {
    fn new(sheet: Box<CaseSheet>) -> Self {
        let rows = sheet.call.height();
        Self { sheet, scroll: Scroll::default(), shown_since: None, drawn: vec![false; rows], unseen: rows }
    }

    pub fn note_drawn(&mut self, rows: Range<usize>) {
        for flag in self.drawn.iter_mut().skip(rows.start).take(rows.len()).filter(|flag| !**flag) {
            *flag = true;
            self.unseen -= 1;
        }
    }

    /// How many rows will be left once `height` of them have been drawn where it is scrolled to.
    pub fn unseen_after(&self, height: u16) -> usize {
        self.unseen - self.drawn.iter().skip(self.scroll.upper).take(height.into()).filter(|drawn| !**drawn).count()
    }

    pub fn first_unseen(&self) -> Option<usize> {
        self.drawn.iter().position(|drawn| !drawn)
    }

    /// A call that was read to its end stays read. Part of one does not, since the rows are others now.
    fn rewrap(&mut self, width: usize) {
        self.sheet.rewrap(width);
        let (read, rows) = (self.unseen == 0, self.sheet.call.height());
        (self.drawn, self.unseen) = (vec![read; rows], if read { 0 } else { rows });
        self.scroll.upper = 0;
    }
}

impl State {
    /// Opens the selected case. Other tabs leave it as it is, so that a look at them costs no second reading.
    pub(super) fn follow_selection(&mut self) {
        let selected = self.selected_row().map(|row| row.decision).filter(|_| self.shows_case());
        if selected.is_some() && selected != self.case.wanted {
            (self.case, self.load_problem) = (CaseSlot { wanted: selected, open: None }, None);
            self.fetch_case();
        }
        let width = Areas::case_width(self.size);
        if let Some(open) = self.case.open.as_mut().filter(|open| open.sheet.call.width() != width) {
            open.rewrap(width);
        }
    }

    pub(super) fn on_drawn(&mut self) {
        if Areas::too_small(self.size) {
            return;
        }
        let (areas, now) = (Areas::of(self), self.instant);
        let in_view = self.shows_case() && !matches!(self.dialog, Some(Dialog::Help { .. }));
        if let Some(open) = &mut self.case.open {
            open.shown_since = open.shown_since.or(Some(now)).filter(|_| in_view);
            if in_view {
                open.note_drawn(open.scroll.upper..open.scroll.upper + usize::from(areas.upper.height));
            }
        }
        if let Some(dialog) = &mut self.dialog {
            dialog.note_drawn(areas.dialog, now);
        }
    }

    pub(super) fn fetch_case(&mut self) {
        if let Some(decision) = self.case.wanted {
            self.ask(Query::Case { decision, width: Areas::case_width(self.size) });
        }
    }

    pub(super) fn on_case(&mut self, sheet: Box<CaseSheet>) {
        let row = &sheet.case.row;
        if Some(row.decision) != self.case.wanted {
            return;
        }
        if self.queue.get(row.decision).is_some_and(|item| matches!(item.phase, Phase::Unknown | Phase::Gone)) {
            self.queue.note(row.clone());
        }
        if let Some(before) = self.case.open.as_ref().map(|open| &open.sheet.case.row).filter(|_| row.is_waiting()) {
            if before.digest == row.digest {
                return;
            }
            self.tell(Ink::Warning, format!("{} has changed; read it again.", row.decision));
        }
        let first_match = sheet.evidence.matches().first().copied();
        self.case.open = Some(OpenCase::new(sheet));
        // The worst value's source is in view, with its carets, before any key is pressed.
        let height = usize::from(Areas::of(self).lower.height);
        if let (Some(open), Some(row), Tab::Queue | Tab::History) = (&mut self.case.open, first_match, self.tab)
            && open.sheet.case.said_since.is_empty()
            && open.sheet.case.earlier.is_empty()
        {
            open.scroll.lower = (row + 2).saturating_sub(height).min(row.saturating_sub(1));
        }
    }
}
