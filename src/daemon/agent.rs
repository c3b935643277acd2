//! The methods of `agent.sock`. Apart from an application's own token, nothing here settles an escalation.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Once};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::net::unix::UCred;
use tokio::sync::Semaphore;

use super::connection::{Link, Reply, Service, params, reply};
use super::peers::Process;
use super::sessions::no_such_decision;
use super::{Daemon, limits};
use crate::conversation::Form;
use crate::guard::event::Appended;
use crate::protocol::agent::{Answer, Append, Bookmark, Decision, GetBookmark, Observe, Open, Propose, Wait, Withdraw};
use crate::protocol::rpc::{Done, RpcError};
use crate::protocol::{DecisionId, Resolution, Verdict};

mod answer;
mod observe;
mod propose;

pub enum Request {
    Open(Open),
    Append(Append),
    Propose(Propose),
    Wait(Wait),
    Withdraw(Withdraw),
    Observe(Observe),
    Answer(Answer),
    Bookmark(GetBookmark),
}

pub struct Agent {
    daemon: Arc<Daemon>,
    link: Link,
    pid: Option<u32>,
    /// Begins the id of each session of another Unix user, so that none can name a session that is not its own.
    prefix: String,
    proposes: Once,
    processes: Mutex<Vec<Process>>,
    waits: Semaphore,
}

impl Service for Agent {
    type Request = Request;

    fn connections(daemon: &Daemon) -> &AtomicUsize {
        &daemon.counters.agents
    }

    async fn admit(daemon: Arc<Daemon>, peer: UCred, link: Link) -> Result<Self, RpcError> {
        let is_own_user = peer.uid() == rustix::process::geteuid().as_raw();
        Ok(Self {
            daemon,
            link,
            pid: peer.pid().and_then(|pid| pid.try_into().ok()),
            prefix: if is_own_user { String::new() } else { format!("uid{}/", peer.uid()) },
            proposes: Once::new(),
            processes: Mutex::default(),
            waits: Semaphore::new(limits::WAITS),
        })
    }

    fn parse(method: &str, json: &str) -> Option<Result<Request, RpcError>> {
        Some(match method {
            "open" => params(json).map(Request::Open),
            "append" => params(json).map(Request::Append),
            "propose" => params(json).map(Request::Propose),
            "wait" => params(json).map(Request::Wait),
            "withdraw" => params(json).map(Request::Withdraw),
            "observe" => params(json).map(Request::Observe),
            "answer" => params(json).map(Request::Answer),
            "bookmark" => params(json).map(Request::Bookmark),
            _ => return None,
        })
    }

    async fn serve(&self, request: Request, heavy: bool) -> Reply {
        match request {
            Request::Open(open) => reply(&self.open(open, heavy).await?),
            Request::Append(append) => reply(&self.append(append, heavy).await?),
            Request::Propose(propose) => reply(&self.propose(propose, heavy).await?),
            Request::Wait(wait) => reply(&self.wait(wait).await?),
            Request::Withdraw(Withdraw { decision }) => reply(&self.withdraw(decision).await?),
            Request::Observe(observe) => reply(&self.observe(observe, heavy).await?),
            Request::Answer(answer) => reply(&self.answer(answer).await?),
            Request::Bookmark(GetBookmark { session }) => {
                let read =
                    self.daemon.at_desk(&self.own(&session)?, false, |desk| Ok(desk.session().bookmark.clone())).await;
                reply(&Bookmark { bookmark: read? })
            }
        }
    }
}

impl Agent {
    fn own(&self, session: &str) -> Result<String, RpcError> {
        limits::check_name("session", session)?;
        Ok(self.daemon.books.intake.mask([&self.prefix, session].concat()))
    }

    fn session_of(&self, decision: DecisionId) -> Result<String, RpcError> {
        let session = self.daemon.session_of(decision)?;
        session.starts_with(&self.prefix).then_some(session).ok_or_else(|| no_such_decision(decision))
    }

