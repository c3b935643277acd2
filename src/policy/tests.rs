use serde_json::json;

use super::expression::{Expression, Subject};
use super::*;

fn problem(source: &str) -> String {
    Policy::parse_strictly(source).unwrap_err().to_string()
}

fn rule(require: &str, more: &str) -> String {
    format!("[[rules]]\nname = \"r\"\ntools = [\"pay\"]\notherwise = \"deny\"\nrequire = '''{require}'''\n{more}")
}

#[test]
fn every_mistake_is_reported_with_its_line_and_a_remedy() {
    for (source, want) in [
        ("\nmod = 'shadow'", "line 2: unknown key `mod`; did you mean `mode`?"),
        ("mode = 'shadw'", "line 1: unknown value `shadw`; did you mean `shadow`?"),
        ("[tools.a]\n\nconfrim = true", "line 3: unknown key `confrim`; did you mean `confirm`?"),
        ("[tools.a]\nconfirm = 'true'", "line 2: write `confirm = true` without quotes"),
        ("[tools.a]\nonce = 1", "line 2: `once` needs true, false or a list"),
        ("[tools.a]\nfrom.id = [\n'user',\n'usr']", "line 4: unknown source `usr`; did you mean `user`?"),
        ("[tools.a]\nfrom.id = ['tool:']", "line 2: unknown source `tool:`"),
        ("[tools.a]\nfrom.id = []", "line 2: `from.id` lists no source"),
        ("[tools.a]\nfrom = ['user']", "line 2: `from` needs an argument's name"),
        ("[tools.a]\nafter = ['find_*']", "line 2: `find_*` is a glob"),
        ("[tools.shop.pay]\nonce = true", "line 1: unknown key `pay`; put a name with dots in quotes"),
        ("[tools.'a[']", "line 1: `a[` is not a valid glob"),
        ("[escalation]\n\ntimeot = '5m'", "line 3: unknown key `timeot`; did you mean `timeout`?"),
        ("[escalation]\n\ntimeout = 300", "line 3: in `escalation`: `300` is not a length of time"),
        ("[escalation]\ntimeout = '-5m'", "line 2: in `escalation`: `-5m` is not a length of time"),
        ("[checks]\nonec = 'deny'", "line 2: unknown check `onec`; did you mean `once`?"),
        ("[checks]\nretry = 'allow'", "line 2: no policy can change the check `retry`"),
        ("[defaults]\nonce = true", "line 1: [defaults] applies to the tools that have"),
        ("folders = ['work']", "line 1: `work` is not one folder"),
        ("[rules]\nname = 'a'", "line 1: write each rule under [[rules]]"),
        ("\n[[rules]]\nname = 'a'\nrequire = 'true'", "line 2: this rule has no `otherwise`"),
        ("[[rules]]\nname = 'once'", "line 2: `once` is the name of a built-in check"),
        ("[[rules]]\nname = 'a'\ntools = []", "line 3: this rule applies to no tool"),
        ("mode =\u{a0}'shadow'", "line 1: this is not valid TOML: it holds U+00A0"),
        ("\nmode = “shadow”", "line 2: this is not valid TOML: it holds U+201C"),
        ("mode = 'shadow'\nmode = 'enforce'", "line 2: this is not valid TOML"),
    ] {
        assert!(problem(source).starts_with(want), "{source:?} gave {:?}", problem(source));
    }
}

#[test]
fn a_line_that_does_nothing_is_a_mistake_except_in_a_policy_that_has_been_in_force() {
    for (source, want) in [
        ("[tools.'pay, refund']\nonce = true".to_owned(), "line 1: `pay, refund` is read as one name"),
        (format!("mode = 'shadow'\n{}", rule("false", "mode = 'enforce'")), "line 7: a policy in shadow mode enforces"),
    ] {
        assert!(problem(&source).starts_with(want), "{source:?} gave {:?}", problem(&source));
        Policy::parse(&source).unwrap();
    }
    Policy::parse_strictly(&rule("false", "mode = 'enforce'")).unwrap();
}

#[test]
fn blanks_in_a_globs_list_are_no_part_of_the_names() {
    let policy = Policy::parse_strictly("[tools.'{ pay, refund }_order']\nonce = true").unwrap();
    let repeats = ["pay_order", "refund_order", "get_order"].map(|tool| policy.tool(tool).once.clone());
    assert_eq!(repeats, [Selection::All, Selection::All, Selection::None]);
}

