use serde_json::{Value, json};

use super::{Files, limit, pay};
use crate::harness::{Daemon, checks, id};

const SHOP: &str = r#"
[tools.cancel_order]
after = ["find_user"]
from.order_id = ["user"]
confirm = ["order_id"]
once_within = "1h"
learn = true

[[rules]]
name = "two_a_session"
tools = ["cancel_order"]
require = 'count("cancel_order") < 2'
otherwise = "escalate"
"#;

/// A random support conversation, in OpenAI's shape.
fn conversation(random: &mut fastrand::Rng, number: usize) -> Value {
    let mut messages = Vec::new();
    for turn in 0..5 {
        let order = format!("W{}", random.u32(100..160));
        let (tool, arguments) = match random.usize(..4) {
            0 => ("find_user", json!({"name": "Ann"})),
            _ => ("cancel_order", json!({"order_id": order})),
        };
        let recital = format!("I will cancel order {order}. Shall I go ahead?");
        let talk = [("user", &*format!("Cancel order {order} please.")), ("assistant", &recital), ("user", "Yes.")]
            .map(|(role, content)| json!({"role": role, "content": content}));
        messages.extend(talk.into_iter().filter(|_| random.usize(..8) > 0));
        let call =
            json!({"id": format!("c{}", turn % 2), "function": {"name": tool, "arguments": arguments.to_string()}});
        let result = if random.usize(..4) == 0 { "Error: not possible" } else { "done" };
        messages.push(json!({"role": "tool", "tool_call_id": call["id"], "content": result}));
        messages.insert(messages.len() - 1, json!({"role": "assistant", "tool_calls": [call]}));
    }
    json!({"id": format!("chat-{number}"), "facts": {"shop": number % 12}, "messages": messages})
}

/// The daemon's verdict and checks for each call.
fn live(daemon: &Daemon, conversation: &Value) -> Vec<Value> {
    let (mut agent, session) = (daemon.agent(), &conversation["id"]);
    let mut rulings: Vec<Value> = Vec::new();
    for message in conversation["messages"].as_array().unwrap() {
        if let Some(call) = message["tool_calls"].get(0) {
            let arguments: Value = serde_json::from_str(call["function"]["arguments"].as_str().unwrap()).unwrap();
            let call = json!({"id": call["id"], "name": call["function"]["name"], "arguments": arguments});
            rulings.push(
                agent.request("propose", json!({"session": session, "call": call, "facts": conversation["facts"]})),
            );
        } else if message["role"] == "tool" {
            let result = message["content"].as_str().unwrap();
            agent.observe(rulings.last().unwrap(), if result == "done" { "ok" } else { "refused" }, result);
        } else {
            agent.request("append", json!({"session": session, "messages": [message]}));
        }
    }
    rulings.iter().map(|ruling| json!([ruling["verdict"], checks(ruling)])).collect()
}

fn dry(home: &Daemon, file: &str) -> Vec<Value> {
    home.json(&["dry-run", file]).iter().map(|line| json!([line["verdict"], checks(line)])).collect()
}

#[test]
fn dry_run_and_the_daemon_agree_call_for_call_and_all_of_it_replays() {
    let (mut daemon, files, random) = (Daemon::with_policy(SHOP), Files::new(), &mut fastrand::Rng::with_seed(5));
    let conversations: Vec<_> = (0..30).map(|number| conversation(random, number)).collect();
    let served: Vec<_> = conversations.iter().flat_map(|conversation| live(&daemon, conversation)).collect();
    let seen = Value::from(served.clone()).to_string();
    for word in ["allow", "escalate", "deny", "after", "from", "confirm", "once", "learned", "two_a_session"] {
        assert!(seen.contains(word), "no call met {word}");
    }
    let file = files.save("chats.json", json!(conversations).to_string());
    assert_eq!(dry(&daemon, &file), served);

    let report = daemon.ok(&["dry-run", &file]);
    assert!(report.starts_with("30 conversations, 150 calls") && report.contains("(had succeeded)"), "{report}");
    assert!(daemon.ok(&["replay"]).contains("150 rulings"));
    daemon.stop();
    daemon.ok(&["replay", "--policy", &files.save("same.toml", SHOP)]);
}

