//! Checks a whole ledger, a little at a time. It only reads, so the folder may be live or a copy.

use std::collections::BTreeSet;
use std::path::Path;

use super::begin::{EarlierChain, Start};
use super::erase::Listed;
use super::{Break, Checkpoint, Entry, Fault, Hash, LedgerError, Line, PublicKey, Runs, Walk, kind};

const STEP_BYTES: u64 = 2 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// How many entries hold so far, and how many of those are erased.
    pub entries: u64,
    pub erased: u64,
    pub bytes_done: u64,
    pub bytes_total: u64,
    /// The last entry that holds, and its hash.
    pub head: Entry,
    pub head_hash: String,
    /// The last checkpoint that holds.
    pub checkpoint: Option<Checkpoint>,
    /// Once this is set, nothing changes any more.
    pub broken: Option<Break>,
    /// There is nothing to do until the ledger grows.
    pub caught_up: bool,
    /// The size of a last line that is still being written, or was torn by a crash.
    pub unfinished_bytes: u64,
    /// Set if this chain was started in place of another.
    pub follows: Option<EarlierChain>,
}

pub struct Verifier {
    walk: Walk,
    audit: Audit,
}

/// The checks beyond hashes and links.
#[derive(Default)]
struct Audit {
    progress: Progress,
    key: Option<PublicKey>,
    /// The kept checkpoints that are still ahead.
    kept: BTreeSet<(Entry, Hash)>,
    /// The first entry that no kept checkpoint has vouched for.
    unvouched: Entry,
    /// The first entry that no signature covers.
    unsigned: Entry,
    /// The erased entries since the end was last reached.
    erased: Runs,
    /// What each erasure since then lists, and its own number.
    erasures: Vec<(Runs, Entry)>,
}

impl Verifier {
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self { walk: Walk::whole(folder.as_ref()), audit: Audit::default() }
    }

    /// Accepts signatures by this key, in place of the one that the chain itself names.
    pub fn trusting(mut self, key: Option<PublicKey>) -> Self {
        self.audit.key = key;
        self
    }

    /// Requires the chain to pass through checkpoints that were kept elsewhere.
    pub fn expecting(mut self, kept: &[Checkpoint]) -> Self {
        self.audit.kept = kept.iter().map(|checkpoint| (checkpoint.entry, checkpoint.hash)).collect();
        self
    }

    /// Checks a few megabytes more. An error means that a file could not be read; a break is part of the progress.
    pub fn step(&mut self) -> Result<Progress, LedgerError> {
        if self.audit.progress.broken.is_none() {
            match self.check_some() {
                Err(LedgerError::Damaged(found)) => self.audit.progress.broken = Some(found),
                other => other?,
            }
        }
        let progress = &mut self.audit.progress;
        progress.caught_up |= progress.broken.is_some();
        Ok(progress.clone())
    }

    /// Steps to the end, or to the first break.
    pub fn finish(&mut self, mut on_step: impl FnMut(&Progress)) -> Result<Progress, LedgerError> {
        loop {
            match self.step()? {
                progress if progress.caught_up => return Ok(progress),
                progress => on_step(&progress),
            }
        }
    }

    /// Checks one entry and hands it to `visit`. Here a break is an error, and some show only at the end.
    pub fn next<T>(&mut self, visit: impl FnOnce(&Line) -> T) -> Result<Option<T>, LedgerError> {
        let visited = self.walk.next(|line| self.audit.check(line).map(|()| visit(line)))?.transpose()?;
        if visited.is_none() {
            self.audit.check_end()?;
        }
        Ok(visited)
    }

    fn check_some(&mut self) -> Result<(), LedgerError> {
        let enough = self.walk.scanner.bytes_done() + STEP_BYTES;
        let (mut hash, mut outcome) = (None, Ok(Some(())));
        while matches!(outcome, Ok(Some(()))) && self.walk.scanner.bytes_done() < enough {
            outcome = self.next(|line| hash = Some(line.hash));
        }
        let (progress, scanner) = (&mut self.audit.progress, &self.walk.scanner);
        if let Some(hash) = hash {
            progress.head_hash = hash.to_string();
        }
        (progress.bytes_done, progress.bytes_total) = (scanner.bytes_done(), scanner.bytes_total());
        progress.caught_up = outcome?.is_none();
        progress.unfinished_bytes = if progress.caught_up { scanner.unfinished_bytes() } else { 0 };
        Ok(())
    }
}