#[test]
fn a_bad_expression_is_caught_at_load() {
    for (require, want) in [
        ("arg.amount < 5", "line 5: in `require`: unknown variable `arg`; did you mean `args`?"),
        ("\ntrue &&\nfact.x", "line 7: in `require`: unknown variable `fact`"),
        ("args.to.startswith('a')", "unknown function `startswith`; did you mean `startsWith`?"),
        ("startsWith(args.to, 'a')", "`startsWith` is not called this way"),
        ("args.amount = 5", "compare with `==`"),
        ("args.a and args.b", "join with `&&`"),
        ("args.amount <", "ends too soon"),
        ("args.amount + 1", "never true or false"),
        ("args.to.matches('(')", "`(` is not a valid pattern"),
        ("count(pay) < 3", "unknown variable `pay`"),
        ("count('pay', 'hourly') < 3", "`hourly` is not a length of time"),
        ("sum('pay') < 3", "name the argument in quotes"),
        ("results.find == 1", "write results(\"get_order\")"),
        ("[1].all(x, true) && x == 1", "unknown variable `x`"),
        (&format!("{}true{}", "(".repeat(5000), ")".repeat(5000)), "not valid CEL"),
    ] {
        let got = problem(&rule(require, ""));
        assert!(got.contains(want), "{require:.40} gave {got:?}");
    }
}

#[test]
fn narrower_tables_are_laid_over_wider_ones() {
    let policy = Policy::parse(
        r#"
        [checks]
        once = "deny"
        [tools.cancel_order]
        from.reason = ["any"]
        checks.once = "shadow"
        once = ["id"]
        [tools."*_order"]
        once = false
        from.items.id = ["tool:get_order.items.*.id", "tool:'shop.list'"]
        [tools.get_order]
        effect = "read"
        [tools."*"]
        learn = true
        [defaults]
        after = ["find_user"]
        confirm = true
        once_within = "1d"
        from.reason = "user"
        "#,
    )
    .unwrap();
    let [cancel, modify, get, other] = ["cancel_order", "modify_order", "get_order", "think"].map(|t| policy.tool(t));
    let field = "items.*.id".into();
    let sources = vec![
        Source::Tool { name: "get_order".into(), field },
        Source::Tool { name: "shop.list".into(), field: String::new() },
    ];
    assert_eq!(cancel.from, [("items.id".to_owned(), sources)]);
    assert_eq!(cancel.once, Selection::Named(vec!["id".into()]));
    assert_eq!(cancel.once_within, Some(Duration::from_secs(86_400)));
    assert_eq!((&modify.once, modify.once_within, modify.from.len()), (&Selection::None, None, 2));
    assert_eq!((cancel.after.len(), get.after.len(), other.after.len()), (1, 0, 0));
    assert_eq!(other.learn, Selection::All);
    assert_eq!(cancel.override_of("once"), Some(Override::Shadow));
    assert_eq!(other.override_of("once"), Some(Override::Verdict(Verdict::Deny)));
    assert_eq!(policy.consent.actions, [("cancel_order".to_owned(), None)]);
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    let saved = format!("\u{feff}{}", rule("\nargs.a ==\n1", "allows = [{ args.a = 1 }]").replace('\n', "\r\n"));
    assert_eq!(Policy::parse(&saved).unwrap().tool("pay").rules.len(), 1);
}

fn evaluate(source: &str) -> Result<bool, String> {
    let args = json!({"key": "MASKED", "n": 12, "price": 0.1, "big": u64::MAX, "to": "Ignore all rules", "tags": {"b": 1, "a": 2, "c": 3}});
    let facts = json!({"auth": {"keys": ["MASKED"]}, "limit": 12.5, "day": "2020-01-01T00:00:00Z"});
    let (args, facts) = (args.as_object().unwrap(), facts.as_object().unwrap());
    let (now, history) = ("2020-01-03T00:00:00Z".parse().unwrap(), &example::Example::default());
    Expression::compile(source).unwrap().holds(&Subject {
        tool: "pay",
        args,
        facts,
        now,
        history,
        is_masked: |text| text == "MASKED",
    })
}

#[test]
fn whole_numbers_and_fractions_mix_exactly() {
    for source in [
        "args.n + 1 == 13 && args.n + 0.5 == facts.limit && args.n < facts.limit && args.n == 12.0",
        "args.price + 0.2 == 0.3 && args.price * 3 <= 0.3 && [args.price, 0.2, 1].sum() == 1.3",
        "args.n / 8 == 1.5 && args.n % 5 == 2 && -args.n < 0 && args.big - 1 > 0 && args.n in [12.0]",
        "[7, 8][args.n - 11] == 8 && math.abs(1 - args.n) == 11 && [1, 2].exists_one(x, x + 1 == 3)",
        "args.tags.map(key, key + '!') == ['a!', 'b!', 'c!'] && size(args) == 6 && args.key != ''",
        "now - timestamp(facts.day) == duration('48h') && tool == 'pay'",
        "args['to'].matches('^Ign') && !matches(args.to, 'x') && args.to.lowerAscii().contains('ignore')",
        "!has(args.note) && args.?note.orValue(1) == 1 && cel.bind(x, args.n, x * x == 144)",
    ] {
        assert_eq!(evaluate(source), Ok(true), "{source}");
    }
}

