//! JSON as JavaScript programs write it.

use std::borrow::Cow;

/// `bytes` as text that serde reads wherever `JSON.parse` would.
///
/// A host that cuts a string inside an emoji writes half a surrogate pair. So can an attacker, to make a result
/// unreadable to us and readable to the model.
pub fn mend(bytes: &[u8]) -> Cow<'_, str> {
    let mut text = String::from_utf8_lossy(bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes));
    let mut at = 0;
    while let Some(found) = text.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match code_unit(&text, at) {
            Some(0xD800..=0xDBFF) if matches!(code_unit(&text, at + 6), Some(0xDC00..=0xDFFF)) => 12,
            Some(0xD800..=0xDFFF) => {
                text.to_mut().replace_range(at..at + 6, r"\ufffd");
                6
            }
            _ => 2,
        };
    }
    text
}

fn code_unit(text: &str, at: usize) -> Option<u16> {
    u16::from_str_radix(text.get(at..at + 6)?.strip_prefix(r"\u")?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_javascript_reads_is_readable() {
        for (case, bytes, want) in [
            ("a whole pair", br#""\ud83d\ude00""#.as_slice(), "😀"),
            ("a first half", br#""a\ud83d""#, "a\u{FFFD}"),
            ("a second half", br#""\uDE00b""#, "\u{FFFD}b"),
            ("a half before a pair", br#""\ud83d\ud83d\ude00""#, "\u{FFFD}😀"),
            ("an escaped backslash", br#""\\ud83d""#, r"\ud83d"),
            ("a byte order mark", b"\xEF\xBB\xBF\"a\"", "a"),
            ("not UTF-8", b"\"a\xFF\"", "a\u{FFFD}"),
        ] {
            assert_eq!(serde_json::from_str::<String>(&mend(bytes)).unwrap(), want, "{case}");
        }
    }
}
