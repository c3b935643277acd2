//! Which result answers which call. Models reuse call ids, and some vendors give none.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::RandomState;
use serde_json::{Map, Value};

use super::{Author, Block, BlockId, Call, Conversation};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct State {
    pub proposed: bool,
    pub stopped: bool,
    pub observed: bool,
    pub result: Option<BlockId>,
    /// Where it is filed in `Calls::unanswered`.
    labels: [u64; 3],
}

/// The ways to refer to a call.
#[derive(Clone, Copy, Hash)]
enum Label<'a> {
    /// By its id, which may be the lack of one, and by its tool unless that is unknown.
    Id(Option<&'a str>, Option<&'a str>),
    Tool(&'a str),
    /// By its tool and its arguments.
    Content(&'a str, u64),
    IdAndContent(Option<&'a str>, &'a str, u64),
}

impl<'a> Label<'a> {
    fn of(id: Option<&'a str>, tool: Option<&'a str>) -> Self {
        match (id, tool) {
            (None, Some(tool)) => Self::Tool(tool),
            _ => Self::Id(id, tool),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Calls {
    hasher: RandomState,
    states: HashMap<BlockId, State>,
    /// The calls under each label, oldest first.
    labelled: HashMap<u64, Vec<BlockId>>,
    /// Pairs of a label and a call.
    unanswered: BTreeSet<(u64, BlockId)>,
    /// Where the newest run of calls began: those that no result or word of the user separates.
    run_start: BlockId,
    in_run: bool,
    successes: BTreeMap<String, Vec<BlockId>>,
}

impl Calls {
    pub fn note(&mut self, id: BlockId, block: &Block) {
        match block {
            Block::Call(call) => self.add(id, call),
            Block::User(_) => self.in_run = false,
            _ => {}
        }
    }

    fn add(&mut self, block: BlockId, call: &Call) {
        let (id, tool, arguments) = (call.id.as_deref(), call.name.as_str(), self.hash_fields(&call.arguments));
        let labels = [Label::Id(id, Some(tool)), Label::Id(id, None), Label::Tool(tool)];
        let labels = labels.map(|label| self.hasher.hash_one(label));
        let by_content = [Label::Content(tool, arguments), Label::IdAndContent(id, tool, arguments)];
        for label in labels.into_iter().chain(by_content.map(|label| self.hasher.hash_one(label))) {
            self.labelled.entry(label).or_default().push(block);
        }
        self.unanswered.extend(labels.map(|label| (label, block)));
        self.states.insert(block, State { labels, ..State::default() });
        if !std::mem::replace(&mut self.in_run, true) {
            self.run_start = block;
        }
    }

    /// `succeeded` names the tool, unless the call failed.
    pub fn answer(&mut self, call: BlockId, result: BlockId, succeeded: Option<&str>) {
        self.update(call, |state| state.result = Some(result));
        for label in self.state(call).labels {
            self.unanswered.remove(&(label, call));
        }
        if let Some(tool) = succeeded {
            self.successes.entry(tool.to_owned()).or_default().push(result);
        }
        self.in_run = false;
    }

    pub fn forget_success(&mut self, tool: &str, result: BlockId) {
        if let Some(results) = self.successes.get_mut(tool)
            && let Ok(position) = results.binary_search(&result)
        {
            results.remove(position);
        }
    }

    pub fn successes(&self, tool: &str) -> &[BlockId] {
        self.successes.get(tool).map_or(&[], Vec::as_slice)
    }

    pub fn state(&self, call: BlockId) -> State {
        self.states.get(&call).copied().unwrap_or_default()
    }

    pub fn update(&mut self, call: BlockId, change: impl FnOnce(&mut State)) {
        self.states.get_mut(&call).map(change);
    }

    pub fn answered_tools(&self) -> impl Iterator<Item = &str> {
        self.successes.iter().filter(|(_, results)| !results.is_empty()).map(|(tool, _)| tool.as_str())
    }

    /// The unanswered call that a result belongs to: the nearest of its id, else by name and order.
    pub fn awaiting(
        &self,
        id: Option<&str>,
        tool: Option<&str>,
        is_free: impl Fn(&BlockId) -> bool,
    ) -> Option<BlockId> {
        let since = |label: Label, first: BlockId| {
            let label = self.hasher.hash_one(label);
            self.unanswered.range((label, first)..=(label, BlockId::MAX)).map(|&(_, call)| call).filter(&is_free)
        };
        let in_order = |label| since(label, self.run_start).next().or_else(|| since(label, 0).next_back());
        match id {
            Some(_) => since(Label::Id(id, tool), 0).next_back().or_else(|| in_order(Label::Id(None, tool))),
            None => in_order(Label::of(id, tool)),
        }
    }

    pub fn is_in_newest_run(&self, call: BlockId) -> bool {
        call >= self.run_start
    }

    /// The recorded calls that `call` could be a copy of, oldest first, and a number that tells this list from others.
    pub fn twins(&self, call: &Call) -> (u64, &[BlockId]) {
        let (tool, arguments) = (call.name.as_str(), self.hash_fields(&call.arguments));
        let with_id = |id| self.under(Label::IdAndContent(id, tool, arguments));
        match call.id.as_deref() {
            None => self.under(Label::Content(tool, arguments)),
            id => Some(with_id(id)).filter(|(_, calls)| !calls.is_empty()).unwrap_or_else(|| with_id(None)),
        }
    }

    /// The newest call that a result with this id and tool could refer to.
    pub fn newest(&self, id: Option<&str>, tool: Option<&str>) -> Option<BlockId> {
        self.under(Label::of(id, tool)).1.last().copied()
    }

    fn under(&self, label: Label) -> (u64, &[BlockId]) {
        let label = self.hasher.hash_one(label);
        (label, self.labelled.get(&label).map_or(&[], Vec::as_slice))
    }

    /// Ignores the order of keys and the spelling of numbers, which frameworks do not keep.
    fn hash_fields(&self, fields: &Map<String, Value>) -> u64 {
        fields.iter().map(|(key, value)| self.hasher.hash_one((key, self.hash_value(value)))).fold(0, u64::wrapping_add)
    }

    fn hash_value(&self, value: &Value) -> u64 {
        match value {
            Value::Object(fields) => self.hash_fields(fields),
            Value::Array(items) => {
                items.iter().fold(1, |hash, item| self.hasher.hash_one((hash, self.hash_value(item))))
            }
            Value::Number(number) => match number.as_f64().filter(|float| number.is_f64() && float.fract() == 0.0) {
                Some(whole) => self.hasher.hash_one(format!("{whole:.0}")),
                None => self.hasher.hash_one(number.to_string()),
            },
            _ => self.hasher.hash_one((0, value)),
        }
    }
}

impl Conversation {
    /// The block in which the messages of this turn carried `call`, if no proposal has claimed it.
    pub(super) fn carried(&self, call: &Call) -> Option<BlockId> {
        let turn = self.blocks_by(Author::User).last().copied().unwrap_or_default();
        let (_, twins) = self.calls.twins(call);
        let unclaimed = twins.iter().rev().copied().take_while(|&twin| {
            let state = self.calls.state(twin);
            twin >= turn && !state.proposed && state.result.is_none()
        });
        unclaimed.last()
    }
}
