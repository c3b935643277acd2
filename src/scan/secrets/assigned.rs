//! Secrets that only their place gives away: after a telling name, in a URL, after a command's option.

use std::sync::LazyLock;

use super::{Found, Grade, issued_at};
use crate::scan::lexicon::{lexicon, name_words};
use crate::scan::run_end;
use crate::text::Span;

lexicon!(WORDS = "words.txt": PASSWORD TOKEN KEY KIND_OF_KEY HARMLESS STAND_IN DESCRIPTION);

const LONGEST_NAME: usize = 48;
const LONGEST_VALUE: usize = 1024;

/// What a name says that its value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SecretName {
    Password,
    Token,
}

impl SecretName {
    pub fn of(name: &str) -> Option<Self> {
        let last = WORDS.of(name_words(name).last()?);
        if !last.any(PASSWORD.or(TOKEN).or(KEY)) || name == "PWD" {
            return None;
        }
        let all = WORDS.of_name(name);
        let named = !all.any(HARMLESS) && (!last.any(KEY) || all.any(KIND_OF_KEY));
        named.then_some(if last.any(PASSWORD) { Self::Password } else { Self::Token })
    }

    pub fn kind(self) -> &'static str {
        match self {
            Self::Password => "password",
            Self::Token => "token",
        }
    }
}

pub fn is_stand_in(value: &[u8]) -> bool {
    static STAND_INS: LazyLock<Vec<&str>> = LazyLock::new(|| WORDS.words(STAND_IN).collect());
    STAND_INS.iter().any(|word| value.windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes())))
}

/// `None` if `value` is no literal secret: too short, a stand-in, a path, an address or something to be expanded.
pub fn grade_of_value(name: SecretName, value: &[u8]) -> Option<Grade> {
    let shortest = if name == SecretName::Password { 6 } else { 10 };
    let holds = |piece: &[u8]| memchr::memmem::find(value, piece).is_some();
    let expands = [&b"$("[..], b"${", b"{{", b"%(", b"`", b"://"].into_iter().any(holds);
    let is_variable = matches!(value, [b'$', rest @ ..] if rest.iter().all(|&byte| in_identifier(byte)));
    let refers = matches!(value, [b'/' | b'~' | b'.' | b'<' | b'{' | b'[' | b'-', ..]) || is_variable;
    if value.len() < shortest || expands || refers || is_stand_in(value) || WORDS.of(value).any(DESCRIPTION) {
        return None;
    }
    // A host, an e-mail address, a file or a dotted name in code.
    let mut dotted = value.rsplit(|&byte| byte == b'.');
    let ending = dotted.next().filter(|_| dotted.next().is_some());
    if ending.is_some_and(|it| it.len() > 1 && it.iter().all(|&byte| byte.is_ascii_lowercase() || byte == b'_')) {
        return None;
    }
    let has = |test: fn(&u8) -> bool| value.iter().any(test);
    let mixed = has(u8::is_ascii_alphabetic) && (has(u8::is_ascii_digit) || has(|byte| b"!@#$%^&*+?".contains(byte)));
    let humps = value.windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count();
    let long_phrase = name == SecretName::Password && value.len() >= 20 && !has(|&byte| byte == b'_');
    if mixed || long_phrase || (humps >= 3 && humps * 6 >= value.len()) {
        return Some(Grade::Strong);
    }
    (name == SecretName::Password).then_some(Grade::Weak)
}

fn in_identifier(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn past_blanks(text: &[u8], from: usize) -> usize {
    run_end(text, from, |byte| byte == b' ' || byte == b'\t')
}

/// How a name is tied to its value.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    /// `NAME=value`, `--name value`, `<name>value`
    Tight,
    /// `name: value` or `name = value`, where a bare word may well be code.
    Spaced,
    /// "the password is value"
    Prose,
}

