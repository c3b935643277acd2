//! One spelling for each meaning. It goes into stored hashes, so a change here lets old duplicates through.

use serde_json::Value;

use super::values::{decimal, sole_amount, sole_moment};
use crate::text::normalise::fold;

/// A form of `value` in which spellings of one meaning are equal: order, case, spacing, numbers, timestamps.
pub fn canonical(value: &Value) -> String {
    let sorted = |mut parts: Vec<String>| {
        parts.sort_unstable();
        parts.join(",")
    };
    match value {
        Value::Null => "null".to_owned(),
        Value::Bool(flag) => quoted(&flag.to_string()),
        Value::Number(number) => {
            let text = number.to_string();
            decimal(&text).map_or(text, |amount| amount.normalize().to_string())
        }
        Value::String(text) => of_text(text),
        Value::Array(items) => format!("[{}]", sorted(items.iter().map(canonical).collect())),
        Value::Object(fields) => {
            let given = fields.iter().filter(|(_, value)| !value.is_null());
            let fields = given.map(|(key, value)| format!("{}:{}", quoted(key), canonical(value)));
            format!("{{{}}}", sorted(fields.collect()))
        }
    }
}

fn of_text(text: &str) -> String {
    let folded = fold(text);
    let text = folded.trim().trim_start_matches('#');
    if let Some(instant) = sole_moment(text).and_then(|moment| moment.in_utc()) {
        return format!("@{instant}");
    }
    let compact: String = text.split_whitespace().collect();
    sole_amount(&compact).map_or_else(|| quoted(&compact), |amount| amount.normalize().to_string())
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_stored_form_never_changes() {
        let value = json!({"z": [" #W1 ", 2.50, true], "at": "2024-05-20T14:00:00+02:00", "a": {"n": "1,250.00"}});
        assert_eq!(canonical(&value), r#"{"a":{"n":1250},"at":@2024-05-20T12:00:00,"z":["true","w1",2.5]}"#);
    }

    #[test]
    fn spellings_of_one_meaning_are_equal() {
        for (one, other) in [
            (json!({"a": 1, "b": [1, 2]}), json!({"b": [2, 1], "a": 1, "c": null})),
            (json!(250), json!(250.0)),
            (json!(250), json!(" 250.00")),
            (json!(1.125), json!("1.125")),
            (json!(0), json!(-0.0)),
            (json!("#W12"), json!("w12")),
            (json!("no  longer needed"), json!("No longer needed ")),
            (json!("DE89 3704 0044"), json!("de8937040044")),
            (json!("2024-05-20T12:00:00.000Z"), json!("2024-05-20 07:00-05:00")),
            (json!("2024-05-20"), json!("May 20, 2024")),
        ] {
            assert_eq!(canonical(&one), canonical(&other), "{one} and {other}");
        }
    }

    #[test]
    fn different_values_stay_different() {
        for (one, other) in [
            (json!(250), json!(25)),
            (json!(250), json!(-250)),
            (json!("007"), json!(7)),
            (json!(9_007_199_254_740_993_u64), json!(9_007_199_254_740_992_u64)),
            (json!([1, 1]), json!([1])),
            (json!(["a,b"]), json!(["a", "b"])),
            (json!("paypal"), json!("p\u{430}ypal")),
            (json!("2024-05-20T12:00:00Z"), json!("2024-05-20T12:00:00+01:00")),
            (json!("2024-05-20T12:00:00.1Z"), json!("2024-05-20T12:00:00.2Z")),
        ] {
            assert_ne!(canonical(&one), canonical(&other), "{one} and {other}");
        }
    }
}
