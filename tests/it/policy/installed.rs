use std::fs;
use std::io::Write;

use serde_json::json;

use super::{Files, limit, pay, policy_status};
use crate::harness::{Daemon, eventually};

fn await_limit(daemon: &Daemon, limit: u32) {
    let agent = &mut daemon.agent();
    let mut verdicts = || [limit, limit + 1].map(|amount| pay(agent, "probe", amount)["verdict"].clone());
    eventually("the new limit", || (verdicts() == ["allow", "deny"]).then_some(()));
}

fn await_problem(daemon: &Daemon, wanted: &str) {
    eventually(wanted, || policy_status(daemon, "default")?["problem"].as_str()?.contains(wanted).then_some(()));
}

#[test]
fn a_bad_policy_stops_the_start_with_its_file_line_and_remedy() {
    let daemon = Daemon::stopped();
    assert!(daemon.fails(&["daemon", "--policy", "nowhere.toml"]).contains("nowhere.toml"));
    fs::create_dir_all(daemon.home().join("policies")).unwrap();
    fs::write(daemon.home().join("policies/shop.toml"), "[tools.pay]\nonec = true").unwrap();
    let said = daemon.fails(&["daemon"]);
    assert!(said.contains("shop.toml, line 2: unknown key `onec`; did you mean `once`?"), "{said}");
}

