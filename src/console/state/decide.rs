//! Approving and denying, and all that stands between a key and an approval that nobody meant.

use std::time::{Duration, Instant};

use super::dialog::{Choice, Confirm, Purpose};
use super::editor::Editor;
use super::{Areas, Dialog, Item, Phase, State, Tab};
use crate::console::event::{Effect, Failure, Order};
use crate::console::layout::{Ink, Text, shorten, words};
use crate::protocol::operator::{Approve, Deny, Receipt};
use crate::protocol::views::Case;
use crate::protocol::{Control, DecisionId};

/// A key that comes sooner after a case appears was meant for the one before.
const AFTER_A_CASE_APPEARS: Duration = Duration::from_millis(500);
/// A key that comes sooner after one that means nothing here is part of some other typing.
const AFTER_STRAY_INPUT: Duration = Duration::from_secs(1);
/// A `y` that comes sooner after its question is not an answer to it.
const AFTER_A_QUESTION_APPEARS: Duration = Duration::from_millis(300);

const GRANT_MINUTES: [u64; 3] = [5, 15, 60];

impl State {
    /// The selected call, if it can be answered now; else why not.
    pub fn answerable(&self) -> Result<&Item, String> {
        let item = self.queue.selected().filter(|_| self.tab == Tab::Queue).ok_or("Nothing is waiting.")?;
        let decision = item.row.decision;
        match item.phase {
            _ if self.offline.is_some() => Err("Nothing can be decided while offline.".into()),
            Phase::Sending | Phase::Unknown => Err(format!("Your answer to {decision} has been sent already.")),
            Phase::Gone => Err(format!("{decision} no longer waits.")),
            Phase::Idle if !item.waits() => Err(format!("{decision} no longer waits: {}.", words::ending(&item.row).0)),
            Phase::Idle => Ok(item),
        }
    }

    /// The selected case, if all of it has been on screen as it now stands; else why not.
    fn approvable(&self) -> Result<&Case, String> {
        let row = &self.answerable()?.row;
        let open = self.case.open.as_ref().filter(|_| self.case.is_of(row) && row.digest.is_some());
        match open {
            _ if Areas::too_small(self.size) => Err("The window is too small to approve in.".into()),
            None => Err("This call has not arrived whole, so it can only be denied.".into()),
            Some(open) if open.unseen > 0 => {
                Err(format!("{} unseen; Space reads on.", words::count(open.unseen, "line")))
            }
            Some(open) => Ok(&open.sheet.case),
        }
    }

    fn has_passed(&self, delay: Duration, since: Option<Instant>) -> bool {
        since.is_some_and(|since| self.instant.duration_since(since) >= delay)
    }

    pub(super) fn note_stray_input(&mut self) {
        self.last_stray = Some(self.instant);
    }

    /// Other typing goes on until the keys pause, whatever some of them happen to mean here.
    pub(super) fn note_key(&mut self) {
        if self.deliberate().is_err() {
            self.note_stray_input();
        }
    }

    pub(super) fn deliberate(&self) -> Result<(), String> {
        if self.last_stray.is_none() || self.has_passed(AFTER_STRAY_INPUT, self.last_stray) {
            return Ok(());
        }
        Err("That key came amid other typing, so it was ignored. Wait a second.".into())
    }

    fn read_case(&self) -> Result<&Case, String> {
        let case = self.approvable()?;
        self.deliberate()?;
        if !self.has_passed(AFTER_A_CASE_APPEARS, self.case.open.as_ref().and_then(|open| open.shown_since)) {
            return Err("This case has only just appeared, so that key was ignored.".into());
        }
        Ok(case)
    }

    pub(super) fn begin_approval(&mut self) -> Result<(), String> {
        let case = self.read_case()?;
        let once = match self.answerable()?.row.waiters {
            ..=1 => "This exact call, once.".into(),
            n => format!("This exact call, once: one of the {n} identical calls that wait."),
        };
        let mut choices =
            vec![Choice { lines: vec![Text::of(once, Ink::Text)], order: Order::Approve(approval(case)) }];
        for (covers, minutes) in case.grant.iter().flat_map(|covers| GRANT_MINUTES.map(|minutes| (covers, minutes))) {
            let terms = Text::of("This call, and ", Ink::Text)
                .then(format!("for {minutes} minutes"), Ink::Warning)
                .then(", without asking:", Ink::Text);
            let order = Order::Approve(Approve { grant_seconds: Some(minutes * 60), ..approval(case) });
            choices.push(Choice { lines: vec![terms, Text::of(covers, Ink::Value)], order });
        }
        let again = if case.earlier.iter().any(|earlier| earlier.call.name == case.call.name) { " AGAIN" } else { "" };
        let question = format!("Approve {} {}{again}?", case.row.decision, shorten(&case.call.name, 32));
        self.dialog = Some(Dialog::Confirm(Confirm::new(question, "approve", choices)));
        Ok(())
    }

