//! `replay`: whether the ledger's rulings come out the same again, or how a new policy would change them.

use std::io::Write;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::rerun::{Pair, Rerun, Survey, Trial};
use super::{counted, read_policy, shortened, write_json};
use crate::cli::audit::ledger_folder;
use crate::daemon::policies::DEFAULT;
use crate::guard::shared::Shared;
use crate::guard::steps::InForce;
use crate::guard::{DecisionId, ENGINE, Finding, Ruling};
use crate::policy::Verdict;

#[derive(clap::Args)]
#[command(after_help = "Needs no daemon. Exits with 1 if anything differs.

Examples:
  secondkey replay
  secondkey replay --policy stricter.toml")]
pub struct Options {
    /// A copy of a ledger's folder [default: this user's ledger]
    folder: Option<PathBuf>,
    /// List the verdicts that this policy would change
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Try it only on the calls that were ruled under the policy of this name
    #[arg(long, value_name = "NAME", requires = "policy")]
    of: Option<String>,
    /// One JSON object for each difference
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Cause {
    /// The policy on trial.
    Policy,
    /// Another version made the ruling.
    Engine,
    /// This version made it, so the ledger is not what the daemon saw, or the guard has a fault.
    Damage,
}

#[derive(Serialize)]
struct Difference<'a> {
    decision: DecisionId,
    session: &'a str,
    tool: &'a str,
    recorded: Verdict,
    /// `None` if the recorded policy no longer loads.
    verdict: Option<Verdict>,
    /// The verdict with nothing in shadow mode.
    would_be: Option<Verdict>,
    cause: Cause,
    engine: u32,
    added: Vec<&'a Finding>,
    dropped: Vec<&'a Finding>,
}

#[derive(Default)]
struct Totals {
    rulings: usize,
    differences: usize,
    of_other_engines: usize,
}

impl Options {
    /// True if nothing differs.
    pub fn run(self, out: &mut impl Write) -> anyhow::Result<bool> {
        let trial = self.policy.as_deref().map(|path| self.trial(path)).transpose()?;
        let progress = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        progress.set_style(ProgressStyle::with_template("{spinner} checking entry {human_pos}")?);
        let ledger = ledger_folder(self.folder.clone())?;
        let survey = Survey::of(&ledger, &progress)?;
        anyhow::ensure!(survey.entries > 0, "there is no ledger in {}", ledger.display());
        progress.set_style(ProgressStyle::with_template("{bar:30} {percent}% replaying")?);
        progress.set_length(survey.entries);
        progress.reset();

        let mut totals = Totals::default();
        Rerun::new(trial).run(&ledger, &survey, &progress, |pair| {
            totals.rulings += 1;
            let Some(difference) = difference(&pair, self.policy.is_some()) else { return Ok(()) };
            totals.differences += 1;
            totals.of_other_engines += usize::from(difference.cause == Cause::Engine);
            progress
                .suspend(|| if self.json { write_json(out, &difference) } else { write_text(out, &pair, &difference) })
        })?;
        progress.finish_and_clear();
        if let Some(name) = self.of.as_ref().filter(|_| totals.rulings == 0) {
            anyhow::bail!("the ledger holds no ruling under a policy named {name}");
        }
        if !self.json {
            writeln!(out, "{}", totals.summary(self.policy.is_some(), survey.erased_rulings))?;
        }
        Ok(totals.differences == 0)
    }

    fn trial(&self, path: &Path) -> anyhow::Result<Trial> {
        let policy = read_policy(path)?.policy.into();
        Ok(Trial {
            in_force: InForce { name: DEFAULT.into(), entry: 0, policy },
            of: self.of.clone(),
            shared: Shared::default(),
        })
    }
}

