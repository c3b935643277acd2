//! Many agents at once, a noisy neighbour, and a slow disk.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::{Connection, Daemon};
use crate::inputs::{read, result, write};
use crate::table::{judged, percentile, row, show, within};

const SPELL: Duration = Duration::from_secs(4);

pub fn run() {
    let daemon = Daemon::start();
    let reads = per_second(&daemon, 64, |agent, session| _ = read(agent, session));
    judged("64 agents, reads", format!("{reads:.0} rulings a second"), "20,000", reads >= 20_000.0);
    let writes = per_second(&daemon, 64, |agent, session| _ = write(agent, session));
    judged("64 agents, side effects, synced", format!("{writes:.0} rulings a second"), "20,000", writes >= 20_000.0);

    let (mut noisy, text, mut sent) = (daemon.agent(), json!(result("JSON", 10_000_000)).to_string(), 0);
    let times = reads_beside(&daemon, || {
        sent += 1;
        let decision = read(&mut noisy, &format!("noisy {}", sent / 8)).1["decision"].take();
        noisy.send_line(&format!(
            r#"{{"id":1,"method":"observe","params":{{"decision":{decision},"outcome":"ok","result":{text}}}}}"#
        ));
        assert!(noisy.read()["error"].is_null());
    });
    within(
        "Another session's p99 while one sends 10 MB results",
        percentile(times.clone(), 99),
        Duration::from_millis(5),
    );
    row("The same: its slowest ruling", show(percentile(times, 100)));
}

/// With each sync of the daemon made to take 5 ms, as on a laptop.
pub fn on_a_slow_disk() {
    let mut daemon = Daemon::stopped();
    let shim = daemon.home().join("slow_sync.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/speed/slow_sync.c");
    if !cfg!(target_os = "linux")
        || !Command::new("cc").args(["-shared", "-fPIC", source, "-o"]).arg(&shim).status().unwrap().success()
    {
        return row("With a 5 ms sync", "needs Linux and a C compiler");
    }
    let mut command = daemon.command(&["daemon"]);
    command.env("LD_PRELOAD", shim);
    daemon.spawn(command);

    let (mut writer, mut writes) = (daemon.agent(), Vec::new());
    let reads = reads_beside(&daemon, || writes.push(write(&mut writer, "writer")));
    row("5 ms sync: one agent's side effect", show(percentile(writes, 50)));
    within("5 ms sync: p99 of reads beside it", percentile(reads, 99), Duration::from_millis(1));
    let shared = per_second(&daemon, 64, |agent, session| _ = write(agent, session));
    judged(
        "5 ms sync: 64 agents' side effects",
        format!("{shared:.0} a second"),
        "far above 200, one sync each",
        shared > 2000.0,
    );
}

fn per_second(daemon: &Daemon, agents: usize, rule: impl Fn(&mut Connection, &str) + Sync) -> f64 {
    let (connections, rule) = ((0..agents).map(|_| daemon.agent()).collect::<Vec<_>>(), &rule);
    let start = Instant::now();
    let rulings: usize = std::thread::scope(|threads| {
        let work = |mut agent: Connection| {
            threads.spawn(move || {
                let name = fastrand::u64(..);
                (0..)
                    .take_while(|_| start.elapsed() < SPELL)
                    .map(|n| rule(&mut agent, &format!("{name} {}", n / 100)))
                    .count()
            })
        };
        connections.into_iter().map(work).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    rulings as f64 / start.elapsed().as_secs_f64()
}

/// The times of reads made once a millisecond, while `neighbour` is run over and over.
fn reads_beside(daemon: &Daemon, mut neighbour: impl FnMut() + Send) -> Vec<Duration> {
    let (mut agent, done, start) = (daemon.agent(), AtomicBool::new(false), Instant::now());
    std::thread::scope(|threads| {
        threads.spawn(|| {
            while !done.load(Relaxed) {
                neighbour();
            }
        });
        let paced = |_| {
            std::thread::sleep(Duration::from_millis(1));
            read(&mut agent, "quiet").0
        };
        let times = (0..).take_while(|_| start.elapsed() < SPELL).map(paced).collect();
        done.store(true, Relaxed);
        times
    })
}
