//! The connection that watches the daemon, and the requests made of it.

use std::mem::discriminant;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;
use std::time::Duration;

use crate::console::event::{Event, Failure, Order, Query, Reply};
use crate::console::layout::{CaseSheet, SessionSheet};
use crate::ledger;
use crate::protocol::operator::{GetCase, GetLearned, GetSessions, News, Receipt, Replay, Snapshot, Watch};
use crate::protocol::{Client, ClientError};

const FIRST_RETRY: Duration = Duration::from_millis(250);
const SLOWEST_RETRY: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(30);
const MOST_SESSIONS: usize = 500;
const ENTRIES_A_PAGE: usize = 300;

/// Each kind of request has a thread of its own, so that a slow search delays neither a case nor an answer.
pub struct Link {
    socket: Arc<Path>,
    events: SyncSender<Event>,
    cases: Sender<Query>,
    lists: Sender<Query>,
    searches: Sender<Query>,
}

impl Link {
    /// Fails if the daemon cannot be watched now. After that, it reconnects by itself.
    pub fn open(socket: &Path, events: &SyncSender<Event>) -> Result<(Self, Snapshot), ClientError> {
        let socket: Arc<Path> = socket.into();
        let (client, snapshot) = attach(&socket)?;
        let (path, news) = (socket.clone(), events.clone());
        thread::spawn(move || watch(client, &path, &news));
        let [cases, lists, searches] = [(); 3].map(|()| {
            let ((lane, queries), socket, events) = (mpsc::channel(), socket.clone(), events.clone());
            thread::spawn(move || serve(&queries, &socket, &events));
            lane
        });
        Ok((Self { socket, events: events.clone(), cases, lists, searches }, snapshot))
    }

    pub fn ask(&self, query: Query) {
        let lane = match query {
            Query::Case { .. } => &self.cases,
            Query::Sessions | Query::Session { .. } | Query::Learned | Query::Stats(_) => &self.lists,
            Query::History(_) | Query::Replay(_) | Query::Links { .. } => &self.searches,
        };
        lane.send(query).ok();
    }

    pub fn send(&self, order: Order) {
        let (socket, events) = (self.socket.clone(), self.events.clone());
        thread::spawn(move || {
            let result = carry_out(&socket, &order);
            events.send(Event::Done(order, result)).ok();
        });
    }
}

/// Every request gets a new connection: a kept one may lead to a daemon that has since been restarted.
fn connect(socket: &Path) -> Result<Client, ClientError> {
    let client = Client::connect(socket)?;
    client.set_timeout(Some(PATIENCE))?;
    Ok(client)
}

fn attach(socket: &Path) -> Result<(Client, Snapshot), ClientError> {
    let mut client = connect(socket)?;
    let snapshot = client.request(&Watch {})?;
    client.set_timeout(None)?;
    Ok((client, snapshot))
}

fn retry_delays() -> impl Iterator<Item = Duration> {
    std::iter::successors(Some(FIRST_RETRY), |delay| Some((*delay * 2).min(SLOWEST_RETRY)))
}

/// Ends when the console has.
fn watch(mut client: Client, socket: &Path, events: &SyncSender<Event>) -> Option<()> {
    loop {
        let mut error = loop {
            match client.news() {
                Ok(news) => events.send(Event::News(news)).ok()?,
                Err(error) => break error,
            }
        };
        for retry_in in retry_delays() {
            let why = match error {
                ClientError::Unreachable { .. } => "no daemon answers; `secondkey start` starts one".into(),
                other => other.to_string(),
            };
            events.send(Event::LinkLost { why, retry_in }).ok()?;
            thread::sleep(retry_in);
            match attach(socket) {
                Ok((again, snapshot)) => {
                    client = again;
                    events.send(Event::News(News::Snapshot(Box::new(snapshot)))).ok()?;
                    break;
                }
                Err(next) => error = next,
            }
        }
    }
}

/// Answers only the newest query of each kind, so that a held key builds up no backlog.
fn serve(queries: &Receiver<Query>, socket: &Path, events: &SyncSender<Event>) -> Option<()> {
    loop {
        let mut due = vec![queries.recv().ok()?];
        for newer in queries.try_iter() {
            due.retain(|older| discriminant(older) != discriminant(&newer));
            due.push(newer);
        }
        for query in due {
            let reply = fetch(socket, &query).map_err(|error| error.to_string());
            events.send(Event::Reply(query, reply)).ok()?;
        }
    }
}

fn fetch(socket: &Path, query: &Query) -> anyhow::Result<Reply> {
    Ok(match query {
        &Query::Case { decision, width } => {
            Reply::Case(Box::new(CaseSheet::new(connect(socket)?.request(&GetCase { decision })?, width)))
        }
        Query::Sessions => Reply::Sessions(connect(socket)?.request(&GetSessions { limit: MOST_SESSIONS })?),
        Query::Session { request, width, clock } => {
            Reply::Session(Box::new(SessionSheet::new(connect(socket)?.request(request)?, *width, clock)))
        }
        Query::History(request) => Reply::History(connect(socket)?.request(request)?),
        Query::Stats(request) => Reply::Stats(connect(socket)?.request(request)?),
        &Query::Replay(decision) => Reply::Replayed(connect(socket)?.request(&Replay { decision })?),
        Query::Learned => Reply::Learned(connect(socket)?.request(&GetLearned {})?),
        Query::Links { ledger, before } => {
            Reply::Links(ledger::envelopes(Path::new(ledger), Some(*before), ENTRIES_A_PAGE)?)
        }
    })
}

fn carry_out(socket: &Path, order: &Order) -> Result<Receipt, Failure> {
    let mut client = connect(socket).map_err(|error| Failure::Refused(error.to_string()))?;
    let receipt = match order {
        Order::Approve(request) => client.request(request),
        Order::Deny(request) => client.request(request),
        Order::Control(request) => client.request(request),
        Order::Forget(request) => client.request(request),
    };
    receipt.map_err(|error| match error {
        ClientError::Refused(refusal) => Failure::Refused(refusal.message),
        other => Failure::Unknown(other.to_string()),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn retries_double_from_a_quarter_of_a_second_up_to_five() {
        let delays: Vec<_> = super::retry_delays().take(7).map(|delay| delay.as_millis()).collect();
        assert_eq!(delays, [250, 500, 1000, 2000, 4000, 5000, 5000]);
    }
}
