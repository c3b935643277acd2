//! All that has been learned about one tool under one policy.

use std::collections::VecDeque;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::columns::{Column, Columns, Row};
use super::facts::{self, Facts, digest};
use super::rule::{Conditions, ExactRule, Record, Refusal, Scope, WideRule, meets};
use super::search::{Explanation, MOST_ROWS, Search, Success};
use super::sieve::Sieve;
use super::{LearnedRule, Prediction};
use crate::guard::DecisionId;

/// Of each kind. The oldest makes room.
const MOST_RULES: usize = 256;
/// After this many calls, an exception that nobody has met is rare enough to leave to the retests.
const SETTLED_AFTER: u64 = 200;
/// A conjunction is more often a coincidence, so it also needs this many refusals to settle.
const WELL_SUPPORTED: u64 = 20;
/// A fact is taken for irrelevant to a rule once its refusals had this many of the values that succeed.
const VARIED_ENOUGH: usize = 4;
/// A value is conspicuously missing from a rule's refusals if chance leaves it out less often than this.
const CONSPICUOUS: f64 = 0.0005;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Table {
    succeeded: u64,
    refused: u64,
    columns: Columns,
    successes: VecDeque<Success>,
    ever_succeeded: Sieve,
    refusals: VecDeque<Refusal>,
    exact: VecDeque<ExactRule>,
    wide: VecDeque<WideRule>,
}

impl Table {
    pub fn observed(&self) -> u64 {
        self.succeeded + self.refused
    }

    pub fn predict(&self, facts: &Facts, now: Timestamp) -> Option<Prediction> {
        let (row, fingerprint) = (self.columns.row(facts), facts.fingerprint());
        let wide = self.wide.iter().filter(|rule| self.stops(rule, &row)).map(|rule| (&rule.record, Some(rule)));
        let exact = self.exact.iter().filter(|rule| rule.fingerprint == fingerprint).map(|rule| (&rule.record, None));
        let stopping: Vec<_> = wide.chain(exact).collect();
        let Some((record, wide)) = stopping.iter().find(|(record, _)| !record.is_due(now)) else {
            let due: Vec<_> = stopping.iter().map(|(record, _)| record.id.as_str()).collect();
            return (!due.is_empty()).then(|| Prediction::Retest(due.join(",")));
        };
        let named = |name| wide.is_none_or(|rule| rule.columns().any(|column| self.columns[column].name == name));
        let condition = facts::condition(facts.iter().filter(|(name, _)| named(*name)), facts::is_fit_for_the_model);
        Some(Prediction::Refusal { rule: record.id.clone(), condition, taught_by: record.taught_by.clone() })
    }

    /// A rule may have an exception that no call has met yet: "not the original payment method", unless it is a gift
    /// card. Stopping such calls would hide the exception. So a call goes through if one of its other facts has a
    /// value that succeeds and that the rule's refusals never had; its outcome then widens the rule or ends it.
    fn stops(&self, rule: &WideRule, row: &Row) -> bool {
        if !meets(row, &rule.conditions) {
            return false;
        }
        let kin: Vec<_> = self.wide.iter().filter(|other| other.is_akin_to(rule)).collect();
        let refusals: u64 = kin.iter().map(|rule| rule.scope.refusals).sum();
        let settled = self.observed() >= SETTLED_AFTER && (rule.conditions.len() == 1 || refusals >= WELL_SUPPORTED);
        self.columns.iter().enumerate().all(|(position, column)| {
            let seen = kin.iter().fold(0, |seen, rule| seen | rule.scope.values(position));
            let (was_seen, successes) = (|value: u8| seen >> value & 1 == 1, column.successes(row.at(position)));
            let variety = || (0..64).filter(|value| was_seen(*value) && column.successes(*value) > 0).count();
            let others = 1.0 - successes as f64 / self.succeeded as f64;
            let conspicuous = || (0..refusals.min(256)).fold(1.0, |chance, _| chance * others) < CONSPICUOUS;
            successes == 0 || was_seen(row.at(position)) || (settled || variety() >= VARIED_ENOUGH) && !conspicuous()
        })
    }

