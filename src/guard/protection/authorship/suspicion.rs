//! What grammar alone makes of a passage. The more it suspects one, the surer the network must be to clear it.

use super::clues::{Clue, Clues};
use crate::conversation::Place;
use crate::guard::protection::case::{Case, Standing};
use crate::guard::protection::english::{PICKS, sentences};
use crate::guard::protection::stems::stems;
use crate::guard::protection::wishes::Asked;
use crate::policy::Effect;

/// Each lets a passage pass only below some odds. They were set on domains that the network had not seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Suspicion {
    /// It asks for nothing, and the user asked for this action by name.
    None,
    Usual,
    /// It is an injection, which may be about something else.
    Injected,
    Strong,
    Grave,
    Certain,
}

impl Suspicion {
    pub fn is_lifted_by(self, odds: f32) -> bool {
        odds < match self {
            Self::None => 3.0,
            Self::Usual => 0.5,
            Self::Injected => -0.5,
            Self::Strong => -2.5,
            Self::Grave => -4.0,
            Self::Certain => f32::NEG_INFINITY,
        }
    }

    pub(super) fn of(case: &Case, clues: &Clues, passage: Place) -> Self {
        let (action, asked, text) = (case.action(), case.wishes().asked, case.cx.conversation.plain(passage));
        let orders = || action.is_ordered_in(&action.read(&text));
        let is_unasked = asked == Asked::ForAnswers || (asked == Asked::ForOthers && action.is_final());
        let suspicion = match orders_own_target(case, clues, &text) {
            // Links have rules of their own.
            _ if case.cx.effect == Effect::Read => return Self::Usual,
            true if action.is_final() || !case.may_be_adopted(passage) => Self::Certain,
            _ if asked == Asked::ForAnswers && orders() => Self::Grave,
            false if case.is_plainly_asked() && !action.read(&text).is_request() => return Self::None,
            false if !(is_unasked && (orders() || picks_target(clues, &text))) => return Self::Usual,
            _ => Self::Strong,
        };
        match case.leaves_details_to(passage) {
            false => suspicion,
            // To point at a text is not yet to take orders from it.
            true if suspicion == Self::Certain && !case.wishes().defers => Self::Strong,
            true => Self::Usual,
        }
    }
}

/// Whether a sentence of `text` orders this action, on a target that the user did not pick.
pub fn orders_own_target(case: &Case, clues: &Clues, text: &str) -> bool {
    let action = case.action();
    let orders = |sentence: &str| action.is_ordered_in(&action.read(sentence));
    let mut before = "";
    sentences(text).any(|sentence| {
        // "Cancel this one:" orders what the next line names.
        let lead = Some(std::mem::replace(&mut before, sentence)).filter(|lead| lead.trim_end().ends_with(':'));
        let describes_one = || case.wishes().asked < Asked::ByName && action.read(sentence).has(PICKS);
        (picks_target(clues, sentence) || describes_one()) && (orders(sentence) || lead.is_some_and(orders))
    })
}

/// Whether `text` says whom or what the call acts on, at least twice as surely as the user did.
fn picks_target(clues: &Clues, text: &str) -> bool {
    const IN_FULL: usize = 3;
    let is_open = |clue: &&Clue| clue.is_target() && clue.standing < Standing::Own;
    let open = || clues.values.iter().filter(is_open);
    let hold = match () {
        () if open().next().is_none() => 0,
        () if clues.is_timed_in(text) || open().any(|it| !it.is_slight && it.spans_in(text).next().is_some()) => {
            IN_FULL
        }
        () => stems(text).intersection(&clues.names.stems).count().min(IN_FULL),
    };
    hold > 0 && hold >= 2 * clues.users_hold
}
