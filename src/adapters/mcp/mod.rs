//! A proxy in front of a stdio MCP server. What it does not rule on, it passes on byte for byte.
//!
//! One thread reads each side, and each held call has a thread of its own, so that nothing else waits for it.

mod filter;
mod from_client;
mod from_server;
mod identity;
mod message;
mod pending;
mod recent;
mod relay;

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use self::from_client::FromClient;
use self::from_server::FromServer;
use self::relay::Relay;
use super::Target;
use crate::protocol::rpc::MAX_LINE_BYTES;

enum End {
    Exited(ExitStatus),
    Signalled(i32),
}

/// Runs until the server exits, and exits as it did.
pub fn run(command: &[OsString], name: Option<String>, target: &Target) -> Result<ExitCode> {
    let (program, arguments) = command.split_first().context("name the server's command after `--`")?;
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    let spawned = Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut server = spawned.with_context(|| format!("cannot start {}", program.display()))?;
    let output = server.stdout.take().context("the server has no standard output")?;
    let relay = Arc::new(Relay::new(identity::session(command, name, target), target, server.stdin.take()));
    let server_pid = Pid::from_child(&server);

    let (end, ended) = mpsc::channel();
    let (on_signal, on_client_error) = (end.clone(), end.clone());
    let (mut from_client, mut from_server) = (FromClient::new(&relay), FromServer::new(&relay));
    thread::spawn(move || match each_line("client", io::stdin().lock(), |line| from_client.take(line)) {
        // The server may still have answers to send.
        Ok(()) => from_client.hang_up(),
        Err(error) => drop(on_client_error.send(Err(error))),
    });
    let shared = Arc::clone(&relay);
    thread::spawn(move || {
        end.send(each_line("server", BufReader::new(output), |line| from_server.take(line)).and_then(|()| {
            shared.close_server_input();
            Ok(End::Exited(server.wait()?))
        }))
    });
    thread::spawn(move || signals.forever().next().map(|signal| on_signal.send(Ok(End::Signalled(signal)))));

    let end = ended.recv()?;
    relay.withdraw_all();
    if !matches!(end, Ok(End::Exited(_))) {
        let _ = kill_process(server_pid, Signal::TERM);
    }
    let code = match end? {
        End::Signalled(signal) => 128 + signal,
        End::Exited(status) => status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default()),
    };
    Ok(u8::try_from(code).map_or(ExitCode::FAILURE, ExitCode::from))
}

fn each_line(side: &str, mut input: impl BufRead, mut take: impl FnMut(&[u8])) -> Result<()> {
    let mut line = Vec::new();
    while input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)? > 0 {
        ensure!(line.len() <= MAX_LINE_BYTES, "the {side} sent a message of over {} MiB", MAX_LINE_BYTES >> 20);
        if !line.ends_with(b"\n") {
            line.push(b'\n');
        }
        take(&line);
        line.clear();
    }
    Ok(())
}
