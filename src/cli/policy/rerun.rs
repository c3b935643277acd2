//! Folds the ledger's events, and rules again wherever they hold a ruling.

use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use foldhash::{HashMap, HashSet};
use indicatif::ProgressBar;
use serde::Deserialize;

use crate::guard::event::{Entry, Judgement};
use crate::guard::learning::Lesson;
use crate::guard::replay::Judged;
use crate::guard::shared::{Shared, SharedView};
use crate::guard::steps::{self, InForce};
use crate::guard::tools::{self, Toolset};
use crate::guard::{Event, Ruling, Session, Stamp};
use crate::ledger::{LedgerError, Line, Walk};
use crate::policy::Policy;

/// The kinds of event that can hold a ruling or a lesson, and so need their session.
const NEED_A_SESSION: [&str; 4] = ["ruling", "answer", "close", "observe"];

/// A first pass over the ledger. It tells when a session can leave memory.
#[derive(Default)]
pub struct Survey {
    /// A running daemon adds more, and those are left for the next time.
    pub entries: u64,
    pub erased_rulings: usize,
    /// By the hash of a session's id. Two that collide merely stay as long as the later.
    last_needed: HashMap<u64, Entry>,
}

impl Survey {
    pub fn of(ledger: &Path, progress: &ProgressBar) -> anyhow::Result<Self> {
        let (mut survey, mut walk) = (Self::default(), Walk::whole(ledger));
        while walk.next(|line| survey.note(line))?.transpose()?.is_some() {
            progress.inc(1);
        }
        Ok(survey)
    }

    fn note(&mut self, line: &Line) -> anyhow::Result<()> {
        #[derive(Deserialize)]
        struct Owned {
            session: String,
        }
        self.entries += 1;
        self.erased_rulings += usize::from(line.kind == "ruling" && line.is_erased());
        if NEED_A_SESSION.contains(&line.kind)
            && let Some(body) = line.body().map_err(LedgerError::from)?
        {
            let Owned { session } = serde_json::from_str(body).with_context(|| unreadable(line))?;
            self.last_needed.insert(self.last_needed.hasher().hash_one(session.as_str()), line.entry);
        }
        Ok(())
    }

    fn is_needed_after(&self, session: &str, entry: Entry) -> bool {
        self.last_needed.get(&self.last_needed.hasher().hash_one(session)).is_some_and(|last| *last > entry)
    }
}

fn unreadable(line: &Line) -> String {
    format!("entry {} is intact, but this version cannot read it", line.entry)
}

/// A recorded ruling, and a fresh one on the same call.
pub struct Pair<'a> {
    pub session: &'a str,
    pub judged: &'a Judged<'a>,
    /// `None` if the recorded policy does not load in this version.
    pub fresh: Option<&'a Ruling>,
}

/// A policy to try in place of the recorded ones.
pub struct Trial {
    pub in_force: InForce,
    /// If set, only in place of the policy of this name.
    pub of: Option<String>,
    /// The once-keys and learned refusals that this policy would have gathered.
    pub shared: Shared,
}

#[derive(Default)]
pub struct Rerun {
    trial: Option<Trial>,
    policies: HashMap<Entry, Option<Policy>>,
    /// What each name means at this point of the ledger.
    names: HashMap<String, Option<Entry>>,
    toolsets: HashMap<Entry, Arc<Toolset>>,
    sessions: HashMap<String, Session>,
    /// The sessions whose newest ruling was not under the policy that the trial replaces. They may yet come under it.
    passed_over: HashSet<String>,
}

impl Rerun {
    pub fn new(trial: Option<Trial>) -> Self {
        Self { trial, ..Self::default() }
    }

    pub fn run(
        mut self,
        ledger: &Path,
        survey: &Survey,
        progress: &ProgressBar,
        mut each: impl FnMut(Pair) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let read = |line: &Line| -> anyhow::Result<_> {
            let event = line.body().map_err(LedgerError::from)?.map(|body| Event::read(line.kind, body)).transpose();
            Ok((
                Stamp { entry: line.entry, time: line.time().map_err(LedgerError::from)? },
                event.with_context(|| unreadable(line))?.flatten(),
            ))
        };
        let mut walk = Walk::whole(ledger);
        for _ in 0..survey.entries {
            progress.inc(1);
            if let Some((stamp, Some(event))) = walk.next(read)?.transpose()? {
                self.apply(stamp, event, survey, &mut each)?;
            }
        }
        Ok(())
    }

