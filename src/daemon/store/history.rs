//! Questions about past decisions. The catalogue picks them, and the ledger gives their text.

use std::ops::Range;

use serde_json::Value;

use super::catalogue::Catalogue;
use super::page::{Brief, PAGE_ENTRIES};
use super::{Store, StoreError, row, stored};
use crate::guard::event::{Entry, Ruled};
use crate::guard::{DecisionId, Event};
use crate::ledger::Reader;
use crate::protocol::operator::{Filter, GetHistory, HistoryPage};
use crate::protocol::views::Row;

/// The most rows in one page, and the most decisions that one request searches for text.
const MAX_ROWS: usize = 5000;
/// The most pages that one request opens.
const MAX_PAGES: usize = 400;

impl Store {
    pub fn row(&self, decision: DecisionId) -> Result<Option<Row>, StoreError> {
        let briefs = self.indexer.ask(|catalogue| catalogue.briefs(decision.0 / PAGE_ENTRIES))?;
        match briefs.iter().find(|brief| brief.entry == decision.0) {
            Some(brief) => self.read_row(&mut self.ledger.reader(), brief, None),
            None => Ok(None),
        }
    }

    pub fn history(&self, request: &GetHistory) -> Result<HistoryPage, StoreError> {
        let (filter, limit) = (&request.filter, request.limit.clamp(1, MAX_ROWS));
        let text = filter.text.as_deref().filter(|text| !text.is_empty()).map(str::to_lowercase);
        let among = filter.session.as_deref().map(|session| self.entries_of(session)).transpose()?;
        let before = request.before.map_or(Entry::MAX, |decision| decision.0);
        let wanted = if text.is_some() { MAX_ROWS } else { limit };
        let (briefs, mut next) = self
            .indexer
            .ask(|catalogue| pick(catalogue, filter, among.as_deref(), self.ledger.first()..before, wanted))?;
        let (mut reader, mut rows) = (self.ledger.reader(), Vec::new());
        // Reading is quickest forwards, and a search should stop when it has enough: so, forwards within each stretch.
        for stretch in briefs.chunks(limit.max(256)) {
            let newer = rows.len();
            for brief in stretch.iter().rev() {
                rows.extend(self.read_row(&mut reader, brief, text.as_deref())?);
            }
            rows[newer..].reverse();
            if rows.len() > limit {
                rows.truncate(limit);
                next = rows.last().map(|row: &Row| row.decision.0);
                break;
            }
        }
        Ok(HistoryPage { rows, next: next.map(DecisionId) })
    }

    /// `None` if the decision lacks `text`, or has just been erased.
    fn read_row(&self, reader: &mut Reader, brief: &Brief, text: Option<&str>) -> Result<Option<Row>, StoreError> {
        let Some((stamp, Event::Ruling(ruled))) = stored::event_at(reader, brief.entry)? else { return Ok(None) };
        if text.is_some_and(|text| !mentions(&ruled, text)) {
            return Ok(None);
        }
        let mut row = row::start(stamp, &ruled);
        for entry in brief.gist.findings.iter().flat_map(|findings| &findings.sequel) {
            if let Some((stamp, event)) = self.event(*entry)? {
                row::update(&mut row, stamp, &event);
            }
        }
        (row.outcome, row.against_ruling) = (brief.gist.outcome, brief.gist.against_ruling);
        Ok(Some(row))
    }
}

/// Up to `wanted` decisions, newest first, and where to go on from if there may be more.
fn pick(
    catalogue: &Catalogue,
    filter: &Filter,
    among: Option<&[Entry]>,
    within: Range<Entry>,
    wanted: usize,
) -> Result<(Vec<Brief>, Option<Entry>), StoreError> {
    let (mut picked, mut opened) = (Vec::<Brief>::new(), 0);
    let last_before = |end: Entry| match among {
        Some(entries) => entries[..entries.partition_point(|entry| *entry < end)].last().copied(),
        None => end.checked_sub(1).filter(|last| *last >= within.start),
    };
    let mut end = within.end.min(catalogue.through() + 1);
    while let Some(page) = last_before(end).map(|entry| entry / PAGE_ENTRIES) {
        if opened == MAX_PAGES {
            return Ok((picked, Some(end)));
        }
        if catalogue.totals(page)?.is_some_and(|totals| totals.may_match(filter)) {
            opened += 1;
            for brief in catalogue.briefs(page)?.into_iter().rev().filter(|brief| brief.entry < end) {
                if brief.matches(filter) && among.is_none_or(|entries| entries.binary_search(&brief.entry).is_ok()) {
                    if picked.len() == wanted {
                        let next = picked.last().map(|last| last.entry);
                        return Ok((picked, next));
                    }
                    picked.push(brief);
                }
            }
        }
        end = page * PAGE_ENTRIES;
    }
    Ok((picked, None))
}

/// `text` is in lower case.
fn mentions(ruled: &Ruled, text: &str) -> bool {
    let holds = |haystack: &str| haystack.to_lowercase().contains(text);
    let (call, findings) = (&ruled.proposal.call, &ruled.judgement.ruling.findings);
    holds(&ruled.session)
        || holds(&call.name)
        || findings.iter().any(|finding| holds(&finding.check) || holds(&finding.message))
        || call.leaves().iter().any(|leaf| match leaf.value {
            Value::String(value) => holds(&format!("{}={value}", leaf.path)),
            other => holds(&format!("{}={other}", leaf.path)),
        })
}
