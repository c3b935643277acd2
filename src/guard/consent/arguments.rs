//! The call's values, each with what the policy asks of it and what the tool results know of it.

use serde_json::Value;

use super::records::{Family, Kin, MOST_FIELDS, Members, as_flag, fields_at};
use super::scanner::name_terms;
use super::shape::{Shape, core_digits};
use crate::conversation::{Author, BlockId, Call, Field, FieldMatch, Leaf, Needle};
use crate::guard::checks::from::steps_to;
use crate::guard::protection::returns_free_text;
use crate::guard::{Context, trace};
use crate::policy::Selection;
use crate::policy::consent::{Lexicon, List, Term};
use crate::policy::path::left_after;

/// How many of the newest results may hold the record that the call is about.
const MOST_RESULTS: usize = 64;
const MOST_CODES: usize = 32;

pub struct Argument {
    pub path: String,
    pub needle: Option<Needle>,
    /// A text that lacks these digits need not be searched.
    pub digits: String,
    /// Set for a yes or a no, which people name by the argument's name.
    pub flag: Option<bool>,
    /// The user must have agreed to it.
    pub required: bool,
    pub unsaid: bool,
    /// It identifies what the tool acts on: the order of `cancel_order`.
    pub is_target: bool,
    /// The record that the call is about was looked up by it.
    pub is_key: bool,
    /// That record holds it already.
    pub unchanged: bool,
    /// The members of its family that the record holds in its place, and that the call would replace.
    pub replaces: Members,
    /// Some result holds it.
    pub on_record: bool,
    /// The telling words of its name: "payment" and "method".
    pub words: Vec<Term>,
    pub shape: Option<Shape>,
    pub standing: Standing,
}

impl Argument {
    /// Whether it says what is to be done, and not only to what.
    pub fn is_new(&self) -> bool {
        self.required && !self.is_key && !self.unchanged
    }

    /// The path without list positions, which all the items of a list share.
    pub fn name(&self) -> String {
        steps(&self.path).collect::<Vec<_>>().join(".")
    }
}

/// A value's place among its rivals.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    pub family: usize,
    /// Its bit in that family, if it is a member.
    pub member: Members,
    pub kin: Kin,
    pub namesakes: Members,
    /// As the results spell it.
    spelling: String,
}

/// The earlier call that looked up what this one acts on, and the newest result about that thing.
#[derive(Clone, Copy)]
struct Subject<'a> {
    lookup: &'a Call,
    newest: BlockId,
}

#[derive(Default)]
pub struct Arguments {
    pub each: Vec<Argument>,
    pub families: Vec<Family>,
    /// For each family, the members that the call holds in any argument.
    pub held: Vec<Members>,
    /// For each family, the `called` fields or the argument that it was founded for.
    founded_for: Vec<Vec<String>>,
}

impl Arguments {
    /// `window` holds the blocks that will be read, newest first.
    pub fn new(cx: &Context, lexicon: &Lexicon, leaves: &[Leaf], window: &[BlockId]) -> Self {
        let subject = subject_of(cx);
        let mut arguments = Self::default();
        let tool_words = name_terms(lexicon, &cx.call.name);
        for leaf in leaves {
            let needle = Needle::new(leaf.value, &leaf.path);
            let flag = leaf.value.as_bool().or_else(|| as_flag(leaf.value.as_str()?));
            let found = needle.as_ref().map(|needle| fields_equal(cx, needle)).unwrap_or_default();
            let standing = arguments.join_family(cx, lexicon, leaf, &found, subject);

            let mut words = name_terms(lexicon, key_of(leaf));
            let of_tool = |word: &Term| tool_words.iter().any(|other| other.stem() == word.stem());
            let is_target = words.iter().any(of_tool);
            if words.len() > 1 {
                words.retain(|word| word.size() > 3 && !word.is_number() && !of_tool(word));
            }
            let way = steps_to(&cx.call.arguments, &leaf.path);
            let under = |paths: &[String]| paths.iter().any(|path| left_after(path, &way) == Some(""));
            let confirmed = match &cx.tool_policy.confirm {
                Selection::None => false,
                Selection::All => true,
                Selection::Named(paths) => under(paths),
            };
            let is_present = |found: &FieldMatch| {
                let in_subject = subject.is_some_and(|subject| found.field.block() == subject.newest);
                in_subject && found.field.name() == Some(key_of(leaf))
            };
            let is_key = subject.is_some_and(|subject| subject.lookup.arguments.contains_key(&leaf.path));
            let unchanged = !is_key && found.iter().any(is_present);
            let family = &arguments.families[standing.family];
            let changed = subject.filter(|_| confirmed && !unchanged && !is_key && !family.has_aliases);
            arguments.each.push(Argument {
                path: leaf.path.clone(),
                digits: leaf.value.as_str().map_or("", core_digits).to_owned(),
                flag,
                required: confirmed && (needle.is_some() || flag.is_some()) && !trace::is_edited(cx, &leaf.path),
                unsaid: cx.tool_policy.consent.unsaid.as_deref().is_some_and(under),
                is_target,
                is_key,
                unchanged,
                replaces: changed.map_or(0, |subject| present_members(cx, family, key_of(leaf), subject)),
                on_record: !found.is_empty(),
                words,
                shape: needle.as_ref().and_then(|needle| Shape::of(cx.conversation, leaf.value, needle, window)),
                needle: needle.filter(|_| flag.is_none()),
                standing,
            });
        }
        let spellings = || arguments.each.iter().map(|argument| &argument.standing.spelling);
        let held = |family: &Family| spellings().fold(0, |all, spelling| all | family.member(spelling));
        arguments.held = arguments.families.iter().map(held).collect();
        arguments
    }

