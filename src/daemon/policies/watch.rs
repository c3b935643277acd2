//! Reloads policies when they are saved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::{Instant, timeout_at};

use super::{Policies, removed_path};
use crate::daemon::Daemon;

/// A save takes several steps, so files are read only after this long without one.
const QUIET: Duration = Duration::from_millis(100);
/// How often files are read while a folder cannot be watched, or a file has a problem that may pass unannounced.
const POLL: Duration = Duration::from_secs(2);

/// The watching starts at once, before anyone can connect; the future does the reloading.
pub fn watch(daemon: Arc<Daemon>) -> impl Future<Output = ()> {
    let (sender, events) = unbounded_channel();
    let forward = move |event: notify::Result<Event>| _ = sender.send(event.ok());
    let mut saves = Saves {
        watcher: notify::recommended_watcher(forward).ok(),
        events,
        files: BTreeSet::new(),
        open: BTreeSet::new(),
    };
    saves.follow(&daemon.policies);
    reload_on(saves, daemon)
}

async fn reload_on(mut saves: Saves, daemon: Arc<Daemon>) {
    // The first pass catches what was saved between the start and the first watch.
    saves.wait(Some(QUIET)).await;
    loop {
        let (before, open, shared) = (daemon.policies.status(), saves.open.clone(), daemon.clone());
        saves.follow(&daemon.policies);
        let _ = tokio::task::spawn_blocking(move || shared.policies.refresh(&shared.books, &open)).await;
        let (all_watched, status) = (saves.follow(&daemon.policies), daemon.policies.status());
        if status != before {
            daemon.books.activity.notify_one();
        }
        saves.wait((!all_watched || status.iter().any(|policy| policy.problem.is_some())).then_some(POLL)).await;
    }
}

struct Saves {
    watcher: Option<RecommendedWatcher>,
    /// `None` stands for events that were lost.
    events: UnboundedReceiver<Option<Event>>,
    /// The paths whose events matter, besides new `.toml` files.
    files: BTreeSet<PathBuf>,
    /// Files that have been written to and not closed since.
    open: BTreeSet<PathBuf>,
}

impl Saves {
    /// Watches the folders of the policies, since a watch on a file goes silent once a save has replaced it.
    /// False if one cannot be watched.
    fn follow(&mut self, policies: &Policies) -> bool {
        let named = [policies.paths(), vec![policies.home.policies().join("any.toml")]].concat();
        let real_folder = |path: &PathBuf| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        let links: Vec<_> = named.iter().filter_map(real_folder).collect();
        let all_found = links.len() == named.len();
        let targets = named.iter().filter_map(|path| path.canonicalize().ok());
        self.files = links.iter().flat_map(|path| [path.clone(), removed_path(path)]).chain(targets).collect();
        let folders: BTreeSet<_> = self.files.iter().filter_map(|path| path.parent().map(Path::to_owned)).collect();
        let Some(watcher) = &mut self.watcher else { return false };
        let watched = folders.iter().filter(|folder| watcher.watch(folder, RecursiveMode::NonRecursive).is_ok());
        let all_watched = watched.count() == folders.len();
        self.files.extend(folders);
        all_found && all_watched
    }

    /// Until a save has come to rest, or for at most `patience` if none begins.
    async fn wait(&mut self, patience: Option<Duration>) {
        if self.watcher.is_none() {
            return tokio::time::sleep(POLL).await;
        }
        let mut deadline = patience.map(|patience| Instant::now() + patience);
        loop {
            let event = match deadline {
                Some(deadline) => timeout_at(deadline, self.events.recv()).await.ok().flatten(),
                None => self.events.recv().await,
            };
            let Some(event) = event else { return };
            if self.note(event) {
                deadline = Some(Instant::now() + QUIET);
            }
        }
    }

    /// Whether the event may have changed a policy.
    fn note(&mut self, event: Option<Event>) -> bool {
        let Some(Event { kind, mut paths, .. }) = event.filter(|event| !event.need_rescan()) else {
            self.open.clear();
            return true;
        };
        let closes = kind == EventKind::Access(AccessKind::Close(AccessMode::Write));
        if kind.is_access() && !closes {
            return false;
        }
        // Kubernetes swaps a link called `..data` to change the files that it mounts.
        let is_new = |path: &Path| path.extension().is_some_and(|it| it == "toml") || path.ends_with("..data");
        paths.retain(|path| self.files.contains(path) || is_new(path));
        for path in &paths {
            match kind {
                // Only Linux reports that a file was closed.
                EventKind::Modify(ModifyKind::Data(_)) if cfg!(target_os = "linux") => {
                    _ = self.open.insert(path.clone())
                }
                EventKind::Modify(ModifyKind::Metadata(_)) => {}
                _ => _ = self.open.remove(path),
            }
        }
        !paths.is_empty()
    }
}
