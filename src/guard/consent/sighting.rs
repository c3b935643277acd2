//! Where a turn names each of the call's values, or a rival of it.

use std::ops::Range;

use super::action::{Mention, Names};
use super::arguments::{Argument, Standing};
use super::dialogue::{Dialogue, Turn, is_users};
use super::passage::{Gap, Passage, REACH, Word};
use super::records::{Hit, Kind, Members, is_affirmed};
use super::shape::digits_of;
use crate::conversation::{Needle, Place};
use crate::policy::consent::List;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    Own,
    /// A description that fits the value, and the others in this set.
    Among(Members),
    Rival(Members),
}

/// How much a mention has to do with the call, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Left out in so many words: "not the lamp".
    Excluded,
    /// Left as it is: "I will keep the lamp".
    Kept,
    /// Said to be beyond the action: "the lamp cannot be returned", "I will repair the lamp and return the rug".
    Barred,
    /// Part of another action, or of one that is over.
    Foreign,
    Passing,
    /// Part of this action.
    Operative,
}

#[derive(Clone, Debug)]
pub struct Sighting {
    /// An index into the call's arguments.
    pub argument: usize,
    pub words: Range<usize>,
    pub seen: Seen,
    pub weight: Weight,
    /// Whether the words spell out the value, so that none of them means anything else.
    pub literal: bool,
}

/// Aliases that follow one another and fit the same members: "black, high brightness, AC adapter".
struct Description {
    words: Range<usize>,
    fits: Members,
    /// Whether it holds a name, and not only traits.
    named: bool,
    /// Whether it holds a name that only one member has: its id or its price.
    exact: bool,
    /// Whether it holds a trait.
    detailed: bool,
    /// Whether it holds nothing but parts of names.
    loose: bool,
}

