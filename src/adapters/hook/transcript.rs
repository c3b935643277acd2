//! Follows a host's transcript, the only place that says who wrote a prompt.
//!
//! The daemon keeps the place reached, and moves it together with the messages read. So a hook reads only what is
//! new, and of two hooks that run at once only one enters it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::input::{Event, Input, Ran};
use crate::adapters::Target;
use crate::adapters::json::mend;
use crate::adapters::link::Link;
use crate::adapters::words::{said, untrusted};
use crate::protocol::ClientError;
use crate::protocol::agent::{Append, GetBookmark, MoveBookmark};
use crate::protocol::rpc::RpcError;

/// How far back to read a transcript that was already long when first seen, between turns and in the middle of one.
const HISTORY_BYTES: u64 = 1 << 20;
const MID_TURN_HISTORY_BYTES: u64 = 64 << 10;
/// The most to enter in one request.
const BATCH_BYTES: u64 = 4 << 20;
/// Reading this much bookkeeping again costs less than a ledger entry to say that it was read.
const REREAD_BYTES: u64 = 16 << 10;
/// How long after a prompt event a call waits for that prompt's row.
const ROW_LAG: SignedDuration = SignedDuration::from_secs(3);
const MAX_SIDE_TRANSCRIPTS: usize = 16;

/// What the hooks of one session remember. It is written to the ledger, so it holds no text.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Mark {
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<u64>,
    /// The offsets in subagents' transcripts, by file name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sides: Vec<(String, u64)>,
    /// The last prompt event, until its row is read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub due: Option<Due>,
    /// For a host that writes a row again each time it changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_row: Option<String>,
    /// Fingerprints of approved calls that the host may ask about again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub approved: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Due {
    since: Timestamp,
    pub length: usize,
}

/// What a dialect takes from the new rows.
#[derive(Default)]
pub struct Reading {
    pub mark: Mark,
    /// No hook saw these rows happen, so their results are not recorded yet.
    pub is_history: bool,
    pub is_side: bool,
    /// Results that raised no hook.
    pub unhooked: Vec<Ran>,
    pub messages: Vec<Value>,
    bytes: u64,
}

impl Reading {
    pub fn said(&mut self, role: &str, text: &str) {
        if !text.trim().is_empty() {
            self.messages.push(said(role, text));
        }
    }

    pub fn untrusted(&mut self, source: &str, text: &str) {
        if !text.trim().is_empty() {
            self.messages.push(untrusted(source, text));
        }
    }
}

/// Enters all that was said since the last hook. Only a `live_host` can still be writing.
pub fn catch_up(link: &mut Link, target: &Target, input: &Input, live_host: bool) -> Result<Mark> {
    loop {
        let (stored, before) = load(link, &input.session)?;
        let mut reading = Reading { mark: before.clone(), is_side: input.side_transcript, ..Reading::default() };
        let found = match &input.transcript {
            Some(path) => read(path, input, &mut reading).with_context(|| format!("cannot read {}", path.display()))?,
            None => false,
        };
        let is_whole = reading.bytes < BATCH_BYTES;
        if is_whole {
            take_event(&input.event, found, &mut reading);
        }
        for ran in &reading.unhooked {
            let _ = link.request(&ran.report(target, &input.session))?;
        }
        let Reading { mark, messages, is_history, bytes, .. } = reading;
        let is_news = !messages.is_empty() || !reading.unhooked.is_empty() || mark.due != before.due;
        if (is_news || is_history || bytes > REREAD_BYTES) && !store(link, &input.session, stored, &mark, messages)? {
            continue;
        }
        let is_recent = |due: &Due| Timestamp::now().duration_since(due.since).abs() < ROW_LAG;
        if live_host && matches!(input.event, Event::Call(_)) && mark.due.as_ref().is_some_and(is_recent) {
            std::thread::sleep(Duration::from_millis(10));
        } else if is_whole {
            return Ok(mark);
        }
    }
}

