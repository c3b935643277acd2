//! Keeps the runtime's thread awake for a moment after each request.
//!
//! Requests come in runs (messages, then a proposal, then its sync and its result), and waking a sleeping core for
//! each one takes longer than a ruling does.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::Notify;

const LINGER: Duration = Duration::from_micros(200);

#[derive(Default)]
pub struct Linger {
    until: Mutex<Option<Instant>>,
    wanted: Notify,
}

impl Linger {
    pub fn extend(&self) {
        if self.until.lock().replace(Instant::now() + LINGER).is_none() {
            self.wanted.notify_one();
        }
    }

    pub async fn run(self: Arc<Self>) {
        // On one core, staying awake would only keep the client from running.
        if std::thread::available_parallelism().is_ok_and(|cores| cores.get() == 1) {
            return;
        }
        loop {
            self.wanted.notified().await;
            while self.until.lock().take_if(|until| *until <= Instant::now()).is_none() {
                // This polls the sockets without sleeping. Yielding the thread too would, on a busy machine,
                // leave the next request waiting for another program's whole time slice.
                tokio::task::yield_now().await;
            }
        }
    }
}
