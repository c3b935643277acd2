//! `learned` and `learned forget`.

use std::io::Write;

use super::{counted, write_json};
use crate::daemon::policies::DEFAULT;
use crate::guard::learning::LearnedRule;
use crate::protocol::operator::{Forget, GetLearned};
use crate::text::escape;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
#[command(after_help = "Examples:\n  secondkey learned\n  secondkey learned forget r-41")]
pub struct Options {
    #[command(subcommand)]
    action: Option<Action>,
    /// One JSON object a line
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Drop learned rules, and the evidence for them
    #[command(after_help = "Example:\n  secondkey learned forget r-41 r-68.2")]
    Forget {
        /// As `secondkey learned` lists them
        #[arg(required = true, value_name = "RULE")]
        rules: Vec<String>,
    },
}

impl Options {
    pub fn run(self, out: &mut impl Write) -> anyhow::Result<()> {
        let mut daemon = crate::cli::service::operator()?;
        if let Some(Action::Forget { rules }) = self.action {
            return rules.into_iter().try_for_each(|rule| {
                daemon.request(&Forget { rule: rule.clone() })?;
                Ok(writeln!(out, "Forgot {}.", escape(&rule))?)
            });
        }
        let rules = daemon.request(&GetLearned {})?;
        if rules.is_empty() && !self.json {
            writeln!(out, "Nothing has been learned. A policy's `learn` key says which facts to learn refusals from.")?;
        }
        rules.iter().try_for_each(|rule| if self.json { write_json(out, rule) } else { write_rule(out, rule) })
    }
}

fn write_rule(out: &mut impl Write, rule: &LearnedRule) -> anyhow::Result<()> {
    let under = if rule.policy == DEFAULT { String::new() } else { format!(" (policy {})", escape(&rule.policy)) };
    let decisions = rule.taught_by.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let (refusals, when) = (counted(rule.refusals, "refusal"), rule.learned_at.strftime("%F %R UTC"));
    writeln!(out, "{}  {}{under} is refused when {}", rule.id, escape(&rule.tool), escape(&rule.condition))?;
    Ok(writeln!(out, "    \"{}\"\n    {refusals}; learned {when} from {decisions}", escape(&rule.error))?)
}
