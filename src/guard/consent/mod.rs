//! Whether this action and these values were named, and the user then accepted.
//!
//! The last turns become a `dialogue` of `passage`s. Three questions are put to it: what the `reply` says, whether
//! it answers an `offer` of this action, and whether the `naming` of each value holds. Every word that any of them
//! looks for is in the policy's lexicon; none is in this code. What no list explains is left to the `gist`.

mod action;
mod arguments;
mod ask;
mod change;
mod clause;
mod dialogue;
mod findings;
mod gist;
mod naming;
mod offer;
mod passage;
mod praise;
mod records;
mod reply;
mod revision;
mod role;
mod scanner;
mod shape;
mod sighting;
#[cfg(test)]
mod tests;
mod verb;

use std::cell::OnceCell;

use self::action::Names;
use self::dialogue::{Dialogue, RECITAL, REPLY, Unread};
use self::naming::Naming;
use self::offer::Offer;
use self::reply::Stance;
use super::event::Audience;
use super::{Context, Finding};
use crate::conversation::{Author, BlockId, Place};
use crate::policy::Selection;

pub const NAME: &str = "confirm";

#[derive(Debug, Default)]
pub struct Assessment {
    /// Empty if the policy asks for no confirmation, or the user gave it.
    pub findings: Vec<Finding>,
    /// The reply that accepted the call, if the policy asks for one.
    pub yes: Option<Place>,
    /// Each value that was recited and accepted: its path, the recital and the yes.
    confirmed: OnceCell<Vec<(String, Place, Place)>>,
}

/// Reads the conversation before `cx.proposed_at()`.
pub fn assess(cx: &Context) -> Assessment {
    let stop = |finding| Assessment { findings: vec![finding], ..Assessment::default() };
    if cx.tool_policy.confirm == Selection::None {
        return Assessment::default();
    }
    if cx.session.setting.audience == Audience::Unheard {
        return stop(findings::unheard());
    }
    let dialogue = match Dialogue::before(cx, cx.proposed_at()) {
        Ok(dialogue) => dialogue,
        Err(unread) => return stop(findings::unread(cx, unread)),
    };
    let offer = offer_or_request(&dialogue);
    let namings = dialogue.namings(|argument| argument.required, offer.map_or(RECITAL, |offer| offer.turn));
    match findings::of(cx, &dialogue, offer, &namings) {
        _ if dialogue.overflowed() => stop(findings::unread(cx, Unread::TooLong)),
        Some(finding) => stop(finding),
        None => Assessment { yes: offer.and_then(|offer| yes_of(&dialogue, offer)), ..Assessment::default() },
    }
}

/// Where the value at `path` was recited and where the user accepted it, whether or not the policy asks for that.
pub fn confirmed(cx: &Context, path: &str) -> Option<(Place, Place)> {
    let all = cx.consent().confirmed.get_or_init(|| confirmed_values(cx).unwrap_or_default());
    all.iter().find(|(confirmed, ..)| confirmed == path).map(|&(_, recital, yes)| (recital, yes))
}

/// Whether the user's message at `block`, which came while this call waited, says no to it.
pub fn withdraws(cx: &Context, block: BlockId) -> bool {
    Dialogue::before(cx, block + 1).is_ok_and(|dialogue| match dialogue.reading(REPLY).stance {
        Stance::No { bare } => !(bare && dialogue.asks_something_else()),
        Stance::Yes(_) | Stance::Other | Stance::Unclear(_) => false,
    })
}

fn confirmed_values(cx: &Context) -> Option<Vec<(String, Place, Place)>> {
    // Most sessions of an agent that works alone hold no reply at all.
    let first_recital = cx.conversation.blocks_by(Author::Assistant).first()?;
    cx.conversation.blocks_by(Author::User).last().filter(|reply| *reply > first_recital)?;

    let dialogue = Dialogue::before(cx, cx.proposed_at()).ok()?;
    let accepts = matches!(dialogue.reading(REPLY).stance, Stance::Yes(_));
    let offer = accepts.then(|| dialogue.offer())?.filter(|offer| !offer.ambiguous)?;
    let yes = yes_of(&dialogue, offer)?;
    let recital = |(index, naming): (usize, Option<Naming>)| {
        matches!(naming, Some(Naming::Named | Naming::Implied)).then(|| dialogue.recital_of(index))?
    };
    let recitals: Vec<_> = dialogue.namings(|_| true, offer.turn).into_iter().enumerate().map(recital).collect();
    let recited = || dialogue.arguments.each.iter().map(|argument| &argument.path).zip(&recitals);
    // `{"a.b": 1}` and `{"a": {"b": 2}}` share a path, which is confirmed only if both are.
    let whole = recited().filter(|(path, _)| recited().all(|(other, recital)| other != *path || recital.is_some()));
    let values = whole.filter_map(|(path, recital)| Some((path.clone(), (*recital)?, yes))).collect();
    (!dialogue.overflowed()).then_some(values)
}

/// The assistant's offer or, where the policy lets it stand for one, the user's request.
fn offer_or_request(dialogue: &Dialogue) -> Option<Offer> {
    // Without a question, an instruction or an answer is consent only to something that was recited.
    let is_recited = || {
        let mut required =
            dialogue.arguments.each.iter().enumerate().filter(|(_, argument)| argument.required).peekable();
        required.peek().is_none() || required.any(|(index, _)| dialogue.recital_of(index).is_some())
    };
    let reading = dialogue.reading(REPLY);
    let request = Offer { turn: REPLY, word: reading.word, accepted: REPLY, ambiguous: false, asked: false };
    let requested = dialogue.on_request
        && dialogue.turn(REPLY).actions.iter().any(|mention| mention.names != Names::Rival && mention.is_live());
    let request = Some(request).filter(|_| requested);
    let request = request.map(|request| Offer { ambiguous: !reading.names_action, ..request });
    dialogue.offer().filter(|offer| offer.asked || is_recited()).or(request)
}

fn yes_of(dialogue: &Dialogue, offer: Offer) -> Option<Place> {
    dialogue.turn(offer.accepted).passage.sentence_place(dialogue.reading(offer.accepted).word)
}
