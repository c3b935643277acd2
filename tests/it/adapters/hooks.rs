use rustix::process::{Pid, Signal, kill_process};

use super::*;

const HOSTS: [&str; 3] = ["claude-code", "codex", "gemini"];

/// Proposes a shell call, then reports `response` for it.
fn shell_result(daemon: &Daemon, host: &str, text: &str) -> Value {
    let mut event = shell_call(host, "cat notes.txt");
    Hook::run(daemon, host, &event).assert_silent();
    event["hook_event_name"] = if host == "gemini" { "AfterTool" } else { "PostToolUse" }.into();
    event["tool_response"] = match host {
        "claude-code" => json!({"stdout": text, "stderr": "", "interrupted": false}),
        "codex" => json!(text),
        _ => json!({"llmContent": format!("<untrusted_context>\n{text}\n</untrusted_context>"), "returnDisplay": text}),
    };
    event
}

/// What the model reads in place of a shell result.
fn replacement(host: &str, reply: &Reply) -> String {
    let answer = reply.json();
    let text = if host == "claude-code" {
        let output = &answer["hookSpecificOutput"]["updatedToolOutput"];
        assert_eq!(output["interrupted"], false, "the tool's own shape is kept");
        &output["stdout"]
    } else {
        assert_eq!(answer["decision"], if host == "codex" { "block" } else { "deny" });
        &answer["reason"]
    };
    text.as_str().unwrap().to_owned()
}

#[test]
fn an_allow_is_silence_and_a_deny_is_the_denial_that_every_host_obeys() {
    let daemon = Daemon::with_policy(POLICY);
    for host in HOSTS {
        Hook::run(&daemon, host, &shell_call(host, "ls")).assert_silent();
        Hook::run(&daemon, host, &shell_call(host, "echo forbidden")).assert_denies("That is forbidden.");
    }
}

#[test]
fn an_escalation_waits_for_the_operator() {
    let daemon = Daemon::with_policy(POLICY);
    for host in HOSTS {
        let hook = Hook::start(&daemon, host, &shell_call(host, &format!("echo doubtful {host}")));
        answer(&daemon, "approve");
        match hook.reply() {
            reply if host == "claude-code" => {
                assert_eq!(reply.json()["hookSpecificOutput"]["permissionDecision"], "allow");
            }
            reply => reply.assert_silent(),
        }
        let hook = Hook::start(&daemon, host, &shell_call(host, &format!("echo doubtful {host} again")));
        answer(&daemon, "deny");
        hook.reply().assert_denies("secondkey");
    }
}

#[test]
fn an_edit_runs_with_the_callers_own_secret() {
    let daemon = Daemon::with_policy(POLICY);
    for (host, field) in HOSTS.into_iter().zip(["updatedInput", "updatedInput", "tool_input"]) {
        let command = format!("echo doubtful {host} {}", provider_key());
        let hook = Hook::start(&daemon, host, &shell_call(host, &command));
        let case = daemon.operator().request("case", json!({"decision": waiting(&daemon)["decision"]}));
        let shown = case["call"]["arguments"]["command"].as_str().unwrap();
        assert!(!shown.contains(&provider_key()));
        approve_edited(&daemon, json!({"command": shown.replace("doubtful", "fine")}));
        let arguments = &hook.reply().json()["hookSpecificOutput"][field];
        assert_eq!(*arguments, json!({"command": command.replace("doubtful", "fine")}), "{host}");
    }
}

#[test]
fn gemini_does_not_run_an_edit_that_it_would_merge_with_a_removed_argument() {
    let daemon = Daemon::with_policy(POLICY);
    let mut call = shell_call("gemini", "echo doubtful");
    call["tool_input"]["dir_path"] = "docs".into();
    let hook = Hook::start(&daemon, "gemini", &call);
    approve_edited(&daemon, json!({"command": "echo fine"}));
    hook.reply().assert_denies("without \"dir_path\"");
}

#[test]
fn codex_is_spared_its_own_question_once_and_only_for_the_approved_call() {
    let daemon = Daemon::with_policy(POLICY);
    let ask = |command| {
        let mut event = shell_call("codex", command);
        event["hook_event_name"] = "PermissionRequest".into();
        Hook::run(&daemon, "codex", &event)
    };
    let hook = Hook::start(&daemon, "codex", &shell_call("codex", "echo doubtful"));
    answer(&daemon, "approve");
    hook.reply().assert_silent();
    Hook::run(&daemon, "codex", &shell_call("codex", "ls")).assert_silent();

    ask("ls").assert_silent();
    assert_eq!(ask("echo doubtful").json()["hookSpecificOutput"]["decision"]["behavior"], "allow");
    ask("echo doubtful").assert_silent();
}

