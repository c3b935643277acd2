use std::path::{Path, PathBuf};
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use super::Entry;

#[derive(Debug, thiserror::Error)]
pub enum LedgerError {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("the ledger is damaged: {0}. Restore a verified copy, or go on with `secondkey new-chain`")]
    Damaged(Break),
    #[error("nothing is allowed while the ledger cannot be written: {0}. Service resumes by itself once it can be")]
    Unwritable(String),
    #[error("the ledger is closed, because the daemon is stopping")]
    Closed,
    #[error("this cannot be recorded: {0}")]
    Unrecordable(String),
    #[error("{} is not a key of 32 bytes; restore it, or remove it and run `secondkey new-chain`", .0.display())]
    BadKey(PathBuf),
    #[error(
        "the ledger in {} was signed with another key; restore its keys folder, or go on with `secondkey new-chain`",
        .0.display()
    )]
    OtherKey(PathBuf),
    #[error("{} is missing, and the ledger needs it; restore it, or go on with `secondkey new-chain`", .0.display())]
    LostKey(PathBuf),
}

/// The first place where a chain does not hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Break {
    pub entry: Entry,
    pub fault: Fault,
    /// How it shows. It quotes nothing from the ledger but numbers.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Edited,
    Removed,
    Added,
    Reordered,
    /// The hashes agree with each other, but not with a signature.
    Rewritten,
}

impl Break {
    pub fn new(entry: Entry, fault: Fault, detail: impl Into<String>) -> Self {
        Self { entry, fault, detail: detail.into() }
    }
}

impl fmt::Display for Break {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.fault {
            Fault::Edited => "was edited",
            Fault::Removed => "was removed",
            Fault::Added => "has a line added at it",
            Fault::Reordered => "is out of order",
            Fault::Rewritten => "or a later one was rewritten",
        };
        write!(f, "entry {} {what}: {}", self.entry, self.detail)
    }
}

impl From<Break> for LedgerError {
    fn from(found: Break) -> Self {
        Self::Damaged(found)
    }
}

/// Adds to an I/O error what was being done, and to which file.
pub(super) trait Doing<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T, LedgerError>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T, LedgerError> {
        self.map_err(|cause| LedgerError::Io { action, path: path.to_owned(), cause })
    }
}
