//! Work on one locked session. Nothing here waits, so an event is never recorded without being applied.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jiff::Timestamp;
use serde_json::Value;

use super::connection::{blocking, internal};
use super::sessions::{Live, Slot, no_such_decision};
use super::{Daemon, limits};
use crate::conversation::{Block, Form, read_messages};
use crate::guard::event::{Appended, Entry, Judgement, Opened, Setting};
use crate::guard::shared::Shared;
use crate::guard::steps::{self, Bench, InForce};
use crate::guard::{CallRecord, DecisionId, Event, Proposal, Session, Stamp};
use crate::protocol::Verdict;
use crate::protocol::rpc::RpcError;

pub struct Desk<'a> {
    pub daemon: &'a Daemon,
    pub live: &'a mut Live,
    pub now: Timestamp,
    /// The answer may leave only once this entry is synced.
    sync_through: Option<Entry>,
}

impl Daemon {
    /// Runs `work` in this session's turn, and waits for the disk if it asked for that.
    pub async fn at_desk<T: Send + 'static>(
        self: &Arc<Self>,
        session: &str,
        heavy: bool,
        work: impl FnOnce(&mut Desk) -> Result<T, RpcError> + Send + 'static,
    ) -> Result<T, RpcError> {
        let slot = self.sessions.slot(session);
        let mut live = slot.lock().await;
        live.loaded = live.loaded || !self.books.store.knows_session(session);
        let (value, sync_through) = if heavy || live.heavy || !live.loaded {
            let daemon = self.clone();
            blocking(move || daemon.work_on(&slot, &mut live, work)).await?
        } else {
            let done = self.work_on(&slot, &mut live, work);
            drop(live);
            done?
        };
        // The agent acts as soon as it hears "allow". Replying first would let a crash leave
        // a payment in the world with no entry in the ledger.
        if let Some(entry) = sync_through {
            self.linger.extend();
            // Lets requests that have already arrived start, so that they share the sync.
            tokio::task::yield_now().await;
            let alone = self.counters.agents.load(Relaxed) <= 1 && self.counters.requests.load(Relaxed) <= 1;
            self.books.store.durable(entry, alone).await?;
        }
        Ok(value)
    }

    /// Enters the results that could not be recorded, without waiting for their sessions' next requests.
    pub async fn enter_owed_results(self: &Arc<Self>) {
        for session in self.sessions.owing() {
            let _ = self.at_desk(&session, false, |desk| desk.enter_owed()).await;
        }
    }

    pub fn work_on<T>(
        &self,
        slot: &Slot,
        live: &mut Live,
        work: impl FnOnce(&mut Desk) -> Result<T, RpcError>,
    ) -> Result<(T, Option<Entry>), RpcError> {
        let done = catch_unwind(AssertUnwindSafe(|| {
            let mut desk = Desk { daemon: self, live, now: self.books.clock.now(), sync_through: None };
            desk.catch_up()?;
            Ok((work(&mut desk)?, desk.sync_through))
        }));
        if std::mem::take(&mut live.rows_changed) {
            self.queue.publish(live);
            slot.changed.notify_waiters();
        }
        done.unwrap_or_else(|_| {
            // Its state may be half changed. The ledger has the truth.
            live.unload();
            Err(internal())
        })
    }
}

