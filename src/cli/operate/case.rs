//! One decision or one session, for people. Values are whole, and every quoted line has our gutter.

use serde_json::{Map, Value};
use unicode_width::UnicodeWidthStr;

use super::lists::{standing, state};
use crate::cli::when;
use crate::protocol::views::{Case, Quote, SessionDetail, Speaker};
use crate::protocol::{BlockId, Evidence, Origin, Place};
use crate::text::arguments::{arguments, key_text};
use crate::text::{Span, escape};

#[derive(Default)]
struct Page(String);

impl Page {
    fn line(&mut self, text: impl AsRef<str>) {
        self.0.extend([&*escape(text.as_ref()), "\n"]);
    }

    fn heading(&mut self, text: impl AsRef<str>) {
        self.line("");
        self.line(text);
    }

    /// The lines of `text`, with carets under `marks`. With `only_marked`, the other lines are left out.
    fn quote(&mut self, text: &str, marks: &[Span], only_marked: bool) {
        let mut start = 0;
        for line in text.split('\n') {
            let whole = Span::whole(line).shifted(start);
            let column = |at: usize| escape(Span::new(start, at.clamp(start, whole.end)).of(text)).width();
            let mut carets = String::new();
            for mark in marks.iter().filter(|mark| mark.overlaps(whole)) {
                carets += &" ".repeat(column(mark.start).saturating_sub(carets.len()));
                carets += &"^".repeat(column(mark.end).saturating_sub(carets.len()));
            }
            if !only_marked || !carets.is_empty() {
                self.line(format!("    | {line}"));
            }
            if !carets.is_empty() {
                self.line(format!("      {carets}"));
            }
            start = whole.end + 1;
        }
    }

    fn place(&mut self, case: &Case, Place { block, span }: Place, label: &str) {
        let holds =
            |quote: &&Quote| quote.block == block && Span::whole(&quote.text).shifted(quote.offset).overlaps(span);
        if let Some(quote) = case.quotes.iter().find(holds) {
            self.line(format!("    {}{label}", source(quote)));
            self.quote(
                &quote.text,
                &[Span::new(span.start.saturating_sub(quote.offset), span.end - quote.offset)],
                true,
            );
        }
    }

    fn blocks(&mut self, heading: &str, case: &Case, blocks: &[BlockId]) {
        if !blocks.is_empty() {
            self.heading(heading);
        }
        case.quotes.iter().filter(|quote| blocks.contains(&quote.block)).for_each(|quote| self.block(quote));
    }

    fn block(&mut self, quote: &Quote) {
        let ruled = quote.ruled.map(|(decision, verdict)| format!(": {verdict}, {decision}")).unwrap_or_default();
        let cut = if quote.text.len() < quote.length {
            format!(" ({} of {} bytes)", quote.text.len(), quote.length)
        } else {
            String::new()
        };
        self.line(format!("  {}{ruled}{cut}", source(quote)));
        self.quote(&quote.text, &[], false);
    }

    fn fields(&mut self, heading: &str, fields: &Map<String, Value>) {
        if !fields.is_empty() {
            self.heading(heading);
        }
        fields.iter().for_each(|(name, value)| self.line(format!("  {} = {value}", key_text(name))));
    }

    fn findings(&mut self, case: &Case) {
        for finding in &case.findings {
            let shadow = if finding.shadow { ", in shadow" } else { "" };
            self.line(format!("  {} ({}{shadow}): {}", finding.verdict, finding.check, finding.message));
            for evidence in &finding.evidence {
                if let Evidence::Quote { place, label } = evidence {
                    self.place(case, *place, &format!(": {label}"));
                }
            }
        }
    }

    fn arguments(&mut self, case: &Case) {
        let mut traces = case.traces.iter();
        for argument in arguments(&case.call.arguments) {
            let trace = argument.is_leaf().then(|| traces.next()).flatten();
            let from = trace.map(|trace| format!("  [{}]", origin(&trace.origin))).unwrap_or_default();
            self.line(format!("  {}{from}", argument.name));
            let evidence = case.findings.iter().flat_map(|finding| &finding.evidence);
            let mut marks: Vec<_> = evidence
                .filter_map(|evidence| match evidence {
                    Evidence::Argument { path, span } if *path == argument.path => *span,
                    _ => None,
                })
                .collect();
            marks.sort();
            let value = argument.value;
            self.quote(&value.as_str().map_or_else(|| value.to_string(), String::from), &marks, false);
            trace.iter().flat_map(|trace| &trace.places).take(2).for_each(|place| self.place(case, *place, ""));
        }
    }
}

