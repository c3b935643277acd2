//! What `verify` makes of a ledger that someone has changed.

use tempfile::TempDir;

use super::*;

/// A closed ledger in one file: a start, a checkpoint, notes 3 to 6, a checkpoint, notes 8 and 9, a checkpoint.
struct Sample {
    folder: TempDir,
    lines: Vec<Vec<u8>>,
    kept: Checkpoint,
}

impl Sample {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let ledger = open(folder.path(), u64::MAX).unwrap();
        (3..=6).for_each(|n| assert_eq!(append(&ledger, "pay 40").unwrap(), n));
        let kept = ledger.checkpoint().unwrap();
        (8..=9).for_each(|n| assert_eq!(append(&ledger, "pay 50").unwrap(), n));
        ledger.close().unwrap();
        let bytes = fs::read(segment::path(folder.path(), 1, SEGMENT)).unwrap();
        Self { lines: bytes.split_inclusive(|byte| *byte == b'\n').map(Vec::from).collect(), folder, kept }
    }

    fn save(&self, bytes: &[u8]) -> &Path {
        fs::write(segment::path(self.folder.path(), 1, SEGMENT), bytes).unwrap();
        self.folder.path()
    }

    fn break_after(&self, kept: &[Checkpoint], change: impl FnOnce(&mut Vec<Vec<u8>>)) -> Option<(Entry, Fault)> {
        let mut lines = self.lines.clone();
        change(&mut lines);
        let mut verifier = Verifier::new(self.save(&lines.concat())).trusting(Some(keys().public())).expecting(kept);
        finish(&mut verifier).broken.map(|found| (found.entry, found.fault))
    }
}

fn parsed(line: &[u8]) -> Line<'_> {
    Line::parse(line.trim_ascii_end()).unwrap()
}

/// A line with a valid hash that follows `before`.
fn forged(before: &[u8], kind: &'static str, body: &impl serde::Serialize) -> Vec<u8> {
    let before = parsed(before);
    Draft::new(kind, body).unwrap().seal(before.entry + 1, Timestamp::now(), before.hash).bytes().to_vec()
}

/// Changes entry 4, and gives every later entry a fresh hash. With `signer`, checkpoints are signed again.
fn rewrite(lines: &mut [Vec<u8>], signer: Option<&Keys>) {
    for at in 3..lines.len() {
        let (before, line) = (parsed(&lines[at - 1]), parsed(&lines[at]));
        lines[at] = match (line.kind, signer) {
            (kind::CHECKPOINT, Some(keys)) => {
                let signed = Checkpoint::sign(keys, before.entry, before.hash, Timestamp::now());
                forged(&lines[at - 1], kind::CHECKPOINT, &signed)
            }
            (kind::CHECKPOINT, None) => forged(&lines[at - 1], kind::CHECKPOINT, &line.own_body::<Value>().unwrap()),
            _ => forged(&lines[at - 1], "note", &"pay 4000"),
        };
    }
}

#[test]
fn any_changed_byte_is_blamed_on_its_own_entry_and_stops_a_start() {
    let (sample, mut random) = (Sample::new(), fastrand::Rng::with_seed(2));
    let owners = sample.lines.iter().zip(1..).flat_map(|(line, entry)| std::iter::repeat_n(entry, line.len()));
    for (at, entry) in owners.enumerate() {
        let mut bytes = sample.lines.concat();
        bytes[at] ^= random.u8(1..);
        let found = verify(sample.save(&bytes)).broken.map(|found| (found.entry, found.fault));
        assert_eq!(found, Some((entry, Fault::Edited)), "byte {at}");
        if at % 16 == 0 || at + 1 == bytes.len() {
            assert!(matches!(open(sample.folder.path(), u64::MAX), Err(LedgerError::Damaged(_))), "byte {at}");
            assert_eq!(all_text(sample.folder.path()), String::from_utf8_lossy(&bytes), "byte {at} was repaired");
        }
    }
}

