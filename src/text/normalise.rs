//! Comparable forms of text.
