//! Timing, and the table's rows.

use std::time::{Duration, Instant};

pub fn heading() {
    println!("| Measure | Figure | Target | |\n|---|---|---|---|");
}

pub fn row(measure: &str, figure: impl AsRef<str>) {
    println!("| {measure} | {} | | |", figure.as_ref());
}

pub fn judged(measure: &str, figure: impl AsRef<str>, target: &str, met: bool) {
    println!("| {measure} | {} | {target} | {} |", figure.as_ref(), if met { "met" } else { "MISSED" });
}

pub fn within(measure: &str, took: Duration, most: Duration) {
    judged(measure, show(took), &format!("at most {}", show(most)), took <= most);
}

/// A cost at scale against the same cost on a small input.
pub fn at_most_twice(measure: &str, large: Duration, small: Duration) {
    let ratio = large.as_secs_f64() / small.as_secs_f64();
    judged(
        measure,
        format!("{} against {}: {ratio:.2} times", show(large), show(small)),
        "at most 2 times",
        ratio <= 2.0,
    );
}

pub fn show(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds if seconds < 1e-3 => format!("{:.0} µs", seconds * 1e6),
        seconds if seconds < 1.0 => format!("{:.1} ms", seconds * 1e3),
        seconds => format!("{seconds:.1} s"),
    }
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let value = work();
    (start.elapsed(), value)
}

pub fn percentile(mut times: Vec<Duration>, percent: usize) -> Duration {
    times.sort();
    times[(times.len() - 1) * percent / 100]
}

/// `round` times the part of itself that counts.
pub fn median(rounds: usize, round: impl FnMut(usize) -> Duration) -> Duration {
    percentile((0..rounds).map(round).collect(), 50)
}
