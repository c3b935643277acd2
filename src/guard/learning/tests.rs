use serde_json::{Value, json};

use super::*;
use crate::conversation::Call;

/// A learner for one tool, with a clock.
#[derive(Default)]
struct Desk {
    learner: Learner,
    lessons: u64,
    now: Timestamp,
}

fn proposal(facts: &Value) -> Proposal {
    let arguments = json!({"order": "#W1234567"}).as_object().unwrap().clone();
    let call = Call { name: "cancel".into(), arguments, id: None };
    Proposal { call, facts: facts.as_object().unwrap().clone(), ..Proposal::default() }
}

impl Desk {
    fn observe(&mut self, facts: &Value, outcome: Outcome, result: &str) {
        self.lessons += 1;
        if let Some(lesson) = Lesson::from_call("shop", &Selection::All, &proposal(facts), outcome, result) {
            self.learner.learn(DecisionId(self.lessons), self.now, &lesson);
        }
    }

    fn predict(&self, facts: &Value) -> Option<Prediction> {
        self.learner.predict("shop", &Selection::All, &proposal(facts), self.now)
    }

    fn condition(&self, facts: &Value) -> Option<String> {
        match self.predict(facts)? {
            Prediction::Refusal { condition, .. } => Some(condition),
            Prediction::Retest(_) => None,
        }
    }

    fn wait_minutes(&mut self, minutes: i64) {
        self.now += jiff::SignedDuration::from_mins(minutes);
    }
}

#[test]
fn one_refusal_stops_only_calls_with_equal_facts_under_the_same_policy() {
    let mut desk = Desk::default();
    let refused = json!({"order": {"status": "delivered"}, "items": 2});
    desk.observe(&refused, Outcome::Refused, "too late");
    let respelled = json!({"items": 2.0, "order": {"status": "delivered"}});
    assert_eq!(desk.condition(&respelled).unwrap(), "items = 2 and order.status = delivered");
    assert_eq!(desk.predict(&json!({"order": {"status": "delivered"}, "items": 3})), None);
    assert_eq!(desk.predict(&json!({"order": {"status": "delivered"}})), None);
    assert_eq!(desk.learner.predict("other", &Selection::All, &proposal(&refused), desk.now), None);
}

#[test]
fn nothing_is_learned_from_a_failure_without_facts_or_against_a_success() {
    let mut desk = Desk::default();
    let facts = json!({"status": "pending"});
    desk.observe(&facts, Outcome::Failed, "timed out");
    desk.observe(&json!({}), Outcome::Refused, "no");
    assert_eq!(desk.learner.rules(), []);
    desk.observe(&facts, Outcome::Ok, "done");
    (0..2000).for_each(|n| desk.observe(&json!({"status": n}), Outcome::Ok, "done"));
    (0..5).for_each(|_| desk.observe(&facts, Outcome::Refused, "try again"));
    assert_eq!(desk.learner.rules(), []);
}

#[test]
fn one_call_an_hour_retests_a_rule_and_a_success_ends_it() {
    let mut desk = Desk::default();
    let facts = json!({"status": "delivered"});
    desk.observe(&facts, Outcome::Refused, "too late");
    for _ in 0..2 {
        desk.wait_minutes(59);
        assert!(desk.condition(&facts).is_some());
        desk.wait_minutes(1);
        let Some(Prediction::Retest(rule)) = desk.predict(&facts) else { panic!("no retest") };
        desk.learner.note_retest(&rule, desk.now);
        assert!(desk.condition(&facts).is_some());
    }
    desk.observe(&facts, Outcome::Ok, "done");
    assert_eq!(desk.predict(&facts), None);
}

#[test]
fn a_unique_fact_is_ignored_once_refusals_show_that_it_does_not_matter() {
    let mut desk = Desk::default();
    let facts = |status, request| json!({"status": status, "channel": "chat", "request": request});
    for request in 0..5 {
        assert_eq!(desk.predict(&facts("delivered", request)), None);
        desk.observe(&facts("delivered", request), Outcome::Refused, "too late");
    }
    assert_eq!(desk.condition(&facts("delivered", 5)).unwrap(), "channel = chat and status = delivered");
    assert_eq!((desk.predict(&facts("pending", 6)), desk.learner.rules().len()), (None, 1));
}