    /// If so, any other number in a reply may be meant in its place.
    pub fn hold_a_quantity(&self) -> bool {
        self.each.iter().any(|argument| argument.required && matches!(argument.shape, Some(Shape::Quantity(_))))
    }

    /// Whether this is a word of the name of an argument that says how the action is done: "payment", "reason".
    pub fn is_named_by(&self, term: Term) -> bool {
        let details = self.each.iter().filter(|argument| !argument.is_target);
        details.flat_map(|argument| &argument.words).any(|word| word.stem() == term.stem())
    }

    /// Whether this is the id of a record that was read already, which spares a search of the results.
    pub fn is_described(&self, token: &str) -> bool {
        self.families.iter().any(|family| family.has_aliases && family.member(token) != 0)
    }

    /// Finds or founds the value's family.
    fn join_family<'a>(
        &mut self,
        cx: &Context<'a>,
        lexicon: &Lexicon,
        leaf: &Leaf<'a>,
        found: &[FieldMatch<'a>],
        subject: Option<Subject>,
    ) -> Standing {
        let called = cx.policy.consent.called.get(key_of(leaf)).map_or(&[][..], Vec::as_slice);
        let is_subject = |block| {
            let call = cx.conversation.call_of(block);
            subject.zip(call).is_some_and(|(subject, (_, call))| is_part_of(subject.lookup, call))
        };
        // The record that says most of the value: a card's own, not a payment that was made with it.
        let described = found.iter().filter_map(|found| {
            let record = found.field.key().and(found.field.record())?;
            let aliases = called.iter().filter(|path| !fields_at(record, path).is_empty()).count();
            let neighbours = || record.siblings().take(MOST_FIELDS).count();
            (aliases > 0).then(|| (found, (aliases, is_subject(found.field.block()), neighbours(), !found.is_key)))
        });
        let best = described.max_by_key(|(_, rank)| *rank).map(|(found, _)| found);
        let spelled = |found: &FieldMatch<'a>| if found.is_key { found.field.key() } else { found.field.text() };
        let value = best.or(found.first()).and_then(spelled).or(leaf.value.as_str());

        let purpose = if best.is_some() { called.to_vec() } else { vec![key_of(leaf).to_owned()] };
        let suits = |(founded_for, family): (&Vec<String>, &Family)| {
            *founded_for == purpose && (!family.has_aliases || value.is_some_and(|value| family.member(value) != 0))
        };
        let at = self.founded_for.iter().zip(&self.families).position(suits).unwrap_or_else(|| {
            let of_records =
                best.and_then(|best| Family::of_records(lexicon, cx.conversation, best, called, is_subject));
            self.founded_for.push(purpose);
            self.families.push(of_records.unwrap_or_else(|| plain_family(cx, lexicon, leaf, value, found)));
            self.families.len() - 1
        });
        let family = &mut self.families[at];
        if let Some(best) = best {
            let items = found.iter().filter(|found| found.field.key().is_none());
            let listed =
                items.flat_map(|found| found.field.siblings().take(MOST_FIELDS)).filter_map(|field| field.text());
            listed.for_each(|value| family.adopt(lexicon, best.field.tool(), value));
        }
        let member = value.map_or(0, |value| family.enrol(lexicon, value));
        let (kin, namesakes) = (family.kin(best.map(|best| best.field.tool())), family.namesakes(member));
        Standing { family: at, member, kin, namesakes, spelling: value.unwrap_or_default().to_owned() }
    }
}

