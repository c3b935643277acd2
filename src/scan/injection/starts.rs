//! An index of the rules by their first two words, so that a common word such as "you" tries hardly any.

use super::rules::{Rule, Step, Wanted, Wording};
use super::vocabulary::{Set, Sets, Vocabulary, Word};
use crate::scan::words::SENTENCE_LEAP;

/// One way for a rule to start.
#[derive(Clone, Copy, PartialEq)]
struct Opening {
    /// `None` for any word.
    first: Option<Set>,
    /// `None` for any word, or for none.
    second: Option<Set>,
    gap: usize,
}

/// The ways to start with one term.
#[derive(Default)]
struct Start {
    widest_gap: usize,
    /// All the second words.
    seconds: Sets,
    /// Some rule needs no certain second word.
    is_open: bool,
    /// In the order of the rules.
    rules: Vec<(u16, Option<Set>)>,
}

pub struct Starts(Vec<Start>);

impl Starts {
    pub fn new(vocabulary: &Vocabulary, phrases: &[Vec<Wording>], rules: &[Rule]) -> Self {
        let mut starts: Vec<_> = vocabulary.terms().map(|_| Start::default()).collect();
        for (number, rule) in (0..).zip(rules) {
            for Opening { first, second, gap } in openings(phrases, &rule.wording.steps, None) {
                for term in vocabulary.terms().filter(|&term| first.is_none_or(|set| vocabulary.sets_of(term).has(set)))
                {
                    let start = &mut starts[term.index()];
                    start.widest_gap = start.widest_gap.max(gap);
                    start.is_open |= second.is_none();
                    second.into_iter().for_each(|second| start.seconds.insert(second));
                    start.rules.push((number, second));
                }
            }
        }
        Self(starts)
    }

    /// Gives `each` the numbers of the rules whose first two words may be at the start of `words`.
    #[inline]
    pub fn candidates(&self, vocabulary: &Vocabulary, words: &[Word], mut each: impl FnMut(usize)) {
        let Some((first, rest)) = words.split_first() else { return };
        let start = &self.0[first.classes.index()];
        if start.rules.is_empty() {
            return;
        }
        let mut near = Sets::default();
        for next in
            rest.iter().take_while(|next| (next.position - first.position) % SENTENCE_LEAP <= start.widest_gap + 1)
        {
            near.add(vocabulary.sets_of(next.classes));
        }
        if !start.is_open && !near.meets(&start.seconds) {
            return;
        }
        let mut last = None;
        for &(rule, second) in &start.rules {
            if second.is_none_or(|second| near.has(second)) && last.replace(rule) != Some(rule) {
                each(usize::from(rule));
            }
        }
    }
}

/// The openings of `steps`, which `then` follows. The depth is that of phrases within phrases.
fn openings(phrases: &[Vec<Wording>], steps: &[Step], then: Option<&Step>) -> Vec<Opening> {
    let Some(step) = steps.first() else { return Vec::new() };
    let next = steps.get(1).or(then);
    let first = match step.wanted {
        Wanted::Any => None,
        Wanted::OneOf(set) => Some(set),
        Wanted::Phrase(phrase) => {
            return phrases[phrase].iter().flat_map(|it| openings(phrases, &it.steps, next)).collect();
        }
    };
    let Some(next) = next else { return vec![Opening { first, second: None, gap: 0 }] };
    let seconds = openings(phrases, std::slice::from_ref(next), None).into_iter();
    let mut found: Vec<_> = seconds.map(|it| Opening { first, second: it.first, gap: next.gap }).collect();
    found.dedup();
    found
}
