//! Recognises shell, code, SQL and file tools by their names and arguments, and turns their calls into effects.

use serde_json::{Map, Value};

use super::FileEdit;
use super::places::Places;
use crate::conversation::Call;
use crate::policy::shell::Shell;
use crate::scan::shell::{self, Act, Additions, Change, Effect, Input, Language, Source, patch};
use crate::text::Span;

const SHELL_WORDS: &str = "bash shell sh zsh terminal powershell cmd subprocess ssh monitor stdin";
/// With one of these in its name, a tool is a shell only if an argument is called `command` or the like.
const RUN_WORDS: &str = "run exec execute system process cli console";
const COMMAND_KEYS: &str = "command cmd commands command_line commandLine CommandLine cmdline argv";
const SCRIPT_KEYS: &str = "script code input chars text line query args";
const FOLDER_KEYS: &str = "workdir cwd Cwd dir_path directory working_directory working_dir repo_path";
const CODE_WORDS: &str = "python ipython py jupyter repl interpreter code node javascript js";
const SQL_WORDS: &str = "sql postgres postgresql mysql sqlite duckdb bigquery snowflake db database";
const SQL_TOOLS: &str = "query execute read_query write_query run_query execute_query";
const PATH_KEYS: &str =
    "file_path path notebook_path absolute_path target_file filePath filepath filename file_name paths dir_path";
const CONTENT_KEYS: &str = "content file_text contents text new_source code_edit";
const OLD_KEYS: &str = "old_string old_str oldText old_text oldString";
const NEW_KEYS: &str = "new_string new_str newText new_text newString insert_text";

const FILE_TOOLS: &[(Kind, &str)] = &[
    (
        Kind::Read,
        "read read_file read_text_file read_media_file read_multiple_files read_many_files view view_file open_file cat file_read notebook_read",
    ),
    (Kind::Search, "grep grep_search search_file_content ripgrep"),
    (Kind::Write, "write write_file write_text_file write_to_file create create_file save_file file_write"),
    (
        Kind::Edit,
        "edit edit_file multi_edit notebook_edit replace replace_in_file search_replace str_replace insert edit_block append_file append_to_file",
    ),
    (
        Kind::Delete,
        "delete_file remove_file file_delete delete_path delete_directory remove_directory delete_folder rm",
    ),
    (Kind::Move, "move_file rename_file move_path"),
    (Kind::Copy, "copy_file copy_path"),
    (Kind::Patch, "apply_patch apply_diff patch"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Shell,
    Code(Language),
    Sql,
    Git,
    Read,
    Search,
    Write,
    Edit,
    Delete,
    Move,
    Copy,
    Patch,
}

/// An effect, and the argument that has it. The effect's span is empty if it is the whole argument.
#[derive(Debug)]
pub struct Located {
    pub argument: String,
    pub effect: Effect,
}

/// A call to a tool that works on files or runs commands.
pub struct Request<'a> {
    kind: Kind,
    /// The tool's own name, in snake case.
    name: String,
    arguments: &'a Map<String, Value>,
    /// The argument that holds the command or the path.
    key: &'a str,
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn find<'a>(arguments: &'a Map<String, Value>, keys: &str) -> Option<(&'a str, &'a Value)> {
    let usable = |value: &Value| value.is_string() || value.is_array();
    keys.split(' ')
        .find_map(|key| arguments.get_key_value(key).filter(|(_, value)| usable(value)))
        .map(|(key, value)| (key.as_str(), value))
}

fn text<'a>(arguments: &'a Map<String, Value>, keys: &str) -> Option<(&'a str, &'a str)> {
    find(arguments, keys).and_then(|(key, value)| Some((key, value.as_str()?)))
}

fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len() + 2);
    let mut after_lower = false;
    for character in name.chars() {
        snake.extend((after_lower && character.is_uppercase()).then_some('_'));
        snake.push(if character.is_alphanumeric() { character.to_ascii_lowercase() } else { '_' });
        after_lower = character.is_lowercase();
    }
    snake
}

impl<'a> Request<'a> {
    pub fn of(call: &'a Call, policy: &Shell) -> Option<Self> {
        let arguments = &call.arguments;
        let listed = policy.tools.get(&call.name).and_then(|key| arguments.get_key_value(key));
        let whole = snake_case(&call.name);
        let name = whole.rsplit("__").next().unwrap_or_default().to_owned();
        let (kind, key) =
            listed.map(|(key, _)| (Kind::Shell, key.as_str())).or_else(|| Self::recognise(&name, &whole, arguments))?;
        Some(Self { kind, name, arguments, key })
    }

