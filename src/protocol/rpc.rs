//! JSON-RPC 2.0, one message a line.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The longest line that either socket accepts.
pub const MAX_LINE_BYTES: usize = 64 << 20;

/// The parameters of one method.
pub trait Request: Serialize {
    const METHOD: &'static str;
    type Reply: DeserializeOwned;
}

macro_rules! methods {
    ($($method:literal: $request:ty => $reply:ty,)*) => {
        $(impl $crate::protocol::rpc::Request for $request {
            const METHOD: &'static str = $method;
            type Reply = $reply;
        })*
    };
}
pub(super) use methods;

/// The reply `{}`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Done {}

/// A request that the daemon did not carry out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct RpcError {
    pub code: i32,
    pub message: String,
}

impl RpcError {
    pub const NOT_JSON: i32 = -32700;
    pub const BAD_REQUEST: i32 = -32600;
    pub const UNKNOWN_METHOD: i32 = -32601;
    pub const BAD_PARAMS: i32 = -32602;
    pub const INTERNAL: i32 = -32603;
    /// The ledger cannot be written or read.
    pub const STORAGE: i32 = -32000;
    /// No such decision, session, rule or policy.
    pub const NOT_FOUND: i32 = -32001;
    /// Already settled, changed since it was shown, or not approvable.
    pub const CONFLICT: i32 = -32002;
    pub const FORBIDDEN: i32 = -32003;
    /// Past a stated limit.
    pub const LIMIT: i32 = -32004;

    pub fn new(code: i32, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }
}
