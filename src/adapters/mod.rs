//! Host hooks and the MCP proxy. They carry calls and results to the daemon, and rule on nothing themselves.

mod ancestry;
pub mod hook;
mod host;
mod json;
mod link;
pub mod mcp;
mod output;
pub mod setup;
mod target;
mod words;

pub use host::Host;
pub use target::{Address, Target};
