//! The policy keys that say how people name values and actions, and how they say yes.

/// Policy-wide keys.
#[derive(Clone, Debug, Default)]
pub struct Consent {}

/// Keys of one tool.
#[derive(Clone, Debug, Default)]
pub struct ToolConsent {}
