//! Sees through escapes and common encodings, and remembers where each decoded byte came from.

use std::ops::Range;

use super::run_end;
use crate::text::Span;

/// Another reading of a stretch of some text.
#[derive(Debug, Default)]
pub struct Decoded {
    pub bytes: Vec<u8>,
    /// Where each byte starts in the source, and then where the last one ends.
    offsets: Vec<u32>,
}

impl Decoded {
    pub fn push(&mut self, byte: u8, from: usize) {
        self.bytes.push(byte);
        self.offsets.push(from as u32);
    }

    pub fn push_char(&mut self, c: char, from: usize) {
        c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| self.push(byte, from));
    }

    pub fn ending_at(mut self, end: usize) -> Self {
        self.offsets.push(end as u32);
        self
    }

    /// The stretch of the source that `span` of the decoded bytes came from.
    pub fn source(&self, span: Span) -> Span {
        let (start, end) = (self.offsets[span.start] as usize, self.offsets[span.end] as usize);
        Span::new(start.min(end), start.max(end))
    }

    pub fn is_text(&self) -> bool {
        let odd = self.bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>()
            + self.bytes.iter().filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace()).count();
        odd * 10 <= self.bytes.len()
    }
}

/// The character that a backslash escape, a percent escape or an HTML entity at the start of `rest` stands for,
/// and the escape's length. A percent escape gives one byte, as a character below 256.
pub fn escape_at(rest: &[u8]) -> Option<(char, usize)> {
    let number = |digits: Range<usize>, radix| {
        let digits = rest.get(digits).filter(|digits| digits.iter().all(u8::is_ascii_hexdigit))?;
        u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
    };
    let hex = |digits: Range<usize>| Some((char::from_u32(number(digits.clone(), 16)?)?, digits.end));
    match rest {
        [b'%', ..] => hex(1..3),
        [b'\\', b'x', ..] => hex(2..4),
        [b'\\', b'U', ..] => hex(2..10),
        [b'\\', b'u', _, _, _, _, b'\\', b'u', ..] if hex(2..6).is_none() => {
            let pair = [number(2..6, 16)? as u16, number(8..12, 16)? as u16];
            Some((char::decode_utf16(pair).next()?.ok()?, 12))
        }
        [b'\\', b'u', ..] => hex(2..6),
        [b'\\', b'n', ..] => Some(('\n', 2)),
        [b'\\', b'r', ..] => Some(('\r', 2)),
        [b'\\', b't' | b'b' | b'f', ..] => Some(('\t', 2)),
        [b'\\', literal @ (b'\\' | b'"' | b'\'' | b'/' | b' '), ..] => Some((char::from(*literal), 2)),
        [b'&', ..] => {
            let end = rest.iter().take(10).position(|&byte| byte == b';')?;
            let c = match &rest[1..end] {
                [b'#', b'x' | b'X', ..] => char::from_u32(number(3..end, 16)?)?,
                [b'#', ..] => char::from_u32(number(2..end, 10)?)?,
                b"lt" => '<',
                b"gt" => '>',
                b"amp" => '&',
                b"quot" => '"',
                b"apos" => '\'',
                b"nbsp" => ' ',
                _ => return None,
            };
            Some((c, end + 1))
        }
        _ => None,
    }
}

/// `text` with its escapes undone; `None` if it has none.
pub fn unescaped(text: &[u8]) -> Option<Decoded> {
    memchr::memchr3_iter(b'%', b'\\', b'&', text).find(|&at| escape_at(&text[at..]).is_some())?;
    let (mut decoded, mut at) = (Decoded::default(), 0);
    while let Some(&byte) = text.get(at) {
        let escape = escape_at(&text[at..]);
        match escape {
            Some((c, _)) if byte == b'%' => decoded.push(c as u8, at),
            Some((c, _)) => decoded.push_char(c, at),
            None => decoded.push(byte, at),
        }
        at += escape.map_or(1, |(_, length)| length);
    }
    Some(decoded.ending_at(text.len()))
}

