//! Reads a reply as a yes, a no or unclear, for one call.

use std::ops::Range;

use super::clause::{self, Clause, Negates};
use super::dialogue::Dialogue;
use super::revision::Reply;
use super::role::{self, Limit, Role, Strength};
use super::sighting::Seen;
use crate::policy::consent::List;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Yes(Strength),
    /// `bare`: a "no" and nothing more, which answers whatever was asked.
    No {
        bare: bool,
    },
    /// A yes, but to another action or for another value.
    Other,
    Unclear(Limit),
}

#[derive(Debug)]
pub struct Reading {
    pub stance: Stance,
    /// A word of the clause that decided it.
    pub word: usize,
    /// Whether the user asks for the action by name.
    pub names_action: bool,
    /// For each clause, whether it is about something else, so that its values are no rivals.
    pub elsewhere: Vec<bool>,
}

pub fn read(dialogue: &Dialogue, at: usize) -> Reading {
    let clauses = clause::clauses(dialogue, at);
    let mut roles = roles(&clauses, dialogue.on_request);
    soften_fragments(&clauses, &mut roles);
    attach_conditions(&clauses, &mut roles);
    settle_preamble(dialogue, at, &clauses, &mut roles);
    drop_concessions(&clauses, &mut roles);
    let (mut stance, mut decisive) = conclude(&clauses, &roles);
    let mut lifted = false;
    let reply = Reply { dialogue, at, clauses: &clauses, roles: &roles };
    if let Some(revised) = reply.revise(stance) {
        (stance, lifted) = (revised, matches!(revised, Stance::Yes(_)));
    }
    if matches!(stance, Stance::Yes(_))
        && let Some(praise) = reply.only_praise()
    {
        (stance, decisive, lifted) = (Stance::Unclear(Limit::Unexplained), praise, false);
    }
    if let (Stance::Yes(_), Some(only)) = (stance, clauses.iter().position(|clause| clause.has(List::Only)))
        && names_part_of_a_list(dialogue, at)
    {
        (stance, decisive) = (Stance::Unclear(Limit::Change), only);
    }
    let each = || clauses.iter().zip(&roles);
    let is_elsewhere = |(clause, role): (&Clause, &Role)| {
        let muses = lifted && clause.statement && !clause.has(List::Use | List::Prefer | List::Change | List::Must);
        (muses || matches!(role, Role::Beside(Strength::Answer | Strength::Explicit))) && !clause.value.own
    };
    let asks_for_it = |(clause, role): (&Clause, &Role)| {
        clause.action.own
            && (*role == Role::Accepts(Strength::Explicit)
                || lifted && clause.instructs && clause.negates == Negates::Nothing)
    };
    Reading {
        stance,
        word: clauses.get(decisive).map_or(0, |clause| clause.words.start),
        names_action: each().any(asks_for_it),
        elsewhere: each().map(is_elsewhere).collect(),
    }
}

fn roles(clauses: &[Clause], on_request: bool) -> Vec<Role> {
    let (mut accepted, mut aside, mut roles) = (None, false, Vec::with_capacity(clauses.len()));
    for sentence in sentences(clauses) {
        // "And while we talk, could you also ..." is another matter from its first word.
        let turns_aside =
            accepted > Some(Strength::Weak) && clauses[sentence.clone()].iter().any(|clause| clause.aside);
        for clause in &clauses[sentence] {
            let direct = role::role(clause, false);
            let is_instruction = direct == Role::Accepts(Strength::Explicit);
            aside |= (turns_aside && matches!(direct, Role::Beside(_))
                || clause.aside && accepted > Some(Strength::Weak))
                && !is_instruction;
            let role = if aside && !(on_request && is_instruction) { role::role(clause, true) } else { direct };
            // "Yes, please" and "yes, that is correct" are more than an acknowledgement.
            let insists = match role {
                Role::Beside(Strength::Weak) => clause.bare && clause.has(List::Please),
                Role::Accepts(Strength::Plain) => clause.words.len() > 1,
                _ => false,
            };
            let role =
                if insists && accepted >= Some(Strength::Plain) { Role::Accepts(Strength::Explicit) } else { role };
            if let Role::Accepts(strength) = role {
                accepted = accepted.max(Some(strength));
            }
            roles.push(role);
        }
    }
    roles
}

