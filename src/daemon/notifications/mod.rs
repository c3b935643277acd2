//! Tells people of escalations: on the desktop, and through the policy's own command.

mod command;
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(not(target_os = "macos"), path = "freedesktop.rs")]
mod desktop;
mod notice;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::sync::{Semaphore, broadcast};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::notice::Notice;
use super::Daemon;
use crate::protocol::operator::News;
use crate::protocol::views::Row;
use crate::protocol::{Actor, DecisionId};

/// Escalations this close together are one burst, and one that is settled within it is never announced.
const GATHER: Duration = Duration::from_millis(300);
/// More notifications than this on screen are folded into one.
const MOST_ON_SCREEN: usize = 3;
const COMMANDS_AT_ONCE: usize = 8;

/// A notification on screen, and the calls that it stands for.
struct Shown {
    decisions: BTreeSet<DecisionId>,
    close: CancellationToken,
}

pub async fn run(daemon: Arc<Daemon>, mut news: broadcast::Receiver<News>) {
    let (mut announced, mut shown, mut on_screen) = (BTreeSet::new(), Vec::<Shown>::new(), JoinSet::new());
    let commands = Arc::new(Semaphore::new(COMMANDS_AT_ONCE));
    let announce = async {
        daemon.counters.desktop.store(desktop::is_there().await, Relaxed);
        loop {
            if matches!(news.recv().await, Ok(News::Status(_))) {
                continue;
            }
            tokio::time::sleep(GATHER).await;
            let rows;
            (rows, news) = daemon.queue.subscribe();
            let waiting: BTreeSet<_> = rows.iter().map(|row| row.decision).collect();
            shown.retain_mut(|notification| notification.keep_for(&waiting));
            let arrived = rows.into_iter().filter(|row| !announced.contains(&row.decision));
            let mut for_desktop = Vec::new();
            for row in arrived {
                let chosen = daemon.at_desk(&row.session, false, |desk| desk.in_force()).await;
                let escalation = chosen.map(|in_force| in_force.policy.escalation.clone()).unwrap_or_default();
                tokio::spawn(command::run(escalation.command, row.clone(), commands.clone()));
                for_desktop.extend(escalation.desktop.then_some(row));
            }
            announced = waiting;
            if let Some((notice, decisions)) = plan(&for_desktop, &mut shown) {
                let close = daemon.stopping.child_token();
                on_screen.spawn(show(daemon.clone(), notice, close.clone()));
                shown.push(Shown { decisions, close });
            }
            while on_screen.try_join_next().is_some() {}
        }
    };
    daemon.stopping.run_until_cancelled(announce).await;
    while on_screen.join_next().await.is_some() {}
}

impl Shown {
    /// Closes the notification once none of its calls is waiting; false then.
    fn keep_for(&mut self, waiting: &BTreeSet<DecisionId>) -> bool {
        self.decisions.retain(|decision| waiting.contains(decision));
        if self.decisions.is_empty() {
            self.close.cancel();
        }
        !self.close.is_cancelled()
    }
}

/// The one notification for these arrivals. A burst takes the place of all that are on screen.
fn plan(arrived: &[Row], shown: &mut Vec<Shown>) -> Option<(Notice, BTreeSet<DecisionId>)> {
    let is_folded = shown.len() >= MOST_ON_SCREEN || shown.iter().any(|notification| notification.decisions.len() > 1);
    let mut decisions: BTreeSet<_> = arrived.iter().map(|row| row.decision).collect();
    match arrived {
        [] => None,
        [row] if !is_folded => Some((Notice::of_one(row), decisions)),
        _ => {
            for replaced in shown.drain(..) {
                replaced.close.cancel();
                decisions.extend(replaced.decisions);
            }
            Some((Notice::of_many(decisions.len(), arrived), decisions))
        }
    }
}

/// Any process of the user can press a notification's button, so the only one is Deny.
async fn show(daemon: Arc<Daemon>, notice: Notice, close: CancellationToken) {
    let denied = desktop::show(&notice, &close, |reached| daemon.counters.desktop.store(reached, Relaxed)).await;
    close.cancel();
    if let Some(decision) = notice.deniable.filter(|_| denied)
        && let Ok(session) = daemon.session_of(decision)
        && let Err(error) =
            daemon.at_desk(&session, false, move |desk| desk.deny(decision, Actor::Notification, None)).await
    {
        tracing::info!(%decision, %error, "a notification's Deny came too late");
    }
}
