//! Past a limit, a quick and clear refusal; and no client can slow another.

use std::io::Write;

use serde_json::{Map, Value, json};

use crate::escalations::{POLICY, held};
use crate::harness::{Connection, Daemon, eventually, id};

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

fn under_one_key(key_bytes: usize, values: impl Iterator<Item = impl Into<Value>>) -> Value {
    json!({"k".repeat(key_bytes): values.collect::<Value>()})
}

#[test]
fn a_huge_key_above_many_values_is_refused_wherever_it_arrives() {
    let daemon = Daemon::with_policy(POLICY);
    let mut agent = daemon.agent();
    let wide = under_one_key(20_000, 0..2000);
    let call = json!({"name": "store", "arguments": wide});
    let function = json!({"name": "store", "arguments": wide.to_string()});
    let said = json!([{"role": "assistant", "tool_calls": [{"id": "1", "function": function}]}]);
    let tool = json!({"name": "store", "input_schema": {"properties": wide}});
    for (method, what, mut params) in [
        ("propose", "arguments", json!({"call": call})),
        ("propose", "facts", json!({"call": {"name": "store", "arguments": {}}, "facts": wide})),
        ("observe", "arguments", json!({"call": call, "outcome": "ok"})),
        ("append", "a call in the messages", json!({"messages": said})),
        ("append", "a call in the messages", json!({"history": said})),
        ("open", "tools", json!({"tools": [tool]})),
    ] {
        params["session"] = "s".into();
        let error = agent.try_request(method, params).unwrap_err();
        assert_eq!(error["code"], -32004, "{error}");
        assert!(error["message"].as_str().unwrap().starts_with(&format!("{what}: the paths of")), "{error}");
    }
    let ruling = held(&mut agent, 200, json!({"editable": true}));
    assert!(daemon.fails(&["approve", id(&ruling), "--arguments", &wide.to_string()]).contains("shorter keys"));
}

#[test]
fn paths_are_taken_up_to_their_limit_and_a_bulk_call_is_within_it() {
    let daemon = Daemon::start();
    let mut agent = daemon.agent();
    // The list and its ten items have the key in their paths, and each item two bytes more.
    let longest = ((4 << 20) + 11 * 256 - 10 * 2) / 11;
    let mut is_taken = |arguments| {
        agent.try_request("propose", json!({"session": "s", "call": {"name": "get", "arguments": arguments}})).is_ok()
    };
    assert_eq!([longest, longest + 1].map(|key| is_taken(under_one_key(key, 0..10))), [true, false]);
    let page = |n| (format!("https://shop.example/{}{n}", "aisle/".repeat(30)), json!({"hits": n, "days": [1, 2]}));
    assert!(is_taken(json!({"pages": (0..5000).map(page).collect::<Map<_, _>>()})));
}

#[test]
fn a_huge_key_in_a_result_is_not_repeated_for_each_value_that_is_traced_to_it() {
    let daemon = Daemon::start();
    let mut agent = daemon.agent();
    let ids = || (1000..1200).map(|n| format!("W{n}"));
    agent.run("s", "list_orders", json!({}), &under_one_key(20_000, ids()).to_string());
    let ruling = agent.propose("s", "get_orders", under_one_key(3, ids()));
    let case = daemon.json(&["show", id(&ruling)]).remove(0);
    assert_eq!(case["traces"][7]["origin"]["field"]["field"], format!("…{}.7", "k".repeat(255)));
    assert!(case.to_string().len() < 200_000);
}
