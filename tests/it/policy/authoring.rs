use serde_json::json;

use super::Files;
use crate::harness::Daemon;

fn tools(files: &Files) -> String {
    let object = |properties| json!({"type": "object", "properties": properties});
    let mut refund = object(json!({
        "order_id": {"type": "string"},
        "amount": {"type": "number"},
        "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}},
        "extra": {"type": "object"},
    }));
    refund["$defs"] = json!({"line": object(json!({"sku": {"type": "string"}}))});
    let tools = json!([
        {"type": "function", "function": {"name": "refund_order", "parameters": refund}},
        {"name": "get_order", "description": "Looks up.\u{1b}[2J\nmode = 'shadow'", "input_schema": object(json!({"order_id": {}}))},
        {"name": "mail.send[\"*\"]\n", "inputSchema": object(json!({"to": {"type": "string"}, "list.id": {}}))},
    ]);
    files.save("tools.json", format!("\u{feff}{tools}"))
}

#[test]
fn a_draft_is_valid_as_it_is_and_with_every_suggestion_taken() {
    let (home, files) = (Daemon::stopped(), Files::new());
    let tools = tools(&files);
    let draft = home.ok(&["policy", "init", &tools]);
    assert!(
        draft.contains("[tools.get_order]\neffect = \"read\"") && draft.contains("# after = [\"get_order\"]"),
        "{draft}"
    );
    assert!(!draft.contains(['\u{1b}']) && !draft.contains("'shadow'"), "{draft}");
    for text in [draft.replace("\n# ", "\n"), draft] {
        assert!(home.ok(&["policy", "check", &files.save("draft.toml", text), "--tools", &tools]).contains("3 tools"));
    }
}

#[test]
fn check_points_at_every_name_that_matches_nothing() {
    let (home, files) = (Daemon::stopped(), Files::new());
    let policy = files.save(
        "shop.toml",
        r#"[tools.refund_order]
        after = ["get_ordr"]
        from.lines.skus = ["tool:get_order.sku"]
        from.extra.anything = ["user"]
        once = ["order_id", "lines.*.sku", "amount.value"]
        [tools."cancel_*"]
        [[rules]]
        name = "limit"
        tools = ["refund_order"]
        require = 'args.amout < 5 && has_result("get_order", {"orderid": args.order_id})'
        otherwise = "deny""#,
    );
    home.ok(&["policy", "check", &policy]);
    let said = home.fails(&["policy", "check", &policy, "--tools", &tools(&files)]);
    let mistakes: Vec<_> = said.lines().filter_map(|line| line.strip_prefix(&policy)).collect();
    let wanted = [
        ":2: no tool is named `get_ordr`; did you mean `get_order`?",
        ":3: `refund_order` has no argument `lines.skus`; did you mean `sku`?",
        ":5: `refund_order` has no argument `amount.value`",
        ":6: `cancel_*` matches no tool",
        ":10: `get_order` has no argument `orderid`; did you mean `order_id`?",
        ":10: `refund_order` has no argument `amout`; did you mean `amount`?",
    ];
    assert!(
        mistakes.len() == wanted.len() && mistakes.iter().zip(wanted).all(|(got, want)| got.starts_with(want)),
        "{said}"
    );
}

#[test]
fn a_broken_policy_is_not_installed() {
    let (home, files) = (Daemon::stopped(), Files::new());
    let broken = files.save("shop.toml", "\nmode = 'off'");
    assert!(home.fails(&["policy", "check", &broken, "--json"]).contains(r#""line":2"#));
    assert!(home.fails(&["policy", "install", &broken]).contains("line 2"));
    assert!(home.fails(&["policy", "install", &files.save("ok.toml", "#"), "--name", "../up"]).contains("cannot name"));
    assert_eq!(home.json(&["policy", "list"]).len(), 1);
}
