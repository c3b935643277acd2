//! What the user chose for an adapter: which daemon, which policy, which filtering.

use std::path::PathBuf;

use crate::protocol::agent::{Observe, Open};
use crate::protocol::{Home, OnInjection, Outcome, Severity};

#[derive(Clone, Debug)]
pub enum Address {
    /// Its daemon is started if none runs.
    Home(Home),
    /// Somebody else runs this one.
    Socket(PathBuf),
}

/// Which daemon rules, by which of its policies, and how it filters results.
#[derive(Clone, Debug)]
pub struct Target {
    pub address: Address,
    pub policy: Option<String>,
    pub on_injection: Option<OnInjection>,
    pub withhold_at: Option<Severity>,
}

impl Target {
    /// What every adapter says of a session.
    pub(super) fn open(&self, session: &str, agent: &str) -> Open {
        Open {
            session: session.to_owned(),
            agent: Some(agent.to_owned()),
            policy: self.policy.clone(),
            home: std::env::var("HOME").ok().filter(|home| home.starts_with('/')),
            agent_pid: super::ancestry::agent_pid(),
            ..Open::default()
        }
    }

    /// The report of a result, yet to name its call.
    pub(super) fn report(&self, outcome: Outcome, text: String) -> Observe {
        let Self { on_injection, withhold_at, .. } = *self;
        Observe {
            decision: None,
            session: None,
            call: None,
            outcome,
            result: Some(text.into()),
            on_injection,
            withhold_at,
        }
    }
}
