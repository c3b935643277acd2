//! A learned rule, and the refusals that it rests on.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::columns::Row;
use crate::guard::DecisionId;

/// A rule that blocks its own counter-examples never heals, so one call in this time goes through.
const RETEST_EVERY: SignedDuration = SignedDuration::from_hours(1);
const MOST_TEACHERS: usize = 5;

/// A call that the backend refused.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refusal {
    pub decision: DecisionId,
    pub row: Row,
    /// The digests of its error's wording and outline. Either can stand for the error.
    pub error: [u64; 2],
    /// Whether a wide rule accounts for it.
    pub explained: bool,
}

/// What every rule has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub condition: String,
    pub error: String,
    pub refusals: u64,
    pub taught_by: Vec<DecisionId>,
    pub learned_at: Timestamp,
    pub tested_at: Timestamp,
}

impl Record {
    pub fn new(id: String, condition: String, error: String, at: Timestamp) -> Self {
        Self { id, condition, error, refusals: 0, taught_by: Vec::new(), learned_at: at, tested_at: at }
    }

    pub fn count(&mut self, decision: DecisionId) {
        self.refusals += 1;
        if self.taught_by.len() < MOST_TEACHERS {
            self.taught_by.push(decision);
        }
    }

    pub fn is_due(&self, now: Timestamp) -> bool {
        now.duration_since(self.tested_at) >= RETEST_EVERY
    }
}

/// Stops calls whose facts all equal those of a refused one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExactRule {
    pub record: Record,
    pub fingerprint: u64,
}

/// Columns, each with a value.
pub type Conditions = Vec<(usize, u8)>;

pub fn meets(row: &Row, conditions: &[(usize, u8)]) -> bool {
    conditions.iter().all(|&(column, value)| row.at(column) == value)
}

/// Puts one error down to a few facts, whatever the others are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WideRule {
    pub record: Record,
    pub error: u64,
    pub conditions: Conditions,
    /// Whether its one fact accounted for every refusal with this error.
    pub is_whole: bool,
    pub scope: Scope,
}

impl WideRule {
    pub fn new(record: Record, error: u64, conditions: Conditions, is_whole: bool) -> Self {
        Self { record, error, conditions, is_whole, scope: Scope::default() }
    }

    pub fn explains(&self, refusal: &Refusal) -> bool {
        refusal.error.contains(&self.error) && meets(&refusal.row, &self.conditions)
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.conditions.iter().map(|(column, _)| *column)
    }

    /// Whether both put the same error down to the same facts, as with `status = shipped` and `status = lost`.
    pub fn is_akin_to(&self, other: &Self) -> bool {
        self.error == other.error && self.columns().eq(other.columns())
    }
}

/// The refusals that vouch for a wide rule.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scope {
    pub refusals: u64,
    values: Vec<u64>,
}

impl Scope {
    pub fn widen(&mut self, row: &Row, columns: usize) {
        self.refusals += 1;
        self.values.resize(columns, 0);
        self.values.iter_mut().enumerate().for_each(|(column, values)| *values |= 1 << row.at(column));
    }

    /// The set of values that they had in one column.
    pub fn values(&self, column: usize) -> u64 {
        self.values.get(column).copied().unwrap_or(0)
    }
}
