//! A signed hash chain in append-only JSON Lines files. `docs/ledger.md` specifies the format.

mod begin;
mod checkpoint;
mod disk;
mod envelopes;
mod erase;
mod error;
mod keys;
mod line;
mod read;
mod recover;
mod remains;
mod runs;
mod scan;
mod segment;
mod sync;
#[cfg(test)]
mod tests;
mod verify;
mod walk;
mod write;

pub use checkpoint::Checkpoint;
pub use disk::private_folder;
pub use envelopes::{Envelope, envelopes};
pub use error::{Break, Fault, LedgerError};
pub use keys::{Keys, PublicKey};
pub use line::{Draft, Hash, Line};
pub use read::Reader;
pub use remains::Remains;
pub use runs::Runs;
pub use segment::{holds_chain, lookalikes};
pub use verify::{Progress, Verifier};
pub use walk::Walk;
pub use write::Ledger;

/// The sequence number of an entry. The first is 1.
pub type Entry = u64;

/// The kinds of entry that the ledger gives a meaning to.
pub mod kind {
    /// The first entry of a chain.
    pub const START: &str = "start";
    pub const CHECKPOINT: &str = "checkpoint";
    /// Lists the entries whose bodies may be erased.
    pub const ERASURE: &str = "erasure";
    /// A half-written entry was set aside.
    pub const TORN: &str = "torn";
    /// Writing works again after a fault of the disk.
    pub const RESUMED: &str = "resumed";
}
