//! What a policy says about each tool: its tables, laid over one another.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::RwLock;

use super::consent::ToolConsent;
use super::pattern::PatternIndex;
use super::{Effect, Override, Rule, ToolPattern};

/// Agents choose the names, so the cache of them is bounded.
const MOST_CACHED: usize = 8192;
const LONGEST_CACHED_NAME: usize = 256;

/// `true`, or a list of names.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Selection {
    #[default]
    None,
    All,
    Named(Vec<String>),
}

/// Where an argument's value may come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    User,
    Confirmed,
    System,
    Fact,
    /// `tool:NAME.a.*.b`. An empty `field` means any key or field.
    Tool {
        name: String,
        field: String,
    },
}

/// All that a policy says about one tool, with defaults and globs folded in.
#[derive(Clone, Debug, Default)]
pub struct ToolPolicy {
    pub effect: Option<Effect>,
    pub after: Vec<String>,
    /// Argument paths (dotted, list positions left out or `*`) and their permitted sources.
    pub from: Vec<(String, Vec<Source>)>,
    /// Paths whose values may come from anywhere, even inside an argument that `from` covers.
    pub from_any: Vec<String>,
    pub confirm: Selection,
    pub consent: ToolConsent,
    pub once: Selection,
    /// Set if `once` also holds across sessions, for this long.
    pub once_within: Option<Duration>,
    pub learn: Selection,
    pub rules: Vec<Arc<Rule>>,
    pub overrides: BTreeMap<String, Override>,
}

impl ToolPolicy {
    pub fn override_of(&self, check: &str) -> Option<Override> {
        self.overrides.get(check).copied()
    }

    fn overlay(&mut self, table: &ToolTable) {
        fn replace<T: Clone>(value: &mut T, with: Option<&T>) {
            if let Some(with) = with {
                value.clone_from(with);
            }
        }
        self.effect = table.effect.or(self.effect);
        replace(&mut self.after, table.after.as_ref());
        replace(&mut self.confirm, table.confirm.as_ref());
        replace(&mut self.once, table.once.as_ref());
        replace(&mut self.learn, table.learn.as_ref());
        self.once_within = table.once_within.or(self.once_within);
        if table.once_within.is_some() && self.once == Selection::None {
            self.once = Selection::All;
        }
        self.consent.overlay(&table.consent);
        self.overrides.extend(table.overrides.clone());
        for (path, sources) in &table.from {
            self.from.retain(|(earlier, _)| earlier != path);
            self.from_any.retain(|earlier| earlier != path);
            match sources {
                Some(sources) => self.from.push((path.clone(), sources.clone())),
                None => self.from_any.push(path.clone()),
            }
        }
    }
}

/// The keys that one table sets.
#[derive(Debug, Default)]
pub(super) struct ToolTable {
    pub effect: Option<Effect>,
    pub after: Option<Vec<String>>,
    /// `None` stands for any source.
    pub from: Vec<(String, Option<Vec<Source>>)>,
    pub confirm: Option<Selection>,
    pub consent: ToolConsent,
    pub once: Option<Selection>,
    pub once_within: Option<Duration>,
    pub learn: Option<Selection>,
    pub overrides: BTreeMap<String, Override>,
}

#[derive(Debug, Default)]
pub(super) struct Tools {
    overrides: BTreeMap<String, Override>,
    defaults: ToolTable,
    /// From the widest to the narrowest.
    tables: Vec<(ToolPattern, ToolTable)>,
    table_index: PatternIndex,
    rules: Vec<Arc<Rule>>,
    rule_index: PatternIndex,
    folded: RwLock<HashMap<String, Arc<ToolPolicy>>>,
}

impl Tools {
    pub fn new(
        overrides: BTreeMap<String, Override>,
        defaults: ToolTable,
        mut tables: Vec<(ToolPattern, ToolTable)>,
        rules: Vec<Arc<Rule>>,
    ) -> Result<Self, globset::Error> {
        tables.sort_by_key(|(pattern, _)| (!pattern.is_everything(), pattern.name().is_some()));
        let table_index = PatternIndex::new(tables.iter().map(|(pattern, _)| pattern).enumerate())?;
        let ruled = rules.iter().enumerate().flat_map(|(n, rule)| rule.tools.iter().map(move |tool| (n, tool)));
        let rule_index = PatternIndex::new(ruled)?;
        Ok(Self { overrides, defaults, tables, table_index, rules, rule_index, folded: RwLock::default() })
    }

    /// The tools that have a table of their own.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.tables.iter().filter_map(|(pattern, _)| pattern.name())
    }

    pub fn get(&self, name: &str) -> Arc<ToolPolicy> {
        if let Some(policy) = self.folded.read().get(name) {
            return Arc::clone(policy);
        }
        let policy = Arc::new(self.fold(name));
        if name.len() <= LONGEST_CACHED_NAME {
            let mut folded = self.folded.write();
            if folded.len() >= MOST_CACHED {
                folded.clear();
            }
            folded.insert(name.to_owned(), Arc::clone(&policy));
        }
        policy
    }

    fn fold(&self, name: &str) -> ToolPolicy {
        let tables: Vec<_> = self.table_index.matching(name).into_iter().map(|n| &self.tables[n]).collect();
        let (everything, named) = tables.split_at(tables.partition_point(|(pattern, _)| pattern.is_everything()));
        // Defaults are written for changes. On a lookup, a default gate would wait for that very lookup.
        let reads = named.iter().rev().find_map(|(_, table)| table.effect) == Some(Effect::Read);
        let rules = self.rule_index.matching(name).into_iter().map(|n| Arc::clone(&self.rules[n])).collect();

        let mut policy = ToolPolicy { rules, overrides: self.overrides.clone(), ..ToolPolicy::default() };
        everything.iter().for_each(|(_, table)| policy.overlay(table));
        if !named.is_empty() && !reads {
            policy.overlay(&self.defaults);
        }
        named.iter().for_each(|(_, table)| policy.overlay(table));
        policy.once_within.take_if(|_| policy.once == Selection::None);
        policy
    }
}
