//! The last turns of the conversation, each read only when it is needed.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use foldhash::HashSet;

use super::action::{Actions, Mention};
use super::arguments::Arguments;
use super::ask::Ask;
use super::passage::{Passage, Sentence};
use super::records::Hit;
use super::reply::{self, Reading};
use super::sighting::Sighting;
use crate::conversation::{Author, BlockId, Conversation, Leaf};
use crate::guard::{Context, trace};
use crate::policy::consent::{Lexicon, List, Term};

/// The user's last turn, and the assistant's before it. Users have the even numbers, and higher is older.
pub const REPLY: usize = 0;
pub const RECITAL: usize = 1;

const MOST_TURNS: usize = 60;
const MOST_BLOCKS: usize = 160;
/// The most text that is read of one turn.
pub const LONGEST_TURN: usize = 32 * 1024;
pub const MOST_VALUES: usize = 128;
pub const MOST_SIGHTINGS: usize = 4096;

pub fn is_users(turn: usize) -> bool {
    turn.is_multiple_of(2)
}

pub struct Turn {
    pub passage: Passage,
    pub actions: Vec<Mention>,
}

impl Turn {
    pub fn actions_in(&self, words: &Range<usize>) -> &[Mention] {
        let from = |word| self.actions.partition_point(|mention| mention.word < word);
        &self.actions[from(words.start)..from(words.end)]
    }
}

#[derive(Default)]
struct Slot {
    /// Oldest first.
    blocks: Vec<BlockId>,
    turn: OnceCell<Turn>,
    hits: OnceCell<Vec<Vec<Hit>>>,
    sightings: OnceCell<Vec<Sighting>>,
    stems: OnceCell<HashSet<Term>>,
    reading: OnceCell<Reading>,
    asks: OnceCell<Vec<(Ask, bool)>>,
}

/// Why a dialogue is not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    NoReply,
    TooLong,
    TooManyValues,
}

pub struct Dialogue<'a> {
    pub conversation: &'a Conversation,
    pub lexicon: &'a Lexicon,
    pub arguments: Arguments,
    /// Whether the user's own request counts as consent.
    pub on_request: bool,
    pub actions: Actions<'a>,
    slots: Vec<Slot>,
    /// The newest call before the reply that changed something.
    last_change: Option<BlockId>,
    overflowed: Cell<bool>,
}

impl<'a> Dialogue<'a> {
    /// The turns up to the user's last before `end`. What the assistant said after that, nobody has accepted.
    pub fn before(cx: &Context<'a>, end: BlockId) -> Result<Self, Unread> {
        let slots = slots(cx.conversation, trace::horizon(cx), end)?;
        let leaves: Vec<Leaf> = cx.call.leaves();
        if leaves.len() > MOST_VALUES {
            return Err(Unread::TooManyValues);
        }
        let (consent, tool) = (&cx.policy.consent, &cx.tool_policy.consent);
        let lexicon = consent.confirmation.lexicon();
        let window: Vec<_> = slots.iter().flat_map(|slot| slot.blocks.iter().rev().copied()).collect();
        let changed_by = |tool| cx.session.ran(tool).find(|record| Some(record.block) < window.first().copied());
        let changes = cx.session.tools_run().filter_map(changed_by).filter(|record| record.has_side_effect());
        Ok(Self {
            last_change: changes.map(|record| record.block).max(),
            conversation: cx.conversation,
            lexicon,
            arguments: Arguments::new(cx, lexicon, &leaves, &window),
            on_request: tool.on_request == Some(true),
            actions: Actions::new(consent, &cx.call.name, tool.says.as_deref()),
            slots,
            overflowed: Cell::new(false),
        })
    }

