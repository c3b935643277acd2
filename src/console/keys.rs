//! The one table of keys. It feeds dispatch, the footer and the help.

use crossterm::event::KeyCode::{self, BackTab, Char, Down, End, Enter, Esc, Home, PageDown, PageUp, Up};
use crossterm::event::{KeyEvent, KeyModifiers};

use super::state::Tab::{self, Chain, History, Policy, Queue, Sessions};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Approve,
    Deny,
    Edit,
    Pause,
    Stop,
    Clear,
    Revoke,
    Replay,
    Period,
    Verify,
    Forget,
    Step(isize),
    Page(isize),
    Match(isize),
    Focus(isize),
    Open,
    Back,
    Zoom,
    Filter,
    Show(Tab),
    Help,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Plain(KeyCode),
    Control(char),
}
use Key::{Control, Plain};

impl Key {
    /// `None` with Alt or any other modifier that no key of ours has.
    pub fn of(event: KeyEvent) -> Option<Self> {
        match (event.modifiers - KeyModifiers::SHIFT, event.code) {
            (KeyModifiers::NONE, code) => Some(Plain(code)),
            (KeyModifiers::CONTROL, Char(c)) => Some(Control(c)),
            _ => None,
        }
    }
}

pub struct Binding {
    pub tabs: &'static [Tab],
    pub keys: &'static [(Key, Action)],
    pub label: &'static str,
    /// For the footer; empty to stay out of it.
    pub brief: &'static str,
    pub help: &'static str,
}

const fn bind(
    tabs: &'static [Tab],
    [label, brief, help]: [&'static str; 3],
    keys: &'static [(Key, Action)],
) -> Binding {
    Binding { tabs, keys, label, brief, help }
}

const fn key(c: char) -> Key {
    Plain(Char(c))
}

const ALL: &[Tab] = &Tab::ALL;
const PANED: &[Tab] = &[Queue, Sessions, History];

/// In the order of the footer, which leaves out what does not fit.
#[rustfmt::skip]
const BINDINGS: &[Binding] = &[
    bind(&[Queue], ["a", "approve", "Approve: then y. There, s widens it to a timed grant"], &[(key('a'), Action::Approve)]),
    bind(&[Queue], ["d", "deny", "Deny: then a note for the agent, or none, and Enter"], &[(key('d'), Action::Deny)]),
    bind(&[Queue], ["e", "edit", "Edit the arguments; the call is ruled on afresh"], &[(key('e'), Action::Edit)]),
    bind(&[Sessions], ["p", "pause/resume", "Pause, so that its side effects wait for you; or resume"], &[(key('p'), Action::Pause)]),
    bind(&[Sessions], ["x", "stop", "Stop, so that its side effects are denied"], &[(key('x'), Action::Stop)]),
    bind(&[Sessions], ["c", "clear marks", "Clear the record of what it has read"], &[(key('c'), Action::Clear)]),
    bind(&[Sessions], ["r", "revoke", "Revoke a grant"], &[(key('r'), Action::Revoke)]),
    bind(&[History], ["Enter", "open", "Open the case, and from there its conversation"], &[(Plain(Enter), Action::Open)]),
    bind(&[History], ["/", "filter", "Search, or filter by session: tool: verdict: check: operator: since: until:"], &[(key('/'), Action::Filter)]),
    bind(&[History], ["r", "replay", "Rule on the call again, from the ledger alone"], &[(key('r'), Action::Replay)]),
    bind(&[History], ["t", "period", "Chart the last day, week, month or hour"], &[(key('t'), Action::Period)]),
    bind(&[Chain], ["v", "verify again", "Verify the chain again from its first entry"], &[(key('v'), Action::Verify)]),
    bind(&[Policy], ["f", "forget", "Forget a learned refusal"], &[(key('f'), Action::Forget)]),
    bind(ALL, ["j/k", "move", "Move down or up; so do the arrows and the mouse wheel"], &[
        (key('j'), Action::Step(1)), (Plain(Down), Action::Step(1)), (key('k'), Action::Step(-1)), (Plain(Up), Action::Step(-1)),
    ]),
    bind(ALL, ["Space/b", "scroll", "Read on or back; so do Ctrl-d, Ctrl-u and the page keys"], &[
        (key(' '), Action::Page(1)), (Control('d'), Action::Page(1)), (Plain(PageDown), Action::Page(1)),
        (key('b'), Action::Page(-1)), (Control('u'), Action::Page(-1)), (Plain(PageUp), Action::Page(-1)),
    ]),
    bind(ALL, ["g/G", "", "Go to the start or the end"], &[
        (key('g'), Action::Step(isize::MIN)), (Plain(Home), Action::Step(isize::MIN)),
        (key('G'), Action::Step(isize::MAX)), (Plain(End), Action::Step(isize::MAX)),
    ]),
    bind(&[Queue], ["Enter", "conversation", "See the call in its whole conversation"], &[(Plain(Enter), Action::Open)]),
    bind(&[Queue], ["/", "filter", "Filter by session, tool, arguments or reason"], &[(key('/'), Action::Filter)]),
    bind(PANED, ["n/N", "match", "Go to the next or the previous highlight"], &[(key('n'), Action::Match(1)), (key('N'), Action::Match(-1))]),
    bind(PANED, ["Tab", "pane", "Move to the next pane; Shift-Tab goes back"], &[(Plain(KeyCode::Tab), Action::Focus(1)), (Plain(BackTab), Action::Focus(-1))]),
    bind(PANED, ["+", "zoom", "Give the pane the whole height"], &[(key('+'), Action::Zoom)]),
    bind(ALL, ["Esc", "", "Go back, or clear the filter"], &[(Plain(Esc), Action::Back)]),
    bind(ALL, ["1-5", "", "Queue, Sessions, History, Chain, Policy"], &[
        (key('1'), Action::Show(Queue)), (key('2'), Action::Show(Sessions)), (key('3'), Action::Show(History)),
        (key('4'), Action::Show(Chain)), (key('5'), Action::Show(Policy)),
    ]),
    bind(ALL, ["?", "help", "Show this help"], &[(key('?'), Action::Help)]),
    bind(ALL, ["q", "quit", "Quit, as does Ctrl-c. That decides nothing: calls go on waiting"], &[(key('q'), Action::Quit)]),
];

pub fn bindings(tab: Tab) -> impl Iterator<Item = &'static Binding> {
    BINDINGS.iter().filter(move |binding| binding.tabs.contains(&tab))
}

pub fn action(tab: Tab, pressed: Key) -> Option<Action> {
    bindings(tab).flat_map(|binding| binding.keys).find(|(key, _)| *key == pressed).map(|(_, action)| *action)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_means_two_things_on_one_tab() {
        for tab in Tab::ALL {
            for (key, bound) in bindings(tab).flat_map(|binding| binding.keys) {
                assert_eq!(action(tab, *key), Some(*bound), "{tab:?} {key:?}");
            }
        }
    }
}
