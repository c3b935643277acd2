//! The policy keys that say how people name values and actions, and how they say yes.

use std::collections::BTreeMap;

use serde::Deserialize;

/// Policy-wide keys.
#[derive(Clone, Debug, Default)]
pub struct Consent {
    pub called: Called,
    pub confirmation: Confirmation,
    /// Every tool that the policy names and that needs confirmation, with its `says`.
    pub actions: Vec<(String, Option<Vec<String>>)>,
}

/// `[called]`: for an argument's name, the fields of a value's record by which people name it.
pub type Called = BTreeMap<String, Vec<String>>;

/// `[confirmation]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Confirmation {
    /// More phrases for the built-in word lists.
    pub words: BTreeMap<String, Vec<String>>,
}

/// Keys of one tool.
#[derive(Clone, Debug, Default)]
pub struct ToolConsent {
    /// Phrases that name the action; without them, the words of the tool's name do.
    pub says: Option<Vec<String>>,
    /// Arguments that need not be named while they are unchanged, or the only choice.
    pub unsaid: Option<Vec<String>>,
    /// Whether the user's own request counts as consent, with no recital.
    pub on_request: Option<bool>,
}

impl ToolConsent {
    /// Lays a more specific entry over this one.
    pub fn overlay(&mut self, other: &Self) {
        self.says = other.says.clone().or(self.says.take());
        self.unsaid = other.unsaid.clone().or(self.unsaid.take());
        self.on_request = other.on_request.or(self.on_request);
    }
}