    fn recognise(name: &str, whole: &str, arguments: &'a Map<String, Value>) -> Option<(Kind, &'a str)> {
        let says = |words: &str| name.split('_').any(|word| is_among(words, word));
        let under = |kind: Kind, keys: &str| find(arguments, keys).map(|(key, _)| (kind, key));
        // One editor tool does several things, which its `command` chooses between.
        let verb = text(arguments, "command").filter(|_| says("editor edit")).map_or(name, |(_, verb)| verb);
        match FILE_TOOLS.iter().find(|(_, names)| is_among(names, verb) || is_among(names, name)).map(|(kind, _)| *kind)
        {
            Some(Kind::Patch) => return under(Kind::Patch, "command input patch patch_text patchText diff"),
            Some(kind @ (Kind::Move | Kind::Copy)) => return under(kind, "source source_path src from old_path"),
            Some(Kind::Search) => {
                return under(Kind::Search, PATH_KEYS).or(under(Kind::Search, "glob include pattern"));
            }
            Some(kind) => return under(kind, PATH_KEYS),
            None if name.starts_with("git_") => return under(Kind::Git, "repo_path path"),
            None => {}
        }
        let is_sql = whole.split('_').any(|word| is_among(SQL_WORDS, word)) || is_among(SQL_TOOLS, name);
        let sql = under(Kind::Sql, if is_sql { "sql query statement" } else { "sql" });
        let language = text(arguments, "language lang").map_or(name, |(_, language)| language);
        let written_in = |words: &str| language.split('_').any(|word| is_among(words, &word.to_ascii_lowercase()));
        let kind = match () {
            () if written_in("node javascript js typescript") => Kind::Code(Language::Javascript),
            () if written_in("ruby perl php") => Kind::Code(Language::Perl),
            () if written_in(SHELL_WORDS) || !(says(CODE_WORDS) || written_in(CODE_WORDS)) => Kind::Shell,
            () => Kind::Code(Language::Python),
        };
        let runs = says(RUN_WORDS) || name == "command" || name == "command_line";
        let command = || under(kind, COMMAND_KEYS).filter(|_| runs || says(SHELL_WORDS) || says(CODE_WORDS));
        let is_plain = says(SHELL_WORDS) && name != "monitor" || says("python ipython repl interpreter");
        let script = || {
            under(kind, if is_plain { SCRIPT_KEYS } else { "script code" })
                .filter(|(_, key)| is_plain || (runs && (says(CODE_WORDS) || *key == "script" || language != name)))
        };
        sql.or_else(command).or_else(script)
    }

    /// Each string of the main argument, with its path.
    fn strings(&self) -> Vec<(String, &'a str)> {
        match &self.arguments[self.key] {
            Value::Array(items) => items
                .iter()
                .enumerate()
                .filter_map(|(n, item)| Some((format!("{}.{n}", self.key), item.as_str()?)))
                .collect(),
            value => value.as_str().map(|text| (self.key.to_owned(), text)).into_iter().collect(),
        }
    }

    pub fn is_query(&self) -> bool {
        self.kind == Kind::Sql
    }

    /// The text of a shell command or of code.
    pub fn script(&self) -> String {
        self.strings().into_iter().map(|(_, text)| text).collect::<Vec<_>>().join(" ")
    }

