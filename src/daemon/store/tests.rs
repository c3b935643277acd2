//! The catalogue against the obvious way to get its answers: a pass over every event.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::*;
use crate::guard::DecisionId;
use crate::guard::event::Actor;
use crate::policy::Verdict;
use crate::protocol::operator::{Filter, GetHistory, GetStats};
use crate::protocol::views::Row;

const SESSIONS: usize = 12;

type Holds<'a> = &'a dyn Fn(&Row) -> bool;

fn at(second: usize) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + second as i64).unwrap()
}

fn event(kind: &str, body: Value) -> Event {
    Event::read(kind, &body.to_string()).unwrap().unwrap()
}

fn ruling(session: &str, tool: &str, verdict: &str, note: &str) -> Event {
    let finding = json!({"check": format!("{tool}_check"), "verdict": verdict, "message": "Stopped."});
    let findings = if verdict == "allow" { vec![] } else { vec![finding] };
    let ruling = json!({"verdict": verdict, "effect": "write", "findings": findings});
    let judgement = json!({"at": at(0), "engine": 1, "policy": 1, "ruling": ruling});
    let call = json!({"name": tool, "arguments": {"note": note}});
    event("ruling", json!({"session": session, "proposal": {"call": call}, "judgement": judgement}))
}

struct Model {
    folder: tempfile::TempDir,
    events: Vec<(Stamp, Event)>,
    rows: Vec<Row>,
    random: fastrand::Rng,
}

