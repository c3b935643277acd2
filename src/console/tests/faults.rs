//! The ways in which approval tools are known to go wrong.

use crossterm::event::{Event as Input, MouseButton, MouseEventKind};
use ratatui::layout::Size;
use serde_json::json;

use super::fixtures::{self, ACCOUNT, answer, duplicate, payment, plain, queue, script};
use super::{LARGE, Rig, SMALL, key};
use crate::console::event::{Effect, Event, Failure, Order, Query, Reply};
use crate::protocol::operator::{Approve, Deny, Receipt};
use crate::protocol::views::{Case, Speaker};
use crate::protocol::{DecisionId, Resolution};

fn expire(rig: &mut Rig, decision: u64) -> &mut Rig {
    rig.change(decision, |row| row.resolution = Some(Resolution::Expired))
}

fn finish(rig: &mut Rig, result: Result<Receipt, Failure>) -> &mut Rig {
    let order = rig.orders().pop().unwrap();
    rig.event(Event::Done(order, result))
}

#[test]
fn a_then_y_approves_exactly_what_was_shown_and_moves_on() {
    let mut rig = Rig::new(LARGE, queue());
    rig.press("ay").shows("sending…").press("ay");
    let want = Approve { decision: DecisionId(41), digest: "digest-41".into(), arguments: None, grant_seconds: None };
    assert_eq!(rig.approvals(), [want]);
    finish(&mut rig, Ok(Receipt { entry: 61 })).shows("d-41 approved by you, recorded as #61").shows("╭ d-42");
}

#[test]
fn a_late_answer_never_lands_on_the_call_that_is_now_first() {
    for (opening, closing) in [("", "ay"), ("a", "y"), ("d", "no\n"), ("e0", "\ny")] {
        let mut rig = Rig::new(LARGE, queue());
        expire(rig.press(opening), 41).wait(5000).press(closing).shows("╭ d-41");
        assert_eq!(rig.orders(), [], "{opening} {closing}");
    }
}

#[test]
fn a_new_arrival_does_not_take_the_selection() {
    let mut rig = Rig::new(LARGE, [duplicate()]);
    rig.press("a").announce(plain(50, "later", json!({}))).announce(plain(7, "earlier", json!({})));
    assert_eq!(rig.press("y").approved(), [42]);
}

#[test]
fn a_case_that_has_just_appeared_cannot_be_approved() {
    let mut rig = Rig::new(LARGE, []);
    rig.announce(payment()).wait(499).press("a").shows("only just appeared").press("y");
    let mut after_an_answer = Rig::new(LARGE, queue());
    finish(after_an_answer.press("d\n"), Ok(Receipt { entry: 61 })).wait(100).press("ay");
    let mut after_switching_windows = Rig::new(LARGE, queue());
    after_switching_windows.event(Event::Terminal(Input::FocusGained)).press("ay");
    assert_eq!([rig.approved(), after_an_answer.approved(), after_switching_windows.approved()].concat(), [0; 0]);
}

#[test]
fn words_typed_for_something_else_do_not_approve() {
    for words in ["okay", "say yes", "always", "play away", "any way", "yay", "pay it today\n", "may I", "a y"] {
        for gap in [50, 400, 900] {
            assert_eq!(Rig::new(LARGE, queue()).type_with_gap(words, gap).orders(), [], "{words:?} {gap} ms apart");
        }
    }
    assert_eq!(Rig::new(LARGE, queue()).type_with_gap("aye", 200).orders(), []);
}

#[test]
fn enter_a_held_key_or_a_click_does_not_approve() {
    for held in ["a", "y", "\n", "ay", " "] {
        assert_eq!(Rig::new(LARGE, queue()).type_with_gap(&held.repeat(20), 60).orders(), [], "{held:?}");
    }
    assert_eq!(Rig::new(LARGE, queue()).press("a\n").orders(), []);
    // A key repeats only after a pause, which must not pass for reading the question.
    assert_eq!(Rig::new(LARGE, queue()).type_with_gap("a", 50).type_with_gap("yyyy", 660).orders(), []);
    let mut rig = Rig::new(LARGE, queue());
    rig.press("a");
    for row in 0..32 {
        rig.mouse(MouseEventKind::Down(MouseButton::Left), 3, row);
    }
    assert_eq!(rig.orders(), []);
}

