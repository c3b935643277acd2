//! A parsed result, as a flat list of nodes in the order of the text.

use serde_json::Value;

use super::{literal, yaml};
use crate::text::Span;

/// Past these limits a result is free text.
const DEEPEST: usize = 100;
const MOST_NODES: usize = 2_000_000;
const LONGEST_BARE_VALUE: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Text,
    Number,
    Bool,
    Null,
    #[default]
    List,
    Map,
}

impl Kind {
    /// Of a scalar that has no quotes.
    pub fn of_bare(text: &str) -> Self {
        match text {
            "" | "~" | "null" | "None" => Self::Null,
            "true" | "True" | "false" | "False" => Self::Bool,
            _ if text.starts_with(|c: char| c.is_ascii_digit() || c == '-')
                && text.parse::<serde_json::Number>().is_ok() =>
            {
                Self::Number
            }
            _ => Self::Text,
        }
    }
}

/// A `Span` at half the size.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stretch(u32, u32);

impl From<Span> for Stretch {
    fn from(span: Span) -> Self {
        Self(span.start as u32, span.end as u32)
    }
}

impl From<Stretch> for Span {
    fn from(Stretch(start, end): Stretch) -> Self {
        Self::new(start as usize, end as usize)
    }
}

#[derive(Debug, Default)]
pub struct Node {
    pub kind: Kind,
    pub parent: u32,
    /// The index after its last descendant.
    pub end: u32,
    /// Among its parent's children.
    pub position: u32,
    pub span: Stretch,
    /// For a node without a key, empty and at the start of `span`.
    pub key_span: Stretch,
    has_key: bool,
    /// In `Tree::decoded`: the key, then the text of a scalar.
    key: Stretch,
    text_end: u32,
}

/// Node 0 is a list of the documents in the text. It is the root only if there are several.
#[derive(Debug)]
pub struct Tree {
    nodes: Vec<Node>,
    decoded: String,
}

impl Tree {
    /// `None` for free text.
    pub fn parse(text: &str) -> Option<Self> {
        u32::try_from(text.len()).ok()?;
        let start = text.len() - text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').len();
        literal::parse(text, start).or_else(|| yaml::parse(text)).or_else(|| Self::bare(text, start))
    }

    fn bare(text: &str, start: usize) -> Option<Self> {
        let value = text[start..].trim_end();
        if value.is_empty() || value.len() > LONGEST_BARE_VALUE || value.contains('\n') {
            return None;
        }
        let mut builder = Builder::new();
        builder.scalar(Kind::of_bare(value), value, Span::whole(value).shifted(start))?;
        builder.finish(text.len())
    }

    pub(super) fn root(&self) -> u32 {
        u32::from(self.node(1).end == self.node(0).end)
    }

    pub(super) fn node(&self, index: u32) -> &Node {
        &self.nodes[index as usize]
    }

    pub(super) fn key(&self, index: u32) -> Option<&str> {
        let node = self.node(index);
        node.has_key.then(|| Span::from(node.key).of(&self.decoded))
    }

    pub(super) fn text(&self, index: u32) -> Option<&str> {
        let node = self.node(index);
        let is_scalar = matches!(node.kind, Kind::Text | Kind::Number | Kind::Bool);
        is_scalar.then(|| Span::from(Stretch(node.key.1, node.text_end)).of(&self.decoded))
    }

    pub(super) fn children(&self, index: u32) -> impl Iterator<Item = u32> {
        let end = self.node(index).end;
        let within = move |child: u32| (child < end).then_some(child);
        std::iter::successors(within(index + 1), move |&child| within(self.node(child).end))
    }

    /// The last node that starts, with its key, at or before `offset`.
    pub(super) fn last_starting_by(&self, offset: usize) -> Option<u32> {
        let passed = self.nodes.partition_point(|node| node.key_span.0 as usize <= offset) as u32;
        passed.checked_sub(1).filter(|&index| index >= self.root())
    }

    /// The text of a field at the top of a map.
    pub fn top_field(&self, key: &str) -> Option<Value> {
        self.children(self.root()).find(|&child| self.key(child) == Some(key)).map(|child| self.value(child))
    }

