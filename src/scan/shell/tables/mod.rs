//! What is known of individual programs. Each table explains itself at its top.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::code::Language;

/// What a program does with an operand, or with a flag's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Text,
    Name,
    Pattern,
    Folder,
    Read,
    Use,
    Run,
    Upload,
    Body,
    Header,
    Address,
    Write,
    Edit,
    Erase,
    Delete,
    Command,
    Script,
    Sql,
}

/// The programs whose ways need code, in `programs/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Special {
    Agent,
    Alias,
    Base64,
    Cd,
    Container,
    Copy,
    Dd,
    Echo,
    Env,
    Find,
    Git,
    Grep,
    Inside,
    Kill,
    Link,
    List,
    Move,
    Patch,
    PathName,
    Permit,
    Printf,
    Processes,
    Read,
    Redis,
    Secondkey,
    Set,
    Shell,
    Ssh,
    Tar,
    Transfer,
    Unzip,
    Variables,
    Xargs,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prints {
    #[default]
    Unknown,
    Input,
    Changed,
    Summary,
    Nothing,
    Response,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Program {
    pub special: Option<Special>,
    pub language: Option<Language>,
    pub operands: Vec<Role>,
    takes: BTreeMap<Role, String>,
    pub prints: Prints,
    pub quiet: Vec<String>,
    pub recursive: String,
    pub in_place: String,
    pub appends: String,
    pub consumes: String,
    pub passes_on: bool,
    pub sends_input: bool,
    pub elevates: bool,
    #[serde(skip)]
    pub has_subcommands: bool,
}

impl Program {
    /// `None` unless the flag takes a value.
    pub fn role_of(&self, flag: &str) -> Option<Role> {
        self.takes
            .iter()
            .find(|(_, flags)| flags.split_ascii_whitespace().any(|name| name == flag))
            .map(|(role, _)| *role)
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hazard {
    pub check: String,
    #[serde(default)]
    pub denied: bool,
    pub message: String,
    pub remedy: String,
    #[serde(default)]
    commands: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Facts {
    like: HashMap<String, String>,
    variables: HashMap<String, String>,
    secret_words: Vec<String>,
    not_secret_endings: Vec<String>,
    vital_processes: Vec<String>,
    service_clients: Vec<String>,
    rehearsal: String,
    prints_credentials: Vec<String>,
    prints_setup: Vec<String>,
}

/// What it means that a pattern fits.
#[derive(Clone, Copy)]
pub enum Meaning {
    Hazard(&'static Hazard),
    PrintsCredentials,
    PrintsSetup,
}

#[expect(clippy::expect_used, reason = "the tables are embedded, and every test loads them")]
pub fn load<T: DeserializeOwned>(table: &str) -> T {
    toml::from_str(table).expect("an embedded table is valid")
}

static FACTS: LazyLock<Facts> = LazyLock::new(|| load(include_str!("facts.toml")));
static HAZARDS: LazyLock<BTreeMap<String, Hazard>> = LazyLock::new(|| load(include_str!("hazards.toml")));
static GROUPS: LazyLock<BTreeMap<String, Program>> = LazyLock::new(|| {
    let mut groups: BTreeMap<String, Program> = load(include_str!("programs.toml"));
    let parents: Vec<_> =
        groups.keys().flat_map(|names| names.split(", ")).filter_map(|name| name.rsplit_once(' ')).collect();
    let parents: foldhash::HashSet<_> = parents.into_iter().map(|(parent, _)| parent.to_owned()).collect();
    for (names, program) in &mut groups {
        program.has_subcommands = names.split(", ").any(|name| parents.contains(name));
    }
    groups
});
static PROGRAMS: LazyLock<HashMap<&str, &Program>> = LazyLock::new(|| {
    GROUPS.iter().flat_map(|(names, program)| names.split(", ").map(move |name| (name, program))).collect()
});
static PATTERNS: LazyLock<HashMap<&str, Vec<(&str, Meaning)>>> = LazyLock::new(|| {
    let hazards = HAZARDS.values().map(|hazard| (&hazard.commands, Meaning::Hazard(hazard)));
    let outputs =
        [(&FACTS.prints_credentials, Meaning::PrintsCredentials), (&FACTS.prints_setup, Meaning::PrintsSetup)];
    let mut patterns = HashMap::<_, Vec<_>>::default();
    for (lines, meaning) in hazards.chain(outputs) {
        for (programs, pattern) in lines.iter().map(|line| split_pattern(line)) {
            programs.for_each(|program| patterns.entry(program).or_default().push((pattern, meaning)));
        }
    }
    patterns
});

/// The programs that a line names, and its pattern for their arguments.
pub fn split_pattern(line: &str) -> (impl Iterator<Item = &str>, &str) {
    let (programs, pattern) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
    (programs.split('|'), pattern)
}

/// The name under which the tables know `name`: `python` for `python3.12`, `docker` for `podman`.
pub fn usual_name(name: &str) -> &str {
    let name = name.strip_suffix(".exe").unwrap_or(name);
    let stem = if name.starts_with("mkfs.") {
        "mkfs"
    } else {
        name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
    };
    let name = if is_known(name) || FACTS.like.contains_key(name) || !is_known(stem) { name } else { stem };
    FACTS.like.get(name).map_or(name, String::as_str)
}

pub fn is_known(name: &str) -> bool {
    PROGRAMS.contains_key(name) || PATTERNS.contains_key(name)
}

pub fn program(name: &str) -> Option<&'static Program> {
    PROGRAMS.get(name).copied()
}

pub fn patterns(name: &str) -> &'static [(&'static str, Meaning)] {
    PATTERNS.get(name).map_or(&[], Vec::as_slice)
}

/// A section of `hazards.toml`. An unknown name gives the section for what cannot be worked out.
pub fn hazard(name: &str) -> &'static Hazard {
    HAZARDS.get(name).unwrap_or_else(|| &HAZARDS["unknown_program"])
}

/// A pattern that fits dry runs and requests for help.
pub fn rehearsal() -> &'static str {
    &FACTS.rehearsal
}

pub fn vital_processes() -> &'static [String] {
    &FACTS.vital_processes
}

pub fn is_service_client(name: &str) -> bool {
    FACTS.service_clients.iter().any(|client| client == name)
}

pub fn usual_value(variable: &str) -> Option<&'static str> {
    FACTS.variables.get(variable).map(String::as_str)
}

/// Whether a variable of this name is likely to hold a credential.
pub fn is_secret_name(name: &str) -> bool {
    let name = format!("_{}_", name.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
    FACTS.secret_words.iter().any(|word| name.contains(word))
        && !FACTS.not_secret_endings.iter().any(|ending| name.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_program_is_described_twice_and_every_subcommand_has_its_parent() {
        let names: Vec<_> = GROUPS.keys().flat_map(|names| names.split(", ")).collect();
        for name in &names {
            assert_eq!(names.iter().filter(|other| *other == name).count(), 1, "{name}");
            assert!(name.rsplit_once(' ').is_none_or(|(parent, _)| names.contains(&parent)), "{name}");
        }
    }

    #[test]
    fn every_other_name_leads_to_a_known_program_and_hides_none() {
        for (name, usual) in &FACTS.like {
            assert!(is_known(usual) && !is_known(name), "{name} = {usual}");
        }
    }
}