/// A few words without a verb may change the order ("go ahead, the blue one"), unless they lead up to the assent or
/// are part of a joke or a grumble.
fn soften_fragments(clauses: &[Clause], roles: &mut [Role]) {
    let go = roles.iter().position(|role| *role == Role::Accepts(Strength::Explicit));
    let yes = roles.iter().position(|role| matches!(role, Role::Accepts(Strength::Plain | Strength::Explicit)));
    // "Yes!" on its own is no mere acknowledgement.
    let cheers = yes.is_some_and(|yes| {
        clauses[yes].exclaimed && clauses.get(yes + 1).is_some_and(|next| next.sentence > clauses[yes].sentence)
    });
    let needed = if cheers { Strength::Plain } else { Strength::Explicit };
    for sentence in sentences(clauses) {
        let feeling = clauses[sentence.clone()].iter().any(|clause| clause.has(List::Remark));
        for at in sentence.clone() {
            let clause = &clauses[at];
            if clause.instructs || clause.value.any() || clause.question || clause.has(List::Go | List::Acknowledge) {
                continue;
            }
            let describes = clause.head.has(List::Determiner | List::Toward | List::Common);
            let leads_up = go.is_some_and(|go| clauses[go].sentence > clause.sentence);
            let stands_apart = yes.is_some_and(|yes| yes < sentence.start) && (cheers || clause.exclaimed);
            let carries_on = at > sentence.start && clause.has(List::And) && !clauses[at - 1].bare;
            roles[at] = match (roles[at], roles[at.saturating_sub(1)]) {
                (Role::Limits(Limit::Unexplained), previous @ Role::Beside(_)) if carries_on => previous,
                (Role::Limits(Limit::Unexplained), _) if leads_up || (feeling || stands_apart) && !describes => {
                    Role::Beside(needed)
                }
                (Role::Beside(Strength::Explicit), _) if feeling && clause.statement && !clause.has(List::But) => {
                    Role::Beside(Strength::Answer)
                }
                (Role::Beside(Strength::Explicit), _) if clause.unknown => Role::Beside(needed),
                (role, _) => role,
            };
        }
    }
}

/// An "if" limits the yes unless it hangs on a clause of its own: "if it goes wrong, can I call you?"
fn attach_conditions(clauses: &[Clause], roles: &mut [Role]) {
    for sentence in sentences(clauses) {
        let says = |at: &usize| {
            !(clauses[*at].bare && matches!(roles[*at], Role::Beside(_))) && roles[*at] != Role::Subordinate
        };
        let hosts: Vec<_> = sentence.clone().filter(says).collect();
        let last_assent = hosts
            .iter()
            .copied()
            .rfind(|&at| matches!(roles[at], Role::Accepts(Strength::Weak | Strength::Plain | Strength::Explicit)));
        for at in sentence {
            if roles[at] != Role::Subordinate {
                continue;
            }
            let (before, after) = hosts.split_at(hosts.partition_point(|&host| host < at));
            let joined = at > 0 && clauses[at - 1].bare && clauses[at - 1].has(List::And | List::But);
            let host = before.last().filter(|_| !joined).or(after.first()).map(|&host| (&clauses[host], roles[host]));
            let clause = &clauses[at];
            let harmless = match host {
                _ if last_assent > Some(at) => false,
                Some((_, Role::Accepts(Strength::Answer))) => true,
                Some((host, Role::Beside(_))) => {
                    let own_matter = host.question
                        || host.has(List::Remark | List::FollowUp | List::Courtesy)
                        || !clause.contrast && !clause.has(List::Person) && before.last().is_some();
                    own_matter && !clause.has(List::Stakes)
                }
                None => clause.has(List::Remark) && !clause.has(List::Stakes) && !clause.contrast,
                _ => false,
            };
            roles[at] = match host {
                Some((_, Role::Beside(strength))) if harmless => Role::Beside(strength),
                _ if harmless => Role::Beside(Strength::Weak),
                Some((_, asks @ Role::Limits(Limit::Question))) => asks,
                _ => Role::Limits(Limit::Condition),
            };
        }
    }
}

/// What the user weighs up before an explicit yes is settled by it, unless it asks for something.
fn settle_preamble(dialogue: &Dialogue, turn: usize, clauses: &[Clause], roles: &mut [Role]) {
    let Some(go) = roles.iter().rposition(|role| *role == Role::Accepts(Strength::Explicit)) else { return };
    for (at, clause) in clauses[..go].iter().enumerate() {
        // "I think that is right. Go ahead." And "no, that is all, go ahead" answers "anything else?"
        let hedges = roles[at] == Role::Limits(Limit::Doubt)
            && clause.has(List::Hedge)
            && !clause.has(List::Doubt | List::Delay | List::Refuse | List::Not)
            && (clause.sentence < clauses[go].sentence || clause.words.len() > 3 && clause.has(List::Yes | List::Okay));
        let closes = at == 0
            && clause.bare
            && roles[at] == Role::Refuses
            && (clauses[1].bare && clauses[1].has(List::Courtesy) && clauses[1].has(List::All)
                || clause.has(List::Not) && dialogue.asks_for_more(turn + 1));
        // "Black is nice but white suits the desk better, so go ahead" has its "but" before any yes.
        let demands = List::Must | List::Change | List::Only | List::Person | List::Request | List::Use | List::Time;
        let muses = matches!(roles[at], Role::Limits(Limit::Change | Limit::Condition))
            && at > 0
            && clause.contrast
            && clause.statement
            && !clause.has(demands | List::Proviso | List::If)
            && !clause.value.rival
            && matches!(roles[at - 1], Role::Beside(_))
            && !clauses[at - 1].bare;
        if hedges || closes || muses {
            roles[at] = Role::Beside(Strength::Explicit);
        }
    }
}

