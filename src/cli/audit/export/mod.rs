//! Writes events out for other tools, checking each as it goes.

mod sheet;

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::ledger_folder;
use crate::cli::when;
use crate::ledger::{Entry, Hash, LedgerError, Line, Verifier, holds_chain};
use crate::text::escape::json_line;

pub const EXAMPLES: &str = "It needs no daemon. At a break in the chain it stops, and exits with 1.

Examples:
  secondkey export --session support-4711 > session.jsonl
  secondkey export --format csv --kind ruling,answer --since 30d > decisions.csv";

#[derive(clap::Args)]
pub struct Options {
    /// A copy of a ledger's folder [default: this user's ledger]
    folder: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "jsonl")]
    format: Format,
    /// Only this session's events
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only entries of these kinds
    #[arg(long, value_delimiter = ',', value_parser = KINDS)]
    kind: Vec<String>,
    /// Only entries from then on: a date, a time, or an age such as 30d
    #[arg(long, value_name = "WHEN", value_parser = when::since)]
    since: Option<Timestamp>,
    /// Only entries up to then
    #[arg(long, value_name = "WHEN", value_parser = when::until)]
    until: Option<Timestamp>,
}

const KINDS: [&str; 16] = [
    "policy",
    "in_force",
    "tools",
    "open",
    "append",
    "ruling",
    "answer",
    "close",
    "observe",
    "control",
    "forget",
    "start",
    "checkpoint",
    "erasure",
    "torn",
    "resumed",
];

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One object for each entry, with its whole body
    Jsonl,
    /// One row for each entry, safe to open in a spreadsheet
    Csv,
}

#[derive(Serialize)]
struct Record<'a> {
    entry: Entry,
    time: Timestamp,
    kind: &'a str,
    hash: Hash,
    /// Null if it was erased.
    body: Option<&'a RawValue>,
}

pub fn run(options: Options, out: &mut impl Write) -> anyhow::Result<()> {
    when::check_order(options.since, options.until)?;
    let folder = ledger_folder(options.folder.clone())?;
    ensure!(holds_chain(&folder)?, "{} holds no ledger", folder.display());
    let mut out = BufWriter::new(out);
    if let Format::Csv = options.format {
        out.write_all(&sheet::titles()?)?;
    }
    let (mut met_session, mut written) = (false, false);
    let mut visit = |line: &Line| -> anyhow::Result<()> {
        let (time, body) = (line.time().map_err(LedgerError::from)?, line.body().map_err(LedgerError::from)?);
        let unreadable = || format!("entry {} cannot be read", line.entry);
        if options.session.is_some() && session_of(body).with_context(unreadable)? != options.session {
            return Ok(());
        }
        met_session = true;
        if options.wants(line.kind, time) {
            let body = body.map(serde_json::from_str).transpose().with_context(unreadable)?;
            let record = Record { entry: line.entry, time, kind: line.kind, hash: line.hash, body };
            out.write_all(&match options.format {
                Format::Jsonl => json_line(&record)?.into_bytes(),
                Format::Csv => sheet::row(&record).with_context(unreadable)?,
            })?;
            written = true;
        }
        Ok(())
    };
    let mut verifier = Verifier::new(&folder);
    while verifier.next(&mut visit)?.transpose()?.is_some() {}
    out.flush()?;
    if let Some(session) = options.session.filter(|_| !met_session) {
        bail!("there is no session {session:?} in this ledger, or it has been erased");
    }
    if !written {
        eprintln!("No entry matches.");
    }
    Ok(())
}

impl Options {
    fn wants(&self, kind: &str, time: Timestamp) -> bool {
        (self.kind.is_empty() || self.kind.iter().any(|wanted| wanted == kind))
            && self.since.is_none_or(|since| since <= time)
            && self.until.is_none_or(|until| time <= until)
    }
}

fn session_of(body: Option<&str>) -> serde_json::Result<Option<String>> {
    #[derive(Deserialize)]
    struct Owned {
        session: Option<String>,
    }
    Ok(body.map(serde_json::from_str::<Owned>).transpose()?.and_then(|owned| owned.session))
}