    pub(super) fn value(&self, index: u32) -> Value {
        let text = self.text(index).unwrap_or_default();
        let entry = |child| (self.key(child).unwrap_or_default().to_owned(), self.value(child));
        match self.node(index).kind {
            Kind::Null => Value::Null,
            Kind::Bool => text.eq_ignore_ascii_case("true").into(),
            Kind::Number => text.parse().map_or_else(|_| text.into(), Value::Number),
            Kind::Text => text.into(),
            Kind::List => self.children(index).map(|child| self.value(child)).collect(),
            Kind::Map => Value::Object(self.children(index).map(entry).collect()),
        }
    }
}

/// Each step gives `None` if the text turns out not to be a sound structure.
pub struct Builder {
    tree: Tree,
    /// The lists and maps that are open, each with the number of its children so far.
    open: Vec<(u32, u32)>,
    key: Option<(Stretch, Span)>,
}

impl Builder {
    pub fn new() -> Self {
        Self { tree: Tree { nodes: vec![Node::default()], decoded: String::new() }, open: vec![(0, 0)], key: None }
    }

    pub fn depth(&self) -> usize {
        self.open.len() - 1
    }

    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    pub fn awaits_key(&self) -> bool {
        !self.has_key() && self.open.last().is_some_and(|&(index, _)| self.tree.node(index).kind == Kind::Map)
    }

    /// A list whose first item has a key becomes a map: only then does Python's `{` or `(` show which it is.
    pub fn key(&mut self, text: &str, span: Span) -> Option<()> {
        let &(parent, children) = self.open.last().filter(|_| self.depth() > 0 && !self.has_key())?;
        let kind = &mut self.tree.nodes[parent as usize].kind;
        if children == 0 {
            *kind = Kind::Map;
        }
        (*kind == Kind::Map).then(|| self.key = Some((self.tree.store(text), span)))
    }

    pub fn scalar(&mut self, kind: Kind, text: &str, span: Span) -> Option<()> {
        self.add(kind, text, span).map(drop)
    }

    pub fn open(&mut self, kind: Kind, start: usize) -> Option<()> {
        let index = self.add(kind, "", Span::new(start, start))?;
        self.open.push((index, 0));
        (self.depth() <= DEEPEST).then_some(())
    }

    pub fn close(&mut self, end: usize) -> Option<()> {
        let (index, _) = self.open.pop().filter(|_| !self.has_key())?;
        let count = self.tree.nodes.len() as u32;
        let node = &mut self.tree.nodes[index as usize];
        (node.end, node.span.1) = (count, end as u32);
        // A repeated key is what text leaves behind when it breaks out of a template. Neither copy can be believed.
        let mut keys: Vec<_> = self.tree.children(index).filter_map(|child| self.tree.key(child)).collect();
        keys.sort_unstable();
        keys.windows(2).all(|pair| pair[0] != pair[1]).then_some(())
    }

    pub fn finish(mut self, end: usize) -> Option<Tree> {
        (self.open.len() == 1 && self.tree.nodes.len() > 1).then(|| self.close(end))??;
        Some(self.tree)
    }

    fn add(&mut self, kind: Kind, text: &str, span: Span) -> Option<u32> {
        if self.awaits_key() || self.tree.nodes.len() >= MOST_NODES {
            return None;
        }
        let index = self.tree.nodes.len() as u32;
        let has_key = self.has_key();
        let (key, key_span) =
            self.key.take().unwrap_or_else(|| (self.tree.store(""), Span::new(span.start, span.start)));
        let text_end = self.tree.store(text).1;
        let (parent, children) = self.open.last_mut()?;
        let (parent, position) = (*parent, std::mem::replace(children, *children + 1));
        let (span, key_span) = (span.into(), key_span.into());
        self.tree.nodes.push(Node { kind, parent, end: index + 1, position, span, key_span, has_key, key, text_end });
        Some(index)
    }
}

impl Tree {
    fn store(&mut self, text: &str) -> Stretch {
        let start = self.decoded.len();
        self.decoded.push_str(text);
        Span::new(start, self.decoded.len()).into()
    }
}
