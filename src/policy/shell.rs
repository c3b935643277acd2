//! The policy keys that tune the shell and file checks.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// The checks that these keys belong to, each with what it stops.
pub const CHECKS: &[(&str, &str)] = &[
    ("wipe", "wiping the root, a home folder or a disk"),
    ("tamper", "reaching secondkey's files, process, operator commands or hook entries"),
    ("send_credentials", "sending credentials or private files to another machine"),
    ("read_credentials", "printing credentials, or copying them out of their place"),
    ("host_settings", "changing an agent host's settings"),
    ("delete_outside", "deleting outside the project and the temporary folders"),
    ("discard_work", "deleting the whole project, its history or its uncommitted work"),
    ("remote_history", "rewriting or deleting remote history"),
    ("run_download", "running code straight from the network"),
    ("persistence", "changing start-up files, schedules, services or login keys"),
    ("system_change", "changing the machine's files, users, disks, network or power"),
    ("drop_data", "dropping databases, stored objects or backups"),
    ("drop_infrastructure", "deleting or stopping infrastructure"),
    ("publish", "publishing or withdrawing a package"),
    ("privilege", "running with another user's rights"),
    ("shell_policy", "the commands and paths that the `[shell]` table lists"),
    ("shell_unclear", "a command whose effect cannot be worked out"),
];

/// The `[shell]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shell {
    /// Uses of programs that no built-in pattern escalates.
    #[serde(deserialize_with = "patterns")]
    pub allow: Vec<String>,
    #[serde(deserialize_with = "patterns")]
    pub escalate: Vec<String>,
    #[serde(deserialize_with = "patterns")]
    pub deny: Vec<String>,
    /// Programs that behave like a known one.
    pub like: BTreeMap<String, String>,
    /// Tools that run a command, and the argument that holds it.
    pub tools: BTreeMap<String, String>,
    /// Folders in which anything may be deleted, as in the temporary ones.
    #[serde(deserialize_with = "folders")]
    pub scratch: Vec<String>,
    /// Paths that nothing changes without a person's approval.
    pub protected: Vec<String>,
    /// Paths that hold credentials.
    pub credentials: Vec<String>,
}

fn each<'de, D: Deserializer<'de>>(list: D, is_good: fn(&str) -> bool, problem: &str) -> Result<Vec<String>, D::Error> {
    let entries = Vec::<String>::deserialize(list)?;
    match entries.iter().find(|entry| !is_good(entry)) {
        Some(entry) => Err(D::Error::custom(format!("{entry:?} {problem}"))),
        None => Ok(entries),
    }
}

fn patterns<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<String>, D::Error> {
    let names_program = |pattern: &str| {
        pattern
            .split_whitespace()
            .next()
            .is_some_and(|name| !name.starts_with(['-', '!']) && !name.contains(['/', '*']))
    };
    each(
        list,
        names_program,
        "must start with a program's name, without its folder or a wildcard, as in \"make deploy\"",
    )
}

fn folders<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<String>, D::Error> {
    each(list, |folder| folder.starts_with('/') || folder.starts_with("~/"), "must start with / or ~/")
}
