//! The only way onto the screen. Whatever is written here has been through the escaper.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::console::layout::{Flow, Form, Ink, Page, Pen, Row, Text, glyphs};
use crate::console::theme::Theme;
use crate::text::Span;

/// Each of the console's own symbols, and what a terminal without UTF-8 gets for it.
const SYMBOLS: &str = "─│╭╮╰╯├┤┃▌▸·…↓↑←↵␣→×●✓✗▁▂▃▄▅▆▇█";
const IN_ASCII: &str = "-|++++++#>>-~v^<$_>x*+X_..::||#";

pub struct Canvas<'a> {
    buffer: &'a mut Buffer,
    theme: &'a Theme,
}

/// Row `n` of `area`; empty if it has no such row.
pub fn row(area: Rect, n: usize) -> Rect {
    u16::try_from(n).ok().filter(|&n| n < area.height).map_or(Rect::ZERO, |n| Rect { y: area.y + n, height: 1, ..area })
}

/// What is left of `area` after its first `columns`.
pub fn after(area: Rect, columns: usize) -> Rect {
    let columns = u16::try_from(columns).unwrap_or(u16::MAX).min(area.width);
    Rect { x: area.x + columns, width: area.width - columns, ..area }
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, theme: &'a Theme) -> Self {
        buffer.set_style(buffer.area, theme.base);
        Self { buffer, theme }
    }

    /// Lays `ink`'s background, if it has one, under what is written next.
    pub fn tint(&mut self, area: Rect, ink: Ink) {
        self.buffer.set_style(area, self.theme.style(ink));
    }

    fn put(&mut self, x: u16, y: u16, symbol: &str, pen: Pen) {
        let plain = || SYMBOLS.chars().position(|c| symbol.starts_with(c)).and_then(|n| IN_ASCII.get(n..=n));
        let symbol = if self.theme.ascii && !pen.is_verbatim() { plain().unwrap_or(symbol) } else { symbol };
        if let Some(cell) = self.buffer.cell_mut((x, y)) {
            cell.set_symbol(symbol).set_style(self.theme.style(pen));
        }
    }

    /// Writes `text` on the first row of `area`, cut with `…` if need be, and returns the room left over.
    pub fn line(&mut self, area: Rect, text: &Text) -> Rect {
        self.stretch(area, text, Span::whole(text.as_str()), Flow::OneLine)
    }

    /// Writes `text` against the right edge if it fits whole, and returns the room to its left.
    pub fn line_right(&mut self, area: Rect, text: &Text) -> Rect {
        let Some(left) = usize::from(area.width).checked_sub(text.width()) else { return area };
        self.line(after(area, left), text);
        Rect { width: left as u16, ..area }
    }

    fn stretch(&mut self, mut area: Rect, text: &Text, span: Span, flow: Flow) -> Rect {
        let mut pieces = glyphs(text.as_str(), span.start, flow).take_while(|glyph| glyph.span.start < span.end);
        while let Some(glyph) = pieces.next().filter(|_| !area.is_empty()) {
            let needed = glyph.width + usize::from(flow == Flow::OneLine && glyph.span.end < span.end);
            let pen = text.pen_at(glyph.span);
            if needed > area.width.into() {
                self.put(area.x, area.y, "…", Ink::Muted.into());
                return after(area, usize::MAX);
            }
            let faint = if pen.reversed { pen } else { Ink::Border.into() };
            let ends_row = || glyph.span.end == span.end || text.as_str()[glyph.span.end..].starts_with('\n');
            let is_exact = flow == Flow::Lines && !text.is_prose && pen.is_verbatim();
            match &glyph.form {
                // Or `/tmp/x /`, wrapped at its space, would read as `/tmp/x/`.
                Form::Plain if is_exact && glyph.span.of(text.as_str()) == " " && ends_row() => {
                    self.put(area.x, area.y, "␣", faint);
                }
                Form::Plain => self.put(area.x, area.y, glyph.span.of(text.as_str()), pen),
                Form::StandIn(name) => {
                    for (x, n) in (area.x..).zip(0..name.len()) {
                        self.put(x, area.y, &name[n..=n], Ink::Hidden.reversed());
                    }
                }
                Form::LineBreak if text.is_prose => {}
                Form::LineBreak => self.put(area.x, area.y, "↵", faint),
                Form::Tab => self.put(area.x, area.y, "→", faint),
            }
            area = after(area, glyph.width);
        }
        area
    }

    /// A rule across the first row of `area`, with a note at each end.
    pub fn rule(&mut self, area: Rect, ends: [&str; 2], ink: Ink, left: &Text, right: &Text) {
        if area.width < 6 || area.height == 0 {
            return;
        }
        let spaced = |text: &Text| match text.as_str() {
            "" => Text::default(),
            _ => Text::of(" ", Ink::Text).join(text.clone()).then(" ", Ink::Text),
        };
        let between = Rect { x: area.x + 1, width: area.width - 2, ..area };
        let between = self.line_right(between, &spaced(right).then("─", ink));
        let between = self.line(between, &spaced(left));
        (between.left()..between.right()).for_each(|x| self.put(x, area.y, "─", ink.into()));
        self.put(area.x, area.y, ends[0], ink.into());
        self.put(area.right() - 1, area.y, ends[1], ink.into());
    }

    pub fn frame(&mut self, area: Rect, ink: Ink, [left, right]: [&Text; 2], [below_left, below_right]: [&Text; 2]) {
        if area.height < 2 {
            return;
        }
        self.rule(area, ["╭", "╮"], ink, left, right);
        for y in area.top() + 1..area.bottom() - 1 {
            self.put(area.x, y, "│", ink.into());
            self.put(area.right() - 1, y, "│", ink.into());
        }
        self.rule(row(area, usize::from(area.height) - 1), ["╰", "╯"], ink, below_left, below_right);
    }

    pub fn titled(&mut self, area: Rect, ink: Ink, title: &Text) {
        let none = Text::default();
        self.frame(area, ink, [title, &none], [&none, &none]);
    }

    /// Draws the rows of `page` from `top` on, inside a frame. Its headings reach out to that frame.
    pub fn page(&mut self, area: Rect, page: &Page, top: usize) {
        for n in 0..area.height.into() {
            // A heading on the last row would head nothing.
            let is_last = n + 1 == usize::from(area.height);
            if let Some(content) = page.row(top + n).filter(|content| !(is_last && matches!(content, Row::Heading(_))))
            {
                self.page_row(row(area, n), content);
            }
        }
    }

    pub fn page_row(&mut self, area: Rect, content: Row) {
        match content {
            Row::Heading(title) => {
                let across = Rect { x: area.x.saturating_sub(2), width: area.width + 4, ..area };
                self.rule(across, ["├", "┤"], Ink::Border, title, &Text::default());
            }
            Row::Line(text) => drop(self.line(area, text)),
            Row::Carets(text) => drop(self.line(area, &text)),
            Row::Wrapped { gutter, body, span } => {
                let rest = self.line(area, gutter);
                self.stretch(rest, body, span, Flow::Lines);
            }
        }
    }

    /// A thumb on the column `x`, beside `area`, if `total` rows do not all fit in it.
    pub fn scrollbar(&mut self, x: u16, area: Rect, (top, shown, total): (usize, usize, usize), ink: Ink) {
        let track = usize::from(area.height);
        if total <= shown || track == 0 {
            return;
        }
        let thumb = (track * shown / total).max(1);
        let start = ((track - thumb) * top).div_ceil(total - shown).min(track - thumb);
        (start..start + thumb).for_each(|n| self.put(x, row(area, n).y, "┃", ink.into()));
    }

    /// A few lines in the middle of `area`. A lone one that is too long wraps, since an error ends with its remedy.
    pub fn centred(&mut self, area: Rect, lines: &[Text]) {
        if let [long] = lines
            && long.width() > area.width.into()
        {
            let mut page = Page::new(area.width.into());
            page.wrap(long.clone());
            return self.page(area, &page, 0);
        }
        let top = usize::from(area.height).saturating_sub(lines.len()) / 2;
        for (n, line) in lines.iter().enumerate() {
            let indent = usize::from(area.width).saturating_sub(line.width()) / 2;
            self.line(after(row(area, top + n), indent), line);
        }
    }
}
