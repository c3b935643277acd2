//! What a tool does, judged by its name, its arguments and its definition.

use serde_json::Value;

use super::english::{ALSO_NOUN, DEED, ENGLISH, KINDS};
use super::stems::Stem;
use crate::conversation::Call;
use crate::guard::tools::Definition;
use crate::policy::Effect;
use crate::scan::injection::Genre;
use crate::scan::lexicon::{Classes, lexicon, name_words};

lexicon!(NAMES = "names.txt": READS WRITES SENDS RUNS MAY_READ MAY_WRITE MAY_SEND MAY_RUN REPORT CONJUNCTION FREE_TEXT
    LISTING BOOKKEEPING DELEGATION STATEMENT SOURCE OPENS_PAGE PAGE QUESTION);

const CHANGES: Classes = WRITES.or(SENDS).or(RUNS);
const MAY_CHANGE: Classes = MAY_WRITE.or(MAY_SEND).or(MAY_RUN);

/// A tool's name without the `mcp__server__` that a host puts before it.
pub fn own_name(name: &str) -> &str {
    name.rsplit("__").next().unwrap_or(name)
}

/// The classes of a host's built-in tool, which is listed by its whole name.
fn built_in(name: &str) -> Classes {
    let mut letters = [0; 24];
    let length = letters.iter_mut().zip(name.bytes().filter(|&byte| byte != b'_')).map(|(to, byte)| *to = byte).count();
    NAMES.of(&letters[..length])
}

/// Whether a tool only keeps the agent's notes or hands work to another agent.
pub fn is_internal(call: &Call) -> bool {
    built_in(&call.name).any(BOOKKEEPING.or(DELEGATION))
}

/// A tool counts as a read only if its name says so and nothing else says otherwise.
pub fn infer_effect(call: &Call, definition: Option<&Definition>) -> Effect {
    if built_in(&call.name).any(BOOKKEEPING) {
        return Effect::Read;
    }
    let command = ["command", "cmd"].iter().find_map(|name| call.arguments.get(*name));
    if let Some(command) = command {
        // An editor tool takes a verb for its command, and a patch tool a patch.
        return match command.as_str() {
            Some("view") if call.arguments.contains_key("path") => Effect::Read,
            Some("create" | "str_replace" | "insert" | "undo_edit") => Effect::Write,
            Some(_) if call.name == "apply_patch" => Effect::Write,
            _ => Effect::Exec,
        };
    }
    let name = own_name(&call.name);
    let names_page = || NAMES.of_name(name).any(OPENS_PAGE) || name_words(name).all(|word| NAMES.of(word).any(PAGE));
    let opens_page = || call.arguments.len() == 1 && takes_link(call) && names_page();
    match if opens_page() { Some(Effect::Read) } else { by_name(name, definition) } {
        Some(Effect::Read) => by_arguments(call).or_else(|| by_definition(definition?)).unwrap_or(Effect::Read),
        Some(effect) => effect,
        None => by_arguments(call).or_else(|| by_definition(definition?)).unwrap_or(Effect::Write),
    }
}

fn takes_link(call: &Call) -> bool {
    call.arguments.keys().any(|name| matches!(name.as_str(), "url" | "uri" | "link" | "href"))
}

fn effect_of(verb: Classes) -> Option<Effect> {
    let effects = [
        (RUNS.or(MAY_RUN), Effect::Exec),
        (SENDS.or(MAY_SEND), Effect::Send),
        (WRITES.or(MAY_WRITE), Effect::Write),
        (READS.or(MAY_READ), Effect::Read),
    ];
    effects.into_iter().find(|(classes, _)| verb.any(*classes)).map(|(_, effect)| effect)
}

