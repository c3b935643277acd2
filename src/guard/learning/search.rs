//! Looks for the facts that explain an error, and for enough evidence that they do.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::columns::{ABSENT, Column, Columns, Row};
use super::rule::{Conditions, Refusal, meets};

/// How likely it may be that chance alone gave some candidate its evidence.
const TOLERATED_CHANCE: f64 = 0.02;
/// The fewest refusals for a rule on one, two and three facts.
const FEWEST_REFUSALS: [usize; 3] = [3, 4, 5];
/// The fewest for one more value of a fact that already explains the whole error, and for an unmet precondition.
const FEWEST_OF_A_VALUE: usize = 2;
/// The fewest for a rule on all facts but the unique ones.
const FEWEST_ALIKE: usize = 5;
/// Conjunctions are built from this many facts, the most telling first.
const MOST_COMBINED: usize = 24;

/// Calls that succeeded with the same row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Success {
    pub row: Row,
    pub times: u64,
}

pub enum Explanation {
    /// No call with this error had a value of this column that ever succeeded. These values have the evidence.
    Whole { column: usize, values: Vec<u8> },
    /// These conditions account for some of the calls with this error.
    Part(Conditions),
}

pub struct Search<'a> {
    pub columns: &'a Columns,
    pub successes: &'a VecDeque<Success>,
    /// Those with the error in question.
    pub refusals: Vec<&'a Refusal>,
    /// The newest of them, which the explanation must cover.
    pub row: &'a Row,
}

impl Search<'_> {
    pub fn explanation(&self) -> Option<Explanation> {
        if self.refusals.len() < FEWEST_OF_A_VALUE {
            return None;
        }
        // A fact tells something only if some call succeeded with another value of it.
        let differs =
            |column: usize| self.successes.iter().any(|success| success.row.at(column) != self.row.at(column));
        let telling: Vec<_> = (0..self.columns.len()).filter(|&c| self.row.at(c) != ABSENT && differs(c)).collect();
        match self.whole(&telling) {
            Some((column, values)) => Some(Explanation::Whole { column, values }).filter(|_| self.is_ready(column)),
            None => self.part(&telling).or_else(|| self.all_but_unique()).map(Explanation::Part),
        }
    }

    fn is_ready(&self, column: usize) -> bool {
        self.counts(column).get(&self.row.at(column)).is_some_and(|count| *count >= FEWEST_OF_A_VALUE)
    }

    fn counts(&self, column: usize) -> BTreeMap<u8, usize> {
        let mut counts = BTreeMap::new();
        self.refusals.iter().for_each(|refusal| *counts.entry(refusal.row.at(column)).or_default() += 1);
        counts
    }

    /// One error mostly has one cause. A fact that merely goes along with the cause covers only part of the error.
    fn whole(&self, telling: &[usize]) -> Option<(usize, Vec<u8>)> {
        let separates = |column: &usize| {
            let mut values = self.refusals.iter().map(|refusal| refusal.row.at(*column));
            values.all(|value| value != ABSENT && self.columns[*column].successes(value) == 0)
        };
        let counted = telling.iter().copied().filter(separates).map(|column| (column, self.counts(column)));
        let (column, counts) = counted.min_by_key(|(column, counts)| (counts.len(), self.is_null(*column)))?;
        // Each further value was picked because it fits, so its first refusal is no evidence.
        let evidence = self.refusals.len() + 1 - counts.len();
        let values = counts.iter().filter(|(_, count)| **count >= FEWEST_OF_A_VALUE).map(|(value, _)| *value).collect();
        let chance = self.chance(evidence, self.refusals.len()) * telling.len() as f64;
        let fewest = if self.is_precondition(column) && self.differ() { FEWEST_OF_A_VALUE } else { FEWEST_REFUSALS[0] };
        (evidence >= fewest && chance <= TOLERATED_CHANCE).then_some((column, values))
    }

    /// Whether all successes had one value of this fact. A name or a place, which could be a coincidence, has many.
    fn is_precondition(&self, column: usize) -> bool {
        let first = self.successes.front().map(|success| success.row.at(column)).filter(|value| *value != ABSENT);
        self.successes.iter().all(|success| Some(success.row.at(column)) == first)
    }

    /// Whether the refusals are of different calls, and not of one that was tried again.
    fn differ(&self) -> bool {
        let mut shared = (0..self.columns.len()).filter(|column| !self.columns[*column].is_unique());
        shared.any(|column| self.refusals.iter().any(|refusal| refusal.row.at(column) != self.row.at(column)))
    }

    /// A null is more often an effect of the cause than the cause: an order that does not exist has no status.
    fn is_null(&self, column: usize) -> bool {
        self.columns[column].text(self.row.at(column)) == Some("null")
    }

    fn part(&self, telling: &[usize]) -> Option<Conditions> {
        let unexplained: Vec<_> = self.refusals.iter().filter(|refusal| !refusal.explained).collect();
        let alone = |&column: &usize| {
            let value = self.row.at(column);
            Candidate {
                columns: 1 << column,
                refusals: Bits::of(unexplained.iter().map(|refusal| refusal.row.at(column) == value)),
                successes: Bits::of(self.successes.iter().map(|success| success.row.at(column) == value)),
                // The list of successes forgets, and the columns do not.
                clean: self.columns[column].successes(value) == 0,
            }
        };
        let mut singles: Vec<_> = telling.iter().map(alone).collect();
        singles.retain(|single| single.refusals.count() >= FEWEST_REFUSALS[0]);
        singles.sort_by_key(|single| single.successes.count() * unexplained.len() / single.refusals.count());
        singles.truncate(MOST_COMBINED);

        let mut level: Vec<_> = singles.iter().copied().enumerate().collect();
        let mut ways = 1.0;
        let mut best: Option<(f64, u64)> = None;
        for (size, fewest) in (1..).zip(FEWEST_REFUSALS) {
            ways *= telling.len().saturating_sub(size - 1) as f64 / size as f64;
            level.retain(|(_, candidate)| candidate.refusals.count() >= fewest);
            let clean = level.iter().map(|(_, candidate)| candidate).filter(|candidate| candidate.clean);
            let rank =
                |candidate: &&Candidate| (candidate.refusals.count(), !candidate.columns().any(|c| self.is_null(c)));
            if let Some(widest) = clean.max_by_key(rank) {
                let chance = self.chance(widest.refusals.count(), unexplained.len()) * ways;
                if chance <= best.map_or(TOLERATED_CHANCE, |(least, _)| least) {
                    best = Some((chance, widest.columns));
                }
            }
            if size < FEWEST_REFUSALS.len() {
                level = narrowed(&level, &singles);
            }
        }
        let (_, chosen) = best?;
        Some(columns_in(chosen).map(|column| (column, self.row.at(column))).collect())
    }

    /// With too few successes to tell which fact matters, all of them count, except those that never repeat.
    fn all_but_unique(&self) -> Option<Conditions> {
        let given = (0..self.columns.len()).map(|column| (column, self.row.at(column)));
        let conditions: Vec<_> = given.filter(|&(c, value)| value != ABSENT && !self.columns[c].is_unique()).collect();
        let alike = self.refusals.iter().filter(|refusal| meets(&refusal.row, &conditions));
        let remembers_all = self.successes.len() < MOST_ROWS;
        let clean = remembers_all && !self.successes.iter().any(|success| meets(&success.row, &conditions));
        let has_unique = self.columns.iter().any(Column::is_unique);
        (has_unique && clean && !conditions.is_empty() && alike.count() >= FEWEST_ALIKE).then_some(conditions)
    }

    /// How likely `picked` calls, drawn from these refusals and all successes, are refusals every one.
    fn chance(&self, picked: usize, refusals: usize) -> f64 {
        let successes = self.successes.iter().map(|success| success.times).sum::<u64>() as f64;
        (0..picked).map(|drawn| (refusals - drawn) as f64).map(|left| left / (left + successes)).product()
    }
}

