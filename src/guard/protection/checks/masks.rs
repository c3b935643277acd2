//! `placeholder`, `masked_command` and `masked_overwrite`: masking must damage no work and hide no command.

use super::MOST_FINDINGS;
use crate::conversation::Place;
use crate::guard::protection::case::Case;
use crate::guard::{Context, Finding};
use crate::policy::Effect;
use crate::text::Span;

pub fn check(case: &Case) -> impl Iterator<Item = Finding> {
    [placeholder(case), masked_command(case.cx), masked_overwrite(case.cx)].into_iter().flatten()
}

fn placeholder(case: &Case) -> Option<Finding> {
    let (cx, arguments) = (case.cx, &case.cx.proposal.notes.placeholders);
    if arguments.is_empty() || (cx.effect == Effect::Read && case.contacts().next().is_none()) {
        return None;
    }
    let finding =
        Finding::deny("placeholder", "This call holds a placeholder for a masked secret, which is not the secret.")
            .remedy("Leave the secret's line as it is and change only the others, or ask the user to enter the value.");
    Some(arguments.iter().take(MOST_FINDINGS).fold(finding, |finding, argument| finding.argument(argument, None)))
}

fn masked_command(cx: &Context) -> Option<Finding> {
    let carried = cx.proposal.notes.secrets.iter().find(|carried| carried.obscures)?;
    let message = "A value known as a secret stands for a program or a file in this command, so it cannot be checked.";
    Some(Finding::escalate("masked_command", message).argument(&carried.argument, Some(carried.masked.span)))
}

fn masked_overwrite(cx: &Context) -> Option<Finding> {
    let mut overwrites = cx.operations()?.overwrites.iter();
    let (target, block) = overwrites.find_map(|target| Some((target, cx.session.taint.altered_read(&target.name)?)))?;
    let message = "This call replaces a file that the agent last saw with parts masked or cut, which would be lost.";
    let mark = cx.session.taint.marks().iter().rfind(|mark| mark.place.block == block);
    let place = mark.map_or(Place { block, span: Span::default() }, |mark| mark.place);
    let finding = Finding::escalate("masked_overwrite", message).remedy("Edit only the lines that have to change.");
    Some(finding.argument(&target.argument, target.span).quote(place, "the agent did not see this"))
}
