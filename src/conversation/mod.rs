//! Reads each vendor's messages into role-tagged blocks, and indexes their values and fields.

mod block;
mod calls;
mod canonical;
mod echo;
mod fields;
mod index;
mod search;
mod shapes;
mod unseen;
mod values;

use std::sync::OnceLock;

use serde_json::Value;

pub use block::{Author, Block, BlockId, Call, Leaf, Place};
pub use canonical::canonical;
pub use fields::{Field, scalar_spans};
pub use search::{FieldMatch, Mention};
pub use shapes::{read_messages, result_text, unknown_caller};
pub use unseen::Form;
pub use values::{Needle, Quality};

/// The blocks of one session, indexed.
#[derive(Debug, Default)]
pub struct Conversation {
    entries: Vec<Entry>,
    by_author: [Vec<BlockId>; 5],
    index: index::Index,
    calls: calls::Calls,
    texts: unseen::Texts,
}

#[derive(Debug)]
struct Entry {
    block: Block,
    /// Of a result: the call that it answers.
    call: Option<BlockId>,
    /// Of a result: its structure. Most results are never asked for theirs, so it is parsed on demand.
    tree: OnceLock<Option<Box<fields::Tree>>>,
    /// Of a call with many arguments: their index, also made on demand.
    arguments: OnceLock<Option<Box<echo::IndexedArguments>>>,
}

impl Conversation {
    /// Enters a block that came in a message.
    pub fn push(&mut self, block: Block) -> BlockId {
        let call = match &block {
            Block::Result { id, tool, .. } => self.calls.awaiting(id.as_deref(), tool.as_deref(), |_| true),
            _ => None,
        };
        let id = self.enter(block, call);
        if call.is_some_and(|call| self.calls.state(call).stopped) {
            self.discredit(id);
        }
        id
    }

    /// Enters a proposed call, or finds the block in which the messages already carried it.
    pub fn push_proposed(&mut self, call: &Call) -> BlockId {
        let block = self.carried(call).unwrap_or_else(|| self.enter(Block::Call(call.clone()), None));
        self.calls.update(block, |state| state.proposed = true);
        block
    }

    /// Says whether the call at `call` is being kept from running. While it is, what the messages give as its result
    /// is the refusal, and counts as a failure.
    pub fn set_stopped(&mut self, call: BlockId, stopped: bool) {
        self.calls.update(call, |state| state.stopped = stopped);
    }

    /// Enters the observed result of the call at `call`. It takes the place of one that the messages gave.
    pub fn push_observed(&mut self, call: BlockId, text: String, failed: bool) -> BlockId {
        let (id, tool) = self.call_at(call).map_or((None, None), |call| (call.id.clone(), Some(call.name.clone())));
        self.calls.update(call, |state| state.observed = true);
        if let Some(earlier) = self.calls.state(call).result {
            if matches!(self.get(earlier), Some(Block::Result { text: t, failed: f, .. }) if *t == text && *f == failed)
            {
                return earlier;
            }
            self.discredit(earlier);
        }
        self.enter(Block::Result { id, tool, text, failed }, Some(call))
    }

    fn enter(&mut self, mut block: Block, call: Option<BlockId>) -> BlockId {
        let id = self.end();
        if let (Block::Result { tool, failed, .. }, Some(call)) = (&mut block, call) {
            *tool = self.call_at(call).map(|call| call.name.clone());
            self.calls.answer(call, id, tool.as_deref().filter(|_| !*failed));
        }
        self.calls.note(id, &block);
        if let Some(author) = block.author() {
            self.by_author[author as usize].push(id);
            let tool = if let Block::Result { tool, .. } = &block { tool.as_deref() } else { None };
            self.index.add(id, author, tool, block.text());
            self.texts.add(id, &block);
        }
        self.entries.push(Entry { block, call, tree: OnceLock::new(), arguments: OnceLock::new() });
        id
    }

    /// Turns a result into a failed one, which vouches for nothing.
    fn discredit(&mut self, result: BlockId) {
        if let Some(Block::Result { tool: Some(tool), failed, .. }) =
            self.entries.get_mut(result as usize).map(|entry| &mut entry.block)
        {
            *failed = true;
            self.calls.forget_success(tool, result);
        }
    }

    pub fn get(&self, block: BlockId) -> Option<&Block> {
        self.entries.get(block as usize).map(|entry| &entry.block)
    }

    /// Empty for a call.
    pub fn text(&self, block: BlockId) -> &str {
        self.get(block).map_or("", Block::text)
    }

    /// The id that the next block will get.
    pub fn end(&self) -> BlockId {
        self.entries.len() as BlockId
    }

    /// Oldest first.
    pub fn blocks_by(&self, author: Author) -> &[BlockId] {
        &self.by_author[author as usize]
    }

    fn call_at(&self, block: BlockId) -> Option<&Call> {
        self.get(block)?.call()
    }

    /// The call that a result answers.
    pub fn call_of(&self, result: BlockId) -> Option<(BlockId, &Call)> {
        let block = self.entries.get(result as usize)?.call?;
        Some((block, self.call_at(block)?))
    }

    /// The successful results of a tool, oldest first.
    pub fn results_of(&self, tool: &str) -> &[BlockId] {
        self.calls.successes(tool)
    }

    /// The tools that have a successful result, by name.
    pub fn answered_tools(&self) -> impl Iterator<Item = &str> {
        self.calls.answered_tools()
    }

    /// A successful result, parsed if it is structured.
    pub fn result_value(&self, result: BlockId) -> Option<Value> {
        let Block::Result { text, failed: false, .. } = self.get(result)? else { return None };
        Some(self.root(result).map_or_else(|| text.as_str().into(), Field::to_value))
    }

    /// The whole of a successful, structured result. Without its call an echo could not be told, so it needs that too.
    pub fn root(&self, result: BlockId) -> Option<Field<'_>> {
        let entry = self.entries.get(result as usize)?;
        let Block::Result { text, failed: false, .. } = &entry.block else { return None };
        let (_, call) = self.call_of(result)?;
        let tree = entry.tree.get_or_init(|| fields::Tree::parse(text).map(Box::new)).as_deref()?;
        Some(Field::root(tree, result, call))
    }
}

#[cfg(test)]
mod tests;
