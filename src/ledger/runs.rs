use serde::{Deserialize, Serialize};

use super::Entry;

/// A set of entries, as rising runs from a first to a last.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runs(Vec<(Entry, Entry)>);

impl Runs {
    /// All the members of each set that lie before the entry that comes with it.
    pub(super) fn union(sets: impl IntoIterator<Item = (Self, Entry)>) -> Self {
        let clipped = |(set, end): (Self, Entry)| {
            set.0.into_iter().map(move |(first, last)| (first, last.min(end.saturating_sub(1))))
        };
        let mut runs: Vec<_> = sets.into_iter().flat_map(clipped).filter(|(first, last)| first <= last).collect();
        runs.sort_unstable();
        runs.dedup_by(|(first, last), (_, reached)| {
            let overlaps = first <= reached;
            if overlaps {
                *reached = (*reached).max(*last);
            }
            overlaps
        });
        Self(runs)
    }

    /// `entry` must be higher than all before it.
    pub(super) fn push(&mut self, entry: Entry) {
        match self.0.last_mut() {
            Some((_, last)) if *last + 1 == entry => *last = entry,
            _ => self.0.push((entry, entry)),
        }
    }

    pub fn contains(&self, entry: Entry) -> bool {
        self.first_from(entry) == Some(entry)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Entry> {
        self.0.iter().flat_map(|(first, last)| *first..=*last)
    }

    /// The lowest member that is `entry` or more.
    pub fn first_from(&self, entry: Entry) -> Option<Entry> {
        self.0.get(self.0.partition_point(|(_, last)| *last < entry)).map(|(first, _)| entry.max(*first))
    }
}

impl FromIterator<Entry> for Runs {
    fn from_iter<I: IntoIterator<Item = Entry>>(rising: I) -> Self {
        let mut runs = Self::default();
        rising.into_iter().for_each(|entry| runs.push(entry));
        runs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_union_holds_what_any_set_holds_before_its_end() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut set = |_| ((1..30).filter(|_| random.u8(..3) == 0).collect::<Runs>(), random.u64(..32));
            let sets: Vec<_> = (0..4).map(&mut set).collect();
            let union = Runs::union(sets.clone());
            for entry in 0..32 {
                let wanted = sets.iter().any(|(set, end)| entry < *end && set.contains(entry));
                assert_eq!(union.contains(entry), wanted, "seed {seed}, entry {entry}");
            }
        }
    }
}