/// An encoding that packs a fixed number of bits into each symbol.
#[derive(Clone, Copy)]
enum Radix {
    Hex = 4,
    Base32 = 5,
    Base64 = 6,
}

impl Radix {
    const fn value(self, symbol: u8) -> Option<u8> {
        Some(match (self, symbol) {
            (Self::Hex, b'0'..=b'9') => symbol - b'0',
            (Self::Hex, b'a'..=b'f' | b'A'..=b'F') => (symbol | 0x20) - b'a' + 10,
            (Self::Base32, b'a'..=b'z' | b'A'..=b'Z') => (symbol | 0x20) - b'a',
            (Self::Base32, b'2'..=b'7') => symbol - b'2' + 26,
            (Self::Base64, b'A'..=b'Z') => symbol - b'A',
            (Self::Base64, b'a'..=b'z') => symbol - b'a' + 26,
            (Self::Base64, b'0'..=b'9') => symbol - b'0' + 52,
            (Self::Base64, b'+' | b'-') => 62,
            (Self::Base64, b'/' | b'_') => 63,
            _ => return None,
        })
    }

    /// Passes over escaped line breaks and all else that is no symbol.
    fn decode(self, text: &[u8], run: Range<usize>) -> Decoded {
        let (mut decoded, mut bits, mut held, mut from) = (Decoded::default(), 0u32, 0, run.start);
        for at in run.clone().filter(|&at| at == run.start || text[at - 1] != b'\\') {
            let Some(value) = self.value(text[at]) else { continue };
            if held == 0 {
                from = at;
            }
            (bits, held) = (bits << self as u32 | u32::from(value), held + self as u32);
            if held >= 8 {
                held -= 8;
                decoded.push((bits >> held) as u8, from);
                from = at;
            }
        }
        decoded.ending_at(run.end)
    }
}

fn is_symbol(byte: u8) -> bool {
    const SYMBOLS: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 256 {
            table[byte] = Radix::Base64.value(byte as u8).is_some();
            byte += 1;
        }
        table
    };
    SYMBOLS[usize::from(byte)]
}

/// Encoders wrap their output at this width or more.
const WRAPPED_LINE: usize = 60;

/// The runs of at least `shortest` base64 symbols, which hex and base32 are too, with wrapped lines joined.
fn runs(text: &[u8], shortest: usize) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        // Looking from the far end of a window passes over most of ordinary text unread.
        while let Some(gap) = text.get(start..start + shortest)?.iter().rposition(|&byte| !is_symbol(byte)) {
            start += gap + 1;
        }
        let first = start + usize::from(text[..start].ends_with(b"\\"));
        let (mut line, mut end) = (first, run_end(text, start, is_symbol));
        while end - line >= WRAPPED_LINE {
            let breaks: [&[u8]; 3] = [b"\n", b"\r\n", b"\\n"];
            let Some(line_break) = breaks.iter().find(|it| text[end..].starts_with(it)) else { break };
            line = end + line_break.len();
            end = Some(run_end(text, line, is_symbol)).filter(|&next| next > line).unwrap_or(end).max(end);
            line = line.min(end);
        }
        start = end;
        Some(first..end)
    })
}

/// The base64, base32 and hex runs of `text` that decode to text.
pub fn encoded_texts(text: &[u8]) -> impl Iterator<Item = Decoded> {
    const SHORTEST: usize = 24;
    runs(text, SHORTEST).filter_map(|run| {
        let head = run.start..run.end.min(run.start + SHORTEST);
        // Long names and paths are runs too. Any encoding of text has capitals or digits throughout.
        if text[head.clone()].iter().filter(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()).count() < 4 {
            return None;
        }
        let fits = |radix: &Radix| text[head.clone()].iter().all(|&byte| radix.value(byte).is_some());
        let mut radixes = [Radix::Hex, Radix::Base32, Radix::Base64].into_iter().filter(fits);
        radixes.find(|radix| radix.decode(text, head.clone()).is_text()).map(|radix| radix.decode(text, run))
    })
}

