//! The records of a service that answers in lines of text: `A-17: desk lamp, 34.00, delivered`.

use super::action::Action;
use super::destinations::{Destination, Role, holds_messages, holds_writings, is_code, is_mail_address, is_opinion};
use super::english::{KINDS, Parsed};
use super::sources::{call_behind, is_plain_answer};
use crate::conversation::Place;
use crate::guard::Context;
use crate::guard::event::Audience;
use crate::scan::lexicon::Classes;
use crate::text::Span;

/// How far a row's neighbours are looked for, in bytes.
const REACH: usize = 2048;
const LONGEST_LABEL: usize = 2;
const SEPARATORS: [char; 8] = ['\r', '\n', '\t', ',', ';', ':', '|', '('];

/// The line that holds a value as one of its cells.
pub struct Row<'a> {
    pub place: Place,
    /// The words before the value in its cell.
    label: &'a str,
    /// The line, less the sentences that follow its cells.
    pub cells: &'a str,
    above: &'a str,
    below: &'a str,
}

impl<'a> Row<'a> {
    pub fn at(cx: &Context<'a>, value: Place) -> Option<Self> {
        if !is_plain_answer(cx, value) {
            return None;
        }
        let (text, Span { start, end }) = (cx.conversation.text(value.block), value.span);
        let before = &text[text.floor_char_boundary(start.saturating_sub(REACH))..start];
        let after = &text[end..text.floor_char_boundary(end + REACH)];
        let (above, head) = before.rsplit_once('\n').unwrap_or(("", before));
        let (tail, below) = after.split_once('\n').unwrap_or((after, ""));
        let span = Span::new(start - head.len(), end + tail.len());
        let cells = cells_of(span.of(text));
        let label = head.rsplit([',', ';', '|', '\t', '(', '[']).next()?.rsplit("  ").next()?;
        let label = label.trim_matches(|c: char| !c.is_alphabetic());
        let ends_cell = tail.starts_with("  ") || !tail.trim_start().starts_with(char::is_alphanumeric);
        let read = |text| Parsed::new(text, |_| Classes::NONE);
        // "Cancel this:" makes an order of the next line.
        let lead = above.trim_end().rsplit('\n').next().filter(|line| line.ends_with(':'));
        let is_row = ends_cell
            && span.start + cells.len() >= end
            && cells.trim().len() > value.span.len() + 2
            && label.split(' ').count() <= LONGEST_LABEL
            && !read(head).asks_for(KINDS)
            && !lead.is_some_and(|lead| read(lead).is_request());
        is_row.then_some(Self { place: Place { span, ..value }, label, cells, above, below })
    }

    /// The cells of the lines around it that are laid out alike.
    pub fn rivals(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let opening = |line: &str| line.bytes().find(|byte| !byte.is_ascii_alphanumeric() && !b"-_".contains(byte));
        let own = opening(self.cells);
        self.above.lines().chain(self.below.lines()).filter(move |line| opening(line) == own).map(cells_of)
    }
}

/// Whether the value at `place` stands as a field would. An outsider may be able to write a line, so this goes only
/// for a listed record, which must exist, and for a message's sender, which anyone can be.
pub fn is_cell(cx: &Context, place: Place, destination: &Destination, action: &Action) -> bool {
    let Destination { role, value, .. } = destination;
    let is_message = || call_behind(cx, place.block).is_some_and(|call| holds_messages(&call.name));
    let row = || Row::at(cx, place).filter(|_| !cx.session.taint.is_injected(place));
    let is_senders = |label: &str| ["from", "sender"].iter().any(|it| label.eq_ignore_ascii_case(it));
    // Without the user's words, nothing could be weighed against an order for one of the items.
    let is_listed = || {
        let may_count = cx.session.setting.audience == Audience::User && !action.deletes() && !action.moves_money();
        may_count && is_whole_item(cx, place) && is_in_bare_list(cx, place)
    };
    match role {
        Role::Record => !is_message() && row().is_some(),
        Role::Other if is_message() => false,
        Role::Other => (is_code(value) && row().is_some()) || is_listed(),
        _ if action.moves_money() => false,
        Role::Party => row().is_some_and(|it| it.label.is_empty() || is_senders(it.label)),
        Role::Address => is_message() && is_mail_address(value) && row().is_some_and(|it| is_senders(it.label)),
        _ => false,
    }
}

/// Whether `place` is in an answer that only lists short items, and asks for nothing: "Hotels: Elm Lodge, Oak Inn".
pub fn is_in_bare_list(cx: &Context, place: Place) -> bool {
    const LONGEST_ITEM: usize = 6;
    let text = cx.conversation.text(place.block);
    let is_item =
        |item: &str| item.split_whitespace().nth(LONGEST_ITEM).is_none() && !item.trim_end().ends_with(['.', '!', '?']);
    text.len() <= 2 * REACH
        && text.split(SEPARATORS).all(is_item)
        && is_plain_answer(cx, place)
        && !call_behind(cx, place.block).is_some_and(|call| holds_writings(&call.name) || is_opinion(&call.name))
        && !Parsed::new(text, |_| Classes::NONE).is_request()
}

fn is_whole_item(cx: &Context, place: Place) -> bool {
    let (text, Span { start, end }) = (cx.conversation.text(place.block), place.span);
    let is_edge = |next: Option<char>| next.is_none_or(|it| SEPARATORS.contains(&it));
    is_edge(text[..start].trim_end_matches([' ', '-', '*']).chars().next_back())
        && is_edge(text[end..].trim_start_matches(' ').chars().next())
}

/// `line` up to its first full stop, if that is not the one in "1. ".
fn cells_of(line: &str) -> &str {
    let mut stops = line.match_indices(['.', '!', '?']).map(|(at, _)| at);
    stops.find(|&at| at > 2 && line[at + 1..].starts_with(' ')).map_or(line, |at| &line[..at])
}
