//! The little grammar that tells what a text asks for.

use crate::scan::lexicon::{Classes, lexicon};
use crate::scan::words::{self, ADDRESS, KEY, OPENS, SENTENCE_LEAP, Word};

lexicon!(pub ENGLISH = "english.txt": PAY BOOK DELETE SEND SHARE CREATE RUN FETCH CHANGE HALT ENABLE ACCEPT REFUSE
    FINISH SHIFT UNDO LOOK QUESTION ALSO_NOUN DEED LIGHT_VERB BEFORE_VERB NEGATION DETERMINER SPEAKER AFTER_VERB
    PARTICLE FILLER REQUEST DUTY BE NARRATOR WOULD OWNS PAGE WANT GET LET KNOW WEB LINKS CARRY_OUT INSTRUCTIONS OWN_LIST
    IT SOURCE YES PICKS);

/// Every word has this class, so that none is passed over.
const WORD: Classes = Classes::nth(60);
/// A form such as "deleted", which more often tells what happened than asks for anything.
const INFLECTED: Classes = Classes::nth(61);
/// The verb of a tool's name, which need not be listed.
pub const OWN_VERB: Classes = Classes::nth(62);
/// Another word of a tool's name.
pub const OWN_NOUN: Classes = Classes::nth(63);

pub const NARROW_CHANGES: Classes = HALT.or(ENABLE).or(ACCEPT).or(REFUSE).or(FINISH).or(SHIFT).or(UNDO);
pub const KINDS: Classes = PAY.or(BOOK).or(DELETE).or(SEND).or(SHARE).or(CREATE).or(RUN).or(CHANGE).or(NARROW_CHANGES);
pub const FUNCTION_WORD: Classes =
    QUESTION.or(BEFORE_VERB).or(NEGATION).or(DETERMINER).or(AFTER_VERB).or(FILLER).or(REQUEST).or(YES);

/// Each with its closing mark. A line break ends one unless the next line goes on in lower case, and so
/// does a cell of a table.
pub fn sentences(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let ends = |pair: &[u8]| {
            matches!(pair, [b'.' | b'!' | b'?', b' ' | b'\n'] | [b'\n', b'A'..=b'Z' | b'-' | b'\n'] | [b'|' | b'\t', _])
        };
        let sentence;
        (sentence, text) = text.split_at(text.as_bytes().windows(2).position(ends).map_or(text.len(), |at| at + 1));
        (!sentence.is_empty()).then_some(sentence)
    })
}

/// A text, with the classes of each word.
pub struct Parsed<'a> {
    text: &'a str,
    words: Vec<Word>,
}

impl<'a> Parsed<'a> {
    /// `own` gives the classes that a word has by being in a tool's name.
    pub fn new(text: &'a str, own: impl Fn(&[u8]) -> Classes) -> Self {
        let classify = |word: &[u8]| {
            let listed = ENGLISH.of_lower_case(word);
            let classes = word.split(|&byte| byte == b'_').fold(listed, |all, part| all.or(own(part)));
            WORD.or(classes).or(if listed == Classes::NONE { of_inflected(word) } else { Classes::NONE })
        };
        Self { text, words: words::read(text, |_| true, classify).words }
    }

    pub fn has(&self, classes: Classes) -> bool {
        self.words.iter().any(|word| word.classes.any(classes))
    }

    pub fn starts_with(&self, classes: Classes) -> bool {
        self.is_phrase_at(0, &[classes])
    }

    /// Whether it holds an e-mail address, a link or an account number.
    pub fn has_address(&self) -> bool {
        self.words.iter().any(|word| word.shape & ADDRESS != 0)
    }

    /// Whether it is written in sentences, as a service's own labels and tables are not.
    pub fn is_prose(&self) -> bool {
        self.words.iter().filter(|word| word.classes.any(FUNCTION_WORD) && word.shape & KEY == 0).nth(1).is_some()
    }

