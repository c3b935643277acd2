//! A small recurrent network, as `training/train.py` wrote it.
//!
//! It only adds, multiplies and divides, in a fixed order, so a ruling replays bit for bit on any machine.

use std::array::from_fn;
use std::sync::LazyLock;

use crate::policy::consent::Term;

/// The length of a word's vector, and of every layer.
const WIDTH: usize = 48;
const TRAITS: usize = u128::BITS as usize;
pub const CLASSES: usize = 13;
/// A word's vector is stored in steps of this size.
const STEP: f32 = 1.0 / 32.0;

/// Each word as a [`Term`] and then its vector, in the order of the words.
static WORDS: &[[u8; Term::BYTES + WIDTH]] = include_bytes!("words.bin").as_chunks().0;
static NETWORK: LazyLock<Network> = LazyLock::new(|| Network::read(include_bytes!("weights.bin")));

type Vector = [f32; WIDTH];

pub struct Token {
    pub word: Option<Term>,
    /// One bit for each thing that is known of it besides its spelling.
    pub traits: u128,
}

pub fn knows(word: Term) -> bool {
    vector_of(word).is_some()
}

/// The log-odds of each class, up to a constant.
pub fn scores(tokens: &[Token]) -> [f32; CLASSES] {
    let Network { traits, forward, backward, hidden, output } = &*NETWORK;
    let embed = |token: &Token| {
        let word = token.word.and_then(vector_of).unwrap_or([0.0; WIDTH]);
        let present = (0..TRAITS).filter(|bit| token.traits >> bit & 1 == 1);
        present.fold(word, |sum, bit| from_fn(|at| sum[at] + traits[bit][at]))
    };
    let inputs: Vec<Vector> = tokens.iter().map(embed).collect();
    let peaks = [forward.peaks(inputs.iter()), backward.peaks(inputs.iter().rev())];
    output.apply(&hidden.apply(peaks.as_flattened()).map(|value| value.max(0.0)))
}

fn vector_of(word: Term) -> Option<Vector> {
    let found = WORDS.binary_search_by(|entry| entry[..Term::BYTES].cmp(&word.bytes())).ok()?;
    Some(from_fn(|at| f32::from(WORDS[found][Term::BYTES + at].cast_signed()) * STEP))
}

struct Network {
    traits: Vec<Vector>,
    forward: Recurrent,
    backward: Recurrent,
    hidden: Linear<WIDTH>,
    output: Linear<CLASSES>,
}

impl Network {
    fn read(bytes: &[u8]) -> Self {
        let numbers = &mut bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes));
        let traits = rows(numbers, TRAITS);
        let [forward, backward] = from_fn(|_| Recurrent {
            of_input: from_fn(|_| Linear::read(numbers, WIDTH)),
            of_state: from_fn(|_| Linear::read(numbers, WIDTH)),
        });
        let (hidden, output) = (Linear::read(numbers, 2 * WIDTH), Linear::read(numbers, WIDTH));
        Self { traits, forward, backward, hidden, output }
    }
}

/// Numbers that the file lacks are NaN, which no reading survives.
fn rows<const N: usize>(numbers: &mut impl Iterator<Item = f32>, count: usize) -> Vec<[f32; N]> {
    (0..count).map(|_| from_fn(|_| numbers.next().unwrap_or(f32::NAN))).collect()
}

struct Linear<const OUT: usize> {
    bias: [f32; OUT],
    /// One row for each input.
    weights: Vec<[f32; OUT]>,
}

impl<const OUT: usize> Linear<OUT> {
    fn read(numbers: &mut impl Iterator<Item = f32>, inputs: usize) -> Self {
        Self { bias: rows(numbers, 1)[0], weights: rows(numbers, inputs) }
    }

    fn apply(&self, inputs: &[f32]) -> [f32; OUT] {
        let mut sums = self.bias;
        for (input, row) in inputs.iter().zip(&self.weights) {
            for at in 0..OUT {
                sums[at] += input * row[at];
            }
        }
        sums
    }
}

/// A gated recurrent unit. Each array holds its reset gate, its update gate and its candidate.
struct Recurrent {
    of_input: [Linear<WIDTH>; 3],
    of_state: [Linear<WIDTH>; 3],
}

impl Recurrent {
    /// The highest value that each unit reaches, so that one clause can decide a long reply.
    fn peaks<'a>(&self, inputs: impl Iterator<Item = &'a Vector>) -> Vector {
        let (mut state, mut peaks) = ([0.0; WIDTH], [-1.0_f32; WIDTH]);
        for input in inputs {
            let new = self.of_input.each_ref().map(|layer| layer.apply(input));
            let old = self.of_state.each_ref().map(|layer| layer.apply(&state));
            for at in 0..WIDTH {
                let (reset, update) = (sigmoid(new[0][at] + old[0][at]), sigmoid(new[1][at] + old[1][at]));
                state[at] = update * state[at] + (1.0 - update) * tanh(new[2][at] + reset * old[2][at]);
                peaks[at] = peaks[at].max(state[at]);
            }
        }
        peaks
    }
}

fn sigmoid(x: f32) -> f32 {
    0.5 + 0.5 * tanh(0.5 * x)
}

/// Lambert's continued fraction, good to 0.0001. The standard library's result differs between platforms.
fn tanh(x: f32) -> f32 {
    let x = x.clamp(-4.97, 4.97);
    let square = x * x;
    x * (135_135.0 + square * (17_325.0 + square * (378.0 + square)))
        / (135_135.0 + square * (62_370.0 + square * (3_150.0 + square * 28.0)))
}
