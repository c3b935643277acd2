//! Tool names and globs.

use foldhash::HashMap;
use globset::{Glob, GlobBuilder, GlobMatcher, GlobSet};

/// A tool's name, or a glob over names.
#[derive(Clone, Debug)]
pub struct ToolPattern {
    text: String,
    glob: Option<GlobMatcher>,
}

impl ToolPattern {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        // In `{one, other}` the blank is no part of a name.
        let unspaced = || text.split_inclusive(['{', ',']).map(str::trim_start).collect::<String>().replace(" }", "}");
        let compile = || GlobBuilder::new(&unspaced()).backslash_escape(true).empty_alternates(true).build();
        let glob = text.contains(['*', '?', '[', '{']).then(compile).transpose();
        let glob = glob.map_err(|error| format!("`{text}` is not a valid glob: {}", error.kind()))?;
        Ok(Self { text: text.to_owned(), glob: glob.as_ref().map(Glob::compile_matcher) })
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// `None` for a glob.
    pub fn name(&self) -> Option<&str> {
        self.glob.is_none().then_some(&self.text)
    }

    pub fn matches(&self, tool: &str) -> bool {
        self.glob.as_ref().map_or_else(|| self.text == tool, |glob| glob.is_match(tool))
    }

    pub(super) fn is_everything(&self) -> bool {
        self.text == "*"
    }
}

/// Finds the items whose patterns match a name, without trying each in turn.
#[derive(Debug, Default)]
pub(super) struct PatternIndex {
    by_name: HashMap<String, Vec<usize>>,
    globs: GlobSet,
    glob_items: Vec<usize>,
}

impl PatternIndex {
    pub fn new<'a>(patterns: impl Iterator<Item = (usize, &'a ToolPattern)>) -> Result<Self, globset::Error> {
        let (mut index, mut globs) = (Self::default(), GlobSet::builder());
        for (item, pattern) in patterns {
            match &pattern.glob {
                None => index.by_name.entry(pattern.text.clone()).or_default().push(item),
                Some(matcher) => {
                    globs.add(matcher.glob().clone());
                    index.glob_items.push(item);
                }
            }
        }
        Ok(Self { globs: globs.build()?, ..index })
    }

    /// In ascending order.
    pub fn matching(&self, name: &str) -> Vec<usize> {
        let by_glob = self.globs.matches(name).into_iter().map(|glob| self.glob_items[glob]);
        let mut items: Vec<_> = by_glob.chain(self.by_name.get(name).into_iter().flatten().copied()).collect();
        items.sort_unstable();
        items.dedup();
        items
    }
}
