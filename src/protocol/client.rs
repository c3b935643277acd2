//! A blocking client of either socket.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::operator::News;
use super::rpc::{Request, RpcError};

/// Why a request to the daemon failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    #[error("no daemon answers at {}: {cause}; start one with `secondkey start`", path.display())]
    Unreachable { path: PathBuf, cause: io::Error },
    #[error("the daemon could not be started: {0}")]
    NotStarted(String),
    #[error("the connection to the daemon was lost: {0}")]
    Lost(#[from] io::Error),
    #[error(
        "the daemon's reply is not one that secondkey {version} knows ({0}); restart it with `secondkey stop`",
        version = super::VERSION
    )]
    Unreadable(#[from] serde_json::Error),
    #[error(transparent)]
    Refused(#[from] RpcError),
    #[error(transparent)]
    Edit(#[from] super::agent::UnknownPlaceholder),
    #[error("the call ran, but its result could not be checked: {0}")]
    Unreported(Box<Self>),
}

/// One connection, with one request at a time.
#[derive(Debug)]
pub struct Client {
    stream: BufReader<UnixStream>,
    last_id: u64,
}

#[derive(Serialize)]
struct Outgoing<'a, R> {
    jsonrpc: &'static str,
    id: u64,
    method: &'static str,
    params: &'a R,
}

#[derive(Deserialize)]
struct Incoming<T> {
    id: Option<u64>,
    result: Option<T>,
    error: Option<RpcError>,
    params: Option<News>,
}

impl Client {
    pub fn connect(socket: impl AsRef<Path>) -> Result<Self, ClientError> {
        let path = socket.as_ref();
        let stream =
            UnixStream::connect(path).map_err(|cause| ClientError::Unreachable { path: path.into(), cause })?;
        Ok(Self { stream: BufReader::new(stream), last_id: 0 })
    }

    /// Limits how long each read and write may block. After a time-out, connect again.
    pub fn set_timeout(&self, timeout: Option<Duration>) -> io::Result<()> {
        self.stream.get_ref().set_read_timeout(timeout)?;
        self.stream.get_ref().set_write_timeout(timeout)
    }

    pub fn request<R: Request>(&mut self, params: &R) -> Result<R::Reply, ClientError> {
        self.last_id += 1;
        let mut line = serde_json::to_vec(&Outgoing { jsonrpc: "2.0", id: self.last_id, method: R::METHOD, params })?;
        line.push(b'\n');
        let sent = self.stream.get_mut().write_all(&line);
        if sent.as_ref().is_err_and(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            sent?;
        }
        // A daemon that hung up on us has left its reason to be read.
        match self.read::<R::Reply>()? {
            Incoming { error: Some(error), .. } => Err(error.into()),
            Incoming { id, result: Some(result), .. } if id == Some(self.last_id) => Ok(result),
            _ => Err(io::Error::other("it answered another request").into()),
        }
    }

    /// Blocks until there is news. Only for a connection that has sent `watch`, and sends nothing more.
    pub fn news(&mut self) -> Result<News, ClientError> {
        self.read::<()>()?.params.ok_or_else(|| io::Error::other("it sent a reply in place of news").into())
    }

    fn read<T: serde::de::DeserializeOwned>(&mut self) -> Result<Incoming<T>, ClientError> {
        let mut line = Vec::new();
        self.stream.read_until(b'\n', &mut line)?;
        if !line.ends_with(b"\n") {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it hung up").into());
        }
        Ok(serde_json::from_slice(&line)?)
    }
}
