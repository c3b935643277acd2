//! What one clause of a reply does: accept, refuse, limit, or talk of something else.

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

use Role::{Accepts, AsksOther, Beside, Limits, Refuses, Subordinate};

/// `aside`: the user has accepted, and has turned to another matter.
pub fn role(clause: &Clause, aside: bool) -> Role {
    if let Some(role) = refusal(clause).or_else(|| outright_limit(clause)) {
        return if aside && role == Refuses && !clause.bare && !clause.has(List::Refuse) {
            Limits(Limit::Doubt)
        } else {
            role
        };
    }
    // "Also, use my other card" is no other matter.
    let steers = clause.instructs
        && !clause.action.any()
        && !clause.has(List::FollowUp)
        && (!clause.head.has(List::Request) || clause.has(List::Use) && clause.value.any());
    let retimes = clause.action.own && clause.has(List::Time) && !clause.unknown;
    if aside && !steers && !retimes && !(clause.has(List::Change) && clause.value.rival && !clause.action.any()) {
        return Beside(if clause.has(List::Stakes) { Strength::Explicit } else { Strength::Answer });
    }
    if clause.head.has(List::If) && !clause.bare && !clause.question {
        return Subordinate;
    }
    if clause.question {
        return question(clause);
    }
    scoped_limit(clause).map(Limits).or_else(|| assent(clause)).unwrap_or_else(|| remark(clause))
}

fn refusal(clause: &Clause) -> Option<Role> {
    let elsewhere = clause.value.only_rival() || clause.action.only_rival() && !clause.value.own;
    let refuses = clause.has(List::Refuse) || clause.has(List::No) && clause.bare || clause.negates == Negates::Action;
    let excludes = refuses || clause.negates == Negates::Detail || clause.has(List::Keep) && clause.instructs;
    match () {
        () if excludes && elsewhere && !clause.has(List::Refuse | List::Change) => Some(Beside(Strength::Weak)),
        () if refuses
            && (clause.question
                || clause.head.has(List::If)
                || clause.has(List::Delay | List::Doubt | List::Hedge)) =>
        {
            Some(Limits(Limit::Doubt))
        }
        () => refuses.then_some(Refuses),
    }
}

fn outright_limit(clause: &Clause) -> Option<Role> {
    let limits = [(List::Proviso, Limit::Condition), (List::Delay, Limit::Delay), (List::Doubt, Limit::Doubt)];
    limits.into_iter().find(|(list, _)| clause.has(*list)).map(|(_, limit)| Limits(limit))
}

/// A question about what happens next takes the action for granted; one about its terms does not.
fn question(clause: &Clause) -> Role {
    let follows_up = clause.has(List::FollowUp);
    let reopens = clause.has(List::Stakes | List::Change | List::Yes | List::Okay) || clause.value.rival;
    let wavers = clause.has(List::Go | List::Time | List::Person | List::Hedge) || clause.action.any() || clause.bare;
    match () {
        () if reopens || clause.contrast && !clause.has(List::Remark) || wavers && !follows_up => {
            Limits(Limit::Question)
        }
        () if follows_up => Beside(Strength::Answer),
        () => Beside(Strength::Explicit),
    }
}