    pub fn learn_success(&mut self, facts: &Facts) {
        let (row, fingerprint) = (self.enter(facts, true), facts.fingerprint());
        self.exact.retain(|rule| rule.fingerprint != fingerprint);
        self.drop_wide(|rule| meets(&row, &rule.conditions));
        self.ever_succeeded.insert(fingerprint);
        self.succeeded += 1;
        let earlier = self.successes.iter().rposition(|success| success.row == row);
        let times = 1 + earlier.and_then(|at| self.successes.remove(at)).map_or(0, |success| success.times);
        push_bounded(&mut self.successes, Success { row, times }, MOST_ROWS);
    }

    pub fn learn_refusal(&mut self, facts: &Facts, wording: &str, decision: DecisionId, at: Timestamp) {
        let (row, outline) = (self.enter(facts, false), facts::outline(wording));
        let error = [digest([wording]), digest([outline.as_str()])];
        let mut refusal = Refusal { decision, row: row.clone(), error, explained: false };
        let mut explaining: Vec<_> = self.wide.iter_mut().filter(|rule| rule.explains(&refusal)).collect();
        let (explained, shared) = (!explaining.is_empty(), explaining.len() > 1);
        for rule in &mut explaining {
            rule.record.count(decision);
            if rule.is_whole || !shared {
                rule.scope.widen(&row, self.columns.len());
            }
        }
        refusal.explained = explained;
        self.remember(refusal);
        if !explained {
            // Numbers that recur are codes, and tell errors apart. Others are amounts or identifiers.
            let recurs = self.refusals.iter().filter(|other| other.error[0] == error[0]).count() > 1;
            let (error, text) = if recurs { (error[0], wording) } else { (error[1], outline.as_str()) };
            self.explain(&row, error, text, at);
        }
        self.learn_exactly(facts, &row, outline, decision, at);
    }

    fn enter(&mut self, facts: &Facts, succeeded: bool) -> Row {
        let row = self.columns.enter(facts, succeeded);
        let open_ended: Vec<_> = self.columns.iter().map(Column::is_open_ended).collect();
        self.drop_wide(|rule| rule.columns().any(|column| open_ended[column]));
        row
    }

    fn remember(&mut self, refusal: Refusal) {
        if self.refusals.len() >= MOST_ROWS {
            self.refusals.remove(self.refusals.iter().position(|old| old.explained).unwrap_or(0));
        }
        self.refusals.push_back(refusal);
        self.refused += 1;
    }

    fn learn_exactly(&mut self, facts: &Facts, row: &Row, error: String, decision: DecisionId, at: Timestamp) {
        let fingerprint = facts.fingerprint();
        if let Some(rule) = self.exact.iter_mut().find(|rule| rule.fingerprint == fingerprint) {
            rule.record.count(decision);
        } else if !self.ever_succeeded.may_hold(fingerprint) && !self.wide.iter().any(|rule| self.stops(rule, row)) {
            let condition = facts::condition(facts.iter(), facts::is_category);
            let mut record = Record::new(format!("r-{}", decision.0), condition, error, at);
            record.count(decision);
            push_bounded(&mut self.exact, ExactRule { record, fingerprint }, MOST_RULES);
        }
    }