/// Changes the mark alone.
pub fn amend<T>(link: &mut Link, session: &str, mut change: impl FnMut(&mut Mark) -> T) -> Result<T> {
    loop {
        let (stored, before) = load(link, session)?;
        let mut mark = before.clone();
        let outcome = change(&mut mark);
        if mark == before || store(link, session, stored, &mark, Vec::new())? {
            return Ok(outcome);
        }
    }
}

fn load(link: &mut Link, session: &str) -> Result<(Value, Mark)> {
    let stored = link.request(&GetBookmark { session: session.to_owned() })?.bookmark;
    let mark = Option::<Mark>::deserialize(&stored).context("the session's bookmark is not a hook's")?;
    Ok((stored, mark.unwrap_or_default()))
}

/// False if another hook moved the mark first.
fn store(link: &mut Link, session: &str, from: Value, mark: &Mark, messages: Vec<Value>) -> Result<bool> {
    let bookmark = Some(MoveBookmark { from, to: serde_json::to_value(mark)? });
    match link.request(&Append { session: session.to_owned(), messages: Some(messages), history: None, bookmark }) {
        Ok(_) => Ok(true),
        Err(ClientError::Refused(error)) if error.code == RpcError::CONFLICT => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// Notes that a prompt's row is due or, with no transcript, takes the event's own text.
fn take_event(event: &Event, has_transcript: bool, reading: &mut Reading) {
    match event {
        Event::Prompt(prompt) => {
            let row_will_come = has_transcript || (prompt.precedes_transcript && reading.mark.due.is_none());
            if row_will_come && !reading.is_side {
                reading.mark.due = Some(Due { since: Timestamp::now(), length: prompt.length });
            } else {
                reading.messages.extend_from_slice(&prompt.messages);
            }
        }
        Event::Stop(text) if !has_transcript && !reading.is_side => reading.said("assistant", text),
        _ => {}
    }
}

/// False if there is no such file.
fn read(path: &Path, input: &Input, reading: &mut Reading) -> io::Result<bool> {
    let length = match path.metadata() {
        Ok(metadata) if metadata.is_file() => metadata.len(),
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => return Ok(false),
    };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let known = match reading.mark.sides.iter().position(|(side, _)| *side == name) {
        Some(at) => Some(reading.mark.sides.remove(at).1),
        None => reading.mark.offset.filter(|_| !reading.is_side),
    };
    reading.is_history = known.is_none();
    let between_turns = matches!(input.event, Event::Start | Event::Prompt(_)) || reading.mark.due.is_some();
    let history = if between_turns { HISTORY_BYTES } else { MID_TURN_HISTORY_BYTES };
    // A file that shrank was rewritten. Reading it again would enter an old yes as a new one.
    let start = known.map_or(length.saturating_sub(history), |offset| offset.min(length));
    reading.is_history |= known > Some(length);
    if start < length {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(start))?;
        read_rows(BufReader::with_capacity(64 << 10, file), input, reading)?;
    }
    let end = start + reading.bytes;
    if reading.is_side {
        reading.mark.sides.insert(0, (name.into_owned(), end));
        reading.mark.sides.truncate(MAX_SIDE_TRANSCRIPTS);
    } else {
        reading.mark.offset = Some(end);
    }
    Ok(true)
}

/// The tail of a row, where reading starts inside one, is never JSON: it ends in a brace that it did not open.
fn read_rows(mut file: impl BufRead, input: &Input, reading: &mut Reading) -> io::Result<()> {
    let mut line = Vec::new();
    while reading.bytes < BATCH_BYTES && file.read_until(b'\n', &mut line)? > 0 {
        let text = mend(&line);
        if !line.ends_with(b"\n") && serde_json::from_str::<IgnoredAny>(&text).is_err() {
            break; // The host is still writing it.
        }
        if let Ok(row) = serde_json::from_str(&text) {
            input.dialect.read_row(&row, reading);
        }
        reading.bytes += line.len() as u64;
        line.clear();
    }
    Ok(())
}
