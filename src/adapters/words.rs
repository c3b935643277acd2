//! The messages that adapters enter, and the notices that they give when the daemon gives none.

use std::fmt::Display;

use serde_json::{Value, json};

use crate::protocol::Shown;
use crate::protocol::agent::Observation;

pub fn said(role: &str, text: &str) -> Value {
    json!({"role": role, "content": text})
}

/// Text of no known author.
pub fn untrusted(source: &str, text: &str) -> Value {
    json!({"role": "untrusted", "name": source, "content": text})
}

/// Tells the model that a call did not run because nothing could rule on it.
pub fn unruled(cause: impl Display) -> String {
    format!("secondkey could not check this, so it was stopped: {cause}. The user can run `secondkey doctor`.")
}

/// Stands in for a result that the daemon did not record.
pub fn unrecorded(cause: impl Display) -> Observation {
    let notice = format!("The call ran, but secondkey could not check its result and withheld it: {cause}.");
    Observation { action: Shown::Withhold, text: Some(notice) }
}
