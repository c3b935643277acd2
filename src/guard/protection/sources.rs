//! What is known of the text that holds a value: who wrote it, what it asks for, and whether the user pointed at it.

use std::cmp::Reverse;

use serde_json::Value;

use super::case::is_said;
use super::destinations::{Role, is_container, is_prose, is_way_to_reach};
use super::effect::returns_free_text;
use super::english::sentences;
use super::links::{Site, is_link};
use crate::conversation::{Author, BlockId, Call, Field, Needle, Place};
use crate::guard::{Context, operations};
use crate::scan::lexicon::name_words;
use crate::text::Span;

/// How many mentions of one value or word are looked at, and how many in free text are kept.
const MENTIONS_READ: usize = 256;
const WORD_MENTIONS_READ: usize = 64;
const MENTIONS_KEPT: usize = 16;
const LABELS_READ: usize = 16;
const LONGEST_LABEL: usize = 80;

/// Where outsiders' free text holds a value: not as a whole field, and not as an echo of the call that it answers.
pub fn outside_mentions(cx: &Context, needle: &Needle, role: Role) -> Vec<Place> {
    let is_whole_field = |place: Place| {
        cx.conversation.field_at(place).is_some_and(|field| {
            let is_key = is_in_key(field, place);
            let text = if is_key { field.key() } else { field.text() };
            let may_vouch = is_key || role.may_be_prose() || !field.name().is_some_and(is_prose);
            may_vouch
                && text.is_some_and(|text| text.len() <= place.span.len() + 2 || is_link(text) || needle.equals(text))
                && !returns_free_text(field.call())
        })
    };
    mentions(cx, needle, 0, MENTIONS_READ, |place| {
        !is_whole_field(place) && !cx.conversation.echoes(place.block, needle)
    })
}

/// Where outsiders' text holds a word, other than in a key or a label.
pub fn word_mentions(cx: &Context, word: &str) -> Vec<Place> {
    word_mentions_since(cx, word, 0)
}

/// At least the `most` newest mentions of any of `words`. Once there are so many, older blocks go unread.
pub fn newest_word_mentions<'a>(cx: &Context, words: impl IntoIterator<Item = &'a str>, most: usize) -> Vec<Place> {
    let (mut found, mut since) = (Vec::new(), 0);
    for word in words {
        found.extend(word_mentions_since(cx, word, since));
        if found.len() > most {
            since = found.select_nth_unstable_by_key(most, |place| Reverse(place.block)).1.block;
            found.retain(|place| place.block >= since);
        }
    }
    found
}

fn word_mentions_since(cx: &Context, word: &str, since: BlockId) -> Vec<Place> {
    let is_label = |place: Place| {
        cx.conversation.field_at(place).is_some_and(|field| {
            let (text, most_words) = if is_in_key(field, place) { (field.key(), 6) } else { (field.text(), 2) };
            text.is_some_and(|text| text.split_whitespace().nth(most_words).is_none())
        })
    };
    let found =
        Needle::text(word, "").map(|word| mentions(cx, &word, since, WORD_MENTIONS_READ, |place| !is_label(place)));
    found.unwrap_or_default()
}

fn is_in_key(field: Field, place: Place) -> bool {
    field.key_place().is_some_and(|key| key.span.contains(place.span))
}

fn mentions(
    cx: &Context,
    needle: &Needle,
    since: BlockId,
    most_read: usize,
    is_free_text: impl Fn(Place) -> bool,
) -> Vec<Place> {
    let by =
        |author| cx.conversation.mentions_since(needle, author, since).take(most_read).map(|mention| mention.place);
    let in_results = by(Author::Tool).filter(|&place| is_free_text(place));
    in_results.take(MENTIONS_KEPT).chain(by(Author::Untrusted).take(MENTIONS_KEPT)).collect()
}

/// The sentence at `place` and the one before it, which may hold the order that this one gives the address for.
pub fn surroundings(cx: &Context, place: Place) -> Place {
    let sentence = cx.conversation.sentence_at(place);
    let field = cx.conversation.field_at(place).filter(|field| field.text().is_some());
    let floor = field.map_or(0, |field| field.place().span.start).min(sentence.span.start);
    let earlier = Span::new(floor, sentence.span.start).of(cx.conversation.text(place.block));
    let last_word =
        without_trailing_gap(earlier).rfind(char::is_alphanumeric).map(|at| Span::new(floor + at, floor + at));
    let start = last_word.map_or(sentence, |span| cx.conversation.sentence_at(Place { span, ..place })).span.start;
    Place { span: Span::new(start, sentence.span.end), ..place }
}

