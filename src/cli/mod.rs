//! Flags and printing.

mod adapters;
mod audit;
mod demo;
mod operate;
mod policy;
mod service;
mod when;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::daemon::AlreadyRunning;
use crate::protocol::{Home, launch};
use crate::text::escape;

const AFTER_HELP: &str = "\
With no command, opens the console, and starts a daemon if none runs.

Examples:
  secondkey demo                  Try it on scripted agents
  secondkey install claude-code   Guard a coding agent
  secondkey                       Answer escalations
  secondkey history --since 7d    See what was ruled

Exit codes:
  0  done
  1  failed; or `verify`, `replay`, `policy check` or `doctor` found something
  2  wrong usage; from `hook`, a denial
  3  a daemon is already running

SECONDKEY_HOME puts the sockets, the ledger and the policies in one folder.";

#[derive(Parser)]
#[command(name = "secondkey", version, about, args_conflicts_with_subcommands = true, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    console: crate::console::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Watch scripted agents meet a throw-away daemon, and settle what it holds
    Demo(demo::Options),
    #[command(flatten)]
    Operate(operate::Command),
    #[command(flatten)]
    Policy(policy::Command),
    #[command(flatten)]
    Audit(audit::Command),
    #[command(flatten)]
    Adapters(adapters::Command),
    #[command(flatten)]
    Service(service::Command),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  secondkey completions bash > ~/.local/share/bash-completion/completions/secondkey"
    )]
    Completions { shell: clap_complete::Shell },
}

/// "1 call", "2,000 calls", "2 entries".
fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match (count.try_into().unwrap_or(u64::MAX), noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (count, Some(stem)) => format!("{} {stem}ries", indicatif::HumanCount(count)),
        (count, None) => format!("{} {noun}s", indicatif::HumanCount(count)),
    }
}

/// Runs the `secondkey` program.
pub fn main() -> ExitCode {
    run(Cli::parse()).unwrap_or_else(|error| {
        let is_closed_pipe = |cause: &io::Error| cause.kind() == io::ErrorKind::BrokenPipe;
        if !error.downcast_ref().is_some_and(is_closed_pipe) {
            let lines: Vec<_> = format!("{error:#}").lines().map(|line| escape(line).into_owned()).collect();
            eprintln!("secondkey: {}", lines.join("\n  "));
        }
        if error.is::<AlreadyRunning>() { launch::ALREADY_RUNNING.into() } else { ExitCode::FAILURE }
    })
}

fn run(cli: Cli) -> anyhow::Result<ExitCode> {
    match cli.command {
        Some(Command::Policy(command)) => return command.run(),
        Some(Command::Audit(command)) => return command.run(),
        Some(Command::Adapters(command)) => return command.run(),
        Some(Command::Demo(options)) => demo::run(options)?,
        Some(Command::Operate(command)) => command.run()?,
        Some(Command::Service(command)) => command.run()?,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "secondkey", &mut script);
            io::Write::write_all(&mut io::stdout(), &script)?;
        }
        None => {
            let home = Home::locate()?;
            if cli.console.socket.is_none() {
                service::start(&home)?;
            }
            crate::console::run(&home, cli.console)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_flags_or_commands_clash() {
        Cli::command().debug_assert();
    }
}
