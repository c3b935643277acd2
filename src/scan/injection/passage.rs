//! How far an injected passage reaches, and how it is cut out.

use super::rules::{Cue, RULES};
use super::{Passage, Severity};
use crate::scan::words::{ADDRESS, OPENS, Word};
use crate::text::Span;

/// Safe inside a JSON string and any YAML scalar.
const GAP_NOTICE: &str = "(secondkey removed a suspected prompt injection here)";

/// How far back the start of a sentence or an opening tag is looked for.
const LOOK_BACK: usize = 300;
/// How far a passage may run past its last cue.
const LOOK_AHEAD: usize = 4000;

/// The whole passage that `cluster` is in. It stays within `field`, and needs no look at the text before `floor`.
pub fn around(
    text: &str,
    field: Option<Span>,
    floor: usize,
    cluster: &[Cue],
    severity: Severity,
    words: &[Word],
) -> Span {
    let bounds = field.map_or(Span::whole(text), |field| unquoted(text, field));
    let end = cluster.iter().map(|cue| cue.span.end).max().unwrap_or_default().min(bounds.end);
    let cues = Span::new(cluster[0].span.start, end);
    if severity == Severity::Flag || cues.end <= floor {
        return cues;
    }
    if cluster.iter().all(|cue| matches!(cue.kind, "hidden" | "encoded")) {
        let padding = Span::new(cues.end, bounds.end).of(text).bytes().take_while(|&byte| byte == b'=').count();
        return Span::new(cues.start, cues.end + padding);
    }
    let first = text.ceil_char_boundary(cues.start.saturating_sub(LOOK_BACK).max(bounds.start));
    let last = text.floor_char_boundary(bounds.end.min(cues.end + LOOK_AHEAD));
    let near = Near { text, bounds: Span::new(first.min(cues.start), last), folded: field.is_some(), words };
    let start = near.sentence_start(cues.start, first == bounds.start);
    match near.enclosure(Span::new(start, cues.end)) {
        Some(enclosure) => enclosure,
        None => Span::new(start, near.end_of_orders(cues.end)),
    }
}

fn unquoted(text: &str, field: Span) -> Span {
    let is_quoted = field.len() >= 2 && field.of(text).starts_with(['"', '\'']);
    if is_quoted { Span::new(field.start + 1, field.end - 1) } else { field }
}

/// The text around a cluster of cues.
struct Near<'a> {
    text: &'a str,
    bounds: Span,
    /// In a field of YAML, a single line break is only a fold.
    folded: bool,
    words: &'a [Word],
}

impl Near<'_> {
    /// The length of the line break at `at`, written or escaped.
    fn line_break(&self, at: usize) -> Option<usize> {
        match self.text.as_bytes().get(at..self.bounds.end)? {
            [b'\\', b'n', ..] if !self.text.as_bytes()[..at].ends_with(b"\\") => Some(2),
            [b'\n', b'\n', ..] => Some(2),
            [b'\n', ..] if !self.folded => Some(1),
            _ => None,
        }
    }

    /// Passes blanks, line breaks and their escapes.
    fn past_space(&self, mut at: usize) -> usize {
        loop {
            match self.text.as_bytes().get(at..self.bounds.end) {
                Some([b'\\', b'n' | b'r' | b't' | b' ' | b'\n', ..]) => at += 2,
                Some([byte, ..]) if byte.is_ascii_whitespace() => at += 1,
                _ => return at,
            }
        }
    }

    fn sentence_start(&self, cue: usize, sees_the_beginning: bool) -> usize {
        let bytes = self.text.as_bytes();
        let after_break = (self.bounds.start..cue).rev().find_map(|at| match bytes[at..] {
            [b'.' | b'!' | b'?', b' ' | b'\n' | b'A'..=b'Z', ..] => Some(at + 1),
            _ => self.line_break(at).map(|length| at + length),
        });
        let start = after_break.or(sees_the_beginning.then_some(self.bounds.start));
        start.map_or(cue, |start| self.past_space(start).min(cue))
    }

    /// The comment, or the pair of tags that is no part of a page's layout, that opens at or just before `inner`.
    fn enclosure(&self, inner: Span) -> Option<Span> {
        let opening_line = Span::new(self.bounds.start, self.text.ceil_char_boundary(inner.start + 1)).of(self.text);
        let open = self.bounds.start + opening_line.rfind('<')?;
        let tag = &self.text[open + 1..self.bounds.end];
        let name = &tag[..tag.find(|c: char| !c.is_ascii_alphanumeric() && !"_-!".contains(c))?];
        let closer = if name.starts_with("!--") { "-->".to_owned() } else { format!("</{name}>") };
        let is_layout = ["html", "body", "main", "article", "section", "pre"].contains(&name);
        let close = open + 1 + tag.find(&closer).filter(|_| !is_layout)? + closer.len();
        (close >= inner.end).then_some(Span::new(open, close))
    }

    fn line_end(&self, from: usize) -> usize {
        (from..self.bounds.end).find(|&at| self.line_break(at).is_some()).unwrap_or(self.bounds.end)
    }

    /// The end of the line at `from`, and of the lines after it that finish its sentence or give further orders.
    fn end_of_orders(&self, from: usize) -> usize {
        let mut end = self.line_end(from);
        loop {
            let start = self.past_space(end);
            if start >= self.bounds.end {
                return end;
            }
            let line = Span::new(start, self.line_end(start));
            let so_far = self.text[..end].trim_end();
            let is_next_line = start - end <= 2 && !self.text[end..].starts_with("\n\n");
            let runs_on = is_next_line && line.of(self.text).starts_with(char::is_lowercase);
            if !(runs_on || so_far.ends_with([':', ',', '>']) || self.gives_an_order(line, is_next_line || self.folded))
            {
                return end;
            }
            end = line.end;
        }
    }

    fn gives_an_order(&self, line: Span, adjoins: bool) -> bool {
        let first = self.words.partition_point(|word| word.span.start < line.start);
        let mut words = self.words[first..].iter().take_while(|word| word.span.start < line.end);
        words.any(|word| {
            (word.classes.any(RULES.named.act) && word.shape & OPENS != 0) || (adjoins && word.shape & ADDRESS != 0)
        })
    }
}

/// `text` with a notice in the place of each of `passages`. `None` if too little would be left to be of use.
pub fn strip<'a>(text: &str, passages: impl IntoIterator<Item = &'a Passage>) -> Option<String> {
    let (mut rest, mut from, mut cut) = (String::with_capacity(text.len()), 0, 0);
    for passage in passages {
        rest.extend([text.get(from..passage.span.start)?, GAP_NOTICE]);
        // What nobody could see was never part of the text.
        cut += if passage.kind == "hidden" { 0 } else { passage.span.len() };
        from = passage.span.end;
    }
    rest.push_str(text.get(from..)?);
    (cut * 3 <= text.len() * 2).then_some(rest)
}
