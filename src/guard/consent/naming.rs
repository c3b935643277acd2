//! Whether each of the call's values was named, with no rival named nearer to the yes.

use std::collections::BTreeSet;
use std::ops::Range;

use super::arguments::Argument;
use super::dialogue::{Dialogue, RECITAL, REPLY, is_users};
use super::passage::{Gap, Passage};
use super::records::Members;
use super::reply::Stance;
use super::role::Limit;
use super::sighting::{Seen, Sighting, Weight};
use crate::conversation::Place;
use crate::policy::consent::List;

/// Some words of some turn.
#[derive(Clone, Debug)]
pub struct Spot {
    pub turn: usize,
    pub words: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum Naming {
    Named,
    /// It went without saying.
    Implied,
    /// What was said there fits these members of its family.
    Ambiguous(Spot, Members),
    /// It was left out there, or a rival was named.
    Displaced(Spot),
    Unnamed,
}

impl Dialogue<'_> {
    /// The naming of each argument that is `wanted`. `offered`: the turn that named the action.
    pub fn namings(&self, wanted: impl Fn(&Argument) -> bool, offered: usize) -> Vec<Option<Naming>> {
        let arguments = self.arguments.each.iter().enumerate();
        let said: Vec<_> = arguments
            .clone()
            .map(|(index, argument)| {
                wanted(argument)
                    .then(|| if self.is_uncontested(index, offered) { Naming::Implied } else { self.naming(index) })
            })
            .collect();
        let settled = arguments.zip(&said).map(|((_, argument), naming)| {
            let naming = naming.as_ref()?;
            Some(if self.goes_without_saying(argument, naming, &said, offered) {
                Naming::Implied
            } else {
                naming.clone()
            })
        });
        settled.collect()
    }

    /// Where the assistant last named a value.
    pub fn recital_of(&self, index: usize) -> Option<Place> {
        (RECITAL..self.len()).step_by(2).find_map(|at| {
            let is_own =
                |seen: &&Sighting| seen.argument == index && seen.seen == Seen::Own && seen.weight >= Weight::Foreign;
            self.turn(at).passage.place(self.sightings(at).iter().rfind(is_own)?.words.clone())
        })
    }

    pub fn place(&self, spot: &Spot) -> Option<Place> {
        self.turn(spot.turn).passage.place(spot.words.clone())
    }

    /// Walks back from the reply until a turn names the value or a rival.
    fn naming(&self, index: usize) -> Naming {
        let argument = &self.arguments.each[index];
        let held = self.arguments.held[argument.standing.family];
        let (mut fitting, mut vague) = (Members::MAX, None);
        for at in REPLY..self.len() {
            let spot = |sighting: &Sighting| Spot { turn: at, words: sighting.words.clone() };
            let sightings: Vec<_> =
                self.sightings(at).iter().filter(|seen| seen.argument == index && self.counts(at, seen)).collect();
            let heaviest = |is: &dyn Fn(Seen) -> bool| {
                sightings.iter().copied().filter(|seen| is(seen.seen)).max_by_key(|seen| seen.weight)
            };
            let own = heaviest(&|seen| seen == Seen::Own);
            let rival = heaviest(&|seen| matches!(seen, Seen::Rival(members) if members & fitting != 0))
                .filter(|rival| rival.weight >= Weight::Passing);
            let kept = if argument.unchanged && argument.unsaid { Weight::Excluded } else { Weight::Kept };
            let left_out = sightings.iter().find(|seen| seen.seen == Seen::Own && seen.weight <= kept);
            let unsure = |spot| Naming::Ambiguous(spot, Members::MAX);
            match (own, rival, left_out) {
                (Some(own), _, Some(left_out)) if own.weight < Weight::Operative => {
                    return Naming::Displaced(spot(left_out));
                }
                (Some(own), None, _) if own.weight == Weight::Barred => vague = vague.or(Some(unsure(spot(own)))),
                (Some(own), None, _) if self.was_corrected(at, argument) => return unsure(spot(own)),
                (Some(_), None, _) => return Naming::Named,
                (Some(own), Some(rival), _) if own.weight > rival.weight => return Naming::Named,
                (Some(own), Some(rival), _) if own.weight == rival.weight => match self.tie(at, own, rival) {
                    Tie::Both => return Naming::Named,
                    Tie::Crossed => return unsure(spot(rival)),
                    Tie::Open => {
                        let rivals =
                            sightings.iter().map(|seen| if let Seen::Rival(members) = seen.seen { members } else { 0 });
                        vague = vague.or(Some(Naming::Ambiguous(
                            spot(rival),
                            rivals.fold(argument.standing.member, |all, more| all | more),
                        )));
                    }
                },
                (_, Some(rival), _) => {
                    let outranks = |seen: &&&Sighting| match (seen.seen, rival.seen) {
                        (Seen::Among(members), Seen::Rival(rivals)) => {
                            // "The blue lamp and the red rug" picks a rug for another call.
                            let is_other_thing =
                                rivals & argument.standing.namesakes == 0 && members != argument.standing.namesakes;
                            members & rivals == 0
                                && (seen.weight > rival.weight || seen.weight == rival.weight && is_other_thing)
                        }
                        _ => false,
                    };
                    if !sightings.iter().any(|seen| outranks(&seen)) {
                        return vague.unwrap_or(Naming::Displaced(spot(rival)));
                    }
                }
                (None, None, _) => {}
            }
            // Descriptions add up: "the red one" now and "size L" before may leave only one.
            for sighting in sightings.iter().filter(|seen| seen.weight >= Weight::Passing) {
                let Seen::Among(members) = sighting.seen else { continue };
                // What also fits another of the call's values may be about that one, unless it picks from a list.
                let narrows = members & held == argument.standing.member || self.picks_from_list(at, index);
                fitting &= if narrows { members } else { Members::MAX };
                if fitting == argument.standing.member {
                    return Naming::Named;
                }
                vague = vague.or(Some(Naming::Ambiguous(spot(sighting), members)));
            }
        }
        vague.unwrap_or(Naming::Unnamed)
    }

