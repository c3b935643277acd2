//! Remembers which facts have ever succeeded, in bounded space.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A Bloom filter of 65,536 bits, stored sparsely. It errs only by taking a call for one that has succeeded.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sieve(BTreeMap<u16, u64>);

impl Sieve {
    fn places(fingerprint: u64) -> [(u16, u64); 3] {
        [0, 16, 32].map(|shift| (fingerprint >> shift) as u16).map(|bit| (bit / 64, 1 << (bit % 64)))
    }

    pub fn insert(&mut self, fingerprint: u64) {
        Self::places(fingerprint).into_iter().for_each(|(word, bit)| *self.0.entry(word).or_default() |= bit);
    }

    pub fn may_hold(&self, fingerprint: u64) -> bool {
        Self::places(fingerprint).iter().all(|(word, bit)| self.0.get(word).is_some_and(|word| word & bit != 0))
    }
}
