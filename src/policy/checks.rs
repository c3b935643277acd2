//! The names of the built-in checks, and what a policy may do with their findings.

use serde::Deserialize;

use super::{Verdict, protection, shell};

const CHECKS: &[(&str, &str)] = &[
    ("tool", "a call to a tool that the session did not declare"),
    ("schema", "arguments outside the tool's schema"),
    ("definition", "a tool whose definition changed since it was first seen"),
    ("after", "a call before its gate has succeeded"),
    ("from", "a value from a source that the policy does not permit"),
    ("confirm", "a call that the user has not agreed to"),
    ("once", "a repeated call"),
    ("learned", "a call that the backend is expected to refuse"),
];

/// These keep the daemon's promises to operators and clients, so no policy changes them.
pub(super) const FIXED_CHECKS: &[&str] = &["retry", "session", "operator"];

/// The checks whose verdict a policy can change, each with what it stops.
pub fn built_in_checks() -> impl Iterator<Item = (&'static str, &'static str)> {
    CHECKS.iter().chain(protection::CHECKS).chain(shell::CHECKS).copied()
}

/// What a policy does with the findings of one check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "Word")]
pub enum Override {
    Verdict(Verdict),
    Shadow,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Word {
    Allow,
    Escalate,
    Deny,
    Shadow,
}

impl From<Word> for Override {
    fn from(word: Word) -> Self {
        match word {
            Word::Allow => Self::Verdict(Verdict::Allow),
            Word::Escalate => Self::Verdict(Verdict::Escalate),
            Word::Deny => Self::Verdict(Verdict::Deny),
            Word::Shadow => Self::Shadow,
        }
    }
}

/// The `mode` of a policy or of one rule.
#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mode {
    Enforce,
    Shadow,
}
