//! Checks and compiles a policy file.

pub mod consent;
pub mod protection;
pub mod shell;

use std::time::Duration;

use serde::{Deserialize, Serialize};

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

/// `true`, or a list of names.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Selection {
    #[default]
    None,
    All,
    Named(Vec<String>),
}

/// Where an argument's value may come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    User,
    Confirmed,
    System,
    Fact,
    /// `tool:NAME.a.*.b`. An empty `field` means any key or field.
    Tool {
        name: String,
        field: Vec<String>,
    },
}

/// All that a policy says about one tool, with defaults and globs folded in.
#[derive(Clone, Debug, Default)]
pub struct ToolPolicy {
    pub effect: Option<Effect>,
    pub after: Vec<String>,
    /// Argument paths (dotted, list positions left out or `*`) and their permitted sources.
    pub from: Vec<(String, Vec<Source>)>,
    pub confirm: Selection,
    pub consent: consent::ToolConsent,
    pub once: Selection,
    /// Set if `once` also holds across sessions, for this long.
    pub once_within: Option<Duration>,
    pub learn: Selection,
}

#[derive(Clone, Debug)]
pub struct Escalation {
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
    pub escalation: Escalation,
    pub consent: consent::Consent,
    pub protection: protection::Protection,
    pub shell: shell::Shell,
}

/// What a policy does with the findings of one check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Override {
    Verdict(Verdict),
    Shadow,
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct PolicyError {
    pub line: usize,
    pub problem: String,
}

impl Policy {
    pub fn parse(_source: &str) -> Result<Self, PolicyError> {
        Ok(Self::default()) // TODO
    }

    pub fn tool(&self, _name: &str) -> std::sync::Arc<ToolPolicy> {
        std::sync::Arc::default() // TODO
    }

    pub fn override_of(&self, _check: &str, _tool: &str) -> Option<Override> {
        None // TODO
    }
}