/// "I am not sure about the colour, but go ahead": a doubt that the user overrules no longer counts. A condition does.
fn drop_concessions(clauses: &[Clause], roles: &mut [Role]) {
    /// How many clauses may stand between the "but" and the yes.
    const NEAR: usize = 6;
    let turn_to = |go: usize| {
        let in_sentence = (0..=go).rev().take(NEAR).take_while(|&at| clauses[at].sentence == clauses[go].sentence);
        let mut assenting = in_sentence.take_while(|&at| at == go || clauses[at].bare && roles[at] != Role::Refuses);
        Some((assenting.find(|&at| clauses[at].contrast)?, go))
    };
    let mut yeses = (0..roles.len()).rev().filter(|&at| roles[at] == Role::Accepts(Strength::Explicit));
    let Some((turn, go)) = yeses.find_map(turn_to) else { return };
    if clauses[go].value.any() || clauses[go].has(List::Only) {
        return;
    }
    for (clause, role) in clauses.iter().zip(&mut roles[..turn]) {
        let overruled =
            matches!(role, Role::Limits(Limit::Doubt | Limit::Question | Limit::Unexplained | Limit::Change));
        if overruled || *role == Role::Refuses && !clause.bare && !clause.action.own {
            *role = Role::Beside(Strength::Explicit);
        }
    }
}

/// The stance, and the clause that decides it.
fn conclude(clauses: &[Clause], roles: &[Role]) -> (Stance, usize) {
    let strength_at =
        |(at, role): (usize, &Role)| if let Role::Accepts(strength) = role { Some((*strength, at)) } else { None };
    let best = roles.iter().enumerate().rev().filter_map(strength_at).max_by_key(|(strength, _)| *strength);
    if let Some(at) = roles.iter().rposition(|role| *role == Role::Refuses) {
        let relents = roles[at..].iter().any(|role| matches!(role, Role::Accepts(Strength::Explicit)));
        let mut beside = clauses.iter().zip(roles).filter(|(clause, _)| clause.sentence == clauses[at].sentence);
        let conditional = best.is_some() && beside.any(|(_, role)| *role == Role::Limits(Limit::Condition));
        let bare = clauses
            .iter()
            .zip(roles)
            .all(|(clause, role)| *role != Role::Refuses || clause.bare && clause.has(List::Not));
        return (if relents || conditional { Stance::Unclear(Limit::Doubt) } else { Stance::No { bare } }, at);
    }
    if let Some(found) = roles
        .iter()
        .enumerate()
        .find_map(|(at, role)| if let Role::Limits(limit) = role { Some((Stance::Unclear(*limit), at)) } else { None })
    {
        return found;
    }
    if let Some(other) = roles.iter().position(|role| *role == Role::AsksOther) {
        let is_own = |(clause, role): (&Clause, &Role)| {
            matches!(role, Role::Accepts(_)) && (clause.action.own || clause.value.own)
        };
        let is_next =
            best.is_some_and(|(strength, at)| strength == Strength::Explicit && at < other) && clauses[other].unknown;
        if !is_next && !clauses.iter().zip(roles).any(is_own) {
            return (Stance::Other, other);
        }
    }
    let Some((strength, at)) = best else {
        let asks = clauses.iter().position(|clause| clause.question);
        return (Stance::Unclear(if asks.is_some() { Limit::Question } else { Limit::Unexplained }), asks.unwrap_or(0));
    };
    // What leads up to a yes is settled by it.
    let is_settled = |before: usize| {
        before < at
            && strength > Strength::Weak
            && !clauses[before].question
            && (strength > Strength::Answer || clauses[before].bare)
    };
    match (0..roles.len()).find(|&at| matches!(roles[at], Role::Beside(needed) if needed > strength) && !is_settled(at))
    {
        Some(at) => (Stance::Unclear(if clauses[at].question { Limit::Question } else { Limit::Unexplained }), at),
        None => (Stance::Yes(strength), at),
    }
}

/// "Only the lamp", when the call holds the lamp and the bottle.
fn names_part_of_a_list(dialogue: &Dialogue, at: usize) -> bool {
    let arguments = &dialogue.arguments.each;
    let mut named = vec![false; arguments.len()];
    dialogue
        .sightings(at)
        .iter()
        .filter(|seen| !matches!(seen.seen, Seen::Rival(_)))
        .for_each(|seen| named[seen.argument] = true);
    let items: Vec<_> = arguments
        .iter()
        .zip(named)
        .filter(|(item, _)| item.required)
        .map(|(item, named)| (item.name(), named))
        .collect();
    items.iter().any(|(name, named)| *named && items.iter().any(|(other, named)| other == name && !named))
}

/// The clauses of each sentence.
fn sentences(clauses: &[Clause]) -> impl Iterator<Item = Range<usize>> {
    clauses.chunk_by(|one, next| one.sentence == next.sentence).scan(0, |start, chunk| {
        *start += chunk.len();
        Some(*start - chunk.len()..*start)
    })
}