/// The value given to the name of which `cue` is a part.
pub fn after_name(text: &[u8], cue: Span) -> Option<Found> {
    let near = &text[..text.len().min(cue.end + LONGEST_NAME)];
    let end = run_end(near, cue.end, in_identifier);
    let before = text[..cue.start].iter().rev().take(LONGEST_NAME);
    let start = cue.start - before.take_while(|&&byte| in_identifier(byte) || byte == b'-').count();
    let start = start + usize::from(start < cue.start && text[..start].ends_with(b"\\"));
    let (tie, at) = tie(text, Span::new(start, end))?;
    // In prose, the word before belongs to the name: "API key".
    let spelled_apart = text[start..end].eq_ignore_ascii_case(b"key") && text[..start].ends_with(b" ");
    let earlier = text[..start.saturating_sub(1)].iter().rev().take(LONGEST_NAME);
    let start = if spelled_apart { start - 1 - earlier.take_while(|b| b.is_ascii_alphabetic()).count() } else { start };
    let spelled = str::from_utf8(&text[start..end]).ok()?;
    let name = SecretName::of(spelled)?;

    let (value, quoted) = value_at(text, at)?;
    if let Some(issued) = issued_at(text, value) {
        return Some(issued);
    }
    let bytes = &text[value.start..value.end];
    let is_cloud_key = bytes.len() >= 40 && WORDS.of_name(spelled).any(KEY) && !is_stand_in(bytes) && {
        let words: Vec<_> = name_words(spelled).map(str::to_ascii_lowercase).collect();
        words.ends_with(&["secret", "access", "key"].map(String::from)) || words == ["account", "key"]
    };
    if is_cloud_key && bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte)) {
        return Some(Found { span: value, grade: Grade::Issued, kind: "cloud access key" });
    }
    let grade = grade_of_value(name, bytes)?;
    let is_setting = tie == Tie::Tight && !spelled.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_literal = quoted || is_setting || (grade == Grade::Strong && !is_code(text, value, tie));
    is_literal.then_some(Found { span: value, grade, kind: name.kind() })
}

/// How the name at `name` is tied to a value, and where that value starts.
fn tie(text: &[u8], name: Span) -> Option<(Tie, usize)> {
    let closed = run_end(text, name.end, |byte| b"\\\"'*]".contains(&byte));
    let at = past_blanks(text, closed);
    let spelled = &text[name.start..name.end];
    let tie = match &text[at..] {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b'=', b'>', ..] | [b':', b'=', ..] => (Tie::Spaced, at + 2),
        [b'=', next, ..] if at == closed && *next != b' ' => (Tie::Tight, at + 1),
        [b'=', ..] => (Tie::Spaced, at + 1),
        [b':', ..] => (Tie::Spaced, past_type(text, run_end(text, at + 1, |byte| byte == b'*'))),
        [b'>', ..] if text[..name.start].ends_with(b"<") => (Tie::Tight, at + 1),
        // In a sentence, "pass" is a verb.
        _ if at == closed || spelled.eq_ignore_ascii_case(b"pass") => return None,
        _ if spelled.starts_with(b"--") || spelled.eq_ignore_ascii_case(b"bearer") => (Tie::Tight, at),
        _ => (Tie::Prose, past_linking_words(text, at)?),
    };
    let at = past_blanks(text, tie.1);
    let scheme = [&b"Bearer "[..], b"Basic ", b"token "].into_iter().find(|it| text[at..].starts_with(it));
    Some((tie.0, at + scheme.map_or(0, <[u8]>::len)))
}

/// Passes the `str =` of `name: str = value`.
fn past_type(text: &[u8], from: usize) -> usize {
    let end = run_end(text, past_blanks(text, from), |byte| byte.is_ascii_alphabetic() || byte == b'&');
    if text[end..].starts_with(b" = ") { end + 3 } else { from }
}

