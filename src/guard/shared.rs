//! The state that sessions share.

use serde::{Deserialize, Serialize};

use super::DecisionId;
use super::event::is_default;
use super::learning::Prediction;

/// The shared values that one ruling read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SharedView {
    /// A call, perhaps of another session, that holds this call's once-key.
    #[serde(skip_serializing_if = "is_default")]
    pub once_holder: Option<DecisionId>,
    #[serde(skip_serializing_if = "is_default")]
    pub learned: Option<Prediction>,
    /// The session's earlier events have been erased.
    #[serde(skip_serializing_if = "is_default")]
    pub erased: bool,
}
