//! `secondkey demo`: a throw-away daemon, scripted agents in a process of their own, and the console.

mod agents;
mod scenario;

use std::io::{IsTerminal, Write, stdout};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{bail, ensure};

use self::scenario::{Answer, POLICY, Scenario};
use crate::console;
use crate::protocol::operator::{Approve, Deny, GetPending};
use crate::protocol::{Client, Home};

const POLL: Duration = Duration::from_millis(10);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Print the run, with a scripted operator, instead of opening the console
    #[arg(long)]
    headless: bool,
    /// Be the agents. They need a process of their own, since no child of an agent may approve.
    #[arg(long, hide = true)]
    agents: bool,
    #[command(flatten)]
    look: console::Look,
}

/// A child process that ends with the demo.
struct Helper(Child);

impl Drop for Helper {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            let _ =
                rustix::process::kill_process(rustix::process::Pid::from_child(&self.0), rustix::process::Signal::TERM);
            let _ = self.0.wait();
        }
    }
}

pub fn run(options: Options) -> anyhow::Result<()> {
    let scenarios = Scenario::all()?;
    if options.agents {
        return agents::run(&Home::locate()?, &scenarios, options.headless);
    }
    ensure!(options.headless || stdout().is_terminal(), "the demo's console needs a terminal; --headless prints a run");
    let folder = tempfile::Builder::new().prefix("secondkey-").tempdir()?;
    let (home, program) = (Home::at(folder.path()), std::env::current_exe()?);
    let secondkey = |arguments: &[&str]| {
        let mut command = Command::new(&program);
        command.args(arguments).env("SECONDKEY_HOME", &home.state).stdin(Stdio::null());
        command
    };
    std::fs::write(home.policy(), POLICY)?;
    let mut daemon = secondkey(&["daemon"]);
    if options.headless {
        daemon.env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
    }
    let mut daemon = Helper(daemon.stderr(std::fs::File::create(home.log())?).spawn()?);
    while Client::connect(home.agent_socket()).is_err() {
        ensure!(
            daemon.0.try_wait()?.is_none(),
            "the demo's daemon did not start: {}",
            std::fs::read_to_string(home.log())?
        );
        std::thread::sleep(POLL);
    }
    if options.headless {
        let mut agents = Helper(secondkey(&["demo", "--agents", "--headless"]).spawn()?);
        operate(&home, &scenarios, &mut agents.0)?;
    } else {
        let _agents = Helper(secondkey(&["demo", "--agents"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        // The user's own home, for the themes in it.
        let own = Home::locate().unwrap_or_else(|_| home.clone());
        console::run(&own, console::Options { look: options.look, socket: Some(home.operator_socket()) })?;
    }
    drop(daemon);
    for audit in ["verify", "replay"] {
        writeln!(stdout(), "\n$ secondkey {audit}")?;
        ensure!(secondkey(&[audit]).status()?.success(), "the demo's ledger did not {audit}");
    }
    Ok(())
}

/// Answers what is held as the scenarios' operator would, until the agents are done.
fn operate(home: &Home, scenarios: &[Scenario], agents: &mut Child) -> anyhow::Result<()> {
    let mut client = Client::connect(home.operator_socket())?;
    loop {
        match agents.try_wait()? {
            Some(exit) if exit.success() => return Ok(()),
            Some(exit) => {
                // If they stopped because the reader has gone, as `head` does, this ends the demo as quietly.
                writeln!(stdout())?;
                bail!("the demo's agents failed ({exit})");
            }
            None => {}
        }
        for row in client.request(&GetPending {})? {
            let (decision, digest) = (row.decision, row.digest.clone().unwrap_or_default());
            match scenarios.iter().find_map(|scenario| scenario.answer_to(&row)) {
                Some(Answer::Approve) => {
                    client.request(&Approve { decision, digest, arguments: None, grant_seconds: None })?
                }
                Some(Answer::Deny(note)) => client.request(&Deny { decision, note: Some(note.clone()) })?,
                None => client.request(&Deny { decision, note: None })?,
            };
        }
        std::thread::sleep(POLL);
    }
}
