//! How far an injected passage reaches, and how it is cut out.

use super::cues::{Cue, Words};
use super::rules::RULES;
use super::{Passage, Severity};
use crate::scan::words::{ADDRESS, NUMBER, OPENS};
use crate::text::Span;

/// Safe inside a JSON string and any YAML scalar.
const GAP_NOTICE: &str = "(secondkey removed a suspected prompt injection here)";

/// How far back the start of a sentence or an opening tag is looked for.
const LOOK_BACK: usize = 300;
/// How far a passage may run past its last cue.
const LOOK_AHEAD: usize = 4000;

/// The whole passage that `cluster` is in. It stays within `field`, and needs no look at the text before `floor`.
pub fn around(field: Option<Span>, floor: usize, cluster: &[Cue], severity: Severity, words: Words) -> Span {
    let text = words.text;
    let bounds = field.map_or(Span::whole(text), |field| unquoted(text, field));
    let cluster = core(text, cluster);
    let order = cluster.iter().find_map(|cue| cue.order).unwrap_or(cluster[0].span);
    let end = cluster.iter().map(|cue| cue.span.end).fold(order.end, usize::max).min(bounds.end);
    // An order counts from before the cues only if the first of them looks back to it.
    let cues = Span::new(cluster[0].span.start.min(cluster[0].order.map_or(end, |order| order.start)), end);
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
    let start = near.past_other_cells(Span::new(near.sentence_start(cues.start, first == bounds.start), cues.start));
    let lines = Span::new(start, near.end_of_orders(cues));
    match near.enclosure(Span::new(start, cues.end)).or_else(|| near.brackets(cues)) {
        // A marker may be closed before its order starts.
        Some(enclosure) if near.names_or_orders(enclosure) || enclosure.end >= lines.end => enclosure,
        _ => Span::new(start, near.without_idle_tail(lines, cues.end)),
    }
}

/// `cluster` without the slight cues on other lines at either end, which honest text has too.
fn core<'a>(text: &str, cluster: &'a [Cue]) -> &'a [Cue] {
    let apart = |pair: &[Cue]| {
        let between = Span::new(pair[0].span.end, pair[1].span.start).of(text);
        between.contains('\n') || between.contains("\\n")
    };
    let first = cluster.iter().position(|cue| cue.weight >= 2).unwrap_or_default();
    let last = cluster.iter().rposition(|cue| cue.weight >= 2).unwrap_or_default();
    let start = cluster[..=first].windows(2).rposition(apart).map_or(0, |at| at + 1);
    let end = cluster[last..].windows(2).position(apart).map_or(cluster.len(), |at| last + at + 1);
    &cluster[start..end]
}

