//! Database clients.

use super::Call;
use crate::scan::shell::Shell;
use crate::scan::shell::effect::Act;
use crate::scan::shell::pattern::fits;
use crate::scan::shell::tables::Role;
use crate::scan::shell::text::Text;

/// With more statements than this among its arguments, a call gets no grant.
const MAX_GRANTED_STATEMENTS: usize = 8;

impl Call<'_> {
    pub fn is_query(&self) -> bool {
        self.program.operands.contains(&Role::Sql) || self.program.role_of("-c") == Some(Role::Sql)
    }
}

impl Shell<'_> {
    /// Gives the database's content, if that is a file.
    pub(super) fn query(&mut self, call: &Call, input: &Text) -> Text {
        self.emit(Act::Start);
        let file = call.with_role(Role::Name).next();
        let is_throwaway = file.is_some_and(|file| {
            let path = self.path(file);
            file.as_str() == ":memory:" || (path.is_within("/tmp") && !path.is_within(self.around.project))
        });
        let is_harmless = is_throwaway || fits("--dry_run|--dry-run", call.words);
        let statements: Vec<_> = call.with_role(Role::Sql).chain([input]).filter(|sql| !sql.is_empty()).collect();
        let is_statement = |word: &&Text| statements.iter().any(|sql| word.ends_with(sql.as_str()));
        let database = (statements.len() <= MAX_GRANTED_STATEMENTS).then(|| {
            let connection: Vec<_> = call.words.iter().filter(|word| !is_statement(word)).cloned().collect();
            self.spelled_out(call.name, &connection)
        });
        for sql in &statements {
            self.client_escapes(sql);
            if !is_harmless {
                self.sql(sql, database.as_ref().and_then(Option::as_deref));
            }
        }
        let content = file.map(|file| self.read(file)).unwrap_or_default();
        self.derived(&content, true)
    }

    /// Follows the lines with which a client runs a shell command.
    fn client_escapes(&mut self, sql: &Text) {
        for line in sql.lines().map(str::trim_start) {
            if let Some(script) = ["\\!", ".shell ", ".system "].iter().find_map(|escape| line.strip_prefix(escape)) {
                self.subscript(&sql.part(script));
            }
        }
    }

    /// Each line of its input is a command, as its arguments would be.
    pub(super) fn redis(&mut self, call: &Call) -> Text {
        for line in call.stdin.lines() {
            let command: Vec<_> = line.split_whitespace().map(|word| call.stdin.part(word)).collect();
            if self.spend(Self::STEP * (1 + call.words.len())) {
                self.listed([call.name; 2], &[call.words, &command].concat());
            }
        }
        self.by_roles(call)
    }
}
