//! Runs an installed hook as its host would, to prove that it reaches the daemon and can deny.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::entries::Entry;
use crate::protocol::operator::{Filter, GetHistory};
use crate::protocol::{Client, DecisionId};

/// Ends the probe if a strict policy escalates it.
const TIMEOUT_SECONDS: &str = "20";

/// The ruling that the probe got, or `None` if the hook's daemon is another user's, whose ledger we cannot read.
pub fn prove(entry: &Entry, project: &Path) -> Result<Option<DecisionId>> {
    let refusal = run(entry, "not an event")?;
    ensure!(refusal.status.code() == Some(2) && !refusal.stderr.is_empty(), "it did not deny unreadable input");

    let session = format!("doctor-{:x}", jiff::Timestamp::now().as_nanosecond());
    let event = json!({
        "session_id": session,
        "cwd": project.to_str(),
        "hook_event_name": entry.event.name,
        "tool_name": "get_doctor_probe",
        "tool_input": {},
    });
    let answer = run(entry, &event.to_string())?;
    let said = String::from_utf8_lossy(&answer.stderr);
    let Some(home) = entry.home() else {
        ensure!(answer.status.success(), "{}", said.trim());
        return Ok(None);
    };
    let query = GetHistory { filter: Filter { session: Some(session), ..Filter::default() }, before: None, limit: 1 };
    match Client::connect(home.operator_socket()).and_then(|mut daemon| daemon.request(&query)) {
        Ok(page) if !page.rows.is_empty() => Ok(Some(page.rows[0].decision)),
        _ if !answer.status.success() => bail!("{}", said.trim()),
        Ok(_) => bail!("it allowed a call that is not in the ledger"),
        Err(cause) => bail!("it allowed a call, but the ledger cannot be asked about it: {cause}"),
    }
}

fn run(entry: &Entry, input: &str) -> Result<Output> {
    let mut command = Command::new(entry.program());
    command.args(&entry.words[1..]).args(["--timeout", TIMEOUT_SECONDS]);
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut hook = spawned.with_context(|| format!("cannot run {}", entry.program().display()))?;
    // One that exits without reading is judged by how it exits.
    let _ = hook.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
    Ok(hook.wait_with_output()?)
}
