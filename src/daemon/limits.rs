//! Every limit of the daemon. `docs/operations.md` lists those that a client can meet.

use std::time::Duration;

use serde_json::Value;

use crate::protocol::rpc::RpcError;

/// For each socket.
pub const CONNECTIONS: usize = 2048;
/// Requests of one connection that are running or whose reply is unread. Past it, the daemon stops reading.
pub const IN_FLIGHT: usize = 2048;
/// `wait` requests of one connection. Below `IN_FLIGHT`, so that they cannot shut out a `withdraw`.
pub const WAITS: usize = 1024;
/// For all long lines together, in MiB.
pub const LINE_MEMORY_MIB: usize = 256;
pub const UNSETTLED_PER_SESSION: usize = 1000;
/// Of a session's id, an agent's or tool's name, a path or a key.
pub const NAME_BYTES: usize = 4096;
pub const NOTE_BYTES: usize = 4096;
pub const NESTING: usize = 64;
pub const LONGEST_GRANT: Duration = Duration::from_secs(24 * 3600);
pub const LONGEST_WAIT: Duration = Duration::from_secs(30 * 24 * 3600);
/// Rows or blocks in one reply.
pub const PAGE: usize = 10_000;

/// A request this long is handled off the runtime's thread, as is every request of a session that has sent one.
pub const HEAVY_BYTES: usize = 32 << 10;
pub const PARTING: Duration = Duration::from_millis(25);

pub fn exceeded(what: impl std::fmt::Display) -> RpcError {
    RpcError::new(RpcError::LIMIT, what)
}

pub fn check_name(what: &str, name: &str) -> Result<(), RpcError> {
    match name.len() {
        0 => Err(RpcError::new(RpcError::BAD_PARAMS, format!("{what} is empty"))),
        1..=NAME_BYTES => Ok(()),
        _ => Err(exceeded(format!("{what} is longer than {NAME_BYTES} bytes"))),
    }
}

/// An event wraps these values in a few more levels, and must still be readable from the ledger.
pub fn check_nesting<'a>(what: &str, values: impl IntoIterator<Item = &'a Value>) -> Result<(), RpcError> {
    fn fits(value: &Value, levels: usize) -> bool {
        match value {
            Value::Array(items) => levels > 0 && items.iter().all(|item| fits(item, levels - 1)),
            Value::Object(fields) => levels > 0 && fields.values().all(|field| fits(field, levels - 1)),
            _ => true,
        }
    }
    match values.into_iter().all(|value| fits(value, NESTING)) {
        true => Ok(()),
        false => Err(exceeded(format!("{what}: nested deeper than {NESTING} levels"))),
    }
}
