//! The daemon's timers. Neither runs while nothing happens and nothing waits.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::Daemon;

/// A timer stands still while the machine sleeps, so deadlines are looked at this often.
const DEADLINE_CHECK: Duration = Duration::from_secs(1);
const TIDY_PAUSE: Duration = Duration::from_millis(200);
/// At full speed, one pause brings in more sessions than their whole budget.
const SWEEPS_PER_PAUSE: u32 = 5;
const IDLE_CHECK: Duration = Duration::from_secs(60);
/// A restart folds at most about this many entries into the shared state.
const SNAPSHOT_EVERY: u64 = 10_000;

pub async fn expire_calls(daemon: Arc<Daemon>) {
    loop {
        let Some(deadline) = daemon.queue.next_deadline() else {
            daemon.queue.deadlines_changed.notified().await;
            continue;
        };
        let now = daemon.books.clock.now();
        if let Ok(left) = Duration::try_from(deadline.duration_since(now)) {
            let _ = timeout(left.min(DEADLINE_CHECK), daemon.queue.deadlines_changed.notified()).await;
            continue;
        }
        for session in daemon.queue.overdue_sessions(now) {
            if daemon.at_desk(&session, false, |desk| desk.expire_overdue()).await.is_err() {
                sleep(DEADLINE_CHECK).await;
            }
        }
        tokio::task::yield_now().await;
    }
}

/// After any activity: tells the consoles, lets idle sessions go, and keeps the snapshot fresh.
pub async fn tidy(daemon: Arc<Daemon>) {
    let (mut snapshot_at, mut problem) = (0, None);
    loop {
        // Storage mends by itself, with no activity to tell of it.
        let patience = if problem.is_some() { DEADLINE_CHECK } else { IDLE_CHECK };
        let active = timeout(patience, daemon.books.activity.notified()).await.is_ok();
        for _ in 0..SWEEPS_PER_PAUSE {
            sleep(TIDY_PAUSE / SWEEPS_PER_PAUSE).await;
            let evicted = daemon.sessions.evict();
            if !evicted.is_empty() {
                tokio::task::spawn_blocking(move || drop(evicted));
            }
        }
        let was = std::mem::replace(&mut problem, daemon.books.store.problem());
        if was.is_some() && problem.is_none() {
            daemon.enter_owed_results().await;
        }
        if (active || was != problem) && daemon.counters.consoles.load(Relaxed) > 0 {
            daemon.queue.announce(daemon.status());
        }
        let head = daemon.books.store.head().0;
        let snapshot_is_due = head >= snapshot_at + SNAPSHOT_EVERY;
        snapshot_at = if snapshot_is_due { head } else { snapshot_at };
        let daemon = daemon.clone();
        let _ = tokio::task::spawn_blocking(move || {
            daemon.agents.sweep();
            if snapshot_is_due {
                daemon.books.snapshot();
            }
        })
        .await;
    }
}
