//! Finds entries by number. The files are sorted, so this needs no index.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use jiff::Timestamp;

use super::error::Doing;
use super::line::entry_number;
use super::scan::{Lines, SCAN_BYTES};
use super::segment::{self, PART, SEGMENT};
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

/// What stays of an entry when its body is erased.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Envelope {
    pub entry: Entry,
    pub time: Timestamp,
    pub kind: String,
    pub hash: String,
    pub previous: String,
    pub erased: bool,
}

/// The last `limit` envelopes before `before`, newest first, as they are stored and unchecked.
pub fn envelopes(folder: &Path, before: Option<Entry>, limit: usize) -> Result<Vec<Envelope>, LedgerError> {
    let segments = segment::list(folder, &[SEGMENT, PART])?;
    let before = before.unwrap_or(Entry::MAX);
    let mut page = Vec::new();
    for &first in segments.iter().rev().filter(|first| **first < before) {
        if page.len() == limit {
            break;
        }
        let mut lines = Lines::new(segment::open(folder, first)?, SCAN_BYTES);
        let mut starts = vec![0];
        while lines.advance().doing("read", folder)?
            && entry_number(lines.line()).is_none_or(|(entry, _)| entry < before)
        {
            starts.push(lines.offset());
        }
        starts.pop();
        let wanted = starts.len().min(limit - page.len());
        lines.seek(starts.get(starts.len() - wanted).copied().unwrap_or_default());
        let newer = page.len();
        for _ in 0..wanted {
            if lines.advance().doing("read", folder)? {
                page.extend(Line::parse(lines.line()).as_ref().and_then(envelope));
            }
        }
        page[newer..].reverse();
    }
    Ok(page)
}

fn envelope(line: &Line) -> Option<Envelope> {
    Some(Envelope {
        entry: line.entry,
        time: line.time().ok()?,
        kind: line.kind.to_owned(),
        hash: line.hash.to_string(),
        previous: line.previous.to_string(),
        erased: line.is_erased(),
    })
}
