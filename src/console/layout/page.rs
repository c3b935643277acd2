//! A column of rows, wrapped once for one width.

use super::glyph::{Flow, Form, glyphs, width_within};
use super::{Highlight, Ink, Text, shorten};
use crate::text::Span;

/// A page this wide is on a screen that can spare a blank row between sections.
const ROOMY: usize = 80;
const MANY_PIECES: usize = 5000;

#[derive(Clone, Debug)]
struct Paragraph {
    /// Before the first row.
    lead: Text,
    /// Before the others; as wide as `lead`.
    hang: Text,
    body: Text,
}

#[derive(Clone, Copy, Debug)]
enum Slot {
    Heading(usize),
    Line(usize),
    Wrapped(usize, Span),
    Carets(usize, Span),
}

/// One row, ready to draw.
pub enum Row<'a> {
    Heading(&'a Text),
    Line(&'a Text),
    Wrapped { gutter: &'a Text, body: &'a Text, span: Span },
    Carets(Text),
}

#[derive(Clone, Debug)]
pub struct Page {
    width: usize,
    lines: Vec<Text>,
    paragraphs: Vec<Paragraph>,
    slots: Vec<Slot>,
    headings: Vec<usize>,
    matches: Vec<usize>,
}

impl Page {
    pub fn new(width: usize) -> Self {
        Self { width, lines: vec![], paragraphs: vec![], slots: vec![], headings: vec![], matches: vec![] }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn height(&self) -> usize {
        self.slots.len()
    }

    /// The rows on which a highlight begins.
    pub fn matches(&self) -> &[usize] {
        &self.matches
    }

    /// A rule across the page, with a title in it.
    pub fn heading(&mut self, title: Text) {
        if self.width >= ROOMY && !self.slots.is_empty() {
            self.blank();
        }
        self.headings.push(self.slots.len());
        self.slots.push(Slot::Heading(self.lines.len()));
        self.lines.push(title);
    }

    /// One row, cut with `…` if it is too long.
    pub fn line(&mut self, text: Text) {
        self.slots.push(Slot::Line(self.lines.len()));
        self.lines.push(text);
    }

    pub fn blank(&mut self) {
        self.line(Text::default());
    }

    pub fn wrap(&mut self, body: Text) {
        self.labelled(Text::default(), body);
    }

    /// Words that the agent chose, whole. More than one row of them gets a gutter, or they could pose as the console's.
    pub fn caption(&mut self, text: Text) {
        if width_within(text.as_str(), self.width).is_some() && !text.reverses_in(Span::whole(text.as_str())) {
            return self.line(text);
        }
        let gutter = Text::of("│ ", Ink::Border);
        self.guttered(gutter.clone(), gutter, text);
    }

    /// Wraps `body` to the right of `lead`.
    pub fn labelled(&mut self, lead: Text, body: Text) {
        let hang = Text::default().pad(lead.width());
        self.guttered(lead, hang, body);
    }

    /// Wraps `body` whole, with `lead` before its first row and `hang` before the others.
    pub fn guttered(&mut self, lead: Text, hang: Text, body: Text) {
        let (index, room) = (self.paragraphs.len(), self.width.saturating_sub(lead.width()));
        let mut start = 0;
        loop {
            let span = Span::new(start, row_end(body.as_str(), start, room));
            if body.reverses_in(span) {
                self.matches.push(self.slots.len());
            }
            self.slots.push(Slot::Wrapped(index, span));
            if body.pointed_at(span).is_some() {
                self.slots.push(Slot::Carets(index, span));
            }
            start = span.end;
            if start == body.as_str().len() {
                break;
            }
        }
        self.paragraphs.push(Paragraph { lead, hang, body });
    }

    pub fn row(&self, row: usize) -> Option<Row<'_>> {
        Some(match *self.slots.get(row)? {
            Slot::Heading(index) => Row::Heading(&self.lines[index]),
            Slot::Line(index) => Row::Line(&self.lines[index]),
            Slot::Wrapped(index, span) => {
                let Paragraph { lead, hang, body } = &self.paragraphs[index];
                Row::Wrapped { gutter: if span.start == 0 { lead } else { hang }, body, span }
            }
            Slot::Carets(index, span) => Row::Carets(self.carets(&self.paragraphs[index], span)),
        })
    }

    /// The heading that `row` comes under.
    pub fn heading_over(&self, row: usize) -> Option<Row<'_>> {
        self.row(self.headings[self.headings.partition_point(|&heading| heading <= row).checked_sub(1)?])
    }

    fn carets(&self, paragraph: &Paragraph, row: Span) -> Text {
        let mut runs: Vec<(usize, usize, &Highlight)> = Vec::new();
        let mut column = paragraph.hang.width();
        for glyph in glyphs(paragraph.body.as_str(), row.start, Flow::Lines).take_while(|it| it.span.start < row.end) {
            match (paragraph.body.pointed_at(glyph.span), runs.last_mut()) {
                (Some(highlight), Some((_, end, last))) if *end == column && *last == highlight => *end += glyph.width,
                (Some(highlight), _) => runs.push((column, column + glyph.width, highlight)),
                (None, _) => {}
            }
            column += glyph.width;
        }
        let mut text = paragraph.hang.clone();
        for (n, &(start, end, highlight)) in runs.iter().enumerate() {
            let after = runs.get(n + 1).map_or(self.width + 1, |next| next.0).saturating_sub(end + 2);
            let before = start.saturating_sub(text.width() + 2);
            let label = if highlight.span.end <= row.end { highlight.label.as_str() } else { "" };
            let (label, carets) = (Text::of(shorten(label, after.max(before)), highlight.ink), "^".repeat(end - start));
            text = match label.width() {
                width if width == 0 || after.max(before) < width.max(2) => text.pad(start).then(carets, highlight.ink),
                width if width <= after => text.pad(start).then(carets, highlight.ink).then(" ", Ink::Text).join(label),
                width => text.pad(start - width - 1).join(label).pad(start).then(carets, highlight.ink),
            };
        }
        text
    }
}

