//! Past a limit, a quick and clear refusal; and no client can slow another.

use std::io::Write;

use serde_json::json;

use crate::escalations::{POLICY, held};
use crate::harness::{Connection, Daemon, eventually};

#[test]
fn a_line_past_the_limit_is_refused_and_one_of_megabytes_is_not() {
    let daemon = Daemon::start();
    let mut agent = daemon.agent();
    agent.send_line(&"x".repeat(65 << 20));
    assert!(agent.read()["error"]["message"].as_str().unwrap().contains("longer than 64 MiB"));
    assert_eq!(agent.run("s", "get_log", json!({}), &"a line of a log\n".repeat(200_000))["action"], "pass");
}

#[test]
fn a_session_cannot_hold_more_than_a_thousand_waiting_calls() {
    let daemon = Daemon::with_policy(POLICY);
    let mut agent = daemon.agent();
    let pay = |id| json!({"id": id, "method": "propose", "params": {"session": "s", "call": {"name": "pay", "arguments": {"amount": 200}}}});
    agent.send_line(&(0..1001).map(|id| pay(id).to_string()).collect::<Vec<_>>().join("\n"));
    let refusals: Vec<_> = (0..1001).map(|_| agent.read()).filter(|reply| reply["error"].is_object()).collect();
    assert_eq!((refusals.len(), &refusals[0]["id"]), (1, &json!(1000)));
    assert!(refusals[0]["error"]["message"].as_str().unwrap().contains("1000 calls waiting"));
    assert_eq!(agent.propose("s", "pay", json!({"amount": 1}))["verdict"], "allow");
}

#[test]
fn too_many_waits_are_refused_and_never_shut_out_a_withdrawal() {
    let daemon = Daemon::with_policy(POLICY);
    let mut agent = daemon.agent();
    let ruling = held(&mut agent, 200, json!({}));
    let wait = json!({"id": 2, "method": "wait", "params": {"decision": ruling["decision"], "timeout_ms": 100_000}});
    agent.send_line(&vec![wait.to_string(); 1025].join("\n"));
    assert!(agent.read()["error"]["message"].as_str().unwrap().contains("1024 waits"));
    agent.send_line(&json!({"method": "withdraw", "params": {"decision": ruling["decision"]}}).to_string());
    (0..1024).for_each(|_| assert_eq!(agent.read()["result"]["resolution"], "withdrawn"));
}

#[test]
fn a_connection_past_the_limit_is_told_so() {
    let most = rustix::process::getrlimit(rustix::process::Resource::Nofile).maximum;
    let raised = rustix::process::Rlimit { current: Some(most.unwrap_or(u64::MAX).min(8192)), maximum: most };
    rustix::process::setrlimit(rustix::process::Resource::Nofile, raised).unwrap();
    let daemon = Daemon::start();
    let connect = || Connection::to(&daemon.home().join("agent.sock"));
    let _open: Vec<_> = (0..2048).map(|_| connect()).collect();
    assert!(connect().read()["error"]["message"].as_str().unwrap().contains("2048 connections"));
    assert_eq!(daemon.json(&["status"])[0]["agents_connected"], 2048);
}

#[test]
fn a_client_that_never_reads_and_a_frozen_console_hold_up_nobody() {
    let daemon = Daemon::with_policy(POLICY);
    let (mut deaf, mut frozen, mut agent) = (daemon.agent(), daemon.operator(), daemon.agent());
    frozen.request("watch", json!({}));
    deaf.0.get_ref().set_write_timeout(Some(std::time::Duration::from_millis(500))).unwrap();
    let line = format!("{}\n", json!({"id": 1, "method": "bookmark", "params": {"session": "s"}}));
    let sent = (0..1_000_000).take_while(|_| deaf.0.get_mut().write_all(line.as_bytes()).is_ok()).count();
    assert!(sent < 100_000, "the daemon kept reading {sent} requests whose replies nobody read");

    for amount in 200..600 {
        let ruling = held(&mut agent, amount, json!({}));
        agent.request("withdraw", json!({"decision": ruling["decision"]}));
    }
    let last = held(&mut agent, 999, json!({}));
    let wanted = last["decision"].to_string();
    while !frozen.read().to_string().contains(&wanted) {}
    drop(frozen);
    eventually("the console to be gone", || (daemon.json(&["status"])[0]["consoles"] == 0).then_some(()));
}
