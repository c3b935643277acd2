//! The daemon's memory: typed events in the ledger, and a catalogue of them that can always be rebuilt.

mod catalogue;
mod erasure;
mod history;
mod index;
mod indexer;
mod new_chain;
mod note;
mod packed;
mod page;
pub mod row;
mod sessions;
mod stats;
mod stored;
mod tally;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::thread::JoinHandle;

use jiff::Timestamp;
use parking_lot::Mutex;

pub use erasure::Erasure;
use indexer::Indexer;
pub use new_chain::{Carried, start_new_chain};
use note::Note;

use crate::guard::event::Entry;
use crate::guard::shared::Shared;
use crate::guard::{Event, Stamp};
use crate::ledger::{Break, Draft, Keys, Ledger, LedgerError, Line, Walk};
use crate::protocol::Home;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Ledger(#[from] LedgerError),
    #[error("entry {entry} of the ledger is not one that this version can read ({cause}); install a newer secondkey")]
    Unreadable { entry: Entry, cause: String },
    #[error("entry {0} of the ledger has been erased; if no `prune` did that, run `secondkey verify`")]
    Erased(Entry),
    #[error("the index failed, also after a rebuild ({0}); stop the daemon and delete the index folder")]
    Index(String),
    #[error("an erasure is recorded, but its text is still on disk: {0}. Any `prune` or start tries again")]
    Unfinished(Box<StoreError>),
    #[error("a thread could not be started: {0}")]
    Thread(std::io::Error),
}

impl From<Break> for StoreError {
    fn from(found: Break) -> Self {
        Self::Ledger(found.into())
    }
}

pub struct Store {
    ledger: Arc<Ledger>,
    indexer: Arc<Indexer>,
    threads: Mutex<Vec<JoinHandle<()>>>,
    /// One erasure rewrites files at a time.
    erasing: Mutex<()>,
}

impl Store {
    /// The caller holds the daemon's lock.
    pub fn open(home: &Home) -> Result<Arc<Self>, StoreError> {
        let ledger = Arc::new(Ledger::open(&home.ledger(), Keys::for_ledger(&home.keys(), &home.ledger())?)?);
        let indexer = Arc::new(Indexer::open(&home.index(), ledger.clone())?);
        let (syncing, indexing) = (ledger.clone(), indexer.clone());
        let store = Arc::new(Self { ledger, indexer, threads: Mutex::default(), erasing: Mutex::default() });
        store.spawn("ledger", move || syncing.keep_synced())?;
        store.spawn("index", move || indexing.keep_current())?;
        store.resume_erasures()?;
        Ok(store)
    }

    fn spawn(&self, name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), StoreError> {
        let thread = std::thread::Builder::new().name(name.into()).spawn(work).map_err(StoreError::Thread)?;
        self.threads.lock().push(thread);
        Ok(())
    }

    /// Signs the head, syncs, and saves the index. Nothing can be recorded afterwards.
    pub fn close(&self) {
        let threads = std::mem::take(&mut *self.threads.lock());
        if let Err(error) = self.ledger.close() {
            tracing::error!(%error, "the ledger was not closed cleanly");
        }
        self.indexer.close();
        for thread in threads {
            // A panic has been printed already.
            let _ = thread.join();
        }
    }

    pub fn fingerprint_key(&self) -> [u8; 32] {
        self.ledger.keys().fingerprint()
    }

    /// The event is in the file when this returns, and is synced within 100 ms.
    pub fn record(&self, time: Timestamp, event: &Event) -> Result<Stamp, StoreError> {
        let (draft, note) = (Draft::new(event.kind(), event)?, Note::of(event));
        self.indexer.inbox().append(time, draft, note)
    }

    /// Returns once `entry` is on disk.
    pub async fn durable(&self, entry: Entry, alone: bool) -> Result<(), StoreError> {
        Ok(self.ledger.durable(entry, alone).await?)
    }

    /// The newest entry and its hash.
    pub fn head(&self) -> (Entry, String) {
        let (entry, hash) = self.ledger.head();
        (entry, hash.to_string())
    }

    /// Why nothing can be recorded just now.
    pub fn problem(&self) -> Option<String> {
        self.ledger.problem()
    }

    /// Signs the head now. It blocks for a sync.
    pub fn checkpoint(&self) -> Result<serde_json::Value, StoreError> {
        Ok(serde_json::json!(self.ledger.checkpoint()?))
    }

    /// `None` if the entry is absent, erased or of the ledger's own kinds.
    pub fn event(&self, entry: Entry) -> Result<Option<(Stamp, Event)>, StoreError> {
        stored::event_at(&mut self.ledger.reader(), entry)
    }

    /// The shared state at the head of the ledger.
    pub fn restore_shared(&self) -> Result<Shared, StoreError> {
        let (through, mut shared) = self.indexer.ask(|catalogue| Ok(catalogue.snapshot()))?.unwrap_or_default();
        let mut walk = Walk::near(self.ledger.folder(), through)?;
        let unseen = |line: &Line| if line.entry > through { stored::read(line) } else { Ok(None) };
        while let Some(read) = walk.next(unseen)? {
            if let Some((stamp, stored)) = read? {
                stored.apply_to(&mut shared, stamp);
            }
        }
        Ok(shared)
    }

    /// Spares the next start the entries up to `through`. `shared` must be the fold of exactly those.
    pub fn snapshot_shared(&self, through: Entry, shared: &Shared) {
        match serde_json::to_vec(shared) {
            Ok(json) => self.indexer.inbox().offer_snapshot(through, json),
            Err(error) => tracing::error!(%error, "the shared state could not be saved"),
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.close();
    }
}
