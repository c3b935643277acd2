//! Keys and values in sled, behind changes that are saved together now and then.
//!
//! sled leaves old values in its files, so getting rid of one means a copy. Each copy is a numbered subfolder.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::StoreError;
use crate::ledger::private_folder;

/// sled counts only part of what it holds against this.
const CACHE_BYTES: u64 = 8 << 20;
const COPY_PREFIX: &str = "sled-";

pub(super) struct Index {
    folder: PathBuf,
    /// `None` until the first save, and while the disk is full. `unsaved` then holds everything.
    saved: Option<sled::Db>,
    copy: u64,
    /// `None` removes a key.
    unsaved: BTreeMap<Vec<u8>, Option<Vec<u8>>>,
}

pub(super) fn damaged(cause: impl Display) -> StoreError {
    StoreError::Index(cause.to_string())
}

/// sled panics on some damaged files.
fn guarded<T>(work: impl FnOnce() -> sled::Result<T>) -> Result<T, StoreError> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| damaged("sled panicked"))?.map_err(damaged)
}

impl Index {
    pub fn empty(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), saved: None, copy: 0, unsaved: BTreeMap::new() }
    }

    /// Takes the oldest copy: a newer one is not known to be whole until the older is gone.
    pub fn open(&mut self) -> Result<(), StoreError> {
        if let Some(copy) = self.copies().into_iter().min() {
            self.copy = copy;
            self.saved = Some(self.open_copy()?);
        }
        self.delete_others().map_err(damaged)
    }

    fn open_copy(&self) -> Result<sled::Db, StoreError> {
        let path = self.path_of(self.copy);
        private_folder(&self.folder).and_then(|()| private_folder(&path)).map_err(damaged)?;
        guarded(|| sled::Config::new().path(path).cache_capacity(CACHE_BYTES).flush_every_ms(None).open())
    }

    fn path_of(&self, copy: u64) -> PathBuf {
        self.folder.join(format!("{COPY_PREFIX}{copy}"))
    }

    /// The home folder can be any folder, so nothing else in here is taken for ours.
    fn copies(&self) -> Vec<u64> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        files.filter_map(|file| file.file_name().to_str()?.strip_prefix(COPY_PREFIX)?.parse().ok()).collect()
    }

    /// Deletes every copy but the one in use.
    fn delete_others(&self) -> std::io::Result<()> {
        let mut others = self.copies().into_iter().filter(|copy| self.saved.is_none() || *copy != self.copy);
        others.try_for_each(|copy| fs::remove_dir_all(self.path_of(copy)))
    }

    /// Forgets everything, on disk too.
    pub fn clear(&mut self) {
        self.unsaved.clear();
        self.discard_saved();
    }

    fn discard_saved(&mut self) {
        let saved = self.saved.take();
        // Closing writes, which can fail as the rest did.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(saved)));
        if let Err(error) = self.delete_others() {
            tracing::error!(%error, folder = %self.folder.display(), "the old index could not be deleted");
        }
    }

    fn bytes(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        match (self.unsaved.get(key), &self.saved) {
            (Some(value), _) => Ok(value.clone()),
            (None, Some(saved)) => Ok(guarded(|| saved.get(key))?.map(|value| value.to_vec())),
            (None, None) => Ok(None),
        }
    }

    pub fn get<T: DeserializeOwned>(&self, key: &[u8]) -> Result<Option<T>, StoreError> {
        self.bytes(key)?
            .map(|json| serde_json::from_slice(&json).map_err(|_| damaged("a value is garbled")))
            .transpose()
    }

    pub fn put_bytes(&mut self, key: Vec<u8>, value: Vec<u8>) {
        self.unsaved.insert(key, Some(value));
    }

    pub fn put(&mut self, key: Vec<u8>, value: &impl Serialize) -> Result<(), StoreError> {
        let mut json = serde_json::to_vec(value).map_err(damaged)?;
        json.shrink_to_fit();
        self.put_bytes(key, json);
        Ok(())
    }

    pub fn remove(&mut self, key: Vec<u8>) {
        match self.saved {
            Some(_) => self.unsaved.insert(key, None),
            None => self.unsaved.remove(&key),
        };
    }

    /// The values of a table whose keys only ever rise, newest first.
    pub fn newest_first(&self, table: u8) -> impl Iterator<Item = Result<Vec<u8>, StoreError>> {
        let unsaved = self.unsaved.range(vec![table]..vec![table + 1]).rev().filter_map(|(_, value)| value.clone());
        let mut pairs = self.saved.as_ref().map(|saved| saved.scan_prefix([table]));
        let saved = std::iter::from_fn(move || {
            guarded(|| pairs.as_mut().and_then(DoubleEndedIterator::next_back).transpose()).transpose()
        });
        let current = saved.filter(|pair| !pair.as_ref().is_ok_and(|(key, _)| self.unsaved.contains_key(&**key)));
        unsaved.map(Ok).chain(current.map(|pair| pair.map(|(_, value)| value.to_vec())))
    }

    /// Saves all changes or none.
    pub fn save(&mut self) -> Result<(), StoreError> {
        let Some(saved) = &self.saved else {
            // Nothing is lost by this failure, so answers can go on from memory.
            if let Err(error) = self.save_copy() {
                tracing::warn!(%error, "the index stays in memory for now");
                self.discard_saved();
            }
            return Ok(());
        };
        guarded(|| saved.apply_batch(self.batch()).and_then(|()| saved.flush()))?;
        self.unsaved.clear();
        Ok(())
    }

    /// Saves into new files, which hold nothing that was removed or replaced.
    pub fn save_copy(&mut self) -> Result<(), StoreError> {
        self.copy += 1;
        let copy = self.open_copy()?;
        guarded(|| {
            for pair in self.saved.iter().flat_map(|saved| saved.iter()) {
                let (key, value) = pair?;
                if !self.unsaved.contains_key(&*key) {
                    copy.insert(key, value)?;
                }
            }
            copy.apply_batch(self.batch()).and_then(|()| copy.flush())
        })?;
        self.saved = Some(copy);
        self.delete_others().map_err(damaged)?;
        self.unsaved.clear();
        Ok(())
    }

    fn batch(&self) -> sled::Batch {
        let mut batch = sled::Batch::default();
        for (key, value) in &self.unsaved {
            match value {
                Some(value) => batch.insert(&**key, &**value),
                None => batch.remove(&**key),
            }
        }
        batch
    }
}
