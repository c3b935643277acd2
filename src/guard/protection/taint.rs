//! What a session has read.

use std::hash::BuildHasher;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::conversation::{BlockId, Conversation, Place};
use crate::guard::event::Setting;
use crate::guard::intake::{CallNotes, Giver, Known, KnownSecrets, Shown, TextNotes};
use crate::text::Span;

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

#[derive(Debug, Default)]
pub struct Taint {
    marks: Vec<Mark>,
    last_injection: Option<BlockId>,
    secrets: KnownSecrets,
    /// A block for the hash of each recorded text.
    recorded: HashMap<u64, BlockId>,
    next_block: BlockId,
}

impl Taint {
    /// `block` has just entered `conversation`.
    pub fn note_block(
        &mut self,
        _setting: &Setting,
        conversation: &Conversation,
        block: BlockId,
        notes: &TextNotes,
        _shown: Shown,
    ) {
        let Some(entered) = conversation.get(block) else { return };
        self.next_block = block + 1;
        self.recorded.insert(self.recorded.hasher().hash_one(entered.text()), block);
        for masked in &notes.secrets {
            let place = Some(Place { block, span: masked.span });
            self.secrets.learn(Known { secret: masked.secret.clone(), giver: Giver::of(entered), place, since: block });
        }
        if notes.is_injection() {
            self.last_injection = Some(block);
            let place = Place { block, span: Span::default() };
            self.marks.push(Mark { kind: MarkKind::Injection, place, label: "a result that was not recorded".into() });
        }
    }

    pub fn note_call(&mut self, notes: &CallNotes) {
        for carried in &notes.secrets {
            let secret = carried.masked.secret.clone();
            self.secrets.learn(Known { secret, giver: Giver::Agent, place: None, since: self.next_block });
        }
    }

    /// An operator has looked, and cleared the marks. Secrets stay known.
    pub fn clear(&mut self) {
        self.marks.clear();
        self.last_injection = None;
    }

    /// The newest injection that has not been cleared.
    pub fn last_injection(&self) -> Option<BlockId> {
        self.last_injection
    }

    /// The marks that have not been cleared, oldest first.
    pub fn marks(&self) -> &[Mark] {
        &self.marks
    }

    pub fn secrets(&self) -> &KnownSecrets {
        &self.secrets
    }

    /// Whether a block with exactly this text has entered.
    pub fn has_recorded(&self, conversation: &Conversation, text: &str) -> bool {
        let block = self.recorded.get(&self.recorded.hasher().hash_one(text));
        block.and_then(|&block| conversation.get(block)).is_some_and(|block| block.text() == text)
    }
}
