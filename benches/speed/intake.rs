//! Taking in a result (mask, scan, index, record), and the disk that it takes.

use std::path::Path;

use serde_json::json;

use crate::harness::Daemon;
use crate::inputs::{KINDS, allowed, exchange, order, read, result, round_trip, weighed};
use crate::table::{judged, median, row, show};

const SIZES: [(usize, usize); 4] = [(1_000, 300), (100_000, 30), (1_000_000, 9), (10_000_000, 3)];

pub fn run() {
    let daemon = Daemon::start();
    let agent = &mut daemon.agent();
    for kind in KINDS {
        let times = SIZES.map(|(bytes, rounds)| {
            median(rounds, |round| {
                let (_, ruling) = read(agent, &format!("{kind} {bytes} {round}"));
                round_trip(
                    agent,
                    "observe",
                    json!({"decision": ruling["decision"], "outcome": "ok", "result": result(kind, bytes)}),
                )
                .0
            })
        });
        let (rate, growth) = (1.0 / times[2].as_secs_f64(), times[3].as_secs_f64() / times[2].as_secs_f64());
        let figure = format!("{}: {rate:.0} MB/s at 1 MB", times.map(show).join(", "));
        judged(
            &format!("Taking in {kind}: 1 KB, 100 KB, 1 MB, 10 MB"),
            figure,
            "linear; 30 MB/s",
            rate >= 30.0 && growth < 15.0,
        );
    }

    // Fields are parsed when a ruling first needs them, which is part of the cost too.
    let first_trace = median(5, |round| {
        let (session, text) = (format!("trace {round}"), result("JSON", 1_000_000));
        agent.run(&session, "list_orders", json!({}), &text);
        weighed(agent, &session, "update_order", json!({"order_id": &text[8..17]}), json!([])).0
    });
    row("The first ruling that traces a value into 1 MB of JSON", show(first_trace));
    disk_use();
}

fn disk_use() {
    let (mut daemon, mut taken_in) = (Daemon::start(), 0);
    let mut agent = daemon.agent();
    for call in 0..20_000 {
        let (messages, text) = (exchange(), result("JSON", 700));
        taken_in += text.len() + (0..2).map(|n| messages[n]["content"].as_str().unwrap().len()).sum::<usize>();
        let (_, ruling) =
            allowed(&mut agent, &format!("session {}", call / 10), "get_order", json!({"order_id": order()}), messages);
        agent.observe(&ruling, "ok", &text);
    }
    daemon.stop();
    let ratio = size_of(daemon.home()) as f64 / taken_in as f64;
    judged(
        "Ledger and index, against the text taken in (1 KB a call)",
        format!("{ratio:.2} times"),
        "at most 3 times",
        ratio <= 3.0,
    );
}

pub fn size_of(path: &Path) -> u64 {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| size_of(&entry.unwrap().path())).sum(),
        Err(_) => path.metadata().map_or(0, |file| file.len()),
    }
}