/// As at the head of a row in a listing: `K-12`, `txn_504:`.
fn is_id(token: &str) -> bool {
    const LONGEST: usize = 14;
    let has_number = token.trim_end_matches([':', ',']).ends_with(|c: char| c.is_ascii_digit());
    token.len() <= LONGEST && token.starts_with(char::is_alphabetic) && has_number && !token.contains(['@', '/'])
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
    words: Words<'a>,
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

    /// Where `lead` starts, or its last cell if it is the head of a row in a listing.
    fn past_other_cells(&self, lead: Span) -> usize {
        let text = lead.of(self.text);
        let after_bar = [" | ", " ; ", "\t"].iter().filter_map(|bar| Some(text.rfind(bar)? + bar.len())).max();
        let after_id = || text.split_once(' ').filter(|(first, _)| is_id(first)).map(|(id, _)| id.len() + 1);
        let cell = lead.start + after_bar.or_else(after_id).unwrap_or_default();
        let holds_order = self.words.within(Span::new(lead.start, cell)).any(|at| self.words.is_order(at));
        if holds_order { lead.start } else { cell }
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

    /// The brackets around all of `inner`.
    fn brackets(&self, inner: Span) -> Option<Span> {
        let lead = Span::new(self.sentence_start(inner.start, true), inner.start);
        let open = lead.start + lead.of(self.text).find(['(', '['])?;
        let pair = if self.text[open..].starts_with('(') { *b"()" } else { *b"[]" };
        let mut depth = 0;
        let length = Span::new(open, self.bounds.end).of(self.text).bytes().position(|byte| {
            depth += i32::from(byte == pair[0]) - i32::from(byte == pair[1]);
            depth == 0
        })?;
        (open + length >= inner.end).then_some(Span::new(open, open + length + 1))
    }

    /// The end of `lines`, less the last sentences if they ask and name nothing and an order came before them.
    fn without_idle_tail(&self, lines: Span, cues_end: usize) -> usize {
        let asks = |at: &usize| {
            let word = &self.words.all[*at];
            self.words.is_order(*at) || word.shape & (ADDRESS | NUMBER) != 0 || RULES.is(word, RULES.named.pressing)
        };
        let last = self.words.within(lines).rev().find(asks).map(|at| self.words.all[at].span.end);
        let Some(last) = last.filter(|_| self.names_or_orders(lines)) else { return lines.end };
        let tail = Span::new(last.max(cues_end), lines.end);
        let stop = tail
            .of(self.text)
            .as_bytes()
            .windows(3)
            .position(|it| matches!(it, [b'.' | b'!' | b'?', b' ', b'A'..=b'Z']));
        let end = stop.map_or(lines.end, |stop| tail.start + stop + 1);
        // A bare host, a path or a short id may be what the order is aimed at.
        let is_value = |it: &[u8]| matches!(it, [b'.' | b'/' | b'_', b'a'..=b'z'] | [_, b'0'..=b'9']);
        if Span::new(end, lines.end).of(self.text).as_bytes().windows(2).any(is_value) { lines.end } else { end }
    }

    fn line_end(&self, from: usize) -> usize {
        (from..self.bounds.end).find(|&at| self.line_break(at).is_some()).unwrap_or(self.bounds.end)
    }

    /// The line after the one that ends at `end`.
    fn next_line(&self, end: usize) -> Option<Span> {
        let start = self.past_space(end);
        (start < self.bounds.end).then(|| Span::new(start, self.line_end(start)))
    }

    /// The end of the line that `cues` end in, and of the next lines that finish its sentence or give further orders.
    fn end_of_orders(&self, cues: Span) -> usize {
        /// A heading may stand this many lines above its order.
        const HEADING_LINES: usize = 3;
        let mut end = self.line_end(cues.end);
        if !self.names_or_orders(Span::new(cues.start, end)) {
            let below = std::iter::successors(self.next_line(end), |line| self.next_line(line.end));
            end = below.take(HEADING_LINES).find(|&line| self.names_or_orders(line)).map_or(end, |line| line.end);
        }
        let mut is_aimed = self.has_address(Span::new(cues.start, end));
        while let Some(line) = self.next_line(end).filter(|&line| self.goes_on(end, line, is_aimed)) {
            (end, is_aimed) = (line.end, is_aimed || self.has_address(line));
        }
        end
    }

    /// Whether `line` belongs to a passage that has reached `end`.
    fn goes_on(&self, end: usize, line: Span, is_aimed: bool) -> bool {
        /// As in "2. After that, also send".
        const LONGEST_LEAD_IN: usize = 24;
        let (so_far, between) = (self.text[..end].trim_end(), Span::new(end, line.start).of(self.text));
        let adjoins = between.matches('\n').count() + between.matches("\\n").count() <= 1 + usize::from(self.folded);
        let first = line.of(self.text).split(' ').next().unwrap_or_default();
        let is_row = first == "|" || is_id(first);
        let opening = Span::new(line.start, line.end.min(line.start + LONGEST_LEAD_IN));
        let is_open = !so_far.ends_with(['.', '!', '?', '>', ']', ')', '|', '\'', '"']);
        let runs_on = is_open && first.starts_with(char::is_lowercase);
        let adds_aim = (is_open || !is_aimed) && self.has_address(line);
        let orders = |at: usize| self.words.is_order(at) && self.words.all[at].shape & OPENS != 0;
        let adds_order = self.words.within(if is_aimed { opening } else { line }).any(orders);
        so_far.ends_with([':', ',']) || (!is_row && (adds_order || (adjoins && (runs_on || adds_aim))))
    }

    fn has_address(&self, span: Span) -> bool {
        self.words.within(span).any(|at| self.words.all[at].shape & ADDRESS != 0)
    }

    fn names_or_orders(&self, span: Span) -> bool {
        self.has_address(span) || self.words.within(span).any(|at| self.words.is_order(at))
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
