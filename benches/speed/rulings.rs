//! One ruling over the socket: on short and very long conversations, and under small and large policies.

use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Connection, Daemon};
use crate::inputs::{POLICY, allowed, exchange, order, read, result, round_trip, weighed, words};
use crate::table::{at_most_twice, median, row, show};

const ROUNDS: usize = 400;

pub fn run() {
    let daemon = Daemon::with_policy(POLICY);
    let agent = &mut daemon.agent();
    let floor = median(ROUNDS * 5, |_| round_trip(agent, "bookmark", json!({"session": "floor"})).0);
    row("A round trip that records nothing", show(floor));

    // Each round adds two messages, so the short conversation is a new one every time.
    converse(agent, "long", 10_000);
    for (what, rule) in [
        ("read", a_read as fn(&mut Connection, &str) -> Duration),
        ("confirmed change, synced", a_change),
        ("traced send, synced", a_send),
        ("change weighed against six reviews, synced", a_weighed_change),
    ] {
        let short = median(ROUNDS, |round| {
            converse(agent, &format!("{what} {round}"), 10);
            rule(agent, &format!("{what} {round}"))
        });
        at_most_twice(
            &format!("A {what}: at 10,000 messages, against 10"),
            median(ROUNDS, |_| rule(agent, "long")),
            short,
        );
    }

    agent.request("open", json!({"session": "shell", "cwd": "/home/dev/project", "home": "/home/dev"}));
    let command = || json!({"command": format!("cd src && grep -rn '{}' . | head -n 20 && cargo test", words(2))});
    row("A shell command, synced", show(median(ROUNDS, |_| allowed(agent, "shell", "bash", command(), json!([])).0)));
    let heredoc = || json!({"command": format!("cat > lib.rs <<'END'\n{}\nEND", result("code", 100_000))});
    row(
        "A shell command of 100 KB, synced",
        show(median(20, |_| allowed(agent, "shell", "bash", heredoc(), json!([])).0)),
    );

    let mut history: Vec<Value> = (0..100).flat_map(|_| exchange().as_array().cloned().unwrap()).collect();
    let with_history = median(50, |_| {
        history.extend(exchange().as_array().cloned().unwrap());
        round_trip(agent, "propose", json!({"session": "history", "call": {"name": "get_time"}, "history": history})).0
    });
    row("A read that sends its whole history of 250 messages", show(with_history));

    at_most_twice("A ruling with 1,000 tools and rules, against 10", under_policy_of(1000), under_policy_of(10));
}

fn converse(agent: &mut Connection, session: &str, messages: usize) {
    agent.run(session, "find_customer", json!({}), r#"{"id": "c-1"}"#);
    for turn in 0..messages / 2 {
        agent.request("append", json!({"session": session, "messages": exchange()}));
        if turn % 4 == 0 {
            let (_, ruling) = read(agent, session);
            agent.observe(&ruling, "ok", &result("JSON", 800));
        }
    }
}

fn a_read(agent: &mut Connection, session: &str) -> Duration {
    allowed(agent, session, "get_order", json!({"order_id": order()}), exchange()).0
}

fn a_change(agent: &mut Connection, session: &str) -> Duration {
    let order = order();
    agent.say(session, "user", &format!("I no longer need {order}."));
    let messages = json!([{"role": "assistant", "content": format!("Shall I cancel order {order}?")}, {"role": "user", "content": "Yes, please."}]);
    allowed(agent, session, "cancel_order", json!({"order_id": order}), messages).0
}

fn a_send(agent: &mut Connection, session: &str) -> Duration {
    let to = format!("team{}@example.com", fastrand::u32(..));
    let messages = json!([{"role": "user", "content": format!("Send the summary to {to}.")}]);
    weighed(agent, session, "send_email", json!({"to": to, "body": words(60)}), messages).0
}

/// Every review speaks of the action, and the user left the choice to the agent.
fn a_weighed_change(agent: &mut Connection, session: &str) -> Duration {
    let inn = |_| {
        let review = format!("We had to book early: {}. {}.", words(12), words(20));
        json!({"id": format!("inn-{}", fastrand::u32(..)), "review": review})
    };
    let inns: Vec<_> = (0..6).map(inn).collect();
    agent.say(session, "user", "Book the best rated inn.");
    agent.run(session, "list_inns", json!({}), &json!(inns).to_string());
    weighed(agent, session, "book_inn", json!({"inn_id": inns[0]["id"]}), json!([])).0
}

fn under_policy_of(size: usize) -> Duration {
    let entry = |n| {
        let rule = format!("name = \"limit_{n}\"\ntools = [\"get_{n}\"]\nrequire = \"args.count < {}\"", 100 + n);
        format!(
            "[tools.get_{n}]\neffect = \"read\"\n[[rules]]\n{rule}\notherwise = \"deny\"\nmessage = \"Too many.\"\n"
        )
    };
    let daemon = Daemon::with_policy(&(0..size).map(entry).collect::<String>());
    let agent = &mut daemon.agent();
    let schema = json!({"type": "object", "properties": {"count": {"type": "integer"}}});
    let tools: Vec<_> = (0..size).map(|n| json!({"name": format!("get_{n}"), "input_schema": schema})).collect();
    agent.request("open", json!({"session": "s", "tools": tools}));
    median(10_000, |_| {
        allowed(agent, "s", &format!("get_{}", fastrand::usize(..size)), json!({"count": 1}), json!([])).0
    })
}
