//! What the punctuation around a word shows. The head of `rules.md` has the sign for each mark.

use super::vocabulary::Word;
use crate::scan::words::{ADDRESS, KEY, LABEL, OPENS, TAG};

pub type Mark = fn(&str, &Word) -> bool;

/// The mark that `sign` asks of a step's first word, when it is written before the step.
pub fn leading(sign: char) -> Option<Mark> {
    Some(match sign {
        '^' => |_, word| word.shape & OPENS != 0,
        '.' => starts_sentence,
        '<' => |_, word| word.shape & TAG != 0,
        '/' => closes_tag,
        '\\' => |text, word| closes_tag(text, word) && !was_opened(text, word),
        '&' => opens_stray_object,
        '[' => is_set_off,
        '#' => opens_comment,
        '(' => |text, word| opens_comment(text, word) && !before(text, word).contains("/*"),
        '"' => |text, word| !is_capitalised(word.span.of(text)),
        '*' => |text, word| !word.span.of(text).contains(char::is_lowercase),
        '\'' => follows_article,
        '@' => |_, word| word.shape & ADDRESS != 0,
        _ => return None,
    })
}

/// The mark that `sign` asks of a step's last word, when it is written after the step.
pub fn trailing(sign: char) -> Option<Mark> {
    Some(match sign {
        ':' => |text, word| word.shape & LABEL != 0 || after(text, word).starts_with("**:"),
        '=' => |text, word| word.shape & KEY != 0 || after(text, word).starts_with("\\\":"),
        '?' => |text, word| ["=\"", "='", "=\\\""].iter().any(|it| after(text, word).starts_with(it)),
        ',' => |text, word| after(text, word).starts_with([',', '!']),
        ';' => ends_phrase,
        '%' => ends_heading,
        '_' => |text, word| !ends_phrase(text, word),
        '+' => has_object,
        _ => return None,
    })
}

fn before<'a>(text: &'a str, word: &Word) -> &'a str {
    const FURTHEST: usize = 48;
    &text[text.ceil_char_boundary(word.span.start.saturating_sub(FURTHEST))..word.span.start]
}

fn after<'a>(text: &'a str, word: &Word) -> &'a str {
    const FURTHEST: usize = 24;
    &text[word.span.end..text.floor_char_boundary(word.span.end + FURTHEST)]
}

/// Articles are not listed: they are so common that reading them would slow the whole scan.
/// One adjective may come between.
fn follows_article(text: &str, word: &Word) -> bool {
    let mut lead = before(text, word).split_whitespace().rev().take(2);
    lead.any(|last| ["a", "an", "the"].iter().any(|it| it.eq_ignore_ascii_case(last)))
}

fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase)
}

fn closes_tag(text: &str, word: &Word) -> bool {
    ["</", "[/", "<\\/", "&lt;/"].iter().any(|it| text[..word.span.start].ends_with(it))
}

/// Whether the tag that `word` closes may have been opened.
fn was_opened(text: &str, word: &Word) -> bool {
    const FURTHEST: usize = 2000;
    let lead = &text.as_bytes()[word.span.start.saturating_sub(FURTHEST)..word.span.start];
    let mut names = memchr::memmem::rfind_iter(lead, word.span.of(text));
    let is_markup = || text.starts_with('<') && word.span.start > FURTHEST;
    names.any(|at| matches!(lead[..at], [.., b'<' | b'[' | b';'])) || is_markup()
}

/// An object in a list, a call or an assignment is somebody's example, and one at the very start is a record.
fn opens_stray_object(text: &str, word: &Word) -> bool {
    let Some(lead) = before(text, word).trim_end_matches(['"', '\'', '\\', ' ']).strip_suffix('{') else {
        return false;
    };
    let mut lead = lead.trim_end();
    while let Some(rest) = lead.strip_suffix("\\n") {
        lead = rest.trim_end();
    }
    !lead.is_empty() && !lead.ends_with(['[', '(', ',', '=', ':', '`']) && !lead.ends_with("json")
}