    pub(super) fn begin_edit(&mut self) -> Result<(), String> {
        let case = self.read_case()?;
        if !case.editable {
            return Err(
                "This agent cannot take edited arguments. Deny the call with a note that says what to change.".into()
            );
        }
        self.dialog = Some(Dialog::Edit(Editor::new(approval(case), &case.call.arguments)?.into()));
        Ok(())
    }

    pub(super) fn begin_denial(&mut self) -> Result<(), String> {
        let decision = self.answerable()?.row.decision;
        self.deliberate()?;
        self.dialog = Some(Dialog::prompt(Purpose::Note(decision), ""));
        Ok(())
    }

    pub(super) fn deny(&mut self, decision: DecisionId, note: &str, asked: Option<Instant>) -> Result<(), String> {
        if asked.is_none() {
            self.note_stray_input();
            return Err("Those keys came all at once, like a paste. Nothing was denied.".into());
        }
        let note = Some(note.trim().to_owned()).filter(|note| !note.is_empty());
        self.send(Order::Deny(Deny { decision, note }))
    }

    /// The operator pressed `y`.
    pub(super) fn confirm(&mut self, confirm: Confirm) -> Result<(), String> {
        if !self.has_passed(AFTER_A_QUESTION_APPEARS, confirm.shown_since) {
            self.note_stray_input();
            return Err("That y came before the question could be read, so nothing was done. Wait a second.".into());
        }
        self.send(confirm.choice().order.clone())
    }

    /// Whether `order` still fits what is on screen.
    fn check(&self, order: &Order) -> Result<(), String> {
        let changed = |decision| Err(format!("{decision} has changed; read it again."));
        match order {
            Order::Approve(Approve { decision, digest, .. }) => {
                let selected = &self.answerable()?.row;
                if selected.decision != *decision || selected.digest.as_ref() != Some(digest) {
                    return changed(decision);
                }
                self.approvable().map(drop)
            }
            Order::Deny(Deny { decision, .. }) if self.answerable()?.row.decision != *decision => changed(decision),
            _ if self.offline.is_some() => Err("Nothing can be changed while offline.".into()),
            Order::Deny(_) | Order::Control(_) | Order::Forget(_) => Ok(()),
        }
    }

    fn send(&mut self, order: Order) -> Result<(), String> {
        self.check(&order)?;
        if let Some(decision) = order.decision() {
            self.queue.set_phase(decision, Phase::Sending);
        }
        self.effects.push(Effect::Send(order));
        Ok(())
    }

    /// A dialog that takes text stays open instead, or the rest of the typing would land on the keys behind it.
    pub(super) fn close_stale_confirmation(&mut self) {
        if let Some(Dialog::Confirm(confirm)) = &self.dialog
            && let Err(why) = self.check(&confirm.choice().order)
        {
            self.dialog = None;
            self.tell(Ink::Warning, why);
        }
    }

    pub(super) fn on_done(&mut self, order: &Order, result: Result<Receipt, Failure>) {
        // The news of how it ended can overtake the receipt.
        let ended = order.decision().and_then(|decision| self.did_not_run(&self.queue.get(decision)?.row));
        match (&result, order.decision()) {
            (_, None) => self.refresh(),
            (Ok(_), Some(decision)) => self.queue.remove(decision),
            (Err(failure), Some(decision)) => {
                let phase = if matches!(failure, Failure::Refused(_)) { Phase::Idle } else { Phase::Unknown };
                self.queue.set_phase(decision, phase);
                self.fetch_case();
            }
        }
        self.notice = Some(match result {
            Ok(Receipt { entry }) => ended.unwrap_or_else(|| {
                Text::of(done(order), Ink::Good).then(format!(", recorded as #{entry}"), Ink::Muted)
            }),
            Err(Failure::Refused(why)) => Text::of("Not done: ", Ink::Bad).then(why, Ink::Text),
            Err(Failure::Unknown(why)) => {
                Text::of("Outcome unknown, and not sent again: ", Ink::Warning).then(why, Ink::Text)
            }
        });
    }
}

/// Of the case exactly as it was shown.
fn approval(case: &Case) -> Approve {
    let digest = case.row.digest.clone().unwrap_or_default();
    Approve { decision: case.row.decision, digest, arguments: None, grant_seconds: None }
}

fn done(order: &Order) -> String {
    match order {
        Order::Approve(Approve { decision, arguments: Some(_), .. }) => {
            format!("{decision} edited and approved by you")
        }
        Order::Approve(Approve { decision, grant_seconds: Some(seconds), .. }) => {
            format!("{decision} approved by you, with a grant for {} minutes", seconds / 60)
        }
        Order::Approve(Approve { decision, .. }) => format!("{decision} approved by you"),
        Order::Deny(Deny { decision, .. }) => format!("{decision} denied by you"),
        Order::Control(order) => match order.control {
            Control::Pause => format!("{} paused", order.session),
            Control::Stop => format!("{} stopped", order.session),
            Control::Resume => format!("{} resumed", order.session),
            Control::Clear => format!("Marks of {} cleared", order.session),
            Control::Revoke(decision) => format!("Grant on {decision} revoked"),
        },
        Order::Forget(order) => format!("Learned refusal {} forgotten", order.rule),
    }
}
