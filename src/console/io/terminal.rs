//! Takes over the terminal, and gives it back on any exit: an error, a signal or a panic.

use std::io::{self, BufWriter, Stdout, Write, stdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::SyncSender;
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

const CRASHED: &str = "the console stopped on a fault of its own; calls go on waiting, so open it again";

static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Screen {
    pub terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    signals: signal_hook::iterator::Handle,
}

impl Screen {
    /// From here on, input arrives on `events`.
    pub fn take(events: &SyncSender<Event>) -> io::Result<Self> {
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(64 << 10, stdout())))?;
        let screen = Self { terminal, signals: signals.handle() };
        let [on_signal, on_panic, on_input] = [(); 3].map(|()| events.clone());
        thread::spawn(move || signals.forever().try_for_each(|_| on_signal.send(Event::Quit).ok()));
        let print_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            print_panic(panic);
            // Never waits, since this may be the thread that empties the channel. A full one wakes it anyway.
            on_panic.try_send(Event::Quit).ok();
        }));

        enable_raw_mode()?;
        TAKEN.store(true, Ordering::SeqCst);
        execute!(stdout(), EnterAlternateScreen, EnableBracketedPaste, EnableFocusChange, Print(REPORT_CLICKS))?;
        thread::spawn(move || read_input(&on_input));
        Ok(screen)
    }

    /// Fails once a panic in any thread has given the terminal back.
    pub fn check(&self) -> io::Result<()> {
        TAKEN.load(Ordering::SeqCst).then_some(()).ok_or_else(|| io::Error::other(CRASHED))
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

fn read_input(events: &SyncSender<Event>) -> Option<()> {
    while let Ok(input) = event::read() {
        if !matches!(input, event::Event::Mouse(mouse) if matches!(mouse.kind, MouseEventKind::Up(_))) {
            events.send(Event::Terminal(input)).ok()?;
        }
    }
    events.send(Event::Quit).ok()
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    use super::*;

    /// Set for the copy of this test that runs on a terminal of its own.
    const ON_A_TERMINAL: &str = "SECONDKEY_TEST_PANIC";

    #[test]
    fn a_panic_gives_the_terminal_back_with_its_message_and_ends_the_console() {
        if std::env::var_os(ON_A_TERMINAL).is_some() {
            let (sender, events) = std::sync::mpsc::sync_channel(1);
            let screen = Screen::take(&sender).unwrap();
            screen.check().unwrap();
            thread::spawn(|| panic!("a worker failed"));
            while !matches!(events.recv().unwrap(), Event::Quit) {}
            println!("{}", screen.check().unwrap_err());
            // Without dropping the screen, so that only the hook can have restored it.
            std::process::exit(0);
        }
        let pair = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["--nocapture", "--exact", thread::current().name().unwrap()]);
        command.env(ON_A_TERMINAL, "1");
        command.env("RUST_BACKTRACE", "0");
        let mut process = pair.slave.spawn_command(command).unwrap();
        drop(pair.slave);
        let (mut output, mut parser) = (Vec::new(), vt100::Parser::default());
        pair.master.try_clone_reader().unwrap().read_to_end(&mut output).unwrap();
        process.wait().unwrap();
        parser.process(&output);

        let (screen, text) = (parser.screen(), parser.screen().contents());
        assert!(text.contains("a worker failed") && text.contains(CRASHED), "{text}");
        assert!(!screen.alternate_screen() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert!(format!("{:?}", pair.master.get_termios().unwrap().local_flags).contains("ICANON"));
    }
}
