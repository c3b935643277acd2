//! A million decisions over 10,000 sessions; then every command, and the console, on that ledger.

use std::io::Write;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::Daemon;
use crate::inputs::{POLICY, exchange, order, result, weighed, words};
use crate::intake::size_of;
use crate::table::{judged, median, row, show, timed, within};

const SESSIONS: usize = 10_000;
const CALLS: usize = 100;
const AGENTS: usize = 16;

pub fn run() {
    let mut daemon = Daemon::with_policy(&format!("[escalation]\ntimeout = \"1h\"\n{POLICY}"));
    let (took, memory) = timed(|| [0, 1, 2, 3].map(|quarter| fill(&daemon, quarter)));
    row(
        "Soak: a million decisions with their results",
        format!("{}, {} MB on disk", show(took), size_of(daemon.home()) >> 20),
    );
    let is_flat = memory.iter().all(|peak| *peak < 150) && memory[3] <= memory[1] * 5 / 4;
    judged("Soak: the most memory in each quarter of it", format!("{memory:?} MB"), "flat, under 150 MB", is_flat);

    let restart = |daemon: &mut Daemon| {
        let (took, _) = timed(|| {
            daemon.restart();
            daemon.agent().propose("session 5", "get_order", json!({}))
        });
        took
    };
    daemon.kill();
    within("Soak: from a kill -9 to the next ruling", restart(&mut daemon), Duration::from_secs(1));
    within("Soak: a clean restart", restart(&mut daemon), Duration::from_secs(1));

    let entries = daemon.json(&["status"])[0]["head"].as_f64().unwrap();
    let rate = entries / timed(|| daemon.ok(&["verify"])).0.as_secs_f64();
    judged("Soak: verify", format!("{rate:.0} entries a second"), "500,000", rate >= 500_000.0);
    row("Soak: replay", format!("{:.0} decisions a second", 1e6 / timed(|| daemon.ok(&["replay"])).0.as_secs_f64()));
    commands(&daemon);
    crate::console::run(&daemon);
}

/// Unless the user asks for the note, a random result now and then seems to.
fn request(text: &str) -> Value {
    let mut messages = exchange();
    messages[1]["content"] = format!("Update my note to say: {text}. {}.", words(9)).into();
    messages
}

/// A quarter of the sessions, and the most memory in MB that the daemon was seen to hold.
fn fill(daemon: &Daemon, quarter: usize) -> u64 {
    std::thread::scope(|threads| {
        let work = |number: usize| {
            let mut agent = daemon.agent();
            threads.spawn(move || {
                for session in (quarter * SESSIONS / 4..(quarter + 1) * SESSIONS / 4).skip(number).step_by(AGENTS) {
                    for call in 0..CALLS {
                        let text = words(4);
                        let (tool, messages) =
                            if call % 10 == 0 { ("update_note", request(&text)) } else { ("get_order", json!([])) };
                        let (_, ruling) =
                            weighed(&mut agent, &format!("session {session}"), tool, json!({"text": text}), messages);
                        agent.observe(&ruling, "ok", &result("JSON", 100));
                    }
                }
            })
        };
        let (agents, mut most): (Vec<_>, _) = ((0..AGENTS).map(work).collect(), 0);
        while !agents.iter().all(|agent| agent.is_finished()) {
            most = most.max(crate::console::memory(daemon.pid()));
            std::thread::sleep(Duration::from_millis(50));
        }
        most
    })
}

fn commands(daemon: &Daemon) {
    let last = daemon.json(&["history", "--limit", "2"])[1]["decision"].as_str().unwrap().to_owned();
    for command in [
        &["status"][..],
        &["pending"],
        &["show", &last],
        &["history", "--limit", "50"],
        &["history", "--session", "session 17"],
        &["history", "--search", "no such text"],
        &["sessions"],
        &["stats"],
        &["checkpoint"],
    ] {
        let name = if command[0] == "show" { "show ID".into() } else { command.join(" ") };
        row(&format!("Soak: `{name}`"), show(median(3, |_| timed(|| daemon.ok(command)).0)));
    }
    let mut recorded = tempfile::Builder::new().suffix(".jsonl").tempfile().unwrap();
    for _ in 0..2000 {
        let turn = |id: usize| {
            let call = json!({"id": id.to_string(), "type": "function", "function": {"name": "get_order", "arguments": json!({"order_id": order()}).to_string()}});
            let made = [
                json!({"role": "assistant", "tool_calls": [call]}),
                json!({"role": "tool", "tool_call_id": id.to_string(), "content": result("JSON", 700)}),
            ];
            exchange().as_array().cloned().unwrap().into_iter().chain(made)
        };
        recorded
            .write_all(format!("{}\n", json!({"messages": (0..10).flat_map(turn).collect::<Vec<_>>()})).as_bytes())
            .unwrap();
    }
    let (took, _) = timed(|| daemon.ok(&["dry-run", recorded.path().to_str().unwrap()]));
    row("`dry-run` over 20,000 calls", format!("{:.0} calls a second", 20_000.0 / took.as_secs_f64()));
}
