//! Starts a chain: the first, or one in place of a chain that cannot go on.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::disk::Disk;
use super::error::Doing;
use super::segment::{self, SEGMENT};
use super::{Break, Checkpoint, Draft, Entry, Hash, Keys, LedgerError, PublicKey, kind};

/// The body of a chain's first entry.
#[derive(Serialize, Deserialize)]
pub(super) struct Start {
    pub key: PublicKey,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<EarlierChain>,
}

/// A chain that was given up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EarlierChain {
    /// `None` if it was whole, and its key was lost.
    #[serde(rename = "break")]
    pub broken: Option<Break>,
    /// The hash of its last entry before the break.
    pub hash: Option<Hash>,
}

/// Writes a whole new segment at once: `drafts`, numbered from `first`, and a checkpoint.
pub(super) fn begin(
    disk: &dyn Disk,
    folder: &Path,
    keys: &Keys,
    first: Entry,
    drafts: Vec<Draft>,
) -> Result<(), LedgerError> {
    let now = Timestamp::now();
    let (mut bytes, mut next, mut hash) = (Vec::new(), first, Hash::NONE);
    for draft in drafts {
        let line = draft.seal(next, now, hash);
        bytes.extend_from_slice(line.bytes());
        (next, hash) = (next + 1, line.hash);
    }
    let checkpoint = Draft::new(kind::CHECKPOINT, &Checkpoint::sign(keys, next - 1, hash, now))?;
    bytes.extend_from_slice(checkpoint.seal(next, now, hash).bytes());
    let path = segment::path(folder, first, SEGMENT);
    disk.replace(&path, &bytes).doing("write", &path)
}
