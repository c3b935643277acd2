//! `prune`: erases sessions while none of them can act.

use super::Operator;
use crate::daemon::connection::blocking;
use crate::daemon::store::Store;
use crate::protocol::Resolution;
use crate::protocol::operator::{Prune, Pruned};
use crate::protocol::rpc::RpcError;

impl Operator {
    pub(super) async fn prune(&self, prune: Prune) -> Result<Pruned, RpcError> {
        let (daemon, by) = (self.daemon.clone(), self.actor.clone());
        let store = daemon.books.store.clone();
        // An earlier prune may have been cut short, and its sessions are no longer listed.
        self.look_up(Store::resume_erasures).await?;
        let mut sessions = match prune {
            Prune::Session(session) => vec![daemon.summary(&session).await?.session],
            Prune::IdleSince(since) => blocking(move || Ok(store.idle_sessions(since)?)).await?,
        };
        if sessions.is_empty() {
            return Ok(Pruned::default());
        }
        // Locked in one order, so that two prunes cannot wait for each other.
        sessions.sort();
        let mut held = Vec::new();
        for slot in sessions.iter().map(|session| daemon.sessions.slot(session)) {
            held.push((slot.lock().await, slot));
        }
        let erase = blocking(move || {
            for (live, slot) in held.iter_mut().filter(|(live, _)| !live.rows.is_empty()) {
                daemon.work_on(slot, live, |desk| {
                    let unsettled: Vec<_> = desk.session().unsettled().map(|record| record.decision).collect();
                    unsettled
                        .into_iter()
                        .try_for_each(|decision| desk.close(decision, Resolution::Withdrawn, None).map(drop))
                })?;
            }
            let erasure = daemon.books.erase(&sessions, &by)?;
            held.iter_mut().for_each(|(live, _)| {
                live.owed.clear();
                live.unload();
            });
            Ok(daemon.books.store.finish_erasure(erasure)?)
        });
        erase.await
    }
}