#[test]
fn two_different_calls_teach_an_unmet_precondition_and_a_retry_or_a_coincidence_does_not() {
    let facts = |signed: bool, branch: u32, day: u32| json!({"signed": signed, "branch": branch, "day": day});
    for (case, refused, next, is_stopped) in [
        ("a precondition", [facts(false, 0, 0), facts(false, 1, 1)], facts(false, 2, 2), true),
        ("a retry", [facts(false, 0, 0), facts(false, 0, 0)], facts(false, 2, 2), false),
        ("one value of many", [facts(true, 9, 0), facts(true, 9, 1)], facts(true, 9, 2), false),
    ] {
        let mut desk = Desk::default();
        (0..300).for_each(|n| desk.observe(&facts(true, n % 4, n % 7), Outcome::Ok, "done"));
        refused.iter().for_each(|facts| desk.observe(facts, Outcome::Refused, "not possible"));
        assert_eq!(desk.predict(&next).is_some(), is_stopped, "{case}");
    }
}

/// A random call to a made-up lending library, and its error.
fn loan(random: &mut fastrand::Rng) -> (Value, Option<String>) {
    let card = ["valid", "valid", "valid", "valid", "expired", "lost"][random.usize(..6)];
    let shelf = ["open", "open", "rare", "archive"][random.usize(..4)];
    let member = ["adult", "child", "scholar"][random.usize(..3)];
    let request = random.u64(..);
    // It goes along with the card, and causes nothing.
    let reminded = card == "expired" || random.usize(..25) == 0;
    let facts = json!({
        "card": card, "shelf": shelf, "member": member, "reminded": reminded,
        "branch": random.usize(..6), "online": random.bool(), "request": format!("q{request}"),
    });
    let error = match (card, shelf, member) {
        ("expired" | "lost", ..) => Some(format!("card not valid (trace {})", random.u32(..))),
        (_, "rare", "adult" | "child") => Some("that shelf is for scholars".to_owned()),
        _ => None,
    };
    (facts, error)
}

fn taught(random: &mut fastrand::Rng, calls: usize) -> Desk {
    let mut desk = Desk::default();
    for _ in 0..calls {
        let (facts, error) = loan(random);
        match error.or_else(|| (random.usize(..100) == 0).then(|| "busy, try again".to_owned())) {
            _ if desk.predict(&facts).is_some() => {}
            Some(error) => desk.observe(&facts, Outcome::Refused, &error),
            None => desk.observe(&facts, Outcome::Ok, "lent"),
        }
    }
    desk
}

#[test]
fn causes_and_conjunctions_are_found_while_enforcing_and_no_good_call_is_stopped() {
    for seed in 0..8 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut desk = taught(random, 800);
        desk.learner = serde_json::from_str(&serde_json::to_string(&desk.learner).unwrap()).unwrap();
        let calls: Vec<_> = (0..400).map(|_| loan(random)).collect();
        let wrong =
            |good| calls.iter().filter(|(f, e)| e.is_none() == good && desk.predict(f).is_some() == good).count();
        assert_eq!(wrong(true), 0, "seed {seed}: good calls stopped");
        assert!(wrong(false) <= 8, "seed {seed}: {} refusals missed", wrong(false));
        let conditions: Vec<_> = desk.learner.rules().into_iter().map(|rule| rule.condition).collect();
        assert!(conditions.contains(&"card = expired".to_owned()), "seed {seed}: {conditions:?}");
        assert!(conditions.contains(&"member = child and shelf = rare".to_owned()), "seed {seed}: {conditions:?}");
    }
}

#[test]
fn a_forgotten_rule_needs_fresh_evidence() {
    let random = &mut fastrand::Rng::with_seed(1);
    let mut desk = taught(random, 400);
    let is_it = |rule: &LearnedRule| rule.condition == "card = lost";
    desk.learner.forget(&desk.learner.rules().into_iter().find(is_it).unwrap().id);
    let (facts, error) = std::iter::repeat_with(|| loan(random)).find(|(facts, _)| facts["card"] == "lost").unwrap();
    desk.observe(&facts, Outcome::Refused, &error.unwrap());
    assert!(!desk.learner.rules().iter().any(is_it));
}

#[test]
fn personal_values_are_not_kept_and_the_state_stops_growing() {
    let mut desk = Desk::default();
    let mut size_after = |calls: std::ops::Range<u32>| {
        for n in calls {
            let facts = json!({"email": format!("ann{n}@example.com"), "name": "Ann Field", "tier": n % 3});
            let error = format!("Ann Field <ann{n}@example.com> may not cancel #W1234567, call 555-0100{n}");
            desk.observe(&facts, if n % 2 == 0 { Outcome::Refused } else { Outcome::Ok }, &error);
        }
        let state = serde_json::to_string(&desk.learner).unwrap();
        assert!(["example.com", "Ann", "W123", "555-"].iter().all(|personal| !state.contains(personal)));
        state.len()
    };
    size_after(0..1);
    let (full, later) = (size_after(1..1500), size_after(1500..3000));
    assert!(later < full + full / 10, "{full} grew to {later}");
}
