//! One case as two pages: the call with the reasons it was stopped, and the evidence.

use super::disguise::{Disguises, look_alikes};
use super::{Ink, Page, Text, argument_table, diff, evidence, words};
use crate::protocol::views::Case;
use crate::protocol::{BlockId, Effect, Finding, Verdict};

/// The columns of the badges before the reasons.
const BADGE_WIDTH: usize = 9;

#[derive(Clone, Debug)]
pub struct CaseSheet {
    pub case: Case,
    /// All that an approval covers. Every row of it must have been drawn first.
    pub call: Page,
    pub evidence: Page,
}

impl CaseSheet {
    pub fn new(case: Case, width: usize) -> Self {
        let (call, evidence) = Self::pages(&case, width);
        Self { case, call, evidence }
    }

    pub fn rewrap(&mut self, width: usize) {
        (self.call, self.evidence) = Self::pages(&self.case, width);
    }

    /// The block that the evidence starts with.
    pub fn first_quoted(&self) -> Option<BlockId> {
        evidence::first_quoted(&self.case)
    }

    fn pages(case: &Case, width: usize) -> (Page, Page) {
        let mut page = Page::new(width);
        title(&mut page, case);
        for finding in &case.findings {
            reason(&mut page, finding);
        }
        disguises(&mut page, Disguises::of(case));
        if !case.said_since.is_empty() && case.row.is_waiting() {
            badged(&mut page, "NEW", Ink::Warning, Text::of("The user has spoken since this was proposed.", Ink::Text));
        }
        ending(&mut page, case);
        page.blank();
        argument_table::table(&mut page, case);
        for edit in &case.file_edits {
            diff::diff(&mut page, edit);
        }
        (page, evidence::page(case, width))
    }
}

fn title(page: &mut Page, case: &Case) {
    let effect = match case.effect {
        Effect::Read => "reads",
        Effect::Write => "makes a change",
        Effect::Send => "sends data out",
        Effect::Exec => "runs a command",
    };
    let place = case.cwd.as_ref().map(|cwd| format!(" in {cwd}")).unwrap_or_default();
    let name = Text::of(&case.call.name, Ink::Strong).highlight(look_alikes(&case.call.name));
    page.caption(name.then(format!("  {effect}{place}"), Ink::Muted));
}

fn badged(page: &mut Page, word: &str, ink: Ink, body: Text) {
    page.labelled(Text::badge(&format!("{word:^6}"), ink).pad(BADGE_WIDTH), body);
}

fn reason(page: &mut Page, finding: &Finding) {
    let body = Text::of(&finding.message, Ink::Text).then(format!("  {}", finding.check), Ink::Muted);
    match finding.verdict {
        verdict if finding.shadow => {
            badged(page, "SHADOW", Ink::Shadow, body.dot(format!("would {verdict}"), Ink::Shadow))
        }
        Verdict::Allow => badged(page, "NOTE", Ink::Muted, body),
        Verdict::Escalate => badged(page, "HELD", Ink::Warning, body),
        Verdict::Deny => badged(page, "DENIED", Ink::Bad, body),
    }
}

fn disguises(page: &mut Page, found: Disguises) {
    let kinds = [(found.invisible, "invisible character"), (found.look_alikes, "look-alike letter")];
    let counts: Vec<_> = kinds.into_iter().filter(|(n, _)| *n > 0).map(|(n, noun)| words::count(n, noun)).collect();
    if !counts.is_empty() {
        let sentence = format!("This call has {}, marked below.", counts.join(" and "));
        badged(page, "LOOK", Ink::Hidden, Text::of(sentence, Ink::Text));
    }
}

/// Who answered, how long it took and what came of it.
fn ending(page: &mut Page, case: &Case) {
    let row = &case.row;
    if row.is_waiting() {
        return;
    }
    let (ending, ink) = words::ending(row);
    let mut text = Text::of(ending, ink);
    if let Some(answer) = &row.answer {
        let took = words::duration(answer.time.duration_since(row.time));
        text = text.then(format!(" after {took}"), Ink::Text).dot(format!("entry #{}", answer.entry), Ink::Muted);
        if let Some(note) = &answer.note {
            text = text.dot(format!("note: {note}"), Ink::Text);
        }
    }
    if let Some(because) = &case.because {
        text = text.dot(because, Ink::Text);
    }
    if let Some(outcome) = row.outcome {
        text = text.dot(format!("outcome {outcome}"), Ink::Text);
    }
    badged(page, "ENDED", Ink::Muted, text.dot(format!("policy {}", case.policy), Ink::Muted));
}
