//! Where an argument's value came from.

use serde::{Deserialize, Serialize};

use super::Context;
use crate::conversation::{Leaf, Place};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Typed by an operator who edited the call.
    Operator,
    User,
    /// Recited by the assistant and accepted by the user.
    Confirmed,
    System,
    Fact,
    /// A whole key or field of a structured result.
    Field {
        tool: String,
        field: String,
    },
    /// Found only in text that anyone could have written.
    Untrusted,
    Nowhere,
}

/// The best origin of one value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub path: String,
    pub origin: Origin,
    /// Where it was found, best first. For a confirmed value: the recital, then the yes.
    pub places: Vec<Place>,
    /// For a value with no trusted origin: a trusted field of the same name that holds something else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rival: Option<Place>,
}

pub fn trace(_cx: &Context, leaf: &Leaf) -> Trace {
    Trace { path: leaf.path.clone(), origin: Origin::Nowhere, places: Vec::new(), rival: None } // TODO
}
