//! Whether a change of a host's settings takes secondkey's hook entries out.

use std::collections::BTreeSet;

use super::effects::Located;
use super::places::{LISTS, Places};
use super::tools::Request;
use crate::scan::shell::{Act, Change, Path};

const NAME: &str = "secondkey";
/// How jq, Python and JavaScript take the hooks out of a settings file.
const REMOVALS: &[&str] = &["del(.hooks", ".hooks = {}", ".hooks={}", "pop('hooks'", "pop(\"hooks\""];

fn switches_hooks_off(text: &str) -> bool {
    let mut values = text.split("disableAllHooks").skip(1);
    values.any(|rest| rest.trim_start_matches(|c: char| !c.is_alphabetic()).starts_with(['t', 'T']))
}

fn holds_entries(path: &Path, places: &Places) -> bool {
    path.text.ends_with(".json") && places.is_in(&path.text, &LISTS.hooks)
}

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
        let before =
            edit.before.as_deref().unwrap_or(if is_replaced && holds_entries(&path, places) { NAME } else { "" });
        let removes = before.matches(NAME).count() > edit.after.matches(NAME).count();
        (removes || (switches_hooks_off(&edit.after) && !switches_hooks_off(before))).then_some(path)
    });
    unhooked.collect()
}

fn unhooked_by_script(script: &str, effects: &[Located], places: &Places) -> BTreeSet<Path> {
    let acts = || effects.iter().map(|located| &located.effect.act);
    // Content that comes from another file may well keep the entries.
    let copied: BTreeSet<_> =
        acts().filter_map(|act| if let Act::Store(_, to) = act { Some(to) } else { None }).collect();
    let removes = switches_hooks_off(script) || REMOVALS.iter().any(|removal| script.contains(removal));
    let (names_us, edits_us) = (script.contains(NAME), script.contains("sed ") && script.contains("/secondkey"));
    let unhooked = acts().filter_map(|act| match act {
        Act::Write(path, change) if removes || (*change == Change::Edit && edits_us) => Some(path),
        Act::Write(path, Change::Replace) if !names_us && !copied.contains(path) && holds_entries(path, places) => {
            Some(path)
        }
        _ => None,
    });
    unhooked.cloned().collect()
}
