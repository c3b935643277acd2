//! Follows the chain link by link, and says what happened where a link does not hold.

use std::path::Path;

use super::line::entry_number;
use super::scan::Scanner;
use super::segment::{self, PART, SEGMENT};
use super::{Break, Entry, Fault, Hash, LedgerError, Line, kind};

/// How far to look for a missing entry before calling it removed.
const SEARCH_LINES: usize = 100_000;

/// Reads entries in order, and checks each one's hash, number and link. After an error it must not be used again.
pub struct Walk {
    pub(super) scanner: Scanner,
    /// The last entry that was read.
    last: Option<(Entry, Hash)>,
    from_start: bool,
}

impl Walk {
    pub fn whole(folder: &Path) -> Self {
        Self { scanner: Scanner::new(folder, 0), last: None, from_start: true }
    }

    /// Starts with the file that holds `entry`, so some earlier entries may come first.
    pub fn near(folder: &Path, entry: Entry) -> Result<Self, LedgerError> {
        let segments = segment::list(folder, &[SEGMENT, PART])?;
        Ok(match segments.iter().rfind(|first| **first <= entry) {
            Some(first) => Self { scanner: Scanner::new(folder, *first), last: None, from_start: false },
            None => Self::whole(folder),
        })
    }

    /// Hands the next entry to `visit`. `None` at the end, from where a later call goes on.
    pub fn next<T>(&mut self, visit: impl FnOnce(&Line) -> T) -> Result<Option<T>, LedgerError> {
        if !self.scanner.advance()? {
            return Ok(None);
        }
        match Line::intact(self.scanner.line()).filter(|line| self.follows(line) && self.is_in_its_file(line)) {
            Some(line) => {
                self.last = Some((line.entry, line.hash));
                Ok(Some(visit(&line)))
            }
            None => Err(self.diagnose()?.into()),
        }
    }

    fn expected(&self) -> Entry {
        self.last.map_or(self.scanner.segment, |(entry, _)| entry + 1)
    }

    fn follows(&self, line: &Line) -> bool {
        line.entry == self.expected()
            && match self.last {
                Some((_, hash)) => line.previous == hash && line.kind != kind::START,
                None => !self.from_start || (line.kind == kind::START && line.previous == Hash::NONE),
            }
    }

    fn is_in_its_file(&self, line: &Line) -> bool {
        !self.scanner.opens_segment || line.entry == self.scanner.segment
    }

    fn diagnose(&mut self) -> Result<Break, LedgerError> {
        let expected = self.expected();
        let Some(line) = Line::intact(self.scanner.line()) else { return self.diagnose_bad_line() };
        let (entry, hash) = (line.entry, line.hash);
        Ok(if self.follows(&line) {
            Break::new(entry, Fault::Reordered, format!("it opens the file that is named {}", self.scanner.segment))
        } else if entry < expected {
            Break::new(entry, Fault::Added, format!("a second entry {entry} stands after entry {}", expected - 1))
        } else if entry > expected {
            let fault = if self.comes_later(expected)? { Fault::Reordered } else { Fault::Removed };
            Break::new(expected, fault, format!("entry {entry} stands in its place"))
        } else if self.last.is_none() {
            Break::new(1, Fault::Removed, format!("the ledger begins with entry {entry}, which starts no chain"))
        } else if self.scanner.advance()? && Line::intact(self.scanner.line()).is_some_and(|l| l.previous != hash) {
            Break::new(entry, Fault::Edited, "it has a fresh hash, and links with neither neighbour")
        } else {
            Break::new(entry - 1, Fault::Edited, format!("it has a fresh hash, to which entry {entry} does not link"))
        })
    }

    fn diagnose_bad_line(&mut self) -> Result<Break, LedgerError> {
        let (expected, bytes) = (self.expected(), self.scanner.line());
        if self.scanner.file_bytes() == 0 {
            let fault = if self.scanner.segment < expected { Fault::Added } else { Fault::Removed };
            return Ok(Break::new(
                expected,
                fault,
                format!("the file that is named {} is empty", self.scanner.segment),
            ));
        }
        let detail = if bytes.ends_with(b"\r") {
            "its line ends in CR LF, as after a copy in text mode"
        } else if bytes.starts_with("\u{FEFF}".as_bytes()) {
            "its line starts with a byte order mark, as after a save in an editor"
        } else if Line::parse(bytes).is_some() {
            "it does not match its hash"
        } else if bytes.starts_with(br#"{"v":"#) && !bytes.starts_with(br#"{"v":1,"#) {
            "it is not in format 1, the only one that this version knows"
        } else {
            "its line is not laid out as an entry"
        };
        Ok(if self.scanner.advance()? && Line::intact(self.scanner.line()).is_some_and(|line| self.follows(&line)) {
            Break::new(expected, Fault::Added, "the line before it is no part of the chain")
        } else {
            Break::new(expected, Fault::Edited, detail)
        })
    }

    fn comes_later(&mut self, entry: Entry) -> Result<bool, LedgerError> {
        for _ in 0..SEARCH_LINES {
            if !self.scanner.advance()? {
                break;
            }
            if entry_number(self.scanner.line()).is_some_and(|(number, _)| number == entry) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
