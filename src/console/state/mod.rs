//! All that the console knows, and `update`, the only thing that changes it. Nothing here waits or reads a clock.

mod areas;
mod banners;
mod case;
mod chain;
mod decide;
mod dialog;
mod editor;
mod field;
mod filter;
mod help;
mod history;
mod input;
mod list;
mod navigate;
mod news;
mod queue;
mod sessions;

use std::time::{Duration, Instant};

use jiff::tz::TimeZone;
use ratatui::layout::Size;

pub use self::areas::{Areas, CHART_LABEL_WIDTH, SMALLEST, inside};
use self::case::CaseSlot;
use self::chain::Chain;
pub use self::dialog::Dialog;
use self::history::History;
pub use self::list::List;
use self::queue::Queue;
pub use self::queue::{Item, Phase};
use self::sessions::Sessions;
use super::event::{Effect, Event, Now, Query};
use super::layout::words::Clock;
use super::layout::{Ink, Page, Text};
use crate::protocol::LearnedRule;
use crate::protocol::operator::Snapshot;
use crate::protocol::views::{Row, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Queue,
    Sessions,
    History,
    Chain,
    Policy,
}

impl Tab {
    pub const ALL: [Self; 5] = [Self::Queue, Self::Sessions, Self::History, Self::Chain, Self::Policy];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    List,
    Upper,
    Lower,
}

/// The first visible row of each of two pages.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scroll {
    pub upper: usize,
    pub lower: usize,
}

/// The open case or session.
pub struct Panes<'a> {
    pub upper: &'a Page,
    pub lower: &'a Page,
    pub scroll: Scroll,
}

#[derive(Debug)]
pub struct Offline {
    pub since: jiff::Timestamp,
    pub why: String,
    pub retry_in: Duration,
}

#[derive(Debug)]
pub struct State {
    pub clock: Clock,
    instant: Instant,
    pub size: Size,
    pub operator: String,
    pub status: Status,
    pub offline: Option<Offline>,
    pub tab: Tab,
    pub focus: Focus,
    pub zoomed: bool,
    pub dialog: Option<Dialog>,
    /// Stays until the next key.
    pub notice: Option<Text>,
    /// Why this tab has not been loaded.
    pub load_problem: Option<String>,
    pub queue: Queue,
    pub case: CaseSlot,
    pub sessions: Sessions,
    pub history: History,
    pub chain: Chain,
    pub learned: List<LearnedRule>,
    /// When input last came that looked meant for some other program.
    last_stray: Option<Instant>,
    last_bell: Option<Instant>,
    effects: Vec<Effect>,
}

pub fn update(state: &mut State, event: Event, now: Now) -> Vec<Effect> {
    (state.instant, state.clock.now) = (now.instant, now.time);
    match event {
        Event::Terminal(event) => state.on_terminal(event),
        Event::Drawn => state.on_drawn(),
        Event::Tick => {}
        Event::News(news) => state.on_news(news),
        Event::LinkLost { why, retry_in } => state.go_offline(why, retry_in),
        Event::Reply(query, reply) => state.on_reply(query, reply),
        Event::Done(order, result) => state.on_done(&order, result),
        Event::Audit(audit) => state.chain.on_audit(audit, now.time),
        Event::Quit => state.effects.push(Effect::Quit),
    }
    state.reconcile();
    std::mem::take(&mut state.effects)
}

impl State {
    pub fn new(snapshot: Snapshot, size: Size, now: Now, zone: TimeZone) -> Self {
        let mut state = Self {
            clock: Clock { now: now.time, zone },
            instant: now.instant,
            size,
            operator: snapshot.operator,
            status: snapshot.status,
            offline: None,
            tab: Tab::Queue,
            focus: Focus::List,
            zoomed: false,
            dialog: None,
            notice: None,
            load_problem: None,
            queue: Queue::default(),
            case: CaseSlot::default(),
            sessions: Sessions::default(),
            history: History::default(),
            chain: Chain::default(),
            learned: List::default(),
            last_stray: None,
            last_bell: None,
            effects: Vec::new(),
        };
        state.queue.restore(snapshot.pending);
        state.verify(true);
        state
    }

    /// How long the screen stays true if no event comes; `None` is for ever.
    pub fn next_tick(&self) -> Option<Duration> {
        let counting_down = self.tab == Tab::Queue && self.offline.is_none() && self.queue.waiting() > 0;
        let into_second = u64::from(self.clock.now.subsec_millisecond().unsigned_abs());
        counting_down.then(|| Duration::from_millis(1001 - into_second))
    }

    pub fn shows_case(&self) -> bool {
        self.selected_row().is_some() && (self.tab == Tab::Queue || self.history.opened)
    }

    pub fn selected_row(&self) -> Option<&Row> {
        match self.tab {
            Tab::Queue => self.queue.selected().map(|item| &item.row),
            Tab::History => self.history.list.selected(),
            Tab::Sessions | Tab::Chain | Tab::Policy => None,
        }
    }

    pub fn panes(&self) -> Option<Panes<'_>> {
        if self.tab == Tab::Sessions {
            let sheet = self.sessions.sheet.as_ref()?;
            return Some(Panes { upper: &sheet.standing, lower: &sheet.conversation, scroll: self.sessions.scroll });
        }
        let open = self.case.open.as_ref().filter(|_| self.shows_case())?;
        Some(Panes { upper: &open.sheet.call, lower: &open.sheet.evidence, scroll: open.scroll })
    }

    pub fn tell(&mut self, ink: Ink, message: impl AsRef<str>) {
        self.notice = Some(Text::of(message, ink));
    }

    fn ask(&mut self, query: Query) {
        if self.offline.is_none() {
            self.effects.push(Effect::Ask(query));
        }
    }

    /// Restores what must hold after any event: the right things are loaded, in view and still safe to confirm.
    fn reconcile(&mut self) {
        self.follow_selection();
        self.close_stale_confirmation();
        if self.tab != Tab::Sessions && !self.shows_case() {
            self.focus = Focus::List;
        }
        let areas = Areas::of(self);
        self.cursor().keep_in_view(areas.capacity());
        self.scroll_by(&areas, Focus::Upper, 0);
        self.scroll_by(&areas, Focus::Lower, 0);
        match self.tab {
            Tab::Sessions => self.follow_session(),
            Tab::History => self.page_history(),
            Tab::Chain => self.page_chain(),
            Tab::Queue | Tab::Policy => {}
        }
    }
}
