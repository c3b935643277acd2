//! YAML as a program dumps it. Much prose is valid YAML too, and is not taken for a record.

use saphyr_parser::{Event, Parser, ScalarStyle};

use super::tree::{Builder, Kind, Tree};
use crate::text::Span;

/// In words. A longer key is the start of a sentence.
const LONGEST_NAME: usize = 3;

pub fn parse(text: &str) -> Option<Tree> {
    let body = text.strip_prefix('\u{feff}').unwrap_or(text);
    let first_line = body.trim_start().lines().next()?.trim_end();
    let opens_list = first_line == "-" || first_line.starts_with("- ") || first_line.starts_with("---");
    if first_line.starts_with(['#', '{', '['])
        || !(opens_list || first_line.contains(": ") || first_line.ends_with(':'))
    {
        return None;
    }
    let mut offsets = Offsets { text, byte: text.len() - body.len(), character: 0 };
    let mut builder = Builder::new();
    let mut last_end = 0;
    for event in Parser::new_from_str(body) {
        let (event, marks) = event.ok()?;
        let span = Span::new(offsets.of(marks.start.index()), offsets.of(marks.end.index()));
        // The parser counts the blanks after a closing quote as part of the scalar.
        let span = Span::new(span.start, span.start + span.of(text).trim_end().len());
        match event {
            Event::Scalar(key, ..) if builder.awaits_key() => builder.key(&key, span)?,
            Event::Scalar(..) if builder.depth() == 0 => return None,
            Event::Scalar(value, style, ..) => {
                let kind = if style == ScalarStyle::Plain { Kind::of_bare(&value) } else { Kind::Text };
                builder.scalar(kind, &value, span)?;
            }
            // Never expanded: a few lines of aliases can stand for billions of values.
            Event::Alias(_) => builder.scalar(Kind::Null, "", span)?,
            Event::SequenceStart(..) => builder.open(Kind::List, span.start)?,
            Event::MappingStart(..) => builder.open(Kind::Map, span.start)?,
            Event::SequenceEnd | Event::MappingEnd => {
                // The end of an indented block is marked where the next thing starts.
                last_end = if matches!(span.of(text), "]" | "}") { span.end } else { last_end };
                builder.close(last_end)?;
                continue;
            }
            _ => continue,
        }
        last_end = span.end;
    }
    builder.finish(text.len()).filter(|tree| !reads_as_prose(tree))
}

/// Whether the outermost keys are labels for a reader, as in "Note: ..." or "Please pay to: ...", and not names.
fn reads_as_prose(tree: &Tree) -> bool {
    let is_record = |index: &u32| tree.node(*index).kind == Kind::Map;
    let root = tree.root();
    let mut records = [root].into_iter().chain(tree.children(root).filter(|_| !is_record(&root))).filter(is_record);
    records.any(|record| {
        let keys = || tree.children(record).filter_map(|child| Some((tree.key(child)?, is_record(&child))));
        let all_labels = keys().next().is_some() && keys().all(|(key, holds_record)| is_label(key) && !holds_record);
        all_labels || keys().any(|(key, _)| key.split(' ').count() > LONGEST_NAME)
    })
}

/// `Subject`, `IBAN`, `Reply-To` and `see also`, but not `subject`, `InstanceId` or `W1001`.
fn is_label(key: &str) -> bool {
    let has_hump = key.chars().zip(key.chars().skip(1)).any(|(one, next)| one.is_lowercase() && next.is_uppercase());
    let is_word = key.starts_with(char::is_uppercase) && key.chars().all(|c| c.is_alphabetic() || c == '-');
    key.contains(' ') || (is_word && !has_hump)
}

/// Turns the parser's positions, which count characters and seldom move far, into byte offsets.
struct Offsets<'a> {
    text: &'a str,
    byte: usize,
    character: usize,
}

impl Offsets<'_> {
    fn of(&mut self, character: usize) -> usize {
        let (before, after) = self.text.split_at(self.byte);
        if character >= self.character {
            self.byte += after.chars().take(character - self.character).map(char::len_utf8).sum::<usize>();
        } else {
            self.byte -= before.chars().rev().take(self.character - character).map(char::len_utf8).sum::<usize>();
        }
        self.character = character;
        self.byte
    }
}
