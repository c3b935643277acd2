//! Whether a change of a host's settings takes secondkey's hook entries out.

use super::FileEdit;
use super::places::{LISTS, Places};
use super::tools::Located;
use crate::scan::shell::{Act, Change, Path};

const NAME: &str = "secondkey";

/// What a call says about the files that it changes.
pub struct Evidence<'a> {
    /// Those of a file tool.
    pub edits: Vec<FileEdit>,
    /// The text of a shell command.
    pub script: String,
    pub effects: &'a [Located],
}

fn switches_hooks_off(text: &str) -> bool {
    let mut values = text.split("disableAllHooks").skip(1);
    values.any(|rest| rest.trim_start_matches(|c: char| !c.is_alphabetic()).starts_with(['t', 'T']))
}

impl Evidence<'_> {
    pub fn drops_hooks(&self, path: &Path, change: Change, places: &Places) -> bool {
        let replaces_entries =
            change == Change::Replace && path.text.ends_with(".json") && places.is_in(&path.text, &LISTS.hooks);
        let mut edits =
            self.edits.iter().filter(|edit| places.cwd.resolve(&edit.path, &places.home) == *path).peekable();
        if edits.peek().is_some() {
            return edits.any(|edit| {
                let before = edit.before.as_deref().unwrap_or(if replaces_entries { NAME } else { "" });
                before.matches(NAME).count() > edit.after.matches(NAME).count()
                    || (switches_hooks_off(&edit.after) && !switches_hooks_off(before))
            });
        }
        // Content that comes from another file may well keep the entries.
        let is_copied =
            self.effects.iter().any(|located| matches!(&located.effect.act, Act::Store(_, to) if to == path));
        switches_hooks_off(&self.script)
            || self.script.contains("del(.hooks")
            || (change == Change::Edit && self.script.contains(&format!("/{NAME}")) && self.script.contains("sed "))
            || (replaces_entries && !is_copied && !self.script.contains(NAME))
    }
}