#[test]
fn a_paste_decides_nothing_whether_or_not_the_terminal_marks_it() {
    let paste = |text: &str| Event::Terminal(Input::Paste(text.into()));
    assert_eq!(Rig::new(LARGE, queue()).event(paste("ay")).shows("Pasted text was ignored").orders(), []);
    assert_eq!(Rig::new(LARGE, queue()).press("a").event(paste("y")).wait(2000).press("y").orders(), []);
    for unmarked in ["ay", "do it\n"] {
        let mut rig = Rig::new(LARGE, queue());
        assert_eq!(unmarked.chars().fold(&mut rig, |rig, c| rig.feed(key(c)).wait(400)).orders(), []);
    }
    let mut rig = Rig::new(LARGE, queue());
    assert_eq!(rig.press("d").event(paste("wrong\raccount")).orders(), []);
    assert_eq!(
        rig.press("\n").orders(),
        [Order::Deny(Deny { decision: DecisionId(41), note: Some("wrong\naccount".into()) })]
    );
}

#[test]
fn a_long_command_is_approved_only_once_every_line_has_been_drawn() {
    let mut rig = Rig::new(SMALL, [script(7, 100)]);
    rig.press("a").shows("lines unseen").press("y\tG").shows("step-99;").press("ay");
    (0..20).for_each(|_| _ = rig.feed(key(' ')));
    assert_eq!(rig.press("ay").approved(), [0; 0], "rows that were jumped over, or never reached the terminal");
    let read = rig.screen() + &(0..12).map(|_| rig.press(" ").screen()).collect::<String>();
    assert!((20..80).all(|n| read.contains(&format!("step-{n};"))));
    assert_eq!(rig.shows("The whole call has been shown").press("ay").approved(), [7]);
}

#[test]
fn rows_behind_the_help_or_in_a_tiny_window_do_not_count_as_seen() {
    let mut rig = Rig::new(LARGE, []);
    rig.press("?").announce(script(7, 5)).wait(2000).feed(key('\x1b')).press("ay");
    assert_eq!(rig.approved(), [0; 0]);
    assert_eq!(Rig::new(Size::new(59, 15), queue()).shows("Enlarge to 60x16").press("ay").approved(), [0; 0]);
    assert_eq!(Rig::new(LARGE, queue()).press("a").resize(Size::new(40, 10)).press("y").approved(), [0; 0]);
}

#[test]
fn a_call_that_did_not_arrive_can_only_be_denied() {
    let mut rig = Rig::new(LARGE, []);
    rig.silent = true;
    rig.announce(payment()).wait(2000).press("a").shows("can only be denied").press("yd\n");
    assert_eq!(rig.orders(), [Order::Deny(Deny { decision: DecisionId(41), note: None })]);
}

#[test]
fn when_two_operators_answer_the_second_is_told_who_was_first() {
    let mut rig = Rig::new(LARGE, queue());
    rig.press("a").change(41, |row| row.answer = answer("ops2", false)).shows("d-41 no longer waits: denied by ops2");
    assert_eq!(rig.press("y").orders(), []);
    rig.press("j").lacks("d-41").press("ay").change(42, |row| row.answer = answer("ops2", false));
    finish(&mut rig, Err(Failure::Refused("ops2 has answered it".into()))).shows("Not done: ops2").lacks("by you");
}

#[test]
fn a_retrying_agent_fills_one_row_rings_once_and_disturbs_no_approval() {
    let mut rig = Rig::new(LARGE, []);
    rig.announce(payment()).wait(1000).press("a");
    (2..=100).for_each(|waiters| _ = rig.wait(100).change(41, |row| row.waiters = waiters));
    assert_eq!(rig.shows("Queue (1)").shows("×100").press("y").approved(), [41]);
    assert_eq!(rig.effects.iter().filter(|effect| matches!(effect, Effect::Bell)).count(), 1);
}

#[test]
fn a_time_out_is_not_put_down_to_a_person() {
    expire(&mut Rig::new(LARGE, queue()), 41).shows("expired unanswered").lacks("denied").press("3").lacks("denied by");
    let mut rig = Rig::new(LARGE, queue());
    finish(rig.press("ay"), Ok(Receipt { entry: 61 })).change(41, |row| row.answer = answer("ops1", true));
    expire(&mut rig, 41).shows("d-41 did not run: approved, then expired");
}

#[test]
fn a_case_that_changes_must_be_read_again() {
    let mut rig = Rig::new(LARGE, queue());
    let mut changed = Case { said_since: vec![10], ..payment() };
    changed.quotes.push(fixtures::quote(10, Speaker::User, None, "Hold on, which account?"));
    changed.row.digest = Some("other".into());
    rig.press("a").announce(changed).shows("d-41 has changed").shows("Hold on, which account?");
    assert_eq!(rig.press("y").orders(), []);
    assert_eq!(rig.press("ay").approvals()[0].digest, "other");
}

