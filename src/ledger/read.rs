//! Finds entries by number. The files are sorted, so this needs no index.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use super::error::Doing;
use super::line::entry_number;
use super::scan::Lines;
use super::segment;
use super::{Break, Entry, Fault, Ledger, LedgerError, Line};

const READ_BYTES: usize = 16 << 10;
const PROBE_BYTES: usize = 2 << 10;
/// Up to this many lines are quicker to read than to search past.
const NEAR: Entry = 48;

/// Quickest when asked for rising numbers.
pub struct Reader<'a> {
    ledger: &'a Ledger,
    place: Option<Place>,
}

struct Place {
    segment: Entry,
    lines: Lines,
    /// The entry that `lines` is expected to give next.
    next: Entry,
}

impl Ledger {
    pub fn reader(&self) -> Reader<'_> {
        Reader { ledger: self, place: None }
    }
}

impl Reader<'_> {
    /// The entry, checked against its hash. `None` if it is outside this chain.
    pub fn get(&mut self, entry: Entry) -> Result<Option<Line<'_>>, LedgerError> {
        let folder = self.ledger.folder();
        let Some(segment) = self.ledger.segment_of(entry) else { return Ok(None) };
        let place = match self.place.take().filter(|place| place.segment == segment && place.next <= entry) {
            Some(place) => place,
            None => Place { segment, lines: Lines::new(segment::open(folder, segment)?, READ_BYTES), next: segment },
        };
        let place = self.place.insert(place);
        if !place.find(entry).doing("read", folder)? {
            return Err(Break::new(entry, Fault::Removed, "it is not in its file").into());
        }
        let line = Line::intact(place.lines.line());
        Ok(Some(line.ok_or_else(|| Break::new(entry, Fault::Edited, "it does not match its hash"))?))
    }
}

impl Place {
    fn find(&mut self, entry: Entry) -> io::Result<bool> {
        let far = entry - self.next > NEAR;
        // Should this fail, the next search starts afresh.
        self.next = Entry::MAX;
        if far {
            let (mut low, mut high) = (self.lines.offset(), self.lines.file.metadata()?.len());
            while low + READ_BYTES as u64 / 2 < high {
                let middle = low.midpoint(high);
                match first_line_within(&self.lines.file, middle, high)? {
                    Some((number, start)) if number <= entry => low = start,
                    _ => high = middle,
                }
            }
            self.lines.seek(low);
        }
        while self.lines.advance()? {
            if entry_number(self.lines.line()).is_some_and(|(number, _)| number == entry) {
                self.next = entry + 1;
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The number and offset of the first line that starts after `from` and about before `to`.
fn first_line_within(file: &File, mut from: u64, to: u64) -> io::Result<Option<(Entry, u64)>> {
    let mut buffer = [0; PROBE_BYTES];
    while from < to {
        let read = file.read_at(&mut buffer, from)?;
        if let Some(end) = memchr::memchr(b'\n', &buffer[..read]) {
            let start = from + end as u64 + 1;
            let opening = match entry_number(&buffer[end + 1..read]) {
                Some((number, _)) => return Ok(Some((number, start))),
                None => file.read_at(&mut buffer, start)?,
            };
            return Ok(entry_number(&buffer[..opening]).map(|(number, _)| (number, start)));
        }
        from += PROBE_BYTES as u64;
    }
    Ok(None)
}
