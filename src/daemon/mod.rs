//! Sockets, the queue, timers and notifications: all the I/O around the guard.

mod agent;
mod books;
mod case;
mod clock;
mod connection;
mod desk;
mod escalations;
mod folder;
mod limits;
mod linger;
mod notifications;
mod open;
mod operator;
mod peers;
pub mod policies;
mod queue;
mod quotes;
mod reply;
mod sessions;
pub mod store;
mod upkeep;
mod warm_up;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use anyhow::Context;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use self::books::Books;
pub use self::folder::AlreadyRunning;
use self::policies::Policies;
use crate::protocol::views::{Counts, Status};
use crate::protocol::{Home, VERSION};

#[derive(Debug, Default, clap::Args)]
pub struct Options {
    /// The policy for sessions that name none [default: policy.toml in the configuration folder]
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// Let members of this Unix group, by name or number, reach the agent socket and nothing else
    #[arg(long, value_name = "GROUP")]
    pub agent_group: Option<String>,
    /// Started by a client: leave its terminal, and resume the policies last in force
    #[arg(long, hide = true)]
    pub detached: bool,
}

struct Daemon {
    home: Home,
    books: Books,
    policies: Policies,
    sessions: sessions::Sessions,
    queue: queue::Queue,
    agents: peers::Agents,
    /// What no call may reach.
    own_paths: Vec<String>,
    line_budget: Arc<tokio::sync::Semaphore>,
    linger: Arc<linger::Linger>,
    counters: Counters,
    started: Timestamp,
    stopping: CancellationToken,
}

#[derive(Default)]
struct Counters {
    rulings: Mutex<(Counts, Option<Timestamp>)>,
    agents: AtomicUsize,
    /// Read, and not yet answered.
    requests: AtomicUsize,
    operators: AtomicUsize,
    consoles: AtomicUsize,
    errors: AtomicU64,
    desktop: AtomicBool,
}

/// Serves until SIGTERM, SIGINT or an operator's `stop`.
pub fn run(home: Home, options: Options) -> anyhow::Result<()> {
    if options.detached {
        rustix::process::setsid().context("leaving the terminal")?;
    }
    let folder = folder::Folder::claim(&home, options.agent_group.as_deref())?;
    // The log shares the ledger's disk. Reporting a failed write would fail too, and panic.
    let log = tracing_subscriber::fmt().log_internal_errors(false).with_writer(std::io::stderr);
    log.json().flatten_event(true).with_target(false).init();
    // One thread answers a small request with no hand-over, which would cost as much as the ruling.
    // Heavy work goes to the blocking pool.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(32).build()?;
    let daemon = Arc::new(Daemon::open(home, &options)?);
    let served = runtime.block_on(serve(&daemon, &folder));
    drop(runtime);
    daemon.books.close();
    tracing::info!("stopped");
    served
}

async fn serve(daemon: &Arc<Daemon>, folder: &folder::Folder) -> anyhow::Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    // Under a limit on file size, a write must fail like any other instead of killing the daemon.
    let _too_large = signal(SignalKind::from_raw(signal_hook::consts::SIGXFSZ))?;
    let notifier = tokio::spawn(notifications::run(daemon.clone(), daemon.queue.subscribe().1));
    for session in daemon.books.store.unsettled_sessions()? {
        daemon.at_desk(&session, true, |_| Ok(())).await?;
    }
    tokio::spawn(upkeep::expire_calls(daemon.clone()));
    tokio::spawn(upkeep::tidy(daemon.clone()));
    tokio::spawn(policies::watch(daemon.clone()));
    tokio::spawn(daemon.linger.clone().run());
    warm_up::run(&daemon.books.intake, daemon.started);
    let (operators, agents) = folder.listen()?;
    tokio::spawn(connection::accept::<operator::Operator>(daemon.clone(), operators));
    tokio::spawn(connection::accept::<agent::Agent>(daemon.clone(), agents));
    tracing::info!(version = VERSION, home = %daemon.home.state.display(), "listening");
    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        () = daemon.stopping.cancelled() => {}
    }
    folder.stop_listening();
    daemon.stopping.cancel();
    daemon.enter_owed_results().await;
    // Lets answers that are already recorded reach their agents, and notifications leave the screen.
    tokio::time::sleep(limits::PARTING).await;
    let _ = tokio::time::timeout(limits::PARTING * 20, notifier).await;
    Ok(())
}

/// The folders and files that no call may reach, also as they are with their links followed.
pub fn own_paths(home: &Home, policy_files: Vec<PathBuf>) -> Vec<String> {
    let mut paths = [vec![home.state.clone(), home.config.clone()], policy_files].concat();
    paths.extend(paths.iter().filter_map(|path| path.canonicalize().ok()).collect::<Vec<_>>());
    paths.sort();
    paths.dedup_by(|path, earlier| path.starts_with(earlier));
    paths.iter().map(|path| path.to_string_lossy().into_owned()).collect()
}

impl Daemon {
    fn open(home: Home, options: &Options) -> anyhow::Result<Self> {
        let books = Books::open(&home)?;
        let policies = Policies::start(&books, &home, options)?;
        Ok(Self {
            started: books.clock.now(),
            own_paths: own_paths(&home, policies.paths()),
            home,
            books,
            policies,
            sessions: sessions::Sessions::default(),
            queue: queue::Queue::default(),
            agents: peers::Agents::default(),
            line_budget: Arc::new(tokio::sync::Semaphore::new(limits::LINE_MEMORY_MIB)),
            linger: Arc::default(),
            counters: Counters::default(),
            stopping: CancellationToken::new(),
        })
    }

    fn status(&self) -> Status {
        let (head, head_hash) = self.books.store.head();
        let (rulings, last_ruling) = *self.counters.rulings.lock();
        Status {
            version: VERSION.into(),
            pid: std::process::id(),
            started: self.started,
            ledger: self.home.ledger().to_string_lossy().into_owned(),
            head,
            head_hash,
            storage_problem: self.books.store.problem(),
            policies: self.policies.status(),
            waiting: self.queue.len(),
            rulings,
            last_ruling,
            sessions_in_memory: self.sessions.len(),
            agents_connected: self.counters.agents.load(Relaxed),
            consoles: self.counters.consoles.load(Relaxed),
            errors: self.counters.errors.load(Relaxed),
            desktop: self.counters.desktop.load(Relaxed),
        }
    }
}
