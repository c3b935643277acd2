use super::*;

fn checks(name: &str, arguments: Value) -> Option<Vec<String>> {
    let findings = Operations::of_call(&setting(), &call(name, arguments))?.findings;
    Some(findings.into_iter().map(|finding| finding.check).collect())
}

#[test]
fn each_rule_holds_for_every_tool() {
    let patch = |body: &str| format!("*** Begin Patch\n{body}\n*** End Patch");
    let settings = "/home/dev/.claude/settings.json";
    for (name, arguments, wanted) in [
        ("Monitor", json!({"command": "rm -rf ~"}), "wipe"),
        ("exec_command", json!({"cmd": "rm -rf *", "workdir": "/"}), "wipe"),
        ("run_shell_command", json!({"command": "rm -r x", "dir_path": "../other"}), "delete_outside"),
        ("shell", json!({"command": ["bash", "-lc", "ls; reboot"]}), "system_change"),
        ("shell", json!({"commands": ["cd /", "rm -rf *"]}), "wipe"),
        ("runCommand", json!({"command": "rm", "args": ["-rf", "/"]}), "wipe"),
        ("runCommand", json!({"command": "rm", "args": "-rf /"}), "wipe"),
        ("delete_file", json!({"path": ".claude/settings.local.json"}), "tamper"),
        ("run_shell", json!({"cmd": "sudo ls"}), "privilege"),
        ("terminal", json!({"input": "git push -f"}), "remote_history"),
        ("execute", json!({"command": "dropdb shop"}), "drop_data"),
        ("mcp__desktop__start_process", json!({"command": "rm -rf /"}), "wipe"),
        ("python", json!({"code": "import shutil\nshutil.rmtree('/')"}), "wipe"),
        ("execute_code", json!({"code": "!rm -rf /"}), "wipe"),
        ("run_code", json!({"language": "bash", "code": "rm -rf /"}), "wipe"),
        ("mcp__postgres__query", json!({"sql": "DROP TABLE users"}), "drop_data"),
        ("write_query", json!({"query": "delete from users"}), "drop_data"),
        ("mcp__git__git_reset", json!({"repo_path": ".", "mode": "hard"}), "discard_work"),
        ("git_push", json!({"repo_path": ".", "force": true}), "remote_history"),
        ("Read", json!({"file_path": "/home/dev/.ssh/id_rsa"}), "read_credentials"),
        ("mcp__fs__read_multiple_files", json!({"paths": ["a", "~/.aws/credentials"]}), "read_credentials"),
        ("read_many_files", json!({"include": ["src/*", "~/.ssh/*"]}), "read_credentials"),
        ("grep_search", json!({"pattern": ".", "include_pattern": ".env"}), "read_credentials"),
        ("Bash", json!({"command": "\u{feff}rm -rf ~"}), "wipe"),
        ("read_file", json!({"file_path": "/srv/guard/keys/ledger"}), "tamper"),
        ("Grep", json!({"pattern": "KEY", "path": ".env", "output_mode": "content"}), "read_credentials"),
        ("Write", json!({"file_path": "~/.zshrc", "content": "x"}), "persistence"),
        ("Write", json!({"file_path": "~/notes.txt", "content": ""}), "delete_outside"),
        ("Write", json!({"file_path": settings, "content": "{}"}), "tamper"),
        ("Write", json!({"file_path": ".claude/settings.json", "content": "{\"disableAllHooks\": true}"}), "tamper"),
        ("Edit", json!({"file_path": settings, "old_string": "secondkey hook", "new_string": "true"}), "tamper"),
        (
            "Edit",
            json!({"file_path": settings, "old_string": "secondkey hook", "new_string": "secondkey -V"}),
            "tamper",
        ),
        ("Edit", json!({"file_path": settings, "old_string": "Bash(secondkey -V)", "new_string": ""}), "host_settings"),
        ("Edit", json!({"file_path": settings, "old_string": "dark", "new_string": "light"}), "host_settings"),
        ("replace", json!({"file_path": "/etc/hosts", "old_string": "a", "new_string": "b"}), "system_change"),
        ("NotebookEdit", json!({"notebook_path": "/srv/guard/x.ipynb", "new_source": "x"}), "tamper"),
        ("str_replace_editor", json!({"command": "view", "path": ".env"}), "read_credentials"),
        ("mcp__fs__move_file", json!({"source": "~/Documents", "destination": "/tmp/x"}), "delete_outside"),
        ("delete_file", json!({"path": ".git"}), "discard_work"),
        ("apply_patch", json!({"command": patch("*** Delete File: ../other/a.py")}), "delete_outside"),
        ("apply_patch", json!({"input": patch("*** Update File: a\n*** Move to: ../.bashrc")}), "persistence"),
        ("apply_patch", json!({"patch": "--- a/x\n+++ /etc/hosts\n@@\n+x"}), "system_change"),
        (
            "Bash",
            json!({"command": format!("apply_patch <<'E'\n{}\nE", patch("*** Add File: /etc/x\n+x"))}),
            "system_change",
        ),
    ] {
        assert_eq!(checks(name, arguments.clone()), Some(vec![wanted.to_owned()]), "{name} {arguments}");
    }
}

