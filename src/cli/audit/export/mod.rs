//! Writes events out for other tools, checking each as it goes.

mod sheet;

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::Context;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::value::RawValue;

use super::ledger_folder;
use crate::cli::when;
use crate::guard::Event;
use crate::ledger::{Entry, Hash, Line, Walk};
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

const KINDS: [&str; 12] = [
    "policy", "in_force", "tools", "open", "append", "ruling", "answer", "close", "observe", "control", "forget",
    "erasure",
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
    #[serde(skip)]
    event: Option<Event>,
}

pub fn run(options: Options, out: &mut impl Write) -> anyhow::Result<()> {
    let mut out = BufWriter::new(out);
    match options.format {
        Format::Jsonl => each_record(&options, |record| Ok(out.write_all(json_line(record)?.as_bytes())?))?,
        Format::Csv => {
            let mut sheet = sheet::Sheet::new(&mut out)?;
            each_record(&options, |record| sheet.write(record))?;
            sheet.finish()?;
        }
    }
    Ok(out.flush()?)
}

fn each_record(options: &Options, mut write: impl FnMut(&Record) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let folder = ledger_folder(options.folder.clone())?;
    let period = options.since.unwrap_or(Timestamp::MIN)..=options.until.unwrap_or(Timestamp::MAX);
    let mut visit = |line: &Line| {
        let time = line.time().map_err(crate::ledger::LedgerError::from)?;
        let of_kind = options.kind.is_empty() || options.kind.iter().any(|kind| kind == line.kind);
        if !of_kind || !period.contains(&time) {
            return Ok(());
        }
        let record = read(line, time).with_context(|| format!("entry {} cannot be read", line.entry))?;
        let session = record.event.as_ref().and_then(Event::session);
        if options.session.as_deref().is_none_or(|wanted| session == Some(wanted)) { write(&record) } else { Ok(()) }
    };
    let (mut walk, mut entries) = (Walk::whole(&folder), 0);
    while walk.next(&mut visit)?.transpose()?.is_some() {
        entries += 1;
    }
    anyhow::ensure!(entries > 0, "{} holds no ledger", folder.display());
    Ok(())
}

fn read<'a>(line: &Line<'a>, time: Timestamp) -> anyhow::Result<Record<'a>> {
    let text = line.body().map_err(crate::ledger::LedgerError::from)?;
    let body = text.map(serde_json::from_str).transpose()?;
    let event = text.map(|text| Event::read(line.kind, text)).transpose()?.flatten();
    Ok(Record { entry: line.entry, time, kind: line.kind, hash: line.hash, body, event })
}
