//! The operator's console: state, update, view. Only this loop and `io` touch a socket, a terminal or a clock.

mod event;
mod io;
mod keys;
mod layout;
mod state;
#[cfg(test)]
mod tests;
mod theme;
mod view;

use std::io::{IsTerminal, stdout};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use self::event::{Claimed, Effect, Event, Now, Query};
use self::io::{Link, Screen};
use self::layout::Ink;
use self::state::{State, update};
use self::theme::{Theme, ThemeError};
use crate::protocol::Home;

/// How long a frame waits for the case that it would show, which spares a flash of "Loading".
const WAIT_FOR_A_CASE: Duration = Duration::from_millis(6);
/// How long a flood of events may put off a frame.
const LONGEST_BATCH: Duration = Duration::from_millis(8);
/// Events that may wait while the terminal takes no output. The daemon then drops its news for a later snapshot.
const BACKLOG: usize = 256;

#[derive(Debug, clap::Args)]
pub struct Look {
    /// The console's colours: default, light, colour-blind, mono, a theme of your own, or a path
    #[arg(long, value_name = "NAME", env = "SECONDKEY_THEME")]
    theme: Option<String>,
}

#[derive(Debug, clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub look: Look,
    /// Open the console on this operator socket, such as one forwarded over SSH, and start no daemon
    #[arg(long, value_name = "PATH")]
    pub socket: Option<PathBuf>,
}

/// Runs the console on the daemon of `home` until the operator quits.
pub fn run(home: &Home, options: Options) -> anyhow::Result<()> {
    anyhow::ensure!(
        stdout().is_terminal(),
        "the console needs a terminal; in a script, use `secondkey pending --json`"
    );
    let (theme, theme_problem) = choose_theme(home, options.look.theme.as_deref())?;
    let socket = options.socket.unwrap_or_else(|| home.operator_socket());
    let (sender, events) = mpsc::sync_channel(BACKLOG);
    let (link, snapshot) = Link::open(&socket, &sender)?;
    let screen = Screen::take(&sender)?;
    let mut state = State::new(snapshot, screen.terminal.size()?, now(), TimeZone::system());
    if let Some(problem) = theme_problem {
        state.tell(Ink::Warning, format!("Using the default theme: {problem}"));
    }
    let verifier = io::verify_in_background(&socket, sender);
    Console { state, theme, screen, link, verifier, expects_case: false, quit: false }.run(&events)
}

/// A theme that cannot be used must not keep an operator from the queue, so its problem is only reported.
fn choose_theme(home: &Home, named: Option<&str>) -> Result<(Theme, Option<ThemeError>), ThemeError> {
    let set = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let usual = if set("NO_COLOR").is_some() { "mono" } else { "default" };
    let (theme, problem) = match Theme::load(named.filter(|name| !name.is_empty()).unwrap_or(usual), &home.themes()) {
        Ok(theme) => (theme, None),
        Err(problem) => (Theme::load(usual, &home.themes())?, Some(problem)),
    };
    // The theme has honoured NO_COLOR already, unless one was asked for by name.
    crossterm::style::force_color_output(true);
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(set);
    let ascii = locale.is_some_and(|locale| !locale.to_lowercase().replace('-', "").contains("utf8"));
    Ok((theme.in_ascii(ascii), problem))
}

fn now() -> Now {
    Now { instant: Instant::now(), time: Timestamp::now() }
}

struct Console {
    state: State,
    theme: Theme,
    screen: Screen,
    link: Link,
    verifier: Sender<Claimed>,
    expects_case: bool,
    quit: bool,
}

impl Console {
    fn run(mut self, events: &Receiver<Event>) -> anyhow::Result<()> {
        let mut first = Event::Tick;
        loop {
            let began = Instant::now();
            self.handle(first)?;
            while !self.quit && began.elapsed() < LONGEST_BATCH {
                let wait =
                    if self.expects_case { WAIT_FOR_A_CASE.saturating_sub(began.elapsed()) } else { Duration::ZERO };
                let Ok(event) = events.recv_timeout(wait) else { break };
                self.handle(event)?;
            }
            self.screen.check()?;
            if self.quit {
                return Ok(());
            }
            self.draw()?;
            first = match self.state.next_tick() {
                Some(wait) => events.recv_timeout(wait).unwrap_or(Event::Tick),
                None => events.recv()?,
            };
        }
    }

    fn draw(&mut self) -> anyhow::Result<()> {
        self.expects_case = false;
        let drawn = self.screen.terminal.draw(|frame| view::view(&self.state, &self.theme, frame.buffer_mut()))?.area;
        // Rows count as seen only in a frame of the size that they were counted for.
        if drawn.as_size() == self.state.size {
            return self.handle(Event::Drawn);
        }
        self.handle(Event::Terminal(crossterm::event::Event::Resize(drawn.width, drawn.height)))?;
        self.draw()
    }

    fn handle(&mut self, event: Event) -> anyhow::Result<()> {
        self.expects_case &= !matches!(event, Event::Reply(Query::Case { .. }, _));
        for effect in update(&mut self.state, event, now()) {
            match effect {
                Effect::Ask(query) => {
                    self.expects_case |= matches!(query, Query::Case { .. });
                    self.link.ask(query);
                }
                Effect::Send(order) => self.link.send(order),
                Effect::Verify(claim) => self.verifier.send(claim)?,
                Effect::Bell => self.screen.ring()?,
                Effect::Quit => self.quit = true,
            }
        }
        Ok(())
    }
}
