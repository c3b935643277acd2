//! Starts a detached daemon when none runs.

use std::path::Path;

use super::{Client, ClientError, Home};

/// Connects to `socket`, one of `home`'s two, first starting `program` as a daemon if none answers.
pub fn connect_or_start(_home: &Home, socket: &Path, _program: &Path) -> Result<Client, ClientError> {
    Client::connect(socket) // TODO
}
