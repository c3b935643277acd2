//! What a session has read.

use std::hash::BuildHasher;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::conversation::{BlockId, Call, Conversation, Place};
use crate::guard::event::Setting;
use crate::guard::intake::{CallNotes, Giver, Known, KnownSecrets, Masked, Shown, TextNotes};
use crate::guard::operations::Operations;
use crate::scan::secrets::Grade;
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

/// A block's further marks of one kind would only crowd the console.
const MARKS_PER_BLOCK: usize = 16;

#[derive(Debug, Default)]
pub struct Taint {
    marks: Vec<Mark>,
    /// Positions in `marks`.
    injections: Vec<usize>,
    sensitive: Vec<usize>,
    /// Every injected passage that has not been cleared, in order.
    injected: Vec<Place>,
    secrets: KnownSecrets,
    /// Files that the model was last shown masked or cut, each with that result.
    altered: HashMap<String, BlockId>,
    /// A block for the hash of each recorded text.
    recorded: HashMap<u64, BlockId>,
    next_block: BlockId,
}

impl Taint {
    /// `block` has just entered `conversation`.
    pub fn note_block(
        &mut self,
        setting: &Setting,
        conversation: &Conversation,
        block: BlockId,
        notes: &TextNotes,
        shown: Shown,
    ) {
        let Some(entered) = conversation.get(block) else { return };
        self.next_block = conversation.end();
        self.recorded.insert(self.recorded.hasher().hash_one(entered.text()), block);
        self.note_secrets(block, Giver::of(entered), notes);
        self.note_passages(block, notes);
        if let Some((_, call)) = conversation.call_of(block) {
            self.note_files(setting, conversation, call, block, shown);
        }
    }

    fn mark(&mut self, kind: MarkKind, block: BlockId, span: Span, label: &str) {
        match kind {
            MarkKind::Injection => self.injections.push(self.marks.len()),
            MarkKind::Secret | MarkKind::Sensitive => self.sensitive.push(self.marks.len()),
        }
        self.marks.push(Mark { kind, place: Place { block, span }, label: label.to_owned() });
    }

    fn note_secrets(&mut self, block: BlockId, giver: Giver, notes: &TextNotes) {
        let mut marked = Vec::new();
        for Masked { secret, span } in &notes.secrets {
            let is_new = giver == Giver::Tool && secret.grade > Grade::Weak && self.secrets.get(secret.print).is_none();
            if is_new && !marked.contains(&&secret.kind) {
                marked.push(&secret.kind);
                self.mark(MarkKind::Secret, block, *span, &secret.kind);
            }
            let place = Some(Place { block, span: *span });
            self.secrets.learn(Known { secret: secret.clone(), giver, place, since: block });
        }
        for &span in &notes.sensitive {
            self.mark(MarkKind::Sensitive, block, span, "a personal number or a one-time code");
        }
    }

    fn note_passages(&mut self, block: BlockId, notes: &TextNotes) {
        if notes.unrecorded {
            self.mark(MarkKind::Injection, block, Span::default(), "a result that could not be recorded");
        }
        for (number, passage) in notes.injections().enumerate() {
            let place = Place { block, span: passage.span };
            let at = self.injected.partition_point(|it| (it.block, it.span) < (block, passage.span));
            self.injected.insert(at, place);
            if number < MARKS_PER_BLOCK {
                self.mark(MarkKind::Injection, block, passage.span, passage.label());
            }
        }
    }

    fn note_files(
        &mut self,
        setting: &Setting,
        conversation: &Conversation,
        call: &Call,
        block: BlockId,
        shown: Shown,
    ) {
        if shown == Shown::Pass && self.altered.is_empty() {
            return;
        }
        let Some(operations) = Operations::of_call(setting, call) else { return };
        for file in operations.reads {
            let earlier = self.altered.get(&file.name).and_then(|&earlier| conversation.call_of(earlier));
            if shown != Shown::Pass {
                self.altered.insert(file.name, block);
            } else if earlier.is_some_and(|(_, earlier)| earlier.arguments == call.arguments) {
                // Only the same read shows that the hidden part is gone. Another may have left it out.
                self.altered.remove(&file.name);
            }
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
        self.sensitive.clear();
        self.injected.clear();
        self.injections.clear();
    }

    /// The newest injection that has not been cleared.
    pub fn last_injection(&self) -> Option<BlockId> {
        self.newest_injection().map(|mark| mark.place.block)
    }

    pub fn newest_injection(&self) -> Option<&Mark> {
        self.injection_marks().next()
    }

    /// Newest first.
    pub fn injection_marks(&self) -> impl Iterator<Item = &Mark> {
        self.injections.iter().rev().filter_map(|&at| self.marks.get(at))
    }

    /// Whether `place` is in an injected passage.
    pub fn is_injected(&self, place: Place) -> bool {
        let before = self.injected.partition_point(|it| (it.block, it.span.start) < (place.block, place.span.end));
        self.injected[..before].last().is_some_and(|it| it.overlaps(place))
    }

    /// The marks of secrets and of personal data, newest first.
    pub fn sensitive_marks(&self) -> impl Iterator<Item = &Mark> {
        self.sensitive.iter().rev().filter_map(|&at| self.marks.get(at))
    }

    /// The result in which the model last saw this file, if it saw it masked or cut.
    pub fn altered_read(&self, file: &str) -> Option<BlockId> {
        self.altered.get(file).copied()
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