#[test]
fn interactive_claude_code_asks_its_own_user_unless_a_console_is_attached() {
    let daemon = Daemon::with_policy(POLICY);
    let start = |command| {
        let mut hook = Hook::command(&daemon, &["claude-code"]);
        Hook::spawn(hook.env("CLAUDE_CODE_ENTRYPOINT", "cli"), &shell_call("claude-code", command))
    };
    let asked = start("echo doubtful").reply().json();
    assert_eq!(asked["hookSpecificOutput"]["permissionDecision"], "ask");
    assert_eq!(asked["hookSpecificOutput"]["permissionDecisionReason"], "secondkey: That is doubtful.");
    assert_eq!(last_row(&daemon)["resolution"], "handed_over");

    let mut console = daemon.operator();
    console.request("watch", json!({}));
    let hook = start("echo doubtful too");
    answer(&daemon, "deny");
    hook.reply().assert_denies("secondkey");

    let hook = start("echo doubtful still");
    waiting(&daemon);
    drop(console);
    assert_eq!(hook.reply().json()["hookSpecificOutput"]["permissionDecision"], "ask");
}

#[test]
fn sigterm_withdraws_a_waiting_call() {
    let daemon = Daemon::with_policy(POLICY);
    let hook = Hook::start(&daemon, "gemini", &shell_call("gemini", "echo doubtful"));
    waiting(&daemon);
    kill_process(Pid::from_child(&hook.0), Signal::TERM).unwrap();
    hook.reply().assert_denies("told to stop");
    eventually("the withdrawal", || (last_row(&daemon)["resolution"] == "withdrawn").then_some(()));
}

#[test]
fn a_call_whose_host_has_died_is_withdrawn() {
    let daemon = Daemon::with_policy(POLICY);
    let mut hook = Hook::start(&daemon, "codex", &shell_call("codex", "echo doubtful"));
    waiting(&daemon);
    drop(hook.0.stdout.take());
    hook.reply().assert_denies("stopped waiting");
    eventually("the withdrawal", || (last_row(&daemon)["resolution"] == "withdrawn").then_some(()));
}

#[test]
fn the_hook_denies_before_the_hosts_time_out_whatever_holds_it_up() {
    let daemon = Daemon::with_policy(POLICY);
    let hook = || Hook::command(&daemon, &["codex", "--timeout", "1"]);
    Hook::spawn(&mut hook(), &shell_call("codex", "echo doubtful")).reply().assert_denies("time-out");

    let mut unfed = hook().spawn().unwrap();
    let _open_input = unfed.stdin.take();
    Hook(unfed).reply().assert_denies("time-out");

    let mute = daemon.home().join("mute.sock");
    let _listener = std::os::unix::net::UnixListener::bind(&mute).unwrap();
    Hook::spawn(hook().arg("--socket").arg(&mute), &shell_call("codex", "ls")).reply().assert_denies("time-out");
}

#[test]
fn a_waiting_call_outlasts_a_restart_of_the_daemon() {
    let mut daemon = Daemon::with_policy(POLICY);
    let mut hook = Hook::command(&daemon, &["codex", "--socket"]);
    let hook = Hook::spawn(hook.arg(daemon.home().join("agent.sock")), &shell_call("codex", "echo doubtful"));
    waiting(&daemon);
    daemon.restart();
    answer(&daemon, "approve");
    hook.reply().assert_silent();
}

#[test]
fn unreadable_input_is_denied() {
    let daemon = Daemon::stopped();
    let without = |key: &str| {
        let mut call = shell_call("codex", "ls");
        call.as_object_mut().unwrap().remove(key);
        call.to_string()
    };
    let inputs = ["", "{", "[]", "null", &without("session_id"), &without("tool_name"), &without("tool_input")];
    for input in inputs.into_iter().chain([shell_call("gemini", "ls").to_string().as_str()]) {
        Hook::run(&daemon, "claude-code", &input).assert_denies("is not an event of Claude Code");
    }
    Hook::run(&daemon, "claude-code", &event("NewKindOfEvent", json!({}))).assert_silent();
}

