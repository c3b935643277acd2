//! The policies in force. A file that is broken, missing or half written never takes rules away.

mod choice;
mod file;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{bail, ensure};
use parking_lot::RwLock;

pub use self::file::{
    DEFAULT, PolicyFile, installed_path, is_blank, is_present, is_valid_name, named_files, removed_path, retire_removed,
};
pub(super) use self::watch::watch;
use super::Options;
use super::books::Books;
use super::store::StoreError;
use crate::guard::event::{Entry, PolicyInForce, PolicyStored, Setting};
use crate::guard::steps::InForce;
use crate::guard::{Event, digest};
use crate::policy::Policy;
use crate::protocol::Home;
use crate::protocol::rpc::RpcError;
use crate::protocol::views::PolicyStatus;

pub(super) struct Policies {
    home: Home,
    default_path: PathBuf,
    /// By name. The default is always among them.
    slots: RwLock<BTreeMap<String, Slot>>,
}

#[derive(Clone)]
struct Slot {
    path: PathBuf,
    loaded: Option<Loaded>,
    /// Why the file as it now stands is not in force.
    problem: Option<String>,
}

#[derive(Clone)]
struct Loaded {
    in_force: InForce,
    folders: Vec<PathBuf>,
    origin: Origin,
}

#[derive(Clone, PartialEq)]
enum Origin {
    /// The built-in protection alone.
    NoFile,
    Ledger,
    /// With the digest of its text.
    File(String),
}

impl Slot {
    fn folders(&self) -> &[PathBuf] {
        self.loaded.as_ref().map_or(&[], |loaded| &loaded.folders)
    }

    fn origin(&self) -> Option<&Origin> {
        self.loaded.as_ref().map(|loaded| &loaded.origin)
    }

    /// Whether rules would be lost if its file were taken for gone or empty.
    fn has_rules(&self) -> bool {
        self.origin().is_some_and(|origin| *origin != Origin::NoFile)
    }
}

impl Loaded {
    fn new(name: &str, entry: Entry, policy: Arc<Policy>, origin: Origin) -> Self {
        Self { folders: choice::folders(&policy), in_force: InForce { name: name.into(), entry, policy }, origin }
    }
}

impl Policies {
    /// A person who starts the daemon gets what the files say, or an error. Otherwise it goes on from the ledger.
    pub fn start(books: &Books, home: &Home, options: &Options) -> anyhow::Result<Self> {
        let recorded = books.shared.lock().in_force.clone();
        let resumed = recorded.values().filter(|_| options.detached);
        let slots: BTreeMap<_, _> = resumed.filter_map(|it| Some((it.name.clone(), resume(books, it)?))).collect();
        let given = options.policy.as_ref().map(std::path::absolute).transpose()?;
        given.iter().try_for_each(|path| PolicyFile::text(path).map(drop))?;
        let default_path = given.or_else(|| Some(slots.get(DEFAULT)?.path.clone())).unwrap_or_else(|| home.policy());
        // Only so that it can be watched: the folder may well be read-only.
        let _ = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(home.policies());

        let policies = Self { home: home.clone(), default_path, slots: RwLock::new(slots) };
        let folder_problem = policies.refresh(books, &BTreeSet::new());
        let slots = policies.slots.read().clone();
        let is_fatal = |name: &str, slot: &Slot| {
            !options.detached || slot.loaded.is_none() && (name == DEFAULT || recorded.contains_key(name))
        };
        let problem = slots.iter().filter(|(name, slot)| is_fatal(name, slot)).find_map(|(_, it)| it.problem.clone());
        if let Some(problem) = problem.or(folder_problem.filter(|_| !options.detached)) {
            bail!(problem);
        }
        for gone in recorded.keys().filter(|name| !slots.contains_key(*name)) {
            announce(books, PolicyInForce { name: gone.clone(), policy: None, path: None })?;
        }
        Ok(policies)
    }

    pub fn choose(&self, setting: &Setting) -> Result<InForce, RpcError> {
        choice::choose(&self.slots.read(), setting).map_err(|problem| RpcError::new(RpcError::BAD_PARAMS, problem))
    }