impl Desk<'_> {
    pub fn session(&self) -> &Session {
        &self.live.session
    }

    pub fn call(&self, decision: DecisionId) -> Result<&CallRecord, RpcError> {
        self.session().call(decision).ok_or_else(|| no_such_decision(decision))
    }

    pub fn in_force(&self) -> Result<InForce, RpcError> {
        self.daemon.policies.choose(&self.session().setting)
    }

    fn catch_up(&mut self) -> Result<(), RpcError> {
        if !self.live.loaded {
            self.load()?;
        }
        // If the ledger still takes nothing, whatever needs it fails by itself, and operators can still look.
        let _ = self.enter_owed().and_then(|()| self.expire_overdue());
        Ok(())
    }

    fn load(&mut self) -> Result<(), RpcError> {
        let (id, daemon) = (self.session().id.clone(), self.daemon);
        self.live.unload();
        let folded = daemon.books.store.fold_session(&id, None, |stamp, event| {
            if let Event::Ruling(ruled) = &event {
                ruled.processes.iter().for_each(|process| daemon.agents.restore(*process));
            }
            self.live.apply(stamp, event);
        });
        folded.inspect_err(|_| self.live.unload())?;
        self.live.loaded = true;
        Ok(())
    }

    fn enter_owed(&mut self) -> Result<(), RpcError> {
        while let Some(observed) = self.live.owed.first() {
            let event = Event::Observe(observed.clone());
            let stamp = self.daemon.books.record(self.now, &event)?;
            self.live.owed.remove(0);
            self.live.apply(stamp, event);
        }
        Ok(())
    }

    pub fn record(&mut self, event: Event) -> Result<Stamp, RpcError> {
        self.enter_owed()?;
        let stamp = self.daemon.books.record(self.now, &event)?;
        self.live.apply(stamp, event);
        Ok(stamp)
    }

    pub fn record_synced(&mut self, event: Event) -> Result<Stamp, RpcError> {
        let stamp = self.record(event)?;
        self.sync(stamp.entry);
        Ok(stamp)
    }

    pub fn sync(&mut self, entry: Entry) {
        self.sync_through = self.sync_through.max(Some(entry));
    }

    /// Records the session's setting, unless it is unchanged.
    pub fn settle_in(&mut self, mut setting: Setting, pins: Vec<(String, String)>) -> Result<(), RpcError> {
        setting.own_paths.clone_from(&self.daemon.own_paths);
        if setting != self.session().setting || !pins.is_empty() {
            self.record(Event::Open(Opened { session: self.session().id.clone(), setting, pins }))?;
        }
        Ok(())
    }

    /// Those of the messages that are new.
    pub fn take_in(&self, messages: Vec<Value>, form: Form) -> Result<Appended, RpcError> {
        let blocks = read_messages(messages).map_err(|error| RpcError::new(RpcError::BAD_PARAMS, error))?;
        for block in &blocks {
            if let Block::Call(call) = block {
                limits::check_fields("a call in the messages", &call.arguments)?;
            }
        }
        Ok(steps::appended(&self.daemon.books.intake, self.session(), blocks, form))
    }

    pub fn enter(&mut self, appended: Appended) -> Result<(), RpcError> {
        if appended.blocks.is_empty() && appended.bookmark.is_none() {
            return Ok(());
        }
        let first_new = self.session().conversation.end();
        self.record(Event::Append(appended))?;
        self.withdraw_what_the_user_declined(first_new)
    }

    /// Rules on a proposal, lets `to_event` make the event of that, and records it.
    ///
    /// Where other sessions compete for a once-key or a retest, the shared state stays locked from reading to recording.
    pub fn judge(
        &mut self,
        in_force: &InForce,
        proposal: Proposal,
        to_event: impl FnOnce(&Session, Bench, Proposal) -> Result<Event, RpcError>,
    ) -> Result<Stamp, RpcError> {
        self.enter_owed()?;
        if self.session().setting.own_paths != self.daemon.own_paths {
            self.settle_in(self.session().setting.clone(), Vec::new())?;
        }
        let (books, session) = (&self.daemon.books, &self.live.session);
        let declared = books.declared(&session.setting, &proposal.call.name)?;
        let shared = books.shared.lock();
        let view = shared.view(in_force, session, &proposal, self.now);
        let held = Shared::is_contended_by(&in_force.policy.tool(&proposal.call.name)).then_some(shared);
        let event = to_event(
            session,
            Bench { in_force, declared: declared.as_deref(), shared: view, now: self.now },
            proposal,
        )?;
        let stamp = match held {
            Some(mut shared) => books.record_holding(&mut shared, self.now, &event)?,
            None => books.record(self.now, &event)?,
        };
        if let Event::Ruling(ruled) = &event {
            self.note_ruling(stamp, &ruled.judgement);
        }
        self.live.apply(stamp, event);
        Ok(stamp)
    }

    fn note_ruling(&self, stamp: Stamp, judgement: &Judgement) {
        self.daemon.sessions.note_decision(DecisionId(stamp.entry), &self.session().id);
        let (counts, last) = &mut *self.daemon.counters.rulings.lock();
        *last = Some(stamp.time);
        match judgement.ruling.verdict {
            Verdict::Allow => counts.allow += 1,
            Verdict::Escalate => counts.escalate += 1,
            Verdict::Deny => counts.deny += 1,
        }
    }
}
