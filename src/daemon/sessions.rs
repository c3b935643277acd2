//! The sessions in memory. Each is behind a fair lock, leaves when idle, and comes back from the ledger.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::sync::{Notify, OwnedMutexGuard};

use super::store::row;
use super::{Daemon, limits};
use crate::conversation::Block;
use crate::guard::event::Observed;
use crate::guard::{DecisionId, Event, Session, Stamp};
use crate::protocol::Verdict;
use crate::protocol::rpc::RpcError;
use crate::protocol::views::Row;

const IDLE: Duration = Duration::from_secs(300);
/// The estimated memory of all small sessions together. Past it, the least recently used leave early.
const BUDGET: usize = 16 << 20;
/// A session above this takes long to bring back, so it leaves only when idle.
const LARGE: usize = 2 << 20;
const WEIGHT_OF_A_SESSION: usize = 3 << 10;
const WEIGHT_OF_AN_EVENT: usize = 1 << 10;
const WEIGHT_OF_A_BYTE: usize = 3;
/// How many of the newest decisions are mapped to their session without a look at the ledger.
const RECENT_DECISIONS: usize = 16_384;

/// A session, and what the daemon keeps beside it.
#[derive(Default)]
pub struct Live {
    pub session: Session,
    pub loaded: bool,
    /// Unsettled calls, and those that the queue has yet to hear the end of. The flag: it has been in the queue.
    pub rows: BTreeMap<DecisionId, (Row, bool)>,
    pub rows_changed: bool,
    /// Results that could not be recorded. They are entered before anything else is.
    pub owed: Vec<Observed>,
    /// It holds a text so long that even a small request may take long.
    pub heavy: bool,
    weight: usize,
}

impl Live {
    pub fn apply(&mut self, stamp: Stamp, event: Event) {
        let longest = match &event {
            Event::Append(appended) => {
                appended.blocks.iter().map(|taken| self.weigh(size_of_block(&taken.block))).max()
            }
            Event::Observe(observed) => Some(self.weigh(observed.result.len())),
            Event::Ruling(ruled) => {
                Some(self.weigh(size_of_fields(&ruled.proposal.call.arguments) + size_of_fields(&ruled.proposal.facts)))
            }
            _ => None,
        };
        self.heavy |= longest.is_some_and(|bytes| bytes > limits::HEAVY_BYTES * 8);
        self.weight += WEIGHT_OF_AN_EVENT;
        self.update_rows(stamp, &event);
        self.session.apply(stamp, event);
    }

    fn weigh(&mut self, bytes: usize) -> usize {
        self.weight += bytes * WEIGHT_OF_A_BYTE + WEIGHT_OF_AN_EVENT / 8;
        bytes
    }

    fn update_rows(&mut self, stamp: Stamp, event: &Event) {
        let (first, others) = match event {
            Event::Ruling(ruled) if ruled.judgement.ruling.verdict == Verdict::Escalate => {
                self.rows.insert(DecisionId(stamp.entry), (row::start(stamp, ruled), false));
                (None, &[][..])
            }
            Event::Answer(answered) => (Some(answered.decision), &answered.also[..]),
            Event::Close(closed) => (Some(closed.decision), &closed.spent[..]),
            // New words of the user change the digests.
            Event::Append(_) => (None, &[][..]),
            _ => return,
        };
        for decision in first.iter().chain(others) {
            self.rows.entry(*decision).and_modify(|(row, _)| row::update(row, stamp, event));
        }
        self.rows_changed |= !self.rows.is_empty();
    }

    /// Forgets all that the ledger can give back.
    pub fn unload(&mut self) {
        *self =
            Self { session: Session::new(&self.session.id), owed: std::mem::take(&mut self.owed), ..Self::default() };
    }
}

fn size_of_block(block: &Block) -> usize {
    block.call().map_or(block.text().len(), |call| size_of_fields(&call.arguments))
}

