//! State and rulings. Pure: no clock, file, socket or random number; time arrives in the event.

pub mod checks;
pub mod consent;
mod context;
mod decide;
pub mod event;
mod finding;
pub mod intake;
pub mod learning;
pub mod operations;
pub mod protection;
pub mod session;
pub mod shared;
pub mod tools;
pub mod trace;

pub use context::{Context, Inputs};
pub use decide::decide;
pub use event::{DecisionId, Event, Outcome, Proposal, Ruling, Stamp};
pub use finding::{Evidence, Finding};
pub use session::Session;

/// Raised whenever the same input could be ruled on differently, so that `replay` can tell age from damage.
pub const ENGINE: u32 = 1;
