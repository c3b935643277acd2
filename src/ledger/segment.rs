//! The files of a ledger. Each is named by the number of its first entry.

use std::ffi::OsStr;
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

fn number_of(file: &Path, extension: &str) -> Option<Entry> {
    let number = file.file_stem()?.to_str()?.parse().ok()?;
    (path(file.parent()?, number, extension) == file).then_some(number)
}

/// The numbers of the files that have one of `extensions`, rising.
pub(super) fn list(folder: &Path, extensions: &[&str]) -> Result<Vec<Entry>, LedgerError> {
    let mut numbers = Vec::new();
    for file in fs::read_dir(folder).doing("list", folder)? {
        let file = file.doing("list", folder)?.path();
        numbers.extend(extensions.iter().find_map(|extension| number_of(&file, extension)));
    }
    numbers.sort_unstable();
    numbers.dedup();
    Ok(numbers)
}

/// Whether `folder` has any file of a chain, whole or not.
pub fn holds_chain(folder: &Path) -> Result<bool, LedgerError> {
    Ok(folder.is_dir() && !list(folder, &[SEGMENT, PART])?.is_empty())
}

/// The names of the files that `*.jsonl` or `*.part` would take for the chain's, and that nothing here reads.
pub fn lookalikes(folder: &Path) -> Result<Vec<String>, LedgerError> {
    let mut names = Vec::new();
    for file in fs::read_dir(folder).doing("list", folder)? {
        let file = file.doing("list", folder)?.path();
        let is_unread = match file.extension().and_then(OsStr::to_str) {
            Some(SEGMENT) => number_of(&file, SEGMENT).is_none(),
            // In this order, a part that is renamed meanwhile is not taken for a second file.
            Some(PART) => number_of(&file, PART).is_none() || (file.with_extension(SEGMENT).exists() && file.exists()),
            _ => false,
        };
        names.extend(file.file_name().filter(|_| is_unread).map(|name| name.to_string_lossy().into_owned()));
    }
    names.sort_unstable();
    Ok(names)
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
