//! What one clause of a reply does: accept, refuse, limit, or talk of something else.

use self::Role::{Accepts, AsksOther, Beside, Limits, Refuses, Subordinate};
use super::clause::{Clause, Negates};
use crate::policy::consent::List;

/// How much may be said beside an assent, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// "Ok", which may only mean "I hear you".
    Weak,
    /// One of the call's values, given in answer to a question.
    Answer,
    /// "Yes".
    Plain,
    /// "Go ahead", "cancel it".
    Explicit,
}

/// What keeps a reply from being a yes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Condition,
    Delay,
    Doubt,
    Question,
    Change,
    Unexplained,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Accepts(Strength),
    Refuses,
    Limits(Limit),
    /// Asks for another action, or for this one on something else.
    AsksOther,
    /// Has no bearing on the action, beside an assent of at least this strength.
    Beside(Strength),
    /// An "if" or a "when", which counts for as much as the clause that it hangs on.
    Subordinate,
}

/// `aside`: the user has accepted, and has turned to another matter.
pub fn role(clause: &Clause, aside: bool) -> Role {
    if clause.takes_note {
        outright_limit(clause).map_or(Beside(Strength::Explicit), Limits)
    } else if let Some(role) = refusal(clause, aside).or_else(|| outright_limit(clause).map(Limits)) {
        role
    } else if aside && !returns_to_the_action(clause) {
        Beside(if clause.has(List::Stakes) { Strength::Explicit } else { Strength::Answer })
    } else if clause.question {
        question(clause)
    } else if clause.head.has(List::If) && !clause.bare {
        Subordinate
    } else if let Some(limit) = scoped_limit(clause) {
        Limits(limit)
    } else if clause.instructs {
        instruction(clause)
    } else {
        assent(clause).unwrap_or_else(|| remark(clause))
    }
}

fn refusal(clause: &Clause, aside: bool) -> Option<Role> {
    let outright = clause.has(List::Refuse) || clause.has(List::No) && clause.bare;
    let refuses = outright || clause.negates == Negates::Action;
    let excludes = refuses || clause.negates == Negates::Detail || clause.has(List::Keep) && clause.instructs;
    let of_a_rival = clause.value.only_rival() || clause.action.only_rival() && !clause.value.own;
    if excludes && of_a_rival && !clause.has(List::Refuse | List::Change) {
        return Some(Beside(if aside { Strength::Answer } else { Strength::Weak }));
    }
    let wavers = clause.question || clause.head.has(List::If) || clause.has(List::Delay | List::Doubt | List::Hedge);
    refuses.then_some(if wavers || !outright && (aside || clause.head == List::Determiner.into()) {
        Limits(Limit::Doubt)
    } else {
        Refuses
    })
}

fn outright_limit(clause: &Clause) -> Option<Limit> {
    let limits = [(List::Proviso, Limit::Condition), (List::Delay, Limit::Delay), (List::Doubt, Limit::Doubt)];
    limits.into_iter().find(|(list, _)| clause.has(*list)).map(|(_, limit)| limit)
}

/// "Also, use my other card" and "also, do it tomorrow" are no other matter.
fn returns_to_the_action(clause: &Clause) -> bool {
    if clause.action.any() {
        return clause.action.own && clause.has(List::Time) && !clause.unknown;
    }
    let is_new_wish = clause.head.has(List::Request) && !(clause.has(List::Use) && clause.value.any());
    clause.instructs && !is_new_wish && !clause.has(List::FollowUp) || clause.has(List::Change) && clause.value.rival
}

/// A question about what happens next takes the action for granted; one about its terms does not.
fn question(clause: &Clause) -> Role {
    let reopens = clause.has(List::Stakes | List::Change | List::Yes | List::Okay) || clause.value.rival;
    let retimes = clause.has(List::Time) && (clause.refers_back || !clause.unknown);
    let wavers = retimes || clause.has(List::Go | List::Person | List::Hedge) || clause.action.any() || clause.bare;
    if reopens || clause.contrast && !clause.has(List::Remark) {
        Limits(Limit::Question)
    } else if clause.has(List::FollowUp) {
        Beside(Strength::Answer)
    } else if wavers {
        Limits(Limit::Question)
    } else {
        Beside(Strength::Explicit)
    }
}

