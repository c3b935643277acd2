//! The decisions among a stretch of entries, with enough to filter and count them. Their text stays in the ledger.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::note::Change;
use crate::guard::event::{Entry, is_default};
use crate::guard::{Outcome, Ruling};
use crate::policy::Verdict;
use crate::protocol::operator::Filter;
use crate::protocol::views::{CheckStats, Counts};

pub(super) const PAGE_ENTRIES: Entry = 512;

/// There is one for every decision, so its stored names are short.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub(super) struct Brief {
    #[serde(rename = "e")]
    pub entry: Entry,
    #[serde(rename = "t")]
    pub microsecond: i64,
    #[serde(flatten)]
    pub gist: Gist,
}

/// What became of a call. Most decisions of a page share theirs with others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Gist {
    #[serde(rename = "n")]
    pub tool: String,
    /// `None` for a plain allow.
    #[serde(rename = "f", default, skip_serializing_if = "is_default")]
    pub findings: Option<Findings>,
    /// Kept here because the entry that holds it can be megabytes long.
    #[serde(rename = "o", default, skip_serializing_if = "is_default")]
    pub outcome: Option<Outcome>,
    #[serde(rename = "x", default, skip_serializing_if = "is_default")]
    pub against_ruling: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Findings {
    pub verdict: Verdict,
    checks: Vec<String>,
    /// Those of `checks` that found something only in shadow mode.
    #[serde(skip_serializing_if = "is_default")]
    shadowed: Vec<String>,
    /// Who answered, and whether with an approval.
    #[serde(skip_serializing_if = "is_default")]
    answer: Option<(String, bool)>,
    /// The answer was given to an identical call, and is counted there.
    #[serde(skip_serializing_if = "is_default")]
    shared_row: bool,
    /// The entries that answered and closed it.
    #[serde(skip_serializing_if = "is_default")]
    pub sequel: Vec<Entry>,
}

impl Findings {
    pub fn of(ruling: &Ruling, checks: Vec<String>) -> Option<Self> {
        if ruling.verdict == Verdict::Allow && checks.is_empty() {
            return None;
        }
        let in_force: BTreeSet<_> = ruling.findings.iter().filter(|f| !f.shadow).map(|f| &f.check).collect();
        let shadowed = checks.iter().filter(|check| !in_force.contains(check)).cloned().collect();
        Some(Self { verdict: ruling.verdict, checks, shadowed, ..Self::default() })
    }
}

impl Brief {
    /// Takes in `entry`, which is about this decision.
    pub fn update(&mut self, entry: Entry, change: &Change) {
        match (change, &mut self.gist.findings) {
            (Change::Answered { decision, by, approved, .. }, Some(findings)) => {
                (findings.answer, findings.shared_row) = (Some((by.clone(), *approved)), *decision != self.entry);
                findings.sequel.push(entry);
            }
            (Change::Closed { .. }, Some(findings)) => findings.sequel.push(entry),
            (Change::Observed { outcome, against_ruling, .. }, _) => {
                (self.gist.outcome, self.gist.against_ruling) = (Some(*outcome), *against_ruling);
            }
            _ => {}
        }
    }

    pub fn verdict(&self) -> Verdict {
        self.gist.findings.as_ref().map_or(Verdict::Allow, |findings| findings.verdict)
    }

    /// Whether it meets the conditions other than session and text.
    pub fn matches(&self, filter: &Filter) -> bool {
        let findings = self.gist.findings.as_ref();
        let answer = findings.and_then(|findings| findings.answer.as_ref());
        filter.tool.as_ref().is_none_or(|tool| *tool == self.gist.tool)
            && filter.verdict.is_none_or(|verdict| verdict == self.verdict())
            && filter.check.as_ref().is_none_or(|check| findings.is_some_and(|found| found.checks.contains(check)))
            && filter.operator.as_ref().is_none_or(|operator| answer.is_some_and(|(by, _)| by == operator))
            && overlaps(filter, self.microsecond, self.microsecond)
    }
}

fn overlaps(filter: &Filter, earliest: i64, latest: i64) -> bool {
    let nanosecond = |microsecond| i128::from(microsecond) * 1000;
    filter.since.map(Timestamp::as_nanosecond).is_none_or(|since| since <= nanosecond(latest))
        && filter.until.map(Timestamp::as_nanosecond).is_none_or(|until| nanosecond(earliest) <= until)
}

/// What some decisions add up to. Most questions are answered from this, without opening a page.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Totals {
    pub earliest: i64,
    pub latest: i64,
    pub counts: Counts,
    pub checks: BTreeMap<String, CheckCounts>,
    tools: BTreeSet<String>,
    operators: BTreeSet<String>,
}

/// Asked, approved, refused, denied and shadowed, as in [`CheckStats`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct CheckCounts([u64; 5]);

impl CheckCounts {
    pub fn add(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(sum, count)| *sum += count);
    }

    pub fn named(self, check: String) -> CheckStats {
        let [asked, approved, refused, denied, shadowed] = self.0;
        CheckStats { check, asked, approved, refused, denied, shadowed }
    }
}

impl Totals {
    pub fn of<'a>(briefs: impl IntoIterator<Item = &'a Brief>) -> Self {
        let mut totals = Self { earliest: i64::MAX, latest: i64::MIN, ..Self::default() };
        for brief in briefs {
            totals.earliest = totals.earliest.min(brief.microsecond);
            totals.latest = totals.latest.max(brief.microsecond);
            *count_of(&mut totals.counts, brief.verdict()) += 1;
            if !totals.tools.contains(&brief.gist.tool) {
                totals.tools.insert(brief.gist.tool.clone());
            }
            if let Some(findings) = &brief.gist.findings {
                totals.add_findings(findings);
            }
        }
        totals
    }

    fn add_findings(&mut self, findings: &Findings) {
        self.operators.extend(findings.answer.iter().map(|(by, _)| by.clone()));
        let approved = findings.answer.as_ref().filter(|_| !findings.shared_row).map(|(_, approved)| *approved);
        let asked = findings.verdict == Verdict::Escalate && !findings.shared_row;
        let denied = findings.verdict == Verdict::Deny;
        for check in &findings.checks {
            let counts = match findings.shadowed.contains(check) {
                true => [false, false, false, false, true],
                false => [asked, approved == Some(true), approved == Some(false), denied, false],
            };
            self.checks.entry(check.clone()).or_default().add(CheckCounts(counts.map(u64::from)));
        }
    }

    pub fn may_match(&self, filter: &Filter) -> bool {
        filter.tool.as_ref().is_none_or(|tool| self.tools.contains(tool))
            && filter.verdict.is_none_or(|verdict| *count_of(&mut { self.counts }, verdict) > 0)
            && filter.check.as_ref().is_none_or(|check| self.checks.contains_key(check))
            && filter.operator.as_ref().is_none_or(|operator| self.operators.contains(operator))
            && overlaps(filter, self.earliest, self.latest)
    }
}

pub(super) fn count_of(counts: &mut Counts, verdict: Verdict) -> &mut u64 {
    match verdict {
        Verdict::Allow => &mut counts.allow,
        Verdict::Escalate => &mut counts.escalate,
        Verdict::Deny => &mut counts.deny,
    }
}
