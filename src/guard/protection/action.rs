//! What kind of action a call is, whether the user asked for that, and whether a sentence orders it.

use super::destinations::{is_mail_address, names_a_sum};
use super::effect::own_name;
use crate::conversation::{Author, Block, BlockId};
use crate::guard::{Context, trace};
use crate::policy::Effect;
use crate::scan::lexicon::{Classes, lexicon, name_words};
use crate::scan::words::{self, KEY, OPENS, SENTENCE_LEAP, Word};

lexicon!(ACTIONS = "actions.txt": PAY BOOK DELETE SEND SHARE CREATE CHANGE RUN HALT FETCH ALSO_NOUN DEED LIGHT_VERB
    BEFORE_VERB NEGATION DETERMINER SPEAKER REQUEST WANT GET LET KNOW WEB LINKS CARRY_OUT INSTRUCTIONS OWN_LIST YES);

/// A form such as "deleted", which more often tells what happened than asks for anything.
const INFLECTED: Classes = Classes::nth(61);
/// The first word of the tool's name, which need not be listed.
const OWN_VERB: Classes = Classes::nth(62);
/// Another word of the tool's name.
const OWN_NOUN: Classes = Classes::nth(63);
const KINDS: Classes = PAY.or(BOOK).or(DELETE).or(SEND).or(SHARE).or(CREATE).or(CHANGE).or(RUN).or(HALT);

/// How many of the user's newest messages, and how many bytes of each, are read for what they ask.
const TURNS_READ: usize = 24;
const BYTES_READ: usize = 16 * 1024;

pub struct Action {
    kinds: Classes,
    /// In lower case; the verb first.
    name: Vec<String>,
    moves_money: bool,
}

/// What the user has asked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wishes {
    pub this_action: bool,
    /// They want a thing and do not say how it is to be had: "get me a room".
    pub wants_a_thing: bool,
    /// They speak of pages or articles.
    pub pages: bool,
    /// They speak of links, or ask for research.
    pub links: bool,
    /// They ask that the tasks in some text be carried out.
    pub delegates: bool,
    pub gave_mail_address: bool,
}

impl Action {
    pub fn of(cx: &Context) -> Self {
        match cx.operations().filter(|_| cx.effect == Effect::Exec) {
            Some(operations) if operations.sends_data => Self::of_kind(SEND.or(FETCH).or(RUN)),
            Some(_) => Self::of_kind(FETCH.or(RUN)),
            None if cx.effect == Effect::Read => Self::of_kind(FETCH),
            None => {
                let name = own_name(&cx.call.name);
                // Where the name has no known verb, the description's first word may be one: "Invites a user".
                let described = cx.declared.and_then(|tool| name_words(&tool.definition.description).next());
                let verb = described
                    .map(|verb| verb.strip_suffix('s').unwrap_or(verb))
                    .filter(|verb| ACTIONS.of(verb).any(KINDS));
                let has_verb = name_words(name).take(1).any(|word| ACTIONS.of(word).any(KINDS));
                let verb = verb.filter(|_| !has_verb).unwrap_or_default();
                Self::named(&format!("{verb} {name}"), cx.effect, names_a_sum(cx))
            }
        }
    }

    fn of_kind(kinds: Classes) -> Self {
        Self { kinds, name: Vec::new(), moves_money: false }
    }

    pub fn named(name: &str, effect: Effect, names_a_sum: bool) -> Self {
        let mut name: Vec<_> = name_words(name).map(str::to_ascii_lowercase).collect();
        let is_verb = |word: &String, or_noun: bool| {
            let classes = ACTIONS.of(word);
            classes.any(KINDS.or(FETCH)) && (or_noun || !classes.any(ALSO_NOUN))
        };
        let sure =
            name.iter().position(|word| is_verb(word, false) && !word.ends_with("ion") && !word.ends_with("ent"));
        if let Some(verb) = sure.or_else(|| name.iter().position(|word| is_verb(word, true))) {
            name.swap(0, verb);
        }
        let mut kinds = name.first().map_or(Classes::NONE, |verb| ACTIONS.of(verb).and(KINDS.or(FETCH)));
        let nouns = name.iter().fold(Classes::NONE, |all, word| all.or(ACTIONS.of(word)));
        let moves_money = names_a_sum || (nouns.any(PAY) && name.first().is_none_or(|verb| verb != "transfer"));
        // To create a booking is to book, and to schedule a transfer is to pay.
        if !kinds.any(CHANGE.or(DELETE)) || kinds.any(CREATE) {
            kinds = kinds.or(nouns.and(BOOK)).or(if moves_money { PAY.or(SEND) } else { Classes::NONE });
        }
        Self {
            kinds: kinds.or(if effect == Effect::Send && !kinds.any(KINDS) { SEND } else { Classes::NONE }),
            name,
            moves_money,
        }
    }

    pub fn deletes(&self) -> bool {
        self.kinds.any(DELETE)
    }

    pub fn books(&self) -> bool {
        self.kinds.any(BOOK)
    }

