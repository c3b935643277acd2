use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use super::*;
use crate::harness::checks;

fn break_found(daemon: &Daemon, flags: &[&str]) -> Value {
    let output = daemon.run(&[&["verify", "--json"], flags].concat());
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["break"].take()
}

#[test]
fn one_changed_byte_makes_verify_name_that_entry() {
    let mut daemon = busy_daemon();
    assert!(daemon.ok(&["verify"]).contains("The chain is whole"));
    daemon.stop();
    let entry = edit(&daemon, "result of south", "result of mouth");
    assert!(daemon.fails(&["verify"]).contains(&format!("entry {entry} was edited")));
    assert_eq!(break_found(&daemon, &[])["entry"], entry);
    assert!(daemon.fails(&["export"]).contains(&format!("entry {entry} was edited")));
    let independent = verify_independently(&[&daemon.home().join("ledger")]);
    assert_eq!(String::from_utf8_lossy(&independent.stderr), format!("entry {entry}: wrong hash\n"));
}

#[test]
fn no_other_file_or_folder_passes_for_the_chain() {
    let mut daemon = busy_daemon();
    daemon.stop();
    let ledger = daemon.home().join("ledger");
    daemon.ok(&["verify", daemon.home().to_str().unwrap()]);
    copy_files(&ledger, &ledger.join("ledger"));
    fs::write(ledger.join("0000000000002.jsonl"), "{}\n").unwrap();
    assert!(daemon.ok(&["verify"]).contains("ignored  0000000000002.jsonl"));
    let entry = edit(&daemon, "result of south", "result of mouth");
    assert_eq!(break_found(&daemon, &[])["entry"], entry);
    assert_eq!(break_found(&daemon, &[ledger.to_str().unwrap()])["entry"], entry);
}

#[test]
fn an_export_fails_if_a_body_was_blanked_with_no_erasure() {
    let mut daemon = busy_daemon();
    daemon.ok(&["prune", "--session", "north"]);
    daemon.stop();
    // The erasure is the first file's last entry, and only the second file signs it.
    fs::remove_file(files(&daemon.home().join("ledger")).pop().unwrap()).unwrap();
    assert!(daemon.fails(&["export", "--session", "south"]).contains("no signed erasure lists it"));
}

