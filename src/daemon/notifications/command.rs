//! The policy's own notifier: a program that gets an escalation as JSON on its standard input.

use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::Semaphore;

use crate::protocol::views::Row;

const PATIENCE: Duration = Duration::from_secs(30);

/// Runs `command`, if there is one, with no shell: nothing of the call reaches its command line.
pub async fn run(command: Vec<String>, row: Row, turns: Arc<Semaphore>) {
    let Some((program, arguments)) = command.split_first() else { return };
    let _turn = turns.acquire().await;
    let finished = tokio::time::timeout(PATIENCE, feed(Command::new(program).args(arguments), &row)).await;
    if let Err(error) = finished.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into())) {
        tracing::warn!(program, decision = %row.decision, %error, "the policy's notification command failed");
    }
}

async fn feed(command: &mut Command, row: &Row) -> io::Result<()> {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true).spawn()?;
    if let Some(mut input) = child.stdin.take() {
        // It need not read its input.
        let _ = input.write_all(format!("{}\n", serde_json::to_string(row)?).as_bytes()).await;
    }
    let exit = child.wait().await?;
    if exit.success() { Ok(()) } else { Err(io::Error::other(exit.to_string())) }
}
