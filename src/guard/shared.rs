//! The state that sessions share.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::checks::once;
use super::event::{Claim, Entry, PolicyInForce, Resolution, is_default};
use super::learning::{Learner, Prediction};
use super::steps::InForce;
use super::{DecisionId, Event, Outcome, Proposal, Ruling, Session, Stamp, digest};
use crate::policy::{Selection, ToolPolicy, Verdict};

/// The shared values that one ruling read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SharedView {
    /// A call, perhaps of another session, that holds this call's once-key.
    #[serde(skip_serializing_if = "is_default")]
    pub once_holder: Option<DecisionId>,
    /// `once_holder` is no call, but the start of a chain before which any call may have been lost.
    #[serde(skip_serializing_if = "is_default")]
    pub holder_is_gap: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub learned: Option<Prediction>,
    /// The session's earlier events have been erased.
    #[serde(skip_serializing_if = "is_default")]
    pub erased: bool,
}

/// By server, then tool: the digest of the accepted definition.
type Pins = BTreeMap<String, BTreeMap<String, String>>;
/// By once-key: its holders, and until when.
type Claims = BTreeMap<String, Vec<(DecisionId, Timestamp)>>;

/// What a fold can no longer learn once some sessions are erased. It is part of the ledger's format.
///
/// What grows with the number of sessions is given for these alone, or each erasure would be longer than the last.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Remnant {
    /// These two are whole, since they depend on the order of all sessions' events.
    learner: Learner,
    pins: Pins,
    claims: Claims,
    erased: BTreeSet<String>,
}

/// A new chain starts with this, so it is part of the ledger's format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Shared {
    pub learner: Learner,
    /// By name.
    pub in_force: BTreeMap<String, PolicyInForce>,
    /// The entries of policies and tool lists, by digest.
    pub stored: BTreeMap<String, Entry>,
    pins: Pins,
    claims: Claims,
    /// Lapsed claims are swept once there are this many keys.
    sweep_at: usize,
    /// Digests of the ids of erased sessions.
    erased: BTreeSet<String>,
    /// The newest damage to the ledger that was passed over. What was lost there may have held any once-key.
    gap: Option<(DecisionId, Timestamp)>,
}

impl Shared {
    /// Whether a ruling on this tool reads values that another session's ruling may change.
    pub fn is_contended_by(tool: &ToolPolicy) -> bool {
        tool.once_within.is_some() || tool.learn != Selection::None
    }

    pub fn view(&self, in_force: &InForce, session: &Session, proposal: &Proposal, now: Timestamp) -> SharedView {
        let tool = in_force.policy.tool(&proposal.call.name);
        let claim = tool.once_within.and_then(|_| once::key_claim(&tool, &session.as_first_spelled(proposal)));
        let holders = claim.and_then(|claim| self.claims.get(&claim.key));
        let in_gap =
            self.gap.filter(|(_, at)| tool.once_within.is_some_and(|it| now.duration_since(*at).unsigned_abs() < it));
        let holder = holders.into_iter().flatten().rfind(|(_, until)| now < *until);
        SharedView {
            once_holder: holder.or(in_gap.as_ref()).map(|(holder, _)| *holder),
            holder_is_gap: holder.is_none() && in_gap.is_some(),
            learned: self.learner.predict(&in_force.name, &tool.learn, proposal, now),
            erased: !self.erased.is_empty() && self.erased.contains(&digest([&session.id])),
        }
    }

    pub fn pin(&self, server: &str, tool: &str) -> Option<&str> {
        self.pins.get(server)?.get(tool).map(String::as_str)
    }

    pub fn note_gap(&mut self, entry: Entry, at: Timestamp) {
        self.gap = Some((DecisionId(entry), at));
    }

    pub fn note_erased(&mut self, session: &str) {
        self.erased.insert(digest([session]));
    }

    /// What must outlast `sessions`, whose entries are those that `is_theirs` takes.
    pub fn remnant(&self, sessions: &[String], is_theirs: impl Fn(Entry) -> bool) -> Remnant {
        let theirs = |(key, holders): (&String, &Vec<(DecisionId, Timestamp)>)| {
            let holders: Vec<_> = holders.iter().copied().filter(|(holder, _)| is_theirs(holder.0)).collect();
            (!holders.is_empty()).then(|| (key.clone(), holders))
        };
        Remnant {
            learner: self.learner.clone(),
            pins: self.pins.clone(),
            claims: self.claims.iter().filter_map(theirs).collect(),
            erased: sessions.iter().map(|session| digest([session])).collect(),
        }
    }

