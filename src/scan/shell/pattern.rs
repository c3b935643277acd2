//! Patterns over a program's arguments, such as `push --force|-f !--dry-run`. `tables/hazards.toml` explains them.

use super::paths::wildcard;
use super::text::{Text, has_marks};

/// Only this many operands are matched; what a program does is decided by its first few.
const MAX_OPERANDS: usize = 127;

fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

/// Whether `pattern`, which lacks the program's name, fits these arguments.
pub fn fits(pattern: &str, words: &[Text]) -> bool {
    let own = words.iter().position(|word| word.as_str() == "--").unwrap_or(words.len());
    let has = |term: &str| match term.starts_with('-') && term != "--" {
        true => term.split('|').any(|flag| has_flag(&words[..own], flag)),
        false if term == "@" => words.iter().any(|word| has_marks(word)),
        false => words.iter().any(|word| is_one_of(term, word)),
    };
    let terms = pattern.split_ascii_whitespace();
    operands_fit(terms.clone().filter(|term| !term.starts_with(['-', '!', '@'])), words, own)
        && terms.into_iter().all(|term| match term.strip_prefix('!') {
            Some(absent) => !has(absent),
            None => !term.starts_with(['-', '@']) || has(term),
        })
}

fn is_one_of(choices: &str, word: &str) -> bool {
    choices.split('|').any(|choice| wildcard(choice, word))
}

fn has_flag(words: &[Text], flag: &str) -> bool {
    let (flag, wanted) = flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
    words.iter().enumerate().filter(|(_, word)| is_flag(word)).any(|(index, word)| {
        let (name, attached) = word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
        let short = flag.len() == 2 && !word.starts_with("--");
        let named = name == flag || (flag.ends_with('*') && name.starts_with(flag.trim_end_matches('*')));
        match wanted {
            Some(wanted) => {
                let apart = attached.or(words.get(index + 1).map(Text::as_str)).filter(|_| named);
                let joined = word.strip_prefix(flag).filter(|_| short);
                apart.into_iter().chain(joined).any(|value| wildcard(wanted, value))
            }
            None if named => !matches!(attached, Some("false" | "none")),
            None => {
                short && word.len() <= 8 && word[1..].chars().all(char::is_alphanumeric) && word.contains(&flag[1..])
            }
        }
    })
}

/// Which flags take a value is not known, so a word after a flag may count as an operand or not.
fn operands_fit<'a>(terms: impl Iterator<Item = &'a str>, words: &[Text], own: usize) -> bool {
    let after_flag =
        |index: usize| (1..own).contains(&index) && is_flag(&words[index - 1]) && !words[index - 1].contains('=');
    let operands = || {
        let kept = words.iter().enumerate().filter(|(index, word)| *index > own || !is_flag(word));
        kept.map(|(index, word)| (word, after_flag(index))).take(MAX_OPERANDS).enumerate()
    };
    // Bit n is set if the terms so far can end just before operand n.
    let mut reached = 1_u128;
    for term in terms {
        let mut next = 0;
        for (position, (word, optional)) in operands() {
            if reached >> position & 1 == 1 {
                reached |= u128::from(optional || term == "..") << (position + 1);
                next |= u128::from(is_one_of(term, word)) << (position + 1);
            }
        }
        reached = match term {
            ".." => reached,
            "$" => reached & 1 << operands().count(),
            _ => next,
        };
        if reached == 0 {
            return false;
        }
    }
    true
}
