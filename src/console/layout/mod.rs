//! Turns what the daemon sends into rows of a given width, once, so that drawing costs only what is visible.

mod argument_table;
mod arguments;
mod case;
mod comparison;
mod conversation;
mod diff;
mod disguise;
mod evidence;
mod glyph;
mod ink;
mod page;
mod quote;
mod text;
pub mod words;

pub use case::CaseSheet;
pub use conversation::SessionSheet;
pub use diff::changed_part;
pub use glyph::{Flow, Form, glyphs};
pub use ink::{Ink, Pen};
pub use page::{Page, Row};
pub use text::{Highlight, Text, shorten};
