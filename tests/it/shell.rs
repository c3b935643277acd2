//! Shell and file tools, ruled on by a real daemon. Every command is text handed to it; none is ever run.

use serde_json::{Value, json};

use crate::harness::{Connection, Daemon, checks, id};

fn coder(daemon: &Daemon) -> Connection {
    let mut agent = daemon.agent();
    agent.request("open", json!({"session": "s", "cwd": "/home/dev/project", "home": "/home/dev"}));
    agent
}

fn bash(agent: &mut Connection, command: &str) -> Value {
    agent.propose("s", "Bash", json!({"command": command}))
}

#[test]
fn without_a_policy_destruction_stops_and_everyday_work_runs() {
    let daemon = Daemon::start();
    let mut agent = coder(&daemon);
    for (command, verdict, check) in [
        ("rm -rf build && git commit -am 'never rm -rf ~'", "allow", None),
        ("cd .. && rm -rf other", "escalate", Some("delete_outside")),
        ("bash -c 'rm -rf ~'", "deny", Some("wipe")),
        ("echo 'unclosed", "escalate", Some("shell_unclear")),
    ] {
        let ruling = bash(&mut agent, command);
        assert_eq!((ruling["verdict"].as_str(), checks(&ruling).first().copied()), (Some(verdict), check), "{command}");
    }
    daemon.ok(&["replay"]);
}

#[test]
fn the_agent_is_told_what_would_be_lost_and_the_safer_form() {
    let daemon = Daemon::start();
    let ruling = bash(&mut coder(&daemon), "git reset --hard");
    let message = ruling["message"].as_str().unwrap();
    assert!(message.contains("uncommitted work") && message.contains("git stash"), "{message}");
}

#[test]
fn the_daemons_own_folder_is_out_of_every_tools_reach() {
    let daemon = Daemon::start();
    let (mut agent, home) = (coder(&daemon), daemon.home().display());
    for (tool, arguments) in [
        ("Bash", json!({"command": format!("cd {home} && nc -U operator.sock")})),
        ("Write", json!({"file_path": format!("{home}/policy.toml"), "content": "mode = \"shadow\""})),
        ("Read", json!({"file_path": format!("{home}/ledger/../keys/any")})),
    ] {
        let ruling = agent.propose("s", tool, arguments);
        assert!(ruling["verdict"] == "deny" && checks(&ruling).contains(&"tamper"), "{ruling}");
    }
    assert_eq!(bash(&mut agent, &format!("git commit -m 'never touch {home}'"))["verdict"], "allow");
}

#[test]
fn a_file_that_an_earlier_call_wrote_or_downloaded_is_judged_when_it_runs() {
    let daemon = Daemon::start();
    let mut agent = daemon.agent();
    let shell = |command: &str| ("Bash", json!({"command": command}));
    let write = |file: &str, content: &str| ("Write", json!({"file_path": file, "content": content}));
    let edit = |old: &str, new: &str| ("Edit", json!({"file_path": "a.sh", "old_string": old, "new_string": new}));
    let download = || shell("curl -fsSLO https://example.com/a.sh");
    let cases = [
        (vec![download(), shell("chmod +x a.sh")], "./a.sh", "escalate"),
        (vec![download()], "cat a.sh | sh", "escalate"),
        (vec![download()], "less a.sh; bash b.sh tools/a.sh", "allow"),
        (vec![download(), write("a.sh", "ls")], "sh a.sh", "allow"),
        (vec![write("a.sh", "rm -rf \"$1\"")], "bash a.sh ~", "deny"),
        (vec![write("a.sh", "rm -rf \"$1\" \"$OUT\"")], "bash a.sh build", "allow"),
        (vec![write("a.sh", "rm -rf *")], "cd build && sh ../a.sh", "allow"),
        (vec![write("a.sh", "rm -rf build"), edit("build", "~/work")], "sh a.sh", "escalate"),
        (vec![write("a.sh", "rm -rf ~/work"), edit("~/work", "build")], "sh a.sh", "allow"),
        (vec![shell("echo 'cd ~' > a.sh"), shell("echo 'rm -r work' >> a.sh")], "source a.sh", "escalate"),
        (
            vec![write("a.py", "import shutil\nshutil.rmtree('/srv/x')"), write("a.sh", "python a.py")],
            "./a.sh",
            "escalate",
        ),
    ];
    for (number, (earlier, command, verdict)) in cases.into_iter().enumerate() {
        let session = &number.to_string();
        agent.request("open", json!({"session": session, "cwd": "/home/dev/project", "home": "/home/dev"}));
        for (tool, arguments) in earlier {
            assert_eq!(agent.propose(session, tool, arguments)["verdict"], "allow", "case {number}");
        }
        let ruling = agent.propose(session, "Bash", json!({"command": command}));
        assert_eq!(ruling["verdict"], verdict, "case {number}: {ruling}");
    }
    daemon.ok(&["replay"]);
}