/// Adds one more fact to each candidate that still has a counter-example.
fn narrowed(level: &[(usize, Candidate)], singles: &[Candidate]) -> Vec<(usize, Candidate)> {
    let unclean = || singles.iter().enumerate().filter(|(_, single)| !single.clean);
    let with_later = |&(last, candidate): &(usize, Candidate)| {
        unclean().filter(move |(next, _)| *next > last).map(move |(next, single)| (next, candidate.and(single)))
    };
    level.iter().filter(|(_, candidate)| !candidate.clean).flat_map(with_later).collect()
}

fn columns_in(set: u64) -> impl Iterator<Item = usize> {
    (0..64).filter(move |column| set >> column & 1 == 1)
}

/// Some of the newest refusal's facts, and the remembered calls that share them.
#[derive(Clone, Copy)]
struct Candidate {
    columns: u64,
    refusals: Bits,
    successes: Bits,
    /// Whether it has no counter-example.
    clean: bool,
}

impl Candidate {
    fn and(&self, other: &Self) -> Self {
        let (refusals, successes) = (self.refusals.and(&other.refusals), self.successes.and(&other.successes));
        Self { columns: self.columns | other.columns, refusals, successes, clean: successes.count() == 0 }
    }

    fn columns(&self) -> impl Iterator<Item = usize> {
        columns_in(self.columns)
    }
}

/// How many successes, and how many refusals, a table remembers.
pub const MOST_ROWS: usize = 512;

#[derive(Clone, Copy)]
struct Bits([u64; MOST_ROWS / 64]);

impl Bits {
    fn of(flags: impl Iterator<Item = bool>) -> Self {
        let mut words = [0; MOST_ROWS / 64];
        flags.take(MOST_ROWS).enumerate().for_each(|(n, flag)| words[n / 64] |= u64::from(flag) << (n % 64));
        Self(words)
    }

    fn and(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|n| self.0[n] & other.0[n]))
    }

    fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }
}
