//! Whatever happens, in whatever order.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use ratatui::layout::Size;
use serde_json::json;

use super::fixtures::{self, plain, script};
use super::{Rig, key};
use crate::console::event::{Audit, Event, Failure};
use crate::protocol::operator::Receipt;
use crate::protocol::views::{Case, Speaker};
use crate::protocol::{FileEdit, Finding, Origin, Place, Resolution};
use crate::text::Span;
use crate::text::escape::is_hidden;

fn size(random: &mut Rng) -> Size {
    match random.u8(..10) {
        0 => Size::new(random.u16(1..62), random.u16(1..18)),
        _ => Size::new(random.u16(60..130), random.u16(16..34)),
    }
}

fn hostile(random: &mut Rng) -> String {
    let pieces = [
        "\x1b[2J",
        "\x07",
        "\r",
        "\n",
        "\t",
        "\u{9B}",
        "\u{202E}",
        "\u{200D}",
        "\u{E0041}",
        "\u{FE0F}",
        "\u{301}",
        "\u{600}",
        "東",
        "👩",
        "<U+",
        " ",
        "word",
        "\0",
    ];
    (0..random.usize(..40)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

/// Every text is hostile, and the spans fit nothing.
fn hostile_case(decision: u64, random: &mut Rng) -> Case {
    let [a, b, c] = [(); 3].map(|()| Span::new(random.usize(..90), random.usize(..120)));
    let mut text = || hostile(random);
    let name = text();
    let mut case = plain(decision, &text(), json!({&name: text(), "list": [text(), {text(): text()}]}));
    (case.row.session, case.row.summary, case.row.checks) = (text(), text(), vec![text()]);
    (case.agent, case.cwd, case.grant, case.policy) = (Some(text()), Some(text()), Some(text()), text());
    case.quotes = vec![fixtures::quote(1, Speaker::Result, Some(&text()), &text())];
    case.traces = vec![fixtures::trace(&name, Origin::Untrusted, &[Place { block: 1, span: a }])];
    let finding = Finding::escalate(&text(), text()).remedy(text()).argument(name, Some(b));
    case.findings = vec![finding.quote(Place { block: 1, span: c }, text())];
    case.file_edits = vec![FileEdit { path: text(), before: Some(text()), after: text(), arguments: Vec::new() }];
    case.facts.insert(text(), text().into());
    case
}

#[test]
fn no_input_puts_a_hidden_character_on_screen() {
    for seed in 0..15 {
        let mut random = Rng::with_seed(seed);
        let mut rig = Rig::new(size(&mut random), [1, 2].map(|decision| hostile_case(decision, &mut random)));
        rig.state.status.storage_problem = Some(hostile(&mut random));
        rig.state.status.policies[0].problem = Some(hostile(&mut random));
        rig.event(Event::Audit(Audit::Broken(hostile(&mut random))));
        for _ in 0..50 {
            match random.u8(..12) {
                0 => rig.resize(size(&mut random)),
                1 => rig.event(Event::Terminal(crossterm::event::Event::Paste(hostile(&mut random)))),
                _ => rig.press(
                    &random
                        .choice("111112345jk    ade/snG+?\t\n\x1b\x1b".chars().collect::<Vec<_>>())
                        .unwrap()
                        .to_string(),
                ),
            };
            let screen = rig.screen();
            assert!(!screen.chars().any(|c| c != '\n' && is_hidden(c)), "seed {seed}: {screen:?}");
        }
    }
}

/// The frames are the witness here, and not the console's own count of rows.
#[test]
fn no_run_of_events_approves_a_call_that_was_not_drawn_whole() {
    let mut approvals = 0;
    for seed in 0..20 {
        let mut random = Rng::with_seed(seed);
        let lengths: Vec<_> = (0..200).map(|_| random.usize(1..45)).collect();
        let mut rig = Rig::new(size(&mut random), [script(0, lengths[0])]);
        let (mut seen, mut checked) = (HashMap::<u64, HashSet<usize>>::new(), 0);
        witness(&rig, &mut seen);
        for _ in 0..120 {
            happen(&mut rig, &mut random, &lengths);
            for approval in rig.approvals().into_iter().skip(checked) {
                let decision = approval.decision.0;
                assert_eq!(seen[&decision].len(), lengths[decision as usize], "seed {seed}");
                assert!(rig.cases[&approval.decision].row.is_waiting(), "seed {seed}");
                checked += 1;
            }
            witness(&rig, &mut seen);
        }
        approvals += checked;
    }
    assert!(approvals > 5, "only {approvals} approvals were put to the test");
}

fn witness(rig: &Rig, seen: &mut HashMap<u64, HashSet<usize>>) {
    let screen = rig.screen();
    let numbers = |after: &'static str, end: char| {
        screen.split(after).skip(1).filter_map(move |rest| rest.split_once(end)?.0.parse::<usize>().ok())
    };
    if let Some(decision) = numbers("╭ d-", ' ').next() {
        seen.entry(decision as u64).or_default().extend(numbers("│ step-", ';'));
    }
}

/// One event, with at most one frame after it.
fn happen(rig: &mut Rig, random: &mut Rng, lengths: &[usize]) {
    let count = rig.cases.len();
    let pressed = match rig.state.dialog.is_some() && random.bool() {
        true => 'y',
        false => random.choice("aaaaay      jkGgb+\t?11\n\x1b".chars().collect::<Vec<_>>()).unwrap(),
    };
    rig.wait(random.choice([0, 200, 1100, 1100]).unwrap());
    match (random.u8(..30), rig.orders().pop()) {
        (0, _) => rig.resize(size(random)),
        (1 | 2, _) => rig.announce(script(count as u64, lengths[count])),
        (3, _) => rig.change(random.u64(..count as u64), |row| row.resolution = Some(Resolution::Expired)),
        (4, _) if rig.state.offline.is_none() && random.bool() => rig.disconnect(),
        (4 | 5, _) => rig.reconnect(),
        (6, Some(order)) => rig.event(Event::Done(order, Ok(Receipt { entry: 1 }))),
        (7, Some(order)) => rig.event(Event::Done(order, Err(Failure::Refused("no".into())))),
        (8..=12, _) => rig.feed(key(pressed)),
        _ => rig.event(key(pressed)),
    };
}
