use std::collections::{HashMap, HashSet};
use std::io::{BufRead, Write};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::*;
use crate::harness::{eventually, id};

/// `None` once the daemon is gone.
fn ask(connection: &mut Connection, method: &str, params: Value) -> Option<Value> {
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    connection.0.get_mut().write_all(format!("{request}\n").as_bytes()).ok()?;
    let mut line = String::new();
    connection.0.read_line(&mut line).ok()?;
    let mut reply: Value = serde_json::from_str(&line).ok()?;
    assert!(reply["error"].is_null(), "{method}: {reply}");
    Some(reply["result"].take())
}

/// What the agents were told, over all rounds.
#[derive(Default)]
struct Told {
    verdicts: HashMap<String, Value>,
    paid: HashSet<usize>,
    approved: Vec<String>,
    released: HashSet<String>,
}

impl Told {
    fn collect(&mut self, answer: &Value) {
        let first = answer["verdict"] != "allow" || self.released.insert(id(answer).into());
        assert!(first, "{} was released twice", id(answer));
    }
}

/// Pays invoices that other sessions pay too, and gets each duplicate approved, until the daemon dies.
fn work(session: &str, (mut agent, mut operator): (Connection, Connection), next: &AtomicUsize, told: &Mutex<Told>) {
    let mut step = || {
        let invoice = next.fetch_add(1, Relaxed) / 2;
        let call = json!({"name": "pay", "arguments": {"invoice": invoice}});
        let ruling = ask(&mut agent, "propose", json!({"session": session, "call": call}))?;
        let decision = id(&ruling);
        assert_eq!(told.lock().unwrap().verdicts.insert(decision.into(), ruling["verdict"].clone()), None);
        if ruling["verdict"] == "allow" {
            assert!(told.lock().unwrap().paid.insert(invoice), "invoice {invoice} was paid twice");
        } else {
            let digest = ask(&mut operator, "case", json!({"decision": decision}))?["digest"].take();
            ask(&mut operator, "approve", json!({"decision": decision, "digest": digest}))?;
            told.lock().unwrap().approved.push(decision.into());
            let answer = ask(&mut agent, "wait", json!({"decision": decision, "timeout_ms": 0}))?;
            told.lock().unwrap().collect(&answer);
        }
        // Large enough that some kills fall inside a write, and that a long run fills several files.
        let result = "paid ".repeat(if invoice.is_multiple_of(8) { 8000 } else { 1 });
        ask(&mut agent, "observe", json!({"decision": decision, "outcome": "ok", "result": result}))
    };
    while step().is_some() {}
}

#[test]
fn kill_9_under_load_loses_no_decision_forgets_no_key_and_releases_nothing_twice() {
    let rounds = std::env::var("SECONDKEY_KILL_ROUNDS").map_or(4, |rounds| rounds.parse().unwrap());
    let (mut daemon, next, mut told) = (Daemon::with_policy(POLICY), AtomicUsize::new(0), Mutex::new(Told::default()));
    for round in 0..rounds {
        let (mut random, first) = (fastrand::Rng::with_seed(round), next.load(Relaxed));
        let connections: Vec<_> = (0..4).map(|_| (daemon.agent(), daemon.operator())).collect();
        std::thread::scope(|scope| {
            for (worker, pair) in connections.into_iter().enumerate() {
                let (next, told) = (&next, &told);
                scope.spawn(move || work(&format!("s-{}-{worker}", round / 3), pair, next, told));
            }
            let enough = first + random.usize(10..80);
            eventually("load", || (next.load(Relaxed) > enough).then_some(()));
            daemon.kill();
        });
        daemon.ok(&["verify"]);
        daemon.restart();
        let (told, mut agent) = (told.get_mut().unwrap(), daemon.agent());
        for decision in std::mem::take(&mut told.approved) {
            for _ in 0..2 {
                let answer = agent.request("wait", json!({"decision": decision, "timeout_ms": 0}));
                assert_ne!(answer["verdict"], "escalate", "round {round}: the approval of {decision} was lost");
                told.collect(&answer);
            }
        }
        for invoice in told.paid.iter().filter(|invoice| **invoice >= first / 2) {
            let again = agent.propose(&format!("check-{round}"), "pay", json!({"invoice": invoice}));
            assert_eq!(again["verdict"], "escalate", "round {round}: invoice {invoice} was forgotten");
            agent.request("withdraw", json!({"decision": again["decision"]}));
        }
    }
    let mut told = told.into_inner().unwrap();
    println!("{rounds} kills, {} decisions, {} releases", told.verdicts.len(), told.released.len());
    assert!(!told.released.is_empty() && !told.paid.is_empty());
    for ruling in exported(&daemon, &["--kind", "ruling"]) {
        let answered = told.verdicts.remove(&format!("d-{}", ruling["entry"]));
        assert!(answered.is_none_or(|verdict| verdict == ruling["body"]["judgement"]["ruling"]["verdict"]));
    }
    assert!(told.verdicts.is_empty(), "not in the ledger: {:?}", told.verdicts);
    daemon.ok(&["replay"]);
}

