//! What text can mean. A theme gives each meaning a style.

macro_rules! inks {
    ($($ink:ident => $scope:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Ink { $($ink,)* }

        impl Ink {
            pub const ALL: &[Self] = &[$(Self::$ink,)*];

            /// Its key in a theme.
            pub fn scope(self) -> &'static str {
                match self { $(Self::$ink => $scope,)* }
            }
        }
    };
}

inks! {
    Text => "text",
    Muted => "text.muted",
    Strong => "text.strong",
    Value => "text.value",
    Literal => "text.literal",
    Hidden => "text.hidden",
    Border => "ui.border",
    Accent => "ui.accent",
    Selected => "ui.selected",
    Key => "ui.key",
    Good => "status.good",
    Warning => "status.warning",
    Bad => "status.bad",
    Shadow => "status.shadow",
    User => "origin.user",
    Confirmed => "origin.confirmed",
    Trusted => "origin.trusted",
    Untrusted => "origin.untrusted",
    Nowhere => "origin.nowhere",
    Plus => "diff.plus",
    Minus => "diff.minus",
}

impl Ink {
    pub fn reversed(self) -> Pen {
        Pen { ink: self, reversed: true }
    }
}

/// Reverse video is the console's choice and not the theme's, so that no theme can hide a highlight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pen {
    pub ink: Ink,
    pub reversed: bool,
}

impl Pen {
    /// Whether it writes an agent's or user's own characters, which no fallback may swap for others.
    pub fn is_verbatim(self) -> bool {
        self.reversed || matches!(self.ink, Ink::Value | Ink::Plus | Ink::Minus)
    }
}

impl From<Ink> for Pen {
    fn from(ink: Ink) -> Self {
        Self { ink, reversed: false }
    }
}
