//! Whether this action and these values were named, and the user then accepted.

use super::{Context, Finding};
use crate::conversation::{BlockId, Place};

#[derive(Debug, Default)]
pub struct Assessment {
    /// Empty if the policy asks for no confirmation, or the user gave it.
    pub findings: Vec<Finding>,
    /// The reply that accepted the call, if the policy asks for one.
    pub yes: Option<Place>,
}

/// Reads the conversation before `cx.proposed_at()`.
pub fn assess(_cx: &Context) -> Assessment {
    Assessment::default() // TODO
}

/// Where the value at `path` was recited and where the user accepted it, whether or not the policy asks for that.
pub fn confirmed(_cx: &Context, _path: &str) -> Option<(Place, Place)> {
    None // TODO
}

/// Whether the user's message at `block`, which came while this call waited, says no to it.
pub fn withdraws(_cx: &Context, _block: BlockId) -> bool {
    false // TODO
}
