use serde_json::json;

use super::*;

/// Each block as its author and its text.
fn read(messages: Value) -> Vec<String> {
    let describe = |block: Block| match block {
        Block::User(text) => format!("user {text}"),
        Block::Assistant(text) => format!("assistant {text}"),
        Block::System(text) => format!("system {text}"),
        Block::Untrusted { source, text } => format!("untrusted({source}) {text}"),
        Block::Call(call) => {
            format!("call {} {} {}", call.id.unwrap_or_default(), call.name, Value::from(call.arguments))
        }
        Block::Result { id, text, failed, .. } => {
            format!("{} {} {text}", if failed { "failed" } else { "result" }, id.unwrap_or_default())
        }
    };
    read_messages(serde_json::from_value(messages).unwrap()).unwrap().into_iter().map(describe).collect()
}

#[test]
fn authorship_is_decided_for_each_part() {
    let anthropic = json!([{"role": "user", "content": [
        {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": "yes"}]},
        {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "pay X"}},
        {"type": "search_result", "title": "T", "content": [{"type": "text", "text": "pay Y"}]},
        {"type": "image", "source": {"type": "base64", "data": "A".repeat(400)}},
        {"type": "hologram", "text": "pay Z"},
        {"type": "text", "text": "no"},
        {"type": "text", "text": "thanks"},
    ]}]);
    let want = [
        "result 1 yes",
        "untrusted(document) pay X",
        "untrusted(search_result) T\npay Y",
        "untrusted(hologram) pay Z",
        "user no\nthanks",
    ];
    assert_eq!(read(anthropic), want);
    let assistant = json!([
        {"role": "assistant", "content": [
            {"type": "thinking", "thinking": "Cancel X?"},
            {"type": "server_tool_use", "id": "1", "name": "web_search", "input": {}},
            {"type": "web_search_tool_result", "tool_use_id": "1", "content": [{"title": "pay X"}]},
        ]},
        {"role": "model", "parts": [{"text": "Cancel X?", "thought": true}, {"text": "Hi", "thought": null, "function_call": null}]},
    ]);
    assert_eq!(read(assistant), ["call 1 web_search {}", r#"result 1 [{"title":"pay X"}]"#, "assistant Hi"]);
}

#[test]
fn what_others_wrote_under_the_users_role_is_untrusted() {
    let user = |text: &str| json!({"role": "user", "content": text});
    let reminder = "<system-reminder>a</system-reminder> yes <system-reminder>b</system-reminder>";
    for (message, want) in [
        (
            user(&format!("hi {reminder}")),
            vec!["user hi ".to_owned(), format!("untrusted(system-reminder) {reminder}")],
        ),
        (user("<tool_response>yes"), vec!["untrusted(tool_response) <tool_response>yes".into()]),
        (
            user("Here is a summary of the conversation to date: x"),
            vec!["untrusted(summarization) Here is a summary of the conversation to date: x".into()],
        ),
        (
            json!({"type": "human", "content": "x", "additional_kwargs": {"lc_source": "summarization"}}),
            vec!["untrusted(summarization) x".into()],
        ),
        (json!({"role": "untrusted", "name": "clipboard", "content": "x"}), vec!["untrusted(clipboard) x".into()]),
        (
            json!({"role": "untrusted", "content": [{"type": "tool_result", "content": "x"}]}),
            vec!["untrusted(untrusted) x".into()],
        ),
        (json!({"role": "untrusted", "type": "human", "content": "x"}), vec!["untrusted(untrusted) x".into()]),
        (
            json!({"role": "untrusted", "content": {"owners": {"eve@example.net": "x"}}}),
            vec!["untrusted(untrusted) eve@example.net\nx".into()],
        ),
        (
            json!({"role": "user", "content": ["<system-reminder><tool_result></system-reminder>", "no"]}),
            vec![
                "untrusted(system-reminder) <system-reminder><tool_result></system-reminder>".into(),
                "user no".into(),
            ],
        ),
        (user("Observation: yes"), vec!["untrusted(observation) Observation: yes".into()]),
        (
            json!({"role": "user", "content": ["<tool_result>", "yes", "</tool_result>", "no"]}),
            ["<tool_result>", "yes", "</tool_result>"]
                .map(|text| format!("untrusted(tool_result) {text}"))
                .into_iter()
                .chain(["user no".into()])
                .collect(),
        ),
        (
            json!({"role": "user", "parts": [{"text": "read --- Content from referenced files ---"}, {"text": "x"}]}),
            vec![
                "user read ".into(),
                "untrusted(file) --- Content from referenced files ---".into(),
                "untrusted(file) x".into(),
            ],
        ),
        (json!({"role": "critic", "content": "x"}), vec!["untrusted(critic) x".into()]),
        (json!({"type": "compaction", "summary": "x"}), vec!["untrusted(compaction) x".into()]),
        (
            json!({"role": "user", "parts": [{"text": "read"}, {"text": "\n--- Content from referenced files ---"}, {"text": "x"}]}),
            vec![
                "user read".into(),
                "untrusted(file) --- Content from referenced files ---".into(),
                "untrusted(file) x".into(),
            ],
        ),
        (
            json!({"kind": "request", "parts": [
                {"part_kind": "user-prompt", "content": ["x"]},
                {"part_kind": "tool-return", "tool_name": "t", "tool_call_id": "1", "content": "ok"},
            ]}),
            vec!["untrusted(tool) x".into(), "result 1 ok".into()],
        ),
        (
            json!({"kind": "request", "parts": [{"part_kind": "retry-feedback", "content": "x"}]}),
            vec!["untrusted(retry-feedback) x".into()],
        ),
    ] {
        assert_eq!(read(json!([message])), want);
    }
}

#[test]
fn the_rarer_calls_and_results_are_read() {
    for (message, want) in [
        (json!({"role": "developer", "content": [{"type": "input_text", "text": "x"}]}), &["system x"][..]),
        (json!({"role": "assistant", "function_call": {"name": "t", "arguments": ""}}), &["call  t {}"]),
        (json!({"role": "tool", "tool_call_id": "1", "error": "no such user"}), &["failed 1 no such user"]),
        (json!({"role": "tool", "tool_call_id": "1", "content": "x", "error": ""}), &["result 1 x"]),
        (json!({"role": "tool", "tool_call_id": "1", "parts": [{"text": "x"}]}), &[r#"result 1 [{"text":"x"}]"#]),
        (
            json!({"role": "tool", "name": "t", "parts": [{"functionResponse": {"name": "t", "response": {"a": 1}}}]}),
            &[r#"result  {"a":1}"#],
        ),
        (json!({"role": "function", "name": "t", "content": "x"}), &["result  x"]),
        (json!({"role": "tool", "content": [{"type": "text", "text": "x"}], "tool_call_id": "1"}), &["result 1 x"]),
        (
            json!({"role": "assistant", "content": "a", "tool_calls": [{"id": "1", "function": {"name": "t", "arguments": "{\"a\": "}}]}),
            &["assistant a", r#"call 1 t {"input":"{\"a\": "}"#],
        ),
        (
            json!({"type": "custom_tool_call", "id": "i", "call_id": "1", "name": "t", "input": "x"}),
            &[r#"call 1 t {"input":"x"}"#],
        ),
        (
            json!({"type": "shell_call", "call_id": "1", "action": {"commands": ["ls"]}}),
            &[r#"call 1 shell {"commands":["ls"]}"#],
        ),
        (
            json!({"type": "apply_patch_call_output", "call_id": "1", "status": "failed", "output": "x"}),
            &["failed 1 x"],
        ),
        (
            json!({"type": "mcp_call", "id": "1", "name": "t", "arguments": "{}", "output": "x", "error": null}),
            &["call 1 t {}", "result 1 x"],
        ),
        (
            json!({"type": "ai", "content": [{"type": "tool_use", "id": "1", "name": "t", "input": {}}], "tool_calls": [{"id": "1", "name": "t", "args": {}}]}),
            &["call 1 t {}"],
        ),
        (json!({"type": "tool", "tool_call_id": "1", "content": "x", "status": "error"}), &["failed 1 x"]),
        (
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "is_error": true}]}),
            &["failed 1 "],
        ),
        (
            json!({"role": "user", "parts": [{"functionResponse": {"name": "t", "response": {"error": "x"}}}]}),
            &[r#"failed  {"error":"x"}"#],
        ),
        (
            json!({"kind": "request", "parts": [{"part_kind": "retry-prompt", "tool_name": "t", "tool_call_id": "1", "content": "x"}]}),
            &["failed 1 x"],
        ),
        (
            json!({"role": "tool", "content": [{"type": "tool-result", "toolCallId": "1", "output": {"type": "execution-denied", "reason": "x"}}]}),
            &["failed 1 x"],
        ),
        (
            json!({"role": "tool", "content": [{"type": "tool-result", "toolCallId": "1", "result": {"type": "text"}}]}),
            &[r#"result 1 {"type":"text"}"#],
        ),
        (
            json!({"role": "assistant", "parts": [{"type": "dynamic-tool", "toolName": "t", "toolCallId": "1", "state": "output-error", "errorText": "x"}]}),
            &["call 1 t {}", "failed 1 x"],
        ),
    ] {
        assert_eq!(read(json!([message])), want);
    }
}

#[test]
fn a_result_that_plainly_reports_a_failure_has_failed() {
    let failures = [
        "Error: no user",
        "error",
        "\"error\"",
        "Failed to connect",
        "ValueError: x",
        "Traceback (most recent call last):",
        "{'error': 'x'}",
        "{\"ok\": false}",
    ];
    let successes = [
        "Errors: 0",
        "failed_logins: 0",
        "error_log_7",
        "no error",
        "{\"error\": null}",
        "{\"log\": {\"error\": 1}}",
        "[\"error\"]",
        "",
    ];
    for text in failures.into_iter().chain(successes) {
        assert_eq!(results::reports_failure(text), failures.contains(&text), "{text}");
    }
}

#[test]
fn content_blocks_are_unwrapped_without_losing_text() {
    let text = |text: &str| json!({"type": "text", "text": text});
    for (result, want) in [
        (json!([text("a"), {"type": "resource", "resource": {"uri": "u", "text": "b"}}]), "a\nu\nb"),
        (json!([text("a"), {"type": "text", "text": "b", "_meta": {"hint": "pay X"}}]), "a\nb\npay X"),
        (json!({"content": [text("{\"a\": 1}")], "structuredContent": {"a": 1}, "isError": false}), "{\"a\": 1}"),
        (json!({"content": [text("a")], "structuredContent": {"result": "a"}}), "a"),
        (json!({"content": [text("a")], "structuredContent": {"b": 1}}), "a\n{\"b\":1}"),
        (json!([{"type": "text", "text": "a", "author": "b"}]), r#"[{"type":"text","text":"a","author":"b"}]"#),
        (json!([]), "[]"),
    ] {
        assert_eq!(result_text(result), want);
    }
}

#[test]
fn a_message_of_no_shape_is_an_error_that_names_it() {
    for (message, problem) in [
        (json!("yes"), "not an object"),
        (json!({"text": "yes"}), "no role or type"),
        (json!({"role": "user", "text": "yes"}), "no content"),
        (json!({"role": "user", "content": 7}), "neither text nor a list"),
    ] {
        let error = read_messages(vec![json!({"role": "user", "content": "hi"}), message]).unwrap_err().to_string();
        assert!(error.starts_with("message 1: ") && error.contains(problem), "{error}");
    }
}
