//! Takes out of a script what the grammar misreads.
//!
//! tree-sitter-bash misses substitutions in here-documents, backticks and `${…}`, ends here-documents at the wrong
//! line, and splits words at escapes. Those constructs are lifted out and read on their own; a placeholder stays.

use std::collections::BTreeMap;
use std::ops::Range;

use super::MAX_DEPTH;
use crate::scan::shell::effect::Gap;
use crate::scan::shell::text::Text;

const PLACEHOLDER: &str = "${_}";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Commands,
    Quotes,
    /// Text that expands as in double quotes, but in which a quote is just a character.
    Body,
    /// The inside of `${…}`.
    Braces,
}

pub enum Lifted {
    HereDocument {
        body: Text,
        expands: bool,
    },
    HereString,
    Backticks(Text),
    Parameter(Text),
    Arithmetic(Text),
    /// The inside of `$'…'`.
    Escaped(Text),
}

pub struct Prepared {
    pub text: Text,
    /// By the offset in `text` of what stands in for each.
    pub lifted: BTreeMap<usize, Lifted>,
}

struct Pending {
    offset: usize,
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
}

struct Scanner<'a> {
    source: &'a Text,
    at: usize,
    /// The source up to here has been copied or replaced.
    copied: usize,
    /// Above zero while only looking for the end of a `${…}`.
    skipping: usize,
    in_test: bool,
    pending: Vec<Pending>,
    prepared: Prepared,
}

/// A `Body` comes back as one double-quoted string.
pub fn prepare(source: &Text, context: Context) -> Result<Prepared, Gap> {
    let prepared = Prepared { text: Text::default(), lifted: BTreeMap::new() };
    let mut scanner = Scanner { source, at: 0, copied: 0, skipping: 0, in_test: false, pending: Vec::new(), prepared };
    let quote = if context == Context::Body { "\"" } else { "" };
    scanner.replace(0, quote);
    scanner.scan(context, 0)?;
    scanner.at = source.len();
    scanner.here_documents();
    scanner.replace(0, quote);
    Ok(scanner.prepared)
}

