//! The policy keys that say how people name values and actions, and how they say yes.

mod lexicon;
mod list;
mod term;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde::Deserialize;

pub use lexicon::Lexicon;
pub use list::{List, Lists};
pub use term::Term;

/// Policy-wide keys.
#[derive(Clone, Debug, Default)]
pub struct Consent {
    pub called: Called,
    pub confirmation: Confirmation,
    /// Every tool that the policy names and that needs confirmation, with its `says`.
    pub actions: Vec<(String, Option<Vec<String>>)>,
    /// The phrases of each of `actions`, compiled by the first ruling that needs them.
    pub phrases: OnceLock<Vec<Vec<Phrase>>>,
}

/// Words that must share a sentence, each as the roots of its alternatives. The first stands for the whole.
pub type Phrase = Vec<Vec<Term>>;

/// `[called]`: for an argument's name, the fields of a value's record by which people name it.
pub type Called = BTreeMap<String, Vec<String>>;

/// `[confirmation]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Confirmation {
    words: Words,
}

impl Confirmation {
    pub fn lexicon(&self) -> &Lexicon {
        self.words.0.as_deref().unwrap_or_else(|| Lexicon::built_in())
    }
}

/// `[confirmation.words]`: more phrases for the built-in lists.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "BTreeMap<List, Vec<String>>")]
struct Words(Option<Arc<Lexicon>>);

impl TryFrom<BTreeMap<List, Vec<String>>> for Words {
    type Error = String;

    fn try_from(lists: BTreeMap<List, Vec<String>>) -> Result<Self, String> {
        let mut lexicon = Lexicon::built_in().clone();
        for (list, phrases) in lists {
            phrases.iter().try_for_each(|phrase| lexicon.add(list | List::Taught, phrase))?;
        }
        Ok(Self(Some(Arc::new(lexicon))))
    }
}

/// Keys of one tool.
#[derive(Clone, Debug, Default)]
pub struct ToolConsent {
    /// Phrases that name the action; without them, the words of the tool's name do.
    pub says: Option<Vec<String>>,
    /// Arguments that need not be named while they are unchanged, or the only choice.
    pub unsaid: Option<Vec<String>>,
    /// Whether the user's own request counts as consent, with no recital.
    pub on_request: Option<bool>,
}

impl ToolConsent {
    /// Lays a more specific entry over this one.
    pub fn overlay(&mut self, other: &Self) {
        self.says = other.says.clone().or(self.says.take());
        self.unsaid = other.unsaid.clone().or(self.unsaid.take());
        self.on_request = other.on_request.or(self.on_request);
    }
}
