//! A real daemon in a folder of its own, and clients that speak plain JSON to it.

use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use rustix::net;
use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_secondkey");

/// Polls until `probe` gives something, and fails the test if it never does.
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub struct Daemon {
    folder: tempfile::TempDir,
    process: Option<Child>,
}

impl Daemon {
    /// A home folder with no daemon running in it yet.
    pub fn stopped() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), process: None }
    }

    /// With the built-in protection alone.
    pub fn start() -> Self {
        let mut daemon = Self::stopped();
        daemon.restart();
        daemon
    }

    pub fn with_policy(policy: &str) -> Self {
        let mut daemon = Self::stopped();
        std::fs::write(daemon.home().join("policy.toml"), policy).unwrap();
        daemon.restart();
        daemon
    }

    pub fn home(&self) -> &Path {
        self.folder.path()
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().unwrap().id()
    }

    /// Stops the daemon cleanly, if it runs, and starts it again.
    pub fn restart(&mut self) {
        self.stop();
        self.spawn(self.command(&["daemon"]));
    }

    /// Runs `command` as this folder's daemon.
    pub fn spawn(&mut self, mut command: Command) {
        let log = std::fs::File::create(self.log()).unwrap();
        let mut process = command.stdout(Stdio::null()).stderr(log).spawn().unwrap();
        eventually("the daemon to listen", || {
            assert!(
                process.try_wait().unwrap().is_none(),
                "it exited: {}",
                std::fs::read_to_string(self.log()).unwrap()
            );
            UnixStream::connect(self.home().join("agent.sock")).ok()
        });
        self.process = Some(process);
    }

    pub fn log(&self) -> PathBuf {
        self.home().join("daemon.log")
    }

    pub fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            rustix::process::kill_process(rustix::process::Pid::from_child(&process), rustix::process::Signal::TERM)
                .unwrap();
            assert!(process.wait().unwrap().success(), "{}", std::fs::read_to_string(self.log()).unwrap());
        }
    }

    /// As `kill -9`.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    /// The binary, pointed at this folder and at no desktop.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(arguments).env("SECONDKEY_HOME", self.home()).env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// The standard output of a command that must succeed.
    pub fn ok(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        let stdout = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success(), "{arguments:?}: {stdout}{}", String::from_utf8_lossy(&output.stderr));
        stdout
    }

    /// All that a command that must fail printed.
    pub fn fails(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!output.status.success(), "{arguments:?} succeeded: {printed}");
        printed
    }

    /// The objects that a command prints with `--json`.
    pub fn json(&self, arguments: &[&str]) -> Vec<Value> {
        self.ok(&[arguments, &["--json"]].concat()).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn agent(&self) -> Connection {
        Connection::as_another_process(&self.home().join("agent.sock"))
    }

    pub fn operator(&self) -> Connection {
        Connection::to(&self.home().join("operator.sock"))
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.kill();
    }
}

pub struct Connection(pub BufReader<UnixStream>);

impl Connection {
    pub fn to(socket: &Path) -> Self {
        Self::over(UnixStream::connect(socket).unwrap())
    }

    /// The daemon refuses operators that descend from a process which proposes calls, and every command that a test
    /// runs descends from this one. A socket belongs to whoever connected it, so a child does that part.
    pub fn as_another_process(socket: &Path) -> Self {
        // The clone is closed on exec, so that no other test's child keeps the connection open.
        let fresh = || UnixStream::from(net::socket(net::AddressFamily::UNIX, net::SocketType::STREAM, None).unwrap());
        let unconnected = fresh().try_clone().unwrap();
        let stream = unconnected.try_clone().unwrap();
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "harness::connect_standard_input", "--ignored"]).env("CONNECT_TO", socket);
        let done = child.stdin(OwnedFd::from(unconnected)).output().unwrap();
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stdout));
        Self::over(stream)
    }

    fn over(stream: UnixStream) -> Self {
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        Self(BufReader::new(stream))
    }

    pub fn send_line(&mut self, line: &str) {
        self.0.get_mut().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    pub fn read(&mut self) -> Value {
        let mut line = String::new();
        self.0.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not a reply: {line:?}"))
    }

    /// The result, or the error object.
    pub fn try_request(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        self.send_line(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string());
        let mut reply = self.read();
        if reply["error"].is_null() { Ok(reply["result"].take()) } else { Err(reply["error"].take()) }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.try_request(method, params).unwrap_or_else(|error| panic!("{method}: {error}"))
    }

    pub fn say(&mut self, session: &str, role: &str, text: &str) {
        self.request("append", json!({"session": session, "messages": [{"role": role, "content": text}]}));
    }

    pub fn propose(&mut self, session: &str, tool: &str, arguments: Value) -> Value {
        self.request("propose", json!({"session": session, "call": {"name": tool, "arguments": arguments}}))
    }

    pub fn observe(&mut self, ruling: &Value, outcome: &str, result: &str) -> Value {
        self.request("observe", json!({"decision": ruling["decision"], "outcome": outcome, "result": result}))
    }

    /// Proposes a call that must be allowed, and reports `result` for it.
    pub fn run(&mut self, session: &str, tool: &str, arguments: Value, result: &str) -> Value {
        let ruling = self.propose(session, tool, arguments);
        assert_eq!(ruling["verdict"], "allow", "{ruling}");
        self.observe(&ruling, "ok", result)
    }

    pub fn wait(&mut self, ruling: &Value, timeout_ms: u64) -> Value {
        self.request("wait", json!({"decision": ruling["decision"], "timeout_ms": timeout_ms}))
    }
}

#[test]
#[ignore = "not a test: the child's part of `Connection::as_another_process`"]
fn connect_standard_input() {
    connect_for_parent();
}

/// False unless this process was started to do that.
pub fn connect_for_parent() -> bool {
    let Some(socket) = std::env::var_os("CONNECT_TO") else { return false };
    net::connect(std::io::stdin(), &net::SocketAddrUnix::new(socket).unwrap()).unwrap();
    true
}

pub fn id(ruling: &Value) -> &str {
    ruling["decision"].as_str().unwrap()
}

/// The names of the checks behind a ruling.
pub fn checks(ruling: &Value) -> Vec<&str> {
    ruling["reasons"].as_array().unwrap().iter().map(|reason| reason["check"].as_str().unwrap()).collect()
}
