//! The files of a ledger. Each is named by the number of its first entry.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::error::Doing;
use super::{Entry, LedgerError};

pub(super) const SEGMENT: &str = "jsonl";
/// A new segment, until the one before it is synced. Writers need not wait for that sync,
/// and after a power cut a gap before such a file is known to be no damage.
pub(super) const PART: &str = "part";
/// Bytes that were set aside.
pub(super) const TORN: &str = "torn";

pub(super) fn path(folder: &Path, first: Entry, extension: &str) -> PathBuf {
    folder.join(format!("{first:012}.{extension}"))
}

/// The numbers of the files that have one of `extensions`, rising.
pub(super) fn list(folder: &Path, extensions: &[&str]) -> Result<Vec<Entry>, LedgerError> {
    let mut numbers = Vec::new();
    for file in fs::read_dir(folder).doing("list", folder)? {
        let file = file.doing("list", folder)?.path();
        let number = file.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
        numbers.extend(number.filter(|number| extensions.iter().any(|kind| path(folder, *number, kind) == file)));
    }
    numbers.sort_unstable();
    numbers.dedup();
    Ok(numbers)
}

/// Opens a segment for reading, under whichever name it has now.
pub(super) fn open(folder: &Path, first: Entry) -> Result<File, LedgerError> {
    let named = path(folder, first, SEGMENT);
    let or_open = |error: io::Error, other: &Path| match error.kind() {
        io::ErrorKind::NotFound => File::open(other),
        _ => Err(error),
    };
    File::open(&named)
        .or_else(|error| or_open(error, &path(folder, first, PART)))
        // It may have been renamed between the two.
        .or_else(|error| or_open(error, &named))
        .doing("read", &named)
}
