//! `watch`: a console's snapshot, and the news after it.

use std::sync::atomic::Ordering::Relaxed;

use tokio::sync::broadcast::error::RecvError;

use super::Operator;
use crate::daemon::Daemon;
use crate::protocol::operator::{News, Snapshot};
use crate::protocol::views::Row;

impl Operator {
    pub(super) fn watch(&self) -> Snapshot {
        let (daemon, link, operator) = (self.daemon.clone(), self.link.clone(), self.actor.to_string());
        let snapshot = move |daemon: &Daemon, pending: Vec<Row>| Snapshot {
            operator: operator.clone(),
            status: daemon.status(),
            pending,
        };
        daemon.counters.consoles.fetch_add(1, Relaxed);
        let (pending, mut news) = daemon.queue.subscribe();
        let first = snapshot(&daemon, pending);
        // Spawned after this request's task, which sends its reply before it yields: no news overtakes the snapshot.
        tokio::spawn(async move {
            let relay = async {
                loop {
                    let item = match news.recv().await {
                        Ok(item) => item,
                        Err(RecvError::Closed) => return,
                        Err(RecvError::Lagged(_)) => {
                            let pending;
                            (pending, news) = daemon.queue.subscribe();
                            News::Snapshot(snapshot(&daemon, pending).into())
                        }
                    };
                    if !link.notify("news", &item).await {
                        return;
                    }
                }
            };
            link.gone.run_until_cancelled(relay).await;
            daemon.counters.consoles.fetch_sub(1, Relaxed);
        });
        first
    }
}
