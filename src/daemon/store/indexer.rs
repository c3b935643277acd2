//! Keeps the catalogue in step with the ledger, off the path of a request, and rebuilds it when it fails.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use jiff::Timestamp;
use parking_lot::{Condvar, Mutex, MutexGuard, RwLock};

use super::StoreError;
use super::catalogue::{Catalogue, Header};
use super::index::damaged;
use super::note::{Note, SessionKey};
use crate::guard::Stamp;
use crate::guard::event::Entry;
use crate::ledger::{Break, Draft, Fault, Hash, Ledger, Line, Walk};

const BATCH_NOTES: usize = 4096;
/// These two bound what a start after a crash has to read again.
const SAVE_ENTRIES: Entry = 20_000;
const SAVE_BYTES: usize = 32 << 20;

pub(super) struct Indexer {
    ledger: Arc<Ledger>,
    /// Taken before `queue`.
    state: Mutex<State>,
    queue: Mutex<Queue>,
    wake: Condvar,
    sessions: RwLock<HashSet<SessionKey>>,
}

struct State {
    catalogue: Catalogue,
    /// Notes have been missed, so the ledger itself must be read.
    behind: bool,
    saved_through: Entry,
    unsaved_bytes: usize,
}

#[derive(Default)]
struct Queue {
    notes: Vec<(Stamp, Note)>,
    bytes: usize,
    snapshot: Option<(Entry, Vec<u8>)>,
    closed: bool,
}

impl Queue {
    fn is_full(&self) -> bool {
        self.notes.len() >= BATCH_NOTES || self.bytes >= SAVE_BYTES / 4
    }
}

/// The right to append. Holding it keeps the notes in the order of their entries.
pub(super) struct Inbox<'a> {
    indexer: &'a Indexer,
    queue: MutexGuard<'a, Queue>,
}

impl Inbox<'_> {
    pub fn append(mut self, time: Timestamp, draft: Draft, note: Option<Note>) -> Result<Stamp, StoreError> {
        let size = draft.size();
        let stamp = Stamp { entry: self.indexer.ledger.append(time, draft)?, time };
        self.queue.bytes += size;
        self.queue.notes.extend(note.map(|note| (stamp, self.indexer.meet(note, true))));
        if self.queue.is_full() {
            self.indexer.wake.notify_one();
        }
        Ok(stamp)
    }

    pub fn offer_snapshot(mut self, through: Entry, json: Vec<u8>) {
        self.queue.snapshot = Some((through, json));
    }

    /// The sessions with entries that the catalogue has not taken in.
    pub fn fresh_sessions(&self) -> impl Iterator<Item = SessionKey> {
        self.queue.notes.iter().filter_map(|(_, note)| match note {
            Note::Session(note) => Some(note.key),
            Note::Erasure(_) => None,
        })
    }
}

impl Indexer {
    pub fn open(folder: &Path, ledger: Arc<Ledger>) -> Result<Self, StoreError> {
        let mut catalogue = Catalogue::empty(folder);
        let loaded = catalogue.load().and_then(|sessions| match catalogue.header.through {
            Some((entry, hash)) if ledger.reader().get(entry)?.is_none_or(|line| line.hash != hash) => {
                Err(damaged(format!("the ledger was cut, restored or replaced since it held entry {entry}")))
            }
            _ => Ok(sessions),
        });
        let sessions = loaded.unwrap_or_else(|error| {
            warn_of_rebuild(&error);
            catalogue.header = Header::default();
            Vec::new()
        });
        if catalogue.header.through.is_none() {
            catalogue.clear();
        }
        let state = State { saved_through: catalogue.through(), catalogue, behind: true, unsaved_bytes: 0 };
        let sessions = RwLock::new(sessions.into_iter().collect());
        let indexer =
            Self { ledger, state: Mutex::new(state), queue: Mutex::default(), wake: Condvar::new(), sessions };
        indexer.ask(|_| Ok(()))?;
        Ok(indexer)
    }

