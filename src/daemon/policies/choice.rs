//! Which policy rules on a session.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::{DEFAULT, Slot};
use crate::guard::event::Setting;
use crate::guard::steps::InForce;
use crate::policy::{Policy, suggestion};

/// The folder decides. A name cannot overrule it, nor borrow a policy that was meant for other folders.
pub(super) fn choose(slots: &BTreeMap<String, Slot>, setting: &Setting) -> Result<InForce, String> {
    let by_folder = setting.first_cwd.as_ref().or(setting.cwd.as_ref()).and_then(|cwd| of_folder(slots, cwd));
    let name = setting.policy.as_deref().or(by_folder).unwrap_or(DEFAULT);
    let Some(slot) = slots.get(name) else {
        return Err(format!("no policy is named `{name}`; {}", suggestion(name, slots.keys().map(String::as_str))));
    };
    let Some(loaded) = &slot.loaded else {
        return Err(format!("the policy `{name}` does not load; `secondkey status` says why"));
    };
    match by_folder {
        Some(own) if own != name => {
            Err(format!("this session's folder has the policy `{own}`; it cannot use `{name}`"))
        }
        None if name != DEFAULT && !loaded.folders.is_empty() => {
            Err(format!("the policy `{name}` is only for sessions whose `cwd` is in one of its folders"))
        }
        _ => Ok(loaded.in_force.clone()),
    }
}

/// The policy of the innermost folder around `cwd`.
fn of_folder<'a>(slots: &'a BTreeMap<String, Slot>, cwd: &str) -> Option<&'a str> {
    let mut claims = slots.iter().flat_map(|(name, slot)| slot.folders().iter().map(move |it| (name, it))).peekable();
    claims.peek()?;
    let cwd = plain(Path::new(cwd));
    let around = claims.filter(|(_, folder)| cwd.starts_with(folder));
    around.max_by_key(|(_, folder)| folder.as_os_str().len()).map(|(name, _)| name.as_str())
}

/// A policy's folders as written and as they really are, since a session may report either.
pub(super) fn folders(policy: &Policy) -> Vec<PathBuf> {
    let expand = |folder: &String| match folder.strip_prefix('~').zip(std::env::home_dir()) {
        Some((rest, home)) => plain(&home.join(rest.trim_start_matches('/'))),
        None => plain(Path::new(folder)),
    };
    let both = |folder: PathBuf| folder.canonicalize().into_iter().chain([folder]);
    policy.folders.iter().map(expand).flat_map(both).collect()
}

/// Without `.` and `..`.
fn plain(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, part| {
        match part {
            Component::ParentDir => _ = plain.pop(),
            _ => plain.push(part),
        }
        plain
    })
}
