//! Counts of past decisions, by period and by check.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::page::{CheckCounts, PAGE_ENTRIES, Totals};
use super::{Store, StoreError};
use crate::protocol::operator::GetStats;
use crate::protocol::views::{Counts, Period, Stats};

const MAX_PERIODS: usize = 1000;

/// Equal periods, in microseconds.
struct Periods {
    /// Where each starts, and where the last ends.
    edges: Vec<i64>,
    /// After the clock was set back, some decisions lie in the future. With no end given, the last period has them.
    latest: i64,
}

impl Periods {
    fn new(request: &GetStats, now: Timestamp) -> Self {
        let (since, count) = (request.since.as_microsecond(), request.periods.clamp(1, MAX_PERIODS) as i128);
        let span = i128::from(request.until.unwrap_or(now).as_microsecond() - since).max(0);
        let edges = (0..=count).map(|n| since + (span * n / count) as i64).collect();
        Self { edges, latest: request.until.map_or(i64::MAX, Timestamp::as_microsecond) }
    }

    /// `Err` for a time outside all periods, with whether it lies after them.
    fn position(&self, microsecond: i64) -> Result<usize, bool> {
        if microsecond > self.latest {
            return Err(true);
        }
        let starts = &self.edges[..self.edges.len() - 1];
        starts.partition_point(|start| *start <= microsecond).checked_sub(1).ok_or(false)
    }

    fn empty(&self) -> Vec<Period> {
        let time = |microsecond| Timestamp::from_microsecond(microsecond).unwrap_or(Timestamp::MAX);
        let period = |edges: &[i64]| Period { since: time(edges[0]), until: time(edges[1]), counts: Counts::default() };
        self.edges.windows(2).map(period).collect()
    }
}

impl Store {
    pub fn stats(&self, request: &GetStats, now: Timestamp) -> Result<Stats, StoreError> {
        let asked = Periods::new(request, now);
        self.indexer.ask(|catalogue| {
            let (mut periods, mut checks) = (asked.empty(), BTreeMap::<_, CheckCounts>::new());
            let mut add = |totals: Totals| {
                if let Ok(position) = asked.position(totals.earliest) {
                    let sum = &mut periods[position].counts;
                    sum.allow += totals.counts.allow;
                    sum.escalate += totals.counts.escalate;
                    sum.deny += totals.counts.deny;
                    totals.checks.into_iter().for_each(|(check, more)| checks.entry(check).or_default().add(more));
                }
            };
            for page in self.ledger.first() / PAGE_ENTRIES..=catalogue.through() / PAGE_ENTRIES {
                match catalogue.totals(page)? {
                    Some(totals) if asked.position(totals.earliest) == asked.position(totals.latest) => add(totals),
                    Some(_) => {
                        let briefs = catalogue.briefs(page)?;
                        let runs =
                            briefs.chunk_by(|a, b| asked.position(a.microsecond) == asked.position(b.microsecond));
                        runs.map(Totals::of).for_each(&mut add);
                    }
                    None => {}
                }
            }
            let mut checks: Vec<_> = checks.into_iter().map(|(check, counts)| counts.named(check)).collect();
            checks.sort_by_key(|check| std::cmp::Reverse((check.asked, check.denied, check.shadowed)));
            Ok(Stats { periods, checks })
        })
    }
}