    /// The result is the same whether the fold so far saw all of the erased entries, some or none.
    pub fn inherit(&mut self, Remnant { learner, pins, claims, erased }: Remnant, is_theirs: impl Fn(Entry) -> bool) {
        (self.learner, self.pins) = (learner, pins);
        self.erased.extend(erased);
        // The entry that freed a hold may be gone while an earlier record of that hold is not.
        self.claims.values_mut().for_each(|holders| holders.retain(|(holder, _)| !is_theirs(holder.0)));
        for (key, theirs) in claims {
            let holders = self.claims.entry(key).or_default();
            holders.extend(theirs);
            holders.sort_by_key(|(_, until)| *until);
        }
    }

    /// Whether `apply` would do anything with this event.
    pub fn is_changed_by(event: &Event) -> bool {
        let touches = |ruling: &Ruling| ruling.retest.is_some() || ruling.claims.iter().any(|c| c.shared_for.is_some());
        match event {
            Event::Policy(_) | Event::InForce(_) | Event::Tools(_) | Event::Forget(_) => true,
            Event::Open(opened) => !opened.pins.is_empty(),
            Event::Ruling(ruled) => touches(&ruled.judgement.ruling),
            Event::Close(closed) => {
                closed.pin.is_some() || closed.recheck.as_ref().is_some_and(|it| touches(&it.ruling))
            }
            Event::Observe(observed) => observed.lesson.is_some() || !observed.shared_claims.is_empty(),
            Event::Append(_) | Event::Answer(_) | Event::Control(_) => false,
        }
    }

    pub fn apply(&mut self, stamp: Stamp, event: &Event) {
        match event {
            Event::Policy(policy) => _ = self.stored.insert(policy.digest.clone(), stamp.entry),
            Event::Tools(tools) => _ = self.stored.insert(tools.digest.clone(), stamp.entry),
            Event::InForce(named) if named.policy.is_none() => _ = self.in_force.remove(&named.name),
            Event::InForce(named) => _ = self.in_force.insert(named.name.clone(), named.clone()),
            Event::Forget(forgotten) => self.learner.forget(&forgotten.rule),
            Event::Open(opened) => {
                if let Some(server) = &opened.setting.server {
                    self.pins.entry(server.clone()).or_default().extend(opened.pins.iter().cloned());
                }
            }
            Event::Ruling(ruled) if ruled.judgement.ruling.verdict == Verdict::Allow => {
                self.release(DecisionId(stamp.entry), stamp.time, &ruled.judgement.ruling);
            }
            Event::Close(closed) if closed.resolution == Resolution::Approved => {
                closed.recheck.iter().for_each(|recheck| self.release(closed.decision, stamp.time, &recheck.ruling));
                if let Some((server, tool, definition)) = closed.pin.clone() {
                    self.pins.entry(server).or_default().insert(tool, definition);
                }
            }
            Event::Observe(observed) => {
                match observed.outcome {
                    Outcome::Refused => self.free(observed.decision, &observed.shared_claims),
                    Outcome::Ok | Outcome::Failed => self.take(observed.decision, stamp.time, &observed.shared_claims),
                }
                observed.lesson.iter().for_each(|lesson| self.learner.learn(observed.decision, stamp.time, lesson));
            }
            Event::Ruling(_) | Event::Close(_) | Event::Append(_) | Event::Answer(_) | Event::Control(_) => {}
        }
    }

    fn release(&mut self, decision: DecisionId, time: Timestamp, ruling: &Ruling) {
        self.take(decision, time, &ruling.claims);
        ruling.retest.iter().for_each(|rule| self.learner.note_retest(rule, time));
    }

    fn take(&mut self, decision: DecisionId, time: Timestamp, claims: &[Claim]) {
        for Claim { key, shared_for } in claims {
            let Some(seconds) = shared_for else { continue };
            let window = SignedDuration::from_secs(i64::try_from(*seconds).unwrap_or(i64::MAX));
            let holders = self.claims.entry(key.clone()).or_default();
            holders.retain(|(_, until)| time < *until);
            if holders.iter().all(|(holder, _)| *holder != decision) {
                holders.push((decision, time.checked_add(window).unwrap_or(Timestamp::MAX)));
            }
        }
        if self.claims.len() > self.sweep_at {
            self.claims.retain(|_, holders| holders.iter().any(|(_, until)| time < *until));
            self.sweep_at = self.claims.len() * 2;
        }
    }

    fn free(&mut self, decision: DecisionId, claims: &[Claim]) {
        for claim in claims {
            if let Some(holders) = self.claims.get_mut(&claim.key) {
                holders.retain(|(holder, _)| *holder != decision);
            }
        }
    }
}
