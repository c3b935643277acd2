//! Pages of the chain for a person to leaf through.

use std::path::Path;

use jiff::Timestamp;

use super::error::Doing;
use super::line::entry_number;
use super::scan::{Lines, SCAN_BYTES};
use super::segment::{self, PART, SEGMENT};
use super::{Entry, LedgerError, Line};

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
