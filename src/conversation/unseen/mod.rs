//! Tells what is new in the messages that a client hands over, so that nothing counts twice.

mod align;

use std::hash::BuildHasher;

use foldhash::quality::RandomState;
use foldhash::{HashMap, HashSet};

use super::calls::Calls;
use super::{Author, Block, BlockId, Call, Conversation};
use align::Overlap;

/// How many copies of a repeated call are searched for a result with the same text.
const TWINS_COMPARED: usize = 16;

/// How a client hands messages over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Those new since the last request.
    Messages,
    /// The whole conversation.
    History,
}

/// Fingerprints of the recorded texts.
#[derive(Debug, Default)]
pub(super) struct Texts {
    hasher: RandomState,
    known: HashSet<u64>,
    turns: Vec<Turn>,
}

/// Something that the user or the assistant said.
#[derive(Clone, Copy, Debug)]
struct Turn {
    /// Its position among the blocks.
    at: usize,
    print: u64,
    by_user: bool,
}

impl Texts {
    pub fn add(&mut self, id: BlockId, block: &Block) {
        let print = self.print(block);
        self.known.insert(print);
        self.turns.extend(Turn::of(id as usize, block, || print));
    }

    fn print(&self, block: &Block) -> u64 {
        self.hasher.hash_one((block.author().map(|author| author as u8), block.text().trim()))
    }

    fn knows(&self, block: &Block) -> bool {
        self.known.contains(&self.print(block))
    }
}

impl Turn {
    fn of(at: usize, block: &Block, print: impl FnOnce() -> u64) -> Option<Self> {
        let by_user = matches!(block, Block::User(_));
        (by_user || matches!(block, Block::Assistant(_))).then(|| Self { at, print: print(), by_user })
    }
}

impl Conversation {
    /// Which of `blocks` are not recorded yet: one flag for each.
    pub fn unseen(&self, blocks: &[Block], form: Form) -> Vec<bool> {
        let mut flags = vec![true; blocks.len()];
        let mut overlap = Overlap { open_recorded: self.user_turn_by(self.end()), ..Overlap::default() };
        if form == Form::History {
            overlap = self.align(blocks);
            for (at, block) in blocks.iter().enumerate() {
                flags[at] = match block {
                    Block::User(_) if at < overlap.in_doubt_until && self.texts.knows(block) => false,
                    Block::User(_) | Block::Assistant(_) => at >= overlap.first_new,
                    // Where turns have gone, a new system message may be the summary of them.
                    Block::System(_) => overlap.is_whole && !self.texts.knows(block),
                    Block::Untrusted { .. } => !self.texts.knows(block),
                    Block::Call(_) | Block::Result { .. } => true,
                };
            }
        }
        if blocks.iter().any(|block| matches!(block, Block::Call(_) | Block::Result { .. })) {
            let copies = self.copies(blocks, form, overlap);
            copies.keys().for_each(|&at| flags[at] = false);
            self.flag_results(blocks, form, overlap, &copies, &mut flags);
        }
        flags
    }

    /// The user's last turn at or before `block`, or else the first block.
    fn user_turn_by(&self, block: BlockId) -> BlockId {
        let turns = self.blocks_by(Author::User);
        turns[..turns.partition_point(|&turn| turn <= block)].last().copied().unwrap_or_default()
    }

