//! The methods of `operator.sock`, and who may use them.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use tokio::net::unix::UCred;

use super::case::marks_digest;
use super::connection::{Link, Reply, Service, blocking, params, reply};
use super::escalations::conflict;
use super::peers::{self, Process};
use super::store::{Store, StoreError};
use super::{Daemon, limits};
use crate::guard::event::{Controlled, Forgotten};
use crate::guard::{Event, Stamp};
use crate::protocol::operator::*;
use crate::protocol::rpc::{Done, RpcError};
use crate::protocol::{Actor, Control, Resolution};

mod prune;
mod watch;

pub enum Request {
    Status,
    Pending,
    Watch,
    Case(GetCase),
    Approve(Approve),
    Deny(Deny),
    Sessions(GetSessions),
    Session(GetSession),
    Control(ControlSession),
    History(GetHistory),
    Stats(GetStats),
    Replay(Replay),
    Learned,
    Forget(Forget),
    Checkpoint,
    Prune(Prune),
    Stop,
}

pub struct Operator {
    daemon: Arc<Daemon>,
    link: Link,
    actor: Actor,
    ancestors: Vec<Process>,
}

fn forbidden(message: impl ToString) -> RpcError {
    RpcError::new(RpcError::FORBIDDEN, message)
}

impl Service for Operator {
    type Request = Request;

    fn connections(daemon: &Daemon) -> &AtomicUsize {
        &daemon.counters.operators
    }

    async fn admit(daemon: Arc<Daemon>, peer: UCred, link: Link) -> Result<Self, RpcError> {
        let uid = peer.uid();
        if uid != 0 && uid != rustix::process::geteuid().as_raw() {
            return Err(forbidden("only the daemon's own user can be an operator"));
        }
        let identify = blocking(move || {
            // A peer outside our pid namespace has no pid here, and no process in here is its ancestor.
            let pid = peer.pid().and_then(|pid| u32::try_from(pid).ok()).filter(|pid| *pid != 0);
            let lineage: Vec<_> = pid.into_iter().flat_map(peers::lineage).map(|ancestor| ancestor.process).collect();
            if pid.is_some() && lineage.is_empty() {
                return Err(forbidden("the process that connected has ended, so its parents cannot be checked"));
            }
            Ok((peers::user_name(uid), lineage.into_iter().skip(1).collect()))
        });
        let (user, ancestors) = identify.await?;
        Ok(Self { daemon, link, actor: Actor::Operator { user, uid }, ancestors })
    }

    fn parse(method: &str, json: &str) -> Option<Result<Request, RpcError>> {
        Some(match method {
            "status" => Ok(Request::Status),
            "pending" => Ok(Request::Pending),
            "watch" => Ok(Request::Watch),
            "case" => params(json).map(Request::Case),
            "approve" => params(json).map(Request::Approve),
            "deny" => params(json).map(Request::Deny),
            "sessions" => params(json).map(Request::Sessions),
            "session" => params(json).map(Request::Session),
            "control" => params(json).map(Request::Control),
            "history" => params(json).map(Request::History),
            "stats" => params(json).map(Request::Stats),
            "replay" => params(json).map(Request::Replay),
            "learned" => Ok(Request::Learned),
            "forget" => params(json).map(Request::Forget),
            "checkpoint" => Ok(Request::Checkpoint),
            "prune" => params(json).map(Request::Prune),
            "stop" => Ok(Request::Stop),
            _ => return None,
        })
    }

    async fn serve(&self, request: Request, _heavy: bool) -> Reply {
        let (daemon, by) = (&self.daemon, self.actor.clone());
        if let Some((pid, _)) = daemon.agents.first_of(&self.ancestors).filter(|_| !matches!(request, Request::Status))
        {
            tracing::warn!(agent = pid, "refused an operator that an agent had started");
            return Err(forbidden(format!(
                "this process was started by an agent (pid {pid}); use a terminal of your own"
            )));
        }
        let receipt = |stamp: Stamp| reply(&Receipt { entry: stamp.entry });
        match request {
            Request::Status => reply(&daemon.status()),
            Request::Pending => reply(&daemon.queue.rows()),
            Request::Watch => reply(&self.watch()),
            Request::Case(GetCase { decision }) => daemon.case(decision).await,
            Request::Approve(approve) => {
                let session = daemon.session_of(approve.decision)?;
                receipt(daemon.at_desk(&session, true, |desk| desk.approve(by, approve)).await?)
            }
            Request::Deny(Deny { decision, note }) => {
                let session = daemon.session_of(decision)?;
                receipt(daemon.at_desk(&session, false, move |desk| desk.deny(decision, by, note)).await?)
            }
            Request::Sessions(GetSessions { limit }) => self.look_up(move |store| store.sessions(limit)).await,
            Request::Session(request) => daemon.session_detail(request).await,
            Request::Control(request) => receipt(self.control(request).await?),
            Request::History(page) => {
                self.look_up(move |store| store.history(&GetHistory { limit: page.limit.min(limits::PAGE), ..page }))
                    .await
            }
            Request::Stats(request) => {
                let now = daemon.books.clock.now();
                self.look_up(move |store| store.stats(&request, now)).await
            }
            Request::Replay(Replay { decision }) => daemon.replay(decision).await,
            Request::Learned => reply(&daemon.books.shared.lock().learner.rules()),
            Request::Forget(Forget { rule }) => receipt(self.forget(rule).await?),
            Request::Checkpoint => self.look_up(Store::checkpoint).await,
            Request::Prune(prune) => reply(&self.prune(prune).await?),
            Request::Stop => {
                daemon.stopping.cancel();
                reply(&Done {})
            }
        }
    }
}

impl Operator {
    async fn look_up<T: serde::Serialize>(
        &self,
        read: impl FnOnce(&Store) -> Result<T, StoreError> + Send + 'static,
    ) -> Reply {
        let store = self.daemon.books.store.clone();
        blocking(move || reply(&read(&store)?)).await
    }

    async fn control(&self, ControlSession { session, control, digest }: ControlSession) -> Result<Stamp, RpcError> {
        self.daemon.summary(&session).await?;
        let by = self.actor.clone();
        let work = self.daemon.at_desk(&session, false, move |desk| {
            if digest.is_some_and(|shown| shown != marks_digest(desk.session())) {
                return Err(conflict("this session's marks have changed since they were shown; look at them again"));
            }
            if let Control::Revoke(given_on) = control
                && !desk.session().grants.iter().any(|grant| grant.decision == given_on && grant.is_live(desk.now))
            {
                return Err(conflict(format!("this session has no grant given on {given_on}")));
            }
            let session = desk.session().id.clone();
            let stamp = desk.record_synced(Event::Control(Controlled { session, by, control }))?;
            let stopped =
                desk.session().unsettled().filter(|record| control == Control::Stop && record.has_side_effect());
            for decision in stopped.map(|record| record.decision).collect::<Vec<_>>() {
                desk.close(decision, Resolution::Denied, Some("An operator has stopped this session."))?;
            }
            Ok(stamp)
        });
        work.await
    }

    async fn forget(&self, rule: String) -> Result<Stamp, RpcError> {
        let books = &self.daemon.books;
        if !books.shared.lock().learner.rules().iter().any(|learned| learned.id == rule) {
            return Err(RpcError::new(RpcError::NOT_FOUND, format!("there is no learned rule {rule:?}")));
        }
        let stamp = books.record(books.clock.now(), &Event::Forget(Forgotten { by: self.actor.clone(), rule }))?;
        books.store.durable(stamp.entry, false).await?;
        Ok(stamp)
    }
}
