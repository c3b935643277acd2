//! Sockets, the queue, timers and notifications: all the I/O around the guard.

pub mod store;
