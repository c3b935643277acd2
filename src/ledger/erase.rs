//! Takes bodies out of the files, and leaves the chain whole.

use std::fs;

use serde::Deserialize;

use super::error::Doing;
use super::line::entry_number;
use super::segment::{self, SEGMENT, TORN};
use super::{Break, Entry, Fault, Ledger, LedgerError, Line, Runs};

/// The part of an erasure's body that the ledger reads.
#[derive(Deserialize)]
pub(super) struct Listed {
    pub entries: Runs,
}

impl Ledger {
    /// Erases what the entry `erasure` lists. It can be run again after any failure, but not twice at a time.
    pub fn erase(&self, erasure: Entry) -> Result<(), LedgerError> {
        self.leave_behind(erasure)?;
        let mut reader = self.reader();
        let missing = || Break::new(erasure, Fault::Removed, "it is not in the ledger");
        let Listed { entries } = reader.get(erasure)?.ok_or_else(missing)?.own_body()?;
        let segments = self.segments.read().clone();
        // Newest first: a reader beside this never sees a session's later entries without its earlier ones.
        for pair in segments.windows(2).rev() {
            if entries.first_from(pair[0]).is_some_and(|entry| entry < pair[1]) {
                self.rewrite(pair[0], &entries)?;
            }
        }
        // Nobody can tell whose text half a line holds.
        for number in segment::list(&self.folder, &[TORN])?.into_iter().filter(|number| *number < erasure) {
            self.disk.remove(&segment::path(&self.folder, number, TORN)).doing("tidy", &self.folder)?;
        }
        self.disk.sync_folder(&self.folder).doing("sync", &self.folder)
    }

    /// Makes sure that `entry` is signed, on disk, and in a file that takes no more writes.
    fn leave_behind(&self, entry: Entry) -> Result<(), LedgerError> {
        loop {
            self.sync()?;
            let mut tip = self.tip.lock();
            tip.check_writable()?;
            match tip.retired {
                None if tip.segment > entry => return Ok(()),
                None => self.rotate(&mut tip)?,
                Some(_) => {}
            }
        }
    }

    fn rewrite(&self, first: Entry, entries: &Runs) -> Result<(), LedgerError> {
        let path = segment::path(&self.folder, first, SEGMENT);
        let old = fs::read(&path).doing("read", &path)?;
        let (mut new, mut start, mut expected) = (Vec::new(), 0, first);
        for end in memchr::memchr_iter(b'\n', &old) {
            // Erasing a damaged line would hide the damage, and passing over it would leave its text.
            let damaged = || Break::new(expected, Fault::Edited, "it does not match its hash");
            entry_number(&old[start..end]).filter(|(entry, _)| *entry == expected).ok_or_else(damaged)?;
            if entries.contains(expected) {
                new.extend(Line::intact(&old[start..end]).ok_or_else(damaged)?.without_content());
            } else {
                new.extend_from_slice(&old[start..=end]);
            }
            (start, expected) = (end + 1, expected + 1);
        }
        if start != old.len() {
            return Err(Break::new(expected, Fault::Edited, "its line has no end").into());
        }
        if new == old { Ok(()) } else { self.disk.replace(&path, &new).doing("rewrite", &path) }
    }
}