/// Rivals that are named only by themselves: the schema's choices, and what stands in like fields and lists.
fn plain_family<'a>(
    cx: &Context<'a>,
    lexicon: &Lexicon,
    leaf: &Leaf<'a>,
    value: Option<&'a str>,
    found: &[FieldMatch<'a>],
) -> Family {
    let mut family = Family::default();
    let Some(value) = value.filter(|value| leaf.value.is_string() && as_flag(value).is_none()) else { return family };
    family.enrol(lexicon, value);
    let schema = cx.declared.and_then(|tool| tool.definition.schema.as_ref());
    let choices = schema.and_then(|schema| schema["properties"][&leaf.path]["enum"].as_array());
    choices.into_iter().flatten().filter_map(Value::as_str).for_each(|choice| _ = family.enrol(lexicon, choice));

    let in_lists = found.iter().filter(|found| found.is_key || found.field.key().is_none());
    for found in in_lists {
        let neighbours = found.field.siblings().take(MOST_FIELDS);
        let values = neighbours.filter_map(|field| if found.is_key { field.key() } else { field.text() });
        values.for_each(|value| _ = family.enrol(lexicon, value));
    }
    let key = key_of(leaf);
    let own_key = found.iter().find_map(|found| found.field.key().filter(|own| *own == key && !found.is_key));
    let other_key = || found.iter().find_map(|found| found.field.key().filter(|_| !found.is_key));
    let declared_key = cx.call.arguments.get_key_value(key).map(|(key, _)| key.as_str());
    let like_key = own_key.or_else(other_key).or(declared_key);
    family.key = like_key.map(str::to_owned);
    // Another code is known by its shape when it is said, so a few show well enough that there is a choice.
    let most = if Shape::is_code(value) { MOST_CODES } else { MOST_FIELDS };
    let like = like_key.into_iter().flat_map(|key| cx.conversation.fields_named(key));
    let is_word = |text: &&str| !lexicon.lists_of(Term::new(text)).has(List::Common | List::Yes | List::No);
    let mut values = like.take(most).filter_map(|field| field.text()).filter(is_word);
    while family.everyone() != Members::MAX
        && let Some(value) = values.next()
    {
        family.enrol(lexicon, value);
    }
    family
}

fn present_members(cx: &Context, family: &Family, key: &str, subject: Subject) -> Members {
    let fields = cx.conversation.root(subject.newest).into_iter().flat_map(Field::leaves).take(MOST_FIELDS);
    fields
        .filter(|field| field.key() == Some(key))
        .filter_map(|field| field.text())
        .fold(0, |all, value| all | family.member(value))
}

fn fields_equal<'a>(cx: &Context<'a>, needle: &'a Needle) -> Vec<FieldMatch<'a>> {
    const MOST: usize = 24;
    cx.conversation.fields_equal_in(needle, |call| !returns_free_text(call)).take(MOST).collect()
}

fn subject_of<'a>(cx: &Context<'a>) -> Option<Subject<'a>> {
    let conversation = cx.conversation;
    let results = conversation.blocks_by(Author::Tool).iter().rev().take(MOST_RESULTS);
    let calls = results.filter_map(|&block| Some((conversation.call_of(block)?.1, block)));
    // Asked last, since it has the result parsed.
    let is_record = |(_, block): &(&Call, BlockId)| conversation.root(*block).is_some_and(|root| root.is_map());
    let is_lookup = |call: &Call| call.name != cx.call.name && is_part_of(call, cx.call) && !returns_free_text(call);
    let lookups = calls.clone().filter(|(call, _)| is_lookup(call)).filter(is_record);
    let (lookup, _) = lookups.min_by_key(|(call, _)| call.arguments.len())?;
    calls.filter(|(call, _)| is_part_of(lookup, call)).find(is_record).map(|(_, newest)| Subject { lookup, newest })
}

fn is_part_of(part: &Call, whole: &Call) -> bool {
    !part.arguments.is_empty() && part.arguments.iter().all(|(name, value)| whole.arguments.get(name) == Some(value))
}

fn key_of<'a>(leaf: &'a Leaf) -> &'a str {
    steps(&leaf.path).last().unwrap_or_default()
}

fn is_position(step: &str) -> bool {
    step == "*" || step.bytes().all(|byte| byte.is_ascii_digit())
}

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split('.').filter(|step| !is_position(step))
}
