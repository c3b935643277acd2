//! A page's briefs as they are stored.
//!
//! sled copies a whole node at every write, and keeps hundreds of nodes in memory whatever the size of its cache.
//! There is a brief for every decision, so their size sets how much memory the daemon takes.

use serde::{Deserialize, Serialize};

use super::page::{Brief, Gist};
use crate::guard::event::Entry;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Packed {
    /// Each once.
    gists: Vec<Gist>,
    /// For each brief: the entries and microseconds since the one before, and the position of its gist.
    steps: Vec<(Entry, i64, usize)>,
}

impl Packed {
    pub fn of(briefs: &[Brief]) -> Self {
        let (mut packed, mut before) = (Self::default(), (0, 0));
        for Brief { entry, microsecond, gist } in briefs {
            let position = packed.gists.iter().position(|known| known == gist).unwrap_or_else(|| {
                packed.gists.push(gist.clone());
                packed.gists.len() - 1
            });
            packed.steps.push((entry - before.0, microsecond - before.1, position));
            before = (*entry, *microsecond);
        }
        packed
    }
}

/// `None` if the page is garbled.
pub(super) fn unpack(stored: &[u8]) -> Option<Vec<Brief>> {
    // Version 0.1 stored a plain list. Rebuilding a large index for that would keep agents waiting.
    if stored.starts_with(b"[") {
        return serde_json::from_slice(stored).ok();
    }
    let Packed { gists, steps } = serde_json::from_slice(stored).ok()?;
    let (mut entry, mut microsecond): (Entry, i64) = (0, 0);
    let brief = |(entries, microseconds, position): (Entry, i64, usize)| {
        (entry, microsecond) = (entry.checked_add(entries)?, microsecond.checked_add(microseconds)?);
        Some(Brief { entry, microsecond, gist: gists.get(position)?.clone() })
    };
    steps.into_iter().map(brief).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::guard::Outcome;
    use crate::policy::Verdict;

    #[test]
    fn a_page_comes_back_whole_from_a_few_bytes_a_decision_even_if_the_clock_went_back() {
        let brief = |n: u64| {
            let tool = ["get_order", "update_note"][n as usize % 2].into();
            let gist = Gist { tool, findings: None, outcome: Some(Outcome::Ok), against_ruling: n == 7 };
            Brief { entry: 5_000_000 + 2 * n, microsecond: 1_800_000_000_000_000 + (n % 100) as i64 * 900, gist }
        };
        let briefs: Vec<_> = (0..256).map(brief).collect();
        let stored = serde_json::to_vec(&Packed::of(&briefs)).unwrap();
        assert!(stored.len() < briefs.len() * 12, "{} bytes", stored.len());
        assert_eq!(unpack(&stored), Some(briefs));
    }

    #[test]
    fn a_page_of_the_first_release_is_read_as_it_is() {
        let stored = br#"[{"e":6,"t":17,"n":"pay","f":{"verdict":"deny","checks":["once"]},"o":"ok","x":true}]"#;
        let [brief] = &unpack(stored).unwrap()[..] else { panic!("not one brief") };
        assert_eq!((brief.entry, brief.microsecond, &*brief.gist.tool), (6, 17, "pay"));
        assert_eq!((brief.verdict(), brief.gist.outcome), (Verdict::Deny, Some(Outcome::Ok)));
        assert!(brief.gist.against_ruling);
    }
}