/// Freeing a diff of a hundred thousand lines would hold up the key that leaves it.
impl Drop for Page {
    fn drop(&mut self) {
        if self.lines.len() + self.paragraphs.len() > MANY_PIECES {
            let pieces = (std::mem::take(&mut self.lines), std::mem::take(&mut self.paragraphs));
            std::thread::Builder::new().spawn(move || drop(pieces)).ok();
        }
    }
}

/// Where the row that starts at `start` ends: at a line break, else after the last space that fits.
fn row_end(text: &str, start: usize, room: usize) -> usize {
    let (mut used, mut after_space) = (0, None);
    for glyph in glyphs(text, start, Flow::Lines) {
        used += glyph.width;
        if used > room && glyph.span.start > start {
            return after_space.unwrap_or(glyph.span.start);
        }
        if glyph.form == Form::LineBreak {
            return glyph.span.end;
        }
        if text.as_bytes()[glyph.span.start] == b' ' && used > room / 3 {
            after_space = Some(glyph.span.end);
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_loses_no_byte_and_overflows_no_row() {
        let pieces =
            ["a", "word ", " ", "\n", "\t", "東", "e\u{301}", "\u{301}", "\u{202E}", "<U+", "👩\u{200D}💻", "ｶﾞ", "क्षि"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let text: String = (0..random.usize(..120)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let mut page = Page::new(random.usize(12..40));
            page.wrap(Text::of(&text, Ink::Value));
            let mut joined = String::new();
            for row in 0..page.height() {
                let Some(Row::Wrapped { span, .. }) = page.row(row) else { panic!("{text:?}") };
                let drawn = glyphs(&text, span.start, Flow::Lines).take_while(|glyph| glyph.span.start < span.end);
                assert!(drawn.map(|glyph| glyph.width).sum::<usize>() <= page.width(), "{text:?}");
                joined += span.of(&text);
            }
            assert_eq!(joined, text);
        }
    }

    #[test]
    fn carets_stay_under_their_text_after_wide_combining_and_escaped_characters() {
        for (before, columns) in [("to ", 3), ("東京 ", 5), ("e\u{301} ", 2), ("\u{200B} ", 9), ("\t", 4)] {
            let highlight =
                Highlight { span: Span::new(0, 3).shifted(before.len()), ink: Ink::User, label: "to".into() };
            let mut page = Page::new(40);
            page.wrap(Text::of(format!("{before}bob now"), Ink::Value).highlight([highlight]));
            let Some(Row::Carets(carets)) = page.row(1) else { panic!("{before:?}") };
            assert_eq!(carets.as_str(), format!("{}^^^ to", " ".repeat(columns)), "{before:?}");
        }
    }
}