/// Fills the daemon's disk, and requires that nothing is allowed until `make_room`, and that nothing is lost.
#[cfg(target_os = "linux")]
fn outlast_a_full_disk(daemon: &mut Daemon, cause: &str, fill: impl FnOnce(&Daemon), make_room: impl FnOnce(&Daemon)) {
    let mut agent = daemon.agent();
    let mut try_pay = |invoice: usize| {
        let call = json!({"name": "pay", "arguments": {"invoice": invoice}});
        agent.try_request("propose", json!({"session": "north", "call": call}))
    };
    assert_eq!(try_pay(0).unwrap()["verdict"], "allow");
    fill(daemon);
    let (refused, refusal) = (1..1000).find_map(|invoice| Some((invoice, try_pay(invoice).err()?))).unwrap();
    assert!(refusal["message"].as_str().unwrap().contains(cause), "{refusal}");
    // Long enough for the daemon to have tried again, and found no room.
    std::thread::sleep(std::time::Duration::from_millis(600));
    let look = json!({"session": "south", "call": {"name": "look", "arguments": {}}});
    assert!(try_pay(refused).is_err() && daemon.agent().try_request("propose", look).is_err());
    assert!(String::from_utf8_lossy(&daemon.run(&["status"]).stdout).contains(cause));
    assert_eq!(daemon.json(&["history"]).len(), refused);
    daemon.ok(&["verify"]);

    make_room(daemon);
    assert_eq!(eventually("service to resume", || try_pay(refused).ok())["verdict"], "allow");
    assert_eq!(try_pay(refused - 1).unwrap()["verdict"], "escalate");
    assert!(daemon.json(&["status"])[0]["storage_problem"].is_null());
    assert_eq!(exported(daemon, &[]).iter().filter(|entry| entry["kind"] == "resumed").count(), 1);
    daemon.stop();
    daemon.ok(&["verify"]);
    daemon.ok(&["replay"]);
}

#[test]
#[cfg(target_os = "linux")]
fn past_a_limit_on_file_size_nothing_is_allowed_until_it_is_lifted() {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
    let limit = |daemon: &Daemon, current| {
        let limit = Rlimit { current, maximum: getrlimit(Resource::Fsize).maximum };
        prlimit(Pid::from_raw(daemon.pid() as i32), Resource::Fsize, limit).unwrap();
    };
    let fill = |daemon: &Daemon| limit(daemon, Some(fs::metadata(first_segment(daemon)).unwrap().len() + 3000));
    let lift = |daemon: &Daemon| limit(daemon, getrlimit(Resource::Fsize).current);
    outlast_a_full_disk(&mut Daemon::with_policy(POLICY), "File too large", fill, lift);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "mounts a tmpfs, which needs root"]
fn on_a_full_disk_nothing_is_allowed_until_there_is_room() {
    struct Mounted(PathBuf);
    impl Drop for Mounted {
        fn drop(&mut self) {
            Command::new("umount").arg("--lazy").arg(&self.0).status().unwrap();
        }
    }
    let mut daemon = Daemon::stopped();
    let mount =
        Command::new("mount").args(["-t", "tmpfs", "-o", "size=4m,mode=700", "tmpfs"]).arg(daemon.home()).status();
    assert!(mount.unwrap().success());
    let (_mounted, ballast) = (Mounted(daemon.home().into()), daemon.home().join("ballast"));
    fs::write(daemon.home().join("policy.toml"), POLICY).unwrap();
    daemon.restart();
    let fill = |_: &Daemon| assert!(fs::write(&ballast, vec![1; 5 << 20]).is_err());
    outlast_a_full_disk(&mut daemon, "No space left", fill, |_| fs::remove_file(&ballast).unwrap());
}
