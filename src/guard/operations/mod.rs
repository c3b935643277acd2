//! What shell and file tools would do, and the rules on that.

use serde::{Deserialize, Serialize};

use super::{Context, Finding};
use crate::text::Span;

/// One file's change, for a diff.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileEdit {
    pub path: String,
    /// `None` if the call does not say what it replaces.
    pub before: Option<String>,
    pub after: String,
    /// The arguments that the diff shows in full.
    pub arguments: Vec<String>,
}

/// A host, address or file that a call names.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// A path is absolute where it could be resolved.
    pub name: String,
    pub argument: String,
    pub span: Option<Span>,
}

#[derive(Debug, Default)]
pub struct Operations {
    /// Addresses that it contacts, whether to fetch or to send.
    pub contacts: Vec<Target>,
    /// Whether data from this machine goes to one of them.
    pub sends_data: bool,
    pub reads: Vec<Target>,
    /// Files whose whole content it replaces.
    pub overwrites: Vec<Target>,
    /// Whether all that it changes is ordinary files of the project or of a temporary folder.
    pub stays_in_project: bool,
}

impl Operations {
    pub fn of(_cx: &Context) -> Option<Self> {
        None // TODO
    }
}

pub fn check(_cx: &Context) -> Vec<Finding> {
    Vec::new() // TODO
}

pub fn file_edits(_cx: &Context) -> Vec<FileEdit> {
    Vec::new() // TODO
}
