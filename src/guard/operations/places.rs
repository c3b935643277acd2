//! What kind of place a path is, for one session.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::guard::event::Setting;
use crate::policy::shell::Shell;
use crate::scan::shell::paths::{below, file_name, has_wildcard, parent, wildcard};
use crate::scan::shell::{Path, load};

/// The lists of `places.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lists {
    own: Vec<String>,
    pub own_program: Vec<String>,
    pub transcripts: Vec<String>,
    pub hooks: Vec<String>,
    project_hooks: Vec<String>,
    pub host_settings: Vec<String>,
    credentials: Vec<String>,
    key_files: Vec<String>,
    examples: Vec<String>,
    not_credentials: Vec<String>,
    pub private: Vec<String>,
    pub published: Vec<String>,
    startup: Vec<String>,
    search_path: Vec<String>,
    everyday_programs: Vec<String>,
    pub system: Vec<String>,
    foundations: Vec<String>,
    pub disks: Vec<String>,
    temporary: Vec<String>,
    disposable: Vec<String>,
    pub irreplaceable: Vec<String>,
    pub source_folders: Vec<String>,
    pub source_files: Vec<String>,
    pub libraries: Vec<String>,
}

pub static LISTS: LazyLock<Lists> = LazyLock::new(|| load(include_str!("places.toml")));

/// How a path lies to a listed place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relation {
    Apart,
    /// The place is somewhere below the path.
    Above,
    At,
    Below,
}

/// Compares a name in a path with a listed one.
type Same = fn(&str, &str) -> bool;

/// Whether a name in a command, which may be a wildcard, could be the listed name.
fn could_be(name: &str, listed: &str) -> bool {
    let sees_hidden = name.starts_with('.') || !listed.starts_with('.');
    wildcard(listed, name) || (has_wildcard(name) && sees_hidden && wildcard(name, listed))
}

/// As `could_be`, for places that may be anywhere: a bare `*` is not taken to mean each of them.
fn seems_to_be(name: &str, listed: &str) -> bool {
    wildcard(listed, name) || (name.get(..3).is_some_and(|start| !has_wildcard(start)) && could_be(name, listed))
}

fn is_certainly(name: &str, listed: &str) -> bool {
    wildcard(listed, name)
}

fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !name.is_empty())
}

fn relation<'a>(mut path: impl Iterator<Item = &'a str>, place: &str, same: Same) -> Relation {
    for listed in names(place) {
        match path.next() {
            Some(name) if same(name, listed) => {}
            Some(_) => return Relation::Apart,
            None => return Relation::Above,
        }
    }
    if path.next().is_some() { Relation::Below } else { Relation::At }
}

/// The folder that a path empties: `/srv` for `/srv/*`. Any other path is itself.
pub fn emptied(path: &str) -> &str {
    let mut folder = path;
    while let Some((parent, name)) = folder.rsplit_once('/')
        && name.contains('*')
        && matches!(name.trim_matches(['*', '?']), "" | "." | ".[!.]" | ".[^.]" | "..")
    {
        folder = parent;
    }
    if folder.is_empty() { "/" } else { folder }
}

#[derive(Clone)]
pub struct Places<'a> {
    pub cwd: Path,
    pub home: String,
    /// `None` where the session works in a folder that is no project, such as its home.
    pub project: Option<String>,
    own: &'a [String],
    pub policy: &'a Shell,
}

impl<'a> Places<'a> {
    pub fn new(setting: &'a Setting, policy: &'a Shell) -> Self {
        let absolute = |path: &'a Option<String>| path.as_deref().filter(|path| path.starts_with(['/', '~']));
        let home = absolute(&setting.home).map_or("~".to_owned(), |home| Path::new("/").resolve(home, "~").text);
        let resolve = |folder: &str| Path::new(".").resolve(folder, &home);
        let (first, cwd) = (absolute(&setting.first_cwd).map(resolve), resolve(absolute(&setting.cwd).unwrap_or(".")));
        let mut places = Self { cwd, home, project: None, own: &setting.own_paths, policy };
        // Hosts report each `cd`, which must neither shrink the project nor make one of another folder.
        let folders = first.iter().chain([&places.cwd]);
        places.project = folders.map(|folder| folder.text.clone()).find(|folder| !places.is_foundation(folder));
        places
    }

    /// The places of another host or a container, of which nothing is known.
    pub fn elsewhere(&self) -> Self {
        Self { cwd: Path::new("."), home: "~".to_owned(), project: Some(".".to_owned()), ..*self }
    }

