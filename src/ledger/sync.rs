//! Gets entries onto the disk, in groups, and finds the way back after the disk has failed.

use std::io;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::MutexGuard;
use serde_json::json;

use super::segment::{self, PART, SEGMENT};
use super::write::Tip;
use super::{Draft, Entry, Ledger, LedgerError, kind};

/// Half of the 100 ms that are promised, which leaves the other half to the sync itself.
const SYNC_AFTER: Duration = Duration::from_millis(50);
const CHECKPOINT_AFTER: Duration = Duration::from_secs(60);
const MEND_EVERY: Duration = Duration::from_millis(250);
/// Service resumes only with this much room, or a nearly full disk would turn it on and off.
const ROOM_BYTES: usize = 64 << 10;
/// Below this, waking the syncing thread and being woken by it are a good part of the wait.
const QUICK_SYNC: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct Synced {
    pub through: Entry,
    /// Whether the last sync took less than [`QUICK_SYNC`].
    pub is_quick: bool,
    pub problem: Option<String>,
}

impl Ledger {
    /// Returns once `entry` is on disk. All who wait at one time share a sync.
    ///
    /// `alone`: the caller's thread has nobody else to serve, so it may block for as long as a quick disk takes.
    pub async fn durable(&self, entry: Entry, alone: bool) -> Result<(), LedgerError> {
        let mut synced = self.synced.subscribe();
        if alone && synced.borrow().is_quick && !self.syncing.is_locked() {
            return self.sync();
        }
        if synced.borrow().through < entry {
            self.tip.lock().sync_due = Some(Instant::now());
            self.wake.notify_one();
        }
        let settled = synced.wait_for(|synced| synced.through >= entry || synced.problem.is_some()).await;
        match settled.as_deref() {
            Ok(Synced { through, .. }) if *through >= entry => Ok(()),
            Ok(Synced { problem: Some(problem), .. }) => Err(LedgerError::Unwritable(problem.clone())),
            _ => Err(LedgerError::Closed),
        }
    }

    /// Syncs, signs and mends when each is due, until the ledger is closed. With nothing due, it never wakes.
    pub fn keep_synced(&self) {
        let mut tip = self.tip.lock();
        // Each failure below has been noted in `tip.problem`.
        while !tip.closed {
            let now = Instant::now();
            if tip.problem.is_some() {
                if MutexGuard::unlocked(&mut tip, || self.mend()).is_err() && !tip.closed {
                    self.wake.wait_for(&mut tip, MEND_EVERY);
                }
            } else if tip.checkpoint_due.take_if(|due| *due <= now).is_some() {
                let _ = self.sign(&mut tip);
            } else if tip.sync_due.is_some_and(|due| due <= now) {
                let _ = MutexGuard::unlocked(&mut tip, || self.sync());
            } else if let Some(due) = tip.sync_due.into_iter().chain(tip.checkpoint_due).min() {
                self.wake.wait_until(&mut tip, due);
            } else {
                self.wake.wait(&mut tip);
            }
        }
    }

    /// Notes that an entry was written.
    pub(super) fn schedule(&self, tip: &mut Tip) {
        tip.checkpoint_due.get_or_insert_with(|| Instant::now() + CHECKPOINT_AFTER);
        if tip.sync_due.is_none() {
            tip.sync_due = Some(Instant::now() + SYNC_AFTER);
            self.wake.notify_one();
        }
    }

    /// Returns once all that was appended is on disk.
    pub fn sync(&self) -> Result<(), LedgerError> {
        let _syncing = self.syncing.lock();
        // After a failed sync the next one reports success, whatever was lost.
        if let Some(problem) = self.problem() {
            return Err(LedgerError::Unwritable(problem));
        }
        self.flush().map_err(|cause| self.fail(&mut self.tip.lock(), &cause))
    }

    fn flush(&self) -> io::Result<()> {
        let mut tip = self.tip.lock();
        tip.sync_due = None;
        let (file, retired) = (tip.file.clone(), tip.retired.clone());
        let (first, head, lines) = (tip.segment, tip.head, tip.unsynced.len());
        drop(tip);
        if self.synced.borrow().through == head {
            return Ok(());
        }
        let start = Instant::now();
        retired.iter().chain([&file]).try_for_each(|file| self.disk.sync(file))?;
        if retired.is_some() {
            let part = segment::path(&self.folder, first, PART);
            // An earlier attempt may have got this far.
            if part.exists() {
                self.disk.rename(&part, &segment::path(&self.folder, first, SEGMENT))?;
            }
            self.disk.sync_folder(&self.folder)?;
        }
        self.synced.send_modify(|synced| (synced.through, synced.is_quick) = (head, start.elapsed() < QUICK_SYNC));
        let mut tip = self.tip.lock();
        tip.retired.take_if(|_| retired.is_some());
        let done: Vec<_> = tip.unsynced.drain(..lines).collect();
        // Freeing large lines takes time that writers should not wait for.
        drop(tip);
        drop(done);
        Ok(())
    }

    /// Tries to end a problem, and records that there was one.
    pub(super) fn mend(&self) -> Result<(), LedgerError> {
        let _syncing = self.syncing.lock();
        let Some(problem) = self.problem() else { return Ok(()) };
        self.restore().map_err(|cause| self.fail(&mut self.tip.lock(), &cause))?;
        let mut tip = self.tip.lock();
        if !tip.closed {
            self.write(&mut tip, Timestamp::now(), Draft::new(kind::RESUMED, &json!({"after": problem}))?)?;
        }
        tip.problem = None;
        self.synced.send_modify(|synced| synced.problem = None);
        tracing::info!("the ledger can be written again");
        Ok(())
    }

    /// Makes the disk hold exactly what was appended, and proves that it has room. Nothing is appended meanwhile.
    fn restore(&self) -> io::Result<()> {
        let mut tip = self.tip.lock();
        let (file, length, head) = (tip.file.clone(), tip.length, tip.head);
        let unsynced = std::mem::take(&mut tip.unsynced);
        let rewritten = MutexGuard::unlocked(&mut tip, || {
            unsynced.iter().try_for_each(|written| self.disk.write(&written.file, written.line.bytes(), written.offset))
        });
        tip.unsynced = unsynced;
        drop(tip);
        self.disk.truncate(&file, length).and(rewritten)?;
        let abandoned = segment::path(&self.folder, head + 1, PART);
        if abandoned.exists() {
            self.disk.remove(&abandoned)?;
        }
        self.flush()?;
        let room = self.disk.write(&file, &vec![b' '; ROOM_BYTES], length);
        self.disk.truncate(&file, length).and(room)
    }

    /// Signs what is unsigned, syncs, and ends [`Ledger::keep_synced`].
    pub fn close(&self) -> Result<(), LedgerError> {
        let mended = self.mend();
        let mut tip = self.tip.lock();
        if tip.closed {
            return Ok(());
        }
        let signed = if tip.checkpoint_due.is_some() { self.sign(&mut tip).map(drop) } else { Ok(()) };
        tip.closed = true;
        self.wake.notify_one();
        drop(tip);
        mended.and(signed).and(self.sync())
    }
}
