//! The operator's console: state, update, view.

use crate::protocol::Home;

#[derive(Debug, Default, clap::Args)]
pub struct Options {}

/// Runs the console on the daemon of `home` until the operator quits.
pub fn run(_home: &Home, _options: Options) -> anyhow::Result<()> {
    anyhow::bail!("TODO")
}
