//! Times every interface of a real daemon and prints one table: `cargo bench [-- PART...]`.
//!
//! Inputs are generated from a seed that changes with each run, so nothing can be tuned to them.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod adapters;
mod console;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/it/harness.rs"]
mod harness;
mod inputs;
mod intake;
mod load;
mod rulings;
mod soak;
mod table;

const PARTS: [(&str, fn()); 7] = [
    ("rulings", rulings::run),
    ("intake", intake::run),
    ("load", load::run),
    ("slow-disk", load::on_a_slow_disk),
    ("adapters", adapters::run),
    ("python", adapters::python),
    ("soak", soak::run),
];

fn main() {
    if harness::connect_for_parent() {
        return;
    }
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if chosen.first().is_some_and(|role| role == adapters::SERVER) {
        return adapters::serve_mcp();
    }
    let names = PARTS.map(|(name, _)| name);
    assert!(chosen.iter().all(|part| names.contains(&part.as_str())), "the parts are {names:?}");
    table::heading();
    for (name, run) in PARTS {
        if chosen.is_empty() || chosen.iter().any(|part| part == name) {
            run();
        }
    }
}
