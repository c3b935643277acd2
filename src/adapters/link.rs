//! An adapter's connection to the daemon.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use super::Address;
use crate::protocol::agent::{Decision, Wait, Withdraw};
use crate::protocol::launch::connect_or_start;
use crate::protocol::rpc::Request;
use crate::protocol::{Client, ClientError, DecisionId, Verdict};

/// A daemon that is silent for this long is taken for dead.
const REPLY_TIMEOUT: Duration = Duration::from_secs(25);
/// How often a waiting adapter looks whether its caller still wants the answer.
const WAIT_SLICE_MS: u64 = 1000;
/// How long a waiting call outlasts a daemon that is being restarted.
const RESTART_GRACE: Duration = Duration::from_secs(10);

/// Connects when first used, and again after the daemon has restarted.
pub struct Link {
    address: Address,
    client: Option<Client>,
}

impl Link {
    pub fn to(address: &Address) -> Self {
        Self { address: address.clone(), client: None }
    }

    pub fn request<R: Request>(&mut self, params: &R) -> Result<R::Reply, ClientError> {
        let was_connected = self.client.is_some();
        match self.request_once(params) {
            Err(ClientError::Lost(cause)) if was_connected && cause.kind() != ErrorKind::WouldBlock => {
                self.request_once(params)
            }
            reply => reply,
        }
    }

    fn request_once<R: Request>(&mut self, params: &R) -> Result<R::Reply, ClientError> {
        let mut client = self.client.take().map_or_else(|| self.connect(), Ok)?;
        let reply = client.request(params);
        if matches!(reply, Ok(_) | Err(ClientError::Refused(_))) {
            self.client = Some(client);
        }
        reply
    }

    fn connect(&self) -> Result<Client, ClientError> {
        let client = match &self.address {
            Address::Home(home) => connect_or_start(home, &home.agent_socket(), &std::env::current_exe()?)?,
            Address::Socket(socket) => Client::connect(socket)?,
        };
        client.set_timeout(Some(REPLY_TIMEOUT))?;
        Ok(client)
    }

    /// Waits until an escalation ends or `keep_waiting` says no; only then is the verdict still `escalate`.
    pub fn settle(
        &mut self,
        mut decision: Decision,
        mut keep_waiting: impl FnMut(&Decision) -> bool,
    ) -> Result<Decision, ClientError> {
        let mut last_heard = Instant::now();
        while decision.verdict == Verdict::Escalate && keep_waiting(&decision) {
            match self.request(&Wait { decision: decision.decision, timeout_ms: WAIT_SLICE_MS }) {
                Ok(news) => (decision, last_heard) = (news, Instant::now()),
                Err(ClientError::Unreachable { .. } | ClientError::Lost(_)) if last_heard.elapsed() < RESTART_GRACE => {
                    std::thread::sleep(Duration::from_millis(100));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(decision)
    }
}

impl Address {
    /// Takes a call off the queue, quickly or not at all: one that nobody collects releases nothing anyway.
    pub(super) fn withdraw(&self, decision: DecisionId) {
        let socket = match self {
            Self::Home(home) => &home.agent_socket(),
            Self::Socket(socket) => socket,
        };
        if let Ok(mut client) = Client::connect(socket)
            && client.set_timeout(Some(Duration::from_secs(1))).is_ok()
        {
            let _ = client.request(&Withdraw { decision });
        }
    }
}
