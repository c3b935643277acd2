use super::checks::{after, declared, from, once, retry, rules, standing};
use super::{Context, Finding, Inputs, Ruling, grant, learning, operations, protection};
use crate::policy::{Override, Verdict};

/// Runs every check and reports every finding; the strictest verdict wins.
pub fn decide(inputs: Inputs) -> Ruling {
    let cx = &Context::new(inputs);
    let claims = once::claims(cx);

    let mut findings = declared::check(cx);
    findings.extend(after::check(cx));
    findings.extend(from::check(cx));
    findings.extend_from_slice(&cx.consent().findings);
    findings.extend(rules::check(cx));
    findings.extend(once::check(cx, &claims));
    findings.extend(learning::check(cx));
    findings.extend(operations::check(cx));
    findings.extend(protection::check(cx));
    findings.retain_mut(|finding| adjust(cx, finding));

    // No policy overrides an operator's hold, or lets one call run twice.
    findings.extend(standing::check(cx));
    findings.extend(retry::check(cx));
    findings.sort_by_key(|finding| (finding.shadow, std::cmp::Reverse(finding.verdict)));

    let strictest =
        findings.first().filter(|finding| !finding.shadow).map_or(Verdict::Allow, |finding| finding.verdict);
    let grant = (strictest == Verdict::Escalate).then(|| grant::covering(cx, &findings)).flatten();
    let verdict = if grant.is_some() { Verdict::Allow } else { strictest };
    let retest = (verdict == Verdict::Allow).then(|| learning::retest(cx)).flatten();
    Ruling { verdict, effect: cx.effect, findings, claims, grant, retest }
}

/// Applies the policy's shadow mode and its verdict for this check; false if it has switched the check off.
fn adjust(cx: &Context, finding: &mut Finding) -> bool {
    match cx.tool_policy.override_of(&finding.check) {
        Some(Override::Verdict(verdict)) => finding.verdict = verdict,
        Some(Override::Shadow) => finding.shadow = true,
        None => {}
    }
    finding.shadow |= cx.policy.shadow;
    finding.verdict != Verdict::Allow
}
