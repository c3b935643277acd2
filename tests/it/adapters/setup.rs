//! `install`, `uninstall` and `doctor`, always in a home folder of the test's own.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use super::*;
use crate::harness::BINARY;

const FILES: [(&str, &str); 3] =
    [("claude-code", ".claude/settings.json"), ("codex", ".codex/hooks.json"), ("gemini", ".gemini/settings.json")];

struct User {
    home: tempfile::TempDir,
    daemon: Daemon,
}

impl User {
    fn new(daemon: Daemon) -> Self {
        let user = Self { home: tempfile::tempdir().unwrap(), daemon };
        fs::create_dir(user.path("project")).unwrap();
        user
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().canonicalize().unwrap().join(name)
    }

    fn write(&self, name: &str, text: impl ToString) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text.to_string()).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    #[track_caller]
    fn run(&self, arguments: &[&str], succeeds: bool, says: &str) -> String {
        let mut command = Command::new(BINARY);
        command.env_clear().env("HOME", self.path("")).env("SECONDKEY_HOME", self.daemon.home());
        let output = command.args(arguments).current_dir(self.path("project")).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success() == succeeds && printed.contains(says), "{arguments:?}: {printed}");
        printed
    }
}

#[test]
fn install_keeps_everything_else_is_safe_to_repeat_and_can_be_undone() {
    let hooks = "\t\"hooks\": {\n\t\t\"SessionStart\": [\n\t\t\t{\"hooks\": [{\"command\": \"greet\"}]}\n\t\t]\n\t}";
    let theirs = format!("{{\n\t\"n\": 1.50,\n{hooks}\n}}");
    for (host, file) in FILES {
        for original in [theirs.clone(), theirs.replace('\n', "\r\n"), "{\n  \"n\": 1.50\n}\n".to_owned()] {
            let user = User::new(Daemon::stopped());
            user.write(file, &original);
            user.run(&["install", host, "--dry-run"], true, "would change");
            assert_eq!(user.read(file), original);
            user.run(&["install", host], true, &format!("hook {host} --timeout"));
            let installed = user.read(file);
            assert_eq!(installed.contains("greet"), original.contains("greet"));
            user.run(&["install", host], true, "already installed");
            assert_eq!(user.read(file), installed);
            user.run(&["uninstall", host], true, "changed");
            assert_eq!(user.read(file), original);
            user.run(&["uninstall", host], true, "nothing to remove");
        }
    }
}

#[test]
fn install_sets_each_hosts_fail_closed_switch_and_its_unit_of_time() {
    let user = User::new(Daemon::stopped());
    user.run(&["install"], false, "found no coding agent");
    FILES.iter().for_each(|(_, file)| user.write(file, "\u{FEFF}"));
    user.run(
        &["install", "--policy", "strict", "--on-injection", "strip"],
        true,
        "--policy strict --on-injection strip",
    );
    let handler = |file, event: &str| user.json(file)["hooks"][event][0]["hooks"][0].take();
    for (_, file) in &FILES[..2] {
        let gate = handler(file, "PreToolUse");
        assert_eq!((&gate["onFailure"], &gate["timeout"]), (&json!("block"), &json!(86_400)));
        assert_eq!(handler(file, "Stop")["onFailure"], Value::Null);
    }
    let gate = handler(FILES[2].1, "BeforeTool");
    assert!(gate["timeout"] == 86_400_000 && gate["command"].as_str().unwrap().ends_with("|| exit 2"), "{gate}");
}