fn difference<'a>(&Pair { session, judged, fresh }: &Pair<'a>, on_trial: bool) -> Option<Difference<'a>> {
    let (recorded, engine) = (&judged.judgement.ruling, judged.judgement.engine);
    let verdicts = |ruling: &Ruling| (ruling.verdict, ruling.would_be());
    let cause = match fresh {
        Some(fresh) if on_trial => (verdicts(fresh) != verdicts(recorded)).then_some(Cause::Policy)?,
        Some(fresh) if fresh == recorded => return None,
        _ if engine != ENGINE => Cause::Engine,
        _ => Cause::Damage,
    };
    let only_in =
        |one: &'a Ruling, other: &Ruling| one.findings.iter().filter(|it| !other.findings.contains(it)).collect();
    Some(Difference {
        decision: judged.decision,
        session,
        tool: &judged.proposal.call.name,
        recorded: recorded.verdict,
        verdict: fresh.map(|fresh| fresh.verdict),
        would_be: fresh.map(Ruling::would_be),
        cause,
        engine,
        added: fresh.map(|fresh| only_in(fresh, recorded)).unwrap_or_default(),
        dropped: fresh.map(|fresh| only_in(recorded, fresh)).unwrap_or_default(),
    })
}

fn write_text(out: &mut impl Write, pair: &Pair, difference: &Difference) -> anyhow::Result<()> {
    let told = |ruling: &Ruling| match ruling.would_be() {
        verdict if verdict == ruling.verdict => verdict.to_string(),
        verdict => format!("{} ({verdict} in shadow)", ruling.verdict),
    };
    let Difference { decision, session, tool, engine, added, dropped, .. } = difference;
    let (recorded, fresh) =
        (told(&pair.judged.judgement.ruling), pair.fresh.map_or("its policy no longer loads".into(), told));
    let cause = match difference.cause {
        Cause::Policy => String::new(),
        Cause::Engine => format!("  (ruled by engine {engine}; this is {ENGINE})"),
        Cause::Damage => "  (ruled by this engine, so it should not differ)".to_owned(),
    };
    writeln!(out, "{decision}  {}  {}  {recorded} -> {fresh}{cause}", shortened(session, 40), shortened(tool, 60))?;
    for (sign, finding) in added.iter().map(|it| ('+', it)).chain(dropped.iter().map(|it| ('-', it))) {
        writeln!(out, "    {sign} {}: {}", shortened(&finding.check, 60), shortened(&finding.message, 300))?;
    }
    Ok(())
}

impl Totals {
    fn summary(&self, on_trial: bool, erased: usize) -> String {
        let Self { rulings, differences, of_other_engines } = *self;
        let result = match differences {
            0 if on_trial => "the policy would change no verdict".to_owned(),
            0 => "all are the same".to_owned(),
            _ if on_trial => format!("the policy would change {}", counted(differences, "verdict")),
            _ => format!(
                "{} from another version of the engine, and {} that only damage or a fault explains",
                counted(of_other_engines, "difference"),
                differences - of_other_engines
            ),
        };
        let erased = if erased > 0 { format!(" Skipped {erased} erased.") } else { String::new() };
        format!("Replayed {}: {result}.{erased}", counted(rulings, "ruling"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::guard::Proposal;
    use crate::guard::event::Judgement;
    use crate::guard::replay::Judged;

    #[test]
    fn a_difference_is_put_down_to_age_only_if_another_engine_ruled() {
        for (engine, verdict, want) in [
            (ENGINE, Verdict::Allow, json!(null)),
            (ENGINE - 1, Verdict::Allow, json!(null)),
            (ENGINE - 1, Verdict::Deny, json!("engine")),
            (ENGINE, Verdict::Deny, json!("damage")),
        ] {
            let ruling = json!({"verdict": "allow", "effect": "write"});
            let recorded = json!({"at": "2025-01-01T00:00:00Z", "engine": engine, "policy": 2, "ruling": ruling});
            let judgement: &Judgement = &serde_json::from_value(recorded).unwrap();
            let judged =
                &Judged { decision: DecisionId(3), proposal: &Proposal::default(), judgement, was_waiting: false };
            let fresh = Ruling { verdict, ..judgement.ruling.clone() };
            let found = difference(&Pair { session: "s", judged, fresh: Some(&fresh) }, false);
            assert_eq!(json!(found.map(|difference| difference.cause)), want);
        }
    }
}
