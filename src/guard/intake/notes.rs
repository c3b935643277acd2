//! What intake records beside a text or a call. No secret is in it.

use serde::{Deserialize, Serialize};

use super::Severity;
use super::fingerprint::Fingerprint;
use crate::guard::event::is_default;
use crate::scan::injection::Passage;
use crate::scan::secrets::Grade;
use crate::text::Span;

/// Enough to recognise a secret when it comes again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Secret {
    pub print: Fingerprint,
    /// In bytes.
    pub length: usize,
    /// Sixteen keyed bits of its last bytes, which tell where in a text it may end.
    pub anchor: u16,
    pub kind: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub grade: Grade,
}

/// A secret, and the placeholder that stands where it was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Masked {
    #[serde(flatten)]
    pub secret: Secret,
    pub span: Span,
}

/// What intake found in a block's text. Spans are in the text as stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TextNotes {
    /// The first place of each secret.
    #[serde(skip_serializing_if = "is_default")]
    pub secrets: Vec<Masked>,
    #[serde(skip_serializing_if = "is_default")]
    pub passages: Vec<Passage>,
    /// Personal numbers and one-time codes.
    #[serde(skip_serializing_if = "is_default")]
    pub sensitive: Vec<Span>,
    /// The result could not be recorded, so nothing is known of it.
    #[serde(skip_serializing_if = "is_default")]
    pub unrecorded: bool,
}

impl TextNotes {
    /// The notes of a result that could not be recorded, which counts as an injection.
    pub fn unrecorded() -> Self {
        Self { unrecorded: true, ..Self::default() }
    }

    /// That of the worst thing found.
    pub fn severity(&self) -> Option<Severity> {
        self.passages.iter().map(|passage| passage.severity).chain(self.unrecorded.then_some(Severity::Block)).max()
    }

    /// The passages that are more than a flag.
    pub fn injections(&self) -> impl Iterator<Item = &Passage> {
        self.passages.iter().filter(|passage| passage.severity > Severity::Flag)
    }

    /// Whether a session that reads this text is marked.
    pub fn is_injection(&self) -> bool {
        self.severity() >= Some(Severity::Review)
    }
}

/// A secret in one of a call's arguments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Carried {
    pub argument: String,
    #[serde(flatten)]
    pub masked: Masked,
    #[serde(default, skip_serializing_if = "is_default")]
    pub encoded: bool,
    /// It stands where a credential belongs: under a name such as `password`, or in an authorization header.
    #[serde(default, skip_serializing_if = "is_default")]
    pub as_credential: bool,
    /// It stands where a command names a program or a file, so the mask may hide what the command does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub obscures: bool,
}

/// What intake found in a call. Spans are in the arguments as stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CallNotes {
    #[serde(skip_serializing_if = "is_default")]
    pub secrets: Vec<Carried>,
    /// Arguments in which the agent itself wrote one of this daemon's placeholders.
    #[serde(skip_serializing_if = "is_default")]
    pub placeholders: Vec<String>,
}
