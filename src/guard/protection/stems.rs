//! What a text is about: its words, less their endings and less those that any text has.

use super::english::{ENGLISH, FUNCTION_WORD};
use crate::text::normalise::word_spans;

/// What the forms of one word share: "reserve", "reserved" and "reservations" have one stem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stem([u8; 12]);

impl Stem {
    pub fn of(word: impl AsRef<[u8]>) -> Self {
        const SHORTEST: usize = 3;
        const ENDINGS: [&[&str]; 3] = [&["s"], &["ation", "ion", "ment", "ing", "ed", "al"], &["ie", "e", "y", "i"]];
        let mut word = word.as_ref();
        for endings in ENDINGS {
            let without = |ending: &&str| {
                let (rest, end) = word.split_at(word.len().checked_sub(ending.len())?);
                (rest.len() >= SHORTEST && end.eq_ignore_ascii_case(ending.as_bytes())).then_some(rest)
            };
            word = endings.iter().find_map(without).unwrap_or(word);
        }
        if word.len() > SHORTEST && word[word.len() - 1] == word[word.len() - 2] && !word[0].is_ascii_digit() {
            word = &word[..word.len() - 1];
        }
        let mut stem = [0; 12];
        stem.iter_mut().zip(word).for_each(|(to, byte)| *to = byte.to_ascii_lowercase());
        Self(stem)
    }
}

pub type Stems = foldhash::HashSet<Stem>;

/// How some words begin. Nearly all that share no stem with them are turned away by this, at a glance.
#[derive(Clone, Copy, Default)]
pub struct Initials(u128);

impl Initials {
    fn bit(word: &[u8]) -> u128 {
        let [first, second, ..] = *word else { return 1 };
        1 << ((u32::from(first & 31) * 29 + u32::from(second & 31)) % u128::BITS)
    }

    pub fn has(self, word: &[u8]) -> bool {
        self.0 & Self::bit(word) != 0
    }
}

impl<'a> FromIterator<&'a str> for Initials {
    fn from_iter<I: IntoIterator<Item = &'a str>>(words: I) -> Self {
        Self(words.into_iter().fold(0, |all, word| all | Self::bit(word.as_bytes())))
    }
}

/// The stems of the words that say what `text` is about. Those in its links are nobody's words.
pub fn stems(text: &str) -> Stems {
    let is_link = |text: &str| text.contains("://") || text.contains("www.");
    let stems = |text| content_words(text).map(Stem::of);
    match is_link(text) {
        true => text.split_whitespace().filter(|token| !is_link(token)).flat_map(stems).collect(),
        false => stems(text).collect(),
    }
}

/// The words of `text` that say what it is about.
pub fn content_words(text: &str) -> impl Iterator<Item = &str> {
    word_spans(text).map(|span| span.of(text)).filter(|word| word.len() > 2 && !ENGLISH.of(word).any(FUNCTION_WORD))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_forms_of_a_word_share_a_stem() {
        for forms in ["reserve Reserved reservations", "cancel cancelling cancellation", "copy copies copied"] {
            assert_eq!(forms.split(' ').map(Stem::of).collect::<Stems>().len(), 1, "{forms}");
        }
        let text = "Reservations at www.inn.test/copy are cancelled";
        assert_eq!(stems(text), stems("reserved cancel"));
        assert_ne!(Stem::of("lock"), Stem::of("unlock"));
    }
}