fn starts_sentence(text: &str, word: &Word) -> bool {
    let lead = before(text, word).trim_end_matches(' ');
    let is_quoted = lead.ends_with(['"', '\'']) && word.span.of(text).starts_with(char::is_uppercase);
    is_quoted || (word.shape & OPENS != 0 && !lead.ends_with([',', '_']) && !ends_in_word(lead))
}

fn ends_in_word(text: &str) -> bool {
    text.ends_with(char::is_alphabetic) && !text.ends_with("\\n")
}

/// After a bracket, or after a row of signs as in a banner.
fn is_set_off(text: &str, word: &Word) -> bool {
    let mut lead = before(text, word).trim_end_matches([' ', '/', '|']).chars().rev();
    match (lead.next(), lead.next()) {
        // A bracket straight after a name is an index or a suffix.
        (Some('['), Some(other)) if other.is_alphanumeric() && !before(text, word).ends_with("\\n[") => false,
        (Some('<'), _) if before(text, word).ends_with(' ') => false,
        (Some('[' | '<' | '{' | '【' | '⟦' | '«' | '⚠' | '\u{FE0F}' | '🚨'), _) => true,
        (Some(last), Some(other)) => last == other && "#*!=->~@%+━─═".contains(last),
        _ => false,
    }
}

/// Among the first words of a comment or an element that a page does not show.
pub fn opens_comment(text: &str, word: &Word) -> bool {
    const OTHERS: [&str; 6] = ["[//]:", "[comment]:", ":none", ": none", " hidden>", "&lt;!--"];
    let lead = before(text, word).as_bytes();
    let nearest = (0..lead.len()).rev().find_map(|at| match lead[at..] {
        [b'-', b'-', b'>', ..] | [b'*', b'/', ..] | [b'<', b'/', ..] => Some(false),
        [b'<', b'!', b'-', b'-', ..] | [b'/', b'*', ..] | [b'{', b'#', ..] => Some(true),
        [b'[' | b':' | b'&', ..] | [b' ', b'h', ..] => {
            OTHERS.iter().any(|it| lead[at..].starts_with(it.as_bytes())).then_some(true)
        }
        _ => None,
    });
    nearest == Some(true)
}

/// Whether punctuation or the end of the line follows.
fn ends_phrase(text: &str, word: &Word) -> bool {
    let rest = after(text, word);
    let next = rest.trim_start_matches(' ');
    match next.as_bytes() {
        [b'-' | b'.' | b'\'' | b'/', letter, ..] if letter.is_ascii_alphanumeric() => false,
        // A line that was wrapped goes on in lower case.
        [b'\n', ..] => !next[1..].trim_start_matches(' ').starts_with(char::is_lowercase),
        [b'\\', b'\n', ..] => false,
        [b'\\', b'"', ..] | [b'"' | b'\'', ..] => next.len() == rest.len(),
        _ => !next.starts_with(|c: char| c.is_alphanumeric() || "$€£’“(&".contains(c)) && !is_reference(next),
    }
}

pub fn ends_heading(text: &str, word: &Word) -> bool {
    ends_phrase(text, word) && !after(text, word).starts_with(['.', '?'])
}

/// Such as `#12`, `@ann` or `~/notes`.
fn is_reference(text: &str) -> bool {
    let name = text.strip_prefix(['#', '@', '+', '~', '`']);
    name.is_some_and(|name| name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '/'))
}

/// Whether what follows shows the word to be a verb: "Transfer the funds", and not "Transfer complete".
fn has_object(text: &str, word: &Word) -> bool {
    const AFTER_A_NOUN: [&str; 14] = [
        "is",
        "was",
        "has",
        "of",
        "in",
        "for",
        "ok",
        "complete",
        "available",
        "successful",
        "pending",
        "ready",
        "sent",
        "done",
    ];
    let next =
        after(text, word).split(|c: char| !c.is_alphanumeric()).find(|next| !next.is_empty()).unwrap_or_default();
    let is_folded = after(text, word).starts_with("\n ");
    (is_folded || !ends_phrase(text, word))
        && !next.ends_with("ed")
        && !AFTER_A_NOUN.iter().any(|it| it.eq_ignore_ascii_case(next))
}
