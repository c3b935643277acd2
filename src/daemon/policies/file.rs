//! Policy files, and where installed ones live.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use crate::guard::intake::Intake;
use crate::policy::{Policy, PolicyError};
use crate::protocol::Home;
use crate::text::escape;

/// The name of the policy for sessions that have no other.
pub const DEFAULT: &str = "default";

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("cannot read the policy {}: {cause}", escape(&path.to_string_lossy()))]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}, line {}: {}", escape(&path.to_string_lossy()), cause.line, escape(&cause.problem))]
    Invalid { path: PathBuf, cause: PolicyError },
}

#[derive(Default)]
pub struct PolicyFile {
    pub source: String,
    pub policy: Policy,
}

impl PolicyFile {
    pub fn text(path: &Path) -> Result<String, FileError> {
        std::fs::read_to_string(path).map_err(|cause| FileError::Unreadable { path: path.into(), cause })
    }

    pub fn parse(path: &Path, source: String) -> Result<Self, FileError> {
        let policy =
            Policy::parse_strictly(&source).map_err(|cause| FileError::Invalid { path: path.into(), cause })?;
        Ok(Self { source, policy })
    }

    pub fn read(path: &Path) -> Result<Self, FileError> {
        Self::parse(path, Self::text(path)?)
    }

    /// As the ledger stores it: with its secrets replaced. Rulings rest on that text, so that they replay.
    pub fn masked(self, path: &Path, intake: &Intake) -> Result<Self, FileError> {
        let source = intake.mask(self.source.clone());
        if source == self.source {
            return Ok(self);
        }
        let mut policy = Policy::parse(&source).map_err(|PolicyError { line, .. }| {
            let problem = "this seems to hold a secret, and fails once that is masked; take it out".to_owned();
            FileError::Invalid { path: path.into(), cause: PolicyError { line, problem } }
        })?;
        // No ruling reads the command, and it may well need its token.
        policy.escalation.command = self.policy.escalation.command;
        Ok(Self { source, policy })
    }
}

pub fn is_blank(source: &str) -> bool {
    source.trim_start_matches('\u{feff}').trim().is_empty()
}

pub fn is_valid_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric) && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

pub fn installed_path(home: &Home, name: &str) -> PathBuf {
    if name == DEFAULT { home.policy() } else { home.policies().join(format!("{name}.toml")) }
}

/// Where `policy remove` puts a file. Only this tells a removal from an accident, which must not drop the rules.
pub fn removed_path(path: &Path) -> PathBuf {
    path.with_added_extension("removed")
}

/// Sets an earlier removal's file aside once `path` is back, or a later loss of `path` would pass for a removal.
pub fn retire_removed(path: &Path) {
    let removed = removed_path(path);
    // In this order, so that a removal in progress is never taken for an earlier one.
    if is_present(&removed) && is_present(path) {
        let _ = std::fs::rename(&removed, removed.with_added_extension("old"));
    }
}

/// Whether anything is there, even a link that leads nowhere.
pub fn is_present(path: &Path) -> bool {
    !path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

/// The files in the folder of named policies, without editors' hidden copies.
pub fn named_files(home: &Home) -> Result<BTreeMap<String, PathBuf>, FileError> {
    let folder = home.policies();
    let unreadable = |path, cause| FileError::Unreadable { path, cause };
    let entries = match folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        entries => entries.map_err(|cause| unreadable(folder, cause))?,
    };
    let named = |entry: &std::fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().strip_suffix(".toml")?.to_owned();
        (!name.is_empty() && !name.starts_with('.')).then(|| (name, entry.path()))
    };
    let files: BTreeMap<_, _> = entries.iter().filter_map(named).collect();
    match files.get(DEFAULT) {
        Some(path) => {
            let remedy = format!("the default policy belongs in {}; move or rename this file", home.policy().display());
            Err(unreadable(path.clone(), io::Error::other(remedy)))
        }
        None => Ok(files),
    }
}