    pub fn inbox(&self) -> Inbox<'_> {
        Inbox { indexer: self, queue: self.queue.lock() }
    }

    pub fn knows(&self, session: SessionKey) -> bool {
        self.sessions.read().contains(&session)
    }

    /// Adds a note's session to those that are known. `catalogued` says that all of those are in the catalogue.
    fn meet(&self, mut note: Note, catalogued: bool) -> Note {
        if let Note::Session(note) = &mut note {
            note.known = !self.sessions.write().insert(note.key) && catalogued;
        }
        note
    }

    /// Runs `question` on a catalogue that covers all that was recorded before. It may run more than once.
    pub fn ask<T>(&self, mut question: impl FnMut(&mut Catalogue) -> Result<T, StoreError>) -> Result<T, StoreError> {
        let state = &mut *self.state.lock();
        let mut answer = self.update(state, true).and_then(|()| question(&mut state.catalogue));
        // The second rebuild stays in memory, where a bad or full disk cannot fail it.
        for on_disk in [true, false] {
            if let Err(error @ StoreError::Index(_)) = &answer {
                warn_of_rebuild(error);
                state.catalogue.clear();
                (state.behind, state.saved_through) = (true, 0);
                answer = self.update(state, on_disk).and_then(|()| question(&mut state.catalogue));
            }
        }
        answer
    }

    fn update(&self, state: &mut State, on_disk: bool) -> Result<(), StoreError> {
        let mut queue = self.queue.lock();
        let (notes, snapshot, head) = (std::mem::take(&mut queue.notes), queue.snapshot.take(), self.ledger.head());
        state.unsaved_bytes += std::mem::take(&mut queue.bytes);
        drop(queue);
        if std::mem::replace(&mut state.behind, true) {
            self.catch_up(state, head, on_disk)?;
        } else {
            state.catalogue.apply(notes, head)?;
        }
        state.behind = false;
        if let Some((through, json)) = snapshot {
            state.catalogue.keep_snapshot(through, json);
        }
        self.save_if_due(state, on_disk)
    }

    fn catch_up(&self, state: &mut State, head: (Entry, Hash), on_disk: bool) -> Result<(), StoreError> {
        let from = state.catalogue.through();
        if from == head.0 {
            return Ok(());
        }
        let (mut walk, mut notes) = (Walk::near(self.ledger.folder(), from)?, Vec::new());
        let read = |line: &Line| ((line.entry, line.hash), (line.entry > from).then(|| Note::read(line)));
        while let Some((place, note)) = walk.next(read)? {
            notes.extend(note.transpose()?.flatten().map(|(stamp, note)| (stamp, self.meet(note, from > 0))));
            if notes.len() == BATCH_NOTES || place == head {
                state.catalogue.apply(std::mem::take(&mut notes), place)?;
                self.save_if_due(state, on_disk)?;
            }
            if place == head {
                return Ok(());
            }
        }
        Err(Break::new(head.0, Fault::Removed, "it is not in its file").into())
    }

    fn save_if_due(&self, state: &mut State, on_disk: bool) -> Result<(), StoreError> {
        let through = state.catalogue.through();
        if on_disk && (through - state.saved_through >= SAVE_ENTRIES || state.unsaved_bytes >= SAVE_BYTES) {
            (state.saved_through, state.unsaved_bytes) = (through, 0);
            self.save(&mut state.catalogue)?;
        }
        Ok(())
    }

    fn save(&self, catalogue: &mut Catalogue) -> Result<(), StoreError> {
        // An index that a power cut leaves ahead of the ledger would have to be rebuilt.
        if self.ledger.sync().is_ok() { catalogue.write_header()?.save() } else { Ok(()) }
    }

    /// Takes in notes in batches until [`Indexer::close`], and then saves.
    pub fn keep_current(&self) {
        loop {
            let mut queue = self.queue.lock();
            self.wake.wait_while(&mut queue, |queue| !queue.is_full() && !queue.closed);
            let closed = queue.closed;
            drop(queue);
            if let Err(error) = self.ask(|catalogue| if closed { self.save(catalogue) } else { Ok(()) }) {
                tracing::error!(%error, "the index is behind the ledger");
            }
            if closed {
                return;
            }
        }
    }

    pub fn close(&self) {
        self.queue.lock().closed = true;
        self.wake.notify_one();
    }
}

fn warn_of_rebuild(error: &StoreError) {
    let cause = if let StoreError::Index(cause) = error { cause.clone() } else { error.to_string() };
    tracing::warn!(cause, "rebuilding the index from the ledger");
}
