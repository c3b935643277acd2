//! One connection to either socket: reads lines, starts their requests in order, and writes the replies.

use std::borrow::Cow;
use std::future::Future;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf, UCred};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio_util::sync::CancellationToken;

use super::{Daemon, limits};
use crate::protocol::VERSION;
use crate::protocol::rpc::{MAX_LINE_BYTES, RpcError};
use crate::text::json::mend;

const MIB: usize = 1 << 20;

/// A result as JSON, or why there is none.
pub type Reply = Result<Box<RawValue>, RpcError>;

/// What one socket offers.
pub trait Service: Send + Sync + Sized + 'static {
    type Request: Send;

    fn connections(daemon: &Daemon) -> &AtomicUsize;

    fn admit(daemon: Arc<Daemon>, peer: UCred, link: Link) -> impl Future<Output = Result<Self, RpcError>> + Send;

    /// `None` for a method that it does not have.
    fn parse(method: &str, params: &str) -> Option<Result<Self::Request, RpcError>>;

    /// `heavy` requests must not be worked on in the runtime's thread.
    fn serve(&self, request: Self::Request, heavy: bool) -> impl Future<Output = Reply> + Send;
}

/// A service's side of its connection.
#[derive(Clone)]
pub struct Link {
    /// Cancelled once the peer has hung up.
    pub gone: CancellationToken,
    outbox: mpsc::WeakSender<String>,
}

impl Link {
    /// Sends a notification, waiting while the peer does not read. False once it is gone.
    pub async fn notify(&self, method: &str, params: &impl Serialize) -> bool {
        let (Ok(params), Some(outbox)) = (serde_json::to_string(params), self.outbox.upgrade()) else { return false };
        outbox.send(format!("{{\"jsonrpc\":\"2.0\",\"method\":\"{method}\",\"params\":{params}}}\n")).await.is_ok()
    }
}

pub fn reply(result: &impl Serialize) -> Reply {
    serde_json::value::to_raw_value(result).map_err(|error| RpcError::new(RpcError::INTERNAL, error))
}

pub fn params<T: DeserializeOwned>(json: &str) -> Result<T, RpcError> {
    // Mending half a surrogate pair and tracking the path are slower, so they are done only after a failure.
    serde_json::from_str(json).or_else(|_| {
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&mend(json.as_bytes())))
            .map_err(|error| RpcError::new(RpcError::BAD_PARAMS, format!("bad parameters: {error}")))
    })
}

/// Runs `work` off the runtime's thread.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, RpcError> + Send + 'static,
) -> Result<T, RpcError> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| Err(internal()))
}

pub fn internal() -> RpcError {
    RpcError::new(RpcError::INTERNAL, "the daemon failed on this request; its log says where")
}

