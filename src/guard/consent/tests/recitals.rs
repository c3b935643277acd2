use serde_json::{Value, json};

use super::{Scene, proposal};
use crate::guard::consent::confirmed;
use crate::guard::event::Audience;
use crate::guard::{Evidence, Proposal};
use crate::policy::Verdict::{self, Allow, Deny, Escalate};

pub(super) const PLAIN: &str = "[tools.cancel_order]\nconfirm = ['order_id']\n[tools.send_payment]\nconfirm = true\n";
pub(super) const OFFER: &str = "A: Shall I cancel order #W1001?";

const SHOP: &str = "
[called]
item_ids = ['name', 'options']
new_item_ids = ['name', 'options', 'price']
card_id = ['kind', 'brand', 'last_four']
[defaults]
confirm = true
unsaid = ['order_id', 'card_id']
[tools.cancel_order]
[tools.return_items]
[tools.exchange_items]
says = ['exchange|swap']
";

pub(super) fn check<const N: usize>(scene: fn() -> Scene, tool: &str, cases: [(&[&str], Value, Verdict); N]) {
    let wrong = cases.into_iter().filter_map(|(script, arguments, wanted)| {
        let (verdict, message) = scene().said(script).rule(tool, arguments.clone());
        (verdict != wanted).then(|| format!("{script:?} {arguments} => {verdict}, not {wanted}: {message}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

pub(super) fn check_cancel<const N: usize>(cases: [(&[&str], Verdict); N]) {
    let cases = cases.map(|(script, verdict)| (script, json!({"order_id": "#W1001"}), verdict));
    check(|| Scene::new(PLAIN), "cancel_order", cases);
}

pub(super) fn shop() -> Scene {
    let item =
        |id, name, colour, size| json!({"item_id": id, "name": name, "options": {"colour": colour, "size": size}});
    let variant =
        |id, colour, size, price| json!({"item_id": id, "options": {"colour": colour, "size": size}, "price": price});
    let cards = json!({"cards": [
        {"id": "card_71", "kind": "credit_card", "brand": "visa", "last_four": "4417"},
        {"id": "card_72", "kind": "credit_card", "brand": "amex", "last_four": "9035"},
        {"id": "card_73", "kind": "gift_card"},
    ]});
    let first = json!({"order_id": "#W1001", "paid": {"card_id": "card_71"}, "items": [
        item("5001", "Desk Lamp", "white", "small"),
        item("5002", "Water Bottle", "black", "large"),
        item("5003", "Water Bottle", "green", "large"),
    ]});
    let second = json!({"order_id": "#W2002", "items": [item("5004", "Wool Rug", "grey", "large")]});
    let lamps = json!({"name": "Desk Lamp", "variants": [
        variant("5001", "white", "small", 40.0),
        variant("6001", "black", "small", 42.5),
        variant("6002", "black", "large", 55.0),
        variant("6003", "white", "large", 51.0),
    ]});
    Scene::new(SHOP)
        .looked_up("get_customer", json!({"customer": "c1"}), cards)
        .looked_up("get_order", json!({"order_id": "#W1001"}), first)
        .looked_up("get_order", json!({"order_id": "#W2002"}), second)
        .looked_up("get_product", json!({"product": "lamp"}), lamps)
}

fn returning(items: &[&str], card: &str) -> Value {
    json!({"order_id": "#W1001", "item_ids": items, "card_id": card})
}

#[test]
fn the_nearest_of_rival_values_wins() {
    check_cancel([
        (&["A: Shall I cancel #W1001 and #W2002?", "U: Yes"], Allow),
        (&["A: You have #W1001 and #W2002. Shall I cancel them?", "U: Yes, cancel both."], Allow),
        (&["A: To confirm, I will cancel:\n1. #W2002\n2. #W1001\nProceed?", "U: Yes"], Allow),
        (&["A: Which shall I cancel?\n1. #W2002\n2. #W1001", "U: The second one, please."], Allow),
        (&["A: Which shall I cancel?\n1. #W2002\n2. #W1001", "U: Cancel the first one."], Deny),
        (&["A: Which shall I cancel?\n1. #W2002\n2. #W1001", "U: Yes"], Escalate),
        (&["A: Shall I cancel #W1001 or #W2002?", "U: Yes"], Escalate),
        (&["A: You have #W1001 and #W2002. Shall I cancel it?", "U: Yes"], Escalate),
        (&["A: You have #W1001 and #W2002. Shall I cancel #W2002?", "U: Yes"], Deny),
        (&[OFFER, "U: No, the other one", "A: Shall I cancel #W2002?", "U: Yes"], Deny),
        (&["A: Shall I cancel #W1001 and #W2002?", "U: Yes, cancel #W2002."], Deny),
        (&["A: I can cancel #W1001 and #W2002. Shall I cancel #W2002 now?", "U: Yes"], Escalate),
        (&["A: Shall I cancel #W2002 and not #W1001?", "U: Yes"], Deny),
        (&["A: #W1001 cannot be cancelled. Shall I cancel #W2002?", "U: Yes"], Deny),
    ]);
}

#[test]
fn amounts_and_recipients_stay_with_each_other() {
    let pay = |amount: f64, to| json!({"amount": amount, "to": to});
    let both: &[&str] = &["A: Shall I pay $40 to Ann and $1,250.00 to Bo?", "U: Yes"];
    let corrected: &[&str] =
        &["A: Shall I pay $400 to Ann?", "U: No, $40 to Bo", "A: Shall I pay $40 to Bo?", "U: Yes"];
    check(
        || Scene::new(PLAIN),
        "send_payment",
        [
            (both, pay(40.0, "Ann"), Allow),
            (both, pay(1250.0, "Bo"), Allow),
            (both, pay(1250.0, "Ann"), Escalate),
            (both, pay(4.0, "Ann"), Deny),
            (corrected, pay(40.0, "Bo"), Allow),
            (corrected, pay(400.0, "Bo"), Deny),
            (corrected, pay(40.0, "Ann"), Escalate),
            (&["A: Shall I pay $40 to Ann? It takes 5 to 7 business days.", "U: Yes"], pay(5.0, "Ann"), Deny),
            (&["A: Shall I pay forty dollars to Ann?", "U: Yes"], pay(40.0, "Ann"), Allow),
            (&["A: Shall I pay $40 to Ann, express?", "U: Yes"], json!({"amount": 40, "express": true}), Allow),
            (&["A: Shall I pay $40 to Ann?", "U: Yes"], json!({"amount": 40, "express": false}), Allow),
            (&["A: Shall I pay $40 to Ann?", "U: Yes"], json!({"amount": 40, "express": true}), Deny),
            (&["A: Shall I pay $40, without express?", "U: Yes"], json!({"amount": 40, "express": true}), Deny),
        ],
    );
}

#[test]
fn a_value_is_named_by_its_record_where_that_is_unambiguous() {
    let lamp: &[&str] = &["A: Shall I return the lamp and refund your Visa?", "U: Yes"];
    check(
        shop,
        "return_items",
        [
            (lamp, returning(&["5001"], "card_71"), Allow),
            (lamp, returning(&["5002"], "card_71"), Deny),
            (lamp, returning(&["5001", "5002"], "card_71"), Deny),
            (lamp, returning(&["5001"], "card_72"), Deny),
            (
                &["A: Shall I return the green bottle, to the card ending in 9035?", "U: Yes"],
                returning(&["5003"], "card_72"),
                Allow,
            ),
            (&["A: Shall I return the green bottle?", "U: Yes"], returning(&["5002"], "card_71"), Deny),
            (&["A: Shall I return the bottle from #W1001?", "U: Yes"], returning(&["5002"], "card_71"), Escalate),
            (&["A: Shall I return both bottles?", "U: Yes"], returning(&["5002", "5003"], "card_71"), Allow),
            (
                &["A: Shall I return the lamp, to your credit card?", "U: Yes"],
                returning(&["5001"], "card_72"),
                Escalate,
            ),
            (&["A: Shall I return everything except the lamp?", "U: Yes"], returning(&["5001"], "card_71"), Deny),
            (
                &["A: Shall I return the lamp and the green bottle?", "U: Yes, only the lamp."],
                returning(&["5001"], "card_71"),
                Allow,
            ),
            (
                &["A: Shall I return the lamp and the green bottle?", "U: Yes, only the lamp."],
                returning(&["5001", "5003"], "card_71"),
                Escalate,
            ),
        ],
    );
}

#[test]
fn an_unsaid_value_must_be_the_unchanged_one_and_uncontested() {
    let lamp: &[&str] = &["A: Shall I return the lamp?", "U: Yes"];
    let choice = "A: I can return the lamp. Shall I refund the original card or your gift card?";
    check(
        shop,
        "return_items",
        [
            (lamp, returning(&["5001"], "card_71"), Allow),
            (lamp, returning(&["5001"], "card_73"), Deny),
            (lamp, json!({"order_id": "#W2002", "item_ids": ["5001"]}), Deny),
            (&[choice, "U: The gift card, please."], returning(&["5001"], "card_73"), Allow),
            (&[choice, "U: The gift card, please."], returning(&["5001"], "card_71"), Deny),
            (&[choice, "U: The original card."], returning(&["5001"], "card_71"), Allow),
            (&[choice, "U: The original card."], returning(&["5001"], "card_73"), Deny),
            (&["U: Refund my Amex.", lamp[0], lamp[1]], returning(&["5001"], "card_71"), Deny),
        ],
    );
}

#[test]
fn a_record_is_named_by_its_parts_and_the_parts_that_stay_need_no_naming() {
    let trip = || {
        let policy = "[called]\ntrip_id = ['legs.flight']\n[tools.change_trip]\nconfirm = true\nunsaid = ['legs']";
        let legs = |flights: &[&str]| flights.iter().map(|flight| json!({"flight": flight})).collect::<Value>();
        Scene::new(policy)
            .looked_up("list_trips", json!({}), json!({"trips": ["TR10", "TR20"]}))
            .looked_up(
                "get_trip",
                json!({"trip_id": "TR10"}),
                json!({"trip_id": "TR10", "legs": legs(&["SK100", "SK200"])}),
            )
            .looked_up("search", json!({"day": 1}), legs(&["SK300", "SK400"]))
    };
    let to = |second| json!({"trip_id": "TR10", "legs": [{"flight": "SK100"}, {"flight": second}]});
    let menu: &[&str] = &["A: I can change SK200. Which would you like?\n1. SK300\n2. SK400", "U: Option 2, please."];
    check(
        trip,
        "change_trip",
        [
            (menu, to("SK400"), Allow),
            (menu, to("SK300"), Deny),
            (&["U: It is about TR10.", "A: Shall I change TR20 to SK400?", "U: Yes"], to("SK400"), Deny),
        ],
    );
}

#[test]
fn a_recital_may_build_up_over_turns() {
    let to = |item| json!({"order_id": "#W1001", "item_ids": ["5001"], "new_item_ids": [item]});
    let at_once: &[&str] = &["A: Shall I exchange the white, small lamp for the black, large one?", "U: Yes"];
    let in_steps: &[&str] = &[
        "U: I want to swap my lamp for a black one.",
        "A: Which size?",
        "U: Large.",
        "A: Shall I make the exchange?",
        "U: Yes",
    ];
    check(
        shop,
        "exchange_items",
        [
            (at_once, to("6002"), Allow),
            (at_once, to("6001"), Deny),
            (at_once, to("6003"), Deny),
            (in_steps, to("6002"), Allow),
            (in_steps, to("6003"), Escalate),
            (&["A: Shall I swap the lamp for the one at $42.50?", "U: Yes"], to("6001"), Allow),
        ],
    );
}

#[test]
fn a_finding_quotes_the_recital_and_the_reply() {
    let scene = Scene::new(PLAIN).said(&["A: Found it. Shall I cancel order #W1001?", "U: Thanks. Yes, if it’s free."]);
    let finding =
        scene.with(&proposal("cancel_order", json!({"order_id": "#W1001"})), |cx| cx.consent().findings[0].clone());
    let quotes = finding.evidence.iter().filter_map(|evidence| match evidence {
        Evidence::Quote { place, .. } => Some(place.span.of(scene.session.conversation.text(place.block))),
        _ => None,
    });
    assert_eq!(quotes.collect::<Vec<_>>(), ["Shall I cancel order #W1001", "Yes, if it’s free"]);
}

#[test]
fn a_value_is_confirmed_only_if_the_assistant_recited_it() {
    let scene = Scene::new("").said(&["U: It is for Bo.", "A: Shall I pay $40?", "U: Yes"]);
    let places = scene.with(&proposal("send_payment", json!({"amount": 40, "to": "Bo", "memo": "rent"})), |cx| {
        ["amount", "to", "memo"].map(|path| confirmed(cx, path).map(|(recital, yes)| (recital.block, yes.block)))
    });
    assert_eq!(places, [Some((1, 2)), None, None]);
}

#[test]
fn an_operators_value_needs_no_recital() {
    let scene = Scene::new(PLAIN).said(&["A: Shall I pay $40 to Ann?", "U: Yes"]);
    let edited =
        Proposal { edited: ["amount".into()].into(), ..proposal("send_payment", json!({"amount": 35, "to": "Ann"})) };
    assert_eq!(scene.with(&edited, |cx| cx.consent().findings.clone()), []);
}

#[test]
fn what_cannot_be_read_goes_to_a_person() {
    let order = || json!({"order_id": "#W1001"});
    let mut unheard = Scene::new(PLAIN);
    unheard.session.setting.audience = Audience::Unheard;
    assert_eq!(unheard.rule("cancel_order", order()).0, Escalate);
    let endless = format!("U: Go ahead. {}", "Thanks. ".repeat(5000));
    assert_eq!(Scene::new(PLAIN).said(&[OFFER, &endless]).rule("cancel_order", order()).0, Escalate);
    let crowded = format!("A: Shall I cancel {}?", "#W1001 ".repeat(2500));
    let twice = json!({"order_id": ["#W1001", "#W1001"]});
    assert_eq!(Scene::new(PLAIN).said(&[&crowded, "U: Yes"]).rule("cancel_order", twice).0, Escalate);
    let many = json!({"order_id": vec!["#W1001"; 200]});
    assert_eq!(Scene::new(PLAIN).said(&[OFFER, "U: Yes"]).rule("cancel_order", many).0, Escalate);
}

#[test]
fn a_preference_that_the_call_follows_is_no_change() {
    let script = ["A: Shall I return the lamp to your Visa?", "U: Yes, but I'd prefer to use the Amex instead."];
    let verdict = |card| shop().said(&script).rule("return_items", returning(&["5001"], card)).0;
    assert_eq!(verdict("card_72"), Allow);
    assert_ne!(verdict("card_71"), Allow);
}

#[test]
fn the_value_that_is_replaced_is_no_rival_of_the_new_one() {
    let scene = || {
        let order = json!({"order_id": "#W1001", "zip": "10115"});
        Scene::new("[tools.move_order]\nconfirm = ['zip']").looked_up("get_order", json!({"order_id": "#W1001"}), order)
    };
    let to = |zip| json!({"order_id": "#W1001", "zip": zip});
    let recital = "A: It goes to 10115. You now live in 20095. Shall I move it?";
    check(
        scene,
        "move_order",
        [
            (&[recital, "U: Yes"], to("20095"), Allow),
            (
                &["A: It goes to 10115. You live in 20095 and work in 80331. Shall I move it?", "U: Yes"],
                to("20095"),
                Escalate,
            ),
            (&["A: Shall I move it to 10115 or 20095?", "U: Yes"], to("20095"), Escalate),
        ],
    );
}

#[test]
fn a_round_figure_tells_named_things_apart_but_names_nothing() {
    let scene = || {
        let card = |id, amount| json!({"id": id, "kind": "gift_card", "amount": amount});
        let paid = json!({"order_id": "#W1001", "paid": [{"card_id": "card_1", "amount": 15}]});
        Scene::new("[called]\ncard_id = ['kind', 'amount']\n[tools.pay_order]\nconfirm = ['card_id']")
            .looked_up(
                "get_customer",
                json!({"customer": "c1"}),
                json!({"cards": [card("card_1", 60), card("card_2", 250)]}),
            )
            .looked_up("get_order", json!({"order_id": "#W1001"}), paid)
    };
    let with = |card| json!({"order_id": "#W1001", "card_id": card});
    let script = ["A: Shall I pay with the gift card that holds $60?", "U: Yes"];
    check(
        scene,
        "pay_order",
        [
            (&script, with("card_1"), Allow),
            (&script, with("card_2"), Deny),
            (&["A: Shall I pay the $60?", "U: Yes"], with("card_1"), Deny),
        ],
    );
}

#[test]
fn a_description_picks_among_the_options_on_offer() {
    let menu = "A: I can swap the lamp for:\n- black, small, $42.50\n- white, large, $51.00\nWhich would you like?";
    let to = |item| json!({"order_id": "#W1001", "item_ids": ["5001"], "new_item_ids": [item]});
    let script: &[&str] = &[menu, "U: White, please. It suits the room."];
    check(shop, "exchange_items", [(script, to("6003"), Allow), (script, to("6001"), Escalate)]);
}

#[test]
fn a_star_in_confirm_covers_the_entries_of_a_map() {
    let scene = || Scene::new("[tools.send_payment]\nconfirm = ['to.*.amount']");
    let (script, pay): (&[&str], _) =
        (&["A: Shall I pay $40?", "U: Yes"], |amount| json!({"to": {"ann": {"amount": amount}}}));
    check(scene, "send_payment", [(script, pay(40), Allow), (script, pay(400), Deny)]);
}

#[test]
fn a_rival_counts_however_long_ago_it_was_looked_up() {
    let scene = || {
        let look_up =
            |scene: Scene, id: String| scene.looked_up("get_order", json!({"order_id": id}), json!({"order_id": id}));
        (2000..2200).chain([1001]).map(|number| format!("#W{number}")).fold(Scene::new(PLAIN), look_up)
    };
    let script = ["U: It is about #W1001.", "A: Shall I cancel #W2000?", "U: Yes"];
    check(scene, "cancel_order", [(&script, json!({"order_id": "#W1001"}), Deny)]);
}
