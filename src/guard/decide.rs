use super::{Context, Inputs, Ruling, checks, learning, operations, protection};
use crate::policy::Verdict;

/// Runs every check; the strictest verdict wins.
pub fn decide(inputs: Inputs) -> Ruling {
    let cx = &Context::new(inputs);
    let mut findings = checks::from::check(cx);
    findings.extend(cx.consent().findings.iter().cloned());
    findings.extend(checks::rules::check(cx));
    findings.extend(learning::check(cx));
    findings.extend(protection::check(cx));
    findings.extend(operations::check(cx));
    let verdict = findings.iter().map(|finding| finding.verdict).fold(Verdict::Allow, Verdict::max);
    Ruling { verdict, effect: cx.effect, findings, claims: Vec::new(), grant: None, retest: learning::retest(cx) }
}