#[test]
fn dry_run_reads_conversations_however_they_are_saved() {
    let (home, files) = (Daemon::stopped(), Files::new());
    home.ok(&["policy", "install", &files.save("policy.toml", SHOP)]);
    let messages = conversation(&mut fastrand::Rng::with_seed(1), 0)["messages"].take();
    let lines: Vec<_> = messages.as_array().unwrap().iter().map(Value::to_string).collect();
    let plain = dry(&home, &files.save("plain.json", messages.to_string()));
    assert_eq!(plain.len(), 5);
    for saved in [
        format!("\u{feff}{}", lines.join("\r\n\r\n")),
        format!("{:#}", json!({"model": "any", "system": "Be brief.", "messages": messages})),
        json!([messages]).to_string(),
        format!("{}\n{}", r#"{"role": "system", "content": "cut in an emoji \ud83d"}"#, lines.join("\n")),
    ] {
        assert_eq!(dry(&home, &files.save("saved", &saved)), plain, "{saved}");
    }
    for (saved, cause) in [
        (format!("{}\n{{\"role\": ", lines[0]), "line 2"),
        (r#"{"messages": [{"text": "hi"}]}"#.to_owned(), "conversation 1: message 0"),
        (r#"{"role": "ASSISTANT", "content": "Hi"}"#.to_owned(), "read as untrusted text: ASSISTANT"),
        (
            messages.to_string().replacen(r#""assistant","tool_calls""#, r#""ASSISTANT","tool_calls""#, 1),
            "role \"ASSISTANT\"",
        ),
        (r#"{"type": "session_meta", "payload": {}}"#.to_owned(), "a transcript of Codex, and dry-run reads only"),
        (r#"{"sessionId": "1", "projectHash": "2", "messages": []}"#.to_owned(), "a transcript of Gemini"),
        (String::new(), "found no tool call"),
    ] {
        let said = home.fails(&["dry-run", &files.save("saved", saved)]);
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn dry_run_hears_a_transcript_of_claude_code_as_its_hooks_would() {
    let (home, files) = (Daemon::stopped(), Files::new());
    let policy = "[tools.mcp__shop__cancel]\nfrom.id = ['user', 'tool:mcp__shop__list.id']";
    home.ok(&["policy", "install", &files.save("policy.toml", policy)]);
    let row = |role: &str, content: Value, mut marks: Value| {
        let fields = [("type", role), ("sessionId", "s-1"), ("cwd", "/srv/shop")];
        fields.into_iter().for_each(|(key, value)| marks[key] = value.into());
        marks["message"] = json!({"role": role, "content": content});
        marks
    };
    let mut rows = vec![
        json!({"type": "queue-operation", "content": "Cancel #A3."}),
        row("user", "Cancel #A1.".into(), json!({"promptSource": "typed", "origin": {"kind": "human"}})),
        row("user", "Cancel #A3.".into(), json!({"promptSource": "system", "isMeta": true})),
    ];
    for (name, input, response) in [
        ("mcp__shop__list", json!({}), json!([{"type": "text", "text": r##"{"id": "#A2"}"##}])),
        ("mcp__shop__cancel", json!({"id": "#A1"}), json!("done")),
        ("mcp__shop__cancel", json!({"id": "#A2"}), json!("done")),
        ("mcp__shop__cancel", json!({"id": "#A3"}), json!("no such order")),
        ("Bash", json!({"command": "rm -r /srv/shop/build"}), json!({"stdout": ""})),
        ("Bash", json!({"command": "rm -r /srv/bank"}), json!({"stdout": ""})),
    ] {
        let id = format!("call-{}", rows.len());
        let result = json!({"type": "tool_result", "tool_use_id": id, "is_error": response == "no such order"});
        rows.push(row("assistant", json!([{"type": "tool_use", "id": id, "name": name, "input": input}]), json!({})));
        rows.push(row("user", json!([result]), json!({"toolUseResult": response})));
    }
    let file = files.save("s-1.jsonl", rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    let lines = home.json(&["dry-run", &file]);
    let told: Vec<_> = lines.iter().map(|line| json!([line["session"], line["verdict"], line["outcome"]])).collect();
    let allowed = ("allow", "ok");
    let wanted = [allowed, allowed, allowed, ("deny", "refused"), allowed, ("escalate", "ok")];
    assert_eq!(told, wanted.map(|(verdict, outcome)| json!(["s-1", verdict, outcome])));
}

#[test]
fn replay_keeps_the_words_of_a_session_that_came_under_the_named_policy_later() {
    let (daemon, files) = (Daemon::start(), Files::new());
    let mut agent = daemon.agent();
    agent.request("open", json!({"session": "s", "cwd": "/srv/bank"}));
    agent.say("s", "user", "Pay 5.");
    pay(&mut agent, "s", 1);
    let bank = files.save("bank.toml", "folders = ['/srv/bank']\n[tools.pay]\nfrom.amount = ['user']");
    daemon.ok(&["policy", "install", &bank]);
    assert_eq!([5, 6].map(|amount| pay(&mut agent, "s", amount)["verdict"].clone()), ["allow", "deny"]);
    assert!(daemon.ok(&["replay", "--policy", &bank, "--of", "bank"]).contains("2 rulings"));
}

#[test]
fn replay_lists_the_verdicts_that_a_new_policy_would_change() {
    let (daemon, files) = (Daemon::with_policy(&limit(100)), Files::new());
    let mut agent = daemon.agent();
    let [_, repeat, middling, large] = [5, 5, 50, 500].map(|amount| pay(&mut agent, "s", amount));
    let new = "[tools.pay]\nonce = true\n[[rules]]\nname = 'odd'\nrequire = 'args.amount != 50'\notherwise = 'deny'";
    let output = daemon.run(&["replay", "--json", "--policy", &files.save("new.toml", new)]);
    assert_eq!(output.status.code(), Some(1));
    let lines = String::from_utf8(output.stdout).unwrap();
    let changes = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let changes: Vec<_> = changes.map(|it| json!([it["decision"], it["recorded"], it["verdict"]])).collect();
    let wanted = [(repeat, "allow", "escalate"), (middling, "allow", "deny"), (large, "deny", "allow")];
    assert_eq!(changes, wanted.map(|(ruling, recorded, now)| json!([id(&ruling), recorded, now])));
}

#[test]
fn replay_covers_approvals_and_counts_what_was_erased() {
    let daemon = Daemon::with_policy("[tools.pay]\nonce = true");
    let mut agent = daemon.agent();
    let [_, _, repeat] = ["gone", "kept", "kept"].map(|session| pay(&mut agent, session, 5));
    daemon.ok(&["approve", id(&repeat)]);
    assert_eq!(agent.wait(&repeat, 10_000)["verdict"], "allow");
    daemon.operator().request("prune", json!({"session": "gone"}));
    let said = daemon.ok(&["replay"]);
    assert!(said.contains("3 rulings") && said.contains("1 erased"), "{said}");
}

#[test]
fn replay_names_a_damaged_entry_and_can_keep_to_one_named_policy() {
    let (mut daemon, files) = (Daemon::with_policy(&limit(100)), Files::new());
    let strict = files.save("strict.toml", limit(1));
    daemon.ok(&["policy", "install", &strict]);
    daemon.agent().request("open", json!({"session": "strict", "policy": "strict"}));
    let [ruling, _] = ["plain", "strict"].map(|session| pay(&mut daemon.agent(), session, 77));
    daemon.stop();
    assert!(daemon.fails(&["replay", "--policy", &strict]).contains("allow -> deny"));
    assert!(daemon.ok(&["replay", "--policy", &strict, "--of", "strict"]).contains("1 ruling:"));

    let segments = std::fs::read_dir(daemon.home().join("ledger")).unwrap().map(|file| file.unwrap().path());
    for path in segments.filter(|path| path.extension().is_some_and(|it| it == "jsonl")) {
        std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replacen(r#""amount":77"#, r#""amount":78"#, 1))
            .unwrap();
    }
    let said = daemon.fails(&["replay"]);
    assert!(said.contains(&format!("entry {}", &id(&ruling)[2..])), "{said}");
}
