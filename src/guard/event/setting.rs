//! A session's setting.

use serde::{Deserialize, Serialize};

use super::{Entry, is_default};

/// What is known of a session apart from its conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setting {
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub policy: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub cwd: Option<String>,
    /// Where it started, once `cwd` has changed. This chooses the policy, so that a `cd` cannot.
    #[serde(skip_serializing_if = "is_default")]
    pub first_cwd: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub home: Option<String>,
    /// The session's whole set of tools; a call to any other is denied.
    #[serde(skip_serializing_if = "is_default")]
    pub tools: Option<Entry>,
    /// Definitions that leave the set open, oldest first.
    #[serde(skip_serializing_if = "is_default")]
    pub more_tools: Vec<Entry>,
    /// The MCP server whose tools these are; their definitions are pinned under this name.
    #[serde(skip_serializing_if = "is_default")]
    pub server: Option<String>,
    /// Tools whose definition is not the pinned one.
    #[serde(skip_serializing_if = "is_default")]
    pub changed_tools: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub audience: Audience,
    /// The daemon's own folders, sockets and policy files, which no call may reach.
    #[serde(skip_serializing_if = "is_default")]
    pub own_paths: Vec<String>,
}

/// Whose words a session can hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    /// One user, whose messages the client passes on.
    #[default]
    User,
    /// One user, whose messages the client never sees: an MCP proxy.
    Unheard,
    /// Many users at once. It tracks what was read, and holds no user words, gates or grants.
    Shared,
}

/// The session's whole setting from here on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opened {
    pub session: String,
    pub setting: Setting,
    /// Tools seen for the first time on `setting.server`, with the digests of their definitions.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pins: Vec<(String, String)>,
}