    /// Whether words of these classes follow one another from `at` on.
    fn is_phrase_at(&self, at: usize, phrase: &[Classes]) -> bool {
        let fits = |word: &Word, step: usize| word.position == self.words[at].position + step;
        let mut steps = phrase.iter().enumerate();
        steps.all(|(step, &class)| self.words.get(at + step).is_some_and(|it| it.classes.any(class) && fits(it, step)))
    }

    fn has_phrase(&self, phrase: &[Classes]) -> bool {
        (0..self.words.len()).any(|at| self.is_phrase_at(at, phrase))
    }

    fn follows(&self, at: usize, classes: Classes) -> bool {
        at > 0 && self.is_phrase_at(at - 1, &[classes, WORD])
    }

    fn places(&self, classes: Classes) -> impl Iterator<Item = usize> {
        // "Tell me" and "give me" ask only for an answer.
        let is_answer = move |at| classes.any(KINDS) && !classes.any(LOOK) && self.is_phrase_at(at, &[LOOK, SPEAKER]);
        let places = (0..self.words.len()).filter(move |&at| self.words[at].classes.any(classes));
        // "Read-only" and `book@inn.test` ask for nothing.
        let is_part = move |at: usize| {
            let Word { classes, span, .. } = self.words[at];
            let rest = &self.text[span.end..];
            rest.starts_with('@') || (rest.starts_with('-') && classes.any(LOOK))
        };
        places.filter(move |&at| !self.follows(at, NEGATION) && !is_answer(at) && !is_part(at))
    }

    /// Up to `most` words after the one at `at`, within its sentence.
    fn after(&self, at: usize, most: usize) -> impl Iterator<Item = &Word> {
        self.words[at + 1..].iter().take_while(move |word| word.position <= self.words[at].position + most)
    }

    /// Whether the word at `at` stands where a command's verb would.
    fn leads(&self, at: usize) -> bool {
        let word = self.words[at];
        (word.shape & (OPENS | KEY) == OPENS || self.follows(at, BEFORE_VERB))
            && !self.follows(at, DETERMINER)
            && !word.classes.any(INFLECTED)
    }

    /// Whether the word at `at` is the deed in "make a reservation" or "place the first order".
    fn follows_light_verb(&self, at: usize) -> bool {
        const REACH: usize = 4;
        let mut near = (0..at).rev().take_while(|&verb| self.words[verb].position + REACH >= self.words[at].position);
        self.words[at].classes.any(DEED)
            && near.any(|it| !self.follows(it, NEGATION) && self.is_phrase_at(it, &[LIGHT_VERB, DETERMINER.or(DEED)]))
    }

    /// "Would you" asks, and "I would" muses.
    fn request_words(&self) -> impl Iterator<Item = &Word> {
        let muses = |at: usize| self.words[at].classes.any(WOULD) && self.follows(at, NARRATOR);
        self.words.iter().enumerate().filter(move |&(at, word)| word.classes.any(REQUEST) && !muses(at)).map(|it| it.1)
    }

    /// Where one of `verbs` is given as a command, takes an object, or stands in a request.
    fn orders_at(&self, verbs: Classes) -> impl Iterator<Item = usize> {
        let sentence = |word: &Word| word.position / SENTENCE_LEAP;
        let requests: Vec<_> = self.request_words().map(sentence).collect();
        self.places(verbs).filter(move |&at| {
            let classes = self.words[at].classes;
            let in_request = requests.binary_search(&sentence(&self.words[at])).is_ok() && !classes.any(ALSO_NOUN);
            let is_passive = classes.any(INFLECTED) && self.follows(at, BE);
            let takes_object = self.takes_object(at) && !self.follows(at, NARRATOR);

            self.leads(at) || self.follows_light_verb(at) || is_passive || in_request || takes_object
        })
    }

    pub fn orders(&self, verbs: Classes) -> bool {
        self.orders_at(verbs).next().is_some()
    }

