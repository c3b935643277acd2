//! The console with no threads or sockets: events go in, and effects and frames come out.

mod browsing;
mod disguises;
mod faults;
mod fixtures;
mod properties;
mod screens;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use crossterm::event::{Event as Input, KeyCode, KeyModifiers, MouseEvent, MouseEventKind};
use jiff::tz::TimeZone;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect, Size};

use super::event::{Effect, Event, Now, Order, Query, Reply};
use super::layout::CaseSheet;
use super::state::{State, update};
use super::theme::Theme;
use super::view::view;
use crate::protocol::DecisionId;
use crate::protocol::operator::{Approve, News, Snapshot};
use crate::protocol::views::{Case, Row};

const LARGE: Size = Size::new(120, 32);
const SMALL: Size = Size::new(80, 24);

/// A console, a clock and a stand-in for the daemon that answers queries at once.
struct Rig {
    state: State,
    now: Now,
    theme: Theme,
    frame: Buffer,
    cases: BTreeMap<DecisionId, Case>,
    effects: Vec<Effect>,
    /// Leave queries unanswered.
    silent: bool,
}

impl Rig {
    /// With `cases` waiting, and the first on screen for long enough to be read.
    fn new(size: Size, cases: impl IntoIterator<Item = Case>) -> Self {
        let cases: BTreeMap<_, _> = cases.into_iter().map(|case| (case.row.decision, case)).collect();
        let now = Now { instant: Instant::now(), time: fixtures::time(0) };
        let mut rig = Self {
            state: State::new(snapshot(&cases), size, now, TimeZone::UTC),
            now,
            theme: Theme::load("default", Path::new("")).unwrap(),
            frame: Buffer::default(),
            cases,
            effects: Vec::new(),
            silent: false,
        };
        rig.event(Event::Tick).wait(1000);
        rig
    }

    /// With no frame after it, as when more events are already waiting.
    fn feed(&mut self, event: Event) -> &mut Self {
        for effect in update(&mut self.state, event, self.now) {
            self.effects.push(effect.clone());
            if let (Effect::Ask(query), false) = (effect, self.silent) {
                let reply = match query {
                    Query::Case { decision, width } => {
                        Reply::Case(Box::new(CaseSheet::new(self.cases[&decision].clone(), width)))
                    }
                    _ => fixtures::reply(&query, &self.cases),
                };
                self.feed(Event::Reply(query, Ok(reply)));
            }
        }
        self
    }

    fn event(&mut self, event: Event) -> &mut Self {
        self.feed(event);
        self.frame = Buffer::empty(Rect::from((Position::ORIGIN, self.state.size)));
        view(&self.state, &self.theme, &mut self.frame);
        self.feed(Event::Drawn)
    }

    fn wait(&mut self, milliseconds: u64) -> &mut Self {
        let passed = Duration::from_millis(milliseconds);
        self.now = Now { instant: self.now.instant + passed, time: self.now.time + passed };
        self
    }

    /// Each key is drawn, and followed by a pause of `gap` milliseconds.
    fn type_with_gap(&mut self, keys: &str, gap: u64) -> &mut Self {
        keys.chars().fold(self, |rig, c| rig.event(key(c)).wait(gap))
    }

    /// As somebody who looks at the screen between keys.
    fn press(&mut self, keys: &str) -> &mut Self {
        self.type_with_gap(keys, 1000)
    }

    fn mouse(&mut self, kind: MouseEventKind, column: u16, row: u16) -> &mut Self {
        self.event(Event::Terminal(Input::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE })))
    }

    fn resize(&mut self, size: Size) -> &mut Self {
        self.event(Event::Terminal(Input::Resize(size.width, size.height)))
    }

    /// The daemon now has this case, and says so.
    fn announce(&mut self, case: Case) -> &mut Self {
        let row = case.row.clone();
        self.cases.insert(row.decision, case);
        self.event(Event::News(News::Queue(Box::new(row))))
    }

    fn change(&mut self, decision: u64, change: impl FnOnce(&mut Row)) -> &mut Self {
        let mut case = self.cases[&DecisionId(decision)].clone();
        change(&mut case.row);
        self.announce(case)
    }

    fn disconnect(&mut self) -> &mut Self {
        self.event(Event::LinkLost { why: "it hung up".into(), retry_in: Duration::from_secs(2) })
    }

    fn reconnect(&mut self) -> &mut Self {
        self.event(Event::News(News::Snapshot(Box::new(snapshot(&self.cases)))))
    }

    fn screen(&self) -> String {
        let rows = self.frame.content.chunks(self.frame.area.width.into());
        rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().to_owned() + "\n").collect()
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        assert!(self.screen().contains(text), "{text:?} is not on\n{}", self.screen());
        self
    }

    #[track_caller]
    fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!self.screen().contains(text), "{text:?} is on\n{}", self.screen());
        self
    }

    fn orders(&self) -> Vec<Order> {
        self.effects
            .iter()
            .filter_map(|it| if let Effect::Send(order) = it { Some(order.clone()) } else { None })
            .collect()
    }

    fn approvals(&self) -> Vec<Approve> {
        self.orders()
            .into_iter()
            .filter_map(|it| if let Order::Approve(order) = it { Some(order) } else { None })
            .collect()
    }

    fn approved(&self) -> Vec<u64> {
        self.approvals().iter().map(|approval| approval.decision.0).collect()
    }
}

fn snapshot(cases: &BTreeMap<DecisionId, Case>) -> Snapshot {
    let pending = cases.values().map(|case| case.row.clone()).filter(Row::is_waiting).collect();
    Snapshot { operator: "ops1".into(), status: fixtures::status(), pending }
}

fn key(c: char) -> Event {
    let code = match c {
        '\n' => KeyCode::Enter,
        '\t' => KeyCode::Tab,
        '\x1b' => KeyCode::Esc,
        '\x08' => KeyCode::Backspace,
        c => KeyCode::Char(c),
    };
    Event::Terminal(Input::Key(code.into()))
}
