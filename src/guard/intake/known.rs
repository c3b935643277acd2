//! The secrets that a session has seen, held as fingerprints alone.

use foldhash::HashMap;

use super::fingerprint::{Fingerprint, Key};
use super::notes::Secret;
use crate::conversation::{Block, BlockId, Place};
use crate::scan::secrets::Grade;
use crate::scan::starts_word;
use crate::text::Span;

/// Bounds the work at each byte, whatever secrets a hostile text has planted.
const LENGTHS_PER_ANCHOR: usize = 16;

/// Who first showed a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Giver {
    /// The user or the application.
    User,
    Agent,
    Tool,
}

impl Giver {
    pub fn of(block: &Block) -> Self {
        match block {
            Block::User(_) | Block::System(_) => Self::User,
            Block::Assistant(_) | Block::Call(_) => Self::Agent,
            Block::Untrusted { .. } | Block::Result { .. } => Self::Tool,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Known {
    pub secret: Secret,
    pub giver: Giver,
    /// `None` if it first came in a call.
    pub place: Option<Place>,
    /// Blocks before this one were recorded without knowing it.
    pub since: BlockId,
}

#[derive(Debug, Default)]
pub struct KnownSecrets {
    by_print: HashMap<Fingerprint, Known>,
    lengths: HashMap<u16, Vec<usize>>,
    /// One bit for each anchor in use; empty until there is one.
    anchors: Vec<u64>,
}

impl KnownSecrets {
    pub fn learn(&mut self, known: Known) {
        let Secret { print, length, anchor, grade, .. } = known.secret;
        // Otherwise a tool could have any word masked, the user's "cancel" or a command's name, by calling it a password.
        if grade == Grade::Weak && known.giver != Giver::User {
            return;
        }
        self.by_print.entry(print).or_insert(known);
        self.anchors.resize(1 << 10, 0);
        self.anchors[usize::from(anchor >> 6)] |= 1 << (anchor & 63);
        let lengths = self.lengths.entry(anchor).or_default();
        if !lengths.contains(&length) && lengths.len() < LENGTHS_PER_ANCHOR {
            lengths.push(length);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_print.is_empty()
    }

    pub fn get(&self, print: Fingerprint) -> Option<&Known> {
        self.by_print.get(&print)
    }

    /// Where known secrets stand in `text`. A weak one counts only as a whole word.
    pub fn find(&self, key: &Key, text: &[u8]) -> Vec<(Span, &Known)> {
        let mut found = Vec::new();
        if self.is_empty() {
            return found;
        }
        let in_use = |anchor: u16| self.anchors[usize::from(anchor >> 6)] >> (anchor & 63) & 1 == 1;
        for (last, anchor) in key.anchors(text).enumerate().filter(|&(_, anchor)| in_use(anchor)) {
            let end = last + 1;
            for start in self.lengths.get(&anchor).into_iter().flatten().filter_map(|&length| end.checked_sub(length)) {
                let Some(known) = self.get(key.fingerprint(&text[start..end])) else { continue };
                let whole = starts_word(text, start) && !text.get(end).is_some_and(u8::is_ascii_alphanumeric);
                if whole || known.secret.grade > Grade::Weak {
                    found.push((Span::new(start, end), known));
                }
            }
        }
        found
    }
}