impl Dialogue<'_> {
    pub(super) fn sight(&self, at: usize) -> Vec<Sighting> {
        let turn = self.turn(at);
        let families = 0..self.arguments.families.len();
        let descriptions: Vec<_> = families.map(|family| self.descriptions(at, family)).collect();
        let digits: Option<String> = self.texts(at).map(|(_, text)| digits_of(text)).collect();
        let offers_choice = !is_users(at) && turn.passage.asks_to_pick();
        let mut found = Vec::new();
        for (index, argument) in self.arguments.each.iter().enumerate() {
            let may_be_spelled = digits.as_ref().is_none_or(|digits| digits.contains(&argument.digits));
            self.sight_literally(at, argument, may_be_spelled, &mut |words, seen| {
                found.push((index, words, seen, true))
            });
            // Where one of several namesakes is picked out by its id or price, a looser wording is a paraphrase of it.
            let Standing { family, member, namesakes, .. } = argument.standing;
            let others = self.arguments.held[family] & !member;
            let exact = descriptions[family]
                .iter()
                .filter(|described| described.exact)
                .fold(0, |all, described| all | described.fits);
            let is_paraphrase = |described: &Description| {
                !offers_choice
                    && exact & namesakes & !others == member
                    && !described.exact
                    && described.fits & !namesakes == 0
                    && described.fits & member == 0
            };
            for description in descriptions[family].iter().filter(|described| !is_paraphrase(described)) {
                found.extend(
                    self.meaning(argument, description).map(|seen| (index, description.words.clone(), seen, false)),
                );
            }
        }
        // The words that name one of the call's values are no rival of another, nor a reason to stop at a "not".
        let mut owned = vec![false; turn.passage.words.len()];
        found
            .iter()
            .filter(|(_, _, seen, _)| *seen == Seen::Own)
            .for_each(|(_, words, ..)| owned[words.clone()].fill(true));
        found.retain(|(_, words, seen, _)| {
            !matches!(seen, Seen::Rival(_)) || !owned[words.clone()].iter().all(|own| *own)
        });
        let mut valued = owned;
        found.iter().for_each(|(_, words, ..)| valued[words.clone()].fill(true));
        let sightings = found.into_iter().map(|(argument, words, seen, literal)| {
            let is_flag = self.arguments.each[argument].flag.is_some();
            // In "the one without a backlight", the negation is part of the description.
            let hits = &self.hits(at)[self.arguments.each[argument].standing.family];
            let first = hits.get(hits.partition_point(|hit| hit.words.start < words.start));
            let lacks = first.is_some_and(|hit| hit.words.start == words.start && hit.kind == Kind::Flag(false));
            let excluded = exclusion(&turn.passage, &valued, words.start).filter(|_| !is_flag && !lacks);
            let weight =
                excluded.unwrap_or_else(|| if is_flag { Weight::Passing } else { weigh(turn, &valued, words.start) });
            Sighting { argument, words, seen, weight, literal }
        });
        sightings.collect()
    }

    /// What a description says of one argument.
    fn meaning(&self, argument: &Argument, description: &Description) -> Option<Seen> {
        let (Standing { family, member, kin, namesakes, .. }, fits) = (&argument.standing, description.fits);
        let held = self.arguments.held[*family];
        if fits & member == 0 && description.named && fits & held & namesakes != 0 && namesakes & kin.all() == *member {
            // "The lamp, in black" describes the new one, and names the old one with it.
            return Some(Seen::Own);
        }
        if fits & member == 0 {
            // Another size of bottle is no rival of the lamp, in a call that holds a bottle as well.
            let relatives = self.arguments.each.iter().filter(|other| other.standing.family == *family);
            let taken = relatives.fold(0, |all, other| all | other.standing.namesakes) & !namesakes;
            let rivals = fits & kin.all() & !taken;
            return (rivals != 0 && fits & held == 0 && !description.loose).then_some(Seen::Rival(rivals));
        }
        // "The lamp" is the one that the customer owns, however many the shop sells.
        let could_be_replacement = description.detailed && fits & held & !kin.all() != 0;
        let fits = if could_be_replacement { fits } else { fits & kin.all() };
        let is_one_change = || {
            let others = self.arguments.each.iter().map(|other| &other.standing);
            let mut replaced =
                others.filter(|other| other.family == *family && other.member & namesakes & !description.fits != 0);
            replaced.any(|old| self.arguments.families[*family].differences(*member, old.member) == 1)
        };
        // "Make it red" names the one that differs from the old in nothing else.
        let own =
            fits & !held == 0 && (fits == *member || !description.detailed) || description.detailed && is_one_change();
        self.arguments.families[*family].has_aliases.then_some(if own { Seen::Own } else { Seen::Among(fits) })
    }

    fn sight_literally(
        &self,
        at: usize,
        argument: &Argument,
        may_be_spelled: bool,
        add: &mut impl FnMut(Range<usize>, Seen),
    ) {
        let passage = &self.turn(at).passage;
        let is_its_word = |word: usize| argument.words.iter().any(|own| own.stem() == passage.words[word].term.stem());
        let has_aliases = self.arguments.families[argument.standing.family].has_aliases;
        for (word, text) in passage.words.iter().enumerate() {
            if let Some(flag) = argument.flag.filter(|_| is_its_word(word)) {
                let agrees = flag == is_affirmed(passage, word..word + 1);
                add(word..word + 1, if agrees { Seen::Own } else { Seen::Rival(Members::MAX) });
            } else if text.lists.has(List::Same) && (argument.unchanged || has_aliases && !argument.is_target) {
                let named = (word + 1..passage.clause_of(word).end).take(2).find(|&next| is_its_word(next));
                named.into_iter().for_each(|last| {
                    add(word..last + 1, if argument.unchanged { Seen::Own } else { Seen::Rival(Members::MAX) })
                });
            } else if let Some(needle) = &argument.needle
                && let Some(digits) = text.term.small_number().filter(|_| text.span.len() > text.term.size())
                && needle.equals(&digits.to_string())
            {
                add(word..word + 1, Seen::Own);
            }
        }
        let Some(needle) = &argument.needle else { return };
        let hits = &self.hits(at)[argument.standing.family];
        // "Economy" is not named by "basic economy".
        let is_in_longer = |words: &Range<usize>| {
            let hit = hits.get(hits.partition_point(|hit| hit.words.end < words.end));
            hit.is_some_and(|hit| hit.words.start <= words.start && hit.holders & argument.standing.member == 0)
        };
        let is_duration = |words: &Range<usize>| {
            let mut after =
                passage.after(words.end - 1).skip_while(|word| word.term.is_number() || word.lists.has(List::Toward));
            let counts_time = || argument.words.iter().any(|&word| self.lexicon.lists_of(word).has(List::Time));
            let small = passage.words[words.start].term.small_number().is_some();
            small && words.len() == 1 && after.by_ref().take(2).any(|word| word.lists.has(List::Time)) && !counts_time()
        };
        for (block, text) in self.texts(at) {
            let words_at = |span| passage.words_at(Place { block, span });
            let matches = if may_be_spelled { needle.find(text) } else { Vec::new() };
            let own = matches.into_iter().filter(|found| found.quality.counts()).map(|found| words_at(found.span));
            own.filter(|words| !words.is_empty() && !is_in_longer(words) && !is_duration(words))
                .for_each(|words| add(words, Seen::Own));
            // What some result holds is a rival only if it belongs to the family, or stands in a like field.
            let is_stranger = |token: &str| {
                let family = &self.arguments.families[argument.standing.family];
                let is_field = |needle: Needle| {
                    self.conversation.fields_equal(&needle).next().is_some_and(|found| !family.left_out(found.field))
                };
                let is_known =
                    || self.arguments.is_described(token) || Needle::text(token, &argument.path).is_some_and(is_field);
                argument.standing.member == 0 || !is_known()
            };
            let alike = argument.shape.into_iter().flat_map(|shape| shape.find(text));
            let is_own = |token: &str| may_be_spelled && needle.equals(token);
            let rivals = alike.filter(|span| !is_own(span.of(text)) && is_stranger(span.of(text))).map(words_at);
            rivals.filter(|words| !words.is_empty()).for_each(|words| add(words, Seen::Rival(Members::MAX)));
        }
    }

    fn descriptions(&self, at: usize, family: usize) -> Vec<Description> {
        let (passage, hits) = (&self.turn(at).passage, &self.hits(at)[family]);
        let is_name = |hit: &Hit| matches!(hit.kind, Kind::Name | Kind::Part);
        let named_in =
            |at: usize| self.hits(at)[family].iter().filter(|hit| is_name(hit)).fold(0, |all, hit| all | hit.holders);
        // A trait describes what was last named: "black" is the lamp under discussion, not the black bottle.
        let mut in_play = None;
        let mut descriptions: Vec<Description> = Vec::new();
        for hit in hits {
            let asked_about = || if is_users(at) { named_in(at + 1) } else { 0 };
            let look_back = || (at..self.len()).map(named_in).find(|named| *named != 0).unwrap_or(0) | asked_about();
            let fits = hit.holders & if is_name(hit) { Members::MAX } else { *in_play.get_or_insert_with(look_back) };
            let (named, loose) = (is_name(hit), hit.kind == Kind::Part);
            let exact = hit.kind == Kind::Name && hit.holders.is_power_of_two();
            match descriptions.last_mut() {
                _ if fits == 0 => {}
                Some(last)
                    if last.fits & fits != 0
                        && !(named && last.named && last.fits == fits)
                        && runs_on(passage, last.words.end, hit) =>
                {
                    *last = Description {
                        words: last.words.start..hit.words.end,
                        fits: last.fits & fits,
                        named: last.named || named,
                        exact: last.exact || exact,
                        detailed: last.detailed || !named,
                        loose: last.loose && loose,
                    };
                }
                _ => descriptions.push(Description {
                    words: hit.words.clone(),
                    fits,
                    named,
                    exact,
                    detailed: !named,
                    loose,
                }),
            }
        }
        descriptions
    }
}

