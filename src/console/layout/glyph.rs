//! Cuts text into what the terminal draws as one piece. Measuring and drawing both go through here, so they agree.

use ratatui::buffer::CellWidth;
use unicode_segmentation::UnicodeSegmentation;

use crate::text::Span;
use crate::text::escape::{is_hidden, stand_in};

/// Enough for any real syllable. The rest of a taller pile of combining marks is spelled out.
const LONGEST_CLUSTER: usize = 24;

/// Whether line breaks and tabs lay text out, or are spelled out like other control codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    OneLine,
    Lines,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    Plain,
    StandIn(String),
    LineBreak,
    Tab,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Glyph {
    pub span: Span,
    pub width: usize,
    pub form: Form,
}

/// The glyphs of `text` from byte `from` on. Every byte is in exactly one, and none has zero width.
pub fn glyphs(text: &str, from: usize, flow: Flow) -> impl Iterator<Item = Glyph> {
    let mut at = from;
    std::iter::from_fn(move || {
        let (length, width, form) = first(text.get(at..)?, flow)?;
        at += length;
        Some(Glyph { span: Span::new(at - length, at), width, form })
    })
}

#[inline]
fn first(rest: &str, flow: Flow) -> Option<(usize, usize, Form)> {
    match rest.as_bytes() {
        [b' '..=b';' | b'='..=b'~', 0..=0x7F, ..] => Some((1, 1, Form::Plain)),
        [b'\n', ..] if flow == Flow::Lines => Some((1, 1, Form::LineBreak)),
        [b'\t', ..] if flow == Flow::Lines => Some((1, 4, Form::Tab)),
        _ => first_cluster(rest),
    }
}

fn first_cluster(rest: &str) -> Option<(usize, usize, Form)> {
    let c = rest.chars().next()?;
    let spelled = |name: String| Some((c.len_utf8(), name.len(), Form::StandIn(name)));
    if let Some(name) = stand_in(rest) {
        return spelled(name);
    }
    let cluster = rest[..rest.floor_char_boundary(LONGEST_CLUSTER)].graphemes(true).next()?;
    // The space that a mark would sit on may be the console's own padding.
    let joined = cluster.char_indices().skip(1).find(|&(_, next)| c == ' ' || next.is_ascii() || is_hidden(next));
    let cluster = &cluster[..joined.map_or(cluster.len(), |(at, _)| at)];
    match cluster.cell_width() {
        // A combining mark with nothing to sit on would not be drawn at all.
        0 => spelled(format!("<U+{:04X}>", u32::from(c))),
        width => Some((cluster.len(), width.into(), Form::Plain)),
    }
}

/// The columns that `text` takes on one line, unless they are more than `limit`.
pub fn width_within(text: &str, limit: usize) -> Option<usize> {
    glyphs(text, 0, Flow::OneLine).try_fold(0, |width, glyph| Some(width + glyph.width).filter(|&width| width <= limit))
}