/// Passes "is", "to" or "for the shop account is".
fn past_linking_words(text: &[u8], mut at: usize) -> Option<usize> {
    let mut qualified = false;
    for _ in 0..6 {
        let end = run_end(&text[..text.len().min(at + LONGEST_NAME)], at, |byte| byte.is_ascii_graphic());
        match &text[at..end] {
            b"is" | b"is:" | b"to" | b"to:" | b"was" | b"be" => return Some(end),
            b"for" | b"of" | b"on" | b"should" | b"will" => qualified = true,
            [.., b'.' | b','] | [] => return None,
            _ if qualified => {}
            // "with the password x1y2z3"
            _ => return Some(at),
        }
        at = past_blanks(text, end);
    }
    None
}

/// The value that starts at `at`, without its quotes, and whether it had any.
fn value_at(text: &[u8], at: usize) -> Option<(Span, bool)> {
    let text = &text[..text.len().min(at + LONGEST_VALUE)];
    let opened = run_end(text, at, |byte| byte == b'\\');
    let in_value = |byte: u8| byte > b' ' && !b"\\\"'`".contains(&byte);
    if let Some(&quote @ (b'"' | b'\'' | b'`')) = text.get(opened) {
        let end = run_end(text, opened + 1, in_value);
        let closes = text.get(run_end(text, end, |byte| byte == b'\\')) == Some(&quote);
        return closes.then_some((Span::new(opened + 1, end), true));
    }
    let end = run_end(text, at, |byte| in_value(byte) && byte.is_ascii() && !b",;&|<>()[]{}".contains(&byte));
    let sentence_end = text[at..end].iter().rev().take_while(|byte| b".:?".contains(byte)).count();
    Some((Span::new(at, end - sentence_end), false))
}

/// Whether an unquoted value reads as an expression or a type.
fn is_code(text: &[u8], value: Span, tie: Tie) -> bool {
    let bytes = &text[value.start..value.end];
    let is_name = bytes.iter().all(|&byte| in_identifier(byte) || b".:*".contains(&byte));
    let digit_runs = bytes.split(|byte| !byte.is_ascii_digit()).filter(|run| !run.is_empty()).count();
    let is_number = bytes.starts_with(b"0x") && bytes.len() <= 18;
    let is_wordy = is_name && (is_number || (!bytes[0].is_ascii_digit() && digit_runs <= 1));
    match &text[value.end..] {
        [b'(' | b'[', ..] => true,
        [b',' | b';' | b')' | b'<' | b'>', ..] | [b' ', b'{' | b'=', ..] if tie == Tie::Spaced => is_wordy,
        _ => is_wordy && tie != Tie::Prose && bytes.iter().any(|byte| b"._:".contains(byte)) && bytes[0] > b'Z',
    }
}

/// The password of `scheme://user:password@host`, given where the user starts.
pub fn in_url(text: &[u8], from: usize) -> Option<Found> {
    let text = &text[..text.len().min(from + LONGEST_VALUE)];
    let authority = &text[from..run_end(text, from, |byte| byte.is_ascii_graphic() && !b"/?#\\\"'<>".contains(&byte))];
    let user = &authority[..memchr::memrchr(b'@', authority)?];
    password(text, Span::new(from + memchr::memchr(b':', user)? + 1, from + user.len()))
}

/// The password of `curl -u user:password` or `mysql -ppassword`.
pub fn after_option(text: &[u8], option: Span) -> Option<Found> {
    let is_attached = text[option.end - 1] != b' ';
    let line = &text[option.start.saturating_sub(200)..option.start];
    let program: &[u8] = if is_attached { b"mysql" } else { b"curl" };
    memchr::memmem::find(line, program)?;
    let (value, _) = value_at(text, option.end)?;
    let user = if is_attached { 0 } else { memchr::memchr(b':', &text[value.start..value.end])? + 1 };
    password(text, Span::new(value.start + user, value.end))
}

fn password(text: &[u8], span: Span) -> Option<Found> {
    issued_at(text, span).or_else(|| {
        let grade = grade_of_value(SecretName::Password, &text[span.start..span.end])?;
        Some(Found { span, grade, kind: SecretName::Password.kind() })
    })
}
