//! `metadata_address`, `capture_address` and `allowed_hosts`: hosts that a call may not contact, whoever named them.

use crate::guard::Finding;
use crate::guard::checks::from::fits_wildcards;
use crate::guard::protection::case::Case;
use crate::guard::protection::destinations::Destination;
use crate::guard::protection::links::Site;

pub fn check(case: &Case) -> Vec<Finding> {
    let protection = &case.cx.policy.protection;
    let is_in = |patterns: &[String], site: &Site| patterns.iter().any(|pattern| fits_wildcards(pattern, &site.name()));
    let mut findings = Vec::<Finding>::new();
    for Destination { site, argument, span, value, .. } in case.contacts() {
        let is_spelled_out = !value.split('/').take(3).any(|part| part.contains('…'));
        let finding = match (site.as_ref().filter(|_| is_spelled_out), &protection.allowed_hosts) {
            (Some(site), _) if site.is_metadata() => Finding::deny(
                "metadata_address",
                "This call contacts a cloud metadata service, which hands out credentials.",
            ),
            (Some(site), Some(allowed)) if !is_in(allowed, site) => {
                Finding::deny("allowed_hosts", "This call contacts a host that the policy does not allow.")
            }
            (None, Some(_)) => {
                Finding::escalate("allowed_hosts", "The host that this call contacts cannot be worked out.")
            }
            (Some(site), None) if site.captures_requests() && !is_in(&protection.trusted_destinations, site) => {
                Finding::escalate(
                    "capture_address",
                    "This call contacts a service that captures whatever is sent to it.",
                )
            }
            _ => continue,
        };
        if !findings.iter().any(|earlier| earlier.message == finding.message) {
            findings.push(finding.argument(argument, *span));
        }
    }
    findings
}