fn size_of_fields(fields: &Map<String, Value>) -> usize {
    fn size(value: &Value) -> usize {
        match value {
            Value::String(text) => size_of::<Value>() + text.len(),
            Value::Array(items) => size_of::<Value>() + items.iter().map(size).sum::<usize>(),
            Value::Object(fields) => size_of::<Value>() + size_of_fields(fields),
            _ => size_of::<Value>(),
        }
    }
    fields.iter().map(|(key, value)| key.len() + size(value)).sum()
}

#[derive(Clone)]
pub struct Slot {
    live: Arc<tokio::sync::Mutex<Live>>,
    /// Woken when one of its escalations changes.
    pub changed: Arc<Notify>,
}

impl Slot {
    pub async fn lock(&self) -> OwnedMutexGuard<Live> {
        // Unconstrained, so that tokio never puts off joining the queue and lets a later request in first.
        tokio::task::unconstrained(self.live.clone().lock_owned()).await
    }
}

#[derive(Default)]
pub struct Sessions {
    slots: Mutex<HashMap<String, (Slot, Instant)>>,
    recent: Mutex<BTreeMap<DecisionId, String>>,
}

impl Sessions {
    pub fn slot(&self, id: &str) -> Slot {
        let mut slots = self.slots.lock();
        if let Some((slot, used)) = slots.get_mut(id) {
            *used = Instant::now();
            return slot.clone();
        }
        let live = Live { session: Session::new(id), ..Live::default() };
        let slot = Slot { live: Arc::new(live.into()), changed: Arc::default() };
        slots.insert(id.to_owned(), (slot.clone(), Instant::now()));
        slot
    }

    pub fn len(&self) -> usize {
        self.slots.lock().len()
    }

    pub fn owing(&self) -> Vec<String> {
        let owes = |slot: &Slot| slot.live.try_lock().is_ok_and(|live| !live.owed.is_empty());
        self.slots.lock().iter().filter(|(_, (slot, _))| owes(slot)).map(|(id, _)| id.clone()).collect()
    }

    pub fn note_decision(&self, decision: DecisionId, session: &str) {
        let mut recent = self.recent.lock();
        recent.insert(decision, session.to_owned());
        if recent.len() > RECENT_DECISIONS {
            recent.pop_first();
        }
    }

    /// Takes idle sessions out, for the caller to drop. It must run on the runtime's thread, where slots are handed out.
    pub fn evict(&self) -> Vec<Slot> {
        let mut slots = self.slots.lock();
        let mut free: Vec<_> = slots
            .iter()
            .filter(|(_, (slot, _))| Arc::strong_count(&slot.live) == 1)
            .filter_map(|(id, (slot, used))| {
                let live = slot.live.try_lock().ok().filter(|live| live.rows.is_empty() && live.owed.is_empty())?;
                Some((*used, live.weight + WEIGHT_OF_A_SESSION, id))
            })
            .collect();
        free.sort_unstable_by_key(|(used, ..)| std::cmp::Reverse(*used));
        let (mut kept, now) = (0, Instant::now());
        let mut leaves = |used: Instant, weight: usize| {
            kept += if weight < LARGE { weight } else { 0 };
            now - used > IDLE || (weight < LARGE && kept > BUDGET)
        };
        let leaving: Vec<_> = free.into_iter().filter(|it| leaves(it.0, it.1)).map(|(.., id)| id.clone()).collect();
        leaving.iter().filter_map(|id| slots.remove(id)).map(|(slot, _)| slot).collect()
    }
}

impl Daemon {
    pub fn session_of(&self, decision: DecisionId) -> Result<String, RpcError> {
        if let Some(session) = self.sessions.recent.lock().get(&decision) {
            return Ok(session.clone());
        }
        match self.books.store.event(decision.0)? {
            Some((_, Event::Ruling(ruled))) => Ok(ruled.session),
            _ => Err(no_such_decision(decision)),
        }
    }
}

pub fn no_such_decision(decision: DecisionId) -> RpcError {
    RpcError::new(RpcError::NOT_FOUND, format!("there is no decision {decision}, or it has been erased"))
}
