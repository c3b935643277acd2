//! Refusals learned from the backend. Stopping a good call is far worse than missing a refusal.

mod columns;
mod facts;
mod rule;
mod search;
mod sieve;
mod table;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::event::is_default;
use super::{Context, DecisionId, Finding, Outcome, Proposal};
use crate::policy::Selection;
use facts::Facts;
use table::Table;

/// Agents choose the names of tools, so the number of tables is bounded.
const MOST_TABLES: usize = 256;

/// What one observed call teaches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    policy: String,
    tool: String,
    facts: Facts,
    /// What the backend said, less the call's own values. `None` if the call succeeded.
    #[serde(default, skip_serializing_if = "is_default")]
    error: Option<String>,
}

impl Lesson {
    /// `None` if there is nothing to learn from this call.
    pub fn from_call(
        policy_name: &str,
        learn: &Selection,
        proposal: &Proposal,
        outcome: Outcome,
        result: &str,
    ) -> Option<Self> {
        let facts = Facts::select(learn, &proposal.facts)?;
        let error = match outcome {
            Outcome::Ok => None,
            Outcome::Refused => Some(facts::wording(result, &proposal.call, &facts)),
            Outcome::Failed => return None,
        };
        Some(Self { policy: policy_name.to_owned(), tool: proposal.call.name.clone(), facts, error })
    }
}

/// A learned rule, as operators see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LearnedRule {
    pub id: String,
    /// The policy under which it was learned, and under which alone it stops calls.
    pub policy: String,
    pub tool: String,
    /// `order_status = delivered`
    pub condition: String,
    /// What the backend said.
    pub error: String,
    pub refusals: u64,
    /// Some of the decisions that taught it.
    pub taught_by: Vec<DecisionId>,
    pub learned_at: Timestamp,
}

/// What the learner expects of a call. A ruling records it, so that it replays without the learner.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prediction {
    Refusal {
        rule: String,
        condition: String,
        taught_by: Vec<DecisionId>,
    },
    /// A refusal too, but each of these rules (joined by commas) is due to be put to the test.
    Retest(String),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Learner {
    /// By `policy/tool`; the name of a policy holds no slash.
    tables: BTreeMap<String, Table>,
}

impl Learner {
    pub fn learn(&mut self, decision: DecisionId, at: Timestamp, lesson: &Lesson) {
        let key = format!("{}/{}", lesson.policy, lesson.tool);
        if self.tables.len() >= MOST_TABLES && !self.tables.contains_key(&key) {
            // Those that saw least go first, so that a flood of made-up names displaces only its own kind.
            let least = self.tables.iter().min_by_key(|(_, table)| table.observed()).map(|(key, _)| key.clone());
            self.tables.retain(|key, _| Some(key) != least.as_ref());
        }
        let table = self.tables.entry(key).or_default();
        match &lesson.error {
            None => table.learn_success(&lesson.facts),
            Some(error) => table.learn_refusal(&lesson.facts, error, decision, at),
        }
    }

    pub fn predict(
        &self,
        policy_name: &str,
        learn: &Selection,
        proposal: &Proposal,
        now: Timestamp,
    ) -> Option<Prediction> {
        let facts = Facts::select(learn, &proposal.facts)?;
        self.tables.get(&format!("{policy_name}/{}", proposal.call.name))?.predict(&facts, now)
    }

    /// A call was let through to retest `rules`.
    pub fn note_retest(&mut self, rules: &str, at: Timestamp) {
        self.tables.values_mut().for_each(|table| rules.split(',').for_each(|rule| table.note_retest(rule, at)));
    }

    pub fn forget(&mut self, rule: &str) {
        self.tables.values_mut().for_each(|table| table.forget(rule));
    }

    pub fn rules(&self) -> Vec<LearnedRule> {
        let named = self.tables.iter().filter_map(|(key, table)| Some((key.split_once('/')?, table)));
        named.flat_map(|((policy, tool), table)| table.rules(policy, tool)).collect()
    }
}

pub fn check(cx: &Context) -> Vec<Finding> {
    let Some(Prediction::Refusal { condition, taught_by, .. }) = prediction(cx) else { return Vec::new() };
    let decisions = taught_by.iter().map(DecisionId::to_string).collect::<Vec<_>>().join(", ");
    let finding = Finding::deny("learned", format!("This tool was refused before when {condition} ({decisions})."))
        .remedy("Do not try it again as it is: tell the user that it cannot be done, or find another way.");
    vec![taught_by.iter().copied().fold(finding, Finding::decision)]
}

/// The rules that this call would retest, if nothing else stops it.
pub fn retest(cx: &Context) -> Option<String> {
    match prediction(cx)? {
        Prediction::Retest(rules) => Some(rules.clone()),
        Prediction::Refusal { .. } => None,
    }
}

/// `replay --policy` meets recorded predictions under policies that do not learn.
fn prediction<'a>(cx: &Context<'a>) -> Option<&'a Prediction> {
    cx.shared.learned.as_ref().filter(|_| cx.tool_policy.learn != Selection::None)
}
