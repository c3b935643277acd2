//! The step before the guard and the ledger: secrets become keyed fingerprints, and outside text is scanned.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Session;
use super::event::Taken;
use super::tools::Definition;
use crate::conversation::{Block, Call};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Flag,
    Review,
    #[default]
    Block,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnInjection {
    #[default]
    Withhold,
    Strip,
}

/// What became of a result on its way to the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shown {
    #[default]
    Pass,
    Mask,
    Strip,
    Withhold,
}

/// What intake found in a block's text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TextNotes {}

/// What intake found in a call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CallNotes {}

/// A result after intake.
pub struct TakenResult {
    /// For the ledger and the guard.
    pub stored: String,
    pub notes: TextNotes,
    pub shown: Shown,
    /// For the model; `None` if it gets the result as it was.
    pub text: Option<String>,
}

pub struct Intake {}

impl Intake {
    pub fn new(_key: [u8; 32]) -> Self {
        Self {}
    }

    /// `text` with its secrets replaced: for notes, facts, policies and the like.
    pub fn mask(&self, text: String) -> String {
        text // TODO
    }

    pub fn block(&self, _session: &Session, block: Block) -> Taken {
        Taken { block, notes: TextNotes::default() } // TODO
    }

    pub fn call(&self, _session: &Session, call: Call) -> (Call, CallNotes) {
        (call, CallNotes::default()) // TODO
    }

    pub fn facts(&self, facts: Map<String, Value>) -> Map<String, Value> {
        facts // TODO
    }

    /// Masks a definition and fills in its `notes`.
    pub fn definition(&self, definition: Definition) -> Definition {
        definition // TODO
    }

    pub fn result(
        &self,
        _session: &Session,
        _call: &Call,
        text: String,
        _on_injection: OnInjection,
        _withhold_at: Severity,
    ) -> TakenResult {
        TakenResult { stored: text, notes: TextNotes::default(), shown: Shown::Pass, text: None } // TODO
    }

    /// What the model gets when it asks again for a result that is already recorded.
    pub fn show_again(&self, stored: &str, _notes: &TextNotes, _shown: Shown) -> String {
        stored.to_owned() // TODO
    }
}

impl TextNotes {
    /// The notes of a result that could not be recorded, which counts as an injection.
    pub fn unrecorded() -> Self {
        Self {} // TODO
    }
}

/// Each placeholder in an operator's edit that the proposed call did not hold.
pub fn unknown_placeholders(_proposed: &Call, _edited: &Call) -> Vec<String> {
    Vec::new() // TODO
}
