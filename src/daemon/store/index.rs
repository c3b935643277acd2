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
const CACHE_BYTES: u64 = 4 << 20;
/// Holds the changes of a save for as long as it runs.
const JOURNAL: &[u8] = b"~";
const COPY_PREFIX: &str = "sled-";

/// `None` removes a key.
type Changes = BTreeMap<Vec<u8>, Option<Vec<u8>>>;

pub(super) struct Index {
    folder: PathBuf,
    /// `None` until the first save, and while the disk is full. `unsaved` then holds everything.
    saved: Option<sled::Db>,
    copy: u64,
    unsaved: Changes,
}

pub(super) fn damaged(cause: impl Display) -> StoreError {
    StoreError::Index(cause.to_string())
}

/// sled panics on some damaged files.
fn guarded<T>(work: impl FnOnce() -> sled::Result<T>) -> Result<T, StoreError> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| damaged("sled panicked"))?.map_err(damaged)
}

/// A tree for each table: sled rewrites whole nodes, so a large value must not lie next to small ones that change.
fn table_of(saved: &sled::Db, key: &[u8]) -> sled::Result<sled::Tree> {
    saved.open_tree(key.get(..1).unwrap_or_default())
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
            self.unsaved =
                read_journal(&self.bytes(JOURNAL)?.unwrap_or_default()).ok_or_else(|| damaged("a save is garbled"))?;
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

    pub fn bytes(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        match (self.unsaved.get(key), &self.saved) {
            (Some(value), _) => Ok(value.clone()),
            (None, Some(saved)) => Ok(guarded(|| table_of(saved, key)?.get(key))?.map(|value| value.to_vec())),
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
        let mut pairs = None;
        let saved = std::iter::from_fn(move || {
            let saved = self.saved.as_ref()?;
            let next = || match &mut pairs {
                Some(pairs) => sled::Iter::next_back(pairs).transpose(),
                None => pairs.insert(table_of(saved, &[table])?.iter()).next_back().transpose(),
            };
            guarded(next).transpose()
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
        guarded(|| self.write_unsaved(saved))?;
        self.unsaved.clear();
        Ok(())
    }

    /// Saves into new files, which hold nothing that was removed or replaced.
    pub fn save_copy(&mut self) -> Result<(), StoreError> {
        self.copy += 1;
        let copy = self.open_copy()?;
        guarded(|| {
            let tables =
                self.saved.iter().flat_map(|saved| saved.tree_names().into_iter().map(|name| saved.open_tree(name)));
            for table in tables {
                for pair in &table? {
                    let (key, value) = pair?;
                    if !self.unsaved.contains_key(&*key) && key != JOURNAL {
                        table_of(&copy, &key)?.insert(key, value)?;
                    }
                }
            }
            self.write_unsaved(&copy)
        })?;
        self.saved = Some(copy);
        self.delete_others().map_err(damaged)?;
        self.unsaved.clear();
        Ok(())
    }

    /// sled's own batches keep every node that they replace until they end, which takes hundreds of megabytes.
    /// It recovers writes in their order, so one value that holds all changes makes single writes as safe.
    fn write_unsaved(&self, to: &sled::Db) -> sled::Result<()> {
        table_of(to, JOURNAL)?.insert(JOURNAL, journal(&self.unsaved))?;
        for (key, value) in &self.unsaved {
            match value {
                Some(value) => table_of(to, key)?.insert(key, &**value)?,
                None => table_of(to, key)?.remove(key)?,
            };
        }
        table_of(to, JOURNAL)?.remove(JOURNAL)?;
        to.flush().map(drop)
    }
}

/// Keys and values in turn, each after its length. No value is empty, so an empty one stands for a removal.
fn journal(changes: &Changes) -> Vec<u8> {
    let mut bytes = Vec::new();
    for part in changes.iter().flat_map(|(key, value)| [key, value.as_deref().unwrap_or_default()]) {
        bytes.extend((part.len() as u32).to_le_bytes());
        bytes.extend(part);
    }
    bytes
}

fn read_journal(mut bytes: &[u8]) -> Option<Changes> {
    fn part(bytes: &mut &[u8]) -> Option<Vec<u8>> {
        let length = u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?);
        Some(bytes.split_off(..length as usize)?.to_vec())
    }
    let mut changes = Changes::new();
    while !bytes.is_empty() {
        changes.insert(part(&mut bytes)?, Some(part(&mut bytes)?).filter(|value| !value.is_empty()));
    }
    Some(changes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_save_that_was_cut_short_counts_whole() {
        let folder = tempfile::tempdir().unwrap();
        let mut index = Index::empty(folder.path());
        index.put(b"removed".into(), &1).and_then(|()| index.save()).unwrap();
        index.remove(b"removed".into());
        index.put(b"added".into(), &2).unwrap();
        let saved = index.saved.take().unwrap();
        table_of(&saved, JOURNAL)
            .unwrap()
            .insert(JOURNAL, journal(&index.unsaved))
            .and_then(|_| saved.flush())
            .unwrap();
        drop(saved);
        // One of sled's threads may hold the file a little longer.
        fs::File::open(index.path_of(index.copy).join("db")).and_then(|file| file.lock()).unwrap();

        let mut index = Index::empty(folder.path());
        index.open().unwrap();
        assert_eq!((index.get::<u8>(b"removed").unwrap(), index.get(b"added").unwrap()), (None, Some(2)));
    }
}
