//! End-to-end tests through real processes, sockets and terminals. One binary, so that it links once.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod adapters;
mod consent;
mod console;
mod conversations;
mod harness;
mod ledger;
mod policy;
mod protection;
mod shell;
