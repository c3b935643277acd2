use serde_json::{Value, json};

use crate::harness::{Connection, Daemon, checks, id};

const POLICY: &str = "[tools.cancel_order]\nlearn = ['order_status']";

fn cancel(agent: &mut Connection, session: &str, status: &str) -> Value {
    let call = json!({"name": "cancel_order", "arguments": {}});
    agent.request(
        "propose",
        json!({"session": session, "call": call, "facts": {"order_status": status, "who": session}}),
    )
}

#[test]
fn a_refusal_stops_the_next_such_call_survives_a_crash_replays_and_can_be_forgotten() {
    let mut daemon = Daemon::with_policy(POLICY);
    let first = cancel(&mut daemon.agent(), "a", "delivered");
    daemon.agent().observe(&first, "refused", "Too late. Tell the user to phone us.");
    daemon.kill();
    daemon.restart();

    let mut agent = daemon.agent();
    let second = cancel(&mut agent, "b", "delivered");
    assert_eq!((&second["verdict"], checks(&second)), (&json!("deny"), vec!["learned"]));
    let told = second.to_string();
    assert!(told.contains("refused before when order_status = delivered") && told.contains(id(&first)), "{told}");
    assert!(!told.contains("phone"), "{told}");
    assert_eq!(cancel(&mut agent, "c", "pending")["verdict"], "allow");

    assert!(daemon.ok(&["learned"]).contains("Too late."));
    let [rule] = &daemon.json(&["learned"])[..] else { panic!("not one rule") };
    daemon.fails(&["learned", "forget", "r-0"]);
    daemon.ok(&["learned", "forget", rule["id"].as_str().unwrap()]);
    assert_eq!(cancel(&mut agent, "d", "delivered")["verdict"], "allow");
    assert!(daemon.ok(&["replay"]).contains("4 rulings"));
    daemon.ok(&["replay", "--policy", daemon.home().join("policy.toml").to_str().unwrap()]);
}

#[test]
fn what_one_policy_has_learned_stops_nothing_under_another() {
    let daemon = Daemon::with_policy(POLICY);
    daemon.ok(&["policy", "install", daemon.home().join("policy.toml").to_str().unwrap(), "--name", "other"]);
    let mut agent = daemon.agent();
    let first = cancel(&mut agent, "a", "delivered");
    agent.observe(&first, "refused", "too late");
    agent.request("open", json!({"session": "b", "policy": "other"}));
    assert_eq!(
        ["b", "c"].map(|session| cancel(&mut agent, session, "delivered")["verdict"].clone()),
        ["allow", "deny"]
    );
}
