use super::*;
use crate::harness::{checks, eventually, id};

fn is_on_disk(daemon: &Daemon, text: &str) -> bool {
    files(daemon.home()).iter().any(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(text))
}

#[test]
fn a_pruned_session_leaves_no_text_and_allows_nothing_new() {
    let mut daemon = busy_daemon();
    daemon.restart();
    let waiting = pay(&mut daemon.agent(), "north", "N-1");
    assert!(is_on_disk(&daemon, "Words of north"));
    let pruned = daemon.json(&["prune", "--session", "north"]).remove(0);
    assert_eq!(pruned["sessions"], 1);
    assert!(!is_on_disk(&daemon, "north") && !is_on_disk(&daemon, "N-1") && is_on_disk(&daemon, "Words of south"));
    assert_eq!(daemon.json(&["verify"])[0]["erased"], pruned["entries"]);
    assert!(daemon.ok(&["replay"]).contains("3 erased"));
    assert!(daemon.json(&["history"]).iter().all(|row| row["session"] == "south"));
    assert!(daemon.json(&["pending"]).is_empty());
    daemon.fails(&["approve", id(&waiting)]);

    for round in 0..3 {
        let mut agent = daemon.agent();
        assert_eq!(checks(&pay(&mut agent, &format!("new-{round}"), "N-1")), ["once"]);
        assert_eq!(agent.propose("north", "tidy", json!({}))["verdict"], "deny");
        assert_eq!(agent.propose("south", "tidy", json!({"round": round}))["verdict"], "allow");
        daemon.kill();
        if round == 1 {
            fs::remove_dir_all(daemon.home().join("index")).unwrap();
        }
        daemon.restart();
    }
    daemon.ok(&["replay"]);
}

#[test]
fn only_sessions_idle_for_that_long_are_pruned() {
    let daemon = busy_daemon();
    assert!(daemon.fails(&["prune", "--idle", "1s"]).contains("add --yes"));
    assert_eq!(daemon.ok(&["prune", "--idle", "1h", "--yes"]), "Erased 0 entries of 0 sessions.\n");
    assert!(daemon.fails(&["prune", "--session", "west"]).contains("west"));
    assert!(daemon.fails(&["prune"]).contains("--idle"));
    assert!(is_on_disk(&daemon, "Words of north"));
    eventually("both to be idle", || {
        daemon.ok(&["prune", "--idle", "1s", "--yes"]);
        daemon.json(&["sessions"]).is_empty().then_some(())
    });
    assert!(!is_on_disk(&daemon, "Words of"));
    daemon.ok(&["verify"]);
}

#[test]
fn a_prune_that_failed_is_finished_by_the_next() {
    let daemon = busy_daemon();
    let in_the_way = first_segment(&daemon).with_extension("tmp");
    fs::create_dir(&in_the_way).unwrap();
    for [flag, value] in [["--session", "north"], ["--idle", "1h"]] {
        assert!(daemon.fails(&["prune", "--yes", flag, value]).contains("still on disk"));
    }
    fs::remove_dir(in_the_way).unwrap();
    daemon.ok(&["prune", "--idle", "1h", "--yes"]);
    assert!(!is_on_disk(&daemon, "Words of north"));
}

#[test]
fn an_erasure_is_no_longer_for_all_the_sessions_before_it() {
    let mut daemon = Daemon::with_policy(POLICY);
    let (mut agent, sessions) = (daemon.agent(), ('a'..='l').map(String::from));
    sessions.clone().for_each(|session| assert_eq!(pay(&mut agent, &session, &session)["verdict"], "allow"));
    sessions.clone().for_each(|session| _ = daemon.ok(&["prune", "--session", &session]));
    for line in daemon.ok(&["export", "--kind", "erasure"]).lines() {
        assert!(line.len() < 600, "{line}");
    }
    daemon.stop();
    fs::remove_dir_all(daemon.home().join("index")).unwrap();
    daemon.restart();
    let mut agent = daemon.agent();
    for session in sessions {
        assert_eq!(checks(&pay(&mut agent, "new", &session)), ["once"], "{session}");
        assert_eq!(checks(&agent.propose(&session, "tidy", json!({}))), ["session"], "{session}");
    }
}
