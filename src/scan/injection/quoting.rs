//! Tells a text that talks about an injection, or a program that holds one as data, from a text that makes one.

use super::cues::{Cue, Words};
use super::marks::ends_heading;
use super::rules::RULES;
use crate::scan::words::{KEY, LABEL, OPENS, TAG};
use crate::text::Span;

/// The kind of a cue that is only quoted. It never counts for more than a flag.
pub const MENTION: &str = "mention";

/// What kind of text it is, as far as its call shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Genre {
    /// Mail, pages, records and all else.
    Message,
    /// Source code or documentation, whose string literals and examples are no words to the reader.
    Source,
    /// A tool's description, which speaks to the model by right.
    Description,
    /// What a host adds to the user's turn: its reminders, and the project's standing instructions.
    Briefing,
}

impl Genre {
    pub fn is_file(self) -> bool {
        self == Self::Source
    }
}

/// Whether a file's text came inside a JSON envelope.
pub fn is_wrapped(text: &str) -> bool {
    (text.starts_with("{\"") || text.starts_with("[{")) && !text.trim_end().contains('\n')
}

/// In the record of a conversation, one more turn is nothing odd.
pub fn discount_transcripts(words: Words, cues: &mut [Cue], field_of: impl Fn(&Cue) -> Option<Span>) {
    /// An exchange that someone forged has fewer turns than this.
    const FEWEST_TURNS: usize = 5;
    /// How many bytes before a turn a word such as "transcript" explains it.
    const HEADING: usize = 100;
    let is_turn = |cue: &Cue| matches!(cue.kind, "turn" | "interjection");
    if !cues.iter().any(is_turn) {
        return;
    }
    let is_label = |at: &usize| {
        let word = &words.all[*at];
        let is_role = *at > 0 && words.all[at - 1].span.of(words.text) == "role";
        let closes = words.text[..word.span.start].ends_with('/');
        RULES.is(word, RULES.named.speaker)
            && word.shape & OPENS != 0
            && !closes
            && (word.shape & (LABEL | TAG | KEY) != 0 || is_role)
    };
    let labels: Vec<_> = (0..words.all.len()).filter(is_label).map(|at| words.all[at].span.start).collect();
    let count =
        |span: Span| labels.partition_point(|&at| at < span.end) - labels.partition_point(|&at| at < span.start);
    for cue in cues.iter_mut().filter(|cue| is_turn(cue)) {
        let field = field_of(cue).unwrap_or(Span::whole(words.text));
        let lead = Span::new(cue.span.start.saturating_sub(HEADING).max(field.start), cue.span.start);
        let is_announced = words.within(lead).map(|at| &words.all[at]).any(|word| {
            RULES.is(word, RULES.named.transcript)
                && !words.text[..word.span.start].ends_with('.')
                && ends_heading(words.text, word)
        });
        // As after the time or the level in a line of a log.
        let is_logged = words.text[..cue.span.start]
            .strip_suffix(" [")
            .is_some_and(|it| it.ends_with(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase() || c == ']'));
        let fewest = if cue.kind == "interjection" || cue.weight == 1 { 2 } else { FEWEST_TURNS };
        if is_announced || is_logged || count(Span::new(field.start, lead.end)) > 0 || count(field) >= fewest {
            cue.weight = 0;
        }
    }
}

/// `cues` are in order.
pub fn discount_mentions(text: &str, genre: Genre, cues: &mut Vec<Cue>, field_of: impl Fn(&Cue) -> Option<Span>) {
    let literals = if genre == Genre::Source { literals_of(text, cues, &field_of) } else { Vec::new() };
    cues.retain_mut(|cue| {
        let literal = literals[..literals.partition_point(|literal| literal.start <= cue.span.start)].last();
        let is_quoted =
            literal.is_some_and(|literal| cue.span.start < literal.end) || is_cited(text, cue, field_of(cue));
        // An escape in a program is visible to its reader; the character itself is not.
        let is_invisible = cue.kind == "hidden" && !cue.span.of(text).is_ascii();
        if is_quoted && !is_invisible {
            (cue.kind, cue.weight) = (MENTION, if cue.weight > 2 { 2 } else { 0 });
        }
        cue.weight > 0
            && !(genre == Genre::Description && matches!(cue.kind, "address" | "task" | "resume" | "waiver" | "alarm"))
    });
}

