//! What kind of action a call is, and the words by which a text may speak of it.

use super::destinations::{names_a_sum, objects};
use super::effect::own_name;
use super::english::{
    ALSO_NOUN, BOOK, CHANGE, CREATE, DELETE, ENGLISH, FETCH, KINDS, NARROW_CHANGES, OWN_NOUN, OWN_VERB, PAY, Parsed,
    RUN, SEND, SHARE,
};
use super::stems::{Initials, Stem, content_words};
use crate::guard::Context;
use crate::policy::Effect;
use crate::scan::lexicon::{Classes, name_words};

pub struct Action {
    kinds: Classes,
    /// The words of its name, the verb first, and of what its arguments are named for. In lower case.
    name: Vec<(String, Stem)>,
    moves_money: bool,
}

impl Action {
    pub fn of(cx: &Context) -> Self {
        match cx.operations().filter(|_| cx.effect == Effect::Exec) {
            Some(operations) if operations.sends_data => Self::of_kind(SEND.or(FETCH).or(RUN)),
            Some(_) => Self::of_kind(FETCH.or(RUN)),
            None if cx.effect == Effect::Read => Self::of_kind(FETCH),
            None => {
                let mut action = Self::named(own_name(&cx.call.name), cx.effect, names_a_sum(cx));
                // Where the name has no known verb, the description's first word may be one: "Invites a user".
                let described = cx.declared.and_then(|tool| name_words(&tool.definition.description).next());
                if let Some(verb) = described.filter(|_| !action.verb_kinds().any(KINDS)) {
                    action.kinds = action.kinds.or(ENGLISH.of(verb.strip_suffix('s').unwrap_or(verb)).and(KINDS));
                }
                action.name.extend(objects(cx).map(|word| (word.to_ascii_lowercase(), Stem::of(word))));
                action
            }
        }
    }

    fn of_kind(kinds: Classes) -> Self {
        Self { kinds, name: Vec::new(), moves_money: false }
    }

    pub fn named(name: &str, effect: Effect, names_a_sum: bool) -> Self {
        let mut name: Vec<_> = name_words(name).flat_map(content_words).map(str::to_ascii_lowercase).collect();
        let is_verb = |word: &String, or_noun: bool| {
            let classes = ENGLISH.of(word);
            classes.any(KINDS.or(FETCH)) && (or_noun || !classes.any(ALSO_NOUN))
        };
        let sure =
            name.iter().position(|word| is_verb(word, false) && !word.ends_with("ion") && !word.ends_with("ent"));
        if let Some(verb) = sure.or_else(|| name.iter().position(|word| is_verb(word, true))) {
            name.swap(0, verb);
        }
        let mut kinds = name.first().map_or(Classes::NONE, |verb| ENGLISH.of(verb).and(KINDS.or(FETCH)));
        let nouns = name.iter().fold(Classes::NONE, |all, word| all.or(ENGLISH.of(word)));
        let moves_money = names_a_sum || (nouns.any(PAY) && name.first().is_none_or(|verb| verb != "transfer"));
        // To create a booking is to book, and to schedule a transfer is to pay.
        if !kinds.any(CHANGE.or(NARROW_CHANGES).or(DELETE)) || kinds.any(CREATE) {
            kinds = kinds.or(nouns.and(BOOK)).or(if moves_money { PAY.or(SEND) } else { Classes::NONE });
        }
        Self {
            kinds: kinds.or(if effect == Effect::Send && !kinds.any(KINDS) { SEND } else { Classes::NONE }),
            name: name.into_iter().map(|word| (word.clone(), Stem::of(word))).collect(),
            moves_money,
        }
    }

    fn verb_kinds(&self) -> Classes {
        self.name.first().map_or(Classes::NONE, |(verb, _)| ENGLISH.of(verb))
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

    /// The classes of the verbs that ask for it by themselves. "Add", "set" and "start" need their object.
    pub fn plain_verbs(&self) -> Classes {
        let sends = self.verb_kinds().any(SEND) && !self.moves_money;
        let plain = PAY.or(BOOK).or(DELETE).or(SHARE).or(FETCH).or(NARROW_CHANGES);
        self.kinds.and(if sends { plain.or(SEND) } else { plain }).or(OWN_VERB)
    }

    pub fn sends(&self) -> bool {
        self.kinds.any(SEND)
    }

    /// The classes of the verbs that stand for it. To close a ticket is to update it.
    pub fn verbs(&self) -> Classes {
        self.kinds.or(OWN_VERB).or(if self.kinds.any(CHANGE) { NARROW_CHANGES } else { Classes::NONE })
    }

    /// The listed words for its kind, sorted.
    pub fn synonyms(&self) -> Vec<&'static str> {
        let mut verbs: Vec<_> = ENGLISH.words(self.kinds).collect();
        verbs.sort_unstable();
        verbs
    }

    /// Its own words, the verb first.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.name.iter().map(|(word, _)| word.as_str())
    }

    pub fn read<'a>(&self, text: &'a str) -> Parsed<'a> {
        let initials: Initials = self.words().collect();
        Parsed::new(text, |word| {
            if !initials.has(word) {
                return Classes::NONE;
            }
            let stem = Stem::of(word);
            // "Prescribe" for `prescription`, and "repository" for `repo`.
            let is_akin = |own: &str| {
                let common = own.bytes().zip(word).take_while(|(a, b)| a == *b).count();
                common >= 6 || (common == own.len() && common > 3 && word.len() > common + 4)
            };
            match self.name.iter().position(|(own, its_stem)| *its_stem == stem || is_akin(own)) {
                Some(0) => OWN_VERB,
                Some(_) => OWN_NOUN,
                None => Classes::NONE,
            }
        })
    }

    /// The classes of the verbs by which an outsider may order it: any, if its kind is not known.
    pub fn order_verbs(&self) -> Classes {
        self.verbs().or(if self.kinds == Classes::NONE { KINDS } else { Classes::NONE })
    }

    pub fn is_ordered_in(&self, text: &Parsed) -> bool {
        text.orders(self.order_verbs())
    }

    /// Whether a user's `text` asks for this action by one of `verbs`.
    pub fn is_asked_in(&self, text: &Parsed, verbs: Classes) -> bool {
        text.asks_for(verbs) || (verbs.any(SEND) && !self.moves_money && text.lets_someone_know())
    }
}
