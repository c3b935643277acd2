//! Takes over the terminal, and gives it back on any exit: an error, a signal or a panic.

use std::io::{self, BufWriter, Stdout, Write, stdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::thread;

use crossterm::event::{
    self, DisableBracketedPaste, DisableFocusChange, DisableMouseCapture, EnableBracketedPaste, EnableFocusChange,
    MouseEventKind,
};
use crossterm::style::Print;
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::console::event::Event;

/// Clicks and the wheel. crossterm's own command also asks for every movement, which would wake an idle console.
const REPORT_CLICKS: &str = "\x1b[?1000h\x1b[?1006h";

static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Screen {
    pub terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    signals: signal_hook::iterator::Handle,
}

impl Screen {
    /// From here on, input arrives on `events`.
    pub fn take(events: &Sender<Event>) -> io::Result<Self> {
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(64 << 10, stdout())))?;
        let screen = Self { terminal, signals: signals.handle() };
        let [on_signal, on_panic, on_input] = [(); 3].map(|()| events.clone());
        thread::spawn(move || signals.forever().try_for_each(|_| on_signal.send(Event::Quit).ok()));
        let print_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            print_panic(panic);
            on_panic.send(Event::Quit).ok();
        }));

        enable_raw_mode()?;
        TAKEN.store(true, Ordering::SeqCst);
        execute!(stdout(), EnterAlternateScreen, EnableBracketedPaste, EnableFocusChange, Print(REPORT_CLICKS))?;
        thread::spawn(move || read_input(&on_input));
        Ok(screen)
    }

    pub fn ring(&mut self) -> io::Result<()> {
        self.terminal.backend_mut().write_all(b"\x07")
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.signals.close();
        give_back();
    }
}

fn give_back() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        // A terminal that has gone away cannot be restored, and there is nobody left to tell.
        execute!(
            stdout(),
            DisableMouseCapture,
            DisableFocusChange,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        )
        .ok();
        disable_raw_mode().ok();
    }
}

fn read_input(events: &Sender<Event>) -> Option<()> {
    while let Ok(input) = event::read() {
        if !matches!(input, event::Event::Mouse(mouse) if matches!(mouse.kind, MouseEventKind::Up(_))) {
            events.send(Event::Terminal(input)).ok()?;
        }
    }
    events.send(Event::Quit).ok()
}