    /// For each call among `blocks` that is recorded already, its position and the recorded block.
    fn copies(&self, blocks: &[Block], form: Form, overlap: Overlap) -> HashMap<usize, BlockId> {
        let listed = blocks.iter().enumerate().filter_map(|(at, block)| Some((at, block.call()?)));
        let calls: Vec<_> = listed.map(|(at, call)| (at, call, self.calls.twins(call))).collect();
        // For each kind of call in the open stretch: how many are given, and how many of those are paired.
        let mut counts: HashMap<u64, (usize, usize)> = HashMap::default();
        for (_, _, (label, _)) in calls.iter().filter(|(at, ..)| *at >= overlap.open_given) {
            counts.entry(*label).or_default().0 += 1;
        }
        let is_proposed = |call: &BlockId| self.calls.state(*call).proposed;
        let pair = |(at, call, (label, twins)): (usize, &Call, (u64, &[BlockId]))| {
            let (closed, open) = twins.split_at(twins.partition_point(|&twin| twin < overlap.open_recorded));
            let twin = if twins.is_empty() {
                self.reworded(call)
            } else if at < overlap.open_given {
                closed.last().or(open.first()).copied()
            } else {
                let (given, paired) = counts.get_mut(&label)?;
                let trimmed = if overlap.is_whole { 0 } else { open.len().saturating_sub(*given) };
                *paired += 1;
                // A call is recorded before its turn if it was proposed without the messages that led to it.
                let early = closed.last().filter(|twin| *paired == 1 && call.id.is_some() && is_proposed(twin));
                open.get(trimmed + *paired - 1).or(early).copied()
            };
            Some((at, twin.filter(|twin| form == Form::History || is_proposed(twin))?))
        };
        calls.into_iter().filter_map(pair).collect()
    }

    /// The recorded call of this id, if a framework has only filled in defaults or cleared arguments since.
    fn reworded(&self, call: &Call) -> Option<BlockId> {
        let block = self.calls.newest(Some(call.id.as_deref()?), Some(&call.name))?;
        let within =
            |part: &Call, all: &Call| part.arguments.iter().all(|(key, value)| all.arguments.get(key) == Some(value));
        self.call_at(block).filter(|recorded| within(recorded, call) || within(call, recorded)).map(|_| block)
    }

    fn flag_results(
        &self,
        blocks: &[Block],
        form: Form,
        overlap: Overlap,
        copies: &HashMap<usize, BlockId>,
        flags: &mut [bool],
    ) {
        let mut given = Calls::default();
        // The recorded calls that the results so far will answer.
        let mut answered = HashSet::default();
        let repeated: HashSet<_> = copies.values().collect();
        for (at, block) in blocks.iter().enumerate() {
            let (id, tool) = match block {
                Block::Result { id, tool, .. } => (id.as_deref(), tool.as_deref()),
                _ => {
                    given.note(at as BlockId, block);
                    continue;
                }
            };
            let awaiting = self.calls.awaiting(id, tool, |call| !answered.contains(call));
            let Some(call_at) = given.awaiting(id, tool, |_| true) else {
                // It cannot answer a call that comes after it.
                let awaiting = awaiting.filter(|call| at >= overlap.first_new && !repeated.contains(call));
                flags[at] = self.is_new_without_its_call(block, self.calls.newest(id, tool), awaiting, form);
                answered.extend(awaiting.filter(|_| flags[at]));
                continue;
            };
            given.answer(call_at, at as BlockId, None);
            let Some(&recorded) = copies.get(&(call_at as usize)) else { continue };
            let state = self.calls.state(recorded);
            if state.result.is_some() || (form == Form::History && self.twin_gave(recorded, block.text())) {
                flags[at] = false;
            } else if awaiting == Some(recorded) {
                answered.insert(recorded);
            } else {
                // A later call has reused the id and would get this result, so its own call is entered again with it.
                flags[at] = !state.stopped;
                flags[call_at as usize] = !state.stopped;
            }
        }
    }

    fn is_new_without_its_call(
        &self,
        result: &Block,
        newest: Option<BlockId>,
        awaiting: Option<BlockId>,
        form: Form,
    ) -> bool {
        if awaiting.is_some_and(|call| Some(call) == newest || self.calls.is_in_newest_run(call)) {
            return true;
        }
        let is_recorded = newest.is_some_and(|call| form == Form::History || self.calls.state(call).observed);
        !is_recorded && !self.texts.knows(result)
    }

    /// Whether a call just like the one at `call` has this result.
    fn twin_gave(&self, call: BlockId, text: &str) -> bool {
        let twins = self.call_at(call).map_or(&[][..], |call| self.calls.twins(call).1);
        let mut results = twins.iter().rev().take(TWINS_COMPARED).filter_map(|&twin| self.calls.state(twin).result);
        results.any(|result| self.text(result) == text)
    }
}

#[cfg(test)]
mod tests;
