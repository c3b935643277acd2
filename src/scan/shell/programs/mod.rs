//! From one command's words to its effects.

mod archives;
mod builtins;
mod containers;
mod databases;
mod files;
mod git;
mod network;
mod processes;
mod remote;
mod roles;
mod runners;
mod search;

use std::sync::LazyLock;

use super::Shell;
use super::arguments::Arguments;
use super::effect::{Act, Source};
use super::paths::{file_name, has_wildcard};
use super::pattern::fits;
use super::tables::{self, Hazard, Meaning, Program, Role, Special};
use super::text::{Text, has_marks, is_spelled_out};
use crate::text::Span;

/// Flags that change nothing about what a command destroys, so a grant ignores them.
const COSMETIC: &[&str] = &["--verbose", "--quiet", "--yes", "--no-color", "--no-pager", "--progress"];

static UNKNOWN: LazyLock<Program> = LazyLock::new(Program::default);

/// One run of a program.
pub struct Call<'a> {
    /// As the tables know it, with its subcommand: `docker exec`.
    name: &'a str,
    program: &'static Program,
    /// Those after the name.
    words: &'a [Text],
    arguments: Arguments,
    stdin: &'a Text,
}

/// Whether one of a policy's patterns fits a program, under the name as written or its usual one.
fn is_among(lines: &[String], names: [&str; 2], words: &[Text]) -> bool {
    let mut lines = lines.iter().map(|line| tables::split_pattern(line));
    lines.any(|(mut programs, pattern)| programs.any(|name| names.contains(&name)) && fits(pattern, words))
}

