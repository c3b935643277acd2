//! Writing, trying, installing and learning policies.

mod authoring;
mod installed;
mod learning;
mod rules;
mod trying;

use serde_json::{Value, json};

use crate::harness::{Connection, Daemon};

/// Saves a file in a folder that is not the daemon's own, and gives its path.
struct Files(tempfile::TempDir);

impl Files {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn save(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.0.path().join(name);
        std::fs::write(&path, content).unwrap();
        path.to_str().unwrap().to_owned()
    }
}

/// A policy that denies payments over `limit`.
fn limit(limit: u32) -> String {
    format!("[[rules]]\nname = 'limit'\ntools = ['pay']\nrequire = 'args.amount <= {limit}'\notherwise = 'deny'\n")
}

fn pay(agent: &mut Connection, session: &str, amount: impl Into<Value>) -> Value {
    agent.propose(session, "pay", json!({"amount": amount.into()}))
}

fn policy_status(daemon: &Daemon, name: &str) -> Option<Value> {
    let status = daemon.operator().request("status", json!({}));
    status["policies"].as_array().unwrap().iter().find(|policy| policy["name"] == name).cloned()
}
