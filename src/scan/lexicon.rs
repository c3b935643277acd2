//! Word lists: `[class]` on a line of its own, then the words of that class. `#` starts a comment line.

use foldhash::HashMap;

/// A set of the classes of one lexicon.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Classes(u64);

impl Classes {
    pub const NONE: Self = Self(0);

    pub const fn nth(n: u32) -> Self {
        Self(1 << n)
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// Whether the two sets share a class.
    pub const fn any(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

pub struct Lexicon {
    words: HashMap<&'static [u8], Classes>,
}

/// No listed word is longer.
const LONGEST: usize = 32;

impl Lexicon {
    /// `classes` names the sections of `source`, in upper case, in the order of their bits.
    pub fn parse(source: &'static str, classes: &[&str]) -> Self {
        let mut words = HashMap::<_, Classes>::default();
        let mut class = Classes::NONE;
        for line in source.lines().filter(|line| !line.starts_with('#')) {
            if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                let position = classes.iter().position(|known| known.eq_ignore_ascii_case(name));
                debug_assert!(position.is_some(), "no class is named {name}");
                class = position.map_or(Classes::NONE, |n| Classes::nth(n as u32));
                continue;
            }
            for word in line.split_whitespace() {
                let entry = words.entry(word.as_bytes()).or_default();
                *entry = entry.or(class);
            }
        }
        Self { words }
    }

    /// The classes of `word`, in any ASCII case.
    pub fn of(&self, word: impl AsRef<[u8]>) -> Classes {
        let (word, mut buffer) = (word.as_ref(), [0; LONGEST]);
        let Some(lower) = buffer.get_mut(..word.len()) else { return Classes::NONE };
        lower.copy_from_slice(word);
        lower.make_ascii_lowercase();
        self.of_lower_case(lower)
    }

    pub fn of_lower_case(&self, word: &[u8]) -> Classes {
        self.words.get(word).copied().unwrap_or_default()
    }

    /// The classes of all the words of an identifier.
    pub fn of_name(&self, name: &str) -> Classes {
        name_words(name).fold(Classes::NONE, |all, word| all.or(self.of(word)))
    }

    /// Every word of these classes, in no particular order.
    pub fn words(&self, classes: Classes) -> impl Iterator<Item = &'static str> {
        let listed = self.words.iter().filter(move |(_, of)| of.any(classes));
        listed.filter_map(|(word, _)| str::from_utf8(word).ok())
    }
}

/// Declares a lazily read lexicon, and a constant for each section of its file.
macro_rules! lexicon {
    ($visibility:vis $name:ident = $file:literal: $($class:ident)+) => {
        $visibility static $name: std::sync::LazyLock<$crate::scan::lexicon::Lexicon> = std::sync::LazyLock::new(|| {
            $crate::scan::lexicon::Lexicon::parse(include_str!($file), &[$(stringify!($class)),+])
        });
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($class),+ }
        $($visibility const $class: $crate::scan::lexicon::Classes =
            $crate::scan::lexicon::Classes::nth(Position::$class as u32);)+
    };
}
pub(crate) use lexicon;

/// The words of an identifier in snake, kebab, dotted or camel case. Digits separate words.
pub fn name_words(name: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut at) = (name.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = super::run_end(bytes, at, |byte| !byte.is_ascii_alphabetic());
        let capitals_end = super::run_end(bytes, start, |byte| byte.is_ascii_uppercase());
        at = super::run_end(bytes, capitals_end, |byte| byte.is_ascii_lowercase());
        // The last capital of `HTTPRequest` starts the next word; that of `URLs` does not.
        if capitals_end - start > 1 && at > capitals_end && &bytes[capitals_end..at] != b"s" {
            at = capitals_end - 1;
        }
        (start < at).then(|| &name[start..at])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_split_in_every_convention() {
        for (name, want) in [
            ("send_money", "send money"),
            ("sendHTTPRequest", "send HTTP Request"),
            ("mcp__git-hub.listURLs2x", "mcp git hub list URLs x"),
            ("été_1", "t"),
        ] {
            assert_eq!(name_words(name).collect::<Vec<_>>().join(" "), want);
        }
    }
}
