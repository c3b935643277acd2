mod crashes;
mod faulty;
mod tampering;

use std::fs;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::segment::{self, SEGMENT};
use super::*;
use faulty::Faulty;

fn keys() -> Keys {
    Keys::from_secret([7; 32])
}

fn open(folder: &Path, segment_bytes: u64) -> Result<Ledger, LedgerError> {
    Ledger::open_on(Arc::new(Faulty::sound()), folder, keys(), segment_bytes)
}

fn append(ledger: &Ledger, text: &str) -> Result<Entry, LedgerError> {
    ledger.append(Timestamp::now(), Draft::new("note", &text)?)
}

fn record_erasure(ledger: &Ledger, entries: &[Entry]) -> Result<Entry, LedgerError> {
    let entries: Runs = entries.iter().copied().collect();
    ledger.append(Timestamp::now(), Draft::new(kind::ERASURE, &json!({"entries": entries}))?)
}

/// `None` if it was erased.
fn body(ledger: &Ledger, entry: Entry) -> Option<Value> {
    ledger.reader().get(entry).unwrap().unwrap().body().unwrap().map(|body| serde_json::from_str(body).unwrap())
}

fn finish(verifier: &mut Verifier) -> Progress {
    verifier.finish(|_| {}).unwrap()
}

fn verify(folder: &Path) -> Progress {
    finish(&mut Verifier::new(folder).trusting(Some(keys().public())))
}

/// The bytes of every file in the folder.
fn all_text(folder: &Path) -> String {
    let files = fs::read_dir(folder).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
    files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}

#[test]
fn any_entry_is_found_by_its_number_among_entries_of_any_size() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let ledger = open(folder.path(), 400_000).unwrap();
    let mut written = Vec::new();
    for n in 0..3000 {
        let text = format!("{n}{}", "x".repeat(if n % 500 == 7 { 150_000 } else { random.usize(..300) }));
        written.push((append(&ledger, &text).unwrap(), text));
        if n % 100 == 0 {
            ledger.sync().unwrap();
        }
    }
    assert!(ledger.segments.read().len() > 3);
    let mut reader = ledger.reader();
    let in_order = written.iter().step_by(7);
    for (entry, text) in in_order.chain(std::iter::repeat_with(|| &written[random.usize(..3000)]).take(600)) {
        assert_eq!(reader.get(*entry).unwrap().unwrap().own_body::<&str>().unwrap(), text);
    }
    assert!(reader.get(0).unwrap().is_none() && reader.get(ledger.head().0 + 1).unwrap().is_none());
}

#[test]
fn envelopes_come_in_pages_across_files_newest_first() {
    let folder = tempfile::tempdir().unwrap();
    let ledger = open(folder.path(), 2000).unwrap();
    for _ in 0..40 {
        append(&ledger, "text").and_then(|_| ledger.sync()).unwrap();
    }
    let (head, hash) = ledger.head();
    let numbers = |before, limit| -> Vec<_> {
        envelopes(folder.path(), before, limit).unwrap().iter().map(|envelope| envelope.entry).collect()
    };
    assert_eq!(numbers(None, 25), (head - 24..=head).rev().collect::<Vec<_>>());
    assert_eq!(numbers(Some(20), 100), (1..20).rev().collect::<Vec<_>>());
    let newest = envelopes(folder.path(), None, 2).unwrap();
    assert_eq!((&newest[0].hash, &newest[0].previous), (&hash.to_string(), &newest[1].hash));
}

#[test]
fn floats_and_large_integers_come_back_as_they_were_written() {
    let folder = tempfile::tempdir().unwrap();
    let ledger = open(folder.path(), 2000).unwrap();
    let numbers = json!([0.1 + 0.2, 1e-320, u64::MAX, i64::MIN, 9_007_199_254_740_993_u64, "line\nbreak"]);
    let time = Timestamp::from_microsecond(1_800_000_000_120_000).unwrap();
    let entry = ledger.append(time, Draft::new("note", &numbers).unwrap()).unwrap();
    assert_eq!(body(&ledger, entry), Some(numbers));
    assert_eq!(ledger.reader().get(entry).unwrap().unwrap().time(), Ok(time));
}

#[test]
fn a_body_too_deep_to_read_back_is_refused() {
    let nested = |depth| (0..depth).fold(json!(1), |inner, _| json!([inner]));
    assert!(Draft::new("note", &nested(120)).is_ok());
    assert!(Draft::new("note", &nested(121)).err().unwrap().to_string().contains("nested more than 120"));
}

#[test]
fn a_verifier_beside_a_writer_sees_no_break_through_rotations_and_erasures() {
    let folder = tempfile::tempdir().unwrap();
    let ledger = open(folder.path(), 3000).unwrap();
    let mut verifier = Verifier::new(folder.path());
    std::thread::scope(|scope| {
        scope.spawn(|| ledger.keep_synced());
        let writer = scope.spawn(|| {
            for _ in 0..15 {
                let entries: Vec<_> = (0..30).map(|_| append(&ledger, "text").unwrap()).collect();
                ledger.erase(record_erasure(&ledger, &entries[..10]).unwrap()).unwrap();
            }
        });
        let mut broken = None;
        while !writer.is_finished() && broken.is_none() {
            broken = verifier.step().unwrap().broken.or(verify(folder.path()).broken);
        }
        let written = writer.join();
        ledger.close().unwrap();
        assert_eq!((broken, written.is_ok()), (None, true));
    });
    let progress = finish(&mut verifier);
    assert_eq!((progress.broken, progress.head), (None, ledger.head().0));
    assert_eq!(verify(folder.path()).erased, 150);
}

#[test]
fn writers_go_on_during_a_sync_and_share_the_next() {
    let (folder, disk) = (tempfile::tempdir().unwrap(), Arc::new(Faulty::sound()));
    let ledger = Arc::new(Ledger::open_on(disk.clone(), folder.path(), keys(), u64::MAX).unwrap());
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    std::thread::scope(|scope| {
        let (stalled, before) = (disk.stall.lock(), disk.syncs());
        scope.spawn(|| ledger.keep_synced());
        append(&ledger, "nobody waits for this one").unwrap();
        while disk.syncs() == before {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        let entries: Vec<_> = (0..50).map(|_| append(&ledger, "text").unwrap()).collect();
        assert_eq!(body(&ledger, entries[49]), Some(json!("text")));
        drop(stalled);
        entries.iter().for_each(|entry| runtime.block_on(ledger.durable(*entry, false)).unwrap());
        let syncs = disk.syncs() - before;
        ledger.close().unwrap();
        assert_eq!(syncs, 2);
    });
}

#[test]
fn a_ledger_does_not_open_under_another_key() {
    let folder = tempfile::tempdir().unwrap();
    open(folder.path(), 2000).unwrap();
    assert!(matches!(Ledger::open(folder.path(), Keys::from_secret([8; 32])), Err(LedgerError::OtherKey(_))));
}

#[test]
fn nothing_is_called_synced_once_the_newest_file_has_been_deleted() {
    let folder = tempfile::tempdir().unwrap();
    let ledger = Ledger::open(folder.path(), keys()).unwrap();
    fs::remove_file(segment::path(folder.path(), 1, SEGMENT)).unwrap();
    append(&ledger, "text").unwrap();
    assert!(ledger.sync().unwrap_err().to_string().contains("deleted or replaced"));
    assert!(ledger.mend().is_err() && append(&ledger, "text").is_err());
}