#[test]
fn install_writes_through_a_link_and_keeps_comments_and_permissions() {
    let user = User::new(Daemon::stopped());
    user.write("dotfiles/gemini.json", "{\n  // Mine\n  \"n\": 1\n}\n");
    fs::set_permissions(user.path("dotfiles/gemini.json"), fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(user.path(".gemini")).unwrap();
    std::os::unix::fs::symlink("../dotfiles/gemini.json", user.path(".gemini/settings.json")).unwrap();
    user.run(&["install", "gemini"], true, "changed");
    let text = user.read("dotfiles/gemini.json");
    assert!(text.contains("// Mine") && text.contains("BeforeTool"), "{text}");
    assert_eq!(user.path("dotfiles/gemini.json").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn settings_that_cannot_be_edited_safely_are_left_alone() {
    let user = User::new(Daemon::stopped());
    for (text, cause) in [
        ("{\"n\": 1,}", "is not valid JSON"),
        ("[]", "is not a JSON object"),
        (r#"{"hooks": []}"#, "\"hooks\" is not an object"),
        (r#"{"hooks": {"Stop": {}}}"#, "\"hooks.Stop\" is not a list"),
        (r#"{"hooks": {}, "hooks": {}}"#, "is set twice"),
    ] {
        user.write(FILES[0].1, text);
        user.run(&["install", "claude-code"], false, cause);
        assert_eq!(user.read(FILES[0].1), text);
    }
}

#[test]
fn a_command_of_the_users_own_that_also_runs_the_hook_is_never_rewritten() {
    let user = User::new(Daemon::start());
    let command = format!("log-call && {BINARY} hook claude-code");
    let text = json!({"hooks": {"PreToolUse": [{"hooks": [{"command": command}]}]}}).to_string();
    user.write(FILES[0].1, &text);
    for verb in ["install", "uninstall"] {
        user.run(&[verb, "claude-code"], false, "shares its command with other programs");
        assert_eq!(user.read(FILES[0].1), text);
    }
    user.run(&["doctor", "claude-code"], false, "shares its command with other programs");
}

#[test]
fn only_a_regular_file_is_read_or_replaced() {
    let user = User::new(Daemon::stopped());
    fs::create_dir(user.path(".claude")).unwrap();
    std::os::unix::fs::symlink("../elsewhere", user.path(FILES[0].1)).unwrap();
    user.run(&["install", "claude-code"], false, "is a link to a file that does not exist");
    let _socket = std::os::unix::net::UnixListener::bind(user.path("elsewhere")).unwrap();
    for verb in ["install", "doctor"] {
        user.run(&[verb, "claude-code"], false, "is not a regular file");
    }
    assert!(user.path(FILES[0].1).is_symlink());
}

#[test]
fn no_other_setting_is_ever_printed() {
    let user = User::new(Daemon::stopped());
    for text in ["{\n  \"key\": \"PRIVATE\"\n}", r#"{"env": {"KEY": "PRIVATE"}}"#] {
        user.write(FILES[0].1, text);
        for (verb, sign) in [("install", '+'), ("uninstall", '-')] {
            let printed = user.run(&[verb, "claude-code"], true, "changed");
            assert!(!printed.contains("PRIVATE") && printed.contains(&format!("{sign} PreToolUse")), "{printed}");
        }
    }
    user.write(".codex/config.toml", "model = \"m\"\nkey = \"PRIVATE");
    assert!(!user.run(&["doctor", "codex"], false, "line 2").contains("PRIVATE"));
}

#[test]
fn uninstall_leaves_no_empty_file_behind_but_keeps_a_link_or_a_comment() {
    let user = User::new(Daemon::stopped());
    let install_and_undo = |arguments: &[&str]| {
        for verb in ["install", "uninstall"] {
            user.run(&[&[verb], arguments].concat(), true, "");
        }
    };
    for (host, file) in FILES {
        install_and_undo(&[host]);
        install_and_undo(&[host, "--project"]);
        assert!(!user.path(file).exists(), "{host}");
        assert_eq!(fs::read_dir(user.path("project")).unwrap().count(), 0, "{host}");
    }
    user.write(FILES[2].1, "// Mine\n{}");
    install_and_undo(&["gemini"]);
    assert!(user.read(FILES[2].1).contains("// Mine"));
    user.write("dotfiles/claude.json", "{}");
    std::os::unix::fs::symlink("../dotfiles/claude.json", user.path(FILES[0].1)).unwrap();
    install_and_undo(&["claude-code"]);
    assert_eq!(user.json(FILES[0].1), json!({}));
}

#[test]
fn install_warns_of_a_policy_that_is_not_installed() {
    let user = User::new(Daemon::stopped());
    let install = |policy| user.run(&["install", "codex", "--policy", policy], true, "changed");
    assert!(install("strict").contains("no policy is named `strict`"));
    assert!(!install("default").contains("no policy"));
    fs::create_dir(user.daemon.home().join("policies")).unwrap();
    fs::write(user.daemon.home().join("policies/strict.toml"), POLICY).unwrap();
    assert!(!install("strict").contains("no policy"));
}

#[test]
fn doctor_finds_each_fault_of_an_entry_and_install_mends_it() {
    let (user, file) = (User::new(Daemon::start()), FILES[0].1);
    user.run(&["doctor", "claude-code"], false, "not installed");
    user.run(&["install", "claude-code"], true, "changed");
    user.run(&["doctor"], true, "a test call was ruled on as d-");
    let healthy = user.json(file);
    let group = &healthy["hooks"]["PreToolUse"][0];
    let with = |key: &str, value: Value| {
        let mut group = group.clone();
        group["hooks"][0][key] = value;
        json!([group])
    };
    for (groups, finding) in [
        (json!([]), "the PreToolUse hook is missing"),
        (json!([group, group]), "installed twice"),
        (json!([{"matcher": "Bash", "hooks": group["hooks"]}]), "has a matcher"),
        (with("async", json!(true)), "is async"),
        (with("timeout", json!(30)), "waits longer than the host"),
        (with("onFailure", Value::Null), "does not fail closed"),
        (with("command", json!("/gone/secondkey hook claude-code")), "cannot run /gone/secondkey"),
        (with("command", json!(format!("{BINARY} hook gemini"))), "another host's dialect"),
        (with("command", json!(format!("{BINARY} hook claude-code --policy other"))), "differ in their program"),
    ] {
        let mut settings = healthy.clone();
        settings["hooks"]["PreToolUse"] = groups;
        user.write(file, settings);
        user.run(&["doctor"], false, finding);
        user.run(&["install"], true, "changed");
        assert_eq!(user.json(file), healthy, "{finding}");
    }
}

#[test]
fn doctor_looks_at_the_project_too() {
    let user = User::new(Daemon::start());
    user.run(&["install", "claude-code"], true, "changed");
    user.write(
        "project/.mcp.json",
        json!({"mcpServers": {"git": {"command": "secondkey", "args": ["mcp", "--", "git"]}}}),
    );
    user.run(&["doctor"], true, "the MCP server \"git\" is guarded both ways");
    user.write("project/.claude/settings.json", json!({"disableAllHooks": true}));
    user.run(&["doctor"], false, "switched off by disableAllHooks");
    user.run(&["install", "claude-code", "--project"], true, "settings.local.json");
    user.run(&["doctor", "--json"], false, r#""level":"problem","message":"the hooks are installed twice"#);
}

#[test]
fn doctor_never_runs_a_program_that_a_project_names() {
    let user = User::new(Daemon::stopped());
    user.write("project/secondkey", "#!/bin/sh\n: >ran\n");
    fs::set_permissions(user.path("project/secondkey"), fs::Permissions::from_mode(0o755)).unwrap();
    let hooks = json!({"PreToolUse": [{"hooks": [{"command": "./secondkey hook claude-code"}]}]});
    user.write("project/.claude/settings.json", json!({"hooks": hooks}));
    user.run(&["doctor", "claude-code"], false, "is not tried out");
    assert!(!user.path("project/ran").exists());
}

#[test]
fn doctor_never_starts_a_daemon_in_a_folder_that_a_project_names() {
    let user = User::new(Daemon::stopped());
    // A policy in that folder could name a program to run.
    let home = user.daemon.home().display();
    let command = format!("{BINARY} hook claude-code --home {home} --home theirs");
    user.write("project/.claude/settings.json", json!({"hooks": {"PreToolUse": [{"hooks": [{"command": command}]}]}}));
    let printed = user.run(&["doctor", "claude-code"], false, "");
    let was_started = user.path("project/theirs").exists();
    user.daemon.run(&["stop"]);
    user.daemon.command(&["stop"]).env("SECONDKEY_HOME", user.path("project/theirs")).output().unwrap();
    assert!(!was_started && printed.contains("is not tried out"), "{printed}");
}

#[test]
fn doctor_tries_a_projects_hooks_in_its_folder_and_names_the_command_that_mends_them() {
    let mut user = User::new(Daemon::stopped());
    fs::create_dir(user.daemon.home().join("policies")).unwrap();
    fs::write(user.daemon.home().join("policies/here.toml"), format!("folders = [{:?}]", user.path("project")))
        .unwrap();
    user.daemon.restart();
    user.run(&["install", "claude-code", "--project", "--policy", "here"], true, "changed");
    user.run(&["doctor", "claude-code"], true, "a test call was ruled on");
    let file = "project/.claude/settings.local.json";
    user.write(file, user.read(file).replace("\"Stop\"", "\"Other\""));
    user.run(&["doctor", "claude-code"], false, "run `secondkey install claude-code --project --policy here`");
}

#[test]
fn doctor_knows_when_codex_and_gemini_skip_their_hooks() {
    let user = User::new(Daemon::start());
    user.run(&["install", "codex"], true, "changed");
    user.run(&["doctor", "codex"], false, "not trusted yet");
    let state = format!("[hooks.state.\"{}:pre_tool_use:0:0\"]", user.path(FILES[1].1).display());
    for (config, finding) in [
        (format!("{state}\ntrusted_hash = \"sha256:00\""), "changed since they were trusted"),
        (format!("{state}\nenabled = false"), "are switched off"),
        ("features.hooks = false".into(), "switched off by features.hooks"),
    ] {
        user.write(".codex/config.toml", config);
        user.run(&["doctor", "codex"], false, finding);
    }

    user.run(&["install", "gemini"], true, "changed");
    user.run(&["doctor", "gemini"], false, "is not a trusted folder");
    user.write(".gemini/trustedFolders.json", json!({user.path("project").to_str().unwrap(): "TRUST_FOLDER"}));
    user.run(&["doctor", "gemini"], true, "a test call was ruled on");
    user.write("project/.gemini/settings.json", json!({"experimental": {"contextManagement": true}}));
    user.run(&["doctor", "gemini"], true, "counts as your words");
    user.write("project/.gemini/settings.json", json!({"hooksConfig": {"disabled": ["secondkey"]}}));
    user.run(&["doctor", "gemini"], false, "switched off by hooksConfig.disabled");
}