    /// At least 2.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn texts(&self, at: usize) -> impl Iterator<Item = (BlockId, &'a str)> {
        self.slots[at].blocks.iter().map(|&block| (block, self.conversation.text(block)))
    }

    /// Whether something was changed after this turn, which settles what it proposed.
    pub fn is_settled(&self, at: usize) -> bool {
        self.slots.get(at).is_none_or(|slot| slot.blocks.last().copied() < self.last_change)
    }

    fn follows_change(&self, at: usize) -> bool {
        self.last_change.is_some()
            && !self.is_settled(at)
            && self.is_settled(at + 1)
            && self.slots[at].blocks.len() == 1
    }

    pub fn turn(&self, at: usize) -> &Turn {
        self.slots[at].turn.get_or_init(|| {
            let passage = Passage::read(self.lexicon, self.texts(at));
            let mut actions = self.actions.find(&passage, is_users(at), !is_users(at) && self.follows_change(at));
            if let Some((word, item)) = self.pick(at, &passage) {
                let listed = self.turn(at + 1).actions.iter().filter(|mention| item.contains(&mention.word));
                actions.extend(listed.map(|mention| Mention { word, ..*mention }));
                actions.sort_by_key(|mention| mention.word);
            }
            Turn { passage, actions }
        })
    }

    /// For each family.
    pub fn hits(&self, at: usize) -> &[Vec<Hit>] {
        let find = || self.arguments.families.iter().map(|family| family.hits(&self.turn(at).passage)).collect();
        self.slots[at].hits.get_or_init(find)
    }

    pub fn sightings(&self, at: usize) -> &[Sighting] {
        self.slots[at].sightings.get_or_init(|| {
            let mut sightings = self.sight(at);
            if let Some((word, item)) = self.pick(at, &self.turn(at).passage) {
                let listed = self.sightings(at + 1).iter().filter(|sighting| item.contains(&sighting.words.start));
                sightings.extend(listed.map(|sighting| Sighting { words: word..word + 1, literal: true, ..*sighting }));
            }
            if sightings.len() > MOST_SIGHTINGS {
                self.overflowed.set(true);
                sightings.clear();
            }
            sightings.sort_by_key(|sighting| sighting.words.start);
            sightings
        })
    }

    pub fn sightings_in(&self, at: usize, words: &Range<usize>) -> &[Sighting] {
        let sightings = self.sightings(at);
        let from = |word| sightings.partition_point(|sighting| sighting.words.start < word);
        &sightings[from(words.start)..from(words.end)]
    }

    /// Whether some turn held too many values to follow. If so, nothing that was read can be relied on.
    pub fn overflowed(&self) -> bool {
        self.overflowed.get()
    }

    /// How one of the user's turns answers the turn before it.
    pub fn reading(&self, at: usize) -> &Reading {
        self.slots[at].reading.get_or_init(|| reply::read(self, at))
    }

    /// What each asking sentence of one of the assistant's turns asks, and whether it has a question mark.
    pub fn asks(&self, at: usize) -> &[(Ask, bool)] {
        self.slots[at].asks.get_or_init(|| self.read_asks(at))
    }

    /// Whether some form of this word was said in a turn.
    pub fn was_said(&self, at: usize, term: Term) -> bool {
        let stems = || self.turn(at).passage.words.iter().map(|word| word.term.stem()).collect();
        self.slots.get(at).is_some_and(|slot| slot.stems.get_or_init(stems).contains(&term.stem()))
    }

    /// Where the user picks from the assistant's numbered list ("option 2", "the second one"), and that item's words.
    fn pick(&self, at: usize, passage: &Passage) -> Option<(usize, Range<usize>)> {
        let pairs = passage.words.windows(2).enumerate().take_while(|_| is_users(at));
        let mut picks = pairs.filter_map(|(at, pair)| {
            let before = pair[0].alone;
            let counted = pair[1].term.small_number().filter(|_| before.has(List::Numbered));
            let ordinal = || self.lexicon.ordinal(pair[1].term).filter(|_| before.has(List::Determiner));
            Some((at + 1, counted.or_else(ordinal)?))
        });
        let (word, number) = picks.next()?;
        let sentences = self.turn(at + 1).passage.sentences.iter();
        let is_picked = |sentence: &&Sentence| sentence.number == Some(number);
        let item = sentences.skip_while(|sentence| !is_picked(sentence)).take_while(is_picked);
        let words = item.map(|sentence| sentence.words.clone()).reduce(|first, last| first.start..last.end)?;
        Some((word, words))
    }
}

/// Groups what was said into turns, newest first. Tool text has no part in them.
fn slots(conversation: &Conversation, horizon: BlockId, end: BlockId) -> Result<Vec<Slot>, Unread> {
    let newest = |author, end| {
        let blocks = conversation.blocks_by(author);
        blocks[..blocks.partition_point(|&block| block < end)].iter().rev().copied().take(MOST_BLOCKS)
    };
    let reply = newest(Author::User, end).next().filter(|&block| block >= horizon).ok_or(Unread::NoReply)?;
    let users = newest(Author::User, end).map(|block| (block, true));
    let mut said: Vec<_> = users.chain(newest(Author::Assistant, reply).map(|block| (block, false))).collect();
    said.sort_unstable_by_key(|&(block, _)| std::cmp::Reverse(block));
    said.truncate(MOST_BLOCKS);

    let (mut slots, mut length) = (Vec::<Slot>::new(), 0);
    for (block, by_user) in said.into_iter().take_while(|&(block, by_user)| !by_user || block >= horizon) {
        let text = conversation.text(block);
        if text.trim().is_empty() {
            continue;
        }
        if slots.is_empty() && !by_user {
            return Err(Unread::NoReply);
        }
        if slots.is_empty() || is_users(slots.len() - 1) != by_user {
            if slots.len() == MOST_TURNS {
                break;
            }
            slots.push(Slot::default());
            length = 0;
        }
        length += text.len();
        if length > LONGEST_TURN {
            // Half a turn could lack its "not".
            slots.pop();
            if slots.len() <= RECITAL {
                return Err(Unread::TooLong);
            }
            break;
        }
        slots.last_mut().into_iter().for_each(|slot| slot.blocks.insert(0, block));
    }
    if slots.is_empty() {
        return Err(Unread::NoReply);
    }
    slots.resize_with(slots.len().next_multiple_of(2), Slot::default);
    Ok(slots)
}
