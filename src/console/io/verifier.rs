//! Checks the ledger's files without the daemon's help, and then against what the daemon says their head is.

use std::path::Path;
use std::sync::mpsc::{self, Sender, SyncSender};
use std::thread;
use std::time::Duration;

use crate::console::event::{Audit, Claimed, Event};
use crate::ledger::{self, Break, Fault, LedgerError, Progress, Verifier};

/// A busy daemon's news is checked in batches.
const BETWEEN_PASSES: Duration = Duration::from_millis(500);

/// `socket` is where the daemon is reached. If that is not beside its ledger, the ledger is on another machine.
pub fn verify_in_background(socket: &Path, events: SyncSender<Event>) -> Sender<Claimed> {
    // Resolved now, since the socket goes away whenever the daemon does.
    let socket = socket.canonicalize().unwrap_or_else(|_| socket.to_owned());
    let (sender, claims) = mpsc::channel::<Claimed>();
    thread::spawn(move || {
        let mut kept = None;
        let report = |audit| events.send(Event::Audit(audit)).ok();
        while let Ok(first) = claims.recv() {
            let claim =
                claims.try_iter().fold(first, |older, newer| Claimed { afresh: older.afresh || newer.afresh, ..newer });
            kept.take_if(|_| claim.afresh);
            let verifier = kept.get_or_insert_with(|| Verifier::new(&claim.ledger));
            let audit = if is_beside(&socket, Path::new(&claim.ledger)) {
                pass(verifier, &claim, report).unwrap_or_else(|error| Audit::Unreachable(error.to_string()))
            } else {
                Audit::Unreachable(
                    "the socket is forwarded, so the ledger is not here. Run `secondkey verify` beside the daemon."
                        .into(),
                )
            };
            report(audit);
            thread::sleep(BETWEEN_PASSES);
        }
    });
    sender
}

fn is_beside(socket: &Path, ledger: &Path) -> bool {
    let home = ledger.parent().and_then(|home| home.canonicalize().ok());
    socket.parent() == home.as_deref()
}

fn pass(verifier: &mut Verifier, claim: &Claimed, report: impl Fn(Audit) -> Option<()>) -> Result<Audit, LedgerError> {
    if matches!(Path::new(&claim.ledger).try_exists(), Ok(false)) {
        return Ok(Audit::Broken("the ledger's folder is gone".into()));
    }
    let (mut progress, mut reported) = (verifier.step()?, None);
    while !progress.caught_up {
        let percent = (progress.bytes_done * 100 / progress.bytes_total.max(1)).min(100);
        if reported.replace(percent) != Some(percent) {
            report(Audit::Reading { percent });
        }
        progress = verifier.step()?;
    }
    Ok(match progress.broken.clone().map_or_else(|| against(claim, &progress), |found| Ok(Some(found)))? {
        Some(found) => Audit::Broken(found.to_string()),
        None => Audit::Verified(Box::new(progress)),
    })
}

/// A chain that holds together may still not be the one that the daemon wrote.
fn against(claim: &Claimed, progress: &Progress) -> Result<Option<Break>, LedgerError> {
    if progress.head < claim.head {
        let detail = format!("the files end before it, but the daemon has written entry {}", claim.head);
        return Ok(Some(Break::new(progress.head + 1, Fault::Removed, detail)));
    }
    let agrees = if progress.head == claim.head {
        progress.head_hash == claim.head_hash
    } else {
        let stored = ledger::envelopes(Path::new(&claim.ledger), Some(claim.head + 1), 1)?;
        stored.first().is_some_and(|entry| entry.hash == claim.head_hash)
    };
    Ok((!agrees).then(|| Break::new(claim.head, Fault::Edited, "its hash is not the one that the daemon wrote")))
}