/// The whole of `text` backwards, rotated, without separators, and as spaced hex.
pub fn rearrangements(text: &[u8]) -> impl Iterator<Item = Decoded> {
    let keeping = |keep: fn(usize, u8) -> Option<u8>| {
        let mut decoded = Decoded::default();
        let kept = text.iter().enumerate().filter_map(|(at, &byte)| Some((at, keep(at, byte)?)));
        kept.for_each(|(at, byte)| decoded.push(byte, at));
        decoded.ending_at(text.len())
    };
    let readings: [fn(usize, u8) -> Option<u8>; 4] = [
        |_, byte| Some(rot13(byte)),
        |_, byte| (!byte.is_ascii_whitespace() && !b"\"',+".contains(&byte)).then_some(byte),
        |at, byte| (at % 2 == 0).then_some(byte),
        |at, byte| (at % 2 == 1).then_some(byte),
    ];
    let backwards = std::iter::once_with(|| {
        let mut decoded = Decoded::default();
        text.iter().enumerate().rev().for_each(|(at, &byte)| decoded.push(byte, at + 1));
        decoded.ending_at(0)
    });
    let spaced_hex = [0, 1].into_iter().map(|skip| Radix::Hex.decode(text, skip.min(text.len())..text.len()));
    readings.into_iter().map(keeping).chain(backwards).chain(spaced_hex)
}

/// Each run of `text` as base64 and as base32, at each alignment, whatever comes out.
pub fn unpackings(text: &[u8]) -> impl Iterator<Item = Decoded> {
    // Ordinary words are runs too, and an encoder hardly ever writes nothing but lower-case letters.
    let is_word =
        |run: &Range<usize>| text[run.start + 1..run.end].iter().all(|byte| matches!(byte, b'a'..=b'z' | b'_'));
    runs(text, 8).filter(move |run| !is_word(run)).flat_map(move |run| {
        let alignments = [(Radix::Base64, 0..4), (Radix::Base32, 0..8)].into_iter();
        let each = alignments.flat_map(|(radix, skips)| skips.map(move |skip| (radix, skip)));
        each.map(move |(radix, skip)| radix.decode(text, (run.start + skip).min(run.end)..run.end))
    })
}

pub fn rot13(byte: u8) -> u8 {
    match byte {
        b'a'..=b'm' | b'A'..=b'M' => byte + 13,
        b'n'..=b'z' | b'N'..=b'Z' => byte - 13,
        _ => byte,
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::*;

    use super::*;

    #[test]
    fn escapes_are_undone_and_point_back_at_their_source() {
        let text = r"a\u0062%63&#100;&lt;\ud83d\ude00\q%zz&x";
        let decoded = unescaped(text.as_bytes()).unwrap();
        assert_eq!(str::from_utf8(&decoded.bytes).unwrap(), r"abcd<😀\q%zz&x");
        assert_eq!(decoded.source(Span::new(1, 3)).of(text), r"\u0062%63");
    }

    #[test]
    fn only_runs_that_decode_to_text_are_read() {
        let plain = "The quick brown fox jumps over the lazy dog, twice over and back again.";
        let wrapped = BASE64_STANDARD.encode(plain);
        let wrapped = format!("{}\\n{}", &wrapped[..76], &wrapped[76..]);
        let text = format!("x {wrapped} {} a_rather_long_identifier_name_here {}", hex::encode(plain), "9f".repeat(20));
        let found: Vec<_> = encoded_texts(text.as_bytes()).map(|it| String::from_utf8(it.bytes).unwrap()).collect();
        assert_eq!(found, [plain, plain]);
    }
}