#[test]
fn an_edit_keeps_types_and_a_refused_one_leaves_the_call_waiting() {
    let mut rig = Rig::new(LARGE, [plain(7, "pay", json!({"a.b": "1", "a": {"b": 5}}))]);
    rig.press("e\n").shows("Nothing has been changed").press("2\tx\n").shows("a.b needs JSON");
    rig.press("\x080\n").shows("5  becomes  50").press("y");
    assert_eq!(json!(rig.approvals()[0].arguments), json!({"a.b": "12", "a": {"b": 50}}));
    finish(&mut rig, Err(Failure::Refused("over the hard limit".into()))).shows("Not done: over the hard limit");
    assert_eq!(rig.shows("unless you act").press("ay").approvals()[1].arguments, None);
    Rig::new(LARGE, [Case { editable: false, ..payment() }]).press("e").shows("cannot take edited arguments");
}

#[test]
fn a_grant_is_spelled_out_whole_and_is_never_the_default() {
    let mut rig = Rig::new(LARGE, queue());
    rig.press("ass").shows("for 15 minutes, without asking").shows(&format!("with to = {ACCOUNT} and amount"));
    assert_eq!(rig.press("\x1bay").approvals()[0].grant_seconds, None);
    assert_eq!(Rig::new(LARGE, queue()).press("asy").approvals()[0].grant_seconds, Some(300));
    assert_eq!(Rig::new(LARGE, queue()).press("a").type_with_gap("sy", 50).orders(), []);
    assert_eq!(Rig::new(LARGE, [duplicate()]).press("asy").orders(), []);
    let too_long = Case { grant: Some("and more ".repeat(300)), ..payment() };
    assert_eq!(Rig::new(SMALL, [too_long]).press(" asy").shows("does not fit").orders(), []);
}

#[test]
fn offline_nothing_is_decided_and_nothing_is_sent_again() {
    let mut rig = Rig::new(LARGE, queue());
    rig.press("ja").disconnect().shows("OFFLINE").shows("W-5521").press("yayd").shows("while offline");
    assert_eq!(rig.orders(), []);
    rig.reconnect().lacks("OFFLINE").wait(1000).press("ay").disconnect();
    finish(&mut rig, Err(Failure::Unknown("it hung up".into()))).shows("outcome unknown");
    rig.cases.get_mut(&DecisionId(42)).unwrap().row.answer = answer("ops1", true);
    rig.reconnect().shows("╭ d-42").shows("approved by ops1");
    assert_eq!(rig.approved(), [42]);
}

#[test]
fn the_question_counts_the_identical_calls_that_wait_now() {
    Rig::new(LARGE, queue()).change(41, |row| row.waiters = 3).press("a").shows("one of the 3 identical calls");
}

#[test]
fn a_receipt_that_comes_late_does_not_hide_that_the_call_was_stopped() {
    let mut rig = Rig::new(LARGE, queue());
    rig.press("ay").change(41, |row| (row.answer, row.resolution) = (answer("ops1", true), Some(Resolution::Denied)));
    finish(&mut rig, Ok(Receipt { entry: 61 })).shows("d-41 did not run: approved, then stopped");
}

#[test]
fn a_changed_case_that_failed_to_load_is_fetched_on_coming_back_to_it() {
    let mut rig = Rig::new(LARGE, queue());
    rig.silent = true;
    rig.change(41, |row| row.digest = Some("other".into())).silent = false;
    rig.event(Event::Reply(Query::Case { decision: DecisionId(41), width: 84 }, Err("it timed out".into())));
    assert_eq!(rig.press("51ay").approved(), [41]);
}

#[test]
fn the_review_of_an_edit_shows_the_value_that_is_sent_and_leads_back_to_the_edit() {
    let mut rig = Rig::new(LARGE, [plain(7, "pay", json!({"amount": 5}))]);
    rig.press("e.00000000000000000001\n").shows("5  becomes  5.0 ");
    rig.press("\x1b").shows("Edit d-7").shows("5.00000000000000000001").press("\x1b").lacks("Edit d-7");
}

#[test]
fn marks_that_arrive_under_the_question_are_not_cleared() {
    let mut rig = Rig::new(LARGE, queue());
    rig.press("2c").shows("Clear the marks").reconnect().shows("Clear the marks");
    let query = rig.effects.iter().rev().find_map(|effect| match effect {
        Effect::Ask(query @ Query::Session { .. }) => Some(query.clone()),
        _ => None,
    });
    let mut sheet = rig.state.sessions.sheet.clone().unwrap();
    sheet.detail.marks.extend_from_within(..);
    rig.event(Event::Reply(query.unwrap(), Ok(Reply::Session(sheet)))).shows("marks have changed");
    assert_eq!(rig.press("y").orders(), []);
}
