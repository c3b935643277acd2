//! Where an argument's value came from.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Context, consent, protection};
use crate::conversation::{Author, BlockId, FieldMatch, Leaf, Mention, Needle, Place};

/// A trace shows this many places, and a search for the best one reads this many mentions.
const PLACES: usize = 3;
const MENTIONS_COMPARED: usize = 64;
/// Every value from a result repeats the name of its tool.
const LONGEST_TOOL_NAME: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Typed by an operator who edited the call.
    Operator,
    User,
    /// Recited by the assistant and accepted by the user.
    Confirmed,
    System,
    Fact,
    /// A whole key or field of a structured result.
    Field {
        tool: String,
        field: String,
    },
    /// Found only in text that anyone could have written.
    Untrusted,
    Nowhere,
}

/// The best origin of one value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub path: String,
    pub origin: Origin,
    /// Where it was found, best first. For a confirmed value: the recital, then the yes.
    pub places: Vec<Place>,
    /// For a value with no trusted origin: a trusted field of the same name that holds something else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rival: Option<Place>,
}

pub fn trace(cx: &Context, leaf: &Leaf) -> Trace {
    let needle = Needle::new(leaf.value, &leaf.path);
    let (origin, places) = match &needle {
        _ if is_edited(cx, &leaf.path) => (Origin::Operator, Vec::new()),
        Some(needle) => trusted_origin(cx, leaf, needle).unwrap_or_else(|| other_origin(cx, needle)),
        None => (Origin::Nowhere, Vec::new()),
    };
    let is_trusted = !matches!(origin, Origin::Untrusted | Origin::Nowhere);
    let rival = needle.filter(|_| !is_trusted).and_then(|needle| rival(cx, &leaf.path, &needle));
    Trace { path: leaf.path.clone(), origin, places, rival }
}

fn trusted_origin(cx: &Context, leaf: &Leaf, needle: &Needle) -> Option<(Origin, Vec<Place>)> {
    let counted = |mention: Mention, origin| mention.quality.counts().then(|| (origin, vec![mention.place]));
    said_by_user(cx, needle)
        .and_then(|mention| counted(mention, Origin::User))
        .or_else(|| consent::confirmed(cx, &leaf.path).map(|(recital, yes)| (Origin::Confirmed, vec![recital, yes])))
        .or_else(|| said_by_system(cx, needle).and_then(|mention| counted(mention, Origin::System)))
        .or_else(|| is_fact(cx, leaf.value, needle).then(|| (Origin::Fact, Vec::new())))
        .or_else(|| {
            let found = vouching_fields(cx, needle).next()?;
            let tool = found.field.tool();
            let tool = tool[..tool.floor_char_boundary(LONGEST_TOOL_NAME)].to_owned();
            let origin = Origin::Field { tool, field: found.field.path() };
            Some((origin, vec![found.place]))
        })
}

fn other_origin(cx: &Context, needle: &Needle) -> (Origin, Vec<Place>) {
    let places = untrusted_places(cx, needle);
    (if places.is_empty() { Origin::Nowhere } else { Origin::Untrusted }, places)
}

/// Where outside text holds the value. A result that only repeats its call comes last: it is not where the value began.
pub fn untrusted_places(cx: &Context, needle: &Needle) -> Vec<Place> {
    let by = |author| cx.conversation.mentions(needle, author).take(MENTIONS_COMPARED).map(|mention| mention.place);
    let mut places: Vec<_> = by(Author::Tool).chain(by(Author::Untrusted)).collect();
    places.sort_by_cached_key(|place| (cx.conversation.echoes(place.block, needle), std::cmp::Reverse(place.block)));
    places.truncate(PLACES);
    places
}

/// The newest trusted field that has the argument's name and another value.
fn rival(cx: &Context, path: &str, needle: &Needle) -> Option<Place> {
    let name = path.rsplit('.').find(|segment| segment.parse::<usize>().is_err())?;
    let named = cx.conversation.fields_named(name).take(MENTIONS_COMPARED);
    let mut values =
        named.filter(|field| !protection::returns_free_text(field.call())).filter_map(|field| field.leaves().next());
    values.find(|field| field.text().is_some_and(|text| !needle.equals(text))).map(|field| field.place())
}

/// Whether an operator typed the value at `path`.
pub fn is_edited(cx: &Context, path: &str) -> bool {
    cx.proposal.edited.contains(path)
}

/// The user's words before this block no longer count. A waiting call keeps those that it had.
pub fn horizon(cx: &Context) -> BlockId {
    let turns = cx.conversation.blocks_by(Author::User);
    let spoken = turns.partition_point(|&turn| turn < cx.proposed_at());
    let first = cx.policy.user_turns.and_then(|limit| spoken.checked_sub(limit));
    first.and_then(|first| turns.get(first).copied()).unwrap_or_default()
}

/// The user's newest mention of the value; an ambiguous one only if there is no other.
pub fn said_by_user(cx: &Context, needle: &Needle) -> Option<Mention> {
    clearest(cx.conversation.mentions_since(needle, Author::User, horizon(cx)))
}

pub fn said_by_system(cx: &Context, needle: &Needle) -> Option<Mention> {
    clearest(cx.conversation.mentions(needle, Author::System))
}

fn clearest(mentions: impl Iterator<Item = Mention>) -> Option<Mention> {
    let mut mentions = mentions.take(MENTIONS_COMPARED).peekable();
    let newest = mentions.peek().copied();
    mentions.find(|mention| mention.quality.counts()).or(newest)
}

/// Whether the value is the whole of one of the application's facts, at any depth.
pub fn is_fact(cx: &Context, value: &Value, needle: &Needle) -> bool {
    let mut pending: Vec<_> = cx.proposal.facts.values().collect();
    while let Some(fact) = pending.pop() {
        match fact {
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values()),
            _ if fact == value || needle.equals_value(fact) => return true,
            _ => {}
        }
    }
    false
}

/// The whole keys and fields that equal the value, less echoes and the results of tools that return free text.
pub fn vouching_fields<'a>(cx: &Context<'a>, needle: &'a Needle) -> impl Iterator<Item = FieldMatch<'a>> + use<'a> {
    cx.conversation.fields_equal_in(needle, |call| !protection::returns_free_text(call)).filter(|found| !found.echo)
}