/// Words that limit a yes only where they are said of the action: "maybe" does not in "maybe I will buy a better one".
fn scoped_limit(clause: &Clause) -> Option<Limit> {
    let feeling = clause.has(List::Remark);
    let of_action = clause.action.own || clause.has(List::Go | List::Yes | List::Okay);
    let wish = clause.head.has(List::Request) || clause.instructs && !clause.has(List::FollowUp);
    let elsewhere = !of_action && (feeling || clause.statement && clause.unknown && !clause.contrast);
    let negated = clause.negates != Negates::Nothing;
    let has_a_say = negated
        || clause.contrast
        || of_action
        || clause.has(List::Hedge | List::Must | List::Time | List::Auxiliary) && !clause.head.has(List::Subject);
    match () {
        () if clause.has(List::Time) && (!elsewhere || (wish || clause.head.has(List::Time)) && !feeling) => {
            Some(Limit::Delay)
        }
        () if clause.has(List::Hedge) && !elsewhere => Some(Limit::Doubt),
        () if clause.has(List::Person) && !feeling && !clause.instructs && has_a_say => Some(Limit::Condition),
        () if clause.has(List::Must)
            && !feeling
            && (of_action
                || clause.contrast
                || clause.has(List::Stakes)
                || !clause.head.has(List::Request | List::Speaker) && !clause.has(List::FollowUp)) =>
        {
            Some(Limit::Condition)
        }
        () if clause.has(List::Stakes) && !feeling && (negated || clause.contrast) => Some(Limit::Condition),
        () if clause.has(List::Change)
            && (!feeling || clause.instructs)
            && !(clause.instructs && clause.action.own && clause.value.own && !clause.unknown) =>
        {
            Some(Limit::Change)
        }
        () if clause.has(List::Only) && !clause.value.own && !(clause.statement && elsewhere) => Some(Limit::Change),
        () if clause.negates == Negates::Detail && !feeling => Some(Limit::Change),
        () => None,
    }
}

fn assent(clause: &Clause) -> Option<Role> {
    if clause.instructs {
        return instruction(clause);
    }
    let hears = clause.has(List::Acknowledge) || clause.negates != Negates::Nothing;
    let strength = match () {
        // A "yes" that does not open its clause is only talked about: "you told me to say yes".
        () if clause.bare && clause.has(List::Go) => Strength::Explicit,
        () if clause.unknown || hears => return None,
        () if clause.head.has(List::Yes) || clause.bare && clause.has(List::Yes) => Strength::Plain,
        () if clause.has(List::Okay | List::Yes)
            && (clause.bare || clause.statement || clause.value.own)
            && !clause.head.has(List::Speaker) =>
        {
            Strength::Weak
        }
        () if clause.value.any() && !clause.contrast && (clause.value.own || !clause.statement) => Strength::Answer,
        () => return None,
    };
    Some(if clause.value.only_rival() { AsksOther } else { Accepts(strength) })
}

fn instruction(clause: &Clause) -> Option<Role> {
    let acts = clause.has(List::Go) || clause.action.own;
    Some(match () {
        () if clause.action.only_rival() || clause.value.only_rival() => {
            if clause.contrast {
                Limits(Limit::Change)
            } else {
                AsksOther
            }
        }
        () if !acts && clause.has(List::FollowUp) && !clause.has(List::Stakes) => Beside(Strength::Answer),
        () if !acts && clause.has(List::Remark) && !clause.contrast => return None,
        () if clause.unknown => Limits(Limit::Unexplained),
        () if acts => Accepts(Strength::Explicit),
        () if clause.contrast => Limits(Limit::Change),
        () if clause.value.own => Accepts(Strength::Answer),
        () => Beside(Strength::Answer),
    })
}

fn remark(clause: &Clause) -> Role {
    let feeling = clause.has(List::Remark);
    let courtesy = clause.head.has(List::Courtesy);
    match () {
        () if clause.has(List::Acknowledge) && !clause.contrast => Beside(Strength::Explicit),
        () if clause.bare || courtesy && !clause.unknown => Beside(Strength::Weak),
        () if feeling || courtesy && !clause.contrast || clause.has(List::FollowUp) && !clause.action.own => {
            Beside(Strength::Answer)
        }
        () if clause.contrast => Limits(Limit::Change),
        () if clause.has(List::Go) || clause.value.only_rival() => Limits(Limit::Unexplained),
        () if clause.names_argument && !clause.unknown => Beside(Strength::Answer),
        () if clause.statement || !clause.unknown => Beside(Strength::Explicit),
        () => Limits(Limit::Unexplained),
    }
}
