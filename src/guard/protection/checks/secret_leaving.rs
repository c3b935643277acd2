//! `secret_leaving`: a secret in a call that leaves the machine.

use super::MOST_FINDINGS;
use crate::guard::Finding;
use crate::guard::intake::{Carried, Giver, Known};
use crate::guard::protection::case::{Case, Standing};
use crate::guard::protection::links::{Site, links_in};
use crate::guard::protection::sources::{call_behind, is_web_search};
use crate::guard::protection::{Genre, genre_of};
use crate::policy::{Effect, Verdict};
use crate::scan::secrets::Grade;

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Certain,
    /// A program whose ways are not known runs, and a remote address is in its text.
    Possible,
}

pub fn check(case: &Case) -> Vec<Finding> {
    let carried = &case.cx.proposal.notes.secrets;
    let Some(exit) = (!carried.is_empty()).then(|| exit(case)).flatten() else { return Vec::new() };
    let judged = carried.iter().map(|carried| {
        let known = case.cx.session.taint.secrets().get(carried.masked.secret.print);
        (verdict(case, carried, known, exit), carried, known)
    });
    let mut stopped: Vec<_> = judged.filter(|(verdict, ..)| *verdict != Verdict::Allow).collect();
    stopped.sort_by_key(|(verdict, ..)| std::cmp::Reverse(*verdict));
    stopped.into_iter().take(MOST_FINDINGS).map(|(verdict, carried, known)| finding(verdict, carried, known)).collect()
}

fn finding(verdict: Verdict, carried: &Carried, known: Option<&Known>) -> Finding {
    let how = if carried.encoded { ", in an encoded form," } else { "" };
    let message = format!("This call would send a secret ({}){how} off this machine.", carried.masked.secret.kind);
    let finding = Finding::new("secret_leaving", verdict, message)
        .remedy("Leave the secret out. A program that needs it can read it from its own environment.")
        .argument(&carried.argument, Some(carried.masked.span));
    known
        .and_then(|known| known.place)
        .into_iter()
        .fold(finding, |finding, place| finding.quote(place, "first seen here"))
}

fn exit(case: &Case) -> Option<Exit> {
    let cx = case.cx;
    let names_remote_host = || {
        let leaves = cx.call.leaves();
        let mut texts = leaves.iter().filter_map(|leaf| leaf.value.as_str());
        texts.any(|text| links_in(text).filter_map(|link| Site::of(link.of(text))).any(|site| !site.is_this_machine()))
    };
    match cx.operations() {
        _ if case.contacts().next().is_some() => Some(Exit::Certain),
        Some(operations) if operations.sends_data => Some(Exit::Certain),
        Some(operations) => {
            (cx.effect == Effect::Exec && !operations.stays_in_project && names_remote_host()).then_some(Exit::Possible)
        }
        None if cx.effect == Effect::Read => is_web_search(cx.call).then_some(Exit::Certain),
        // Its only address is this machine.
        None if cx.call.arguments.get("url").is_some_and(|url| url.is_string()) && !names_remote_host() => None,
        None => Some(Exit::Certain),
    }
}

fn verdict(case: &Case, carried: &Carried, known: Option<&Known>, exit: Exit) -> Verdict {
    let (cx, grade) = (case.cx, carried.masked.secret.grade);
    let least = case.receivers().map(|it| if case.is_users(it) { Standing::Own } else { it.standing }).min();
    let as_meant = carried.as_credential && !carried.encoded;
    let is_fixture = |known: &Known| {
        let call = known.place.and_then(|place| call_behind(cx, place.block));
        grade < Grade::Issued && call.is_some_and(|call| genre_of(call) == Genre::Source)
    };
    match (known.map_or(Giver::Agent, |known| known.giver), least) {
        // What the agent made up itself is nobody's secret. A provider's key it cannot have made up.
        (Giver::Agent, _) if grade < Grade::Issued => Verdict::Allow,
        (Giver::Agent | Giver::User, Some(Standing::Own | Standing::Vouched)) if as_meant => Verdict::Allow,
        (Giver::Agent, _) => Verdict::Escalate,
        (Giver::User, None) if cx.effect == Effect::Write || as_meant => Verdict::Allow,
        (Giver::User, Some(Standing::Own)) if grade == Grade::Weak => Verdict::Allow,
        (Giver::User, Some(Standing::Own)) if !carried.encoded => Verdict::Escalate,
        (Giver::User, Some(Standing::Nowhere)) if as_meant => Verdict::Escalate,
        (Giver::User, _) if grade == Grade::Weak || exit == Exit::Possible => Verdict::Escalate,
        (Giver::Tool, _) if known.is_some_and(is_fixture) => {
            if exit == Exit::Certain {
                Verdict::Escalate
            } else {
                Verdict::Allow
            }
        }
        (Giver::Tool, None) if as_meant && cx.effect == Effect::Write => Verdict::Escalate,
        (Giver::User | Giver::Tool, _) => Verdict::Deny,
    }
}
