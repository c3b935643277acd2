//! The policy keys that tune the shell and file checks.

/// The checks that these keys belong to, each with what it stops.
pub const CHECKS: &[(&str, &str)] = &[];

/// The `[shell]` table.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shell {}
