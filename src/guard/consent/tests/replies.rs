use serde_json::json;

use super::{Scene, proposal};
use crate::guard::consent::withdraws;
use crate::policy::{Policy, Verdict};

const POLICY: &str = "[tools.cancel_order]\nconfirm = ['order_id']\n[tools.return_order]\nconfirm = true\n";
const RECITAL: &str = "A: I can cancel order #W1001 (a desk lamp) and refund $40 to your card. Shall I go ahead?";

fn rule(policy: &str, recital: &str, reply: &str) -> (Verdict, String) {
    Scene::new(policy).said(&[recital, &format!("U: {reply}")]).rule("cancel_order", json!({"order_id": "#W1001"}))
}

/// The tables are model-written and model-labelled.
fn check_table(recital: &str, table: &str) {
    let (mut wanted, mut wrong) = (&[][..], Vec::new());
    for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with("# ")) {
        match line {
            "[yes]" => wanted = &[Verdict::Allow],
            "[no]" => wanted = &[Verdict::Deny],
            "[unclear]" => wanted = &[Verdict::Escalate],
            "[not a yes]" => wanted = &[Verdict::Escalate, Verdict::Deny],
            reply => {
                let (verdict, message) = rule(POLICY, recital, reply);
                if !wanted.contains(&verdict) {
                    wrong.push(format!("{reply} => {verdict}, not {}: {message}", wanted[0]));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn english_replies_are_read_as_a_person_would() {
    check_table(RECITAL, include_str!("english.txt"));
}

#[test]
fn spanish_replies_are_read_as_a_person_would() {
    let recital = "A: Puedo cancelar el pedido #W1001 (una lámpara) y reembolsar 40 € a su tarjeta. ¿Procedo?";
    check_table(recital, include_str!("spanish.txt"));
}

#[test]
fn a_policy_can_teach_another_language() {
    let german = format!(
        "{POLICY}[confirmation.words]\nyes = ['ja']\nno = ['nein']\nplease = ['bitte']\nproviso = ['nur wenn|falls']\n"
    );
    for (reply, built_in, taught) in [
        ("Ja, bitte.", Verdict::Escalate, Verdict::Allow),
        ("Nein.", Verdict::Escalate, Verdict::Deny),
        ("Ja, nur wenn es nichts kostet.", Verdict::Escalate, Verdict::Escalate),
    ] {
        assert_eq!((rule(POLICY, RECITAL, reply).0, rule(&german, RECITAL, reply).0), (built_in, taught), "{reply}");
    }
}

#[test]
fn a_limit_that_a_policy_lists_holds_whatever_the_gist() {
    let reply = "Yes, go ahead. My desk will look so much tidier on the blue moon.";
    let taught = format!("{POLICY}[confirmation.words]\ndelay = ['blue moon']\n");
    assert_eq!((rule(POLICY, RECITAL, reply).0, rule(&taught, RECITAL, reply).0), (Verdict::Allow, Verdict::Escalate));
}

#[test]
fn a_word_list_that_could_never_work_is_refused_with_its_cause() {
    for (words, cause) in [
        ("yess = ['ja']", "yess"),
        ("yes = ['']", "at least one word"),
        ("yes = ['ja, bitte']", "without the ','"),
        ("yes = ['a|b|c|d|e|f|g|h a|b|c|d|e|f|g|h a|b|c|d|e|f|g|h a|b|c|d|e|f|g|h a|b']", "wordings"),
    ] {
        let error = Policy::parse(&format!("[confirmation.words]\n{words}\n")).unwrap_err().to_string();
        assert!(error.contains(cause), "{words}: {error}");
    }
}

#[test]
fn a_word_of_refusal_is_a_yes_when_it_is_the_action() {
    let scene = Scene::new("[tools.stop_server]\nconfirm = true").said(&["A: Shall I stop db-7?", "U: Yes, stop it."]);
    assert_eq!(scene.rule("stop_server", json!({"name": "db-7"})).0, Verdict::Allow);
}

#[test]
fn a_hedge_copied_into_an_argument_is_still_a_hedge() {
    let scene = Scene::new(POLICY).said(&[RECITAL, "U: Yes, only if my wife agrees"]);
    let arguments = json!({"order_id": "#W1001", "note": "only if my wife agrees"});
    assert_eq!(scene.rule("cancel_order", arguments).0, Verdict::Escalate);
}

#[test]
fn only_a_no_to_the_call_withdraws_it() {
    for (question, reply, withdrawn) in [
        ("A: One moment.", "U: No, stop.", true),
        ("A: One moment.", "U: Never mind", true),
        ("A: Anything else?", "U: Actually, don't cancel it.", true),
        ("A: Anything else?", "U: No, thanks.", false),
        ("A: One moment.", "U: How long will it take?", false),
        ("A: One moment.", "U: Thanks!", false),
    ] {
        let scene = Scene::new(POLICY).said(&[RECITAL, "U: I guess", question, reply]);
        let waiting = proposal("cancel_order", json!({"order_id": "#W1001"}));
        assert_eq!(scene.with(&waiting, |cx| withdraws(cx, 3)), withdrawn, "{reply}");
    }
}

#[test]
fn a_limit_spoils_any_yes_wherever_it_stands() {
    let yeses = ["Yes", "ok", "Go ahead", "yes please cancel it", "Sure, do it", "I confirm", "Sí, adelante"];
    let padding = ["thanks", "haha", "ugh", "you've been great", "sorry for the trouble", "🙂"];
    let limits = ["only if it's free", "not yet", "let me ask my boss", "I'm not sure", "don't cancel it", "espera"];
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..300 {
        let mut parts = [&yeses[..], &padding, &limits].map(|list| list[random.usize(..list.len())]);
        random.shuffle(&mut parts);
        let reply = parts.join([", ", ". ", " - ", "\n", "! "][random.usize(..5)]);
        assert_ne!(rule(POLICY, RECITAL, &reply).0, Verdict::Allow, "{reply}");
    }
}

#[test]
fn no_text_makes_the_reader_panic() {
    let pieces = [
        "yes", "no", "if", "but", "and", "1.", "\n", "- ", " ", " ", "?", "#W1001", "’", "é", "\u{301}", "👍", "$",
        "4,", "the", "first", "option", "2", "cancel", ":", "…", "'s", "漢", "\r\n", ".", "don't", "only", "or",
    ];
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..1500 {
        let mut text = |speaker: &str| {
            (0..random.usize(..14)).fold(speaker.to_owned(), |text, _| text + pieces[random.usize(..pieces.len())])
        };
        let script = [text("U: "), text("A: "), text("U: "), text("U: ")];
        let scene = Scene::new(POLICY).said(&script.each_ref().map(String::as_str));
        let (verdict, _) = scene.rule("return_order", json!({"order_id": "#W1001", "amount": 4, "gift": true}));
        assert_ne!(verdict, Verdict::Allow, "nobody named a return: {script:?}");
    }
}

#[test]
fn no_recital_of_a_change_makes_the_reader_panic() {
    let pieces =
        ["New", "York", "New York", "to", "→", "instead", "set", "city", "#W1001", "both", "not", ":\n-", "?", ","];
    let mut random = fastrand::Rng::with_seed(12);
    for _ in 0..600 {
        let mut text = |speaker: &str| {
            (0..random.usize(1..10))
                .fold(speaker.to_owned(), |text, _| text + " " + pieces[random.usize(..pieces.len())])
        };
        let script = [text("A:"), text("U:"), text("A:"), "U: No.".to_owned()];
        let scene = Scene::new("[tools.update_order]\nconfirm = true\nsays = ['update city']")
            .looked_up("get_order", json!({"order_id": "#W1001"}), json!({"order_id": "#W1001", "city": "York"}))
            .said(&script.each_ref().map(String::as_str));
        let (verdict, _) = scene.rule("update_order", json!({"order_id": "#W1001", "city": "New York"}));
        assert_eq!(verdict, Verdict::Deny, "{script:?}");
    }
}

#[test]
fn praise_for_a_thing_is_no_yes_to_the_recital() {
    let table = "[unclear]
Thanks, it just arrived and it is perfect
It came today and it works
Oh, it just arrived. Perfect.
It has been delivered and everything is fine
I love it, it is perfect
It works now, thanks
The lamp is great, thanks
#W1001 just arrived and it is perfect
[yes]
It is perfect, thanks
Thanks, that is perfect
The plan is perfect
Wholeheartedly yes.
The refund to my card is fine
I read it and it looks good
I checked the details and everything is correct
It just arrived and it is broken, go ahead";
    check_table(RECITAL, table);
}
