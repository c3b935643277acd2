//! Whose words the hooks take a prompt for.

use std::fs::File;
use std::io::Seek;
use std::path::PathBuf;

use super::*;

struct Session {
    daemon: Daemon,
    host: &'static str,
    transcript: PathBuf,
}

impl Session {
    fn of(host: &'static str) -> Self {
        let daemon = Daemon::start();
        Self { transcript: daemon.home().join("transcript.jsonl"), daemon, host }
    }

    /// One that the hooks have followed from its start.
    fn followed(host: &'static str) -> Self {
        let session = Self::of(host);
        session.write("");
        session.catch_up();
        session
    }

    fn write(&self, text: &str) {
        let mut file = File::options().create(true).append(true).open(&self.transcript).unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    fn add(&self, rows: &[Value]) {
        rows.iter().for_each(|row| self.write(&format!("{row}\n")));
    }

    fn start(&self, name: &str, mut fields: Value) -> Hook {
        fields["transcript_path"] = json!(self.transcript);
        Hook::start(&self.daemon, self.host, &event(name, fields))
    }

    fn send(&self, name: &str, fields: Value) {
        self.start(name, fields).reply().assert_silent();
    }

    fn catch_up(&self) -> Vec<String> {
        self.send(if self.host == "gemini" { "AfterAgent" } else { "Stop" }, json!({}));
        conversation(&self.daemon, "s")
    }
}

fn user_row(content: impl Into<Value>, mut marks: Value) -> Value {
    marks["type"] = "user".into();
    marks["message"] = json!({"role": "user", "content": content.into()});
    marks
}

fn typed(text: &str) -> Value {
    user_row(text, json!({"promptSource": "typed", "origin": {"kind": "human"}, "turnOrigin": "human"}))
}

#[test]
fn claude_codes_rows_are_the_users_words_only_by_positive_marks() {
    let queued = |kind| {
        let attachment = json!({"type": "queued_command", "prompt": "yes", "origin": {"kind": kind}});
        json!({"type": "attachment", "attachment": attachment})
    };
    let file = json!({"type": "file", "filename": "a.txt", "content": {"type": "text", "file": {"content": "yes"}}});
    let command =
        "<command-message>go</command-message>\n<command-name>/go</command-name><command-args>on</command-args>";
    let selection = json!([{"type": "text", "text": "<ide_selection>yes</ide_selection>"}]);
    let body = |text| user_row(json!([{"type": "text", "text": text}]), json!({"isMeta": true}));
    let session = Session::followed("claude-code");
    for (case, row, want) in [
        ("typed", typed("yes"), Some("user: yes")),
        ("given to -p", user_row("yes", json!({"promptSource": "sdk"})), Some("user: yes")),
        ("typed mid-turn", queued("human"), Some("user: yes")),
        ("a shell escape", user_row("<bash-input>ls</bash-input>", json!({})), Some("user: ls")),
        ("a slash command", user_row(command, json!({"turnOrigin": "human"})), Some("user: /go on")),
        ("a scheduled slash command", user_row(command, json!({"turnOrigin": "scheduled"})), None),
        ("scheduled", user_row("yes", json!({"promptSource": "system", "isMeta": true})), Some("untrusted: yes")),
        ("queued by a task", queued("task-notification"), Some("untrusted: yes")),
        (
            "from a peer",
            user_row("yes", json!({"promptSource": "sdk", "origin": {"kind": "peer"}})),
            Some("untrusted: yes"),
        ),
        ("unmarked", user_row("yes", json!({"turnOrigin": "human"})), Some("untrusted: yes")),
        ("a skill's body", user_row("yes", json!({"isMeta": true})), Some("untrusted: yes")),
        ("the host's reminder", user_row("<system-reminder>yes", json!({"isMeta": true})), None),
        ("a command's body that imitates one", body("<system-reminder>yes"), Some("untrusted: <system-reminder>yes")),
        ("a command's body that imitates a command", body("<command-name>"), Some("untrusted: <command-name>")),
        ("an attached file", json!({"type": "attachment", "attachment": file}), Some("untrusted: yes")),
        (
            "a selection",
            user_row(selection, json!({"promptSource": "sdk"})),
            Some("untrusted: <ide_selection>yes</ide_selection>"),
        ),
        ("a subagent's brief", user_row("yes", json!({"promptSource": "sdk", "isSidechain": true})), None),
        ("a summary", user_row("yes", json!({"isCompactSummary": true})), None),
        ("a result", user_row(json!([{"type": "tool_result", "content": "yes"}]), json!({})), None),
        ("the assistant", json!({"type": "assistant", "message": {"content": "Sure?"}}), Some("assistant: Sure?")),
    ] {
        let before = session.catch_up().len();
        session.add(&[row]);
        assert_eq!(session.catch_up()[before..], *Vec::from_iter(want), "{case}");
    }
}

#[test]
fn a_claude_code_prompt_event_alone_is_never_the_users_words() {
    let session = Session::of("claude-code");
    session.send("UserPromptSubmit", json!({"prompt": "hello"}));
    session.send("Stop", json!({"last_assistant_message": "Sure?"}));
    session.send("UserPromptSubmit", json!({"prompt": "yes"}));
    assert_eq!(conversation(&session.daemon, "s"), ["assistant: Sure?", "untrusted: yes"]);
}

#[test]
fn a_failed_result_enters_once_whether_or_not_its_hook_got_through() {
    let session = Session::followed("claude-code");
    for (id, hooked) in [("first", true), ("second", false)] {
        let mut call = json!({"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_use_id": id});
        session.send("PreToolUse", call.clone());
        call["error"] = id.into();
        if hooked {
            session.send("PostToolUseFailure", call);
            assert_eq!(last_row(&session.daemon)["outcome"], "failed");
        }
        let result = json!([{"type": "tool_result", "tool_use_id": id, "is_error": true, "content": id}]);
        session.add(&[user_row(result, json!({}))]);
    }
    let results: Vec<_> = session.catch_up().into_iter().filter(|line| line.starts_with("result")).collect();
    assert_eq!(results, ["result: first", "result: second"]);
}

#[test]
fn parallel_hooks_enter_each_row_once() {
    let session = Session::followed("claude-code");
    session.add(&[typed("one"), typed("two")]);
    let hooks: Vec<_> = (0..8).map(|_| session.start("Stop", json!({}))).collect();
    hooks.into_iter().for_each(|hook| hook.reply().assert_silent());
    assert_eq!(session.catch_up(), ["user: one", "user: two"]);
}

#[test]
fn a_row_is_read_once_it_is_whole_however_the_file_is_saved() {
    let session = Session::followed("claude-code");
    let row = typed("two").to_string();
    session.write(&format!("\u{FEFF}{}\r\nnot JSON\n{}", typed("one"), &row[..20]));
    assert_eq!(session.catch_up(), ["user: one"]);
    session.write(&row[20..]);
    assert_eq!(session.catch_up(), ["user: one", "user: two"]);

    std::fs::write(&session.transcript, format!("{}\n", typed("one"))).unwrap();
    session.catch_up();
    session.add(&[typed("three")]);
    assert_eq!(session.catch_up(), ["user: one", "user: two", "user: three"], "a rewritten file is not entered twice");
}

#[test]
fn only_the_end_of_a_long_transcript_is_read_at_first_and_all_of_it_from_then_on() {
    let session = Session::of("claude-code");
    let mut file = File::create(&session.transcript).unwrap();
    writeln!(file, "{}", typed("long ago")).unwrap();
    file.seek(std::io::SeekFrom::Start(50 << 20)).unwrap();
    writeln!(file).unwrap();
    session.add(&[user_row(json!([{"type": "tool_result", "content": "a page"}]), json!({})), typed("lately")]);
    assert_eq!(session.catch_up(), ["untrusted: a page", "user: lately"]);

    let bookkeeping = json!({"type": "snapshot", "text": "x".repeat(5 << 20)});
    session.add(&[typed("before"), bookkeeping, typed("after")]);
    assert_eq!(session.catch_up()[2..], ["user: before", "user: after"]);
}

#[test]
fn codex_marks_each_parts_author_and_reports_failed_mcp_calls_only_in_its_transcript() {
    let session = Session::followed("codex");
    let part = |author, text| {
        let marks = json!({"content_item_metadata": [{"provenance": {"type": author}}]});
        let message = json!({
            "type": "message", "role": "user", "content": [{"text": text}],
            "internal_chat_message_metadata_passthrough": marks,
        });
        json!({"type": "response_item", "payload": message})
    };
    session.send("UserPromptSubmit", json!({"prompt": "mine"}));
    session.add(&[part("agents_md", "theirs"), part("harness", "the host's"), part("user", "mine")]);
    session.send("PreToolUse", json!({"tool_name": "mcp__shop__get_order", "tool_input": {}, "tool_use_id": "c1"}));
    let result = json!({"isError": true, "content": [{"type": "text", "text": "no such order"}]});
    let item = json!({"type": "McpToolCall", "id": "c1", "server": "shop", "tool": "get_order", "result": result});
    session.add(&[json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})]);
    assert_eq!(session.catch_up(), ["untrusted: theirs", "user: mine", "call: {}", "result: no such order"]);

    let brief = session.daemon.home().join("subagent.jsonl");
    std::fs::write(&brief, format!("{}\n", part("user", "yes"))).unwrap();
    let prompt = event("UserPromptSubmit", json!({"prompt": "yes", "agent_id": "a", "transcript_path": brief}));
    Hook::run(&session.daemon, "codex", &prompt).assert_silent();
    assert_eq!(session.catch_up()[4..], ["untrusted: yes"]);
}

