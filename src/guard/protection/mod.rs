//! The checks that need no policy file: destinations, taint, secrets and addresses.

use serde::{Deserialize, Serialize};

use super::event::Setting;
use super::intake::{CallNotes, Shown, TextNotes};
use super::tools::Definition;
use super::{Context, Finding};
use crate::conversation::{BlockId, Call, Conversation, Place};
use crate::policy::Effect;

pub fn infer_effect(_call: &Call, _definition: Option<&Definition>) -> Effect {
    Effect::Write // TODO
}

pub fn check(_cx: &Context) -> Vec<Finding> {
    Vec::new() // TODO
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MarkKind {
    Injection,
    Secret,
    Sensitive,
}

/// Something of note that a session has read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub kind: MarkKind,
    pub place: Place,
    pub label: String,
}

/// What a session has read.
#[derive(Debug, Default)]
pub struct Taint {}

impl Taint {
    /// `block` has just entered `conversation`.
    pub fn note_block(
        &mut self,
        _setting: &Setting,
        _conversation: &Conversation,
        _block: BlockId,
        _notes: &TextNotes,
        _shown: Shown,
    ) {
    }

    pub fn note_call(&mut self, _notes: &CallNotes) {}

    /// An operator has looked, and cleared the marks.
    pub fn clear(&mut self) {}

    /// The newest injection that has not been cleared.
    pub fn last_injection(&self) -> Option<BlockId> {
        None // TODO
    }

    /// The marks that have not been cleared, oldest first.
    pub fn marks(&self) -> &[Mark] {
        &[] // TODO
    }
}