fn origin(origin: &Origin) -> String {
    match origin {
        Origin::Operator => "typed by an operator".into(),
        Origin::User => "the user's words".into(),
        Origin::Confirmed => "confirmed by the user".into(),
        Origin::System => "from the system prompt".into(),
        Origin::Fact => "a fact from the application".into(),
        Origin::Field { tool, field } => format!("from {tool} {field}").trim_end().into(),
        Origin::Untrusted => "!! UNTRUSTED".into(),
        Origin::Nowhere => "?? NOWHERE in this session".into(),
    }
}

fn source(quote: &Quote) -> String {
    let speaker = match quote.speaker {
        Speaker::User => "user",
        Speaker::Assistant => "assistant",
        Speaker::System => "system",
        Speaker::Untrusted => "untrusted text from",
        Speaker::Call => "call of",
        Speaker::Result => "result of",
    };
    format!("#{} {speaker} {}", quote.block, quote.source.as_deref().unwrap_or_default()).trim_end().into()
}

pub fn describe(case: &Case) -> String {
    let (row, mut page) = (&case.row, Page::default());
    page.line(format!("{} {}: {}", row.decision, row.tool, standing(row)));
    page.line(format!("Session {}, policy {}, proposed {}", row.session, case.policy, when::show(row.time)));
    case.agent.iter().for_each(|agent| page.line(format!("Agent: {agent}")));
    // A relative path or a shell command means nothing without it.
    case.cwd.iter().for_each(|cwd| page.line(format!("Working folder: {cwd}")));
    if let Some(answer) = &row.answer {
        let took = answer.time.duration_since(row.time).as_secs();
        page.line(format!("Answered after {took} s, in entry {}.", answer.entry));
        answer.note.iter().for_each(|note| page.line(format!("Note: {note}")));
    }
    case.because.iter().for_each(|because| page.line(because));
    row.outcome.iter().for_each(|outcome| page.line(format!("Outcome: {outcome}")));
    if !case.findings.is_empty() {
        page.heading("Findings");
        page.findings(case);
    }
    page.heading("Arguments");
    page.arguments(case);
    case.edited.iter().for_each(|edited| page.fields("As edited", edited));
    page.fields("Facts", &case.facts);
    for earlier in &case.earlier {
        let outcome = earlier.row.outcome.map_or("unknown".into(), |outcome| outcome.to_string());
        page.heading(format!(
            "Earlier call {}, {}, outcome {outcome}",
            earlier.row.decision,
            when::show(earlier.row.time)
        ));
        page.quote(&Value::Object(earlier.call.arguments.clone()).to_string(), &[], false);
    }
    page.blocks("What the user asked", case, &case.asked);
    page.blocks("What the user has said since", case, &case.said_since);
    if let Some(digest) = row.digest.as_ref().filter(|_| row.is_waiting()) {
        page.heading(format!("To approve exactly this: secondkey approve {} --digest {digest}", row.decision));
        case.grant.iter().for_each(|covers| page.line(format!("A grant would also allow: {covers}.")));
    }
    page.0
}

pub fn marks(detail: &SessionDetail) -> String {
    let mut page = Page::default();
    detail.marks.iter().for_each(|mark| page.line(format!("Has read, in #{}: {}", mark.place.block, mark.label)));
    page.0
}

pub fn session(detail: &SessionDetail) -> String {
    let (summary, mut page) = (&detail.summary, Page::default());
    page.line(format!("Session {}: {}; policy {}", summary.session, state(summary), detail.policy));
    for grant in &detail.grants {
        page.line(format!(
            "Grant {} by {}, until {}: {}",
            grant.decision,
            grant.by,
            when::show(grant.until),
            grant.covers
        ));
    }
    page.0 += &marks(detail);
    if let Some(digest) = detail.digest.as_ref().filter(|_| !detail.marks.is_empty()) {
        page.line(format!("To clear exactly these, give `sessions clear` --digest {digest}"));
    }
    page.heading("Conversation");
    detail.blocks.iter().for_each(|quote| page.block(quote));
    page.0
}