#[test]
fn every_way_of_saving_reloads_and_no_accident_drops_the_rules() {
    let daemon = Daemon::with_policy(&limit(10));
    let (path, draft) = (daemon.home().join("policy.toml"), daemon.home().join("draft"));
    for amount in [20, 30] {
        fs::write(&draft, limit(amount)).unwrap();
        fs::rename(&draft, &path).unwrap();
        await_limit(&daemon, amount);
    }
    for (content, problem) in [(Some("mod = 'shadow'"), "line 1"), (Some(""), "is empty"), (None, "is missing")] {
        content.map_or_else(|| fs::remove_file(&path), |content| fs::write(&path, content)).unwrap();
        await_problem(&daemon, problem);
        assert!(daemon.ok(&["status"]).contains(problem));
        assert_eq!(pay(&mut daemon.agent(), "s", 31)["verdict"], "deny");
    }
    let files = Files::new();
    std::os::unix::fs::symlink(files.save("linked.toml", limit(40)), &path).unwrap();
    await_limit(&daemon, 40);
    files.save("linked.toml", limit(50));
    await_limit(&daemon, 50);
    assert!(policy_status(&daemon, "default").unwrap()["problem"].is_null());
    daemon.ok(&["replay"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_half_written_file_is_not_loaded_even_if_that_half_is_valid() {
    let daemon = Daemon::with_policy(&limit(10));
    let mut file = fs::File::create(daemon.home().join("policy.toml")).unwrap();
    writeln!(file, "mode = 'enforce'").unwrap();
    await_problem(&daemon, "still being written");
    assert_eq!(pay(&mut daemon.agent(), "s", 11)["verdict"], "deny");
    write!(file, "{}", limit(20)).unwrap();
    drop(file);
    await_limit(&daemon, 20);
}

#[test]
fn a_daemon_that_starts_by_itself_resumes_the_policies_last_in_force() {
    let (mut daemon, files) = (Daemon::stopped(), Files::new());
    let default = files.save("mine.toml", limit(10));
    daemon.ok(&["policy", "install", &files.save("shop.toml", limit(20))]);
    daemon.spawn(daemon.command(&["daemon", "--policy", &default]));
    daemon.kill();
    fs::remove_file(&default).unwrap();
    fs::write(daemon.home().join("policies/shop.toml"), "[[rul").unwrap();

    daemon.spawn(daemon.command(&["daemon", "--detached"]));
    let mut agent = daemon.agent();
    agent.request("open", json!({"session": "shop", "policy": "shop"}));
    let verdicts =
        [("s", 11), ("shop", 20), ("shop", 21)].map(|(s, amount)| pay(&mut agent, s, amount)["verdict"].clone());
    assert_eq!(verdicts, ["deny", "allow", "deny"]);
    assert!(daemon.json(&["policy", "list"]).iter().all(|policy| policy["problem"].is_string()));
    files.save("mine.toml", limit(30));
    await_limit(&daemon, 30);
}

#[test]
fn the_folder_chooses_the_policy_and_no_session_can_pick_a_weaker_one() {
    let (daemon, files) = (Daemon::with_policy(&limit(10)), Files::new());
    for (name, text) in [
        ("bank.toml", format!("folders = ['/srv/bank']\n{}", limit(1))),
        ("lab.toml", format!("folders = ['/srv/bank/lab']\nmode = 'shadow'\n{}", limit(1))),
        ("loose.toml", limit(1000)),
    ] {
        daemon.ok(&["policy", "install", &files.save(name, text)]);
    }
    let mut agent = daemon.agent();
    for (cwd, most) in [("/srv/bank/src", 1), ("/srv/bank/lab/..", 1), ("/srv/banking", 10), ("/srv/bank/lab/x", 500)] {
        agent.request("open", json!({"session": cwd, "cwd": cwd}));
        // Changing folder changes nothing.
        agent.request("open", json!({"session": cwd, "cwd": "/srv/bank/lab"}));
        assert_eq!(
            [500, 10, 1].into_iter().find(|n| pay(&mut agent, cwd, *n)["verdict"] == "allow"),
            Some(most),
            "{cwd}"
        );
    }
    for (open, problem) in [
        (json!({"session": "a", "cwd": "/srv/bank", "policy": "loose"}), "has the policy `bank`"),
        (json!({"session": "b", "cwd": "/srv/bank", "policy": "default"}), "has the policy `bank`"),
        (json!({"session": "c", "cwd": "/srv/shop", "policy": "lab"}), "only for sessions"),
        (json!({"session": "d", "policy": "lose"}), "did you mean `loose`?"),
        (json!({"session": "/srv/banking", "policy": "loose"}), "policy"),
    ] {
        let error = agent.try_request("open", open).unwrap_err().to_string();
        assert!(error.contains(problem), "{error}");
    }

    agent.request("open", json!({"session": "e", "policy": "loose"}));
    assert_eq!(pay(&mut agent, "e", 500)["verdict"], "allow");
    daemon.ok(&["policy", "remove", "loose"]);
    assert!(agent.try_request("propose", json!({"session": "e", "call": {"name": "pay", "arguments": {}}})).is_err());
    let names: Vec<_> = daemon.json(&["policy", "list"]).iter().map(|policy| policy["name"].clone()).collect();
    assert_eq!(names, ["default", "bank", "lab"]);
}

#[test]
fn an_earlier_removal_neither_excuses_a_lost_file_nor_overwrites_a_kept_one() {
    let (mut daemon, files) = (Daemon::with_policy(&limit(10)), Files::new());
    let path = daemon.home().join("policy.toml");
    daemon.ok(&["policy", "remove", "default"]);
    fs::write(&path, limit(20)).unwrap();
    await_limit(&daemon, 20);
    fs::remove_file(&path).unwrap();
    let is_missed = || policy_status(&daemon, "default")?["problem"].as_str()?.contains("is missing").then_some(());
    eventually("the file to be missed", is_missed);
    assert_eq!(pay(&mut daemon.agent(), "s", 21)["verdict"], "deny");

    daemon.ok(&["policy", "remove", "default"]);
    daemon.stop();
    fs::write(&path, limit(30)).unwrap();
    daemon.ok(&["policy", "install", &files.save("policy.toml", limit(40))]);
    assert_eq!(fs::read_to_string(path.with_added_extension("old")).unwrap(), limit(30));
}

#[test]
fn a_secret_in_a_policy_stays_out_of_the_ledger() {
    let token = ["ghp", "_", &"aB3dE5gH7jK9".repeat(3)].concat();
    let mut daemon = Daemon::with_policy(&format!(
        "[escalation]\ncommand = ['true', '{token}']\n[tools.log_in]\nfrom.password = ['user']\n\
         [[rules]]\nname = 'own'\nrequire = 'args.token == facts.token && args.password != facts.password'\notherwise = 'deny'"
    ));
    let facts = json!({"token": 1, "password": 2});
    let call = json!({"name": "ping", "arguments": {"token": 1, "password": 3}});
    assert_eq!(
        daemon.agent().request("propose", json!({"session": "s", "call": call, "facts": facts}))["verdict"],
        "allow"
    );
    daemon.stop();
    let files = fs::read_dir(daemon.home().join("ledger")).unwrap();
    let ledger: String = files.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok()).collect();
    assert!(ledger.contains("args.token == facts.token") && !ledger.contains(&token));
    daemon.ok(&["replay"]);
}
