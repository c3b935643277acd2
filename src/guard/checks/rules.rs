use crate::guard::{Context, Finding};

pub fn check(_cx: &Context) -> Vec<Finding> {
    Vec::new() // TODO
}
