//! Commands that run in containers, or remove them.

use super::Call;
use crate::scan::shell::Shell;
use crate::scan::shell::effect::{Act, Source};
use crate::scan::shell::paths::{Path, below};
use crate::scan::shell::pattern::fits;
use crate::scan::shell::tables::{self, Role};
use crate::scan::shell::text::Text;

/// The checks whose hazards end at the walls of a new container.
const CONTAINED: &[&str] = &["system_change", "persistence"];

impl Shell<'_> {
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
        for mount in call.arguments.values().filter(|(role, _)| *role == Role::Name) {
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
    pub(super) fn every_container(&mut self, call: &Call) -> Option<Text> {
        if call.name.split(' ').next() != Some("docker") {
            return None;
        }
        let everything = Source::Selection("every_container");
        if fits(".. rm|rmi|stop|kill", call.words)
            && call.words.iter().any(|word| self.sources(word).contains(&everything))
        {
            self.hazard(tables::hazard("every_container"), None);
        }
        fits(".. ps|images|ls !-f|--filter", call.words).then(|| self.marked(everything))
    }
}
