//! The tables of the index, as a fold over notes.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry::{Occupied, Vacant};
use std::path::Path;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::StoreError;
use super::erasure::Erased;
use super::index::{Index, damaged};
use super::note::{Change, Note, SessionKey, SessionNote};
use super::packed::{Packed, unpack};
use super::page::{Brief, Gist, PAGE_ENTRIES, Totals};
use super::tally::Tally;
use crate::guard::Stamp;
use crate::guard::event::Entry;
use crate::guard::shared::Shared;
use crate::ledger::Hash;
use crate::policy::Verdict;

/// Raise it whenever a table or the shared state changes its shape or meaning: the index is then rebuilt.
/// A new engine alone changes neither, since both are folds of what was recorded.
const LAYOUT: u32 = 1;
const LIST_ENTRIES: usize = 32;

// The first byte of a key names its table.
const HEADER: u8 = b'h';
const SNAPSHOT: u8 = b'z';
/// By page: its briefs, and their totals.
const BRIEFS: u8 = b'b';
const TOTALS: u8 = b't';
/// By session: its tally, or null once it is erased.
const TALLIES: u8 = b's';
/// By session and position: a full list of its entries.
const LISTS: u8 = b'l';
/// By a session's last entry: that session.
const ACTIVE: u8 = b'a';
/// By batch: the sessions that it brought. A start reads these in place of every tally.
const ARRIVALS: u8 = b'n';

fn numbered(table: u8, number: u64) -> Vec<u8> {
    [&[table][..], &number.to_be_bytes()].concat()
}

fn tally_key(session: SessionKey) -> Vec<u8> {
    [&[TALLIES][..], &session.0].concat()
}

