//! Turns a shell command into what it would do, without running any of it.
//!
//! The command is followed as the shell would follow it. Text that only running it could tell (a file's content, a
//! download, a variable) is a *mark*: one private character that passes through pipes, variables and nested scripts
//! like any other. Where a mark ends up says what is printed, sent or run.

mod arguments;
mod code;
mod effect;
mod expand;
mod flow;
mod leftovers;
pub mod patch;
pub mod paths;
mod pattern;
mod programs;
mod sql;
mod syntax;
mod tables;
mod text;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

pub use code::Language;
pub use effect::{Act, Change, Effect, Gap, Leftover, Source};
pub use paths::Path;
pub use tables::{Hazard, hazard, is_secret_name, load};
use text::Text;
pub use text::is_spelled_out;

use crate::text::Span;

/// How much work one call may take, counted in bytes handled.
const BUDGET: usize = 16 << 20;
const MAX_EFFECTS: usize = 20_000;

/// What a policy adds to the tables. The lists hold patterns like those of `tables/hazards.toml`.
#[derive(Clone, Copy)]
pub struct Additions<'a> {
    pub allow: &'a [String],
    pub escalate: &'a [String],
    pub deny: &'a [String],
    /// Programs that behave like a known one.
    pub like: &'a BTreeMap<String, String>,
}

/// What earlier calls left in a file, if that is known.
pub type Recall<'a> = &'a dyn Fn(&Path) -> Option<Leftover>;

/// Where a command runs.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub cwd: &'a Path,
    pub project: &'a str,
    pub home: &'a str,
    pub additions: Additions<'a>,
    pub recall: Recall<'a>,
}

/// What a tool is given.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    Script(&'a str),
    /// A program and its arguments. Spans count as if one byte parted each word from the next.
    Words(&'a [&'a str]),
    Code(Language, &'a str),
    Sql(&'a str),
}

/// Where each word starts when one byte parts it from the next.
pub fn word_starts(words: &[&str]) -> impl Iterator<Item = usize> {
    words.iter().scan(0, |at, word| Some(std::mem::replace(at, *at + word.len() + 1)))
}

pub fn effects(input: Input, around: Surroundings) -> Vec<Effect> {
    let mut shell = Shell::new(around);
    let nothing = Text::default();
    if let Input::Script(text) | Input::Code(_, text) | Input::Sql(text) = input {
        shell.at = Span::whole(text);
    }
    let output = match input {
        Input::Script(script) => shell.script(&Text::argument(script), &nothing),
        Input::Words(words) => {
            let line = Text::argument(&words.join(" "));
            let words: Vec<_> =
                word_starts(words).zip(words).map(|(start, word)| line.slice(start..start + word.len())).collect();
            shell.at = line.span();
            shell.command(&words, &nothing)
        }
        Input::Code(language, code) => shell.code(language, &Text::argument(code), &nothing),
        Input::Sql(statements) => {
            shell.sql(&Text::argument(statements), Some("the database"));
            nothing
        }
    };
    shell.uncalled_functions();
    shell.print(&output);
    shell.leave_files();
    shell.effects
}

struct Shell<'a> {
    around: Surroundings<'a>,
    scope: walk::Scope,
    functions: BTreeMap<String, walk::Function>,
    uncalled: BTreeSet<String>,
    /// What the command has written so far, by host and path.
    files: BTreeMap<(Option<String>, String), Text>,
    /// The symbolic links that it has made, and their targets.
    links: Vec<(String, Path)>,
    /// The folders into which it has unpacked downloads.
    unpacked: Vec<String>,
    recalls_left: usize,
    flows: Vec<flow::Flow>,
    effects: Vec<Effect>,
    /// The command being followed.
    at: Span,
    /// Its standard input, for a `>(…)` among its arguments.
    piped: Text,
    /// Marks for the files that have been sourced.
    sourced: Text,
    /// A shell has been started that takes commands from whoever is at the other end.
    shell_reads_input: bool,
    /// How many processes have been forked inside the current function.
    forks: usize,
    depth: usize,
    /// `None` once the command has been given up on.
    budget: Option<usize>,
}

impl<'a> Shell<'a> {
    /// What one command costs of the budget.
    const STEP: usize = 256;

    fn new(around: Surroundings<'a>) -> Self {
        Self {
            around,
            scope: walk::Scope::new(around.cwd.clone(), around.home, None),
            functions: BTreeMap::new(),
            uncalled: BTreeSet::new(),
            files: BTreeMap::new(),
            links: Vec::new(),
            unpacked: Vec::new(),
            recalls_left: leftovers::MAX_RECALLS,
            flows: Vec::new(),
            effects: Vec::new(),
            at: Span::default(),
            piped: Text::default(),
            sourced: Text::default(),
            shell_reads_input: false,
            forks: 0,
            depth: 0,
            budget: Some(BUDGET),
        }
    }

    fn emit(&mut self, act: Act) {
        self.emit_at(act, self.at);
    }

    fn emit_at(&mut self, act: Act, span: Span) {
        if self.effects.len() < MAX_EFFECTS {
            self.effects.push(Effect { act, span, remote: self.scope.remote.clone() });
        } else {
            self.give_up(Gap::TooLarge);
        }
    }

    fn hazard(&mut self, hazard: &'static Hazard, command: Option<String>) {
        self.emit(Act::Hazard { hazard, command });
    }

    /// Takes `work` from the budget; false if the command has been given up on.
    fn spend(&mut self, work: usize) -> bool {
        match self.budget.and_then(|left| left.checked_sub(work)) {
            Some(left) => self.budget = Some(left),
            None => self.give_up(Gap::TooLarge),
        }
        self.budget.is_some()
    }

    fn give_up(&mut self, gap: Gap) {
        if self.budget.take().is_some() {
            self.effects.push(Effect { act: Act::Unclear(gap), span: self.at, remote: None });
        }
    }
}
