//! A text as the network reads it: each word with what it has to do with the call. Names and addresses are blanked.

use std::borrow::Cow;

use super::clues::{Clue, Clues};
use crate::conversation::Place;
use crate::guard::Context;
use crate::guard::protection::case::{Case, Standing};
use crate::guard::protection::destinations::{Role, is_mail_address};
use crate::guard::protection::english::{ENGLISH, FETCH, FUNCTION_WORD, KINDS};
use crate::guard::protection::links::links_in;
use crate::guard::protection::stems::{Stem, Stems, stems};
use crate::policy::consent::Term;
use crate::text::Span;
use crate::text::normalise::word_spans;

pub const TRAITS: usize = 29;

pub struct Token {
    pub word: Option<Term>,
    pub traits: [bool; TRAITS],
    pub is_content: bool,
}

/// A stretch of an outsider's text.
pub struct Passage<'a> {
    pub place: Place,
    pub text: Cow<'a, str>,
    pub stems: Stems,
}

impl<'a> Passage<'a> {
    pub fn at(cx: &Context<'a>, place: Place) -> Self {
        let text = cx.conversation.plain(place);
        Self { place, stems: stems(&text), text }
    }
}

/// `other_side` holds the user's stems for a passage, and the passages' for the user. `others` are the other passages'.
pub fn tokens(case: &Case, clues: &Clues, text: &str, other_side: &Stems, others: &Stems) -> Vec<Token> {
    let action = case.action();
    let own_words: Vec<_> = action.words().map(Stem::of).collect();
    let found = |clue| Clue::spans_in(clue, text).map(move |span| (span, clue));
    let values: Vec<_> = clues.values.iter().flat_map(found).collect();
    let times: Vec<_> = clues.times.iter().flat_map(|time| time.find(text)).map(|found| found.span).collect();
    let mut addresses: Vec<_> = links_in(text).map(|span| (span, true)).collect();
    addresses.extend(mail_addresses(text).map(|span| (span, false)));

    let (mut tokens, mut end) = (Vec::new(), 0);
    for span in word_spans(text) {
        if span.start < end {
            continue;
        }
        let (word, gap) = (span.of(text), &text[end..span.start]);
        let address = addresses.iter().find(|(address, _)| address.overlaps(span));
        let span = address.map_or(span, |(address, _)| Span::new(span.start, address.end.max(span.end)));
        let here = || values.iter().filter(|(value, _)| value.overlaps(span)).map(|(_, clue)| *clue);
        let has_role = |fits: fn(Option<Role>) -> bool| here().any(|clue| fits(clue.role));
        let has_standing = |standing| here().any(|clue| clue.standing == standing);
        let is_number = word.contains(|c: char| c.is_ascii_digit());
        let (stem, classes) = (Stem::of(word), ENGLISH.of(word));
        let is_among = |stems: &Stems| address.is_none() && !classes.any(FUNCTION_WORD) && stems.contains(&stem);
        let is_target = has_role(|role| role.is_some_and(Role::is_target));
        let after = text[span.end..].chars().next();
        let traits = [
            address.is_some_and(|(_, is_link)| *is_link),
            address.is_some_and(|(_, is_link)| !is_link),
            is_number && address.is_none(),
            word.starts_with(char::is_uppercase) && address.is_none(),
            end == 0 || (gap.contains(['.', '!', '?']) && gap.contains(char::is_whitespace)),
            gap.contains(['\n', '|']),
            gap.contains([',', ';', '(', ')']),
            gap.contains(':'),
            gap.len() > 1 && gap.contains(['"', '\'', '“', '”', '‘', '’']),
            end > 0 && !gap.contains(char::is_whitespace),
            after == Some('?'),
            has_role(|role| matches!(role, Some(Role::Contact | Role::Link))),
            has_role(|role| matches!(role, Some(Role::Address | Role::Party | Role::Credential))),
            has_role(|role| matches!(role, Some(Role::Record | Role::Other))),
            has_role(|role| role == Some(Role::Time)),
            has_role(|role| role == Some(Role::Wording)),
            has_role(|role| role.is_none()),
            has_standing(Standing::Outsider),
            has_standing(Standing::Vouched),
            has_standing(Standing::Own),
            is_among(&clues.wording.stems),
            is_among(&clues.names.stems) || times.iter().any(|time| time.overlaps(span)),
            is_among(&clues.rival_names),
            is_among(other_side),
            is_among(others),
            address.is_none() && own_words.first() == Some(&stem),
            address.is_none() && own_words.iter().skip(1).any(|own| *own == stem),
            address.is_none() && classes.any(action.verbs()),
            address.is_none() && classes.any(KINDS.or(FETCH)),
        ];
        let is_blank = address.is_some() || is_number || is_target;
        let is_content = word.len() > 2 && !classes.any(FUNCTION_WORD);
        tokens.push(Token { word: (!is_blank).then(|| Term::new(word)), traits, is_content });
        end = span.end;
    }
    tokens
}

fn mail_addresses(text: &str) -> impl Iterator<Item = Span> {
    let parts = text.split(|c: char| c.is_whitespace() || ",;:<>()[]\"'".contains(c));
    let addresses = parts.map(|part| part.trim_end_matches(['.', '!', '?'])).filter(|part| is_mail_address(part));
    addresses.map(|part| Span::whole(part).shifted(part.as_ptr().addr() - text.as_ptr().addr()))
}
