//! A list in a frame.

use ratatui::layout::Rect;

use super::canvas::{Canvas, row};
use crate::console::layout::{Ink, Text};
use crate::console::state::{Areas, Focus, List, State, inside};

/// Draws the items in view, each as the rows that `describe` gives, with a bar beside the selected one.
pub fn items<T>(
    canvas: &mut Canvas,
    state: &State,
    areas: &Areas,
    list: &List<T>,
    describe: impl Fn(&T, bool) -> Vec<Text>,
) {
    let bar = if state.focus == Focus::List { Ink::Accent } else { Ink::Muted };
    for (n, (item, selected)) in list.visible(areas.capacity()).enumerate() {
        for (line, text) in describe(item, selected).into_iter().enumerate() {
            let area = row(areas.items, n * usize::from(areas.item_height) + line);
            if selected {
                canvas.tint(area, Ink::Selected);
            }
            let area = Rect { width: area.width.saturating_sub(1), ..area };
            canvas.line(area, &Text::of(if selected { "▌" } else { " " }, bar).join(text));
        }
    }
    let extent = (list.cursor.top, areas.capacity(), list.cursor.len);
    canvas.scrollbar(areas.list.right().saturating_sub(1), areas.items, extent, bar);
}

/// The columns of a table: each a title and a width. The last takes what is left.
pub struct Columns<const N: usize>(pub [(&'static str, usize); N]);

impl<const N: usize> Columns<N> {
    /// A column of no width is left out.
    pub fn row(&self, cells: [(&str, Ink); N]) -> Vec<Text> {
        let shown = self.0.iter().zip(cells).enumerate().filter(|(_, ((_, width), _))| *width > 0);
        vec![shown.fold(
            Text::default(),
            |text, (n, (&(_, width), (cell, ink)))| {
                if n + 1 == N { text.then(cell, ink) } else { text.cell(cell, width, ink) }
            },
        )]
    }

    pub fn titles(&self, canvas: &mut Canvas, areas: &Areas) {
        for titles in self.row(self.0.map(|(title, _)| (title, Ink::Muted))) {
            canvas.line(row(inside(areas.list), 0), &titles);
        }
    }
}

pub fn emphasis(selected: bool) -> Ink {
    if selected { Ink::Strong } else { Ink::Text }
}
