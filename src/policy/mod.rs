//! Checks and compiles a policy file.

mod checks;
pub mod consent;
mod example;
pub mod expression;
mod load;
mod mention;
pub mod path;
mod pattern;
pub mod protection;
mod reader;
mod rule;
pub mod shell;
#[cfg(test)]
mod tests;
mod tool;

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use checks::{Override, built_in_checks};
pub use mention::{Mention, Mentioned};
pub use pattern::ToolPattern;
pub use reader::{PolicyError, parse_duration, suggestion};
pub use rule::{Breach, Rule};
pub use tool::{Selection, Source, ToolPolicy};

/// Ordered by strictness, so `max` combines verdicts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[must_use]
pub enum Verdict {
    Allow,
    Escalate,
    #[default]
    Deny,
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Allow => "allow",
            Self::Escalate => "escalate",
            Self::Deny => "deny",
        })
    }
}

/// What a tool does to the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Read,
    Write,
    Send,
    Exec,
}

/// The `[escalation]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Escalation {
    #[serde(deserialize_with = "reader::duration")]
    pub timeout: Duration,
    /// Whether an application may settle its own escalations with a token.
    pub application_approver: bool,
    /// Whether operators may grant for a limited time.
    pub grants: bool,
    /// Whether to show desktop notifications.
    pub desktop: bool,
    /// A program and its arguments; it gets each escalation as JSON on standard input.
    pub command: Vec<String>,
}

impl Default for Escalation {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(300),
            application_approver: true,
            grants: true,
            desktop: true,
            command: Vec::new(),
        }
    }
}

/// The default is the built-in protection alone.
#[derive(Debug, Default)]
pub struct Policy {
    pub shadow: bool,
    /// Sessions that work in one of these folders get this policy.
    pub folders: Vec<String>,
    /// If set, only this many of the user's latest messages count as their words.
    pub user_turns: Option<usize>,
    pub escalation: Escalation,
    pub consent: consent::Consent,
    pub protection: protection::Protection,
    pub shell: shell::Shell,
    pub rules: Vec<Arc<Rule>>,
    /// Every tool and argument that the file names, to be held against the tools' definitions.
    pub mentions: Vec<Mention>,
    tools: tool::Tools,
}

impl Policy {
    /// Reads a policy that has been in force. It loads even if it holds a line that does nothing.
    pub fn parse(source: &str) -> Result<Self, PolicyError> {
        load::policy(source).map(|(policy, _)| policy)
    }

    /// Reads a policy that is about to be used, in which a line that does nothing is a mistake.
    pub fn parse_strictly(source: &str) -> Result<Self, PolicyError> {
        let (policy, idle) = load::policy(source)?;
        idle.map_or(Ok(policy), Err)
    }

    pub fn tool(&self, name: &str) -> Arc<ToolPolicy> {
        self.tools.get(name)
    }
}
