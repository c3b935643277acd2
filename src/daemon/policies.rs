//! The policies in force.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;

use super::books::Books;
use super::store::StoreError;
use super::{Daemon, Options};
use crate::guard::event::{PolicyInForce, PolicyStored, Setting};
use crate::guard::steps::InForce;
use crate::guard::{Event, digest};
use crate::policy::Policy;
use crate::protocol::Home;
use crate::protocol::rpc::RpcError;
use crate::protocol::views::PolicyStatus;

pub struct Policies {
    default: InForce,
    path: Option<PathBuf>,
}

impl Policies {
    // TODO: named policies, and resuming when `options.detached`.
    pub fn start(books: &Books, home: &Home, options: &Options) -> anyhow::Result<Self> {
        let path = options
            .policy
            .as_ref()
            .map(std::path::absolute)
            .transpose()?
            .or(Some(home.policy()).filter(|it| it.exists()));
        let named = || path.as_ref().map(|path| path.display().to_string());
        let source = path
            .as_ref()
            .map(std::fs::read_to_string)
            .transpose()
            .context(named().unwrap_or_default())?
            .unwrap_or_default();
        let policy = Arc::new(Policy::parse(&source).context(named().unwrap_or_default())?);
        let digest = digest(["policy", &source]);
        let entry = books.store_once(&digest, || {
            Ok::<_, StoreError>(Event::Policy(PolicyStored { digest: digest.clone(), source }))
        })?;
        books.record(
            books.clock.now(),
            &Event::InForce(PolicyInForce { name: "default".into(), policy: Some(entry), path: named() }),
        )?;
        Ok(Self { default: InForce { name: "default".into(), entry, policy }, path })
    }

    /// Called for every ruling, so it must be cheap.
    pub fn choose(&self, _setting: &Setting) -> Result<InForce, RpcError> {
        Ok(self.default.clone())
    }

    /// Policy files that may lie outside the home folder.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.path.iter().cloned().collect()
    }

    pub fn status(&self) -> Vec<PolicyStatus> {
        let path = self.path.as_ref().map(|path| path.display().to_string());
        vec![PolicyStatus { name: "default".into(), path, shadow: self.default.policy.shadow, problem: None }]
    }
}

/// Reloads on save. Wake `daemon.books.activity` when the status changes.
pub(super) async fn watch(_daemon: Arc<Daemon>) {} // TODO
