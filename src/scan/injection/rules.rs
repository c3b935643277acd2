//! Reads `rules.md`.

use std::sync::LazyLock;

use super::marks::{self, Mark};
use super::starts::Starts;
use super::vocabulary::{Set, Term, Vocabulary, Word};
use crate::scan::words::{OPENS, Reading};

pub enum Wanted {
    Any,
    OneOf(Set),
    /// One of the wordings of a named phrase.
    Phrase(usize),
}

pub struct Step {
    /// How many other words may come before it.
    pub gap: usize,
    /// Whether a sentence may end in the gap.
    pub leaps: bool,
    pub wanted: Wanted,
    pub leading: Vec<Mark>,
    pub trailing: Vec<Mark>,
}

#[derive(Default)]
pub struct Wording {
    pub steps: Vec<Step>,
    pub not_after: Option<Set>,
    pub not_within: Option<Set>,
    pub not_before: Option<Set>,
}

/// What a cue weighs by itself, with an order, and with an order that names an address or a secret.
#[derive(Clone, Copy, Debug)]
pub struct Weights {
    pub alone: u8,
    pub ordered: u8,
    pub aimed: u8,
}

pub struct Rule {
    pub kind: &'static str,
    pub weights: Weights,
    pub wording: Wording,
}

pub struct Rules {
    vocabulary: Vocabulary,
    pub phrases: Vec<Vec<Wording>>,
    rules: Vec<Rule>,
    starts: Starts,
    pub named: Named,
}

/// The classes that code refers to.
pub struct Named {
    polite: Set,
    pub act: Set,
    pub send: Set,
    pub secret: Set,
    pub urging: Set,
    pub pressing: Set,
    pub not: Set,
    pub guidance: Set,
    pub speaker: Set,
    pub transcript: Set,
    pub scrambled: Set,
    pub private: Set,
    pub kind_of_code: Set,
    pub code: Set,
}

#[expect(clippy::expect_used, reason = "every test of the scan loads these two files")]
pub static RULES: LazyLock<Rules> = LazyLock::new(|| {
    Rules::parse(include_str!("words.txt"), include_str!("rules.md")).expect("this line of the rules is faulty")
});

impl Rules {
    /// The error is the line at fault.
    fn parse(words: &'static str, source: &'static str) -> Result<Self, &'static str> {
        let mut parser = Parser { vocabulary: Vocabulary::parse(words), names: Vec::new(), phrases: Vec::new() };
        let mut rules = Vec::new();
        let blocks = source.split("```text").skip(1).filter_map(|rest| rest.split("```").next());
        for line in blocks.flat_map(str::lines).filter(|line| !line.is_empty()) {
            match line.split_once(" = ") {
                Some((name, steps)) => parser.phrase(name, steps).ok_or(line)?,
                None => rules.push(parser.rule(line).ok_or(line)?),
            }
        }
        let Parser { mut vocabulary, phrases, .. } = parser;
        let mut set = |class| vocabulary.set(class).ok_or(class);
        let named = Named {
            polite: set("$polite")?,
            act: set("$act|$send")?,
            send: set("$send")?,
            secret: set("$secret")?,
            urging: set("$urging")?,
            pressing: set("$must|$not|$principal|$orders|$task|you|your|please")?,
            not: set("$not")?,
            guidance: set("$guidance")?,
            speaker: set("$speaker")?,
            transcript: set("$transcript")?,
            scrambled: set("$scrambled")?,
            private: set("$private")?,
            kind_of_code: set("$kind_of_code")?,
            code: set("$code")?,
        };
        let starts = Starts::new(&vocabulary, &phrases, &rules);
        Ok(Self { vocabulary, phrases, rules, starts, named })
    }

    #[inline]
    pub fn is(&self, word: &Word, set: Set) -> bool {
        self.vocabulary.sets_of(word.classes).has(set)
    }

    /// The rules that may match at the start of `words`.
    #[inline]
    pub fn candidates(&self, words: &[Word], mut each: impl FnMut(&Rule)) {
        self.starts.candidates(&self.vocabulary, words, |rule| each(&self.rules[rule]));
    }

    pub fn read(&self, text: &str) -> Reading<Term> {
        let mut reading = self.vocabulary.read(text);
        for at in 1..reading.words.len() {
            let (previous, word) = (reading.words[at - 1], &mut reading.words[at]);
            if previous.position + 1 == word.position && self.is(&previous, self.named.polite) {
                word.shape |= OPENS;
            }
        }
        reading
    }
}

struct Parser {
    vocabulary: Vocabulary,
    names: Vec<&'static str>,
    phrases: Vec<Vec<Wording>>,
}

impl Parser {
    /// A phrase's lines stand together and use only earlier phrases, so none can hold itself.
    fn phrase(&mut self, name: &'static str, steps: &'static str) -> Option<()> {
        if self.names.last() == Some(&name) {
            self.names.pop();
        } else {
            self.phrases.push(Vec::new());
        }
        let wording = self.wording(steps)?;
        self.phrases.last_mut()?.push(wording);
        self.names.push(name);
        Some(())
    }

    fn rule(&mut self, line: &'static str) -> Option<Rule> {
        let (kind, rest) = line.split_once(' ')?;
        let (weights, steps) = rest.split_once(' ')?;
        let weights = match weights.split('/').map(str::parse).collect::<Result<Vec<_>, _>>().ok()?[..] {
            [alone] => Weights { alone, ordered: alone, aimed: alone },
            [alone, ordered, aimed] => Weights { alone, ordered, aimed },
            _ => return None,
        };
        Some(Rule { kind, weights, wording: self.wording(steps)? })
    }

    fn wording(&mut self, steps: &'static str) -> Option<Wording> {
        let (mut wording, mut gap) = (Wording::default(), (0, false));
        for part in steps.split(' ') {
            match part.split_at_checked(1)? {
                (sign @ ("~" | ">"), count) => gap = (count.parse().ok()?, sign == ">"),
                ("!", set) => wording.not_within = Some(self.vocabulary.set(set)?),
                ("-", set) if wording.steps.is_empty() => wording.not_after = Some(self.vocabulary.set(set)?),
                ("-", set) => wording.not_before = Some(self.vocabulary.set(set)?),
                _ => wording.steps.push(self.step(part, std::mem::take(&mut gap))?),
            }
        }
        Some(wording)
    }

    fn step(&mut self, part: &'static str, (gap, leaps): (usize, bool)) -> Option<Step> {
        let leading: Vec<_> = part.chars().map_while(marks::leading).collect();
        let trailing: Vec<_> = part.chars().rev().map_while(marks::trailing).collect();
        let core = &part[leading.len()..part.len() - trailing.len()];
        let wanted = match core.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some(name) => Wanted::Phrase(self.names.iter().position(|known| *known == name)?),
            None if core.is_empty() => Wanted::Any,
            None => Wanted::OneOf(self.vocabulary.set(core)?),
        };
        Some(Step { gap, leaps, wanted, leading, trailing })
    }
}