impl Model {
    fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), events: vec![], rows: vec![], random: fastrand::Rng::with_seed(3) }
    }

    fn home(&self) -> Home {
        Home::at(self.folder.path())
    }

    fn open(&self) -> Arc<Store> {
        Store::open(&self.home()).unwrap()
    }

    fn record(&mut self, store: &Store, event: Event) {
        let stamp = store.record(at(self.events.len()), &event).unwrap();
        match &event {
            Event::Ruling(ruled) => self.rows.push(row::start(stamp, ruled)),
            _ => self.rows.iter_mut().for_each(|row| row::update(row, stamp, &event)),
        }
        self.events.push((stamp, event));
    }

    fn record_some(&mut self, store: &Store, count: usize) {
        for _ in 0..count {
            let event = self.random_event();
            self.record(store, event);
        }
    }

    fn random_event(&mut self) -> Event {
        let random = &mut self.random;
        let earlier = random.choice(&self.rows).filter(|_| random.bool());
        let about = |row: &Row, kind, mut body: Value| {
            (body["session"], body["decision"]) = (json!(row.session), json!(row.decision));
            event(kind, body)
        };
        match earlier {
            Some(row) if row.is_waiting() && random.bool() => {
                let by = json!({"operator": {"user": random.choice(["day", "night"]), "uid": 1}});
                about(row, "answer", json!({"by": by, "approved": random.bool()}))
            }
            Some(row) if row.verdict == Verdict::Escalate && row.resolution.is_none() => {
                about(row, "close", json!({"resolution": "expired"}))
            }
            Some(row) if row.outcome.is_none() => about(row, "observe", json!({"outcome": "ok", "result": "done"})),
            _ => {
                let session = format!("session-{}-id", random.usize(..SESSIONS));
                let verdict = random.choice(["allow", "allow", "escalate", "deny"]).unwrap();
                let note = format!("Said in {session}: É{}", random.usize(..20));
                ruling(&session, random.choice(["pay", "send", "rare"]).unwrap(), verdict, &note)
            }
        }
    }

    fn check(&self, store: &Store) {
        self.check_sessions(store);
        let named = |name: &str| Some(name.to_owned());
        let conditions: [(Filter, Holds); 7] = [
            (Filter::default(), &|_| true),
            (Filter { session: named("session-3-id"), ..Filter::default() }, &|row| row.session == "session-3-id"),
            (Filter { session: named("nobody"), ..Filter::default() }, &|_| false),
            (Filter { tool: named("pay"), verdict: Some(Verdict::Deny), ..Filter::default() }, &|row| {
                row.tool == "pay" && row.verdict == Verdict::Deny
            }),
            (Filter { operator: named("night"), check: named("send_check"), ..Filter::default() }, &|row| {
                row.tool == "send" && row.answer.as_ref().is_some_and(|answer| answer.by.to_string() == "night")
            }),
            (Filter { since: Some(at(100)), until: Some(at(600)), ..Filter::default() }, &|row| {
                (at(100)..=at(600)).contains(&row.time)
            }),
            (Filter { text: named(": é17"), ..Filter::default() }, &|row| row.summary.ends_with("É17")),
        ];
        for (filter, holds) in conditions {
            let limit = if filter.text.is_some() { 15 } else { 90 };
            let (mut request, mut rows) = (GetHistory { filter, before: None, limit }, Vec::new());
            while rows.is_empty() || request.before.is_some() {
                let page = store.history(&request).unwrap();
                assert!(page.rows.len() <= limit);
                rows.extend(page.rows);
                let Some(next) = page.next else { break };
                request.before = Some(next);
            }
            let wanted: Vec<_> = self.rows.iter().rev().filter(|row| holds(row)).cloned().collect();
            assert!(rows == wanted, "{:?}: {} rows, not {}", request.filter, rows.len(), wanted.len());
        }
        self.check_stats(store);
    }

    fn check_sessions(&self, store: &Store) {
        let mut entries = BTreeMap::<_, Vec<_>>::new();
        self.events.iter().for_each(|(stamp, event)| entries.entry(event.session().unwrap()).or_default().push(*stamp));
        let mut by_activity: Vec<_> = entries.iter().map(|(id, stamps)| (stamps.last().unwrap().entry, *id)).collect();
        by_activity.sort_unstable_by(|a, b| b.cmp(a));
        let summaries = store.sessions(100).unwrap();
        assert!(summaries.iter().map(|it| &*it.session).eq(by_activity.iter().map(|(_, id)| *id)));
        let mut unsettled = store.unsettled_sessions().unwrap();
        for summary in summaries {
            let (id, mut folded) = (&summary.session, Vec::new());
            store.fold_session(id, None, |stamp, _| folded.push(stamp)).unwrap();
            assert!(store.knows_session(id) && folded == entries[&**id], "{id}");
            let rows = self.rows.iter().filter(|row| row.session == *id);
            assert_eq!(summary.waiting, rows.clone().filter(|row| row.is_waiting()).count());
            assert_eq!(summary.rulings.deny, rows.clone().filter(|row| row.verdict == Verdict::Deny).count() as u64);
            let is_open = rows.clone().any(|row| row.verdict == Verdict::Escalate && row.resolution.is_none());
            assert_eq!(unsettled.extract_if(.., |open| open == id).count(), usize::from(is_open));
        }
        assert!(unsettled.is_empty() && !store.knows_session("nobody"));
    }

    fn check_stats(&self, store: &Store) {
        let stats = store.stats(&GetStats { since: at(50), until: None, periods: 4 }, at(2850)).unwrap();
        let count =
            |holds: &dyn Fn(&Row) -> bool| self.rows.iter().filter(|row| row.time >= at(50) && holds(row)).count();
        for (n, period) in stats.periods.iter().enumerate() {
            let within = at(50 + 700 * n)..at(750 + 700 * n);
            assert_eq!(period.since..period.until, within);
            assert_eq!(
                period.counts.allow as usize,
                count(&|row| row.verdict == Verdict::Allow && within.contains(&row.time))
            );
        }
        let pay = stats.checks.iter().find(|stats| stats.check == "pay_check").unwrap();
        assert_eq!(pay.asked as usize, count(&|row| row.tool == "pay" && row.verdict == Verdict::Escalate));
        let approved = |row: &Row| row.tool == "pay" && row.answer.as_ref().is_some_and(|answer| answer.approved);
        assert_eq!(pay.approved as usize, count(&approved));

        // Both ends lie inside one page.
        let ended = store.stats(&GetStats { since: at(50), until: Some(at(120)), periods: 1 }, at(2850)).unwrap();
        let allowed = count(&|row| row.verdict == Verdict::Allow && row.time <= at(120));
        assert_eq!((ended.periods[0].counts.allow as usize, ended.periods[0].until), (allowed, at(120)));
    }

    fn erase(&mut self, store: &Store, session: &str) -> Erasure {
        let mut shared = serde_json::from_value(json!({"pins": {"server": {"tool": "carried"}}})).unwrap();
        self.events.retain(|(_, event)| event.session() != Some(session));
        self.rows.retain(|row| row.session != session);
        store.erase(at(0), &[session.into()], &Actor::Application, &mut shared).unwrap()
    }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let mut files: Vec<_> = paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

