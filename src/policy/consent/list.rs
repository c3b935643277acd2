//! The word lists, by name. `en.txt` says what belongs in each.

use std::ops::{BitOr, BitOrAssign};

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum List {
    // Assent
    Go,
    Yes,
    Okay,
    Please,
    // Refusals and limits
    No,
    Refuse,
    Not,
    Keep,
    Doubt,
    Delay,
    Proviso,
    Hedge,
    If,
    Time,
    Must,
    Change,
    Prefer,
    Only,
    Stakes,
    Person,
    // What may go with a yes
    Courtesy,
    Acknowledge,
    Remark,
    FollowUp,
    Aside,
    Idiom,
    // The assistant's side
    Asks,
    Proceed,
    Verify,
    Choice,
    More,
    Cannot,
    Proposes,
    Informs,
    Done,
    // Actions and values
    Verb,
    Light,
    Use,
    Pointer,
    All,
    Same,
    Numbered,
    Toward,
    // Grammar
    Request,
    Filler,
    And,
    Or,
    But,
    Rethink,
    Speaker,
    Subject,
    Auxiliary,
    Determiner,
    Interrogative,
    Common,
    Endings,
    // The network was trained on the positions of these lists, so new ones go last.
    Alter,
    Afterwards,
    Onto,
    Leave,
    StandIn,
    Weighed,
    /// Every phrase that a policy added.
    #[serde(skip)]
    Taught,
}

/// A set of lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lists(u64);

impl Lists {
    pub const BITS: u32 = u64::BITS;
    pub const NONE: Self = Self(0);
    /// The assistant's side. These phrases neither hide others nor are hidden by them.
    pub const CUES: Self = Self(
        ((2 << List::Done as u32) - (1 << List::Asks as u32))
            | 1 << List::Alter as u32
            | 1 << List::Afterwards as u32
            | 1 << List::Onto as u32,
    );
    /// These hide nothing either, and the network is not shown them.
    pub const FRAMES: Self = Self((2 << List::Weighed as u32) - (1 << List::Leave as u32));
    pub const LIMITS: Self = Self((2 << List::Person as u32) - (1 << List::No as u32));

    /// Whether the two sets share a list.
    pub fn has(self, any: impl Into<Self>) -> bool {
        self.0 & any.into().0 != 0
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    pub fn among(self, kept: Self) -> Self {
        Self(self.0 & kept.0)
    }

    pub fn without(self, dropped: impl Into<Self>) -> Self {
        Self(self.0 & !dropped.into().0)
    }
}

impl From<List> for Lists {
    fn from(list: List) -> Self {
        Self(1 << list as u32)
    }
}

impl<T: Into<Lists>> BitOr<T> for Lists {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Lists>> BitOr<T> for List {
    type Output = Lists;

    fn bitor(self, other: T) -> Lists {
        Lists::from(self) | other
    }
}

impl<T: Into<Lists>> BitOrAssign<T> for Lists {
    fn bitor_assign(&mut self, other: T) {
        *self = *self | other;
    }
}
