//! Shell text as a small tree, parsed by tree-sitter.

mod lower;
mod prepare;
mod words;

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::rc::Rc;

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use super::effect::Gap;
use super::text::Text;
use crate::text::Span;

/// How deeply commands, quotes and substitutions may nest.
pub const MAX_DEPTH: usize = 64;
/// How much of one script, apart from its here-documents and comments, is parsed.
const MAX_SYNTAX_BYTES: usize = 128 * 1024;
/// Recovering from errors can take quadratic time. So the parser may report that it is recovering only so often, and
/// may read its input, in chunks, only so many times over.
const MAX_RECOVERY: usize = 20;
const MAX_REREADS: usize = 32;
const CHUNK: usize = 512;

#[derive(Debug)]
pub enum Node {
    Simple(Simple),
    Sequence(Vec<Node>),
    Pipeline(Vec<Node>),
    Subshell(Box<Node>),
    /// A branch or a loop's body, which may not run.
    Maybe(Box<Node>),
    For {
        name: String,
        values: Vec<Word>,
        body: Box<Node>,
    },
    Function {
        name: String,
        body: Rc<Node>,
    },
    Redirected {
        body: Box<Node>,
        redirects: Vec<Redirect>,
    },
    /// Words that are expanded but not run, as in a test.
    Expanded(Vec<Word>),
}

#[derive(Debug, Default)]
pub struct Simple {
    pub assignments: Vec<Assignment>,
    pub words: Vec<Word>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    /// Several for an array.
    pub values: Vec<Word>,
    pub appends: bool,
}

#[derive(Debug)]
pub struct Redirect {
    pub direction: Direction,
    pub target: Word,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    FromFile,
    /// A here-document or here-string.
    FromText,
    /// `output` is false for another stream than standard output.
    ToFile {
        appends: bool,
        output: bool,
    },
}

pub type Word = Vec<Part>;

#[derive(Debug)]
pub struct Part {
    pub kind: Kind,
    pub quoted: bool,
    pub span: Span,
}

#[derive(Debug)]
pub enum Kind {
    Literal(Text),
    /// `$name`, or `${name<operator>operand}`.
    Parameter {
        name: String,
        operator: &'static str,
        operand: Word,
    },
    /// `$(…)` or backticks.
    Output(Node),
    /// `<(…)`, or `>(…)` if it is `written` to.
    Process {
        body: Node,
        written: bool,
    },
    /// Arithmetic or a length, and the text inside it.
    Number(Word),
}

/// All of `script` that could be read, and the first thing that could not.
pub fn parse(script: &Text, depth: usize) -> (Node, Option<Gap>) {
    let mut gap = None;
    let node = lower::script(script, prepare::Context::Commands, depth, &mut gap);
    (node, gap)
}

fn tree(text: &str) -> Result<Tree, Gap> {
    thread_local! {
        static PARSER: RefCell<Option<Parser>> = RefCell::new({
            let mut parser = Parser::new();
            parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok().map(|()| parser)
        });
    }
    if text.len() > MAX_SYNTAX_BYTES {
        return Err(Gap::TooLarge);
    }
    // The grammar's scanner hands any character to C's `isdigit`, which reads out of bounds for a large one. The tree
    // only gives offsets, so each byte that is not plain ASCII can be an ordinary part of a word instead.
    let is_plain = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let ascii: Vec<u8> = text.bytes().map(|byte| if is_plain(byte) { byte } else { b'%' }).collect();
    let (mut recovering, chunks_left) = (0, Cell::new(MAX_REREADS * (8 + text.len() / CHUNK)));
    let mut progress = |state: &ParseState| {
        recovering += usize::from(state.has_error());
        if recovering > MAX_RECOVERY || chunks_left.get() == 0 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let tree = PARSER.with_borrow_mut(|parser| {
        let parser = parser.as_mut()?;
        // A parse that was broken off would otherwise be resumed.
        parser.reset();
        let mut read = |at: usize, _| {
            chunks_left.update(|left| left.saturating_sub(1));
            ascii.get(at..ascii.len().min(at + CHUNK)).unwrap_or_default()
        };
        parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)))
    });
    tree.ok_or(Gap::Syntax)
}
