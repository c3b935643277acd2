//! Appending, signing and moving on to a new file.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex, RwLock};
use tokio::sync::watch;

use super::disk::Disk;
use super::line::Sealed;
use super::segment::{self, PART};
use super::sync::Synced;
use super::{Checkpoint, Draft, Entry, Hash, Keys, LedgerError, kind};

/// The one writer of a folder. Its owner runs [`Ledger::keep_synced`] on a thread.
pub struct Ledger {
    pub(super) folder: PathBuf,
    pub(super) disk: Arc<dyn Disk>,
    pub(super) keys: Keys,
    pub(super) segment_bytes: u64,
    /// Never held during a sync.
    pub(super) tip: Mutex<Tip>,
    /// Tells the syncing thread that `tip` has changed.
    pub(super) wake: Condvar,
    /// Held during a sync, and taken before `tip`.
    pub(super) syncing: Mutex<()>,
    pub(super) synced: watch::Sender<Synced>,
    /// The first entry of each file.
    pub(super) segments: RwLock<Vec<Entry>>,
}

/// The end of the chain.
pub(super) struct Tip {
    pub file: Arc<File>,
    pub segment: Entry,
    pub length: u64,
    pub head: Entry,
    pub hash: Hash,
    /// The file before `file`, for as long as that is a part.
    pub retired: Option<Arc<File>>,
    /// The kernel may drop what it failed to sync, so lines are kept until a sync has succeeded.
    pub unsynced: VecDeque<Written>,
    pub sync_due: Option<Instant>,
    pub checkpoint_due: Option<Instant>,
    /// Why nothing can be appended.
    pub problem: Option<String>,
    pub closed: bool,
}

pub(super) struct Written {
    pub file: Arc<File>,
    pub offset: u64,
    pub line: Sealed,
}

impl Ledger {
    /// The entry is in the file when this returns, so it outlives the process. It is synced soon after.
    pub fn append(&self, time: Timestamp, draft: Draft) -> Result<Entry, LedgerError> {
        let mut tip = self.tip.lock();
        tip.check_writable()?;
        if tip.length >= self.segment_bytes && tip.retired.is_none() {
            self.rotate(&mut tip)?;
        }
        self.write(&mut tip, time, draft)
    }

    /// Signs the head, and returns once the signature is on disk.
    pub fn checkpoint(&self) -> Result<Checkpoint, LedgerError> {
        let checkpoint = self.sign(&mut self.tip.lock())?;
        self.sync()?;
        Ok(checkpoint)
    }

    /// The entry that this chain starts with.
    pub fn first(&self) -> Entry {
        self.segments.read().first().copied().unwrap_or(1)
    }

    pub fn head(&self) -> (Entry, Hash) {
        let tip = self.tip.lock();
        (tip.head, tip.hash)
    }

    /// Why nothing can be appended just now.
    pub fn problem(&self) -> Option<String> {
        self.synced.borrow().problem.clone()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    pub(super) fn segment_of(&self, entry: Entry) -> Option<Entry> {
        let (head, _) = self.head();
        let segments = self.segments.read();
        segments[..segments.partition_point(|first| *first <= entry)].last().copied().filter(|_| entry <= head)
    }

    pub(super) fn write(&self, tip: &mut Tip, time: Timestamp, draft: Draft) -> Result<Entry, LedgerError> {
        let line = draft.seal(tip.head + 1, time, tip.hash);
        self.disk.write(&tip.file, line.bytes(), tip.length).map_err(|cause| self.fail(tip, &cause))?;
        self.advance(tip, line);
        Ok(tip.head)
    }

    fn advance(&self, tip: &mut Tip, line: Sealed) {
        let offset = tip.length;
        (tip.head, tip.hash, tip.length) = (tip.head + 1, line.hash, offset + line.bytes().len() as u64);
        tip.unsynced.push_back(Written { file: tip.file.clone(), offset, line });
        self.schedule(tip);
    }

    pub(super) fn sign(&self, tip: &mut Tip) -> Result<Checkpoint, LedgerError> {
        tip.check_writable()?;
        let checkpoint = Checkpoint::sign(&self.keys, tip.head, tip.hash, Timestamp::now());
        self.write(tip, checkpoint.time, Draft::new(kind::CHECKPOINT, &checkpoint)?)?;
        tip.checkpoint_due = None;
        Ok(checkpoint)
    }

    /// Goes on in a new file, which opens with a checkpoint. There must be no retired file.
    pub(super) fn rotate(&self, tip: &mut Tip) -> Result<(), LedgerError> {
        let (first, checkpoint) = (tip.head + 1, Checkpoint::sign(&self.keys, tip.head, tip.hash, Timestamp::now()));
        let line = Draft::new(kind::CHECKPOINT, &checkpoint)?.seal(first, checkpoint.time, tip.hash);
        let created = self.disk.create(&segment::path(&self.folder, first, PART));
        let file = created.and_then(|file| self.disk.write(&file, line.bytes(), 0).map(|()| file));
        let file = Arc::new(file.map_err(|cause| self.fail(tip, &cause))?);
        tip.retired = Some(std::mem::replace(&mut tip.file, file));
        (tip.segment, tip.length) = (first, 0);
        self.segments.write().push(first);
        self.advance(tip, line);
        tip.checkpoint_due = None;
        Ok(())
    }

    /// Refuses all appends from here on, until [`Ledger::mend`] succeeds.
    pub(super) fn fail(&self, tip: &mut Tip, cause: &io::Error) -> LedgerError {
        let problem = format!("{}: {cause}", self.folder.display());
        if tip.problem.replace(problem.clone()).is_none() {
            tracing::error!(problem, "the ledger cannot be written");
        }
        self.synced.send_modify(|synced| synced.problem = Some(problem.clone()));
        self.wake.notify_one();
        LedgerError::Unwritable(problem)
    }
}

impl Tip {
    pub fn check_writable(&self) -> Result<(), LedgerError> {
        match &self.problem {
            _ if self.closed => Err(LedgerError::Closed),
            Some(problem) => Err(LedgerError::Unwritable(problem.clone())),
            None => Ok(()),
        }
    }
}
