//! The real binary on a pseudo-terminal, against a real daemon.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::harness::{BINARY, Connection, Daemon, eventually, id};

const POLICY: &str = r#"
[tools.pay]
effect = "write"

[[rules]]
name = "soft_limit"
tools = ["pay"]
require = "args.amount <= 100"
otherwise = "escalate"
message = "This is over the usual limit."

[[rules]]
name = "hard_limit"
tools = ["pay"]
require = "args.amount <= 1000"
otherwise = "deny"
message = "This is over the hard limit."
"#;

/// Longer than any of the pauses that the console asks for between keys.
const READING: Duration = Duration::from_millis(1100);

#[derive(Default)]
struct Bells(usize);

impl vt100::Callbacks for Bells {
    fn audible_bell(&mut self, _: &mut vt100::Screen) {
        self.0 += 1;
    }
}

struct Console {
    process: Box<dyn Child + Send + Sync>,
    terminal: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    parser: Arc<Mutex<vt100::Parser<Bells>>>,
}

impl Console {
    fn open(daemon: &Daemon) -> Self {
        Self::with(daemon, |_| {})
    }

    fn with(daemon: &Daemon, adjust: impl FnOnce(&mut CommandBuilder)) -> Self {
        let pair = native_pty_system().openpty(PtySize { rows: 32, cols: 120, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new(BINARY);
        command.env_clear();
        command.env("SECONDKEY_HOME", daemon.home());
        command.env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
        adjust(&mut command);
        let process = pair.slave.spawn_command(command).unwrap();
        let [rows, columns] = [32, 120].map(|count| count.try_into().unwrap());
        let parser = Arc::new(Mutex::new(vt100::Parser::new_with_callbacks(rows, columns, 0, Bells::default())));
        let (mut output, screen) = (pair.master.try_clone_reader().unwrap(), parser.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 8192];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                screen.lock().unwrap().process(&bytes[..count]);
            }
        });
        let console = Self { process, keyboard: pair.master.take_writer().unwrap(), terminal: pair.master, parser };
        console.sees("q quit");
        console
    }

    fn screen(&self) -> vt100::Screen {
        self.parser.lock().unwrap().screen().clone()
    }

    #[track_caller]
    fn sees(&self, text: &str) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !self.screen().contents().contains(text) {
            assert!(Instant::now() < deadline, "{text:?} never appeared on\n{}", self.screen().contents());
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// Sends `keys` at once, and waits for `then` to be on screen.
    #[track_caller]
    fn press(&mut self, keys: &str, then: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self.sees(then);
    }

    #[track_caller]
    fn read_and_press(&mut self, keys: &str, then: &str) {
        std::thread::sleep(READING);
        self.press(keys, then);
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

fn pay(agent: &mut Connection, amount: u32) -> Value {
    let call = json!({"name": "pay", "arguments": {"amount": amount}});
    agent.request("propose", json!({"session": "s", "call": call, "editable": true}))
}

#[test]
fn a_proposal_is_shown_approved_and_released() {
    let daemon = Daemon::with_policy(POLICY);
    let (mut agent, mut console) = (daemon.agent(), Console::open(&daemon));
    agent.say("s", "user", "Please pay 250 today.");
    let held = pay(&mut agent, 250);
    for shown in ["This is over the usual limit.", "U  user", "Please pay 250 today.", "^^^ amount", "chain verified"] {
        console.sees(shown);
    }
    assert_eq!(console.parser.lock().unwrap().callbacks().0, 1, "with no desktop, the bell rings");

    console.read_and_press("\x1b[200~ay\x1b[201~", "Pasted text was ignored");
    console.read_and_press("ay", "before the question could be read");
    console.read_and_press("a", &format!("Approve {} pay?", id(&held)));
    assert_eq!(agent.wait(&held, 0)["verdict"], "escalate");
    console.read_and_press("y", "approved by you, recorded as #");
    let released = agent.wait(&held, 10_000);
    assert_eq!((&released["verdict"], &released["resolution"]), (&json!("allow"), &json!("approved")));

    console.press("3", "amount=250");
    console.press("\r", "ENDED");
    console.press("r", "replayed: the same ruling");
}

#[test]
fn a_note_reaches_the_model_and_another_console_sees_who_answered() {
    let daemon = Daemon::with_policy(POLICY);
    let mut agent = daemon.agent();
    let held = pay(&mut agent, 250);
    let (mut first, mut second) = (Console::open(&daemon), Console::open(&daemon));
    second.sees("The whole call has been shown");
    second.read_and_press("a", "This exact call, once");
    first.press("d", "Note for the agent");
    first.press("Split it in three\r", "denied by you");
    second.sees("no longer waits: denied by ");
    let denied = agent.wait(&held, 10_000);
    assert_eq!(denied["resolution"], "denied");
    assert!(denied["message"].as_str().unwrap().contains("Split it in three"), "{denied}");
}

#[test]
fn an_edit_that_the_policy_forbids_is_refused_and_a_sound_one_runs() {
    let daemon = Daemon::with_policy(POLICY);
    let mut agent = daemon.agent();
    let held = pay(&mut agent, 250);
    let mut console = Console::open(&daemon);
    console.sees("The whole call has been shown");
    console.read_and_press("e0\r", "250  becomes  2500");
    console.read_and_press("y", "Not done");
    console.sees("hard limit");
    assert_eq!(agent.wait(&held, 0)["verdict"], "escalate");
    console.read_and_press("e\x7f\r", "250  becomes  25");
    console.read_and_press("y", "edited and approved by you");
    assert_eq!(agent.wait(&held, 10_000)["arguments"], json!({"amount": 25}));
}

#[test]
fn a_grant_covers_what_was_shown_until_it_is_revoked() {
    let daemon = Daemon::with_policy(POLICY);
    let mut agent = daemon.agent();
    let held = pay(&mut agent, 250);
    let mut console = Console::open(&daemon);
    console.sees("The whole call has been shown");
    console.read_and_press("as", "for 5 minutes, without asking");
    console.read_and_press("y", "with a grant for 5 minutes");
    assert_eq!(agent.wait(&held, 10_000)["verdict"], "allow");
    assert_eq!(pay(&mut agent, 250)["verdict"], "allow");
    assert_eq!(pay(&mut agent, 251)["verdict"], "escalate");
    console.press("2", "Grant ");
    console.press("r", "Revoke this grant");
    console.read_and_press("y", "revoked, recorded as");
    assert_eq!(pay(&mut agent, 250)["verdict"], "escalate");
}

#[test]
fn the_console_outlives_a_restart_and_notices_a_changed_byte_or_a_cut_tail() {
    let mut daemon = Daemon::with_policy(POLICY);
    let held = pay(&mut daemon.agent(), 250);
    let mut console = Console::open(&daemon);
    console.sees("chain verified");
    daemon.stop();
    console.sees("OFFLINE");
    daemon.restart();
    console.sees("● live");
    console.sees(&format!("▌{}", id(&held)));

    daemon.stop();
    console.sees("OFFLINE");
    let files = std::fs::read_dir(daemon.home().join("ledger")).unwrap().map(|file| file.unwrap().path());
    let segment = files.filter(|path| path.extension().is_some_and(|it| it == "jsonl")).min().unwrap();
    let text = std::fs::read_to_string(&segment).unwrap();
    std::fs::write(&segment, text.replace("\"amount\":250", "\"amount\":150")).unwrap();
    console.press("4v", &format!("CHAIN BROKEN  entry {} was edited", &id(&held)[2..]));
    // What is left holds together. Only the head that the daemon last reported shows that it was cut.
    std::fs::write(&segment, text.split_inclusive('\n').take(3).collect::<String>()).unwrap();
    console.press("v", "CHAIN BROKEN  entry 4 was removed");
    std::fs::remove_dir_all(daemon.home().join("ledger")).unwrap();
    console.press("v", "CHAIN BROKEN  the ledger's folder is gone");
}

#[test]
fn the_terminal_is_given_back_on_quitting_and_on_a_signal() {
    let daemon = Daemon::start();
    for key in ["q", "\x03", ""] {
        let mut console = Console::open(&daemon);
        assert!(console.screen().alternate_screen() && console.screen().bracketed_paste());
        console.press(key, "");
        if key.is_empty() {
            kill_process(Pid::from_raw(console.process.process_id().unwrap() as i32).unwrap(), Signal::TERM).unwrap();
        }
        assert!(console.process.wait().unwrap().success());
        let screen = eventually("the usual screen", || {
            Some(console.screen()).filter(|it| !it.alternate_screen() && !it.hide_cursor())
        });
        assert!(!screen.bracketed_paste() && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None);
        let modes = format!("{:?}", console.terminal.get_termios().unwrap().local_flags);
        assert!(modes.contains("ICANON"), "{modes}");
    }
    assert!(daemon.fails(&[]).contains("needs a terminal"));
}

#[test]
fn no_color_is_honoured_and_a_broken_theme_only_costs_its_colours() {
    let daemon = Daemon::start();
    let coloured = |console: &Console| {
        let screen = console.screen();
        (0..120).any(|column| screen.cell(0, column).unwrap().fgcolor() != vt100::Color::Default)
    };
    assert!(!coloured(&Console::with(&daemon, |command| command.env("NO_COLOR", "1"))));
    std::fs::create_dir(daemon.home().join("themes")).unwrap();
    std::fs::write(daemon.home().join("themes/mine.toml"), "\norigin = 'reddish'").unwrap();
    let console = Console::with(&daemon, |command| command.args(["--theme", "mine"]));
    console.sees("mine.toml, line 2: unknown colour");
    assert!(coloured(&console));
}

#[test]
fn through_a_forwarded_socket_the_chain_is_not_claimed_to_be_checked() {
    let (daemon, elsewhere) = (Daemon::with_policy(POLICY), Daemon::stopped());
    let forwarded = elsewhere.home().join("forwarded.sock");
    std::fs::hard_link(daemon.home().join("operator.sock"), &forwarded).unwrap();
    assert_eq!(pay(&mut daemon.agent(), 250)["verdict"], "escalate");
    let mut console = Console::with(&elsewhere, |command| command.args(["--socket", forwarded.to_str().unwrap()]));
    console.sees("This is over the usual limit.");
    console.press("4", "the socket is forwarded");
    assert!(!elsewhere.home().join("agent.sock").exists(), "it started a daemon of its own");
}

#[test]
fn the_demo_opens_its_own_daemon_in_the_users_own_theme() {
    let user = Daemon::stopped();
    std::fs::create_dir(user.home().join("themes")).unwrap();
    std::fs::write(user.home().join("themes/mine.toml"), "text = '#010203'").unwrap();
    let mut console = Console::with(&user, |command| command.args(["demo", "--theme", "mine"]));
    assert_eq!(console.screen().cell(0, 1).unwrap().fgcolor(), vt100::Color::Rgb(1, 2, 3));
    console.sees("chain verified");
    console.press("q", "$ secondkey replay");
    assert!(console.process.wait().unwrap().success());
    assert!(!user.home().join("ledger").exists());
    assert!(user.fails(&["demo"]).contains("--headless"));
}
