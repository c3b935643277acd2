//! Checkpoints that were kept elsewhere.

use std::path::Path;

use anyhow::{Context, ensure};

use crate::ledger::{Checkpoint, PublicKey};

/// The checkpoints in `file`, all signed by one key: `key`, if that is given.
pub fn read(file: Option<&Path>, key: Option<PublicKey>) -> anyhow::Result<Vec<Checkpoint>> {
    let Some(file) = file else { return Ok(Vec::new()) };
    let name = file.display();
    let text = std::fs::read_to_string(file).with_context(|| format!("cannot read {name}"))?;
    let kept: Vec<Checkpoint> = serde_json::Deserializer::from_str(text.trim_start_matches('\u{FEFF}'))
        .into_iter()
        .collect::<Result<_, _>>()
        .with_context(|| format!("{name} is not what `secondkey checkpoint` prints"))?;
    let key = key.or(kept.first().map(|first| first.key));
    ensure!(!kept.is_empty(), "{name} holds no checkpoint; `secondkey checkpoint` prints one");
    for checkpoint in &kept {
        ensure!(
            key.is_some_and(|key| checkpoint.is_signed_by(key)),
            "the checkpoint of entry {} in {name} was changed, or was signed with another key",
            checkpoint.entry
        );
    }
    Ok(kept)
}
