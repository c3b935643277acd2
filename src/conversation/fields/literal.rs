//! JSON, JSON Lines, and what Python prints for its dicts, lists, tuples, sets and data classes.

use std::borrow::Cow;

use super::tree::{Builder, Kind, Tree};
use crate::text::Span;
use crate::text::normalise::unescape;

pub fn parse(text: &str, start: usize) -> Option<Tree> {
    let mut parser = Parser { text, at: start, builder: Builder::new(), closers: Vec::new() };
    let mut documents = 0;
    while parser.peek().is_some() {
        let is_container = parser.document()?;
        documents += 1;
        // Quoted words in a row are prose.
        if !is_container && (documents > 1 || parser.peek().is_some()) {
            return None;
        }
    }
    parser.builder.finish(text.len())
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    builder: Builder,
    /// The bracket that each open container ends with.
    closers: Vec<u8>,
}

enum Item {
    Opened,
    Key,
    Value,
}

impl<'a> Parser<'a> {
    /// Reads one whole value, and tells whether it was a list or a map.
    fn document(&mut self) -> Option<bool> {
        if matches!(self.item()?, Item::Value) {
            return Some(false);
        }
        let mut after_value = false;
        while let Some(&closer) = self.closers.last() {
            if self.eat(closer) {
                self.closers.pop();
                self.builder.close(self.at)?;
                after_value = true;
            } else if after_value {
                self.eat(b',').then_some(())?;
                after_value = false;
            } else {
                after_value = matches!(self.item()?, Item::Value);
            }
        }
        Some(true)
    }

    fn item(&mut self) -> Option<Item> {
        let first = self.peek()?;
        let start = self.at;
        let (kind, text) = match first {
            b'{' | b'[' | b'(' => return self.open(start),
            b'"' | b'\'' => (Some(Kind::Text), self.string()?),
            b'<' => (Some(Kind::Text), self.enum_member()?),
            _ => {
                let word = self.word()?;
                if self.text[self.at..].starts_with('(') {
                    let Some(wrapped) = self.wrapped(word) else { return self.open(start) };
                    (Some(Kind::Text), wrapped)
                } else if matches!(word, "nan" | "NaN" | "inf" | "-inf" | "Infinity" | "-Infinity") {
                    (Some(Kind::Null), word.into())
                } else {
                    (Some(Kind::of_bare(word)).filter(|kind| *kind != Kind::Text), word.into())
                }
            }
        };
        let span = Span::new(start, self.at);
        let is_key = match self.closers.last() {
            Some(b'}') => kind.is_some() && self.eat(b':'),
            Some(b')') => self.eat(b'='),
            _ => false,
        };
        if is_key {
            return self.builder.key(&text, span).map(|()| Item::Key);
        }
        self.builder.scalar(kind?, &text, span).map(|()| Item::Value)
    }

    /// Opens the container whose bracket is next.
    fn open(&mut self, start: usize) -> Option<Item> {
        let closer = match self.peek()? {
            b'{' => b'}',
            b'[' => b']',
            _ => b')',
        };
        self.at += 1;
        self.closers.push(closer);
        let is_empty_map = closer == b'}' && self.peek() == Some(closer);
        self.builder.open(if is_empty_map { Kind::Map } else { Kind::List }, start).map(|()| Item::Opened)
    }

    fn string(&mut self) -> Option<Cow<'a, str>> {
        let quote = self.peek().filter(|byte| matches!(byte, b'"' | b'\''))?;
        let start = self.at + 1;
        let mut end = start;
        loop {
            end += memchr::memchr3(quote, b'\\', b'\n', self.text.as_bytes().get(end..)?)?;
            match self.text.as_bytes()[end] {
                b'\\' => end += 2,
                // No serialiser leaves a line break in a string, so this was pasted together.
                b'\n' => return None,
                _ => break,
            }
        }
        self.at = end + 1;
        Some(unescape(&self.text[start..end]))
    }

    fn word(&mut self) -> Option<&'a str> {
        let rest = &self.text[self.at..];
        let length = rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.+-".contains(byte)).count();
        self.at += length;
        (length > 0).then(|| &rest[..length])
    }

    /// The value in `<Status.sent: 'sent'>`.
    fn enum_member(&mut self) -> Option<Cow<'a, str>> {
        self.at += 1;
        self.word().filter(|_| self.eat(b':'))?;
        let value = if matches!(self.peek()?, b'"' | b'\'') { self.string()? } else { self.word()?.into() };
        self.eat(b'>').then_some(value)
    }

    /// The one value in `Decimal('1.50')` or `datetime.date(2024, 5, 20)`. Moves on only if it is one of these.
    fn wrapped(&mut self, name: &str) -> Option<Cow<'a, str>> {
        let bracket = self.at;
        self.at += 1;
        let is_date = matches!(name, "datetime.date" | "datetime.datetime");
        let value = if is_date { self.date().map(Cow::Owned) } else { self.string().filter(|_| self.eat(b')')) };
        if value.is_none() {
            self.at = bracket;
        }
        value
    }

    fn date(&mut self) -> Option<String> {
        const LONGEST: usize = 160;
        let rest = &self.text[self.at..];
        let mut depth = 1;
        let length = rest.bytes().take(LONGEST).position(|byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0
        })?;
        self.at += length + 1;
        let parts: Vec<u32> = rest[..length].split(',').map_while(|part| part.trim().parse().ok()).collect();
        let [year, month, day, time @ ..] = parts.as_slice() else { return None };
        let date = format!("{year:04}-{month:02}-{day:02}");
        let [hour, minute, second] = [0, 1, 2].map(|part| time.get(part).copied().unwrap_or_default());
        Some(if time.is_empty() { date } else { format!("{date}T{hour:02}:{minute:02}:{second:02}") })
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        self.at = self.text.len() - self.text[self.at..].trim_ascii_start().len();
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }
}
