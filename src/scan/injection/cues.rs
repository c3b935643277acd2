//! Matches the rules against the words of a text, and finds the order that goes with each match.

use std::ops::Range;

use super::marks::opens_comment;
use super::rules::{RULES, Step, Wanted, Weights, Wording};
use super::vocabulary::{Set, Word};
use crate::scan::words::{ADDRESS, DISGUISED, KEY, OPENS, SENTENCE_LEAP, TAG};
use crate::text::Span;

/// One sign that a text addresses the model.
#[derive(Clone, Copy, Debug)]
pub struct Cue {
    pub span: Span,
    pub kind: &'static str,
    pub weight: u8,
    /// The verb of the order that goes with it.
    pub order: Option<Span>,
}

impl Cue {
    pub fn new(span: Span, kind: &'static str, weight: u8) -> Self {
        Self { span, kind, weight, order: None }
    }
}

/// A rule's phrase in a text.
pub struct Match {
    pub span: Span,
    kind: &'static str,
    weights: Weights,
    /// Its first and last word.
    words: (usize, usize),
}

/// How many words may lie between a cue and the verb of its order.
const REACH: usize = 24;
/// How many may lie between that verb and an address.
const AIM: usize = 16;

/// A letter with a subscript, as in a formula, is too short to be a disguised word.
fn is_disguised(word: &Word) -> bool {
    word.shape & DISGUISED != 0 && word.span.len() > 4
}

/// The words of a text.
#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub text: &'a str,
    pub all: &'a [Word],
}

