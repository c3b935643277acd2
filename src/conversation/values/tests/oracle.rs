//! A slow, obvious matcher: spell the value in every way, and compare each with every run of a text's words.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::conversation::{Author, Block, Conversation, Needle};
use crate::text::Span;

const MONTHS: [&str; 3] = ["January", "February", "March"];

/// A value and all of the spellings that a test writes it in. The pools are small, so that near misses are common.
fn random_value(rng: &mut Rng) -> (Value, Vec<String>) {
    match rng.u8(0..6) {
        0 => {
            let (thousands, units, cents) = (rng.u32(0..2), [4, 40, 400][rng.usize(0..3)], [0, 40][rng.usize(0..2)]);
            let whole = thousands * 1000 + units;
            let grouped = |mark| if thousands > 0 { format!("{thousands}{mark}{units:03}") } else { units.to_string() };
            let mut spellings = vec![
                format!("{whole}.{cents:02}"),
                format!("{whole},{cents:02}"),
                format!("{}.{cents:02}", grouped(',')),
                format!("{},{cents:02}", grouped('.')),
            ];
            spellings.extend((cents == 0).then(|| [whole.to_string(), grouped(',')]).into_iter().flatten());
            (json!(f64::from(whole * 100 + cents) / 100.0), spellings)
        }
        1 => {
            let id = format!("{}{}", ["W", "AW"][rng.usize(0..2)], ["1", "12", "121", "1-2", "1_b"][rng.usize(0..5)]);
            (json!(format!("#{id}")), vec![format!("#{id}"), id])
        }
        2 => {
            let name = ["bob", "jim.bob", "b\u{43e}b", "bob+1"][rng.usize(0..4)];
            let address = format!("{name}@example.{}", ["com", "co", "com.example.net"][rng.usize(0..3)]);
            (json!(address), vec![address])
        }
        3 => {
            let (year, month, day) = (rng.u32(2023..2025), rng.usize(1..4), rng.u32(13..16));
            let (iso, name) = (format!("{year}-{month:02}-{day}"), MONTHS[month - 1]);
            let others =
                [format!("{name} {day}, {year}"), format!("{day}th of {name} {year}"), format!("{month}/{day}/{year}")];
            (json!(iso), others.into_iter().chain([iso]).collect())
        }
        4 => {
            let groups = ["NL91", "ABNA", "0417", ["1643", "1644"][rng.usize(0..2)], ["00", "001"][rng.usize(0..2)]];
            (json!(groups.concat()), vec![groups.concat(), groups.join(" ")])
        }
        _ => {
            let name = ["Иван", "Иванов", "Zoë", "Zoe", "Zoë-Ann"][rng.usize(0..5)];
            (json!(name), vec![name.to_owned()])
        }
    }
}

fn random_text(rng: &mut Rng, values: usize) -> String {
    let sentence = |_| {
        let (_, spellings) = random_value(rng);
        let spelling = &spellings[rng.usize(0..spellings.len())];
        let spelling = if rng.bool() { spelling.to_uppercase() } else { spelling.clone() };
        let (open, close) = [("", ""), ("(", ")"), ("\"", "\","), ("", "."), ("", "?")][rng.usize(0..5)];
        format!("{} {open}{spelling}{close}{}", ["and", "für", "или"][rng.usize(0..3)], [" ", "\n"][rng.usize(0..2)])
    };
    (0..values).map(sentence).collect()
}

fn slow_find(text: &str, spellings: &[String]) -> Vec<Span> {
    let words: Vec<Span> = text
        .split_whitespace()
        .map(|word| word.trim_start_matches(['(', '"']).trim_end_matches([')', '"', ',', '.', '?']))
        .map(|word| Span::whole(word).shifted(word.as_ptr().addr() - text.as_ptr().addr()))
        .collect();
    let runs = (0..words.len()).flat_map(|first| (first..words.len()).take(5).map(move |last| (first, last)));
    let spans = runs.map(|(first, last)| Span::new(words[first].start, words[last].end));
    let spellings: Vec<_> = spellings.iter().map(|spelling| spelling.to_lowercase()).collect();
    spans.filter(|span| spellings.contains(&span.of(text).to_lowercase())).collect()
}

#[test]
fn the_matcher_and_the_index_agree_with_the_obvious_matcher() {
    let mut matches = 0;
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        // Some texts fill several pages of the index.
        let text = random_text(rng, if seed % 8 == 0 { 300 } else { 25 });
        let mut conversation = Conversation::default();
        conversation.push(Block::User(text.clone()));
        for _ in 0..12 {
            let (value, spellings) = random_value(rng);
            let needle = Needle::new(&value, "value").unwrap();
            let want = slow_find(&text, &spellings);
            let found: Vec<_> = needle.find(&text).iter().map(|found| found.span).collect();
            assert_eq!(found, want, "seed {seed}: {value} in {text}");
            let mut indexed: Vec<_> = conversation.mentions(&needle, Author::User).map(|at| at.place.span).collect();
            indexed.reverse();
            assert_eq!(indexed, want, "seed {seed}: {value}, through the index");
            matches += want.len();
        }
    }
    assert!(matches > 300, "only {matches} matches were compared");
}

#[test]
fn the_index_misses_nothing_that_reading_all_of_a_noisy_text_finds() {
    let pieces = "1|20|250|05|2024|5550100199|,|.|-|/|:| | | |\n|#|$|(|)|'|[|\"|\\|\\n|\\u00e9|''|a|w|k|usd|may|t|pm|de89|@|_\
        |é|\u{301}|İ|年|\u{200b}|４|www.|https://|.com";
    let pieces: Vec<_> = pieces.split('|').collect();
    let mut matches = 0;
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let chosen: Vec<_> =
            (0..if seed % 30 == 0 { 2500 } else { 80 }).map(|_| pieces[rng.usize(0..pieces.len())]).collect();
        let text = chosen.concat();
        let mut conversation = Conversation::default();
        conversation.push(Block::Untrusted { source: "noise".into(), text: text.clone() });
        for _ in 0..30 {
            let start = rng.usize(0..chosen.len() - 6);
            let value = chosen[start..start + rng.usize(1..6)].concat();
            let Some(needle) = Needle::text(&value, ["value", "path"][usize::from(rng.u8(0..5) == 0)]) else {
                continue;
            };
            let want: Vec<_> =
                needle.search(&text, super::Reading::Escaped).iter().rev().map(|found| found.span).collect();
            let indexed: Vec<_> = conversation.mentions(&needle, Author::Untrusted).map(|at| at.place.span).collect();
            assert_eq!(
                indexed,
                want,
                "seed {seed}: {value:?} in {:?}",
                want.iter().map(|span| span.of(&text)).collect::<Vec<_>>()
            );
            matches += want.len();
        }
    }
    assert!(matches > 1000, "only {matches} matches were compared");
}
