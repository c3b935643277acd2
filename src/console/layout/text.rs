//! Styled text. It holds outside text as it came, and is escaped glyph by glyph when it is measured or drawn.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::glyph::{Flow, glyphs, width_within};
use super::{Ink, Pen};
use crate::text::Span;

/// More would not help a reader, and every drawn row looks through them all.
const MOST_HIGHLIGHTS: usize = 200;
/// A longer stretch is plain to see, and carets under it would double its rows.
const LONGEST_WITH_CARETS: usize = 160;

/// A stretch to point at, and a few words on why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Highlight {
    pub span: Span,
    pub ink: Ink,
    pub label: String,
}

#[derive(Clone, Debug, Default)]
pub struct Text {
    string: String,
    /// Where they overlap, the last one wins.
    pens: Vec<(Span, Pen)>,
    pointed: Vec<Highlight>,
    /// Its line breaks need no sign: unlike in a command, it does not matter where a row was only wrapped.
    pub is_prose: bool,
}

impl Text {
    pub fn of(piece: impl AsRef<str>, pen: impl Into<Pen>) -> Self {
        Self::default().then(piece, pen)
    }

    /// A word on a block of colour.
    pub fn badge(word: &str, ink: Ink) -> Self {
        Self::of(format!(" {word} "), ink.reversed())
    }

    pub fn then(mut self, piece: impl AsRef<str>, pen: impl Into<Pen>) -> Self {
        let start = self.string.len();
        self.string.push_str(piece.as_ref());
        self.pens.push((Span::new(start, self.string.len()), pen.into()));
        self
    }

    /// One more fact in a row of them.
    pub fn dot(self, piece: impl AsRef<str>, pen: impl Into<Pen>) -> Self {
        if self.string.is_empty() { self.then(piece, pen) } else { self.then(" · ", Ink::Muted).then(piece, pen) }
    }

    pub fn join(mut self, other: Self) -> Self {
        let by = self.string.len();
        self.string.push_str(&other.string);
        self.pens.extend(other.pens.into_iter().map(|(span, pen)| (span.shifted(by), pen)));
        self.pointed.extend(other.pointed.into_iter().map(|it| Highlight { span: it.span.shifted(by), ..it }));
        self
    }

    /// Adds spaces up to `column`.
    pub fn pad(self, column: usize) -> Self {
        let missing = width_within(&self.string, column).map_or(0, |width| column - width);
        self.then(" ".repeat(missing), Ink::Text)
    }

    /// Adds a table cell of `width` columns and the gap after it.
    pub fn cell(self, piece: impl AsRef<str>, width: usize, pen: impl Into<Pen>) -> Self {
        self.join(Self::of(shorten(piece.as_ref(), width), pen).pad(width + 2))
    }

    /// Reverses each stretch, the inner on top of the outer, and puts carets under the short ones.
    pub fn highlight(mut self, highlights: impl IntoIterator<Item = Highlight>) -> Self {
        let mut highlights: Vec<_> =
            highlights.into_iter().filter(|it| !it.span.is_empty()).take(MOST_HIGHLIGHTS).collect();
        highlights.sort_by_key(|it| Reverse(it.span.len()));
        self.pens.extend(highlights.iter().map(|it| (it.span, it.ink.reversed())));
        self.pointed.extend(highlights.into_iter().filter(|it| it.span.len() <= LONGEST_WITH_CARETS));
        self
    }

    pub fn prose(self) -> Self {
        Self { is_prose: true, ..self }
    }

    pub fn restyle(mut self, span: Span, pen: Pen) -> Self {
        self.pens.push((span, pen));
        self
    }

    pub fn as_str(&self) -> &str {
        &self.string
    }

    pub fn width(&self) -> usize {
        glyphs(&self.string, 0, Flow::OneLine).map(|glyph| glyph.width).sum()
    }

    pub fn pen_at(&self, span: Span) -> Pen {
        self.pens.iter().rev().find(|(marked, _)| marked.overlaps(span)).map_or(Ink::Text.into(), |(_, pen)| *pen)
    }

    /// The highlight that puts carets under some of `span`.
    pub fn pointed_at(&self, span: Span) -> Option<&Highlight> {
        self.pointed.iter().rev().find(|it| it.span.overlaps(span))
    }

    /// Whether a reversed stretch begins within `span`.
    pub fn reverses_in(&self, span: Span) -> bool {
        self.pens.iter().any(|(marked, pen)| pen.reversed && (span.start..span.end).contains(&marked.start))
    }
}

/// `text`, cut with `…` if it takes more than `width` columns. Never for anything that an approval covers.
pub fn shorten(text: &str, width: usize) -> Cow<'_, str> {
    if width_within(text, width).is_some() {
        return Cow::Borrowed(text);
    }
    let mut used = 0;
    let first_cut = glyphs(text, 0, Flow::OneLine).find(|glyph| {
        used += glyph.width;
        used >= width
    });
    Cow::Owned(format!("{}…", &text[..first_cut.map_or(0, |glyph| glyph.span.start)]))
}
