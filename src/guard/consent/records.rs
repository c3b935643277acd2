//! What the tool results know of a value: its rivals, and the fields by which people name each.

use std::ops::Range;

use foldhash::HashMap;

use super::gist::network::knows;
use super::passage::{Gap, Passage};
use super::scanner::terms;
use crate::conversation::{BlockId, Conversation, Field, FieldMatch};
use crate::policy::consent::{Lexicon, List, Lists, Term};

/// Members of a family, one bit for each.
pub type Members = u128;
const MOST_MEMBERS: usize = Members::BITS as usize;
/// How many fields are looked at in the search for rivals, newest first.
pub const MOST_FIELDS: usize = 512;
const LONGEST_ALIAS: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The value itself, or a field that names it by itself: a product's name.
    Name,
    /// A word of such a name, not the last: "jigsaw" may mean the puzzle, but is too loose to count against others.
    Part,
    /// A nested field, which only tells apart things that were named: a colour.
    Trait,
    /// A nested field that holds a yes or a no, named by its key.
    Flag(bool),
}

#[derive(Debug)]
struct Alias {
    terms: Vec<Term>,
    kind: Kind,
    /// A word that must stand beside an alias too short to mean anything alone: size 8.
    beside: Option<Term>,
    holders: Members,
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub words: Range<usize>,
    pub kind: Kind,
    pub holders: Members,
}

/// The members that one tool returned, such as the things that a customer owns, as against all that a shop sells.
#[derive(Clone, Copy, Debug, Default)]
pub struct Kin {
    /// Those in the record that the call is about, and those in any other.
    pub in_subject: Members,
    pub elsewhere: Members,
}

impl Kin {
    pub fn all(self) -> Members {
        self.in_subject | self.elsewhere
    }
}

/// The values that could stand in one argument.
#[derive(Debug, Default)]
pub struct Family {
    members: Vec<String>,
    aliases: HashMap<Term, Vec<Alias>>,
    sources: Vec<(String, Kin)>,
    pub has_aliases: bool,
    /// The key of the fields that hold its members, including those that it had no room for.
    pub key: Option<String>,
}

impl Family {
    pub fn member(&self, value: &str) -> Members {
        self.members.iter().position(|member| *member == value).map_or(0, |at| 1 << at)
    }

    /// Whether this field's value would be a member, had there been room.
    pub fn left_out(&self, field: Field) -> bool {
        self.key.is_some()
            && field.key() == self.key.as_deref()
            && field.text().is_some_and(|text| self.member(text) == 0)
    }

    pub fn everyone(&self) -> Members {
        !Members::MAX.unbounded_shl(self.members.len() as u32)
    }

    /// Adds a value, named by itself. 0 if the family is full.
    pub fn enrol(&mut self, lexicon: &Lexicon, value: &str) -> Members {
        let known = self.member(value);
        if known != 0 || self.members.len() == MOST_MEMBERS || value.len() > LONGEST_ALIAS {
            return known;
        }
        self.members.push(value.to_owned());
        let member = 1 << (self.members.len() - 1);
        // A state's code or a small number would be seen everywhere.
        if value.len() > 2 {
            self.alias(terms(lexicon, value), Kind::Name, None, member);
        }
        member
    }