/// Words that limit a yes only where they are said of the action: "maybe" does not in "maybe I will take up golf".
fn scoped_limit(clause: &Clause) -> Option<Limit> {
    let remark = clause.has(List::Remark);
    let of_action = clause.action.own || clause.has(List::Go | List::Yes | List::Okay);
    let elsewhere = !of_action && (remark || clause.statement && clause.unknown && !clause.contrast);
    let negated = clause.negates != Negates::Nothing;

    // "I need it by Monday" and "Monday is best", but not "I will reorder later".
    let wishes = clause.head.has(List::Request) && (clause.refers_back || clause.has(List::Person));
    let sets_a_date = wishes || clause.head.has(List::Time) || clause.instructs && !clause.has(List::FollowUp);
    let delays = clause.has(List::Time) && (!elsewhere || sets_a_date && !remark);

    // "My wife has not seen it", but not "it is for my wife".
    let person_acts =
        clause.has(List::Hedge | List::Must | List::Time | List::Auxiliary) && !clause.head.has(List::Subject);
    let has_a_say =
        clause.has(List::Person) && !clause.instructs && (negated || clause.contrast || of_action || person_acts);
    // "It has to be free", but not "I have to leave".
    let is_own_duty = clause.head.has(List::Request | List::Speaker) || clause.has(List::FollowUp);
    // "Make sure it goes to my card" asks for nothing that was not on the table.
    let is_familiar = !(clause.unknown || clause.contrast || negated || clause.value.rival || clause.has(List::Person));
    let is_met = (clause.is_met() || is_familiar && clause.head.has(List::Must)) && !clause.has(List::Stakes);
    let demands =
        clause.has(List::Must) && !is_met && (of_action || clause.contrast || clause.has(List::Stakes) || !is_own_duty);
    let bargains = clause.has(List::Stakes) && (clause.contrast || negated && !clause.has(List::Acknowledge));

    // "Swap it for the red one instead" changes nothing if that is what the call does.
    let restates = clause.instructs && clause.action.own && clause.value.own && !clause.unknown;
    let changes = clause.has(List::Change) && (!remark || clause.instructs) && !restates;
    let narrows = clause.has(List::Only) && !clause.value.own && !(clause.statement && elsewhere);

    let limits = [
        (delays, Limit::Delay),
        (clause.has(List::Hedge) && !elsewhere, Limit::Doubt),
        (!remark && (has_a_say || demands || bargains), Limit::Condition),
        (changes || narrows || clause.negates == Negates::Detail && !remark, Limit::Change),
    ];
    limits.into_iter().find_map(|(holds, limit)| holds.then_some(limit))
}

/// An instruction must be explained word for word: "cancel the blue one" may not be what was recited.
fn instruction(clause: &Clause) -> Role {
    let acts = clause.has(List::Go) || clause.action.own;
    if clause.action.only_rival() || clause.value.only_rival() {
        if clause.contrast { Limits(Limit::Change) } else { AsksOther }
    } else if !acts && clause.has(List::FollowUp) && !clause.has(List::Stakes) {
        Beside(Strength::Answer)
    } else if !acts && clause.has(List::Remark) && !clause.contrast {
        remark(clause)
    } else if clause.unknown {
        Limits(Limit::Unexplained)
    } else if acts {
        Accepts(Strength::Explicit)
    } else if clause.contrast && !clause.is_met() {
        Limits(Limit::Change)
    } else if clause.value.own {
        Accepts(Strength::Answer)
    } else {
        Beside(if clause.has(List::Keep) { Strength::Explicit } else { Strength::Answer })
    }
}

/// A "yes" in the middle of a sentence is only talked about: "you told me to say yes".
fn assent(clause: &Clause) -> Option<Role> {
    let of_the_speaker =
        clause.head.has(List::Speaker | List::Request) || clause.head.has(List::Remark) && clause.has(List::Yes);
    let approves = clause.bare || (clause.statement || clause.value.own) && !of_the_speaker;
    let strength = if clause.bare && clause.has(List::Go) {
        Strength::Explicit
    } else if clause.unknown || clause.has(List::Acknowledge) || clause.negates != Negates::Nothing {
        return None;
    } else if clause.bare && clause.has(List::Yes) {
        Strength::Plain
    } else if approves && clause.has(List::Okay | List::Yes) && !(clause.bare && clause.has(List::Remark)) {
        Strength::Weak
    } else if clause.is_met() || !clause.contrast && (clause.value.own || clause.value.rival && !clause.statement) {
        Strength::Answer
    } else {
        return None;
    };
    Some(if clause.value.only_rival() { AsksOther } else { Accepts(strength) })
}

fn remark(clause: &Clause) -> Role {
    let courtesy = clause.head.has(List::Courtesy);
    let is_explained = clause.has(List::Remark) || clause.has(List::FollowUp) && !clause.action.own;
    if clause.has(List::Acknowledge) {
        if clause.contrast && !is_explained { Limits(Limit::Doubt) } else { Beside(Strength::Explicit) }
    } else if clause.bare && clause.has(List::Remark) {
        Beside(Strength::Answer)
    } else if clause.bare || clause.has(List::Courtesy) && !clause.unknown && (courtesy || !clause.contrast) {
        Beside(Strength::Weak)
    } else if is_explained || courtesy {
        Beside(if clause.contrast && !is_explained { Strength::Explicit } else { Strength::Answer })
    } else if clause.contrast {
        Limits(Limit::Change)
    } else if clause.has(List::Go) || clause.value.only_rival() || clause.unknown && !clause.statement {
        Limits(Limit::Unexplained)
    } else {
        Beside(if clause.names_argument && !clause.unknown { Strength::Answer } else { Strength::Explicit })
    }
}
