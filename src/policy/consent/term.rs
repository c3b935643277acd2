//! A word in a form that is cheap to copy and compare.

use std::fmt;

use unicode_normalization::UnicodeNormalization;

const SIZE: usize = 16;
/// Words that agree in this many bytes are taken for forms of one word.
const STEM: usize = 5;

/// One word in lower case. A ruling reads hundreds, so they are packed, not allocated.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Term(u128);

impl Term {
    pub const BYTES: usize = SIZE;

    /// Drops accents, which people leave out as they please.
    pub fn new(word: &str) -> Self {
        if word.is_ascii() {
            return Self::pack(word.bytes().map(|byte| byte.to_ascii_lowercase()));
        }
        let bare: String = word.nfd().filter(|letter| !('\u{300}'..='\u{36f}').contains(letter)).collect();
        Self::accented(&bare)
    }

    /// Keeps accents, for the few words that they tell apart.
    pub fn accented(word: &str) -> Self {
        Self::pack(word.nfc().collect::<String>().to_lowercase().replace('’', "'").bytes())
    }

    /// `1,250.50`, `1.250,5` and `1250.5` give one term.
    pub fn number(digits: &str) -> Self {
        let mark = digits.rfind(['.', ',']).filter(|at| digits.len() - at != 4);
        let (whole, fraction) = mark.map_or((digits, ""), |at| (&digits[..at], digits[at + 1..].trim_end_matches('0')));
        let point = (!fraction.is_empty()).then_some(b'.');
        Self::pack(whole.bytes().filter(u8::is_ascii_digit).chain(point).chain(fraction.bytes()))
    }

    fn pack(bytes: impl Iterator<Item = u8>) -> Self {
        let mut packed = [0; SIZE];
        for (at, byte) in bytes.enumerate() {
            if at < SIZE {
                packed[at] = byte;
            } else {
                // What does not fit is stirred into the second half, so that long words stay apart.
                let slot = &mut packed[SIZE / 2 + at % (SIZE / 2)];
                *slot = slot.wrapping_mul(31).wrapping_add(byte) | 0x80;
            }
        }
        Self(u128::from_le_bytes(packed))
    }

    /// Padded with zeros.
    pub fn bytes(self) -> [u8; SIZE] {
        self.0.to_le_bytes()
    }

    /// Its length in bytes, up to 16.
    pub fn size(self) -> usize {
        SIZE - self.0.leading_zeros() as usize / 8
    }

    pub fn is_number(self) -> bool {
        self.byte(0).is_ascii_digit()
    }

    /// The value of a whole number below 100.
    pub fn small_number(self) -> Option<u8> {
        let digits = (self.is_number() && self.size() <= 2).then(|| self.0.to_le_bytes())?;
        str::from_utf8(&digits[..self.size()]).ok()?.parse().ok()
    }

    /// One bit for its first two letters, which every form of a word shares.
    pub fn onset(self) -> u128 {
        1 << ((u32::from(self.byte(0)) * 31 + u32::from(self.byte(1))) % u128::BITS)
    }

    pub fn without_plural(self) -> Self {
        let size = self.size();
        if size > 3 && self.byte(size - 1) == b's' { self.head(size - 1) } else { self }
    }

    /// Equal for most forms of one word, and for some words that only look alike.
    pub fn stem(self) -> Self {
        if self.is_number() { self } else { self.without_plural().head(STEM) }
    }

    /// What follows `root`, if this word begins with it.
    pub(super) fn after(self, root: Self) -> Option<Self> {
        (self.head(root.size()) == root).then(|| self.tail(root.size()))
    }

    pub fn head(self, bytes: usize) -> Self {
        Self(self.0 & !u128::MAX.unbounded_shl(bytes as u32 * 8))
    }

    pub fn tail(self, skipped: usize) -> Self {
        Self(self.0.unbounded_shr(skipped as u32 * 8))
    }

    pub(super) fn byte(self, at: usize) -> u8 {
        self.tail(at).0 as u8
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0.to_le_bytes()[..self.size()]))
    }
}