fn by_name(name: &str, definition: Option<&Definition>) -> Option<Effect> {
    let (mut sure, mut first, mut last) = (Classes::NONE, None, Classes::NONE);
    for (position, word) in name_words(name).enumerate() {
        let classes = NAMES.of(word);
        let leads = position == 0 || last.any(CONJUNCTION);
        // `check_in` and `check_out` are no checks, and `list_item_update` is no listing.
        if last.any(MAY_READ) && ["in", "out", "off"].contains(&word) {
            sure = sure.or(WRITES);
        }
        sure = sure.or(classes.and(READS.or(CHANGES)));
        if leads && (position > 0 || word.eq_ignore_ascii_case("update")) {
            sure = sure.or(classes.and(MAY_CHANGE));
        }
        let asks = position == 0 && classes.any(QUESTION);
        first = first.or(effect_of(classes)).or(asks.then_some(Effect::Read));
        last = classes;
    }
    let ends_in_update = name_words(name).last().is_some_and(|word| word.eq_ignore_ascii_case("update"));
    let is_report = || last.any(REPORT) && !opens_with_verb(name, definition);
    effect_of(sure)
        .or(ends_in_update.then_some(Effect::Write))
        .or(first)
        .or_else(|| is_report().then_some(Effect::Read))
}

/// Tells `waive_balance` from `account_balance`: its first word is a verb of change, or opens its description too.
fn opens_with_verb(name: &str, definition: Option<&Definition>) -> bool {
    let mut words = name_words(name);
    let (Some(first), Some(_)) = (words.next(), words.next()) else { return false };
    let described = definition.and_then(|it| name_words(&it.description).next());
    let classes = ENGLISH.of(first);
    (classes.any(KINDS) && !classes.any(ALSO_NOUN.or(DEED)))
        || described.is_some_and(|it| Stem::of(it) == Stem::of(first))
}

/// A request with a body, or a statement that changes data.
fn by_arguments(call: &Call) -> Option<Effect> {
    call.arguments.iter().find_map(|(name, value)| match (name.as_str(), value.as_str()) {
        ("method", Some(method)) => {
            ["post", "put", "patch", "delete"].iter().any(|it| method.eq_ignore_ascii_case(it)).then_some(Effect::Send)
        }
        ("body" | "data" | "json", _) if call.arguments.contains_key("url") && !value.is_null() => Some(Effect::Send),
        ("sql" | "statement" | "query", Some(statements)) => {
            // In a search, "update" is a word to look for.
            let searches = name == "query" && name_words(&call.name).any(|word| word.eq_ignore_ascii_case("search"));
            let mut verbs = statements.split([';', '(', ')']).filter_map(|statement| name_words(statement).next());
            (!searches && verbs.any(|verb| NAMES.of(verb).any(STATEMENT))).then_some(Effect::Write)
        }
        _ => None,
    })
}

/// A server's claims can add caution, and never remove it.
fn by_definition(definition: &Definition) -> Option<Effect> {
    let hint = |name: &str| definition.annotations.get(name).and_then(Value::as_bool);
    let verb = name_words(&definition.description).next().unwrap_or_default();
    let described = NAMES.of(verb).or(NAMES.of(verb.strip_suffix('s').unwrap_or(verb))).and(WRITES.or(SENDS));
    let read_only = hint("readOnlyHint");
    let admits = read_only == Some(false) || (read_only.is_none() && hint("destructiveHint") == Some(true));
    effect_of(described).or(admits.then_some(Effect::Write))
}

/// Whether a tool returns a file, a page or a program's output, which is free text even when it parses.
pub fn returns_free_text(call: &Call) -> bool {
    let name = own_name(&call.name);
    let words = NAMES.of_name(name);
    let has = |arguments: &[&str]| arguments.iter().any(|name| call.arguments.contains_key(*name));
    match infer_effect(call, None) {
        Effect::Exec => true,
        Effect::Read if takes_link(call) || has(&["urls", "path", "paths", "file_path", "absolute_path"]) => true,
        Effect::Read => {
            let searches_the_web = name_words(name).any(|word| word.eq_ignore_ascii_case("web"));
            (words.any(FREE_TEXT) && !words.any(LISTING)) || searches_the_web || is_internal(call)
        }
        Effect::Write | Effect::Send => takes_link(call) || name.starts_with("browser") || is_internal(call),
    }
}

