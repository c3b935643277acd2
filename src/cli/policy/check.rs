//! `policy check`: what stops a policy from loading, and the names in it that match nothing.

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;

use super::names::misspellings;
use super::{counted, read_tools, write_json};
use crate::daemon::policies::{PolicyFile, is_blank};
use crate::policy::{Policy, PolicyError};
use crate::protocol::Home;
use crate::text::escape;

#[derive(clap::Args)]
#[command(after_help = "Exits with 1 if it finds a mistake.

Examples:
  secondkey policy check shop.toml
  secondkey policy check shop.toml --tools tools.json")]
pub struct Options {
    /// The policy [default: the installed one]
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,
    /// Tool definitions in which to look up every tool and argument that the policy names
    #[arg(long, value_name = "FILE")]
    tools: Vec<PathBuf>,
    /// One JSON object for each mistake
    #[arg(long)]
    json: bool,
}

impl Options {
    /// True if the policy is sound.
    pub fn run(self, out: &mut impl Write) -> anyhow::Result<bool> {
        let path = self.file.map_or_else(|| Home::locate().map(|home| home.policy()), Ok)?;
        let (source, definitions) = (PolicyFile::text(&path)?, read_tools(&self.tools)?);
        let mistakes = match Policy::parse_strictly(&source) {
            Err(error) => vec![error],
            Ok(_) if is_blank(&source) => vec![PolicyError { line: 1, problem: "the file is empty".to_owned() }],
            Ok(_) if self.tools.is_empty() => Vec::new(),
            Ok(policy) => misspellings(&policy.mentions, &definitions),
        };
        let (file, lines) =
            (path.display().to_string(), source.trim_start_matches('\u{feff}').lines().collect::<Vec<_>>());
        for PolicyError { line, problem } in &mistakes {
            if self.json {
                write_json(out, &json!({"file": file, "line": line, "problem": problem}))?;
            } else {
                let text = lines.get(line - 1).map_or("", |text| text.trim());
                writeln!(out, "{}:{line}: {}\n{line:5} | {}", escape(&file), escape(problem), escape(text))?;
            }
        }
        match (mistakes.is_empty() && !self.json, self.tools.is_empty()) {
            (true, true) => {
                writeln!(out, "{} is valid. To check its tool and argument names too, add --tools.", escape(&file))?
            }
            (true, false) => writeln!(out, "{} is valid for {}.", escape(&file), counted(definitions.len(), "tool"))?,
            (false, _) => {}
        }
        Ok(mistakes.is_empty())
    }
}
