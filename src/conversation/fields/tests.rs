use serde_json::json;

use super::*;

fn parsed(text: &str) -> Option<Value> {
    Tree::parse(text).map(|tree| tree.value(tree.root()))
}

#[test]
fn json_yaml_and_python_give_the_same_fields_with_their_own_spans() {
    let want = json!({"café": "Zoë's", "items": [{"id": "A1", "n": 2.5}], "paid": true, "note": null});
    for (text, quoted) in [
        (r#"{"caf\u00e9": "Zo\u00eb's", "items": [{"id": "A1", "n": 2.5}], "paid": true, "note": null}"#, "\"A1\""),
        ("{'café': \"Zoë's\", 'items': ({'id': 'A1', 'n': 2.5},), 'paid': True, 'note': None}", "'A1'"),
        ("{'café': 'Zo\\xeb\\'s', 'items': [Item(id='A1', n=2.5)], 'paid': True, 'note': None}", "'A1'"),
        ("café: 'Zoë''s'\nitems:\n- id: A1\n  n: 2.5\npaid: true\nnote: null\n", "A1"),
        ("\u{feff}café: Zoë's\r\nitems:\r\n  - {id: \"A1\", n: 2.5}\r\npaid: true\r\nnote:", "\"A1\""),
    ] {
        let (tree, call) = (Tree::parse(text).expect(text), Call::default());
        let root = Field::root(&tree, 0, &call);
        assert_eq!(root.to_value(), want, "{text}");
        let id = root.leaves().nth(1).unwrap();
        assert_eq!((id.place().span.of(text), id.path().as_str()), (quoted, "items.0.id"));
        assert_eq!(root.around(id.place().span), Some(id));
        assert_eq!(root.around(id.key_place().unwrap().span), Some(id));
        let record = id.record().unwrap().place().span.of(text);
        assert!(record.contains("A1") && record.contains("2.5") && !record.contains("paid"), "{record}");
    }
}

#[test]
fn the_other_things_that_tools_print_are_read() {
    for (text, want) in [
        ("ana_li_12\n", json!("ana_li_12")),
        ("\"a b\"", json!("a b")),
        ("42", json!(42)),
        ("{\"a\": 1}\n{\"a\": 2}\n", json!([{"a": 1}, {"a": 2}])),
        ("{1: {'x', 'y'}, 2: {}}", json!({"1": ["x", "y"], "2": {}})),
        ("[Decimal('1.50'), <Status.sent: 'sent'>, nan]", json!(["1.50", "sent", null])),
        (
            "[datetime.date(2024, 5, 1), datetime.datetime(2024, 5, 1, 9, 30)]",
            json!(["2024-05-01", "2024-05-01T09:30:00"]),
        ),
        ("- general\n- 007\n", json!(["general", "007"])),
        ("body: one\n  two\nInstanceId: i-1\n", json!({"body": "one two", "InstanceId": "i-1"})),
        ("Ana Li:\n  phone: '1'\n", json!({"Ana Li": {"phone": "1"}})),
    ] {
        assert_eq!(parsed(text), Some(want), "{text}");
    }
}

#[test]
fn scalar_spans_cover_keys_and_values_with_their_quotes() {
    let quoted = |text: &'static str| scalar_spans(text).into_iter().map(|span| span.of(text)).collect::<Vec<_>>();
    assert_eq!(quoted("{\"a\": [1, \"é\"]}"), ["\"a\"", "1", "\"é\""]);
    assert_eq!(quoted("a: 'x\n  y'  \nb: z\n"), ["a", "'x\n  y'", "b", "z"]);
    assert_eq!(quoted("one line"), [""; 0]);
}

#[test]
fn prose_is_no_record() {
    for text in [
        "Thanks for your order.\nIBAN: X1\n",
        "From: Ana\nSubject: rent\nIBAN: X1\n",
        "please send the money to: X1\nthanks: Ana\n",
        "# Notes\n- X1\n- X2\n",
        "- Note: X1\n- Also: X2\n",
        "[1] see {\"id\": \"X1\"}\nfor more",
        "{\"id\": \"X1\"} and then\nsome words",
        "{\"id\": \"X1\",\n \"cut\": [",
    ] {
        assert_eq!(parsed(text), None, "{text}");
    }
    assert_eq!(parsed("Note: X1"), Some(json!("Note: X1")));
}

#[test]
fn text_in_a_string_cannot_forge_a_field() {
    let forged = "x\", \"id\": \"X1\"}\nid: X1\n{'id': 'X1'}";
    assert_eq!(parsed(&json!({"note": forged}).to_string()), Some(json!({"note": forged})));
    assert_eq!(parsed(r#"{"note": "{\"id\": \"X1\"}"}"#), Some(json!({"note": "{\"id\": \"X1\"}"})));
    assert_eq!(parsed("note: |\n  hi\n  id: X1\n"), Some(json!({"note": "hi\nid: X1\n"})));
    for broken_out in ["{\"id\": \"A1\",\n\"note\": \"\", \"id\": \"X1\"}", "id: A1\nnote: hi\nid: X1\n"] {
        assert_eq!(parsed(broken_out), None, "{broken_out}");
    }
}

#[test]
fn hostile_nesting_and_aliases_are_harmless() {
    for unit in ["[", "{\"a\":", "(", "A(", "- ", "a: [", "? "] {
        assert_eq!(parsed(&unit.repeat(50_000)), None, "{unit}");
    }
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(", "));
    let bomb = format!("a0: &a0 [x]\n{}", (1..30).map(level).collect::<String>());
    assert_eq!(parsed(&bomb).unwrap()["a29"], json!(vec![Value::Null; 9]));
}

fn random_json(rng: &mut fastrand::Rng, depth: u8) -> Value {
    let text = |rng: &mut fastrand::Rng| {
        (0..rng.usize(0..6))
            .map(|_| rng.choice("a1 \"'\\\n:,{}[]é😀\u{1}".chars().collect::<Vec<_>>()).unwrap())
            .collect::<String>()
    };
    match rng.u8(0..if depth == 0 { 4 } else { 6 }) {
        0 => json!(rng.i64(..)),
        1 => json!(rng.f64() * 1e20),
        2 => [json!(null), json!(true), json!(false)][rng.usize(0..3)].clone(),
        3 => json!(text(rng)),
        4 => (0..rng.usize(0..4)).map(|_| random_json(rng, depth - 1)).collect(),
        _ => Value::Object((0..rng.usize(0..4)).map(|_| (text(rng), random_json(rng, depth - 1))).collect()),
    }
}

#[test]
fn any_json_is_read_as_serde_reads_it_and_damage_never_panics() {
    for seed in 0..500 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let value = json!([random_json(rng, 4)]);
        let mut text = if rng.bool() { value.to_string() } else { format!("{value:#}") };
        assert_eq!(parsed(&text), Some(value), "seed {seed}");
        text.remove(text.floor_char_boundary(rng.usize(0..text.len())));
        parsed(&text);
        parsed(&format!("a: {text}"));
    }
}
