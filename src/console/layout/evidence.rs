//! What lies behind a case, most telling first. The spans are the daemon's; nothing is searched for here.

use std::collections::{BTreeMap, HashMap};

use super::arguments::value_text;
use super::comparison::{earlier_call, side_by_side};
use super::quote::excerpt;
use super::{Highlight, Ink, Page, Text, words};
use crate::protocol::views::{Case, Quote, Speaker};
use crate::protocol::{BlockId, Evidence, Origin, Place, Trace};
use crate::text::arguments::arguments;

const MOST_UNTRUSTED_PLACES: usize = 3;

/// Why a block is quoted, in the order in which blocks are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    SaidSince,
    Untrusted,
    Finding,
    Asked,
    Rival,
    Source,
}

struct Exhibit {
    reason: Reason,
    highlights: Vec<Highlight>,
}

#[derive(Default)]
struct Exhibits(BTreeMap<BlockId, Exhibit>);

impl Exhibits {
    fn of(case: &Case) -> Self {
        let mut all = Self::default();
        for trace in &case.traces {
            let reason = if trace.origin == Origin::Untrusted { Reason::Untrusted } else { Reason::Source };
            trace_highlights(trace).for_each(|(block, highlight)| all.point(block, reason, highlight));
            if let Some(Place { block, span }) = trace.rival {
                let label = format!("the call's {} differs", trace.path);
                all.point(block, Reason::Rival, Highlight { span, ink: Ink::Trusted, label });
            }
        }
        for evidence in case.findings.iter().flat_map(|finding| &finding.evidence) {
            if let Evidence::Quote { place, label } = evidence {
                all.point(
                    place.block,
                    Reason::Finding,
                    Highlight { span: place.span, ink: Ink::Warning, label: label.clone() },
                );
            }
        }
        for (blocks, reason) in [(&case.asked, Reason::Asked), (&case.said_since, Reason::SaidSince)] {
            for &block in blocks {
                all.include(block, reason);
            }
        }
        all
    }

    fn include(&mut self, block: BlockId, reason: Reason) -> &mut Exhibit {
        let exhibit = self.0.entry(block).or_insert(Exhibit { reason, highlights: Vec::new() });
        exhibit.reason = exhibit.reason.min(reason);
        exhibit
    }

    fn point(&mut self, block: BlockId, reason: Reason, highlight: Highlight) {
        self.include(block, reason).highlights.push(highlight);
    }

    fn in_order(self) -> Vec<(BlockId, Exhibit)> {
        let mut exhibits: Vec<_> = self.0.into_iter().collect();
        exhibits.sort_by_key(|(_, exhibit)| exhibit.reason);
        for (_, exhibit) in &mut exhibits {
            // Where a finding points at a traced value, the origin's colour and the argument's name say more.
            exhibit.highlights.sort_by_key(|highlight| highlight.span);
            exhibit.highlights.dedup_by_key(|highlight| highlight.span);
        }
        exhibits
    }
}

/// Where a value was found, labelled with its argument.
pub fn trace_highlights(trace: &Trace) -> impl Iterator<Item = (BlockId, Highlight)> {
    let most = match trace.origin {
        Origin::Untrusted => MOST_UNTRUSTED_PLACES,
        Origin::Confirmed => 2,
        _ => 1,
    };
    trace.places.iter().take(most).enumerate().map(|(n, place)| {
        let label = if trace.origin == Origin::Confirmed && n == 1 { "agreed".into() } else { trace.path.clone() };
        (place.block, Highlight { span: place.span, ink: words::origin(&trace.origin).1, label })
    })
}

pub fn first_quoted(case: &Case) -> Option<BlockId> {
    Exhibits::of(case).in_order().first().map(|(block, _)| *block)
}

pub fn page(case: &Case, width: usize) -> Page {
    let mut page = Page::new(width);
    let mut quotes: HashMap<BlockId, Vec<&Quote>> = HashMap::new();
    case.quotes.iter().for_each(|quote| quotes.entry(quote.block).or_default().push(quote));
    let exhibits = Exhibits::of(case).in_order();
    let (urgent, others) = exhibits.split_at(exhibits.partition_point(|(_, it)| it.reason == Reason::SaidSince));
    let show = |page: &mut Page, exhibits: &[(BlockId, Exhibit)]| {
        let mut last = None;
        for (block, exhibit) in exhibits {
            let Some(excerpts @ [first, ..]) = quotes.get(block).map(Vec::as_slice) else { continue };
            if exhibit.reason != Reason::Asked || last != Some(Reason::Asked) {
                page.heading(title(exhibit.reason, first));
            }
            last = Some(exhibit.reason);
            excerpts.iter().for_each(|quote| excerpt(page, quote, &exhibit.highlights));
        }
    };

    show(&mut page, urgent);
    if let Some(edited) = &case.edited {
        page.heading(Text::of("Edited by the operator", Ink::Strong));
        side_by_side(&mut page, ("PROPOSED", &case.call.arguments), ("APPROVED", edited));
    }
    case.earlier.iter().for_each(|earlier| earlier_call(&mut page, case, earlier));
    show(&mut page, others);
    if case.asked.is_empty() {
        page.heading(Text::of("What the user asked", Ink::Strong));
        page.wrap(Text::of("This session holds no words of a user.", Ink::Muted));
    }
    if !case.facts.is_empty() {
        page.heading(Text::of("Facts from the application", Ink::Strong));
        for fact in arguments(&case.facts) {
            page.line(Text::of(&fact.name, Ink::Muted).then(" = ", Ink::Muted).join(value_text(fact.value, [])));
        }
    }
    let remedies: Vec<_> = case.findings.iter().filter_map(|finding| finding.remedy.as_ref()).collect();
    if !remedies.is_empty() {
        page.heading(Text::of("Advice given to the agent", Ink::Strong));
        remedies.into_iter().for_each(|remedy| page.wrap(Text::of(remedy, Ink::Muted)));
    }
    page
}

fn title(reason: Reason, quote: &Quote) -> Text {
    let source = quote.source.as_deref().unwrap_or("a tool");
    let speaker = match quote.speaker {
        Speaker::User => "the user's message".into(),
        Speaker::Assistant => "the agent's message".into(),
        Speaker::System => "the system prompt".into(),
        Speaker::Untrusted => source.into(),
        Speaker::Call => format!("a call to {source}"),
        Speaker::Result => format!("the result of {source}"),
    };
    match reason {
        Reason::SaidSince => Text::of("New: the user said this while the call waited", Ink::Warning),
        Reason::Untrusted => Text::of("Untrusted text", Ink::Untrusted).then(format!(" in {speaker}"), Ink::Strong),
        Reason::Finding => Text::of(format!("Evidence in {speaker}"), Ink::Strong),
        Reason::Asked => Text::of("What the user asked", Ink::Strong),
        Reason::Rival => Text::of("Another value on record", Ink::Trusted).then(format!(" in {speaker}"), Ink::Strong),
        Reason::Source => Text::of(format!("Found in {speaker}"), Ink::Strong),
    }
}
