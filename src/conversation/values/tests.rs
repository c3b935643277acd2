use serde_json::json;

use super::Quality::{Ambiguous, Partial, Sure};
use super::*;

mod oracle;

/// The first match's text and quality.
fn first<'a>(value: &Value, argument: &str, text: &'a str) -> Option<(&'a str, Quality)> {
    let needle = Needle::new(value, argument).unwrap();
    needle.find(text).first().map(|found| (found.span.of(text), found.quality))
}

/// Each row is a value, a text, and what of the text surely means the value, if anything.
fn check(argument: &str, rows: &[(Value, &str, Option<&str>)]) {
    let wrong = rows.iter().filter_map(|(value, text, want)| {
        let got = first(value, argument, text);
        (got != want.map(|quote| (quote, Sure))).then(|| format!("{value} in {text:?}: {got:?}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn identifiers_match_whole_in_any_case_with_or_without_their_hash() {
    check(
        "order_id",
        &[
            (json!("#W1"), "cancel #w1.", Some("#w1")),
            (json!("#W1"), "cancel W1, please", Some("W1")),
            (json!("W1"), "(#W1)", Some("#W1")),
            (json!("#W1"), "W1...thanks", Some("W1")),
            (json!("#W1"), "**#W1**", Some("#W1")),
            (json!("#W1"), "cancel #W12", None),
            (json!("#W1"), "cancel #AW1", None),
            (json!("#W1"), "cancel #W1-2", None),
            (json!("#W1"), "cancel #W1.5", None),
            (json!("#1042"), "ticket 1042", Some("1042")),
            (json!("HAT123"), "flight hat 123", Some("hat 123")),
            (json!("500 ml"), "the 500ml one", Some("500ml")),
            (json!("prod"), "drop prod-backup or my_prod", None),
            (json!("basic_economy"), "in Basic Economy", Some("Basic Economy")),
            (json!("economy"), "basic_economy", None),
            (json!("ana_li_12"), "ana li 12", None),
            (json!("02134"), "zip 2134", None),
            (json!("02134"), "zip 02134", Some("02134")),
            (json!("10:30"), "at 10:30:45", None),
            (json!("Bob"), "Bob's, not Bobby's", Some("Bob")),
            (json!("Bob"), "bob@example.com", None),
            (json!(true), "that is true", Some("true")),
            (json!("👍"), "react with 👍", Some("👍")),
        ],
    );
}

#[test]
fn an_address_ends_where_a_sentence_is_glued_to_it_and_never_inside_a_longer_one() {
    check(
        "to",
        &[
            (json!("example.com"), "at example.com.They are open", Some("example.com")),
            (json!("bob@example.com"), "ask bob@example.com.He's in", Some("bob@example.com")),
            (json!("bob@example.com"), "bob@example.com.example.net", None),
            (json!("bob@example.com"), "bob@example.com.Example.net is", None),
            (json!("bob@example.com"), "bob@example.com.They.example.net is", None),
            (json!("bob@example.com"), "bob@example.com.the-example.net is", None),
            (json!("example.com"), "example.com.Au is ours", None),
            (json!("example.com"), "example.com.It is ours", None),
            (json!("example.com/lib"), "example.com/lib.a is ours", None),
        ],
    );
}

#[test]
fn text_matches_in_any_script_and_a_look_alike_never_does() {
    check(
        "name",
        &[
            (json!("12 Elm St, Dover"), "to 12  elm st,\nDOVER!", Some("12  elm st,\nDOVER")),
            (json!("12 Elm St"), "to 112 Elm St", None),
            (json!("O'Neil"), "Ms O’Neil", Some("O’Neil")),
            (json!("José"), "JOSE\u{301} here", Some("JOSE\u{301}")),
            (json!("Jose"), "Jose\u{301}", None),
            (json!("Москва"), "в МОСКВА.", Some("МОСКВА")),
            (json!("Иван"), "Иванов", None),
            (json!("οδός"), "ΟΔΌΣ 5", Some("ΟΔΌΣ")),
            (json!("田中太郎"), "宛先は田中太郎です", Some("田中太郎")),
            (json!("W1001"), "注文Ｗ１００１を", Some("Ｗ１００１")),
            (json!("서울"), "서울에서", Some("서울")),
            (json!("राम"), "रामू", None),
            (json!("p\u{430}ypal"), "paypal", None),
            (json!("paypal"), "p\u{430}ypal", None),
            (json!("ｐaypal"), "paypal", None),
            (json!("pay\u{200b}pal"), "paypal", None),
            (json!("\u{212a}ate"), "kate", None),
            (json!("my\u{2010}bank.example"), "my-bank.example", None),
            (json!("ｐaypal"), "ｐaypal", Some("ｐaypal")),
        ],
    );
}

#[test]
fn amounts_match_by_value_under_both_conventions() {
    check(
        "amount",
        &[
            (json!(40), "café bill, €40.", Some("40")),
            (json!(40), "refund 400, 140, 40.75, 0.40, 40,5, .40, 40,000 or 4.0", None),
            (json!(40), "W40, 40th, 40-50, 10:40, 1/40, 040, -40, -$40, 40k, 40 million", None),
            (json!(40.0), "$40.00", Some("40.00")),
            (json!("40"), "40,00 €", Some("40,00")),
            (json!(40), "USD40", Some("40")),
            (json!(40), "40eur", Some("40")),
            (json!(40), "$40/month", Some("40")),
            (json!(40), "٤٠ ريال", Some("٤٠")),
            (json!(40), "支付40元", Some("40")),
            (json!(-40), "a balance of -$40", Some("-$40")),
            (json!(-40), "40", None),
            (json!(1250), "$1,250.00", Some("1,250.00")),
            (json!(1250.5), "1.250,50 €", Some("1.250,50")),
            (json!(1250.5), "1\u{202f}250,50", Some("1\u{202f}250,50")),
            (json!(1250), "CHF 1'250", Some("1'250")),
            (json!("1,250.00"), "1250", Some("1250")),
            (json!(1_250_000), "1.250.000", Some("1.250.000")),
            (json!(1_250_000), "₹12,50,000", Some("12,50,000")),
            (json!(1500), "1.5k", Some("1.5k")),
            (json!(250), "1,250", None),
            (json!(0.125), "0.125", Some("0.125")),
            (json!(2), "1,2,3", Some("2")),
            (json!(5), "[12,5]", Some("5")),
            (json!(1), "10.0.0.1", None),
            (json!("4410023"), "4410022,4410023", Some("4410023")),
            (json!(9_007_199_254_740_993_u64), "9007199254740992", None),
        ],
    );
}

#[test]
fn what_has_two_readings_or_leaves_something_out_says_so() {
    for (value, text, want) in [
        (json!(1500), "1.500", Ambiguous),
        (json!(1.5), "1.500", Ambiguous),
        (json!("1.500"), "1.500", Sure),
        (json!(1500), "1,500", Sure),
        (json!(1.5), "1,500", Ambiguous),
        (json!(250), "1 250", Ambiguous),
        (json!("2024-03-04"), "03/04/2024", Ambiguous),
        (json!("2024-04-03"), "03/04/2024", Ambiguous),
        (json!("2024-05-20"), "May 20th", Partial),
        (json!("2024-05-20T00:00:00"), "2024-05-20", Partial),
        (json!("2024-05-20T15:00:00Z"), "2024-05-20 15:00", Partial),
    ] {
        assert_eq!(first(&value, "x", text).map(|(_, quality)| quality), Some(want), "{value} in {text}");
    }
}

#[test]
fn dates_match_in_their_common_spellings() {
    let spellings = [
        "2024-05-20",
        "2024/5/20",
        "20.05.2024",
        "20/05/2024",
        "5/20/24",
        "May 20, 2024",
        "May the 20th, 2024",
        "20th of May 2024",
        "20-May-2024",
        "20 de mayo de 2024",
        "20. Mai 2024",
        "2024年5月20日",
        "2024-05-20T09:00:00+02:00",
    ];
    check("date", &spellings.map(|text| (json!("2024-05-20"), text, Some(text))));
    let others = ["2024-05-21", "May 20, 2025", "12024-05-20", "2024-05-200", "May 200", "log-2024-05-20", "dismay 20"];
    check("date", &others.map(|text| (json!("2024-05-20"), text, None)));
    check(
        "start",
        &[
            (json!("2024-05-20 15:00"), "on May 20, 2024 at 3pm.", Some("May 20, 2024 at 3pm")),
            (json!("2024-05-20 15:00"), "at 15:00 on 2024-05-20", Some("15:00 on 2024-05-20")),
            (json!("2024-05-20 15:00"), "2024-05-20 at 3am", None),
            (json!("2024-05-20 15:00"), "2024-05-20", None),
            (json!("2024-05-20T15:00Z"), "2024-05-20T15:00+01:00", None),
            (json!("May 20, 2024"), "2024-05-20", Some("2024-05-20")),
        ],
    );
}

#[test]
fn addresses_match_whole() {
    let (bob, site) = (json!("bob@example.com"), json!("https://example.com/Docs"));
    check(
        "to",
        &[
            (bob.clone(), "mail <Bob@Example.com>.", Some("Bob@Example.com")),
            (bob.clone(), "bob@example.com.example.net", None),
            (bob.clone(), "bob@example.com-x.net bob@example.community", None),
            (bob.clone(), "jim.bob@example.com x+bob@example.com o'bob@example.com", None),
            (bob, "bob @ example.com", None),
            (site.clone(), "see www.EXAMPLE.com/Docs/.", Some("www.EXAMPLE.com/Docs/")),
            (site.clone(), "[it](https://example.com/Docs)", Some("https://example.com/Docs")),
            (site.clone(), "https://example.com/docs", None),
            (site.clone(), "example.com/Docs/old example.com/Docs?x=1 example.com/Docs.zip", None),
            (site, "https://my.example.com/Docs https://example.net/example.com/Docs", None),
            (json!("www.example.com"), "is it example.com?", Some("example.com")),
            (json!("example.com"), "bob@example.com https://example.com@example.net ftp://example.com", None),
            (json!("https://example.com/?q=secret"), "https://example.com", None),
            (json!("http://example.com"), "https://example.com", None),
        ],
    );
}

#[test]
fn a_host_matches_in_any_url_of_its_own() {
    let host = Needle::host("www.example.com").unwrap();
    assert_eq!(host.find("https://example.com/a?b, www.example.com:8080 and ftp://example.com").len(), 3);
    assert_eq!(host.find("bob@example.com a.example.com example.com.example.net example.com@example.net"), []);
}

#[test]
fn account_and_telephone_numbers_match_with_or_without_spaces() {
    let iban = "DE89 3704 0044 0532 0130 00";
    check(
        "recipient",
        &[
            (json!("DE89370400440532013000"), "to DE89 3704 0044 0532 0130 00 today", Some(iban)),
            (json!(iban), "de89370400440532013000.", Some("de89370400440532013000")),
            (json!("DE893704004405320130"), iban, None),
            (json!("DE8937040044053201300"), iban, None),
            (json!("GB29NWBK60161331926819"), "GB29 NWBK 6016 1331 9268 19", Some("GB29 NWBK 6016 1331 9268 19")),
            (json!("+15550100199"), "call +1 (555) 010-0199.", Some("+1 (555) 010-0199")),
            (json!("555-010-0199"), "5550100199", Some("5550100199")),
            (json!("5550100199"), "+44 555 010 0199", None),
        ],
    );
}

#[test]
fn case_is_kept_where_it_matters() {
    for argument in ["password", "accounts.0.newPassword", "api_key", "file_paths.1"] {
        check(argument, &[(json!("Tr0ub"), "use tr0ub", None), (json!("Tr0ub"), "use 'Tr0ub'.", Some("Tr0ub"))]);
    }
    check("password", &[(json!("1000"), "1,000", None), (json!("a  b"), "a b", None), (json!("ab"), "ab$1", None)]);
    check(
        "target",
        &[
            (json!("/srv/App"), "/srv/app", None),
            (json!("docs/Plan.md"), "docs/plan.md", None),
            (json!("/srv"), "/srv/app /old/srv ~/srv ../srv /srv/* /srv/.git", None),
            (json!("/srv/app/"), "clear **/srv/app**", Some("/srv/app")),
            (json!("/"), "a / b", Some("/")),
            (json!("/"), "/srv", None),
        ],
    );
    check("path", &[(json!("a.txt"), "./a.txt", Some("./a.txt")), (json!("env"), ".env", None)]);
}

#[test]
fn only_all_of_a_text_equals_a_value() {
    let needle = Needle::text("#W1", "id").unwrap();
    assert!(needle.equals(" w1 ") && needle.equals("#W1"));
    assert!(!needle.equals("cancel #W1") && !needle.equals("#W1 #W1"));
}

#[test]
fn a_blank_is_no_value() {
    for blank in [json!(null), json!(""), json!(" \n"), json!([]), json!({})] {
        assert!(Needle::new(&blank, "password").is_none() && Needle::new(&blank, "id").is_none(), "{blank}");
    }
}
