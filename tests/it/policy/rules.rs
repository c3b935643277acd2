use serde_json::json;

use super::{limit, pay};
use crate::harness::{Daemon, checks};

#[test]
fn a_rule_finds_the_lookup_of_this_order_among_several() {
    let daemon = Daemon::with_policy(
        r#"
        [[rules]]
        name = "owner"
        tools = ["cancel_order"]
        require = 'result("get_order", {"id": args.id}).user == result("find_user_*")'
        otherwise = "deny"
        "#,
    );
    let mut agent = daemon.agent();
    agent.say("s", "user", "I am Ann. Cancel aB1, Ab1 and C3.");
    agent.run("s", "find_user_by_name", json!({"name": "Ann"}), "ann_1");
    agent.run("s", "get_order", json!({"id": "aB1"}), r#"{"user": "ann_1"}"#);
    agent.run("s", "get_order", json!({"id": "Ab1"}), r#"{"user": "bob_2"}"#);
    let [own, foreign, unknown] = ["aB1", "Ab1", "C3"].map(|id| agent.propose("s", "cancel_order", json!({"id": id})));
    assert_eq!((&own["verdict"], &foreign["verdict"]), (&json!("allow"), &json!("deny")));
    assert_eq!((&unknown["verdict"], checks(&unknown)), (&json!("escalate"), vec!["owner"]));
    assert!(unknown["message"].as_str().unwrap().contains("no result of `get_order` for this `id`"), "{unknown}");
}

#[test]
fn parallel_calls_cannot_overspend_a_budget_and_a_refused_one_frees_its_share() {
    let daemon = Daemon::with_policy(
        "[[rules]]\nname = 'budget'\nrequire = 'sum(\"pay\", \"amount\", \"1h\") + args.amount <= 0.7'\notherwise = 'deny'",
    );
    let rulings: Vec<_> = std::thread::scope(|scope| {
        let payers: Vec<_> = (0..20).map(|_| scope.spawn(|| pay(&mut daemon.agent(), "s", 0.1))).collect();
        payers.into_iter().map(|payer| payer.join().unwrap()).collect()
    });
    let allowed: Vec<_> = rulings.iter().filter(|ruling| ruling["verdict"] == "allow").collect();
    assert_eq!(allowed.len(), 7);
    let mut agent = daemon.agent();
    assert_eq!(pay(&mut agent, "another", 0.7)["verdict"], "allow");
    agent.observe(allowed[0], "refused", "card declined");
    agent.observe(allowed[1], "failed", "timed out");
    assert_eq!([0.2, 0.1].map(|amount| pay(&mut agent, "s", amount)["verdict"].clone()), ["deny", "allow"]);
}

#[test]
fn a_call_counts_across_sessions_and_against_a_rate_only_within_its_window() {
    let daemon = Daemon::with_policy(
        "[tools.pay]\nonce_within = '1h'\n[tools.restart]\nonce_within = '1s'\n\
         [[rules]]\nname = 'rate'\ntools = 'restart'\nrequire = 'count(\"restart\", \"1s\") == 0'\notherwise = 'deny'",
    );
    let mut agent = daemon.agent();
    assert_eq!(pay(&mut agent, "a", 250)["verdict"], "allow");
    assert_eq!(agent.propose("a", "restart", json!({"n": 1}))["verdict"], "allow");
    std::thread::sleep(std::time::Duration::from_millis(1100));
    assert_eq!(agent.propose("a", "restart", json!({"n": 2}))["verdict"], "allow");
    assert_eq!(agent.propose("b", "restart", json!({"n": 1}))["verdict"], "allow");
    assert_eq!(checks(&pay(&mut agent, "b", 250.0)), ["once"]);
}

#[test]
fn a_repeat_is_told_by_the_list_position_or_map_entry_that_the_policy_names() {
    let daemon = Daemon::with_policy("[tools.book]\nonce = ['legs.0.id', 'seats.*.row']");
    let mut agent = daemon.agent();
    for (legs, row, verdict) in
        [(&[1][..], 1, "allow"), (&[2], 1, "allow"), (&[1], 2, "allow"), (&[1, 3], 1, "escalate")]
    {
        let legs: Vec<_> = legs.iter().map(|id| json!({"id": id})).collect();
        let ruling = agent.propose("s", "book", json!({"legs": legs, "seats": {"ana": {"row": row}}}));
        assert_eq!(ruling["verdict"], verdict, "{legs:?} in row {row}");
    }
}

#[test]
fn a_rule_in_shadow_is_recorded_and_checks_take_the_verdict_that_the_policy_gives_them() {
    let daemon = Daemon::with_policy(&format!(
        "[checks]\nonce = 'deny'\n[tools.'*']\nonce = true\n[tools.add_note]\nchecks.once = 'allow'\n{}mode = 'shadow'",
        limit(10)
    ));
    let mut agent = daemon.agent();
    let over = pay(&mut agent, "s", 11);
    assert_eq!(over["verdict"], "allow");
    assert!(daemon.ok(&["show", crate::harness::id(&over)]).contains("limit"));
    assert_eq!(pay(&mut agent, "s", 11)["verdict"], "deny");
    assert_eq!([0, 1].map(|_| agent.propose("s", "add_note", json!({}))["verdict"].clone()), ["allow", "allow"]);
}

#[test]
fn in_a_shared_session_what_another_user_did_never_satisfies_a_rule() {
    let rules = [
        ("result('find_user').id == args.user", "escalate"),
        ("result('find_user', {}).id == args.user", "escalate"),
        ("has_result('find_*')", "escalate"),
        ("results('find_user').exists(user, user.id == args.user)", "escalate"),
        ("count('find_user') > 0", "escalate"),
        ("calls('find_user').size() == 1", "escalate"),
        ("sum('find_user', 'credit') >= 5", "escalate"),
        ("result('find_user', {'name': 'Ann'}).id == args.user", "allow"),
        ("!has_result('report_fraud')", "allow"),
        ("count('find_user') < 2", "allow"),
    ];
    let rule = |(n, (require, _))| {
        format!("[[rules]]\nname = 'r{n}'\ntools = 'get_{n}'\nrequire = \"{require}\"\notherwise = 'deny'\n")
    };
    let daemon = Daemon::with_policy(&rules.into_iter().enumerate().map(rule).collect::<String>());
    let mut agent = daemon.agent();
    agent.request("open", json!({"session": "all", "audience": "shared"}));
    for session in ["all", "own"] {
        agent.run(session, "find_user", json!({"name": "Ann", "credit": 5}), r#"{"id": "ann_1"}"#);
    }
    for (n, (require, verdict)) in rules.into_iter().enumerate() {
        let [shared, own] = ["all", "own"].map(|it| agent.propose(it, &format!("get_{n}"), json!({"user": "ann_1"})));
        assert_eq!([&shared["verdict"], &own["verdict"]], [verdict, "allow"], "{require}: {shared}");
        assert_eq!(shared["message"].as_str().unwrap().contains("many users share"), verdict == "escalate", "{shared}");
    }
    agent.run("all", "find_user", json!({"name": "Bob", "credit": 0}), r#"{"id": "bob_2"}"#);
    assert_eq!(agent.propose("all", "get_9", json!({}))["verdict"], "deny");
    daemon.ok(&["replay"]);
}

#[test]
fn a_key_with_dots_does_not_escape_the_rule_for_its_path() {
    let daemon =
        Daemon::with_policy("[tools.pay.from]\n'to.*.iban' = ['user']\n'cc' = ['user']\n'cc.*.note' = ['any']");
    let mut agent = daemon.agent();
    agent.say("s", "user", "Pay ann_1, and tell bo@shop.example.");
    for (arguments, verdict) in [
        (json!({"to": {"a": {"iban": "ann_1"}}}), "allow"),
        (json!({"to": {"a": {"iban": "ann_1"}}, "to.a.iban": "eve_9"}), "deny"),
        (json!({"to": {"a": {"iban": "ann_1"}, "a.iban": "eve_9"}}), "deny"),
        (json!({"to": [{}], "to.0.iban": "eve_9"}), "deny"),
        (json!({"cc": {"bo@shop.example": {"note": "paid"}}}), "allow"),
    ] {
        let ruling = agent.propose("s", "pay", arguments.clone());
        assert_eq!(ruling["verdict"], verdict, "{arguments}: {ruling}");
    }
}

#[test]
fn a_value_is_not_confirmed_by_another_with_the_same_path() {
    let daemon = Daemon::with_policy("[tools.pay]\nfrom.to = ['confirmed']");
    let mut agent = daemon.agent();
    agent.say("s", "assistant", "Shall I pay ACC1001?");
    agent.say("s", "user", "Yes.");
    let twins = agent.propose("s", "pay", json!({"to": {"id": "ACC1001"}, "to.id": "EVE9009"}));
    assert_eq!(twins["verdict"], "deny", "{twins}");
    assert_eq!(agent.propose("s", "pay", json!({"to": {"id": "ACC1001"}}))["verdict"], "allow");
}

#[test]
fn what_was_looked_up_for_one_user_of_a_shared_session_vouches_for_no_other() {
    let daemon = Daemon::with_policy("[tools.refund]\nfrom.order = ['tool:get_customer.orders', 'system', 'fact']");
    let mut agent = daemon.agent();
    agent.request("open", json!({"session": "all", "audience": "shared"}));
    let prompt = "Test refunds go to order T1000.";
    for (prompt, order, facts, shared, own) in [
        (prompt, "A1001", json!({}), "escalate", "allow"),
        (prompt, "A1001", json!({"order": "A1001"}), "allow", "allow"),
        (prompt, "Z9999", json!({}), "deny", "deny"),
        (prompt, "T1000", json!({}), "allow", "allow"),
        ("This customer's order is B2002.", "B2002", json!({}), "escalate", "allow"),
    ] {
        for (session, verdict) in [("all", shared), ("own", own)] {
            agent.say(session, "system", prompt);
            agent.run(session, "get_customer", json!({"name": "Ann"}), r#"{"orders": ["A1001"]}"#);
            let call = json!({"name": "refund", "arguments": {"order": order}});
            let ruling = agent.request("propose", json!({"session": session, "call": call, "facts": facts}));
            assert_eq!(ruling["verdict"], verdict, "{order} in {session}: {ruling}");
            assert_eq!(ruling["message"].as_str().unwrap().contains("Many users"), verdict == "escalate", "{ruling}");
        }
    }
    daemon.ok(&["replay"]);
}
