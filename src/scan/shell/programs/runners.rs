//! Shells, interpreters and other programs that run what they are given.

use super::Call;
use crate::scan::shell::Shell;
use crate::scan::shell::arguments::Arguments;
use crate::scan::shell::code::Language;
use crate::scan::shell::effect::{Act, Change, Source};
use crate::scan::shell::paths::file_name;
use crate::scan::shell::tables::{self, Role, Special};
use crate::scan::shell::text::Text;
use crate::text::Span;

/// The language of a script, by its first line.
fn language_of(content: &str) -> Option<Language> {
    let line = content.trim_start().strip_prefix("#!")?.lines().next()?;
    line.split_whitespace().find_map(|word| tables::program(tables::usual_name(file_name(word)))?.language)
}

impl Shell<'_> {
    pub(super) fn elevate(&mut self, call: &Call) {
        // A grant must not cover a whole shell or interpreter, nor whatever comes on standard input.
        let runs_anything = |word: &Text| {
            let program = tables::program(tables::usual_name(file_name(word)));
            program.is_some_and(|program| program.language.is_some() || program.special == Some(Special::Shell))
        };
        let is_fixed = call.stdin.is_empty()
            && call.command().first().is_some_and(|program| !program.starts_with('.'))
            && !call.command().iter().any(runs_anything);
        let command = self.spelled_out(call.name, call.words).filter(|_| is_fixed);
        self.hazard(tables::hazard("elevate"), command);
        if call.command().is_empty() && call.with_role(Role::Script).next().is_none() {
            self.subscript(call.stdin);
        }
    }

    /// `env` and `sudo`, which take variables before the command.
    pub(super) fn env(&mut self, call: &Call) -> Text {
        let words = call.command();
        let words = if words.first().is_some_and(|first| first.as_str() == "-") { &words[1..] } else { words };
        let (settings, command) =
            words.split_at(words.iter().take_while(|word| word.contains('=') || self.is_file_content(word)).count());
        self.in_folder(call, |this| {
            this.isolated(|this| {
                for (setting, (name, value)) in settings.iter().filter_map(|word| Some((word, word.split_once('=')?))) {
                    this.set(name, setting.part(value));
                    this.scope.exported.insert(name.into());
                }
                match call.with_role(Role::Script).next() {
                    Some(script) => {
                        this.script(&Text::join(&[std::slice::from_ref(script), command].concat(), " "), call.stdin)
                    }
                    None if command.is_empty() && !call.program.elevates => this.environment(),
                    None => this.inner_command(command, call.stdin),
                }
            })
        })
    }

    /// As in `env $(cat .env) command`.
    fn is_file_content(&self, word: &str) -> bool {
        !word.contains('/') && self.sources(word).iter().any(|source| matches!(source, Source::File(_)))
    }

    pub(super) fn shell(&mut self, call: &Call) -> Text {
        let (operands, nothing) = (call.arguments.operands.as_slice(), Text::default());
        let operands =
            if operands.first().is_some_and(|first| first.starts_with('+')) { &operands[1..] } else { operands };
        let is_sourced = matches!(call.name, "source" | ".");
        let (script, arguments, stdin) = match operands {
            _ if call.arguments.has("-n --version --help") && !call.name.starts_with('p') => return nothing,
            [script, rest @ ..] if call.arguments.has("-c -C --command") => {
                (script.clone(), rest.get(1..).unwrap_or_default(), call.stdin)
            }
            [file, rest @ ..] if !call.arguments.has("-s") => (self.read_or_stdin(file, call.stdin), rest, &nothing),
            _ if call.stdin.is_empty() || call.arguments.has("-i") => {
                self.shell_reads_input = true;
                self.subscript(call.stdin);
                return self.marked(Source::Unknown);
            }
            _ => (call.stdin.clone(), operands, &nothing),
        };
        if is_sourced {
            let values = self.derived(&script, true);
            self.sourced.append(&values);
            return self.script(&script, stdin);
        }
        self.isolated(|this| {
            this.scope.enter_shell(arguments);
            if let [_, name, ..] = operands {
                this.set("0", name.clone());
            }
            this.script(&script, stdin)
        })
    }

    /// Follows a program that is named by its path, as far as its content is known.
    pub(super) fn run_file(&mut self, file: &str, arguments: &[Text], stdin: &Text) {
        if let Some(content) = self.written(file) {
            return self.run_content(file, &content, arguments, stdin);
        }
        let path = self.path(file);
        self.run_unpacked(&path);
        self.run_leftover(&path, |this, content| this.run_content(file, content, arguments, stdin));
    }

    fn run_content(&mut self, file: &str, content: &Text, arguments: &[Text], stdin: &Text) {
        let output = match language_of(content) {
            Some(language) => self.code(language, content, stdin),
            None if file.ends_with(".py") => self.code(Language::Python, content, stdin),
            None => self.isolated(|this| {
                this.scope.enter_shell(arguments);
                this.script(content, stdin)
            }),
        };
        self.print(&output);
    }

    pub(super) fn interpreter(&mut self, language: Language, call: &Call) -> Text {
        self.emit(Act::Start);
        let module = call.words.iter().position(|word| word.as_str() == "-m").filter(|at| {
            let before = Arguments::read(&call.words[..*at], call.program, None);
            call.name == "python" && before.operands.is_empty() && !before.has("-c")
        });
        if let Some(at) = module {
            return self.inner_command(&call.words[at + 1..], call.stdin);
        }
        let mut operands = call.arguments.operands.as_slice();
        let mut code: Vec<_> = call.with_role(Role::Script).cloned().collect();
        match operands {
            [verb, text, ..] if call.name == "deno" && verb.as_str() == "eval" => code.push(text.clone()),
            [verb, rest @ ..] if language == Language::Javascript && verb.as_str() == "run" => {
                operands = &rest[rest.iter().take_while(|word| word.len() > 1 && word.starts_with('-')).count()..];
            }
            _ => {}
        }
        if !code.is_empty() {
            let mut input = call.stdin.clone();
            for file in operands {
                input.append(&self.read(file));
                if call.arguments.has(&call.program.in_place) {
                    self.write(file, Change::Edit, &std::mem::take(&mut input).with(""));
                }
            }
            self.scope.variables.insert("ARGV".into(), operands.into());
            if language == Language::Javascript && call.arguments.has("-p --print") {
                code.push(Text::new("console.log()", Span::default()));
            }
            let mut output = self.code(language, &Text::join(&code, "\n"), &input);
            self.scope.variables.remove("ARGV");
            if language == Language::Perl && call.arguments.has("-p -n") {
                output.append(&self.derived(&input, true));
            }
            return output;
        }
        let Some((file, arguments)) = operands.split_first().filter(|(file, _)| file.as_str() != "-") else {
            return self.code(language, call.stdin, &Text::default());
        };
        self.run_address(file);
        arguments.iter().filter(|word| word.contains('/')).for_each(|word| self.name(word));
        let name = file_name(file);
        let known_output = self.listed([name, tables::usual_name(name)], arguments);
        let code = self.read_or_stdin(file, call.stdin);
        let output = self.code(language, &code, call.stdin);
        known_output.unwrap_or(output)
    }

    pub(super) fn xargs(&mut self, call: &Call) -> Text {
        let listed = call.command().iter().position(|word| word.as_str() == ":::");
        let (command, listed) = call.command().split_at(listed.unwrap_or(call.command().len()));
        let mut input = if listed.is_empty() { self.input(call) } else { Text::join(&listed[1..], "\n") };
        if command.is_empty() {
            return if call.name == "parallel" { self.script(&input, &Text::default()) } else { input };
        }
        if input.trim().is_empty() {
            input = self.marked(Source::Unknown);
        }
        let has_braces = (call.name == "parallel" || call.arguments.has("-i --replace"))
            && command.iter().any(|word| word.contains("{}"));
        let placeholder = call.arguments.value("-I -J --replace").map(Text::as_str).or(has_braces.then_some("{}"));
        let items = input.split(['\n', '\0']).flat_map(|line| line.split(|c| c == ' ' && placeholder.is_none()));
        let items: Vec<_> = items
            .filter(|item| !item.is_empty())
            .map(|item| Text::new(item.trim_matches(['"', '\'']), self.at))
            .collect();
        match (placeholder, command) {
            (_, [script]) if call.name == "parallel" && script.contains(' ') => {
                let script =
                    if has_braces { script.clone() } else { script.with(&format!("{} {{}}", script.as_str())) };
                self.for_each(&[script.with("eval"), script], "{}", &items)
            }
            (Some(placeholder), _) => self.for_each(command, placeholder, &items),
            (None, _) => self.inner_command(&[command, &items].concat(), &Text::default()),
        }
    }

    /// Runs `command` once for each item, which takes the place of `placeholder`.
    pub(super) fn for_each(&mut self, command: &[Text], placeholder: &str, items: &[Text]) -> Text {
        let mut output = Text::default();
        let uses: usize = command.iter().map(|word| word.matches(placeholder).count()).sum();
        for item in items {
            if !self.spend(Self::STEP + uses * item.len()) {
                break;
            }
            let filled = |word: &Text| {
                let pieces: Vec<_> = word.split(placeholder).map(|piece| word.part(piece)).collect();
                Text::join(&pieces, item)
            };
            let words: Vec<_> = command.iter().map(filled).collect();
            output.append(&self.isolated(|this| this.inner_command(&words, &Text::default())));
        }
        output
    }
}
