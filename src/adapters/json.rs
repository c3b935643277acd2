//! Reading a host's JSON without failing on what is missing.

use serde_json::Value;
use serde_json::value::RawValue;

pub use crate::text::json::mend;

/// A value nested too deeply to read is taken as its text, so that it is still scanned.
pub fn value_or_text(raw: &RawValue) -> Value {
    serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().into())
}

/// Empty for anything but a string.
pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Empty for anything but an array.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