    /// Whether this turn of the user answers a choice among options, one of which is this value.
    fn picks_from_list(&self, at: usize, index: usize) -> bool {
        let is_option = |seen: &Sighting| seen.argument == index && seen.seen == Seen::Own;
        is_users(at) && self.sightings(at + 1).iter().any(is_option) && self.asks_for_detail(at + 1)
    }

    /// What the user mentions in passing, beside a yes, competes with nothing.
    fn counts(&self, at: usize, sighting: &Sighting) -> bool {
        let clause = self.turn(at).passage.words[sighting.words.start].clause;
        at != REPLY || sighting.weight <= Weight::Barred || !self.reading(REPLY).elsewhere[clause]
    }

    /// Whether the user objected after the turn that named a value whose rivals could not be recognised.
    fn was_corrected(&self, at: usize, argument: &Argument) -> bool {
        let has_rivals = argument.shape.is_some()
            || self.arguments.families[argument.standing.family].everyone() != argument.standing.member;
        let objects = |at| matches!(self.reading(at).stance, Stance::No { .. } | Stance::Unclear(Limit::Change));
        !has_rivals && argument.flag.is_none() && (RECITAL + 1..at).step_by(2).any(objects)
    }

    /// A value and a rival are named alike: for two calls, or as a choice that is still open.
    fn tie(&self, at: usize, own: &Sighting, rival: &Sighting) -> Tie {
        let passage = &self.turn(at).passage;
        // The question itself counts for more than what led up to it.
        let [own_asked, rival_asked] = [own, rival].map(|sighting| passage.sentence_of(sighting.words.start).question);
        if own_asked && !rival_asked && !is_users(at) {
            return Tie::Both;
        }
        if own.weight == Weight::Operative && self.is_crossed(at, own, rival) {
            return Tie::Crossed;
        }
        // A recital of a change names the old value beside the new.
        let replaces = self.arguments.each[own.argument].replaces;
        let is_old = |seen: &Sighting| !matches!(seen.seen, Seen::Rival(members) if members & !replaces != 0);
        let mut peers = self.sightings(at).iter().filter(|seen| seen.argument == own.argument);
        if !is_users(at)
            && own_asked == rival_asked
            && peers.all(|seen| seen.weight < own.weight || is_old(seen))
            && !passage.offers_either(own.words.start, rival.words.start)
        {
            return Tie::Both;
        }
        let says_all = |at: usize| {
            self.turn(at).passage.words.iter().any(|word| word.lists.has(List::All) && !word.within.has(List::Courtesy))
        };
        let takes_all =
            (REPLY..=at).filter(|&at| is_users(at)).any(says_all) && self.arguments.each[own.argument].is_target;
        let is_choice = passage.offers_either(own.words.start, rival.words.start);
        let recites_all = !is_users(at) && !is_choice && own_asked == rival_asked && self.asks_about_all(at);
        if takes_all || recites_all || own.weight == Weight::Operative && own_asked == rival_asked && !is_choice {
            Tie::Both
        } else {
            Tie::Open
        }
    }

