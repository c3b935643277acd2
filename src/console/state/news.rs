//! What the daemon says, asked or unasked.

use std::time::Duration;

use super::{Offline, State, Tab};
use crate::console::event::{Effect, Query, Reply};
use crate::console::layout::{Ink, Text, words};
use crate::protocol::Resolution;
use crate::protocol::operator::News;
use crate::protocol::views::{Row, Status};

/// A burst of escalations rings once.
const BETWEEN_BELLS: Duration = Duration::from_secs(2);

impl State {
    pub(super) fn on_news(&mut self, news: News) {
        match news {
            News::Queue(row) => self.on_row(*row),
            News::Status(status) => self.on_status(*status, false),
            News::Snapshot(snapshot) => {
                let returned = self.offline.take().is_some();
                (self.operator, self.load_problem, self.history.awaited) = (snapshot.operator, None, None);
                self.on_status(snapshot.status, returned);
                if self.queue.restore(snapshot.pending) {
                    self.ring();
                }
                self.fetch_case();
            }
        }
    }

    fn on_row(&mut self, row: Row) {
        if self.case.wanted == Some(row.decision) && !(self.case.is_of(&row) && row.is_waiting()) {
            self.fetch_case();
        }
        if let Some(warning) = self.did_not_run(&row) {
            self.notice = Some(warning);
        }
        if let Some(listed) = self.history.list.find_mut(|listed| listed.decision == row.decision) {
            listed.clone_from(&row);
        }
        if self.queue.note(row) {
            self.ring();
        }
    }

    /// A warning for an operator who approved this call, and would take it that it ran.
    pub(super) fn did_not_run(&self, row: &Row) -> Option<Text> {
        let approved_here = row.answer.as_ref().is_some_and(|it| it.approved && it.by.to_string() == self.operator);
        let stopped = matches!(row.resolution, Some(Resolution::Denied | Resolution::Expired | Resolution::Withdrawn));
        (approved_here && stopped)
            .then(|| Text::of(format!("{} did not run: {}.", row.decision, words::ending(row).0), Ink::Warning))
    }

    fn on_status(&mut self, status: Status, after_a_break: bool) {
        self.status = status;
        self.verify(after_a_break);
        self.refresh();
    }

    fn ring(&mut self) {
        if !self.status.desktop && self.last_bell.is_none_or(|rung| self.instant.duration_since(rung) >= BETWEEN_BELLS)
        {
            self.last_bell = Some(self.instant);
            self.effects.push(Effect::Bell);
        }
    }

    pub(super) fn go_offline(&mut self, why: String, retry_in: Duration) {
        let since = self.offline.as_ref().map_or(self.clock.now, |offline| offline.since);
        self.offline = Some(Offline { since, why, retry_in });
    }

    /// Fetches again what this tab shows. The others wait until they are looked at.
    pub(super) fn refresh(&mut self) {
        match self.tab {
            Tab::Sessions => {
                self.ask(Query::Sessions);
                self.fetch_session();
            }
            Tab::History => self.refresh_history(),
            Tab::Policy => self.ask(Query::Learned),
            Tab::Queue if self.load_problem.is_some() => self.fetch_case(),
            Tab::Queue | Tab::Chain => {}
        }
    }

    pub(super) fn on_reply(&mut self, query: Query, reply: Result<Reply, String>) {
        match (query, reply) {
            (_, Ok(Reply::Case(sheet))) => self.on_case(sheet),
            (_, Ok(Reply::Sessions(sessions))) => self.sessions.on_list(sessions),
            (Query::Session { request, .. }, Ok(Reply::Session(sheet))) => self.on_session(&request, sheet),
            (Query::History(request), Ok(Reply::History(page))) => self.history.on_page(&request, page),
            (_, Ok(Reply::Stats(stats))) => self.history.stats = Some(stats),
            (_, Ok(Reply::Replayed(replayed))) => self.on_replayed(&replayed),
            (_, Ok(Reply::Learned(rules))) => self.learned.replace(rules, |a, b| a.id == b.id),
            (Query::Links { before, .. }, Ok(Reply::Links(links))) => self.chain.on_links(before, links),
            (_, Ok(Reply::Session(_) | Reply::History(_) | Reply::Links(_))) => {}
            (Query::Case { decision, .. }, Err(_)) if Some(decision) != self.case.wanted => {}
            (Query::Replay(_) | Query::Stats(_), Err(why)) => self.tell(Ink::Bad, why),
            (query, Err(why)) => {
                match query {
                    Query::History(_) => {
                        self.history.awaited = None;
                        self.tell(Ink::Bad, &why);
                    }
                    Query::Session { .. } => self.sessions.stop_seeking(),
                    _ => {}
                }
                self.load_problem = Some(why);
            }
        }
    }
}
