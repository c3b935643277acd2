//! Commands and files that go to other machines or into containers.

use super::Call;
use super::files::destinations;
use crate::scan::shell::Shell;
use crate::scan::shell::effect::{Act, Change, Source};
use crate::scan::shell::paths::{Path, below, file_name};
use crate::scan::shell::pattern::fits;
use crate::scan::shell::tables::{self, Role};
use crate::scan::shell::text::Text;

/// The checks whose hazards end at the walls of a new container.
const CONTAINED: &[&str] = &["system_change", "persistence"];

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
        for option in call.words.iter().filter(|word| word.to_ascii_lowercase().contains("command=")).take(1) {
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

    /// `docker exec` and the like.
    pub(super) fn inside(&mut self, call: &Call) -> Text {
        let own = &call.words[..call.words.len() - call.command().len()];
        let container = format!("`{} {}`", call.name, &*Text::join(own, " "));
        let folder = call.arguments.value("-w --workdir").map_or(".", Text::as_str);
        self.emit(Act::Start);
        self.elsewhere(&container, folder, |this| this.inner_command(call.command(), call.stdin))
    }

    /// `docker run`. A new container's files are worth nothing, except those that it shares with this machine.
    pub(super) fn container(&mut self, call: &Call) -> Text {
        let mut mounts = Vec::new();
        for mount in
            call.arguments.flags.iter().filter_map(|flag| flag.value.as_ref()).filter(|(role, _)| *role == Role::Name)
        {
            let field = |names: [&str; 2]| {
                mount.1.split(',').find_map(|field| names.iter().find_map(|name| field.strip_prefix(name)))
            };
            let mut parts = mount.1.split(':');
            let pair = field(["source=", "src="]).zip(field(["target=", "dst="])).or(parts.next().zip(parts.next()));
            if let Some((source, target)) = pair {
                let is_volume = !source.contains('/') && !source.starts_with(['.', '~']);
                let source =
                    self.path(&if is_volume { format!("/var/lib/docker/volumes/{source}") } else { source.to_owned() });
                self.emit(Act::Name(source.clone()));
                mounts.push((target, source));
            }
        }
        let first = self.effects.len();
        let output = self.inside(call);
        if !self.spend(16 * mounts.len() * (self.effects.len() - first)) {
            return output;
        }
        let on_host = |path: &Path| {
            let (rest, source) =
                mounts.iter().find_map(|(target, source)| Some((below(&path.text, target)?, source)))?;
            Some(source.resolve(&format!("./{rest}"), "~"))
        };
        for mut effect in self.effects.split_off(first) {
            if let Act::Delete { path, .. } | Act::Write(path, _) | Act::Move { path, .. } | Act::Permit { path, .. } =
                &mut effect.act
            {
                let Some(shared) = on_host(path) else { continue };
                (*path, effect.remote) = (shared, self.scope.remote.clone());
            }
            if !matches!(&effect.act, Act::Hazard { hazard, .. } if CONTAINED.contains(&hazard.check.as_str())) {
                self.effects.push(effect);
            }
        }
        output
    }

    /// Follows a list of every container or image into the command that removes them.
    pub(super) fn containers(&mut self, call: &Call) -> Option<Text> {
        if call.name.split(' ').next() != Some("docker") {
            return None;
        }
        let everything = Source::Processes("every_container");
        if fits(".. rm|rmi|stop|kill", call.words)
            && call.words.iter().any(|word| self.sources(word).contains(&everything))
        {
            self.hazard(tables::hazard("every_container"), None);
        }
        fits(".. ps|images|ls !-f|--filter", call.words).then(|| self.marked(everything))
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
