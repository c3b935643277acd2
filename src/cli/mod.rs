//! Flags and printing.

mod adapters;
mod audit;
mod policy;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::protocol::Home;

#[derive(Parser)]
#[command(name = "secondkey", version, about, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    console: crate::console::Options,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Policy(policy::Command),
    #[command(flatten)]
    Audit(audit::Command),
    #[command(flatten)]
    Adapters(adapters::Command),
}

pub fn main() -> ExitCode {
    run(Cli::parse()).unwrap_or_else(|error| {
        eprintln!("secondkey: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(cli: Cli) -> anyhow::Result<ExitCode> {
    match cli.command {
        None => crate::console::run(&Home::locate()?, cli.console).map(|()| ExitCode::SUCCESS),
        Some(Command::Policy(command)) => command.run(),
        Some(Command::Audit(command)) => command.run(),
        Some(Command::Adapters(command)) => command.run(),
    }
}
