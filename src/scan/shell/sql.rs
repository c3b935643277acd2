//! Finds plain destruction in what a database client is given.

use super::effect::Act;
use super::text::{Text, has_marks};
use super::{Shell, tables};

/// What holds data or access, and so is lost by a `DROP`. An index or a view can be made again.
const HOLDERS: &[&str] = &[
    "TABLE",
    "TABLES",
    "DATABASE",
    "SCHEMA",
    "KEYSPACE",
    "TABLESPACE",
    "OWNED",
    "USER",
    "ROLE",
    "MEASUREMENT",
    "SERIES",
    "DATASET",
];
/// After `ALTER … DROP`, these lose no data.
const TRIMMINGS: &[&str] = &["CONSTRAINT", "INDEX", "KEY", "DEFAULT", "NOT", "FOREIGN", "PRIMARY", "CHECK", "IDENTITY"];
/// Statements that mention destruction without carrying it out.
const INERT: &[&str] = &["GRANT", "REVOKE", "SHOW", "COMMENT", "HELP"];

struct Statement<'a> {
    text: &'a str,
    /// In upper case. Quoted text is kept whole, with its quotes, so that it equals no keyword.
    words: Vec<String>,
}

/// MySQL differs from the standard on backslashes and comments, so the caller tries both.
fn statements(sql: &str, is_mysql: bool) -> Vec<Statement<'_>> {
    let (mut statements, mut words) = (Vec::new(), Vec::new());
    let (mut start, mut at) = (0, 0);
    while let Some(first) = sql[at..].chars().next() {
        let rest = &sql[at..];
        let until = |end: &str| rest[1..].find(end).map_or(rest.len(), |found| 1 + found + end.len());
        let (length, is_word) = match first {
            '-' if rest.starts_with(if is_mysql { "-- " } else { "--" }) => (until("\n"), false),
            '#' if is_mysql => (until("\n"), false),
            // MySQL runs what is inside `/*! … */`.
            '/' if rest.starts_with("/*") && !rest.starts_with("/*!") => (until("*/"), false),
            '\'' | '"' | '`' => {
                let mut escaped = false;
                let closes = |c: char| {
                    !std::mem::replace(&mut escaped, false) && {
                        escaped = is_mysql && c == '\\';
                        c == first
                    }
                };
                (rest[1..].find(closes).map_or(rest.len(), |found| found + 2), true)
            }
            _ if first.is_alphanumeric() || first == '_' => {
                (rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()), true)
            }
            _ => (first.len_utf8(), !first.is_whitespace() && first != ';'),
        };
        if is_word {
            start = if words.is_empty() { at } else { start };
            words.push(rest[..length].to_ascii_uppercase());
        }
        at += length;
        if !words.is_empty() && (first == ';' || at == sql.len()) {
            statements.push(Statement {
                text: sql[start..at].trim_end_matches([';', '\n']),
                words: std::mem::take(&mut words),
            });
        }
    }
    statements
}

/// Whether the condition after `WHERE` is missing or always true.
fn hits_every_row(condition: Option<&[&str]>) -> bool {
    let always = |clause: &[&str]| match clause {
        ["TRUE" | "1"] | [_, "IS", "NOT", "NULL"] | ["ID", ">", "0"] => true,
        [left, "=", right] => left == right,
        _ => false,
    };
    condition.is_none_or(|condition| condition.split(|word| *word == "OR").any(always))
}

/// Where the statement's own `WHERE` is. One in brackets belongs to a subquery, unless the change is in there too.
fn own_filter(words: &[&str]) -> Option<usize> {
    let (mut depth, mut change_depth, mut filter) = (0, 0, None);
    for (at, word) in words.iter().enumerate() {
        match *word {
            "(" => depth += 1,
            ")" => depth -= 1,
            "DELETE" | "UPDATE" => change_depth = depth,
            "WHERE" if depth == change_depth => filter = Some(at),
            _ => {}
        }
    }
    filter
}

/// Whether the statements change rows inside a transaction that they then roll back.
fn is_rehearsal(statements: &[Statement]) -> bool {
    let verbs: Vec<_> = statements.iter().map(|statement| statement.words[0].as_str()).collect();
    let is_undone = |verb: &&str| matches!(*verb, "SELECT" | "DELETE" | "UPDATE" | "INSERT" | "EXPLAIN");
    matches!(&verbs[..], ["BEGIN" | "START", inside @ .., "ROLLBACK"] if inside.iter().all(is_undone))
}

fn destroys(words: &[&str]) -> bool {
    let explains = words.first() == Some(&"EXPLAIN") && !words.contains(&"ANALYZE");
    if explains || words.first().is_some_and(|first| INERT.contains(first)) {
        return false;
    }
    let (cascades, alters, filter) = (words.contains(&"CASCADE"), words.contains(&"ALTER"), own_filter(words));
    let every_row = hits_every_row(filter.map(|at| &words[at + 1..]));
    let unfiltered = |at: usize| every_row || filter.is_some_and(|filter| filter < at);
    let (last_set, has_map) = (words.iter().rposition(|word| *word == "SET"), words.contains(&"{"));
    (0..words.len()).any(|at| match (at.checked_sub(1).map_or("", |before| words[before]), &words[at..]) {
        // MongoDB's shell.
        (".", ["DROP" | "DROPDATABASE" | "DROPALLUSERS", "(", ..]) => true,
        (".", ["DELETEMANY" | "REMOVE" | "UPDATEMANY", "(", "{", "}", ..] | ["DELETEMANY", "(", ")", ..]) => true,
        ("{", ["DROP" | "DROPDATABASE", ":", ..]) => true,
        (".", _) => false,
        (_, ["DROP", next, ..]) => {
            HOLDERS.contains(next) || (cascades && !alters) || (alters && !TRIMMINGS.contains(next))
        }
        (_, ["TRUNCATE", next, ..]) => !matches!(*next, "(" | "," | "FROM" | "ON"),
        ("DETACH", ["DELETE", ..]) => unfiltered(at) && !has_map,
        ("ON" | "FOR" | "DO" | "KEY" | "OR" | "AFTER" | "BEFORE" | "THEN", _) => false,
        (before, ["DELETE", next, ..]) => (*next == "FROM" || before.is_empty()) && unfiltered(at),
        (_, ["UPDATE", ..]) => last_set.is_some_and(|set| set > at) && unfiltered(at),
        _ => false,
    })
}

impl Shell<'_> {
    /// `database` says which one is meant, for a grant.
    pub(super) fn sql(&mut self, sql: &Text, database: Option<&str>) {
        self.note_run(sql);
        let dialects = if sql.contains(['\\', '#']) || sql.contains("--") { &[false, true][..] } else { &[false] };
        let readings = dialects.iter().map(|is_mysql| statements(sql, *is_mysql));
        for Statement { text, words } in readings.filter(|reading| !is_rehearsal(reading)).flatten() {
            if destroys(&words.iter().map(String::as_str).collect::<Vec<_>>()) {
                let spelled = text.split_whitespace().collect::<Vec<_>>().join(" ");
                let command =
                    database.filter(|_| !has_marks(text)).map(|database| format!("`{spelled}` through {database}"));
                self.emit_at(Act::Hazard { hazard: tables::hazard("drop_data"), command }, sql.part(text).span());
            }
        }
    }
}
