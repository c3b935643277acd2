//! Whether a change of a host's settings is sure to take secondkey's hook entries out.
//!
//! That is denied, and a denial cannot be approved. So whatever is in doubt is left to escalate, as any other change
//! of those settings does.

use std::collections::BTreeSet;

use super::effects::Located;
use super::places::{LISTS, Places};
use super::tools::Request;
use crate::scan::shell::{Act, Change, Leftover, Path};

/// How jq, Python and JavaScript drop all hooks, or those that see calls. Spaces and quotes are left out.
const REMOVALS: &str = "del(.hooks) del(.hooks, del(.hooks.PreToolUse) del(.hooks.BeforeTool) .hooks={} .hooks=null \
                        [hooks]={} pop(hooks) pop(hooks,";

/// The files that the call changes in a way that, in a host's settings, would take the entries out.
pub fn unhooked(request: &Request, effects: &[Located], places: &Places) -> BTreeSet<Path> {
    let edits = request.edits();
    if edits.is_empty() {
        let script: String = request.strings(request.key).into_iter().map(|(_, text)| text).collect();
        return unhooked_by_script(&script, effects, places);
    }
    let is_replaced = effects.iter().any(|located| matches!(located.effect.act, Act::Write(_, Change::Replace)));
    let unhooked = edits.iter().filter_map(|edit| {
        let path = places.cwd.resolve(&edit.path, &places.home);
        let before = edit.before.as_deref();
        let had = before.map_or(usize::from(is_replaced && holds_entries(&path, places)), count_entries);
        let switches_off = switches_hooks_off(&edit.after) && !before.is_some_and(switches_hooks_off);
        (switches_off || count_entries(&edit.after) < had).then_some(path)
    });
    unhooked.collect()
}

fn unhooked_by_script(script: &str, effects: &[Located], places: &Places) -> BTreeSet<Path> {
    let (mut copied, mut spelled_without) = (BTreeSet::new(), BTreeSet::new());
    for located in effects {
        match &located.effect.act {
            // Content that comes from another file may well keep the entries.
            Act::Store(_, path) => copied.insert(path),
            Act::Leave(path, Leftover::Text(text)) if count_entries(text) == 0 => spelled_without.insert(path),
            _ => false,
        };
    }
    let bare = bare(script);
    let removes = switches_hooks_off(script) || REMOVALS.split(' ').any(|removal| bare.contains(removal));
    let spells_none = count_entries(script) == 0;
    // As a pattern of sed, and not as the name of a folder.
    let edits_us =
        ["/secondkey/d", "/secondkeyhook", "-is/secondkey", "-es/secondkey"].iter().any(|it| bare.contains(it));
    let unhooked = effects.iter().filter_map(|located| {
        let Act::Write(path, change) = &located.effect.act else { return None };
        let drops_entries = match change {
            Change::Edit => edits_us,
            Change::Replace => {
                (spells_none || spelled_without.contains(path)) && !copied.contains(path) && holds_entries(path, places)
            }
            _ => false,
        };
        (removes || drops_entries).then(|| path.clone())
    });
    unhooked.collect()
}

fn holds_entries(path: &Path, places: &Places) -> bool {
    path.text.ends_with(".json") && places.is_in(&path.text, &LISTS.hooks)
}

/// A piece of a file may end at the program's name.
fn count_entries(text: &str) -> usize {
    let bare = bare(text);
    bare.matches("secondkeyhook").count()
        + bare.matches("secondkey,args:[hook").count()
        + usize::from(bare.ends_with("/secondkey"))
}

fn switches_hooks_off(text: &str) -> bool {
    let bare = bare(text).to_ascii_lowercase();
    bare.split("disableallhooks").skip(1).any(|rest| rest.trim_start_matches([']', ':', '=']).starts_with("true"))
}

/// Without the spaces, quotes and escapes in which the spellings of one thing differ.
fn bare(text: &str) -> String {
    text.replace(|c: char| c.is_whitespace() || "'\"\\".contains(c), "")
}
