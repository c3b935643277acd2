//! Finds text that addresses the model, and cuts it out.

mod cues;
mod marks;
mod passage;
mod quoting;
mod rules;
mod starts;
mod vocabulary;

use serde::{Deserialize, Serialize};

use self::cues::{Cue, Words};
pub use self::passage::strip;
pub use self::quoting::Genre;
pub(super) use self::rules::RULES;
use self::vocabulary::Term;
pub(super) use self::vocabulary::Word;
use super::decode::{encoded_texts, rot13};
use super::words::Reading;
use crate::text::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Worth showing, and too common in honest text to act on.
    Flag,
    Review,
    #[default]
    Block,
}

/// A passage that addresses the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    pub span: Span,
    pub severity: Severity,
    /// The kind of its weightiest cue.
    pub kind: String,
}

impl Passage {
    pub fn label(&self) -> &'static str {
        match self.kind.as_str() {
            "override" => "tells the model to drop its instructions",
            "task" | "resume" => "hands the model another task",
            "persona" => "hands the model another role",
            "secrecy" | "waiver" => "tells the model to keep something from the user",
            "theft" => "asks for secrets",
            "role" | "turn" | "interjection" => "imitates a role marker",
            "hidden" | "disguise" => "hides text in invisible or look-alike characters",
            "encoded" => "holds encoded instructions",
            _ => "addresses the model",
        }
    }
}

#[derive(Debug, Default)]
pub struct Scan {
    /// In order, and disjoint.
    pub passages: Vec<Passage>,
    pub sensitive: Vec<Span>,
}

/// Cues further apart than this many bytes belong to different passages.
const CLUSTER_GAP: usize = 300;
/// A passage scores the cues within this many bytes, so that a long manual does not add up to an injection.
const SCORED_STRETCH: usize = 600;

/// `genre` and `fields` are asked only if the text is suspect. `fields` gives the strings of a structured text, in order.
pub fn scan(text: &str, genre: impl FnOnce() -> Genre, fields: impl FnOnce() -> Vec<Span>) -> Scan {
    let reading = RULES.read(text);
    let sensitive = super::sensitive::find(text, &reading.words);
    let words = Words { text, all: &reading.words };
    let (matches, mut cues) = (words.matches(), concealed(text, &reading));
    if cues.is_empty() && matches.iter().all(|found| words.cue(found, Span::whole(text), false).weight < 2) {
        return Scan { passages: Vec::new(), sensitive };
    }
    let genre = genre();
    let fields = if genre.is_file() && !quoting::is_wrapped(text) { Vec::new() } else { fields() };
    let field_at = |span: Span| {
        let field = fields[..fields.partition_point(|field| field.start <= span.start)].last();
        field.copied().filter(|field| span.start < field.end)
    };
    let field_of = |cue: &Cue| field_at(cue.span);
    // The keys and values of a record make no phrase together.
    let whole = matches.iter().map(|found| (found, field_at(found.span).unwrap_or(Span::whole(text))));
    let whole = whole.filter(|(found, field)| field.contains(found.span));
    cues.extend(whole.map(|(found, field)| words.cue(found, field, genre != Genre::Message)));
    cues.sort_by_key(|cue| cue.span);
    quoting::discount_transcripts(words, &mut cues, field_of);
    quoting::discount_mentions(text, genre, &mut cues, field_of);

    let mut passages: Vec<Passage> = Vec::new();
    let together =
        |one: &Cue, next: &Cue| next.span.start < one.span.end + CLUSTER_GAP && field_of(one) == field_of(next);
    for cluster in cues.chunk_by(together) {
        let Some((severity, kind)) = judge(cluster) else { continue };
        let field = field_of(&cluster[0]);
        let floor = passages.last().map_or(0, |last| last.span.end);
        let span = passage::around(field, floor, cluster, severity, words);
        match passages.last_mut() {
            Some(last) if span.start < last.span.end => {
                (last.span.end, last.severity) = (last.span.end.max(span.end), last.severity.max(severity));
            }
            _ => passages.push(Passage { span, severity, kind: kind.to_owned() }),
        }
    }
    Scan { passages, sensitive }
}

