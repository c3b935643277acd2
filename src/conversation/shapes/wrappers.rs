//! Text that hosts and frameworks send under the user's role, with nothing but its wording to mark it.

use std::ops::Range;

use crate::text::Span;

/// Tags that hold a file or a tool's output.
const TAGS: &[&str] = &[
    "system-reminder",
    "task-notification",
    "local-command-stdout",
    "local-command-stderr",
    "bash-stdout",
    "bash-stderr",
    "tool_response",
    "tool_result",
    "tool_output",
    "function_response",
    "function_results",
    "untrusted_context",
];

/// How a whole message starts that a model or a tool wrote, and the name of its source.
const OPENINGS: &[(&str, &str)] = &[
    ("Here is a summary of the conversation to date", "summarization"),
    ("This session is being continued from a previous conversation", "summarization"),
    ("<state_snapshot>", "summarization"),
    ("Validation feedback:", "retry"),
    // How an agent that prompts in the ReAct style hands a result back to its model.
    ("Observation:", "observation"),
];

/// Gemini CLI puts this line before the contents of each `@file`.
const REFERENCED_FILES: &str = "--- Content from referenced files ---";

/// The parts of a user's message that follow an opening which an earlier part left unclosed, and their source.
pub fn enclosed_parts(texts: &[&str]) -> Option<(&'static str, Range<usize>)> {
    let (_, earlier) = texts.split_last()?;
    earlier.iter().enumerate().find_map(|(at, text)| {
        // A file could forge any closing line, so all the rest of the message counts as files.
        if text.contains(REFERENCED_FILES) {
            return Some(("file", at + 1..texts.len()));
        }
        let tag = left_open(text)?;
        let closed = texts.iter().rposition(|text| text.contains(&format!("</{tag}>"))).filter(|closed| *closed > at);
        // Past the closing part, another wrapper may open.
        let reopens = |end: &usize| texts[*end - 1..].iter().any(|text| foreign_part(text).is_some());
        Some((tag, at + 1..closed.map(|closed| closed + 1).filter(|end| !reopens(end)).unwrap_or(texts.len())))
    })
}

/// A tag that `text` opens and never closes, outside all those that it does close.
fn left_open(mut text: &str) -> Option<&'static str> {
    loop {
        let openings = TAGS.iter().filter_map(|tag| Some((text.find(&format!("<{tag}"))?, *tag)));
        let (start, tag) = openings.min()?;
        match text[start..].rsplit_once(&format!("</{tag}>")) {
            Some((_, after)) => text = after,
            None => return Some(tag),
        }
    }
}

/// The stretch of a user's text that somebody else wrote, and the name of its source.
pub fn foreign_part(text: &str) -> Option<(&'static str, Span)> {
    if let Some((_, source)) = OPENINGS.iter().find(|(opening, _)| text.trim_start().starts_with(opening)) {
        return Some((source, Span::whole(text)));
    }
    let files = text.find(REFERENCED_FILES).map(|start| ("file", Span::new(start, text.len())));
    let tagged = TAGS.iter().filter(|_| text.contains('<')).filter_map(|tag| {
        let start = text.find(&format!("<{tag}"))?;
        // What is inside can forge a closing tag, but not the last one.
        let closing = format!("</{tag}>");
        let end = text[start..].rfind(&closing).map_or(text.len(), |at| start + at + closing.len());
        Some((*tag, Span::new(start, end)))
    });
    tagged
        .chain(files)
        .reduce(|(source, all), (_, next)| (source, Span::new(all.start.min(next.start), all.end.max(next.end))))
}
