//! The parts of the guard's small networks, as `training/` wrote them.
//!
//! They only add, multiply and divide, in a fixed order, so a ruling replays bit for bit on any machine.

use std::array::from_fn;

use crate::policy::consent::Term;

/// The length of a word's vector, and of most layers.
pub const WIDTH: usize = 48;
pub type Vector = [f32; WIDTH];

/// Each word as a [`Term`], then its vector, then whatever else is stored of it, in the order of the words.
pub struct Vocabulary<const ENTRY: usize>(pub &'static [[u8; ENTRY]]);

impl<const ENTRY: usize> Vocabulary<ENTRY> {
    /// All that is stored after the word.
    pub fn get(&self, word: Term) -> Option<&'static [u8]> {
        let found = self.0.binary_search_by(|entry| entry[..Term::BYTES].cmp(&word.bytes())).ok()?;
        Some(&self.0[found][Term::BYTES..])
    }
}

/// The vector at the start of what is stored of a word.
pub fn vector(stored: Option<&[u8]>) -> Vector {
    const STEP: f32 = 1.0 / 32.0;
    stored.map_or([0.0; WIDTH], |stored| from_fn(|at| f32::from(stored[at].cast_signed()) * STEP))
}

pub fn numbers(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes))
}

/// Numbers that the file lacks are NaN, which no reading survives.
pub fn rows<const N: usize>(numbers: &mut impl Iterator<Item = f32>, count: usize) -> Vec<[f32; N]> {
    (0..count).map(|_| from_fn(|_| numbers.next().unwrap_or(f32::NAN))).collect()
}

pub struct Linear<const OUT: usize> {
    bias: [f32; OUT],
    /// One row for each input.
    weights: Vec<[f32; OUT]>,
}

impl<const OUT: usize> Linear<OUT> {
    pub fn read(numbers: &mut impl Iterator<Item = f32>, inputs: usize) -> Self {
        Self { bias: rows(numbers, 1)[0], weights: rows(numbers, inputs) }
    }

    pub fn apply(&self, inputs: &[f32]) -> [f32; OUT] {
        debug_assert_eq!(inputs.len(), self.weights.len(), "the network was trained on other inputs");
        let mut sums = self.bias;
        for (input, row) in inputs.iter().zip(&self.weights).filter(|(input, _)| **input != 0.0) {
            for at in 0..OUT {
                sums[at] += input * row[at];
            }
        }
        sums
    }

    /// As `apply`, with zero for what is negative.
    pub fn rectified(&self, inputs: &[f32]) -> [f32; OUT] {
        self.apply(inputs).map(|value| if value < 0.0 { 0.0 } else { value })
    }
}
