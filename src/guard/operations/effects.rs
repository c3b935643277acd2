//! Turns a recognised call into effects.

use serde_json::Value;

use super::places::Places;
use super::tools::{CONTENT_KEYS, Kind, PATH_KEYS, Request, snake_case, text};
use crate::policy::shell::Shell;
use crate::scan::shell::{self, Act, Additions, Change, Effect, Input, Path, Recall, Source, Surroundings};
use crate::text::Span;

const FOLDER_KEYS: &str = "workdir cwd Cwd dir_path directory working_directory working_dir repo_path";

/// An effect, and the argument that has it. The effect's span is empty if it is the whole argument.
#[derive(Debug)]
pub struct Located {
    pub argument: String,
    pub effect: Effect,
}

impl Located {
    fn whole(argument: &str, effect: Effect) -> Self {
        Self { argument: argument.to_owned(), effect: Effect { span: Span::default(), ..effect } }
    }

    pub fn span(&self) -> Option<Span> {
        Some(self.effect.span).filter(|span| !span.is_empty())
    }
}

impl Request<'_> {
    pub fn effects(&self, places: &Places, recall: Recall) -> Vec<Located> {
        let Shell { allow, escalate, deny, like, .. } = places.policy;
        let folder = text(self.arguments, FOLDER_KEYS).filter(|_| self.kind != Kind::Search);
        let cwd = places.cwd.resolve(folder.map_or(".", |(_, folder)| folder), &places.home);
        let (project, additions) =
            (places.project.as_ref().unwrap_or(&cwd.text), Additions { allow, escalate, deny, like });
        let around = Surroundings { cwd: &cwd, project, home: &places.home, additions, recall };
        let follow = |input: Input| shell::effects(input, around);
        if self.kind == Kind::Shell {
            return self.command_effects(follow);
        }
        let mut located = Vec::new();
        for (argument, value) in self.strings(self.key) {
            let spanned = |effect| Located { argument: argument.clone(), effect };
            let whole = |effect| Located::whole(&argument, effect);
            match self.kind {
                Kind::Code(language) => located.extend(follow(Input::Code(language, value)).into_iter().map(spanned)),
                Kind::Sql => located.extend(follow(Input::Sql(value)).into_iter().map(spanned)),
                Kind::Read | Kind::Write | Kind::Edit | Kind::Delete => {
                    let acts = self.file_acts(cwd.resolve(value, &places.home)).into_iter();
                    located.extend(acts.map(|act| whole(Effect { act, span: Span::default(), remote: None })));
                }
                _ => {
                    let words = self.as_command(value);
                    let words: Vec<_> = words.iter().map(String::as_str).collect();
                    located.extend(follow(Input::Words(&words)).into_iter().map(whole));
                }
            }
        }
        located
    }

    /// A command comes as one script, as a list of them, or as a program and its arguments.
    fn command_effects(&self, follow: impl Fn(Input) -> Vec<Effect>) -> Vec<Located> {
        let more = if self.key == "args" { Vec::new() } else { self.strings("args") };
        let has_line_of_arguments = text(self.arguments, "args").is_some();
        let separator = if more.is_empty() { "\n" } else { " " };
        let strings = [self.strings(self.key), more].concat();
        let words: Vec<_> = strings.iter().map(|(_, word)| *word).collect();
        let effects = match words[..] {
            [script] => follow(Input::Script(script)),
            [program, _, ..] if self.key != "commands" && !program.contains(' ') && !has_line_of_arguments => {
                follow(Input::Words(&words))
            }
            _ => follow(Input::Script(&words.join(separator))),
        };
        let starts: Vec<_> = shell::word_starts(&words).collect();
        let locate = |effect: Effect| {
            let index = starts.partition_point(|start| *start <= effect.span.start).checked_sub(1)?;
            let ((argument, word), start) = (&strings[index], starts[index]);
            let span = Span::new(effect.span.start - start, effect.span.end.saturating_sub(start));
            Some(match span.end <= word.len() {
                true => Located { argument: argument.clone(), effect: Effect { span, ..effect } },
                false => Located::whole(argument, effect),
            })
        };
        effects.into_iter().filter_map(locate).collect()
    }

    fn file_acts(&self, path: Path) -> Vec<Act> {
        let is_empty = text(self.arguments, CONTENT_KEYS).is_some_and(|(_, content)| content.is_empty());
        let appends = text(self.arguments, "mode").is_some_and(|(_, mode)| mode.starts_with('a'))
            || self.arguments.get("append") == Some(&true.into());
        match self.kind {
            Kind::Read => vec![Act::Read(path.clone()), Act::Print(Source::File(path))],
            Kind::Delete => vec![Act::Delete { path, recursive: true }],
            Kind::Write if !appends => vec![Act::Write(path, if is_empty { Change::Erase } else { Change::Replace })],
            _ => vec![Act::Write(path, Change::Edit)],
        }
    }

    /// The command that would do the same, so that what is known of that program holds for the tool.
    fn as_command(&self, value: &str) -> Vec<String> {
        let other = |keys: &str| text(self.arguments, keys).map(|(_, value)| value);
        let words = match self.kind {
            Kind::Git => return self.git_command(),
            Kind::Patch => vec!["apply_patch", "--", value],
            Kind::Search => {
                // Claude Code's Grep lists names unless it is asked for content.
                let lists = other("output_mode").map_or(self.name == "grep", |mode| mode != "content");
                let folder = other(PATH_KEYS).unwrap_or(".");
                let files =
                    other("glob include include_pattern").map_or(folder.to_owned(), |glob| format!("{folder}/{glob}"));
                let flags = if lists { "-rc" } else { "-r" };
                return ["grep", flags, "-e", other("pattern query").unwrap_or("."), "--", &files, folder]
                    .map(str::to_owned)
                    .into();
            }
            kind => {
                let to = other("destination destination_path dest dst to new_path").unwrap_or(".");
                vec![if kind == Kind::Move { "mv" } else { "cp" }, "--", value, to]
            }
        };
        words.into_iter().map(str::to_owned).collect()
    }

    fn git_command(&self) -> Vec<String> {
        let mut words = vec!["git".to_owned()];
        words.extend(self.name.trim_start_matches("git_").split('_').map(str::to_owned));
        for (key, value) in self.arguments {
            match (key.as_str(), value) {
                (_, Value::Bool(true)) => words.push(format!("--{}", snake_case(key).replace('_', "-"))),
                ("mode", Value::String(mode)) => words.push(format!("--{mode}")),
                ("remote" | "branch" | "branch_name" | "target" | "revision", Value::String(name)) => {
                    words.push(name.clone())
                }
                _ => {}
            }
        }
        words
    }
}
