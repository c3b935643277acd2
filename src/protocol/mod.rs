//! The wire types of both sockets, and the Rust client.

pub mod agent;
pub mod arguments;
mod client;
mod guard;
mod home;
pub mod launch;
pub mod operator;
pub mod rpc;
mod unmask;
pub mod views;

pub use client::{Client, ClientError};
pub use guard::{Guard, Guarded};
pub use home::Home;

// The types that the wire carries, so that clients need nothing of the guard.
pub use crate::conversation::{BlockId, Call, Place};
pub use crate::guard::event::{Actor, Audience, Control, Entry, Resolution};
pub use crate::guard::intake::{OnInjection, Severity, Shown};
pub use crate::guard::learning::LearnedRule;
pub use crate::guard::operations::FileEdit;
pub use crate::guard::protection::{Mark, MarkKind};
pub use crate::guard::trace::{Origin, Trace};
pub use crate::guard::{DecisionId, Evidence, Finding, Outcome};
pub use crate::policy::{Effect, Verdict};

/// Of this build. The daemon reports it, and names it when it refuses a request that it does not know.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
