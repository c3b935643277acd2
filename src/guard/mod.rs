//! State and rulings. Pure: no clock, file, socket or random number; time arrives in the event.

mod call_record;
pub mod checks;
pub mod consent;
mod context;
mod decide;
pub mod event;
mod finding;
pub mod grant;
pub mod intake;
pub mod learning;
mod network;
pub mod operations;
pub mod protection;
pub mod replay;
pub mod session;
pub mod shared;
pub mod steps;
pub mod tools;
pub mod trace;

pub use call_record::{CallRecord, Escalation};
pub use context::{Context, Inputs};
pub use decide::decide;
pub use event::{DecisionId, Event, Outcome, Proposal, Ruling, Stamp};
pub use finding::{Evidence, Finding};
pub use session::Session;

/// Raised whenever the same input could be ruled on differently, so that `replay` can tell age from damage.
pub const ENGINE: u32 = 3;

/// A digest of several parts, 128 bits in hex. Once-keys are made of it, so it is part of the ledger's format.
pub fn digest<Part: AsRef<[u8]>>(parts: impl IntoIterator<Item = Part>) -> String {
    use sha2::Digest;
    let mut hasher = sha2::Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(&hasher.finalize()[..16])
}
