//! The report of a dry run: what each check would have stopped.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use super::simulation::Ruled;
use super::{counted, shortened};
use crate::guard::{Finding, Outcome};
use crate::policy::{Policy, Verdict};
use crate::text::escape;

pub struct Tally {
    most_examples: usize,
    conversations: usize,
    allowed: usize,
    in_shadow: usize,
    stopped: Stops,
    by_check: BTreeMap<String, Stops>,
}

#[derive(Default)]
struct Stops {
    denied: usize,
    escalated: usize,
    /// How many of them the backend carried out: the needless stops are among these.
    succeeded: usize,
    examples: Vec<(bool, String)>,
}

impl Stops {
    fn count(&mut self, verdict: Verdict, succeeded: bool) {
        self.denied += usize::from(verdict == Verdict::Deny);
        self.escalated += usize::from(verdict == Verdict::Escalate);
        self.succeeded += usize::from(succeeded);
    }

    fn total(&self) -> usize {
        self.denied + self.escalated
    }
}

impl Tally {
    pub fn new(policy: &Policy, most_examples: usize) -> Self {
        // A rule that stops nothing is news too.
        let by_check = policy.rules.iter().map(|rule| (rule.name.clone(), Stops::default())).collect();
        Self { most_examples, conversations: 0, allowed: 0, in_shadow: 0, stopped: Stops::default(), by_check }
    }

    pub fn calls(&self) -> usize {
        self.allowed + self.stopped.total()
    }

    pub fn so_far(&self) -> String {
        format!("{}, {}", counted(self.conversations, "conversation"), counted(self.calls(), "call"))
    }

    pub fn add(&mut self, session: &str, calls: &[Ruled]) {
        self.conversations += 1;
        for (number, ruled) in (1..).zip(calls) {
            let (verdict, succeeded) = (ruled.ruling.would_be(), ruled.outcome == Some(Outcome::Ok));
            if verdict == Verdict::Allow {
                self.allowed += 1;
                continue;
            }
            self.stopped.count(verdict, succeeded);
            self.in_shadow += usize::from(ruled.ruling.verdict == Verdict::Allow);
            // Each check counts once for a call, by its first finding, which is its strictest.
            let mut seen = BTreeSet::new();
            for finding in ruled.ruling.findings.iter().filter(|finding| seen.insert(&finding.check)) {
                let stops = self.by_check.entry(finding.check.clone()).or_default();
                stops.count(finding.verdict, succeeded);
                if stops.examples.len() < self.most_examples || succeeded && stops.succeeded <= self.most_examples {
                    stops.examples.push((succeeded, example(session, number, ruled, finding)));
                }
            }
        }
    }

    pub fn report(self, out: &mut impl Write) -> anyhow::Result<()> {
        let Stops { denied, escalated, succeeded, .. } = self.stopped;
        writeln!(out, "{}: {} allowed, {escalated} escalated, {denied} denied.", self.so_far(), self.allowed)?;
        if self.stopped.total() > 0 {
            writeln!(out, "Of the {} stopped, {succeeded} had succeeded.", self.stopped.total())?;
        }
        if self.in_shadow > 0 {
            writeln!(out, "Shadow mode would let {} of them through.", self.in_shadow)?;
        }
        let mut checks: Vec<_> =
            self.by_check.into_iter().map(|(name, stops)| (escape(&name).into_owned(), stops)).collect();
        checks.sort_by_key(|(_, stops)| Reverse(stops.total()));
        let Some(width) = checks.iter().map(|(name, _)| name.chars().count().max(5)).max() else { return Ok(()) };
        writeln!(out, "\n{:width$}  DENIED  ESCALATED  HAD SUCCEEDED", "CHECK")?;
        for (name, Stops { denied, escalated, succeeded, .. }) in &checks {
            writeln!(out, "{name:width$}  {denied:6}  {escalated:9}  {succeeded:13}")?;
        }
        for (name, mut stops) in checks.into_iter().filter(|(_, stops)| !stops.examples.is_empty()) {
            writeln!(out, "\n{name}")?;
            stops.examples.sort_by_key(|(succeeded, _)| !succeeded);
            stops.examples.iter().take(self.most_examples).try_for_each(|(_, example)| writeln!(out, "{example}"))?;
        }
        Ok(())
    }
}

fn example(session: &str, number: usize, Ruled { call, outcome, .. }: &Ruled, finding: &Finding) -> String {
    let fate = match outcome {
        Some(Outcome::Ok) => "had succeeded",
        Some(Outcome::Refused | Outcome::Failed) => "had been refused",
        None => "no result recorded",
    };
    let arguments = shortened(&serde_json::Value::from(call.arguments.clone()).to_string(), 160);
    let (session, tool, message) =
        (shortened(session, 120), shortened(&call.name, 80), shortened(&finding.message, 400));
    format!("  {session}, call {number} ({fate})\n    {tool} {arguments}\n    {}: {message}", finding.verdict)
}