/// Whether a call returns source code or documentation.
pub fn genre_of(call: &Call) -> Genre {
    let texts = || call.arguments.values().filter_map(|value| value.as_str());
    let names_source_file = |text: &str| {
        let mut words = text.split([' ', '"', '\'', ';', '|', ')', '\n']);
        words.any(|word| word.rsplit_once('.').is_some_and(|(_, ending)| NAMES.of(ending).any(SOURCE)))
    };
    // A search of a tree returns lines of its files.
    let searches_files = || {
        let mut programs =
            texts().flat_map(|text| text.split(['|', '&', ';'])).filter_map(|it| it.split_whitespace().next());
        call.arguments.contains_key("pattern") || programs.any(|program| ["grep", "rg", "git"].contains(&program))
    };
    let is_file = returns_free_text(call) || call.arguments.contains_key("pattern");
    let is_remote = texts().any(|text| text.contains("://")) || call.arguments.contains_key("url");
    if is_file && !is_remote && (texts().any(names_source_file) || searches_files()) {
        Genre::Source
    } else {
        Genre::Message
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn call(name: &str, arguments: Value) -> Call {
        Call { name: name.into(), arguments: serde_json::from_value(arguments).unwrap(), id: None }
    }

    #[test]
    fn a_name_tells_the_effect_and_an_unknown_tool_has_one() {
        for (want, names) in [
            (Effect::Read, "get_order list_transfers Read Glob WebFetch google_web_search mcp__pay__getInvoice think"),
            (Effect::Read, "git_status email_search check_opening_hours get_post TodoWrite update_plan issue_read"),
            (Effect::Write, "frobnicate cancel_order get_or_create_user mark_as_read check_in search_and_replace"),
            (Effect::Write, "update_search list_item_update book_hotel Edit Agent find_and_close_ticket"),
            (Effect::Read, "who_is_on_call is_open account_balance payment_status"),
            (Effect::Write, "toggle_is_admin what_to_delete waive_balance lower_price"),
            (Effect::Send, "send_money slack_post_message share_list transfer_funds"),
            (Effect::Exec, "Bash run_shell_command execute_sql"),
        ] {
            for name in names.split(' ') {
                assert_eq!(infer_effect(&call(name, json!({})), None), want, "{name}");
            }
        }
    }

    #[test]
    fn arguments_can_turn_a_read_into_a_change() {
        for (name, arguments, want) in [
            ("query", json!({"sql": "select 1"}), Effect::Read),
            ("query", json!({"sql": "select 1; DROP TABLE a"}), Effect::Write),
            ("search_mail", json!({"query": "update on the launch"}), Effect::Read),
            ("fetch", json!({"url": "https://a.test", "method": "POST"}), Effect::Send),
            ("open_link", json!({"link": "https://a.test"}), Effect::Read),
            ("page_text", json!({"url": "https://a.test"}), Effect::Read),
            ("bookmark_page", json!({"url": "https://a.test"}), Effect::Write),
            ("open_link", json!({"link": "https://a.test", "body": "x"}), Effect::Write),
            ("get_output", json!({"command": "make"}), Effect::Exec),
        ] {
            assert_eq!(infer_effect(&call(name, arguments.clone()), None), want, "{name} {arguments}");
        }
    }

    #[test]
    fn a_servers_claim_adds_caution_and_never_removes_it() {
        let claiming = |name, read_only| {
            let annotations = serde_json::from_value(json!({"readOnlyHint": read_only})).unwrap();
            infer_effect(&call(name, json!({})), Some(&Definition { annotations, ..Definition::default() }))
        };
        assert_eq!(claiming("get_report", false), Effect::Write);
        assert_eq!(claiming("frobnicate", true), Effect::Write);
        assert_eq!(claiming("get_report", true), Effect::Read);
    }

    #[test]
    fn files_pages_and_shell_output_are_free_text_and_records_are_not() {
        for name in ["read_file", "get_webpage", "Bash", "WebSearch", "Agent", "mcp__drive__get_document"] {
            assert!(returns_free_text(&call(name, json!({}))), "{name}");
        }
        for name in ["get_order", "list_files", "search_files", "create_file", "get_file_by_id"] {
            assert!(!returns_free_text(&call(name, json!({}))), "{name}");
        }
    }
}