impl Shell<'_> {
    /// Follows a program and its arguments, and gives what it would print.
    pub(super) fn command(&mut self, words: &[Text], stdin: &Text) -> Text {
        let Some((first, rest)) = words.split_first() else { return Text::default() };
        self.spend(words.iter().map(|word| 16 + word.len()).sum::<usize>() + stdin.len());
        self.deeper(|this| {
            let written = file_name(first).trim_start_matches('\u{feff}');
            if !is_spelled_out(written) || (has_wildcard(written) && written != "[") {
                return this.unknown_command(words, stdin);
            }
            this.run_address(first);
            match this.call_function(first, rest, stdin) {
                // The definition may not have taken effect, and then the name still means the program.
                Some(output) if tables::is_known(tables::usual_name(first)) => this.print(&output),
                Some(output) => return output,
                None => {}
            }
            if first.contains('/') {
                this.run_file(first, rest, stdin);
            }
            let lower = written.to_ascii_lowercase();
            let name = tables::usual_name(this.around.additions.like.get(written).unwrap_or(&lower));
            if tables::is_service_client(name) {
                this.emit(Act::Consult);
            }
            let known_output = this.listed([written, name], rest);
            let output = this.program(name, rest, stdin);
            known_output.unwrap_or(output)
        })
    }

    /// Follows a command that another starts, marking only its own words.
    fn inner_command(&mut self, words: &[Text], stdin: &Text) -> Text {
        let outer = self.at;
        let start = words.first().map(Text::span).filter(|first| !first.is_empty() && outer.contains(*first));
        self.at = start.map_or(outer, |first| Span::new(first.start, outer.end));
        let output = self.command(words, stdin);
        self.at = outer;
        output
    }

    fn unknown_command(&mut self, words: &[Text], stdin: &Text) -> Text {
        let sources = self.sources(&words[0]);
        self.emit(Act::Start);
        if sources.is_empty() {
            self.emit(Act::Run(Source::Unknown));
        }
        sources.into_iter().for_each(|source| self.emit(Act::Run(source)));
        // It may be empty, or a wrapper: `$SUDO rm …`.
        self.inner_command(&words[1..], stdin)
    }

    fn is_excused(&self, names: [&str; 2], words: &[Text]) -> bool {
        is_among(self.around.additions.allow, names, words)
    }

    /// Applies the tables' and the policy's patterns. Gives the program's output, if one says what that is.
    pub(super) fn listed(&mut self, names: [&str; 2], words: &[Text]) -> Option<Text> {
        let excused = self.is_excused(names, words);
        for (lines, denied) in [(self.around.additions.deny, true), (self.around.additions.escalate, false)] {
            if (denied || !excused) && is_among(lines, names, words) {
                let command = self.spelled_out(names[1], words);
                self.emit(Act::Listed { denied, command });
            }
        }
        let mut output = None;
        for (_, meaning) in tables::patterns(names[1]).iter().filter(|(pattern, _)| fits(pattern, words)) {
            match meaning {
                _ if fits(tables::rehearsal(), words) => {}
                Meaning::Hazard(hazard) if excused && !hazard.denied => {}
                Meaning::Hazard(hazard) if hazard.check == "discard_work" && self.is_in_throwaway_clone(words) => {}
                Meaning::Hazard(hazard) => self.hazard_of(hazard, names[1], words),
                Meaning::PrintsCredentials if excused => {}
                Meaning::PrintsCredentials => output = Some(self.marked(Source::Credential(names[1].to_owned()))),
                Meaning::PrintsSetup => output = output.or(Some(Text::default())),
            }
        }
        output
    }

    fn hazard_of(&mut self, hazard: &'static Hazard, name: &str, words: &[Text]) {
        let command = self.spelled_out(name, words);
        self.hazard(hazard, command);
    }

    /// The command with all that decides its target, for a grant. `None` if part of that is unknown.
    fn spelled_out(&mut self, name: &str, words: &[Text]) -> Option<String> {
        let variables = self.scope.variables.iter().filter(|(name, _)| name.starts_with(char::is_uppercase));
        let settings = variables.filter(|(name, _)| &***name != "OLDPWD");
        let mut line: Vec<_> = settings.map(|(name, values)| format!("{name}={}", &*Text::join(values, " "))).collect();
        line.push(name.to_owned());
        for word in words.iter().filter(|word| !COSMETIC.contains(&word.as_str())) {
            line.push(shlex::try_quote(word).ok().filter(|_| !has_marks(word))?.into_owned());
        }
        let line = format!("`{}` in {}", line.join(" "), self.scope.cwd.text);
        (self.spend(line.len()) && self.scope.cwd.known && is_spelled_out(&line)).then_some(line)
    }

    fn program(&mut self, name: &str, words: &[Text], stdin: &Text) -> Text {
        let program = tables::program(name).unwrap_or(&UNKNOWN);
        if program.has_subcommands {
            let operands = Arguments::read(words, program, Some(0)).operands;
            let full = operands.first().map(|subcommand| format!("{name} {}", subcommand.as_str()));
            if let Some(full) = full.filter(|full| tables::program(full).is_some()) {
                return self.program(&full, &operands[1..], stdin);
            }
        }
        let starts_at = program.operands.last().filter(|role| matches!(role, Role::Command | Role::Script));
        let own_operands = match program.special {
            Some(Special::Shell | Special::Git) => Some(0),
            _ if program.language.is_some() => Some(0),
            _ => starts_at.map(|_| program.operands.len() - 1),
        };
        let call = &Call { name, program, words, arguments: Arguments::read(words, program, own_operands), stdin };
        if program.elevates && !fits("-l|-v|-k|-K|-V|--list|--version|--help $", words) {
            self.elevate(call);
        }
        match (program.special, program.language) {
            (Some(special), _) => self.special(special, call),
            (None, Some(language)) => self.interpreter(language, call),
            (None, None) => self.by_roles(call),
        }
    }

    fn special(&mut self, special: Special, call: &Call) -> Text {
        let follow = match special {
            Special::Agent => Self::agent,
            Special::Alias => Self::alias,

            Special::Base64 => Self::base64,
            Special::Cd => Self::cd,
            Special::Container => Self::container,
            Special::Copy | Special::Link | Special::Move => Self::copy,
            Special::Dd => Self::dd,
            Special::Echo => Self::echo,
            Special::Env => Self::env,
            Special::Find => Self::find,
            Special::Git => Self::git,
            Special::Grep => Self::grep,
            Special::Inside => Self::inside,
            Special::Kill => Self::kill,
            Special::List => Self::list,
            Special::Patch => Self::patch,
            Special::PathName => Self::path_name,
            Special::Permit => Self::permit,
            Special::Printf => Self::printf,
            Special::Processes => Self::processes,
            Special::Read => Self::read_variables,
            Special::Redis => Self::redis,
            Special::Secondkey => Self::secondkey,
            Special::Set => Self::set_arguments,
            Special::Shell => Self::shell,
            Special::Ssh => Self::ssh,
            Special::Tar => Self::tar,
            Special::Transfer => Self::transfer,
            Special::Unzip => Self::unzip,
            Special::Variables => Self::variables,
            Special::Xargs => Self::xargs,
        };
        follow(self, call)
    }
}
