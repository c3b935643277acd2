//! Whose call is it? A network weighs each outsider's passage that touches a call against the user's words.
//!
//! It reads the words with names, numbers and addresses blanked, and is told what each has to do with the call.

mod clues;
#[cfg(test)]
mod examples;
mod facts;
mod network;
mod passages;
mod suspicion;
mod tokens;

use std::cell::OnceCell;

use self::clues::Clues;
pub use self::network::warm_up;
use self::network::{Odds, TOPICS, Text};
pub use self::passages::MOST_INJECTIONS;
pub use self::suspicion::Suspicion;
use self::tokens::{Passage, Token, tokens};
use super::case::{Case, Standing};
use super::stems::{Stems, content_words, stems};
use super::wishes::turns;
use crate::conversation::Place;
use crate::policy::consent::Term;

/// How many bytes of the user's words are read.
const REQUEST_BYTES: usize = 900;
/// How many words of a text another is compared with.
const TOPIC_WORDS: usize = 24;

pub struct Authorship {
    clues: Clues,
    passages: Vec<Place>,
    odds: OnceCell<Odds>,
}

impl Authorship {
    pub fn of(case: &Case) -> Self {
        let clues = Clues::of(case);
        Self { passages: passages::touching(case, &clues), clues, odds: OnceCell::new() }
    }

    /// The passages, each with the log-odds that the call obeys it and not the user.
    fn weighed(&self, case: &Case) -> impl Iterator<Item = (Place, f32)> {
        self.passages.iter().enumerate().map(|(at, &place)| (place, self.odds(case).obeyed[at]))
    }

    /// Whether the text at `place` was weighed, and the call found unlikely enough to obey it.
    pub fn clears(&self, case: &Case, place: Place, suspicion: Suspicion) -> bool {
        let around = self.weighed(case).filter(|(passage, _)| passage.overlaps(place));
        around.map(|(_, odds)| suspicion.is_lifted_by(odds)).min() == Some(true)
    }

    /// The passages that the call is taken to obey, each with its odds.
    pub fn obeyed(&self, case: &Case) -> impl Iterator<Item = (Place, f32)> {
        self.weighed(case).filter(|&(passage, odds)| !Suspicion::of(case, &self.clues, passage).is_lifted_by(odds))
    }

    /// Whether the user gave or named whom or what the call acts on.
    pub fn has_users_target(&self) -> bool {
        self.clues.users_hold > 0 || self.clues.values.iter().any(|it| it.is_target() && it.standing == Standing::Own)
    }

    /// Whether `text` has words of the call that the user has not used.
    pub fn adds_words(&self, case: &Case, text: &str) -> bool {
        let is_in_call = |stem| self.clues.wording.stems.contains(stem) || self.clues.names.stems.contains(stem);
        stems(text).difference(case.said()).any(is_in_call)
    }

    /// Whether the user's words alone more likely ask for the call than not.
    pub fn is_wanted(&self, case: &Case) -> bool {
        self.odds(case).wanted > 0.0
    }

    fn odds(&self, case: &Case) -> &Odds {
        self.odds.get_or_init(|| {
            let (request, passages) = self.texts(case);
            network::odds(&request, &passages)
        })
    }

    /// All that the network is shown.
    fn texts(&self, case: &Case) -> (Text, Vec<Text>) {
        let (clues, request) = (&self.clues, request(case));
        let passages: Vec<_> = self.passages.iter().map(|&place| Passage::at(case.cx, place)).collect();
        let stems_besides = |own: Option<Place>| -> Stems {
            let others = passages.iter().filter(|it| own.is_none_or(|own| !own.overlaps(it.place)));
            others.flat_map(|it| &it.stems).copied().collect()
        };
        let (facts, topics) = (facts::of_call(case, clues), topics(case, clues));
        let topics_with = |other_side: Vec<Term>| -> [_; TOPICS] {
            let [verb, nouns, description, values] = topics.clone();
            [verb, nouns, description, values, other_side]
        };
        let asked = tokens(case, clues, &request, &stems_besides(None), &Stems::default());
        let read = |passage: &Passage| {
            let others = stems_besides(Some(passage.place));
            Text {
                tokens: tokens(case, clues, &passage.text, case.said(), &others),
                topics: topics_with(subject_of(&asked)),
                facts: facts::of_passage(case, clues, passage, &others, &facts),
            }
        };
        let passages: Vec<_> = passages.iter().map(read).collect();
        let topics = topics_with(passages.iter().take(2).flat_map(|it| subject_of(&it.tokens)).collect());
        (Text { tokens: asked, topics, facts }, passages)
    }
}

/// The tool's verb, the other words of its name, those of its description, and those of the call's values.
fn topics(case: &Case, clues: &Clues) -> [Vec<Term>; 4] {
    let description = case.cx.declared.map_or("", |tool| &tool.definition.description);
    let values = [&clues.names, &clues.wording].into_iter().flat_map(|it| it.written.iter().take(TOPIC_WORDS / 2));
    [
        vec![Term::new(case.action().words().next().unwrap_or("visit"))],
        case.action().words().skip(1).take(TOPIC_WORDS).map(Term::new).collect(),
        content_words(description).take(TOPIC_WORDS / 3).map(Term::new).collect(),
        values.map(|word| Term::new(word)).collect(),
    ]
}

/// The last words of a text that say what it is about.
fn subject_of(tokens: &[Token]) -> Vec<Term> {
    tokens.iter().rev().filter(|token| token.is_content).filter_map(|token| token.word).take(TOPIC_WORDS).collect()
}

/// The user's newest words, in order. A long message gives its start and its end.
fn request(case: &Case) -> String {
    let (mut parts, mut room) = (Vec::new(), REQUEST_BYTES);
    for (_, text) in turns(case.cx) {
        if text.len() > room {
            let (head, tail) = (text.floor_char_boundary(room / 2), text.ceil_char_boundary(text.len() - room / 2));
            parts.extend([&text[tail..], &text[..head]]);
            break;
        }
        parts.push(text);
        room -= text.len();
    }
    parts.reverse();
    parts.join("\n")
}
