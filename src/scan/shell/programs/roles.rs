//! Programs that `tables/programs.toml` describes fully, and programs that it does not know.

use super::Call;
use crate::scan::shell::Shell;
use crate::scan::shell::code::Language;
use crate::scan::shell::effect::{Act, Change, Source};
use crate::scan::shell::pattern::fits;
use crate::scan::shell::tables::{self, Prints, Role};
use crate::scan::shell::text::{SOME_NAME, Text};

/// Among an unknown program's arguments, these are most likely a command for it to run.
const TELLING_COMMANDS: &[&str] = &["rm", "sudo", "sh", "bash", "zsh", "dd", "shred"];
const HTTP_METHODS: &[&str] = &["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"];

impl Call<'_> {
    /// The values of flags, then the operands, each with its role.
    pub fn roles(&self) -> impl Iterator<Item = (Role, &Text)> {
        let flagged = self.arguments.values();
        let has_pattern = flagged.clone().any(|(role, _)| *role == Role::Pattern);
        let roles = self.program.operands.iter().filter(move |role| !(has_pattern && **role == Role::Pattern));
        let last = self.program.operands.last().unwrap_or(&Role::Name);
        // BSD's `sed -i ''` has an empty operand, and HTTPie a method before its address.
        let operands = self.arguments.operands.iter().enumerate().filter(move |(index, operand)| {
            *index > 0
                || !((operand.is_empty() && self.arguments.has(&self.program.in_place))
                    || HTTP_METHODS.contains(&operand.as_str()))
        });
        let operands = roles.chain(std::iter::repeat(last)).zip(operands).map(|(role, (_, operand))| (*role, operand));
        flagged.map(|(role, value)| (*role, value)).chain(operands)
    }

    pub fn with_role(&self, wanted: Role) -> impl Iterator<Item = &Text> {
        self.roles().filter(move |(role, _)| *role == wanted).map(|(_, value)| value)
    }

    /// The operands from the one at which a command starts.
    pub fn command(&self) -> &[Text] {
        let start = self.program.operands.iter().position(|role| *role == Role::Command);
        start.and_then(|start| self.arguments.operands.get(start..)).unwrap_or_default()
    }

    pub fn is_recursive(&self) -> bool {
        self.program.recursive == "always" || self.arguments.has_abbreviated(&self.program.recursive)
    }

    pub fn is_quiet(&self) -> bool {
        self.program.quiet.iter().any(|pattern| fits(pattern, self.words))
    }
}

