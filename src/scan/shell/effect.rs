//! What a command would do.

use super::paths::Path;
use super::tables::Hazard;
use crate::text::Span;

#[derive(Clone, Debug)]
pub struct Effect {
    pub act: Act,
    /// The part of the argument that has this effect.
    pub span: Span,
    /// The host or container in which it happens, if not on this machine.
    pub remote: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Act {
    Read(Path),
    /// The path is handed to a program whose ways are not known.
    Name(Path),
    Write(Path, Change),
    Delete {
        path: Path,
        recursive: bool,
    },
    Move {
        path: Path,
        to: Path,
    },
    /// A change of owner or permissions. It `opens` the file if other users may gain access.
    Permit {
        path: Path,
        recursive: bool,
        opens: bool,
    },
    Contact(String),
    /// Data leaves this machine. A `header` is how a client proves who it is.
    Send {
        source: Source,
        header: bool,
    },
    /// Data reaches the output that the agent reads.
    Print(Source),
    /// Data is copied into a file.
    Store(Source, Path),
    /// What the command has put in a file by its end.
    Leave(Path, Leftover),
    /// Text that the command does not spell out is run as code.
    Run(Source),
    /// A program is run, which may do more than its other effects say.
    Start,
    /// A service is asked, whose address the command does not give: a cloud, a cluster, a database.
    Consult,
    /// A command of secondkey itself, with the home folder that it was pointed at.
    Operate(Option<Path>),
    /// A use of a program that a table lists. `command` spells it out, unless part of it is unknown.
    Hazard {
        hazard: &'static Hazard,
        command: Option<String>,
    },
    /// A use of a program that the policy lists.
    Listed {
        denied: bool,
        command: Option<String>,
    },
    Unclear(Gap),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Replace,
    Edit,
    /// The content is destroyed and nothing of use takes its place.
    Erase,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Leftover {
    Download,
    Text(String),
}

/// Where data comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    File(Path),
    Download,
    /// A variable that the command did not set.
    Variable(String),
    /// All variables at once.
    Environment,
    /// A program that gives out credentials.
    Credential(String),
    /// A list of processes or containers so wide that stopping them has the hazard of this name.
    Selection(&'static str),
    Unknown,
}

/// Why a command could not be worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    Syntax,
    TooDeep,
    TooLarge,
}
