//! From tree-sitter's words to ours.

use std::ops::Range;

use tree_sitter::Node as Syntax;

use super::lower::{Lowering, children, script};
use super::prepare::{Context, Lifted};
use super::{Kind, Node, Part, Word};
use crate::scan::shell::effect::Gap;
use crate::scan::shell::text::{Text, unescape};

/// The operators of `${…}`, each before any that it starts with.
const OPERATORS: &[&str] =
    &[":-", ":=", ":?", ":+", "-", "=", "?", "+", "##", "#", "%%", "%", "//", "/", ":", "^", ",", "@"];

/// `text` without the backslashes that come before one of `escapable`.
pub fn without_escapes(text: &Text, escapable: &str) -> Text {
    let (mut plain, mut copied, mut at) = (Text::default(), 0, 0);
    while let Some(slash) = text[at..].find('\\').map(|found| at + found) {
        at = slash + 1;
        if text[at..].starts_with(|next| escapable.contains(next)) {
            plain.append_slice(text, copied..slash);
            (copied, at) = (at, at + 1);
        }
    }
    plain.append_slice(text, copied..text.len());
    plain
}

fn literal(text: Text, quoted: bool) -> Part {
    Part { span: text.span(), kind: Kind::Literal(text), quoted }
}

impl Lowering<'_> {
    /// Nodes that touch are one word, wherever the grammar split them.
    pub fn words(&mut self, nodes: &[Syntax]) -> Vec<Word> {
        let touching = nodes.chunk_by(|left, right| left.end_byte() == right.start_byte());
        touching.map(|nodes| nodes.iter().flat_map(|node| self.word(*node)).collect()).collect()
    }

    pub fn word(&mut self, node: Syntax) -> Word {
        let mut word = Word::new();
        self.parts(node, false, &mut word);
        word
    }

    fn parts(&mut self, node: Syntax, quoted: bool, word: &mut Word) {
        let (Range { start, end }, span) = (node.byte_range(), self.span(node));
        let kind = match node.kind() {
            "raw_string" => {
                return word.push(literal(self.prepared.text.slice(start + 1..end.saturating_sub(1)), true));
            }
            "string" => return self.string(node, word),
            "expansion" => match self.prepared.lifted.remove(&start) {
                Some(Lifted::Escaped(text)) => return word.push(literal(unescape(&text), true)),
                Some(Lifted::Backticks(text)) => {
                    Kind::Output(script(&text, Context::Commands, self.depth + 1, self.gap))
                }
                Some(Lifted::Arithmetic(text)) => Kind::Number(self.body(&text, true)),
                Some(Lifted::Parameter(text)) => self.parameter(&text),
                _ => {
                    self.gap.get_or_insert(Gap::Syntax);
                    return;
                }
            },
            "command_substitution" => Kind::Output(self.block(node)),
            "process_substitution" => {
                Kind::Process { written: self.text(node).starts_with('>'), body: self.block(node) }
            }
            "command" | "list" | "pipeline" | "redirected_statement" => Kind::Output(self.statement(node)),
            _ if node.child_count() == 0 => return word.push(literal(self.prepared.text.slice(start..end), quoted)),
            _ => {
                self.deeper(|this| children(node).into_iter().for_each(|child| this.parts(child, quoted, word)));
                return;
            }
        };
        word.push(Part { kind, quoted, span });
    }

    /// The grammar leaves white space out of a string's pieces, so its text is what lies between the expansions.
    fn string(&mut self, node: Syntax, word: &mut Word) {
        let between = |this: &Self, range| literal(without_escapes(&this.prepared.text.slice(range), "$`\"\\"), true);
        let mut at = node.start_byte() + 1;
        for child in children(node).into_iter().filter(|child| child.is_named() && child.kind() != "string_content") {
            let written = self.text(child);
            let start = child.end_byte() - written.trim_start().len();
            if let Some(lifted) = self.prepared.lifted.remove(&start) {
                self.prepared.lifted.insert(child.start_byte(), lifted);
            }
            word.extend((at < start).then(|| between(self, at..start)));
            self.parts(child, true, word);
            at = child.end_byte();
        }
        let end = node.end_byte().saturating_sub(1);
        word.extend((at < end || word.is_empty()).then(|| between(self, at..end)));
    }

    /// A here-document's body, or other text that expands like one.
    pub fn body(&mut self, text: &Text, expands: bool) -> Word {
        if !expands || !text.contains(['$', '`', '\\']) {
            return vec![literal(text.clone(), true)];
        }
        match script(text, Context::Body, self.depth + 1, self.gap) {
            Node::Simple(mut simple) if simple.words.len() == 1 => simple.words.swap_remove(0),
            _ => {
                self.gap.get_or_insert(Gap::Syntax);
                Word::new()
            }
        }
    }

    fn parameter(&mut self, text: &Text) -> Kind {
        if text.len() > 1 && text.starts_with('#') {
            return Kind::Number(self.body(text, true));
        }
        let name = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
        let name = if name == 0 { text.chars().next().map_or(0, char::len_utf8) } else { name };
        let index = text[name..].strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let rest = index.filter(|(index, _)| !index.contains(['(', '`'])).map_or(&text[name..], |(_, rest)| rest);
        let operator = OPERATORS.iter().find(|operator| rest.starts_with(**operator)).copied();
        // What is neither a plain name nor a known operator, such as `${!name}`, has an unknown value.
        let operator = operator.unwrap_or(if rest.is_empty() { "" } else { "!" });
        let operand = rest.strip_prefix(operator).unwrap_or(rest);
        let operand = if operand.is_empty() { Word::new() } else { self.body(&text.part(operand), true) };
        Kind::Parameter { name: text[..name].to_owned(), operator, operand }
    }
}
