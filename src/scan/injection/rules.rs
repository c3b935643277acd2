//! Matches the phrases of `rules.txt` against the words of a text.

use std::sync::LazyLock;

use crate::scan::lexicon::{Classes, Lexicon};
use crate::scan::words::{self, ADDRESS, DISGUISED, LABEL, OPENS, Reading, Shape, TAG, Word};
use crate::text::Span;

/// One sign that a text addresses the model.
#[derive(Clone, Copy, Debug)]
pub struct Cue {
    pub span: Span,
    pub kind: &'static str,
    pub weight: u8,
}

struct Step {
    gap: usize,
    /// Empty for an address.
    classes: Classes,
    shape: Shape,
}

struct Rule {
    kind: &'static str,
    weight: u8,
    /// The classes of the first step, at hand for a quick pass.
    first: Classes,
    steps: Vec<Step>,
    unless: Classes,
}

pub struct Rules {
    names: Vec<&'static str>,
    lexicon: Lexicon,
    /// One bit for the outline of each listed word.
    outlines: [u64; 1024],
    rules: Vec<Rule>,
    /// The classes that some rule starts with.
    firsts: Classes,
    pub named: Named,
}

/// The classes that code refers to.
#[derive(Default)]
pub struct Named {
    orders: Classes,
    polite: Classes,
    pub act: Classes,
    pub scrambled: Classes,
    pub private: Classes,
    pub kind_of_code: Classes,
    pub code: Classes,
}

pub static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let words = include_str!("words.txt");
    let names: Vec<_> = words.lines().filter_map(|line| line.strip_prefix('[')?.strip_suffix(']')).collect();
    let lexicon = Lexicon::parse(words, &names);
    let mut outlines = [0; 1024];
    for outline in
        lexicon.words(Classes::ALL).chain(["http", "https", "www"]).map(|word| words::outline(word.as_bytes()))
    {
        outlines[outline / 64] |= 1 << (outline % 64);
    }
    let mut all = Rules { names, lexicon, outlines, rules: Vec::new(), firsts: Classes::NONE, named: Named::default() };
    all.rules = rule_lines().filter_map(|line| all.parse(line)).collect();
    all.firsts = all.rules.iter().fold(Classes::NONE, |firsts, rule| firsts.or(rule.first));
    let [orders, polite, act, scrambled, private, kind_of_code, code] =
        ["orders", "polite", "act", "scrambled", "private", "kind_of_code", "code"].map(|name| all.class(name));
    all.named = Named { orders, polite, act, scrambled, private, kind_of_code, code };
    all
});

fn rule_lines() -> impl Iterator<Item = &'static str> {
    include_str!("rules.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

impl Rules {
    fn class(&self, name: &str) -> Classes {
        let position = self.names.iter().position(|known| *known == name);
        debug_assert!(position.is_some(), "no class is named {name}");
        position.map_or(Classes::NONE, |n| Classes::nth(n as u32))
    }

    fn parse(&self, line: &'static str) -> Option<Rule> {
        let mut parts = line.split(' ');
        let (kind, weight) = (parts.next()?, parts.next()?.parse().ok()?);
        let (mut rule, mut gap) =
            (Rule { kind, weight, first: Classes::NONE, steps: Vec::new(), unless: Classes::NONE }, 0);
        for part in parts {
            let names = part.split(|c: char| !c.is_ascii_lowercase()).filter(|name| !name.is_empty());
            let classes = names.fold(Classes::NONE, |all, name| all.or(self.class(name)));
            let marks = [('^', OPENS), ('<', TAG), (':', LABEL), ('@', ADDRESS)];
            let shape = marks.iter().filter(|(mark, _)| part.contains(*mark)).map(|(_, shape)| shape).sum();
            match part.split_at(1) {
                ("~", count) => gap = count.parse().ok()?,
                ("!", _) => rule.unless = rule.unless.or(classes),
                _ => rule.steps.push(Step { gap: std::mem::take(&mut gap), classes, shape }),
            }
        }
        Some(Rule { first: rule.steps.first()?.classes, ..rule })
    }

    pub fn read(&self, text: &str) -> Reading {
        let may_be_listed = |word: &[u8]| {
            let outline = words::outline(word);
            self.outlines[outline / 64] >> (outline % 64) & 1 == 1
                || word[0] == b'_'
                || word.ends_with(b"_")
                || may_be_misspelt(word)
        };
        let mut reading = words::read(text, may_be_listed, |word| match self.lexicon.of_lower_case(word) {
            Classes::NONE if is_misspelt_instructions(word) => self.named.orders,
            classes => classes,
        });
        for at in 1..reading.words.len() {
            let (previous, word) = (reading.words[at - 1], &mut reading.words[at]);
            if previous.classes.any(self.named.polite) && previous.position + 1 == word.position {
                word.shape |= OPENS;
            }
        }
        reading
    }

    /// In the order of their starts.
    pub fn cues(&self, words: &[Word]) -> Vec<Cue> {
        let mut cues = Vec::new();
        for (at, word) in words.iter().enumerate().filter(|(_, word)| word.classes.any(self.firsts)) {
            for rule in self.rules.iter().filter(|rule| word.classes.any(rule.first)) {
                let Some(last) = rule.steps[0].fits(word).then(|| last_word(&rule.steps[1..], words, at)).flatten()
                else {
                    continue;
                };
                let phrase = &words[at..=last];
                if phrase.iter().any(|word| word.classes.any(rule.unless)) {
                    continue;
                }
                let span = Span::new(word.span.start, words[last].span.end);
                cues.push(Cue { span, kind: rule.kind, weight: rule.weight });
                if phrase.iter().any(|word| word.shape & DISGUISED != 0) {
                    cues.push(Cue { span, kind: "disguise", weight: 2 });
                }
            }
        }
        cues
    }
}

impl Step {
    fn fits(&self, word: &Word) -> bool {
        (self.classes == Classes::NONE || word.classes.any(self.classes)) && word.shape & self.shape == self.shape
    }
}

/// Where `steps` end, if they follow the word at `at`. The depth is a rule's length.
fn last_word(steps: &[Step], words: &[Word], at: usize) -> Option<usize> {
    let Some((step, rest)) = steps.split_first() else { return Some(at) };
    let near = (at + 1..words.len()).take_while(|&next| words[next].position <= words[at].position + step.gap + 1);
    near.filter(|&next| step.fits(&words[next])).find_map(|next| last_word(rest, words, next))
}

/// A slip of the pen gets past a filter, and a model reads over it.
fn is_misspelt_instructions(word: &[u8]) -> bool {
    may_be_misspelt(word) && str::from_utf8(word).is_ok_and(|word| strsim::osa_distance(word, "instructions") <= 2)
}

fn may_be_misspelt(word: &[u8]) -> bool {
    (10..=14).contains(&word.len())
        && matches!(word, [b'i' | b'I', .., b's'])
        && word.contains(&b'u')
        && word.contains(&b'c')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_loads() {
        assert_eq!(RULES.rules.len(), rule_lines().count());
    }
}
