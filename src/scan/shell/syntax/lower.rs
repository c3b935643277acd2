//! From tree-sitter's statements to ours.

use tree_sitter::Node as Syntax;

use super::prepare::{Context, Lifted, Prepared, prepare};
use super::{Assignment, Direction, MAX_DEPTH, Node, Redirect, Simple, Word, tree};
use crate::scan::shell::effect::Gap;
use crate::scan::shell::text::Text;
use crate::text::Span;

pub struct Lowering<'a> {
    pub prepared: Prepared,
    pub depth: usize,
    pub gap: &'a mut Option<Gap>,
}

pub fn script(source: &Text, context: Context, depth: usize, gap: &mut Option<Gap>) -> Node {
    let prepared = if depth > MAX_DEPTH { Err(Gap::TooDeep) } else { prepare(source, context) };
    match prepared.and_then(|prepared| Ok((tree(&prepared.text)?, prepared))) {
        Ok((tree, prepared)) => {
            let mut lowering = Lowering { prepared, depth, gap };
            let node = lowering.statement(tree.root_node());
            // A placeholder that the grammar did not find means that it read the quotes differently.
            if tree.root_node().has_error() || !lowering.prepared.lifted.is_empty() {
                gap.get_or_insert(Gap::Syntax);
            }
            node
        }
        Err(cause) => {
            gap.get_or_insert(cause);
            Node::Sequence(Vec::new())
        }
    }
}

pub fn children(node: Syntax) -> Vec<Syntax> {
    node.children(&mut node.walk()).collect()
}

/// One command of a pipeline, with the operator before it.
struct Link<'tree> {
    operator: &'tree str,
    body: Option<Syntax<'tree>>,
    redirects: Vec<Syntax<'tree>>,
}

/// The commands of a list, in order. The grammar nests lists as deeply as they are long, and hangs a redirect on the
/// whole list where the shell gives it to the last command.
fn links(list: Syntax) -> Vec<Link> {
    let mut links = vec![Link { operator: "", body: None, redirects: Vec::new() }];
    let mut stack = vec![list];
    while let Some((node, last)) = stack.pop().zip(links.last_mut()) {
        match node.kind() {
            "list" | "pipeline" | "redirected_statement" | "negated_command" => {
                stack.extend(children(node).into_iter().rev());
            }
            "file_redirect" => last.redirects.push(node),
            "!" => {}
            _ if node.is_named() && last.body.is_none() => last.body = Some(node),
            operator => links.push(Link { operator, body: node.is_named().then_some(node), redirects: Vec::new() }),
        }
    }
    links
}

fn one_or(many: fn(Vec<Node>) -> Node, mut nodes: Vec<Node>) -> Node {
    if nodes.len() == 1 { nodes.swap_remove(0) } else { many(nodes) }
}

fn maybe(node: Node) -> Node {
    Node::Maybe(Box::new(node))
}

