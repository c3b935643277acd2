//! End-to-end tests through real processes, sockets and terminals. One binary, so that it links once.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod access;
mod adapters;
mod consent;
mod console;
mod conversations;
mod docs;
mod escalations;
mod harness;
mod ledger;
mod limits;
mod notifications;
mod policy;
mod protection;
mod protocol;
mod repeats;
mod shell;
mod story;