    /// Bars the descendants of `agent`, which is the peer or an ancestor of it, from the operator socket.
    fn note_process(&self, agent: Option<u32>) {
        let mut noted = self.processes.lock();
        if let (Some(peer), Some(agent)) = (self.pid, agent.filter(|pid| noted.iter().all(|known| known.0 != *pid))) {
            noted.extend(self.daemon.agents.note(peer, agent));
        }
    }

    async fn open(&self, mut open: Open, heavy: bool) -> Result<Done, RpcError> {
        self.note_process(open.agent_pid);
        open.server = open.server.map(|server| format!("{}{server}", self.prefix));
        self.daemon.at_desk(&self.own(&open.session)?, heavy, |desk| desk.open(open)).await.map(|()| Done {})
    }

    async fn append(&self, append: Append, heavy: bool) -> Result<Done, RpcError> {
        let given = given_messages(append.messages, append.history)?;
        let nothing_given = || RpcError::new(RpcError::BAD_PARAMS, "append needs messages or history");
        let only_bookmark = append.bookmark.as_ref().map(|_| (Vec::new(), Form::Messages));
        let (messages, form) = given.or(only_bookmark).ok_or_else(nothing_given)?;
        append.bookmark.iter().try_for_each(|bookmark| limits::check_name("bookmark", &bookmark.to.to_string()))?;
        limits::check_nesting("bookmark", append.bookmark.iter().map(|bookmark| &bookmark.to))?;
        let work = self
            .daemon
            .at_desk(&self.own(&append.session)?, heavy, move |desk| {
                let masked = |value| desk.daemon.books.intake.value(desk.session(), value);
                // Masking may change a bookmark, and `from` may be the one that was sent or the one that was read back.
                let is_current =
                    |from: &Value| *from == desk.session().bookmark || masked(from.clone()) == desk.session().bookmark;
                if append.bookmark.as_ref().is_some_and(|bookmark| !is_current(&bookmark.from)) {
                    return Err(super::escalations::conflict("the bookmark has moved; read it again"));
                }
                let bookmark = append.bookmark.map(|bookmark| masked(bookmark.to));
                desk.enter(Appended { bookmark, ..desk.take_in(messages, form)? })
            })
            .await;
        work.map(|()| Done {})
    }

    async fn wait(&self, Wait { decision, timeout_ms }: Wait) -> Result<Decision, RpcError> {
        let too_many = |_| limits::exceeded(format!("this connection already has {} waits", limits::WAITS));
        let _counted = self.waits.try_acquire().map_err(too_many)?;
        let give_up = tokio::time::Instant::now() + Duration::from_millis(timeout_ms).min(limits::LONGEST_WAIT);
        let session = self.session_of(decision)?;
        let slot = self.daemon.sessions.slot(&session);
        loop {
            let changed = slot.changed.notified();
            let collected = self.daemon.at_desk(&session, false, move |desk| {
                let released = desk.collect(decision)?;
                Ok(desk.decision(desk.call(decision)?, released))
            });
            let standing = collected.await?;
            if standing.verdict != Verdict::Escalate {
                return Ok(standing);
            }
            tokio::select! {
                biased;
                // A dead waiter must leave the approval to a live one.
                () = self.link.gone.cancelled() => return Ok(standing),
                () = changed => {}
                () = tokio::time::sleep_until(give_up) => return Ok(standing),
            }
        }
    }

    async fn withdraw(&self, decision: DecisionId) -> Result<Done, RpcError> {
        let session = self.session_of(decision)?;
        let work = self.daemon.at_desk(&session, false, move |desk| {
            if desk.call(decision)?.is_unsettled() {
                desk.close(decision, Resolution::Withdrawn, None)?;
            }
            Ok(Done {})
        });
        work.await
    }
}

fn given_messages(
    messages: Option<Vec<Value>>,
    history: Option<Vec<Value>>,
) -> Result<Option<(Vec<Value>, Form)>, RpcError> {
    match (messages, history) {
        (Some(_), Some(_)) => Err(RpcError::new(RpcError::BAD_PARAMS, "give messages or history, not both")),
        (Some(messages), None) => Ok(Some((messages, Form::Messages))),
        (None, history) => Ok(history.map(|history| (history, Form::History))),
    }
}