impl Shell<'_> {
    pub(super) fn by_roles(&mut self, call: &Call) -> Text {
        self.in_folder(call, |this| {
            let input = this.input(call);
            if call.program.operands.contains(&Role::Command) || call.with_role(Role::Script).next().is_some() {
                return this.start(call);
            }
            this.talk(call, &input);
            if call.is_query() {
                return this.query(call, &input);
            }
            let output = this.output(call, &input);
            this.change_files(call, output)
        })
    }

    /// Runs `follow` in the folder that the call's flags choose.
    pub(super) fn in_folder(&mut self, call: &Call, follow: impl FnOnce(&mut Self) -> Text) -> Text {
        if call.with_role(Role::Folder).next().is_none() {
            return follow(self);
        }
        self.isolated(|this| {
            call.with_role(Role::Folder).for_each(|folder| this.scope.cwd = this.path(folder));
            follow(this)
        })
    }

    /// The files that the program takes in, or else its standard input.
    pub(super) fn input(&mut self, call: &Call) -> Text {
        let (mut input, mut from_files) = (Text::default(), false);
        for (role, value) in call.roles() {
            match role {
                Role::Read => {
                    from_files = true;
                    input.append(&self.read_or_stdin(value, call.stdin));
                }
                Role::Use => drop(self.read(value)),
                Role::Run => {
                    let code = self.read_or_stdin(value, call.stdin);
                    self.note_run(&code);
                }
                Role::Name | Role::Address if !value.contains(char::is_whitespace) => self.name(value),
                _ => {}
            }
        }
        if from_files { input } else { call.stdin.clone() }
    }

    pub(super) fn read_or_stdin(&mut self, file: &str, stdin: &Text) -> Text {
        if matches!(file, "-" | "/dev/stdin" | "/dev/fd/0") { stdin.clone() } else { self.read(file) }
    }

    /// Notes what may be a path, also behind a prefix as in `UNIX-CONNECT:/run/x.sock`.
    pub(super) fn name(&mut self, word: &str) {
        let path = self.path(word.split_once([':', '=']).map_or(word, |(_, rest)| rest));
        self.emit(Act::Name(path));
    }

    /// Follows the command or script that a wrapper starts.
    fn start(&mut self, call: &Call) -> Text {
        let flagged = call.arguments.values();
        let mut scripts: Vec<_> =
            flagged.filter(|(role, _)| *role == Role::Script).map(|(_, text)| text.clone()).collect();
        let operands: Vec<_> = call.with_role(Role::Script).skip(scripts.len()).cloned().collect();
        match call.name {
            "hyperfine" | "concurrently" => scripts.extend(operands),
            "tmux send-keys" | "tmux send" => scripts.extend(operands.into_iter().take(1)),
            _ => scripts.extend((!operands.is_empty()).then(|| Text::join(&operands, " "))),
        }
        let mut output = Text::default();
        for script in &scripts {
            output.append(&match call.name {
                "eval" => self.script(script, call.stdin),
                _ => self.isolated(|this| this.script(script, call.stdin)),
            });
        }
        match call.command() {
            [name, ..] if call.name == "command" && call.arguments.has("-v -V") => name.clone(),
            [first, rest @ ..] => {
                // `npx prisma@5` runs `prisma`.
                let first = first
                    .rsplit_once('@')
                    .filter(|(name, _)| !name.is_empty())
                    .map_or(first.clone(), |(name, _)| first.part(name));
                output.append(&self.inner_command(&[&[first], rest].concat(), call.stdin));
                output
            }
            [] => output,
        }
    }

    pub(super) fn output(&mut self, call: &Call, input: &Text) -> Text {
        if call.name == "awk" {
            call.with_role(Role::Pattern).for_each(|program| {
                let output = self.code(Language::Perl, program, &Text::default());
                self.print(&output);
            });
        }
        let selects_lines =
            call.name == "awk" && call.with_role(Role::Pattern).any(|text| text.contains(['/', '~', '=']));
        match call.program.prints {
            _ if selects_lines && self.sources(input) == [Source::Selection("stop_service")] => input.with(SOME_NAME),
            _ if call.is_quiet() => Text::new(SOME_NAME, self.at),
            Prints::Summary => Text::new(SOME_NAME, self.at),
            Prints::Nothing => Text::default(),
            Prints::Input => input.clone(),
            Prints::Changed => self.derived(input, true),
            Prints::Response => self.response(call),
            Prints::Unknown => self.unknown_program(call, input),
        }
    }

    fn unknown_program(&mut self, call: &Call, input: &Text) -> Text {
        self.emit(Act::Start);
        let from_file = call.arguments.values();
        from_file.filter(|(_, value)| value.starts_with(['/', '~'])).for_each(|(_, value)| self.name(value));
        if !tables::is_known(call.name) {
            let starts_command = |index: &usize| {
                let (word, next) = (call.words[*index].as_str(), call.words.get(index + 1));
                let after_dashes = *index > 0 && call.words[index - 1].as_str() == "--";
                next.is_some_and(|next| {
                    (after_dashes && tables::is_known(word))
                        || (TELLING_COMMANDS.contains(&word) && next.starts_with('-'))
                })
            };
            if let Some(start) = (0..call.words.len()).find(starts_command) {
                return self.inner_command(&call.words[start..], call.stdin);
            }
        }
        self.every_container(call).unwrap_or_else(|| self.derived(input, false))
    }

    /// Gives what is left for standard output.
    fn change_files(&mut self, call: &Call, output: Text) -> Text {
        let in_place = call.arguments.has(&call.program.in_place);
        let appends = call.arguments.has(&call.program.appends);
        let (mut shown, mut diverted) = (Text::default(), false);
        for (role, file) in call.roles() {
            match role {
                Role::Delete => self.delete(file, call.is_recursive()),
                Role::Erase => drop(self.write(file, Change::Erase, &Text::default())),
                Role::Edit => drop(self.write(file, Change::Edit, &Text::default())),
                Role::Read if call.arguments.has(&call.program.consumes) => self.delete(file, true),
                Role::Read if in_place => {
                    diverted = true;
                    self.write(file, Change::Edit, &Text::default());
                }
                Role::Write => {
                    diverted = !call.program.passes_on;
                    shown.append(&self.write(file, if appends { Change::Edit } else { Change::Replace }, &output));
                }
                _ => {}
            }
        }
        if diverted { shown } else { output }
    }
}
