//! Every limit of the daemon. `docs/operations.md` lists those that a client can meet.

use std::time::Duration;

use serde_json::{Map, Value};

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
/// The dotted paths of an object's values may add up to this many MiB, and `PATH_BYTES_A_VALUE` more for each value.
const PATHS_MIB: usize = 4;
const PATH_BYTES_A_VALUE: usize = 256;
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

/// Checks the shape of a call's arguments, or of its facts.
pub fn check_fields(what: &str, fields: &Map<String, Value>) -> Result<(), RpcError> {
    check_nesting(what, fields.values())?;
    check_paths(what, fields.iter().map(|(key, value)| (key.as_str(), value)))
}

/// Leaves, traces and compiled schemas each hold their whole path, so a long key is paid for once for every value
/// below it. The nesting must have been checked.
pub fn check_paths<'a>(what: &str, named: impl IntoIterator<Item = (&'a str, &'a Value)>) -> Result<(), RpcError> {
    #[derive(Default)]
    struct Tally {
        values: usize,
        path_bytes: usize,
    }
    fn add(tally: &mut Tally, path: usize, value: &Value) {
        tally.values += 1;
        tally.path_bytes = tally.path_bytes.saturating_add(path);
        let digits = |position: usize| position.checked_ilog10().unwrap_or_default() as usize + 1;
        match value {
            Value::Array(items) => items.iter().enumerate().for_each(|(n, it)| add(tally, path + 1 + digits(n), it)),
            Value::Object(fields) => fields.iter().for_each(|(key, it)| add(tally, path + 1 + key.len(), it)),
            _ => {}
        }
    }
    let mut tally = Tally::default();
    named.into_iter().for_each(|(name, value)| add(&mut tally, name.len(), value));
    let Tally { values, path_bytes } = tally;
    match path_bytes <= (PATHS_MIB << 20) + values * PATH_BYTES_A_VALUE {
        true => Ok(()),
        false => Err(exceeded(format!(
            "{what}: the paths of {values} values add up to {path_bytes} bytes, past the limit of {PATHS_MIB} MiB \
             and {PATH_BYTES_A_VALUE} bytes a value; use shorter keys"
        ))),
    }
}
