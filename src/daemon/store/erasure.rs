//! Erases sessions: first an entry that says so, then the text, from the ledger and the index.

use foldhash::HashSet;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::note::{Note, SessionKey};
use super::{Store, StoreError};
use crate::guard::event::{Actor, Entry};
use crate::guard::shared::{Remnant, Shared};
use crate::ledger::{Draft, Runs, kind};
use crate::protocol::operator::Pruned;

/// It has either `carried` or `remnant`.
#[derive(Serialize, Deserialize)]
pub(super) struct ErasureBody {
    pub entries: Runs,
    pub sessions: Vec<SessionKey>,
    pub by: Actor,
    /// The whole shared state, which replaces the fold of the entries before. It is written even as null, at which a
    /// version that knows no `remnant` asks for a newer one, and does not take the entry for damage.
    pub carried: Option<Shared>,
    /// What that fold lacks without the erased entries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remnant: Option<Remnant>,
}

/// The part of that body which the catalogue reads.
#[derive(Deserialize)]
pub(super) struct Erased {
    pub entries: Runs,
    pub sessions: Vec<SessionKey>,
}

/// An erasure that is recorded, and whose text is still on disk.
#[derive(Debug)]
#[must_use]
pub struct Erasure {
    entry: Entry,
    pruned: Pruned,
}

impl Store {
    /// Records that these sessions are erased, and notes that in `shared`.
    pub fn erase(
        &self,
        time: Timestamp,
        sessions: &[String],
        by: &Actor,
        shared: &mut Shared,
    ) -> Result<Erasure, StoreError> {
        let keys: HashSet<_> = sessions.iter().map(|session| SessionKey::of(session)).collect();
        loop {
            let known: Vec<_> = keys.iter().map(|key| (*key, self.indexer.knows(*key))).collect();
            let recorded = self.indexer.ask(|catalogue| {
                let (mut entries, mut found) = (Vec::new(), Vec::new());
                for &(key, known) in &known {
                    let own = catalogue.entries(key, known)?;
                    found.extend((!own.is_empty()).then_some(key));
                    entries.extend(own);
                }
                entries.sort_unstable();
                let pruned = Pruned { sessions: found.len(), entries: entries.len() };
                let entries: Runs = entries.into_iter().collect();
                let remnant = Some(shared.remnant(sessions, |entry| entries.contains(entry)));
                let body = ErasureBody { entries, sessions: found, by: by.clone(), carried: None, remnant };
                let (draft, inbox) = (Draft::new(kind::ERASURE, &body)?, self.indexer.inbox());
                // An entry that arrived meanwhile would be in neither the list nor the catalogue.
                if inbox.fresh_sessions().any(|session| keys.contains(&session)) {
                    return Ok(None);
                }
                let note = Note::Erasure(Erased { entries: body.entries, sessions: body.sessions });
                Ok(Some(Erasure { entry: inbox.append(time, draft, Some(note))?.entry, pruned }))
            })?;
            if let Some(erasure) = recorded {
                sessions.iter().for_each(|session| shared.note_erased(session));
                self.snapshot_shared(erasure.entry, shared);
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