impl Progress {
    /// How many entries follow the last checkpoint. Anyone who can write the files could have made those.
    pub fn unsigned(&self) -> u64 {
        // The checkpoint's own entry comes after what it signs.
        self.checkpoint.as_ref().map_or(self.entries, |signed| self.head.saturating_sub(signed.entry + 1))
    }
}

impl Audit {
    fn check(&mut self, line: &Line) -> Result<(), Break> {
        match line.kind {
            kind::START => self.check_start(line)?,
            kind::CHECKPOINT => self.check_checkpoint(line)?,
            kind::ERASURE => self.erasures.push((line.own_body::<Listed>()?.entries, line.entry)),
            _ if line.is_erased() => {
                self.erased.push(line.entry);
                self.progress.erased += 1;
            }
            _ => {}
        }
        let vouched = self.kept.remove(&(line.entry, line.hash));
        if self.kept.first().is_some_and(|(kept, _)| *kept == line.entry) {
            // Whoever did this may have had the key, so the chain's own checkpoints narrow nothing down.
            let detail = format!("entry {} is not the one that the kept checkpoint signs", line.entry);
            return Err(Break::new(self.unvouched, Fault::Rewritten, detail));
        }
        if vouched {
            self.unvouched = line.entry + 1;
        }
        (self.progress.head, self.progress.entries) = (line.entry, self.progress.entries + 1);
        Ok(())
    }

    fn check_start(&mut self, line: &Line) -> Result<(), Break> {
        let start: Start = line.own_body()?;
        if *self.key.get_or_insert(start.key) != start.key {
            return Err(Break::new(line.entry, Fault::Rewritten, "the chain is signed with another key"));
        }
        if let Some((kept, _)) = self.kept.first().filter(|(kept, _)| *kept < line.entry) {
            let detail = format!("the kept checkpoint signs it, but this chain starts at entry {}", line.entry);
            return Err(Break::new(*kept, Fault::Removed, detail));
        }
        (self.unsigned, self.unvouched, self.progress.follows) = (line.entry, line.entry, start.follows);
        Ok(())
    }

    fn check_checkpoint(&mut self, line: &Line) -> Result<(), Break> {
        let checkpoint: Checkpoint = line.own_body()?;
        let signs_the_chain = checkpoint.entry == line.entry - 1 && checkpoint.hash == line.previous;
        if !signs_the_chain || !self.key.is_some_and(|key| checkpoint.is_signed_by(key)) {
            let detail = format!("the checkpoint in entry {} does not sign the entries before it", line.entry);
            return Err(Break::new(self.unsigned, Fault::Rewritten, detail));
        }
        (self.unsigned, self.progress.checkpoint) = (line.entry, Some(checkpoint));
        Ok(())
    }

    fn check_end(&mut self) -> Result<(), Break> {
        let Progress { head, entries, checkpoint, .. } = &self.progress;
        // Anyone can append an entry. If an unsigned erasure counted, anyone could blank signed evidence.
        let listed = Runs::union(self.erasures.drain(..).filter(|(_, erasure)| *erasure < self.unsigned));
        if let Some(entry) = std::mem::take(&mut self.erased).iter().find(|entry| !listed.contains(*entry)) {
            return Err(Break::new(entry, Fault::Edited, "its body is gone, and no signed erasure lists it"));
        }
        if let Some((kept, _)) = self.kept.last() {
            let detail = format!("the ledger ends before it, but the kept checkpoint signs entry {kept}");
            return Err(Break::new(head + 1, Fault::Removed, detail));
        }
        match (entries, checkpoint) {
            (0, _) => Err(Break::new(1, Fault::Removed, "the folder holds no entries")),
            (_, None) => Err(Break::new(self.unsigned, Fault::Rewritten, "the chain holds no checkpoint")),
            _ => Ok(()),
        }
    }
}