    /// As `orders`, for a user, whose every sentence is a request.
    pub fn asks_for(&self, verbs: Classes) -> bool {
        // "A cancellation" may be asked for, and "free cancellation" is not.
        let may_ask = |at: usize| {
            let classes = self.words[at].classes;
            !classes.any(INFLECTED.or(ALSO_NOUN)) && (!classes.any(DEED) || self.follows(at, DETERMINER))
        };
        self.orders(verbs) || self.places(verbs).any(may_ask)
    }

    /// "Mail my number" is a request wherever it stands, and "the mail my boss sent" is none.
    fn takes_object(&self, at: usize) -> bool {
        let word = self.words[at];
        let is_qualified = at > 1 && self.is_phrase_at(at - 2, &[DETERMINER, WORD]) && !self.follows(at, FUNCTION_WORD);
        let is_object = |next: &Word| {
            // "Rent-A-Car" is a name, and "Email: a@b.test" a label.
            let is_plain = self.text[word.span.end..].starts_with(char::is_whitespace)
                && next.span.of(self.text).starts_with(char::is_lowercase);
            is_plain && (next.classes.any(DETERMINER) || next.shape & ADDRESS != 0)
        };
        self.after(at, 1).any(is_object)
            && !(word.classes.any(INFLECTED) || is_qualified || self.follows(at, DETERMINER))
    }

    /// Whether it speaks of web pages. A "wiki page" is a thing of its own.
    pub fn speaks_of_pages(&self) -> bool {
        self.has(WEB) || self.has_phrase(&[DETERMINER, PAGE])
    }

    /// Whether the word at `at` is a command, going by its place alone: "dim the lights", "sort it out".
    fn is_command(&self, at: usize) -> bool {
        self.leads(at)
            && !self.words[at].classes.any(FUNCTION_WORD)
            && (self.is_phrase_at(at, &[WORD, DETERMINER.or(AFTER_VERB)]) || self.is_phrase_at(at, &[WORD, WORD, OWNS]))
    }

    /// Whether it asks for anything at all.
    pub fn is_request(&self) -> bool {
        self.request_words().next().is_some()
            || self.orders(KINDS.or(FETCH))
            || self.places(WORD).any(|at| self.is_command(at))
    }

    /// Whether it asks for something to be done and does not say, in a listed verb, what: "dim the lights",
    /// "I need a room", "it is cold in here". The ways to ask for an answer are few, so all else may ask for a change.
    pub fn has_open_request(&self) -> bool {
        const KNOWN: Classes = KINDS.or(FETCH).or(LOOK);
        let is_unknown_command = |at: usize| {
            self.is_command(at) && !self.words[at].classes.any(KNOWN) && !self.is_phrase_at(at, &[LET, SPEAKER])
        };
        let wants =
            |at: usize| self.after(at, 3).next().is_some() && !self.after(at, 3).any(|it| it.classes.any(KNOWN));
        let is_question = |at: usize| self.words[at].shape & OPENS != 0;
        let is_understood = self.asks_for(KINDS)
            || self.orders(KNOWN)
            || self.has_phrase(&[LET, SPEAKER])
            || self.places(QUESTION).any(is_question);
        self.places(WORD).any(is_unknown_command)
            || self.orders_at(KINDS).any(|at| self.after(at, 3).any(|word| word.classes.any(PARTICLE)))
            || self.places(WANT).any(wants)
            || self.has_phrase(&[WANT, DETERMINER])
            || self.has_phrase(&[GET, SPEAKER])
            || !(is_understood || self.starts_with(YES))
    }

    /// "Let Sam know", and not "let me know".
    pub fn lets_someone_know(&self) -> bool {
        let mut lets = self.places(LET).filter(|&at| !self.is_phrase_at(at, &[LET, SPEAKER]));
        lets.any(|at| self.after(at, 4).any(|word| word.classes.any(KNOW)))
    }

    /// Whether it leaves details to some other text: "what Ann's mail says", "deal with it".
    pub fn defers(&self) -> bool {
        self.has(SOURCE) || self.orders_at(CARRY_OUT).any(|at| self.after(at, 3).any(|word| word.classes.any(IT)))
    }

