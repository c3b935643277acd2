//! Generated conversations and results.

use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::Connection;
use crate::table::timed;

pub const POLICY: &str = r#"
[tools.cancel_order]
after = ["find_customer"]
from.order_id = ["user", "tool:find_customer"]
confirm = ["order_id"]
once = ["order_id"]

[[rules]]
name = "soft_limit"
tools = ["pay"]
require = "args.amount <= 100"
otherwise = "escalate"
message = "Over the soft limit."
"#;

const WORDS: &str = "the a of to and in is you that it for on are with as your this have from or had by not but what all \
    were we when can said there use an each which do how their if will up other about out many then them these so some \
    would make like into time has look more write go see number no way could people my than first been call who its now \
    find long down day did get come made may part order delivery account payment please send report system user message \
    token previous important note service address café größe 東京 invoice meeting budget review key request result";

pub fn words(count: usize) -> String {
    static LIST: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| WORDS.split_whitespace().collect());
    (0..count).map(|_| *fastrand::choice(LIST.iter()).unwrap()).collect::<Vec<_>>().join(" ")
}

pub fn order() -> String {
    format!("#W{}", fastrand::u32(1_000_000..10_000_000))
}

/// One message of the assistant and one of the user.
pub fn exchange() -> Value {
    json!([
        {"role": "assistant", "content": format!("I see order {}: {}. {}?", order(), words(25), words(12))},
        {"role": "user", "content": format!("{}.", words(18))},
    ])
}

pub const KINDS: [&str; 4] = ["prose", "JSON", "YAML", "code"];

pub fn result(kind: &str, bytes: usize) -> String {
    let name = || words(2).replace(' ', "_");
    let piece = || match kind {
        "prose" => format!("{}, {}. {} {}.\n\n", words(9), words(14), words(11), fastrand::u16(..)),
        "JSON" => format!(
            "{},",
            json!({"id": order(), "price": f64::from(fastrand::u16(..)) / 100.0, "tags": [words(1), words(1)], "note": words(12)})
        ),
        "YAML" => {
            format!("- id: '{}'\n  sender: {}@example.com\n  read: true\n  body: {}\n", order(), name(), words(16))
        }
        _ => format!(
            "/// {}.\nfn {}(key: &str) -> u32 {{\n    let {} = lookup(key, {})?;\n}}\n\n",
            words(9),
            name(),
            name(),
            fastrand::u16(..)
        ),
    };
    let mut text = String::new();
    while text.len() < bytes {
        text += &piece();
    }
    if kind == "JSON" { format!("[{}]", text.trim_end_matches(',')) } else { text }
}

/// Times one round trip. The line is made before the clock starts; the reply is parsed before it stops.
pub fn round_trip(agent: &mut Connection, method: &str, params: Value) -> (Duration, Value) {
    let line = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
    let (took, mut reply) = timed(|| {
        agent.send_line(&line);
        agent.read()
    });
    assert!(reply["error"].is_null(), "{reply}");
    (took, reply["result"].take())
}

/// Times a ruling that must come out as `allow`.
pub fn allowed(
    agent: &mut Connection,
    session: &str,
    tool: &str,
    arguments: Value,
    messages: Value,
) -> (Duration, Value) {
    let (took, ruling) = weighed(agent, session, tool, arguments, messages);
    assert_eq!(ruling["verdict"], "allow", "{ruling}");
    (took, ruling)
}

/// Times a ruling on a change after random text, which may amount to an order. Either verdict is synced.
pub fn weighed(
    agent: &mut Connection,
    session: &str,
    tool: &str,
    arguments: Value,
    messages: Value,
) -> (Duration, Value) {
    let params = json!({"session": session, "call": {"name": tool, "arguments": arguments}, "messages": messages});
    let (took, ruling) = round_trip(agent, "propose", params);
    assert_ne!(ruling["verdict"], "deny", "{ruling}");
    if ruling["verdict"] == "escalate" {
        agent.request("withdraw", json!({"decision": ruling["decision"]}));
    }
    (took, ruling)
}

pub fn read(agent: &mut Connection, session: &str) -> (Duration, Value) {
    allowed(agent, session, "get_order", json!({"order_id": order()}), json!([]))
}

/// A side effect that no policy speaks of: it waits for the disk, and little else.
pub fn write(agent: &mut Connection, session: &str) -> Duration {
    allowed(agent, session, "update_note", json!({"text": words(5)}), json!([])).0
}
