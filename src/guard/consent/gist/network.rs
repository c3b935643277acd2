//! A small recurrent network, as `training/gist.py` wrote it.

use std::array::from_fn;
use std::sync::LazyLock;

use crate::guard::network::{Linear, Vector, Vocabulary, WIDTH, numbers, rows, vector};
use crate::policy::consent::Term;

const TRAITS: usize = u128::BITS as usize;
pub const CLASSES: usize = 13;

static WORDS: Vocabulary<{ Term::BYTES + WIDTH }> = Vocabulary(include_bytes!("words.bin").as_chunks().0);
static NETWORK: LazyLock<Network> = LazyLock::new(|| Network::read(include_bytes!("weights.bin")));

pub struct Token {
    pub word: Option<Term>,
    /// One bit for each thing that is known of it besides its spelling.
    pub traits: u128,
}

pub fn knows(word: Term) -> bool {
    WORDS.get(word).is_some()
}

/// The log-odds of each class, up to a constant.
pub fn scores(tokens: &[Token]) -> [f32; CLASSES] {
    let Network { traits, forward, backward, hidden, output } = &*NETWORK;
    let embed = |token: &Token| {
        let word = vector(token.word.and_then(|word| WORDS.get(word)));
        let present = (0..TRAITS).filter(|bit| token.traits >> bit & 1 == 1);
        present.fold(word, |sum, bit| from_fn(|at| sum[at] + traits[bit][at]))
    };
    let inputs: Vec<Vector> = tokens.iter().map(embed).collect();
    let peaks = [forward.peaks(inputs.iter()), backward.peaks(inputs.iter().rev())];
    output.apply(&hidden.rectified(peaks.as_flattened()))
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
        let numbers = &mut numbers(bytes);
        let traits = rows(numbers, TRAITS);
        let [forward, backward] = from_fn(|_| Recurrent {
            of_input: from_fn(|_| Linear::read(numbers, WIDTH)),
            of_state: from_fn(|_| Linear::read(numbers, WIDTH)),
        });
        let (hidden, output) = (Linear::read(numbers, 2 * WIDTH), Linear::read(numbers, WIDTH));
        Self { traits, forward, backward, hidden, output }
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
