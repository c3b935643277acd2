//! One session as two pages: what stands out about it, and its conversation.

use std::collections::HashMap;

use super::evidence::trace_highlights;
use super::quote::{gutters, quoted};
use super::words::{self, Clock};
use super::{Highlight, Ink, Page, Text};
use crate::protocol::views::{SessionDetail, SessionState, Speaker};
use crate::protocol::{BlockId, MarkKind};
use crate::text::Span;

#[derive(Clone, Debug)]
pub struct SessionSheet {
    pub detail: SessionDetail,
    pub standing: Page,
    pub conversation: Page,
    /// Each block with its first row.
    starts: Vec<(BlockId, usize)>,
}

impl SessionSheet {
    pub fn new(detail: SessionDetail, width: usize, clock: &Clock) -> Self {
        let (conversation, starts) = conversation(&detail, width);
        Self { standing: standing(&detail, width, clock), conversation, starts, detail }
    }

    /// A row as a block and a distance into it, which outlasts a new layout.
    pub fn position(&self, row: usize) -> Option<(BlockId, usize)> {
        let (block, start) = self.starts
            [..self.starts.partition_point(|&(_, start)| start <= row).max(1).min(self.starts.len())]
            .last()?;
        Some((*block, row.saturating_sub(*start)))
    }

    pub fn row_of(&self, block: BlockId) -> usize {
        self.starts.iter().find(|(id, _)| *id >= block).map_or(self.conversation.height(), |(_, row)| *row)
    }
}

fn mark_words(kind: MarkKind) -> (&'static str, Ink) {
    match kind {
        MarkKind::Injection => ("an injection", Ink::Untrusted),
        MarkKind::Secret => ("a secret", Ink::Warning),
        MarkKind::Sensitive => ("sensitive data", Ink::Warning),
    }
}

fn standing(detail: &SessionDetail, width: usize, clock: &Clock) -> Page {
    let mut page = Page::new(width);
    let mut fact = |name: &str, text: Text| page.labelled(Text::of(name, Ink::Muted).pad(8), text);
    let policy = Text::of(&detail.policy, Ink::Text);
    fact("Policy", detail.cwd.iter().fold(policy, |text, cwd| text.dot(format!("in {cwd}"), Ink::Muted)));
    match detail.summary.state {
        SessionState::Running => {}
        SessionState::Paused => fact("State", Text::of("paused: its side effects wait for an operator", Ink::Warning)),
        SessionState::Stopped => fact("State", Text::of("stopped: its side effects are denied", Ink::Bad)),
    }
    for grant in &detail.grants {
        let terms = format!("until {}, by {} on {}", clock.tell(grant.until), grant.by, grant.decision);
        fact("Grant", Text::of(&grant.covers, Ink::Text).dot(terms, Ink::Muted));
    }
    for mark in detail.marks.iter().rev() {
        let (what, ink) = mark_words(mark.kind);
        fact(
            "Read",
            Text::of(what, ink).then(format!(" in #{}", mark.place.block), Ink::Text).dot(&mark.label, Ink::Muted),
        );
    }
    if detail.marks.is_empty() {
        fact("Read", Text::of("no injection, secret or sensitive data on record", Ink::Muted));
    }
    page
}

fn conversation(detail: &SessionDetail, width: usize) -> (Page, Vec<(BlockId, usize)>) {
    let marks = detail.marks.iter().map(|mark| {
        (mark.place.block, Highlight { span: mark.place.span, ink: mark_words(mark.kind).1, label: mark.label.clone() })
    });
    let mut highlights: HashMap<BlockId, Vec<Highlight>> = HashMap::new();
    for (block, highlight) in marks.chain(detail.traces.iter().flat_map(trace_highlights)) {
        highlights.entry(block).or_default().push(highlight);
    }

    let (mut page, mut starts) = (Page::new(width), Vec::new());
    page.heading(Text::of("Conversation", Ink::Strong));
    if detail.blocks.is_empty() {
        page.line(Text::of("Nothing has been said yet.", Ink::Muted));
    }
    for quote in &detail.blocks {
        starts.push((quote.block, page.height()));
        let highlights = highlights.get(&quote.block).map(Vec::as_slice).unwrap_or_default();
        let (lead, hang) = gutters(quote, highlights);
        let body = quoted(quote, Span::whole(&quote.text), highlights);
        let source = quote.source.as_deref().unwrap_or("a tool");
        let caption = match quote.speaker {
            Speaker::User | Speaker::Assistant | Speaker::System => {
                page.guttered(lead, hang, body);
                continue;
            }
            Speaker::Untrusted => Text::of(source, Ink::Muted),
            Speaker::Result => Text::of(format!("result of {source}"), Ink::Muted),
            Speaker::Call => Text::of("calls ", Ink::Muted).then(source, Ink::Strong),
        };
        let caption = quote.ruled.iter().fold(caption, |caption, (decision, verdict)| {
            let (word, ink) = words::verdict(*verdict);
            caption.dot(word, ink).then(format!(" {decision}"), Ink::Muted)
        });
        page.line(lead.join(caption));
        page.guttered(hang.clone(), hang, body);
    }
    (page, starts)
}
