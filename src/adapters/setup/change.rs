//! A planned change of a settings file, and its writing.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::Scope;

/// Nothing is written until `save`.
pub struct Change {
    pub path: PathBuf,
    /// Our handlers that go and that come, each with its event. Other settings may be credentials, so none is shown.
    pub removed: Vec<(String, Value)>,
    pub added: Vec<(String, Value)>,
    pub(super) scope: Scope,
    pub(super) text: String,
}

impl Change {
    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }

    pub fn save(&self) -> Result<()> {
        let is_blank = self.text.split_whitespace().collect::<String>() == "{}";
        let saved = if is_blank && !self.path.is_symlink() { self.delete() } else { self.replace() };
        saved.with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn delete(&self) -> Result<()> {
        fs::remove_file(&self.path)?;
        if self.scope == Scope::Project {
            // This fails, as it should, if the folder holds anything else.
            let _ = fs::remove_dir(folder(&self.path)?);
        }
        Ok(())
    }

    /// At once, so that a running host never reads half of the file.
    fn replace(&self) -> Result<()> {
        // Settings are often a link into a repository of dotfiles.
        let path = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        fs::create_dir_all(folder(&path)?)?;
        let mut file = tempfile::NamedTempFile::new_in(folder(&path)?)?;
        file.write_all(self.text.as_bytes())?;
        if let Ok(old) = path.metadata() {
            // Under sudo the file would become root's, and unreadable to its host. Others may not give a file away.
            let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    }
}

fn folder(path: &Path) -> Result<&Path> {
    path.parent().context("it has no folder")
}
