//! The real console on a pseudo-terminal, over a daemon that has a long past.

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use portable_pty::{CommandBuilder, PtySize, native_pty_system};
use serde_json::json;

use crate::harness::{BINARY, Daemon, id};
use crate::table::{judged, median, timed, within};

const SETTLED: Duration = Duration::from_millis(60);

struct Terminal {
    screen: vt100::Parser,
    output: Receiver<Vec<u8>>,
    keys: Box<dyn Write + Send>,
}

impl Terminal {
    fn until(&mut self, shows: impl Fn(&str) -> bool) {
        while !shows(&self.screen.screen().contents()) {
            let bytes = self.output.recv_timeout(Duration::from_secs(120));
            self.screen.process(&bytes.unwrap_or_else(|_| panic!("stuck at:\n{}", self.screen.screen().contents())));
        }
    }

    fn settle(&mut self) -> String {
        while let Ok(bytes) = self.output.recv_timeout(SETTLED) {
            self.screen.process(&bytes);
        }
        self.screen.screen().contents()
    }

    fn press(&mut self, key: &str, shows: impl Fn(&str) -> bool) -> Duration {
        timed(|| {
            self.keys.write_all(key.as_bytes()).unwrap();
            self.until(shows);
        })
        .0
    }
}

pub fn run(daemon: &Daemon) {
    let pty = native_pty_system().openpty(PtySize { rows: 32, cols: 120, ..PtySize::default() }).unwrap();
    let mut command = CommandBuilder::new(BINARY);
    command.env("SECONDKEY_HOME", daemon.home());
    let mut console = pty.slave.spawn_command(command).unwrap();
    let ((sender, output), mut reader) = (channel(), pty.master.try_clone_reader().unwrap());
    std::thread::spawn(move || {
        let mut bytes = [0; 1 << 16];
        while matches!(reader.read(&mut bytes), Ok(read @ 1..) if sender.send(bytes[..read].to_vec()).is_ok()) {}
    });
    let terminal = &mut Terminal {
        screen: vt100::Parser::new(32.try_into().unwrap(), 120.try_into().unwrap(), 0),
        output,
        keys: pty.master.take_writer().unwrap(),
    };
    terminal.until(|screen| screen.contains("Nothing waiting"));

    // It verifies the whole chain in the background, and these are timed while it does.
    let mut agent = daemon.agent();
    let mut pay =
        |amount: usize| agent.propose(&format!("payer {}", amount % 10), "pay", json!({"amount": 200 + amount}));
    let arrival = median(9, |amount| {
        let (took, ()) = timed(|| {
            let ruling = pay(amount);
            terminal.until(|screen| screen.contains(id(&ruling)));
        });
        terminal.settle();
        took
    });
    within("Console: from a proposal to its row on screen", arrival, Duration::from_millis(50));
    (9..1000).for_each(|amount| _ = pay(amount));
    let key = median(40, |_| {
        let before = terminal.settle();
        terminal.press("j", |screen| screen != before)
    });
    within("Console: a key, with 1,000 waiting", key, Duration::from_millis(16));
    let newest = pay(1000);
    terminal.settle();
    within(
        "Console: opening History",
        terminal.press("3", |screen| screen.contains(id(&newest))),
        Duration::from_millis(100),
    );

    for row in daemon.json(&["pending"]) {
        agent.request("withdraw", json!({"decision": row["decision"]}));
    }
    let head = daemon.json(&["status"])[0]["head"].to_string();
    terminal.press("1", |screen| screen.lines().next().is_some_and(|header| header.replace(',', "").contains(&head)));
    std::thread::sleep(Duration::from_secs(2));
    let pid = console.process_id().unwrap();
    let (before, spell) = (cpu_time(pid), Duration::from_secs(10));
    std::thread::sleep(spell);
    let share = (cpu_time(pid) - before).as_secs_f64() / spell.as_secs_f64() * 100.0;
    judged("Console: CPU while idle", format!("{share:.2}%"), "none measurable", share < 0.2);
    console.kill().unwrap();
}

fn look_at<T>(pid: u32, read: impl FnOnce(&sysinfo::Process) -> T) -> T {
    let (mut system, pid) = (sysinfo::System::new().unwrap(), sysinfo::Pid::from_u32(pid));
    system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[pid]), false);
    read(system.process(pid).unwrap())
}

fn cpu_time(pid: u32) -> Duration {
    Duration::from_millis(look_at(pid, sysinfo::Process::accumulated_cpu_time))
}

/// Resident, in MB.
pub fn memory(pid: u32) -> u64 {
    look_at(pid, sysinfo::Process::memory) >> 20
}
