//! Every view at 120x32 and 80x24. After a change, look at the new frames with `cargo insta review`.

use std::path::Path;

use ratatui::Terminal;
use ratatui::backend::TestBackend;

use super::fixtures::{self, answer, queue};
use super::{LARGE, Rig, SMALL};
use crate::console::event::{Audit, Event};
use crate::console::theme::Theme;
use crate::console::view::view;
use crate::ledger::Progress;
use crate::protocol::operator::News;
use crate::protocol::views::{Case, Status};
use crate::protocol::{Resolution, Verdict};

fn verified() -> Event {
    Event::Audit(Audit::Verified(Box::new(Progress { entries: 60, erased: 1, head: 60, ..Progress::default() })))
}

fn terminal(rig: &Rig) -> Terminal<TestBackend> {
    let mut terminal = Terminal::new(TestBackend::new(rig.state.size.width, rig.state.size.height)).unwrap();
    terminal.draw(|frame| view(&rig.state, &rig.theme, frame.buffer_mut())).unwrap();
    terminal
}

/// Also checks that `mono` says all that colour does.
fn snap(name: &str, cases: &[Case], act: impl Fn(&mut Rig) -> &mut Rig) {
    let frames = ["default", "mono"].map(|theme| {
        let frames = [LARGE, SMALL].map(|size| {
            let mut rig = Rig::new(size, cases.to_vec());
            rig.theme = Theme::load(theme, Path::new("")).unwrap();
            terminal(act(rig.event(verified()))).backend().to_string()
        });
        frames.join("\n")
    });
    assert_eq!(frames[0], frames[1]);
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, frames[0]);
    });
}

fn status(rig: &mut Rig, change: impl FnOnce(&mut Status)) -> &mut Rig {
    let mut status = fixtures::status();
    change(&mut status);
    rig.event(Event::News(News::Status(Box::new(status))))
}

#[test]
fn the_cases_of_the_queue() {
    snap("queue_origins", &queue(), |rig| rig);
    snap("queue_duplicate", &queue(), |rig| rig.press("ja"));
    snap("queue_command", &queue(), |rig| rig.press("jjdNot main"));
    snap("queue_diff", &queue(), |rig| rig.press("G"));
    snap("queue_unseen", &[fixtures::script(7, 60)], |rig| rig.press("a"));
}

#[test]
fn the_dialogs() {
    snap("grant", &queue(), |rig| rig.press("ass"));
    snap("edit", &queue(), |rig| rig.press("je\t\t, twice"));
    snap("help", &queue(), |rig| rig.press("?"));
}

#[test]
fn the_empty_queues() {
    snap("nothing_waiting", &[], |rig| rig);
    snap("no_agent_yet", &[], |rig| status(rig, |status| (status.last_ruling, status.agents_connected) = (None, 0)));
    for size in [LARGE, SMALL] {
        Rig::new(size, queue()).press("/zebra\n").shows("No match for \"zebra\"; 4 hidden.").lacks("Nothing waiting");
        Rig::new(size, []).disconnect().shows("what waits is not known").lacks("Nothing waiting");
    }
}

#[test]
fn the_other_tabs() {
    let mut past = queue();
    (past[0].row.answer, past[0].row.resolution) = (answer("ops2", false), Some(Resolution::Denied));
    past[1].row.resolution = Some(Resolution::Expired);
    (past[2].row.verdict, past[2].findings[0].shadow) = (Verdict::Allow, true);
    snap("sessions", &queue(), |rig| rig.press("\n"));
    snap("history", &past, |rig| rig.press("3"));
    snap("history_case", &past, |rig| rig.press("3j\nr"));
    snap("chain", &[], |rig| rig.press("4j"));
}

#[test]
fn every_kind_of_trouble_at_once() {
    snap("policy_and_banners", &[], |rig| {
        status(rig.press("5"), |status| {
            status.storage_problem = Some("the disk is full".into());
            status.policies[0].problem = Some("policy.toml:3: unknown key `onse`\n  did you mean `once`?".into());
            status.policies[0].shadow = true;
        });
        rig.event(Event::Audit(Audit::Broken("entry 17 was edited: it does not match its hash".into()))).disconnect()
    });
}

#[test]
fn the_styles_in_colour_and_without() {
    for theme in ["default", "mono"] {
        let mut rig = Rig::new(SMALL, [fixtures::payment()]);
        rig.theme = Theme::load(theme, Path::new("")).unwrap();
        let styled = format!("{:?}", terminal(&rig).backend().buffer());
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(format!("styles_{theme}"), styled);
        });
    }
}

#[test]
fn a_terminal_without_utf8_gets_ascii_but_values_stay_as_they_are() {
    let mut rig = Rig::new(LARGE, queue());
    rig.theme = rig.theme.clone().in_ascii(true);
    rig.event(verified());
    for keys in "jjj23451?".chars() {
        assert!(rig.press(&keys.to_string()).screen().is_ascii(), "{}", rig.screen());
    }
    rig.press("\x1b").announce(fixtures::plain(50, "bash", serde_json::json!({"command": "a → b"})));
    rig.press("G").shows("a → b");
}
