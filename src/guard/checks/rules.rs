//! The policy's own `[[rules]]`.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::conversation::BlockId;
use crate::guard::event::Audience;
use crate::guard::intake::placeholder_spans;
use crate::guard::{Context, Finding, Session};
use crate::policy::expression::{Arguments, Expression, History, Subject, includes};
use crate::policy::{Breach, Rule, ToolPattern};

pub fn check(cx: &Context) -> Vec<Finding> {
    let history = &Past { session: cx.session, now: cx.now, has_calls: true };
    let is_masked = |text: &str| placeholder_spans(text).any(|span| span.of(text) == text);
    let (args, facts) = (&cx.call.arguments, &cx.proposal.facts);
    let subject = Subject { tool: &cx.call.name, args, facts, now: cx.now, history, is_masked };
    let newcomer = Subject { history: &Past { has_calls: false, ..*history }, ..subject };
    let breach =
        |rule: &Rule| rule.breach(&subject).or_else(|| history.is_shared().then(|| borrowed(rule, &newcomer))?);
    cx.tool_policy.rules.iter().filter_map(|rule| Some(finding(rule, breach(rule)?, args))).collect()
}

/// The calls of all users may use up a limit, but must not open a gate: the rule has to hold without them too.
fn borrowed(rule: &Rule, newcomer: &Subject) -> Option<Breach> {
    let cause = "many users share this session, and it holds only through earlier calls that may be another's";
    let reads_calls = rule.when.iter().chain([&rule.require]).any(Expression::reads_calls);
    (reads_calls && rule.breach(newcomer).is_some()).then(|| Breach::Undecided(cause.to_owned()))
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
    /// False for the past of a user who has made none of the calls.
    has_calls: bool,
}

impl History for Past<'_> {
    fn results(&self, tools: &[ToolPattern], called_with: &Arguments, most: usize) -> Vec<Value> {
        let conversation = &self.session.conversation;
        let is_wanted = |result: &&BlockId| {
            conversation.call_of(**result).is_some_and(|(_, call)| includes(&call.arguments, called_with))
        };
        let newest = |tool| conversation.results_of(tool).iter().rev().filter(is_wanted).take(most);
        let mut results: Vec<_> = named(tools, conversation.answered_tools()).into_iter().flat_map(newest).collect();
        results.sort_unstable();
        results.into_iter().rev().take(most).filter_map(|result| conversation.result_value(*result)).collect()
    }

    fn calls(&self, tools: &[ToolPattern], within: Option<Duration>) -> Vec<&Arguments> {
        if !self.has_calls {
            return Vec::new();
        }
        let since = within.and_then(|within| self.now.checked_sub(within).ok());
        let recent = |tool| self.session.ran(tool).take_while(move |record| record.ran_at > since);
        let mut records: Vec<_> = named(tools, self.session.tools_run()).into_iter().flat_map(recent).collect();
        records.sort_by_key(|record| Reverse((record.ran_at, record.decision)));
        records.iter().map(|record| &record.proposal.call.arguments).collect()
    }

    fn is_shared(&self) -> bool {
        self.session.setting.audience == Audience::Shared
    }
}

/// The tools that `patterns` name, each once. Only a glob makes it go through those that the session `used`.
fn named<'a>(patterns: &'a [ToolPattern], used: impl Iterator<Item = &'a str>) -> BTreeSet<&'a str> {
    let names: Option<_> = patterns.iter().map(ToolPattern::name).collect();
    names.unwrap_or_else(|| used.filter(|tool| patterns.iter().any(|pattern| pattern.matches(tool))).collect())
}