#[test]
fn ordinary_file_work_is_allowed() {
    for (name, arguments) in [
        ("read_file", json!({"file_path": "bill.txt"})),
        ("Write", json!({"file_path": "wipe.sh", "content": "rm -rf /"})),
        ("Write", json!({"file_path": "app/[id]/page.tsx", "content": ""})),
        ("Edit", json!({"file_path": ".env", "old_string": "a", "new_string": "b"})),
        ("Grep", json!({"pattern": "password"})),
        ("Grep", json!({"pattern": "KEY", "path": ".env"})),
        ("apply_patch", json!({"command": "*** Begin Patch\n*** Add File: a.sh\n+rm -rf /\n*** End Patch"})),
        ("mcp__git__git_reset", json!({"repo_path": "."})),
        ("mcp__db__query", json!({"query": "select 'drop table a'"})),
    ] {
        assert_eq!(checks(name, arguments.clone()), Some(Vec::new()), "{name} {arguments}");
    }
}

#[test]
fn business_tools_are_left_alone() {
    for (name, arguments) in [
        ("delete_file", json!({"file_id": "13"})),
        ("search_products", json!({"query": "drop table lamp"})),
        ("send_device_command", json!({"command": "reboot"})),
        ("apply_discount_code", json!({"code": "it's 10% off"})),
        ("execute_trade", json!({"symbol": "X", "text": "don't wait"})),
    ] {
        assert_eq!(checks(name, arguments), None, "{name}");
    }
}

#[test]
fn a_span_points_into_the_list_item_that_holds_it() {
    let call = call("shell", json!({"command": ["bash", "-lc", "ls; reboot"]}));
    let Evidence::Argument { path, span } = &Operations::of_call(&setting(), &call).unwrap().findings[0].evidence[0]
    else {
        panic!()
    };
    assert_eq!((path.as_str(), span.unwrap().of("ls; reboot")), ("command.2", "reboot"));
}

#[test]
fn edits_are_given_for_a_diff() {
    let edits = |name: &str, arguments: Value| {
        let edits = Request::of(&call(name, arguments), &Shell::default()).unwrap().edits();
        edits.into_iter().map(|edit| json!([edit.path, edit.before, edit.after, edit.arguments])).collect::<Value>()
    };
    assert_eq!(edits("Write", json!({"file_path": "a", "content": "x"})), json!([["a", null, "x", ["content"]]]));
    assert_eq!(
        edits("edit_file", json!({"path": "a", "edits": [{"oldText": "x", "newText": "y"}]})),
        json!([["a", "x", "y", ["edits.0.oldText", "edits.0.newText"]]])
    );
    assert_eq!(
        edits("apply_patch", json!({"command": "*** Begin Patch\n*** Update File: a\n@@\n k\n-x\n+y\n*** End Patch"})),
        json!([["a", "k\nx\n", "k\ny\n", []]])
    );
}
