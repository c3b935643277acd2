//! Finds secrets and instruction-like text, and turns a shell command into what it would do.

pub mod shell;