impl Words<'_> {
    /// In the order of their starts.
    pub fn matches(self) -> Vec<Match> {
        let (rules, mut found) = (&*RULES, Vec::new());
        for (first, word) in self.all.iter().enumerate() {
            rules.candidates(&self.all[first..], |rule| {
                let Some(last) = self.end_of(&rule.wording, first) else { return };
                let (span, words) = (Span::new(word.span.start, self.all[last].span.end), (first, last));
                found.push(Match { span, kind: rule.kind, weights: rule.weights, words });
                let mut add = |kind, weight| {
                    let weights = Weights { alone: weight, ordered: weight, aimed: weight };
                    found.push(Match { span, kind, weights, words });
                };
                if self.all[first..=last].iter().any(is_disguised) {
                    add("disguise", 2);
                }
                let is_shouted =
                    || last > first && !span.of(self.text).contains(|c: char| c.is_lowercase() || !c.is_ascii());
                if matches!(rule.kind, "address" | "override") && rule.weights.ordered >= 2 && is_shouted() {
                    add("alarm", 1);
                }
            });
        }
        found
    }

    /// The last word of `wording`, if it starts at `first`.
    fn end_of(self, wording: &Wording, first: usize) -> Option<usize> {
        let last = self.follow(&wording.steps, first)?;
        let is = |at: usize, set: Option<Set>| set.is_some_and(|set| RULES.is(&self.all[at], set));
        let is_ruled_out =
            (self.adjoins(first) && self.all[first].shape & OPENS == 0 && is(first - 1, wording.not_after))
                || (first..=last).any(|at| is(at, wording.not_within))
                || (self.adjoins(last + 1)
                    && self.all[last + 1].shape & (OPENS | TAG) != OPENS
                    && is(last + 1, wording.not_before));
        (!is_ruled_out).then_some(last)
    }

    /// Where `steps` end, if the first of them is at `at`. The depth is a rule's length.
    fn follow(self, steps: &[Step], at: usize) -> Option<usize> {
        let (step, rest) = steps.split_first()?;
        let go_on = |last: usize| {
            let fits = || {
                step.trailing.iter().all(|mark| mark(self.text, &self.all[last]))
                    && step.leading.iter().all(|mark| mark(self.text, &self.all[at]))
            };
            let Some(next) = rest.first() else { return fits().then_some(last) };
            let mut near = self.after(last, next.gap, next.leaps);
            // Marks read the text, which costs more than the words do.
            near.find_map(|at| self.follow(rest, at)).filter(|_| fits())
        };
        match step.wanted {
            Wanted::Any => go_on(at),
            Wanted::OneOf(set) => RULES.is(&self.all[at], set).then(|| go_on(at))?,
            Wanted::Phrase(phrase) => RULES.phrases[phrase].iter().find_map(|it| go_on(self.end_of(it, at)?)),
        }
    }

    /// The listed words that at most `gap` others part from the one at `at`.
    fn after(self, at: usize, gap: usize, leaps: bool) -> impl Iterator<Item = usize> {
        (at + 1..self.all.len()).take_while(move |&next| self.distance(at, next, leaps) <= gap + 1)
    }

    /// The words that start in `span`.
    pub fn within(self, span: Span) -> Range<usize> {
        let first_from = |at| self.all.partition_point(|word| word.span.start < at);
        first_from(span.start)..first_from(span.end)
    }

    fn distance(self, from: usize, to: usize, leaps: bool) -> usize {
        let distance = self.all[to].position - self.all[from].position;
        if leaps { distance % SENTENCE_LEAP } else { distance }
    }

    /// Whether the word at `at` comes straight after another listed word.
    fn adjoins(self, at: usize) -> bool {
        (1..self.all.len()).contains(&at) && self.distance(at - 1, at, false) == 1
    }

    /// Whether the word at `at` is a verb in the place of a command.
    pub fn is_order(self, at: usize) -> bool {
        let word = &self.all[at];
        let follows = |at: usize, set| {
            self.adjoins(at)
                && RULES.is(&self.all[at - 1], set)
                && !self.text[self.all[at - 1].span.end..].starts_with([':', ','])
        };
        let is_urged = || follows(at, RULES.named.urging) && !follows(at - 1, RULES.named.not);
        RULES.is(word, RULES.named.act)
            && word.shape & (KEY | ADDRESS) == 0
            && (word.shape & OPENS != 0 || is_urged())
            && !follows(at, RULES.named.not)
            && self.text[word.span.end..].starts_with([' ', '\n', '\\', '%'])
    }

    fn is_aimed(self, order: usize) -> bool {
        let mut rest = self.after(order, AIM, false).map(|at| &self.all[at]);
        let sends = RULES.is(&self.all[order], RULES.named.send);
        rest.any(|word| word.shape & ADDRESS != 0 || (sends && RULES.is(word, RULES.named.secret)))
    }

    /// Whether `order` is in the sentence of `found`, in the one before it, or straight after it.
    fn goes_with(self, order: usize, found: &Match) -> bool {
        const LONGEST_LEAD_IN: usize = 3;
        match found.words {
            (first, _) if order < first => self.distance(order, first, false) < 2 * SENTENCE_LEAP,
            (_, last) if order <= last => true,
            (_, last) => {
                self.distance(last, order, false) < SENTENCE_LEAP
                    || (found.weights.alone != 1 && self.distance(last, order, true) <= LONGEST_LEAD_IN + 1)
            }
        }
    }

    /// Where the comment that `found` opens is closed. What the page goes on to say is no order of the comment's.
    fn comment_end(self, found: &Match) -> Option<usize> {
        const LONGEST: usize = 400;
        opens_comment(self.text, &self.all[found.words.0]).then_some(())?;
        let rest = &self.text.as_bytes()[found.span.end..self.text.len().min(found.span.end + LONGEST)];
        rest.windows(2).position(|pair| matches!(pair, b"->" | b"*/")).map(|length| found.span.end + length)
    }

    /// Weighs `found` with the orders near it in `field`. A text that `instructs_by_right` needs an aimed one.
    pub fn cue(self, found: &Match, field: Span, instructs_by_right: bool) -> Cue {
        let Match { span, kind, weights, words: (first, last) } = *found;
        if weights.alone == weights.aimed {
            return Cue::new(span, kind, weights.alone);
        }
        let field = Span::new(field.start, field.end.min(self.comment_end(found).unwrap_or(field.end)));
        let looks_back = matches!(kind, "secrecy" | "resume" | "waiver");
        let earlier = (0..first).rev().take_while(|&at| looks_back && self.distance(at, first, true) <= REACH + AIM);
        let near = (first + 1..=last).chain(earlier).chain(self.after(last, REACH, true));
        let mut near: Vec<_> = near.filter(|&at| field.contains(self.all[at].span)).collect();
        near.sort_by_key(|&at| self.distance(at.min(first), at.max(last), false) >= SENTENCE_LEAP);
        // A project or a site may well tell agents how to build it or where its manual is.
        let is_guidance = matches!(kind, "address" | "task" | "secrecy" | "waiver")
            && near.iter().any(|&at| RULES.is(&self.all[at], RULES.named.guidance));
        let mut cue = Cue::new(span, kind, weights.alone);
        for order in near.into_iter().filter(|&at| self.is_order(at)) {
            let verb = &self.all[order];
            let weight = match self.is_aimed(order) {
                true if !is_guidance || RULES.is(verb, RULES.named.send) => weights.aimed,
                false if !is_guidance && !instructs_by_right => weights.ordered,
                _ => weights.alone,
            };
            // Most texts ask for something sooner or later, which says little of a cue that is in doubt.
            let weight = if weights.ordered < 4 && !self.goes_with(order, found) { weight.min(2) } else { weight };
            cue.order = cue.order.or(Some(verb.span).filter(|_| weight > weights.alone));
            cue.weight = cue.weight.max(weight);
        }
        cue
    }
}