impl Lowering<'_> {
    pub fn text(&self, node: Syntax) -> &str {
        self.prepared.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn span(&self, node: Syntax) -> Span {
        self.prepared.text.span_of(node.byte_range())
    }

    /// Runs `lower` one level deeper, unless that is too deep.
    pub fn deeper<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            self.gap.get_or_insert(Gap::TooDeep);
            return None;
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        Some(lowered)
    }

    pub fn statement(&mut self, node: Syntax) -> Node {
        let lowered = self.deeper(|this| match node.kind() {
            "command"
            | "declaration_command"
            | "unset_command"
            | "variable_assignments"
            | "variable_assignment"
            | "list"
            | "pipeline"
            | "redirected_statement"
            | "negated_command"
            | "file_redirect" => this.list(node),
            "subshell" => Node::Subshell(Box::new(this.block(node))),
            "if_statement" | "elif_clause" | "else_clause" | "case_item" | "while_statement" => maybe(this.block(node)),
            "program" | "compound_statement" | "do_group" | "case_statement" | "ERROR" => this.block(node),
            "for_statement" => this.for_loop(node),
            "function_definition" => {
                let name = node.child_by_field_name("name").map_or("", |name| this.text(name)).to_owned();
                Node::Function { name, body: this.block(node).into() }
            }
            "heredoc_redirect" | "herestring_redirect" | "comment" => {
                this.gap.get_or_insert(Gap::Syntax);
                Node::Sequence(Vec::new())
            }
            _ => Node::Expanded(vec![this.word(node)]),
        });
        lowered.unwrap_or(Node::Sequence(Vec::new()))
    }

    pub fn block(&mut self, node: Syntax) -> Node {
        let mut nodes = Vec::new();
        for child in children(node) {
            if child.is_named() {
                nodes.push(self.statement(child));
            } else if child.kind() == "&" {
                let background = nodes.pop().map(|last| Node::Subshell(Box::new(last)));
                nodes.extend(background);
            }
        }
        one_or(Node::Sequence, nodes)
    }

    fn for_loop(&mut self, node: Syntax) -> Node {
        let name = node.child_by_field_name("variable").map_or("", |name| self.text(name)).to_owned();
        let values: Vec<_> = node.children_by_field_name("value", &mut node.walk()).collect();
        let values = self.words(&values);
        let body = node.child_by_field_name("body").map_or(Node::Sequence(Vec::new()), |body| self.statement(body));
        Node::For { name, values, body: Box::new(body) }
    }

    fn list(&mut self, node: Syntax) -> Node {
        let mut pipelines: Vec<(&str, Vec<Node>)> = Vec::new();
        for link in links(node) {
            let command = self.link(&link);
            match pipelines.last_mut() {
                Some((_, pipeline)) if link.operator.starts_with('|') && link.operator != "||" => {
                    pipeline.push(command)
                }
                _ => pipelines.push((link.operator, vec![command])),
            }
        }
        let mut nodes = pipelines.into_iter().map(|(operator, pipeline)| {
            let node = one_or(Node::Pipeline, pipeline);
            if operator == "||" { maybe(node) } else { node }
        });
        let (first, rest) = (nodes.next(), nodes.collect::<Vec<_>>());
        let rest = (!rest.is_empty()).then(|| maybe(Node::Sequence(rest)));
        one_or(Node::Sequence, first.into_iter().chain(rest).collect())
    }

    fn link(&mut self, link: &Link) -> Node {
        let (mut simple, mut words, mut redirects, mut compound) =
            (Simple::default(), Vec::new(), Vec::new(), Vec::new());
        let mut pieces = Vec::new();
        match link.body.map(|body| (body, body.kind())) {
            Some((body, "command" | "declaration_command" | "unset_command" | "variable_assignments")) => {
                pieces = children(body);
            }
            Some((body, "variable_assignment")) => pieces.push(body),
            Some((body, _)) => compound.push(self.statement(body)),
            None => {}
        }
        pieces.extend(&link.redirects);
        for pair in pieces.windows(2) {
            let between = self.prepared.text.get(pair[0].end_byte()..pair[1].start_byte());
            if between.is_some_and(|between| between.contains('\n')) {
                self.gap.get_or_insert(Gap::Syntax);
            }
        }
        for piece in &pieces {
            match piece.kind() {
                "variable_assignment" => simple.assignments.push(self.assignment(*piece)),
                "file_redirect" => redirects.extend(self.redirect(*piece, &mut words)),
                "subshell" => compound.push(self.statement(*piece)),
                _ => words.push(*piece),
            }
        }
        if let Some((first, last)) =
            pieces.first().zip(pieces.last()).filter(|_| compound.is_empty() || !words.is_empty())
        {
            simple.span = self.prepared.text.span_of(first.start_byte()..last.end_byte());
            simple.words = self.words(&words);
            compound.push(Node::Simple(simple));
        }
        let body = one_or(Node::Sequence, compound);
        if redirects.is_empty() { body } else { Node::Redirected { body: Box::new(body), redirects } }
    }

    fn assignment(&mut self, node: Syntax) -> Assignment {
        let (target, value) = (node.child_by_field_name("name"), node.child_by_field_name("value"));
        let written = target.map_or("", |target| self.text(target));
        let name = written.split('[').next().unwrap_or_default().to_owned();
        let appends = self.text(node).get(written.len()..).is_some_and(|rest| rest.starts_with('+'));
        let mut values = match value {
            Some(array) if array.kind() == "array" => {
                self.words(&array.named_children(&mut array.walk()).collect::<Vec<_>>())
            }
            _ => vec![value.map(|value| self.word(value)).unwrap_or_default()],
        };
        let index = target.and_then(|target| target.child_by_field_name("index"));
        values.extend(index.map(|index| self.word(index)));
        Assignment { name, values, appends: appends || index.is_some() }
    }

    /// The grammar takes the words after a redirect for more targets; they go back to `words`.
    fn redirect<'tree>(&mut self, node: Syntax<'tree>, words: &mut Vec<Syntax<'tree>>) -> Option<Redirect> {
        let pieces = children(node);
        let at = pieces.iter().position(|piece| !piece.is_named())?;
        let (operator, targets) = (pieces[at].kind(), &pieces[at + 1..]);
        let touching = targets.windows(2).take_while(|pair| pair[0].end_byte() == pair[1].start_byte()).count();
        let (target, more) =
            targets.split_at(if operator.ends_with('-') { 0 } else { targets.len().min(touching + 1) });
        words.extend(more);
        let last = *target.last()?;
        let span = self.prepared.text.span_of(node.start_byte()..last.end_byte());
        let lifted = self.prepared.lifted.remove(&pieces[at].start_byte());
        let target: Word = match &lifted {
            Some(Lifted::HereDocument { body, expands }) => self.body(body, *expands),
            _ => self.words(target).pop()?,
        };
        let direction = match operator {
            _ if lifted.is_some() => Direction::FromText,
            "<" => Direction::FromFile,
            "<&" | ">&" if last.kind() == "number" || operator == "<&" => return None,
            _ => {
                Direction::ToFile { appends: operator.ends_with(">>"), output: at == 0 || self.text(pieces[0]) == "1" }
            }
        };
        Some(Redirect { direction, target, span })
    }
}
