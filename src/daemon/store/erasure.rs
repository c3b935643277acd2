//! Erases sessions: first an entry that says so, then the text, from the ledger and the index.

use foldhash::HashSet;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::note::{Note, SessionKey};
use super::{Store, StoreError};
use crate::guard::event::{Actor, Entry};
use crate::guard::shared::Shared;
use crate::ledger::{Draft, LedgerError, Runs, kind};
use crate::protocol::operator::Pruned;

#[derive(Serialize, Deserialize)]
pub(super) struct ErasureBody<State> {
    pub entries: Runs,
    pub sessions: Vec<SessionKey>,
    pub by: Actor,
    /// The shared state, which can no longer be folded from the entries before.
    pub carried: State,
}

/// An erasure that is recorded, and whose text is still on disk.
#[derive(Debug)]
#[must_use]
pub struct Erasure {
    entry: Entry,
    pruned: Pruned,
}

impl Store {
    /// Records that these sessions are erased. `carried` must already note them as such.
    pub fn erase(
        &self,
        time: Timestamp,
        sessions: &[String],
        by: &Actor,
        carried: &Shared,
    ) -> Result<Erasure, StoreError> {
        let keys: HashSet<_> = sessions.iter().map(|session| SessionKey::of(session)).collect();
        let carried =
            serde_json::value::to_raw_value(carried).map_err(|cause| LedgerError::Unrecordable(cause.to_string()))?;
        loop {
            let known: Vec<_> = keys.iter().map(|key| (*key, self.indexer.knows(*key))).collect();
            let recorded = self.indexer.ask(|catalogue| {
                let (mut entries, mut sessions) = (Vec::new(), Vec::new());
                for &(key, known) in &known {
                    let own = catalogue.entries(key, known)?;
                    sessions.extend((!own.is_empty()).then_some(key));
                    entries.extend(own);
                }
                entries.sort_unstable();
                let pruned = Pruned { sessions: sessions.len(), entries: entries.len() };
                let entries = entries.into_iter().collect();
                let body = ErasureBody { entries, sessions, by: by.clone(), carried: carried.clone() };
                let (draft, inbox) = (Draft::new(kind::ERASURE, &body)?, self.indexer.inbox());
                // An entry that arrived meanwhile would be in neither the list nor the catalogue.
                if inbox.fresh_sessions().any(|session| keys.contains(&session)) {
                    return Ok(None);
                }
                Ok(Some(Erasure { entry: inbox.append(time, draft, Some(Note::Erasure(body)))?.entry, pruned }))
            })?;
            if let Some(erasure) = recorded {
                return Ok(erasure);
            }
        }
    }

    /// Rewrites the files. It is slow, and holds up no writer.
    pub fn finish_erasure(&self, erasure: Erasure) -> Result<Pruned, StoreError> {
        self.resume_erasures()?;
        // An erasure that found no text is still an operator's act.
        self.ledger.sync()?;
        tracing::info!(entry = erasure.entry, entries = erasure.pruned.entries, "sessions were erased");
        Ok(erasure.pruned)
    }

    /// Finishes every erasure that is recorded, also one that a crash or a full disk has cut short.
    pub fn resume_erasures(&self) -> Result<(), StoreError> {
        self.purge().map_err(|cause| StoreError::Unfinished(cause.into()))
    }

    fn purge(&self) -> Result<(), StoreError> {
        let _one_at_a_time = self.erasing.lock();
        let unfinished = self.indexer.ask(|catalogue| Ok(catalogue.header.erasing.clone()))?;
        if unfinished.is_empty() {
            return Ok(());
        }
        unfinished.iter().try_for_each(|erasure| self.ledger.erase(*erasure))?;
        self.indexer.ask(|catalogue| {
            let before = catalogue.header.erasing.len();
            catalogue.header.erasing.retain(|erasure| !unfinished.contains(erasure));
            // After a rebuild there is nothing left to purge.
            if catalogue.header.erasing.len() == before { Ok(()) } else { catalogue.write_header()?.save_copy() }
        })
    }
}