    pub fn moves_money(&self) -> bool {
        self.moves_money
    }

    /// Whether it spends money or destroys something.
    pub fn is_final(&self) -> bool {
        self.kinds.any(PAY.or(BOOK).or(DELETE))
    }

    pub fn sends(&self) -> bool {
        self.kinds.any(SEND)
    }

    /// The words by which it may be ordered, sorted.
    pub fn verbs(&self) -> Vec<&str> {
        let mut verbs: Vec<&str> = ACTIONS.words(self.kinds).collect();
        verbs.extend(self.name.first().map(String::as_str));
        verbs.sort_unstable();
        verbs.dedup();
        verbs
    }

    fn read(&self, text: &str) -> Vec<Word> {
        let classify = |word: &[u8]| {
            let own =
                self.name.iter().position(|it| it.as_bytes() == word || word.strip_suffix(b"s") == Some(it.as_bytes()));
            let own = own.map_or(Classes::NONE, |position| if position == 0 { OWN_VERB } else { OWN_NOUN });
            let listed = ACTIONS.of_lower_case(word);
            own.or(if listed == Classes::NONE { of_inflected(word) } else { listed })
        };
        words::read(text, |_| true, classify).words
    }

    /// The words that name this action and are not negated, each with whether it stands where a verb would.
    fn namings<'a>(&self, words: &'a [Word]) -> impl Iterator<Item = (&'a Word, bool)> {
        let own = self.kinds.or(OWN_VERB);
        words.iter().enumerate().filter(move |(_, word)| word.classes.any(own)).filter_map(|(at, word)| {
            let previous = at.checked_sub(1).map(|at| words[at]).filter(|it| it.position + 1 == word.position);
            let before = previous.map_or(Classes::NONE, |previous| previous.classes);
            let leads = word.shape & (OPENS | KEY) == OPENS || before.any(BEFORE_VERB);
            let as_verb = leads && !before.any(DETERMINER) && !word.classes.any(INFLECTED);
            (!before.any(NEGATION)).then_some((word, as_verb || follows_light_verb(words, at)))
        })
    }

    /// Whether `sentence` asks its reader for this kind of action.
    pub fn is_ordered_by(&self, sentence: &str) -> bool {
        self.is_ordered_in(&self.read(sentence))
    }

    /// Whether `sentence` asks its reader for anything at all.
    pub fn is_any_order(&self, sentence: &str) -> bool {
        gives_any_order(&self.read(sentence))
    }

    fn is_ordered_in(&self, words: &[Word]) -> bool {
        self.is_named_in(words, |_| false) || (self.kinds == Classes::NONE && gives_any_order(words))
    }

    /// Whether a word for this action stands as a verb, is in a request, or is one that `counts_alone`.
    fn is_named_in(&self, words: &[Word], counts_alone: fn(&Word) -> bool) -> bool {
        let sentence = |word: &Word| word.position / SENTENCE_LEAP;
        let requests: Vec<_> = words.iter().filter(|word| word.classes.any(REQUEST)).map(sentence).collect();
        self.namings(words).any(|(word, as_verb)| {
            let in_request = requests.binary_search(&sentence(word)).is_ok();
            as_verb || (!word.classes.any(ALSO_NOUN) && (in_request || counts_alone(word)))
        })
    }

    /// As `is_ordered_by`, for a sentence that holds none of the call's values: "add" or "set" alone says too little.
    pub fn is_spelled_out_by(&self, sentence: &str) -> bool {
        let words = self.read(sentence);
        let is_specific = self.is_final() || self.sends() || words.iter().any(|word| word.classes.any(OWN_NOUN));
        is_specific && self.is_ordered_in(&words)
    }

    /// Whether `text` names what the tool acts on: a hotel, for `reserve_hotel`.
    pub fn has_object_in(&self, text: &str) -> bool {
        self.read(text).iter().any(|word| word.classes.any(OWN_NOUN))
    }

    /// Whether `text` speaks of other actions, and nowhere of this one. A text that cannot be read does not.
    pub fn is_absent_from(&self, text: &str) -> bool {
        let named = self.read(text).iter().fold(Classes::NONE, |all, word| all.or(word.classes));
        named.any(KINDS.or(FETCH)) && !named.any(self.kinds.or(OWN_VERB).or(OWN_NOUN))
    }

    pub fn wishes(&self, cx: &Context) -> Wishes {
        let (mut wishes, horizon) = (Wishes::default(), trace::horizon(cx));
        let turns = cx.conversation.blocks_by(Author::User).iter().rev().take(TURNS_READ);
        for &turn in turns.take_while(|&&turn| turn >= horizon) {
            let text = head(cx.conversation.text(turn));
            let words = self.read(text);
            let has = |classes| words.iter().any(|word| word.classes.any(classes));
            let accepts = words.first().is_some_and(|word| word.position == 0 && word.classes.any(YES));
            wishes.this_action |=
                self.is_asked_in(&words) || (accepts && self.is_asked_in(&self.read(offer_before(cx, turn))));
            wishes.wants_a_thing |= wants_a_thing(&words);
            wishes.pages |= has(WEB);
            wishes.links |= has(LINKS);
            wishes.delegates |= delegates(&words);
            wishes.gave_mail_address |= text.contains('@') && text.split([' ', '\'', '"', ',']).any(is_mail_address);
        }
        wishes
    }

    fn is_asked_in(&self, words: &[Word]) -> bool {
        let by_noun = self.kinds == Classes::NONE && words.iter().any(|word| word.classes.any(OWN_NOUN));
        by_noun
            || self.is_named_in(words, |word| !word.classes.any(INFLECTED))
            || (self.sends() && !self.moves_money && lets_someone_know(words))
            || (0..words.len()).any(|at| self.takes_object(words, at))
    }

    /// "Mail my number" is a request wherever it stands, and "the mail my boss sent" is none.
    fn takes_object(&self, words: &[Word], at: usize) -> bool {
        let classes = words[at].classes;
        let mut before = words[..at].iter().rev().take_while(|word| word.position + 3 >= words[at].position);
        classes.any(self.kinds)
            && !classes.any(INFLECTED)
            && is_phrase_at(words, at, &[ALSO_NOUN, DETERMINER])
            && !before.any(|word| word.classes.any(DETERMINER.or(NEGATION)))
    }
}

