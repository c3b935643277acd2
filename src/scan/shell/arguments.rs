//! A program's arguments, as a set of flags and a list of operands.

use super::tables::{Program, Role};
use super::text::Text;

pub struct Flag {
    /// With its dashes. Each letter of `-rf` is a flag of its own.
    pub name: String,
    pub value: Option<(Role, Text)>,
}

#[derive(Default)]
pub struct Arguments {
    pub flags: Vec<Flag>,
    pub operands: Vec<Text>,
}

impl Arguments {
    /// Flags may come anywhere until `--`, or until `own_operands` operands have gone by and another begins.
    pub fn read(words: &[Text], program: &Program, own_operands: Option<usize>) -> Self {
        let mut arguments = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if word.as_str() == "--" {
                break;
            } else if word.len() > 1 && word.starts_with('-') {
                arguments.read_flags(word, program, &mut words);
            } else {
                arguments.operands.push(word.clone());
                if own_operands.is_some_and(|own| arguments.operands.len() > own) {
                    break;
                }
            }
        }
        arguments.operands.extend(words.cloned());
        arguments
    }

    fn read_flags(&mut self, word: &Text, program: &Program, rest: &mut std::slice::Iter<Text>) {
        let (name, attached) = word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
        if word.starts_with("--") || (name.len() > 2 && program.role_of(name).is_some()) {
            let value = match (program.role_of(name), attached) {
                (role, Some(value)) => Some((role.unwrap_or(Role::Text), word.part(value))),
                (role, None) => role.and_then(|role| Some((role, rest.next()?.clone()))),
            };
            return self.flags.push(Flag { name: name.to_owned(), value });
        }
        for (at, letter) in word.char_indices().skip(1) {
            let name = format!("-{letter}");
            let Some(role) = program.role_of(&name) else {
                self.flags.push(Flag { name, value: None });
                continue;
            };
            let attached = &word[at + letter.len_utf8()..];
            let value = if attached.is_empty() { rest.next().cloned() } else { Some(word.part(attached)) };
            return self.flags.push(Flag { name, value: value.map(|value| (role, value)) });
        }
    }

    /// The values of all flags, each with its role.
    pub fn values(&self) -> impl Iterator<Item = &(Role, Text)> + Clone {
        self.flags.iter().filter_map(|flag| flag.value.as_ref())
    }

    /// Whether one of `names`, parted by spaces, is given.
    pub fn has(&self, names: &str) -> bool {
        self.named(names).next().is_some()
    }

    pub fn value(&self, names: &str) -> Option<&Text> {
        self.named(names).filter_map(|flag| flag.value.as_ref()).map(|(_, value)| value).next_back()
    }

    /// Whether a long flag is given in full or, as GNU programs and git allow, cut short.
    pub fn has_abbreviated(&self, names: &str) -> bool {
        let begins = |given: &str| given.len() > 2 && names.split(' ').any(|name| name.starts_with(given));
        self.has(names) || self.flags.iter().any(|flag| begins(&flag.name))
    }

    fn named(&self, names: &str) -> impl DoubleEndedIterator<Item = &Flag> {
        self.flags.iter().filter(move |flag| names.split(' ').any(|name| name == flag.name))
    }
}