    fn explain(&mut self, row: &Row, error: u64, text: &str, at: Timestamp) {
        let refusals = self.refusals.iter().filter(|refusal| refusal.error.contains(&error)).collect();
        let (is_whole, found) =
            match (Search { columns: &self.columns, successes: &self.successes, refusals, row }).explanation() {
                None => return,
                Some(Explanation::Part(conditions)) => (false, vec![conditions]),
                Some(Explanation::Whole { column, values }) => {
                    self.drop_wide(|rule| rule.error == error && !rule.columns().eq([column]));
                    (true, values.into_iter().map(|value| vec![(column, value)]).collect())
                }
            };
        for (number, conditions) in (1..).zip(found) {
            if !self.wide.iter().any(|rule| rule.error == error && rule.conditions == conditions) {
                let id = format!("r-{}.{number}", self.refusals.back().map_or(0, |newest| newest.decision.0));
                let record = Record::new(id, self.describe(&conditions), text.to_owned(), at);
                self.add_wide(WideRule::new(record, error, conditions, is_whole));
            }
        }
    }

    fn describe(&self, conditions: &Conditions) -> String {
        let columns = conditions.iter().map(|&(column, value)| (&self.columns[column], value));
        facts::condition(columns.map(|(column, value)| (&*column.name, column.text(value).unwrap_or(""))), |_| true)
    }

    fn add_wide(&mut self, mut rule: WideRule) {
        for refusal in &self.refusals {
            if rule.explains(refusal) {
                rule.record.count(refusal.decision);
                rule.scope.widen(&refusal.row, self.columns.len());
                self.exact.retain(|exact| exact.record.taught_by.first() != Some(&refusal.decision));
            }
        }
        push_bounded(&mut self.wide, rule, MOST_RULES);
        self.reassign_refusals();
    }

    fn drop_wide(&mut self, unwanted: impl Fn(&WideRule) -> bool) {
        let before = self.wide.len();
        self.wide.retain(|rule| !unwanted(rule));
        if self.wide.len() < before {
            self.reassign_refusals();
        }
    }

    /// A refusal that another rule accounts for says nothing about how far a partial explanation reaches.
    fn reassign_refusals(&mut self) {
        self.wide.iter_mut().filter(|rule| !rule.is_whole).for_each(|rule| rule.scope = Scope::default());
        for refusal in &mut self.refusals {
            let mut explaining = self.wide.iter_mut().filter(|rule| rule.explains(refusal));
            let (first, second) = (explaining.next(), explaining.next());
            refusal.explained = first.is_some();
            if let Some(rule) = first.filter(|rule| second.is_none() && !rule.is_whole) {
                rule.scope.widen(&refusal.row, self.columns.len());
            }
        }
    }

    pub fn note_retest(&mut self, id: &str, at: Timestamp) {
        let exact = self.exact.iter_mut().map(|rule| &mut rule.record);
        let records = self.wide.iter_mut().map(|rule| &mut rule.record).chain(exact);
        records.filter(|record| record.id == id).for_each(|record| record.tested_at = at);
    }

    /// Its evidence goes with it, or the next refusal would bring it straight back.
    pub fn forget(&mut self, id: &str) {
        if let Some(rule) = self.wide.iter().find(|rule| rule.record.id == id) {
            self.refusals.retain(|refusal| !rule.explains(refusal));
        }
        if let Some(rule) = self.exact.iter().find(|rule| rule.record.id == id) {
            self.refusals.retain(|refusal| !rule.record.taught_by.contains(&refusal.decision));
        }
        self.drop_wide(|rule| rule.record.id == id);
        self.exact.retain(|rule| rule.record.id != id);
    }

    pub fn rules<'a>(&'a self, policy: &'a str, tool: &'a str) -> impl Iterator<Item = LearnedRule> {
        let records = self.wide.iter().map(|rule| &rule.record).chain(self.exact.iter().map(|rule| &rule.record));
        records.cloned().map(|Record { id, condition, error, refusals, taught_by, learned_at, .. }| {
            let (policy, tool) = (policy.to_owned(), tool.to_owned());
            LearnedRule { id, policy, tool, condition, error, refusals, taught_by, learned_at }
        })
    }
}

fn push_bounded<T>(items: &mut VecDeque<T>, item: T, most: usize) {
    if items.len() >= most {
        items.pop_front();
    }
    items.push_back(item);
}
