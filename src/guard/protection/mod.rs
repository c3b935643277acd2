//! The checks that need no policy file: destinations, taint, secrets and addresses.

mod effect;
mod taint;

pub use effect::{infer_effect, returns_free_text};
pub use taint::{Mark, MarkKind, Taint};

use super::{Context, Finding};

pub fn check(_cx: &Context) -> Vec<Finding> {
    Vec::new() // TODO
}
