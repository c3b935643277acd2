//! Puts the hooks into a host's settings, takes them out, and checks that they work.

mod change;
mod doctor;
mod entries;
mod install;
mod layout;
mod probe;
mod settings;
mod switches;

pub use change::Change;
pub use doctor::{Finding, Level, examine};
pub use install::{install, uninstall};
pub use layout::{Layout, Scope};
