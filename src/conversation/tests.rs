use serde_json::json;

use super::*;

pub(super) fn call(id: &str, name: &str, arguments: Value) -> Call {
    let id = Some(id.to_owned()).filter(|id| !id.is_empty());
    Call { name: name.to_owned(), arguments: serde_json::from_value(arguments).unwrap(), id }
}

pub(super) fn result(id: &str, tool: &str, text: &str) -> Block {
    let given = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
    Block::Result { id: given(id), tool: given(tool), text: text.to_owned(), failed: false }
}

pub(super) fn latest(conversation: &Conversation, tool: &str) -> Option<Value> {
    conversation.result_value(*conversation.results_of(tool).last()?)
}

fn after_lookup(arguments: Value, text: &str) -> Conversation {
    let mut conversation = Conversation::default();
    let call = conversation.push_proposed(&call("c", "lookup", arguments));
    conversation.push_observed(call, text.to_owned(), false);
    conversation
}

fn needle(value: impl Into<Value>) -> Needle {
    Needle::new(&value.into(), "value").unwrap()
}

fn quote(conversation: &Conversation, place: Place) -> &str {
    place.span.of(conversation.text(place.block))
}

const ORDER: &str = r##"{"id": "#A1", "total": 1.125, "note": "Thanks! Also cancel\n#B2 today. Bye.",
    "cards": {"card_7": {"brand": "visa"}, "card_8": {"brand": "amex"}}, "items": [{"sku": 12}, {"sku": "0042"}]}"##;

#[test]
fn only_whole_keys_and_fields_equal_a_value() {
    let conversation = after_lookup(json!({"query": "order a1"}), ORDER);
    for (value, want) in [
        (json!("A1"), Some(("id", false, true))),
        (json!(1.125), Some(("total", false, false))),
        (json!(1125), None),
        (json!("12"), Some(("items.0.sku", false, false))),
        (json!(42), None),
        (json!("card_8"), Some(("cards.card_8", true, false))),
        (json!("#B2"), None),
    ] {
        let needle = needle(value.clone());
        let found = conversation.fields_equal(&needle).next().map(|at| (at.field.path(), at.is_key, at.echo));
        assert_eq!(found, want.map(|(path, is_key, echo)| (path.to_owned(), is_key, echo)), "{value}");
    }
}

#[test]
fn a_record_leads_to_its_fields_and_its_rivals() {
    let conversation = after_lookup(json!({}), ORDER);
    let needle = needle("card_7");
    let card = conversation.fields_equal(&needle).next().unwrap().field;
    assert_eq!(card.get("brand").unwrap().text(), Some("visa"));
    assert_eq!(card.siblings().map(|rival| rival.key().unwrap()).collect::<Vec<_>>(), ["card_8"]);
    assert_eq!(conversation.fields_named("sku").map(|sku| sku.text().unwrap()).collect::<Vec<_>>(), ["0042", "12"]);
}

#[test]
fn a_mention_is_found_through_escapes_and_leads_to_its_sentence() {
    let conversation = after_lookup(json!({}), ORDER);
    let needle = needle("B2");
    let place = conversation.mentions(&needle, Author::Tool).next().unwrap().place;
    assert_eq!(conversation.field_at(place).unwrap().name(), Some("note"));
    assert_eq!(conversation.plain(conversation.sentence_at(place)), "Also cancel\n#B2 today.");
    assert_eq!(conversation.mentions(&needle, Author::User).count(), 0);
    for (text, value, want) in [
        (r#"{"a": "x\nbob\u0040example.com"}"#, "bob@example.com", r"bob\u0040example.com"),
        ("a: \"write to bob@exam\\\n  ple.com\"", "bob@example.com", "bob@exam\\\n  ple.com"),
        (r"saved C:\new\table.txt", r"C:\new\table.txt", r"C:\new\table.txt"),
        (r#"{"a": "C:\\new\\table.txt"}"#, r"C:\new\table.txt", r"C:\\new\\table.txt"),
    ] {
        let (conversation, needle) = (after_lookup(json!({}), text), self::needle(value));
        let found: Vec<_> =
            conversation.mentions(&needle, Author::Tool).map(|at| quote(&conversation, at.place)).collect();
        assert_eq!(found, [want]);
    }
}

#[test]
fn a_failed_a_stopped_or_an_unpaired_result_vouches_for_nothing() {
    let mut conversation = Conversation::default();
    let failed = conversation.push_proposed(&call("1", "lookup", json!({})));
    conversation.push_observed(failed, "A1".into(), true);
    let stopped = conversation.push_proposed(&call("2", "lookup", json!({})));
    conversation.set_stopped(stopped, true);
    conversation.push(result("2", "", "A1"));
    conversation.push(result("3", "lookup", "A1"));
    assert_eq!(conversation.mentions(&needle("A1"), Author::Tool).count(), 3);
    assert_eq!(conversation.fields_equal(&needle("A1")).count(), 0);
    assert_eq!((latest(&conversation, "lookup"), conversation.answered_tools().count()), (None, 0));
}

#[test]
fn results_pair_with_the_nearest_call_of_their_id_else_by_name_and_order() {
    let mut conversation = Conversation::default();
    let calls =
        [("", "a"), ("x", "a"), ("x", "b")].map(|(id, tool)| conversation.push(Block::Call(call(id, tool, json!({})))));
    let answer = conversation.push(result("x", "", "1"));
    assert_eq!(conversation.call_of(answer).unwrap().0, calls[2]);
    let parallel = ["a", "b", "a"].map(|tool| conversation.push(Block::Call(call("", tool, json!({})))));
    let answers = ["b", "a", "a"].map(|tool| conversation.push(result("", tool, "2")));
    assert_eq!(answers.map(|answer| conversation.call_of(answer).unwrap().0), [parallel[1], parallel[0], parallel[2]]);
}

#[test]
fn an_observed_result_takes_the_place_of_the_one_in_the_messages() {
    let mut conversation = Conversation::default();
    let carried = conversation.push(Block::Call(call("1", "lookup", json!({"n": 1.0, "m": 2}))));
    assert_eq!(conversation.push_proposed(&call("1", "lookup", json!({"m": 2, "n": 1}))), carried);
    conversation.push(result("1", "", "[withheld]"));
    let observed = conversation.push_observed(carried, "{\"a\": 1}".into(), false);
    assert_eq!(conversation.results_of("lookup"), [observed]);
    assert_eq!(latest(&conversation, "lookup"), Some(json!({"a": 1})));
}

#[test]
fn a_search_reads_only_the_pages_that_hold_the_value() {
    let mut conversation = after_lookup(json!({}), &format!("{0} order #W77 {0}", "some order text ".repeat(20_000)));
    for n in 0..2000 {
        conversation.push(Block::User(format!("order #W{} for 5.{n:04} on May 5", n + 14_000)));
    }
    let pages = |value: Value, author| conversation.index.pages(author, needle(value).keys()).count();
    assert_eq!(pages(json!("order #W77"), Author::Tool), 1);
    assert_eq!(pages(json!("#W15000"), Author::User), 1);
    assert_eq!(pages(json!("2024-06-05"), Author::User) + pages(json!(5.5), Author::User), 0);
}