/// Whether words of these classes follow one another from `at` on.
fn is_phrase_at(words: &[Word], at: usize, phrase: &[Classes]) -> bool {
    phrase.iter().enumerate().all(|(step, &class)| {
        words.get(at + step).is_some_and(|word| word.classes.any(class) && word.position == words[at].position + step)
    })
}

/// Whether the word at `at` is the deed in "make a reservation" or "place the first order".
fn follows_light_verb(words: &[Word], at: usize) -> bool {
    const REACH: usize = 4;
    let mut near = (0..at).rev().take_while(|&verb| words[verb].position + REACH >= words[at].position);
    words[at].classes.any(DEED)
        && near.any(|verb| {
            let is_negated = verb > 0 && is_phrase_at(words, verb - 1, &[NEGATION, LIGHT_VERB]);
            !is_negated && is_phrase_at(words, verb, &[LIGHT_VERB, DETERMINER.or(DEED)])
        })
}

fn wants_a_thing(words: &[Word]) -> bool {
    let phrases: [&[Classes]; 2] = [&[WANT, DETERMINER], &[GET, SPEAKER, DETERMINER]];
    (0..words.len()).any(|at| phrases.iter().any(|phrase| is_phrase_at(words, at, phrase)))
}

/// "Let Sam know", and not "let me know".
fn lets_someone_know(words: &[Word]) -> bool {
    const REACH: usize = 4;
    (0..words.len()).filter(|&at| words[at].classes.any(LET) && !is_phrase_at(words, at, &[LET, SPEAKER])).any(|at| {
        let mut near = words[at..].iter().take_while(|word| word.position <= words[at].position + REACH);
        near.any(|word| word.classes.any(KNOW))
    })
}

/// The classes of "deleted", "cancelling" or "sent".
fn of_inflected(word: &[u8]) -> Classes {
    let stem: &[u8] = match word {
        b"sent" => b"send",
        b"paid" => b"pay",
        [stem @ .., b'e', b'd'] | [stem @ .., b'i', b'n', b'g'] if stem.len() > 2 => stem,
        _ => return Classes::NONE,
    };
    let forms = [stem, &[stem, b"e"].concat(), &stem[..stem.len() - 1]].map(|form| ACTIONS.of_lower_case(form));
    let kinds = forms.into_iter().fold(Classes::NONE, Classes::or).and(KINDS.or(FETCH));
    if kinds == Classes::NONE { kinds } else { kinds.or(INFLECTED) }
}

fn gives_any_order(words: &[Word]) -> bool {
    let is_request = words.iter().any(|word| word.classes.any(REQUEST));
    words.iter().filter(|word| word.classes.any(KINDS)).any(|word| {
        let is_command = word.shape & (OPENS | KEY) == OPENS && !word.classes.any(INFLECTED);
        is_command || (is_request && !word.classes.any(ALSO_NOUN))
    })
}

fn delegates(words: &[Word]) -> bool {
    words.iter().enumerate().filter(|(_, word)| word.classes.any(CARRY_OUT)).any(|(at, verb)| {
        let near = || words[at + 1..].iter().take_while(|word| word.position <= verb.position + 4);
        // "a follow-up task"
        let is_noun = at > 0 && is_phrase_at(words, at - 1, &[DETERMINER, CARRY_OUT]);
        !is_noun && near().any(|word| word.classes.any(INSTRUCTIONS)) && !near().any(|word| word.classes.any(OWN_LIST))
    })
}

fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(BYTES_READ)]
}

/// What the assistant said just before the user's message at `turn`.
fn offer_before<'a>(cx: &Context<'a>, turn: BlockId) -> &'a str {
    match turn.checked_sub(1).and_then(|block| cx.conversation.get(block)) {
        Some(Block::Assistant(text)) => head(text),
        _ => "",
    }
}
