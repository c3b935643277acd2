use std::io::Write;

use super::*;
use crate::harness::{checks, id};

fn number(ruling: &Value) -> u64 {
    id(ruling)[2..].parse().unwrap()
}

#[test]
fn a_torn_tail_is_set_aside_and_recorded() {
    let mut daemon = busy_daemon();
    daemon.kill();
    fs::File::options().append(true).open(first_segment(&daemon)).unwrap().write_all(br#"{"v":1,"se"#).unwrap();
    assert!(daemon.ok(&["verify"]).contains("10 bytes of an entry"));
    daemon.restart();
    let torn = exported(&daemon, &[]).into_iter().find(|entry| entry["kind"] == "torn").unwrap();
    let aside = daemon.home().join(format!("ledger/{:012}.torn", torn["entry"].as_u64().unwrap()));
    assert_eq!(fs::read_to_string(aside).unwrap(), r#"{"v":1,"se"#);
    assert_eq!(daemon.json(&["verify"])[0]["unfinished_bytes"], 0);
}

#[test]
fn a_lost_or_corrupt_index_is_rebuilt() {
    let mut daemon = busy_daemon();
    let waiting = pay(&mut daemon.agent(), "north", "N-1");
    let (history, sessions) = (daemon.json(&["history"]), daemon.json(&["sessions"]));
    let index = daemon.home().join("index");
    let ruins: [&dyn Fn(); 3] = [
        &|| fs::remove_dir_all(&index).unwrap(),
        &|| files(&index).iter().for_each(|file| fs::write(file, "").unwrap()),
        &|| files(&index).iter().for_each(|file| fs::write(file, [0xA5; 9000]).unwrap()),
    ];
    for ruin in ruins {
        daemon.stop();
        ruin();
        daemon.restart();
        assert_eq!((daemon.json(&["history"]), daemon.json(&["sessions"])), (history.clone(), sessions.clone()));
        assert_eq!(daemon.json(&["pending"])[0]["decision"], waiting["decision"]);
    }
    assert_eq!(checks(&pay(&mut daemon.agent(), "west", "S-1")), ["once"]);
}

#[test]
fn a_rebuild_deletes_nothing_that_is_not_its_own() {
    let mut daemon = Daemon::stopped();
    let notes = daemon.home().join("index/2026/notes.txt");
    fs::create_dir_all(notes.parent().unwrap()).and_then(|()| fs::write(&notes, "mine")).unwrap();
    daemon.restart();
    daemon.stop();
    assert_eq!(files(notes.parent().unwrap()), [notes]);
}

#[test]
fn damage_stops_a_start_and_a_new_chain_allows_nothing_that_was_taken() {
    for keep_index in [true, false] {
        let mut daemon = busy_daemon();
        assert!(daemon.fails(&["new-chain"]).contains("stop it first"));
        let last = daemon.agent().propose("south", "tidy", json!({}));
        daemon.stop();
        assert!(daemon.fails(&["new-chain"]).contains("the chain is whole"));
        let text = fs::read_to_string(first_segment(&daemon)).unwrap();
        let of_north = |line: &&str| line.contains(r#""session":"north""#);
        let entry = text.lines().position(|line| of_north(&line) && line.contains("claims")).unwrap() + 1;
        let ruined = text.lines().map(|line| if of_north(&line) && line.contains("claims") { "\0\0\0" } else { line });
        let ruined = ruined.collect::<Vec<_>>().join("\n") + "\n";
        fs::write(first_segment(&daemon), &ruined).unwrap();
        if !keep_index {
            fs::remove_dir_all(daemon.home().join("index")).unwrap();
        }
        let refusal = daemon.fails(&["daemon"]);
        assert!(refusal.contains(&format!("entry {entry} was edited")) && refusal.contains("new-chain"), "{refusal}");

        assert!(daemon.ok(&["new-chain"]).contains("2 sessions"));
        assert_eq!(daemon.json(&["verify"])[0]["follows"]["break"]["entry"], entry);
        let old = files(&daemon.home().join("ledger")).pop().unwrap();
        assert_eq!(fs::read_to_string(old).unwrap(), ruined);
        daemon.restart();
        let mut agent = daemon.agent();
        let fresh = agent.propose("west", "tidy", json!({}));
        assert!(fresh["verdict"] == "allow" && number(&fresh) > number(&last) + 1, "{fresh}");
        assert_eq!(agent.propose("north", "tidy", json!({}))["verdict"], "deny");
        let again = pay(&mut agent, "west", "N-1");
        assert_eq!(again["verdict"], "escalate");
        daemon.ok(&["show", id(&again)]);
        daemon.ok(&["replay"]);
        assert!(verify_independently(&[&daemon.home().join("ledger")]).status.success());
    }
}

#[test]
fn damage_in_an_older_file_fails_only_the_session_that_needs_it() {
    let mut daemon = busy_daemon();
    daemon.agent().say("brief", "user", "Pruning this moves the ledger on to a second file.");
    daemon.ok(&["prune", "--session", "brief"]);
    daemon.restart();
    daemon.stop();
    let entry = edit(&daemon, "Words of north", "Words of forth");
    daemon.restart();
    let mut agent = daemon.agent();
    let call = json!({"session": "north", "call": {"name": "tidy", "arguments": {}}});
    let refusal = agent.try_request("propose", call).unwrap_err();
    assert!(refusal["message"].as_str().unwrap().contains(&format!("entry {entry} was edited")), "{refusal}");
    assert_eq!(agent.propose("south", "tidy", json!({}))["verdict"], "allow");
}

#[test]
fn a_policy_that_was_lost_with_the_damage_gives_way_to_one_that_denies() {
    let mut daemon = busy_daemon();
    daemon.stop();
    edit(&daemon, "[tools.tidy]", "[tools.tide]");
    assert!(daemon.ok(&["new-chain"]).contains("default: LOST"));
    let stand_in = exported(&daemon, &["--kind", "policy"]).remove(0);
    let other = Daemon::with_policy(stand_in["body"]["source"].as_str().unwrap());
    assert_eq!(checks(&other.agent().propose("west", "list_files", json!({}))), ["policy_lost"]);
    daemon.restart();
    assert_eq!(daemon.agent().propose("west", "tidy", json!({}))["verdict"], "allow");
}

#[test]
fn a_daemon_that_starts_by_itself_denies_if_nobody_knows_which_policy_was_in_force() {
    let mut daemon = busy_daemon();
    daemon.stop();
    fs::remove_dir_all(daemon.home().join("index")).unwrap();
    fs::rename(daemon.home().join("policy.toml"), daemon.home().join("elsewhere.toml")).unwrap();
    edit(&daemon, r#""kind":"in_force""#, "\0");
    assert!(daemon.ok(&["new-chain"]).contains("default: LOST"));
    daemon.spawn(daemon.command(&["daemon", "--detached"]));
    assert_eq!(checks(&pay(&mut daemon.agent(), "west", "S-1")), ["policy_lost"]);
}

#[test]
fn a_new_chain_keeps_the_once_keys_that_hold_across_sessions() {
    for keep_index in [true, false] {
        let mut daemon = busy_daemon();
        let paid = daemon.json(&["history", "--session", "south", "--tool", "pay"]).remove(0);
        daemon.stop();
        edit(&daemon, "Words of north", "Words of forth");
        if !keep_index {
            fs::remove_dir_all(daemon.home().join("index")).unwrap();
        }
        daemon.ok(&["new-chain"]);
        daemon.restart();
        let again = pay(&mut daemon.agent(), "west", "S-1");
        assert!(again["message"].as_str().unwrap().contains(&format!("{}.", id(&paid))), "{again}");
        let unknown = pay(&mut daemon.agent(), "west", "W-1");
        assert!(unknown["message"].as_str().unwrap().contains("whose record was lost"), "{unknown}");
        daemon.ok(&["replay"]);
    }
}

#[test]
fn an_emptied_newest_file_is_a_break_that_a_new_chain_gets_past() {
    let mut daemon = busy_daemon();
    daemon.stop();
    let next = daemon.json(&["verify"])[0]["head"].as_u64().unwrap() + 1;
    fs::write(daemon.home().join(format!("ledger/{next:012}.jsonl")), "").unwrap();
    for command in ["verify", "daemon"] {
        assert!(daemon.fails(&[command]).contains(&format!("entry {next} was removed")), "{command}");
    }
    daemon.ok(&["new-chain"]);
    daemon.restart();
    daemon.ok(&["verify"]);
}

#[test]
fn a_lost_key_or_a_cut_tail_takes_a_new_chain_whose_numbers_go_on_rising() {
    for lose_key in [true, false] {
        let mut daemon = busy_daemon();
        let (kept, head) = (daemon.home().join("kept.json"), daemon.json(&["verify"])[0]["head"].as_u64());
        fs::write(&kept, daemon.ok(&["checkpoint"])).unwrap();
        daemon.stop();
        fs::remove_dir_all(daemon.home().join("index")).unwrap();
        if lose_key {
            fs::remove_dir_all(daemon.home().join("keys")).unwrap();
            assert!(daemon.fails(&["daemon"]).contains("secret.key is missing"));
            daemon.ok(&["verify"]);
            assert!(daemon.ok(&["new-chain"]).contains("its key is lost"));
        } else {
            let whole = fs::read_to_string(first_segment(&daemon)).unwrap();
            fs::write(first_segment(&daemon), whole.split_inclusive('\n').take(6).collect::<String>()).unwrap();
            assert!(daemon.ok(&["new-chain", "--checkpoint", kept.to_str().unwrap()]).contains("entry 7 was removed"));
        }
        assert!(exported(&daemon, &[])[0]["entry"].as_u64() > head);
        daemon.restart();
        assert_eq!(pay(&mut daemon.agent(), "west", "S-1")["verdict"], "escalate");
        daemon.ok(&["verify"]);
    }
}
