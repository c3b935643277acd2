//! The signed hash chain: append, sign, verify, index.