pub async fn accept<S: Service>(daemon: Arc<Daemon>, listener: UnixListener) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => _ = tokio::spawn(converse::<S>(daemon.clone(), stream)),
            Err(error) => {
                // Usually out of descriptors, which passes as connections close.
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

async fn converse<S: Service>(daemon: Arc<Daemon>, stream: UnixStream) {
    let Ok(peer) = stream.peer_cred() else { return };
    let (input, output) = stream.into_split();
    let (outbox, replies) = mpsc::channel(limits::IN_FLIGHT);
    let link = Link { gone: CancellationToken::new(), outbox: outbox.downgrade() };
    let _gone = link.gone.clone().drop_guard();
    tokio::spawn(write_replies(output, replies, link.gone.clone()));

    let admitted = match S::connections(&daemon).fetch_add(1, Relaxed) < limits::CONNECTIONS {
        true => S::admit(daemon.clone(), peer, link).await,
        false => Err(limits::exceeded(format!("this socket already has {} connections", limits::CONNECTIONS))),
    };
    match admitted {
        Ok(service) => {
            read_requests(&daemon, Arc::new(service), BufReader::with_capacity(16 << 10, input), &outbox).await
        }
        Err(refusal) => _ = outbox.send(frame(&daemon, "null", Err(refusal))).await,
    }
    S::connections(&daemon).fetch_sub(1, Relaxed);
}

async fn read_requests<S: Service>(
    daemon: &Arc<Daemon>,
    service: Arc<S>,
    mut input: BufReader<OwnedReadHalf>,
    outbox: &mpsc::Sender<String>,
) {
    while let Ok(slot) = outbox.clone().reserve_owned().await {
        let Some(line) = read_line(daemon, &mut input).await.filter(|_| !daemon.stopping.is_cancelled()) else {
            return;
        };
        let (heavy, memory, parsed) = match line {
            Err(refusal) => (false, None, Err(refusal)),
            Ok((line, _)) if line.trim_ascii().is_empty() => continue,
            Ok((line, memory)) if line.len() < limits::HEAVY_BYTES => (false, memory, parse::<S>(&line)),
            Ok((line, memory)) => (true, memory, blocking(move || parse::<S>(&line)).await),
        };
        let (id, request) = parsed.unwrap_or_else(|error| (Some("null".into()), Err(error)));
        let (daemon, service) = (daemon.clone(), service.clone());
        daemon.counters.requests.fetch_add(1, Relaxed);
        // Tasks start in the order of spawning, and each first queues for its session: that is the order of arrival.
        tokio::spawn(async move {
            let answer = async { service.serve(request?, heavy).await }.await;
            drop(memory);
            daemon.counters.requests.fetch_sub(1, Relaxed);
            daemon.linger.extend();
            id.map(|id| slot.send(frame(&daemon, &id, answer)))
        });
        if !input.buffer().is_empty() {
            // A flood on one connection takes turns with the others.
            tokio::task::yield_now().await;
        }
    }
}

/// A line and its share of the memory for long lines; `None` at the end of the input.
async fn read_line(
    daemon: &Daemon,
    input: &mut BufReader<OwnedReadHalf>,
) -> Option<Result<(Vec<u8>, Option<OwnedSemaphorePermit>), RpcError>> {
    let (mut line, mut memory) = (Vec::new(), None::<OwnedSemaphorePermit>);
    let mut step = limits::HEAVY_BYTES * 2;
    let refusal = loop {
        let read = input.take(step as u64).read_until(b'\n', &mut line).await.ok()?;
        if read < step || line.ends_with(b"\n") {
            return (!line.is_empty()).then_some(Ok((line, memory)));
        }
        if line.len() > MAX_LINE_BYTES {
            break format!("a line is longer than {} MiB", MAX_LINE_BYTES / MIB);
        }
        match (daemon.line_budget.clone().try_acquire_owned(), &mut memory) {
            (Ok(more), Some(held)) => held.merge(more),
            (Ok(first), None) => memory = Some(first),
            (Err(_), _) => {
                break format!("{} MiB of long lines are already in flight; try again", limits::LINE_MEMORY_MIB);
            }
        }
        step = MIB.min(MAX_LINE_BYTES + 1 - line.len());
        tokio::task::yield_now().await;
    };
    drop(memory);
    while !line.ends_with(b"\n") && !line.is_empty() {
        line = Vec::new();
        input.take(MIB as u64).read_until(b'\n', &mut line).await.ok()?;
    }
    Some(Err(limits::exceeded(refusal)))
}

#[derive(Deserialize)]
#[serde(expecting = "one JSON-RPC request")]
struct Envelope<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    method: Option<Cow<'a, str>>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

/// The id to answer under (none for a notification) and the request; an error if not even the id can be read.
type Parsed<S> = Result<(Option<String>, Result<<S as Service>::Request, RpcError>), RpcError>;

fn parse<S: Service>(line: &[u8]) -> Parsed<S> {
    let not_json =
        |cause: &dyn std::fmt::Display| RpcError::new(RpcError::NOT_JSON, format!("the line is not JSON: {cause}"));
    let bad_request =
        |cause: &dyn std::fmt::Display| RpcError::new(RpcError::BAD_REQUEST, format!("bad request: {cause}"));
    let line = str::from_utf8(line).map_err(|error| not_json(&error))?;
    if line.trim_start().starts_with('[') {
        return Err(bad_request(&"batches are not supported; send one request a line"));
    }
    let Envelope { id, method, params } = serde_json::from_str(line)
        .map_err(|error| if error.is_data() { bad_request(&error) } else { not_json(&error) })?;
    let request = match (method, params.map_or("{}", RawValue::get)) {
        (None, _) => Err(bad_request(&"it has no method")),
        (_, params) if !params.starts_with('{') => Err(RpcError::new(RpcError::BAD_PARAMS, "params must be an object")),
        (Some(method), params) => S::parse(&method, params).unwrap_or_else(|| {
            let message = format!("this socket of secondkey {VERSION} has no method {method:?}");
            Err(RpcError::new(RpcError::UNKNOWN_METHOD, message))
        }),
    };
    Ok((id.map(RawValue::get).or(request.is_err().then_some("null")).map(str::to_owned), request))
}

fn frame(daemon: &Daemon, id: &str, answer: Reply) -> String {
    let (key, json) = match answer {
        Ok(result) => ("result", Box::<str>::from(result).into_string()),
        Err(RpcError { code, message }) => {
            daemon.counters.errors.fetch_add(1, Relaxed);
            ("error", serde_json::json!({"code": code, "message": message, "data": {"version": VERSION}}).to_string())
        }
    };
    ["{\"jsonrpc\":\"2.0\",\"id\":", id, ",\"", key, "\":", &json, "}\n"].concat()
}

async fn write_replies(mut output: OwnedWriteHalf, mut replies: mpsc::Receiver<String>, gone: CancellationToken) {
    while let Some(line) = replies.recv().await {
        if output.write_all(line.as_bytes()).await.is_err() {
            return gone.cancel();
        }
    }
}
