//! Opens a ledger for writing, in whatever state a crash has left it.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex, RwLock};
use serde::Deserialize;
use serde_json::json;
use tokio::sync::watch;

use super::begin::{Start, begin};
use super::disk::{Disk, RealDisk, TEMPORARY, private_folder};
use super::error::Doing;
use super::segment::{self, PART, SEGMENT, TORN};
use super::write::Tip;
use super::{Break, Draft, Entry, Fault, Hash, Keys, Ledger, LedgerError, PublicKey, Walk, kind};

/// Small enough to check the newest file at every start, and to rewrite one in memory.
const SEGMENT_BYTES: u64 = 16 << 20;

/// The last entry that holds.
pub(super) struct End {
    /// The newest file that is no part.
    newest: Entry,
    /// `newest`, or a part after it.
    segment: Entry,
    length: u64,
    head: Entry,
    hash: Hash,
    is_checkpoint: bool,
}

/// Each file opens with a start or a checkpoint, and both name the key.
#[derive(Deserialize)]
struct Keyed {
    key: PublicKey,
}

impl Ledger {
    /// Starts a chain if the folder holds none. The caller makes sure that it is the only writer.
    pub fn open(folder: &Path, keys: Keys) -> Result<Self, LedgerError> {
        Self::open_on(Arc::new(RealDisk), folder, keys, SEGMENT_BYTES)
    }

    pub(super) fn open_on(
        disk: Arc<dyn Disk>,
        folder: &Path,
        keys: Keys,
        segment_bytes: u64,
    ) -> Result<Self, LedgerError> {
        private_folder(folder).doing("create", folder)?;
        for number in segment::list(folder, &[TEMPORARY])? {
            disk.remove(&segment::path(folder, number, TEMPORARY)).doing("tidy", folder)?;
        }
        if !segment::holds_chain(folder)? {
            let start = Draft::new(kind::START, &Start { key: keys.public(), follows: None })?;
            begin(&*disk, folder, &keys, 1, vec![start])?;
        }
        let (mut segments, end) = (segment::list(folder, &[SEGMENT])?, find_end(folder, keys.public())?);
        let writable = |first, extension| {
            let path = segment::path(folder, first, extension);
            File::options().read(true).write(true).open(&path).map(Arc::new).doing("open", &path)
        };
        let (file, retired) = if end.segment == end.newest {
            (writable(end.newest, SEGMENT)?, None)
        } else {
            segments.push(end.segment);
            (writable(end.segment, PART)?, Some(writable(end.newest, SEGMENT)?))
        };
        set_aside(&*disk, folder, &file, &end)?;
        let tip = Tip {
            file,
            segment: end.segment,
            length: end.length,
            head: end.head,
            hash: end.hash,
            retired,
            unsynced: VecDeque::new(),
            sync_due: None,
            checkpoint_due: (!end.is_checkpoint).then(Instant::now),
            problem: None,
            closed: false,
        };
        let ledger = Self {
            folder: folder.to_owned(),
            disk,
            keys,
            segment_bytes,
            tip: Mutex::new(tip),
            wake: Condvar::new(),
            syncing: Mutex::new(()),
            synced: watch::Sender::default(),
            segments: RwLock::new(segments),
        };
        ledger.record_torn()?;
        // A killed writer leaves entries, and perhaps a file's new name, that only the kernel has.
        ledger.disk.sync_folder(folder).doing("sync", folder)?;
        ledger.sync()?;
        Ok(ledger)
    }

    /// Goes by the file that was set aside, so that a crash just after making it cannot leave it unrecorded.
    fn record_torn(&self) -> Result<(), LedgerError> {
        let mut tip = self.tip.lock();
        let path = segment::path(&self.folder, tip.head + 1, TORN);
        if path.exists() {
            let bytes = fs::read(&path).doing("read", &path)?;
            let body = json!({"bytes": bytes.len(), "digest": Hash::of(&[&bytes])});
            self.write(&mut tip, Timestamp::now(), Draft::new(kind::TORN, &body)?)?;
            tracing::warn!(file = %path.display(), "a half-written entry was set aside");
        }
        Ok(())
    }
}

/// Checks the newest segment and any part after it. What a crash cannot explain is an error.
pub(super) fn find_end(folder: &Path, key: PublicKey) -> Result<End, LedgerError> {
    let missing = || Break::new(1, Fault::Removed, "its file is missing");
    let newest = segment::list(folder, &[SEGMENT])?.pop().ok_or_else(missing)?;
    let mut walk = Walk::near(folder, newest)?;
    let mut end: Option<End> = None;
    loop {
        let read = walk.next(|line| {
            if end.is_none() && line.own_body::<Keyed>()?.key != key {
                return Err(LedgerError::OtherKey(folder.to_owned()));
            }
            Ok((line.entry, line.hash, line.kind == kind::CHECKPOINT))
        });
        match (read, end) {
            (Ok(Some(line)), _) => {
                let (head, hash, is_checkpoint) = line?;
                let (segment, length) = (walk.scanner.segment, walk.scanner.offset());
                end = Some(End { newest, segment, length, head, hash, is_checkpoint });
            }
            (Ok(None), Some(end)) => return Ok(end),
            (Ok(None), None) => return Err(Break::new(newest, Fault::Removed, "its file does not hold it").into()),
            (Err(LedgerError::Damaged(_)), Some(end)) if is_cut_rotation(folder, &end)? => return Ok(end),
            (Err(error), _) => return Err(error),
        }
    }
}

/// Whether all that is wrong lies in a part, or in a half line before one. Nobody was told that those were synced.
fn is_cut_rotation(folder: &Path, end: &End) -> Result<bool, LedgerError> {
    let has_part = segment::list(folder, &[PART])?.last().is_some_and(|part| *part > end.newest);
    let rest = read_from(&segment::open(folder, end.segment)?, end.length).doing("read", folder)?;
    Ok(has_part && (end.segment != end.newest || !rest.contains(&b'\n')))
}

/// Moves all that follows the last entry into a file of its own.
fn set_aside(disk: &dyn Disk, folder: &Path, file: &File, end: &End) -> Result<(), LedgerError> {
    // A backup of a live folder can hold one file under both names, and no erasure would reach the part.
    let in_use = Some(end.segment).filter(|segment| *segment != end.newest);
    let strays = segment::list(folder, &[PART])?.into_iter().filter(|part| Some(*part) != in_use);
    let strays: Vec<_> = strays.map(|part| segment::path(folder, part, PART)).collect();
    let aside = segment::path(folder, end.head + 1, TORN);
    let moved = || {
        if file.metadata()?.len() < end.length {
            disk.write(file, b"\n", end.length - 1)?;
        }
        let mut torn = read_from(file, end.length)?;
        for stray in &strays {
            torn.extend(fs::read(stray)?);
        }
        if !torn.is_empty() {
            let earlier = if aside.exists() { fs::read(&aside)? } else { Vec::new() };
            disk.replace(&aside, &[earlier, torn].concat())?;
            disk.truncate(file, end.length)?;
        }
        strays.iter().try_for_each(|stray| disk.remove(stray))
    };
    moved().doing("set a half-written entry aside in", folder)
}

fn read_from(mut file: &File, offset: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