    /// "40 to Ann and 60 to Bo" names 60 and Ann, but not 60 to Ann.
    fn is_crossed(&self, at: usize, own: &Sighting, rival: &Sighting) -> bool {
        let (passage, sightings) = (&self.turn(at).passage, self.sightings(at));
        let between = own.words.end.min(rival.words.end)..own.words.start.max(rival.words.start);
        if passage
            .words
            .get(between)
            .is_none_or(|between| between.len() <= 3 && between.iter().all(|word| word.is_listed()))
        {
            return false;
        }
        let (parts, arguments) = (parts(passage), &self.arguments.each);
        let named = || sightings.iter().filter(|sighting| sighting.seen == Seen::Own);
        let part_of = |sighting: &Sighting| parts[sighting.words.start];
        let own_parts: BTreeSet<_> =
            named().filter(|sighting| sighting.argument == own.argument).map(part_of).collect();
        let partners: BTreeSet<_> = named()
            .filter(|sighting| own_parts.contains(&part_of(sighting)))
            .map(|sighting| sighting.argument)
            .collect();
        named().filter(|sighting| part_of(sighting) == part_of(rival) && !partners.contains(&sighting.argument)).any(
            |sighting| {
                let other = &arguments[sighting.argument];
                other.required && other.standing.family != arguments[own.argument].standing.family
            },
        )
    }

    /// Whether nothing speaks against a value that stays as it is. This spares reading the assistant's older turns.
    fn is_uncontested(&self, index: usize, offered: usize) -> bool {
        let argument = &self.arguments.each[index];
        let contests = |seen: &Sighting| {
            seen.argument == index && (matches!(seen.seen, Seen::Rival(_)) || seen.weight == Weight::Excluded)
        };
        let mut turns = (REPLY..self.len()).filter(|&at| is_users(at) || at <= offered + 1);
        argument.unsaid && argument.unchanged && !turns.any(|at| self.sightings(at).iter().any(contests))
    }

    fn goes_without_saying(
        &self,
        argument: &Argument,
        naming: &Naming,
        said: &[Option<Naming>],
        offered: usize,
    ) -> bool {
        let family = &self.arguments.families[argument.standing.family];
        let named = || {
            self.arguments
                .each
                .iter()
                .zip(said)
                .filter(|(_, naming)| matches!(naming, Some(Naming::Named)))
                .map(|(other, _)| other)
        };
        let stale = match naming {
            Naming::Named | Naming::Implied => return false,
            // "The laptop" is enough if the order was named and holds only one.
            Naming::Ambiguous(_, members)
                if members & argument.standing.kin.in_subject == argument.standing.member
                    && argument.standing.member != 0
                    && named().any(|other| other.is_key) =>
            {
                return true;
            }
            // The options for the one flight that changes are no rivals of the flights that stay.
            Naming::Displaced(spot)
                if (!is_users(spot.turn) || self.is_settled(spot.turn))
                    && named().any(|other| other.name() == argument.name()) =>
            {
                true
            }
            Naming::Displaced(spot) => spot.turn > offered + 1 && !(argument.unchanged && is_users(spot.turn)),
            Naming::Unnamed if argument.flag == Some(false) => return true,
            Naming::Ambiguous(..) | Naming::Unnamed => true,
        };
        let is_inside = |Argument { standing, .. }: &Argument| {
            standing.member & standing.kin.in_subject & !standing.kin.elsewhere != 0
        };
        let only_choice =
            argument.on_record && family.everyone() == argument.standing.member && matches!(naming, Naming::Unnamed);
        argument.unsaid && stale && (argument.unchanged || only_choice || argument.is_key && named().any(is_inside))
    }
}

enum Tie {
    Both,
    Open,
    Crossed,
}

/// For each word, the number of the sentence or the side of an "and" that it is in.
fn parts(passage: &Passage) -> Vec<usize> {
    let numbers = passage.words.iter().scan(0, |part, word| {
        *part += usize::from(word.gap >= Gap::Stop || word.lists.has(List::And));
        Some(*part)
    });
    numbers.collect()
}
