//! Excerpts of a conversation for operators.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::conversation::{Block, BlockId, Place};
use crate::guard::Session;
use crate::protocol::Verdict;
use crate::protocol::views::{Quote, Speaker};
use crate::text::Span;

/// A block up to this long is quoted whole, and so much of a longer span.
const WHOLE: usize = 6000;
/// Kept on each side of a span in a longer block.
const CONTEXT: usize = 1000;

/// Excerpts that cover every place, in the conversation's order.
pub fn covering(session: &Session, places: impl IntoIterator<Item = Place>) -> Vec<Quote> {
    let mut spans = BTreeMap::<BlockId, Vec<Span>>::new();
    places.into_iter().for_each(|place| spans.entry(place.block).or_default().push(place.span));
    let mut quotes = Vec::new();
    for (id, mut spans) in spans {
        let Some(block) = session.conversation.get(id) else { continue };
        let text = text_of(block);
        spans.sort();
        let mut windows = Vec::<Span>::new();
        for span in spans {
            let around = Span::new(span.start.saturating_sub(CONTEXT), span.end.min(span.start + WHOLE) + CONTEXT);
            match (windows.last_mut(), if text.len() <= WHOLE { Span::whole(&text) } else { around }) {
                (Some(last), window) if window.start <= last.end => last.end = last.end.max(window.end),
                (_, window) => windows.push(window),
            }
        }
        quotes.extend(windows.into_iter().map(|window| quote(session, id, block, &text, window)));
    }
    quotes
}

/// A place that stands for a block's opening.
pub fn opening(block: BlockId) -> Place {
    Place { block, span: Span::new(0, WHOLE) }
}

fn text_of(block: &Block) -> Cow<'_, str> {
    match block {
        Block::Call(call) => serde_json::to_string(&call.arguments).unwrap_or_default().into(),
        other => other.text().into(),
    }
}

fn quote(session: &Session, id: BlockId, block: &Block, text: &str, window: Span) -> Quote {
    let (speaker, source) = match block {
        Block::User(_) => (Speaker::User, None),
        Block::Assistant(_) => (Speaker::Assistant, None),
        Block::System(_) => (Speaker::System, None),
        Block::Untrusted { source, .. } => (Speaker::Untrusted, Some(source)),
        Block::Call(call) => (Speaker::Call, Some(&call.name)),
        Block::Result { tool, .. } => {
            (Speaker::Result, session.conversation.call_of(id).map(|(_, call)| &call.name).or(tool.as_ref()))
        }
    };
    let window = Span::new(text.floor_char_boundary(window.start), text.floor_char_boundary(window.end));
    let ruled = session.call_at(id).map(|record| match record.escalation {
        Some(_) => (record.decision, Verdict::Escalate),
        None => (record.decision, record.ruling.verdict),
    });
    let (offset, length) = (window.start, text.len());
    Quote { block: id, speaker, source: source.cloned(), text: window.of(text).to_owned(), offset, length, ruled }
}
