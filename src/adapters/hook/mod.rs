//! One run of a host's hook: an event on standard input, and an answer in that host's dialect.
//!
//! Every host runs the tool when its hook crashes, dies or is late. So the work happens on a second thread, and the
//! first turns a panic, a signal or the deadline into a denial.

mod claude_code;
mod codex;
mod cursor;
mod dialect;
mod exchange;
mod gemini;
mod input;
mod recorded;
mod transcript;

use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::Mutex;
use serde_json::json;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use self::dialect::Answer;
use self::input::{Event, Input};
pub use self::recorded::{host_of_row, messages_of_rows};
use super::words::{unrecorded, unruled};
use super::{Host, Target, json};
use crate::protocol::DecisionId;
use crate::protocol::rpc::MAX_LINE_BYTES;

/// How far the work has got, for whoever must answer in its place.
#[derive(Default)]
struct Progress {
    input: OnceLock<Input>,
    /// Locked while a proposal is in flight, so that an interruption still learns what to withdraw.
    escalated: Mutex<Option<DecisionId>>,
}

/// `timeout` is how long the host waits for this process.
pub fn run(host: Host, target: Result<Target>, timeout: Duration) -> ExitCode {
    let progress = Arc::new(Progress::default());
    let address = target.as_ref().ok().map(|target| target.address.clone());
    let shared = Arc::clone(&progress);
    let margin = (timeout / 5).min(Duration::from_secs(10));
    let answer = supervise(timeout - margin, move || {
        let input = read_input(host)?;
        exchange::answer(shared.input.get_or_init(|| input), &target?, &shared.escalated)
    });
    deliver(answer.unwrap_or_else(|cause| {
        let escalated = progress.escalated.try_lock_for(margin / 5).and_then(|escalated| *escalated);
        let Some((address, decision)) = address.zip(escalated) else {
            return answer_to_failure(progress.input.get(), &format!("{cause:#}"));
        };
        address.withdraw(decision);
        Answer::Deny(format!("This call was not run. It needs an operator's approval, and the wait ended: {cause:#}."))
    }))
}

fn supervise(deadline: Duration, work: impl FnOnce() -> Result<Answer> + Send + 'static) -> Result<Answer> {
    let (finish, finished) = mpsc::channel();
    let interrupt = finish.clone();
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    std::thread::Builder::new().spawn(move || {
        let answer = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(anyhow!("the hook crashed")));
        finish.send(answer)
    })?;
    std::thread::Builder::new().spawn(move || {
        signals.forever().next();
        interrupt.send(Err(anyhow!("the hook was told to stop")))
    })?;
    finished.recv_timeout(deadline).map_err(|_| anyhow!("no answer came before the host's time-out"))?
}

fn read_input(host: Host) -> Result<Input> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_LINE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_LINE_BYTES, "the hook's input is over {} MiB", MAX_LINE_BYTES >> 20);
    Input::read(host, &json::mend(&bytes)).with_context(|| format!("the hook's input is not an event of {host}"))
}

fn answer_to_failure(input: Option<&Input>, cause: &str) -> Answer {
    match input.map(|input| (input.dialect, &input.event)) {
        Some((dialect, Event::Ran(ran))) => dialect.replace(ran, &unrecorded(cause)),
        // Denying the end of a turn would make the model go on for ever.
        Some((_, Event::Start | Event::Stop(_))) => {
            Answer::Json(json!({"systemMessage": format!("secondkey will stop every tool call: {cause}")}))
        }
        Some((_, Event::Permission(_) | Event::Other)) => Answer::Silence,
        _ => Answer::Deny(unruled(cause)),
    }
}

fn deliver(answer: Answer) -> ExitCode {
    let reason = match answer {
        Answer::Silence => return ExitCode::SUCCESS,
        Answer::Json(answer) => match writeln!(io::stdout(), "{answer}") {
            Ok(()) => return ExitCode::SUCCESS,
            Err(cause) => unruled(cause),
        },
        Answer::Deny(reason) => reason,
    };
    // The one denial that every host obeys. Two of them run the tool if the text is empty, and one if it is JSON.
    let speaker = if reason.starts_with("secondkey") { "" } else { "secondkey: " };
    let _ = writeln!(io::stderr(), "{speaker}{reason}");
    ExitCode::from(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_ends_in_a_denial() {
        let cause = supervise(Duration::from_secs(60), || panic!("a bug")).err().unwrap();
        let Answer::Deny(reason) = answer_to_failure(None, &cause.to_string()) else { panic!("not denied") };
        assert!(reason.contains("the hook crashed"), "{reason}");
    }
}
