//! Notifications come from the daemon, with no console open.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::escalations::{POLICY, held};
use crate::harness::{Daemon, eventually, id};

#[test]
fn the_policys_command_gets_each_escalation_as_json_and_no_secret() {
    let inbox = tempfile::NamedTempFile::new().unwrap();
    let command = json!(["sh", "-c", "cat >> \"$0\"", inbox.path()]);
    let daemon = Daemon::with_policy(&format!("[escalation]\ncommand = {command}\n{POLICY}"));
    let secret = ["ghp", "Zk3Qw9Xr7Lm2Tb8Vn4Hc6Jd1Fg5Ps0YaEu7R"].join("_");
    let ruling = daemon.agent().propose("$(touch x)", "pay", json!({"amount": 200, "token": secret}));
    let line =
        eventually("the command to run", || std::fs::read_to_string(inbox.path()).ok().filter(|it| it.ends_with('\n')));
    let row: Value = serde_json::from_str(&line).unwrap();
    assert_eq!((&row["decision"], &row["session"]), (&ruling["decision"], &json!("$(touch x)")));
    assert!(!line.contains(&secret));
    assert_eq!(daemon.json(&["status"])[0]["desktop"], false);
}

/// A display, a session bus and a dunst of our own.
struct Desktop {
    servers: Vec<Child>,
    bus: String,
}

impl Desktop {
    fn start(folder: &std::path::Path) -> Self {
        let mut desktop = Self { servers: Vec::new(), bus: String::new() };
        let display = format!(":{}", desktop.serve(Command::new("Xvfb").args(["-displayfd", "1", "-nolisten", "tcp"])));
        desktop.bus = desktop.serve(Command::new("dbus-daemon").args(["--session", "--nofork", "--print-address"]));
        std::fs::write(folder.join("dunstrc"), "[global]\nmarkup = full\ndmenu = /usr/bin/grep -m1 Deny\n").unwrap();
        let mut dunst = Command::new("dunst");
        dunst
            .arg("-config")
            .arg(folder.join("dunstrc"))
            .env("DISPLAY", display)
            .env("DBUS_SESSION_BUS_ADDRESS", &desktop.bus);
        desktop.servers.push(dunst.env_remove("WAYLAND_DISPLAY").stderr(Stdio::null()).spawn().unwrap());
        desktop.shows(0);
        desktop
    }

    /// Starts a server and reads the address that it prints.
    fn serve(&mut self, server: &mut Command) -> String {
        let mut child = server.env_remove("DISPLAY").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let address = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        self.servers.push(child);
        address
    }

    fn control(&self, arguments: &[&str]) -> String {
        let output =
            Command::new("dunstctl").args(arguments).env("DBUS_SESSION_BUS_ADDRESS", &self.bus).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn shows(&self, count: usize) {
        eventually(&format!("{count} notifications"), || {
            (self.control(&["count", "displayed"]) == count.to_string()).then_some(())
        });
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        for server in self.servers.iter_mut().rev() {
            let _ =
                rustix::process::kill_process(rustix::process::Pid::from_child(server), rustix::process::Signal::TERM);
            let _ = server.wait();
        }
    }
}

#[test]
#[ignore = "needs Xvfb, dbus-daemon and dunst"]
fn a_real_desktop_shows_folds_closes_and_denies() {
    let mut daemon = Daemon::stopped();
    let desktop = Desktop::start(daemon.home());
    std::fs::write(daemon.home().join("policy.toml"), POLICY).unwrap();
    let mut command = daemon.command(&["daemon"]);
    command.env("DBUS_SESSION_BUS_ADDRESS", &desktop.bus);
    daemon.spawn(command);
    let mut agent = daemon.agent();

    let pressed = agent.propose("<b>bold</b> & \u{202E}", "pay", json!({"amount": 200, "memo": "private"}));
    desktop.shows(1);
    assert_eq!(daemon.json(&["status"])[0]["desktop"], true);
    eventually("Deny to be pressed", || {
        desktop.control(&["context"]);
        (agent.wait(&pressed, 500)["resolution"] == "denied").then_some(())
    });
    assert_eq!(daemon.json(&["history"])[0]["answer"]["by"], "notification");
    desktop.shows(0);
    let shown = desktop.control(&["history"]);
    assert!(shown.contains("&lt;b&gt;bold&lt;/b&gt; &amp; &lt;U+202E&gt;") && !shown.contains("private"), "{shown}");

    let settled = held(&mut agent, 300, json!({}));
    desktop.shows(1);
    daemon.ok(&["approve", id(&settled)]);
    desktop.shows(0);

    let burst: Vec<_> = (400..420).map(|amount| held(&mut agent, amount, json!({}))).collect();
    desktop.shows(1);
    burst.iter().for_each(|ruling| _ = agent.request("withdraw", json!({"decision": ruling["decision"]})));
    desktop.shows(0);
    assert!(desktop.control(&["history"]).contains("20 calls are waiting"));

    held(&mut agent, 500, json!({}));
    desktop.shows(1);
    daemon.stop();
    desktop.shows(0);
}
