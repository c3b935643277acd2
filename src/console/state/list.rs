//! A list whose selection follows the item, never the row number.

#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    pub index: usize,
    /// The first visible item.
    pub top: usize,
    pub len: usize,
}

impl Cursor {
    pub fn step(&mut self, by: isize) {
        self.index = self.index.saturating_add_signed(by).min(self.len.saturating_sub(1));
    }

    pub fn keep_in_view(&mut self, capacity: usize) {
        let lowest = (self.index + 1).saturating_sub(capacity.max(1));
        self.top = self.top.min(self.len.saturating_sub(capacity)).clamp(lowest, self.index);
    }
}

#[derive(Debug)]
pub struct List<T> {
    items: Vec<T>,
    pub cursor: Cursor,
    /// So that loading never looks like emptiness.
    pub loaded: bool,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { items: Vec::new(), cursor: Cursor::default(), loaded: false }
    }
}

impl<T> List<T> {
    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn selected(&self) -> Option<&T> {
        self.items.get(self.cursor.index)
    }

    /// The items in view, each with whether it is selected.
    pub fn visible(&self, capacity: usize) -> impl Iterator<Item = (&T, bool)> {
        let items = self.items.iter().enumerate().skip(self.cursor.top).take(capacity);
        items.map(|(index, item)| (item, index == self.cursor.index))
    }

    pub fn select(&mut self, wanted: impl Fn(&T) -> bool) -> bool {
        self.items.iter().position(wanted).map(|index| self.cursor.index = index).is_some()
    }

    /// Keeps the selection on the item that is the `same`, or near where that was.
    pub fn replace(&mut self, items: Vec<T>, same: impl Fn(&T, &T) -> bool) {
        let found = self.selected().and_then(|selected| items.iter().position(|item| same(item, selected)));
        self.cursor.index = found.unwrap_or(self.cursor.index);
        self.items.clear();
        self.extend(items);
    }

    pub fn extend(&mut self, items: Vec<T>) {
        self.items.extend(items);
        (self.cursor.len, self.loaded) = (self.items.len(), true);
        self.cursor.step(0);
    }

    pub fn find_mut(&mut self, wanted: impl Fn(&T) -> bool) -> Option<&mut T> {
        self.items.iter_mut().find(|item| wanted(item))
    }

    /// Whether the cursor is close enough to the end for the next page to be wanted.
    pub fn runs_low(&self) -> bool {
        self.cursor.index + 100 > self.items.len()
    }
}