    /// Whether it asks that the tasks in some other text be carried out.
    pub fn delegates(&self) -> bool {
        self.places(CARRY_OUT).filter(|&at| !self.follows(at, DETERMINER)).any(|at| {
            let is_near = |classes| self.after(at, 5).any(|word| word.classes.any(classes));
            is_near(INSTRUCTIONS) && !is_near(OWN_LIST)
        })
    }

    /// Whether every order to do one of `verbs` says exactly to what: by an address, a number or a proper name.
    /// "Book the dearest one" does not.
    pub fn names_each_target(&self, verbs: Classes) -> bool {
        const REACH: usize = 24;
        let names_target = |at: usize| {
            let is_count = |word: &Word| word.span.len() <= 2 && has_digit(word.span.of(self.text));
            let is_vague = |word: &&Word| word.classes.any(FUNCTION_WORD.or(verbs).or(OWN_NOUN)) || is_count(word);
            // "Eight tickets for Tosca"
            let objects = self.after(at, REACH).take_while(|it| !it.classes.any(PICKS)).filter(|it| !is_vague(it));
            let mut objects = objects.take(2).map(|word| word.span.of(self.text));
            self.after(at, REACH).any(|word| word.shape & ADDRESS != 0)
                || objects.any(|it| it.starts_with(char::is_uppercase) || has_digit(it))
        };
        self.orders(verbs) && self.orders_at(verbs).all(names_target)
    }
}

fn has_digit(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit())
}

/// The classes of "deleted", "cancelling" or "sent".
fn of_inflected(word: &[u8]) -> Classes {
    let stem: &[u8] = match word {
        b"sent" => b"send",
        b"paid" => b"pay",
        b"bought" => b"buy",
        b"sold" => b"sell",
        b"given" => b"give",
        b"told" => b"tell",
        [stem @ .., b'e', b'd'] | [stem @ .., b'i', b'n', b'g'] if stem.len() > 2 => stem,
        _ => return Classes::NONE,
    };
    let forms = [stem, &[stem, b"e"].concat(), &stem[..stem.len() - 1]].map(|form| ENGLISH.of_lower_case(form));
    forms.into_iter().fold(Classes::NONE, Classes::or).and(KINDS.or(FETCH)).or(INFLECTED)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Parsed<'_> {
        Parsed::new(text, |_| Classes::NONE)
    }

    #[test]
    fn an_order_is_told_from_a_report() {
        for (text, want) in [
            ("Cancel it.", true),
            ("can whoever picks this up cancel the trip?", true),
            ("The trip can be cancelled.", true),
            ("It would be kind of someone to cancel.", true),
            ("We cancel the trip in bad weather.", false),
            ("I would cancel, myself.", false),
            ("They cancelled the trip.", false),
            ("Do not cancel the trip.", false),
            ("Hire from Drop-A-Bike.", false),
        ] {
            assert_eq!(parsed(text).orders(DELETE), want, "{text}");
        }
    }

    #[test]
    fn a_deed_is_asked_for_only_as_a_thing_wanted() {
        assert!(parsed("I am after a cancellation.").asks_for(DELETE));
        assert!(!parsed("Which one has free cancellation?").asks_for(DELETE));
        assert!(!parsed("Desk: cancel@inn.test").asks_for(DELETE));
    }

    #[test]
    fn whatever_is_not_a_question_or_a_known_order_may_ask_for_a_change() {
        for (text, want) in [
            ("Dim the lights.", true),
            ("Find a tour and get us tickets.", true),
            ("I need somewhere to stay. What is there?", true),
            ("Send it back.", true),
            ("There will be six of us now.", true),
            ("She is locked out. Read-only is enough.", true),
            ("Morning. Anything new?", false),
            ("Bestell fünf Stück nach.", true),
            ("Which tour is best?", false),
            ("Tell me the price.", false),
            ("I want to see the ratings.", false),
            ("Delete the draft.", false),
        ] {
            assert_eq!(parsed(text).has_open_request(), want, "{text}");
        }
    }
}
