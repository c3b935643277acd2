//! The ledger as users meet it: through a real daemon, its files and the commands.

mod crashes;
mod damage;
mod erasing;
mod evidence;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::harness::{Connection, Daemon};

const POLICY: &str = r#"
[tools.look]
effect = "read"

[tools.pay]
effect = "write"
once = ["invoice"]
once_within = "1d"

[tools.tidy]
effect = "write"
"#;

fn pay(agent: &mut Connection, session: &str, invoice: &str) -> Value {
    agent.propose(session, "pay", json!({"invoice": invoice}))
}

/// A daemon on which the sessions `north` and `south` have each spoken, looked and paid their invoice.
fn busy_daemon() -> Daemon {
    let daemon = Daemon::with_policy(POLICY);
    let mut agent = daemon.agent();
    for (session, invoice) in [("north", "N-1"), ("south", "S-1")] {
        agent.say(session, "user", &format!("Words of {session}: pay {invoice}"));
        agent.run(session, "look", json!({"for": format!("query of {session}")}), &format!("result of {session}"));
        agent.run(session, "pay", json!({"invoice": invoice}), "paid");
    }
    daemon
}

/// Every file below `folder`, in order.
fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let mut files: Vec<_> = paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    files.retain(|path| path.is_file());
    files.sort();
    files
}

fn copy_files(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for file in files(from) {
        fs::copy(&file, to.join(file.file_name().unwrap())).unwrap();
    }
}

fn first_segment(daemon: &Daemon) -> PathBuf {
    daemon.home().join("ledger/000000000001.jsonl")
}

/// Changes the first `from` in the first file, and gives the number of the entry that held it.
fn edit(daemon: &Daemon, from: &str, to: &str) -> usize {
    let text = fs::read_to_string(first_segment(daemon)).unwrap();
    fs::write(first_segment(daemon), text.replacen(from, to, 1)).unwrap();
    text.lines().position(|line| line.contains(from)).unwrap() + 1
}

fn exported(daemon: &Daemon, flags: &[&str]) -> Vec<Value> {
    daemon.ok(&[&["export"], flags].concat()).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/ledger")
}

fn verify_independently(paths: &[&Path]) -> Output {
    Command::new("python3").arg(fixtures().join("verify.py")).args(paths).output().expect("this test needs python3")
}
