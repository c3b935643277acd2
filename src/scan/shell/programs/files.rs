//! Programs that copy, move and change files.

use super::Call;
use crate::scan::shell::effect::{Act, Change, Source};
use crate::scan::shell::paths::{Path, file_name, has_wildcard, parent};
use crate::scan::shell::tables::{Role, Special};
use crate::scan::shell::text::{SOME_NAME, Text};
use crate::scan::shell::{Shell, patch};

/// The paths that a copy of `source` to `target` may get, since only the disk knows whether `target` is a folder.
pub fn destinations(source: &str, target: &str, is_folder: bool) -> Vec<String> {
    let (name, last) = (file_name(source), file_name(target));
    let name = if name == "." || name == "*" { SOME_NAME } else { name };
    let inside = format!("{target}/{name}");
    if is_folder || target.ends_with('/') || matches!(last, "." | ".." | "~") || has_wildcard(source) {
        vec![inside]
    } else if last.trim_start_matches('.').contains('.') || target.starts_with("/dev/") || last == name {
        vec![target.to_owned()]
    } else {
        vec![target.to_owned(), inside]
    }
}

/// Whether a mode of `chmod` may give access to others than the owner.
fn opens(mode: &str) -> bool {
    if mode.bytes().all(|byte| byte.is_ascii_digit()) {
        return !mode.ends_with("00");
    }
    let grants =
        |clause: &str| clause.split_once(['+', '=']).is_some_and(|(who, what)| who != "u" && what.contains(['r', 'w']));
    mode.split(',').any(grants)
}

impl Shell<'_> {
    /// `cp`, `mv` and `ln`.
    pub(super) fn copy(&mut self, call: &Call) -> Text {
        let (operands, here) = (call.arguments.operands.as_slice(), Text::new(".", self.at));
        let (sources, target, is_folder) = match (call.with_role(Role::Write).next(), operands) {
            (Some(folder), _) => (operands, folder, true),
            (None, [sources @ .., target]) if !sources.is_empty() => (sources, target, sources.len() > 1),
            (None, _) => (operands, &here, true),
        };
        let mut shown = Text::default();
        for source in sources {
            let places = destinations(source, target, is_folder);
            let linked = (call.program.special == Some(Special::Link))
                .then(|| self.link_target(source, &places[0], call.arguments.has("-s --symbolic")));
            let content = match &linked {
                Some(target) => {
                    self.emit(Act::Name(target.clone()));
                    self.marked(Source::File(target.clone()))
                }
                None => self.read_or_stdin(source, call.stdin),
            };
            if call.program.special == Some(Special::Move) {
                let (path, to) = (self.path(source), self.path(&places[0]));
                self.emit(if to.text == "/dev/null" {
                    Act::Delete { path, recursive: true }
                } else {
                    Act::Move { path, to }
                });
            }
            for place in &places {
                shown.append(&self.write(place, Change::Replace, &content));
            }
            if let Some(target) = linked {
                let link = self.path(&places[0]).text;
                self.links.push((link, target));
            }
        }
        shown
    }

    /// Where a link made at `place` leads. A symbolic one's relative target counts from the link's own folder.
    fn link_target(&mut self, source: &str, place: &str, symbolic: bool) -> Path {
        let is_relative = symbolic && !source.starts_with(['/', '~']);
        self.path(&if is_relative { format!("{}/{source}", parent(place)) } else { source.to_owned() })
    }

    pub(super) fn dd(&mut self, call: &Call) -> Text {
        let setting = |name: &str| call.words.iter().rev().find_map(|word| word.strip_prefix(name));
        let content = setting("if=").map_or(call.stdin.clone(), |file| self.read(file));
        let Some(file) = setting("of=") else { return content };
        let is_known = self.path(file).known;
        self.write(file, if is_known { Change::Replace } else { Change::Erase }, &content)
    }

    pub(super) fn permit(&mut self, call: &Call) -> Text {
        // In `chmod -x file` and `chattr -i file` the mode looks like a flag.
        let mode_is_flag = call.arguments.has("--reference -x -w -r -i -a -b") && call.name != "chown";
        let Some((mode, rest)) = call.arguments.operands.split_first() else { return Text::default() };
        let files = if mode_is_flag { &call.arguments.operands } else { rest };
        let opens = !mode_is_flag && (call.name != "chmod" || opens(mode));
        for file in files {
            let path = self.path(file);
            self.emit(Act::Permit { path, recursive: call.is_recursive(), opens });
        }
        Text::default()
    }

    pub(super) fn patch(&mut self, call: &Call) -> Text {
        let text = call.arguments.operands.first().unwrap_or(call.stdin);
        for file in patch::files(text) {
            match file.change {
                Some(change) => drop(self.write(file.path, change, &text.with(&file.after))),
                None => self.delete(file.path, false),
            }
        }
        Text::default()
    }
}
