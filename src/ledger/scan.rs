//! Reads lines, and gives them no meaning. Safe beside a writer.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::error::Doing;
use super::line::MAX_LINE_BYTES;
use super::segment::{self, PART, SEGMENT};
use super::{Entry, LedgerError, Line};

pub(super) const SCAN_BYTES: usize = 128 << 10;

/// The lines of one file.
pub(super) struct Lines {
    pub file: File,
    read_bytes: usize,
    buffer: Vec<u8>,
    /// Where `buffer` starts in the file.
    base: u64,
    line: Range<usize>,
    unread: Range<usize>,
}

impl Lines {
    pub fn new(file: File, read_bytes: usize) -> Self {
        Self { file, read_bytes, buffer: Vec::new(), base: 0, line: 0..0, unread: 0..0 }
    }

    /// Moves to the next line that has its line feed, if there is one.
    pub fn advance(&mut self) -> io::Result<bool> {
        let mut grew = true;
        loop {
            if let Some(length) = memchr::memchr(b'\n', self.rest()) {
                self.line = self.unread.start..self.unread.start + length;
                self.unread.start += length + 1;
                return Ok(true);
            }
            let had = self.unread.len();
            if had >= MAX_LINE_BYTES {
                self.take_rest();
                return Ok(true);
            }
            if !grew {
                return Ok(false);
            }
            // From the line's start again: a failed write is cut off, and its half must not be joined to the next.
            self.seek(self.offset());
            self.buffer.resize((2 * had).clamp(self.read_bytes, MAX_LINE_BYTES), 0);
            self.buffer.shrink_to_fit();
            self.unread = 0..self.file.read_at(&mut self.buffer, self.base)?;
            grew = self.unread.len() > had;
        }
    }

    pub fn line(&self) -> &[u8] {
        &self.buffer[self.line.clone()]
    }

    /// Once `advance` has found no line: the bytes after the last line feed.
    pub fn rest(&self) -> &[u8] {
        &self.buffer[self.unread.clone()]
    }

    /// Takes the rest as a line, as if a line feed followed.
    pub fn take_rest(&mut self) {
        let (line, end) = (self.unread.clone(), self.base + self.unread.end as u64);
        self.seek(end + 1);
        self.line = line;
    }

    /// Where the next line starts.
    pub fn offset(&self) -> u64 {
        self.base + self.unread.start as u64
    }

    pub fn seek(&mut self, offset: u64) {
        (self.base, self.line, self.unread) = (offset, 0..0, 0..0);
    }
}

/// The lines of a folder's segments, in order. After the last it can be asked again, and finds what was added.
pub(super) struct Scanner {
    folder: PathBuf,
    /// The number in the name of the file that is being read.
    pub segment: Entry,
    lines: Option<Lines>,
    /// The files after it, with their sizes.
    upcoming: VecDeque<(Entry, u64)>,
    /// The size of the files before it.
    passed_bytes: u64,
    /// Whether the line is the first of its file.
    pub opens_segment: bool,
    /// The file had its lasting name when it was opened, which it gets only once its first line is on disk.
    owes_line: bool,
}

impl Scanner {
    /// Starts at the first file whose number is `first` or more.
    pub fn new(folder: &Path, first: Entry) -> Self {
        let (folder, upcoming) = (folder.to_owned(), VecDeque::new());
        Self { folder, segment: first, lines: None, upcoming, passed_bytes: 0, opens_segment: false, owes_line: false }
    }

    pub fn advance(&mut self) -> Result<bool, LedgerError> {
        loop {
            if let Some(lines) = &mut self.lines {
                self.opens_segment = lines.offset() == 0;
                if lines.advance().doing("read", &self.folder)? {
                    return Ok(true);
                }
                if self.opens_segment && self.owes_line {
                    lines.take_rest();
                    return Ok(true);
                }
            }
            // The writer may have added to this file before it made the next, so a new file means reading on first.
            let is_last = self.upcoming.is_empty();
            if is_last && self.look_ahead()? {
                continue;
            }
            if let Some(lines) = &mut self.lines
                && !lines.rest().is_empty()
                && (!is_last || was_finished(lines.rest()))
            {
                lines.take_rest();
                return Ok(true);
            }
            let Some(&(next, _)) = self.upcoming.front() else { return Ok(false) };
            self.owes_line = segment::path(&self.folder, next, SEGMENT).exists();
            let file = segment::open(&self.folder, next)?;
            self.upcoming.pop_front();
            self.passed_bytes = self.bytes_done();
            (self.segment, self.lines) = (next, Some(Lines::new(file, SCAN_BYTES)));
        }
    }

    fn look_ahead(&mut self) -> Result<bool, LedgerError> {
        let from = self.segment.saturating_add(self.lines.is_some().into());
        let list = || segment::list(&self.folder, &[SEGMENT, PART]);
        if list()?.last().is_some_and(|last| *last >= from && (self.lines.is_none() || *last > self.segment)) {
            // A listing can miss a file that is renamed meanwhile. That is over before a later file appears.
            for first in list()?.into_iter().filter(|first| *first >= from) {
                let size = segment::open(&self.folder, first)?.metadata().doing("read", &self.folder)?.len();
                self.upcoming.push_back((first, size));
            }
        }
        Ok(!self.upcoming.is_empty())
    }

    pub fn line(&self) -> &[u8] {
        self.lines.as_ref().map_or(&[], Lines::line)
    }

    /// Where the next line starts in its file.
    pub fn offset(&self) -> u64 {
        self.lines.as_ref().map_or(0, Lines::offset)
    }

    /// Once `advance` has found no line: the size of the one that is being written, or was torn.
    pub fn unfinished_bytes(&self) -> u64 {
        self.lines.as_ref().map_or(0, |lines| lines.rest().len() as u64)
    }

    pub fn bytes_done(&self) -> u64 {
        self.passed_bytes + self.offset()
    }

    /// The size of the file that is being read.
    pub fn file_bytes(&self) -> u64 {
        self.lines.as_ref().and_then(|lines| lines.file.metadata().ok()).map_or(0, |file| file.len())
    }

    pub fn bytes_total(&self) -> u64 {
        let upcoming: u64 = self.upcoming.iter().map(|(_, size)| size).sum();
        self.passed_bytes + self.file_bytes().max(self.offset()) + upcoming
    }
}

/// Whether bytes with no line feed are a whole entry whose line feed was dropped or changed, and so not torn.
fn was_finished(rest: &[u8]) -> bool {
    Line::intact(rest).is_some() || rest.split_last().is_some_and(|(_, line)| Line::intact(line).is_some())
}
