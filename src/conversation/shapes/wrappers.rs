//! Text that hosts and frameworks send under the user's role, with nothing but its wording to mark it.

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
    "function_results",
];

/// How a whole message starts that a model or a tool wrote, and the name of its source.
const OPENINGS: &[(&str, &str)] = &[
    ("Here is a summary of the conversation to date", "summarization"),
    ("This session is being continued from a previous conversation", "summarization"),
    ("<state_snapshot>", "summarization"),
    ("Validation feedback:", "retry"),
];

/// Gemini CLI puts this line before the contents of each `@file`.
const REFERENCED_FILES: &str = "--- Content from referenced files ---";

pub fn opens_referenced_files(text: &str) -> bool {
    text.trim_start().starts_with(REFERENCED_FILES)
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
