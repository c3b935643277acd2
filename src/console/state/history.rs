//! Past decisions, newest first, fetched a page at a time.

use jiff::SignedDuration;

use super::{Areas, List, State};
use crate::console::event::Query;
use crate::console::layout::{Ink, Text};
use crate::protocol::DecisionId;
use crate::protocol::operator::{Filter, GetHistory, GetStats, HistoryPage};
use crate::protocol::views::{Replayed, Row, Stats};

const PAGE: usize = 200;
const PERIODS: [(&str, i64); 4] = [("24 hours", 24), ("7 days", 7 * 24), ("30 days", 30 * 24), ("hour", 1)];

#[derive(Debug, Default)]
pub struct History {
    pub list: List<Row>,
    /// The selected case is on screen, in place of the table.
    pub opened: bool,
    pub typed: String,
    filter: Filter,
    /// Where the next page starts.
    pub next: Option<DecisionId>,
    pub awaited: Option<GetHistory>,
    /// Something was recorded after the newest page was asked for.
    outdated: bool,
    pub stats: Option<Stats>,
    period: usize,
}

impl History {
    pub fn period(&self) -> &'static str {
        PERIODS[self.period].0
    }

    pub(super) fn on_page(&mut self, request: &GetHistory, page: HistoryPage) {
        if self.awaited.take_if(|awaited| awaited == request).is_none() {
            return;
        }
        let selected = self.list.selected().map(|row| row.decision);
        if request.before.is_some() {
            self.list.extend(page.rows);
        } else if !self.opened && self.list.cursor.index == 0 {
            // The cursor rides the top of the table, to watch rulings come in.
            self.list = List::default();
            self.list.extend(page.rows);
        } else if page.rows.iter().any(|row| Some(row.decision) == selected) {
            self.list.replace(page.rows, |a, b| a.decision == b.decision);
        } else {
            return;
        }
        self.next = page.next;
    }
}

impl State {
    pub(super) fn refresh_history(&mut self) {
        self.history.outdated = true;
        self.fetch_stats();
    }

    pub(super) fn fetch_stats(&mut self) {
        let since = self.clock.now - SignedDuration::from_hours(PERIODS[self.history.period].1);
        self.ask(Query::Stats(GetStats { since, until: None, periods: Areas::chart_width(self.size) }));
    }

    pub(super) fn next_period(&mut self) {
        (self.history.period, self.history.stats) = ((self.history.period + 1) % PERIODS.len(), None);
        self.fetch_stats();
    }

    pub(super) fn filter_history(&mut self, typed: &str, filter: Filter) {
        let History { stats, period, .. } = std::mem::take(&mut self.history);
        self.history = History { typed: typed.trim().into(), filter, stats, period, ..History::default() };
        self.load_problem = None;
    }

    pub(super) fn page_history(&mut self) {
        let history = &mut self.history;
        if history.awaited.is_some() || self.load_problem.is_some() || self.offline.is_some() {
            return;
        }
        // A search is not run again for every ruling, and neither is a table that has been scrolled into.
        let live = history.outdated && history.typed.is_empty() && history.list.cursor.top == 0;
        let before = match history.next {
            _ if live || !history.list.loaded => None,
            Some(next) if history.list.runs_low() => Some(next),
            _ => return,
        };
        history.outdated &= before.is_some();
        let request = GetHistory { filter: history.filter.clone(), before, limit: PAGE };
        history.awaited = Some(request.clone());
        self.ask(Query::History(request));
    }

    pub(super) fn on_replayed(&mut self, replayed: &Replayed) {
        let Replayed { decision, recorded, now, .. } = replayed;
        let (ink, found) = match replayed.same {
            true => (Ink::Good, format!("the same ruling, {now}, with the same findings")),
            false if recorded == now => (Ink::Bad, format!("still {now}, but with other findings or effects")),
            false => (Ink::Bad, format!("{now}, where the ledger has {recorded}")),
        };
        let engine = if replayed.other_engine { " (ruled on by another version of the engine)" } else { "" };
        self.notice =
            Some(Text::of(format!("{decision} replayed: "), Ink::Text).then(found, ink).then(engine, Ink::Muted));
    }
}
