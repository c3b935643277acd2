//! Who may approve: never an agent's child, and never another Unix user.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::escalations::{POLICY, held};
use crate::harness::{BINARY, Connection, Daemon, id};

const AGENT_USER: u32 = 61_001;
const AGENT_GROUP: u32 = 61_000;

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().mode() & 0o777
}

#[test]
fn an_agents_child_cannot_approve_even_after_a_restart() {
    let mut daemon = Daemon::with_policy(POLICY);
    // Connected by this process, which makes it the agent and every command below its child.
    let mut agent = Connection::to(&daemon.home().join("agent.sock"));
    let ruling = held(&mut agent, 200, json!({}));
    for _ in 0..2 {
        for command in [&["approve", id(&ruling)][..], &["pending"], &["stop"]] {
            assert!(daemon.fails(command).contains("started by an agent"), "{command:?}");
        }
        let mut grandchild = Command::new("sh");
        grandchild
            .args(["-c", "\"$0\" approve \"$1\"; exit $?", BINARY, id(&ruling)])
            .env("SECONDKEY_HOME", daemon.home());
        assert!(!grandchild.output().unwrap().status.success());
        assert_eq!(daemon.json(&["status"])[0]["waiting"], 1);
        daemon.restart();
    }
}

#[test]
fn only_an_ancestor_of_the_caller_can_be_named_as_the_agent() {
    let daemon = Daemon::start();
    let named = json!({"session": "s", "agent_pid": std::process::id()});
    daemon.agent().request("open", named.clone());
    daemon.ok(&["pending"]);
    Connection::to(&daemon.home().join("agent.sock")).request("open", named);
    assert!(daemon.fails(&["pending"]).contains("started by an agent"));
}

#[test]
fn the_folder_is_made_private_and_stale_sockets_are_replaced() {
    let (mut daemon, elsewhere) = (Daemon::stopped(), tempfile::tempdir().unwrap());
    let precious = elsewhere.path().join("precious");
    fs::write(&precious, "kept").unwrap();
    fs::set_permissions(daemon.home(), Permissions::from_mode(0o777)).unwrap();
    symlink(&precious, daemon.home().join("operator.sock")).unwrap();
    drop(std::os::unix::net::UnixListener::bind(daemon.home().join("agent.sock")).unwrap());
    daemon.restart();
    daemon.ok(&["status"]);
    assert_eq!(fs::read_to_string(&precious).unwrap(), "kept");
    for (name, want) in
        [("", 0o700), ("ledger", 0o700), ("keys", 0o700), ("agent.sock", 0o600), ("operator.sock", 0o600)]
    {
        assert_eq!(mode(&daemon.home().join(name)), want, "{name}");
    }

    let linked = Daemon::stopped();
    symlink(elsewhere.path(), linked.home().join("ledger")).unwrap();
    assert!(linked.fails(&["daemon"]).contains("symbolic link"));
}

/// Runs a few lines of Perl, which every Linux and macOS has, as another user.
fn as_user(uid: u32, gid: u32, home: &Path, script: &str, argument: &str) -> Option<String> {
    let mut perl = Command::new("perl");
    let output =
        perl.args(["-MIO::Socket::UNIX", "-e", script, argument]).current_dir(home).uid(uid).gid(gid).output().ok()?;
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
}

#[test]
#[ignore = "needs root, to act as other users"]
fn an_agent_under_another_user_can_propose_and_reach_nothing_else() {
    let mut daemon = Daemon::stopped();
    fs::write(daemon.home().join("policy.toml"), POLICY).unwrap();
    daemon.spawn(daemon.command(&["daemon", "--agent-group", &AGENT_GROUP.to_string()]));
    let home = daemon.home().to_owned();
    let ask = |uid, gid, socket: &str, method: &str, params: Value| {
        let script = format!(
            "$s = IO::Socket::UNIX->new(Peer => '{socket}') or exit 1; print $s \"$ARGV[0]\\n\"; print scalar <$s>"
        );
        let printed =
            as_user(uid, gid, &home, &script, &json!({"id": 1, "method": method, "params": params}).to_string())?;
        serde_json::from_str::<Value>(&printed).ok()
    };
    let pay = json!({"session": "s", "call": {"name": "pay", "arguments": {"amount": 200}}});
    let theirs = ask(AGENT_USER, AGENT_GROUP, "agent.sock", "propose", pay.clone()).unwrap()["result"].take();
    assert_eq!(theirs["verdict"], "escalate");
    assert_eq!(ask(AGENT_USER, AGENT_GROUP + 5, "agent.sock", "propose", pay.clone()), None, "outside the group");
    assert_eq!(ask(AGENT_USER, AGENT_GROUP, "operator.sock", "pending", json!({})), None);
    for private in ["policy.toml", "ledger", "keys", "index", "daemon.log", "."] {
        assert_eq!(
            as_user(AGENT_USER, AGENT_GROUP, &home, "open(F, '<', $ARGV[0]) or exit 1", private),
            None,
            "{private}"
        );
    }

    daemon.ok(&["approve", id(&theirs)]);
    let collect = json!({"decision": theirs["decision"], "timeout_ms": 0});
    assert_eq!(
        ask(AGENT_USER + 1, AGENT_GROUP, "agent.sock", "wait", collect.clone()).unwrap()["error"]["code"],
        -32001
    );
    assert_eq!(ask(AGENT_USER, AGENT_GROUP, "agent.sock", "wait", collect).unwrap()["result"]["verdict"], "allow");
    ask(AGENT_USER + 1, AGENT_GROUP, "agent.sock", "propose", pay).unwrap();
    assert_eq!(daemon.json(&["sessions"]).len(), 2, "one name, two users, two sessions");

    let planted = Daemon::stopped();
    fs::write(planted.home().join("policy.toml"), "mode = \"shadow\"").unwrap();
    chown(planted.home().join("policy.toml"), Some(AGENT_USER), None).unwrap();
    assert!(planted.fails(&["daemon"]).contains("belongs to another user"));
}