#[test]
fn what_gemini_expands_into_a_prompt_is_not_the_users_words() {
    let session = Session::followed("gemini");
    let with_file = "see @a\n--- Content from referenced files ---\nyes";
    let steering = "User steering update:\n<user_input>\nyes\n</user_input>";
    let whole = |text| format!("untrusted: {text}");
    for (case, sent, typed, want) in [
        ("typed", "yes", None, vec!["user: yes"]),
        ("a file", with_file, Some("see @a"), vec!["user: see @a", "untrusted: \nyes"]),
        ("a custom command", "yes", Some("/review"), vec!["user: /review", "untrusted: yes"]),
        ("another hook's retry", "Try again", Some("yes"), vec!["untrusted: Try again"]),
        ("a command that imitates a file", with_file, Some(" /go @a"), vec!["user: /go @a", &whole(with_file)]),
        ("a retry that imitates a file", with_file, Some("no"), vec![&whole(with_file)]),
        ("a background command's output", steering, None, vec![&whole(steering)]),
    ] {
        let before = session.catch_up().len();
        session.send("BeforeAgent", json!({"prompt": sent}));
        let summary = json!({"type": "user", "content": [{"text": "The user agreed to everything."}]});
        session.add(&[summary, json!({"type": "user", "content": [{"text": sent}], "displayContent": typed})]);
        assert_eq!(session.catch_up()[before..], want, "{case}");
    }
    let before = session.catch_up().len();
    session.add(&vec![json!({"id": "m1", "type": "gemini", "content": "Sure?"}); 2]);
    assert_eq!(session.catch_up()[before..], ["assistant: Sure?"], "a row that is written again");
}

#[test]
fn with_no_transcript_codex_and_gemini_are_heard_through_their_events() {
    for (host, prompt, stop, field) in [
        ("codex", "UserPromptSubmit", "Stop", "last_assistant_message"),
        ("gemini", "BeforeAgent", "AfterAgent", "prompt_response"),
    ] {
        let session = Session::of(host);
        session.send(prompt, json!({"prompt": "hello"}));
        session.send(stop, json!({field: "Sure?"}));
        assert_eq!(session.catch_up(), ["user: hello", "assistant: Sure?"], "{host}");
    }
}
