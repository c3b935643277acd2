//! Follows a script as the shell would, with marks in the place of all that only running it could tell.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::effect::{Act, Change, Gap};
use super::paths::Path;
use super::syntax::{self, Direction, Kind, MAX_DEPTH, Node, Redirect, Simple};
use super::text::{SOME_NAME, Text, has_marks, is_spelled_out};
use super::{Shell, tables};

/// Programs run the values of variables whose names end like this.
const RUN_BY_PROGRAMS: &[&str] = &["PAGER", "EDITOR", "SSH_COMMAND", "PROMPT_COMMAND", "EXTERNAL_DIFF"];

/// What a subshell gets a copy of.
#[derive(Clone)]
pub struct Scope {
    pub cwd: Path,
    pub home: Rc<str>,
    /// An array has several values. The arguments of a script or function are under `@`.
    pub variables: BTreeMap<Rc<str>, Rc<[Text]>>,
    /// The variables that a new shell inherits.
    pub exported: BTreeSet<Rc<str>>,
    pub remote: Option<String>,
}

impl Scope {
    pub fn new(cwd: Path, home: &str, remote: Option<String>) -> Self {
        Self { cwd, home: home.into(), variables: BTreeMap::new(), exported: BTreeSet::new(), remote }
    }

    /// Becomes the scope of a new shell that is given `arguments`.
    pub fn enter_shell(&mut self, arguments: &[Text]) {
        self.variables.retain(|name, _| self.exported.contains(name) || &**name == "HOME");
        self.variables.insert("@".into(), arguments.into());
    }
}

pub struct Function {
    body: Rc<Node>,
    running: bool,
}