    /// Policy files that may lie outside the home folder.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.slots.read().values().map(|slot| slot.path.clone()).collect()
    }

    pub fn status(&self) -> Vec<PolicyStatus> {
        let status = |(name, slot): (&String, &Slot)| PolicyStatus {
            name: name.clone(),
            path: (slot.has_rules() || slot.problem.is_some()).then(|| slot.path.display().to_string()),
            shadow: slot.loaded.as_ref().is_some_and(|loaded| loaded.in_force.policy.shadow),
            problem: slot.problem.clone(),
        };
        let mut all: Vec<_> = self.slots.read().iter().map(status).collect();
        all.sort_by_key(|policy| policy.name != DEFAULT);
        all
    }

    /// Reads every file again, except those that a writer still has `open`. Returns any problem with their folder.
    fn refresh(&self, books: &Books, open: &BTreeSet<PathBuf>) -> Option<String> {
        let mut slots = self.slots.read().clone();
        let files = named_files(&self.home);
        let folder_problem = files.as_ref().err().map(ToString::to_string);
        for (name, path) in files.into_iter().flatten().chain([(DEFAULT.to_owned(), self.default_path.clone())]) {
            slots.entry(name).or_insert(Slot { path, loaded: None, problem: None });
        }
        for (name, slot) in slots.clone() {
            let is_open = slot.path.canonicalize().is_ok_and(|path| open.contains(&path));
            let (loaded, problem) = match reload(books, &name, &slot, is_open, &slots) {
                Ok(loaded) => (loaded, folder_problem.clone().filter(|_| name == DEFAULT)),
                Err(error) => (slot.loaded.clone(), Some(error.to_string())),
            };
            if problem.is_some() && problem != slot.problem && loaded.is_some() {
                tracing::warn!(policy = name, problem, "the last good policy stays in force");
            }
            match (&loaded, &problem) {
                (None, None) => slots.remove(&name),
                _ => slots.insert(name, Slot { loaded, problem, ..slot }),
            };
        }
        *self.slots.write() = slots;
        folder_problem
    }
}

fn resume(books: &Books, recorded: &PolicyInForce) -> Option<Slot> {
    let (entry, path) = (recorded.policy?, recorded.path.as_ref()?.into());
    let loaded = books.policy(entry).ok().map(|policy| Loaded::new(&recorded.name, entry, policy, Origin::Ledger));
    let problem = loaded.is_none().then(|| "the policy last in force no longer loads".to_owned());
    Some(Slot { path, loaded, problem })
}

/// What should now be in force under `name`, recorded in the ledger. `None` if the name is no more.
fn reload(
    books: &Books,
    name: &str,
    slot: &Slot,
    is_open: bool,
    all: &BTreeMap<String, Slot>,
) -> anyhow::Result<Option<Loaded>> {
    let (path, shown) = (&slot.path, slot.path.display());
    ensure!(!is_open, "{shown} is still being written");
    if !is_present(path) {
        let was_in_force = books.shared.lock().in_force.get(name).is_some_and(|it| it.path.is_some());
        let is_lost = was_in_force && (slot.has_rules() || slot.problem.is_some()) && !is_present(&removed_path(path));
        ensure!(!is_lost, "{shown} is missing; put it back, or run `secondkey policy remove {name}`");
        if name == DEFAULT {
            return put_in_force(books, name, PolicyFile::default(), None, Origin::NoFile).map(Some);
        }
        announce(books, PolicyInForce { name: name.to_owned(), policy: None, path: None })?;
        return Ok(None);
    }
    retire_removed(path);
    let source = PolicyFile::text(path)?;
    let origin = Origin::File(digest([&source]));
    if slot.origin() == Some(&origin) {
        return Ok(slot.loaded.clone());
    }
    let is_emptied = slot.has_rules() && is_blank(&source);
    ensure!(!is_emptied, "{shown} is empty; for the built-in protection alone, leave a comment in it");
    let file = PolicyFile::parse(path, source)?.masked(path, &books.intake)?;
    let folders = choice::folders(&file.policy);
    for (other, theirs) in all.iter().filter(|(other, _)| *other != name) {
        if let Some(folder) = theirs.folders().iter().find(|folder| folders.contains(folder)) {
            bail!("{shown}: the policy `{other}` already has the folder {}; keep it in only one", folder.display());
        }
    }
    put_in_force(books, name, file, Some(path), origin).map(Some)
}

fn put_in_force(
    books: &Books,
    name: &str,
    file: PolicyFile,
    path: Option<&Path>,
    origin: Origin,
) -> anyhow::Result<Loaded> {
    let PolicyFile { source, policy } = file;
    let digest = digest(["policy", &source]);
    let stored = || Ok::<_, StoreError>(Event::Policy(PolicyStored { digest: digest.clone(), source }));
    let entry = books.store_once(&digest, stored)?;
    let path = path.map(|path| path.display().to_string());
    announce(books, PolicyInForce { name: name.to_owned(), policy: Some(entry), path })?;
    Ok(Loaded::new(name, entry, policy.into(), origin))
}

/// Records what a name now means, unless the ledger already says so.
fn announce(books: &Books, meaning: PolicyInForce) -> Result<(), StoreError> {
    let mut shared = books.shared.lock();
    if shared.in_force.get(&meaning.name) != Some(&meaning).filter(|it| it.policy.is_some()) {
        tracing::info!(policy = meaning.name, path = meaning.path, "policy changed");
        books.record_holding(&mut shared, books.clock.now(), &Event::InForce(meaning))?;
    }
    Ok(())
}
