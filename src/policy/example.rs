//! The calls that a rule says it must and must not stop.

use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::expression::{Arguments, History, Subject, includes};
use super::{Breach, Rule, ToolPattern, reader};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Example {
    tool: Option<String>,
    args: Map<String, Value>,
    facts: Map<String, Value>,
    now: Timestamp,
    /// Oldest first.
    earlier: Vec<Earlier>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Earlier {
    tool: String,
    #[serde(default)]
    args: Map<String, Value>,
    result: Option<Value>,
    #[serde(default, deserialize_with = "reader::duration")]
    ago: Duration,
}

impl Example {
    pub fn try_on(&self, rule: &Rule, must_stop: bool) -> Result<(), String> {
        let name = &rule.name;
        let tool = self.tool.as_deref().or(rule.tools.first().map(ToolPattern::as_str)).unwrap_or_default();
        let covered = self.tool.is_none() || rule.tools.iter().any(|pattern| pattern.matches(tool));
        let subject =
            Subject { tool, args: &self.args, facts: &self.facts, now: self.now, history: self, is_masked: |_| false };
        match (covered.then(|| rule.breach(&subject)).flatten(), must_stop) {
            (Some(Breach::Broken), true) | (None, false) => Ok(()),
            (Some(Breach::Broken), false) => Err(format!("`{name}` stops this example, which it should allow")),
            (None, true) => Err(format!("`{name}` allows this example, which it should stop")),
            // This counts as a failure even under `stops`, or a misspelt rule would pass all of those.
            (Some(Breach::Undecided(cause)), _) => {
                Err(format!("`{name}` cannot be evaluated on this example: {cause}"))
            }
        }
    }

    fn earlier_of<'a>(&'a self, tools: &[ToolPattern]) -> impl Iterator<Item = &'a Earlier> {
        self.earlier.iter().rev().filter(|call| tools.iter().any(|tool| tool.matches(&call.tool)))
    }
}

impl History for Example {
    fn results(&self, tools: &[ToolPattern], called_with: &Arguments, most: usize) -> Vec<Value> {
        let same = |call: &&Earlier| includes(&call.args, called_with);
        self.earlier_of(tools).filter(same).filter_map(|call| call.result.clone()).take(most).collect()
    }

    fn calls(&self, tools: &[ToolPattern], within: Option<Duration>) -> Vec<&Arguments> {
        let recent = self.earlier_of(tools).filter(|call| within.is_none_or(|within| call.ago < within));
        recent.map(|call| &call.args).collect()
    }
}