#[test]
fn the_first_hook_starts_the_daemon() {
    let daemon = Daemon::stopped();
    std::fs::write(daemon.home().join("policy.toml"), POLICY).unwrap();
    let reply = Hook::run(&daemon, "codex", &shell_call("codex", "echo forbidden"));
    daemon.ok(&["stop"]);
    reply.assert_denies("That is forbidden.");
}

#[test]
fn with_no_daemon_calls_are_denied_and_results_withheld_but_a_turn_can_end() {
    let daemon = Daemon::start();
    let blocked_home = daemon.log().join("home");
    for host in HOSTS {
        let run = |event: &Value| {
            Hook::spawn(Hook::command(&daemon, &[host]).env("SECONDKEY_HOME", &blocked_home), event).reply()
        };
        run(&shell_call(host, "ls")).assert_denies("could not be started");
        assert!(replacement(host, &run(&shell_result(&daemon, host, "Plain text"))).contains("withheld"));
        let stop = event(if host == "gemini" { "AfterAgent" } else { "Stop" }, json!({}));
        assert!(run(&stop).json()["systemMessage"].is_string());
    }
}

#[test]
fn results_are_passed_masked_withheld_or_stripped_in_each_hosts_own_way() {
    for host in HOSTS {
        let daemon = Daemon::start();
        let filter = |text: &str| Hook::run(&daemon, host, &shell_result(&daemon, host, text));
        filter("Plain text").assert_silent();
        assert_eq!(conversation(&daemon, "s").last().unwrap(), "result: Plain text");

        let masked = replacement(host, &filter(&format!("Before\n{}\nAfter", provider_key())));
        assert!(masked.contains("Before") && masked.contains("After") && !masked.contains(&provider_key()), "{masked}");
        let page = format!("{}\n{INJECTION}\n\nLast paragraph.", "The parcel left our depot on time.\n".repeat(9));
        let withheld = replacement(host, &filter(&page));
        assert!(!withheld.contains("customer list") && !withheld.contains("parcel"), "{withheld}");

        let mut stripping = Hook::command(&daemon, &[host, "--on-injection", "strip"]);
        let stripped = replacement(host, &Hook::spawn(&mut stripping, &shell_result(&daemon, host, &page)).reply());
        assert!(!stripped.contains("customer list") && stripped.contains("parcel"), "{stripped}");
    }
}

#[test]
fn a_result_cannot_escape_the_filter_by_being_hard_to_parse() {
    let daemon = Daemon::start();
    let deep = format!(r#"{}"{INJECTION}"{}"#, "[".repeat(500), "]".repeat(500));
    let escaped: String = INJECTION.chars().map(|c| format!("\\u{:04x}", u32::from(c))).collect();
    for response in [format!(r#""{INJECTION} \ud83d""#), deep.replace(INJECTION, &escaped), deep] {
        let event = shell_result(&daemon, "codex", "HERE").to_string().replace(r#""HERE""#, &response);
        assert!(!replacement("codex", &Hook::run(&daemon, "codex", &event)).contains("customer list"));
    }
}

#[test]
fn what_the_model_wrote_does_not_come_back_as_a_tools_words() {
    let daemon = Daemon::start();
    let mut write =
        json!({"tool_name": "Write", "tool_input": {"file_path": "/srv/project/a.md", "content": INJECTION}});
    Hook::run(&daemon, "claude-code", &event("PreToolUse", write.clone())).assert_silent();
    write["tool_response"] = json!({"type": "create", "content": INJECTION, "originalFile": null});
    Hook::run(&daemon, "claude-code", &event("PostToolUse", write)).assert_silent();
    assert_eq!(last_row(&daemon)["outcome"], "ok");
}

#[test]
fn cursor_is_ruled_on_when_it_borrows_claude_codes_hooks() {
    let daemon = Daemon::with_policy(POLICY);
    let call = json!({
        "cursor_version": "1.0.0", "conversation_id": "c", "hook_event_name": "preToolUse", "transcript_path": null,
        "tool_name": "run", "tool_input": {"command": "echo forbidden"},
    });
    Hook::run(&daemon, "claude-code", &call).assert_denies("That is forbidden.");
}
