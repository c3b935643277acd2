//! A file edit as a unified diff. No line is folded away, since the diff stands in for the arguments.

use std::time::Duration;

use similar::{DiffTag, TextDiff};

use super::{Ink, Page, Text};
use crate::protocol::FileEdit;
use crate::text::Span;

/// After this the diff is coarser, but still whole.
const PATIENCE: Duration = Duration::from_millis(200);

pub fn diff(page: &mut Page, edit: &FileEdit) {
    let before = edit.before.as_deref().unwrap_or_default();
    let [old, new]: [Vec<&str>; 2] = [before, &edit.after].map(|text| text.split_inclusive('\n').collect());
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
    let steps: Vec<_> = diff.ops().iter().map(|step| step.as_tag_tuple()).collect();
    let changes = steps.iter().filter(|(tag, ..)| *tag != DiffTag::Equal);
    let (removed, added) = changes.fold((0, 0), |sum, (_, old, new)| (sum.0 + old.len(), sum.1 + new.len()));

    page.blank();
    let title = Text::of(&edit.path, Ink::Strong).then(format!("  +{added}"), Ink::Plus);
    page.caption(match edit.before {
        Some(_) => title.then(format!(" -{removed}"), Ink::Minus),
        None => title.dot("all new text: the call does not say what it replaces", Ink::Muted),
    });
    let digits = old.len().max(new.len()).to_string().len();
    // Only where it is the difference does a last line's break need showing.
    let show_breaks = !before.is_empty() && before.ends_with('\n') != edit.after.ends_with('\n');
    let mut line = |sign: char, ink: Ink, lines: &[&str], n: usize, other: Option<&str>| {
        let shown = if show_breaks && n + 1 == lines.len() { lines[n] } else { lines[n].trim_end_matches('\n') };
        let mut body = Text::of(shown, ink);
        if let Some(changed) = other.map(|other| changed_part(lines[n], other)).filter(|it| it.len() * 2 < shown.len())
        {
            body = body.restyle(changed, ink.reversed());
        }
        let gutter = |number: String| {
            Text::of(format!("  {number:>digits$} "), Ink::Muted).then(sign.to_string(), ink).then("│ ", Ink::Border)
        };
        page.guttered(gutter((n + 1).to_string()), gutter(String::new()), body);
    };
    for (tag, removed, added) in steps {
        if tag == DiffTag::Equal {
            added.for_each(|n| line(' ', Ink::Value, &new, n, None));
            continue;
        }
        let paired = removed.len() == added.len();
        for (step, n) in removed.clone().enumerate() {
            line('-', Ink::Minus, &old, n, paired.then(|| new[added.start + step]));
        }
        for (step, n) in added.enumerate() {
            line('+', Ink::Plus, &new, n, paired.then(|| old[removed.start + step]));
        }
    }
}

/// The words of `text` that are left when those it shares with `other` at both ends are taken away.
pub fn changed_part(text: &str, other: &str) -> Span {
    fn shared(ours: impl Iterator<Item = char>, theirs: impl Iterator<Item = char>) -> usize {
        ours.zip(theirs).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum()
    }
    let start = text[..shared(text.chars(), other.chars())].trim_end_matches(char::is_alphanumeric).len();
    let end = text.len() - shared(text[start..].chars().rev(), other[start..].chars().rev());
    Span::new(start, text.len() - text[end..].trim_start_matches(char::is_alphanumeric).len())
}
