//! What the console's own verifier has found, and the entries on screen.

use jiff::Timestamp;

use super::{List, State};
use crate::console::event::{Audit, Claimed, Effect, Query};
use crate::ledger::Envelope;
use crate::protocol::Entry;

#[derive(Debug, Default)]
pub struct Chain {
    /// The last conclusion, and when it came. A break stays on screen while it is being looked at again.
    pub found: Option<(Audit, Timestamp)>,
    /// How far a pass that is under way has got.
    pub percent: Option<u64>,
    /// Newest first.
    pub links: List<Envelope>,
    /// The page that has been asked for.
    awaited: Option<Entry>,
}

impl Chain {
    pub(super) fn on_audit(&mut self, audit: Audit, now: Timestamp) {
        match audit {
            Audit::Reading { percent } => self.percent = Some(percent),
            conclusion => (self.found, self.percent) = (Some((conclusion, now)), None),
        }
    }

    pub(super) fn on_links(&mut self, before: Entry, links: Vec<Envelope>) {
        if self.awaited != Some(before) {
            return;
        }
        if self.links.items().last().is_none_or(|oldest| oldest.entry != before) {
            self.links = List::default();
        }
        self.links.extend(links);
    }

    pub fn is_unreachable(&self) -> bool {
        matches!(self.found, Some((Audit::Unreachable(_), _)))
    }
}

impl State {
    pub(super) fn verify(&mut self, afresh: bool) {
        let (ledger, head, head_hash) = (self.status.ledger.clone(), self.status.head, self.status.head_hash.clone());
        self.effects.push(Effect::Verify(Claimed { ledger, head, head_hash, afresh }));
    }

    /// Shows the newest entries while the cursor is on the first row, and older ones as it nears the last.
    pub(super) fn page_chain(&mut self) {
        let links = &self.chain.links;
        let before = match links.items() {
            _ if self.chain.is_unreachable() || (self.chain.found.is_none() && self.chain.percent.is_none()) => return,
            _ if links.cursor.index == 0 => self.status.head + 1,
            [.., oldest] if links.runs_low() => oldest.entry,
            _ => return,
        };
        let up_to_date =
            links.cursor.index == 0 && links.items().first().is_some_and(|it| it.entry == self.status.head);
        if !up_to_date && self.chain.awaited.replace(before) != Some(before) {
            self.effects.push(Effect::Ask(Query::Links { ledger: self.status.ledger.clone(), before }));
        }
    }
}
