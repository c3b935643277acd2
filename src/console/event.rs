//! What goes into `update`, and what it asks the outer loop to do.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::layout::words::Clock;
use super::layout::{CaseSheet, SessionSheet};
use crate::ledger::{Envelope, Progress};
use crate::protocol::operator::{
    Approve, ControlSession, Deny, Forget, GetHistory, GetSession, GetStats, HistoryPage, News, Receipt,
};
use crate::protocol::views::{Replayed, SessionSummary, Stats};
use crate::protocol::{DecisionId, Entry, LearnedRule};

/// Safety delays run on `instant`, which no change of the clock can shorten.
#[derive(Clone, Copy, Debug)]
pub struct Now {
    pub instant: Instant,
    pub time: Timestamp,
}

#[derive(Debug)]
pub enum Event {
    Terminal(crossterm::event::Event),
    /// The state as it stands has just reached the terminal.
    Drawn,
    Tick,
    /// A new connection begins with a snapshot.
    News(News),
    LinkLost {
        why: String,
        retry_in: Duration,
    },
    Reply(Query, Result<Reply, String>),
    Done(Order, Result<Receipt, Failure>),
    Audit(Audit),
    Quit,
}

#[derive(Clone, Debug)]
pub enum Effect {
    Ask(Query),
    Send(Order),
    Verify(Claimed),
    Bell,
    Quit,
}

/// Reads something. A newer query replaces an unsent one of its kind.
#[derive(Clone, Debug)]
pub enum Query {
    /// Laid out for `width` where it is fetched, so that a huge one never holds up a key.
    Case {
        decision: DecisionId,
        width: usize,
    },
    Sessions,
    Session {
        request: GetSession,
        width: usize,
        clock: Clock,
    },
    History(GetHistory),
    Stats(GetStats),
    Replay(DecisionId),
    Learned,
    /// The newest entries before this one, read from the ledger's folder.
    Links {
        ledger: String,
        before: Entry,
    },
}

#[derive(Debug)]
pub enum Reply {
    Case(Box<CaseSheet>),
    Sessions(Vec<SessionSummary>),
    Session(Box<SessionSheet>),
    History(HistoryPage),
    Stats(Stats),
    Replayed(Replayed),
    Learned(Vec<LearnedRule>),
    Links(Vec<Envelope>),
}

/// Changes something. It is sent once, and never again by itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    Approve(Approve),
    Deny(Deny),
    Control(ControlSession),
    Forget(Forget),
}

impl Order {
    pub fn decision(&self) -> Option<DecisionId> {
        match self {
            Self::Approve(Approve { decision, .. }) | Self::Deny(Deny { decision, .. }) => Some(*decision),
            Self::Control(_) | Self::Forget(_) => None,
        }
    }
}

#[derive(Debug)]
pub enum Failure {
    /// Nothing was done.
    Refused(String),
    /// It may or may not have been done.
    Unknown(String),
}

/// What the daemon says of its ledger, to be checked against the files.
#[derive(Clone, Debug, PartialEq)]
pub struct Claimed {
    pub ledger: String,
    pub head: Entry,
    pub head_hash: String,
    /// Read everything again, and not only what is new.
    pub afresh: bool,
}

/// What the console's own verifier has found.
#[derive(Clone, Debug, PartialEq)]
pub enum Audit {
    Reading {
        percent: u64,
    },
    Verified(Box<Progress>),
    Broken(String),
    /// The files cannot be read from here.
    Unreachable(String),
}
