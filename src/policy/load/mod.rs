//! Reads the tables of a policy file.

mod rule;
mod tool;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::sync::Arc;

use super::checks::{FIXED_CHECKS, Mode};
use super::reader::{Document, Item};
use super::tool::{ToolTable, Tools};
use super::{Mention, Override, Policy, PolicyError, Rule, Selection, ToolPattern, built_in_checks, suggestion};

const KEYS: &[&str] = &[
    "mode",
    "folders",
    "user_turns",
    "escalation",
    "protection",
    "shell",
    "called",
    "confirmation",
    "checks",
    "defaults",
    "tools",
    "rules",
];

/// The policy, and the first line in it that does nothing.
pub(super) fn policy(source: &str) -> Result<(Policy, Option<PolicyError>), PolicyError> {
    let document = Document::parse(source)?;
    let (mut policy, mut loader) = (Policy::default(), Loader::default());
    let (mut checks, mut defaults, mut tools) = (None, None, None);
    for item in document.root().entries()? {
        match item.key {
            "mode" => policy.shadow = item.read::<Mode>()? == Mode::Shadow,
            "folders" => policy.folders = item.list().iter().map(folder).collect::<Result<_, _>>()?,
            "user_turns" => policy.user_turns = Some(item.read::<NonZeroUsize>()?.get()),
            "escalation" => policy.escalation = item.read()?,
            "protection" => policy.protection = item.read()?,
            "shell" => policy.shell = item.read()?,
            "called" => policy.consent.called = item.read()?,
            "confirmation" => policy.consent.confirmation = item.read()?,
            "rules" => policy.rules = loader.rules(item)?,
            // These may name a rule that comes later in the file.
            "checks" => checks = Some(item),
            "defaults" => defaults = Some(item),
            "tools" => tools = Some(item),
            _ => return Err(item.unknown_key(KEYS)),
        }
    }
    let overrides = checks.map(|item| loader.overrides(item)).transpose()?.unwrap_or_default();
    let tables = tools.map(|item| loader.tool_tables(item)).transpose()?.unwrap_or_default();
    let defaults = defaults.map(|item| loader.defaults(item, &tables)).transpose()?.unwrap_or_default();
    policy.tools = Tools::new(overrides, defaults, tables, policy.rules.clone())
        .map_err(|error| document.root().error(format!("the globs cannot be compiled together: {error}")))?;

    let named = policy.tools.names().map(|name| (name, policy.tools.get(name)));
    let confirmed = named.filter(|(_, tool)| tool.confirm != Selection::None);
    policy.consent.actions = confirmed.map(|(name, tool)| (name.to_owned(), tool.consent.says.clone())).collect();
    policy.mentions = loader.mentions;
    let overruled = loader.enforced_rule.filter(|_| policy.shadow);
    Ok((policy, loader.listed_tools.or(overruled)))
}

fn folder(item: &Item) -> Result<String, PolicyError> {
    let path = item.text()?;
    let absolute = path.starts_with('/') || path.starts_with("~/") || path == "~";
    if !absolute || path.contains('*') {
        return Err(item.error(format!("`{path}` is not one folder; give its whole path, starting with / or ~/")));
    }
    Ok(path.to_owned())
}

/// What the tables of one file share while it is read.
#[derive(Default)]
struct Loader {
    rule_names: BTreeSet<String>,
    mentions: Vec<Mention>,
    /// The first name that is really a list of names, and so matches no tool.
    listed_tools: Option<PolicyError>,
    /// The first rule that asks to be enforced, which a policy in shadow mode never does.
    enforced_rule: Option<PolicyError>,
}

impl Loader {
    fn rules(&mut self, item: Item) -> Result<Vec<Arc<Rule>>, PolicyError> {
        if item.is_table() {
            return Err(item.error("write each rule under [[rules]], with double brackets"));
        }
        item.list().into_iter().map(|rule| self.rule(rule).map(Arc::new)).collect()
    }

    fn tool_tables(&mut self, item: Item) -> Result<Vec<(ToolPattern, ToolTable)>, PolicyError> {
        let read = |entry: Item| {
            let pattern = self.tool_pattern(&entry, entry.key)?;
            let table = self.tool_table(entry, std::slice::from_ref(&pattern))?;
            Ok((pattern, table))
        };
        item.entries()?.into_iter().map(read).collect()
    }

    fn defaults(&mut self, item: Item, tables: &[(ToolPattern, ToolTable)]) -> Result<ToolTable, PolicyError> {
        let named: Vec<_> = tables.iter().map(|(tool, _)| tool).filter(|tool| !tool.is_everything()).cloned().collect();
        if named.is_empty() && !item.entries()?.is_empty() {
            return Err(item.error(
                "[defaults] applies to the tools that have a [tools.NAME] table, and there is none; \
                 for every tool, write [tools.\"*\"]",
            ));
        }
        self.tool_table(item, &named)
    }

    fn tool_pattern(&mut self, item: &Item, text: &str) -> Result<ToolPattern, PolicyError> {
        let pattern = ToolPattern::parse(text).map_err(|problem| item.error(problem))?;
        if text.contains(',') && !text.contains(['{', '[']) {
            let problem = format!("`{text}` is read as one name; name each tool by itself, or write \"{{{text}}}\"");
            self.listed_tools.get_or_insert(item.error(problem));
        }
        self.mentions.push(Mention::tool(item.line(), &pattern));
        Ok(pattern)
    }

    fn overrides(&self, item: Item) -> Result<BTreeMap<String, Override>, PolicyError> {
        let read = |entry: Item| {
            let name = entry.key;
            if FIXED_CHECKS.contains(&name) {
                return Err(entry.error(format!("no policy can change the check `{name}`; remove this line")));
            }
            if !is_built_in(name) && !self.rule_names.contains(name) {
                let mut known: Vec<&str> = built_in_checks().map(|(check, _)| check).collect();
                known.extend(self.rule_names.iter().map(String::as_str));
                return Err(entry.error(format!("unknown check `{name}`; {}", suggestion(name, known))));
            }
            Ok((name.to_owned(), entry.read()?))
        };
        item.entries()?.into_iter().map(read).collect()
    }
}

fn is_built_in(name: &str) -> bool {
    FIXED_CHECKS.contains(&name) || built_in_checks().any(|(check, _)| check == name)
}
