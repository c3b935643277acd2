//! The wall clock, made never to run slower than real time.

use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

/// Differences below this are the two clocks being read a moment apart.
const JITTER: SignedDuration = SignedDuration::from_millis(2);

/// The monotonic clock stands still while a laptop sleeps, and the wall clock can be set back.
/// Following whichever is ahead means that neither extends a deadline or a grant.
pub struct Clock(Mutex<(Timestamp, Instant)>);

impl Clock {
    pub fn new() -> Self {
        Self(Mutex::new((Timestamp::now(), Instant::now())))
    }

    /// In whole microseconds, as the ledger stores it.
    pub fn now(&self) -> Timestamp {
        let mut anchor = self.0.lock();
        let now = advance(&mut anchor, Timestamp::now(), Instant::now());
        Timestamp::from_microsecond(now.as_microsecond()).unwrap_or(now)
    }
}

fn advance(anchor: &mut (Timestamp, Instant), wall: Timestamp, instant: Instant) -> Timestamp {
    let steady = anchor.0.checked_add(instant - anchor.1).unwrap_or(Timestamp::MAX);
    if wall.duration_since(steady) <= JITTER {
        return steady;
    }
    *anchor = (wall, instant);
    wall
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn time_passes_through_a_sleep_and_through_a_step_back() {
        let (at, start) = (|second| Timestamp::from_second(second).unwrap(), Instant::now());
        let after = |seconds| start + Duration::from_secs(seconds);
        let mut anchor = (at(1000), start);
        assert_eq!(advance(&mut anchor, at(5000), after(1)), at(5000), "asleep");
        assert_eq!(advance(&mut anchor, at(100), after(11)), at(5010), "set back");
    }
}
