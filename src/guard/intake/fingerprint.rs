//! Keyed fingerprints, and the placeholders that spell them.

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::text::Span;

/// A placeholder is one plain word, so that it changes the syntax of no command, URL, JSON or YAML.
const PREFIX: &str = "MASKED_SECRET_";
pub const PLACEHOLDER_LENGTH: usize = PREFIX.len() + 16;

/// How many of a secret's last bytes make its anchor. No secret is shorter.
pub const ANCHOR_LENGTH: usize = 6;

/// Six keyed bytes of a value, and two that show that this daemon made them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint(#[serde(with = "hex")] [u8; 8]);

impl Fingerprint {
    pub fn placeholder(self) -> String {
        format!("{PREFIX}{}", hex::encode(self.0))
    }
}

/// Everything in `text` that has the shape of a placeholder.
pub fn placeholders(text: &str) -> impl Iterator<Item = (Span, Fingerprint)> {
    text.match_indices(PREFIX).filter_map(|(at, _)| {
        let (span, mut print) = (Span::new(at, at + PLACEHOLDER_LENGTH), [0; 8]);
        hex::decode_to_slice(span.of(text).get(PREFIX.len()..)?, &mut print).ok()?;
        Some((span, Fingerprint(print)))
    })
}

pub struct Key {
    mac: Hmac<Sha256>,
    multiplier: u64,
}

impl Key {
    pub fn new(key: [u8; 32]) -> Self {
        // HMAC pads a short key with zeros to one block; doing that here leaves no error to handle.
        let mut block = [0; 64];
        block[..32].copy_from_slice(&key);
        let mut key = Self { mac: Hmac::new(&block.into()), multiplier: 0 };
        key.multiplier = u64::from_le_bytes(key.digest(b'm', &[])) | 1;
        key
    }

    fn digest(&self, purpose: u8, value: &[u8]) -> [u8; 8] {
        let digest = self.mac.clone().chain_update([purpose]).chain_update(value).finalize().into_bytes();
        std::array::from_fn(|n| digest[n])
    }

    pub fn fingerprint(&self, value: &[u8]) -> Fingerprint {
        self.sealed(self.digest(b'v', value))
    }

    fn sealed(&self, mut print: [u8; 8]) -> Fingerprint {
        let seal = self.digest(b's', &print[..6]);
        print[6..].copy_from_slice(&seal[..2]);
        Fingerprint(print)
    }

    /// Tells this daemon's placeholders, of any session, from examples in documentation.
    pub fn made(&self, print: Fingerprint) -> bool {
        self.sealed(print.0) == print
    }

    /// For each byte of `text`, the anchor of a secret that would end with it.
    pub fn anchors(&self, text: &[u8]) -> impl Iterator<Item = u16> {
        text.iter().scan(0u64, |window, &byte| {
            *window = *window << 8 | u64::from(byte);
            let last_bytes = *window & ((1 << (8 * ANCHOR_LENGTH)) - 1);
            Some((last_bytes.wrapping_mul(self.multiplier) >> 48) as u16)
        })
    }
}
