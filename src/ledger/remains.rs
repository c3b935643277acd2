//! A chain that cannot go on, and the step to a new one. The old files are kept as they are.

use std::path::{Path, PathBuf};

use super::begin::{EarlierChain, Start, begin};
use super::disk::{Disk, RealDisk, private_folder};
use super::error::Doing;
use super::recover::find_end;
use super::scan::Scanner;
use super::segment::{self, PART, SEGMENT, TORN};
use super::{Checkpoint, Draft, Entry, Keys, LedgerError, Line, Verifier, kind};

/// No line is shorter, so this bounds how many entries some garbled bytes once held.
const SHORTEST_LINE: u64 = 160;

pub struct Remains {
    folder: PathBuf,
    pub earlier: EarlierChain,
    /// No entry of the old chain had a higher number, as far as anything shows.
    pub highest: Entry,
}

impl Remains {
    /// `None` if the chain is whole, and can go on under these keys.
    pub fn examine(folder: &Path, keys: &Keys, kept: &[Checkpoint]) -> Result<Option<Self>, LedgerError> {
        let progress = Verifier::new(folder).expecting(kept).finish(|_| {})?;
        // Whatever stops a daemon from starting must lead somewhere, even if every link holds.
        let broken = match progress.broken.map_or_else(|| find_end(folder, keys.public()), |found| Err(found.into())) {
            Ok(_) => return Ok(None),
            Err(LedgerError::Damaged(found)) => Some(found),
            Err(LedgerError::OtherKey(_)) => None,
            Err(error) => return Err(error),
        };
        let earlier = EarlierChain { broken, hash: progress.head_hash.try_into().ok() };
        let highest = kept.iter().map(|kept| kept.entry).fold(progress.head, Entry::max);
        Ok(Some(Self { folder: folder.to_owned(), earlier, highest }))
    }

    /// Hands over every line, whole or not, and raises `highest` past them.
    pub fn salvage(&mut self, mut visit: impl FnMut(&[u8])) -> Result<(), LedgerError> {
        let (mut scanner, mut reached) = (Scanner::new(&self.folder, 0), 0);
        while scanner.advance()? {
            reached = match Line::intact(scanner.line()) {
                Some(line) => line.entry,
                None => {
                    reached.max(scanner.segment).saturating_add((scanner.line().len() as u64).div_ceil(SHORTEST_LINE))
                }
            };
            self.highest = self.highest.max(reached);
            visit(scanner.line());
        }
        let unfinished = scanner.unfinished_bytes().div_ceil(SHORTEST_LINE);
        self.highest = self.highest.max(reached.max(scanner.segment).saturating_add(unfinished));
        Ok(())
    }

    /// The number of the new chain's first entry.
    pub fn next(&self) -> Entry {
        self.highest.saturating_add(1)
    }

    /// Starts the new chain, with `drafts` after its first entry, and gives the folder that now holds the old one.
    pub fn replace(self, keys: &Keys, drafts: Vec<Draft>) -> Result<PathBuf, LedgerError> {
        let (first, folder) = (self.next(), &self.folder);
        let start = Draft::new(kind::START, &Start { key: keys.public(), follows: Some(self.earlier) })?;
        // First, so that no crash leaves a folder without entries, in which a daemon would start from nothing.
        begin(&RealDisk, folder, keys, first, std::iter::once(start).chain(drafts).collect())?;
        let attic = folder.join(format!("before-{first}"));
        private_folder(&attic).doing("create", &attic)?;
        for extension in [TORN, PART, SEGMENT] {
            for number in segment::list(folder, &[extension])? {
                let (from, to) = (segment::path(folder, number, extension), segment::path(&attic, number, extension));
                if (number, extension) != (first, SEGMENT) {
                    RealDisk.rename(&from, &to).doing("move", &from)?;
                }
            }
        }
        [&attic, folder].into_iter().try_for_each(|folder| RealDisk.sync_folder(folder).doing("sync", folder))?;
        Ok(attic)
    }
}
