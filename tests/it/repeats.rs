//! The less obvious ways for one call, or one yes, to be used twice.

use serde_json::{Value, json};

use crate::harness::{Connection, Daemon, checks, id};

const POLICY: &str = "[tools.ship]\nonce = true\n[tools.refund]\nconfirm = [\"amount\"]\n";

fn propose(agent: &mut Connection, call: Value, mut params: Value) -> Value {
    (params["session"], params["call"]) = (json!("s"), call);
    agent.request("propose", params)
}

fn agreed() -> Value {
    json!([{"role": "assistant", "content": "Shall I refund 50?"}, {"role": "user", "content": "Yes."}])
}

#[test]
fn a_repeat_is_known_even_after_its_argument_turned_out_to_be_a_secret() {
    let daemon = Daemon::with_policy(POLICY);
    let (mut agent, code) = (daemon.agent(), ["Tr0ub4dor", "x91Zq"].join("-"));
    let call = json!({"name": "ship", "arguments": {"locker": format!("box 7 {code}")}});
    let first = propose(&mut agent, call.clone(), json!({"key": "k"}));
    agent.observe(&first, "ok", &format!("Shipped. password: {code}"));
    assert!(checks(&propose(&mut agent, call.clone(), json!({}))).contains(&"once"));
    assert_eq!(propose(&mut agent, call, json!({"key": "k"}))["resolution"], "spent");
    daemon.ok(&["replay"]);
}

#[test]
fn an_edited_call_uses_up_the_yes_that_it_had() {
    let daemon = Daemon::with_policy(POLICY);
    let (mut agent, call) = (daemon.agent(), json!({"name": "refund", "arguments": {"amount": 50}}));
    agent.request("append", json!({"session": "s", "messages": agreed()}));
    daemon.ok(&["sessions", "pause", "s"]);
    let held = propose(&mut agent, call.clone(), json!({"editable": true}));
    daemon.ok(&["approve", id(&held), "--arguments", r#"{"amount": 40}"#]);
    assert_eq!(agent.wait(&held, 0)["verdict"], "allow");
    daemon.ok(&["sessions", "resume", "s"]);
    assert_eq!(checks(&propose(&mut agent, call, json!({}))), ["once"]);
}

#[test]
fn results_are_paired_rightly_when_a_model_reuses_an_id() {
    let daemon = Daemon::with_policy(POLICY);
    let mut agent = daemon.agent();
    let call = |parcel: u32| json!({"name": "ship", "arguments": {"parcel": parcel}, "id": "call_0"});
    (1..=2).for_each(|parcel| _ = propose(&mut agent, call(parcel), json!({})));
    for (parcel, outcome) in [(1, "refused"), (2, "ok")] {
        agent.request("observe", json!({"session": "s", "call": call(parcel), "outcome": outcome}));
    }
    assert_eq!(
        [1, 2].map(|parcel| propose(&mut agent, call(parcel), json!({}))["verdict"].take()),
        ["allow", "escalate"]
    );
}

#[test]
fn an_approved_duplicate_runs_although_the_first_call_finished_meanwhile() {
    let daemon = Daemon::with_policy(POLICY);
    let mut agent = daemon.agent();
    let [first, second] = [(); 2].map(|()| agent.propose("s", "ship", json!({"parcel": 1})));
    agent.observe(&first, "ok", "sent");
    daemon.ok(&["approve", id(&second)]);
    assert_eq!(agent.wait(&second, 0)["verdict"], "allow");
}

#[test]
fn a_retry_enters_its_new_messages_and_not_its_old_ones() {
    let daemon = Daemon::with_policy(POLICY);
    let (mut agent, call) = (daemon.agent(), json!({"name": "refund", "arguments": {"amount": 50}}));
    let mut messages = agreed();
    assert_eq!(propose(&mut agent, call.clone(), json!({"key": "k", "messages": messages}))["verdict"], "allow");
    messages.as_array_mut().unwrap().push(json!({"role": "user", "content": "Thanks."}));
    propose(&mut agent, call, json!({"key": "k", "messages": messages}));
    let blocks = daemon.json(&["sessions", "show", "s"])[0]["blocks"].take();
    let said = blocks.as_array().unwrap().iter().filter(|block| block["speaker"] == "user");
    assert_eq!(said.map(|block| &block["text"]).collect::<Vec<_>>(), ["Yes.", "Thanks."]);
}

#[test]
fn a_new_no_in_a_retry_counts_although_the_user_said_the_same_earlier() {
    let daemon = Daemon::with_policy(POLICY);
    let (mut agent, call) = (daemon.agent(), json!({"name": "refund", "arguments": {"amount": 50}}));
    let said = |role: &str, content: &str| json!({"role": role, "content": content});
    let earlier = [
        said("assistant", "Shall I refund 40?"),
        said("user", "No."),
        said("assistant", "Shall I refund 50?"),
        said("user", "Maybe."),
    ];
    for (session, resent) in [("alone", &earlier[..0]), ("after the old messages", &earlier[..])] {
        let mut propose = |messages: &[Value]| {
            agent.request("propose", json!({"session": session, "call": call, "key": "k", "messages": messages}))
        };
        assert_eq!(propose(&earlier)["verdict"], "escalate");
        assert_eq!(propose(&[resent, &[said("user", "No.")]].concat())["resolution"], "withdrawn", "{session}");
    }
}

#[test]
fn a_yes_to_the_report_of_a_payment_does_not_pay_again() {
    let daemon = Daemon::with_policy(POLICY);
    let (mut agent, call) = (daemon.agent(), json!({"name": "refund", "arguments": {"amount": 50}}));
    let first = propose(&mut agent, call.clone(), json!({"messages": agreed()}));
    agent.observe(&first, "ok", "done");
    let report = json!([
        {"role": "assistant", "content": "50 is on its way to you. Does that look right?"},
        {"role": "user", "content": "Yes."},
    ]);
    assert_ne!(propose(&mut agent, call, json!({"messages": report}))["verdict"], "allow");
    let fact = json!([
        {"role": "assistant", "content": "The last charge on file is 80, correct?"},
        {"role": "user", "content": "Yes."},
    ]);
    let other = json!({"name": "refund", "arguments": {"amount": 80}});
    assert_ne!(propose(&mut agent, other, json!({"messages": fact}))["verdict"], "allow");
}
