//! A decision's row, as a fold over its events.

use std::cmp::Reverse;

use serde_json::{Map, Value};

use crate::guard::event::{Resolution, Ruled};
use crate::guard::{DecisionId, Event, Finding, Ruling, Stamp};
use crate::protocol::views::{AnswerView, Row};

const SUMMARY_CHARS: usize = 160;

pub fn start(stamp: Stamp, ruled: &Ruled) -> Row {
    let ruling = &ruled.judgement.ruling;
    Row {
        decision: DecisionId(stamp.entry),
        session: ruled.session.clone(),
        tool: ruled.proposal.call.name.clone(),
        verdict: ruling.verdict,
        would_be: ruling.would_be(),
        time: stamp.time,
        summary: summary(&ruled.proposal.call.arguments),
        checks: checks(ruling),
        reason: strictest_first(ruling).first().map(|finding| finding.message.clone()),
        deadline: ruled.deadline,
        waiters: 0,
        digest: None,
        answer: None,
        resolution: None,
        outcome: None,
        against_ruling: false,
    }
}

/// An event about another decision changes nothing.
pub fn update(row: &mut Row, stamp: Stamp, event: &Event) {
    match event {
        Event::Answer(answer) if answer.decision == row.decision || answer.also.contains(&row.decision) => {
            row.answer = Some(AnswerView {
                by: answer.by.clone(),
                approved: answer.approved,
                edited: answer.edit.is_some(),
                note: answer.note.clone(),
                time: stamp.time,
                entry: stamp.entry,
            });
            if !answer.approved {
                row.resolution = Some(Resolution::Denied);
            }
        }
        Event::Close(closed) if closed.decision == row.decision => row.resolution = Some(closed.resolution),
        Event::Close(closed) if closed.spent.contains(&row.decision) => row.resolution = Some(Resolution::Spent),
        Event::Observe(observed) if observed.decision == row.decision => {
            (row.outcome, row.against_ruling) = (Some(observed.outcome), observed.against_ruling);
        }
        _ => {}
    }
}

/// The checks that found something, each once, strictest first.
pub(super) fn checks(ruling: &Ruling) -> Vec<String> {
    let mut seen = foldhash::HashSet::default();
    let names = strictest_first(ruling).into_iter().map(|finding| &finding.check);
    names.filter(|name| seen.insert(*name)).cloned().collect()
}

fn strictest_first(ruling: &Ruling) -> Vec<&Finding> {
    let mut findings: Vec<_> = ruling.findings.iter().collect();
    findings.sort_by_key(|finding| (finding.shadow, Reverse(finding.verdict)));
    findings
}

/// `order_id=#W1 amount=40`
fn summary(arguments: &Map<String, Value>) -> String {
    let pairs = arguments.iter().take(SUMMARY_CHARS).map(|(name, value)| match value {
        Value::String(text) => format!("{name}={}", text.chars().take(SUMMARY_CHARS).collect::<String>()),
        other => format!("{name}={other}"),
    });
    let mut line = pairs.collect::<Vec<_>>().join(" ");
    if let Some((cut, _)) = line.char_indices().nth(SUMMARY_CHARS) {
        line.truncate(cut);
        line.push('…');
    }
    line
}
