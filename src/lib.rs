//! The second key on an AI agent's actions.
//!
//! A daemon rules on each proposed tool call. This library is its Rust client: start at [`Guard`].

mod adapters;
mod cli;
mod console;
mod conversation;
mod daemon;
mod guard;
mod ledger;
mod policy;
mod protocol;
mod scan;
mod text;

#[doc(hidden)]
pub use cli::main;
pub use protocol::agent::{Decision, Reason, UnknownPlaceholder};
pub use protocol::rpc::RpcError;
pub use protocol::{Call, ClientError, DecisionId, Guard, Guarded, Outcome, Resolution, Verdict};
