//! The state of the chain, above its entries and their links.

use super::canvas::Canvas;
use super::not_loaded;
use super::table::{self, Columns, emphasis};
use crate::console::event::Audit;
use crate::console::layout::{Ink, Page, Text, words};
use crate::console::state::{Areas, State, inside};

const BAR_WIDTH: u64 = 30;

pub fn draw(canvas: &mut Canvas, state: &State, areas: &Areas) {
    canvas.titled(areas.summary, Ink::Border, &Text::of("Checked by this console, from the files", Ink::Strong));
    canvas.page(inside(areas.summary), &summary(state, inside(areas.summary).width.into()), 0);
    canvas.titled(areas.list, Ink::Border, &Text::of("Entries, newest first", Ink::Strong));
    let links = &state.chain.links;
    if links.items().is_empty() {
        let said = if state.chain.is_unreachable() {
            Text::of("Not readable from here.", Ink::Muted)
        } else {
            not_loaded(state)
        };
        return canvas.centred(inside(areas.list), &[said]);
    }
    let digits = (usize::from(areas.items.width).saturating_sub(50) / 2).min(43);
    let columns = Columns([("ENTRY", 9), ("TIME", 12), ("KIND", 16), ("HASH", digits), ("  LINKS TO", 1)]);
    columns.titles(canvas, areas);
    // The selected entry's link and the hash that it names stand out together.
    let named = links.selected().map(|it| it.previous.as_str());
    table::items(canvas, state, areas, links, |it, selected| {
        let brief = |hash: &str| hash.chars().take(digits).collect::<String>();
        columns.row([
            (&format!("#{}", it.entry), emphasis(selected)),
            (&state.clock.tell(it.time), Ink::Muted),
            (&format!("{}{}", it.kind, if it.erased { ", erased" } else { "" }), emphasis(selected)),
            (&brief(&it.hash), if named == Some(&it.hash) { Ink::Accent } else { Ink::Muted }),
            (&format!("→ {}", brief(&it.previous)), if selected { Ink::Accent } else { Ink::Muted }),
        ])
    });
}

fn summary(state: &State, width: usize) -> Page {
    let mut page = Page::new(width);
    let mut fact = |name: &str, text: Text| page.labelled(Text::of(name, Ink::Muted).pad(8), text);
    let (chain, status) = (&state.chain, &state.status);
    let standing = match (&chain.found, chain.percent) {
        (Some((Audit::Broken(problem), _)), None) => Text::of(format!("✗ Broken: {problem}"), Ink::Bad),
        (Some((Audit::Unreachable(why), _)), None) => Text::of(format!("Not checked: {why}"), Ink::Warning),
        (Some((Audit::Verified(progress), at)), None) => {
            let erased = if progress.erased > 0 { format!(", {} erased", progress.erased) } else { String::new() };
            let said = format!(
                " {} hold{erased}, as of {}",
                words::count(progress.entries as usize, "link"),
                state.clock.tell(*at)
            );
            Text::of("✓ Verified:", Ink::Good).then(said, Ink::Text)
        }
        (_, percent) => {
            let (percent, cells) = (percent.unwrap_or(0), |n: u64| n as usize);
            let done = percent * BAR_WIDTH / 100;
            let bar =
                Text::of("█".repeat(cells(done)), Ink::Accent).then("·".repeat(cells(BAR_WIDTH - done)), Ink::Border);
            bar.then(format!(" verifying, {percent}%"), Ink::Text)
        }
    };
    fact("State", standing);
    fact("Head", Text::of(format!("#{} ", status.head), Ink::Text).then(&status.head_hash, Ink::Muted));
    if let Some((Audit::Verified(progress), _)) = &chain.found
        && let Some(checkpoint) = &progress.checkpoint
    {
        let caveat = "Unless a checkpoint is kept elsewhere (secondkey checkpoint), a cut tail or a full rewrite would go unnoticed.";
        fact("Signed", Text::of(format!("up to #{}. ", checkpoint.entry), Ink::Text).then(caveat, Ink::Muted));
    }
    if let Some((Audit::Verified(progress), _)) = &chain.found
        && progress.follows.is_some()
    {
        fact("Before", Text::of("This chain was started in place of an earlier one.", Ink::Warning));
    }
    fact("Folder", Text::of(&status.ledger, Ink::Muted));
    page
}