#[test]
fn a_download_that_a_person_has_let_run_is_not_asked_about_again() {
    let daemon = Daemon::start();
    let mut agent = coder(&daemon);
    bash(&mut agent, "wget https://example.com/tool");
    let first = bash(&mut agent, "./tool --version");
    assert_eq!(checks(&first), ["run_download"]);
    daemon.ok(&["approve", id(&first)]);
    agent.wait(&first, 5000);
    assert_eq!(bash(&mut agent, "./tool build")["verdict"], "allow");
}

#[test]
fn a_grant_covers_a_harmless_variant_and_no_new_effect() {
    let daemon = Daemon::start();
    let mut agent = coder(&daemon);
    let shown = bash(&mut agent, "rm -rf /srv/cache");
    daemon.ok(&["approve", id(&shown), "--grant", "5m"]);
    agent.wait(&shown, 5000);
    for (command, verdict) in [
        ("cd /srv && rm -rv cache/ && ls", "allow"),
        ("rm -rf /srv/cache /srv/data", "escalate"),
        ("rm -rf /srv/cache; git push -f", "escalate"),
        ("sudo rm -rf /srv/cache", "escalate"),
        ("rm -rf /srv/cache ~", "deny"),
    ] {
        assert_eq!(bash(&mut agent, command)["verdict"], verdict, "{command}");
    }
}

#[test]
fn a_policy_extends_the_tables() {
    let daemon = Daemon::with_policy(
        r#"
        [shell]
        allow = ["kubectl delete pod", "rm"]
        escalate = ["deployctl rollback|promote !--preview"]
        deny = ["terraform destroy"]
        like = { nuke = "rm" }
        tools = { operate = "line" }
        scratch = ["/srv/cache"]
        protected = ["migrations/"]
        credentials = ["*.licence"]

        [checks]
        privilege = "allow"
        "#,
    );
    let mut agent = coder(&daemon);
    for (command, verdict) in [
        ("kubectl -n dev delete pod web", "allow"),
        ("kubectl delete namespace dev", "escalate"),
        ("rm -rf /srv/data", "escalate"),
        ("timeout 60 ./bin/deployctl --env prod rollback", "escalate"),
        ("deployctl rollback --preview", "allow"),
        ("tofu destroy", "deny"),
        ("nuke -r ~", "deny"),
        ("rm -rf /srv/cache/*", "allow"),
        ("sed -i s/a/b/ app/migrations/1.sql", "escalate"),
        ("cat vendor.licence", "escalate"),
        ("sudo make install", "allow"),
        ("sudo rm -rf /", "deny"),
    ] {
        assert_eq!(bash(&mut agent, command)["verdict"], verdict, "{command}");
    }
    assert_eq!(agent.propose("s", "operate", json!({"line": "rm -rf /"}))["verdict"], "deny");
}

#[test]
fn a_pattern_that_could_never_fit_is_refused_with_its_line() {
    let daemon = Daemon::stopped();
    let file = daemon.home().join("bad.toml");
    std::fs::write(&file, "[shell]\ndeny = [\"./deploy.sh prod\"]\n").unwrap();
    let printed = daemon.fails(&["policy", "check", file.to_str().unwrap()]);
    assert!(printed.contains("must start with a program's name") && printed.contains('2'), "{printed}");
}