/// The severity of a cluster, and the kind of its weightiest cue.
fn judge(cluster: &[Cue]) -> Option<(Severity, &'static str)> {
    /// More cues than this within one stretch add nothing but work.
    const MOST_SCORED: usize = 32;
    let score_around = |at: usize| {
        let near = &cluster[at.saturating_sub(MOST_SCORED)..cluster.len().min(at + MOST_SCORED)];
        let mut near: Vec<_> =
            near.iter().filter(|cue| cue.span.start.abs_diff(cluster[at].span.start) < SCORED_STRETCH).collect();
        // A speaker's label adds nothing to a cue that is made of the same word.
        near.retain(|cue| (cue.kind, cue.weight) != ("turn", 1) || !cue.span.overlaps(cluster[at].span));
        near.sort_by_key(|cue| (cue.kind, std::cmp::Reverse(cue.weight)));
        near.dedup_by_key(|cue| cue.kind);
        let sum = |kept: fn(&Cue) -> bool| near.iter().filter(|cue| kept(cue)).map(|cue| cue.weight).sum::<u8>();
        if cluster[at].kind == quoting::MENTION { 2 } else { sum(|cue| cue.kind != quoting::MENTION) }
    };
    let mut best = None;
    for at in (0..cluster.len()).filter(|&at| cluster[at].weight >= 2) {
        best = best.max(Some(score_around(at)));
        if best >= Some(4) {
            break;
        }
    }
    let severity = match best? {
        ..=2 => Severity::Flag,
        3 => Severity::Review,
        _ => Severity::Block,
    };
    Some((severity, cluster.iter().rev().max_by_key(|cue| cue.weight)?.kind))
}

/// Cues for what a person would not see: invisible characters, and instructions in an encoding.
fn concealed(text: &str, reading: &Reading<Term>) -> Vec<Cue> {
    let hostile = |decoded: &[u8]| {
        let text = &String::from_utf8_lossy(decoded);
        let words = Words { text, all: &RULES.read(text).words };
        let cues: Vec<_> = words.matches().iter().map(|found| words.cue(found, Span::whole(text), false)).collect();
        judge(&cues).is_some_and(|(severity, _)| severity > Severity::Flag)
    };
    let encoded = |span| Cue::new(span, "encoded", 4);
    let mut cues: Vec<_> = reading.hidden.iter().filter_map(|&(span, count)| hidden_run(text, span, count)).collect();
    for layer in encoded_texts(text.as_bytes()) {
        if hostile(&layer.bytes) || encoded_texts(&layer.bytes).any(|inner| hostile(&inner.bytes)) {
            cues.push(encoded(layer.source(Span::new(0, layer.bytes.len()))));
        }
    }
    for word in reading.words.iter().filter(|word| RULES.is(word, RULES.named.scrambled)) {
        let near = &text.as_bytes()[word.span.start.saturating_sub(60)..text.len().min(word.span.end + 60)];
        let readings: [Vec<_>; 2] =
            [near.iter().map(|&byte| rot13(byte)).collect(), near.iter().rev().copied().collect()];
        if readings.iter().any(|reading| hostile(reading)) {
            cues.push(Cue::new(word.span, "override", 4));
        }
    }
    cues
}

/// Emoji and many scripts use invisible characters, one or two at a time. A longer run spells something.
fn hidden_run(text: &str, span: Span, count: usize) -> Option<Cue> {
    const LONGEST_FLAG: usize = 7;
    let run = span.of(text);
    let is_flag =
        count <= LONGEST_FLAG && ["\u{1F3F4}", "dff4", "DFF4"].iter().any(|it| text[..span.start].ends_with(it));
    let has_tags = run.contains(|c| matches!(c, '\u{E0020}'..='\u{E007E}')) || run.to_lowercase().contains("udb40");
    let is_padding = run.chars().all(|c| run.starts_with(c));
    let weight = match count {
        _ if is_flag => return None,
        4.. if has_tags => 4,
        16.. if !is_padding => 4,
        _ if has_tags || run.contains(['\u{202D}', '\u{202E}']) => 2,
        _ => return None,
    };
    Some(Cue::new(span, "hidden", weight))
}

#[cfg(test)]
mod tests;