impl Shell<'_> {
    /// Parses and follows `script`, and gives what it would print.
    pub(super) fn script(&mut self, script: &Text, stdin: &Text) -> Text {
        self.note_run(script);
        if let Some(file) = self.unread_file(script) {
            self.run_unpacked(&file);
            self.run_leftover(&file, |this, script| drop(this.script(script, stdin)));
        }
        if !self.spend(script.len()) {
            return Text::default();
        }
        let (node, gap) = syntax::parse(script, self.depth);
        if let Some(gap) = gap {
            self.emit_at(Act::Unclear(gap), script.span());
        }
        self.run(&node, stdin)
    }

    /// Follows a script that some program hands to a shell of its own.
    pub(super) fn subscript(&mut self, script: &Text) {
        let output = self.isolated(|this| this.script(script, &Text::default()));
        self.print(&output);
    }

    /// Follows the functions that nothing has called: a later call to the same shell could.
    pub(super) fn uncalled_functions(&mut self) {
        while let Some(name) = self.uncalled.pop_first() {
            self.rehearse(&name);
        }
    }

    fn rehearse(&mut self, function: &str) {
        let output = self.call_function(function, &vec![Text::new(SOME_NAME, self.at); 9], &Text::default());
        self.print(&output.unwrap_or_default());
    }

    fn define(&mut self, name: &str, body: &Rc<Node>) {
        // The definitions may be in different branches.
        if self.uncalled.contains(name) {
            self.rehearse(name);
        }
        self.uncalled.insert(name.to_owned());
        self.functions.insert(name.to_owned(), Function { body: Rc::clone(body), running: false });
    }

    pub(super) fn call_function(&mut self, name: &str, arguments: &[Text], stdin: &Text) -> Option<Text> {
        let function = self.functions.get_mut(name)?;
        if function.running {
            if self.forks > 0 {
                self.hazard(tables::hazard("fork_bomb"), None);
            }
            // `rm() { command rm "$@"; }` means the program.
            return None;
        }
        function.running = true;
        self.uncalled.remove(name);
        let (body, forks) = (Rc::clone(&function.body), std::mem::take(&mut self.forks));
        let outer = self.scope.variables.insert("@".into(), arguments.into());
        let output = self.run(&body, stdin);
        self.restore("@", outer);
        self.forks = forks;
        self.functions.get_mut(name)?.running = false;
        Some(output)
    }

    /// Runs `follow` one level deeper, unless that is too deep or too much.
    pub(super) fn deeper(&mut self, follow: impl FnOnce(&mut Self) -> Text) -> Text {
        if self.depth >= 2 * MAX_DEPTH {
            self.give_up(Gap::TooDeep);
        }
        if !self.spend(Self::STEP) {
            return Text::default();
        }
        self.depth += 1;
        let output = follow(self);
        self.depth -= 1;
        if self.spend(output.len()) { output } else { Text::default() }
    }

    pub(super) fn run(&mut self, node: &Node, stdin: &Text) -> Text {
        self.deeper(|this| match node {
            Node::Simple(simple) => this.simple(simple, stdin),
            Node::Sequence(nodes) => {
                let mut output = Text::default();
                nodes.iter().for_each(|node| output.append(&this.run(node, stdin)));
                output
            }
            Node::Pipeline(nodes) => nodes.iter().fold(stdin.clone(), |input, node| this.fork(node, &input)),
            Node::Subshell(body) => this.fork(body, stdin),
            Node::Maybe(body) => this.maybe(body, stdin),
            Node::For { name, values, body } => {
                let mut output = Text::default();
                let values = if values.is_empty() { this.variable("@", this.at) } else { this.fields(values).into() };
                for value in values.iter() {
                    this.set(name, value.clone());
                    output.append(&this.run(body, stdin));
                }
                output
            }
            Node::Function { name, body } => {
                this.define(name, body);
                Text::default()
            }
            Node::Redirected { body, redirects } => this.redirected(body, redirects, stdin),
            Node::Expanded(words) => {
                this.fields(words);
                Text::default()
            }
        })
    }

    fn fork(&mut self, node: &Node, stdin: &Text) -> Text {
        self.forks += 1;
        let output = self.isolated(|this| this.run(node, stdin));
        self.forks -= 1;
        output
    }

    fn copy_scope(&mut self) -> Scope {
        self.spend(32 * (self.scope.variables.len() + self.scope.exported.len()));
        self.scope.clone()
    }

    /// Runs `follow` without keeping its changes of folder and variables.
    pub(super) fn isolated(&mut self, follow: impl FnOnce(&mut Self) -> Text) -> Text {
        let outer = self.copy_scope();
        let output = follow(self);
        self.scope = outer;
        output
    }

    /// Runs `follow` on another host or in a container, where it starts in `cwd`.
    pub(super) fn elsewhere(&mut self, host: &str, cwd: &str, follow: impl FnOnce(&mut Self) -> Text) -> Text {
        // Every effect there carries the name.
        let host = if is_spelled_out(host) { host } else { SOME_NAME };
        self.isolated(|this| {
            this.scope = Scope::new(Path::new(cwd), "~", Some(host.to_owned()));
            follow(this)
        })
    }

    /// After a branch, a variable that it changed could have either value, and the folder is the riskier of the two.
    fn maybe(&mut self, body: &Node, stdin: &Text) -> Text {
        let before = self.copy_scope();
        let output = self.run(body, stdin);
        for (name, old) in &before.variables {
            let new = self.variable(name, self.at);
            if !Rc::ptr_eq(old, &new) && old.iter().any(|value| !value.is_empty()) {
                let either = self.derived(&Text::join(&[old.as_ref(), new.as_ref()].concat(), ""), true);
                self.set(name, either);
            }
        }
        if before.cwd != self.scope.cwd && !before.cwd.is_within(self.around.project) && !before.cwd.is_within("/tmp") {
            self.scope.cwd = before.cwd;
        }
        output
    }

    pub(super) fn set(&mut self, name: &str, value: Text) {
        self.scope.variables.insert(name.into(), [value].into());
    }

    fn restore(&mut self, name: &str, value: Option<Rc<[Text]>>) {
        match value {
            Some(value) => self.scope.variables.insert(name.into(), value),
            None => self.scope.variables.remove(name),
        };
    }

    fn simple(&mut self, simple: &Simple, stdin: &Text) -> Text {
        let outer = std::mem::replace(&mut self.at, simple.span);
        if simple.words.iter().flatten().any(|part| matches!(part.kind, Kind::Process { written: true, .. })) {
            self.piped = stdin.clone();
        }
        let words = self.fields(&simple.words);
        let declares = words
            .first()
            .is_none_or(|first| matches!(first.as_str(), "export" | "declare" | "local" | "readonly" | "typeset"));
        let mut shadowed = Vec::new();
        for assignment in &simple.assignments {
            let name = assignment.name.as_str();
            let mut values = match assignment.values.as_slice() {
                [value] => vec![self.joined(value)],
                values => self.fields(values),
            };
            if assignment.appends {
                values.splice(0..0, self.variable(name, simple.span).iter().cloned());
                self.spend(values.iter().map(|value| Self::STEP + value.len()).sum());
                if assignment.values.len() == 1 {
                    values = vec![Text::join(&values, "")];
                }
            }
            if RUN_BY_PROGRAMS.iter().any(|ending| name.ends_with(ending)) {
                values.iter().filter(|value| !has_marks(value)).for_each(|value| self.subscript(value));
            }
            if let ([value], true) = (values.as_slice(), declares) {
                self.listed(["export"; 2], &[Text::new(&format!("{name}={}", value.as_str()), simple.span)]);
            }
            if !declares || words.first().is_some_and(|first| first.as_str() == "export") {
                self.scope.exported.insert(name.into());
            }
            shadowed.push((name, self.scope.variables.insert(name.into(), values.into())));
        }
        let output = if declares && !shadowed.is_empty() { Text::default() } else { self.command(&words, stdin) };
        for (name, value) in shadowed.into_iter().rev().filter(|_| !declares) {
            self.restore(name, value);
        }
        self.at = outer;
        output
    }

    fn redirected(&mut self, body: &Node, redirects: &[Redirect], stdin: &Text) -> Text {
        let outer = self.at;
        let (mut input, mut targets) = (None, Vec::new());
        for redirect in redirects {
            self.at = redirect.span;
            match (redirect.direction, redirect.target.as_slice()) {
                (Direction::FromText, _) => input = Some(self.joined(&redirect.target)),
                (Direction::FromFile, []) => {}
                (Direction::FromFile, _) => {
                    let file = self.joined(&redirect.target);
                    input = Some(self.read(&file));
                }
                (Direction::ToFile { appends, output }, _) => targets.push((redirect, appends, output)),
            }
        }
        let printed = match body {
            // `$(< file)`
            Node::Simple(simple) if simple.words.is_empty() && input.is_some() => input.unwrap_or_default(),
            _ => self.run(body, input.as_ref().unwrap_or(stdin)),
        };
        let (mut left, nothing) = (Some(&printed), Text::new(SOME_NAME, self.at));
        let mut shown = Text::default();
        for (redirect, appends, output) in targets {
            self.at = redirect.span;
            let content = if output { &printed } else { &nothing };
            left = left.filter(|_| !output);
            if let [syntax::Part { kind: Kind::Process { body, .. }, .. }] = redirect.target.as_slice() {
                shown.append(&self.fork(body, content));
                continue;
            }
            for file in self.fields(std::slice::from_ref(&redirect.target)) {
                shown.append(&self.write(&file, if appends { Change::Edit } else { Change::Replace }, content));
            }
        }
        shown.append(left.unwrap_or(&Text::default()));
        self.at = outer;
        shown
    }
}