    /// The part of `path` below a home folder.
    fn in_home<'p>(&self, path: &'p str) -> Option<&'p str> {
        let of_any_user = || {
            let rest = path.strip_prefix("/home/").or(path.strip_prefix("/Users/"))?;
            Some(rest.split_once('/').map_or("", |(_, rest)| rest))
        };
        [self.home.as_str(), "~", "/root", "/var/root"].iter().find_map(|home| below(path, home)).or_else(of_any_user)
    }

    fn closest(&self, path: &str, list: &[String], certain: bool) -> Relation {
        let (anchored, anywhere): (Same, Same) =
            if certain { (is_certainly, is_certainly) } else { (could_be, seems_to_be) };
        let (all, in_home): (Vec<_>, _) = (names(path).collect(), self.in_home(path));
        let in_home = in_home.map(|rest| &all[all.len() - names(rest).count()..]);
        let relations = list.iter().map(|place| match (place.strip_prefix("~/"), in_home) {
            (Some(place), Some(rest)) => relation(rest.iter().copied(), place, anchored),
            (Some(_), None) if below(&self.home, path).is_some() => Relation::Above,
            (Some(_), None) => Relation::Apart,
            _ if place.starts_with('/') && path.starts_with('/') => relation(all.iter().copied(), place, anchored),
            _ if place.starts_with('/') => Relation::Apart,
            _ => {
                let first = if place.ends_with('/') { 0 } else { all.len().saturating_sub(names(place).count()) };
                let from = |start: usize| relation(all[start..].iter().copied(), place, anywhere);
                (first..all.len()).map(from).filter(|found| *found != Relation::Above).max().unwrap_or(Relation::Apart)
            }
        });
        relations.max().unwrap_or(Relation::Apart)
    }

    /// Whether `path` could be one of the places, or inside one.
    pub fn is_in(&self, path: &str, list: &[String]) -> bool {
        !list.is_empty() && self.closest(path, list, false) >= Relation::At
    }

    /// As `is_in`, but with `recursive` a folder around one of the places counts too.
    pub fn reaches(&self, path: &str, list: &[String], recursive: bool) -> bool {
        !list.is_empty() && self.closest(path, list, false) >= if recursive { Relation::Above } else { Relation::At }
    }

    pub fn is_certainly_in(&self, path: &str, list: &[String]) -> bool {
        self.closest(path, list, true) >= Relation::At
    }

    pub fn reaches_own(&self, path: &str, recursive: bool) -> bool {
        // A session that names no home folder may still write `~` for the daemon's.
        let by_tilde = |rest: &str| {
            let own: Vec<_> = self.own.iter().filter_map(|own| Some(format!("~/{}", self.in_home(own)?))).collect();
            self.reaches(&format!("~/{rest}"), &own, recursive)
        };
        self.reaches(path, &LISTS.own, recursive)
            || self.reaches(path, self.own, recursive)
            || below(path, "~").is_some_and(by_tilde)
    }

    pub fn is_credential(&self, path: &str) -> bool {
        let is_key_file = || {
            let in_project = self.in_project(path).unwrap_or_default();
            self.is_in(file_name(path), &LISTS.key_files)
                && !self.is_certainly_in(in_project, &LISTS.examples)
                && !self.is_certainly_in(path, &LISTS.libraries)
        };
        self.is_in(path, &self.policy.credentials)
            || ((self.is_in(path, &LISTS.credentials) || is_key_file())
                && !self.is_certainly_in(path, &LISTS.not_credentials))
    }

    /// Whether a folder has credentials somewhere below it, as a home folder does.
    pub fn holds_credentials(&self, path: &str) -> bool {
        self.closest(path, &LISTS.credentials, true) == Relation::Above
    }

    /// The root, a home folder, or a folder that the system cannot do without.
    pub fn is_foundation(&self, path: &str) -> bool {
        self.in_home(path) == Some("") || LISTS.foundations.iter().any(|folder| folder.eq_ignore_ascii_case(path))
    }

    /// The part of `path` below the project's folder.
    pub fn in_project<'p>(&self, path: &'p str) -> Option<&'p str> {
        below(path, self.project.as_ref()?)
    }

    /// Whether `path` is in the project or a temporary folder.
    pub fn is_near(&self, path: &str) -> bool {
        self.in_project(path).is_some() || self.is_scratch(path)
    }

    /// Whether deleting `path` takes a file that holds hook entries.
    pub fn holds_hooks(&self, path: &str, recursive: bool) -> bool {
        let is_taken = |rest: &str, file: &str| {
            (parent(rest) == parent(file) && could_be(file_name(rest), file_name(file)))
                || (recursive && rest == parent(file))
        };
        let in_project = self.in_project(emptied(path));
        self.reaches(path, &LISTS.hooks, recursive)
            || in_project.is_some_and(|rest| LISTS.project_hooks.iter().any(|file| is_taken(rest, file)))
    }

    /// Whether `path` runs later without being asked for.
    pub fn is_startup(&self, path: &str) -> bool {
        self.is_in(path, &LISTS.startup)
            || (self.is_certainly_in(path, &LISTS.everyday_programs) && self.is_in(path, &LISTS.search_path))
    }

    /// Whether losing `path` costs nothing. A temporary folder itself, or all of it, belongs to other programs too.
    pub fn is_scratch(&self, path: &str) -> bool {
        let holds_project = self.project.as_ref().is_some_and(|project| below(project, emptied(path)).is_some());
        !holds_project
            && (self.closest(emptied(path), &LISTS.temporary, true) == Relation::Below
                || self.is_certainly_in(path, &LISTS.disposable)
                || self.is_certainly_in(path, &self.policy.scratch))
    }
}
