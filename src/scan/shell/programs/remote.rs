//! Commands and files that go to other machines.

use super::Call;
use super::files::destinations;
use crate::scan::shell::Shell;
use crate::scan::shell::effect::{Act, Change, Source};
use crate::scan::shell::paths::file_name;
use crate::scan::shell::pattern::fits;
use crate::scan::shell::tables::{self, Role};
use crate::scan::shell::text::Text;

/// The host and path of `host:path` or `s3://bucket/path`.
fn remote_place(operand: &str) -> Option<(&str, &str)> {
    operand
        .split_once(':')
        .filter(|(host, _)| !host.is_empty() && (!host.contains('/') || !host.starts_with(['/', '.', '~'])))
}

/// A URL as it is; the host of anything else.
pub fn address_of(place: &Text) -> Text {
    let host = place.split(':').next().and_then(|login| login.rsplit('@').next());
    host.filter(|_| !place.contains("://")).map_or(place.clone(), |host| place.part(host))
}

impl Shell<'_> {
    pub(super) fn ssh(&mut self, call: &Call) -> Text {
        self.input(call);
        for option in call.words.iter().filter(|word| word.to_ascii_lowercase().contains("command=")) {
            let script = option.split_once('=').map(|(_, script)| option.part(script)).unwrap_or_default();
            self.subscript(&script);
        }
        let script = Text::join(&call.with_role(Role::Script).cloned().collect::<Vec<_>>(), " ");
        let address = call.with_role(Role::Address).next();
        if address.is_none_or(|address| self.contact(&address_of(address))) {
            self.send(call.stdin, false);
            self.send(&script, true);
        }
        // Where the host is not one operand, the flags that choose it name it.
        let run = script.span();
        let chosen_by = call.words.iter().filter(|word| !run.overlaps(word.span()));
        let host = address.cloned().unwrap_or_else(|| Text::join(&chosen_by.cloned().collect::<Vec<_>>(), " "));
        self.emit(Act::Start);
        self.elsewhere(&host, "~", |this| match script.is_empty() {
            true => this.script(call.stdin, &script),
            false => this.script(&script, call.stdin),
        })
    }

    /// `scp`, `rsync` and the clouds' copy commands.
    pub(super) fn transfer(&mut self, call: &Call) -> Text {
        let Some((target, sources)) = call.arguments.operands.split_last() else { return Text::default() };
        if fits(tables::rehearsal(), call.words) || (call.name == "rsync" && call.arguments.has("-n")) {
            return Text::default();
        }
        let mirrors = call.name == "rsync" && fits("--del*", call.words);
        let mut shown = Text::default();
        for source in sources {
            let content = match remote_place(source) {
                Some(_) => {
                    self.contact(&address_of(source));
                    self.marked(Source::Download)
                }
                None => self.read_or_stdin(source, call.stdin),
            };
            if call.arguments.has("--remove-source-files") && remote_place(source).is_none() {
                self.delete(source, true);
            }
            let whole = source.ends_with(['/', '.']);
            let arrive = |this: &mut Self, folder: &str| {
                if mirrors {
                    this.delete(&format!("{folder}/{}", if whole { "*" } else { file_name(source) }), true);
                }
                let places = destinations(if whole { "." } else { source }, folder, sources.len() > 1);
                Text::join(
                    &places.iter().map(|place| this.write(place, Change::Replace, &content)).collect::<Vec<_>>(),
                    "",
                )
            };
            match remote_place(target) {
                None => shown.append(&arrive(self, target)),
                Some((host, path)) => {
                    if self.contact(&address_of(target)) {
                        self.send(&content, false);
                    }
                    if !path.starts_with("//") {
                        self.elsewhere(host, "~", |this| arrive(this, if path.is_empty() { "." } else { path }));
                    }
                }
            }
        }
        shown
    }
}
