//! The threads that wait, so that `update` never does. They all report on one channel.

mod link;
mod terminal;
mod verifier;

pub use link::Link;
pub use terminal::Screen;
pub use verifier::verify_in_background;