    fn apply(
        &mut self,
        stamp: Stamp,
        mut event: Event,
        survey: &Survey,
        each: &mut impl FnMut(Pair) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let Some(id) = event.session() else {
            self.apply_shared(stamp, event);
            return Ok(());
        };
        let (id, mut session) = self.sessions.remove_entry(id).unwrap_or_else(|| (id.to_owned(), Session::new(id)));
        let mut fresh = None;
        if let Some(judged) = Judged::in_event(&session, stamp, &event) {
            if self.is_wanted(judged.judgement) {
                self.passed_over.remove(&id);
                fresh = self.again(&judged, &session)?;
                each(Pair { session: &id, judged: &judged, fresh: fresh.as_ref() })?;
            } else {
                self.passed_over.insert(id.clone());
            }
        }
        if let Some(trial) = self.trial.as_mut().filter(|_| !self.passed_over.contains(&id)) {
            trial.substitute(&mut event, &session, fresh);
            trial.shared.apply(stamp, &event);
        }
        if survey.is_needed_after(&id, stamp.entry) {
            session.apply(stamp, event);
            self.sessions.insert(id, session);
        } else {
            self.passed_over.remove(&id);
        }
        Ok(())
    }

    fn apply_shared(&mut self, stamp: Stamp, event: Event) {
        match event {
            Event::Policy(stored) if self.trial.is_none() => {
                self.policies.insert(stamp.entry, Policy::parse(&stored.source).ok());
            }
            Event::InForce(named) => _ = self.names.insert(named.name, named.policy),
            Event::Tools(stored) => _ = self.toolsets.insert(stamp.entry, Toolset::new(stored.definitions).into()),
            Event::Forget(_) => self.trial.iter_mut().for_each(|trial| trial.shared.apply(stamp, &event)),
            _ => {}
        }
    }

    fn is_wanted(&self, judgement: &Judgement) -> bool {
        let name = self.trial.as_ref().and_then(|trial| trial.of.as_ref());
        name.is_none_or(|name| self.names.get(name) == Some(&Some(judgement.policy)))
    }

    fn again(&self, judged: &Judged, session: &Session) -> anyhow::Result<Option<Ruling>> {
        let Judged { proposal, judgement, decision, .. } = judged;
        let lacks = |entry| format!("{decision} rests on entry {entry}, which is not what it should be");
        let stored = |entry| self.toolsets.get(&entry).cloned().with_context(|| lacks(entry));
        let declared = tools::declared(&session.setting, &proposal.call.name, stored)?;
        let Some(Trial { in_force, shared, .. }) = &self.trial else {
            let policy = self.policies.get(&judgement.policy).with_context(|| lacks(judgement.policy))?;
            return Ok(policy.as_ref().map(|it| judged.again(it, session, declared.as_deref(), &judgement.shared)));
        };
        let shared =
            SharedView { erased: judgement.shared.erased, ..shared.view(in_force, session, proposal, judgement.at) };
        Ok(Some(judged.again(&in_force.policy, session, declared.as_deref(), &shared)))
    }
}

impl Trial {
    /// What ran still ran, but it takes the keys and teaches the lessons of the policy on trial.
    fn substitute(&self, event: &mut Event, session: &Session, fresh: Option<Ruling>) {
        let recorded = match event {
            Event::Ruling(ruled) => Some(&mut ruled.judgement),
            Event::Answer(answered) => answered.edit.as_mut().map(|(_, judgement)| judgement),
            Event::Close(closed) => closed.recheck.as_mut(),
            Event::Observe(observed) => {
                observed.lesson = None;
                if let Some(record) = session.call(observed.decision) {
                    let InForce { name, policy, .. } = &self.in_force;
                    let learn = &policy.tool(&record.proposal.call.name).learn;
                    observed.lesson =
                        Lesson::from_call(name, learn, &record.proposal, observed.outcome, &observed.result);
                    observed.shared_claims = steps::unrecorded(session, record, observed.outcome).shared_claims;
                }
                None
            }
            _ => None,
        };
        if let Some((recorded, fresh)) = recorded.zip(fresh) {
            (recorded.ruling.claims, recorded.ruling.retest) = (fresh.claims, fresh.retest);
        }
    }
}
