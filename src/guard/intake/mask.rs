//! Finds the secrets in one text, new or known, plain or encoded, and puts placeholders in their place.

use std::cmp::Reverse;

use super::fingerprint::{ANCHOR_LENGTH, Key, PLACEHOLDER_LENGTH};
use super::known::KnownSecrets;
use super::notes::{Masked, Secret};
use crate::conversation::BlockId;
use crate::scan::decode::{self, Decoded};
use crate::scan::secrets::{self, Found, Grade};
use crate::text::Span;

/// One stretch to mask.
#[derive(Clone, Debug)]
pub struct Hit {
    pub span: Span,
    pub secret: Secret,
    pub encoded: bool,
    /// Set if nothing here gives it away, and it was found only because it has been known since this block.
    pub known_since: Option<BlockId>,
}

pub struct Finder<'a> {
    pub key: &'a Key,
    /// The session's secrets.
    pub known: &'a KnownSecrets,
    /// Those of the request in hand, which the session has yet to record.
    pub fresh: KnownSecrets,
}

impl Finder<'_> {
    pub fn secret(&self, value: &[u8], kind: &str, grade: Grade) -> Secret {
        let anchor = self.key.anchors(value).last().unwrap_or_default();
        Secret { print: self.key.fingerprint(value), length: value.len(), anchor, kind: kind.to_owned(), grade }
    }

    fn knows_any(&self) -> bool {
        !self.known.is_empty() || !self.fresh.is_empty()
    }

    /// The secrets that `text` gives away by their shape or their place, as it stands or in an encoded run.
    pub fn evident(&self, text: &str) -> Vec<Hit> {
        let hit = |bytes: &[u8], found: Found, layer: Option<&Decoded>| Hit {
            span: layer.map_or(found.span, |layer| layer.source(found.span)),
            secret: self.secret(&bytes[found.span.start..found.span.end], found.kind, found.grade),
            encoded: layer.is_some(),
            known_since: None,
        };
        let text = text.as_bytes();
        let mut hits: Vec<_> = secrets::find(text).into_iter().map(|found| hit(text, found, None)).collect();
        for layer in decode::encoded_texts(text) {
            hits.extend(secrets::find(&layer.bytes).into_iter().map(|found| hit(&layer.bytes, found, Some(&layer))));
        }
        hits
    }

    fn known_in(&self, text: &[u8]) -> impl Iterator<Item = Hit> {
        [self.known, &self.fresh].into_iter().flat_map(|secrets| secrets.find(self.key, text)).map(|(span, known)| {
            Hit { span, secret: known.secret.clone(), encoded: false, known_since: Some(known.since) }
        })
    }

    /// The known secrets in a text that came in: plain, escaped, or in a run that decodes to text.
    pub fn known(&self, text: &str) -> Vec<Hit> {
        if !self.knows_any() {
            return Vec::new();
        }
        let mut hits: Vec<_> = self.known_in(text.as_bytes()).collect();
        for layer in decode::unescaped(text.as_bytes()).into_iter().chain(decode::encoded_texts(text.as_bytes())) {
            hits.extend(self.known_in(&layer.bytes).map(|hit| hit.through(&layer)));
        }
        hits
    }

    /// The known secrets in a text that may go out, however they are disguised.
    pub fn smuggled(&self, text: &str) -> Vec<Hit> {
        if !self.knows_any() {
            return Vec::new();
        }
        let mut hits = self.disguised(text.as_bytes(), 2);
        let plain = disjoint(hits.iter().filter(|hit| !hit.encoded).cloned().collect(), text);
        // A reading that drops separators finds a plain secret again, with the quote or blank after it.
        hits.retain(|hit| !hit.encoded || plain.binary_search_by_key(&hit.span.start, |it| it.span.start).is_err());
        hits
    }

    /// Looks through up to `depth` encodings, and one more disguise inside them.
    fn disguised(&self, text: &[u8], depth: usize) -> Vec<Hit> {
        let mut hits: Vec<_> = self.known_in(text).collect();
        let encodings = decode::unescaped(text).into_iter().chain(decode::unpackings(text)).map(|layer| (layer, true));
        for (layer, nests) in encodings.chain(decode::rearrangements(text).map(|layer| (layer, false))) {
            let inner = if nests && depth > 0 && layer.bytes.len() >= ANCHOR_LENGTH && layer.is_text() {
                self.disguised(&layer.bytes, depth - 1)
            } else {
                self.known_in(&layer.bytes).collect()
            };
            hits.extend(inner.into_iter().filter(|hit| hit.secret.grade > Grade::Weak).map(|hit| hit.through(&layer)));
        }
        hits
    }
}

impl Hit {
    fn through(self, layer: &Decoded) -> Self {
        Self { span: layer.source(self.span), encoded: true, ..self }
    }
}

/// `hits` in order and without overlap. Of two that start together the longer wins, then the plainer.
pub fn disjoint(mut hits: Vec<Hit>, text: &str) -> Vec<Hit> {
    hits.sort_by_key(|hit| (hit.span.start, Reverse(hit.span.end), hit.encoded, hit.known_since));
    let mut end = 0;
    hits.retain_mut(|hit| {
        hit.span = Span::new(text.floor_char_boundary(hit.span.start).max(end), text.ceil_char_boundary(hit.span.end));
        end = end.max(hit.span.end);
        !hit.span.is_empty()
    });
    hits
}

/// `text` with a placeholder for each of `hits`, which are disjoint, and where each one now stands.
pub fn replace<'a>(key: &Key, text: &str, hits: impl IntoIterator<Item = &'a Hit>) -> (String, Vec<Masked>) {
    let (mut masked, mut places, mut from) = (String::with_capacity(text.len()), Vec::new(), 0);
    for hit in hits {
        masked.push_str(&text[from..hit.span.start]);
        let span = Span::new(masked.len(), masked.len() + PLACEHOLDER_LENGTH);
        // The print is of the stretch as written, so two calls that differ are never stored alike.
        masked.push_str(&key.fingerprint(hit.span.of(text).as_bytes()).placeholder());
        places.push(Masked { secret: hit.secret.clone(), span });
        from = hit.span.end;
    }
    masked.push_str(&text[from..]);
    (masked, places)
}