#[test]
fn an_empty_answer_about_the_past_says_why() {
    let daemon = busy_daemon();
    assert!(daemon.fails(&["export", "--session", "nosuch"]).contains(r#"no session "nosuch""#));
    let none = daemon.run(&["export", "--session", "north", "--kind", "answer"]);
    assert!(none.status.success() && none.stdout.is_empty() && none.stderr == b"No entry matches.\n", "{none:?}");
    for command in ["export", "history", "stats"] {
        assert!(daemon.fails(&[command, "--since", "1h", "--until", "2h"]).contains("later than"), "{command}");
    }
}

#[test]
fn stats_cover_the_time_asked_for_and_date_each_period() {
    let daemon = busy_daemon();
    let rows = daemon.json(&["history"]);
    let stats = daemon.json(&["stats", "--until", rows[1]["time"].as_str().unwrap()]).remove(0);
    let periods = stats["periods"].as_array().unwrap();
    assert_eq!(periods.iter().map(|period| period["allow"].as_u64().unwrap()).sum::<u64>(), rows.len() as u64 - 1);
    assert!(periods.windows(2).all(|pair| pair[0]["until"] == pair[1]["since"]));
    assert_eq!(periods.last().unwrap()["until"], rows[1]["time"]);
    assert!(daemon.ok(&["stats"]).starts_with("4 allowed, 0 held, 0 denied, from "));
}

#[test]
fn a_kept_checkpoint_exposes_a_cut_or_replaced_copy_with_no_daemon() {
    let (mut daemon, mut impostor, auditor) = (busy_daemon(), busy_daemon(), Daemon::stopped());
    let checkpoint = daemon.ok(&["checkpoint"]);
    let key = serde_json::from_str::<Value>(&checkpoint).unwrap()["key"].take();
    let (copy, kept) = (auditor.home().join("copy"), auditor.home().join("kept.json"));
    fs::write(&kept, format!("\u{FEFF}{checkpoint}{}", daemon.ok(&["checkpoint"])).replace('\n', "\r\n")).unwrap();
    daemon.stop();
    impostor.stop();
    let flags = [copy.to_str().unwrap(), "--checkpoint", kept.to_str().unwrap(), "--public-key", key.as_str().unwrap()];

    copy_files(&daemon.home().join("ledger"), &copy);
    assert!(auditor.ok(&[&["verify"], &flags[..]].concat()).contains("2 kept checkpoints"));
    let whole = fs::read_to_string(first_segment(&daemon)).unwrap();
    fs::write(&files(&copy)[0], whole.split_inclusive('\n').take(6).collect::<String>()).unwrap();
    assert!(auditor.ok(&["verify", flags[0]]).contains("check it with --public-key"));
    let found = break_found(&auditor, &flags);
    assert_eq!((&found["entry"], &found["fault"]), (&json!(7), &json!("removed")));

    copy_files(&impostor.home().join("ledger"), &copy);
    assert_eq!(break_found(&auditor, &flags[..3])["fault"], "rewritten");
    assert_eq!(break_found(&auditor, &[flags[0], flags[3], flags[4]])["fault"], "rewritten");

    fs::write(&kept, checkpoint.replace(r#""seq":"#, r#""seq":1"#)).unwrap();
    assert!(auditor.fails(&[&["verify"], &flags[..]].concat()).contains("was changed"));
    assert!(!auditor.home().join("ledger").exists());
}

#[test]
fn a_script_written_from_the_specification_verifies_a_real_ledger() {
    let mut daemon = busy_daemon();
    let (ledger, kept) = (daemon.home().join("ledger"), daemon.home().join("kept.json"));
    daemon.agent().run("south", "look", json!({"hash": "x", "n": [0.1, u64::MAX]}), "naïve \u{2028} \r\n");
    fs::write(&kept, daemon.ok(&["checkpoint"])).unwrap();
    daemon.ok(&["prune", "--session", "north"]);
    daemon.stop();
    let (ours, theirs) = (daemon.json(&["verify"]).remove(0), verify_independently(&[&ledger, &kept]));
    let wanted = format!("{} {}\n", ours["entries"], ours["head_hash"].as_str().unwrap());
    assert_eq!(String::from_utf8_lossy(&theirs.stdout), wanted, "{theirs:?}");

    fs::write(&kept, fs::read_to_string(&kept).unwrap().replace(r#""time":"2"#, r#""time":"3"#)).unwrap();
    assert!(!verify_independently(&[&ledger, &kept]).status.success());
}

#[test]
fn every_fixture_of_an_earlier_version_opens_whole() {
    let folders = fs::read_dir(fixtures()).unwrap().map(|file| file.unwrap().path());
    let folders: Vec<_> = folders.filter(|path| path.join("ledger").is_dir()).collect();
    assert!(!folders.is_empty());
    for fixture in folders {
        let (mut daemon, kept) = (Daemon::stopped(), fixture.join("checkpoint.json"));
        copy_files(&fixture.join("ledger"), &daemon.home().join("ledger"));
        fs::create_dir(daemon.home().join("keys")).unwrap();
        fs::write(daemon.home().join("keys/secret.key"), [0; 32]).unwrap();
        let verify = ["verify", "--checkpoint", kept.to_str().unwrap()];
        assert!(daemon.json(&verify)[0]["erased"].as_u64() > Some(0));
        assert!(verify_independently(&[&fixture.join("ledger"), &kept]).status.success());
        // A later engine may rule otherwise, but must read every entry.
        let replayed = daemon.run(&["replay", "--json"]);
        let differences = String::from_utf8(replayed.stdout).unwrap();
        assert!(
            replayed.stderr.is_empty() && differences.lines().all(|it| it.contains(r#""cause":"engine""#)),
            "{differences}"
        );

        let policy = exported(&daemon, &["--kind", "policy"]).remove(0);
        fs::write(daemon.home().join("policy.toml"), policy["body"]["source"].as_str().unwrap()).unwrap();
        daemon.restart();
        let (now, then) = (daemon.json(&["history"]), fs::read_to_string(fixture.join("history.jsonl")).unwrap());
        assert_eq!(now.len(), then.lines().count());
        for (now, then) in now.iter().zip(then.lines().map(|line| serde_json::from_str::<Value>(line).unwrap())) {
            for field in ["decision", "session", "tool", "verdict", "time", "checks", "answer", "resolution", "outcome"]
            {
                assert_eq!(now[field], then[field], "{field}");
            }
            daemon.ok(&["show", now["decision"].as_str().unwrap()]);
        }
        let mut agent = daemon.agent();
        let mut refund = |session, order| agent.propose(session, "refund", json!({"order": order, "amount": 5}));
        assert_eq!(checks(&refund("later", "A-1001")), ["once"]);
        assert_eq!(refund("pruned", "A-1001")["verdict"], "deny");
        assert_eq!(refund("stopped", "A-1003")["verdict"], "deny");
        daemon.stop();
        daemon.ok(&verify);
    }
}

#[test]
fn an_export_keeps_an_agents_text_inert_and_can_be_narrowed() {
    let daemon = busy_daemon();
    let result = "@SUM(A1)\n=2+2 \u{202E}\u{9B}2J";
    daemon.agent().run("=1+1", "look", json!({}), result);
    let sheet = daemon.ok(&["export", "--format", "csv", "--session", "=1+1", "--kind", "ruling,observe"]);
    let rows: Vec<_> = csv::Reader::from_reader(sheet.as_bytes()).into_records().map(Result::unwrap).collect();
    let cells: Vec<_> = rows.iter().map(|row| [&row[2], &row[3], &row[5], &row[6], &row[9]]).collect();
    let inert = "'@SUM(A1)<U+000A>=2+2 <U+202E><U+009B>2J";
    assert_eq!(cells, [["ruling", "'=1+1", "look", "allow", "{}"], ["observe", "'=1+1", "", "ok", inert]]);

    assert!(daemon.ok(&["export"]).is_ascii());
    assert_eq!(exported(&daemon, &["--kind", "observe", "--since", "1h"]).pop().unwrap()["body"]["result"], result);
    assert_eq!(exported(&daemon, &[]).len(), daemon.json(&["verify"])[0]["entries"]);
}

#[test]
fn a_closed_pipe_is_silent_and_a_missing_ledger_is_named() {
    let daemon = busy_daemon();
    for command in [&["export"][..], &["export", "--format", "csv"], &["verify"], &["checkpoint"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = daemon.command(command).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.stderr.is_empty(), "{output:?}");
    }
    for command in ["export", "verify", "new-chain"] {
        assert!(Daemon::stopped().fails(&[command]).contains("no ledger"), "{command}");
    }
}

#[test]
fn only_the_owner_can_read_the_ledger_its_index_and_its_key() {
    let mut daemon = busy_daemon();
    daemon.ok(&["prune", "--session", "north"]);
    daemon.stop();
    for file in ["ledger", "index", "keys"].into_iter().flat_map(|folder| files(&daemon.home().join(folder))) {
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700), "{}", file.display());
    }
}