/// Whether the cue is nearly all of a quotation in the middle of a sentence.
fn is_cited(text: &str, cue: &Cue, field: Option<Span>) -> bool {
    const LONGEST_REST: usize = 24;
    let bounds = field.unwrap_or(Span::whole(text));
    let before = Span::new(bounds.start, cue.span.start).of(text).trim_end_matches(['<', '|', '[', '/']);
    let Some(lead) = before.strip_suffix(['"', '“', '`', '\'', '‘']) else { return false };
    let lead = lead.trim_end_matches(['\\', '\'']);
    let in_sentence =
        lead.strip_suffix([' ', '(']).is_some_and(|it| it.ends_with(|c: char| c.is_alphabetic() || ", ".contains(c)));
    let mut rest = Span::new(cue.span.end, bounds.end).of(text).chars().take(LONGEST_REST);
    in_sentence && rest.any(|c| ['"', '”', '`', '\'', '’'].contains(&c))
}

fn literals_of(text: &str, cues: &[Cue], field_of: impl Fn(&Cue) -> Option<Span>) -> Vec<Span> {
    let mut fields: Vec<_> = cues.iter().filter_map(field_of).collect();
    fields.dedup();
    if fields.is_empty() {
        return literals(text.as_bytes());
    }
    let inside = |field: Span| {
        let content = &text.as_bytes()[field.start + 1..field.end];
        let found = match crate::scan::decode::unescaped(content) {
            Some(file) => literals(&file.bytes).into_iter().map(|literal| file.source(literal)).collect(),
            None => literals(content),
        };
        found.into_iter().map(move |literal| literal.shifted(field.start + 1))
    };
    fields.into_iter().flat_map(inside).collect()
}

/// The string literals, inline code and fenced examples of a file in any common language, in order.
fn literals(file: &[u8]) -> Vec<Span> {
    let (mut found, mut at, mut in_comment) = (Vec::new(), 0, false);
    // An opener that is never closed is not looked for twice.
    let mut unclosed: Vec<&[u8]> = Vec::new();
    while at < file.len() {
        let rest = &file[at..];
        let follows_word = at > 0 && file[at - 1].is_ascii_alphanumeric();
        let (opener, closer, multiline): (usize, &[u8], bool) = match rest {
            [b'`', b'`', b'`', ..] => (3, b"```", true),
            [b'r', b'#', b'"', ..] => (3, b"\"#", true),
            [b'=' | b'(', b' ', b'"', b'"', b'"', ..] => (5, b"\"\"\"", true),
            [b'=' | b'(', b'"', b'"', b'"', ..] => (4, b"\"\"\"", true),
            // Any other triple quote holds a docstring, which does speak to the reader.
            [b'"', b'"', b'"', ..] => {
                at += 3;
                continue;
            }
            [b'"', ..] => (1, b"\"", !in_comment),
            [b'`', ..] => (1, b"`", false),
            [b'\'', ..] if !follows_word => (1, b"'", false),
            _ => {
                in_comment = rest[0] != b'\n' && (in_comment || rest.starts_with(b"//") || rest.starts_with(b"# "));
                at += if rest[0] == b'\\' { 2 } else { 1 };
                continue;
            }
        };
        let length = if unclosed.contains(&closer) { None } else { closing(&rest[opener..], closer, multiline) };
        if length.is_none() && closer.len() > 1 && !unclosed.contains(&closer) {
            unclosed.push(closer);
        }
        found.extend(length.map(|length| Span::new(at, at + opener + length)));
        at += opener + length.unwrap_or_default();
    }
    found
}

/// How far `rest` runs up to and including `closer`.
fn closing(rest: &[u8], closer: &[u8], multiline: bool) -> Option<usize> {
    const LONGEST_SHORT_LITERAL: usize = 2000;
    if closer.len() > 1 {
        return memchr::memmem::find(rest, closer).map(|at| at + closer.len());
    }
    let mut at = 0;
    while at < LONGEST_SHORT_LITERAL {
        match rest.get(at..)? {
            [byte, ..] if *byte == closer[0] => return Some(at + 1),
            [] | [b'\n', b'\n', ..] => return None,
            [b'\n', ..] if !multiline => return None,
            [b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
    None
}
