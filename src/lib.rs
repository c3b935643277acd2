//! The second key on an AI agent's actions.

pub mod adapters;
pub mod cli;
pub mod console;
pub mod conversation;
pub mod daemon;
pub mod guard;
pub mod ledger;
pub mod policy;
pub mod protocol;
pub mod scan;
pub mod text;

pub use protocol::agent::{Decision, Reason};
pub use protocol::{Call, ClientError, DecisionId, Guard, Guarded, Outcome, Resolution, Verdict};
