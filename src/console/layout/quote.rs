//! A block of the conversation, or excerpts of it, behind a gutter that says whose words they are.

use super::{Highlight, Ink, Page, Text};
use crate::protocol::views::{Quote, Speaker};
use crate::text::Span;

/// Lines kept on each side of a highlight, and of a message that has none.
const CONTEXT_LINES: usize = 4;

/// What stands before the first row of a quote and before the others, so that its text cannot pose as the console.
pub fn gutters(quote: &Quote, highlights: &[Highlight]) -> (Text, Text) {
    let has = |ink: Ink| highlights.iter().any(|highlight| highlight.ink == ink);
    let (mark, ink) = match quote.speaker {
        Speaker::User => ("U", Ink::User),
        Speaker::Assistant | Speaker::Call => ("A", Ink::Muted),
        Speaker::System => ("S", Ink::Trusted),
        Speaker::Untrusted => ("!!", Ink::Untrusted),
        Speaker::Result if has(Ink::Untrusted) => ("!!", Ink::Untrusted),
        Speaker::Result if has(Ink::Trusted) => ("T", Ink::Trusted),
        Speaker::Result => ("R", Ink::Muted),
    };
    let number = format!("{:<4} ", format!("#{}", quote.block));
    let hang = Text::default().pad(number.len() + 3).then("│ ", ink);
    (Text::of(number, Ink::Muted).then(format!("{mark:<2} │ "), ink), hang)
}

/// The part `window` of a quote's text, with those of `highlights` that fall in it. `…` stands for the rest.
pub fn quoted(quote: &Quote, window: Span, highlights: &[Highlight]) -> Text {
    let whole = window.shifted(quote.offset);
    let within = highlights.iter().filter(|it| it.span.overlaps(whole)).map(|it| Highlight {
        span: Span::new(it.span.start.saturating_sub(whole.start), it.span.end.min(whole.end) - whole.start),
        ..it.clone()
    });
    let body = Text::of(window.of(&quote.text).trim_end_matches('\n'), Ink::Value).highlight(within);
    let cut = |is_cut: bool, mark: &'static str| Text::of(if is_cut { mark } else { "" }, Ink::Muted);
    cut(whole.start > 0, "… ").join(body).join(cut(whole.end < quote.length, " …")).prose()
}

/// The surroundings of each highlight, or the opening if there is none.
pub fn excerpt(page: &mut Page, quote: &Quote, highlights: &[Highlight]) {
    let held = Span::whole(&quote.text).shifted(quote.offset);
    let reach = page.width() * 2;
    let mut windows: Vec<Span> = Vec::new();
    for highlight in highlights.iter().filter(|highlight| highlight.span.overlaps(held)) {
        let span = Span::new(highlight.span.start.saturating_sub(held.start), highlight.span.end - held.start);
        let window = around(&quote.text, span, reach);
        match windows.last_mut() {
            Some(last) if window.start <= last.end => last.end = last.end.max(window.end),
            _ => windows.push(window),
        }
    }
    if windows.is_empty() {
        windows.push(around(&quote.text, Span::default(), reach * 2));
    }
    for window in windows {
        let (lead, hang) = gutters(quote, highlights);
        page.guttered(lead, hang, quoted(quote, window, highlights));
    }
}

/// `span` with a few lines, and at most `reach` bytes, on each side.
fn around(text: &str, span: Span, reach: usize) -> Span {
    let (start, end) = (text.floor_char_boundary(span.start), text.ceil_char_boundary(span.end));
    let (first, last) = (text.ceil_char_boundary(start.saturating_sub(reach)), text.floor_char_boundary(end + reach));
    let before = text[first..start].rmatch_indices('\n').nth(CONTEXT_LINES).map_or(first, |(at, _)| first + at + 1);
    let after = text[end..last].match_indices('\n').nth(CONTEXT_LINES).map_or(last, |(at, _)| end + at);
    Span::new(before, after)
}
