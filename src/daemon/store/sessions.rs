//! Questions about sessions.

use jiff::Timestamp;

use super::note::SessionKey;
use super::{Store, StoreError, stored};
use crate::guard::event::Entry;
use crate::guard::{Event, Stamp};
use crate::protocol::views::SessionSummary;

impl Store {
    /// Whether the ledger holds events of this session. It may also say so of one that was erased.
    pub fn knows_session(&self, session: &str) -> bool {
        self.indexer.knows(SessionKey::of(session))
    }

    /// Hands over a session's events in order, each checked against its hash.
    pub fn fold_session(
        &self,
        session: &str,
        before: Option<Entry>,
        mut apply: impl FnMut(Stamp, Event),
    ) -> Result<(), StoreError> {
        let mut reader = self.ledger.reader();
        for entry in self.entries_of(session)?.into_iter().take_while(|entry| before.is_none_or(|end| *entry < end)) {
            // Part of a session would be a session that has forgotten something.
            let (stamp, event) = stored::event_at(&mut reader, entry)?.ok_or(StoreError::Erased(entry))?;
            apply(stamp, event);
        }
        Ok(())
    }

    pub(super) fn entries_of(&self, session: &str) -> Result<Vec<Entry>, StoreError> {
        let key = SessionKey::of(session);
        if !self.indexer.knows(key) {
            return Ok(Vec::new());
        }
        self.indexer.ask(|catalogue| catalogue.entries(key, true))
    }

    /// The sessions with an escalation that is neither closed nor denied, by their oldest one.
    pub fn unsettled_sessions(&self) -> Result<Vec<String>, StoreError> {
        self.indexer.ask(|catalogue| {
            let mut seen = foldhash::HashSet::default();
            let keys = catalogue.header.unsettled.values().filter(|key| seen.insert(**key));
            let tallies = keys.filter_map(|key| catalogue.tally(*key, true).transpose());
            tallies.map(|tally| Ok(tally?.session)).collect()
        })
    }

    /// The sessions with no event at `since` or later.
    pub fn idle_sessions(&self, since: Timestamp) -> Result<Vec<String>, StoreError> {
        self.indexer.ask(|catalogue| {
            let idle = catalogue.tallies().filter(|tally| !tally.as_ref().is_ok_and(|t| t.last_active >= since));
            idle.map(|tally| Ok(tally?.session)).collect()
        })
    }

    /// The most recently active first.
    pub fn sessions(&self, limit: usize) -> Result<Vec<SessionSummary>, StoreError> {
        self.indexer.ask(|catalogue| catalogue.tallies().take(limit).map(|tally| Ok(tally?.into_summary())).collect())
    }

    pub fn session(&self, session: &str) -> Result<Option<SessionSummary>, StoreError> {
        let key = SessionKey::of(session);
        let known = self.indexer.knows(key);
        self.indexer.ask(|catalogue| Ok(catalogue.tally(key, known)?.map(|tally| tally.into_summary())))
    }
}
