//! One pure function per check.

pub mod after;
pub mod declared;
pub mod from;
pub mod once;
pub mod retry;
pub mod rules;
pub mod standing;
