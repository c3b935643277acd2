//! From the ledger's lines to events.

use super::StoreError;
use super::erasure::ErasureBody;
use crate::guard::event::Entry;
use crate::guard::shared::{Remnant, Shared};
use crate::guard::{Event, Stamp};
use crate::ledger::{Line, Reader, Runs, kind};

/// An entry that matters to a fold.
#[derive(Debug)]
pub(super) enum Stored {
    Event(Event),
    /// From here on, this is the shared state.
    Carried(Box<Shared>),
    /// What these erased entries had added to it.
    Remnant(Runs, Remnant),
}

impl Stored {
    pub fn apply_to(self, shared: &mut Shared, stamp: Stamp) {
        match self {
            Self::Event(event) => shared.apply(stamp, &event),
            Self::Carried(carried) => *shared = *carried,
            Self::Remnant(entries, remnant) => shared.inherit(remnant, |entry| entries.contains(entry)),
        }
    }
}

/// `None` for an erased entry, and for those that only the ledger itself needs.
pub(super) fn read(line: &Line) -> Result<Option<(Stamp, Stored)>, StoreError> {
    let unreadable = |cause| StoreError::Unreadable { entry: line.entry, cause };
    // A parser's message can quote the text, which has no place in a log.
    let misfit = |error: serde_json::Error| unreadable(format!("column {} of its body", error.column()));
    let stored = match (line.kind, line.body()?) {
        (kind::START | kind::CHECKPOINT | kind::TORN | kind::RESUMED, _) | (_, None) => return Ok(None),
        (kind::ERASURE, Some(body)) => match serde_json::from_str(body).map_err(misfit)? {
            ErasureBody { carried: Some(carried), .. } => Stored::Carried(carried.into()),
            ErasureBody { remnant: Some(remnant), entries, .. } => Stored::Remnant(entries, remnant),
            ErasureBody { .. } => return Err(unreadable("it carries no shared state".into())),
        },
        // Passing over an unknown kind could forget something that a newer version has forbidden.
        (kind, Some(body)) => Stored::Event(
            Event::read(kind, body).map_err(misfit)?.ok_or_else(|| unreadable(format!("its kind is {kind}")))?,
        ),
    };
    Ok(Some((Stamp { entry: line.entry, time: line.time()? }, stored)))
}

pub(super) fn event_at(reader: &mut Reader, entry: Entry) -> Result<Option<(Stamp, Event)>, StoreError> {
    Ok(match reader.get(entry)?.as_ref().map(read).transpose()?.flatten() {
        Some((stamp, Stored::Event(event))) => Some((stamp, event)),
        _ => None,
    })
}
