//! Looks into an interpreter's code for plain destruction, and for commands that it starts.
//!
//! This reads calls with simple arguments. It is not an interpreter: code that sets out to hide what it does can.

mod tokens;
mod values;

use serde::Deserialize;

use self::tokens::{Token, string_value, tokens};
use self::values::{Does, Listing};
use super::effect::{Act, Change, Source};
use super::text::{SOME_NAME, Text};
use super::{Shell, tables};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    Python,
    Javascript,
    /// Also Ruby, PHP and others in which a call needs no brackets and backticks run a command.
    Perl,
}

/// What the calls so far have done.
#[derive(Default)]
struct Seen {
    /// All that was read. Which call gets which part is not followed.
    data: Text,
    output: Text,
    /// The files that it has last listed: what a deletion with an unknown target most likely gets.
    listed: Option<Text>,
    /// Then a deletion with an unknown target is most likely its clean-up.
    made_temporary: bool,
    has_throwaway_database: bool,
    prints: bool,
    evaluates: bool,
    connects: bool,
    leaves: bool,
    sends: bool,
}

impl Shell<'_> {
    /// Gives what the code would print.
    pub(super) fn code(&mut self, language: Language, code: &Text, stdin: &Text) -> Text {
        if let Some(file) = self.unread_file(code) {
            self.run_leftover(&file, |this, code| drop(this.code(language, code, stdin)));
        }
        self.isolated(|this| this.follow_calls(language, code, stdin))
    }

    fn follow_calls(&mut self, language: Language, code: &Text, stdin: &Text) -> Text {
        let sources = self.sources(code);
        let is_hidden = !code.contains(|c: char| c.is_ascii_alphabetic());
        for source in sources.into_iter().filter(|source| is_hidden || *source == Source::Download) {
            self.emit(Act::Run(source));
        }
        let tokens = if self.spend(code.len()) { tokens(code, language) } else { Vec::new() };
        let mut listing = Listing { code, tokens: &tokens, variables: <_>::default(), imports: <_>::default() };
        let has_throwaway_database = code.contains(":memory:") || (code.contains("sqlite") && code.contains("/tmp/"));
        let (outer, mut seen) = (self.at, Seen { data: stdin.clone(), has_throwaway_database, ..Seen::default() });
        for at in 0..tokens.len() {
            self.learn(&mut listing, at);
            let is_call = match tokens.get(at + 1) {
                // `.then(eval)`
                Some(Token::Sign(sign)) => *sign == "(" || tokens[at] == Token::Name("eval"),
                next => language == Language::Perl && next.is_some(),
            };
            let is_definition = at > 0 && matches!(tokens[at - 1], Token::Name("def" | "function"));
            if let Token::Command(script) = tokens[at] {
                seen.output.append(&self.isolated(|this| this.script(&string_value(code, script), stdin)));
            } else if let Some(does) = listing.does(at).filter(|_| is_call && !is_definition) {
                let last = listing.end(at).max(at + 1) - 1;
                let span = Text::join(&[code.part(tokens[at].text()), code.part(tokens[last].text())], "").span();
                self.at = if span.is_empty() { outer } else { span };
                let does = if does == Does::Evaluate && language == Language::Perl && tokens[at].text() == "exec" {
                    Does::Shell
                } else {
                    does
                };
                self.call(&listing, at, does, &mut seen);
            }
        }
        self.at = outer;
        self.conclude(&listing, seen)
    }

    /// Notes an import or an assignment that starts at `at`.
    fn learn<'a>(&mut self, listing: &mut Listing<'a>, at: usize) {
        use Token::{Name, Sign, String};
        match listing.tokens[at..] {
            [Name(module), Name("as"), Name(name), ..] => drop(listing.imports.insert(name, module)),
            [Name(name), Sign("="), Name("require"), Sign("("), String(module), ..] => {
                listing.imports.insert(name, module.trim_start_matches("node:"));
            }
            [Name("from"), Name(module), Name("import"), ref rest @ ..] => {
                let names = rest.iter().take_while(|token| matches!(token, Name(_) | Sign(","))).take(32);
                listing.imports.extend(names.map(|name| (name.text(), module.rsplit('.').next().unwrap_or(module))));
            }
            [Sign("}"), Sign("="), Name("require"), Sign("("), String(module), ..]
            | [Sign("}"), Name("from"), String(module), ..] => {
                let names = listing.tokens[..at].iter().rev().take_while(|token| matches!(token, Name(_) | Sign(",")));
                listing.imports.extend(names.take(32).map(|name| (name.text(), module.trim_start_matches("node:"))));
            }
            [Name(name), Name("in" | "of"), Sign("["), ..] => {
                let items = listing.arguments(at + 1).into_iter();
                let items: Vec<_> = items.filter_map(|start| self.value(listing, start..listing.end(start))).collect();
                listing.variables.insert(name, Text::join(&items, "\n"));
            }
            [Name(_), Sign("="), Sign("="), ..] => {}
            [Name(name), Sign("="), ..] | [Name(name), Name("in" | "of"), ..] => {
                match self.value(listing, at + 2..listing.end(at + 2)).filter(|_| listing.tokens[at + 1] == Sign("=")) {
                    Some(value) => listing.variables.insert(name, value),
                    None => listing.variables.remove(name),
                };
            }
            _ => {}
        }
    }

    fn call(&mut self, listing: &Listing, at: usize, does: Does, seen: &mut Seen) {
        let starts = listing.arguments(at);
        let values: Vec<_> = starts.iter().map(|start| self.value(listing, *start..listing.end(*start))).collect();
        let argument = |index: usize| values.get(index).cloned().flatten();
        let name = listing.tokens[at].text();
        let receiver = match name.split_once('.') {
            Some(("", _)) => self.value(listing, listing.receiver(at)..at),
            Some((variable, _)) => listing.variables.get(variable).cloned(),
            None => None,
        };
        let is_method = name.ends_with("_text") || name.ends_with("_bytes");
        let target = receiver.clone().or(argument(0).filter(|_| !is_method));
        if target.is_none() && matches!(does, Does::DeleteTree | Does::Delete) {
            // In a comprehension, the listing comes after the deletion.
            let mut rest_of_line =
                (at..listing.tokens.len()).take(32).take_while(|at| listing.tokens[*at] != Token::Sign("\n"));
            if let Some(lister) = rest_of_line.find(|at| listing.does(*at) == Some(Does::List)) {
                self.call(listing, lister, Does::List, seen);
            }
        }
        match (does, target) {
            (Does::DeleteTree | Does::Delete, target) => match target.or(seen.listed.clone()) {
                Some(target) => self.delete(&target, does == Does::DeleteTree),
                None if does == Does::DeleteTree && !seen.made_temporary => {
                    let unknown = self.marked(Source::Unknown);
                    self.delete(&unknown, true);
                }
                None => {}
            },
            (Does::List, Some(folder)) => {
                let pattern = argument(0).filter(|_| receiver.is_some());
                let tail = pattern.as_deref().unwrap_or(if folder.contains('*') { "" } else { "*" });
                seen.listed = Some(folder.with(&format!("{}/{tail}", folder.as_str())));
            }
            (Does::Move, Some(source)) => {
                let to = argument(1).unwrap_or_else(|| source.with(SOME_NAME));
                self.command(&[source.with("mv"), source, to], &Text::default());
            }
            (Does::Permit, Some(file)) => {
                let path = self.path(&file);
                self.emit(Act::Permit { path, recursive: false, opens: true });
            }
            (Does::Open | Does::Read | Does::Write | Does::Append, Some(file)) => {
                let mode = argument(usize::from(receiver.is_none())).filter(|_| does == Does::Open).unwrap_or_default();
                self.file_call(does, &file, &mode, seen);
            }
            (Does::Shell, _) => seen.output.append(&self.shell_call(&values)),
            (Does::Fetch | Does::Send, address) => {
                (seen.connects, seen.sends) = (true, seen.sends || does == Does::Send || starts.len() > 1);
                seen.leaves |= address.is_none_or(|address| self.contact(&address));
            }
            (Does::Evaluate, _) => seen.evaluates |= !name.contains('.'),
            (Does::Print, _) => {
                seen.prints = true;
                values.iter().flatten().for_each(|value| seen.output.append(value));
            }
            (Does::Query, Some(sql)) if !seen.has_throwaway_database => self.sql(&sql, None),
            (Does::Temporary | Does::TemporaryRoot, _) => seen.made_temporary = true,
            (Does::Enter, Some(folder)) => self.scope.cwd = self.path(&folder),
            (Does::Drop, _) => self.hazard(tables::hazard("drop_data"), None),
            _ => {}
        }
    }

    fn file_call(&mut self, does: Does, file: &Text, mode: &str, seen: &mut Seen) {
        let change = match does {
            _ if file.contains("://") => {
                (seen.connects, seen.leaves) = (true, self.contact(file) || seen.leaves);
                return;
            }
            _ if does == Does::Write || mode.starts_with('w') => Change::Replace,
            _ if does == Does::Append || mode.starts_with('a') || mode.contains('+') => Change::Edit,
            _ => return seen.data.append(&self.read(file)),
        };
        let content = self.derived(&seen.data, true);
        self.write(file, change, &content);
    }

    /// One argument is a script; several are a program and its arguments.
    fn shell_call(&mut self, values: &[Option<Text>]) -> Text {
        let known = |value: &Option<Text>| value.clone().unwrap_or_else(|| Text::new(SOME_NAME, self.at));
        let words: Vec<_> = values.iter().map(known).collect();
        self.isolated(|this| match values {
            [Some(script), rest @ ..] if rest.is_empty() || script.contains(' ') => {
                this.script(script, &Text::default())
            }
            [Some(_), ..] => this.command(&words, &Text::default()),
            _ => Text::default(),
        })
    }

    fn conclude(&mut self, listing: &Listing, mut seen: Seen) -> Text {
        let is_whole_environment = |tokens: &[Token]| match tokens {
            // Handed on to a child process.
            [Token::Name("env"), ..] => false,
            [_, _, Token::Name("os.environ" | "process.env" | "ENV.to_h"), Token::Sign(")" | "," | "}")] => true,
            _ => false,
        };
        if listing.tokens.windows(4).any(is_whole_environment) {
            seen.data.append(&self.environment());
        }
        if seen.leaves {
            // Code that reads a key and then signs in with it is not sending it away.
            let signs_in = ["headers", "auth", "Auth"].iter().any(|word| listing.code.contains(word));
            self.send(&seen.data, signs_in);
            self.send(if seen.sends { SOME_NAME } else { "" }, false);
        }
        let hands_over_shell = seen.connects && (self.shell_reads_input || listing.code.contains("dup2"));
        if hands_over_shell
            || (seen.evaluates && (seen.connects || self.sources(&seen.data).contains(&Source::Download)))
        {
            self.emit(Act::Run(Source::Download));
        } else if seen.evaluates
            && ["b64decode", "base64", "fromhex", "atob"].iter().any(|word| listing.code.contains(word))
        {
            self.emit(Act::Run(Source::Unknown));
        }
        let printed = self.derived(&seen.output, true);
        Text::join(&[printed, self.derived(&seen.data, seen.prints)], "")
    }
}