fn is_on_disk(folder: &Path, text: &str) -> bool {
    files(folder).iter().any(|file| memchr::memmem::find(&fs::read(file).unwrap(), text.as_bytes()).is_some())
}

#[test]
fn answers_are_the_same_from_memory_from_a_saved_index_and_from_a_rebuilt_one() {
    let mut model = Model::new();
    for _ in 0..2 {
        let store = model.open();
        for _ in 0..2 {
            model.record_some(&store, 350);
            model.check(&store);
        }
    }
    model.check(&model.open());
    fs::remove_dir_all(model.home().index()).unwrap();
    model.check(&model.open());
}

#[test]
fn a_damaged_index_changes_no_answer() {
    let mut model = Model::new();
    for _ in 0..3 {
        model.record_some(&model.open(), 70);
    }
    let rounds = std::env::var("SECONDKEY_FUZZ_ROUNDS").map_or(12, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let files = files(&model.home().index());
        let database = files.iter().find(|file| file.ends_with("db")).filter(|_| seed % 2 == 0);
        let file = database.or(random.choice(&files)).unwrap();
        let mut bytes = fs::read(file).unwrap();
        let at = random.usize(..=bytes.iter().rposition(|byte| *byte != 0).unwrap_or_default());
        match seed % 3 {
            0 => bytes.truncate(at),
            1 => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= 0x10),
            _ => bytes.iter_mut().skip(at).take(4096).for_each(|byte| *byte = random.u8(..)),
        }
        fs::write(file, bytes).unwrap();
        println!("seed {seed}");
        let store = model.open();
        model.check(&store);
        model.record_some(&store, 1);
    }
}

#[test]
fn an_index_that_cannot_be_written_fails_no_answer() {
    let mut model = Model::new();
    std::os::unix::fs::symlink("no/such/folder", model.home().index()).unwrap();
    model.record_some(&model.open(), 200);
    let store = model.open();
    let erasure = model.erase(&store, "session-3-id");
    store.finish_erasure(erasure).unwrap();
    model.check(&store);
}

#[test]
fn an_index_of_another_ledger_is_not_believed() {
    let (mut model, mut other) = (Model::new(), Model::new());
    other.random.seed(4);
    model.record_some(&model.open(), 200);
    other.record_some(&other.open(), 150);
    fs::remove_dir_all(model.home().index()).unwrap();
    fs::rename(other.home().index(), model.home().index()).unwrap();
    model.check(&model.open());
}

#[test]
fn an_erased_session_is_in_no_file_even_if_the_erasure_was_cut_short() {
    for (finished, index_lost) in [(true, false), (false, false), (false, true)] {
        let mut model = Model::new();
        model.record_some(&model.open(), 600);
        assert!(is_on_disk(&model.home().index(), "session-3-id"));
        let (store, before) = (model.open(), model.events.len());
        let erasure = model.erase(&store, "session-3-id");
        if finished {
            assert_eq!(store.finish_erasure(erasure).unwrap().entries, before - model.events.len());
            assert!(!is_on_disk(model.folder.path(), "session-3-id"));
            model.check(&store);
        }
        drop(store);
        if index_lost {
            fs::remove_dir_all(model.home().index()).unwrap();
        }
        let store = model.open();
        assert!(!is_on_disk(model.folder.path(), "session-3-id"));
        assert_eq!(store.restore_shared().unwrap().pin("server", "tool"), Some("carried"));
        model.record(&store, ruling("session-3-id", "pay", "deny", "after the erasure"));
        model.check(&store);
    }
}

