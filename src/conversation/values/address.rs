//! Web addresses. The scheme, `www.` and a last slash may be left out; nothing else may.

use memchr::memmem;

use super::edges::{ends_address, ends_token, starts_token};
use crate::text::Span;
use crate::text::normalise::is_word;

#[derive(Clone, Debug)]
pub struct Address {
    /// The host, and all that follows it.
    text: String,
    is_plain_http: bool,
    /// Any path may follow.
    host_only: bool,
}

impl Address {
    pub fn parse(folded: &str) -> Option<Self> {
        let after_scheme = folded.strip_prefix("https://").or_else(|| folded.strip_prefix("http://"));
        let text = after_scheme.unwrap_or(folded);
        let text = text.strip_prefix("www.").unwrap_or(text).trim_end_matches('/');
        let host = text.split(['/', '?', '#', ':']).next()?;
        let is_domain =
            host.rsplit_once('.').is_some_and(|(_, last)| last.len() > 1 && last.chars().all(char::is_alphabetic))
                && host.chars().all(|c| is_word(c) || matches!(c, '.' | '-'));
        let is_address =
            !host.is_empty() && (after_scheme.is_some() || is_domain) && !text.contains(char::is_whitespace);
        is_address.then(|| Self {
            text: text.to_owned(),
            is_plain_http: folded.starts_with("http://"),
            host_only: false,
        })
    }

    pub fn host(folded: &str) -> Option<Self> {
        let text = folded.strip_prefix("www.").unwrap_or(folded).trim_end_matches('.');
        (!text.is_empty()).then(|| Self { text: text.to_owned(), is_plain_http: false, host_only: true })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where the path and query start in the address as it was written. Their case matters.
    pub fn exact_part(&self, written: &str) -> Option<usize> {
        let host = written.find("://").filter(|&at| at <= "https".len()).map_or(0, |at| at + "://".len());
        self.text.contains(['/', '?', '#']).then(|| written[host..].find(['/', '?', '#']).map_or(0, |at| host + at))
    }

    pub fn find(&self, text: &str, found: impl FnMut(Span)) {
        let starts = memmem::find_iter(text.as_bytes(), &self.text);
        starts
            .filter_map(|at| Some(Span::new(self.start(text, at)?, self.end(text, at + self.text.len())?)))
            .for_each(found);
    }

    fn start(&self, text: &str, host: usize) -> Option<usize> {
        let before = text[..host].strip_suffix("www.").unwrap_or(&text[..host]);
        if let Some(outside) = before.strip_suffix("https://") {
            // Dropping the encryption that the text asks for is not a way of spelling it.
            return (!self.is_plain_http).then_some(outside.len());
        }
        if let Some(outside) = before.strip_suffix("http://") {
            return Some(outside.len());
        }
        let stands_alone = if before.ends_with("//") { self.host_only } else { starts_token(text, before.len()) };
        stands_alone.then_some(before.len())
    }

    fn end(&self, text: &str, end: usize) -> Option<usize> {
        if self.host_only {
            return (text[end..].starts_with('/') || ends_address(text, end)).then_some(end);
        }
        let last = end + usize::from(text[end..].starts_with('/'));
        let goes_on = text[last..]
            .strip_prefix(['?', '#', '&', '=', '%', ':', '~', ';'])
            .is_some_and(|more| more.starts_with(is_word));
        // A path may end in anything: `/lib.a`.
        let ends = if self.text.contains(['/', '?', '#']) { ends_token } else { ends_address };
        (!goes_on && ends(text, end)).then_some(last)
    }
}