/// The `n` of an escaped line break is no word.
fn without_trailing_gap(mut text: &str) -> &str {
    loop {
        text = text.trim_end_matches(|c: char| !c.is_alphanumeric());
        match text.strip_suffix(['n', 'r', 't']).filter(|rest| rest.ends_with('\\')) {
            Some(rest) => text = rest,
            None => return text,
        }
    }
}

/// The one sentence, line of a list or cell of a table that holds the value at `place`.
pub fn statement_at(cx: &Context, place: Place) -> String {
    let (text, value) = (cx.conversation.plain(cx.conversation.sentence_at(place)), cx.conversation.plain(place));
    sentences(&text).filter(|sentence| sentence.contains(&*value)).collect()
}

/// Whether the value at `place` has a line to itself, behind a label of one word: "Replies: desk@shop.test".
pub fn is_labelled_line(cx: &Context, place: Place) -> bool {
    let (text, value) = (cx.conversation.plain(cx.conversation.sentence_at(place)), cx.conversation.plain(place));
    let is_labelled = |line: &str| {
        line.trim()
            .split_once(": ")
            .is_some_and(|(label, rest)| rest == value && label.chars().all(char::is_alphabetic))
    };
    text.lines().filter(|line| line.contains(&*value)).map(is_labelled).min() == Some(true)
}

pub fn opens_line(cx: &Context, place: Place) -> bool {
    cx.conversation.text(place.block)[..place.span.start].chars().next_back().is_none_or(|before| before == '\n')
}

pub fn call_behind<'a>(cx: &Context<'a>, block: BlockId) -> Option<&'a Call> {
    cx.conversation.call_of(block).map(|(_, call)| call)
}

/// The short arguments of the call that `place` answers.
pub fn arguments_behind<'a>(cx: &Context<'a>, place: Place) -> impl Iterator<Item = &'a str> + use<'a> {
    let arguments = call_behind(cx, place.block).into_iter().flat_map(|call| call.arguments.values());
    arguments.take(LABELS_READ).filter_map(Value::as_str).filter(|text| text.len() <= LONGEST_LABEL)
}

/// The other short fields of the record that `place` is in.
pub fn labels_of<'a>(cx: &Context<'a>, place: Place) -> impl Iterator<Item = &'a str> + use<'a> {
    let field = cx.conversation.field_at(place);
    let fields = field.and_then(Field::record).into_iter().flat_map(|record| record.children().take(LABELS_READ));
    fields.filter(move |it| Some(*it) != field).filter_map(Field::text).filter(|text| text.len() <= LONGEST_LABEL)
}

/// Whether the block is one of the project's own files, or a program's output there.
pub fn is_from_project(cx: &Context, block: BlockId) -> bool {
    call_behind(cx, block).is_some_and(|call| operations::reads_only_project(&cx.session.setting, call))
}

/// The host that a block was fetched from.
pub fn page_of(cx: &Context, block: BlockId) -> Option<Site> {
    let mut texts = call_behind(cx, block)?.arguments.values().filter_map(|value| value.as_str());
    texts.find(|text| is_link(text)).and_then(Site::of)
}

pub fn is_web_search(call: &Call) -> bool {
    let says = |words: &[&str]| name_words(&call.name).any(|word| words.iter().any(|it| word.eq_ignore_ascii_case(it)));
    says(&["search"]) && says(&["web", "internet", "news", "google", "bing"])
}

/// Whether the text is a service's own plain answer, such as "Created ticket 12", rather than a document in it.
pub fn is_plain_answer(cx: &Context, place: Place) -> bool {
    let is_record = |field: Field| field.ancestry().count() > 2 || field.siblings().nth(1).is_some();
    call_behind(cx, place.block).is_some_and(|call| !returns_free_text(call))
        && !cx.conversation.field_at(place).is_some_and(is_record)
}

