//! Which stretches of text hold which words and values.
//!
//! The index only narrows a search: it keeps short hashes, and whatever it points to is read again.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::values::{Key, for_each_key};
use super::{Author, BlockId, Place};
use crate::text::Span;
use crate::text::normalise::Folded;

/// A long block is indexed in pages of this many bytes, so that a search reads only a little of it.
const PAGE: usize = 2048;

/// Ends a chain of links.
const NONE: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(super) struct Index {
    hasher: FixedState,
    pages: Vec<Place>,
    chains: HashMap<u32, Chain>,
    links: Vec<Link>,
}

/// The pages that hold one key, newest first. Most keys are on a single page, and need no entry in `links`.
#[derive(Clone, Copy, Debug)]
struct Chain {
    newest: Link,
    length: u32,
}

#[derive(Clone, Copy, Debug)]
struct Link {
    page: u32,
    older: u32,
}

impl Index {
    pub fn add(&mut self, block: BlockId, author: Author, tool: Option<&str>, text: &str) {
        self.chains.reserve(text.len().min(PAGE) / 8);
        let unescaped = if author.escapes() { Folded::unescaped(text) } else { None };
        let has_escapes = unescaped.is_some();
        let folded = unescaped.unwrap_or_else(|| Folded::new(text));
        let first = self.pages.len();
        let starts = (0..text.len()).step_by(PAGE);
        self.pages.extend(starts.map(|start| Place { block, span: Span::new(start, text.len().min(start + PAGE)) }));
        for page in first..self.pages.len() {
            [Key::Any].into_iter().chain(tool.map(Key::Tool)).for_each(|key| self.note(author, key, page));
        }
        // A chain must stay in order of pages, so the words that an escape hides are merged in as their pages pass.
        let mut backslashes = memchr::memchr_iter(b'\\', text.as_bytes()).filter(|_| has_escapes).peekable();
        let mut note_raw = |index: &mut Self, until: usize| {
            while let Some(at) = backslashes.next_if(|&at| at < until) {
                index.note_beside_backslash(author, text, at, first + at / PAGE);
            }
        };
        let (mut page, mut page_end) = (0, 0);
        for_each_key(&folded.text, |key, offset| {
            if offset >= page_end {
                page = folded.source_offset(offset) / PAGE;
                page_end = folded.folded_offset((page + 1) * PAGE);
                note_raw(self, page * PAGE);
            }
            self.note(author, key, first + page);
        });
        note_raw(self, text.len());
    }

    /// A backslash may be no escape at all, as in `C:\new`. The text is searched both ways, so index both.
    fn note_beside_backslash(&mut self, author: Author, text: &str, at: usize, page: usize) {
        let in_word = |c: char| c.is_ascii_alphanumeric() || !c.is_ascii();
        let start = text[..at].trim_end_matches(in_word).len();
        let end = text.len() - text[at + 1..].trim_start_matches(in_word).len();
        let raw = Folded::new(&text[start..end]);
        for_each_key(&raw.text, |key, _| self.note(author, key, page));
    }

    #[inline]
    fn note(&mut self, author: Author, key: Key, page: usize) {
        let page = page as u32;
        match self.chains.entry(self.hash(author, key)) {
            Entry::Vacant(slot) => {
                slot.insert(Chain { newest: Link { page, older: NONE }, length: 1 });
            }
            Entry::Occupied(slot) if slot.get().newest.page < page => {
                let chain = slot.into_mut();
                self.links.push(chain.newest);
                *chain = Chain { newest: Link { page, older: self.links.len() as u32 - 1 }, length: chain.length + 1 };
            }
            Entry::Occupied(_) => {}
        }
    }

    #[inline]
    fn hash(&self, author: Author, key: Key) -> u32 {
        (self.hasher.hash_one(key) as u32).wrapping_add(author as u32)
    }

    /// Newest first, the pages on which a value may be. Each of `forms` lists the keys that one spelling needs.
    pub fn pages<'a>(&'a self, author: Author, forms: Vec<Vec<Key>>) -> impl Iterator<Item = Place> + use<'a> {
        let rarest = |keys: Vec<Key>| {
            let chains = keys.into_iter().map(|key| self.chains.get(&self.hash(author, key)));
            chains.min_by_key(|chain| chain.map(|chain| chain.length)).flatten().map(|chain| chain.newest)
        };
        let mut cursors: Vec<Option<Link>> = forms.into_iter().map(rarest).collect();
        std::iter::from_fn(move || {
            let page = cursors.iter().flatten().map(|link| link.page).max()?;
            for cursor in cursors.iter_mut().filter(|cursor| cursor.is_some_and(|link| link.page == page)) {
                *cursor = cursor.and_then(|link| self.links.get(link.older as usize).copied());
            }
            self.pages.get(page as usize).copied()
        })
    }
}
