//! The escapes that JSON, YAML and Python strings share.

use std::borrow::Cow;

/// The character that an escape stands for, if any, and the escape's length.
type Escape = (Option<char>, usize);

/// `text` with its backslash escapes undone. An unknown one stays as it is.
pub fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return Cow::Borrowed(text);
    }
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = rest.find('\\') {
        let (meant, length) = backslash(&rest[at..]).unwrap_or((Some('\\'), 1));
        plain.push_str(&rest[..at]);
        plain.extend(meant);
        rest = &rest[at + length..];
    }
    Cow::Owned(plain + rest)
}

pub(super) fn may_occur_in(text: &str) -> bool {
    text.contains('\\') || text.contains("''")
}

/// The escape that `text` starts with, where its quoting is unknown. YAML doubles an apostrophe.
pub(super) fn any(text: &str) -> Option<Escape> {
    if text.starts_with("''") { Some((Some('\''), 2)) } else { backslash(text) }
}

fn backslash(text: &str) -> Option<Escape> {
    let rest = text.strip_prefix('\\')?;
    let short = |c| Some((Some(c), 2));
    let coded = |digits| Some((Some(char::from_u32(hex(text, 2, digits)?)?), 2 + digits));
    match rest.chars().next()? {
        'n' => short('\n'),
        'r' => short('\r'),
        't' => short('\t'),
        'b' => short('\u{8}'),
        'f' => short('\u{c}'),
        c @ ('\\' | '/' | '"' | '\'' | ' ') => short(c),
        'x' => coded(2),
        'u' => coded(4).or_else(|| surrogate_pair(text)),
        'U' => coded(8),
        '\n' | '\r' => Some((None, text.len() - rest.trim_ascii_start().len())),
        _ => None,
    }
}

fn surrogate_pair(text: &str) -> Option<Escape> {
    text.get(6..8).filter(|second| *second == "\\u")?;
    let units = [u16::try_from(hex(text, 2, 4)?).ok()?, u16::try_from(hex(text, 8, 4)?).ok()?];
    Some((Some(char::decode_utf16(units).next()?.ok()?), 12))
}

fn hex(text: &str, start: usize, digits: usize) -> Option<u32> {
    text.get(start..start + digits)?.chars().try_fold(0, |code, c| Some(code << 4 | c.to_digit(16)?))
}