/// Whether an alias carries on the description that ended at `end`. One may fill the lines of a list.
fn runs_on(passage: &Passage, end: usize, hit: &Hit) -> bool {
    let (last, next) = (passage.sentence_of(end - 1), passage.sentence_of(hit.words.start));
    let one_item = next.header.is_some() && last.number == next.number && !matches!(hit.kind, Kind::Name | Kind::Part);
    let between = &passage.words[end..hit.words.start];
    (last.words == next.words || one_item)
        && between.len() <= REACH / 2
        && passage.words[end - 1].block == passage.words[hit.words.start].block
        && !between
            .iter()
            .any(|word| word.lists.has(List::Toward | List::Or | List::But | List::Not) && word.gap != Gap::Pause)
}

/// "Not the lamp or the bottle", "do not use my card", "keep the lamp".
fn exclusion(passage: &Passage, valued: &[bool], start: usize) -> Option<Weight> {
    let light = List::Determiner
        | List::And
        | List::Or
        | List::Use
        | List::Toward
        | List::Common
        | List::Request
        | List::Same
        | List::Light;
    for at in (start.saturating_sub(REACH)..start).rev().take_while(|&at| passage.words[at + 1].gap == Gap::None) {
        let word = &passage.words[at];
        match word {
            _ if valued[at] => {}
            _ if word.negates => return Some(Weight::Excluded),
            _ if word.lists.has(List::Keep) => return Some(Weight::Kept),
            _ if word.inside || word.within.has(light) => {}
            _ => break,
        }
    }
    None
}

/// A value belongs to the nearest action before it in its sentence, else after it, else in the heading of its list.
fn weigh(turn: &Turn, valued: &[bool], word: usize) -> Weight {
    let passage = &turn.passage;
    let sentence = passage.sentence_of(word);
    let within = turn.actions_in(&sentence.words);
    let nearest = within.get(within.partition_point(|mention| mention.word <= word).saturating_sub(1));
    let headings = std::iter::successors(sentence.header, |&header| passage.sentences[header].header);
    let inherited = || headings.take(2).find_map(|header| turn.actions_in(&passage.sentences[header].words).last());
    // In "archive new.pdf and delete old.pdf", the policy need not know of archiving.
    let is_other_verb = |word: &Word| word.lists.has(List::Verb) && !word.lists.has(List::Use | List::Light);
    let has_own_verb = |mention: &Mention| {
        passage.words[mention.word].clause > passage.words[word].clause
            && passage.before(word).take(3).any(is_other_verb)
    };
    // Where it does, "delete old.pdf" shows that this action is for something else. "Delete it" would not.
    let acts_on_another = |mention: &Mention| {
        let mut object = (mention.word + 1..passage.clause_of(mention.word).end).take(REACH);
        let is_ours = |at: usize| valued[at] || passage.words[at].alone.has(List::Subject);
        mention.names == Names::Own && mention.is_live() && object.len() > 0 && !object.any(is_ours)
    };
    match nearest.or_else(inherited) {
        Some(mention) if has_own_verb(mention) => Weight::Barred,
        Some(mention) if mention.names == Names::Rival && within.iter().take(REACH).any(acts_on_another) => {
            Weight::Barred
        }
        Some(mention) if mention.names == Names::Rival || mention.past => Weight::Foreign,
        Some(mention) if mention.negated => Weight::Barred,
        Some(_) => Weight::Operative,
        None if sentence.question => Weight::Operative,
        None => Weight::Passing,
    }
}