#[test]
fn the_first_edited_removed_added_or_reordered_entry_is_named() {
    type Change = fn(&mut Vec<Vec<u8>>);
    let cases: [(&str, Change, Entry, Fault); 14] = [
        ("one removed", |lines| drop(lines.remove(3)), 4, Fault::Removed),
        ("the first removed", |lines| drop(lines.remove(0)), 1, Fault::Removed),
        ("all removed", |lines| lines.clear(), 1, Fault::Removed),
        ("two swapped", |lines| lines.swap(3, 4), 4, Fault::Reordered),
        ("one moved up", |lines| lines[2..8].rotate_right(1), 3, Fault::Reordered),
        ("one doubled", |lines| lines.insert(4, lines[3].clone()), 4, Fault::Added),
        ("a stray line", |lines| lines.insert(3, b"{}\n".into()), 4, Fault::Added),
        ("a forged one added", |lines| lines.insert(3, forged(&lines[2], "note", &"pay 1")), 4, Fault::Added),
        ("one replaced, hash and all", |lines| lines[3] = forged(&lines[2], "note", &"pay 1"), 4, Fault::Edited),
        ("a body blanked", |lines| lines[3] = parsed(&lines[3]).without_content(), 4, Fault::Edited),
        ("a checkpoint blanked", |lines| lines[6] = parsed(&lines[6]).without_content(), 7, Fault::Edited),
        ("all later hashes redone", |lines| rewrite(lines, None), 2, Fault::Rewritten),
        ("and signed by another", |lines| rewrite(lines, Some(&Keys::from_secret([8; 32]))), 2, Fault::Rewritten),
        ("no checkpoint left", |lines| lines.truncate(1), 1, Fault::Rewritten),
    ];
    let sample = Sample::new();
    assert_eq!(sample.break_after(&[], |_| {}), None);
    for (case, change, entry, fault) in cases {
        assert_eq!(sample.break_after(&[], change), Some((entry, fault)), "{case}");
    }
}

#[test]
fn an_erasure_that_nobody_signed_excuses_no_missing_body() {
    let found = Sample::new().break_after(&[], |lines| {
        lines[3] = parsed(&lines[3]).without_content();
        lines.push(forged(&lines[9], kind::ERASURE, &json!({"entries": [[4, 4]]})));
    });
    assert_eq!(found, Some((4, Fault::Edited)));
}

#[test]
fn an_erasure_excuses_nothing_that_comes_after_it() {
    let folder = tempfile::tempdir().unwrap();
    let ledger = open(folder.path(), u64::MAX).unwrap();
    let (erasure, later) = (record_erasure(&ledger, &[4]).unwrap(), append(&ledger, "pay 40").unwrap());
    ledger.checkpoint().and_then(|_| ledger.erase(erasure)).unwrap();
    assert_eq!(verify(folder.path()).broken.map(|found| (found.entry, found.fault)), Some((later, Fault::Edited)));
}

