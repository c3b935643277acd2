//! The ledger together with what is derived from all of it: the shared state, policies and tool lists.

use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::clock::Clock;
use super::store::{Erasure, Store, StoreError};
use crate::guard::event::{Actor, Entry, Setting};
use crate::guard::intake::Intake;
use crate::guard::shared::Shared;
use crate::guard::tools::{self, Tool, Toolset};
use crate::guard::{Event, Stamp};
use crate::policy::Policy;
use crate::protocol::Home;
use crate::protocol::rpc::RpcError;

/// Compiled policies or tool lists kept in memory.
const MOST_CACHED: usize = 256;

pub struct Books {
    pub store: Arc<Store>,
    pub clock: Clock,
    pub intake: Intake,
    /// An event that changes this is recorded while it is held, so that the ledger has them in the order applied.
    pub shared: Mutex<Shared>,
    /// Woken by anything that `status` would show.
    pub activity: Notify,
    toolsets: Mutex<HashMap<Entry, Arc<Toolset>>>,
    policies: Mutex<HashMap<Entry, Arc<Policy>>>,
}

impl From<StoreError> for RpcError {
    fn from(error: StoreError) -> Self {
        Self::new(Self::STORAGE, error)
    }
}

impl Books {
    pub fn open(home: &Home) -> Result<Self, StoreError> {
        let store = Store::open(home)?;
        Ok(Self {
            intake: Intake::new(store.fingerprint_key()),
            shared: Mutex::new(store.restore_shared()?),
            store,
            clock: Clock::new(),
            activity: Notify::new(),
            toolsets: Mutex::default(),
            policies: Mutex::default(),
        })
    }

    pub fn record(&self, time: Timestamp, event: &Event) -> Result<Stamp, StoreError> {
        if Shared::is_changed_by(event) {
            return self.record_holding(&mut self.shared.lock(), time, event);
        }
        self.activity.notify_one();
        self.store.record(time, event)
    }

    /// As `record`, for a caller that has read the shared state and must not let it change meanwhile.
    pub fn record_holding(&self, shared: &mut Shared, time: Timestamp, event: &Event) -> Result<Stamp, StoreError> {
        self.activity.notify_one();
        let stamp = self.store.record(time, event)?;
        shared.apply(stamp, event);
        Ok(stamp)
    }

    /// The entry that holds what has this digest, recording `event` first if none does.
    pub fn store_once<E: From<StoreError>>(
        &self,
        digest: &str,
        event: impl FnOnce() -> Result<Event, E>,
    ) -> Result<Entry, E> {
        if let Some(entry) = self.shared.lock().stored.get(digest) {
            return Ok(*entry);
        }
        let event = event()?;
        let mut shared = self.shared.lock();
        match shared.stored.get(digest) {
            Some(entry) => Ok(*entry),
            None => Ok(self.record_holding(&mut shared, self.clock.now(), &event)?.entry),
        }
    }

    pub fn toolset(&self, entry: Entry) -> Result<Arc<Toolset>, RpcError> {
        self.cached(&self.toolsets, entry, |event| match event {
            Event::Tools(stored) => Some(Toolset::new(stored.definitions)),
            _ => None,
        })
    }

    /// A policy that was once in force.
    pub fn policy(&self, entry: Entry) -> Result<Arc<Policy>, RpcError> {
        self.cached(&self.policies, entry, |event| match event {
            Event::Policy(stored) => Policy::parse(&stored.source).ok(),
            _ => None,
        })
    }

    pub fn declared(&self, setting: &Setting, tool: &str) -> Result<Option<Arc<Tool>>, RpcError> {
        tools::declared(setting, tool, |entry| self.toolset(entry))
    }

    fn cached<T>(
        &self,
        cache: &Mutex<HashMap<Entry, Arc<T>>>,
        entry: Entry,
        compile: impl FnOnce(Event) -> Option<T>,
    ) -> Result<Arc<T>, RpcError> {
        if let Some(known) = cache.lock().get(&entry) {
            return Ok(known.clone());
        }
        let unusable =
            || RpcError::new(RpcError::STORAGE, format!("ledger entry {entry} cannot be used; run `secondkey verify`"));
        let compiled = Arc::new(self.store.event(entry)?.and_then(|(_, event)| compile(event)).ok_or_else(unusable)?);
        let mut cache = cache.lock();
        if cache.len() >= MOST_CACHED {
            cache.clear();
        }
        cache.insert(entry, compiled.clone());
        Ok(compiled)
    }

    /// Records that these sessions are erased, carrying the shared state past the entries that will be emptied.
    pub fn erase(&self, sessions: &[String], by: &Actor) -> Result<Erasure, StoreError> {
        let erasure = self.store.erase(self.clock.now(), sessions, by, &mut self.shared.lock())?;
        self.activity.notify_one();
        Ok(erasure)
    }

    /// Saves the shared state in the index, so that a restart need not fold the whole ledger.
    pub fn snapshot(&self) {
        let (through, shared) = {
            let shared = self.shared.lock();
            (self.store.head().0, shared.clone())
        };
        self.store.snapshot_shared(through, &shared);
    }

    pub fn close(&self) {
        self.snapshot();
        self.store.close();
    }
}
