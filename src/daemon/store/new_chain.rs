//! Goes on after damage. What the lost entries said is unknown, so the new chain assumes the worst of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Deserialize;

use super::StoreError;
use super::catalogue::Catalogue;
use super::erasure::ErasureBody;
use super::stored::{self, Stored};
use crate::daemon::peers::user_name;
use crate::daemon::policies::DEFAULT;
use crate::guard::event::{Actor, Entry, PolicyInForce, PolicyStored};
use crate::guard::shared::Shared;
use crate::guard::{Event, digest};
use crate::ledger::{Break, Checkpoint, Draft, Keys, Line, Remains, Runs, kind};
use crate::protocol::Home;

/// Takes the place of a policy whose text was lost, until its file is read again.
const DENY_ALL: &str = r#"[[rules]]
name = "policy_lost"
tools = ["*"]
require = "false"
otherwise = "deny"
message = "The policy was lost with a damaged ledger. An operator must restore its file."
"#;

pub struct NewChain {
    pub first: Entry,
    /// `None` if the old chain was whole, and its key was lost.
    pub broken: Option<Break>,
    pub old_files: PathBuf,
    pub closed_sessions: usize,
    pub policies: Vec<Carried>,
}

/// A policy that the new chain starts with.
pub struct Carried {
    pub named: PolicyInForce,
    /// Its text is gone, so one that denies everything stands in for it.
    pub lost: bool,
}

/// All that can still be learned from the old chain and its index.
#[derive(Default)]
struct Salvage {
    shared: Shared,
    /// `shared` already covers the entries up to this one.
    through: Entry,
    sessions: BTreeSet<String>,
    policies: BTreeMap<Entry, PolicyStored>,
}

/// `None`, with nothing changed, if the chain needs no successor. The caller holds the daemon's lock.
pub fn start_new_chain(home: &Home, kept: &[Checkpoint], now: Timestamp) -> Result<Option<NewChain>, StoreError> {
    let keys = Keys::load_or_create(&home.keys())?;
    let Some(mut remains) = Remains::examine(&home.ledger(), &keys, kept)? else { return Ok(None) };
    let mut catalogue = Catalogue::empty(&home.index());
    let mut salvage = Salvage::from_index(&mut catalogue).unwrap_or_default();
    remains.highest = remains.highest.max(catalogue.through());
    remains.salvage(|line| salvage.take(line))?;

    let (first, Salvage { mut shared, sessions, policies, .. }) = (remains.next(), salvage);
    // Any of them may have been stopped, read an injection or used up a yes in an entry that is gone.
    sessions.iter().for_each(|session| shared.note_erased(session));
    // A new key gives secrets new fingerprints, and so changes once-keys even when no entry is lost.
    shared.note_gap(first, now);
    shared.stored.clear();
    let mut in_force = std::mem::take(&mut shared.in_force);
    // Every start records a default. If that entry is gone, nobody knows which file had the rules.
    let path = Some(home.policy().display().to_string());
    in_force.entry(DEFAULT.into()).or_insert(PolicyInForce { name: DEFAULT.into(), policy: None, path });
    let uid = rustix::process::geteuid().as_raw();
    let by = Actor::Operator { user: user_name(uid), uid };
    let erasure =
        ErasureBody { entries: Runs::default(), sessions: Vec::new(), by, carried: Some(shared), remnant: None };
    let (mut drafts, mut carried) = (vec![Draft::new(kind::ERASURE, &erasure)?], Vec::new());
    for mut named in in_force.into_values() {
        let stored = named.policy.and_then(|entry| policies.get(&entry).cloned());
        let stand_in = || PolicyStored { digest: digest(["policy", DENY_ALL]), source: DENY_ALL.into() };
        named.policy = Some(first + 1 + drafts.len() as Entry);
        carried.push(Carried { named: named.clone(), lost: stored.is_none() });
        for event in [Event::Policy(stored.unwrap_or_else(stand_in)), Event::InForce(named)] {
            drafts.push(Draft::new(event.kind(), &event)?);
        }
    }
    let broken = remains.earlier.broken.clone();
    let old_files = remains.replace(&keys, drafts)?;
    catalogue.clear();
    Ok(Some(NewChain { first, broken, old_files, closed_sessions: sessions.len(), policies: carried }))
}

impl Salvage {
    /// The index may remember what the ledger has lost.
    fn from_index(catalogue: &mut Catalogue) -> Result<Self, StoreError> {
        catalogue.load()?;
        let (through, shared) = catalogue.snapshot().unwrap_or_default();
        let sessions = catalogue.tallies().flatten().map(|tally| tally.session).collect();
        Ok(Self { shared, through, sessions, policies: BTreeMap::new() })
    }

    /// Even a line that fails its hash is most likely right in all but one place.
    fn take(&mut self, bytes: &[u8]) {
        self.sessions.extend(session_named_in(bytes));
        let Some(line) = Line::parse(bytes) else { return };
        let Ok(Some((stamp, stored))) = stored::read(&line) else { return };
        if let Stored::Event(Event::Policy(policy)) = &stored
            && line.is_intact()
        {
            self.policies.insert(line.entry, policy.clone());
        }
        if line.entry > self.through {
            stored.apply_to(&mut self.shared, stamp);
        }
    }
}

/// Every body that belongs to a session opens with its id.
fn session_named_in(line: &[u8]) -> Option<String> {
    const OPENING: &[u8] = br#""body":{"session":"#;
    let id = &line[memchr::memmem::find(line, OPENING)? + OPENING.len()..];
    String::deserialize(&mut serde_json::Deserializer::from_slice(id)).ok()
}
