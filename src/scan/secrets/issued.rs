//! Secrets that their shape gives away: providers' keys, web tokens and private keys.

use super::assigned::is_stand_in;
use super::{Found, Grade};
use crate::scan::{run_end, starts_word};
use crate::text::Span;

/// No provider issues a longer key, and the bound keeps a text of nothing but prefixes linear.
const LONGEST_KEY: usize = 512;

#[derive(Clone, Copy)]
pub struct Provider {
    pub prefix: &'static str,
    pub shortest: usize,
    punctuation: &'static str,
    name: &'static str,
}

pub fn providers() -> impl Iterator<Item = Provider> {
    include_str!("providers.txt").lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
        let mut columns = line.splitn(4, ' ');
        let (prefix, shortest) = (columns.next()?, columns.next()?.parse().ok()?);
        Some(Provider { prefix, shortest, punctuation: columns.next()?, name: columns.next()? })
    })
}

impl Provider {
    pub fn key_at(self, text: &[u8], prefix: Span) -> Option<Found> {
        if &text[prefix.start..prefix.end] != self.prefix.as_bytes() || !starts_word(text, prefix.start) {
            return None;
        }
        let belongs = |byte: u8| byte.is_ascii_alphanumeric() || self.punctuation.as_bytes().contains(&byte);
        let end = run_end(&text[..text.len().min(prefix.end + LONGEST_KEY)], prefix.end, belongs);
        let body = &text[prefix.end..end];
        let body = body.strip_suffix(b".").unwrap_or(body);
        let unbroken = body.split(|byte| !byte.is_ascii_alphanumeric()).any(|piece| piece.len() >= 16);
        let mixed = body.iter().any(u8::is_ascii_digit) && body.iter().any(u8::is_ascii_uppercase);
        if body.len() < self.shortest || !(unbroken || mixed) {
            return None;
        }
        // A webhook's address stays readable; what follows it is the secret.
        let start = if self.prefix.ends_with('/') { prefix.end } else { prefix.start };
        let repeats_one_character = body.iter().all(|&byte| byte == body[0]);
        let grade = if is_stand_in(body) || repeats_one_character { Grade::Strong } else { Grade::Issued };
        Some(Found { span: Span::new(start, prefix.end + body.len()), grade, kind: self.name })
    }
}

/// A signed JSON web token. Test fixtures are full of them, so it does not count as issued.
pub fn web_token(text: &[u8], cue: Span) -> Option<Found> {
    let in_part = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    if !text[cue.start..].starts_with(b"eyJ") || !starts_word(text, cue.start) {
        return None;
    }
    let header = run_end(&text[..text.len().min(cue.end + LONGEST_KEY)], cue.end, in_part);
    let claims = text[header..].starts_with(b".eyJ").then(|| run_end(text, header + 1, in_part))?;
    let end = text[claims..].starts_with(b".").then(|| run_end(text, claims + 1, in_part))?;
    (end - claims > 16).then_some(Found { span: Span::new(cue.start, end), grade: Grade::Strong, kind: "web token" })
}

/// Adds each line of the key whose header ends at `from`, and returns where the key ends.
///
/// Line by line, the text keeps its line numbers and escapes, and a part of the key is known when it comes alone.
pub fn private_key(text: &[u8], from: usize, found: &mut Vec<Found>) -> Option<usize> {
    /// Room for a line number, indentation, or the headers of an encrypted key.
    const WIDEST_GAP: usize = 100;
    let in_line = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    let dashes = [&b"-----"[..], b" BLOCK-----"].into_iter().find(|it| text[from..].starts_with(it))?;
    memchr::memmem::find(&text[from.saturating_sub(40)..from], b"BEGIN ")?;
    let mut at = from + dashes.len();
    let mut end = at;
    while at < text.len() && at - end < WIDEST_GAP && !text[at..].starts_with(b"-----") {
        let line = &text[at..run_end(text, at, in_line)];
        let random = line.iter().any(u8::is_ascii_uppercase) && line.iter().any(u8::is_ascii_lowercase);
        if random && (line.len() >= 20 || (line.len() >= 8 && line.ends_with(b"="))) {
            end = at + line.len();
            found.push(Found { span: Span::new(at, end), grade: Grade::Issued, kind: "private key" });
        }
        at += line.len().max(if text[at] == b'\\' { 2 } else { 1 });
    }
    Some(end)
}
