//! The policy's own `[[rules]]`.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::conversation::{Block, canonical};
use crate::guard::{Context, Finding, Session};
use crate::policy::expression::{Arguments, History, Subject};
use crate::policy::{Breach, Rule, ToolPattern};

pub fn check(cx: &Context) -> Vec<Finding> {
    let history = &Past { session: cx.session, now: cx.now };
    let subject =
        Subject { tool: &cx.call.name, args: &cx.call.arguments, facts: &cx.proposal.facts, now: cx.now, history };
    cx.tool_policy.rules.iter().filter_map(|rule| Some(finding(rule, rule.breach(&subject)?, subject.args))).collect()
}

fn finding(rule: &Rule, breach: Breach, arguments: &Arguments) -> Finding {
    let finding = match breach {
        Breach::Broken => Finding::new(&rule.name, rule.otherwise, &rule.message),
        Breach::Undecided(cause) => {
            Finding::escalate(&rule.name, format!("The rule {} cannot be evaluated: {cause}.", rule.name))
        }
    };
    let read = rule.require.arguments().filter(|name| arguments.contains_key(*name));
    let finding = read.fold(finding, |finding, name| finding.argument(name, None));
    Finding { remedy: rule.remedy.clone(), shadow: rule.shadow, ..finding }
}

struct Past<'a> {
    session: &'a Session,
    now: Timestamp,
}

impl History for Past<'_> {
    fn results(&self, tools: &[ToolPattern], called_with: &Arguments, most: usize) -> Vec<Value> {
        let conversation = &self.session.conversation;
        let result = |block| {
            let Some(Block::Result { text, failed: false, .. }) = conversation.get(block) else { return None };
            let (_, call) = conversation.call_of(block)?;
            let same = |(name, value)| call.arguments.get(name).map(canonical) == Some(canonical(value));
            (tools.iter().any(|tool| tool.matches(&call.name)) && called_with.iter().all(same))
                .then(|| serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into()))
        };
        (0..conversation.end()).rev().filter_map(result).take(most).collect()
    }

    fn calls(&self, tools: &[ToolPattern], within: Option<Duration>) -> Vec<&Arguments> {
        let since = within.and_then(|within| self.now.checked_sub(within).ok());
        let recent = |tool| self.session.ran(tool).take_while(move |record| record.ran_at > since);
        let mut records: Vec<_> = tools.iter().filter_map(ToolPattern::name).flat_map(recent).collect();
        records.sort_by_key(|record| std::cmp::Reverse((record.ran_at, record.decision)));
        records.iter().map(|record| &record.proposal.call.arguments).collect()
    }
}