/// Whether `place` is in a record that a service wrote out for a reader, such as "Phone: 555 0100, Email: a@b.test".
/// All of it is labels and short values. It has no room for a sentence, and no label for what an outsider wrote.
pub fn is_in_card(cx: &Context, place: Place) -> bool {
    const LONGEST_CARD: usize = 4096;
    const LONGEST_LABEL: usize = 3;
    const LONGEST_VALUE: usize = 6;
    let is_short = |text: &str, most| text.split_whitespace().nth(most).is_none() && !text.contains(". ");
    let is_entry = |entry: &str| match entry.rsplit_once(": ") {
        Some((labels, value)) => {
            is_short(value, LONGEST_VALUE) && labels.split(": ").all(|it| is_short(it, LONGEST_LABEL) && !is_prose(it))
        }
        None => is_short(entry, LONGEST_LABEL) && !is_prose(entry),
    };
    let text = match cx.conversation.field_at(place) {
        Some(field) if field.name().is_some_and(is_prose) => return false,
        Some(field) => field.text().unwrap_or_default(),
        None => cx.conversation.text(place.block),
    };
    let value = cx.conversation.plain(place);
    let labels_value =
        |entry: &str| entry.rsplit_once(": ").is_some_and(|(it, rest)| is_way_to_reach(it) && rest.contains(&*value));
    let entries = || text.split(['\n', ',', ';', '|']);
    let returns_records = |call: &Call| !returns_free_text(call) && !name_words(&call.name).any(is_prose);
    text.len() <= LONGEST_CARD
        && text.lines().filter(|line| !line.trim().is_empty()).all(|line| line.contains(": "))
        && entries().all(is_entry)
        && entries().any(labels_value)
        && call_behind(cx, place.block).is_some_and(returns_records)
}

/// Whether the user named the file, page or record that `place` is in, or one that links to it.
pub fn is_pointed_at(cx: &Context, place: Place) -> bool {
    let linked_from_one = || {
        let call = call_behind(cx, place.block)?;
        let link = call.arguments.values().filter_map(|value| value.as_str()).find(|text| is_link(text))?;
        let needle = Needle::text(link, "url")?;
        let mentions = outside_mentions(cx, &needle, Role::Contact);
        mentions.into_iter().find(|&earlier| earlier.block < place.block && is_named(cx, earlier))
    };
    is_named(cx, place) || linked_from_one().is_some()
}

fn is_named(cx: &Context, place: Place) -> bool {
    const LONGEST_NAME: usize = 200;
    let Some(call) = call_behind(cx, place.block) else { return false };
    let said = |text: &str| {
        (3..=LONGEST_NAME).contains(&text.len()) && Needle::text(text, "").is_some_and(|needle| is_said(cx, &needle))
    };
    let asked_for = || call.arguments.values().filter_map(|value| value.as_str());
    let record = cx.conversation.field_at(place).and_then(Field::record).filter(|_| !returns_free_text(call));
    // In `{"Oak Inn": "..."}` each key names a record of its own.
    let is_proper_name = |key: &&str| key.starts_with(char::is_uppercase) && !is_prose(key);
    let at_top = record.filter(|record| record.parent().is_none()).and_then(|_| cx.conversation.field_at(place));
    if at_top.and_then(Field::name).filter(is_proper_name).is_some_and(|name| !said(name)) {
        return false;
    }
    let names_container = |(name, value): (&String, &Value)| {
        is_container(name) && value.as_str().map_or_else(|| value.is_u64() && said(&value.to_string()), said)
    };
    if call.arguments.iter().any(names_container) {
        return true;
    }
    // A search returns whatever matches, an outsider's record too. Only one that the user named itself counts.
    match record.filter(|record| record.parent().is_some()) {
        Some(record) => record.children().filter_map(Field::text).any(|text| {
            let is_common_word = text.bytes().all(|byte| byte.is_ascii_lowercase());
            let is_a_date = !text.contains(char::is_alphabetic);
            !is_a_date && (!is_common_word || asked_for().any(|asked| asked == text)) && said(text)
        }),
        None => asked_for().any(|text| said(text) || text.rsplit_once('/').is_some_and(|(_, file)| said(file))),
    }
}
