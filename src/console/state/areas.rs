//! Where everything goes. Drawing, the mouse and the count of rows seen all use this, so they cannot disagree.

use ratatui::layout::{Margin, Rect, Size};

use super::{Focus, State, Tab};

pub const SMALLEST: Size = Size::new(60, 16);
/// From here on the queue stands beside the case.
const WIDE: u16 = 100;
const QUEUE_WIDTH: u16 = 32;
const ROOMY_EVIDENCE: usize = 12;
const TALLEST_NOTICE: usize = 4;
const BRAND_WIDTH: u16 = 12;
/// Before the bars of a chart: a word and a count.
pub const CHART_LABEL_WIDTH: usize = 15;

/// A frame includes its border; an area that is not in use is empty.
#[derive(Clone, Debug, Default)]
pub struct Areas {
    pub header: Rect,
    pub tabs: [Rect; 5],
    pub banners: Rect,
    pub body: Rect,
    /// The frame above a table: the charts, the chain's state or the policies.
    pub summary: Rect,
    /// The frame of the list. Beside a case on a narrow screen, one bare row.
    pub list: Rect,
    pub items: Rect,
    pub item_height: u16,
    /// The frame of a case or a session.
    pub detail: Rect,
    pub upper: Rect,
    /// Its first row is the rule that divides the frame.
    pub lower: Rect,
    pub dialog: Rect,
    pub notice: Rect,
    pub keys: Rect,
}

/// The room for text in a frame.
pub fn inside(frame: Rect) -> Rect {
    frame.inner(Margin::new(2, 1))
}

fn rows(count: usize) -> u16 {
    count.try_into().unwrap_or(u16::MAX)
}

fn take_top(rest: &mut Rect, height: u16) -> Rect {
    let taken = Rect { height: height.min(rest.height), ..*rest };
    (rest.y, rest.height) = (rest.y + taken.height, rest.height - taken.height);
    taken
}

fn take_bottom(rest: &mut Rect, height: u16) -> Rect {
    let height = height.min(rest.height);
    rest.height -= height;
    Rect { y: rest.bottom(), height, ..*rest }
}

impl Areas {
    pub fn too_small(size: Size) -> bool {
        size.width < SMALLEST.width || size.height < SMALLEST.height
    }

    pub fn is_wide(size: Size) -> bool {
        size.width >= WIDE
    }

    pub fn session_width(size: Size) -> usize {
        usize::from(size.width.max(SMALLEST.width)) - 4
    }

    pub fn case_width(size: Size) -> usize {
        Self::session_width(size) - if Self::is_wide(size) { QUEUE_WIDTH.into() } else { 0 }
    }

    /// Of the bars, one for each period.
    pub fn chart_width(size: Size) -> usize {
        (usize::from(size.width.max(SMALLEST.width)) * 9 / 20 - 4 - CHART_LABEL_WIDTH).min(120)
    }

    /// How many items of the list are in view.
    pub fn capacity(&self) -> usize {
        // The blank row after the last item is not needed.
        usize::from((self.items.height + u16::from(self.item_height > 1)) / self.item_height)
    }

    pub fn of(state: &State) -> Self {
        let mut rest = Rect::new(0, 0, state.size.width, state.size.height);
        let text_width = Self::session_width(state.size);
        let mut areas = Self { header: take_top(&mut rest, 1), item_height: 1, ..Self::default() };
        let mut x = if Self::is_wide(state.size) { BRAND_WIDTH } else { 0 };
        areas.tabs = Tab::ALL.map(|tab| {
            let area = Rect::new(x, 0, rows(state.tab_title(tab).width()), 1);
            x += area.width;
            area
        });
        areas.banners = take_top(&mut rest, rows(state.banners().len()));
        areas.keys = take_bottom(&mut rest, 1);
        let notice = state.notice_page(text_width).height().min(TALLEST_NOTICE);
        areas.notice = take_bottom(&mut rest, rows(notice)).inner(Margin::new(1, 0));
        if let Some(height) = state.dialog.as_ref().map(|dialog| dialog.page(text_width).height()).filter(|&it| it > 0)
        {
            let most = rest.height * 2 / 3;
            areas.dialog = take_bottom(&mut rest, rows(height + 2).min(most));
        }
        areas.body = rest;
        if state.shows_case() {
            areas.split_for_case(state, rest);
        } else {
            areas.split_for_table(state, rest);
        }
        areas.split_detail(state);
        areas
    }

    fn split_for_case(&mut self, state: &State, mut rest: Rect) {
        if Self::is_wide(state.size) {
            self.list = Rect { width: QUEUE_WIDTH, ..rest };
            (self.items, self.item_height) = (self.list.inner(Margin::new(1, 1)), 3);
            self.detail = Rect { x: QUEUE_WIDTH, width: rest.width - QUEUE_WIDTH, ..rest };
        } else {
            self.list = take_top(&mut rest, 1);
            (self.items, self.detail) = (self.list, rest);
        }
    }

    fn split_for_table(&mut self, state: &State, mut rest: Rect) {
        let height = rest.height;
        let summary = match state.tab {
            Tab::Queue | Tab::Sessions => 0,
            Tab::History if state.zoomed => height,
            Tab::History if height < 16 => 0,
            Tab::History => 6 + u16::from(height > 24),
            Tab::Chain => 7.min(height / 2),
            Tab::Policy => rows(state.policies_page(Self::session_width(state.size)).height() + 2).min(height * 2 / 3),
        };
        self.summary = take_top(&mut rest, summary);
        let sessions = state.sessions.list.items().len();
        if state.tab == Tab::Sessions && (sessions > 0 || state.sessions.came_from.is_some()) {
            let most = match (state.zoomed, state.focus) {
                (false, _) => (height / 3).max(4),
                (true, Focus::List) => height,
                (true, Focus::Upper | Focus::Lower) => 0,
            };
            self.list = take_top(&mut rest, if most == height { most } else { rows(sessions + 3).min(most) });
            self.detail = rest;
        } else {
            self.list = rest;
        }
        self.items = self.list.inner(Margin::new(1, 1));
        if state.tab == Tab::Policy {
            self.item_height = 4;
        } else {
            take_top(&mut self.items, 1);
        }
    }

    /// The upper page gets the rows it needs, as long as the lower one keeps enough to be of use.
    fn split_detail(&mut self, state: &State) {
        let mut rest = inside(self.detail);
        let Some(panes) = state.panes().filter(|_| !rest.is_empty()) else { return };
        let (all, wanted) = (rest.height, rows(panes.upper.height()));
        let kept = if state.tab == Tab::Sessions { all * 2 / 3 } else { (all / 3).min(rows(panes.lower.height())) };
        let upper = match state.focus {
            Focus::Lower if state.zoomed => 0,
            _ if state.zoomed => all,
            // A blank row above the rule, if the evidence can spare one.
            _ if usize::from(wanted) + panes.lower.height().min(ROOMY_EVIDENCE) < all.into() => wanted + 1,
            _ => wanted.min(all - kept),
        };
        self.upper = take_top(&mut rest, upper);
        self.lower = rest;
    }
}
