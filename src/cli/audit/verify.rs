//! `verify`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::{counted, kept, ledger_folder};
use crate::ledger::{Checkpoint, Keys, Progress, PublicKey, Verifier, holds_chain, lookalikes};
use crate::protocol::Home;
use crate::text::escape;
use crate::text::escape::json_line;

pub const EXAMPLES: &str = "It needs no daemon, and exits with 1 on a break.

Examples:
  secondkey verify
  secondkey verify /mnt/audit/ledger --checkpoint checkpoints.jsonl
  secondkey verify /mnt/audit/ledger --public-key \"$(jq -r .key checkpoint.json)\" --json";

#[derive(clap::Args)]
pub struct Options {
    /// A copy of a ledger's folder [default: this user's ledger]
    folder: Option<PathBuf>,
    /// Checkpoints that were kept elsewhere; they expose a cut tail or a rewritten chain
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// The key that must have signed it [default: that of the checkpoints, or this user's]
    #[arg(long, value_name = "HEX")]
    public_key: Option<PublicKey>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: Options, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    let kept = kept::read(options.checkpoint.as_deref(), options.public_key)?;
    let mut key = options.public_key.or(kept.first().map(|checkpoint| checkpoint.key));
    if key.is_none() && options.folder.is_none() {
        key = Keys::load(&Home::locate()?.keys())?.map(|keys| keys.public());
    }
    let folder = ledger_folder(options.folder)?;
    anyhow::ensure!(key.is_some() || holds_chain(&folder)?, "{} holds no ledger", folder.display());
    let (progress, unread) = (verify(Verifier::new(&folder).trusting(key).expecting(&kept))?, lookalikes(&folder)?);
    if options.json {
        out.write_all(json_line(&as_json(&progress, key.is_some(), &unread))?.as_bytes())?;
    } else {
        describe(&progress, key.is_some(), &kept, out)?;
        for name in unread {
            writeln!(out, "  ignored  {}, which is no file of the chain", escape(&name))?;
        }
    }
    Ok(if progress.broken.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn verify(mut verifier: Verifier) -> anyhow::Result<Progress> {
    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}")?);
    let progress = verifier.finish(|progress| {
        bar.set_length(progress.bytes_total);
        bar.set_position(progress.bytes_done);
    });
    bar.finish_and_clear();
    Ok(progress?)
}

fn as_json(progress: &Progress, key_checked: bool, unread: &[String]) -> serde_json::Value {
    json!({
        "ok": progress.broken.is_none(),
        "break": progress.broken,
        "entries": progress.entries,
        "erased": progress.erased,
        "head": progress.head,
        "head_hash": progress.head_hash,
        "checkpoint": progress.checkpoint,
        "unsigned": progress.unsigned(),
        "ignored": unread,
        "key_checked": key_checked,
        "unfinished_bytes": progress.unfinished_bytes,
        "follows": progress.follows.as_ref().map(|earlier| json!({
            "break": earlier.broken.as_ref().map(|found| json!({"entry": found.entry, "fault": found.fault})),
            "hash": earlier.hash,
        })),
    })
}

fn describe(progress: &Progress, key_checked: bool, kept: &[Checkpoint], out: &mut impl Write) -> std::io::Result<()> {
    if let Some(found) = &progress.broken {
        writeln!(out, "BROKEN: {found}.")?;
        return writeln!(out, "Keep these files. Restore a verified copy, or go on with `secondkey new-chain`.");
    }
    let erased = if progress.erased > 0 { format!(", {} of them erased", progress.erased) } else { String::new() };
    writeln!(out, "The chain is whole: {}{erased}.", counted(progress.entries, "entry"))?;
    writeln!(out, "  head     entry {}, {}", progress.head, progress.head_hash)?;
    if let Some(Checkpoint { entry, time, key, .. }) = &progress.checkpoint {
        let later = match progress.unsigned() {
            0 => String::new(),
            unsigned => format!("; {} not signed yet", counted(unsigned, "later entry")),
        };
        writeln!(out, "  signed   through entry {entry}, at {time:.0}{later}")?;
        let doubt = if key_checked { "" } else { " (as the chain says: check it with --public-key)" };
        writeln!(out, "  key      {key}{doubt}")?;
    }
    if let Some(newest) = kept.iter().map(|checkpoint| checkpoint.entry).max() {
        writeln!(out, "  matches  {}, through entry {newest}", counted(kept.len() as u64, "kept checkpoint"))?;
    }
    if let Some(earlier) = &progress.follows {
        let why = earlier.broken.as_ref().map_or("whose key was lost".into(), |found| format!("in which {found}"));
        writeln!(out, "  follows  a chain {}", escape(&why))?;
    }
    if progress.unfinished_bytes > 0 {
        let size = counted(progress.unfinished_bytes, "byte");
        writeln!(out, "  tail     {size} of an entry that is being written, or was torn by a crash")?;
    }
    Ok(())
}
