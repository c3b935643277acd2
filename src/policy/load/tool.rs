//! Reads `[defaults]` and `[tools.NAME]`.

use super::Loader;
use crate::policy::reader::Item;
use crate::policy::tool::ToolTable;
use crate::policy::{Mention, PolicyError, Selection, Source, ToolPattern, suggestion};

const KEYS: &[&str] =
    &["effect", "after", "from", "confirm", "says", "unsaid", "on_request", "once", "once_within", "learn", "checks"];

impl Loader {
    /// Reads a table that applies to `tools`.
    pub(super) fn tool_table(&mut self, item: Item, tools: &[ToolPattern]) -> Result<ToolTable, PolicyError> {
        let mut table = ToolTable::default();
        for entry in item.entries()? {
            match entry.key {
                "effect" => table.effect = Some(entry.read()?),
                "after" => table.after = Some(self.gates(entry)?),
                "from" => self.origins(entry, "", tools, &mut table)?,
                "confirm" => table.confirm = Some(selection(entry)?),
                "says" => table.consent.says = Some(entry.texts()?),
                "unsaid" => table.consent.unsaid = Some(entry.texts()?),
                "on_request" => table.consent.on_request = Some(entry.read()?),
                "once" => table.once = Some(selection(entry)?),
                "once_within" => table.once_within = Some(entry.duration()?),
                "learn" => table.learn = Some(selection(entry)?),
                "checks" => table.overrides = self.overrides(entry)?,
                key if entry.entries().is_ok_and(|inner| inner.iter().any(|it| KEYS.contains(&it.key))) => {
                    let advice = format!("put a name with dots in quotes, as in [tools.\"{}.{key}\"]", item.key);
                    return Err(entry.error(format!("unknown key `{key}`; {advice}")));
                }
                _ => return Err(entry.unknown_key(KEYS)),
            }
            if matches!(entry.key, "confirm" | "unsaid" | "once") && entry.as_bool().is_none() {
                for path in entry.list() {
                    self.mentions.push(Mention::argument(path.line(), tools, path.text()?));
                }
            }
        }
        Ok(table)
    }

    fn gates(&mut self, item: Item) -> Result<Vec<String>, PolicyError> {
        let name = |gate: &Item| {
            let pattern = self.tool_pattern(gate, gate.text()?)?;
            let not_a_name = || gate.error(format!("`{}` is a glob; list each tool by its name", pattern.as_str()));
            pattern.name().map(str::to_owned).ok_or_else(not_a_name)
        };
        item.list().iter().map(name).collect()
    }

    /// `from.a.b = [...]` is a nest of tables, whose keys spell the path.
    fn origins(
        &mut self,
        item: Item,
        prefix: &str,
        tools: &[ToolPattern],
        table: &mut ToolTable,
    ) -> Result<(), PolicyError> {
        if !item.is_table() {
            return Err(item.error("`from` needs an argument's name, as in from.order_id = [\"user\"]"));
        }
        for entry in item.entries()? {
            let path = format!("{prefix}{}", entry.key);
            if entry.is_table() {
                self.origins(entry, &format!("{path}."), tools, table)?;
                continue;
            }
            self.mentions.push(Mention::argument(entry.line(), tools, &path));
            let sources = entry.list().iter().map(|source| self.source(source)).collect::<Result<Vec<_>, _>>()?;
            if sources.is_empty() {
                return Err(entry.error(format!("`from.{path}` lists no source; give one, or \"any\"")));
            }
            table.from.push((path, sources.into_iter().collect()));
        }
        Ok(())
    }

    /// `None` for "any".
    fn source(&mut self, item: &Item) -> Result<Option<Source>, PolicyError> {
        Ok(Some(match item.text()? {
            "any" => return Ok(None),
            "user" => Source::User,
            "confirmed" => Source::Confirmed,
            "system" => Source::System,
            "fact" => Source::Fact,
            text => {
                let (name, field) = tool_field(text).ok_or_else(|| {
                    let known = ["user", "confirmed", "system", "fact", "tool:NAME", "tool:NAME.field", "any"];
                    item.error(format!("unknown source `{text}`; {}", suggestion(text, known)))
                })?;
                if name.contains(['?', '[', '{']) {
                    return Err(item.error(format!("`{name}`: in a source, only * stands for other letters")));
                }
                self.tool_pattern(item, name)?;
                Source::Tool { name: name.to_owned(), field: field.to_owned() }
            }
        }))
    }
}

/// Splits `tool:NAME.a.b`. A name that holds dots goes in single quotes.
fn tool_field(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix("tool:")?.trim_start();
    let (name, rest) = match text.strip_prefix('\'') {
        Some(quoted) => quoted.split_once('\'')?,
        None => text.split_at(text.find('.').unwrap_or(text.len())),
    };
    let field = rest.strip_prefix('.').filter(|field| !field.split('.').any(str::is_empty));
    field.or(rest.is_empty().then_some("")).filter(|_| !name.is_empty()).map(|field| (name, field))
}

fn selection(item: Item) -> Result<Selection, PolicyError> {
    match item.as_bool() {
        Some(true) => Ok(Selection::All),
        Some(false) => Ok(Selection::None),
        None => match item.texts() {
            Ok(names) if names == ["true"] || names == ["false"] => {
                Err(item.error(format!("write `{} = {}` without quotes", item.key, names.concat())))
            }
            Ok(names) => Ok(Selection::Named(names)),
            Err(_) => Err(item.error(format!("`{}` needs true, false or a list of names in quotes", item.key))),
        },
    }
}