#[test]
fn a_file_without_a_whole_line_is_a_break_unless_it_is_a_part() {
    for (case, number, extension, bytes, fault) in [
        ("the newest, emptied", 11, SEGMENT, &b""[..], Some(Fault::Removed)),
        ("the newest, cut short", 11, SEGMENT, br#"{"v":1,"se"#, Some(Fault::Edited)),
        ("one that hides later entries from a search", 5, SEGMENT, b"", Some(Fault::Added)),
        ("one that is being made", 11, segment::PART, b"", None),
    ] {
        let sample = Sample::new();
        fs::write(segment::path(sample.folder.path(), number, extension), bytes).unwrap();
        let found = verify(sample.folder.path()).broken.map(|found| (found.entry, found.fault));
        assert_eq!(found, fault.map(|fault| (11, fault)), "{case}");
    }
}

#[test]
fn a_chain_that_verifies_but_does_not_open_can_be_given_up() {
    let sample = Sample::new();
    let folder = sample.save(&sample.lines[..4].concat());
    fs::write(segment::path(folder, 5, SEGMENT), sample.lines[4..].concat()).unwrap();
    assert!(verify(folder).broken.is_none() && open(folder, u64::MAX).is_err());
    assert!(Remains::examine(folder, &keys(), &[]).unwrap().is_some());
}

#[test]
fn a_second_copy_of_a_file_as_a_part_is_named_and_does_not_outlive_an_erasure() {
    let sample = Sample::new();
    let folder = sample.folder.path();
    fs::write(segment::path(folder, 1, segment::PART), sample.lines.concat()).unwrap();
    assert_eq!(lookalikes(folder).unwrap(), ["000000000001.part"]);
    let ledger = open(folder, u64::MAX).unwrap();
    ledger.erase(record_erasure(&ledger, &[8, 9]).unwrap()).unwrap();
    assert!(!all_text(folder).contains("pay 50"));
}

#[test]
fn only_a_kept_checkpoint_exposes_a_cut_tail_or_a_rewrite_with_the_real_key() {
    let sample = Sample::new();
    let kept = std::slice::from_ref(&sample.kept);
    assert_eq!(sample.break_after(kept, |_| {}), None);
    assert_eq!(sample.break_after(&[], |lines| lines.truncate(4)), None);
    assert_eq!(sample.break_after(kept, |lines| lines.truncate(4)), Some((5, Fault::Removed)));
    assert_eq!(sample.break_after(&[], |lines| rewrite(lines, Some(&keys()))), None);
    assert_eq!(sample.break_after(kept, |lines| rewrite(lines, Some(&keys()))), Some((1, Fault::Rewritten)));
}

#[test]
fn a_missing_file_is_named_by_its_first_entry() {
    for position in [0, 1] {
        let folder = tempfile::tempdir().unwrap();
        let ledger = open(folder.path(), 1000).unwrap();
        (0..12).for_each(|_| append(&ledger, "text").and_then(|_| ledger.sync()).unwrap());
        let first = ledger.segments.read()[position];
        fs::remove_file(segment::path(folder.path(), first, SEGMENT)).unwrap();
        let found = verify(folder.path()).broken.unwrap();
        assert_eq!((found.entry, found.fault), (first, Fault::Removed));
    }
}

#[test]
fn a_copy_that_an_editor_has_saved_is_told_apart_from_an_attack() {
    let sample = Sample::new();
    let text = String::from_utf8(sample.lines.concat()).unwrap();
    for (saved, cause) in [(text.replace('\n', "\r\n"), "CR LF"), (format!("\u{FEFF}{text}"), "byte order mark")] {
        assert!(verify(sample.save(saved.as_bytes())).broken.unwrap().detail.contains(cause), "{cause}");
    }
    assert_eq!(verify(sample.save(text.trim_end().as_bytes())).head, 10);
}

#[test]
fn no_mangled_file_panics_a_reader_or_passes_for_more_than_a_prefix() {
    let sample = Sample::new();
    let whole = sample.lines.concat();
    let rounds = std::env::var("SECONDKEY_FUZZ_ROUNDS").map_or(500, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let (mut random, mut bytes) = (fastrand::Rng::with_seed(seed), whole.clone());
        for _ in 0..random.usize(1..4) {
            let (at, from) = (random.usize(..=bytes.len()), random.usize(..whole.len()));
            let end = bytes.len().min(at + random.choice([0, 1, 8, 600]).unwrap());
            let copied = &whole[from..whole.len().min(from + random.usize(..300))];
            let filler = random.choice([copied, b"", b"\n", b"\"", b"\xff", b"\0\0\0", b"18446744073709551615"]);
            bytes.splice(at..end, filler.unwrap().iter().copied());
        }
        let folder = sample.save(&bytes);
        let progress = verify(folder);
        let held = sample.lines[..progress.entries as usize].concat();
        assert!(bytes.starts_with(held.trim_ascii_end()), "seed {seed}");
        let unread = bytes.len().saturating_sub(held.len()) as u64;
        assert!(progress.broken.is_some() || unread == progress.unfinished_bytes, "seed {seed}");
        assert!(envelopes(folder, None, 5).unwrap().len() <= 5);
    }
}
