//! Programs that copy, move, pack and change files.

use super::Call;
use crate::scan::shell::arguments::Arguments;
use crate::scan::shell::effect::{Act, Change, Source};
use crate::scan::shell::paths::{file_name, has_wildcard, parent};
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
            let content = match call.program.special {
                Some(Special::Link) => self.link(source, &places, call.arguments.has("-s --symbolic")),
                _ => self.read_or_stdin(source, call.stdin),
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
            if call.program.special == Some(Special::Link) {
                self.remember_link(source, &places[0]);
            }
        }
        shown
    }

    /// What a new link holds, as far as the rules on writing go.
    fn link(&mut self, source: &Text, places: &[String], symbolic: bool) -> Text {
        let relative = symbolic && !source.starts_with(['/', '~']);
        let path = if relative {
            self.path(&format!("{}/{}", parent(&places[0]), source.as_str()))
        } else {
            self.path(source)
        };
        self.emit(Act::Name(path.clone()));
        self.marked(Source::File(path))
    }

    fn remember_link(&mut self, source: &str, place: &str) {
        let link = self.path(place).text;
        let target = if source.starts_with(['/', '~']) {
            self.path(source)
        } else {
            self.path(&format!("{}/{source}", parent(place)))
        };
        self.links.push((link, target));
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

    pub(super) fn archive(&mut self, call: &Call) -> Text {
        // `tar czf x` means `tar -c -z -f x`.
        let mut words = call.words.to_vec();
        if let Some(letters) = words.first().filter(|first| !first.starts_with('-')).cloned() {
            let others: String = letters.chars().filter(|letter| *letter != 'f').collect();
            words[0] = letters.with(&format!("-{others}{}", if letters.contains('f') { "f" } else { "" }));
        }
        let call = &Call { arguments: Arguments::read(&words, call.program, None), ..*call };
        let archive = call.arguments.value("-f --file").map_or("-", Text::as_str);
        if call.arguments.has("-c -r -u --create --append --update") {
            let packed = self.in_folder(call, |this| {
                let mut content = Text::default();
                for file in &call.arguments.operands {
                    content.append(&this.read(file));
                    if call.arguments.has("--remove-files") {
                        this.delete(file, true);
                    }
                }
                this.derived(&content, true)
            });
            return self.write(archive, Change::Replace, &packed);
        }
        let content = self.read_or_stdin(archive, call.stdin);
        if call.arguments.has("-O --to-stdout") {
            return self.derived(&content, true);
        }
        if call.arguments.has("-x --extract --get") {
            self.in_folder(call, |this| this.write(SOME_NAME, Change::Edit, &Text::default()));
        }
        self.marked(Source::Unknown)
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
