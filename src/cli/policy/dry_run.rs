//! `dry-run`: a policy over recorded conversations, with no daemon and no ledger.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::{Map, Value};

use super::names::misspellings;
use super::simulation::{Ruled, Simulation};
use super::tally::Tally;
use super::{open, read_tools, recording, shortened, write_json};
use crate::guard::Outcome;
use crate::policy::Verdict;
use crate::text::escape;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  secondkey dry-run --policy shop.toml chats.jsonl
  secondkey dry-run --policy shop.toml --tools tools.json --json chats/*.json
  secondkey dry-run ~/.claude/projects/*/*.jsonl")]
pub struct Options {
    /// Conversations in any supported shape as JSON or JSON Lines, or transcripts of Claude Code; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The policy to try [default: the installed one, else the built-in protection alone]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Tool definitions, for conversations that carry none
    #[arg(long, value_name = "FILE")]
    tools: Vec<PathBuf>,
    /// How many stopped calls to show for each check
    #[arg(long, value_name = "N", default_value_t = 3)]
    examples: usize,
    /// One JSON object for each call, in place of the report
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    file: &'a str,
    session: &'a str,
    /// From 1, within its conversation.
    call: usize,
    tool: &'a str,
    arguments: &'a Map<String, Value>,
    verdict: Verdict,
    /// The verdict with nothing in shadow mode.
    would_be: Verdict,
    reasons: Vec<Reason<'a>>,
    outcome: Option<Outcome>,
}

#[derive(Serialize)]
struct Reason<'a> {
    check: &'a str,
    verdict: Verdict,
    message: &'a str,
    shadow: bool,
}

impl Options {
    pub fn run(self, out: &mut impl Write) -> anyhow::Result<()> {
        let tools = (!self.tools.is_empty()).then(|| read_tools(&self.tools)).transpose()?;
        let mut simulation = Simulation::new(self.policy.as_deref(), tools.clone())?;
        for mistake in tools.iter().flat_map(|tools| misspellings(&simulation.policy().mentions, tools)) {
            writeln!(std::io::stderr(), "warning: line {} of the policy: {}", mistake.line, escape(&mistake.problem))?;
        }
        let mut tally = Tally::new(simulation.policy(), self.examples);
        let progress = self.progress()?;
        for path in &self.files {
            let (file, mut number, before) = (path.display().to_string(), 0, tally.calls());
            let played = recording::read(progress.wrap_read(open(path)?), |recording| {
                number += 1;
                let session = match recording.details.get("id") {
                    Some(Value::String(id)) => id.clone(),
                    Some(Value::Number(id)) => id.to_string(),
                    _ => format!("{file}#{number}"),
                };
                let calls = simulation.play(recording).with_context(|| format!("conversation {number}"))?;
                tally.add(&session, &calls);
                progress.set_message(tally.so_far());
                if self.json {
                    progress.suspend(|| write_lines(out, &file, &session, &calls))?;
                }
                Ok(())
            });
            played.with_context(|| escape(&file).into_owned())?;
            if tally.calls() == before && self.files.len() > 1 {
                progress.suspend(|| writeln!(std::io::stderr(), "note: {} holds no tool call", escape(&file)))?;
            }
        }
        progress.finish_and_clear();
        if !simulation.unattributed.is_empty() {
            let kinds = shortened(&Vec::from_iter(simulation.unattributed).join(", "), 200);
            writeln!(std::io::stderr(), "note: read as untrusted text: {kinds}")?;
        }
        anyhow::ensure!(tally.calls() > 0, "found no tool call to rule on; give {}", recording::READABLE);
        if self.json { Ok(()) } else { tally.report(out) }
    }

    /// It draws itself only on a terminal.
    fn progress(&self) -> anyhow::Result<ProgressBar> {
        let size = |path: &PathBuf| {
            path.metadata().ok().filter(|it| it.is_file() && path != Path::new("-")).map(|it| it.len())
        };
        let (bar, template) = match self.files.iter().map(size).sum() {
            Some(bytes) => (ProgressBar::new(bytes), "{bar:30} {percent}% {msg}"),
            None => (ProgressBar::no_length(), "{spinner} {msg}"),
        };
        Ok(bar.with_style(ProgressStyle::with_template(template)?).with_finish(indicatif::ProgressFinish::AndClear))
    }
}

fn write_lines(out: &mut impl Write, file: &str, session: &str, calls: &[Ruled]) -> anyhow::Result<()> {
    (1..).zip(calls).try_for_each(|(number, Ruled { call, ruling, outcome })| {
        let reasons = ruling.findings.iter();
        let reasons =
            reasons.map(|it| Reason { check: &it.check, verdict: it.verdict, message: &it.message, shadow: it.shadow });
        let line = Line {
            file,
            session,
            call: number,
            tool: &call.name,
            arguments: &call.arguments,
            verdict: ruling.verdict,
            would_be: ruling.would_be(),
            reasons: reasons.collect(),
            outcome: *outcome,
        };
        write_json(out, &line)
    })
}
