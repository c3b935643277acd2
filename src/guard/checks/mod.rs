//! One pure function per check.

pub mod from;
pub mod rules;
