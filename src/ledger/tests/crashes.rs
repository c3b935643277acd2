//! One run through appends, rotations and an erasure, with a fault at each of its steps in turn.

use super::*;
use crate::ledger::segment::TORN;

const SEGMENT_BYTES: u64 = 1500;

/// What the writer was told.
#[derive(Default)]
struct Told {
    written: Vec<(Entry, String)>,
    synced: Entry,
    erasure: Option<Entry>,
    refusals: usize,
}

impl Told {
    /// Runs one step. With `mend` it tries until the step succeeds; without, it gives up as a killed process does.
    fn attempt<T>(&mut self, ledger: &Ledger, mend: bool, step: impl Fn() -> Result<T, LedgerError>) -> Option<T> {
        for _ in 0..20 {
            match step() {
                Ok(done) => return Some(done),
                Err(_) if !mend => return None,
                Err(error) => {
                    self.refusals += 1;
                    assert!(error.to_string().contains("no storage space"), "{error}");
                    if ledger.problem().is_some() {
                        assert!(append(ledger, "refused").is_err() && ledger.sync().is_err());
                    }
                    let _ = ledger.mend();
                }
            }
        }
        panic!("service did not resume");
    }

    fn run(&mut self, ledger: &Ledger, mend: bool) -> Option<()> {
        for n in 0..18 {
            let text =
                format!("{} {n} {}", if n % 3 == 0 && n < 12 { "private" } else { "lasting" }, "x".repeat(n * 9));
            let entry = self.attempt(ledger, mend, || append(ledger, &text))?;
            self.written.push((entry, text));
            if n % 4 == 3 {
                self.attempt(ledger, mend, || ledger.sync())?;
                self.synced = entry;
            }
            if n == 12 {
                let private = self.written.iter().filter(|(_, text)| text.starts_with("private"));
                let private: Vec<_> = private.map(|(entry, _)| *entry).collect();
                let erasure = self.attempt(ledger, mend, || record_erasure(ledger, &private))?;
                self.erasure = Some(erasure);
                self.attempt(ledger, mend, || ledger.erase(erasure))?;
            }
        }
        self.synced = self.attempt(ledger, mend, || ledger.checkpoint())?.entry;
        Some(())
    }

    /// Opens the folder again, and requires every entry up to `through`.
    fn check(&self, folder: &Path, through: Entry, case: &str) {
        let ledger = open(folder, SEGMENT_BYTES).unwrap_or_else(|error| panic!("{case}: {error}"));
        let is_erasure =
            |entry: &Entry| ledger.reader().get(*entry).unwrap().is_some_and(|it| it.kind == kind::ERASURE);
        let erasure = self.erasure.filter(|entry| *entry <= through || is_erasure(entry));
        assert_eq!(verify(folder).broken, None, "{case}");
        if let Some(erasure) = erasure {
            ledger.erase(erasure).unwrap();
            assert!(!all_text(folder).contains("private"), "{case}");
        }
        for (entry, text) in self.written.iter().filter(|(entry, _)| *entry <= through) {
            let erased = erasure.is_some() && text.starts_with("private");
            assert_eq!(body(&ledger, *entry), (!erased).then(|| json!(text)), "{case}");
        }
        for torn in segment::list(folder, &[TORN]).unwrap() {
            assert_eq!(ledger.reader().get(torn).unwrap().unwrap().kind, kind::TORN, "{case}");
        }
        append(&ledger, "afterwards").and_then(|_| ledger.close()).unwrap();
        let progress = verify(folder);
        assert_eq!((progress.broken, progress.head, progress.unfinished_bytes), (None, ledger.head().0, 0), "{case}");
    }
}

/// Calls `check` once for each step of the run, with the fault at that step.
fn at_every_step(disk: impl Fn(usize) -> Faulty, mend: bool, mut check: impl FnMut(&Path, &Faulty, Told, usize)) {
    for step in 0.. {
        let (folder, disk, mut told) = (tempfile::tempdir().unwrap(), Arc::new(disk(step)), Told::default());
        if let Ok(ledger) = Ledger::open_on(disk.clone(), folder.path(), keys(), SEGMENT_BYTES) {
            assert!(told.run(&ledger, mend).is_some() || !mend);
        }
        if !disk.has_failed() {
            return assert!(step > 50, "the run has only {step} steps");
        }
        check(folder.path(), &disk, told, step);
    }
}

#[test]
fn a_kill_at_any_step_loses_nothing_that_was_written() {
    at_every_step(Faulty::killed_at, false, |folder, _, told, step| {
        told.check(folder, Entry::MAX, &format!("killed at step {step}"));
    });
}

#[test]
fn a_power_cut_at_any_step_and_another_during_recovery_lose_nothing_that_was_synced() {
    for seed in 0..2 {
        let mut random = fastrand::Rng::with_seed(seed);
        at_every_step(Faulty::killed_at, false, |folder, disk, told, step| {
            disk.cut_power(&mut random);
            let recovering = Arc::new(Faulty::killed_at(random.usize(..12)));
            let _ = Ledger::open_on(recovering.clone(), folder, keys(), SEGMENT_BYTES);
            recovering.cut_power(&mut random);
            told.check(folder, told.synced, &format!("seed {seed}, power cut at step {step}"));
        });
    }
}

#[test]
fn a_disk_that_fails_at_any_step_stops_all_appends_until_it_works_and_loses_nothing() {
    for failures in [1, 5] {
        at_every_step(
            |step| Faulty::failing(step..step + failures),
            true,
            |folder, disk, told, step| {
                assert!(told.refusals > 0 || told.written.is_empty(), "step {step} failed unnoticed");
                disk.cut_power(&mut fastrand::Rng::with_seed(0));
                told.check(folder, Entry::MAX, &format!("{failures} failures from step {step}"));
            },
        );
    }
}

#[test]
fn a_torn_tail_is_set_aside_and_recorded_but_a_lost_line_feed_is_no_tear() {
    for (cut, torn) in [(1, false), (2, true), (100, true)] {
        let folder = tempfile::tempdir().unwrap();
        let entry = append(&open(folder.path(), u64::MAX).unwrap(), "last words").unwrap();
        let path = segment::path(folder.path(), 1, SEGMENT);
        let bytes = fs::read(&path).unwrap();
        fs::write(&path, &bytes[..bytes.len() - cut]).unwrap();
        let before = verify(folder.path());
        assert_eq!((before.broken, before.unfinished_bytes > 0), (None, torn));

        let ledger = open(folder.path(), u64::MAX).unwrap();
        let aside = fs::read(segment::path(folder.path(), entry, TORN)).ok();
        let recorded = aside.map(|aside| json!({"bytes": before.unfinished_bytes, "digest": Hash::of(&[&aside])}));
        assert_eq!((recorded.is_some(), body(&ledger, entry)), (torn, recorded.or(Some(json!("last words")))));
        ledger.close().unwrap();
        assert_eq!(verify(folder.path()).broken, None);
    }
}
