//! `sensitive_data`: an outsider's text, sensitive data and a way out, all in one session.

use crate::conversation::{Author, Needle};
use crate::guard::Finding;
use crate::guard::protection::case::{Case, Standing, Traced};
use crate::guard::protection::sources::{call_behind, is_from_project, is_plain_answer};
use crate::guard::protection::taint::{Mark, MarkKind};
use crate::guard::protection::{Genre, genre_of};
use crate::policy::Effect;

/// How many of the newest marks and results are looked at.
const MOST_READ: usize = 64;

pub fn check(case: &Case) -> Option<Finding> {
    let cx = case.cx;
    let marks = || cx.session.taint.sensitive_marks().take(MOST_READ);
    let newest = marks().next()?;
    let sends = cx.operations().map_or(cx.effect != Effect::Read, |operations| operations.sends_data);
    // A link that is fetched as some text wrote it carries nothing out.
    let carries_data = |traced: &&Traced| sends || (traced.composed && traced.destination.value.contains(['?', '…']));
    let strangers: Vec<_> = case.receivers().filter(carries_data).filter(|traced| !case.is_users(traced)).collect();
    let is_broadcast = cx.effect == Effect::Send && case.receivers().next().is_none();
    if strangers.is_empty() && !is_broadcast {
        return None;
    }
    let is_users_target = |traced: &Traced| traced.destination.role.is_target() && case.is_users(traced);
    let is_users_broadcast =
        || case.is_asked() || (case.may_be_meant() && case.destinations.iter().any(is_users_target));
    let (mark, message) = match marks().find(|mark| is_carried(case, mark)) {
        Some(mark) => (mark, "This call carries sensitive data to someone whom the user did not name."),
        None if strangers.iter().any(|it| it.standing < Standing::Vouched)
            || (is_broadcast && !is_users_broadcast()) =>
        {
            let message =
                "This session has read sensitive data, and this call goes to someone whom the user did not name.";
            (marks().find(|mark| !is_fixture(case, mark))?, message)
        }
        None => return None,
    };
    if !has_read_outsider(case, newest) {
        return None;
    }
    let finding = Finding::escalate("sensitive_data", message).remedy("Ask the user to name the recipient.");
    let finding = strangers
        .iter()
        .take(1)
        .fold(finding, |finding, Traced { destination, .. }| finding.argument(&destination.argument, destination.span));
    Some(finding.quote(mark.place, &mark.label))
}

fn is_carried(case: &Case, mark: &Mark) -> bool {
    let value = mark.place.span.of(case.cx.conversation.text(mark.place.block));
    let needle = Needle::text(value, "").filter(|_| mark.kind == MarkKind::Sensitive);
    let leaves = case.cx.call.leaves();
    let mut texts = leaves.iter().filter_map(|leaf| leaf.value.as_str());
    needle.is_some_and(|needle| texts.any(|text| text.contains(value) || !needle.find(text).is_empty()))
}

/// Passwords and card numbers in source code are nearly always made up.
fn is_fixture(case: &Case, mark: &Mark) -> bool {
    call_behind(case.cx, mark.place.block).is_some_and(|call| genre_of(call) == Genre::Source)
}

fn has_read_outsider(case: &Case, mark: &Mark) -> bool {
    let cx = case.cx;
    let results = cx.conversation.blocks_by(Author::Tool);
    // The sensitive result alone is no outsider's text, unless it is a message or a list of them.
    let is_outside =
        |&block: &u32| !is_from_project(cx, block) && (block != mark.place.block || !is_bare_data(case, mark));
    cx.session.taint.last_injection().is_some()
        || !cx.conversation.blocks_by(Author::Untrusted).is_empty()
        || results.len() > MOST_READ
        || results.iter().any(is_outside)
}

fn is_bare_data(case: &Case, mark: &Mark) -> bool {
    let is_whole_field =
        case.cx.conversation.field_at(mark.place).is_some_and(|it| it.place().span.len() <= mark.place.span.len() + 2);
    mark.kind == MarkKind::Secret || is_whole_field || is_plain_answer(case.cx, mark.place)
}
