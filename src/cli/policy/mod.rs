//! Writing, trying and installing policies, and what has been learned.

mod check;
mod dry_run;
mod init;
mod install;
mod learned;
mod list;
mod names;
mod recording;
mod replay;
mod rerun;
mod simulation;
mod tally;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use serde_json::Value;

use super::counted;
use crate::daemon::policies::{PolicyFile, is_blank};
use crate::guard::tools::{Definition, read_definitions};
use crate::text::escape;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what a policy would have done to recorded conversations
    DryRun(dry_run::Options),
    /// Rule again on every call in the ledger, and list what differs
    Replay(replay::Options),
    /// Draft, check, install and list policies
    #[command(subcommand)]
    Policy(PolicyCommand),
    /// List the refusals learned from backends, or forget some
    Learned(learned::Options),
}

#[derive(clap::Subcommand)]
pub enum PolicyCommand {
    /// Print a commented draft of a policy for some tools
    #[command(after_help = "Example:\n  secondkey policy init tools.json > shop.toml")]
    Init {
        /// JSON files of OpenAI, Anthropic, Gemini or MCP tool definitions; - is standard input
        #[arg(required = true, value_name = "FILE")]
        tools: Vec<PathBuf>,
    },
    /// Find the mistakes in a policy
    Check(check::Options),
    /// Check a policy and put it in force, as the default or under a name
    Install(install::Options),
    /// Take an installed policy out of force
    #[command(after_help = "Example:\n  secondkey policy remove shop")]
    Remove {
        /// As `secondkey policy list` shows it
        name: String,
    },
    /// List the installed policies
    #[command(after_help = "Example:\n  secondkey policy list --json")]
    List {
        /// One JSON object a line
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let out = &mut std::io::stdout().lock();
        let passed = match self {
            Self::DryRun(options) => options.run(out).map(|()| true),
            Self::Replay(options) => options.run(out),
            Self::Policy(PolicyCommand::Init { tools }) => init::run(&read_tools(&tools)?, out).map(|()| true),
            Self::Policy(PolicyCommand::Check(options)) => options.run(out),
            Self::Policy(PolicyCommand::Install(options)) => options.run(out).map(|()| true),
            Self::Policy(PolicyCommand::Remove { name }) => install::remove(&name, out).map(|()| true),
            Self::Policy(PolicyCommand::List { json }) => list::run(json, out).map(|()| true),
            Self::Learned(options) => options.run(out).map(|()| true),
        }?;
        Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Opens a file, or standard input for `-`, past any byte order mark.
fn open(path: &Path) -> anyhow::Result<impl std::io::BufRead + use<>> {
    use std::io::BufRead;
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    let unreadable = || format!("cannot read {}", path.display());
    let input: Box<dyn std::io::Read> = match path == Path::new("-") {
        true => Box::new(std::io::stdin()),
        false => Box::new(std::fs::File::open(path).with_context(unreadable)?),
    };
    let mut input = std::io::BufReader::with_capacity(1 << 16, input);
    if input.fill_buf().with_context(unreadable)?.starts_with(BYTE_ORDER_MARK) {
        input.consume(BYTE_ORDER_MARK.len());
    }
    Ok(input)
}

fn read_tools(paths: &[PathBuf]) -> anyhow::Result<Vec<Definition>> {
    let read = |path: &PathBuf| {
        let json: Value =
            serde_json::from_reader(open(path)?).with_context(|| format!("{} is not JSON in UTF-8", path.display()))?;
        // An MCP server's whole reply to `tools/list` will do.
        read_definitions(json.get("result").unwrap_or(&json)).with_context(|| path.display().to_string())
    };
    let mut definitions = paths.iter().map(read).collect::<anyhow::Result<Vec<_>>>()?.concat();
    let mut seen = foldhash::HashSet::default();
    definitions.retain(|definition| seen.insert(definition.name.clone()));
    Ok(definitions)
}

/// A policy that somebody named. An empty one is more likely an accident than a wish for no rules.
fn read_policy(path: &Path) -> anyhow::Result<PolicyFile> {
    let file = PolicyFile::read(path)?;
    anyhow::ensure!(!is_blank(&file.source), "the policy {} is empty", path.display());
    Ok(file)
}

fn write_json(out: &mut impl Write, value: &impl serde::Serialize) -> anyhow::Result<()> {
    Ok(out.write_all(escape::json_line(value)?.as_bytes())?)
}

/// Outside text as one safe line of at most `most` characters.
fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", escape(&text[..end])),
        None => escape(text).into_owned(),
    }
}