fn list_key(session: SessionKey, position: u64) -> Vec<u8> {
    [&[LISTS][..], &session.0, &position.to_be_bytes()].concat()
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Header {
    layout: u32,
    /// The last entry that the tables cover.
    pub through: Option<(Entry, Hash)>,
    sessions: usize,
    snapshot_through: Option<Entry>,
    /// The escalations that are neither closed nor denied.
    pub unsettled: BTreeMap<Entry, SessionKey>,
    /// The erasures whose text may still be in some file.
    pub erasing: Vec<Entry>,
}

pub(super) struct Catalogue {
    index: Index,
    pub header: Header,
}

/// What one batch of notes changes, so that each value is decoded and encoded once.
#[derive(Default)]
struct Touched {
    tallies: HashMap<SessionKey, Tally>,
    pages: HashMap<u64, Vec<Brief>>,
    arrivals: Vec<u8>,
}

impl Catalogue {
    pub fn empty(folder: &Path) -> Self {
        Self { index: Index::empty(folder), header: Header::default() }
    }

    /// Opens what was saved, and gives its sessions.
    pub fn load(&mut self) -> Result<Vec<SessionKey>, StoreError> {
        self.index.open()?;
        self.header = match self.index.get::<Header>(&[HEADER])? {
            Some(header) if header.layout != LAYOUT => return Err(damaged("another version of secondkey made it")),
            header => header.unwrap_or_default(),
        };
        let mut sessions = Vec::new();
        for arrivals in self.index.newest_first(ARRIVALS) {
            sessions.extend(arrivals?.as_chunks().0.iter().copied().map(SessionKey));
        }
        if sessions.len() == self.header.sessions { Ok(sessions) } else { Err(damaged("sessions are missing")) }
    }

    pub fn clear(&mut self) {
        self.index.clear();
        self.header = Header::default();
    }

    /// Readies the index for a save.
    pub fn write_header(&mut self) -> Result<&mut Index, StoreError> {
        self.header.layout = LAYOUT;
        self.index.put(vec![HEADER], &self.header)?;
        Ok(&mut self.index)
    }

    pub fn through(&self) -> Entry {
        self.header.through.map_or(0, |(entry, _)| entry)
    }

    /// Takes in the notes of all the entries up to `through`.
    pub fn apply(&mut self, notes: Vec<(Stamp, Note)>, through: (Entry, Hash)) -> Result<(), StoreError> {
        let mut touched = Touched::default();
        for (stamp, note) in notes {
            match note {
                Note::Session(note) => self.apply_to_session(&mut touched, stamp, note)?,
                Note::Erasure(erasure) => {
                    self.store(std::mem::take(&mut touched), stamp.entry - 1)?;
                    self.apply_erasure(stamp.entry, erasure)?;
                }
            }
        }
        self.header.through = Some(through);
        self.store(touched, through.0)
    }

    fn apply_to_session(&mut self, touched: &mut Touched, stamp: Stamp, note: SessionNote) -> Result<(), StoreError> {
        let tally = match touched.tallies.entry(note.key) {
            Occupied(tally) => tally.into_mut(),
            Vacant(place) => {
                let stored = self.stored_tally(note.key, note.known)?;
                if stored.is_none() {
                    touched.arrivals.extend(note.key.0);
                }
                let mut tally = stored.flatten().unwrap_or_default();
                tally.session = note.session;
                self.index.remove(numbered(ACTIVE, tally.last_entry));
                place.insert(tally)
            }
        };
        tally.apply(stamp, &note.change);
        if tally.recent.len() == LIST_ENTRIES {
            self.index.put(list_key(note.key, tally.lists), &std::mem::take(&mut tally.recent))?;
            tally.lists += 1;
        }
        self.apply_to_decisions(touched, stamp, note.key, note.change)
    }

    fn apply_to_decisions(
        &mut self,
        touched: &mut Touched,
        stamp: Stamp,
        session: SessionKey,
        change: Change,
    ) -> Result<(), StoreError> {
        for decision in change.decisions() {
            if matches!(change, Change::Closed { .. } | Change::Answered { approved: false, .. }) {
                self.header.unsettled.remove(&decision);
            }
            let page = self.page_of(touched, decision)?;
            if let Ok(at) = page.binary_search_by_key(&decision, |brief| brief.entry) {
                page[at].update(stamp.entry, &change);
            }
        }
        if let Change::Ruled { tool, findings } = change {
            let (entry, gist) = (stamp.entry, Gist { tool, findings, outcome: None, against_ruling: false });
            let brief = Brief { entry, microsecond: stamp.time.as_microsecond(), gist };
            self.header.unsettled.extend((brief.verdict() == Verdict::Escalate).then_some((entry, session)));
            self.page_of(touched, entry)?.push(brief);
        }
        Ok(())
    }

    fn page_of<'a>(&self, touched: &'a mut Touched, decision: Entry) -> Result<&'a mut Vec<Brief>, StoreError> {
        Ok(match touched.pages.entry(decision / PAGE_ENTRIES) {
            Occupied(page) => page.into_mut(),
            Vacant(place) => place.insert(self.briefs(decision / PAGE_ENTRIES)?),
        })
    }

    fn apply_erasure(&mut self, entry: Entry, erasure: Erased) -> Result<(), StoreError> {
        let (mut touched, mut found_text) = (Touched::default(), false);
        for &session in &erasure.sessions {
            match self.stored_tally(session, false)? {
                Some(Some(tally)) => {
                    (0..tally.lists).for_each(|position| self.index.remove(list_key(session, position)));
                    self.index.remove(numbered(ACTIVE, tally.last_entry));
                    found_text = true;
                }
                Some(None) => {}
                None => touched.arrivals.extend(session.0),
            }
            self.index.put(tally_key(session), &None::<Tally>)?;
        }
        let mut from = 0;
        while let Some(page) = erasure.entries.first_from(from).map(|entry| entry / PAGE_ENTRIES) {
            let mut briefs = self.briefs(page)?;
            briefs.retain(|brief| !erasure.entries.contains(brief.entry));
            self.store_page(page, &briefs)?;
            from = (page + 1) * PAGE_ENTRIES;
        }
        self.header.unsettled.retain(|decision, _| !erasure.entries.contains(*decision));
        self.header.erasing.extend(found_text.then_some(entry));
        self.store(touched, entry)
    }

    fn store(&mut self, touched: Touched, through: Entry) -> Result<(), StoreError> {
        for (session, tally) in touched.tallies {
            self.index.put_bytes(numbered(ACTIVE, tally.last_entry), session.0.to_vec());
            self.index.put(tally_key(session), &tally)?;
        }
        if !touched.arrivals.is_empty() {
            self.header.sessions += touched.arrivals.len() / size_of::<SessionKey>();
            self.index.put_bytes(numbered(ARRIVALS, through), touched.arrivals);
        }
        touched.pages.iter().try_for_each(|(page, briefs)| self.store_page(*page, briefs))
    }

    fn store_page(&mut self, page: u64, briefs: &[Brief]) -> Result<(), StoreError> {
        if briefs.is_empty() {
            self.index.remove(numbered(TOTALS, page));
            self.index.remove(numbered(BRIEFS, page));
            return Ok(());
        }
        self.index.put(numbered(TOTALS, page), &Totals::of(briefs))?;
        self.index.put(numbered(BRIEFS, page), &Packed::of(briefs))
    }

    pub fn keep_snapshot(&mut self, through: Entry, json: Vec<u8>) {
        if self.header.snapshot_through < Some(through) {
            self.header.snapshot_through = Some(through);
            self.index.put_bytes(vec![SNAPSHOT], json);
        }
    }

    /// One that cannot be read counts as none: the fold that replaces it either works or names the entry at fault.
    pub fn snapshot(&self) -> Option<(Entry, Shared)> {
        self.header.snapshot_through.zip(self.index.get(&[SNAPSHOT]).ok()?)
    }

    pub fn briefs(&self, page: u64) -> Result<Vec<Brief>, StoreError> {
        let Some(stored) = self.index.bytes(&numbered(BRIEFS, page))? else { return Ok(Vec::new()) };
        unpack(&stored).ok_or_else(|| damaged("a page is garbled"))
    }

    pub fn totals(&self, page: u64) -> Result<Option<Totals>, StoreError> {
        self.index.get(&numbered(TOTALS, page))
    }

    /// `None` for a session that is new or erased. One that is `known` must not be taken for new.
    pub fn tally(&self, session: SessionKey, known: bool) -> Result<Option<Tally>, StoreError> {
        Ok(self.stored_tally(session, known)?.flatten())
    }

    fn stored_tally(&self, session: SessionKey, known: bool) -> Result<Option<Option<Tally>>, StoreError> {
        match self.index.get(&tally_key(session))? {
            None if known => Err(damaged("a session is missing")),
            stored => Ok(stored),
        }
    }

    /// A session's entries, rising.
    pub fn entries(&self, session: SessionKey, known: bool) -> Result<Vec<Entry>, StoreError> {
        let Some(tally) = self.tally(session, known)? else { return Ok(Vec::new()) };
        let mut entries = Vec::new();
        for position in 0..tally.lists {
            let list: Option<Vec<Entry>> = self.index.get(&list_key(session, position))?;
            entries.extend(list.ok_or_else(|| damaged("a session's entries are missing"))?);
        }
        entries.extend(tally.recent);
        Ok(entries)
    }

    /// All sessions, the most recently active first.
    pub fn tallies(&self) -> impl Iterator<Item = Result<Tally, StoreError>> {
        self.index.newest_first(ACTIVE).map(|session| {
            let session = SessionKey(session?.try_into().map_err(|_| damaged("a session's key is garbled"))?);
            self.tally(session, true)?.ok_or_else(|| damaged("an erased session is listed"))
        })
    }
}