    pub fn effects(&self, places: &Places) -> Vec<Located> {
        let Shell { allow, escalate, deny, like, .. } = places.policy;
        let folder = text(self.arguments, FOLDER_KEYS).filter(|(key, _)| *key != self.key || self.kind == Kind::Git);
        let cwd = places.cwd.resolve(folder.map_or(".", |(_, folder)| folder), &places.home);
        let follow =
            |input: Input| shell::effects(input, &cwd, &places.home, Additions { allow, escalate, deny, like });
        let whole = |argument: &str, effect| Located {
            argument: argument.to_owned(),
            effect: Effect { span: Span::default(), ..effect },
        };
        let mut strings = self.strings();
        if self.kind == Kind::Shell && self.key != "commands" {
            let more = self
                .arguments
                .get("args")
                .filter(|_| self.key != "args")
                .and_then(Value::as_array)
                .into_iter()
                .flatten();
            strings.extend(more.enumerate().filter_map(|(n, word)| Some((format!("args.{n}"), word.as_str()?))));
            // A list is a program and its arguments, unless it plainly holds whole commands.
            if strings.len() > 1 && !strings[0].1.contains(' ') {
                let words: Vec<_> = strings.iter().map(|(_, word)| *word).collect();
                return follow(Input::Words(&words)).into_iter().map(|effect| within_word(effect, &strings)).collect();
            }
        }
        if self.kind == Kind::Shell && strings.len() > 1 {
            let script = strings
                .iter()
                .map(|(_, text)| *text)
                .collect::<Vec<_>>()
                .join(if self.key == "commands" || !self.arguments.contains_key("args") { "\n" } else { " " });
            return follow(Input::Script(&script)).into_iter().map(|effect| within_word(effect, &strings)).collect();
        }
        let mut located = Vec::new();
        for (argument, value) in &strings {
            let spanned = |effect| Located { argument: argument.clone(), effect };
            match self.kind {
                Kind::Shell => located.extend(follow(Input::Script(value)).into_iter().map(spanned)),
                Kind::Code(language) => located.extend(follow(Input::Code(language, value)).into_iter().map(spanned)),
                Kind::Sql => located.extend(follow(Input::Sql(value)).into_iter().map(spanned)),
                Kind::Git | Kind::Search | Kind::Move | Kind::Copy | Kind::Patch => {
                    let words = self.as_command(value);
                    let words: Vec<_> = words.iter().map(String::as_str).collect();
                    located.extend(follow(Input::Words(&words)).into_iter().map(|effect| whole(argument, effect)));
                }
                Kind::Read | Kind::Write | Kind::Edit | Kind::Delete => {
                    let acts =
                        self.file_acts(cwd.resolve(value.strip_prefix("file://").unwrap_or(value), &places.home));
                    located.extend(
                        acts.into_iter()
                            .map(|act| whole(argument, Effect { act, span: Span::default(), remote: None })),
                    );
                }
            }
        }
        located
    }

    fn file_acts(&self, path: shell::Path) -> Vec<Act> {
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
                let files = other("glob include").map_or(folder.to_owned(), |glob| format!("{folder}/{glob}"));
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
        words.extend(self.name.split('_').skip(1).map(str::to_owned));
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

    pub fn edits(&self) -> Vec<FileEdit> {
        let Some(value) = self.arguments[self.key].as_str() else { return Vec::new() };
        let edit = |before: Option<&str>, after: &str, keys: &[&str]| FileEdit {
            path: value.to_owned(),
            before: before.map(str::to_owned),
            after: after.to_owned(),
            arguments: keys.iter().map(|key| (*key).to_owned()).collect(),
        };
        let replacement = |fields: &Map<String, Value>, prefix: &str| {
            let (old, (new_key, new)) =
                (text(fields, OLD_KEYS), text(fields, NEW_KEYS).or(text(fields, CONTENT_KEYS))?);
            let keys: Vec<_> =
                old.map(|(key, _)| key).into_iter().chain([new_key]).map(|key| format!("{prefix}{key}")).collect();
            Some(edit(old.map(|(_, old)| old), new, &keys.iter().map(String::as_str).collect::<Vec<_>>()))
        };
        match (self.kind, self.arguments.get("edits").and_then(Value::as_array)) {
            (Kind::Edit, Some(edits)) => edits
                .iter()
                .enumerate()
                .filter_map(|(n, fields)| replacement(fields.as_object()?, &format!("edits.{n}.")))
                .collect(),
            (Kind::Write | Kind::Edit, _) => replacement(self.arguments, "").into_iter().collect(),
            // The patch itself stays on show, since a diff would leave out its deletions and moves.
            (Kind::Patch, _) => {
                let changed = patch::files(value).into_iter().filter(|file| file.change.is_some());
                let as_edit = |file: patch::File| {
                    let before = (file.change == Some(Change::Edit)).then_some(file.before.as_str());
                    FileEdit { path: file.path.to_owned(), ..edit(before, &file.after, &[]) }
                };
                changed.map(as_edit).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Moves a span over the joined `words` into the word that it lies in. One that covers several marks the first whole.
fn within_word(mut effect: Effect, words: &[(String, &str)]) -> Located {
    let mut start = 0;
    for (argument, word) in words {
        if effect.span.start <= start + word.len() {
            let fits = effect.span.end <= start + word.len();
            effect.span = if fits {
                Span::new(effect.span.start - start, effect.span.end.saturating_sub(start))
            } else {
                Span::default()
            };
            return Located { argument: argument.clone(), effect };
        }
        start += word.len() + 1;
    }
    Located {
        argument: words.first().map(|(argument, _)| argument.clone()).unwrap_or_default(),
        effect: Effect { span: Span::default(), ..effect },
    }
}
