//! The calls that wait, oldest first. Arrivals join the end, and nothing leaves from under the cursor.

use std::collections::BTreeMap;

use super::List;
use crate::protocol::DecisionId;
use crate::protocol::views::Row;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Idle,
    /// Our answer is on its way to the ledger.
    Sending,
    /// The link failed while it was.
    Unknown,
    /// It left the queue while we were not listening; how is not known yet.
    Gone,
}

#[derive(Debug)]
pub struct Item {
    pub row: Row,
    pub phase: Phase,
    /// It has not been selected yet.
    pub new: bool,
    matches: bool,
}

impl Item {
    pub fn waits(&self) -> bool {
        self.row.is_waiting() && self.phase != Phase::Gone
    }
}

#[derive(Debug, Default)]
pub struct Queue {
    items: BTreeMap<DecisionId, Item>,
    /// Those that pass the filter.
    pub list: List<DecisionId>,
    pub filter: String,
}

impl Queue {
    pub fn get(&self, decision: DecisionId) -> Option<&Item> {
        self.items.get(&decision)
    }

    pub fn selected(&self) -> Option<&Item> {
        self.get(*self.list.selected()?)
    }

    pub fn waiting(&self) -> usize {
        self.items.values().filter(|item| item.waits()).count()
    }

    pub fn hidden(&self) -> usize {
        self.items.values().filter(|item| item.waits() && !item.matches).count()
    }

    /// Takes in a row's latest state, and says whether it is a new arrival.
    pub fn note(&mut self, row: Row) -> bool {
        let arrived = self.enter(row);
        self.relist();
        arrived
    }

    /// Starts again from a snapshot, and says whether it holds any new arrival.
    pub fn restore(&mut self, rows: Vec<Row>) -> bool {
        self.items.values_mut().filter(|item| item.row.is_waiting()).for_each(|item| item.phase = Phase::Gone);
        let arrivals = rows.into_iter().map(|row| self.enter(row)).filter(|&arrived| arrived).count();
        self.relist();
        arrivals > 0
    }

    fn enter(&mut self, row: Row) -> bool {
        let matches = passes(&row, &self.filter);
        if let Some(item) = self.items.get_mut(&row.decision) {
            if item.phase != Phase::Sending {
                item.phase = Phase::Idle;
            }
            item.row = row;
            return false;
        }
        row.is_waiting()
            && self.items.insert(row.decision, Item { row, phase: Phase::Idle, new: true, matches }).is_none()
    }

    pub fn set_phase(&mut self, decision: DecisionId, phase: Phase) {
        self.items.entry(decision).and_modify(|item| item.phase = phase);
    }

    pub fn remove(&mut self, decision: DecisionId) {
        self.items.remove(&decision);
        self.relist();
    }

    pub fn set_filter(&mut self, filter: &str) {
        filter.trim().clone_into(&mut self.filter);
        self.items.values_mut().for_each(|item| item.matches = passes(&item.row, filter));
        self.relist();
    }

    /// Lets go of the settled calls that the cursor is not on.
    pub fn relist(&mut self) {
        let selected = self.list.selected().copied();
        self.items.retain(|&decision, item| item.waits() || Some(decision) == selected);
        let listed = self.items.iter().filter(|(_, item)| item.matches).map(|(&decision, _)| decision);
        self.list.replace(listed.collect(), DecisionId::eq);
        if let Some(item) = self.list.selected().and_then(|decision| self.items.get_mut(decision)) {
            item.new = false;
        }
    }
}

fn passes(row: &Row, filter: &str) -> bool {
    filter.split_whitespace().all(|word| {
        let (word, id) = (word.to_lowercase(), row.decision.to_string());
        let mut fields = [&id, &row.session, &row.tool, &row.summary].into_iter().chain(&row.checks).chain(&row.reason);
        fields.any(|field| field.to_lowercase().contains(&word))
    })
}