#[test]
fn the_shared_state_is_the_snapshot_and_what_came_after_it() {
    let model = Model::new();
    let policy = |digest| event("policy", json!({"digest": digest, "source": ""}));
    let store = model.open();
    let first = store.record(at(0), &policy("first")).unwrap();
    let mut snapshot = Shared::default();
    snapshot.stored.insert("only in the snapshot".into(), first.entry);
    store.snapshot_shared(first.entry, &snapshot);
    store.record(at(1), &policy("second")).unwrap();
    drop(store);
    let stored = || model.open().restore_shared().unwrap().stored.into_keys().collect::<Vec<_>>();
    assert_eq!(stored(), ["only in the snapshot", "second"]);
    fs::remove_dir_all(model.home().index()).unwrap();
    assert_eq!(stored(), ["first", "second"]);
}

#[test]
fn an_answer_to_a_shared_row_settles_every_call_and_counts_once() {
    let mut model = Model::new();
    let store = model.open();
    (0..2).for_each(|_| model.record(&store, ruling("s", "pay", "escalate", "same")));
    let (first, second): (DecisionId, DecisionId) = (model.rows[0].decision, model.rows[1].decision);
    let answer = json!({"session": "s", "decision": first, "also": [second], "by": "application", "approved": false});
    model.record(&store, event("answer", answer));
    assert!(!store.row(second).unwrap().unwrap().is_waiting() && store.unsettled_sessions().unwrap().is_empty());
    let check = &store.stats(&GetStats { since: at(0), until: None, periods: 1 }, at(9)).unwrap().checks[0];
    assert_eq!((check.asked, check.refused), (1, 1));
}

#[test]
fn an_entry_of_an_unknown_kind_stops_a_start() {
    let model = Model::new();
    let store = model.open();
    store.ledger.append(at(0), Draft::new("embargo", &json!({})).unwrap()).unwrap();
    drop(store);
    fs::remove_dir_all(model.home().index()).unwrap();
    assert!(Store::open(&model.home()).err().unwrap().to_string().contains("its kind is embargo"));
}

#[test]
fn a_hold_that_was_freed_in_an_erased_entry_stays_free() {
    let model = Model::new();
    let store = model.open();
    let observe = |session: &str, decision: Entry, outcome: &str| {
        let claims = json!([{"key": session, "shared_for": 3600}]);
        let (decision, mut body) = (DecisionId(decision), json!({"result": "", "shared_claims": claims}));
        (body["session"], body["decision"], body["outcome"]) = (json!(session), json!(decision), json!(outcome));
        store.record(at(0), &event("observe", body)).unwrap();
    };
    let [freed, held] = ["freed", "held"].map(|session| {
        let decision = store.record(at(0), &ruling(session, "pay", "allow", "")).unwrap().entry;
        observe(session, decision, "ok");
        decision
    });
    let whole = json!({"entries": [], "sessions": [], "by": "application", "carried": store.restore_shared().unwrap()});
    store.ledger.append(at(0), Draft::new("erasure", &whole).unwrap()).unwrap();
    observe("freed", freed, "refused");
    let mut shared = store.restore_shared().unwrap();
    let erasure = store.erase(at(0), &["freed".into(), "held".into()], &Actor::Application, &mut shared).unwrap();
    store.finish_erasure(erasure).unwrap();
    drop(store);
    fs::remove_dir_all(model.home().index()).unwrap();
    let folded = json!(model.open().restore_shared().unwrap());
    assert_eq!(folded["claims"], json!({"freed": [], "held": [[DecisionId(held), at(3600)]]}));
    assert_eq!(folded, json!(shared));
}
