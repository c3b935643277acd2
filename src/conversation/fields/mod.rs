//! The keys and fields of a structured result: JSON, YAML, a Python literal, or one bare value.

mod literal;
mod tree;
mod yaml;

use std::borrow::Cow;

use serde_json::Value;

use super::{BlockId, Call, Place};
use crate::text::Span;
pub(super) use tree::Tree;
use tree::{Kind, Node};

/// Each traced value holds its field's path, and a result may put thousands of values under one huge key.
const LONGEST_PATH: usize = 256;

/// Where each key and scalar of a structured text is written, quotes included, in order.
/// Empty for free text and for one bare value.
pub fn scalar_spans(text: &str) -> Vec<Span> {
    let Some(tree) = Tree::parse(text) else { return Vec::new() };
    let spans = |index| {
        let node = tree.node(index);
        [tree.key(index).map(|_| node.key_span), tree.text(index).map(|_| node.span)]
    };
    (tree.root() + 1..tree.node(0).end).flat_map(spans).flatten().map(Span::from).collect()
}

/// One value in a result: a scalar, a list or a map.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    tree: &'a Tree,
    index: u32,
    block: BlockId,
    call: &'a Call,
}

impl PartialEq for Field<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.block, self.index) == (other.block, other.index)
    }
}

impl Eq for Field<'_> {}

impl std::fmt::Debug for Field<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{} in block {}", self.tool(), self.path(), self.block)
    }
}

impl<'a> Field<'a> {
    pub(super) fn root(tree: &'a Tree, block: BlockId, call: &'a Call) -> Self {
        Self { tree, index: tree.root(), block, call }
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    fn node(self) -> &'a Node {
        self.tree.node(self.index)
    }

    pub(super) fn around(self, span: Span) -> Option<Self> {
        self.at(self.tree.last_starting_by(span.start)?).ancestry().find(|field| span.end <= field.place().span.end)
    }

    pub fn block(self) -> BlockId {
        self.block
    }

    /// Where its value is written, quotes included.
    pub fn place(self) -> Place {
        Place { block: self.block, span: self.node().span.into() }
    }

    pub fn call(self) -> &'a Call {
        self.call
    }

    pub fn tool(self) -> &'a str {
        &self.call.name
    }

    /// `None` for a list, a map or null.
    pub fn text(self) -> Option<&'a str> {
        self.tree.text(self.index)
    }

    pub fn key(self) -> Option<&'a str> {
        self.tree.key(self.index)
    }

    pub fn key_place(self) -> Option<Place> {
        self.key().map(|_| Place { block: self.block, span: self.node().key_span.into() })
    }

    /// The nearest key: `orders` for an item of that list.
    pub fn name(self) -> Option<&'a str> {
        self.ancestry().find_map(Self::key)
    }

    /// Among the items of the list or map that it is in.
    pub fn position(self) -> usize {
        self.node().position as usize
    }

    /// The keys and list positions that lead to it, joined by dots, for people to read. A long one loses its start.
    pub fn path(self) -> String {
        let mut path = String::new();
        for (depth, field) in self.ancestry().filter(|field| field.parent().is_some()).enumerate() {
            let step = field.key().map_or_else(|| field.position().to_string().into(), Cow::from);
            let cut = step.ceil_char_boundary((path.len() + step.len()).saturating_sub(LONGEST_PATH).min(step.len()));
            path = [&step[cut..], if depth == 0 { "" } else { "." }, &path].concat();
            if cut > 0 || path.len() > LONGEST_PATH + 1 {
                return format!("…{path}");
            }
        }
        path
    }

    pub fn is_list(self) -> bool {
        self.node().kind == Kind::List
    }

    pub fn is_map(self) -> bool {
        self.node().kind == Kind::Map
    }

    pub(super) fn is_number(self) -> bool {
        self.node().kind == Kind::Number
    }

    pub fn parent(self) -> Option<Self> {
        (self.index != self.tree.root()).then(|| self.at(self.node().parent))
    }

    /// Itself, then each field around it.
    pub fn ancestry(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |field| field.parent())
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.tree.children(self.index).map(move |index| self.at(index))
    }

    pub fn get(self, key: &str) -> Option<Self> {
        self.children().find(|child| child.key() == Some(key))
    }

    /// The scalars at or below it, in order.
    pub fn leaves(self) -> impl Iterator<Item = Self> {
        (self.index..self.node().end).map(move |index| self.at(index)).filter(|field| field.text().is_some())
    }

    /// Itself if it is a map, else the nearest map around it.
    pub fn record(self) -> Option<Self> {
        self.ancestry().find(|field| field.is_map())
    }

    /// The other items of the list or map that it is in.
    pub fn siblings(self) -> impl Iterator<Item = Self> {
        self.parent().into_iter().flat_map(Self::children).filter(move |sibling| *sibling != self)
    }

    pub fn to_value(self) -> Value {
        self.tree.value(self.index)
    }
}

#[cfg(test)]
mod tests;
