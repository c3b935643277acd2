//! Finds values and fields in a conversation. Every search goes through the index, newest first, and is lazy.

use std::borrow::Cow;

use super::values::{Key, Reading};
use super::{Author, Block, BlockId, Call, Conversation, Field, Needle, Place, Quality};
use crate::text::Span;
use crate::text::normalise::unescape;

/// How far a sentence is followed on either side of a place.
const SENTENCE_REACH: usize = 400;

/// The most that quotes, a `#` and padding add to a value in a field.
const FIELD_PADDING: usize = 64;

/// A whole value in some block's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mention {
    pub place: Place,
    pub quality: Quality,
}

/// A whole key or field that equals a value.
#[derive(Clone, Copy, Debug)]
pub struct FieldMatch<'a> {
    pub field: Field<'a>,
    /// The value is the key of `field`, and not its content.
    pub is_key: bool,
    pub place: Place,
    /// The call's arguments held the value too, so the result may merely repeat it.
    pub echo: bool,
}

impl Conversation {
    pub fn mentions<'a>(&'a self, needle: &'a Needle, author: Author) -> impl Iterator<Item = Mention> {
        self.mentions_since(needle, author, 0)
    }

    pub fn mentions_since<'a>(
        &'a self,
        needle: &'a Needle,
        author: Author,
        since: BlockId,
    ) -> impl Iterator<Item = Mention> {
        let pages = self.index.pages(author, needle.keys()).take_while(move |page| page.block >= since);
        self.read_pages(pages, Cow::Borrowed(needle), author)
    }

    pub fn fields_equal<'a>(&'a self, needle: &'a Needle) -> impl Iterator<Item = FieldMatch<'a>> {
        self.fields_equal_in(needle, |_| true)
    }

    /// As `fields_equal`, in the results of the calls that `accept` takes. The others are never read.
    pub fn fields_equal_in<'a>(
        &'a self,
        needle: &'a Needle,
        accept: impl Fn(&Call) -> bool,
    ) -> impl Iterator<Item = FieldMatch<'a>> {
        self.fields_under(needle.keys(), needle, accept)
    }

    /// As `fields_equal`, in the results of one tool, however often other tools return the value.
    pub fn fields_equal_of<'a>(&'a self, needle: &'a Needle, tool: &'a str) -> impl Iterator<Item = FieldMatch<'a>> {
        let mut forms = needle.keys();
        forms.iter_mut().for_each(|keys| keys.push(Key::Tool(tool)));
        self.fields_under(forms, needle, move |call| call.name == tool)
    }

    fn fields_under<'a>(
        &'a self,
        forms: Vec<Vec<Key<'a>>>,
        needle: &'a Needle,
        accept: impl Fn(&Call) -> bool,
    ) -> impl Iterator<Item = FieldMatch<'a>> {
        let accepted = move |page: &Place| self.call_of(page.block).is_some_and(|(_, call)| accept(call));
        let pages = self.index.pages(Author::Tool, forms).filter(accepted);
        let mut last_echo = None;
        self.read_pages(pages, Cow::Borrowed(needle), Author::Tool).filter_map(move |Mention { place, .. }| {
            let field = self.field_at(place)?;
            let key = field.key_place().filter(|key| key.span.contains(place.span));
            if key.unwrap_or(field.place()).span.len() > place.span.len() + FIELD_PADDING {
                return None;
            }
            let text = if key.is_some() { field.key() } else { field.text() }?;
            if !(needle.equals(text) || (key.is_none() && field.is_number() && needle.equals_number(text))) {
                return None;
            }
            let known = last_echo.filter(|&(block, _)| block == place.block);
            let (_, echo) = known.unwrap_or_else(|| (place.block, self.echoes(place.block, needle)));
            last_echo = Some((place.block, echo));
            Some(FieldMatch { field, is_key: key.is_some(), place, echo })
        })
    }

    /// The fields whose own key is `name`.
    pub fn fields_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Field<'a>> {
        // A key is spelled exactly, so a plain search will do, and is several times quicker than a needle's.
        let pages = Needle::phrase(name).into_iter().flat_map(|needle| self.index.pages(Author::Tool, needle.keys()));
        let pages = pages.filter(|page| self.get(page.block).and_then(Block::author) == Some(Author::Tool));
        let spelled = pages.flat_map(move |Place { block, span: page }| {
            let text = self.text(block).as_bytes();
            let start = page.start.saturating_sub(name.len());
            let window = text.get(start..text.len().min(page.end + name.len())).unwrap_or_default();
            memchr::memmem::rfind_iter(window, name)
                .map(move |at| Place { block, span: Span::whole(name).shifted(start + at) })
        });
        // Neighbouring windows overlap.
        let mut newest = (BlockId::MAX, usize::MAX);
        spelled.filter_map(move |place| {
            newest = Some((place.block, place.span.start)).filter(|at| *at < newest)?;
            let field = self.field_at(place)?;
            (field.key()? == name && field.key_place()?.span.contains(place.span)).then_some(field)
        })
    }

    fn read_pages<'a>(
        &'a self,
        pages: impl Iterator<Item = Place>,
        needle: Cow<'a, Needle>,
        author: Author,
    ) -> impl Iterator<Item = Mention> {
        let reading = if author.escapes() { Reading::Escaped } else { Reading::Plain };
        let reach = needle.reach();
        // The block being read, from where on it has been read, and where the last mention in it began.
        let mut progress = (BlockId::MAX, 0, 0);
        pages.flat_map(move |Place { block, span: page }| {
            if progress.0 != block {
                progress = (block, usize::MAX, usize::MAX);
            }
            // Hashes collide, so a chain can lead to another author's page.
            if page.start >= progress.1 || self.get(block).and_then(Block::author) != Some(author) {
                return Vec::new();
            }
            let text = self.text(block);
            let core = Span::new(page.start.min(page.end.saturating_sub(reach)), page.end);
            let start = text.floor_char_boundary(core.start.saturating_sub(reach));
            let window = &text[start..text.ceil_char_boundary(core.end + reach)];
            let found = needle.search(window, reading).into_iter().rev();
            let mentions: Vec<_> = found
                .map(|found| Mention {
                    place: Place { block, span: found.span.shifted(start) },
                    quality: found.quality,
                })
                .filter(|mention| mention.place.span.overlaps(core) && mention.place.span.start < progress.2)
                .collect();
            progress = (block, core.start, mentions.last().map_or(progress.2, |mention| mention.place.span.start));
            mentions
        })
    }

    /// The innermost field around `place`, its key included.
    pub fn field_at(&self, place: Place) -> Option<Field<'_>> {
        self.root(place.block)?.around(place.span)
    }

    /// The sentence around `place`. It never leaves the field that it is in.
    pub fn sentence_at(&self, place: Place) -> Place {
        let text = self.text(place.block);
        let field = self.field_at(place).filter(|field| field.text().is_some()).map(|field| field.place().span);
        let bounds = field.filter(|field| field.contains(place.span)).unwrap_or(Span::whole(text));
        let first = text.ceil_char_boundary(bounds.start.max(place.span.start.saturating_sub(SENTENCE_REACH)));
        let last = text.floor_char_boundary(bounds.end.min(place.span.end + SENTENCE_REACH));
        let start = (first..place.span.start).rev().find_map(|at| sentence_break(text, at));
        let end = (place.span.end..last).find_map(|at| sentence_break(text, at));
        let span = Span::new(start.unwrap_or(first).min(place.span.start), end.map_or(last, |end| end.min(last)));
        let sentence = span.of(text);
        let start = span.end - sentence.trim_start().len();
        Place { block: place.block, span: Span::new(start, start + sentence.trim().len()) }
    }

    /// The text at `place`, with a tool's escapes undone.
    pub fn plain(&self, place: Place) -> Cow<'_, str> {
        let text = place.span.of(self.text(place.block));
        if self.get(place.block).and_then(Block::author).is_some_and(Author::escapes) {
            unescape(text)
        } else {
            text.into()
        }
    }
}

/// If a sentence or a paragraph ends at `at`, the offset after its closing mark.
fn sentence_break(text: &str, at: usize) -> Option<usize> {
    // The last two are the first bytes of the wide closing marks.
    if !matches!(text.as_bytes().get(at)?, b'.' | b'!' | b'?' | b'\n' | b'\\' | 0xE3 | 0xEF) {
        return None;
    }
    let rest = text.get(at..)?;
    let closes = |after: &&str| after.starts_with(char::is_whitespace) || after.starts_with("\\n");
    let after = rest.strip_prefix(['.', '!', '?']).filter(closes).or_else(|| rest.strip_prefix(['。', '！', '？']));
    let after = after.or_else(|| ["\n\n", "\n\r\n", "\\n\\n"].iter().find_map(|gap| rest.strip_prefix(gap)))?;
    Some(text.len() - after.len())
}
