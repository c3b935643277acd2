//! What lies behind a case, most telling first. The spans are the daemon's; nothing is searched for here.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Map, Value};

use super::arguments::{arguments, value_text};
use super::glyph::width_within;
use super::{Highlight, Ink, Page, Text, shorten, words};
use crate::protocol::views::{Case, EarlierCall, Quote, Speaker};
use crate::protocol::{BlockId, Evidence, Origin, Place, Trace};
use crate::text::Span;

/// Lines kept on each side of a highlight, and of a message that has none.
const CONTEXT_LINES: usize = 4;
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

impl super::CaseSheet {
    /// The block that the evidence starts with.
    pub fn first_quoted(&self) -> Option<BlockId> {
        Exhibits::of(&self.case).in_order().first().map(|(block, _)| *block)
    }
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
            page.line(
                Text::of(&fact.path, Ink::Muted).then(" = ", Ink::Muted).join(value_text(fact.value, Vec::new())),
            );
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

/// What stands before the first row of a quote and before the others, so that its text cannot pose as the console.
pub fn gutters(quote: &Quote, highlights: &[Highlight]) -> (Text, Text) {
    let has = |ink: Ink| highlights.iter().any(|highlight| highlight.ink == ink);
    let (mark, ink) = match quote.speaker {
        Speaker::User => ("U", Ink::User),
        Speaker::Assistant | Speaker::Call => ("A", Ink::Muted),
        Speaker::System => ("S", Ink::Trusted),
        Speaker::Untrusted => ("!!", Ink::Untrusted),
        Speaker::Result if has(Ink::Untrusted) => ("!!", Ink::Untrusted),
        Speaker::Result if has(Ink::Trusted) => ("T", Ink::Trusted),
        Speaker::Result => ("R", Ink::Muted),
    };
    let number = format!("{:<4} ", format!("#{}", quote.block));
    let hang = Text::default().pad(number.len() + 3).then("│ ", ink);
    (Text::of(number, Ink::Muted).then(format!("{mark:<2} │ "), ink), hang)
}

/// The part `window` of a quote's text, with those of `highlights` that fall in it. `…` stands for the rest.
pub fn quoted(quote: &Quote, window: Span, highlights: &[Highlight]) -> Text {
    let whole = window.shifted(quote.offset);
    let within = highlights.iter().filter(|it| it.span.overlaps(whole)).map(|it| Highlight {
        span: Span::new(it.span.start.saturating_sub(whole.start), it.span.end.min(whole.end) - whole.start),
        ..it.clone()
    });
    let body = Text::of(window.of(&quote.text).trim_end_matches('\n'), Ink::Value).highlight(within);
    let cut = |is_cut: bool, mark: &'static str| Text::of(if is_cut { mark } else { "" }, Ink::Muted);
    cut(whole.start > 0, "… ").join(body).join(cut(whole.end < quote.length, " …")).prose()
}

fn excerpt(page: &mut Page, quote: &Quote, highlights: &[Highlight]) {
    let held = Span::whole(&quote.text).shifted(quote.offset);
    let reach = page.width() * 2;
    let mut windows: Vec<Span> = Vec::new();
    for highlight in highlights.iter().filter(|highlight| highlight.span.overlaps(held)) {
        let span = Span::new(highlight.span.start.saturating_sub(held.start), highlight.span.end - held.start);
        let window = around(&quote.text, span, reach);
        match windows.last_mut() {
            Some(last) if window.start <= last.end => last.end = last.end.max(window.end),
            _ => windows.push(window),
        }
    }
    if windows.is_empty() {
        windows.push(around(&quote.text, Span::default(), reach * 2));
    }
    for window in windows {
        let (lead, hang) = gutters(quote, highlights);
        page.guttered(lead, hang, quoted(quote, window, highlights));
    }
}

/// `span` with a few lines, and at most `reach` bytes, on each side.
fn around(text: &str, span: Span, reach: usize) -> Span {
    let (start, end) = (text.floor_char_boundary(span.start), text.ceil_char_boundary(span.end));
    let (first, last) = (text.ceil_char_boundary(start.saturating_sub(reach)), text.floor_char_boundary(end + reach));
    let before = text[first..start].rmatch_indices('\n').nth(CONTEXT_LINES).map_or(first, |(at, _)| first + at + 1);
    let after = text[end..last].match_indices('\n').nth(CONTEXT_LINES).map_or(last, |(at, _)| end + at);
    Span::new(before, after)
}

fn earlier_call(page: &mut Page, case: &Case, earlier: &EarlierCall) {
    let row = &earlier.row;
    let age = words::duration(case.row.time.duration_since(row.time));
    let (ending, ink) = words::ending(row);
    let outcome = row.outcome.map_or_else(|| "outcome unknown".into(), |outcome| format!("outcome {outcome}"));
    let title = Text::of(format!("Earlier call to {}", row.tool), Ink::Strong).dot(format!("{age} before"), Ink::Text);
    page.heading(title.dot(ending, ink).dot(outcome, Ink::Text));
    let titles = [format!("EARLIER {}", row.decision), format!("THIS {}", case.row.decision)];
    side_by_side(page, (&titles[0], &earlier.call.arguments), (&titles[1], &case.call.arguments));
}

/// Two sets of arguments, with `=` where they agree and `~` where they do not.
fn side_by_side(page: &mut Page, left: (&str, &Map<String, Value>), right: (&str, &Map<String, Value>)) {
    let sides = [arguments(left.1), arguments(right.1)];
    let values = sides.each_ref().map(|side| side.iter().map(|it| (&it.pointer, it.value)).collect::<HashMap<_, _>>());
    let all = || sides.iter().rev().flatten();
    let names = all().map(|it| width_within(&it.path, 20).unwrap_or(20)).fold(8, usize::max);
    let room = page.width().saturating_sub(names + 6) / 2;
    page.line(Text::default().pad(names + 4).cell(left.0, room, Ink::Muted).then(right.0, Ink::Muted));
    let mut listed = HashSet::new();
    for argument in all().filter(|it| listed.insert(&it.pointer)) {
        let pair = values.each_ref().map(|side| side.get(&argument.pointer));
        let (sign, ink) = if pair[0] == pair[1] { ("= ", Ink::Muted) } else { ("~ ", Ink::Warning) };
        let [old, new] =
            pair.map(|it| it.map_or_else(|| Text::of("absent", Ink::Muted), |it| value_text(it, Vec::new())));
        let start = Text::of(sign, ink).cell(&argument.path, names, Ink::Text);
        if pair[0] == pair[1] || [&old, &new].iter().all(|side| width_within(side.as_str(), room).is_some()) {
            page.line(start.cell(old.as_str(), room, Ink::Value).then(shorten(new.as_str(), room), Ink::Value));
        } else {
            page.line(start);
            for (sign, ink, side) in [("  -│ ", Ink::Minus, old), ("  +│ ", Ink::Plus, new)] {
                page.guttered(Text::of(sign, ink), Text::of(sign, ink), side);
            }
        }
    }
}