fn ends_word(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b";&|()<>".contains(&byte)
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        self.source.as_bytes().get(self.at..).unwrap_or_default()
    }

    /// Puts `new` in the place of the next `length` bytes, and gives its offset in the prepared text.
    fn replace(&mut self, length: usize, new: &str) -> usize {
        let (text, end) = (&mut self.prepared.text, (self.at + length).min(self.source.len()));
        if self.skipping == 0 {
            text.append_slice(self.source, self.copied..self.at);
            text.push(new, self.source.span_of(self.at..end));
            self.copied = end;
        }
        self.at = end;
        text.len().saturating_sub(new.len())
    }

    fn lift(&mut self, length: usize, stand_in: &str, lifted: Lifted) {
        let offset = self.replace(length, stand_in) + stand_in.find('$').unwrap_or(0);
        if self.skipping == 0 {
            self.prepared.lifted.insert(offset, lifted);
        }
    }

    fn ahead(&self, range: Range<usize>) -> Text {
        self.source.slice(self.at + range.start..self.at + range.end)
    }

    /// Scans to the end of `context`, which at depth 0 is the end of the text.
    fn scan(&mut self, context: Context, depth: usize) -> Result<(), Gap> {
        if depth > MAX_DEPTH {
            return Err(Gap::TooDeep);
        }
        let mut word_start = true;
        while let Some(&byte) = self.rest().first() {
            let continues_line = self.rest().starts_with(b"\\\n") || self.rest().starts_with(b"\\\r\n");
            match (byte, context) {
                (b'\\', _) if continues_line => {
                    self.replace(if self.rest()[1] == b'\r' { 3 } else { 2 }, "");
                    continue;
                }
                (b'\\', _) => self.escape(context),
                (b'`', _) => self.backticks(context)?,
                (b'$', _) => self.dollar(context, depth)?,
                (b'"', Context::Body) => drop(self.replace(1, "\\\"")),
                (b'"', Context::Quotes) | (b'}', Context::Braces) | (b')', Context::Commands) if depth > 0 => {
                    self.at += 1;
                    return Ok(());
                }
                (b'"', _) => self.enter(1, Context::Quotes, depth)?,
                (b'\'', Context::Commands | Context::Braces) => {
                    self.at += 2 + memchr::memchr(b'\'', &self.rest()[1..]).ok_or(Gap::Syntax)?;
                }
                (_, Context::Commands) => self.operator(word_start, depth)?,
                _ => self.at += 1,
            }
            word_start = ends_word(byte) && byte != b'\r' && byte != b'\x0c';
        }
        if depth == 0 { Ok(()) } else { Err(Gap::Syntax) }
    }

    fn enter(&mut self, opener: usize, context: Context, depth: usize) -> Result<(), Gap> {
        self.at += opener;
        self.scan(context, depth + 1)
    }

    fn escape(&mut self, context: Context) {
        let Some(escaped) = self.source[self.at + 1..].chars().next() else {
            self.replace(1, if context == Context::Commands { "'\\'" } else { "\\\\" });
            return;
        };
        let length = 1 + escaped.len_utf8();
        match (context, escaped) {
            (Context::Commands, '\'') => drop(self.replace(length, "\"'\"")),
            (Context::Commands, _) if !self.in_test => drop(self.replace(length, &format!("'{escaped}'"))),
            (Context::Body, '"') => drop(self.replace(length, "\\\\\\\"")),
            _ => self.at += length,
        }
    }

    /// The offset of the first `closer` from `from` on that no backslash escapes.
    fn closing(&self, from: usize, closer: u8) -> Result<usize, Gap> {
        let mut offset = from;
        loop {
            match self.rest().get(offset) {
                Some(b'\\') => offset += 2,
                Some(byte) if *byte == closer => return Ok(offset),
                Some(_) => offset += 1,
                None => return Err(Gap::Syntax),
            }
        }
    }

    fn backticks(&mut self, context: Context) -> Result<(), Gap> {
        let end = self.closing(1, b'`')?;
        let escapable = if context == Context::Quotes { "`$\\\"" } else { "`$\\" };
        let script = super::words::without_escapes(&self.ahead(1..end), escapable);
        self.lift(end + 1, PLACEHOLDER, Lifted::Backticks(script));
        Ok(())
    }

    fn dollar(&mut self, context: Context, depth: usize) -> Result<(), Gap> {
        let unquoted = matches!(context, Context::Commands | Context::Braces);
        let name = self.rest()[1..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        match self.rest().get(1) {
            Some(b'(') => match self.arithmetic_end(1) {
                Some(end) => self.lift(end, PLACEHOLDER, Lifted::Arithmetic(self.ahead(3..end - 2))),
                None => self.enter(2, Context::Commands, depth)?,
            },
            Some(b'{') => {
                let start = self.at;
                self.skipping += 1;
                self.enter(2, Context::Braces, depth)?;
                self.skipping -= 1;
                let length = std::mem::replace(&mut self.at, start) - start;
                self.lift(length, PLACEHOLDER, Lifted::Parameter(self.ahead(2..length - 1)));
            }
            Some(b'\'') if unquoted => {
                let end = self.closing(2, b'\'')?;
                self.lift(end + 1, PLACEHOLDER, Lifted::Escaped(self.ahead(2..end)));
            }
            Some(b'"') if unquoted => drop(self.replace(1, "")),
            Some(byte) if byte.is_ascii_digit() || b"*@#?$!-".contains(byte) => {
                self.lift(2, PLACEHOLDER, Lifted::Parameter(self.ahead(1..2)));
            }
            _ if name > 0 => self.lift(1 + name, PLACEHOLDER, Lifted::Parameter(self.ahead(1..1 + name))),
            _ => drop(self.replace(1, if unquoted { "'$'" } else { "\\$" })),
        }
        Ok(())
    }

    /// The offset after the `))` that closes a `((` at `from`. `None` if these are two subshells.
    fn arithmetic_end(&self, from: usize) -> Option<usize> {
        let inside = self.rest()[from..].strip_prefix(b"((")?;
        let mut open = 0_usize;
        for (offset, byte) in inside.iter().enumerate() {
            match byte {
                b'(' if open < MAX_DEPTH => open += 1,
                b')' if open > 0 => open -= 1,
                b'(' | b')' => return inside[offset..].starts_with(b"))").then_some(from + offset + 4),
                _ => {}
            }
        }
        None
    }

    fn operator(&mut self, word_start: bool, depth: usize) -> Result<(), Gap> {
        let rest = self.rest();
        let is_word = |word: &[u8]| {
            word_start && rest.strip_prefix(word).is_some_and(|r| r.first().is_none_or(|b| ends_word(*b)))
        };
        match rest {
            [b'#', ..] if word_start => drop(self.replace(memchr::memchr(b'\n', rest).unwrap_or(rest.len()), "")),
            [b'#', ..] => drop(self.replace(1, "'#'")),
            [b'\n', ..] => {
                self.at += 1;
                self.here_documents();
            }
            [b'(', ..] => match self.arithmetic_end(0).filter(|_| !self.in_test) {
                Some(end) => {
                    let in_loop = self.source[..self.at].trim_end().ends_with("for");
                    let ended = rest[end..].trim_ascii_start().starts_with(b";");
                    let stand_in = if !in_loop {
                        ": ${_}"
                    } else if ended {
                        " _ in ${_}"
                    } else {
                        " _ in ${_};"
                    };
                    self.lift(end, stand_in, Lifted::Arithmetic(self.ahead(2..end - 2)));
                }
                None if rest.starts_with(b"((") && !self.in_test => {
                    self.replace(1, "( ");
                    self.enter(0, Context::Commands, depth)?;
                }
                None => self.enter(1, Context::Commands, depth)?,
            },
            _ if is_word(b"[[") || is_word(b"]]") => (self.in_test, self.at) = (rest[0] == b'[', self.at + 2),
            _ if self.in_test => self.at += 1,
            [b'<', b'<', b'<', ..] => self.lift(3, "< ", Lifted::HereString),
            [b'<', b'<', ..] => self.here_document_start()?,
            [b'<', b'>', ..] => drop(self.replace(2, ">>")),
            // The grammar takes the descriptor 0 for an argument.
            [b'0', b'<', ..] if word_start => drop(self.replace(1, "")),
            [b'0', b'>', ..] if word_start => drop(self.replace(1, "9")),
            [b'[', ..] if word_start => drop(self.replace(1, "'['")),
            [b'=', ..] if word_start => drop(self.replace(1, "'='")),
            [b'{', b'}', ..] => drop(self.replace(2, "'{}'")),
            // Not a group but a word such as `{a,b}`.
            [b'{', next, ..] if word_start && !ends_word(*next) => drop(self.replace(1, "''{")),
            _ => self.at += 1,
        }
        Ok(())
    }

    fn here_document_start(&mut self) -> Result<(), Gap> {
        let rest = self.rest();
        let strips_tabs = rest.get(2) == Some(&b'-');
        let mut end = 2 + usize::from(strips_tabs);
        end += rest[end..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let start = end;
        while let Some(&byte) = rest.get(end).filter(|byte| !ends_word(**byte) || **byte == b'\r') {
            end += match byte {
                b'\'' | b'"' => 2 + memchr::memchr(byte, &rest[end + 1..]).ok_or(Gap::Syntax)?,
                b'\\' => 2,
                _ => 1,
            };
        }
        let written = self.source.get(self.at + start..self.at + end).ok_or(Gap::Syntax)?;
        let delimiter = shlex::split(written).and_then(|mut words| words.pop()).ok_or(Gap::Syntax)?;
        let expands = !written.contains(['\'', '"', '\\']);
        let offset = self.replace(end, "<_");
        self.pending.push(Pending { offset, delimiter, expands, strips_tabs });
        Ok(())
    }

    /// Lifts the bodies of the here-documents that the line just ended has opened.
    fn here_documents(&mut self) {
        for Pending { offset, delimiter, expands, strips_tabs } in std::mem::take(&mut self.pending) {
            let (mut body, mut length) = (Text::default(), 0);
            for line in self.source[self.at..].split_inclusive('\n') {
                let kept = if strips_tabs { line.trim_start_matches('\t') } else { line };
                length += line.len();
                if kept.strip_suffix('\n').unwrap_or(kept) == delimiter {
                    break;
                }
                body.append_slice(self.source, self.at + length - kept.len()..self.at + length);
            }
            self.replace(length, "");
            if self.skipping == 0 {
                self.prepared.lifted.insert(offset, Lifted::HereDocument { body, expands });
            }
        }
    }
}
