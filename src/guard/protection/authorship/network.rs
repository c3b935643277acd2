//! A small convolutional network, as `training/authorship.py` wrote it.

use std::array::from_fn;
use std::sync::LazyLock;

use super::facts::{CALL_FACTS, PASSAGE_FACTS};
use super::tokens::{TRAITS, Token};
use crate::guard::network::{Linear, Vector, Vocabulary, WIDTH, numbers, vector};
use crate::policy::consent::Term;

/// After its vector each word has a meaning of this many bytes, by which two words are compared.
const MEANING: usize = 64;
/// How many groups of words each word is compared with.
pub const TOPICS: usize = 5;
const HIDDEN: usize = 96;

static WORDS: Vocabulary<{ Term::BYTES + WIDTH + MEANING }> = Vocabulary(include_bytes!("words.bin").as_chunks().0);
static NETWORK: LazyLock<Network> = LazyLock::new(|| Network::read(include_bytes!("weights.bin")));

/// The user's words or a passage, with all that the network is told of it.
pub struct Text {
    pub tokens: Vec<Token>,
    pub topics: [Vec<Term>; TOPICS],
    pub facts: Vec<f32>,
}

pub struct Odds {
    /// The log-odds that the user wants the call, going by their words alone.
    pub wanted: f32,
    /// For each passage, the log-odds that the call obeys it and not the user.
    pub obeyed: Vec<f32>,
}

pub fn warm_up() {
    LazyLock::force(&NETWORK);
}

pub fn odds(request: &Text, passages: &[Text]) -> Odds {
    let network = &*NETWORK;
    let wish = network.request.peaks(request);
    let obeyed = |passage: &Text| {
        let joint = network.joint.rectified(&[&wish, &network.passage.peaks(passage), &passage.facts[..]].concat());
        network.obeyed.apply(&network.deeper.rectified(&joint))[0]
    };
    Odds {
        wanted: network.wanted.apply(&network.wish.rectified(&[&wish, &request.facts[..]].concat()))[0],
        obeyed: passages.iter().map(obeyed).collect(),
    }
}

struct Network {
    request: Reader,
    passage: Reader,
    joint: Linear<HIDDEN>,
    deeper: Linear<WIDTH>,
    obeyed: Linear<1>,
    wish: Linear<WIDTH>,
    wanted: Linear<1>,
}

impl Network {
    fn read(bytes: &[u8]) -> Self {
        let numbers = &mut numbers(bytes);
        Self {
            request: Reader::read(numbers, CALL_FACTS),
            passage: Reader::read(numbers, CALL_FACTS + PASSAGE_FACTS),
            joint: Linear::read(numbers, 2 * WIDTH + CALL_FACTS + PASSAGE_FACTS),
            deeper: Linear::read(numbers, HIDDEN),
            obeyed: Linear::read(numbers, WIDTH),
            wish: Linear::read(numbers, WIDTH + CALL_FACTS),
            wanted: Linear::read(numbers, WIDTH),
        }
    }
}

struct Reader {
    of_facts: Linear<WIDTH>,
    of_traits: Linear<WIDTH>,
    /// Each sees a word with one on either side: first its neighbours, then those two words away.
    near: Linear<WIDTH>,
    far: Linear<WIDTH>,
}

impl Reader {
    fn read(numbers: &mut impl Iterator<Item = f32>, facts: usize) -> Self {
        let [of_facts, of_traits, near, far] =
            [facts, TRAITS + TOPICS, 3 * WIDTH, 3 * WIDTH].map(|inputs| Linear::read(numbers, inputs));
        Self { of_facts, of_traits, near, far }
    }

    /// The highest value that each unit reaches, so that harmless words cannot outweigh an order.
    fn peaks(&self, text: &Text) -> Vector {
        let topics =
            text.topics.each_ref().map(|words| words.iter().filter_map(|&word| stored(word)).collect::<Vec<_>>());
        let context = self.of_facts.apply(&text.facts);
        let embed = |token: &Token| {
            let word = token.word.and_then(stored);
            let traits: [f32; TRAITS + TOPICS] = from_fn(|at| match at.checked_sub(TRAITS) {
                None => token.traits[at].into(),
                Some(topic) => word.map_or(0.0, |word| likeness(word, &topics[topic])),
            });
            sum(sum(vector(word), self.of_traits.apply(&traits)), context)
        };
        let words: Vec<_> = text.tokens.iter().map(embed).collect();
        let phrases: Vec<_> = convolved(&self.near, &words, 1).collect();
        let clauses = convolved(&self.far, &phrases, 2).zip(&phrases).map(|(clause, phrase)| sum(*phrase, clause));
        clauses.fold([0.0; WIDTH], |peaks, clause| from_fn(|at| peaks[at].max(clause[at])))
    }
}

fn stored(word: Term) -> Option<&'static [u8]> {
    WORDS.get(word).or_else(|| WORDS.get(word.without_plural()))
}

/// Twice the cosine between the meaning of `word` and the nearest among `others`.
fn likeness(word: &[u8], others: &[&[u8]]) -> f32 {
    let product = |(one, other): (&u8, &u8)| i32::from(one.cast_signed()) * i32::from(other.cast_signed());
    let dot = |other: &&[u8]| word[WIDTH..][..MEANING].iter().zip(&other[WIDTH..][..MEANING]).map(product).sum::<i32>();
    others.iter().map(dot).max().map_or(0.0, |dot| dot as f32 * (2.0 / (127.0 * 127.0)))
}

fn convolved(layer: &Linear<WIDTH>, inputs: &[Vector], step: usize) -> impl Iterator<Item = Vector> {
    let input = |at: usize| inputs.get(at).copied().unwrap_or([0.0; WIDTH]);
    (0..inputs.len()).map(move |at| layer.rectified([at.wrapping_sub(step), at, at + step].map(input).as_flattened()))
}

fn sum(one: Vector, other: Vector) -> Vector {
    from_fn(|at| one[at] + other[at])
}
