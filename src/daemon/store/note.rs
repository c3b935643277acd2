//! The little that the catalogue needs to know of an entry.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::erasure::Erased;
use super::page::Findings;
use super::stored::{self, Stored};
use super::{StoreError, row};
use crate::guard::event::{Control, Entry};
use crate::guard::{DecisionId, Event, Outcome, Stamp};
use crate::ledger::{Line, kind};

/// Stands for a session's id, which may be long, and may have to be erased.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct SessionKey(#[serde(with = "hex")] pub [u8; 16]);

impl SessionKey {
    pub fn of(session: &str) -> Self {
        let digest = Sha256::digest(session);
        Self(std::array::from_fn(|at| digest[at]))
    }
}

pub(super) enum Note {
    Session(SessionNote),
    Erasure(Erased),
}

pub(super) struct SessionNote {
    pub session: String,
    pub key: SessionKey,
    /// The session has earlier entries, so an index that lacks it is damaged.
    pub known: bool,
    pub change: Change,
}

pub(super) enum Change {
    Opened { agent: Option<String> },
    Appended { injected: bool },
    Ruled { tool: String, findings: Option<Findings> },
    Answered { decision: Entry, also: Vec<Entry>, by: String, approved: bool },
    Closed { decision: Entry, spent: Vec<Entry> },
    Observed { decision: Entry, outcome: Outcome, against_ruling: bool, injected: bool },
    Controlled(Control),
}

impl Change {
    /// The earlier decisions that this is about, the main one first.
    pub fn decisions(&self) -> impl Iterator<Item = Entry> {
        let (main, others): (_, &[Entry]) = match self {
            Self::Answered { decision, also: others, .. } | Self::Closed { decision, spent: others } => {
                (Some(*decision), others)
            }
            Self::Observed { decision, .. } => (Some(*decision), &[]),
            Self::Opened { .. } | Self::Appended { .. } | Self::Ruled { .. } | Self::Controlled(_) => (None, &[]),
        };
        main.into_iter().chain(others.iter().copied())
    }
}

impl Note {
    pub fn of(event: &Event) -> Option<Self> {
        let entries = |decisions: &[DecisionId]| decisions.iter().map(|decision| decision.0).collect();
        let change = match event {
            Event::Policy(_) | Event::InForce(_) | Event::Tools(_) | Event::Forget(_) => return None,
            Event::Open(opened) => Change::Opened { agent: opened.setting.agent.clone() },
            Event::Append(appended) => {
                Change::Appended { injected: appended.blocks.iter().any(|taken| taken.notes.is_injection()) }
            }
            Event::Ruling(ruled) => {
                let ruling = &ruled.judgement.ruling;
                Change::Ruled {
                    tool: ruled.proposal.call.name.clone(),
                    findings: Findings::of(ruling, row::checks(ruling)),
                }
            }
            Event::Answer(answer) => Change::Answered {
                decision: answer.decision.0,
                also: entries(&answer.also),
                by: answer.by.to_string(),
                approved: answer.approved,
            },
            Event::Close(closed) => Change::Closed { decision: closed.decision.0, spent: entries(&closed.spent) },
            Event::Observe(observed) => Change::Observed {
                decision: observed.decision.0,
                outcome: observed.outcome,
                against_ruling: observed.against_ruling,
                injected: observed.notes.is_injection(),
            },
            Event::Control(controlled) => Change::Controlled(controlled.control),
        };
        let session = event.session()?;
        Some(Self::Session(SessionNote {
            session: session.to_owned(),
            key: SessionKey::of(session),
            known: false,
            change,
        }))
    }

    pub fn read(line: &Line) -> Result<Option<(Stamp, Self)>, StoreError> {
        if line.kind == kind::ERASURE {
            return Ok(Some((Stamp { entry: line.entry, time: line.time()? }, Self::Erasure(line.own_body()?))));
        }
        Ok(match stored::read(line)? {
            Some((stamp, Stored::Event(event))) => Self::of(&event).map(|note| (stamp, note)),
            _ => None,
        })
    }
}
