//! Recognises shell, code, SQL and file tools by their names and arguments.

use std::sync::LazyLock;

use foldhash::HashSet;
use serde_json::{Map, Value};

use crate::conversation::Call;
use crate::policy::shell::Shell;
use crate::scan::shell::Language;

pub const PATH_KEYS: &str =
    "file_path path notebook_path absolute_path target_file filePath filepath filename file_name paths dir_path";
pub const CONTENT_KEYS: &str = "content file_text contents text new_source code_edit";
const COMMAND_KEYS: &str = "command cmd commands command_line commandLine CommandLine cmdline argv";
const SOURCE_KEYS: &str = "source source_path src from old_path";
const SHELLS: &str = "bash shell sh zsh terminal powershell cmd subprocess ssh stdin";

/// What a tool is, by its whole name and the arguments of which it has one.
const BY_NAME: &[(Kind, &str, &str)] = &[
    (Kind::Read, "read read_file read_text_file read_media_file read_multiple_files read_many_files", PATH_KEYS),
    (Kind::Read, "read_many_files", "include"),
    (Kind::Read, "view view_file open_file cat file_read notebook_read", PATH_KEYS),
    (Kind::Search, "grep grep_search search_file_content ripgrep", "path dir_path glob include pattern"),
    (Kind::Write, "write write_file write_text_file write_to_file create create_file save_file file_write", PATH_KEYS),
    (Kind::Edit, "edit edit_file multi_edit notebook_edit edit_block append_file append_to_file", PATH_KEYS),
    (Kind::Edit, "replace replace_in_file search_replace str_replace insert apply_diff", PATH_KEYS),
    (Kind::Delete, "rm delete_file remove_file file_delete delete_path", PATH_KEYS),
    (Kind::Delete, "delete_directory remove_directory delete_folder", PATH_KEYS),
    (Kind::Move, "move_file rename_file move_path", SOURCE_KEYS),
    (Kind::Copy, "copy_file copy_path", SOURCE_KEYS),
    (Kind::Patch, "apply_patch patch", "command input patch patch_text patchText diff"),
    (Kind::Sql, "query execute read_query write_query run_query execute_query", "sql query statement"),
    (Kind::Shell, "command command_line monitor run_script", "command cmd script"),
];

/// The same, by any one word of its name or its server's.
const BY_WORD: &[(Kind, &str, &str)] = &[
    (Kind::Git, "git", "repo_path"),
    (Kind::Sql, "sql postgres postgresql mysql sqlite duckdb bigquery snowflake db database", "sql query statement"),
    (Kind::Sql, "query execute exec run", "sql"),
    (Kind::Code(Language::Python), "python ipython py jupyter interpreter", "code script source input query command"),
    (Kind::Code(Language::Javascript), "node javascript js", "code script"),
    (Kind::Shell, SHELLS, COMMAND_KEYS),
    (Kind::Shell, SHELLS, "script code input chars args"),
    (Kind::Shell, "run exec execute system process cli console", COMMAND_KEYS),
    (Kind::Code(Language::Python), "run exec execute eval repl", "code"),
];

/// Most tools have none of these, and are passed over at once.
static KEYS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| BY_NAME.iter().chain(BY_WORD).flat_map(|(_, _, keys)| keys.split(' ')).collect());

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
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

/// A call to a tool that works on files or runs commands.
pub struct Request<'a> {
    pub kind: Kind,
    /// The tool's own name, in snake case.
    pub name: String,
    pub arguments: &'a Map<String, Value>,
    /// The argument that holds the command or the path.
    pub key: &'a str,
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

/// The first of `keys` that holds a string, and that string.
pub fn text<'a>(arguments: &'a Map<String, Value>, keys: &str) -> Option<(&'a str, &'a str)> {
    find(arguments, keys).and_then(|(key, value)| Some((key, value.as_str()?)))
}

pub fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len() + 2);
    let mut after_lower = false;
    for character in name.chars() {
        snake.extend((after_lower && character.is_uppercase()).then_some('_'));
        snake.push(if character.is_alphanumeric() { character.to_ascii_lowercase() } else { '_' });
        after_lower = character.is_lowercase();
    }
    snake
}

fn in_language(language: &str) -> Option<Kind> {
    match language.to_ascii_lowercase().as_str() {
        "node" | "javascript" | "js" | "typescript" => Some(Kind::Code(Language::Javascript)),
        "ruby" | "perl" | "php" => Some(Kind::Code(Language::Perl)),
        "python" | "python3" => Some(Kind::Code(Language::Python)),
        "sql" => Some(Kind::Sql),
        other => is_among(SHELLS, other).then_some(Kind::Shell),
    }
}

impl<'a> Request<'a> {
    pub fn of(call: &'a Call, policy: &Shell) -> Option<Self> {
        let arguments = &call.arguments;
        if let Some((key, _)) = policy.tools.get(&call.name).and_then(|key| arguments.get_key_value(key)) {
            return Some(Self { kind: Kind::Shell, name: call.name.clone(), arguments, key });
        }
        arguments.keys().find(|key| KEYS.contains(key.as_str()))?;
        let whole = snake_case(&call.name);
        let name = whole.rsplit("__").next().unwrap_or_default();
        // One editor tool does several things, which its `command` chooses between.
        let verb = text(arguments, "command").filter(|_| name.contains("edit")).map_or(name, |(_, verb)| verb);
        let by_name = BY_NAME.iter().filter(|(_, names, _)| is_among(names, verb) || is_among(names, name));
        let by_word = BY_WORD.iter().filter(|(_, words, _)| whole.split('_').any(|word| is_among(words, word)));
        let (kind, key) = by_name.chain(by_word).find_map(|(kind, _, keys)| Some((*kind, find(arguments, keys)?.0)))?;
        let stated = text(arguments, "language lang").filter(|_| matches!(kind, Kind::Code(_)));
        let kind = stated.and_then(|(_, language)| in_language(language)).unwrap_or(kind);
        Some(Self { kind, name: name.to_owned(), arguments, key })
    }

    /// Each string of the argument `key`, with its path.
    pub fn strings(&self, key: &str) -> Vec<(String, &'a str)> {
        match self.arguments.get(key) {
            Some(Value::Array(items)) => {
                items.iter().enumerate().filter_map(|(n, item)| Some((format!("{key}.{n}"), item.as_str()?))).collect()
            }
            Some(Value::String(text)) => vec![(key.to_owned(), text)],
            _ => Vec::new(),
        }
    }
}
