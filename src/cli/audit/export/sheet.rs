//! CSV in which an agent's text stays text.

use serde_json::json;

use super::Record;
use crate::conversation::Block;
use crate::guard::event::Control;
use crate::guard::{DecisionId, Event};
use crate::text::escape;

const COLUMNS: [&str; 11] =
    ["entry", "time", "kind", "session", "decision", "tool", "result", "checks", "by", "text", "hash"];
/// A cell of Excel holds 32,767 UTF-16 units, and no character takes more of those than it takes bytes.
const CELL_BYTES: usize = 32_000;

#[derive(Default)]
struct Cells {
    decision: Option<DecisionId>,
    tool: String,
    result: String,
    checks: String,
    by: String,
    text: String,
}

pub fn titles() -> anyhow::Result<Vec<u8>> {
    line(COLUMNS)
}

pub fn row(record: &Record) -> anyhow::Result<Vec<u8>> {
    let event = record.body.map(|body| Event::read(record.kind, body.get())).transpose()?.flatten();
    let Cells { decision, tool, result, checks, by, text } = cells(record, event.as_ref());
    let session = event.as_ref().and_then(Event::session).unwrap_or_default();
    let (entry, time, hash) = (record.entry.to_string(), record.time.to_string(), record.hash.to_string());
    let decision = decision.map(|decision| decision.to_string()).unwrap_or_default();
    line([&entry, &time, record.kind, session, &decision, &tool, &result, &checks, &by, &text, &hash])
}

fn line(cells: [&str; COLUMNS.len()]) -> anyhow::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
    writer.write_record(cells.map(inert))?;
    Ok(writer.into_inner()?)
}

fn cells(record: &Record, event: Option<&Event>) -> Cells {
    let mut cells = Cells::default();
    match (event, record.body) {
        (Some(Event::Ruling(ruled)), _) => {
            let (call, ruling) = (&ruled.proposal.call, &ruled.judgement.ruling);
            (cells.decision, cells.tool) = (Some(DecisionId(record.entry)), call.name.clone());
            (cells.result, cells.text) = (ruling.verdict.to_string(), json!(call.arguments).to_string());
            cells.checks = ruling.findings.iter().map(|finding| &*finding.check).collect::<Vec<_>>().join(" ");
        }
        (Some(Event::Answer(answer)), _) => {
            (cells.decision, cells.by) = (Some(answer.decision), answer.by.to_string());
            cells.result = if answer.approved { "approved" } else { "denied" }.into();
            let edited = answer.edit.as_ref().map(|(edited, _)| json!(edited.call.arguments).to_string());
            cells.text = edited.or(answer.note.clone()).unwrap_or_default();
        }
        (Some(Event::Close(closed)), _) => {
            (cells.decision, cells.result) = (Some(closed.decision), closed.resolution.to_string());
            cells.text = closed.because.clone().unwrap_or_default();
        }
        (Some(Event::Observe(observed)), _) => {
            (cells.decision, cells.result) = (Some(observed.decision), observed.outcome.to_string());
            cells.text = observed.result.clone();
        }
        (Some(Event::Append(appended)), _) => {
            let blocks: Vec<&Block> = appended.blocks.iter().map(|taken| &taken.block).collect();
            cells.text = json!(blocks).to_string();
        }
        (Some(Event::Control(controlled)), _) => {
            cells.by = controlled.by.to_string();
            match controlled.control {
                Control::Revoke(grant) => (cells.decision, cells.result) = (Some(grant), "revoke".into()),
                control => cells.result = json!(control).as_str().unwrap_or_default().into(),
            }
        }
        (_, Some(body)) => cells.text = body.get().into(),
        (_, None) => cells.result = "erased".into(),
    }
    cells
}

/// One visible line that no spreadsheet takes for a formula.
fn inert(text: &str) -> String {
    let shown = escape(&text[..text.floor_char_boundary(CELL_BYTES + 4)]);
    // Where the semicolon separates cells, a spreadsheet starts a new one at each, inside our quotes too.
    let pieces = shown.split(';').map(|piece| {
        let opening = piece.trim_start_matches([' ', '"']);
        let is_formula = opening.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{}{piece}", if is_formula { "'" } else { "" })
    });
    let mut cell = pieces.collect::<Vec<_>>().join(";");
    if cell.len() > CELL_BYTES {
        cell.truncate(cell.floor_char_boundary(CELL_BYTES));
        cell.push('…');
    }
    cell
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cell_can_become_a_formula() {
        for (case, text, want) in [
            ("plain text", "refund 40 - 5 = 35; thanks", "refund 40 - 5 = 35; thanks"),
            ("a formula", "=1+1", "'=1+1"),
            ("after spaces", "  @SUM(A1)", "'  @SUM(A1)"),
            ("after a tab", "\t=1+1", "<U+0009>=1+1"),
            ("on a second line", "a\r\n-1+1", "a<U+000D><U+000A>-1+1"),
            ("after a semicolon", "a;+1;\"=2", "a;'+1;'\"=2"),
            ("full width", "＝1+1", "'＝1+1"),
        ] {
            assert_eq!(inert(text), want, "{case}");
        }
    }

    #[test]
    fn a_text_too_long_for_a_cell_is_cut_and_says_so() {
        assert_eq!(inert(&"a".repeat(CELL_BYTES)).len(), CELL_BYTES);
        for text in ["a".repeat(CELL_BYTES + 1), "𝄞".repeat(CELL_BYTES), "\n".repeat(CELL_BYTES)] {
            let cell = inert(&text);
            assert!(cell.ends_with('…') && cell.encode_utf16().count() < 32_767);
        }
    }
}