    /// The record at `found` and all that are identified by the same key, each named by its `called` fields.
    pub fn of_records<'a>(
        lexicon: &Lexicon,
        conversation: &'a Conversation,
        found: &FieldMatch<'a>,
        called: &[String],
        is_subject: impl Fn(BlockId) -> bool,
    ) -> Option<Self> {
        let (own, mut family) = (found.field, Self { has_aliases: true, ..Self::default() });
        let key = own.key().filter(|_| !found.is_key);
        let identify = |record: Field<'a>| Some((key.map_or(record.key(), |key| record.get(key)?.text())?, record));
        let record = own.record()?;
        let like = key.into_iter().flat_map(|key| conversation.fields_named(key)).take(MOST_FIELDS);
        let mut afar: Vec<_> = like.filter_map(|field| field.record()).collect();
        afar.sort_by_cached_key(|record| record.tool() != own.tool());
        for (value, record) in [record].into_iter().chain(record.siblings()).chain(afar).filter_map(identify) {
            let known = family.member(value) != 0;
            let fields: Vec<_> = called.iter().filter(|_| !known).flat_map(|path| fields_at(record, path)).collect();
            if !known && fields.is_empty() && record.tool() != own.tool() {
                continue;
            }
            let member = family.enrol(lexicon, value);
            // With some of its kin left out, a name that they share would pass for unambiguous.
            if member == 0 && record.block() == own.block() {
                return None;
            }
            fields.into_iter().filter(|_| member != 0).for_each(|field| family.describe(lexicon, field, member));
            let from_subject = is_subject(record.block());
            let source = family.source(record.tool());
            *(if from_subject { &mut source.in_subject } else { &mut source.elsewhere }) |= member;
        }
        Some(family)
    }

    /// Adds a value that is known only from a list, as kin of what `tool` returned.
    pub fn adopt(&mut self, lexicon: &Lexicon, tool: &str, value: &str) {
        if self.member(value) == 0 {
            let member = self.enrol(lexicon, value);
            self.source(tool).elsewhere |= member;
        }
    }

    fn source(&mut self, tool: &str) -> &mut Kin {
        let at = self.sources.iter().position(|(name, _)| name == tool).unwrap_or_else(|| {
            self.sources.push((tool.to_owned(), Kin::default()));
            self.sources.len() - 1
        });
        &mut self.sources[at].1
    }

    /// The members that a tool returned; without a tool, all of them.
    pub fn kin(&self, tool: Option<&str>) -> Kin {
        let source = self.sources.iter().find(|(name, _)| Some(name.as_str()) == tool);
        source.map_or(Kin { in_subject: 0, elsewhere: Members::MAX }, |(_, kin)| *kin)
    }

    /// The members that share a name with this one, itself included.
    pub fn namesakes(&self, member: Members) -> Members {
        self.aliases_of(member, |kind| kind == Kind::Name).fold(member, |all, alias| all | alias.holders)
    }

    /// How many traits one member has that another lacks.
    pub fn differences(&self, member: Members, other: Members) -> usize {
        let traits = self.aliases_of(member, |kind| matches!(kind, Kind::Trait | Kind::Flag(_)));
        traits.filter(|alias| alias.holders & other == 0).count()
    }

    fn aliases_of(&self, member: Members, is: fn(Kind) -> bool) -> impl Iterator<Item = &Alias> {
        self.aliases.values().flatten().filter(move |alias| alias.holders & member != 0 && is(alias.kind))
    }

    fn describe(&mut self, lexicon: &Lexicon, field: Field, member: Members) {
        let words_of =
            |field: Field| field.text().filter(|text| text.len() <= LONGEST_ALIAS).map(|text| terms(lexicon, text));
        let tells = |word: &Term| word.size() > 3 && !word.is_number() && lexicon.lists_of(*word) == Lists::NONE;
        if let Some(words) = words_of(field) {
            if let [parts @ .., last] = words.as_slice()
                && !parts.is_empty()
            {
                parts
                    .iter()
                    .filter(|word| tells(word))
                    .for_each(|&word| self.alias(vec![word], Kind::Part, None, member));
                if last.size() > 2 && lexicon.lists_of(*last) == Lists::NONE && !last.is_number() {
                    self.alias(vec![*last], Kind::Name, None, member);
                }
            }
            if let Some(head) = words.last().and_then(|&last| head_of_compound(last)) {
                self.alias(vec![head], Kind::Part, None, member);
            }
            // A round figure could be any sum, but it tells apart "the gift card with $60".
            let is_round = matches!(words[..], [figure] if figure.is_number() && figure.size() <= 3);
            return self.alias(words, if is_round { Kind::Trait } else { Kind::Name }, None, member);
        }
        for leaf in field.leaves().take(MOST_MEMBERS) {
            let Some(words) = words_of(leaf) else { continue };
            let key = || terms(lexicon, leaf.name().unwrap_or_default());
            match (leaf.text().and_then(as_flag), words.as_slice()) {
                (Some(flag), _) => self.alias(key(), Kind::Flag(flag), None, member),
                (None, [short])
                    if short.size() <= 2
                        && (short.is_number() || short.size() == 1 || lexicon.lists_of(*short) != Lists::NONE) =>
                {
                    self.alias(words, Kind::Trait, key().pop(), member)
                }
                _ => self.alias(words, Kind::Trait, None, member),
            }
        }
    }

    fn alias(&mut self, mut terms: Vec<Term>, kind: Kind, beside: Option<Term>, member: Members) {
        terms.iter_mut().for_each(|term| *term = term.without_plural());
        let Some(&first) = terms.first() else { return };
        let aliases = self.aliases.entry(first).or_default();
        match aliases.iter_mut().find(|alias| (&alias.terms, alias.kind, alias.beside) == (&terms, kind, beside)) {
            Some(alias) => alias.holders |= member,
            None => aliases.push(Alias { terms, kind, beside, holders: member }),
        }
    }

    /// Every alias in the passage, in order; of those that start together, the longest.
    pub fn hits(&self, passage: &Passage) -> Vec<Hit> {
        let (mut hits, mut covered) = (Vec::new(), 0);
        for (at, word) in passage.words.iter().enumerate() {
            let Some(aliases) = self.aliases.get(&word.term.without_plural()).filter(|_| at >= covered) else {
                continue;
            };
            let fitting = || aliases.iter().filter(|alias| alias.fits(passage, at));
            let Some(best) = fitting().max_by_key(|alias| (alias.terms.len(), alias.kind == Kind::Name)) else {
                continue;
            };
            let peers = fitting().filter(|alias| alias.terms.len() == best.terms.len());
            covered = at + best.terms.len();
            hits.push(Hit {
                words: at..covered,
                kind: best.kind,
                holders: peers.fold(0, |all, alias| all | alias.holders),
            });
        }
        hits
    }
}