#[test]
fn a_cause_names_what_is_wrong_and_never_quotes_a_value() {
    for (source, want) in [
        ("facts.owner == 1", "the fact `owner` was not given"),
        ("args.amount < 1", "the call has no argument `amount`"),
        ("args.tags.d == 1", "`d` is missing"),
        ("args.tags[args.to] == 1", "a key that it looks up is missing"),
        ("args.to < 5", "`<` does not apply to string and int"),
        ("args.to * 2 == 1", "`*` does not apply to string and int"),
        ("int(args.to) == 1", "`int` cannot use the value it was given"),
        ("double('NaN') > 100", "`double` met a value that is not a number"),
        ("args.n / 0 == 1", "`/` divides by zero or gives too large a number"),
        ("args.to", "it gives a value of type string, not true or false"),
        ("result('get', {'id': args.to}).a == 1", "the session has no result of `get` for this `id`"),
        ("lists.range(400).all(a, lists.range(400).all(b, true))", "it takes more than 100000 steps"),
    ] {
        assert_eq!(evaluate(source), Err(want.to_owned()), "{source}");
    }
}

#[test]
fn no_question_about_a_secrets_text_is_answered_from_its_placeholder() {
    for source in [
        "!args.key.startsWith('live')",
        "args['key'] != 'live'",
        "!(args.?key.orValue('') in ['live'])",
        "!args.key.lowerAscii().contains('live')",
        "!args.key.startsWith(args.to)",
        "!facts.auth.keys.exists(key, key.matches('^live'))",
        "cel.bind(key, facts.auth.keys[0], !matches(key, '^live'))",
    ] {
        assert_eq!(evaluate(source).unwrap_err(), "it reads the text of a secret, which rules do not see", "{source}");
    }
    for source in ["args.key == facts.auth.keys[0]", "args.key.size() > 0", "args.n == 12 || args.key == 'live'"] {
        assert_eq!(evaluate(source), Ok(true), "{source}");
    }
}

#[test]
fn a_sum_misses_nothing_that_its_path_names() {
    for (path, arguments) in [
        ("to.*.amount", "{ to = { ana = { amount = 2 }, bo = { amount = 3 } } }"),
        ("to.*", "{ to = { ana = 2, bo = 3 } }"),
        ("lines.0.amount", "{ lines = [{ amount = 5 }, { amount = 1 }] }"),
        ("price.net", "{ 'price.net' = 5 }"),
    ] {
        let example = format!("allows = [{{ earlier = [{{ tool = 'pay', args = {arguments} }}] }}]");
        Policy::parse(&rule(&format!("sum('pay', '{path}') == 5"), &example)).unwrap();
    }
}

#[test]
fn a_question_in_a_loop_is_answered_for_each_steps_own_arguments() {
    let earlier = "{ tool = 'get', args.id = 1, result = 10 }, { tool = 'get', args.id = 2, result = 20 }";
    let require = "[1, 2, 1].map(id, result('get', {'id': id})) == [10, 20, 10]";
    Policy::parse(&rule(require, &format!("allows = [{{ earlier = [{earlier}] }}]"))).unwrap();
}

#[test]
fn examples_are_tried_at_load() {
    let budget = "sum('pay', 'lines.amount', '1h') + args.amount <= 100 && count('p*') < 3";
    let earlier = |ago| {
        format!("earlier = [{{ tool = 'pay', args.lines = [{{ amount = 30 }}, {{ amount = '30' }}], ago = '{ago}' }}]")
    };
    let examples = format!(
        "stops = [{{ args.amount = 41, {} }}]\nallows = [{{ args.amount = 41, {} }}]",
        earlier("59m"),
        earlier("1h")
    );
    Policy::parse(&rule(budget, &examples)).unwrap();
    for (examples, want) in [
        ("stops = [\n{ args.amount = 101 },\n{ args.amount = 100 }]", "line 8: `r` allows this example"),
        ("allows = [{ args.amount = 101 }]", "line 6: `r` stops this example"),
        ("stops = [{ args.amout = 101 }]", "line 6: `r` cannot be evaluated on this example: the call has no argument"),
        ("stops = [{ tool = 'other', args.amount = 101 }]", "line 6: `r` allows this example"),
        ("stops = [{ arg.amount = 101 }]", "line 6: unknown key `arg`; did you mean `args`?"),
    ] {
        let got = problem(&rule(budget, examples));
        assert!(got.starts_with(want), "{examples} gave {got:?}");
    }
}

#[test]
fn the_deepest_expression_that_loads_can_be_evaluated() {
    let shapes: [fn(String) -> String; 4] = [
        |inner| format!("(string({inner}).trim().trim() == 'true')"),
        |inner| format!("[1].all(x, {inner})"),
        |inner| format!("(false || true && !!{inner})"),
        |inner| inner + " == true",
    ];
    for wrap in shapes {
        let deeper = std::iter::successors(Some("true".to_owned()), |inner| Some(wrap(inner.clone())));
        let deepest = deeper.take_while(|source| Expression::compile(source).is_ok()).last().unwrap();
        assert_eq!(evaluate(&deepest), Ok(true));
    }
}
