//! The policy keys that tune the built-in protection.

/// The checks that these keys belong to, each with what it stops.
pub const CHECKS: &[(&str, &str)] = &[];

/// The `[protection]` table.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Protection {}