impl Alias {
    fn fits(&self, passage: &Passage, at: usize) -> bool {
        let Some(words) = passage.words.get(at..at + self.terms.len()) else { return false };
        let near = &passage.words[at.saturating_sub(2)..passage.words.len().min(at + 3)];
        let is_initial = words[0].capital && words[0].term.size() == 1 && !words[0].is_listed();
        words.iter().zip(&self.terms).all(|(word, term)| word.term.without_plural() == *term)
            && self.beside.is_none_or(|key| is_initial || near.iter().any(|word| word.term.stem() == key.stem()))
            && !matches!(self.kind, Kind::Flag(flag) if flag != is_affirmed(passage, at..at + words.len()))
    }
}

/// People call a bookshelf "the shelf".
fn head_of_compound(word: Term) -> Option<Term> {
    const SHORTEST_PART: usize = 4;
    let mut cuts = SHORTEST_PART..=word.size().checked_sub(SHORTEST_PART)?;
    cuts.find(|&at| knows(word.tail(at)) && knows(word.head(at))).map(|at| word.tail(at))
}

pub fn as_flag(text: &str) -> Option<bool> {
    let is = |words: [&str; 2]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is(["yes", "true"]) { Some(true) } else { is(["no", "false"]).then_some(false) }
}

/// Whether a property is said to hold: not in "without insurance" or "Waterproof: No".
pub fn is_affirmed(passage: &Passage, words: Range<usize>) -> bool {
    let answered_no = |at: usize| {
        let alone = passage.words.get(at + 1).is_none_or(|next| next.gap > Gap::None);
        passage.words.get(at).is_some_and(|word| word.gap == Gap::Pause && word.lists.has(List::No) && alone)
    };
    !passage.before(words.start).take(6).any(|word| word.negates) && !answered_no(words.end)
}

/// The fields at a dotted path in the record or, failing that, in the nearest record around it.
pub fn fields_at<'a>(record: Field<'a>, path: &str) -> Vec<Field<'a>> {
    let descend = |start: Field<'a>| {
        path.split('.').filter(|step| *step != "*").fold(vec![start], |fields, step| {
            let items = |field: Field<'a>| if field.is_list() { field.children().collect() } else { vec![field] };
            fields.into_iter().flat_map(items).filter_map(|field| field.get(step)).collect()
        })
    };
    let around = std::iter::successors(Some(record), |field| field.parent()).filter(|field| field.is_map());
    around.map(descend).find(|fields| !fields.is_empty()).unwrap_or_default()
}
