//! Spans, normalising, and the one escaper for all that is shown to a person.

pub mod arguments;
pub mod escape;
pub mod json;
pub mod normalise;
mod span;

pub use escape::escape;
pub use span::Span;
