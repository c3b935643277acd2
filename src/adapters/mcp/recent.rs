//! A bounded list of what the other side may never come back for.

use std::collections::VecDeque;

const CAPACITY: usize = 1024;

pub struct Recent<T>(VecDeque<T>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> Recent<T> {
    /// Returns the oldest item if it had to make room.
    pub fn push(&mut self, item: T) -> Option<T> {
        self.0.push_front(item);
        self.0.remove(CAPACITY)
    }

    /// The newest first.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter()
    }

    /// Removes the newest item that fits.
    pub fn take(&mut self, fits: impl FnMut(&T) -> bool) -> Option<T> {
        self.0.remove(self.0.iter().position(fits)?)
    }
}
