//! The rows that wait for an operator, the deadlines of all unsettled calls, and news of both.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::{Notify, broadcast};

use super::escalations::case_digest;
use super::sessions::Live;
use crate::guard::DecisionId;
use crate::protocol::operator::News;
use crate::protocol::views::{Row, Status};

/// A listener further behind than this starts again from a snapshot.
const BACKLOG: usize = 4096;

pub struct Queue {
    rows: Mutex<BTreeMap<DecisionId, Row>>,
    /// By session, the earliest.
    deadlines: Mutex<HashMap<String, Timestamp>>,
    pub deadlines_changed: Notify,
    news: broadcast::Sender<News>,
}

impl Default for Queue {
    fn default() -> Self {
        let news = broadcast::Sender::new(BACKLOG);
        Self { rows: Mutex::default(), deadlines: Mutex::default(), deadlines_changed: Notify::new(), news }
    }
}

impl Queue {
    /// Oldest first.
    pub fn rows(&self) -> Vec<Row> {
        self.rows.lock().values().cloned().collect()
    }

    pub fn row(&self, decision: DecisionId) -> Option<Row> {
        self.rows.lock().get(&decision).cloned()
    }

    pub fn len(&self) -> usize {
        self.rows.lock().len()
    }

    /// The rows now, and all news after that.
    pub fn subscribe(&self) -> (Vec<Row>, broadcast::Receiver<News>) {
        let rows = self.rows.lock();
        (rows.values().cloned().collect(), self.news.subscribe())
    }

    pub fn announce(&self, status: Status) {
        let _ = self.news.send(News::Status(status.into()));
    }

    pub fn next_deadline(&self) -> Option<Timestamp> {
        self.deadlines.lock().values().min().copied()
    }

    pub fn overdue_sessions(&self, now: Timestamp) -> Vec<String> {
        self.deadlines.lock().iter().filter(|(_, deadline)| **deadline <= now).map(|(id, _)| id.clone()).collect()
    }

    /// Brings the queue up to date with one session. Of identical waiting calls, the oldest has the row.
    pub fn publish(&self, Live { session, rows: own_rows, .. }: &mut Live) {
        let mut groups = HashMap::<&str, (DecisionId, usize)>::default();
        for record in session.unsettled().filter(|record| record.is_waiting()) {
            let likeness = record.escalation.as_ref().map_or("", |escalation| &escalation.likeness);
            groups.entry(likeness).or_insert((record.decision, 0)).1 += 1;
        }
        let waiters: HashMap<_, _> = groups.into_values().collect();

        let mut rows = self.rows.lock();
        own_rows.retain(|decision, (row, was_queued)| {
            if let Some((record, waiters)) = session.call(*decision).zip(waiters.get(decision)) {
                (row.waiters, row.digest, *was_queued) = (*waiters, case_digest(session, record), true);
                if rows.get(decision) != Some(row) {
                    rows.insert(*decision, row.clone());
                    let _ = self.news.send(News::Queue(row.clone().into()));
                }
            } else if *was_queued && (rows.remove(decision).is_some() || row.resolution.is_some()) {
                row.waiters = 0;
                let _ = self.news.send(News::Queue(row.clone().into()));
            }
            row.resolution.is_none()
        });
        drop(rows);

        match own_rows.values().filter_map(|(row, _)| row.deadline).min() {
            Some(deadline) => self.deadlines.lock().insert(session.id.clone(), deadline),
            None => self.deadlines.lock().remove(&session.id),
        };
        self.deadlines_changed.notify_one();
    }
}
